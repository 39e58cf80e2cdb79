"""The design of an experiment: which of its trials are independent of each other."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.signal import fftconvolve

from ..spelling import option
from ..trials import Trials
from .people import as_ids, commonest, target_is_person
from .repeats import originals
from .timeline import Timeline, members, numbered

TRIALS, STRETCHES, RUNS, PEOPLE = "trials", "stretches of time", "runs", "people"
_ONE_IN_100 = 2.33  # standard deviations


@dataclass(frozen=True, eq=False)
class Design:
    """Targets, people, runs and times of trials, without their signals.

    Trials that share their target for a common cause form one *unit*: a person with a diagnosis, a
    run of one condition, or a block of one class. Anything else that they share, such as drift,
    can pass for the target. So splits keep a unit together, and tests count units and not trials.

    Attributes
    ----------
    y, people, runs : ndarray, shape (n_trials,)
        The ids of people are text.
    used : ndarray
        The trials that are no copy of an earlier one. The others take no part in anything.
    timeline : Timeline
    classify : bool
        Whether the targets are classes.
    """

    y: np.ndarray
    people: np.ndarray
    runs: np.ndarray
    used: np.ndarray
    timeline: Timeline
    classify: bool

    @staticmethod
    def of(trials: Trials, classify: bool) -> Design:
        """The design of labelled trials. Without ids they are of one person and one run."""
        if trials.y is None:
            raise ValueError("The trials have no labels. Give y=, one for each trial.")
        ids = as_ids(trials.subjects, len(trials))
        if None in ids and any(ids):
            raise ValueError(
                f"subjects has missing values. Give each trial its person in {option('subjects')}."
            )
        runs = [0] * len(trials) if trials.runs is None else trials.runs.tolist()
        if any(run is None or run != run for run in runs):
            raise ValueError("runs has missing values. Give each trial the number of its run.")
        people = np.array([person or "1" for person in ids])
        used = np.flatnonzero(originals(trials.X) == np.arange(len(trials)))
        timeline = Timeline.of(replace(trials, subjects=people), used)
        y = np.array(trials.y.tolist()) if trials.y.dtype == object else trials.y
        if trials.sessions is not None and not target_is_person(y, people):
            # The runs of a day that has one target share more than that, and so count as one.
            by_day = target_is_person(y, numbered(people, trials.sessions))
            runs = trials.sessions.tolist() if by_day else runs
        return Design(y, people, np.array(runs), used, timeline, classify)

    def of_trials(self, which: np.ndarray) -> Design:
        """The design of some of the trials, which keep their numbers."""
        return replace(self, used=np.sort(which))

    @property
    def n_copies(self) -> int:
        """How many trials are left out as copies."""
        return len(self.y) - len(self.used)

    @cached_property
    def classes(self) -> np.ndarray:
        """The different targets, sorted."""
        return np.unique(self.y[self.used])

    @cached_property
    def recordings(self) -> np.ndarray:
        """For each trial, a number for its run of its person."""
        return numbered(self.people, self.runs)

    @cached_property
    def by_person(self) -> dict[str, np.ndarray]:
        """Each person's trials in order of time; people in order of appearance."""
        return {str(self.people[own[0]]): own for own in self._ordered(numbered(self.people))}

    @cached_property
    def by_recording(self) -> list[np.ndarray]:
        """The trials of each run of each person, in order of time."""
        return self._ordered(self.recordings)

    def _ordered(self, groups: np.ndarray) -> list[np.ndarray]:
        return [self.timeline.in_order(self.used[own]) for own in members(groups[self.used])]

    @cached_property
    def overlapping(self) -> bool:
        """Whether any two windows share samples."""
        return self.timeline.overlaps(self.used)

    @cached_property
    def in_blocks(self) -> bool:
        """Whether the target changes from trial to trial less than it would in a random order."""
        if not self.classify:
            return self._memory > 0
        # The runs test of Wald and Wolfowitz, with a binomial variance, summed over recordings.
        shortfall = variance = 0.0
        for own in self.by_recording:
            counts, n = np.unique(self.y[own], return_counts=True)[1], len(own)
            differ = float(n * n - counts @ counts) / max(n * (n - 1), 1)
            shortfall += (n - 1) * differ - int(np.sum(self.y[own][1:] != self.y[own][:-1]))
            shares = counts / n
            same = float(shares @ shares)
            variance += (n - 1) * (same + same**2 - 2 * float(np.sum(shares**3)))
        return bool(shortfall > _ONE_IN_100 * np.sqrt(variance) + 1e-9)

    @cached_property
    def _memory(self) -> int:
        """After how many trials a number is unrelated to what it was; 0 if at once."""
        sums = np.zeros(max(map(len, self.by_recording)) + 1)
        for own in self.by_recording:
            values = self.y[own] - self.y[own].mean()
            sums[: len(own)] += fftconvolve(values, values[::-1])[len(own) - 1 :]
        if not sums[1] > sums[0] * _ONE_IN_100 / np.sqrt(len(self.used)):
            return 0
        return int(np.argmax(sums <= 0.1 * sums[0]))

    @cached_property
    def unit(self) -> str:
        """What is independent: "people", "runs", "stretches of time" or "trials"."""
        for name, groups in ((PEOPLE, self.people), (RUNS, self.recordings)):
            if target_is_person(self.y[self.used], groups[self.used]):
                return name
        return STRETCHES if self.in_blocks or self.overlapping else TRIALS

    @cached_property
    def units(self) -> np.ndarray:
        """For each trial, the number of its unit."""
        if self.unit != STRETCHES:
            groups = {PEOPLE: self.people, RUNS: self.recordings, TRIALS: np.arange(len(self.y))}
            return numbered(groups[self.unit])
        units, count = np.full(len(self.y), -1), 0
        for own in self.by_recording:
            units[own] = count + np.cumsum(self._stretch_begins(own)) - 1
            count = units[own[-1]] + 1
        return units

    def _stretch_begins(self, own: np.ndarray) -> np.ndarray:
        starts, reach = self.timeline.starts[own], self.timeline.reach
        apart = np.diff(starts, prepend=-np.inf) > reach
        if self.classify:
            changes = np.r_[True, self.y[own][1:] != self.y[own][:-1]]
            return changes if self.in_blocks else changes | apart
        since = starts - np.maximum.accumulate(np.where(apart, starts, -np.inf))
        begins = apart | (np.diff(since // reach, prepend=0) != 0)
        if self._memory:
            at = np.flatnonzero(begins)
            begins[at[1:][np.diff(at // (2 * self._memory)) == 0]] = False
        return begins

    @cached_property
    def targets(self) -> np.ndarray:
        """For each trial the target of its unit, which a few wrong labels do not change."""
        return commonest(self.y, self.units)
