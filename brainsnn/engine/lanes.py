"""Arrange a plan for vectors that hold one neuron in several trials.

Each neuron then collects its own input, in Brian2's order of summation. That visits every synapse
in every step, but for a whole batch of trials at once, and pays when many neurons spike or the
network is smaller than a few vectors.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from . import expr as ex
from .compiler import LANES
from .expr import Node
from .fusion import arrange, masked
from .plan import (
    Array,
    Deliver,
    EmitSpikes,
    Gather,
    ListSpikes,
    MonitorSpikes,
    MonitorStates,
    Op,
    Plan,
    Update,
)

# Nanoseconds for one step of one trial, and of a batch, as measured with AVX2.
_PER_STEP, _PER_EVENT, _PER_NEURON = 40, 0.55, 0.7
_PER_BATCH_SYNAPSE, _PER_BATCH_NEURON = 1.9, 25


class Load(NamedTuple):
    """The size of a network, and the synaptic events in an average step."""

    neurons: int
    synapses: int
    events: float


def batch_sizes(n_trials: int, load: Load) -> list[int]:
    """The batches that pay among one thread's trials; any trials left over run singly."""
    alone = _PER_STEP + load.events * _PER_EVENT + load.neurons * _PER_NEURON
    together = _PER_STEP + load.synapses * _PER_BATCH_SYNAPSE + load.neurons * _PER_BATCH_NEURON
    sizes = [min(LANES, n_trials - done) for done in range(0, n_trials, LANES)]
    return [size for size in sizes if size * alone > together]


def for_batches(plan: Plan, varying: frozenset[Any]) -> tuple[Plan, dict[Any, Array]] | None:
    """The plan for batches, or None if its trials cannot share a vector.

    `varying` has the arrays and constants that differ between trials. Such a constant becomes an
    array of one element; the dict gives the array for each of `varying`.
    """
    written = plan.written()
    if plan.carried or plan.finish or any(event not in written for event in plan.events()):
        return None
    # Thresholds write to a second set of flags, so that their loop can still read the first.
    pending = {op.event.flags: Array(op.event.space, boolean=True) for op in plan.each(ListSpikes)}
    ops = [made for op in plan.ops if (made := _for_lanes(op, written, pending))]
    if len(ops) < len(plan.ops):
        return None
    arrays = {x: x if isinstance(x, Array) else Array(None) for x in varying}
    plan = _vary_constants(replace(plan, ops=ops), arrays)
    plan = replace(arrange(plan), setup=plan.setup)
    in_lanes = {x for x in plan.written() if isinstance(x, Array)} | set(arrays.values())
    for op in plan.setup:
        if op.reads() & in_lanes:
            in_lanes |= op.writes()
    return replace(plan, in_lanes=in_lanes), arrays


def _vary_constants(plan: Plan, arrays: dict[Any, Array]) -> Plan:
    """Compute what follows from varying constants once for each trial, and not in each step."""
    setup: list[Op] = []
    loaded = ex.rewriter(
        lambda x: (
            ex.load(arrays[x.value], ex.SHARED)
            if x.op == "constant" and x.value in arrays
            else None
        )
    )
    anywhere = plan.spaces()[0]

    def rule(x: Node) -> Node | None:
        if x.leaves or x.boolean or loaded(x) is x:
            return None
        place = ex.load(Array(None), ex.SHARED)
        setup.append(Update(anywhere, stores={place: loaded(x)}))
        return place

    rewrite = ex.rewriter(rule)
    ops, later = ([op.rewritten(rewrite) for op in part] for part in (plan.ops, plan.setup))
    return replace(plan, ops=ops, setup=setup + later)


def _for_lanes(op: Op, written: set, pending: dict[Array, Array]) -> Op | None:
    if op.calls:
        return None
    if isinstance(op, Deliver):
        return _gather(op, written)
    if isinstance(op, Update):
        if op.space.ends or (op.event and not op.may_run_idle) or not masked(op).elementwise:
            return None
        op = masked(op)
        stores = {
            ex.load(pending.get(at.value, at.value), ex.OWN): x for at, x in op.stores.items()
        }
        return replace(op, stores=stores)
    if isinstance(op, ListSpikes):
        return replace(op, pending=pending[op.event.flags])
    is_plain_monitor = isinstance(op, MonitorSpikes) and not op.values
    return op if is_plain_monitor or isinstance(op, EmitSpikes | MonitorStates) else None


def _gather(op: Deliver, written: set) -> Gather | None:
    way = op.pathway
    if len(op.space.pathways) > 1 or op.space.keeps_order or not op.may_run_idle:
        return None
    for x in (*op.loads(), *op.stores):
        if x.value in written and x.index is not way.receiver:
            return None
    if any(place.boolean for place in op.stores):
        return None
    return Gather(way, stores=op.stores, period=op.period)
