"""Arrange a plan for vectors that hold one neuron in several trials.

Each neuron then collects its own input, in Brian2's order of summation. That visits every synapse
in every step, but for up to 64 trials at once, and pays when many neurons spike.
"""

from __future__ import annotations

from dataclasses import replace
from math import ceil

from . import expr as ex
from .codegen import BATCH_WIDTHS
from .optimise import fuse, masked, rotate, unguarded, write_guard
from .plan import Array, Collect, Deliver, Emit, Gather, Op, Plan, Tap, Update

# Nanoseconds, as measured with AVX-512; only their ratios matter.
_PER_EVENT, _PER_SYNAPSE, _PER_SYNAPSE_AND_VECTOR = 0.45, 0.4, 0.17
_PER_NEURON, _PER_NEURON_AND_VECTOR = 0.1, 1.5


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
    return replace(plan, ops=fuse(rotate(ops)))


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
    guards = {}
    for place in op.stores:
        if place.boolean:
            return None
        guard = write_guard([op], place.value)
        if guard in written:
            guards[place.value] = guard
            op = unguarded(op, place.value, guard)
    return Gather(way, guards, stores=op.stores, period=op.period)


def batch_size(n_trials: int, n_threads: int, events: float, n_synapses: int, n: int) -> int:
    """How many trials to run at once, given the synaptic `events` in a step and `n` neurons."""
    n_batches = n_threads * ceil(n_trials / (n_threads * 8 * BATCH_WIDTHS[-1]))
    size = ceil(n_trials / n_batches)
    width = next(width for width in BATCH_WIDTHS if 8 * width >= size)
    together = n_synapses * (_PER_SYNAPSE + width * _PER_SYNAPSE_AND_VECTOR)
    together += n * width * _PER_NEURON_AND_VECTOR
    return size if together < size * (events * _PER_EVENT + n * _PER_NEURON) else 1
