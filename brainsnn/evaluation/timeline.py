"""When each window starts, and so which windows share samples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.ndimage import correlate1d
from scipy.sparse.csgraph import breadth_first_order, connected_components

from ..trials import Trials

_SPAN = 8  # steps of a signal by which a place in it is recognised
_SHIFTS_TRIED = 3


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
    def of(trials: Trials) -> Timeline:
        """From the onsets; without them, from the samples that windows have in common."""
        n_times = trials.shape[2]
        if trials.onsets is not None and trials.sfreq:
            stretch, starts = recordings(trials), trials.onsets * trials.sfreq
        else:
            stretch, starts = _stretches(trials.X)
        spacing = np.ptp(starts) + 2 * n_times
        return Timeline(pd.factorize(stretch)[0] * spacing + starts, n_times - 0.5)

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


def recordings(trials: Trials) -> np.ndarray:
    """A number for each run of each person, in order of appearance."""
    owners = pd.DataFrame({"person": trials.subjects, "run": trials.runs})
    return owners.groupby(["person", "run"], sort=False).ngroup().to_numpy()


def _stretches(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stretch of signal that each window was cut from, and its start there."""
    shifts = _links(X)
    pairs = np.array(list(shifts), int).reshape(-1, 2)
    graph = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), (len(X), len(X)))
    stretch = connected_components(graph)[1]
    starts = np.zeros(len(X))
    for number in np.unique(stretch[pairs[:, 0]]):
        order, parents = breadth_first_order(graph, int(np.argmax(stretch == number)))
        for trial in order[1:]:
            starts[trial] = starts[parents[trial]] + shifts[parents[trial], trial]
    return stretch, starts


def _links(X: np.ndarray) -> dict[tuple[int, int], int]:
    """For each window and the next that starts inside it, how many samples later that is."""
    span = min(_SPAN, X.shape[2] // 2)
    if span < 4:
        return {}
    sample = X[:: 1 + len(X) // 20]
    channel = np.count_nonzero(np.diff(sample), axis=(0, 2)).argmax()
    prints = _fingerprints(X[:, channel], span)
    by_head = np.argsort(prints[:, 0], kind="stable")
    heads = prints[by_head, 0]
    shifts = {}
    for trial, own in enumerate(prints):
        places = np.searchsorted(heads, own - 1e-9).clip(max=len(X) - 1)
        found = (np.abs(heads[places] - own) <= 1e-9) & (by_head[places] != trial)
        for shift in np.flatnonzero(found)[:_SHIFTS_TRIED]:
            other = by_head[places[shift]]
            if _same_shape(X[trial, :, shift:], X[other, :, : X.shape[2] - shift]):
                shifts[trial, other], shifts[other, trial] = shift, -shift
                break
    return shifts


def _fingerprints(signals: np.ndarray, span: int) -> np.ndarray:
    """A number for the steps after each sample, which no offset or gain of a window changes."""
    steps, weights = np.diff(signals), np.random.default_rng(0).uniform(1, 2, (2, span))
    signed, sizes = (
        correlate1d(values, w, origin=-(span // 2))[:, : steps.shape[1] - span + 1]
        for values, w in zip((steps, np.abs(steps)), weights, strict=True)
    )
    return signed / np.where(sizes > 0, sizes, np.nan)


def _same_shape(one: np.ndarray, other: np.ndarray) -> bool:
    steps = np.diff([one, other])
    steps /= np.abs(steps).max(axis=2, keepdims=True).clip(min=1e-300)
    return np.allclose(steps[0], steps[1], atol=1e-6)
