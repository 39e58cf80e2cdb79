"""Write the statements inside each kind of loop as C++."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import expr as ex
from .expr import Node
from .plan import Array, Deliver, DrawSpikes, FusedLoop, Gather, MonitorStates, Op, Sum, Update

if TYPE_CHECKING:
    from .codegen import Program


@dataclass(frozen=True)
class Spelling:
    """How one kind of loop writes a load, the step, the present element and the trial's seed."""

    load: Callable[[Node, Scope], str]
    step: str
    element: str = "own"
    seed: str = "{seeds}[0]"


class Scope:
    """A block of C++ in which each expression is computed once."""

    def __init__(self, program: Program, spelling: Spelling, outer: Scope | None = None) -> None:
        self.program, self.spelling = program, spelling
        self.names: dict[Any, str] = dict(outer.names) if outer else {}
        self.lines: list[str] = []

    def value(self, x: Node) -> str:
        if x.op == "index":
            return "0" if x is ex.SHARED else x.value
        if x not in self.names:
            self.names[x] = self.declare(self._spell(x) if x.leaves else self.program.invariant(x))
        return self.names[x]

    def declare(self, text: str) -> str:
        name = self.program.fresh("e")
        self.lines.append(f"const auto {name} = {text};")
        return name

    def hoist(self, roots: Iterable[Node], wanted: Callable[[Node], bool]) -> None:
        """Compute here the largest parts of `roots` that are wanted."""
        for x in ex.walk(roots, stop=wanted):
            if x.op != "index" and wanted(x):
                self.value(x)

    def position(self, place: Node) -> str:
        index = self.value(place.index)
        return index if place.index.op == "index" else f"int64_t({index})"

    def stream(self, draw: ex.Draw) -> str:
        """What a draw's random numbers in this step follow from."""
        if draw not in self.names:
            seed = self.spelling.seed.format(seeds=self.program.argument(None, "seeds"))
            self.names[draw] = self.declare(f"stream({seed}, {draw.number}, {self.spelling.step})")
        return self.names[draw]

    def _spell(self, x: Node) -> str:
        if x.op == "load":
            return self.spelling.load(x, self)
        if x.op == "step":
            return f"double({self.spelling.step})"
        args = [self.value(arg) for arg in x.args]
        if x.op in ex.DRAWS:
            element = self.spelling.element if x.args[0] is ex.OWN else args[0]
            source = f"{self.stream(x.value)}, {element}"
            args[0] = source if x.op == "binomial" else f"bits({source})"
        return self.program.operation(x, args)


class _Code:
    """What comes before any loop: pointers, and values that all elements share."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.before: list[str] = []
        self.pointers: dict[Array, str] = {}

    def pointer(self, array: Array) -> str:
        if array not in self.pointers:
            self.pointers[array] = name = self.program.fresh("p")
            self.before.append(f"auto* const {name} = {self.program.argument(array, 'data')};")
        return self.pointers[array]

    def address(self, place: Node, scope: Scope) -> str:
        position = scope.position(place)
        if place.value in self.program.plan.in_lanes:
            position = f"{position} * LANES + lane"
        return f"{self.pointer(place.value)}, {position}"

    def one_at_a_time(self, op: Op) -> Spelling:
        seed = "{seeds}[lane]" if self.program.batch else "{seeds}[0]"
        step = "(at.number - 1)" if op.late else "at.number"
        return Spelling(lambda x, scope: f"get({self.address(x, scope)})", step, seed=seed)

    def prologue(self, op: Op, wanted: Callable[[Node], bool] = ex.is_uniform) -> Scope:
        scope = Scope(self.program, self.one_at_a_time(op))
        scope.lines = self.before
        scope.hoist(op.roots(), wanted)
        for x in ex.walk(op.roots()):
            if x.op in ex.DRAWS and not self.program.batch:
                scope.stream(x.value)
        return scope

    def statements(self, op: Op, outer: Scope, terms: Mapping[Node, Node] = {}) -> Scope:
        """Brian2 reads everything before it writes anything. `terms` are added to their places."""
        scope = Scope(self.program, outer.spelling, outer)
        for x in op.calls:
            scope.value(x)
        stores = [
            (at, self.address(at, scope), scope.value(terms.get(at, x)))
            for at, x in op.stores.items()
        ]
        for at, address, value in stores:
            lines = self.before if at.index is ex.SHARED else scope.lines
            lines.append(f"{'add' if at in terms else 'put'}({address}, {value});")
        return scope


class ScalarCode(_Code):
    """The statements of an update or a monitor that takes one element at a time."""

    def __init__(self, program: Program, op: Any) -> None:
        super().__init__(program)
        scope = self.statements(op, self.prologue(op))
        for x in getattr(op, "values", {}).values():
            scope.lines.append(f"*out++ = {scope.value(x)};")
        self.lines = scope.lines
        indices = {x.index for x in (*op.loads(), *op.stores)}
        self.ends = [end.value for end in ex.ENDS if end in indices]
        self.uses_slots = op.space.ends is not None and ex.OWN in indices
        is_per_trial = isinstance(op, MonitorStates) or op.writes() & program.plan.in_lanes
        self.in_lanes = program.batch and is_per_trial


class DrawCode(_Code):
    """The arguments for drawing Poisson spikes."""

    def __init__(self, program: Program, op: DrawSpikes) -> None:
        super().__init__(program)
        scope = self.prologue(op)
        self.stream, self.chance, self.chances = scope.stream(op.draw), "0.0", "nullptr"
        if ex.is_uniform(op.chance):
            self.chance = scope.value(op.chance)
        else:
            self.chances = self.pointer(op.chance.value)


def is_of_neuron(op: Op, end: Node) -> Callable[[Node], bool]:
    """Tells the nodes that are the same for all synapses of one neuron at `end`."""
    indices, changed = (end, ex.SHARED), op.writes()
    return lambda x: (
        ex.is_uniform(x)
        or (
            x.op != "index"
            and x.depends_only_on(lambda at: at.index in indices and at.value not in changed)
        )
    )


def per_synapse(op: Deliver) -> list[Node]:
    """What a delivery computes anew for each synapse."""
    is_shared = is_of_neuron(op, op.pathway.sender)
    nodes = ex.walk([*op.roots(), *op.stores], stop=is_shared)
    return [x for x in nodes if x.op != "index" and not is_shared(x)]


def increments(op: Deliver) -> dict[Node, Node]:
    """The receiver's variables to which a term is added, and which are not read otherwise."""
    nodes, found = list(ex.walk(op.roots())), {}
    for place, x in op.stores.items():
        if place.index is op.pathway.receiver and x.op in ("+", "-") and x.args[0] is place:
            uses = sum(y.args.count(place) + y.args.count(x) for y in nodes)
            if uses + sum(y in (place, x) for y in op.stores.values()) == 2:
                found[place] = x.args[1] if x.op == "+" else ex.node("neg", x.args[1])
    return found


class DeliveryCode(_Code):
    """The statements for one synapse and, where they allow it, for a vector of them."""

    def __init__(self, program: Program, op: Deliver) -> None:
        super().__init__(program)
        way, shared = op.pathway, self.prologue(op)
        of_sender = Scope(program, shared.spelling, shared)
        of_sender.hoist(op.roots(), is_of_neuron(op, op.pathway.sender))
        self.per_sender = of_sender.lines
        self.lines = self.statements(op, of_sender).lines
        self.vector_lines = []
        if way in program.vectorised:
            self.vector_lines = self.statements(op, of_sender, increments(op)).lines
        self.by_synapse = [
            name for x, name in self.pointers.items() if x.space is op.space and not x.boolean
        ]
        uses_own = any(x.index is ex.OWN for x in (*op.loads(), *op.stores))
        self.indirect = uses_own and not program.sets_order(way)
        nodes = ex.walk([*op.roots(), *op.stores])
        self.uses_sender = any(x is way.sender for x in nodes)
        self.writes_receiver = any(x.index is way.receiver for x in op.stores)


class SumCode(_Code):
    """The `term` of a sum, for one synapse of each of eight neurons."""

    def __init__(self, program: Program, op: Sum) -> None:
        super().__init__(program)
        ((total, x),), shared = op.stores.items(), self.prologue(op)
        self.total = self.pointer(total.value)
        of_neurons = Scope(program, shared.spelling, shared)
        of_neurons.hoist([x.args[1]], is_of_neuron(op, op.end))
        scope = Scope(program, shared.spelling, of_neurons)
        self.term = scope.value(x.args[1])
        self.per_neuron, self.lines = of_neurons.lines, scope.lines
        self.other = (ex.PRE if op.end is ex.POST else ex.POST).value
        uses_own = any(at.index is ex.OWN for at in op.loads())
        self.indirect = uses_own and op is not program.ordering_sums.get(op.synapses)


@dataclass
class Local:
    """A variable that holds an array's present elements in a loop, and when it is `stored`."""

    type: str
    name: str
    address: str
    first_value: str
    stored: str


@dataclass
class Stage:
    """One operation in a loop. `shared_lines` compute what all trials of a batch share."""

    due: str
    loads: list[Local] = field(default_factory=list)
    shared_lines: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    stores: list[Local] = field(default_factory=list)
    # For a gather: the names of the senders' "flags", and of the "starts" and "others" of rows.
    gather: dict[str, str] = field(default_factory=dict)


class VectorCode(_Code):
    """The statements of a fused loop. Loading late and storing early leaves most registers free."""

    def __init__(self, program: Program, loop: FusedLoop) -> None:
        super().__init__(program)
        self._loop, self._vector = loop, "[u]" if program.batch else ""
        self._locals: dict[Array, Local] = {}
        self._dues: dict[str, str] = {}
        self._last_writers = {array: op for op in loop.stages for array in op.writes()}
        # A batch takes long formulas stage by stage, so that those of its vectors can overlap.
        gathers = any(isinstance(op, Gather) for op in loop.stages)
        self.is_long = ex.is_costly(loop.roots()) and not gathers
        self.stages: list[Stage] = []
        # The stages up to and including each gather.
        self.runs: list[list[Stage]] = [[]]
        for op in loop.stages:
            self._add(op)
            self.runs[-1].append(self.stages[-1])
            if isinstance(op, Gather):
                self.runs.append([])

    @property
    def is_due(self) -> str:
        return " || ".join(dict.fromkeys(self.program.due(op) for op in self._loop.stages))

    def _flag(self, condition: str) -> str:
        if condition not in self._dues:
            self._dues[condition] = name = self.program.fresh("due")
            self.before.append(f"const bool {name} = {condition};")
        return self._dues[condition]

    def _type_and_address(self, array: Array, position: str) -> tuple[str, str]:
        if self.program.batch:
            position = f"8 * (K * {position} + u)"
        if array.boolean:
            return "Mask", f"{self.pointer(array)} + uint64_t({position}) / 8"
        return "Vec", f"{self.pointer(array)} + {position}"

    def _local(self, array: Array) -> Local:
        if array not in self._locals:
            kind, address = self._type_and_address(array, "own")
            stored = self._when_stored_afresh(array)
            first_value = f"{kind}(false)" if stored else f"{kind}::load({address})"
            name = self.program.fresh("x")
            self._locals[array] = Local(kind, name, address, first_value, stored or "true")
            self.stages[-1].loads.append(self._locals[array])
        return self._locals[array]

    def _when_stored_afresh(self, array: Array) -> str | None:
        """For an array that the loop sets before it reads it, when that needs storing."""
        program, plan = self.program, self.program.plan
        first, *others = (op for op in self._loop.stages if array in op.reads() | op.writes())
        if array in first.reads() or any(program.due(op) != program.due(first) for op in others):
            return None
        elsewhere = (op for op in (*plan.setup, *plan.ops, *plan.finish) if op is not self._loop)
        if first.late or first.period > 1 or any(array in op.reads() for op in elsewhere):
            return self._flag(program.due(first))
        return self._flag("at.last") if array in plan.kept else "false"

    def _is_for_all_trials(self, x: Node) -> bool:
        in_lanes = self.program.plan.in_lanes
        return self.program.batch and all(
            leaf is ex.STEP or (leaf.op == "load" and leaf.value not in in_lanes)
            for leaf in x.leaves
        )

    def _add(self, op: Update | Gather) -> None:
        program = self.program
        outside = self.prologue(
            op, lambda x: ex.is_uniform(x) and (self._is_for_all_trials(x) or not program.batch)
        )
        self.stages.append(stage := Stage(self._flag(program.due(op))))
        if isinstance(op, Update) and op.spares is not None:
            start, stop = (outside.declare(program.argument(op, x)) for x in ("start", "stop"))
            stage.due += f" && own + 8 > {start} && own < {stop}"
        positions = {ex.OWN: "own", ex.SHARED: "0"}
        if isinstance(op, Gather):
            way = op.pathway
            positions |= {ex.OWN: "k", way.sender: "sender", way.receiver: "own"}
            stage.gather["flags"] = self.pointer(way.event.flags)
            for role in ("starts", "others"):
                stage.gather[role] = outside.declare(program.argument(way, role))

        def load(x: Node, scope: Scope) -> str:
            position = positions[x.index]
            if self._is_for_all_trials(x):
                return f"get({self.pointer(x.value)}, {position})"
            if position == "own":
                return self._local(x.value).name + self._vector
            return "{}::load({})".format(*self._type_and_address(x.value, position))

        spelling = Spelling(load, outside.spelling.step, "Neighbours{own}")
        if program.batch:
            spelling = Spelling(load, spelling.step, "own", "Bits::load({seeds} + 8 * u)")
        shared = Scope(program, spelling, outside)
        shared.hoist(op.roots(), self._is_for_all_trials)
        scope = Scope(program, spelling, shared)
        values = {place: self._new_value(op, place, scope) for place in op.stores}
        for place, value in values.items():
            local = self._local(place.value)
            scope.lines.append(f"{local.name}{self._vector} = {value};")
            if op is self._last_writers[place.value]:
                stage.stores.append(local)
        stage.shared_lines, stage.lines = shared.lines, scope.lines

    def _new_value(self, op: Update | Gather, place: Node, scope: Scope) -> str:
        x = op.stores[place]
        if not isinstance(op, Gather):
            return scope.value(x)
        old = scope.value(place)
        if x.op in ("+", "-") and x.args[0] is place:
            term = scope.value(x.args[1])
            return f"add_where_(arrived, {old}, {term if x.op == '+' else f'neg_({term})'})"
        return f"select_(arrived, {scope.value(x)}, {old})"
