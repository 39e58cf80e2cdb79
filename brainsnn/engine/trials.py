"""Run a network's trials in compiled code: in threads, and in the lanes of vectors."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import brian2 as b2
import numpy as np

from . import brian2_compat as compat
from . import expr as ex
from .analysis import Request, runs_python
from .compiled import Kernel, Model
from .errors import Unsupported
from .job import Job, Setup
from .lanes import Load, batch_sizes
from .locks import BRIAN2_LOCK
from .memory import require_memory
from .outputs import Outputs, like, output_bytes
from .parameters import Parameter
from .plan import Array, EmitSpikes, Plan
from .queues import under_way
from .record import SpikeRecord
from .recorders import span
from .state import State, aligned_zeros
from .support import Table, call

_FEWEST_FOR_BATCH, _PROBE_STEPS, _MOST_BATCH_BYTES = 4, 48, 2**27
# A vector delivers this much quicker to neighbouring neurons.
_DENSE_GAIN = 3
_POLL_SECONDS = 0.1


def integrated(objects: list[Any]) -> Iterator[tuple[Any, str]]:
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
    kept += [group.variables[name] for group, name in integrated(active)]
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
        self.varying: dict[Any, list[Parameter]] = {}
        for parameter in job.parameters:
            for target in _targets(parameter, model):
                self.varying.setdefault(target, []).append(parameter)
        self.outputs = Outputs(model.plan, setup, job)
        self.final = {
            label: np.empty((job.n_trials, 1 if x.scalar else len(group)), x.dtype)
            for label, (group, x) in setup.final.items()
        }
        arrays = model.symbols.arrays
        self.checked = {
            arrays[group.variables[name]]: (group, name)
            for group, name in integrated([x for x in setup.objects() if x.active])
        }
        in_order = setup.carried or any(op.calls for op in model.plan.ops)
        self.n_workers = 1 if in_order else min(job.n_threads, job.n_trials)
        self.stopped = False
        self._done, self._n_done = np.zeros(job.n_trials), 0.0
        single = self._start(model.kernel(frozenset(self.varying)), {x: x for x in self.varying})
        self.tasks = self._batches(single)
        done = self.tasks[-1][1].stop if self.tasks else 0
        self.tasks += [(single, slice(k, k + 1)) for k in range(done, job.n_trials)]
        self._single = single

    def _start(self, kernel: Kernel, holders: dict[Any, Any]) -> Start:
        kernel.rewire(self.job.n_threads if self.n_workers == 1 and not kernel.program.batch else 1)
        state = State(kernel, self.outputs.edges(kernel.plan))
        start = Start(self, state, holders)
        copies = self.n_workers * sum(state.data[array].nbytes for array in start.own)
        shared = sum(data.nbytes for data in state.data.values())
        require_memory(output_bytes(self.setup, self.job) + shared + copies)
        with _generators_at_start(self.setup, self.setup.objects()):
            state.load_all(self.namespace)
        start.prepare()
        return start

    def _batches(self, single: Start) -> list[tuple[Start, slice]]:
        """The batches that pay, judged by how busy the start of the first trial is."""
        n_trials = self.job.n_trials
        if n_trials < _FEWEST_FOR_BATCH * self.n_workers:
            return []
        found = self.model.batch_plan(frozenset(self.varying))
        if found is None or self._batch_bytes(found[0]) > _MOST_BATCH_BYTES:
            return []
        spaces = single.state.kernel.spaces
        n_synapses = sum(len(space.group) for space in spaces if space.ends)
        n_neurons = sum(len(space.group) for space in spaces if not space.ends)
        load = Load(n_neurons, n_synapses, Worker(single).probe() if n_synapses else 0)
        sizes = sorted(batch_sizes(n_trials // self.n_workers, load) * self.n_workers, reverse=True)
        if not sizes:
            return []
        batch = self._start(self.model.batch_kernel(found[0]), found[1])
        ends = np.cumsum(sizes).tolist()
        return [(batch, slice(end - size, end)) for size, end in zip(sizes, ends, strict=True)]

    def _batch_bytes(self, plan: Plan) -> int:
        n_inputs = 0 if self.job.spikes is None else self.job.spikes[0].size
        return 4 * n_inputs + 256 * sum(len(x.space.group) for x in plan.in_lanes if x.space)

    def note(self, trials: slice, share: float) -> float:
        """Note the share of some trials that is done, and return that of the job."""
        self._n_done += (share - self._done[trials.start]) * (trials.stop - trials.start)
        self._done[trials.start] = share
        return self._n_done / self.job.n_trials

    def _work(self, tasks: Iterator[tuple[Start, slice]], pause: Callable[[], None]) -> None:
        workers: dict[Start, Worker] = {}
        for start, trials in tasks:
            if self.stopped:
                return
            if start not in workers:
                workers[start] = Worker(start)
            workers[start].run(trials, pause)

    def run(self) -> SpikeRecord:
        tasks = iter(self.tasks)

        def report() -> None:
            self.job.report(min(self._n_done, self.job.n_trials))

        if self.n_workers == 1:
            self._work(tasks, _at_most_every(_POLL_SECONDS, report))
        else:
            self._run_in_threads(tasks, report)
        self.job.report(self.job.n_trials)
        with BRIAN2_LOCK:
            record = self.outputs.record()
            for label, (_, variable) in self.setup.final.items():
                record.final[label] = like(self.final[label], variable)
            self._single.state.store(self.model.plan.carried)
        return record

    def _run_in_threads(self, tasks: Iterator[Any], report: Callable[[], None]) -> None:
        """The calling thread only waits, so that it can report progress and take a Ctrl-C."""
        with ThreadPoolExecutor(self.n_workers, thread_name_prefix="brainsnn") as pool:
            try:
                left = {pool.submit(self._work, tasks, lambda: None) for _ in range(self.n_workers)}
                while left:
                    done, left = wait(left, _POLL_SECONDS, FIRST_EXCEPTION)
                    for future in done:
                        future.result()
                    report()
            finally:
                self.stopped = True


def _at_most_every(seconds: float, function: Callable[[], None]) -> Callable[[], None]:
    due = time.monotonic() + seconds

    def limited() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + seconds
            function()

    return limited


class Start:
    """The state from which one kernel starts every trial.

    `holders` has the kernel's array or constant for each that varies, and `own` the arrays of which
    each thread needs its own copy.
    """

    def __init__(self, trials: CompiledJob, state: State, holders: dict[Any, Any]) -> None:
        self.trials, self.state, plan = trials, state, state.plan
        known = (state.data, state.kernel.program.constants)
        self.holders = {x: at for x, at in holders.items() if any(at in each for each in known)}
        changing = [*plan.ops, *plan.finish, *(plan.setup if self.holders else ())]
        changed = set(self.holders.values()).union(*(op.writes() for op in changing))
        self.own = [array for array in state.data if array in changed and array not in plan.carried]

    def prepare(self) -> None:
        state = self.state
        self.transit = {way: under_way(state.wirings[way.synapses], way) for way in state.queues}
        self.present = {
            x: x.variable.get_value().copy() for x in self.holders if isinstance(x, Array)
        }
        state.go_to(self.trials.first)
        state.bind()
        if not self.holders:
            state.set_up()


class Worker:
    """Runs trials from one start, in one thread."""

    def __init__(self, start: Start) -> None:
        self.start, self.trials = start, start.trials
        self.state = state = start.state.twin(start.own)
        spikes = self.trials.job.spikes
        for op in state.plan.each(EmitSpikes):
            if op.generator is None and spikes is not None:
                _, n_inputs, n_steps = spikes.shape
                self._stride = -(-n_inputs * state.n_lanes // 64)
                self._words = aligned_zeros(self._stride * n_steps, np.uint64)
                state.input = Table(-(-self.trials.first // op.period), self._stride, self._words)
        with BRIAN2_LOCK:
            state.bind()

    def _begin(self, trials: slice) -> None:
        state, start, job = self.state, self.start, self.trials.job
        for array in start.own:
            np.copyto(state.data[array], start.state.data[array])
        for event, lists in start.state.spikes.items():
            state.spikes[event].restart(lists.neurons, lists.cursor)
        for way, transit in start.transit.items():
            state.queues[way].fill(transit)
        state.seeds[: trials.stop - trials.start] = job.seeds[trials]
        state.go_to(self.trials.first)
        if start.holders:
            self._vary(trials)
            state.set_up()
        if state.input and job.spikes is not None:
            spikes, support = np.ascontiguousarray(job.spikes[trials]), state.kernel.support
            if state.n_lanes > 1:
                call(support.pack_batch, spikes, *spikes.shape, self._words, self._stride)
            else:
                call(support.pack_trial, spikes, *spikes.shape[1:], self._words, self._stride)

    def _vary(self, trials: slice) -> None:
        state = self.state
        for target, holder in self.start.holders.items():
            rows = self.start.present.get(target)
            for parameter in self.trials.varying[target]:
                rows = (
                    parameter.values[trials, None]
                    if target not in self.start.present
                    else parameter.rows(trials, rows)
                )
            if not isinstance(holder, Array):
                state.constants[state.kernel.program.constants[holder]] = rows[0, 0]
            elif state.n_lanes == 1:
                state.put(holder, rows[0])
            else:
                # Lanes that are left over repeat the last trial.
                state.put(holder, rows[np.arange(state.n_lanes).clip(max=len(rows) - 1)].T)

    def probe(self) -> float:
        """The synaptic events of an average step early in the first trial, by their cost."""
        state, first = self.state, self.trials.first
        end = min(self.trials.end, first + _PROBE_STEPS)
        self._begin(slice(0, 1))
        unused = Outputs(state.plan, self.trials.setup, self.trials.job.only(0))
        unused.start(state, slice(0, 1))
        while state.step < end:
            state.advance(end)
        queues = state.queues.values()
        return sum(x.n_events() / (_DENSE_GAIN if x.layout.dense else 1) for x in queues) / max(
            end - first, 1
        )

    def run(self, trials: slice, pause: Callable[[], None]) -> None:
        state, job = self.state, self.trials
        self._begin(trials)
        job.outputs.start(state, trials)
        while not job.stopped:
            state.advance(job.end)
            state.check()
            share = (state.step - job.first) / max(job.end - job.first, 1)
            job.outputs.take(state, trials, job.note(trials, share))
            pause()
            if state.step == job.end:
                state.finish()
                self._keep(trials)
                return

    def _last_values(self, array: Array, trials: slice) -> np.ndarray:
        """(n_trials, n_elements)"""
        n = 1 if array.space is None else len(array.space.group)
        values = np.empty((n, self.state.n_lanes))
        self.state.get(array, values if array in self.state.plan.in_lanes else values[:, 0])
        return values.T[: trials.stop - trials.start if array in self.state.plan.in_lanes else 1]

    def _keep(self, trials: slice) -> None:
        job, state = self.trials, self.state
        for label, (group, variable) in job.setup.final.items():
            values = self._last_values(job.model.symbols.arrays[variable], trials)
            job.final[label][trials] = values if variable.scalar else values[:, slice(*span(group))]
        for array, (group, name) in job.checked.items():
            # A quick look first, which also sees the elements that are not the network's.
            if not np.abs(state.data[array]).max() <= 1e50:
                compat.warn_of_invalid_values(group, name, self._last_values(array, trials))
