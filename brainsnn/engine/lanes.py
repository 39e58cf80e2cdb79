"""Arrange a plan for vectors that hold one neuron in several trials.

Each neuron then collects its own input, in Brian2's order of summation. That visits every synapse
in every step, but for up to 64 trials at once, and pays when many neurons spike.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from . import expr as ex
from .codegen import BATCH_WIDTHS
from .optimise import arrange, masked
from .plan import Array, Collect, Deliver, Emit, Gather, Op, Plan, Tap, Update

# Nanoseconds, as measured with AVX-512; only their ratios matter.
_PER_EVENT, _PER_SYNAPSE, _PER_SYNAPSE_AND_VECTOR = 0.45, 0.2, 0.17
_PER_NEURON, _PER_ROW, _PER_NEURON_AND_VECTOR = 0.17, 6, 1.3


class Load(NamedTuple):
    """The size of a network, and the synaptic events in an average step."""

    neurons: int
    synapses: int
    events: float


def for_batches(plan: Plan) -> Plan | None:
    """The plan for batches, or None if trials share no more than their wiring and weights."""
    written = plan.written()
    if plan.carried or any(x.op in ex.RANDOM for op in plan.ops for x in ex.walk(op.roots())):
        return None
    ops: list[Op] = []
    # Thresholds write to a second set of flags, so that their pass can still read the first.
    pending = {op.event.flags: Array(op.event.space, boolean=True) for op in plan.each(Collect)}
    for op in plan.each(Emit):
        del pending[op.event.flags]
    for op in plan.ops:
        made = _for_lanes(op, written, pending)
        if made is None:
            return None
        ops.append(made)
    return arrange(plan, ops)


def _for_lanes(op: Op, written: set, pending: dict[Array, Array]) -> Op | None:
    if isinstance(op, Deliver):
        return _gather(op, written)
    if isinstance(op, Update):
        op = masked(op)
        if op.space.ends or not op.elementwise or any(at.index is ex.SHARED for at in op.stores):
            return None
        stores = {
            ex.load(pending.get(at.value, at.value), ex.OWN): x for at, x in op.stores.items()
        }
        return replace(op, stores=stores)
    if isinstance(op, Collect):
        return replace(op, pending=pending.get(op.event.flags))
    is_input = isinstance(op, Emit) and op.generator is None
    return op if is_input or (isinstance(op, Tap) and op.monitor is None) else None


def _gather(op: Deliver, written: set) -> Gather | None:
    way = op.pathway
    if way.delayed or len(op.space.pathways) > 1:
        return None
    for x in (*op.loads(), *op.stores):
        if x.index.op != "index" or (x.value in written and x.index is not way.receiver):
            return None
    if any(place.boolean for place in op.stores):
        return None
    return Gather(way, stores=op.stores, period=op.period)


def batch_sizes(n_trials: int, load: Load, vector_cost: float) -> list[int]:
    """The batches that pay among one thread's trials; any trials left over run singly.

    `vector_cost` is that of masked arithmetic on this machine, where AVX-512's is 1.
    """
    alone = load.events * _PER_EVENT + load.neurons * _PER_NEURON * vector_cost
    per_vector = load.synapses * _PER_SYNAPSE_AND_VECTOR + load.neurons * _PER_NEURON_AND_VECTOR
    fixed = load.synapses * _PER_SYNAPSE + load.neurons * _PER_ROW

    def per_trial(width: int) -> float:
        return (fixed + width * per_vector * vector_cost) / min(8 * width, n_trials)

    sizes = []
    while n_trials and per_trial(width := min(BATCH_WIDTHS, key=per_trial)) < alone:
        sizes.append(min(8 * width, n_trials))
        n_trials -= sizes[-1]
    return sizes
