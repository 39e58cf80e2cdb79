"""Compare the firing rates of two noisy runs, with a stated chance of a false alarm."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from scipy import stats

from ..engine.record import BinnedRecord, SpikeRecord, bin_edges
from .assertions import SpikeMismatch, assert_same_shape

# With fewer trials than this, stretches of time stand in for them.
_FEWEST_TRIALS, _N_STRETCHES = 5, 20
_N_GROUPS, _N_PERIODS = 8, 4
# Counts are whole numbers, so even those that never varied may yet do so by this much.
_LEAST_VARIANCE = 0.25


def assert_same_rates(actual: SpikeRecord, expected: SpikeRecord, alpha: float = 0.001) -> None:
    """Check that two runs of a noisy model fire at the same rates.

    This tests the whole group and each eighth of it, and with five trials or more also each quarter
    of a trial, by paired t-tests with Bonferroni's correction. The pairs are the trials or, if
    there are fewer, 20 stretches of time, which must then be longer than the network's memory.

    Parameters
    ----------
    actual, expected : SpikeRecord
    alpha : float
        The chance that two runs of one model fail.
    """
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie between 0 and 1, got {alpha!r}.")
    assert_same_shape(actual, expected)
    by_trials = len(actual) >= _FEWEST_TRIALS
    edges = _edges(actual, expected, _N_PERIODS if by_trials else _N_STRETCHES)
    if not by_trials and len(edges) <= _FEWEST_TRIALS:
        raise ValueError(f"Comparing rates needs {_FEWEST_TRIALS} trials, or as many bins of time.")
    counts = np.stack([actual.binned(edges), expected.binned(edges)])
    periods = _parts(len(edges) - 1, len(edges) - 1 if by_trials else 1)
    cells = [(time, group) for time in periods for group in _parts(actual.n_neurons, _N_GROUPS)]
    for time, group in cells:
        cell = counts[:, :, group, time]
        found, wanted = cell.sum(axis=(2, 3) if by_trials else (1, 2))
        if (chance := len(cells) * _p_value(found - wanted)) < alpha:
            first, end = edges[time.start], edges[time.stop]
            exposure = len(actual) * cell.shape[2] * (end - first) * actual.dt
            raise SpikeMismatch(
                f"Neurons {group.start} to {group.stop - 1} fire at "
                f"{found.sum() / exposure:.4g} Hz in steps {first} to {end - 1}, where "
                f"{wanted.sum() / exposure:.4g} Hz was expected "
                f"(corrected p = {chance:.2g}, below alpha = {alpha:g}).",
                step=first,
            )


def _edges(actual: SpikeRecord, expected: SpikeRecord, n_bins: int) -> np.ndarray:
    for record in (expected, actual):
        if isinstance(record, BinnedRecord):
            return record.edges
    return bin_edges(actual.n_steps, min(n_bins, actual.n_steps))


def _parts(n: int, n_parts: int) -> list[slice]:
    """Even parts of n things in order, then all of them."""
    parts = pairwise(bin_edges(n, min(n, n_parts)).tolist())
    return [slice(*part) for part in dict.fromkeys([*parts, (0, n)])]


def _p_value(differences: np.ndarray) -> float:
    error = np.sqrt((differences.var(ddof=1) + _LEAST_VARIANCE) / len(differences))
    return 2 * stats.t.sf(abs(differences.mean()) / error, len(differences) - 1)
