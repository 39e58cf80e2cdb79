"""A network as arrays and the operations that one time step applies to them.

A plan holds Brian2's objects weakly, so that it never keeps a dropped network alive.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from .expr import OWN, POST, SHARED, Draw, Node, contains, load, walk


@dataclass(eq=False)
class Space:
    """The elements of a group of neurons or, if it has `ends`, of synapses."""

    group: Any
    ends: tuple[Space, Space] | None = None
    # Synapses are stored in the order of the first of these...
    pathways: list[Pathway] = field(default_factory=list)
    # ...unless something else indexes them, or Python looks at them during a run.
    keeps_order: bool = False
    # Whether its float arrays are Brian2's own, which have no room for a whole last vector.
    in_place: bool = False


@dataclass(eq=False)
class Array:
    """One value for each element of `space`, or of `variable` where there is no space.

    Without a Brian2 `variable` it starts at `fill`. Booleans are stored as bits.
    """

    space: Space | None
    variable: Any = None
    boolean: bool = False
    fill: float = 0.0

    @property
    def synaptic(self) -> bool:
        return self.space is not None and self.space.ends is not None


@dataclass(eq=False)
class Event:
    """The neurons of `space` that last had an event: as a list and, for a threshold, as flags."""

    space: Space
    flags: Array
    variable: Any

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
    # Whether any spike takes a step or more. This is found out only where it matters.
    delayed: bool = True


@dataclass(eq=False, kw_only=True)
class Op:
    """Part of a step: evaluates `calls` in order and all of `stores`, then stores them."""

    stores: dict[Node, Node] = field(default_factory=dict)
    # Calls of the user's functions, which may do more than give a value.
    calls: list[Node] = field(default_factory=list)
    period: int = 1
    # Whether it belongs to the end of the step before.
    late: bool = False

    def roots(self) -> list[Node]:
        return [*self.calls, *self.stores.values(), *(place.index for place in self.stores)]

    def loads(self) -> list[Node]:
        return [x for x in walk(self.roots()) if x.op == "load"]

    def reads(self) -> set[Any]:
        return {x.value for x in self.loads()}

    def writes(self) -> set[Any]:
        return {place.value for place in self.stores}

    def rewritten(self, rewrite: Callable[[Node], Node]) -> Self:
        stores = {place: rewrite(x) for place, x in self.stores.items()}
        return replace(self, stores=stores, calls=[rewrite(x) for x in self.calls])

    def touches_only(self, *indices: Node) -> bool:
        """Whether what it changes is written and read through one of `indices` alone."""
        written = self.writes()
        places = {*self.stores, *(x for x in self.loads() if x.value in written)}
        alone = len(places) == len(written) and all(x.index in indices for x in places)
        return alone and not self.calls

    @property
    def may_run_idle(self) -> bool:
        """Whether evaluating it for an element that it is not meant for does no harm."""
        return not contains(self.roots(), ("checked", "call"))


@dataclass(eq=False)
class Update(Op):
    """Applies to each element of a space in turn, or to those that had `event` or are in
    `subgroup`. If it `spares` the elements outside a subgroup by itself, they can be skipped."""

    space: Space
    event: Event | None = None
    subgroup: Any = None
    spares: Any = None

    def reads(self) -> set[Any]:
        return super().reads() | ({self.event} if self.event else set())

    @property
    def elementwise(self) -> bool:
        """Whether elements are independent, so that a vector can take several."""
        if self.event or self.subgroup is not None or self.calls or self.space.in_place:
            return False
        # The elements that fill up a last vector share only the constants of a real one.
        indices = [x for x in walk(self.roots()) if x.op == "checked"]
        if not all(x.depends_only_on(_is_neuron_constant) for x in indices):
            return False
        return all(x.index is OWN for x in self.stores) and all(
            x.index is OWN or (x.index is SHARED and x.value.space is None) for x in self.loads()
        )


def _is_neuron_constant(place: Node) -> bool:
    return getattr(place.value.variable, "constant", False) and not place.value.synaptic


@dataclass(eq=False)
class Deliver(Op):
    """Applies to the synapses that spikes reach in this step, in Brian2's order."""

    pathway: Pathway

    @property
    def space(self) -> Space:
        return self.pathway.synapses

    def reads(self) -> set[Any]:
        return super().reads() | {self.pathway.event}


@dataclass(eq=False)
class Gather(Op):
    """A `Deliver` seen from its receivers."""

    pathway: Pathway
    elementwise = True

    @property
    def space(self) -> Space:
        return end_of(self.pathway.synapses, self.pathway.receiver)

    def reads(self) -> set[Any]:
        return super().reads() | self.writes() | {self.pathway.event.flags}


@dataclass(eq=False)
class Sum(Op):
    """Adds a term for each of `synapses` to its neuron at `end`, for several neurons at once."""

    synapses: Space
    end: Node

    @property
    def space(self) -> Space:
        return end_of(self.synapses, self.end)


@dataclass(eq=False)
class ListSpikes(Op):
    """Lists the neurons whose event flag is set or, in a batch, takes the `pending` flags."""

    event: Event
    pending: Array | None = None

    def reads(self) -> set[Any]:
        return {self.pending or self.event.flags}

    def writes(self) -> set[Any]:
        return {self.event, self.event.flags}


@dataclass(eq=False)
class EmitSpikes(Op):
    """Takes an event from the trial's input or, with a `generator`, from its spikes."""

    event: Event
    generator: Any = None

    def writes(self) -> set[Any]:
        return {self.event, self.event.flags}


@dataclass(eq=False)
class DrawSpikes(Op):
    """Gives each neuron the event with `chance`, which is the same for all or never changes."""

    event: Event
    chance: Node
    draw: Draw

    def roots(self) -> list[Node]:
        return [self.chance]

    def writes(self) -> set[Any]:
        return {self.event}


@dataclass(eq=False, kw_only=True)
class Monitor(Op):
    """Records `values`, by name. Without a `monitor` it makes the run's own record."""

    monitor: Any = None
    values: dict[str, Node] = field(default_factory=dict)

    def roots(self) -> list[Node]:
        return [*self.calls, *self.values.values()]

    def rewritten(self, rewrite: Callable[[Node], Node]) -> Self:
        values = {name: rewrite(x) for name, x in self.values.items()}
        return replace(super().rewritten(rewrite), values=values)


@dataclass(eq=False)
class MonitorSpikes(Monitor):
    """Records the events of `group`, which may be a subgroup."""

    event: Event
    group: Any

    @property
    def space(self) -> Space:
        return self.event.space

    def reads(self) -> set[Any]:
        return super().reads() | {self.event, self.event.flags}


@dataclass(eq=False)
class MonitorStates(Monitor):
    """Records values of the elements that a state monitor chose."""

    space: Space


@dataclass(eq=False)
class CallPython(Op):
    """Hands over to an object's `run`, which may read and write all that is `exposed`."""

    obj: Any
    exposed: set[Any] = field(default_factory=set)

    def reads(self) -> set[Any]:
        return self.exposed

    writes = reads


@dataclass(eq=False)
class FusedLoop(Op):
    """Elementwise operations on one space, applied in a single loop."""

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
    """`setup` runs first, `ops` in every step of length `dt`, and `finish` last.

    The last values of `kept` are wanted, and those of `carried` also start the next trial.
    `clocks` has each clock's period in steps.
    """

    ops: list[Op]
    clocks: list[tuple[Any, int]]
    dt: Node
    kept: list[Array]
    carried: list[Array]
    setup: list[Op] = field(default_factory=list)
    finish: list[Op] = field(default_factory=list)
    # In a batch, the arrays that have a value for each trial.
    in_lanes: set[Array] = field(default_factory=set)

    def written(self) -> set[Any]:
        return set().union(*(op.writes() for op in self.ops))

    def all_ops(self) -> Iterator[Op]:
        return unfused([*self.setup, *self.ops, *self.finish])

    def arrays(self) -> list[Array]:
        """All arrays in use, in a repeatable order."""
        found = list(self.kept)
        for op in self.all_ops():
            nodes = walk([*op.roots(), *op.stores])
            found += [x.value for x in nodes if x.op in ("load", "lookup")]
            if isinstance(op, ListSpikes) and op.pending:
                found.append(op.pending)
        return list(dict.fromkeys(found + [event.flags for event in self.events()]))

    def events(self) -> list[Event]:
        found = (getattr(getattr(op, "pathway", op), "event", None) for op in self.all_ops())
        return [event for event in dict.fromkeys(found) if event]

    def spaces(self) -> list[Space]:
        found = [array.space for array in self.arrays()]
        for op in self.all_ops():
            owner = getattr(op, "pathway", op)
            found.append(getattr(owner, "synapses", vars(op).get("space")))
        for space in found:
            found.extend(space.ends if space and space.ends else ())
        return [space for space in dict.fromkeys(found) if space]

    def each(self, kind: Any) -> Iterator[Any]:
        return (op for op in unfused(self.ops) if isinstance(op, kind))

    def rewritten(self, rewrite: Callable[[Node], Node]) -> Plan:
        return replace(self, ops=[op.rewritten(rewrite) for op in self.ops])


def end_of(synapses: Space, index: Node) -> Space:
    """The group into which the index PRE or POST points."""
    assert synapses.ends is not None
    return synapses.ends[1] if index is POST else synapses.ends[0]


def unfused(ops: list[Op]) -> Iterator[Op]:
    for op in ops:
        yield from op.stages if isinstance(op, FusedLoop) else [op]
