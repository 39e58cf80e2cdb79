"""Rewrite a plan to run faster. All but `_quick_exp` keep every bit of the result."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from . import expr as ex
from .expr import Node, node
from .plan import Array, Deliver, Gather, Op, Plan, Sweep, Update


def simplify(plan: Plan) -> Plan:
    """The passes that suit any way of running."""
    return _quick_exp(_hoist_invariants(_mask_resets(_compare_times(_drop_dead_stores(plan)))))


def for_single_trials(plan: Plan) -> Plan:
    """Arrange a simplified plan for vectors that hold several neurons of one trial."""
    return arrange(plan, plan.ops)


def arrange(plan: Plan, ops: list[Op]) -> Plan:
    """The plan with `ops` in as few passes as they allow."""
    fused = fuse(_rotate(_lift_guards(ops)))
    for op in fused:
        for array in _temporaries(op) if isinstance(op, Sweep) else ():
            array.transient = not any(array in other.reads() for other in fused if other is not op)
    return replace(plan, ops=fused)


def _temporaries(sweep: Sweep) -> Iterator[Array]:
    """The engine's own arrays that a pass always sets before it reads them."""
    for array in sweep.writes():
        first, *others = (op for op in sweep.stages if array in op.reads() | op.writes())
        together = all(op.late == first.late for op in others) and first.period == 1
        if array.variable is None and together and array not in first.reads():
            yield array


def _drop_dead_stores(plan: Plan) -> Plan:
    """Drop what is stored but never read, recorded or carried."""
    live = set(plan.carried).union(*(op.reads() for op in plan.ops))
    ops = [
        replace(op, stores={at: x for at, x in op.stores.items() if at.value in live and x != at})
        for op in plan.ops
    ]
    ops = [op for op in ops if op.stores or not isinstance(op, Update | Deliver)]
    return replace(plan, ops=ops)


def _compare_times(plan: Plan) -> Plan:
    """Turn `timestep(x, dt) >= n` into `x >= cutoff`, as `timestep` never falls as x grows."""
    written = plan.written()

    def rule(x: Node) -> Node | None:
        if x.op != ">=" or x.args[0].op != "timestep":
            return None
        (time, dt), n = x.args[0].args, x.args[1]
        if dt is plan.dt and n.depends_only_on(lambda leaf: leaf.value not in written):
            return node(">=", time, node("cutoff", n, dt))
        return None

    rewrite = ex.rewriter(rule)
    return replace(plan, ops=[op.rewritten(rewrite) for op in plan.ops])


def _mask_resets(plan: Plan) -> Plan:
    """Apply cheap statements on an event to all neurons under a mask, so that they can fuse."""
    ops = list(plan.ops)
    last_delivery = max((k for k, op in enumerate(ops) if isinstance(op, Deliver)), default=-1)
    for k, op in enumerate(ops):
        cheap = k > last_delivery and not ex.is_costly(op.roots())
        if cheap and isinstance(op, Update) and masked(op).elementwise:
            ops[k] = masked(op)
    return replace(plan, ops=ops)


def masked(op: Update) -> Update:
    """The same update, as one of all elements."""
    if op.event is None:
        return op
    stores = {at: ex.guarded(op.event.happened, x, at) for at, x in op.stores.items()}
    return replace(op, event=None, stores=stores)


def _hoist_invariants(plan: Plan) -> Plan:
    """Compute once per run what differs between elements but never changes."""
    written = plan.written()
    setup: list[Op] = []
    hoisted: dict[tuple, Node] = {}

    def hoist(op: Update | Deliver) -> Op:
        def rule(x: Node) -> Node | None:
            if x.op == "load" or ex.is_uniform(x) or x.boolean:
                return None
            if not x.leaves or not x.depends_only_on(lambda leaf: leaf.value not in written):
                return None
            if len(x.leaves) == 1 and not ex.is_costly([x]):
                return None
            if (op.space, x) not in hoisted:
                hoisted[op.space, x] = place = ex.load(Array(op.space), ex.OWN)
                setup.append(Update(op.space, stores={place: x}))
            return hoisted[op.space, x]

        return op.rewritten(ex.rewriter(rule))

    ops = [hoist(op) if isinstance(op, Update | Deliver) else op for op in plan.ops]
    return replace(plan, ops=ops, setup=fuse(setup))


def _quick_exp(plan: Plan) -> Plan:
    """Where exp is taken for each element in each step, use one that works on vectors."""

    def rule(x: Node) -> Node | None:
        if x.op == "exp" and not ex.is_uniform(x):
            return node("quick_exp", rewrite(x.args[0]))
        return None

    rewrite = ex.rewriter(rule)
    return replace(plan, ops=[op.rewritten(rewrite) for op in plan.ops])


def _write_guard(ops: list[Op], array: Array) -> Array | None:
    """The flag without which `ops` leave an element of `array` alone, if they can ignore it.

    They can if nothing else looks at the element before it is put back.
    """
    guards = set()
    for op in ops:
        for place, x in op.stores.items():
            reads = {leaf for leaf in x.leaves if leaf.op == "load" and leaf.value is array}
            if place.value is not array and not reads:
                continue
            if place.value is not array or reads != {place} or x.op != "select":
                return None
            flag = x.args[0]
            if flag.op != "load" or flag.index is not place.index:
                return None
            if ex.substitute(x, {flag: ex.FALSE}) is not place:
                return None
            guards.add(flag.value)
    if len(guards) != 1 or any(guards & op.writes() for op in ops):
        return None
    guard = guards.pop()
    return guard if guard.space is array.space and not array.synaptic else None


def _unguarded(op: Any, array: Array, guard: Array) -> Any:
    stores = {
        at: ex.substitute(x, {ex.load(guard, at.index): ex.TRUE}) if at.value is array else x
        for at, x in op.stores.items()
    }
    return replace(op, stores=stores)


def _lift_guards(ops: list[Op]) -> list[Op]:
    """Let input reach refractory neurons and undo it afterwards, to save a test per synapse."""

    def is_scattered(op: Op) -> bool:
        return isinstance(op, Deliver | Gather) or (isinstance(op, Update) and op.event is not None)

    result: list[Op] = []
    written = set().union(*(op.writes() for op in ops))
    for scattered, grouped in groupby(ops, is_scattered):
        run, after = list(grouped), []
        targets = [at.value for op in run if not isinstance(op, Update) for at in op.stores]
        for array in dict.fromkeys(targets if scattered else ()):
            guard = _write_guard(run, array)
            if guard and guard in written:
                value, held = ex.load(array, ex.OWN), ex.load(Array(array.space), ex.OWN)
                restored = node("select", ex.load(guard, ex.OWN), value, held)
                result.append(Update(array.space, stores={held: value}))
                after.append(Update(array.space, stores={value: restored}))
                run = [_unguarded(op, array, guard) for op in run]
        result += run + after
    return result


def _is_elementwise(op: Op) -> bool:
    return isinstance(op, Update | Gather) and op.elementwise


def _rotate(ops: list[Op]) -> list[Op]:
    """Move the end of a step to the start of the next, where it can share a pass."""
    split = len(ops)
    while split and _is_elementwise(ops[split - 1]):
        split -= 1
    return [replace(op, late=True) for op in ops[split:]] + ops[:split]


def commute(first: Op, second: Op) -> bool:
    return not (
        first.writes() & (second.reads() | second.writes()) or first.reads() & second.writes()
    )


def fuse(ops: list[Op]) -> list[Op]:
    """Join each elementwise update to the last pass over its space that it can move back to."""
    result: list[Op] = []
    for op in ops:
        if not (isinstance(op, Update | Gather) and op.elementwise):
            result.append(op)
            continue
        for earlier in reversed(result):
            if isinstance(earlier, Sweep) and earlier.space is op.space:
                earlier.stages.append(op)
                break
            if not commute(earlier, op):
                result.append(Sweep(op.space, [op]))
                break
        else:
            result.append(Sweep(op.space, [op]))
    return result
