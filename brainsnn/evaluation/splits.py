"""Folds that hold out runs, people or stretches of time, and never share a sample."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_scalar

from ..trials import Trials, list_names
from .inputs import constant_within, people
from .timeline import Timeline

SPLITS = ("auto", "run", "person", "time", "stratified")
N_FOLDS = 5
_LEAST_TRAINING = 3


class TimeGapSplit(BaseCrossValidator):
    """Test on successive blocks of time, and train on what came more than ``gap`` before each.

    Unlike scikit-learn's ``TimeSeriesSplit``, it takes trials in any order and at uneven times.

    Parameters
    ----------
    n_splits : int
        The blocks are of equal size, and at least as many trials are left to train the first.
    gap : float
        In the unit of ``groups``, each trial's time, or else in trials. With onsets in seconds as
        ``groups``, the length of a window keeps training and test trials from sharing a sample.
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, n_splits: int = N_FOLDS, gap: float = 0) -> None:
        self.n_splits = n_splits
        self.gap = gap

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The training and the test indices of each fold, in order of time."""
        check_scalar(self.n_splits, "n_splits", Integral, min_val=1)
        check_scalar(self.gap, "gap", Real, min_val=0)
        times = np.arange(len(X)) if groups is None else np.asarray(groups, float)
        if times.shape != (len(X),) or not np.isfinite(times).all():
            raise ValueError(f"groups must hold a finite time for each of the {len(X)} trials.")
        order = np.argsort(times, kind="stable")
        n_earlier = np.searchsorted(times[order], times[order] - self.gap)
        size = np.count_nonzero(n_earlier) // (self.n_splits + 1)
        if not size:
            raise ValueError(
                f"{len(X)} trials are too few for {self.n_splits} folds with a gap of {self.gap:g}."
            )
        for first in range(len(X) - self.n_splits * size, len(X), size):
            yield order[: n_earlier[first]], order[first : first + size]


@dataclass(frozen=True, eq=False)
class Fold:
    """The indices of trials to train on, to test on, and for a new person to adapt on."""

    train: np.ndarray
    test: np.ndarray
    adapt: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    """The folds of a split, and the sentences that describe it."""

    split: str
    folds: list[Fold]
    description: str
    timeline: Timeline


def plan_folds(trials: Trials, split: str, classify: bool) -> Plan:
    """The folds for gathered trials. "auto" takes the strictest split that the data allow."""
    if split not in SPLITS:
        raise ValueError(f"split must be one of {', '.join(SPLITS)}, not {split!r}.")
    planner = _Planner(trials, Timeline.of(trials), classify)
    if split != "auto":
        return planner.plan(split)
    if len(people(trials)) > 1:
        return planner.plan("person")
    wanted = ["run"] * (len(np.unique(planner.runs)) > 1) + ["time"] * planner.overlapping
    obstacles = ""
    for name in wanted:
        try:
            plan = planner.plan(name)
            break
        except _Impossible as obstacle:
            obstacles += f" {obstacle}"
    else:
        plan = planner.plan("stratified")
    return replace(plan, description=plan.description + obstacles)


def first_run(trials: Trials, own: np.ndarray, timeline: Timeline) -> np.ndarray:
    """A person's first run in order of time, or the first third of their only one."""
    own, runs = timeline.in_order(own), np.asarray(trials.runs)
    if len(np.unique(runs[own])) == 1:
        return own[: -(-len(own) // 3)]
    first = runs[own].min() if runs.dtype.kind in "iuf" else runs[own.min()]
    return own[runs[own] == first]


def blocks(cells: np.ndarray, n_blocks: int) -> np.ndarray:
    """For items in order, which of ``n_blocks`` consecutive parts of its cell each falls in."""
    numbers = np.empty(len(cells), int)
    for cell in np.unique(cells):
        own = cells == cell
        numbers[own] = np.arange(own.sum()) * n_blocks // own.sum()
    return numbers


class _Impossible(ValueError):
    """The data do not allow this split."""


class _Planner:
    def __init__(self, trials: Trials, timeline: Timeline, classify: bool) -> None:
        self.trials, self.timeline, self.classify = trials, timeline, classify
        self.y, self.runs = np.asarray(trials.y), np.asarray(trials.runs)
        self.people = {name: timeline.in_order(own) for name, own in people(trials).items()}
        # If each person has one target, aligning them would remove what is to be learned.
        self.aligns = not constant_within(self.y, np.asarray(trials.subjects))
        self.overlapping = timeline.overlaps(np.arange(len(trials)))

    def plan(self, split: str) -> Plan:
        folds: list[Fold] = []
        self.shares_samples = False
        for person, own in self.people.items():
            try:
                folds += [self._checked(fold) for fold in getattr(self, f"_by_{split}")(own)]
            except ValueError as error:
                whose = f" for {person}" if len(self.people) > 1 else ""
                raise _Impossible(f"The {split} split is not possible{whose}. {error}") from None
        return Plan(split, folds, self._describe(split), self.timeline)

    def _held_out(self, everything: np.ndarray, test: np.ndarray) -> Fold:
        return Fold(self.timeline.clear_of(everything, test), test)

    def _by_person(self, own: np.ndarray) -> list[Fold]:
        if len(self.people) < 2:
            raise ValueError("There is one person. Give subjects=, one id for each trial.")
        others = self.timeline.clear_of(np.concatenate(list(self.people.values())), own)
        if not self.aligns:
            return [Fold(others, own)]
        adapt = first_run(self.trials, own, self.timeline)
        return [Fold(others, self.timeline.clear_of(own, adapt), adapt)]

    def _by_run(self, own: np.ndarray) -> list[Fold]:
        if len(runs := np.unique(self.runs[own])) < 2:
            raise ValueError("There is one run. Give runs=, one number for each trial.")
        return [self._held_out(own, own[self.runs[own] == run]) for run in runs]

    def _by_stratified(self, own: np.ndarray) -> list[Fold]:
        parts = blocks(self.y[own] if self.classify else np.zeros(len(own)), N_FOLDS)
        return [self._held_out(own, own[parts == part]) for part in np.unique(parts)]

    def _by_time(self, own: np.ndarray) -> list[Fold]:
        starts, gap = self.timeline.starts[own], self.timeline.reach
        n_clear = np.count_nonzero(starts > starts[0] + gap)
        if n_clear < _LEAST_TRAINING * (N_FOLDS + 1) and not self.classify:
            # A forecast may learn from any earlier window, but the reader must know.
            gap, self.shares_samples = 0, self.shares_samples or self.timeline.overlaps(own)
        splitter = TimeGapSplit(int(np.clip(len(own) // _LEAST_TRAINING - 1, 1, N_FOLDS)), gap)
        folds = [Fold(own[a], own[b]) for a, b in splitter.split(own, groups=starts)]
        if self.classify and len(np.unique(self.y[folds[0].train])) < len(np.unique(self.y[own])):
            raise ValueError("Some class does not occur in the earliest trials.")
        return folds

    def _checked(self, fold: Fold) -> Fold:
        if not len(fold.test) or len(fold.train) < _LEAST_TRAINING:
            reason = "that share no samples " * self.overlapping
            raise ValueError(
                f"A fold would have {len(fold.train)} training and {len(fold.test)} test trials "
                f"{reason}from {len(self.y)}, which is too few."
            )
        learned = np.unique(self.y[fold.train])
        if self.classify and len(unknown := np.setdiff1d(self.y[fold.test], learned)):
            raise ValueError(
                f"A fold would have no training trial of class {list_names([*unknown])}."
            )
        if self.classify and len(learned) < 2:
            raise ValueError(f"A fold would train on class {learned[0]} alone.")
        return fold

    def _describe(self, split: str) -> str:
        several = [len(np.unique(self.runs[own])) > 1 for own in self.people.values()]
        seen = {
            (True,): "first run",
            (False,): "first third of trials",
            (False, True): "first run (or the first third of an only run)",
        }[tuple(sorted(set(several)))]  # type: ignore[index]
        seen = (
            f"Their {seen} was given for adapting, without labels, and is not scored; nothing else"
        )
        seen = seen if self.aligns else "Nothing"
        text = {
            "person": f"Each person was held out in turn. {seen} of theirs was seen",
            "run": "Each run was held out in turn",
            "time": "Successive blocks of time were tested, each after training on earlier trials",
            "stratified": "Consecutive blocks of trials"
            + " of each class" * self.classify
            + " were held out in turn",
        }[split] + ", within each person" * (split != "person" and len(self.people) > 1)
        if self.shares_samples:
            return (
                f"{text}. The windows overlap too much to leave a gap, so training and test "
                "windows share samples: judge the score against the last value, not against chance."
            )
        gap = " The windows overlap, so those that share samples with a test window were left out."
        return f"{text}." + gap * (self.overlapping and split in ("time", "stratified"))
