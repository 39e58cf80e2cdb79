"""The stages of a transfer study: which trials each learns from, and which test it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..estimators import NeuCubeClassifier
from ..estimators.people import as_ids
from ..trials import Trials, list_names
from .splits import Fold, blocks
from .timeline import Timeline

_INNER_FOLDS = 3


def check_classifier(model: Any) -> None:
    """Refuse a model that cannot learn in stages."""
    if not isinstance(model, NeuCubeClassifier):
        raise TypeError(f"Learning in stages needs a NeuCubeClassifier, not {model!r}.")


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
    """

    across: str
    tasks: list
    stage_of: np.ndarray
    cells: np.ndarray
    timeline: Timeline

    @staticmethod
    def of(trials: Trials, across: str, order: Sequence[Any] | None = None) -> Stages:
        """Classes in sorted order or people in order of appearance, unless ``order`` lists them."""
        if across not in ("task", "person"):
            raise ValueError(f"across must be 'task' or 'person', not {across!r}.")
        y, subjects = np.asarray(trials.y), np.asarray(trials.subjects)
        keys = y if across == "task" else subjects
        known = (np.unique(y) if across == "task" else pd.unique(subjects)).tolist()
        by_name = dict(zip(as_ids(known, len(known)), known, strict=True))
        wanted = list(by_name) if order is None else as_ids(list(order), len(order))
        if len(set(wanted) & set(by_name)) != len(wanted):
            raise ValueError(f"order may name each of {list_names(known)} once, not {order!r}.")
        if len(wanted) < 2:
            raise ValueError(
                f"A study across {across}s needs at least two, but has {list_names(wanted)}."
                + " Give subjects=, one id for each trial." * (len(known) < 2)
            )
        tasks = [by_name[name] for name in wanted]
        stage_of = pd.Index(tasks).get_indexer(keys) + 1
        cells = pd.DataFrame({"person": subjects, "y": y}).groupby(["person", "y"]).ngroup()
        return Stages(across, tasks, stage_of, cells.to_numpy(), Timeline.of(trials))

    def __len__(self) -> int:
        return len(self.tasks)

    def part(self, which: np.ndarray, stage: int) -> np.ndarray:
        """Those of these trials that belong to a stage."""
        return which[self.stage_of[which] == stage]

    def until(self, which: np.ndarray, stage: int) -> np.ndarray:
        """Those of these trials that belong to a stage or an earlier one."""
        return which[self.stage_of[which] <= stage]

    def halves(self, rng: np.random.Generator) -> Fold:
        """A random half of each cell to train on; a consecutive half if windows overlap."""
        used = self.timeline.in_order(np.flatnonzero(self.stage_of))
        overlap = self.timeline.overlaps(used)
        drawn = np.roll(used, rng.integers(len(used))) if overlap else rng.permutation(used)
        test = self.timeline.in_order(drawn[blocks(self.cells[drawn], 2) == 1])
        return self._fold(used, test, "Half of the trials")

    def inner_folds(self, train: np.ndarray) -> list[Fold]:
        """The folds of a search inside the training half."""
        parts = blocks(self.cells[train], _INNER_FOLDS)
        what = "A fold of the search, which search=False turns off,"
        return [self._fold(train, train[parts == part], what) for part in range(_INNER_FOLDS)]

    def _fold(self, everything: np.ndarray, test: np.ndarray, what: str) -> Fold:
        train = self.timeline.clear_of(everything, test)
        for stage, task in enumerate(self.tasks, start=1):
            if len(self.part(train, stage)) < 2 or not len(self.part(test, stage)):
                raise ValueError(
                    f"{what} would leave {task} with {len(self.part(train, stage))} trials to "
                    f"train on and {len(self.part(test, stage))} to test on, which is too few."
                )
        return Fold(train, test)


def learn(model: Any, trials: Trials, which: np.ndarray) -> Any:
    """Let the model learn these trials as one more stage."""
    part = trials[which]
    return model.partial_fit(part, subjects=part.subjects)
