"""Share one network's step among threads, with the result that one thread gives.

Each thread owns some neurons of every group, and the synapses that end on them. It knows all
spikes, and delivers them to its own synapses in Brian2's order.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from . import expr as ex
from .compiler import MOST_THREADS
from .plan import (
    CallPython,
    Deliver,
    DrawSpikes,
    EmitSpikes,
    FusedLoop,
    ListSpikes,
    Op,
    Plan,
    Space,
    Sum,
    Update,
    end_of,
    unfused,
)

# Rough nanoseconds a step, and the least that are worth a thread.
_PER_OPERATION, _PER_SYNAPSE, _PER_SHARE = 0.03, 0.001, 2000
# Seconds between looks from Python, and for trying another number of threads.
STRETCH, _TRY = 0.03, 0.003
_MOST_STRETCHES_UNTRIED = 32


@dataclass
class Sharing:
    """`serial` operations are left to the first thread, and all meet before those in `waits`.

    The synapses of `tiled` spaces can be taken one range of targets after the other. `costs`
    has the work that can be shared, for one element of each space.
    """

    serial: set[Op]
    waits: set[Op]
    tiled: set[Space]
    costs: list[tuple[Space, float]]


class _Access(NamedTuple):
    array: Any
    writes: bool
    # "owner", "first" or "all": the threads that use an element.
    by: str


def share(plan: Plan) -> Sharing:
    deliveries = list(plan.each(Deliver))
    ordered = {op.space for op in deliveries if not _is_local(op)}
    tiled = {op.space for op in deliveries} - ordered
    serial = {op for op in plan.ops if not _is_parallel(op, tiled)}
    waits: set[Op] = set()
    since_meeting: list[_Access] = []
    # Twice, for what one step leaves to the next.
    for op in plan.ops * 2:
        accesses = _accesses(op, op in serial)
        if op in waits or any(_collide(a, b) for a in since_meeting for b in accesses):
            waits.add(op)
            since_meeting = []
        since_meeting = [] if _meets(op) else since_meeting + accesses
    if not waits and not any(map(_meets, plan.ops)):
        waits.update(plan.ops[:1])
    return Sharing(serial, waits, tiled, _costs(plan, serial, tiled))


def _costs(plan: Plan, serial: set[Op], tiled: set[Space]) -> list[tuple[Space, float]]:
    if any(isinstance(op, CallPython) or op.calls for op in plan.ops):
        return []
    costs = [(space, _PER_SYNAPSE) for space in tiled]
    for op in plan.ops:
        if isinstance(op, FusedLoop | Sum) and op not in serial:
            operations = sum(1 if x.op in ex.CHEAP else 10 for x in ex.walk(op.roots()) if x.leaves)
            space = op.synapses if isinstance(op, Sum) else op.space
            costs.append((space, _PER_OPERATION * operations / op.period))
    return costs


def _meets(op: Op) -> bool:
    return isinstance(op, ListSpikes) and op.period == 1


def _is_owned(op: Any, place: ex.Node) -> bool:
    if isinstance(op, Sum):
        return place.index is op.end and place.value.space is op.space
    if place.index is ex.POST and isinstance(op, Deliver):
        return place.value.space is end_of(op.space, ex.POST)
    return place.index is ex.OWN and place.value.space is getattr(op, "space", None)


def _is_local(op: Deliver) -> bool:
    is_movable = not op.space.keeps_order and not end_of(op.space, ex.POST).ends
    return (
        is_movable and op.touches_only(ex.OWN, ex.POST) and all(_is_owned(op, x) for x in op.stores)
    )


def _is_parallel(op: Op, tiled: set[Space]) -> bool:
    if isinstance(op, Deliver):
        return op.space in tiled
    if isinstance(op, Update):
        return (
            not op.space.ends
            and op.subgroup is None
            and op.touches_only(ex.OWN)
            and all(_is_owned(op, x) for x in op.stores)
        )
    if isinstance(op, FusedLoop):
        return all(_is_owned(op, x) for stage in op.stages for x in stage.stores)
    return isinstance(op, ListSpikes | EmitSpikes | DrawSpikes | Sum)


def _accesses(op: Op, serial: bool) -> list[_Access]:
    if isinstance(op, ListSpikes):
        return [_Access(op.event.flags, False, "owner")]
    return [
        _Access(
            x.value,
            x in stage.stores,
            "first" if serial else "owner" if _is_owned(op, x) else "all",
        )
        for stage in unfused([op])
        for x in (*stage.loads(), *stage.stores)
    ]


def _collide(a: _Access, b: _Access) -> bool:
    return a.array is b.array and (a.writes or b.writes) and a.by != b.by


def count_shares(sharing: Sharing, n_threads: int) -> int:
    """Into how many parts it may pay to cut the network as it is now."""
    work = sum(cost * len(space.group) for space, cost in sharing.costs)
    return max(1, min(int(work / _PER_SHARE), n_threads, MOST_THREADS))


class Pacer:
    """Chooses the number of threads for each stretch of a run, by what has lately been quickest.

    Threads that wait for each other lose on a busy machine, and nothing but a clock can tell.
    """

    def __init__(self, n_shares: int) -> None:
        self._choices = sorted({max(n_shares >> k, 1) for k in range(n_shares.bit_length())})
        self._best, self._seconds_a_step = 1, 0.0
        self._tries = self._wait = 0
        self._patience = 1

    def next_stretch(self) -> tuple[int, float]:
        """The threads to use, and for how many seconds."""
        others = [n for n in reversed(self._choices) if n != self._best]
        if others and not self._seconds_a_step:
            return self._best, _TRY
        if others and self._wait <= 0:
            return others[self._tries % len(others)], _TRY
        return self._best, STRETCH

    def note(self, n_threads: int, seconds_a_step: float) -> None:
        if n_threads == self._best:
            has_slowed = n_threads > 1 and seconds_a_step > 1.5 * self._seconds_a_step
            self._seconds_a_step, self._wait = seconds_a_step, 0 if has_slowed else self._wait - 1
            return
        self._tries += 1
        if seconds_a_step < self._seconds_a_step:
            self._best, self._seconds_a_step, self._patience = n_threads, seconds_a_step, 1
        else:
            self._patience = min(2 * self._patience, _MOST_STRETCHES_UNTRIED)
        self._wait = self._patience
