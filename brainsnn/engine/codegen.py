"""Write plans as C++. The templates hold the loops, and `loops` writes what is inside them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any

import jinja2
import numpy as np

from . import expr as ex
from .expr import Node
from .loops import Loop, Pass
from .plan import Array, Collect, Deliver, Emit, Op, Plan, Sample, Sweep, Tap, Update
from .wiring import CHUNK

# How many vectors of eight trials a batch can have.
BATCH_WIDTHS = (2, 4, 6, 8)

_HELPERS = {name: name for name in ("both", "either", "negate", "neg", "number", "clip", "without")}
_HELPERS["select"] = "pick"
_HELPERS |= {
    f"both{test}": f"both_{name}"
    for test, name in {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}.items()
}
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
        self.written = plan.written()
        self.random = any(x.op in ex.RANDOM for op in plan.ops for x in ex.walk(op.roots()))
        changed = self.written - set(plan.carried)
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
        if x.op in ex.INFIX:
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
    environment.globals |= {"Loop": Loop, "Pass": Pass}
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
