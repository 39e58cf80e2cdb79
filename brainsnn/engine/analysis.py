"""Read a Brian2 network's objects, in their order of execution, into a plan."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import brian2 as b2
import numpy as np
from brian2.core.base import BrianObject
from brian2.core.functions import DEFAULT_CONSTANTS, DEFAULT_FUNCTIONS
from brian2.core.namespace import DEFAULT_UNITS
from brian2.core.network import _check_multiple_summed_updaters
from brian2.groups.group import CodeRunner
from brian2.groups.neurongroup import Resetter, Thresholder
from brian2.synapses.synapses import SummedVariableUpdater, SynapticPathway

from . import expr as ex
from .expr import Node, node
from .job import Setup, uses_gsl
from .plan import (
    Array,
    Collect,
    Deliver,
    Emit,
    Event,
    Op,
    Pathway,
    Plan,
    Sample,
    Space,
    Tap,
    Unsupported,
    Update,
)
from .statements import Block, external_value
from .wiring import is_delayed

_CONTAINERS = (b2.NeuronGroup, b2.Synapses, b2.PoissonGroup, b2.Subgroup)


class Symbols:
    """The spaces, arrays, events and constants of one network, each made once."""

    def __init__(self, namespace: Mapping[str, Any], clocks: Iterable[Any], base: Any) -> None:
        self.namespace = namespace
        self.dt = ex.fixed(base.dt_)
        self.watched: list[tuple[Any, str]] = []
        self._spaces: dict[Any, Space] = {}
        self._constants: dict[tuple, Node] = {}
        self._events: dict[tuple, Event] = {}
        self._scalars: dict[Any, Node] = {}
        self.array, self.table = cache(self._array), cache(self._table)
        for clock in clocks:
            dt, step = self.dt, ex.STEP
            if clock.dt_ != base.dt_:
                dt = ex.fixed(clock.dt_)
                step = node("tick", node("*", ex.STEP, self.dt), dt)
            for name, value in (("dt", dt), ("timestep", step), ("t", node("*", step, dt))):
                self._scalars[clock.variables[name]] = value

    def space(self, group: Any) -> Space:
        if group.id not in self._spaces:
            ends = None
            if isinstance(group, b2.Synapses):
                if any(isinstance(end, b2.Synapses) for end in (group.source, group.target)):
                    raise Unsupported("it connects to or from other synapses")
                ends = (self.space(whole(group.source)), self.space(whole(group.target)))
            self._spaces[group.id] = Space(group, ends)
        return self._spaces[group.id]

    def event(self, group: Any, name: str = "spike") -> Event:
        space = self.space(whole(group))
        return self._events.setdefault((space, name), Event(space, Array(space, boolean=True)))

    def _array(self, variable: Any) -> Array:
        per_neuron_of_synapses = variable.name in ("N_incoming", "N_outgoing")
        if per_neuron_of_synapses and any(
            isinstance(end, b2.Subgroup) for end in (variable.owner.source, variable.owner.target)
        ):
            raise Unsupported(f"it reads {variable.name} of synapses with a subgroup")
        spaceless = variable.scalar or per_neuron_of_synapses
        space = None if spaceless else self.space(variable.owner)
        return Array(space, variable, variable.is_boolean)

    def _table(self, timed: Any) -> Array:
        return Array(None, SimpleNamespace(get_value=timed.values.ravel))

    def scalar(self, variable: Any) -> Node | None:
        """A clock's variable, or a shared one that no statement can change."""
        if variable not in self._scalars and variable.scalar and variable.constant:
            value = ex.constant(lambda: variable.get_value().item())
            self._scalars[variable] = ex.as_boolean(value) if variable.is_boolean else value
        if variable not in self._scalars and isinstance(variable.owner, b2.Clock):
            raise Unsupported("it reads a clock that is not in the network")
        return self._scalars.get(variable)

    def external(self, group: Any, name: str, resolved: Any) -> Node:
        """A constant from a namespace, looked up again for each run."""
        if (group.id, name) not in self._constants:
            read = partial(external_value, group, self.namespace, name)
            value = ex.fixed(float(resolved.value)) if _built_in(name) else ex.constant(read)
            self._constants[group.id, name] = value
        return self._constants[group.id, name]

    def watch(self, group: Any, names: Iterable[str]) -> None:
        self.watched += [(group, name) for name in names if not _built_in(name)]

    def kinds(self) -> list[Any]:
        """What the statements took for granted about each outside name."""
        values = (external_value(group, self.namespace, name) for group, name in self.watched)
        return [
            x if callable(x) else (type(x), getattr(x, "dim", None), getattr(x, "shape", None))
            for x in values
        ]


def _built_in(name: str) -> bool:
    return name in DEFAULT_UNITS or name in DEFAULT_CONSTANTS or name in DEFAULT_FUNCTIONS


def whole(group: Any) -> Any:
    return group.source if isinstance(group, b2.Subgroup) else group


def fingerprint(objects: list[Any]) -> list[Any]:
    """All that a plan depends on, apart from values: if this is unchanged, so is the plan."""
    marks: list[Any] = [b2.prefs["legacy.refractory_timing"]]
    for obj in objects:
        state = vars(obj)
        marks += [obj.id, obj.active, obj.when, obj.order, id(obj.clock), _dt(obj.clock)]
        if isinstance(obj, SynapticPathway):
            marks += [obj.code, is_delayed(obj)]
        elif type(obj) is CodeRunner:
            marks.append(obj.abstract_code)
        elif isinstance(obj, b2.NeuronGroup):
            marks += [dict(obj.events), dict(obj.event_codes), str(obj._refractory)]
        marks.append(id(state.get("method_choice")))
        marks += [id(obj.variables.get(name)) for name in state.get("_linked_variables", ())]
    return marks


def _dt(clock: Any) -> float | None:
    return clock.dt_ if isinstance(clock, b2.Clock) else None


def analyse(setup: Setup, objects: list[Any]) -> tuple[Plan, Symbols]:
    """The plan for `objects`, given in their order of execution. Raises `Unsupported`."""
    if b2.prefs["core.default_float_dtype"] != np.float64:
        raise Unsupported("the preference core.default_float_dtype is not float64")
    if any(_dt(obj.clock) is None for obj in objects):
        raise Unsupported("a clock has uneven steps")
    _check_multiple_summed_updaters(objects)
    active = [obj for obj in objects if obj.active]
    runners = [obj for obj in active if isinstance(obj, CodeRunner)]
    clocks = [obj.clock for obj in (setup.source, setup.record, *runners)]
    base = min(clocks, key=_dt)  # type: ignore[arg-type]
    symbols = Symbols(setup.namespace, {obj.clock for obj in objects}, base)
    ops: list[Op] = []
    for obj in active:
        try:
            made = list(_operations(obj, setup, symbols))
            for op in made:
                op.period = _period(obj.clock, base)
        except Unsupported as reason:
            raise Unsupported(f"{type(obj).__name__} {obj.name!r}: {reason}") from None
        ops += made
    collected = {op.event for op in ops if isinstance(op, Collect)}
    if any(isinstance(x, Event) and x not in collected for op in ops for x in op.reads()):
        raise Unsupported("something listens to a group that is not active")
    _tap_record(ops, Tap(symbols.event(setup.record), setup.record))
    carried = [symbols.array(variable) for variable in setup.carried]
    periods = {_period(clock, base): clock for clock in clocks}
    return Plan(ops, periods, symbols.dt, carried), symbols


def _period(clock: Any, base: Any) -> int:
    ratio = clock.dt_ / base.dt_
    if abs(ratio - round(ratio)) > 1e-14 * ratio:
        raise Unsupported(f"its dt of {clock.dt} is no multiple of the shortest, {base.dt}")
    return round(ratio)


def _tap_record(ops: list[Op], tap: Tap) -> None:
    for position, op in enumerate(ops):
        if isinstance(op, Collect) and op.event is tap.event:
            tap.period = op.period
            ops.insert(position + 1, tap)
            return
    raise Unsupported(f"the recorded group {tap.group.name!r} is not active")


def _is_brian2s_own(obj: Any) -> bool:
    """False for objects that run Python code of the user's."""
    methods = ("run", "before_run", "after_run", "update_abstract_code", "create_code_objects")
    found = (getattr(obj, name, BrianObject.run) for name in methods)
    return all(getattr(method, "__module__", "").startswith("brian2.") for method in found)


def _operations(obj: Any, setup: Setup, symbols: Symbols) -> Iterator[Op]:
    if not _is_brian2s_own(obj) or isinstance(obj, b2.NetworkOperation):
        raise Unsupported("it runs Python code")
    if uses_gsl(obj):
        raise Unsupported("it is integrated by GSL")
    if isinstance(obj, _CONTAINERS):
        obj.before_run(symbols.namespace)  # only checks units
    elif isinstance(obj, b2.SpikeGeneratorGroup):
        event = symbols.event(obj)
        yield Emit(event, None if obj is setup.source else obj)
        yield Collect(event)
    elif isinstance(obj, b2.EventMonitor | b2.PopulationRateMonitor):
        if set(getattr(obj, "record_variables", ())) - {"i", "t"}:
            raise Unsupported("it records variables at each event")
        yield Tap(symbols.event(obj.source, vars(obj).get("event", "spike")), obj.source, obj)
    elif isinstance(obj, b2.StateMonitor):
        block = Block(obj, symbols.space(obj.source), symbols)
        values = {name: block.read(f"_to_record_{name}") for name in obj.record_variables}
        yield Sample(block.space, obj, values)
    elif isinstance(obj, CodeRunner):
        yield from _statements(obj, Block(obj, symbols.space(obj.group), symbols), symbols)
    else:
        raise Unsupported("this kind of object is not compiled")


def _statements(runner: Any, block: Block, symbols: Symbols) -> Iterator[Op]:
    space, stores = block.space, block.stores
    if space.ends and not space.group._connect_called:
        raise TypeError(f"Synapses {space.group.name!r} has no synapses: call its connect().")
    if isinstance(runner, Thresholder):
        event, fires = symbols.event(space.group, runner.event), block.read("_cond")
        stores[event.happened] = fires
        if runner.template_kwds["_uses_refractory"]:
            awake, last = block.place("not_refractory"), block.place("lastspike")
            stores[awake] = ex.build("both", awake, ex.build("negate", fires))
            stores[last] = ex.build("select", fires, block.read("t"), last)
        yield Update(space, stores=stores)
        yield Collect(event)
    elif isinstance(runner, Resetter | SynapticPathway) and any(
        place.index is ex.SHARED for place in stores
    ):
        raise Unsupported("it writes to a shared variable")
    elif isinstance(runner, Resetter):
        yield Update(space, symbols.event(space.group, runner.event), stores=stores)
    elif isinstance(runner, SynapticPathway):
        ends = (ex.PRE, ex.POST) if runner.prepost == "pre" else (ex.POST, ex.PRE)
        event = symbols.event(runner.source, runner.event)
        pathway = Pathway(runner, space, event, *ends, delayed=is_delayed(runner))
        space.pathways.append(pathway)
        yield Deliver(pathway, stores=stores)
    elif isinstance(runner, SummedVariableUpdater):
        total, target = block.place(runner.target_varname), symbols.space(runner.target)
        index = ex.OWN
        if isinstance(runner.target, b2.Subgroup):
            index = ex.load(symbols.array(runner.target.variables["_sub_idx"]), ex.OWN)
        term = ex.as_number(block.read("_synaptic_var"))
        if not np.issubdtype(total.value.variable.dtype, np.floating):
            raise Unsupported("it sums into a variable that is not a float")
        yield Update(target, stores={ex.load(total.value, index): ex.ZERO})
        yield Update(space, stores={total: node("+", total, term)})
    elif runner.template == "stateupdate":
        yield Update(space, stores=stores)
    else:
        raise Unsupported(f"its template {runner.template!r} is not compiled")
