"""Keep an event-driven trace once per neuron where all of a neuron's synapses agree on it.

Such a trace starts at zero, decays at one rate and is changed only by spikes of one side, with no
delay and by an amount that doesn't depend on the synapse. It then decays by one multiplication a
step. That is the same number in exact arithmetic, and differs in the last digits in float64.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from . import expr as ex
from .expr import Node, node
from .plan import Array, Deliver, Op, Plan, Space, Update

# Below this a trace counts as zero, since arithmetic on subnormal numbers can be very slow.
_FADED = ex.literal(1e-300)


@dataclass
class Trace:
    """A synaptic array, the nodes that give its decayed value, and its decay in one step."""

    array: Array
    decayed: list[Node]
    factor: Node
    side: Node

    def is_blank(self) -> bool:
        return not self.array.variable.get_value().any()


def elapsed_decay(x: Node, space: Space, dt: Node) -> Node | None:
    """For x = exp(c * (t - lastupdate)) with a constant c, the exponent after `dt`."""
    now = node("*", ex.STEP, dt)

    def is_last(y: Node) -> bool:
        return y.op == "load" and y.value.variable is space.group.variables.get("lastupdate", 0)

    def exponent(y: Node) -> Node | None:
        if y.op == "-" and y.args[0] is now and is_last(y.args[1]):
            return dt
        varying = [arg for arg in y.args if arg.leaves]
        scaled = y.op in ("neg", "*") or (y.op == "/" and not y.args[1].leaves)
        inner = exponent(varying[0]) if scaled and len(varying) == 1 else None
        return inner and node(y.op, *(inner if arg.leaves else arg for arg in y.args))

    return exponent(x.args[0]) if x.op == "exp" else None


def find_traces(plan: Plan) -> list[Trace]:
    """The traces that can be kept per neuron, provided that they start at zero."""
    found = []
    for space in dict.fromkeys(op.space for op in plan.each(Deliver)):
        ops = [op for op in plan.each(Deliver) if op.space is space]
        equations = space.group.event_driven
        if equations is None or not _stamps_are_regular(plan, ops):
            continue
        for place in ops[0].stores:
            array = place.value
            if array.space is space and array.variable.name in equations.diff_eq_names:
                found.append(_as_trace(plan, ops, place))
    return [trace for trace in found if trace]


def _used_elsewhere(plan: Plan, ops: list[Deliver], array: Array) -> bool:
    others = (op for op in plan.ops if op not in ops)
    return array in plan.carried or any(array in op.reads() | op.writes() for op in others)


def _stamps_are_regular(plan: Plan, ops: list[Deliver]) -> bool:
    """Whether `lastupdate` is always the step of the last event."""
    stamp = ops[0].space.group.variables["lastupdate"]
    place = next(place for place in ops[0].stores if place.value.variable is stamp)
    now = node("*", ex.STEP, plan.dt)
    regular = all(op.stores[place] is now and op.period == 1 for op in ops)
    return regular and not _used_elsewhere(plan, ops, place.value)


def _as_trace(plan: Plan, ops: list[Deliver], place: Node) -> Trace | None:
    if _used_elsewhere(plan, ops, place.value):
        return None
    decayed, sides, exponent = [], set(), None
    for op in ops:
        users = [x for x in ex.walk(op.roots()) if place in x.args]
        if len(users) != 1 or users[0].op != "*" or place in op.stores.values():
            return None
        factor = users[0].args[users[0].args[0] is place]
        exponent = elapsed_decay(factor, op.space, plan.dt)
        if exponent is None:
            return None
        decayed.append(users[0])
        if op.stores[place] is not users[0]:
            new = ex.substitute(op.stores[place], {users[0]: ex.ZERO})
            if op.pathway.delayed or not _same_for_sender(new, op):
                return None
            sides.add(op.pathway.sender)
    if len(sides) != 1 or exponent is None:
        return None
    return Trace(place.value, decayed, node("exp", exponent), sides.pop())


def _same_for_sender(x: Node, op: Deliver) -> bool:
    steady = (ex.SHARED, op.pathway.sender)
    return all(
        leaf is ex.STEP
        or (leaf.op == "load" and leaf.index in steady and leaf.value not in op.writes())
        for leaf in x.leaves
    )


def share_traces(plan: Plan, traces: list[Trace]) -> Plan:
    """Move `traces` from the synapses to their neurons."""
    ops = plan.ops
    for trace in traces:
        ops = _share(ops, trace)
    return replace(plan, ops=ops)


def _share(ops: list[Op], trace: Trace) -> list[Op]:
    synapses = trace.array.space
    assert synapses is not None and synapses.ends is not None
    neurons = synapses.ends[trace.side is ex.POST]
    array = Array(neurons)
    old, own, shared = (
        ex.load(trace.array, ex.OWN),
        ex.load(array, ex.OWN),
        ex.load(array, trace.side),
    )
    rewrite = ex.rewriter(dict.fromkeys(trace.decayed, shared).get)
    faded = node("<", node("abs", own), _FADED)
    decayed = node("select", faded, ex.ZERO, node("*", own, trace.factor))
    result: list[Op] = [Update(neurons, stores={own: decayed})]
    for op in ops:
        if not isinstance(op, Deliver) or op.space is not synapses:
            result.append(op)
            continue
        delivery = op.rewritten(rewrite)
        new = delivery.stores.pop(old)
        result.append(delivery)
        if new is not shared:
            new = ex.substitute(new, {trace.side: ex.OWN})
            result.append(Update(neurons, op.pathway.event, stores={own: new}))
    return result


def tabulate_decays(plan: Plan) -> Plan:
    """Take the decay of the traces that stay with their synapses from a table."""

    def tabulate(op: Deliver) -> Op:
        def rule(x: Node) -> Node | None:
            exponent = elapsed_decay(x, op.space, plan.dt)
            if exponent is None:
                return None
            elapsed = next(y for y in ex.walk([x]) if y.op == "-" and y.leaves)
            return node("decay", elapsed, exponent, plan.dt)

        return op.rewritten(ex.rewriter(rule))

    return replace(plan, ops=[tabulate(op) if isinstance(op, Deliver) else op for op in plan.ops])
