"""Write plans as C++. Loops come from the templates; this writes the statements inside them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from itertools import count
from types import SimpleNamespace
from typing import Any

import jinja2
import numpy as np

from . import expr as ex
from .expr import Node
from .plan import Array, Collect, Deliver, Emit, Gather, Op, Plan, Sample, Sweep, Tap, Update
from .wiring import CHUNK

# How many vectors of eight trials a batch can have.
BATCH_WIDTHS = (2, 4, 6, 8)

_INFIX = ex.COMPARISONS | {"+", "-", "*", "/"}
_HELPERS = {name: name for name in ("both", "either", "negate", "neg", "number", "clip")}
_HELPERS["select"] = "pick"
# What an argument is, by its role. Others are int64 numbers.
_POINTERS = dict.fromkeys(
    ("starts", "slots", "rows", "delays", "transit", "chosen", "pre", "post"), "const int32_t*"
) | {
    "others": "const Index*",
    "input": "const uint8_t*",
    "seeds": "const uint64_t*",
    "target": "const int64_t*",
    "constants": "const double*",
    "samples": "double*",
}


class Scope:
    """A block of C++ in which each expression is computed once. `read` spells a load."""

    def __init__(
        self, program: Program, read: Callable[[Node], str], parent: Scope | None = None
    ) -> None:
        self.program, self.read = program, read
        self.names: dict[Node, str] = dict(parent.names) if parent else {}
        self.lines: list[str] = []
        self.step, self.draw = "double(step)", "0.0"

    def value(self, x: Node) -> str:
        if x.op == "index":
            return "0" if x is ex.SHARED else x.value
        if x not in self.names:
            text = self.spell(x) if x.leaves else self.program.invariant(x)
            self.names[x] = self.declare(text)
        return self.names[x]

    def declare(self, text: str) -> str:
        name = self.program.fresh("e")
        self.lines.append(f"const auto {name} = {text};")
        return name

    def hoist(self, roots: Iterable[Node], wanted: Callable[[Node], bool]) -> Scope:
        """Compute here the largest parts of `roots` that are wanted."""
        for x in ex.walk(roots, stop=wanted):
            if wanted(x):
                self.value(x)
        return self

    def spell(self, x: Node) -> str:
        if x.op == "load":
            return self.read(x)
        if x.op == "step":
            return self.step
        if x.op == "decay":
            return f"{self.program.decay_table(x)}({self.value(x.args[0])})"
        return self.program.operation(x, [self.value(arg) for arg in x.args], self.draw)

    def position(self, place: Node) -> str:
        index = self.value(place.index)
        return index if place.index.op == "index" else f"int64_t({index})"


class Program:
    """A plan's C++ names, and the arguments that its kernel expects.

    `arguments` lists an (owner, role) for each int64 or pointer to pass, and `constants` the
    functions that give the numbers. Both are complete once the source is written.
    """

    def __init__(self, plan: Plan, batch: bool) -> None:
        self.plan, self.batch = plan, batch
        self.name = "batch" if batch else "single"
        self.arguments: dict[tuple[Any, str], str] = {}
        self.fields: list[str] = []
        self.constants: list[Callable[[], float]] = []
        self.invariants: list[str] = []
        self._members: dict[Any, str] = {}
        self._numbers = count()
        self._written = plan.written()
        self.random = any(x.op in ex.RANDOM for op in plan.ops for x in ex.walk(op.roots()))
        changed = self._written - set(plan.carried)
        self.restored = [x for x in plan.arrays() if x in changed and not x.transient]

    def fresh(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def argument(self, owner: Any, role: str) -> str:
        if (owner, role) not in self.arguments:
            kind = f"{self.type(owner)}*" if role == "data" else _POINTERS.get(role, "int64_t")
            self.arguments[owner, role] = name = self.fresh(role)
            self.fields.append(f"{kind} {name}")
        return f"args.{self.arguments[owner, role]}"

    def member(self, owner: Any) -> str:
        if owner not in self._members:
            self._members[owner] = self.fresh(type(owner).__name__.lower())
        return self._members[owner]

    @staticmethod
    def type(array: Array) -> str:
        return "uint8_t" if array.boolean else "double"

    def data(self, array: Array) -> str:
        """Each thread has its own copy of what a trial changes."""
        if array in self.restored:
            return f"{self.member(array)}.data"
        return self.argument(array, "data")

    def due(self, op: Op) -> str:
        half, step = ("ending", "(step - 1)") if op.late else ("starting", "step")
        return half if op.period == 1 else f"{half} && {step} % {self.argument(op, 'period')} == 0"

    def operation(self, x: Node, args: list[str], draw: str = "") -> str:
        if x.op in _INFIX:
            return f" {x.op} ".join(args)
        if x.op in ("true", "false"):
            return x.op
        if x.op == "literal":
            return x.value.hex()
        if x.op == "constant":
            self.constants.append(x.value)
            return f"{self.argument(None, 'constants')}[{len(self.constants) - 1}]"
        if x.op in ex.RANDOM:
            return f"random.{x.op}({', '.join([draw, *args])})"
        if x.op == "lookup":
            args = [self.data(x.value), *args]
        return f"{_HELPERS.get(x.op, x.op + '_')}({', '.join(args)})"

    def invariant(self, x: Node) -> str:
        """A member that holds what stays the same for a whole run."""
        if x not in self._members:
            text = self.operation(x, [self.invariant(arg) for arg in x.args])
            kind = "bool" if x.boolean else "double"
            self.invariants.append(f"const {kind} {self.member(x)} = {text};")
        return self._members[x]

    def decay_table(self, x: Node) -> str:
        key = x.args[1:]
        if key not in self._members:
            exponent, dt = map(self.invariant, key)
            self.invariants.append(f"const Decay {self.member(key)}{{{exponent}, {dt}}};")
        return self._members[key]

    def _prologue(self, op: Op, pointers: dict[Array, str], before: list[str]) -> Scope:
        """Before a loop: name the arrays, and do what is the same for all elements."""
        for x in (*op.loads(), *op.stores):
            self._pointer(x.value, pointers, before)
        scope = Scope(self, lambda x: f"get({pointers[x.value]}, 0)")
        if op.late:
            scope.step = "double(step - 1)"
        before += scope.hoist(op.roots(), ex.is_uniform).lines
        return scope

    def _pointer(self, array: Array, pointers: dict[Array, str], before: list[str]) -> str:
        if array not in pointers:
            pointers[array] = self.fresh("p")
            before.append(f"{self.type(array)}* const {pointers[array]} = {self.data(array)};")
        return pointers[array]

    def loop(self, op: Update | Deliver | Sample) -> SimpleNamespace:
        """The statements of an operation that takes one element at a time."""
        pointers: dict[Array, str] = {}
        before: list[str] = []
        scope = self._prologue(op, pointers, before)

        def read(x: Node) -> str:
            return f"get({pointers[x.value]}, {scope.position(x)})"

        scope = outer = Scope(self, read, scope)
        sender = op.pathway.sender if isinstance(op, Deliver) else None
        if sender:
            changed = op.writes()

            def of_sender(leaf: Node) -> bool:
                return leaf.index is sender and leaf.value not in changed

            outer.hoist(op.roots(), lambda x: x.op != "index" and x.depends_only_on(of_sender))
        scope = Scope(self, read, outer)
        # Brian2 reads everything before it writes anything.
        stores = [(at, scope.position(at), scope.value(x)) for at, x in op.stores.items()]
        for at, position, value in stores:
            lines = before if at.index is ex.SHARED else scope.lines
            lines.append(f"put({pointers[at.value]}, {position}, {value});")
        for name, x in op.values.items() if isinstance(op, Sample) else ():
            value = scope.value(x)
            scope.lines.append(f"{self.argument((op, name), 'samples')}[row + k] = {value};")
        return SimpleNamespace(
            before=before,
            per_sender=outer.lines,
            lines=scope.lines,
            uses_sender=any(x.index is sender for x in op.loads()),
            by_synapse=[name for at, name in pointers.items() if at.synaptic and not at.boolean],
        )

    def sweep(self, op: Sweep, batch: bool) -> SimpleNamespace:
        """The statements of a pass, which keeps each array's present elements in a local."""
        pointers: dict[Array, str] = {}
        before: list[str] = []
        locals_: dict[Array, SimpleNamespace] = {}
        loads: list[SimpleNamespace] = []

        def name(array: Array) -> str:
            if array not in locals_:
                locals_[array] = SimpleNamespace(
                    name=self.fresh("x"),
                    pointer=self._pointer(array, pointers, before),
                    boolean=array.boolean,
                    transient=array.transient,
                    type="Mask" if array.boolean else "Vec",
                )
                loads.append(locals_[array])
            return locals_[array].name

        # Loading late and storing early leaves the most registers free.
        stages = []
        last_writer = {at.value: stage for stage in op.stages for at in stage.stores}
        for source in op.stages:
            stage = self._stage(source, batch, pointers, before, name)
            stage.loads, stage.stores = loads[:], []
            loads.clear()
            for array, local in locals_.items():
                if last_writer.get(array) is source and not array.transient:
                    stage.stores.append(local)
            stages.append(stage)
        ends = [k + 1 for k, stage in enumerate(stages) if stage.gather]
        runs = [stages[start:stop] for start, stop in zip([0, *ends], [*ends, None], strict=True)]
        return SimpleNamespace(before=before, stages=stages, runs=runs)

    def _stage(
        self,
        op: Update | Gather,
        batch: bool,
        pointers: dict[Array, str],
        before: list[str],
        local: Callable[[Array], str],
    ) -> SimpleNamespace:
        outside = self._prologue(op, pointers, before)
        stage = SimpleNamespace(due=outside.declare(self.due(op)), gather=isinstance(op, Gather))
        before.append(outside.lines[-1])
        positions, lane = {ex.OWN: "own"}, "[u]" if batch else ""
        if isinstance(op, Gather):
            way = op.pathway
            positions = {ex.OWN: "k", way.sender: "sender", way.receiver: "own"}
            stage.flags = self._pointer(way.event.flags, pointers, before)
            for role in ("starts", "others"):
                setattr(stage, role, outside.declare(self.argument(way, role)))
                before.append(outside.lines[-1])

        def in_all_lanes(leaf: Node) -> bool:
            return batch and leaf.value not in self._written

        def read(x: Node) -> str:
            if in_all_lanes(x):
                return f"get({pointers[x.value]}, {positions[x.index]})"
            return local(x.value) + lane

        shared = Scope(self, read, outside)
        shared.hoist(op.roots(), lambda x: x.op != "index" and x.depends_only_on(in_all_lanes))
        scope = Scope(self, read, shared)
        scope.draw = "Vec(0.0)"
        for at, value in [(at, scope.value(x)) for at, x in op.stores.items()]:
            if at.index is ex.SHARED:
                before.append(f"if ({stage.due}) put({pointers[at.value]}, 0, {value});")
                continue
            target = local(at.value) + lane
            new = f"pick(arrived, {value}, {target})" if stage.gather else value
            scope.lines.append(f"{target} = {new};")
        stage.shared_lines, stage.lines = shared.lines, scope.lines
        return stage


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "cpp"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for kind in (Collect, Deliver, Emit, Sample, Sweep, Tap, Update):
        environment.tests[kind.__name__.lower()] = lambda op, kind=kind: isinstance(op, kind)
    return environment.get_template("kernel.cpp.j2")


def write_source(programs: list[Program], index_dtype: np.dtype) -> str:
    """One C++ file with the kernels of all `programs`."""
    return _template().render(
        programs=programs,
        index_type=f"{index_dtype.name}_t",
        chunk=CHUNK,
        widths=BATCH_WIDTHS,
        random=any(program.random for program in programs),
    )
