"""A network as arrays and the operations that one time step applies to them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from .expr import OWN, POST, RANDOM, SHARED, Node, load, walk


class Unsupported(Exception):
    """The network needs plain Brian2; the message says why."""


@dataclass(eq=False)
class Space:
    """The elements of a group of neurons or, if it has `ends`, of synapses."""

    group: Any
    ends: tuple[Space, Space] | None = None
    # Synapses are stored in the order of the first of these.
    pathways: list[Pathway] = field(default_factory=list)


@dataclass(eq=False)
class Array:
    """One value for each element of `space`, or of `variable` where there is no space.

    Without a Brian2 `variable` it starts at zero. Booleans are stored as bits.
    """

    space: Space | None
    variable: Any = None
    boolean: bool = False
    # Whether it is set and used within one pass, and so needs no storing.
    transient: bool = False

    @property
    def synaptic(self) -> bool:
        return self.space is not None and self.space.ends is not None


@dataclass(eq=False)
class Event:
    """The neurons of `space` that last had an event: as flags, and as a sorted list."""

    space: Space
    flags: Array

    @property
    def happened(self) -> Node:
        return load(self.flags, OWN)


@dataclass(eq=False)
class Pathway:
    """The way from an event to the synapses that it triggers."""

    runner: Any
    synapses: Space
    event: Event
    sender: Node
    receiver: Node
    delayed: bool


@dataclass(eq=False, kw_only=True)
class Op:
    """Part of a step: evaluates all of `stores`, then stores them."""

    stores: dict[Node, Node] = field(default_factory=dict)
    period: int = 1
    # Whether it belongs to the end of the step before.
    late: bool = False

    def roots(self) -> list[Node]:
        return [*self.stores.values(), *(place.index for place in self.stores)]

    def loads(self) -> list[Node]:
        return [x for x in walk(self.roots()) if x.op == "load"]

    def reads(self) -> set[Any]:
        return {x.value for x in self.loads()}

    def writes(self) -> set[Any]:
        return {place.value for place in self.stores}

    def rewritten(self, rewrite: Callable[[Node], Node]) -> Self:
        return replace(self, stores={place: rewrite(x) for place, x in self.stores.items()})


@dataclass(eq=False)
class Update(Op):
    """Applies to each element of a space in turn, or to those that had `event`."""

    space: Space
    event: Event | None = None

    def reads(self) -> set[Any]:
        return super().reads() | ({self.event} if self.event else set())

    @property
    def elementwise(self) -> bool:
        """Whether elements are independent, so that a vector can take several."""
        return self.event is None and all(
            x.index is OWN or (x.index is SHARED and x.value.space is None)
            for x in (*self.loads(), *self.stores)
        )


@dataclass(eq=False)
class Deliver(Op):
    """Applies to the synapses that spikes reach in this step, in Brian2's order."""

    pathway: Pathway

    @property
    def space(self) -> Space:
        return self.pathway.synapses

    def reads(self) -> set[Any]:
        return super().reads() | {self.pathway.event, self.pathway.event.flags}

    @property
    def may_pad(self) -> bool:
        """Whether extra synapses that reach spare neurons are harmless."""
        contained = all(place.index in (OWN, self.pathway.receiver) for place in self.stores)
        return contained and not any(x.op in RANDOM for x in walk(self.roots()))


@dataclass(eq=False)
class Gather(Op):
    """A `Deliver` seen from its receivers."""

    pathway: Pathway
    elementwise = True

    @property
    def space(self) -> Space:
        ends = self.pathway.synapses.ends
        assert ends is not None
        return ends[self.pathway.receiver is POST]

    def reads(self) -> set[Any]:
        return super().reads() | self.writes() | {self.pathway.event.flags}


@dataclass(eq=False)
class Collect(Op):
    """Lists the neurons whose event flag is set or, in a batch, takes the `pending` flags."""

    event: Event
    pending: Array | None = None

    def reads(self) -> set[Any]:
        return {self.pending or self.event.flags}

    def writes(self) -> set[Any]:
        return {self.event, self.event.flags}


@dataclass(eq=False)
class Emit(Op):
    """Sets an event's flags from the trial's input or, with a `generator`, from its spikes."""

    event: Event
    generator: Any = None

    def writes(self) -> set[Any]:
        return {self.event.flags}


@dataclass(eq=False)
class Tap(Op):
    """Records the events of `group`, for a `monitor` or else for the run's own record."""

    event: Event
    group: Any
    monitor: Any = None

    def reads(self) -> set[Any]:
        return {self.event, self.event.flags}


@dataclass(eq=False)
class Sample(Op):
    """Records `values`, by name, for the elements that a state monitor chose."""

    space: Space
    monitor: Any
    values: dict[str, Node]

    def roots(self) -> list[Node]:
        return list(self.values.values())

    def rewritten(self, rewrite: Callable[[Node], Node]) -> Self:
        return replace(self, values={name: rewrite(x) for name, x in self.values.items()})


@dataclass(eq=False)
class Sweep(Op):
    """Elementwise operations on one space, applied in a single pass."""

    space: Space
    stages: list[Any]

    def roots(self) -> list[Node]:
        return [x for stage in self.stages for x in stage.roots()]

    def reads(self) -> set[Any]:
        return set().union(*(stage.reads() for stage in self.stages))

    def writes(self) -> set[Any]:
        return set().union(*(stage.writes() for stage in self.stages))


@dataclass(eq=False)
class Plan:
    """`setup` runs once, `ops` in every step of length `dt`; `clocks` are by period in steps."""

    ops: list[Op]
    clocks: dict[int, Any]
    dt: Node
    carried: list[Array]
    setup: list[Op] = field(default_factory=list)

    def written(self) -> set[Any]:
        return set().union(*(op.writes() for op in self.ops))

    def arrays(self) -> list[Array]:
        """All arrays in use, in a repeatable order."""
        found = list(self.carried)
        for op in unfused([*self.setup, *self.ops]):
            nodes = walk([*op.roots(), *op.stores])
            found += [x.value for x in nodes if x.op in ("load", "lookup")]
            if isinstance(op, Collect):
                found += [op.event.flags, op.pending or op.event.flags]
        return list(dict.fromkeys(found))

    def spaces(self) -> list[Space]:
        found = [array.space for array in self.arrays()]
        for op in unfused([*self.setup, *self.ops]):
            found.append(op.pathway.synapses if hasattr(op, "pathway") else vars(op).get("space"))
        found += [end for space in found if space and space.ends for end in space.ends]
        return [space for space in dict.fromkeys(found) if space]

    def each(self, kind: type) -> Iterator[Any]:
        return (op for op in unfused(self.ops) if isinstance(op, kind))


def unfused(ops: list[Op]) -> Iterator[Op]:
    for op in ops:
        yield from op.stages if isinstance(op, Sweep) else [op]
