"""All that the engine needs of Brian2 beyond its public interface, for versions 2.9 to 2.11.

No other module uses a private name of Brian2's, so a new release can break only this one.
"""

from __future__ import annotations

import gc
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any

import brian2 as b2
import numpy as np
from brian2.codegen.generators import CodeGenerator
from brian2.core.base import weakproxy_with_fallback as weak
from brian2.core.network import _check_multiple_summed_updaters
from brian2.core.variables import Variable
from brian2.devices.cpp_standalone import CPPStandaloneCodeObject
from brian2.devices.device import all_devices
from brian2.utils import caching

from .errors import Unsupported

# The names that Brian2's statements use for indices, and for what they leave to a template.
OWN_INDEX, SHARED_INDEX, SUBGROUP_INDEX = "_idx", "0", "_sub_idx"
THRESHOLD, SUMMAND = "_cond", "_synaptic_var"
# Brian2 warns of larger values after a run.
LARGEST_VALID = 1e50


def recorded_name(name: str) -> str:
    return f"_to_record_{name}"


def end_variables(synapses: Any) -> tuple[Any, Any]:
    """The variables that hold each synapse's source and target, as indices into whole groups."""
    return synapses.variables["_synaptic_pre"], synapses.variables["_synaptic_post"]


def event_variable(group: Any, event: str) -> Any:
    """Its value lists the neurons that had the event, and has their number at the very end."""
    return group.variables[f"_{event}space"]


def chosen_elements(state_monitor: Any) -> np.ndarray:
    return state_monitor.variables["_indices"].get_value()


def sets_refractory(thresholder: Any) -> bool:
    return thresholder.template_kwds["_uses_refractory"]


def refractory(obj: Any) -> Any:
    """A group's refractory period in seconds, its condition, False, or None for other objects."""
    value = vars(obj).get("_refractory")
    return float(value) if isinstance(value, b2.Quantity) else value


def linked_variables(obj: Any) -> list[Any]:
    return [obj.variables.get(name) for name in vars(obj).get("_linked_variables", ())]


def has_units(value: Any) -> bool:
    """Whether this is a Python function that Brian2 accepts in equations."""
    return callable(value) and hasattr(value, "_return_unit")


def argument_types(function: Any) -> list[str]:
    """For each argument of a Brian2 function: "any", "float", "integer" or "boolean"."""
    return list(function._arg_types)


def return_type(function: Any) -> str:
    return function._return_type


def check_summed_variables(objects: list[Any]) -> None:
    _check_multiple_summed_updaters(objects)


def warn_of_invalid_values(group: Any, name: str, values: np.ndarray) -> None:
    group._check_for_invalid_values(name, values)


def mark_as_used(objects: list[Any]) -> None:
    """Brian2 warns when it deletes an object that never ran, unless that has a `group`."""
    for obj in objects:
        if "group" not in getattr(obj, "variables", ()):
            vars(obj).setdefault("group", weakref.proxy(obj))


# Statements


@dataclass
class Code:
    """What Brian2 would write as C++ for one object: the statements for all elements together,
    then those for each, with the variable and the index behind each name."""

    statements: list[Any]
    variables: dict[str, Any]
    indices: Mapping[str, str]
    # The flag that must be set for a write, by the name of an "unless refractory" variable.
    guards: dict[str, str]


class _Source(str):
    """Brian2 logs the source that it hands on, and so wants text."""

    code: Code


def _noise_by_name(statements: list[Any]) -> list[Any]:
    """Integrators draw `xi_a`, `xi_b` and so on in the order of a set, which differs between
    processes. So would the noise that a seed gives."""
    noise = [each for each in statements if each.var.partition("_")[0] == "xi"]
    in_order = iter(sorted(noise, key=lambda each: each.var))
    return [next(in_order) if each in noise else each for each in statements]


class _Generator(CodeGenerator):
    class_name = "cpp"

    def translate_statement_sequence(self, scalar: Any, vector: Any) -> tuple[str, str, dict]:
        for statements in (scalar[None], vector[None]):
            self.array_read_write(statements)  # refuses what may not be written
        source, guards = _Source(), self.get_conditional_write_vars()
        source.code = Code(
            scalar[None] + _noise_by_name(vector[None]),
            self.variables,
            self.variable_indices,
            guards,
        )
        return source, "", {}


class _Templates:
    def __getattr__(self, name: str) -> Any:
        def template(source: _Source, *_: Any, **__: Any) -> _Source:
            return source

        vars(template).update(
            variables=(),
            iterate_all=(),
            template_source="",
            allows_scalar_write=name == "stateupdate",
        )
        return template


class _CodeObject:
    """A code generation target that keeps the statements, and has the functions of C++."""

    class_name = "brainsnn"
    generator_class, original_generator_class = _Generator, CPPStandaloneCodeObject
    templater = _Templates()

    def __init__(self, owner: Any, source: _Source, *_: Any, template_name: str, **__: Any) -> None:
        self.code = source.code
        self._pathway = weak(owner) if template_name == "synapses_push_spikes" else None

    def compile(self) -> None:
        """There is nothing to compile."""

    def before_run(self) -> None:
        """A pathway makes its checks as it prepares its queue, which is slow and not needed."""
        if self._pathway is not None:
            with _replaced(self._pathway, queue=SimpleNamespace(prepare=lambda *_: None)):
                self._pathway.initialise_queue()


def cpp_implementation(function: Any) -> Any:
    return function.implementations[_CodeObject]


@contextmanager
def _replaced(obj: Any, **values: Any) -> Iterator[None]:
    """Set those of the attributes that the object has, for a while."""
    state = vars(obj)
    before = {name: state[name] for name in values if name in state}
    state.update({name: values[name] for name in before})
    try:
        yield
    finally:
        state.update(before)


def _no_code_objects() -> dict[str, Any]:
    return {"codeobj": None, "_pushspikes_codeobj": None, "_code_objects": []}


def _hashing_once(hashable: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Brian2's caches take most of `before_run` to describe the same variables again and again."""
    known: dict[int, tuple[Any, Any]] = {}

    def once(obj: Any) -> Any:
        if not isinstance(obj, Variable | b2.Function):
            return hashable(obj)
        if id(obj) not in known:
            known[id(obj)] = obj, hashable(obj)
        return known[id(obj)][1]

    return once


def read_code(runners: list[Any], prepare: Callable[[], None]) -> list[Code | None]:
    """The code of each runner, which `prepare` makes by calling their `before_run`.

    So Brian2 itself resolves the names, checks the units and warns of what it would warn of.
    """
    with ExitStack() as undo:
        undo.enter_context(_replaced(caching, _hashable=_hashing_once(caching._hashable)))
        for runner in runners:
            undo.enter_context(_replaced(runner, codeobj_class=_CodeObject, **_no_code_objects()))
        prepare()
        return [runner.codeobj and runner.codeobj.code for runner in runners]


class _OnDemand:
    """Stands in for a runner's code object, and has Brian2 make the real one if it is called."""

    def __init__(self, runner: Any, namespace: Mapping[str, Any]) -> None:
        self._runner, self._namespace = runner, namespace

    def __call__(self) -> None:
        self._runner.before_run(self._namespace)
        self._runner.run()


def leave_code_objects(runners: list[Any], namespace: Mapping[str, Any]) -> None:
    """After a run a user may call an object, as `StateMonitor.record_single_timestep` does."""
    for runner in runners:
        stand_in = _OnDemand(runner, namespace)
        vars(runner).update(codeobj=stand_in, _code_objects=[stand_in])


def schedule_of(generator: Any) -> tuple[np.ndarray, np.ndarray, int]:
    """A SpikeGeneratorGroup's steps, neurons and period. Its clock must be at the run's start."""
    if generator._spikes_changed or generator._previous_dt != generator.clock.dt_:
        read_code([generator], lambda: generator.before_run({}))
    variables = generator.variables
    steps, neurons = (variables[name].get_value() for name in ("_timebins", "neuron_index"))
    return steps, neurons, variables["_period_bins"].get_value().item()


def emitted(generator: Any) -> Any:
    """The variable that counts the spikes which a SpikeGeneratorGroup has emitted."""
    return generator.variables["_lastindex"]


# Clocks


@lru_cache(64)
def _tick(dt: float, time: float) -> int:
    return int(b2.Clock._calc_timestep(SimpleNamespace(dt_=dt), time))


def count_ticks(clock: Any, start: float, duration: float) -> tuple[int, int]:
    """The first step that a clock takes from `start`, and how many it takes in `duration`."""
    times = [start, start + duration]
    if isinstance(clock, b2.Clock):
        first, end = map(partial(_tick, clock.dt_), times)
    else:
        first, end = np.searchsorted(clock.variables["times"].get_value(), times)
    return int(first), int(end - first)


def set_interval(clock: Any, start: float, duration: float) -> None:
    """Brian2's own takes longer than a short run, so it is left what it might complain of."""
    first, n = count_ticks(clock, start, duration)
    if isinstance(clock, b2.Clock) and clock._old_dt in (None, clock.dt_) and first + n < 2**40:
        set_clock(clock, first)
    else:
        clock.set_interval(start * b2.second, (start + duration) * b2.second)


def set_clock(clock: Any, tick: int) -> float:
    """Returns its new time."""
    clock.variables["timestep"].get_value()[0] = tick
    clock.variables["t"].get_value()[0] = time = tick * clock.dt_
    return time


# Spikes in transit, as a list of synapses for each step to come


def _set_queue_dt(queue: Any, dt: float) -> None:
    """A queue knows the dt of its last run, and moves its spikes when that changes."""
    queue.prepare(np.zeros(1), dt, np.zeros(0, np.int32))


def in_transit(pathway: Any) -> list[list[int]]:
    state = pathway.queue._full_state()
    if len(state) != 2:
        raise Unsupported("Brian2 was installed without its compiled spike queue")
    if any(state[1]):
        _set_queue_dt(pathway.queue, pathway.clock.dt_)
        state = pathway.queue._full_state()
    offset, slots = state
    return slots[offset:] + slots[:offset]


class DeferredQueue:
    """Stands in for a pathway's queue, and fills that only when something uses it.

    Brian2 keeps a number for each synapse in transit, which would cost a short run many times its
    length. `source.in_transit()` gives them.
    """

    def __init__(self, pathway: Any, source: Any) -> None:
        queue = pathway.queue
        self._queue: Any = queue._queue if isinstance(queue, DeferredQueue) else queue
        self._pathway, self.source, self.dt = weak(pathway), source, pathway.clock.dt_
        vars(pathway)["queue"] = self

    def _restore_from_full_state(self, state: Any) -> None:
        self._queue._restore_from_full_state(None)
        _set_queue_dt(self._queue, self.dt)
        self._queue._restore_from_full_state(state)
        vars(self._pathway)["queue"], self.source = self._queue, None

    def settled(self) -> Any:
        if self.source is not None:
            self._restore_from_full_state((0, self.source.in_transit()))
        return self._queue

    def __getattr__(self, name: str) -> Any:
        return getattr(self.settled(), name)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.settled().__reduce_ex__(protocol)


def reduce_queue(queue: Any) -> tuple[Any, ...]:
    return _make_queue, (queue._state_tuple[:2], queue._full_state())


def _make_queue(neurons: tuple[int, int], content: Any) -> Any:
    queue = all_devices["runtime"].spike_queue(*neurons)
    queue._restore_from_full_state(content)
    return queue


# Leaving no trace

# What Brian2 sets on objects and clocks when it runs them, outside their variables.
_BOOKKEEPING = (
    "_network", "_pushspikes_codeobj", "codeobj", "_i_end", "_old_dt", "_previous_dt",
    "_spikes_changed", "_neuron_index", "_spike_time",
)  # fmt: skip


def snapshot(owners: Iterable[Any]) -> Callable[[], None]:
    """A function that gives objects and clocks their present values again."""
    states = [(obj, obj._full_state()) for obj in owners if hasattr(obj, "_full_state")]

    def restore() -> None:
        for obj, state in states:
            obj._restore_from_full_state(state)

    return restore


@contextmanager
def borrowed(objects: list[Any]) -> Iterator[None]:
    """Lend objects to another network, and put back all that running them changes."""
    owners = [*objects, *{obj.clock for obj in objects}]
    with ExitStack() as undo:
        undo.enter_context(replaced_class_attribute(b2.Network, "_globally_running"))
        # Each run would collect all garbage to warn of unused objects, which outlasts many trials.
        no_collector = SimpleNamespace(collect=lambda: 0)
        undo.enter_context(_replaced(sys.modules["brian2.core.network"], gc=no_collector))
        for obj in owners:
            state = vars(obj)
            undo.callback(state.update, {key: state[key] for key in _BOOKKEEPING if key in state})
        for obj in objects:
            undo.callback(obj.code_objects.__setitem__, slice(None), list(obj.code_objects))
            vars(obj)["_network"] = None
            if "queue" in vars(obj):
                in_transit(obj)  # at the dt which the queue is about to have
        undo.callback(snapshot(owners))
        yield


@contextmanager
def replaced_class_attribute(owner: type, name: str) -> Iterator[None]:
    before = getattr(owner, name)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextmanager
def numpy_runtime(generator: type) -> Iterator[None]:
    """Brian2 on its runtime device, where `generator` writes the NumPy code."""
    devices: Any = sys.modules["brian2.devices.device"]
    with (
        _replaced(devices, active_device=all_devices["runtime"]),
        replaced_class_attribute(b2.NumpyCodeObject, "generator_class"),
    ):
        b2.NumpyCodeObject.generator_class = generator
        yield


def allow_ufunc_at(generator: Any, allowed: bool) -> None:
    """Without `ufunc.at`, Brian2's NumPy code takes synapses one by one."""
    generator._use_ufunc_at_vectorisation = allowed


def without_code_objects(state: dict[str, Any]) -> dict[str, Any]:
    """An object's attributes as they were before it first ran. Every run makes these anew."""
    blank = _no_code_objects()
    return {name: blank.get(name, value) for name, value in state.items()}


# What `Network.run` does besides taking steps


def sorted_objects(network: Any, others: Iterable[Any] = ()) -> list[Any]:
    """A network's objects and some `others`, in their order of execution."""
    schedule = network._schedule or b2.prefs["core.network.default_schedule"]
    joined = SimpleNamespace(objects=[*network.objects, *others], schedule=schedule)
    return type(network).sorted_objects.fget(joined)


def run_on_brian2(network: Any, *args: Any, **options: Any) -> None:
    b2.Network.run.original_function(network, *args, **options)


def was_stopped(network: Any) -> bool:
    return network._stopped or b2.Network._globally_stopped


def warn_of_unused_objects(is_new: bool) -> None:
    """Brian2 does so as they are collected. A full collection takes longer than many runs, so that
    is only for a network that `is_new`, where there is something to find."""
    if b2.prefs.get("logging.warn_for_unused_objects", True):
        is_worth_it = is_new and any(
            getattr(ref(), "_network", True) is None for ref in list(b2.BrianObject.__instances__())
        )
        gc.collect(2 if is_worth_it else 1)


def has_run_in(network: Any, objects: list[Any]) -> bool:
    return all(obj._network == network.id for obj in objects)


def start_run(network: Any, clocks: set[Any]) -> None:
    network._clocks, network._profiling_info = clocks, None
    network._stopped = b2.Network._globally_stopped = False


@contextmanager
def running() -> Iterator[None]:
    """While this lasts, Brian2 takes a first Ctrl-C as a call of `stop`."""
    b2.Network._globally_running = True
    try:
        yield
    finally:
        b2.Network._globally_running = False


def time_limit(device: Any) -> float:
    return np.inf if device._maximum_run_time is None else float(device._maximum_run_time)


def note_run(device: Any, seconds: float, completed: float) -> None:
    device._last_run_time, device._last_run_completed_fraction = seconds, completed


def check_states(objects: list[Any]) -> None:
    for obj in objects:
        if isinstance(obj, b2.Group):
            obj._check_for_invalid_states()
