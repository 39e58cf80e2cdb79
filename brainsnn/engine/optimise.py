"""Rewrite what a plan computes, so that there is less of it or it is quicker.

All but `_draw_spikes` and `_vector_functions` keep every bit of the result.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from . import expr as ex
from .expr import Node, node
from .plan import Array, Deliver, DrawSpikes, ListSpikes, Op, Plan, Space, Sum, Update, end_of

_INLINE_FUNCTIONS = {"exp", "expm1", "exprel"}
_LIBRARY_FUNCTIONS = {
    "cos", "sin", "tan", "cosh", "sinh", "tanh", "acos", "asin", "atan", "log", "log10", "log1p",
    "pow",
}  # fmt: skip


def simplify(plan: Plan) -> Plan:
    """The passes that suit any way of running."""
    for rewrite in (
        _drop_dead_stores,
        _mask_subgroups,
        _compare_times,
        _hoist_invariants,
        _hoist_to_senders,
        _hoist_to_neurons,
        _sum_by_neurons,
        _draw_spikes,
        _fetch_links,
        _vector_functions,
        _multiply_by_inverses,
    ):
        plan = rewrite(plan)
    return plan


def _drop_dead_stores(plan: Plan) -> Plan:
    """Drop what is stored but never read or kept, unless it may have an index to complain of."""

    def pruned(ops: list[Op], live: set) -> list[Op]:
        def matters(at: Node, x: Node) -> bool:
            return x != at and (at.value in live or ex.contains([at, x], ["checked"]))

        ops = [
            replace(op, stores={at: x for at, x in op.stores.items() if matters(at, x)})
            for op in ops
        ]
        # A delivery stays, as its spikes in transit must move on.
        return [op for op in ops if op.stores or op.calls or not isinstance(op, Update)]

    finish = pruned(plan.finish, set(plan.kept))
    live = set(plan.kept).union(*(op.reads() for op in [*plan.setup, *plan.ops, *finish]))
    return replace(plan, setup=pruned(plan.setup, live), ops=pruned(plan.ops, live), finish=finish)


def _mask_subgroups(plan: Plan) -> Plan:
    """Apply a subgroup's statements to its whole group under a mask, so that they can fuse."""
    ops = list(plan.ops)
    for k, op in enumerate(ops):
        if isinstance(op, Update) and op.subgroup is not None and op.may_run_idle:
            i = ex.load(Array(op.space, op.space.group.variables["i"]), ex.OWN)
            start, stop = ex.fixed(op.subgroup.start), ex.fixed(op.subgroup.stop)
            inside = node("and", node(">=", i, start), node("<", i, stop))
            stores = {at: ex.build("select", inside, x, at) for at, x in op.stores.items()}
            if (whole := replace(op, subgroup=None, spares=op.subgroup, stores=stores)).elementwise:
                ops[k] = whole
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

    return plan.rewritten(ex.rewriter(rule))


def _hoist_invariants(plan: Plan) -> Plan:
    """Compute once per run what differs between elements but never changes."""
    written, setup = plan.written(), list(plan.setup)
    hoisted: dict[tuple, Node] = {}

    def hoist(op: Update | Deliver) -> Op:
        is_for_all = isinstance(op, Update) and not op.event and op.subgroup is None

        def rule(x: Node) -> Node | None:
            if x.op == "load" or ex.is_uniform(x):
                return x
            if x.boolean or not x.depends_only_on(lambda leaf: leaf.value not in written):
                return None
            if not x.leaves or (len(x.leaves) == 1 and not ex.is_costly([x])):
                return None
            if not is_for_all and ex.contains([x], ["checked"]):
                return None
            if (op.space, x) not in hoisted:
                hoisted[op.space, x] = place = ex.load(Array(op.space), ex.OWN)
                setup.append(Update(op.space, stores={place: x}))
            return hoisted[op.space, x]

        return op.rewritten(ex.rewriter(rule))

    ops = [hoist(op) if isinstance(op, Update | Deliver) else op for op in plan.ops]
    return replace(plan, ops=ops, setup=setup)


def _split_at(op: Op, end: Node, neurons: Space, event: Any = None) -> list[Op]:
    """Compute first, for `neurons` or those that had `event`, what is costly and is the same for
    all of a neuron's synapses."""
    changed, stores = op.writes(), {}

    def is_of_neuron(leaf: Node) -> bool:
        if leaf.op != "load":
            return leaf is ex.STEP
        return leaf.index in (end, ex.SHARED) and leaf.value not in changed

    def rule(x: Node) -> Node | None:
        if x.boolean or not all(map(is_of_neuron, x.leaves)) or not ex.is_costly([x]):
            return None
        if ex.contains([x], ["checked"]):
            return None
        array = Array(neurons)
        stores[ex.load(array, ex.OWN)] = ex.substitute(x, {end: ex.OWN})
        return ex.load(array, end)

    rest = op.rewritten(ex.rewriter(rule))
    return [Update(neurons, event, stores=stores, period=op.period), rest] if stores else [op]


def _hoist_to_senders(plan: Plan) -> Plan:
    ops: list[Op] = []
    for op in plan.ops:
        if isinstance(op, Deliver) and not op.pathway.delayed and not op.calls:
            ops += _split_at(op, op.pathway.sender, op.pathway.event.space, op.pathway.event)
        else:
            ops.append(op)
    return replace(plan, ops=ops)


def _is_on_all_synapses(op: Op) -> bool:
    """Whether it applies to each of some synapses between neurons, and calls nothing."""
    ends = isinstance(op, Update) and not op.event and not op.calls and op.space.ends
    return bool(ends and not any(end.ends for end in ends))


def _hoist_to_neurons(plan: Plan) -> Plan:
    ops: list[Any] = []
    for op in plan.ops:
        ops.append(op)
        for end in ex.ENDS if _is_on_all_synapses(op) else ():
            ops[-1:] = _split_at(ops[-1], end, end_of(ops[-1].space, end))
    return replace(plan, ops=ops)


def _sum_by_neurons(plan: Plan) -> Plan:
    """Let each neuron collect its summed variable, in Brian2's order."""

    def as_sum(op: Any) -> Op:
        if not (_is_on_all_synapses(op) and op.may_run_idle and len(op.stores) == 1):
            return op
        ((total, x),) = op.stores.items()
        if total.index not in ex.ENDS or x.op != "+" or x.args[0] is not total:
            return op
        loads = [leaf for leaf in x.args[1].leaves if leaf.op == "load"]
        if op.space.in_place or any(at.boolean or at.value is total.value for at in loads):
            return op
        is_own = total.value.space is end_of(op.space, total.index)
        return Sum(op.space, total.index, stores=op.stores, period=op.period) if is_own else op

    return replace(plan, ops=[as_sum(op) for op in plan.ops])


def _draw_spikes(plan: Plan) -> Plan:
    """Draw the gaps between Poisson spikes, in place of a number for each neuron and step."""
    written, setup, ops = plan.written(), list(plan.setup), list(plan.ops)
    for k in reversed(range(1, len(ops))):
        test, listing = ops[k - 1], ops[k]
        if not isinstance(listing, ListSpikes) or list(test.stores) != [listing.event.happened]:
            continue
        fires, space = test.stores[listing.event.happened], listing.event.space
        if fires.op != "<" or fires.args[0].op != "rand" or test.calls:
            continue
        draw, chance = fires.args
        if not ex.is_uniform(chance):
            if not chance.depends_only_on(lambda leaf: leaf.value not in written):
                continue
            setup.append(Update(space, stores={(place := ex.load(Array(space), ex.OWN)): chance}))
            chance = place
        ops[k - 1 : k + 1] = [DrawSpikes(listing.event, chance, draw.value, period=test.period)]
    return replace(plan, ops=ops, setup=setup)


def _fetch_links(plan: Plan) -> Plan:
    """Copy what neurons read through an index to their own places, so that vectors can follow."""

    def split(op: Op) -> list[Op]:
        if not isinstance(op, Update) or op.space.ends or op.elementwise:
            return [op]
        space, changed, copies = op.space, op.writes(), {}

        def rule(x: Node) -> Node | None:
            if x.op != "load":
                return None
            if x.index is ex.OWN or x.value.space is None or x.value in changed:
                return x
            copies[place := ex.load(Array(space, boolean=x.boolean), ex.OWN)] = x
            return place

        rest = op.rewritten(ex.rewriter(rule))
        return [Update(space, stores=copies, period=op.period), rest] if rest.elementwise else [op]

    return replace(plan, ops=[part for op in plan.ops for part in split(op)])


def _vector_functions(plan: Plan) -> Plan:
    """Where a function is taken for each element, use a form that works on vectors."""

    def rewriter(names: set[str]) -> ex.Rewrite:
        def rule(x: Node) -> Node | None:
            if x.op == "load" or ex.is_uniform(x):
                return x
            if x.op == "pow" and x.args[0].op == "exp":
                # SymPy turns exp(v / 18) into this.
                return rewrite(node("exp", node("*", x.args[0].args[0], x.args[1])))
            return node(f"vector_{x.op}", *map(rewrite, x.args)) if x.op in names else None

        rewrite = ex.rewriter(rule)
        return rewrite

    inline, every = rewriter(_INLINE_FUNCTIONS), rewriter(_INLINE_FUNCTIONS | _LIBRARY_FUNCTIONS)
    in_vectors = {op for op in plan.ops if isinstance(op, Sum) or getattr(op, "elementwise", False)}
    return replace(plan, ops=[x.rewritten(every if x in in_vectors else inline) for x in plan.ops])


def _multiply_by_inverses(plan: Plan) -> Plan:
    """Divide by a constant through its inverse and one correction, which rounds alike."""

    def rule(x: Node) -> Node | None:
        if x.op == "load" or ex.is_uniform(x):
            return x
        if x.op != "/" or x.args[1].leaves:
            return None
        inverse = node("/", ex.ONE, x.args[1])
        is_finite = node("==", node("-", inverse, inverse), ex.ZERO)
        finite_inverse = node("select", is_finite, inverse, ex.ZERO)
        return node("divide", rewrite(x.args[0]), x.args[1], inverse, finite_inverse)

    rewrite = ex.rewriter(rule)
    return plan.rewritten(rewrite)
