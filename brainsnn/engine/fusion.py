"""Put a plan's operations into as few loops as they allow. This keeps every bit of the result."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby
from typing import Any

from . import expr as ex
from .expr import Node, node
from .plan import Array, Deliver, FusedLoop, Gather, ListSpikes, Op, Plan, Update


def arrange(plan: Plan) -> Plan:
    ops = _rotate(_mask_resets(_lift_guards(plan.ops)))
    return replace(plan, ops=_fuse(ops), setup=_fuse(plan.setup))


def masked(op: Update) -> Update:
    """The same update, as one of all elements."""
    if op.event is None:
        return op
    stores = {at: ex.guarded(op.event.happened, x, at) for at, x in op.stores.items()}
    return replace(op, event=None, stores=stores)


def _is_elementwise(op: Op) -> bool:
    return isinstance(op, Update | Gather) and op.elementwise


def _refractory_flag(place: Node, value: Node) -> Node | None:
    """The flag in `value` = new if flag else `place`, if that is a flag of the same neuron."""
    if value.op != "select":
        return None
    flag = value.args[0]
    is_own = (
        flag.op == "load" and flag.index is place.index and flag.value.space is place.value.space
    )
    return flag if is_own and ex.substitute(value, {flag: ex.FALSE}) is place else None


def _liftable_guard(ops: list[Op], array: Array) -> Array | None:
    """The one flag that guards all writes of `ops` to `array`, if they can do without it.

    They can if they read the array only to change it: then nothing sees the wrong value of a
    refractory neuron before that is put back.
    """
    flags = set()
    for op in ops:
        for place, value in op.stores.items():
            reads = {leaf for leaf in value.leaves if leaf.op == "load" and leaf.value is array}
            if place.value is array:
                flag = _refractory_flag(place, value)
                flags.add(flag.value if flag and reads == {place} else None)
            elif reads:
                return None
    if len(flags) != 1 or any(op.calls or flags & op.writes() for op in ops):
        return None
    return None if array.synaptic or array.boolean else flags.pop()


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
        run, undoing = list(grouped), []
        resets: list[Op] = []
        while scattered and run and isinstance(run[-1], Update):
            resets.insert(0, run.pop())
        targets = [at.value for op in run if isinstance(op, Deliver | Gather) for at in op.stores]
        for array in dict.fromkeys(targets):
            guard = _liftable_guard(run, array)
            if guard and guard in written:
                value, held = ex.load(array, ex.OWN), ex.load(Array(array.space), ex.OWN)
                restored = node("select", ex.load(guard, ex.OWN), value, held)
                result.append(Update(array.space, stores={held: value}))
                undoing.append(Update(array.space, stores={value: restored}))
                run = [_unguarded(op, array, guard) for op in run]
        result += run + undoing + resets
    return result


def _end_of_step(ops: list[Op]) -> int:
    """The position after the last operation that lists or delivers spikes."""
    found = [k + 1 for k, op in enumerate(ops) if isinstance(op, ListSpikes | Deliver | Gather)]
    return max(found, default=len(ops))


def _mask_resets(ops: list[Op]) -> list[Op]:
    """Let a cheap reset join a loop that ends the step anyway, and that has its variables."""
    split = _end_of_step(ops)
    looped = {op.space for op in ops[split:] if isinstance(op, Update) and op.elementwise}
    at_hand = set().union(*(op.writes() for op in ops if _is_elementwise(op) and op.period == 1))
    flagged = {op.event for op in ops if isinstance(op, ListSpikes)}

    def joined(op: Op) -> Op:
        if isinstance(op, Update) and op.event in flagged and op.space in looped:
            is_cheap = op.writes() <= at_hand and op.may_run_idle and not ex.is_costly(op.roots())
            return masked(op) if is_cheap and masked(op).elementwise else op
        return op

    return ops[:split] + [joined(op) for op in ops[split:]]


def _rotate(ops: list[Op]) -> list[Op]:
    """Move the end of a step to the start of the next, where it can share a loop."""
    split = _end_of_step(ops)
    moved: list[Op] = []
    staying: list[Op] = []
    for op in reversed(ops[split:]):
        if _is_elementwise(op) and all(_commute(op, later) for later in staying):
            moved.insert(0, replace(op, late=True))
        else:
            staying.insert(0, op)
    return moved + ops[:split] + staying


def _commute(first: Op, second: Op) -> bool:
    return not (
        first.writes() & (second.reads() | second.writes()) or first.reads() & second.writes()
    )


def _fuse(ops: list[Op]) -> list[Op]:
    """Join each elementwise update to the last loop over its space that it can move back to."""
    result: list[Op] = []
    for op in ops:
        if not (isinstance(op, Update | Gather) and op.elementwise):
            result.append(op)
            continue
        for earlier in reversed(result):
            is_as_often = earlier.period == op.period
            if isinstance(earlier, FusedLoop) and earlier.space is op.space and is_as_often:
                earlier.stages.append(op)
                break
            if not _commute(earlier, op):
                result.append(FusedLoop(op.space, [op], period=op.period))
                break
        else:
            result.append(FusedLoop(op.space, [op], period=op.period))
    return result
