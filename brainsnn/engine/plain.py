"""Run a network's trials in Brian2 itself, and leave no trace of it."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import brian2 as b2
import numpy as np
from brian2.codegen.generators import NumpyCodeGenerator
from brian2.codegen.permutation_analysis import OrderDependenceError, check_for_order_independence
from brian2.devices.device import all_devices

from . import brian2_compat as compat
from .analysis import uses_gsl
from .job import Job, Setup
from .locks import BRIAN2_LOCK
from .outputs import assemble, like, seen_by_event_monitor
from .parameters import applied
from .record import SpikeRecord
from .recorders import span

_MONITORS = (b2.EventMonitor, b2.StateMonitor, b2.PopulationRateMonitor)
_PREFERENCES = {"codegen.target": "numpy", "core.stop_on_keyboard_interrupt": False}


class _InOrder(NumpyCodeGenerator):
    """Takes synapses one by one where their order matters, as Brian2's compiled targets do."""

    def vectorise_code(self, statements: Any, variables: Any, indices: Any, **options: Any) -> Any:
        read, written, _ = self.array_read_write(statements)
        # Brian2's own check goes by names, and so misses a variable that is linked to another.
        in_order = any(
            variables[a] is variables[b] for a in written for b in read | written if a != b
        )
        try:
            check_for_order_independence(statements, variables, indices)
        except OrderDependenceError:
            in_order = True
        compat.allow_ufunc_at(self, not in_order)
        return super().vectorise_code(statements, variables, indices, **options)


@contextmanager
def runtime_mode() -> Iterator[None]:
    """Brian2 on its runtime device with NumPy code, which needs no compiler."""
    with BRIAN2_LOCK, compat.numpy_runtime(_InOrder), ExitStack() as undo:
        for name, value in _PREFERENCES.items():
            undo.callback(b2.prefs.__setitem__, name, b2.prefs[name])
            b2.prefs[name] = value
        yield


@contextmanager
def _interrupts() -> Iterator[Callable[[], None]]:
    """Yields a check for a Ctrl-C that was lost, as it is when Brian2 is collecting garbage."""
    previous, lost = signal.getsignal(signal.SIGINT), []

    def handle(*args: Any) -> None:
        try:
            previous(*args)  # type: ignore[operator, misc]
        except KeyboardInterrupt as interrupt:
            lost.append(interrupt)
            raise

    def check() -> None:
        if lost:
            raise KeyboardInterrupt

    with ExitStack() as undo:
        if callable(previous) and threading.current_thread() is threading.main_thread():
            undo.callback(signal.signal, signal.SIGINT, previous)
            signal.signal(signal.SIGINT, handle)
        yield check


def run_plain(setup: Setup, job: Job) -> SpikeRecord:
    """One Brian2 `run` for each trial."""
    device = all_devices["runtime"]
    with runtime_mode(), ExitStack() as undo:
        undo.callback(device.set_random_state, device.get_random_state())
        objects = setup.objects()
        if any(map(uses_gsl, objects)):
            b2.prefs["codegen.target"] = "cython"
        with compat.borrowed(objects), _interrupts() as check:

            def report(done: float) -> None:
                check()
                job.report(done)

            records, learned = _run_trials(setup, replace(job, report=report), objects)
        for variable, values in zip(setup.carried, learned, strict=True):
            variable.set_value(values)
    return SpikeRecord.concatenate(records)


def _run_trials(
    setup: Setup, job: Job, objects: list[Any]
) -> tuple[list[SpikeRecord], list[np.ndarray]]:
    monitors = {obj.id: obj for obj in objects if obj.active and isinstance(obj, _MONITORS)}
    network = b2.Network(*setup.network.objects, *setup.probes)
    network.schedule = setup.network.schedule
    if setup.spiking is not None:
        monitors[None] = b2.SpikeMonitor(setup.spiking, name="brainsnn_record*")
        network.add(monitors[None])
    for monitor in monitors.values():
        if isinstance(monitor, b2.EventMonitor):
            monitor.variables["count"].set_value(0)
    earlier = {key: each.variables["N"].get_value().item() for key, each in monitors.items()}
    restore = compat.snapshot({*objects, *monitors.values()})
    learned = [variable.get_value().copy() for variable in setup.carried]
    records = []
    for trial in map(job.only, range(job.n_trials)):
        restore()
        for variable, values in zip(setup.carried, learned, strict=True):
            variable.set_value(values)
        with applied(trial.parameters, 0, objects, setup.namespace) as namespace:
            _run_trial(setup, trial, network, namespace)
            seen = {key: _read(x, earlier[key], setup, trial) for key, x in monitors.items()}
            records.append(assemble(setup, trial, seen))
            for label, (group, variable) in setup.final.items():
                values = variable.get_value()[
                    slice(None) if variable.scalar else slice(*span(group))
                ]
                records[-1].final[label] = like(values[None].copy(), variable)
        learned = [variable.get_value().copy() for variable in setup.carried]
        trial.report(1)
    return records, learned


def _run_trial(setup: Setup, trial: Job, network: Any, namespace: Any) -> None:
    network.t_ = setup.network.t_
    if trial.spikes is not None:
        clock, (steps, inputs) = setup.source.clock, np.nonzero(trial.spikes[0].T)
        first, _ = compat.count_ticks(clock, network.t_, 0)
        setup.source.set_spikes(inputs, (first + steps) * clock.dt, sorted=True)
    all_devices["runtime"].seed(trial.seeds.view(np.uint32))
    network.run(
        trial.duration * b2.second,
        namespace=namespace,
        report=lambda elapsed, share, *_: trial.report(float(share)),
        report_period=0.1 * b2.second,
    )
    if compat.was_stopped(network):
        raise RuntimeError("The network was stopped during a trial.")


def _read(monitor: Any, earlier: int, setup: Setup, trial: Job) -> Any:
    """What a monitor saw in the last trial, with an axis of one trial."""

    def new_values(name: str) -> np.ndarray:
        return monitor.variables[name].get_value()[earlier:].copy()

    if isinstance(monitor, b2.PopulationRateMonitor):
        return like(new_values("rate")[None], monitor.variables["rate"])
    if isinstance(monitor, b2.StateMonitor):
        names = monitor.record_variables
        return {name: like(new_values(name).T[None], monitor.variables[name]) for name in names}
    if not monitor.record:
        return monitor.variables["count"].get_value()[None].copy()
    clock, neurons = monitor.clock, new_values("i")
    first, n_steps = compat.count_ticks(clock, setup.network.t_, trial.duration)
    steps, shape = np.rint(new_values("t") / clock.dt_) - first, (1, len(monitor.source), n_steps)
    events = SpikeRecord.from_events(np.zeros_like(neurons), steps, neurons, shape, clock.dt_)
    return seen_by_event_monitor(monitor, events, lambda name: [new_values(name)])
