"""Run a network's trials in compiled code."""

from __future__ import annotations

import ctypes
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from .analysis import analyse
from .binding import Arguments, Binding
from .codegen import Program, write_source
from .compiler import load_library
from .job import BRIAN2_LOCK, Job, Setup
from .kernel import Control, Kernel, run_tasks
from .lanes import Load, batch_sizes, for_batches
from .optimise import for_single_trials, simplify
from .outputs import Outputs, require_memory
from .record import SpikeRecord, neuron_dtype
from .traces import find_traces, share_traces, tabulate_decays
from .wiring import capacity

_FEWEST_FOR_BATCH, _PROBE_STEPS, _MOST_BATCH_BYTES = 4, 48, 2**27
_TASKS_PER_THREAD = 8


class Compiled:
    """The kernels for a network as it is now. Raises `Unsupported` if there can be none."""

    def __init__(self, setup: Setup, objects: list[Any]) -> None:
        self.setup = setup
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
        self.noisy = programs[0].random
        self._single, *self._batch = (Binding(each, setup, self._index_dtype) for each in programs)
        self._library = load_library(self.source)
        self._library.vector_cost.restype = ctypes.c_double
        self._single.refresh()

    def _assumptions(self) -> list[Any]:
        return [self._symbols.kinds(), [trace.is_blank() for trace in self._traces]]

    def is_current(self) -> bool:
        return self._assumed == self._assumptions()

    def run(self, job: Job) -> SpikeRecord:
        single = self._single
        with BRIAN2_LOCK:
            single.refresh()
            require_memory(job.n_bytes + single.state_bytes(job.n_threads))
            outputs = self._outputs(job)
            arguments = single.arguments(job)
            alone = self._kernel(single, arguments, outputs)
            sizes = self._batch_sizes(job, arguments) * job.n_threads
            tasks = []
            if sizes:
                batch = self._batch[0]
                batch.refresh()
                together = self._kernel(batch, batch.arguments(job), outputs)
                ends = accumulate(sorted(sizes, reverse=True), initial=0)
                tasks = [(together, first, end) for first, end in pairwise(ends)]
        first, n_left = sum(sizes), len(job.spikes) - sum(sizes)
        n_tasks = min(n_left, 1 if job.n_threads == 1 else _TASKS_PER_THREAD * job.n_threads)
        cuts = [first + n_left * k // max(n_tasks, 1) for k in range(n_tasks + 1)]
        tasks += [(alone, first, end) for first, end in pairwise(cuts)]
        run_tasks(tasks, job, arguments[None, "n_steps"])
        with BRIAN2_LOCK:
            record = outputs.record()
            single.write_back(arguments)
        return record

    def _outputs(self, job: Job) -> Outputs:
        return Outputs(self._single.program.plan, self.setup, job, self._index_dtype)

    def _kernel(self, binding: Binding, arguments: Arguments, outputs: Outputs) -> Kernel:
        kernel = Kernel(self._library, binding.program, arguments, outputs)
        kernel.set_up()
        return kernel

    def _batch_sizes(self, job: Job, arguments: Arguments) -> list[int]:
        """The batches for each thread, judged by how busy the start of the first trial is."""
        single, n_trials = self._single, len(job.spikes) // job.n_threads
        if not self._batch or n_trials < _FEWEST_FOR_BATCH:
            return []
        n_synapses = sum(len(space.group) for space in single.spaces if space.ends)
        n_neurons = sum(len(space.group) for space in single.spaces if not space.ends)
        history = (
            8
            * arguments[None, "n_steps"]
            * (n_neurons if job.edges is None else job.spikes.shape[1])
        )
        if single.state_bytes(64) + history > _MOST_BATCH_BYTES:
            return []
        n_steps, control = min(arguments[None, "n_steps"], _PROBE_STEPS), Control()
        outputs = self._outputs(replace(job, spikes=job.spikes[:1]))
        shortened = arguments | {(None, "n_steps"): n_steps}
        Kernel(self._library, single.program, shortened, outputs).run(control, 0, 1)
        load = Load(n_neurons, n_synapses, control.events / n_steps)
        return batch_sizes(n_trials, load, self._library.vector_cost())
