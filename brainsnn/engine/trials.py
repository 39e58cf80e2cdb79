"""Run a network's trials in compiled code: in threads, and in the lanes of vectors."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import brian2 as b2
import numpy as np

from . import brian2_compat as compat
from . import expr as ex
from .analysis import Request, runs_python
from .compiled import Kernel, Model
from .compiler import LANES
from .errors import Unsupported
from .job import Job, Setup
from .lanes import Load, batch_sizes
from .locks import BRIAN2_LOCK
from .memory import require_memory
from .outputs import Outputs, like, output_bytes
from .parameters import Parameter
from .record import SpikeRecord
from .recorders import span
from .state import State
from .worker import Start, Worker

_FEWEST_FOR_BATCH, _PROBE_STEPS, _MOST_BATCH_BYTES = 4, 48, 2**27
# A vector delivers this much quicker to neighbouring neurons.
_DENSE_GAIN = 3
_POLL_SECONDS = 0.1


def _integrated(objects: list[Any]) -> Iterator[tuple[Any, str]]:
    """The variables of differential equations, which Brian2 checks after a run."""
    for group in objects:
        if isinstance(group, b2.NeuronGroup | b2.Synapses):
            yield from ((group, name) for name in sorted(group.equations.diff_eq_names))


@contextmanager
def _generators_at_start(setup: Setup, objects: list[Any]) -> Iterator[None]:
    """A generator prepares its spikes by its clock, and is left as it was."""
    generators = [
        x for x in objects if isinstance(x, b2.SpikeGeneratorGroup) and x is not setup.source
    ]
    restore = compat.snapshot([*generators, *(each.clock for each in generators)])
    try:
        for each in generators:
            compat.set_clock(each.clock, compat.count_ticks(each.clock, setup.network.t_, 0)[0])
        yield
    finally:
        restore()


def read_model(setup: Setup, objects: list[Any], namespace: Mapping[str, Any]) -> Model:
    """Raises `Unsupported`."""
    active = [obj for obj in objects if obj.active and obj is not setup.source]
    for obj in filter(runs_python, active):
        raise Unsupported(f"{type(obj).__name__} {obj.name!r}: it runs Python code")

    def prepare() -> None:
        compat.check_summed_variables(objects)
        with _generators_at_start(setup, objects):
            for obj in active:
                obj.before_run(namespace)

    kept = [variable for _, variable in setup.final.values()]
    kept += [group.variables[name] for group, name in _integrated(active)]
    return Model(
        objects, namespace, Request(setup.source, setup.spiking, kept, setup.carried), prepare
    )


def _targets(parameter: Parameter, model: Model) -> list[Any]:
    """The arrays and constants of a plan that a parameter sets."""
    found: list[Any] = []
    if parameter.variable in model.symbols.arrays:
        found.append(model.symbols.arrays[parameter.variable])
    for x in ex.walk(x for op in model.plan.ops for x in op.roots()):
        source = x.value.source if x.op == "constant" else None
        if isinstance(source, tuple) and parameter.variable is None:
            group, name = source
            if name == parameter.name and (
                parameter.group is None or parameter.group.id == group.id
            ):
                found.append(x.value)
        elif source is not None and source is parameter.variable:
            found.append(x.value)
    return found


class CompiledJob:
    """One job on a model. Make it under the lock; `run` needs none."""

    def __init__(self, model: Model, setup: Setup, job: Job, namespace: Mapping[str, Any]) -> None:
        self.model, self.setup, self.job, self.namespace = model, setup, job, namespace
        self.first, self.end = model.steps(setup.network.t_, job.duration)
        self.outputs = Outputs(model.plan, setup, job)
        self.final = {
            label: np.empty((job.n_trials, 1 if x.scalar else len(group)), x.dtype)
            for label, (group, x) in setup.final.items()
        }
        self._integrated = {
            model.symbols.arrays[group.variables[name]]: (group, name)
            for group, name in _integrated([obj for obj in setup.objects() if obj.active])
        }
        in_order = setup.carried or any(op.calls for op in model.plan.ops)
        self._n_workers = 1 if in_order else min(job.n_threads, job.n_trials)
        self._stopped, self._n_done = False, 0.0
        varying: dict[Any, list[Parameter]] = {}
        for parameter in job.parameters:
            for target in _targets(parameter, model):
                varying.setdefault(target, []).append(parameter)
        self._single = self._start(model.kernel(frozenset(varying)), varying)
        self._tasks = [] if in_order else self._batches(varying)
        n_batched = self._tasks[-1][1].stop if self._tasks else 0
        self._tasks += [(self._single, slice(k, k + 1)) for k in range(n_batched, job.n_trials)]

    def _start(self, kernel: Kernel, varying: Mapping[Any, list[Parameter]]) -> Start:
        is_alone = self._n_workers == 1 and not kernel.program.batch
        kernel.rewire(self.job.n_threads if is_alone else 1)
        state = State(kernel, self.outputs.edges(kernel.plan))
        start = Start(state, self.first, varying)
        copies = self._n_workers * sum(state.data[array].nbytes for array in start.own)
        shared = sum(data.nbytes for data in state.data.values())
        require_memory(output_bytes(self.setup, self.job) + shared + copies)
        with _generators_at_start(self.setup, self.setup.objects()):
            start.load(self.namespace)
        return start

    def _batches(self, varying: Mapping[Any, list[Parameter]]) -> list[tuple[Start, slice]]:
        """The batches that pay."""
        n_each = self.job.n_trials // self._n_workers
        sizes = batch_sizes(n_each, self._load()) if n_each >= _FEWEST_FOR_BATCH else []
        found = self.model.batch_plan(frozenset(varying)) if sizes else None
        if found is None:
            return []
        plan, arrays = found
        n_inputs = 0 if self.job.spikes is None else self.job.spikes[0].size
        n_values = sum(len(array.space.group) for array in plan.in_lanes if array.space)
        if LANES * (n_inputs / 8 + 8 * n_values) > _MOST_BATCH_BYTES:
            return []
        sizes = sorted(sizes * self._n_workers, reverse=True)
        start = self._start(self.model.batch_kernel(plan), {arrays[x]: varying[x] for x in varying})
        return [(start, slice(*edges)) for edges in pairwise(accumulate(sizes, initial=0))]

    def _load(self) -> Load:
        """How large the network is, and how busy early in the first trial."""
        spaces = self._single.state.kernel.spaces
        n_synapses = sum(len(space.group) for space in spaces if space.ends)
        n_neurons = sum(len(space.group) for space in spaces if not space.ends)
        if not n_synapses:
            return Load(n_neurons, 0, 0)
        worker, end = Worker(self._single, self.job), min(self.end, self.first + _PROBE_STEPS)
        worker.begin(slice(0, 1))
        unused = Outputs(self.model.plan, self.setup, self.job.only(0))
        unused.start(worker.state, slice(0, 1))
        while worker.state.step < end:
            worker.state.advance(end)
        queues = worker.state.queues.values()
        events = sum(x.n_events() / (_DENSE_GAIN if x.layout.dense else 1) for x in queues)
        return Load(n_neurons, n_synapses, events / max(end - self.first, 1))

    def run(self) -> SpikeRecord:
        def report() -> None:
            self.job.report(min(self._n_done, self.job.n_trials))

        if self._n_workers == 1:
            self._work(iter(self._tasks), _at_most_every(_POLL_SECONDS, report))
        else:
            self._work_in_threads(report)
        self.job.report(self.job.n_trials)
        with BRIAN2_LOCK:
            record = self.outputs.record()
            for label, (_, variable) in self.setup.final.items():
                record.final[label] = like(self.final[label], variable)
            self._single.state.store(self.model.plan.carried)
        return record

    def _work_in_threads(self, report: Callable[[], None]) -> None:
        """The calling thread only waits, so that it can report progress and take a Ctrl-C."""
        tasks = iter(self._tasks)
        with ThreadPoolExecutor(self._n_workers, thread_name_prefix="brainsnn") as pool:
            try:
                left = {
                    pool.submit(self._work, tasks, lambda: None) for _ in range(self._n_workers)
                }
                while left:
                    done, left = wait(left, _POLL_SECONDS, FIRST_EXCEPTION)
                    for future in done:
                        future.result()
                    report()
            finally:
                self._stopped = True

    def _work(self, tasks: Iterator[tuple[Start, slice]], pause: Callable[[], None]) -> None:
        worker_for = cache(lambda start: Worker(start, self.job))
        for start, trials in tasks:
            worker = worker_for(start)
            state, per_step = (
                worker.state,
                (trials.stop - trials.start) / max(self.end - self.first, 1),
            )
            worker.begin(trials)
            self.outputs.start(state, trials)
            while (before := state.step) < self.end:
                if self._stopped:
                    return
                state.advance(self.end)
                state.check()
                self._n_done += (state.step - before) * per_step
                self.outputs.take(state, trials, self._n_done / self.job.n_trials)
                pause()
            state.finish()
            self._keep(worker, trials)

    def _keep(self, worker: Worker, trials: slice) -> None:
        for label, (group, variable) in self.setup.final.items():
            values = worker.last_values(self.model.symbols.arrays[variable], trials)
            self.final[label][trials] = (
                values if variable.scalar else values[:, slice(*span(group))]
            )
        for array, (group, name) in self._integrated.items():
            # A quick look first, which also sees the elements that are not the network's.
            if not np.abs(worker.state.data[array]).max() <= compat.LARGEST_VALID:
                compat.warn_of_invalid_values(group, name, worker.last_values(array, trials))


def _at_most_every(seconds: float, function: Callable[[], None]) -> Callable[[], None]:
    due = time.monotonic() + seconds

    def limited() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + seconds
            function()

    return limited
