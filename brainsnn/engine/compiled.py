"""Run a network's trials in compiled code."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

import numpy as np

from .analysis import analyse
from .binding import Arguments, Binding
from .codegen import Program, write_source
from .compiler import load_library
from .job import BRIAN2_LOCK, Job, Setup
from .lanes import batch_size, for_batches
from .optimise import for_single_trials, simplify
from .outputs import Outputs, output_bytes, require_memory
from .record import SpikeRecord, neuron_dtype
from .traces import find_traces, share_traces, tabulate_decays
from .wiring import capacity

_Claim = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
_POLL_SECONDS = 0.1
_FEWEST_FOR_BATCH, _PROBE_STEPS, _MOST_BATCH_BYTES = 4, 48, 2**27


class _Control(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in ("next_trial", "stop", "steps_done", "events")]


class Compiled:
    """The kernels for a network as it is now. Raises `Unsupported` if there can be none."""

    def __init__(self, setup: Setup, objects: list[Any]) -> None:
        self.setup, self.objects = setup, objects
        plan, self._symbols = analyse(setup, objects)
        self._traces = find_traces(plan)
        self._assumed = self._assumptions()
        blank = [trace for trace in self._traces if trace.is_blank()]
        plan = simplify(tabulate_decays(share_traces(plan, blank)))
        largest = max(len(space.group) for space in plan.spaces() if not space.ends)
        self._index_dtype = neuron_dtype(capacity(largest))
        programs = [Program(for_single_trials(plan), batch=False)]
        if batches := for_batches(plan):
            programs.append(Program(batches, batch=True))
        self.source = write_source(programs, self._index_dtype)
        self._single, *self._batch = (Binding(each, setup, self._index_dtype) for each in programs)
        self._library = load_library(self.source)
        self._single.refresh()

    def _assumptions(self) -> list[Any]:
        return [self._symbols.kinds(), [trace.is_blank() for trace in self._traces]]

    def is_current(self) -> bool:
        return self._assumed == self._assumptions()

    def run(self, job: Job) -> SpikeRecord:
        with BRIAN2_LOCK:
            binding, size = self._single, 1
            binding.refresh()
            needed = output_bytes(self.setup, job, self.objects) + binding.state_bytes(
                job.n_threads
            )
            require_memory(needed, "before its spikes are counted")
            arguments = self._bind(binding, job)
            if self._batch and len(job.spikes) >= _FEWEST_FOR_BATCH * job.n_threads:
                size = self._batch_size(job, arguments)
            if size > 1:
                binding = self._batch[0]
                arguments = self._bind(binding, job)
            outputs = Outputs(binding.program.plan, self.setup, job, self._index_dtype)
        self._execute(binding.program, arguments, outputs, job, size)
        with BRIAN2_LOCK:
            record = outputs.record()
            binding.write_back(arguments)
        return record

    def _bind(self, binding: Binding, job: Job) -> Arguments:
        if binding is not self._single:
            binding.refresh()
        arguments = binding.arguments(job)
        if binding.program.plan.setup:
            # Setting up makes a whole kernel, and so needs somewhere to record.
            empty = replace(job, spikes=job.spikes[:0])
            outputs = Outputs(binding.program.plan, self.setup, empty, self._index_dtype)
            table = _table(binding.program, arguments | outputs.arguments)
            _check(self._library[f"{binding.program.name}_setup"](table), outputs)
        return arguments

    def _batch_size(self, job: Job, arguments: Arguments) -> int:
        """Choose between single trials and batches, by how busy the start of a trial is."""
        single, n_steps = self._single, min(arguments[None, "n_steps"], _PROBE_STEPS)
        sizes = [(space.ends is not None, len(space.group)) for space in single.spaces]
        n_synapses = sum(n for synaptic, n in sizes if synaptic)
        n_neurons = sum(n for synaptic, n in sizes if not synaptic)
        history = 0 if job.edges is not None else 8 * n_neurons * arguments[None, "n_steps"]
        if single.state_bytes(1, 64) + history > _MOST_BATCH_BYTES:
            return 1
        probe = replace(job, spikes=job.spikes[:1], n_threads=1, report=lambda done: None)
        outputs = Outputs(single.program.plan, self.setup, probe, self._index_dtype)
        shortened = arguments | {(None, "n_steps"): n_steps}
        events = self._execute(single.program, shortened, outputs, probe, 1) / n_steps
        return batch_size(len(job.spikes), job.n_threads, events, n_synapses, n_neurons)

    def _execute(
        self, program: Program, arguments: Arguments, outputs: Outputs, job: Job, size: int
    ) -> int:
        """Run all trials, `size` at a time, and return the number of synaptic events."""
        table, control = _table(program, arguments | outputs.arguments), _Control()
        function, claim = self._library[f"{program.name}_run"], _Claim(outputs.claim)
        counts = ctypes.c_int64(len(job.spikes)), ctypes.c_int64(size)

        def work() -> None:
            status = function(table, ctypes.byref(control), claim, *counts)
            if status:
                control.stop = 1
            # The closure keeps the arrays alive, even if the caller is interrupted twice.
            _check(status, outputs, arguments)

        def report() -> None:
            job.report(control.steps_done / arguments[None, "n_steps"])

        _in_threads(work, job.n_threads, report, control)
        return control.events


def _table(program: Program, arguments: Arguments) -> ctypes.Array:
    """The kernel's `Arguments`. The arrays must outlive it."""
    values = [arguments[key] for key in program.arguments]
    fields = [value.ctypes.data if isinstance(value, np.ndarray) else value for value in values]
    return (ctypes.c_int64 * len(fields))(*fields)


def _check(status: int, outputs: Outputs, *keep_alive: Any) -> None:
    if status:
        raise outputs.error or MemoryError(
            "One trial needs more memory than is free. Keep counts only, with `bins`."
        )


def _in_threads(
    work: Callable[[], None], n_threads: int, report: Callable[[], None], control: _Control
) -> None:
    """The calling thread only waits, so that it can report progress and take a Ctrl-C."""
    with ThreadPoolExecutor(n_threads, thread_name_prefix="brainsnn") as pool:
        try:
            futures = [pool.submit(work) for _ in range(n_threads)]
            while wait(futures, _POLL_SECONDS).not_done:
                report()
            report()
        finally:
            control.stop = 1
    for future in futures:
        future.result()
