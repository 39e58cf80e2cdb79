"""Advance a network in compiled code, and leave it as Brian2 would have."""

from __future__ import annotations

import sys
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

import brian2 as b2
from brian2.core.magic import MagicNetwork
from brian2.core.network import TextReport

from ..engine import brian2_compat as compat
from ..engine.analysis import Request, overrides
from ..engine.compiled import Kernel, Model
from ..engine.plan import CallPython, DrawSpikes, ListSpikes
from ..engine.queues import under_way
from ..engine.state import State, TracesDiffer, listed
from .monitors import MonitorFeed
from .noise import Noise


class Progress:
    """Calls what `run(report=...)` names, as often as Brian2 would."""

    def __init__(self, report: Any, period: float, start: Any, duration: Any) -> None:
        if isinstance(report, str):
            streams = {"text": sys.stdout, "stdout": sys.stdout, "stderr": sys.stderr}
            if report not in streams:
                raise ValueError(
                    f"report must be a function or among {list(streams)}, got {report!r}."
                )
            report = TextReport(streams[report])
        if not (report is None or callable(report)):
            raise TypeError(f"report must be a string or a function, got {type(report).__name__}.")
        self._report, self._period, self._span = report, period, (start, duration)
        self._started = self._told = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def is_due(self) -> bool:
        return self._report is not None and time.monotonic() > self._told + self._period

    def completed(self, t: float) -> float:
        start, duration = map(float, self._span)
        return (t - start) / duration if duration else 1.0

    def tell(self, elapsed: float, completed: float) -> None:
        if self._report is not None:
            self._told = time.monotonic()
            self._report(elapsed * b2.second, completed, *self._span)


class Runner:
    """One network's kernel and state. Raises `Unsupported` if it cannot be compiled.

    Brian2's objects hold the truth between runs, so each run takes everything from them anew.
    """

    def __init__(self, network: Any, objects: list[Any], namespace: Mapping[str, Any]) -> None:
        self.model = Model(objects, namespace, Request(), partial(network.before_run, namespace))
        self.state: State = None  # type: ignore[assignment]

    def is_current(self, network: Any, objects: list[Any], namespace: Mapping[str, Any]) -> bool:
        return compat.has_run_in(network, objects) and self.model.is_current(objects, namespace)

    def repeat_before_run(self, objects: list[Any], namespace: Mapping[str, Any]) -> None:
        """Brian2's own objects would only make the same code again."""
        b2.prefs.check_all_validated()
        for obj in objects:
            if obj.active and overrides(obj, "before_run"):
                obj.before_run(namespace)

    def start(
        self, start: float, duration: float, namespace: Any, n_threads: int, noise: Noise
    ) -> Noise:
        """Returns the noise that is left for later runs."""
        first, self._end = self.model.steps(start, duration)
        used = {name for _, name in self.model.symbols.externals.values()}
        self._namespace = {name: namespace[name] for name in used if name in namespace}
        self._n_threads = n_threads
        compat.leave_code_objects(self.model.symbols.runners, self._namespace)
        self._load(first)
        if self.state.kernel.program.is_random:
            self.state.seeds[:], noise = noise.take(first, self._end)
        return noise

    def _load(self, step: int) -> None:
        """Take everything from Brian2."""
        kernel = self.model.kernel()
        kernel.rewire(self._n_threads)
        if self.state is None or not self.state.suits(kernel):
            self._make_state(kernel)
        state = self.state
        state.load_all(self._namespace)
        state.go_to(step)
        state.bind()
        try:
            state.set_up()
        except TracesDiffer as error:
            self.model.unshared |= error.args[0]
            return self._load(step)
        for way, queue in state.queues.items():
            present = way.runner.queue
            if not (isinstance(present, compat.DeferredQueue) and present.source is queue):
                queue.fill(under_way(state.wirings[way.synapses], way))
        self._feeds = [MonitorFeed(op, x, step) for op, x in state.recorders.items()]

    def _make_state(self, kernel: Kernel) -> None:
        earlier, self.state = self.state, State(kernel)
        if earlier is not None:
            self.state.seeds[:] = earlier.seeds
        ops = [op for op in kernel.plan.all_ops() if not isinstance(op, CallPython)]
        written = set().union(*(op.writes() for op in ops))
        self._written = [array for array in kernel.plan.kept if array in written]

    def _store(self, network: Any) -> None:
        """Give Brian2 everything."""
        state = self.state
        state.finish()
        state.store(self._written)
        for event, spikes in state.spikes.items():
            values, neurons = event.variable.get_value(), spikes.neurons
            values[: len(neurons)], values[-1] = neurons, len(neurons)
        for op in state.generators:
            compat.emitted(op.generator).set_value(state.spikes[op.event].cursor)
        for way, queue in state.queues.items():
            compat.DeferredQueue(way.runner, queue)
        for feed in self._feeds:
            feed.flush()
        ticks = [(clock, -(-state.step // period)) for clock, period in state.plan.clocks]
        network.t_ = min(compat.set_clock(clock, tick) for clock, tick in ticks)

    def run(
        self, device: Any, network: Any, objects: list[Any], duration: float, progress: Progress
    ) -> None:
        end_time = network.t_ + duration
        progress.tell(0.0, 0.0)
        with compat.running():
            while self.state.step < self._end and not compat.was_stopped(network):
                self._take_steps(network, progress, compat.time_limit(device))
                if self.state.step < self._end and not compat.was_stopped(network):
                    progress.tell(progress.elapsed, progress.completed(network.t_))
                    self._load(self.state.step)
        completed = progress.completed(network.t_)
        if not compat.was_stopped(network):
            network.t_, completed = end_time, 1.0
        compat.note_run(device, progress.elapsed, completed)
        compat.check_states(objects)
        progress.tell(progress.elapsed, completed)
        self._after_run(network, objects)

    def _after_run(self, network: Any, objects: list[Any]) -> None:
        for op in self.state.plan.each(ListSpikes | DrawSpikes):
            op.event.variable.get_value()[-1] = 0
        for obj in objects:
            if obj.active and overrides(obj, "after_run"):
                obj.after_run()
        if isinstance(network, MagicNetwork):
            network.objects.clear()

    def _take_steps(self, network: Any, progress: Progress, time_limit: float) -> None:
        """Until the run ends, is stopped, or has something to report."""
        state, end, is_in_python = self.state, self._end, False
        try:
            while state.step < end:
                call = state.advance(end)
                state.check()
                if call:
                    self._store(network)
                    is_in_python = True
                    call.obj.run()
                    self._take_changes(call)
                    is_in_python = False
                else:
                    for feed in self._feeds:
                        feed.flush()
                if progress.elapsed > time_limit:
                    network.stop()
                if compat.was_stopped(network) or progress.is_due:
                    end = state.step + 1 if call else state.step
        finally:
            # An error in the user's code leaves everything as that code did.
            if not is_in_python:
                self._store(network)

    def _take_changes(self, call: CallPython) -> None:
        state = self.state
        if any(len(space.group) != wiring.n for space, wiring in state.wirings.items()):
            raise RuntimeError(
                f"{call.obj.name!r} made synapses during a run: do that between runs."
            )
        state.load(state.plan.kept)
        for event, spikes in state.spikes.items():
            state.set_spikes(event, listed(event), spikes.cursor)
