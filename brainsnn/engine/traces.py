"""Keep a synaptic variable once per neuron where all of a neuron's synapses agree on it.

They go on agreeing if it is changed only by spikes of one side, with no delay and in a way that
doesn't depend on the synapse. An exponential trace that spikes of both sides read is kept divided
by a factor that decays for all neurons alike, and is brought back to its size every few steps. That
is the same number in exact arithmetic, and differs in the last digits in float64.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from . import expr as ex
from .expr import Node, node
from .plan import Array, Deliver, Plan, Space, Update, end_of

# Traces that were decayed in other steps agree only to within these.
_RELATIVE_ERROR, _FADED = ex.literal(1e-9), ex.literal(1e-290)
# The steps between two such times, and the most that the factor's logarithm may change in one.
DECAY_STEPS, _FASTEST_DECAY = 32, ex.literal(12)


@dataclass(eq=False)
class Trace:
    """A synaptic array that can be kept for each neuron of one `side`, in `shared`.

    `present` has the node that gives its value in each delivery. If that decays, it is by
    exp(`rate` * time). `differs` flags the neurons whose synapses disagree at the start.
    """

    array: Array
    present: dict[Deliver, Node]
    rate: Node | None
    side: Node
    shared: Array = field(init=False)
    differs: Array = field(init=False)

    def __post_init__(self) -> None:
        assert self.array.space is not None
        neurons = end_of(self.array.space, self.side)
        self.shared, self.differs = Array(neurons), Array(neurons, boolean=True)

    @property
    def own(self) -> Node:
        return ex.load(self.array, ex.OWN)

    def changes(self, op: Deliver) -> bool:
        return op.stores.get(self.own, self.present[op]) is not self.present[op]


def _deliveries(plan: Plan) -> dict[Space, list[Deliver]]:
    found: dict[Space, list[Deliver]] = {}
    for op in plan.each(Deliver):
        found.setdefault(op.space, []).append(op)
    return found


def _last_update(space: Space, ops: list[Deliver]) -> Node | None:
    stamp = space.group.variables.get("lastupdate")
    return next((place for place in ops[0].stores if place.value.variable is stamp), None)


def find_traces(plan: Plan, excluded: set[Array]) -> list[Trace]:
    """The synaptic variables that can be kept per neuron, provided that they start so."""
    found = []
    for space, ops in _deliveries(plan).items():
        others = [op for op in plan.ops if op not in ops]
        taken = excluded.union(plan.carried, *(op.reads() | op.writes() for op in others))
        places = [
            place
            for place in dict.fromkeys(place for op in ops for place in op.stores)
            if place.value.space is space and place.value not in taken
        ]
        now, last = node("*", ex.STEP, plan.dt), _last_update(space, ops)
        regular = all(op.stores.get(last or now) is now and op.period == 1 for op in ops)
        elapsed = node("-", now, last) if len(ops) > 1 and last in places and regular else None
        floats = (place for place in places if place.value.variable.dtype == np.float64)
        traces = [trace for place in floats if (trace := _as_trace(ops, place, elapsed))]
        while (closed := [each for each in traces if _stays_shared(each, traces)]) != traces:
            traces = closed
        found += traces
    return found


def _as_trace(ops: list[Deliver], place: Node, elapsed: Node | None) -> Trace | None:
    present, rate = dict.fromkeys(ops, place), None
    decays = [_decay(op, place, elapsed) if elapsed else None for op in ops]
    equations = ops[0].space.group.event_driven
    if all(decays) and equations and place.value.variable.name in equations.diff_eq_names:
        present = {op: decay[0] for op, decay in zip(ops, decays, strict=True) if decay}
        rate = next(decay[1] for decay in decays if decay)
    writers = [op for op in ops if op.stores.get(place, present[op]) is not present[op]]
    sides = {op.pathway.sender for op in writers}
    if len(sides) != 1 or any(op.pathway.delayed for op in writers):
        return None
    return Trace(place.value, present, rate, sides.pop())


def _decay(op: Deliver, place: Node, elapsed: Node) -> tuple[Node, Node] | None:
    """If `place` is only read as place * exp(rate * elapsed): that product, and the rate."""

    def rate(x: Node) -> Node | None:
        if x is elapsed:
            return ex.ONE
        varying = [arg for arg in x.args if arg.leaves]
        scaled = x.op in ("neg", "*") or (x.op == "/" and not x.args[1].leaves)
        inner = rate(varying[0]) if scaled and len(varying) == 1 else None
        return inner and node(x.op, *(inner if arg.leaves else arg for arg in x.args))

    users = [x for x in ex.walk(op.roots()) if place in x.args]
    if len(users) != 1 or users[0].op != "*" or place in op.stores.values():
        return None
    factor = next((arg for arg in users[0].args if arg.op == "exp"), None)
    found = factor and rate(factor.args[0])
    return (users[0], found) if found else None


def _stays_shared(trace: Trace, traces: list[Trace]) -> bool:
    """Whether all of a sender's synapses get the same new value, given that they share `traces`."""
    for op in filter(trace.changes, trace.present):
        shared = {each.present[op] for each in traces if each.side is trace.side}
        for x in ex.walk([op.stores[trace.own]], stop=shared.__contains__):
            if x.op in ex.DRAWS or x.op == "checked":
                return False
            is_steady = x.op != "load" or (
                x.index in (ex.SHARED, trace.side) and x.value not in op.writes()
            )
            if not (is_steady or x in shared):
                return False
    return True


def share_traces(plan: Plan, traces: list[Trace]) -> Plan:
    """Move `traces` from the synapses to their neurons, and back when the run ends."""
    plan = replace(plan, ops=list(plan.ops), setup=list(plan.setup), finish=list(plan.finish))
    for space, ops in _deliveries(plan).items():
        if own := [trace for trace in traces if trace.array.space is space]:
            _Sharing(plan, space, ops, own).apply()
    return plan


class _Sharing:
    """The changes to a plan for the traces of one set of synapses."""

    def __init__(self, plan: Plan, space: Space, ops: list[Deliver], traces: list[Trace]) -> None:
        self.plan, self.space, self.ops, self.traces = plan, space, ops, traces
        self.now, self.last = node("*", ex.STEP, plan.dt), _last_update(space, ops)
        self.decaying = [trace for trace in traces if trace.rate]
        values = {t: self._scaled(t, ex.load(t.shared, t.side), ex.STEP) for t in traces}
        self.to_shared = ex.rewriter({x: values[t] for t in traces for x in t.present.values()}.get)
        # What each neuron stores when it spikes, for each delivery.
        self.at_spike: dict[Deliver, dict[Node, Node]] = {op: {} for op in ops}

    def apply(self) -> None:
        deliveries = {op: op.rewritten(self.to_shared) for op in self.ops}
        for trace in self.traces:
            self._take_in(trace)
            for op, delivery in deliveries.items():
                new = delivery.stores.pop(trace.own, None)
                if new and trace.changes(op):
                    self._store_at_spike(op, trace.shared, self._scaled(trace, new, ex.STEP, -1))
        restored = {trace.own: ex.load(trace.shared, trace.side) for trace in self.traces}
        if self.decaying:
            restored |= self._decayed_to_last_update(list(deliveries.values()))
        self.plan.finish.append(Update(self.space, stores=restored))
        for op, delivery in deliveries.items():
            event, at = op.pathway.event, self.plan.ops.index(op)
            at_spike = Update(event.space, event, stores=self.at_spike[op], period=op.period)
            self.plan.ops[at : at + 1] = [delivery, at_spike]
        for trace in self.decaying:
            shared = ex.load(trace.shared, ex.OWN)
            time = node("*", self.plan.dt, ex.literal(DECAY_STEPS))
            decay = {shared: self._decayed(trace, shared, time)}
            neurons = end_of(self.space, trace.side)
            self.plan.ops.insert(0, Update(neurons, stores=decay, period=DECAY_STEPS))

    def _scaled(self, trace: Trace, value: Node, step: Node, power: int = 1) -> Node:
        """Times a power of the common factor."""
        if not trace.rate:
            return value
        exponent = node("*", node("*", trace.rate, self.plan.dt), ex.literal(power))
        return node("*", value, node("decay", step, exponent))

    def _store_at_spike(self, op: Deliver, array: Array, value: Node) -> None:
        self.at_spike[op][ex.load(array, ex.OWN)] = ex.substitute(
            value, {op.pathway.sender: ex.OWN}
        )

    @staticmethod
    def _decayed(trace: Trace, value: Node, time: Node) -> Node:
        assert trace.rate is not None
        return node("*", value, node("exp", node("*", trace.rate, time)))

    def _take_in(self, trace: Trace) -> None:
        """Give each neuron the value of its synapses, and note where they have no one value."""
        shared, differs = (ex.load(array, trace.side) for array in (trace.shared, trace.differs))
        value, wrong = trace.own, node("!=", shared, trace.own)
        if trace.rate and self.last:
            step_before = node("-", ex.STEP, ex.ONE)
            time = node("-", node("*", step_before, self.plan.dt), self.last)
            value = self._scaled(trace, self._decayed(trace, value, time), step_before, -1)
            faded = self._scaled(trace, _FADED, step_before, -1)
            margin = node("+", node("*", node("abs", value), _RELATIVE_ERROR), faded)
            agrees = node("<=", node("abs", node("-", shared, value)), margin)
            is_slow = node("<=", node("abs", node("*", trace.rate, self.plan.dt)), _FASTEST_DECAY)
            wrong = node("not", node("and", agrees, is_slow))
        self.plan.setup.append(Update(self.space, stores={shared: value}))
        self.plan.setup.append(Update(self.space, stores={differs: node("or", differs, wrong)}))

    def _decayed_to_last_update(self, deliveries: list[Deliver]) -> dict[Node, Node]:
        """What Brian2 holds in the end: each trace as it was at its synapse's last event."""
        assert self.last is not None
        before = after = self.last
        if any(op.pathway.delayed or self.last in op.loads() for op in deliveries):
            before = ex.load(Array(self.space), ex.OWN)
            self.plan.setup.append(Update(self.space, stores={before: self.last}))
        else:
            for op, delivery in zip(self.ops, deliveries, strict=True):
                del delivery.stores[self.last]
                spiked = Array(op.pathway.event.space, fill=-np.inf)
                self._store_at_spike(op, spiked, self.now)
                after = _later(after, ex.load(spiked, op.pathway.sender))
        values = {self.last: after}
        for trace in self.decaying:
            neurons = end_of(self.space, trace.side)
            peak, peaked = Array(neurons), Array(neurons, fill=np.nan)
            for op in filter(trace.changes, self.ops):
                self._store_at_spike(op, peak, self.to_shared(op.stores[trace.own]))
                self._store_at_spike(op, peaked, self.now)
            time = ex.load(peaked, trace.side)
            has_peaked = node("==", time, time)
            start = node("select", has_peaked, ex.load(peak, trace.side), trace.own)
            since = node("select", has_peaked, time, before)
            values[trace.own] = self._decayed(trace, start, node("-", after, since))
        return values


def _later(a: Node, b: Node) -> Node:
    return node("select", node(">", a, b), a, b)
