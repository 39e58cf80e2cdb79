"""When each window starts, and so which windows share samples."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.signal import fftconvolve, find_peaks

from ..trials import Trials
from .repeats import find_marks, marks_of, some_channels

_SPAN = 8  # steps of a signal by which a place in it is recognised
_PROBES = 15
_LEAST_SHARED = 24  # samples, for windows that were filtered one by one

Links = dict[tuple[int, int], float]  # how many samples after one window another starts


@dataclass(frozen=True, eq=False)
class Timeline:
    """All trials on one axis, in samples, with unrelated recordings one after another.

    Attributes
    ----------
    starts : ndarray, shape (n_trials,)
    reach : float
        Windows share samples if their starts are no further apart than this.
    """

    starts: np.ndarray
    reach: float

    @staticmethod
    def of(trials: Trials, distinct: np.ndarray | None = None) -> Timeline:
        """From the onsets and from the samples that windows share; those win if the two disagree.

        ``distinct`` lists the trials to place, by default all. It must hold no two copies.
        """
        which = np.arange(len(trials)) if distinct is None else distinct
        part, n_times = trials if len(which) == len(trials) else trials[which], trials.shape[2]
        links = _exact_links(part.X)
        timed = _timed_links(part, links)
        links = (links or _filtered_links(part.X)) if timed is None else links | timed
        stretch, within = _placed(links, len(part))
        starts = np.full(len(trials), np.nan)
        starts[which] = stretch * (np.ptp(within) + 2 * n_times + 1) + within
        return Timeline(starts, max(n_times, 1) - 0.5)

    def in_order(self, which: np.ndarray) -> np.ndarray:
        """These trials, from the earliest."""
        return which[np.argsort(self.starts[which], kind="stable")]

    def overlaps(self, which: np.ndarray) -> bool:
        """Whether any two of these trials share samples."""
        return bool((np.diff(np.sort(self.starts[which])) <= self.reach).any())

    def clear_of(self, which: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Those of ``which`` that share no sample with any of ``others``."""
        taken, own = np.sort(self.starts[others]), self.starts[which]
        before = np.searchsorted(taken, own - self.reach)
        return which[before == np.searchsorted(taken, own + self.reach, "right")]


def numbered(*columns: np.ndarray | None) -> np.ndarray:
    """A number for each combination of values, in order of appearance. Some column is given."""
    rows = zip(*(column.tolist() for column in columns if column is not None), strict=True)
    numbers: dict[tuple, int] = {}
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows], int)


def members(groups: np.ndarray) -> list[np.ndarray]:
    """The places of each value, in sorted order of the values."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(groups[order][1:] != groups[order][:-1]) + 1)


def _timed_links(trials: Trials, seen: Links) -> Links | None:
    """Links from each window to the next by the onsets; None if those are missing or untrue."""
    if trials.onsets is None or not trials.sfreq:
        return None
    starts, nothing = trials.onsets * trials.sfreq, np.zeros(len(trials))
    clocks = numbered(nothing, trials.subjects, trials.runs)
    for own in members(numbered(nothing, trials.subjects)):
        # Onsets that go on from run to run are of one recording, which was divided afterwards.
        in_turn = np.count_nonzero(np.diff(clocks[own][np.argsort(starts[own], kind="stable")]))
        apart = in_turn < len(set(clocks[own])) and len(set(starts[own])) == len(own)
        if apart or (np.diff(starts[own]) > 0).all():
            clocks[own] = clocks[own[0]]
    for (one, other), shift in seen.items():
        if clocks[one] == clocks[other] and abs(starts[other] - starts[one] - shift) > 2:
            return None
    order = np.lexsort((starts, clocks)).tolist()
    pairs = pairwise(order)
    return {(a, b): starts[b] - starts[a] for a, b in pairs if clocks[a] == clocks[b]}


def _placed(links: Links, n_trials: int) -> tuple[np.ndarray, np.ndarray]:
    """The stretch of signal that each window was cut from, and its start there."""
    neighbours = defaultdict(list)
    for (one, other), shift in links.items():
        neighbours[one].append((other, shift))
        neighbours[other].append((one, -shift))
    stretch, starts = np.full(n_trials, -1), np.zeros(n_trials)
    for first in range(n_trials):
        waiting = [(first, 0.0)]
        while waiting:
            trial, start = waiting.pop()
            if stretch[trial] < 0:
                stretch[trial], starts[trial] = first, start
                waiting += [(other, start + shift) for other, shift in neighbours[trial]]
    return stretch, starts


def _exact_links(X: np.ndarray) -> Links:
    """For each window, the next whose first samples it contains."""
    span = min(_SPAN, X.shape[2] // 2)
    if span < 4:
        return {}
    live = np.count_nonzero(np.diff(X[:: 1 + len(X) // 20]), axis=(0, 2))
    signals = X[:, np.argsort(-live, kind="stable")[:3]]
    found = find_marks(marks_of(signals[..., : span + 1]), signals, span, 1e-5)
    links: Links = {}
    linked = set()
    for trial, shift, other in found[found[:, 0] != found[:, 2]].tolist():
        if trial not in linked and _likeness(signals[trial], signals[other], shift) > 0.999:
            links[trial, other] = shift
            linked.add(trial)
    return links


def _likeness(one: np.ndarray, later: np.ndarray, shift: int) -> float:
    """The correlation of two windows' steps where they would overlap, averaged over channels."""
    a, b = np.diff(one[:, shift:].astype(float)), np.diff(later[:, : one.shape[1] - shift])
    sizes = np.linalg.norm(a, axis=1) * np.linalg.norm(b.astype(float), axis=1)
    return float(np.mean(np.sum(a * b, axis=1)[sizes > 0] / sizes[sizes > 0])) if any(sizes) else 0


def _filtered_links(X: np.ndarray) -> Links:
    """Links between successive windows of a sliding cut that were then filtered one by one."""
    n_shifts = X.shape[2] - max(_LEAST_SHARED, X.shape[2] // 10)
    if len(X) < 4 or n_shifts < 3:
        return {}
    probes = np.unique(np.linspace(0, len(X) - 2, _PROBES).astype(int))
    one, later = (np.diff(some_channels(X[probes + step], 8)) for step in (0, 1))
    products = fftconvolve(one, later[..., ::-1], axes=2)[..., one.shape[2] - 1 :]
    sizes = np.sqrt(np.cumsum(one[..., ::-1] ** 2, 2) * np.cumsum(later**2, 2))[..., ::-1]
    curve = np.median(products / np.where(sizes > 0, sizes, np.inf), axis=(0, 1))[:n_shifts]
    peaks = find_peaks(curve)[0]
    if not len(peaks):
        return {}
    *others, shift = peaks[np.argsort(curve[peaks])]
    # A steady rhythm, such as mains hum, matches as well one cycle later.
    if 1 - curve[shift] > min(0.2, 0.5 * (1 - curve[others].max(initial=0))):
        return {}
    signals = some_channels(X, 8)
    pairs = range(len(X) - 1)
    return {(i, i + 1): shift for i in pairs if _likeness(signals[i], signals[i + 1], shift) > 0.5}
