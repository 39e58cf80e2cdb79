"""Run a network's trials in Brian2 itself, and leave no trace of it."""

from __future__ import annotations

import signal
import sys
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

from .job import BRIAN2_LOCK, Job, Setup, count_ticks, uses_gsl
from .outputs import attach, n_samples, with_unit
from .record import BinnedRecord, SpikeRecord

_MONITORS = (b2.EventMonitor, b2.StateMonitor, b2.PopulationRateMonitor)
_PREFERENCES = {"codegen.target": "numpy", "core.stop_on_keyboard_interrupt": False}
# What Brian2 sets on objects and clocks when it runs them, outside their variables.
_BOOKKEEPING = (
    "_network", "_pushspikes_codeobj", "codeobj", "_i_end", "_old_dt", "_previous_dt",
    "_spikes_changed", "_neuron_index", "_spike_time",
)  # fmt: skip


class _InOrder(NumpyCodeGenerator):
    """Takes synapses one by one where their order matters, as Brian2's compiled targets do."""

    def vectorise_code(self, statements: Any, variables: Any, indices: Any, **options: Any) -> Any:
        try:
            check_for_order_independence(statements, variables, indices)
            self._use_ufunc_at_vectorisation = True
        except OrderDependenceError:
            self._use_ufunc_at_vectorisation = False
        return super().vectorise_code(statements, variables, indices, **options)


@contextmanager
def runtime_mode() -> Iterator[None]:
    """Brian2 on its runtime device with NumPy code, which needs no compiler."""
    devices: Any = sys.modules["brian2.devices.device"]
    with BRIAN2_LOCK, ExitStack() as undo:
        undo.callback(setattr, devices, "active_device", devices.active_device)
        devices.active_device = all_devices["runtime"]
        code = b2.NumpyCodeObject
        undo.callback(setattr, code, "generator_class", code.generator_class)
        code.generator_class = _InOrder
        for name, value in _PREFERENCES.items():
            undo.callback(b2.prefs.__setitem__, name, b2.prefs[name])
            b2.prefs[name] = value
        yield


@contextmanager
def _borrowed(objects: list[Any]) -> Iterator[None]:
    """Lend objects to another network, and put back all that running them changes."""
    device = all_devices["runtime"]
    owners = [*objects, *{obj.clock for obj in objects}]
    with ExitStack() as undo:
        undo.callback(device.set_random_state, device.get_random_state())
        undo.callback(setattr, b2.Network, "_globally_running", b2.Network._globally_running)
        for obj in owners:
            state = vars(obj)
            undo.callback(state.update, {key: state[key] for key in _BOOKKEEPING if key in state})
        for obj in objects:
            undo.callback(obj.code_objects.__setitem__, slice(None), list(obj.code_objects))
            vars(obj)["_network"] = None
        undo.callback(_restore, _snapshot(owners))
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


def _snapshot(owners: list[Any]) -> list[tuple[Any, dict]]:
    return [(obj, obj._full_state()) for obj in owners if hasattr(obj, "_full_state")]


def _restore(snapshot: list[tuple[Any, dict]]) -> None:
    for obj, state in snapshot:
        obj._restore_from_full_state(state)


def run_plain(setup: Setup, job: Job) -> SpikeRecord:
    """One Brian2 `run` for each trial."""
    with runtime_mode():
        objects = setup.objects()
        if any(map(uses_gsl, objects)):
            b2.prefs["codegen.target"] = "cython"
        with _borrowed(objects), _interrupts() as check:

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
    own = b2.SpikeMonitor(setup.record, name="brainsnn_record*")
    network = b2.Network(*setup.network.objects, *setup.probes, own)
    network.schedule = setup.network.schedule
    monitors = [obj for obj in objects if obj.active and isinstance(obj, _MONITORS)]
    dt, n_steps, start = setup.source.clock.dt_, job.spikes.shape[2], setup.network.t_
    first, _ = count_ticks(setup.source.clock, start, 0)
    for monitor in monitors:
        if isinstance(monitor, b2.EventMonitor):
            monitor.variables["count"].set_value(0)
    snapshot = _snapshot([*objects, own])
    learned = [variable.get_value().copy() for variable in setup.carried]
    records = []
    for trial, (spikes, seed) in enumerate(zip(job.spikes, job.seeds, strict=True)):
        _restore(snapshot)
        for variable, values in zip(setup.carried, learned, strict=True):
            variable.set_value(values)
        steps, inputs = np.nonzero(spikes.T)
        setup.source.set_spikes(inputs, (first + steps) * dt * b2.second, sorted=True)
        earlier = {monitor: monitor.variables["N"].get_value().item() for monitor in monitors}
        all_devices["runtime"].seed(np.array([seed]).view(np.uint32))
        network.t_ = start
        network.run(
            n_steps * dt * b2.second,
            namespace=setup.namespace,
            report=lambda elapsed, share, *_, trial=trial: job.report(trial + float(share)),
            report_period=0.1 * b2.second,
        )
        if network._stopped or b2.Network._globally_stopped:
            raise RuntimeError(f"The network was stopped during trial {trial}.")
        learned = [variable.get_value().copy() for variable in setup.carried]
        record = _events(own, 0, setup, n_steps)
        if job.edges is not None:
            record = BinnedRecord(record.binned(job.edges), job.edges, record.n_steps, record.dt)
        seen = {monitor: _read(monitor, earlier[monitor], setup, n_steps) for monitor in monitors}
        records.append(attach(record, setup, seen))
        job.report(trial + 1)
    return records, learned


def _new_values(monitor: Any, name: str, earlier: int) -> Any:
    variable = monitor.variables[name]
    return with_unit(variable.get_value()[earlier:].copy().T[None], variable)


def _events(monitor: Any, earlier: int, setup: Setup, n_input_steps: int) -> SpikeRecord:
    clock = monitor.clock
    times, neurons = (monitor.variables[name].get_value()[earlier:] for name in "ti")
    steps = np.rint(times / clock.dt_) - count_ticks(clock, setup.network.t_, 0)[0]
    shape = (1, len(monitor.source), n_samples(setup, clock, n_input_steps))
    return SpikeRecord.from_events(np.zeros_like(neurons), steps, neurons, shape, clock.dt_)


def _read(monitor: Any, earlier: int, setup: Setup, n_input_steps: int) -> Any:
    """What a monitor saw in the last trial, with an axis of one trial."""
    if isinstance(monitor, b2.PopulationRateMonitor):
        return _new_values(monitor, "rate", earlier)
    if isinstance(monitor, b2.StateMonitor):
        return {name: _new_values(monitor, name, earlier) for name in monitor.record_variables}
    if not monitor.record:
        return monitor.variables["count"].get_value()[None].copy()
    seen: dict[str, Any] = {"events": _events(monitor, earlier, setup, n_input_steps)}
    for name in sorted(monitor.record_variables - {"i", "t"}):
        seen[name] = np.empty(1, object)
        seen[name][0] = _new_values(monitor, name, earlier)[0]
    return seen if len(seen) > 1 else seen["events"]
