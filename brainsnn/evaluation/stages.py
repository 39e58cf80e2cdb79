"""The stages of a transfer study: which trials each learns from, and which test it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..checks import check_kind
from ..estimators import NeuCubeClassifier
from ..io.caps import for_model
from ..scoring import PEOPLE, TRIALS, Design, Fold, as_ids
from ..scoring.splits import blocks
from ..scoring.timeline import members, numbered
from ..spelling import option
from ..trials import Trials, list_names

_INNER_FOLDS = 3


def check_classifier(model: object) -> None:
    """Refuse a model that cannot learn in stages."""
    check_kind(model, NeuCubeClassifier, "Learning in stages needs a NeuCubeClassifier")


@dataclass(frozen=True, eq=False)
class Stages:
    """Gathered trials, by the class or the person that each stage brings.

    Attributes
    ----------
    across : {"task", "person"}
    tasks : list
        The class or person of each stage.
    stage_of : ndarray, shape (n_trials,)
        Each trial's stage, from 1; 0 for one that takes no part.
    cells : ndarray, shape (n_trials,)
        A number for each class of each person. Splits divide every cell alike.
    design : Design
    """

    across: str
    tasks: list
    stage_of: np.ndarray
    cells: np.ndarray
    design: Design

    @staticmethod
    def of(design: Design, across: str, order: Sequence[Any] | None = None) -> Stages:
        """Classes in sorted order or people in order of appearance, unless ``order`` lists them."""
        if across not in ("task", "person"):
            raise ValueError(f"across must be 'task' or 'person', not {across!r}.")
        if across == "person" and design.unit == PEOPLE:
            raise ValueError("Each person has only one class, so their own labels give it away.")
        keys = design.y if across == "task" else design.people
        known = design.classes.tolist() if across == "task" else list(design.by_person)
        by_name = dict(zip(as_ids(known, len(known)), known, strict=True))
        wanted = list(by_name) if order is None else as_ids(list(order), len(order))
        if len(set(wanted) & set(by_name)) != len(wanted):
            raise ValueError(f"order may name each of {list_names(known)} once, not {order!r}.")
        if len(wanted) < 2:
            raise ValueError(
                f"A study across {across}s needs at least two, but has {list_names(wanted)}."
                + f" Give {option('subjects')} to name the people." * (len(known) < 2)
            )
        tasks = [by_name[name] for name in wanted]
        stage_of = np.zeros(len(keys), int)
        stage_of[design.used] = pd.Index(tasks).get_indexer(keys[design.used]) + 1
        design = design.of_trials(np.flatnonzero(stage_of))
        people = None if design.unit == PEOPLE else design.people
        return Stages(across, tasks, stage_of, numbered(design.targets, people), design)

    def __len__(self) -> int:
        return len(self.tasks)

    def part(self, which: np.ndarray, stage: int) -> np.ndarray:
        """Those of these trials that belong to a stage."""
        return which[self.stage_of[which] == stage]

    def until(self, which: np.ndarray, stage: int) -> np.ndarray:
        """Those of these trials that belong to a stage or an earlier one."""
        return which[self.stage_of[which] <= stage]

    def halves(self, rng: np.random.Generator) -> Fold:
        """A random half of each cell to train on, in which people, runs and blocks stay whole.

        The half is consecutive where windows overlap, or where a cell is one run or block.
        """
        design = self.design
        used = design.timeline.in_order(design.used)
        if design.unit == TRIALS:
            drawn = rng.permutation(used)
            test = drawn[blocks(self.cells[drawn], 2) == 1]
        else:
            parts = (self._half(used[own], rng) for own in members(self.cells[used]))
            test = np.concatenate(list(parts))
        return self._fold(used, design.timeline.in_order(test), "Half of the trials")

    def _half(self, cell: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        unit = numbered(self.design.units[cell])
        unit = unit if unit.any() else np.arange(len(cell))
        n = unit.max() + 1
        in_order = self.design.overlapping or n == len(cell)
        drawn = np.roll(np.arange(n), rng.integers(n)) if in_order else rng.permutation(n)
        return cell[np.isin(unit, drawn[-(-n // 2) :])]

    def inner_folds(self, train: np.ndarray) -> list[Fold]:
        """The folds of a search inside the training half."""
        parts = blocks(self.cells[train], _INNER_FOLDS)
        what = f"A fold of the search, which {option('search', False)} turns off,"
        return [self._fold(train, train[parts == part], what) for part in range(_INNER_FOLDS)]

    def _fold(self, everything: np.ndarray, test: np.ndarray, what: str) -> Fold:
        train = self.design.timeline.clear_of(everything, test)
        for stage, task in enumerate(self.tasks, start=1):
            if len(self.part(train, stage)) < 2 or not len(self.part(test, stage)):
                raise ValueError(
                    f"{what} would leave {task} with {len(self.part(train, stage))} trials to "
                    f"train on and {len(self.part(test, stage))} to test on, which is too few."
                )
        return Fold(train, test)


def learn(model: NeuCubeClassifier, trials: Trials, which: np.ndarray) -> NeuCubeClassifier:
    """Let the model learn these trials as one more stage."""
    part = trials[which]
    return model.partial_fit(for_model(part), subjects=part.subjects)
