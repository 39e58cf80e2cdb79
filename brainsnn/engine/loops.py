"""Write the statements inside each kind of loop as C++."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from . import expr as ex
from .expr import Node
from .plan import Array, Deliver, Gather, Op, Sample, Sweep, Update

if TYPE_CHECKING:
    from .codegen import Program

_PAIRED_CALLS = {"neg": "neg", "clip": "clip", "number": "number", "select": "pick"}


class Scope:
    """A block of C++ in which each expression is computed once. `read` spells a load."""

    def __init__(self, program: Program, read: Callable[[Node], str], outer: Scope | None) -> None:
        self.program, self.read = program, read
        self.names: dict[Node, str] = dict(outer.names) if outer else {}
        self.lines: list[str] = []
        self.step, self.draw, self.paired = "double(step)", "0.0", False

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

    def _spell(self, x: Node) -> str:
        if x.op == "load":
            return self.read(x)
        if x.op == "step":
            return self.step
        if x.op == "decay":
            return f"{self.program.decay_table(x)}({self.value(x.args[0])})"
        x = self._as_one_instruction(x)
        args = [self.value(arg) for arg in x.args]
        if self.paired and x.op in _PAIRED_CALLS:
            return f"paired::{_PAIRED_CALLS[x.op]}({', '.join(args)})"
        return self.program.operation(x, args, self.draw)

    def _as_one_instruction(self, x: Node) -> Node:
        """Operations on masks are what limits a pass, and compilers don't merge them."""
        if x.op == "both":
            for mask, other in (x.args[::-1], x.args):
                if other.op == "negate":
                    return ex.node("without", mask, *other.args)
                if other.op in ex.COMPARISONS and other not in self.names and mask.op != "negate":
                    return ex.node(f"both{other.op}", mask, *other.args)
        return x


class _Body:
    """What comes before any loop: pointers, and values that all elements share."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.before: list[str] = []
        self.pointers: dict[Array, str] = {}

    def pointer(self, array: Array) -> str:
        if array not in self.pointers:
            self.pointers[array] = name = self.program.fresh("p")
            self.before.append(
                f"{self.program.type(array)}* const {name} = {self.program.data(array)};"
            )
        return self.pointers[array]

    def prologue(self, op: Op) -> Scope:
        scope = Scope(self.program, lambda x: f"get({self.pointer(x.value)}, 0)", None)
        scope.lines, scope.step = self.before, "double(step - 1)" if op.late else scope.step
        scope.hoist(op.roots(), ex.is_uniform)
        return scope


class Loop(_Body):
    """The statements of an operation that takes one element, or two synapses, at a time."""

    def __init__(self, program: Program, op: Update | Deliver | Sample) -> None:
        super().__init__(program)
        outer = Scope(program, self._read, self.prologue(op))
        self._scope = outer
        if isinstance(op, Deliver):
            sender, changed = op.pathway.sender, op.writes()

            def is_of_sender(leaf: Node) -> bool:
                return leaf.index in (sender, ex.SHARED) and leaf.value not in changed

            outer.hoist(op.roots(), lambda x: x.depends_only_on(is_of_sender))
            self.uses_sender = any(x.index is sender for x in op.loads())
            self.paired_lines = self._paired(op, outer)
        self.per_sender = outer.lines
        self._scope = scope = Scope(program, self._read, outer)
        # Brian2 reads everything before it writes anything.
        stores = [(at, scope.position(at), scope.value(x)) for at, x in op.stores.items()]
        for at, position, value in stores:
            line = f"put({self.pointer(at.value)}, {position}, {value});"
            (self.before if at.index is ex.SHARED else scope.lines).append(line)
        for name, x in op.values.items() if isinstance(op, Sample) else ():
            value = scope.value(x)
            scope.lines.append(f"{program.argument((op, name), 'samples')}[row + k] = {value};")
        self.lines = scope.lines
        self.by_synapse = [
            name for x, name in self.pointers.items() if x.synaptic and not x.boolean
        ]

    def _read(self, x: Node) -> str:
        return f"get({self.pointer(x.value)}, {self._scope.position(x)})"

    def _paired(self, op: Deliver, outer: Scope) -> list[str]:
        """The statements for two synapses at once, if they are plain arithmetic."""
        way = op.pathway
        own = "own" if way is op.space.pathways[0] else "own, own2"
        positions = {ex.OWN: own, way.receiver: f"{way.receiver.value}, {way.receiver.value}2"}
        rest = ex.walk([*op.stores.values(), *op.stores], stop=outer.names.__contains__)
        for x in (x for x in rest if x not in outer.names and x.op != "index"):
            simple = x.op == "load" and x.index in positions and not x.boolean
            if not (simple or x.op in ex.INFIX or x.op in _PAIRED_CALLS):
                return []

        def at(x: Node) -> str:
            return f"{self.pointer(x.value)}, {positions[x.index]}"

        scope = Scope(self.program, lambda x: f"paired::get({at(x)})", outer)
        scope.paired = True
        stores = [f"paired::put({at(place)}, {scope.value(x)});" for place, x in op.stores.items()]
        return scope.lines + stores


@dataclass
class Local:
    """A variable that holds an array's present elements during a pass."""

    type: str
    name: str
    address: str
    first_value: str


@dataclass
class Stage:
    """One operation in a pass. `shared_lines` compute what all trials of a batch share."""

    due: str
    loads: list[Local] = field(default_factory=list)
    shared_lines: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    stores: list[Local] = field(default_factory=list)
    # For a gather: the names of the senders' "flags", and of the "starts" and "others" of rows.
    gather: dict[str, str] = field(default_factory=dict)


class Pass(_Body):
    """The statements of a sweep. Loading late and storing early leaves the most registers free."""

    def __init__(self, program: Program, sweep: Sweep, batch: bool) -> None:
        super().__init__(program)
        self._batch, self._lane = batch, "[u]" if batch else ""
        self._locals: dict[Array, Local] = {}
        self._writers = {x: [op for op in sweep.stages if x in op.writes()] for x in sweep.writes()}
        self.stages: list[Stage] = []
        # The stages up to and including each gather.
        self.runs: list[list[Stage]] = [[]]
        for op in sweep.stages:
            self._add(op)
            self.runs[-1].append(self.stages[-1])
            if isinstance(op, Gather):
                self.runs.append([])

    def _local(self, array: Array) -> Local:
        if array not in self._locals:
            kind = "Mask" if array.boolean else "Vec"
            offsets = ("8 * (K * own + u)", "8 * own + u") if self._batch else ("own", "own / 8")
            address = f"{self.pointer(array)} + {offsets[array.boolean]}"
            first_value = f"{kind}(false)" if array.transient else f"{kind}::load({address})"
            self._locals[array] = Local(kind, self.program.fresh("x"), address, first_value)
            self.stages[-1].loads.append(self._locals[array])
        return self._locals[array]

    def _add(self, op: Update | Gather) -> None:
        program, outside = self.program, self.prologue(op)
        stage = Stage(outside.declare(program.due(op)))
        self.stages.append(stage)
        positions = {ex.OWN: "own"}
        if isinstance(op, Gather):
            way = op.pathway
            positions = {ex.OWN: "k", way.sender: "sender", way.receiver: "own"}
            stage.gather["flags"] = self.pointer(way.event.flags)
            for role in ("starts", "others"):
                stage.gather[role] = outside.declare(program.argument(way, role))

        def is_in_all_lanes(leaf: Node) -> bool:
            return self._batch and leaf.value not in program.written

        def read(x: Node) -> str:
            if is_in_all_lanes(x):
                return f"get({self.pointer(x.value)}, {positions[x.index]})"
            return self._local(x.value).name + self._lane

        shared = Scope(program, read, outside)
        shared.hoist(op.roots(), lambda x: x.depends_only_on(is_in_all_lanes))
        scope = Scope(program, read, shared)
        scope.draw = "Vec(0.0)"
        for x in op.stores.values():
            scope.value(x)
        for place, x in op.stores.items():
            self._store(op, place, x, scope)
        stage.shared_lines, stage.lines = shared.lines, scope.lines

    def _store(self, op: Update | Gather, place: Node, x: Node, scope: Scope) -> None:
        stage, array, value = self.stages[-1], place.value, scope.value(x)
        if place.index is ex.SHARED:
            self.before.append(f"if ({stage.due}) put({self.pointer(array)}, 0, {value});")
            return
        local = self._local(array)
        target = local.name + self._lane
        new = f"pick(arrived, {value}, {target})" if stage.gather else value
        scope.lines.append(f"{target} = {new};")
        if array.transient or op is not self._writers[array][-1]:
            return
        is_seldom = x.op == "select" and x.args[2] is place and len(self._writers[array]) == 1
        if is_seldom and not stage.gather:
            condition, changed = (scope.value(arg) for arg in x.args[:2])
            scope.lines.append(f"store_where({condition}, {changed}, {local.address});")
        else:
            stage.stores.append(local)
