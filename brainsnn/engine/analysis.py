"""Read a Brian2 network's objects, in their order of execution, into a plan."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from math import lcm
from typing import Any

import brian2 as b2
import numpy as np
from brian2.core.base import BrianObject, BrianObjectException
from brian2.groups.group import CodeRunner
from brian2.groups.neurongroup import Resetter, Thresholder
from brian2.stateupdaters.GSL import GSLStateUpdater
from brian2.synapses.synapses import SummedVariableUpdater, SynapticPathway

from . import brian2_compat as compat
from . import expr as ex
from .errors import Unsupported
from .expr import node
from .integrators import remembered_solutions
from .plan import (
    CallPython,
    Deliver,
    EmitSpikes,
    ListSpikes,
    MonitorSpikes,
    MonitorStates,
    Op,
    Pathway,
    Plan,
    Update,
)
from .statements import Block
from .symbols import Symbols, whole

_TEMPLATES = {
    "stateupdate", "threshold", "reset", "synapses", "summed_variable", "spikegenerator",
    "spikemonitor", "statemonitor", "ratemonitor",
}  # fmt: skip
_MOST_PARTS_OF_A_STEP = 100
# Brian2's own tests are users of it like any other.
_OF_BRIAN2 = re.compile(r"brian2\.(?!tests)")


@dataclass
class Request:
    """What is wanted of a network besides what its monitors record.

    `source` is a generator whose spikes are given for each trial, and `record` a group whose spikes
    are wanted. `kept` has the variables whose last values are, or is None for all; those of
    `carried` also start the next trial.
    """

    source: Any = None
    record: Any = None
    kept: list[Any] | None = None
    carried: list[Any] = field(default_factory=list)


def fingerprint(objects: list[Any]) -> list[Any]:
    """All that a plan depends on, apart from values: if this is unchanged, so is the plan."""
    marks: list[Any] = [b2.prefs["legacy.refractory_timing"], b2.prefs["core.default_float_dtype"]]
    for obj in objects:
        state = vars(obj)
        marks += [obj.id, obj.active, obj.when, obj.order, obj.clock.id, _dt(obj.clock)]
        if isinstance(obj, SynapticPathway):
            marks.append(obj.code)
        elif type(obj) is CodeRunner:
            marks.append(obj.abstract_code)
        elif isinstance(obj, b2.NeuronGroup):
            marks += [dict(obj.events), dict(obj.event_codes)]
        marks += [id(state.get("method_choice")), repr(state.get("method_options"))]
        marks += [compat.refractory(obj), *map(id, compat.linked_variables(obj))]
    return marks


def _dt(clock: Any) -> float | None:
    return clock.dt_ if isinstance(clock, b2.Clock) else None


def uses_gsl(obj: Any) -> bool:
    """GSL's integrators are not statements, and exist only for Brian2's compiled targets."""
    method = vars(obj).get("method_choice")
    return isinstance(method, GSLStateUpdater) or str(method).lower().startswith("gsl")


def overrides(obj: Any, *methods: str) -> bool:
    """Whether any of these methods is the user's own."""
    found = (getattr(obj, name, BrianObject.run) for name in methods)
    return not all(_OF_BRIAN2.match(str(getattr(method, "__module__", ""))) for method in found)


def runs_python(obj: Any) -> bool:
    return isinstance(obj, b2.NetworkOperation) or overrides(obj, "run")


@contextmanager
def _blaming(obj: Any) -> Iterator[None]:
    try:
        yield
    except Unsupported as reason:
        raise Unsupported(f"{type(obj).__name__} {obj.name!r}: {reason}") from None
    except RecursionError:
        raise Unsupported(f"{obj.name!r} has an expression that is too long") from None


def analyse(
    objects: list[Any], request: Request, prepare: Callable[[], None]
) -> tuple[Plan, Symbols]:
    """The plan for `objects`, given in their order of execution. Raises `Unsupported`.

    `prepare` must call the `before_run` of all that are active, but for the request's source.
    """
    if b2.prefs["core.default_float_dtype"] != np.float64:
        raise Unsupported("the preference core.default_float_dtype is not float64")
    active = [obj for obj in objects if obj.active]
    for obj in active:
        with _blaming(obj):
            _check_kind(obj)
    clocks, dt = _periods([obj.clock for obj in objects])
    symbols = Symbols(clocks, dt, volatile=any(map(runs_python, active)))
    runners = [obj for obj in active if isinstance(obj, CodeRunner)]
    codes = dict(zip(runners, _read_code(runners, prepare), strict=True))
    symbols.runners = [compat.weak(runner) for runner, code in codes.items() if code]
    ops: list[Op] = []
    # The magic network's `before_run` switches off what depends on a missing object.
    for obj in (obj for obj in active if obj.active):
        with _blaming(obj):
            made = list(_operations(obj, codes.get(obj), request, symbols))
        for op in made:
            op.period = round(obj.clock.dt_ / dt)
        ops += made
    if request.record is not None:
        _add_record(ops, MonitorSpikes(symbols.event(request.record), compat.weak(request.record)))
    changeable = [array for array in symbols.arrays.values() if not array.variable.read_only]
    for op in ops:
        if isinstance(op, CallPython):
            events = symbols.events.values()
            op.exposed = {*changeable, *events, *(event.flags for event in events)}
    carried = [symbols.array(variable) for variable in request.carried]
    kept = changeable if request.kept is None else [symbols.array(x) for x in request.kept]
    return Plan(ops, clocks, symbols.dt, list(dict.fromkeys(kept + carried)), carried), symbols


def _check_kind(obj: Any) -> None:
    if uses_gsl(obj):
        raise Unsupported("it is integrated by GSL")
    if isinstance(obj, CodeRunner):
        if overrides(obj, "run", "before_run", "update_abstract_code", "create_code_objects"):
            raise Unsupported("it makes its code in its own way")
        if obj.template not in _TEMPLATES:
            raise Unsupported("this kind of object is not compiled")
    elif obj.code_objects and not runs_python(obj):
        raise Unsupported("it has code objects of its own")


def _read_code(runners: list[Any], prepare: Callable[[], None]) -> list[compat.Code | None]:
    try:
        with remembered_solutions():
            return compat.read_code(runners, prepare)
    except (BrianObjectException, NotImplementedError) as error:
        cause = str(error.__cause__ if isinstance(error, BrianObjectException) else error)
        if cause.startswith("Cannot use function"):
            raise Unsupported(f"the function {cause.split()[3][:-1]} has no C++ code") from None
        raise


def _periods(clocks: list[Any]) -> tuple[list[tuple[Any, int]], float]:
    """Each clock's period in steps, and the longest step that fits into all of them."""
    clocks = list(dict.fromkeys(clocks))
    if any(_dt(clock) is None for clock in clocks):
        raise Unsupported("a clock has uneven steps")
    shortest = min(clock.dt_ for clock in clocks)
    ratios = [clock.dt_ / shortest for clock in clocks]
    parts = lcm(*(Fraction(x).limit_denominator(_MOST_PARTS_OF_A_STEP).denominator for x in ratios))
    periods = [round(ratio * parts) for ratio in ratios]
    fit = np.allclose(np.divide(periods, parts), ratios, rtol=1e-14, atol=0)
    if parts > _MOST_PARTS_OF_A_STEP or not fit:
        steps = ", ".join(sorted({str(clock.dt) for clock in clocks}))
        raise Unsupported(f"its clocks have no common step ({steps})")
    return list(zip(map(compat.weak, clocks), periods, strict=True)), shortest / parts


def _add_record(ops: list[Op], record: MonitorSpikes) -> None:
    for position, op in enumerate(ops):
        if isinstance(op, ListSpikes | EmitSpikes) and op.event is record.event:
            record.period = op.period
            ops.insert(position + 1, record)
            return
    raise Unsupported(f"the recorded group {record.group.name!r} is not active")


def _operations(obj: Any, code: Any, request: Request, symbols: Symbols) -> Iterator[Op]:
    weak = compat.weak(obj)
    if runs_python(obj):
        yield CallPython(weak)
    elif isinstance(obj, b2.SpikeGeneratorGroup):
        yield EmitSpikes(symbols.event(obj), None if obj is request.source else weak)
    elif isinstance(obj, b2.PopulationRateMonitor):
        yield MonitorSpikes(symbols.event(obj.source), compat.weak(obj.source), monitor=weak)
    elif isinstance(obj, b2.EventMonitor):
        event = symbols.event(obj.source, obj.event)
        names = sorted(obj.record_variables - {"i", "t"})
        recorded = _recorded(Block(obj, code, event.space, symbols), names)
        yield MonitorSpikes(event, compat.weak(obj.source), **recorded)
    elif isinstance(obj, b2.StateMonitor):
        block = Block(obj, code, symbols.space(obj.source), symbols)
        yield MonitorStates(block.space, **_recorded(block, obj.record_variables))
    elif code is not None:
        subgroup = obj.group if isinstance(obj.group, b2.Subgroup) else None
        block = Block(obj, code, symbols.space(whole(obj.group)), symbols, subgroup)
        yield from _statements(obj, block, symbols)


def _recorded(block: Block, names: Any) -> dict[str, Any]:
    values = {name: block.read(compat.recorded_name(name)) for name in names}
    return {"monitor": compat.weak(block.runner), "values": values, "calls": block.calls}


def _statements(runner: Any, block: Block, symbols: Symbols) -> Iterator[Op]:
    space, stores, calls = block.space, block.stores, block.calls
    if isinstance(runner, Thresholder):
        yield from _threshold(runner, block, symbols)
    elif isinstance(runner, Resetter):
        yield Update(space, symbols.event(space.group, runner.event), stores=stores, calls=calls)
    elif isinstance(runner, SynapticPathway):
        ends = (ex.PRE, ex.POST) if runner.prepost == "pre" else (ex.POST, ex.PRE)
        event = symbols.event(runner.source, runner.event)
        space.pathways.append(pathway := Pathway(compat.weak(runner), space, event, *ends))
        yield Deliver(pathway, stores=stores, calls=calls)
    elif isinstance(runner, SummedVariableUpdater):
        yield from _summed(runner, block, symbols)
    elif runner.template != "stateupdate":
        raise Unsupported("this kind of object is not compiled")
    else:
        # Set apart, the writes to shared variables keep no loop from using vectors and threads.
        shared = {at: x for at, x in stores.items() if at.index is ex.SHARED and not calls}
        own = {at: x for at, x in stores.items() if at not in shared}
        yield Update(space, subgroup=block.subgroup, stores=own, calls=calls)
        yield Update(space, stores=shared)


def _threshold(runner: Any, block: Block, symbols: Symbols) -> Iterator[Op]:
    space = block.space
    event, fires = symbols.event(space.group, runner.event), block.read(compat.THRESHOLD)
    stores, stamps = {event.happened: fires}, {}
    if compat.sets_refractory(runner):
        awake = block.place("not_refractory")
        stores[awake] = ex.build("and", awake, ex.build("not", fires))
        stamps[block.place("lastspike")] = block.read("t")
    yield Update(space, stores=stores, calls=block.calls)
    yield ListSpikes(event)
    yield Update(space, event, stores=stamps)


def _summed(runner: Any, block: Block, symbols: Symbols) -> Iterator[Op]:
    total, term = block.place(runner.target_varname), ex.as_number(block.read(compat.SUMMAND))
    if total.index not in ex.ENDS or not np.issubdtype(total.value.variable.dtype, np.floating):
        raise Unsupported("it sums into a variable that is linked or is not a float")
    subgroup = compat.weak(runner.target) if isinstance(runner.target, b2.Subgroup) else None
    cleared = {ex.load(total.value, ex.OWN): ex.ZERO}
    yield Update(symbols.space(whole(runner.target)), subgroup=subgroup, stores=cleared)
    yield Update(block.space, stores={total: node("+", total, term)}, calls=block.calls)
