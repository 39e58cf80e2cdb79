"""Keep a synaptic variable once per neuron where all of a neuron's synapses agree on it.

They do if it starts at zero and is changed only by spikes of one side, with no delay and in a way
that doesn't depend on the synapse. If it is event-driven, it then decays by one multiplication a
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
    """A synaptic array, the nodes that give its present value, and any decay in one step."""

    array: Array
    present: list[Node]
    factor: Node | None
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
    """The synaptic variables that can be kept per neuron, provided that they start at zero."""
    found = []
    for space in dict.fromkeys(op.space for op in plan.each(Deliver)):
        ops = [op for op in plan.each(Deliver) if op.space is space]
        for place in dict.fromkeys(place for op in ops for place in op.stores):
            if place.value.space is space and not _used_elsewhere(plan, ops, place.value):
                found.append(_as_trace(plan, ops, place))
    return [trace for trace in found if trace]


def _used_elsewhere(plan: Plan, ops: list[Deliver], array: Array) -> bool:
    others = (op for op in plan.ops if op not in ops)
    return array in plan.carried or any(array in op.reads() | op.writes() for op in others)


def _as_trace(plan: Plan, ops: list[Deliver], place: Node) -> Trace | None:
    equations = ops[0].space.group.event_driven
    present, factor = [place] * len(ops), None
    if equations is not None and place.value.variable.name in equations.diff_eq_names:
        decays = [_decay(plan, op, place) for op in ops]
        if not (all(decays) and _stamps_are_regular(plan, ops)):
            return None
        present = [decay[0] for decay in decays if decay]
        factor = next(decay[1] for decay in decays if decay)
    sides = set()
    for op, value in zip(ops, present, strict=True):
        new = op.stores.get(place, value)
        if new is not value:
            if op.pathway.delayed or not _same_for_sender(new, value, op):
                return None
            sides.add(op.pathway.sender)
    return Trace(place.value, present, factor, sides.pop()) if len(sides) == 1 else None


def _decay(plan: Plan, op: Deliver, place: Node) -> tuple[Node, Node] | None:
    """If `place` is only read after decaying: that product, and the decay in one step."""
    users = [x for x in ex.walk(op.roots()) if place in x.args]
    if len(users) != 1 or users[0].op != "*" or place in op.stores.values():
        return None
    exponent = elapsed_decay(users[0].args[users[0].args[0] is place], op.space, plan.dt)
    return (users[0], node("exp", exponent)) if exponent else None


def _stamps_are_regular(plan: Plan, ops: list[Deliver]) -> bool:
    """Whether `lastupdate` is always the step of the last event."""
    stamp = ops[0].space.group.variables["lastupdate"]
    place = next(place for place in ops[0].stores if place.value.variable is stamp)
    now = node("*", ex.STEP, plan.dt)
    regular = all(op.stores[place] is now and op.period == 1 for op in ops)
    return regular and not _used_elsewhere(plan, ops, place.value)


def _same_for_sender(new: Node, old: Node, op: Deliver) -> bool:
    """Whether all of a sender's synapses get the same new value if they had the same old one."""
    changed = op.writes()

    def is_steady(x: Node) -> bool:
        if x.op == "load":
            return x.index in (ex.SHARED, op.pathway.sender) and x.value not in changed
        return x.op not in ex.RANDOM

    return all(x is old or is_steady(x) for x in ex.walk([new], stop=lambda x: x is old))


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
    array = Array(neurons, boolean=trace.array.boolean)
    own, shared = ex.load(array, ex.OWN), ex.load(array, trace.side)
    rewrite = ex.rewriter(dict.fromkeys(trace.present, shared).get)
    result: list[Op] = []
    if trace.factor:
        faded = node("<", node("abs", own), _FADED)
        decayed = node("select", faded, ex.ZERO, node("*", own, trace.factor))
        result.append(Update(neurons, stores={own: decayed}))
    for op in ops:
        if not isinstance(op, Deliver) or op.space is not synapses:
            result.append(op)
            continue
        delivery = op.rewritten(rewrite)
        new = delivery.stores.pop(ex.load(trace.array, ex.OWN), shared)
        result.append(delivery)
        if new is not shared:
            stores = {own: ex.substitute(new, {trace.side: ex.OWN})}
            result.append(Update(neurons, op.pathway.event, stores=stores, period=op.period))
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
