"""The memory into which a kernel records, and the record that is made of it."""

from __future__ import annotations

import threading
from typing import Any

import brian2 as b2
import numpy as np
import psutil

from .job import Job, Setup, count_ticks
from .plan import Plan, Sample, Tap
from .record import BinnedRecord, SpikeRecord

# NumPy asks for huge pages from 4 MiB, which spares most page faults.
_BLOCK_BYTES = 2**23
# Smaller jobs are not worth asking the system about.
_SMALL_BYTES = 2**26


def available_memory() -> int:
    return psutil.virtual_memory().available


def require_memory(n_bytes: float, purpose: str = "besides its spikes") -> None:
    """Refuse a job that needs more memory than is free."""
    if n_bytes > _SMALL_BYTES and n_bytes > (free := available_memory()):
        raise MemoryError(
            f"This run needs about {n_bytes / 1e9:.2f} GB {purpose}, and {free / 1e9:.2f} GB is "
            "free. Run fewer trials at a time, record less, or keep counts only with `bins`."
        )


def n_samples(setup: Setup, clock: Any, n_input_steps: int) -> int:
    """The steps that a clock takes in one trial."""
    return count_ticks(clock, setup.network.t_, n_input_steps * setup.source.clock.dt_)[1]


def keeps_neurons(monitor: Any) -> bool:
    return not isinstance(monitor, b2.PopulationRateMonitor)


def _counts_only(monitor: Any) -> bool:
    return isinstance(monitor, b2.EventMonitor) and not monitor.record


def output_bytes(setup: Setup, shape: tuple[int, ...], edges: np.ndarray | None) -> int:
    """The size of all results but the spikes themselves, whose number is not known beforehand."""
    n_trials, _, n_steps = shape
    if edges is None:
        per_trial = 4 * n_samples(setup, setup.record.clock, n_steps) + 128
    else:
        per_trial = 4 * (len(edges) - 1) * len(setup.record)
    for obj in setup.objects():
        if isinstance(obj, b2.StateMonitor):
            per_sample = 8 * len(obj.record) * len(obj.record_variables)
            per_trial += per_sample * n_samples(setup, obj.clock, n_steps)
        elif _counts_only(obj):
            per_trial += 4 * len(obj.source)
        elif isinstance(obj, b2.EventMonitor | b2.PopulationRateMonitor):
            per_trial += 12 * n_samples(setup, obj.clock, n_steps)
    return n_trials * per_trial


def with_unit(values: np.ndarray, variable: Any) -> Any:
    values = values.astype(variable.dtype, copy=False)
    return values if variable.dim.is_dimensionless else b2.Quantity(values, dim=variable.dim)


def attach(record: SpikeRecord, setup: Setup, seen: dict[Any, Any]) -> SpikeRecord:
    """Give the record what each monitor has `seen`."""
    for monitor, values in seen.items():
        if monitor in setup.probes:
            record.states |= values
        else:
            record.monitors[monitor.name] = values
    return record


class Outputs:
    """Room for the results of one run. `arguments` tells the kernel where it is."""

    def __init__(self, plan: Plan, setup: Setup, job: Job, index_dtype: np.dtype) -> None:
        self.setup, self.job, self.index_dtype = setup, job, index_dtype
        self.arguments: dict[tuple[Any, str], Any] = {}
        self.error: BaseException | None = None
        self._taps, self._samples = list(plan.each(Tap)), list(plan.each(Sample))
        self._tables: list[np.ndarray] = []
        self._free = np.empty(0, index_dtype)
        self._neurons = [[self._free] * len(job.spikes) for _ in self._taps]
        self._lock = threading.Lock()
        self._claims = self._claimed = 0
        for tap in self._taps:
            self._make_target(tap)
        for op in self._samples:
            self._make_samples(op)

    def _n_samples(self, obj: Any) -> int:
        return n_samples(self.setup, obj.clock, self.job.spikes.shape[2])

    def _make_target(self, tap: Tap) -> None:
        """Fill the kernel's `Target`."""
        n_trials, n, length = len(self.job.spikes), len(tap.group), self._n_samples(tap.group)
        edges = self.job.edges if tap.monitor is None else None
        if _counts_only(tap.monitor):
            edges = self.arguments[tap, "edges"] = np.array([0, length])
        n_bins = 0 if edges is None else len(edges) - 1
        table = np.zeros((n_trials, n_bins, n) if n_bins else (n_trials, length), np.int32)
        most = n * length
        if most * self.index_dtype.itemsize > _SMALL_BYTES:
            most = available_memory() // (6 * self.index_dtype.itemsize * self.job.n_threads)
        start, address = getattr(tap.group, "start", 0), table.ctypes.data
        fields = [len(self._tables), start, start + n, length, most, address]
        fields += [keeps_neurons(tap.monitor), n_bins, 0 if edges is None else edges.ctypes.data]
        self.arguments[tap, "target"] = np.array([*fields, address], np.int64)
        self._tables.append(table)

    def _make_samples(self, op: Sample) -> None:
        chosen = np.array(op.monitor.variables["_indices"].get_value(), np.int32)
        if np.any((chosen < 0) | (chosen >= len(op.monitor.source))):
            raise IndexError(f"{op.monitor.name!r} records elements that do not exist.")
        shape = (len(self.job.spikes), self._n_samples(op.monitor), len(chosen))
        self.arguments |= {(op, "chosen"): chosen, (op, "n"): shape[2], (op, "n_samples"): shape[1]}
        self.arguments |= {((op, name), "samples"): np.empty(shape) for name in op.values}

    def claim(self, tap: int, trial: int, n_spikes: int) -> int | None:
        """The address at which a kernel may store one trial's spikes."""
        try:
            with self._lock:
                self._claims += 1
                self._claimed += n_spikes
                if len(self._free) < n_spikes:
                    self._grow(n_spikes)
                room, self._free = self._free[:n_spikes], self._free[n_spikes:]
            self._neurons[tap][trial] = room
            return room.ctypes.data
        except BaseException as error:  # It cannot pass through the kernel.
            self.error = error
            return None

    def _grow(self, n_spikes: int) -> None:
        n_lists = len(self.job.spikes) * len(self._taps)
        to_come = n_spikes + (n_lists - self._claims) * self._claimed // self._claims
        require_memory(to_come * self.index_dtype.itemsize, "more for its spikes")
        size = min(2 * to_come - n_spikes, _BLOCK_BYTES // self.index_dtype.itemsize)
        self._free = np.empty(max(size, n_spikes), self.index_dtype)

    def record(self) -> SpikeRecord:
        seen: dict[Any, Any] = {}
        for tap, table, neurons in zip(self._taps, self._tables, self._neurons, strict=True):
            dt, n = tap.group.clock.dt_, len(tap.group)
            if tap.monitor is None and self.job.edges is not None:
                counts, length = table.transpose(0, 2, 1), self._n_samples(tap.group)
                seen[None] = BinnedRecord(counts, self.job.edges, length, dt)
            elif _counts_only(tap.monitor):
                seen[tap.monitor] = table[:, 0]
            elif keeps_neurons(tap.monitor):
                seen[tap.monitor] = SpikeRecord(neurons, table, n, dt)
            else:
                seen[tap.monitor] = table / dt / n * b2.hertz
        for op in self._samples:
            samples = {name: self.arguments[(op, name), "samples"] for name in op.values}
            seen[op.monitor] = {
                name: with_unit(values.transpose(0, 2, 1), op.monitor.variables[name])
                for name, values in samples.items()
            }
        return attach(seen.pop(None), self.setup, seen)
