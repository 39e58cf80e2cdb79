"""Take from a kernel what it has recorded."""

from __future__ import annotations

from typing import Any

import brian2 as b2
import numpy as np

from .plan import Monitor, MonitorSpikes
from .record import Raster, neuron_dtype
from .support import Handle, Table, call


def span(group: Any) -> tuple[int, int]:
    """Where a group or a subgroup begins and ends in the whole group."""
    start = getattr(group, "start", 0)
    return start, start + len(group)


class Recorder(Handle):
    """What one monitor has seen in each of `n_lanes` trials. With `edges`, it counts spikes."""

    def __init__(self, support: Any, op: Monitor, n_lanes: int, edges: Any = None) -> None:
        start, stop = span(op.group) if isinstance(op, MonitorSpikes) else (0, 0)
        keeps_neurons = not isinstance(op.monitor, b2.PopulationRateMonitor)
        n_bins = 0 if edges is None else len(edges) - 1
        super().__init__(
            support, "recorder", Table(start, stop, keeps_neurons, n_lanes, n_bins, edges)
        )
        self._sizes, self._dtype = np.zeros(2 + 2 * n_lanes, np.int64), neuron_dtype(stop - start)

    def start(self, n_trials: int = 1, counts: np.ndarray | None = None) -> None:
        """Number steps from 0. Any counts go into `counts` (n_trials, n_bins, n_neurons)."""
        self.n_samples = 0
        call(self.support.start_recording, self, n_trials, counts)

    def take(self) -> tuple[np.ndarray, list[Raster]]:
        """The values and each lane's spikes that have come since the last call."""
        if not call(self.support.measure_recording, self, self._sizes):
            raise MemoryError("There is no memory left for what this run records.")
        self.n_samples, n_values, *sizes = self._sizes.tolist()
        n_steps, n_spikes = sum(sizes[::2]), sum(sizes[1::2])
        values, neurons = np.empty(n_values), np.empty(n_spikes, self._dtype)
        steps, counts = np.empty(n_steps, np.int64), np.empty(n_steps, np.int32)
        if n_values or n_steps:
            call(
                self.support.take_recording, self, values, steps, counts, neurons, neurons.itemsize
            )
        rasters, step, spike = [], 0, 0
        for n_steps, n_spikes in zip(sizes[::2], sizes[1::2], strict=True):
            own = slice(step, step := step + n_steps)
            rasters.append(
                Raster(steps[own], counts[own], neurons[spike : (spike := spike + n_spikes)])
            )
        return values, rasters
