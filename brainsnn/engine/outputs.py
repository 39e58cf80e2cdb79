"""Gather what kernels record in trials, and make a `SpikeRecord` of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import brian2 as b2
import numpy as np

from .job import Job, Setup
from .memory import require_memory
from .parameters import with_unit
from .plan import Monitor, MonitorSpikes, MonitorStates, Plan
from .record import BinnedRecord, Raster, SpikeRecord
from .state import State


def _counts_only(monitor: Any) -> bool:
    return isinstance(monitor, b2.EventMonitor) and not monitor.record


def output_bytes(setup: Setup, job: Job) -> int:
    """The size of all results but the spikes themselves, whose number is not known beforehand."""
    n_neurons = 0 if setup.record is None else len(setup.record)
    per_trial = 400 if job.edges is None else 4 * (len(job.edges) - 1) * n_neurons
    per_trial += sum(8 * len(group) for group, _ in setup.final.values())
    for obj in setup.objects():
        if isinstance(obj, b2.StateMonitor):
            per_sample = 8 * len(obj.record) * len(obj.record_variables)
            per_trial += per_sample * setup.n_samples(obj.clock, job.duration)
        elif _counts_only(obj):
            per_trial += 4 * len(obj.source)
        elif isinstance(obj, b2.PopulationRateMonitor):
            per_trial += 20 * setup.n_samples(obj.clock, job.duration)
    return job.n_trials * per_trial


def like(values: np.ndarray, variable: Any) -> Any:
    """Values with the type and the unit of a variable."""
    return with_unit(values.astype(variable.dtype, copy=False), variable.dim)


def seen_by_event_monitor(monitor: Any, events: SpikeRecord, read: Callable[[str], list]) -> Any:
    """`read` gives a variable's values at the events, as an array for each trial."""
    seen: dict[str, Any] = {"events": events}
    for name in sorted(monitor.record_variables - {"i", "t"}):
        seen[name] = np.empty(len(events), object)
        for trial, values in enumerate(read(name)):
            seen[name][trial] = like(values, monitor.variables[name])
    return seen if len(seen) > 1 else events


def assemble(setup: Setup, job: Job, seen: dict[Any, Any]) -> SpikeRecord:
    """The record under the key None, given what each monitor has `seen`."""
    record = seen.pop(None, None)
    if record is None:
        n_neurons = 0 if setup.record is None else len(setup.record)
        shape = (job.n_trials, n_neurons, setup.n_samples(setup.clock, job.duration))
        record = SpikeRecord.from_events([], [], [], shape, setup.clock.dt_)
    if job.edges is not None and not isinstance(record, BinnedRecord):
        record = BinnedRecord(record.binned(job.edges), job.edges, record.n_steps, record.dt)
    for monitor in setup.objects():
        if monitor.id in seen and monitor in setup.probes:
            record.states |= seen[monitor.id]
        elif monitor.id in seen:
            record.monitors[monitor.name] = seen[monitor.id]
    return record


def _key(op: Monitor) -> Any:
    return None if op.monitor is None else op.monitor.id


class Outputs:
    """Room for the results of one job. Threads may fill it at once, each for its own trials."""

    def __init__(self, plan: Plan, setup: Setup, job: Job) -> None:
        self.setup, self.job = setup, job
        self._monitors = {_key(op): op for op in plan.each(Monitor)}
        self._n_samples = {
            key: setup.n_samples((op.group if key is None else op.monitor).clock, job.duration)
            for key, op in self._monitors.items()
        }
        self._edges: dict[Any, np.ndarray] = {}
        # Counts (n_trials, n_bins, n_neurons), or samples (n_trials, n_samples, n_values).
        self._tables: dict[Any, np.ndarray] = {}
        # For each trial, the values and the spikes of each stretch.
        self._pieces: dict[Any, list[list[tuple[np.ndarray, Raster]]]] = {}
        self._n_filled = {key: np.zeros(job.n_trials, int) for key in self._monitors}
        self._n_bytes = self._n_bytes_checked = 0
        for key, op in self._monitors.items():
            self._make_room(key, op)

    def _make_room(self, key: Any, op: Monitor) -> None:
        n_trials, n_samples = self.job.n_trials, self._n_samples[key]
        if isinstance(op, MonitorStates):
            n_values = len(op.monitor.record) * len(op.values)
            self._tables[key] = np.empty((n_trials, n_samples, n_values))
            return
        edges = np.array([0, n_samples]) if _counts_only(op.monitor) else None
        if (edges := self.job.edges if key is None else edges) is None:
            self._pieces[key] = [[] for _ in range(n_trials)]
        elif isinstance(op, MonitorSpikes):
            self._edges[key] = edges
            self._tables[key] = np.zeros((n_trials, len(edges) - 1, len(op.group)), np.int32)

    def edges(self, plan: Plan) -> dict[Monitor, np.ndarray]:
        """The bins of those monitors of a plan that only count."""
        return {op: self._edges[_key(op)] for op in plan.each(Monitor) if _key(op) in self._edges}

    def start(self, state: State, trials: slice) -> None:
        for op, recorder in state.recorders.items():
            counts = self._tables[_key(op)][trials] if _key(op) in self._edges else None
            recorder.start(trials.stop - trials.start, counts)

    def take(self, state: State, trials: slice, done: float) -> None:
        """Take what has come since the last call. `done` is the share of the job that is."""
        for op, recorder in state.recorders.items():
            if (key := _key(op)) in self._edges:
                continue
            values, rasters = recorder.take()
            if key in self._pieces:
                for pieces, raster in zip(self._pieces[key][trials], rasters, strict=False):
                    pieces.append((values, raster))
                self._n_bytes += values.nbytes + sum(x.nbytes for each in rasters for x in each)
            elif values.size:
                table, first = self._tables[key][trials], self._n_filled[key][trials.start]
                samples = values.reshape(-1, state.n_lanes, table.shape[2]).swapaxes(0, 1)
                table[:, first : first + samples.shape[1]] = samples[: len(table)]
                self._n_filled[key][trials] += samples.shape[1]
        if done and self._n_bytes > 1.2 * self._n_bytes_checked:
            self._n_bytes_checked = self._n_bytes
            require_memory(self._n_bytes * (1 / done - 1), "more for its spikes")

    def record(self) -> SpikeRecord:
        seen = {key: self._seen(key, op) for key, op in self._monitors.items()}
        return assemble(self.setup, self.job, seen)

    def _seen(self, key: Any, op: Any) -> Any:
        monitor, n_samples = op.monitor, self._n_samples[key]
        if isinstance(op, MonitorStates):
            shape = (self.job.n_trials, n_samples, len(monitor.record), len(op.values))
            samples = self._tables[key].reshape(shape).transpose(3, 0, 2, 1)
            pairs = zip(op.values, samples, strict=True)
            return {name: like(values, monitor.variables[name]) for name, values in pairs}
        dt, n = op.group.clock.dt_, len(op.group)
        if key in self._edges:
            counts = self._tables[key].transpose(0, 2, 1)
            return (
                BinnedRecord(counts, self._edges[key], n_samples, dt)
                if key is None
                else counts[..., 0]
            )
        trials = self._pieces[key]
        rasters = [Raster.join([raster for _, raster in pieces]) for pieces in trials]
        if isinstance(monitor, b2.PopulationRateMonitor):
            rates = np.zeros((len(rasters), n_samples))
            for row, raster in zip(rates, rasters, strict=True):
                row[raster.steps] = raster.counts / dt / n
            return like(rates, monitor.variables["rate"])

        def read(name: str) -> list[np.ndarray]:
            column = slice(list(op.values).index(name), None, len(op.values))
            return [np.concatenate([values[column] for values, _ in pieces]) for pieces in trials]

        events = SpikeRecord(rasters, n, n_samples, dt)
        return events if key is None else seen_by_event_monitor(monitor, events, read)
