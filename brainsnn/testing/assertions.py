"""Compare the spikes of two runs.

Each check raises `AssertionError` and names the first place at which the runs differ.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..engine.record import BinnedRecord, SpikeRecord, as_edges

if TYPE_CHECKING:
    from ..engine import Simulator


class SpikeMismatch(AssertionError):
    """Two runs differ, first in this `trial` and from this `step` on."""

    def __init__(self, message: str, trial: int = 0, step: int = 0) -> None:
        super().__init__(message)
        self.trial, self.step = int(trial), int(step)


def assert_same_shape(actual: SpikeRecord, expected: SpikeRecord) -> None:
    if actual.shape != expected.shape or not np.isclose(actual.dt, expected.dt, 1e-12, 0):
        raise AssertionError(f"Expected {expected}, got {actual}.")


def assert_same_spikes(actual: SpikeRecord, expected: SpikeRecord) -> None:
    """Check that two records hold the same spikes, or the same counts if one has only those."""
    assert_same_shape(actual, expected)
    for record in (expected, actual):
        if isinstance(record, BinnedRecord):
            assert_spike_counts(actual, expected.binned(record.edges), record.edges)
            return
    for trial in range(len(actual)):
        found, wanted = (_keys(record, trial) for record in (actual, expected))
        differing = np.setxor1d(found, wanted, assume_unique=True)
        if differing.size:
            step, neuron = divmod(differing[0], actual.n_neurons)
            what = "an extra spike" if differing[0] in found else "a missing spike"
            raise SpikeMismatch(
                f"The first difference is {what} in trial {trial}, step {step}, neuron {neuron}, "
                f"at {1000 * step * actual.dt:g} ms. That trial has {len(found)} spikes; "
                f"{len(wanted)} were expected.",
                trial,
                step,
            )


def _keys(record: SpikeRecord, trial: int) -> np.ndarray:
    steps, neurons = record.events(trial)
    return steps * record.n_neurons + neurons


def assert_spike_counts(
    record: SpikeRecord, expected: ArrayLike, edges: ArrayLike | None = None
) -> None:
    """Check a record against stored counts.

    Parameters
    ----------
    record : SpikeRecord
    expected : array, shape (n_trials, n_neurons) or (n_trials, n_neurons, n_bins)
    edges : array of int, optional
        The step edges of the bins, if they are not even.
    """
    expected = np.atleast_3d(expected)
    if expected.shape[:2] != record.shape[:2]:
        raise AssertionError(f"Expected counts of shape {expected.shape[:2]}, got {record}.")
    edges = as_edges(expected.shape[2] if edges is None else edges, record.n_steps)
    if len(edges) - 1 != expected.shape[2]:
        raise ValueError(f"{len(edges)} edges do not make {expected.shape[2]} bins.")
    actual = record.binned(edges)
    differing = np.argwhere((actual != expected).transpose(0, 2, 1))
    if differing.size:
        trial, part, neuron = differing[0]
        raise SpikeMismatch(
            f"The first difference is in trial {trial}, steps {edges[part]} to "
            f"{edges[part + 1] - 1}, neuron {neuron}: {actual[trial, neuron, part]} spikes, where "
            f"{expected[trial, neuron, part]} were expected. {len(differing)} counts differ.",
            trial,
            edges[part],
        )


def assert_matches_brian2(
    simulator: Simulator, spikes: ArrayLike | None = None, tolerance: float = 1e-9, **options: Any
) -> SpikeRecord:
    """Check that a simulator gives plain Brian2's result, and return its record.

    Spikes must be equal. Carried variables must agree to `tolerance` times their largest size,
    and are left as they were. `options` go to `Simulator.run`.
    """
    if simulator.noisy:
        raise ValueError(
            "This network draws random numbers, which match Brian2's in distribution only. "
            "Run it with a seed and compare with stored spikes instead."
        )
    before = [variable.get_value().copy() for variable in simulator.carried]
    records, learned = [], []
    for each in (simulator, simulator.on_brian2()):
        try:
            records.append(each.run(spikes, **options))
            learned.append([variable.get_value().astype(float) for variable in each.carried])
        finally:
            for variable, values in zip(each.carried, before, strict=True):
                variable.set_value(values)
    assert_same_spikes(*records)
    for variable, actual, expected in zip(simulator.carried, *learned, strict=True):
        margin = tolerance * np.abs(expected[np.isfinite(expected)]).max(initial=0)
        wrong = np.flatnonzero(~np.isclose(actual, expected, 0, margin, equal_nan=True))
        if wrong.size:
            raise AssertionError(
                f"The spikes agree, but {variable.name}[{wrong[0]}] is {actual[wrong[0]]} where "
                f"Brian2 has {expected[wrong[0]]}. {wrong.size} values differ."
            )
    return records[0]
