"""Folds that hold out people, runs or stretches of time, and never share a sample."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from sklearn.utils import check_scalar

from ..spelling import option
from ..trials import list_names
from .design import PEOPLE, RUNS, STRETCHES, TRIALS, Design
from .timegap import TimeGapSplit
from .timeline import members, numbered

SPLITS = ("auto", "run", "person", "time", "stratified")
ADAPTATIONS = ("auto", "first-run", "each-run", "all", "none")
N_FOLDS = 5
MOST_IN_TURN, N_GROUPS = 12, 3  # people or runs that are held out in turn, and folds for more
_LEAST_TRAINING = 3


@dataclass(frozen=True, eq=False)
class Fold:
    """The indices of trials to train on, to test on, and for new people to adapt on.

    ``declined`` tells that a model was given those and left them unused.
    """

    train: np.ndarray
    test: np.ndarray
    adapt: np.ndarray | None = None
    declined: bool = False

    def by_person(self, design: Design) -> list[Fold]:
        """The fold for each of its tested people alone."""
        folds = []
        for own in members(numbered(design.people[self.test])):
            adapt, person = self.adapt, design.people[self.test[own[0]]]
            adapt = None if adapt is None else adapt[design.people[adapt] == person]
            folds.append(Fold(self.train, self.test[own], adapt))
        return folds


@dataclass(frozen=True, eq=False)
class Plan:
    """The folds of a split.

    Attributes
    ----------
    split : {"person", "run", "time", "stratified"}
    folds : list of Fold
    design : Design
    adapt : {"first-run", "each-run", "all", "none"}
        Which of a held-out person's trials the model adapts on, without their labels.
    obstacles : tuple of str
        Why each stricter split was not possible.
    """

    split: str
    folds: list[Fold]
    design: Design
    adapt: str = "none"
    obstacles: tuple[str, ...] = ()

    @property
    def shares_samples(self) -> bool:
        """Whether windows overlap so much that no gap could be left."""
        clear_of = self.design.timeline.clear_of
        return any(len(clear_of(fold.train, fold.test)) < len(fold.train) for fold in self.folds)

    @property
    def divides_units(self) -> bool:
        """Whether units are so few that some had to serve both for training and for testing."""
        units = self.design.units
        return any(np.isin(units[fold.test], units[fold.train]).any() for fold in self.folds)


def plan_folds(
    design: Design, split: str = "auto", n_folds: int | None = None, adapt: str = "auto"
) -> Plan:
    """The folds of a design. "auto" takes the strictest split that the data allow."""
    for name, value, known in (("split", split, SPLITS), ("adapt", adapt, ADAPTATIONS)):
        if value not in known:
            raise ValueError(f"{name} must be one of {', '.join(known)}, not {value!r}.")
    if n_folds is not None:
        check_scalar(n_folds, "n_folds", Integral, min_val=1 if split == "time" else 2)
    planner = _Planner(design, n_folds)
    if split == "person" or (split == "auto" and len(design.by_person) > 1):
        return planner.across_people(adapt)
    if split != "auto":
        return planner.within_people(split)
    obstacles: list[str] = []
    for name in ["run"] * (len(design.by_recording) > 1) + ["time"] * design.overlapping:
        try:
            return replace(planner.within_people(name), obstacles=tuple(obstacles))
        except _Impossible as obstacle:
            obstacles.append(str(obstacle))
    return replace(planner.within_people("stratified"), obstacles=tuple(obstacles))


def blocks(cells: np.ndarray, n_blocks: int) -> np.ndarray:
    """For items in order, which of ``n_blocks`` consecutive parts of its cell each falls in."""
    numbers = np.empty(len(cells), int)
    for own in members(cells):
        numbers[own] = np.arange(len(own)) * n_blocks // len(own)
    return numbers


def first_run(design: Design, own: np.ndarray) -> np.ndarray:
    """Of a person's trials in order of time, the first run, or the first third of the only one."""
    runs = design.runs[own]
    if len(np.unique(runs)) == 1:
        return own[: -(-len(own) // 3)]
    return own[runs == (runs.min() if runs.dtype.kind in "iuf" else design.runs[own.min()])]


def _start_of_each_run(design: Design, own: np.ndarray) -> np.ndarray:
    cells = design.units if design.in_blocks and design.classify else design.recordings
    return own[blocks(cells[own], 3) == 0]


class _Impossible(ValueError):
    """The data do not allow this split."""


class _Planner:
    def __init__(self, design: Design, n_folds: int | None) -> None:
        self.design, self.n_folds = design, n_folds
        self.y, self.timeline = design.y, design.timeline

    def across_people(self, adapt: str) -> Plan:
        design = self.design
        try:
            if len(design.by_person) < 2:
                raise ValueError(f"There is one person. Give {option('subjects')} to name them.")
            adapt = self._adaptation(adapt)
            everyone = np.concatenate(list(design.by_person.values()))
            tests = self._dealt(everyone, design.people, PEOPLE)
            folds = [self._checked(self._new_people(everyone, test, adapt)) for test in tests]
            tested = self.y[np.concatenate([fold.test for fold in folds])]
            if design.classify and len(missed := np.setdiff1d(design.classes, tested)):
                raise ValueError(
                    f"With {option('adapt', adapt)}, no trial of class {list_names([*missed])} is "
                    "left to test."
                )
        except ValueError as error:
            raise _Impossible(f"The person split is not possible. {error}") from None
        return Plan("person", folds, design, adapt)

    def _adaptation(self, wanted: str) -> str:
        design = self.design
        if design.unit == PEOPLE:
            if wanted not in ("auto", "none"):
                raise ValueError(
                    f"Each person has one target, which {option('adapt', wanted)} would remove."
                )
            return "none"
        if wanted != "auto":
            return wanted
        if not design.classify:
            return "each-run" if design.unit == RUNS else "first-run"
        people = design.by_person.values()
        firsts = ((self.y[own], np.isin(own, first_run(design, own))) for own in people)
        if all(set(y[first]) == set(y[~first]) for y, first in firsts):
            return "first-run"
        spared = (len(_start_of_each_run(design, own)) < len(own) for own in people)
        return "each-run" if all(spared) else "none"

    def _new_people(self, everyone: np.ndarray, test: np.ndarray, adapt: str) -> Fold:
        train = self.timeline.clear_of(everyone, test)
        if adapt in ("none", "all"):
            return Fold(train, test, test if adapt == "all" else None)
        choose = first_run if adapt == "first-run" else _start_of_each_run
        people = members(numbered(self.design.people[test]))
        seen = np.concatenate([choose(self.design, test[own]) for own in people])
        return Fold(train, self.timeline.clear_of(test, seen), seen)

    def _dealt(self, own: np.ndarray, groups: np.ndarray, kind: str) -> list[np.ndarray]:
        """The test trials of folds of whole people or runs, with the targets evenly spread.

        Holding out one patient would leave patients the smaller class in training, and so push
        every model towards the wrong answer.
        """
        group = numbered(groups[own])
        n_groups = group.max() + 1
        n_folds = self.n_folds or (n_groups if n_groups <= MOST_IN_TURN else N_GROUPS)
        order = np.arange(n_groups)
        if self.design.unit == kind:
            targets = self.design.targets[own[np.unique(group, return_index=True)[1]]]
            order = np.argsort(targets, kind="stable")
            if self.design.classify:
                labels, counts = np.unique(targets, return_counts=True)
                if counts.min() < 2:
                    raise ValueError(
                        f"There are too few {kind}: holding out the only one of its class would "
                        f"leave no training trial of class {labels[counts.argmin()]}."
                    )
                n_folds = min(n_folds, counts.min())
        fold = np.argsort(order) % n_folds
        return [own[part] for part in members(fold[group])]

    def within_people(self, split: str) -> Plan:
        make = {"run": self._by_run, "time": self._by_time, "stratified": self._stratified}[split]
        folds: list[Fold] = []
        for person, own in self.design.by_person.items():
            try:
                folds += [self._checked(fold) for fold in make(own)]
            except ValueError as error:
                whose = f" for {person}" if len(self.design.by_person) > 1 else ""
                raise _Impossible(f"The {split} split is not possible{whose}. {error}") from None
        return Plan(split, folds, self.design)

    def _held_out(self, everything: np.ndarray, test: np.ndarray) -> Fold:
        return Fold(self.timeline.clear_of(everything, test), test)

    def _by_run(self, own: np.ndarray) -> list[Fold]:
        runs, number = np.unique(self.design.runs[own], return_inverse=True)
        if len(runs) < 2:
            raise ValueError("There is one run. Give runs= with an array; of files, each is a run.")
        tests = self._dealt(own[np.argsort(number, kind="stable")], self.design.runs, RUNS)
        return [self._held_out(own, test) for test in tests]

    def _stratified(self, own: np.ndarray) -> list[Fold]:
        """Consecutive parts of each class: of whole units if each has two, or else of trials."""
        design, n_folds = self.design, self.n_folds or N_FOLDS
        unit = numbered(design.units[own])
        heads = own[np.unique(unit, return_index=True)[1]]
        cells = design.targets[heads] if design.classify else np.zeros(len(heads))
        fewest = np.unique(cells, return_counts=True)[1].min()
        if design.unit != TRIALS and fewest >= (2 if design.classify else n_folds):
            parts = blocks(cells, min(n_folds, fewest))[unit]
        else:
            parts = blocks(self.y[own] if design.classify else np.zeros(len(own)), n_folds)
        return [self._held_out(own, own[part]) for part in members(parts)]

    def _by_time(self, own: np.ndarray) -> list[Fold]:
        design, most = self.design, self.n_folds or N_FOLDS
        starts, gap = self.timeline.starts[own], self.timeline.reach
        n_clear = np.count_nonzero(starts > starts[0] + gap)
        if n_clear < _LEAST_TRAINING * (most + 1) and not design.classify:
            gap = 0  # a forecast may learn from any earlier window, but the reader must know
        splitter = TimeGapSplit(int(np.clip(len(own) // _LEAST_TRAINING - 1, 1, most)), gap)
        folds = [Fold(own[a], own[b]) for a, b in splitter.split(own, groups=starts)]
        if design.unit in (STRETCHES, RUNS):
            # A unit that began in training is not tested.
            whole = [
                Fold(fold.train, fold.test[~np.isin(design.units[fold.test], units)])
                for fold in folds
                for units in [design.units[fold.train]]
            ]
            folds = whole if all(len(fold.test) for fold in whole) else folds
        if design.classify and len(np.unique(self.y[folds[0].train])) < len(np.unique(self.y[own])):
            raise ValueError("Some class does not occur in the earliest trials.")
        return folds

    def _checked(self, fold: Fold) -> Fold:
        if not len(fold.test) or len(fold.train) < _LEAST_TRAINING:
            reason = "that share no samples " * self.design.overlapping
            copies = f" {self.design.n_copies} are copies of others." * bool(self.design.n_copies)
            raise ValueError(
                f"A fold would have {len(fold.train)} training and {len(fold.test)} test trials "
                f"{reason}from {len(self.y)}, which is too few.{copies}"
            )
        if self.design.classify:
            learned = np.unique(self.y[fold.train])
            if len(unknown := np.setdiff1d(self.y[fold.test], learned)):
                raise ValueError(
                    f"A fold would have no training trial of class {list_names([*unknown])}."
                )
            if len(learned) < 2:
                raise ValueError(f"A fold would train on class {learned[0]} alone.")
        return fold
