"""Write a plan as C++. The templates hold the loops, and `loops` writes what is inside them."""

from __future__ import annotations

from itertools import count
from typing import Any

import numpy as np

from . import expr as ex
from . import loops
from .compiler import CHUNK, render
from .expr import Node
from .plan import Deliver, DrawSpikes, Op, Pathway, Plan, Sum
from .threads import share
from .traces import DECAY_STEPS

# The C++ type of each role that an argument can have, but for "data".
_TYPES = {
    **dict.fromkeys(("n", "start", "stop", "period", "dense"), "int64_t"),
    **dict.fromkeys(("starts", "slots", "chosen", "pre", "post"), "const int32_t*"),
    **dict.fromkeys(("cuts", "tiles", "function"), "const int64_t*"),
    "constants": "double*",
    "degrees": "const double*",
    "event": "const Event*",
    "generator": "const Generator*",
    "input": "const Input*",
    "others": "const Index*",
    "out_of_range": "int64_t*",
    "queue": "Queue*",
    "recorder": "Recorder*",
    "seeds": "const uint64_t*",
    "support": "const Support*",
}
_BINOMIAL_TABLE = 33
# Loading a vector's elements one by one pays from this many operations on them.
_WORTH_GATHERING = 3


class Program:
    """A plan's C++ `source`, and what its kernel expects.

    `arguments` lists an (owner, role) for each int64 or pointer to pass. The role "constants" is
    `n_constants` numbers, among which the keys of `constants` must be put at their positions.
    """

    def __init__(self, plan: Plan, index_dtype: np.dtype, batch: bool) -> None:
        self.plan, self.index_dtype, self.batch = plan, index_dtype, batch
        self.sharing = share(plan)
        self.arguments: dict[tuple[Any, str], str] = {}
        self.fields: list[str] = []
        self.constants: dict[ex.Constant, int] = {}
        self.n_constants = 0
        self.invariants: list[str] = []
        self._names: dict[Any, Any] = {}
        self._numbers = count()
        nodes = ex.walk(x for op in plan.ops for x in op.roots())
        self.draws = [x.value for x in nodes if x.op in ex.DRAWS]
        self.draws += [op.draw for op in plan.each(DrawSpikes)]
        self.is_random = any(not x.function or x.function[0].is_random for x in self.draws)
        self.constants_pointer = self.argument(None, "constants")
        self._choose_deliveries()
        # A sum reads all of its synapses in every step, so they are stored in its order.
        self.ordering_sums = {op.synapses: op for op in plan.each(Sum) if _may_order(op)}
        self.source = render("kernel.cpp.j2", p=self, loops=loops)

    def _choose_deliveries(self) -> None:
        """Find the pathways whose rows may be `padded` with synapses to spare neurons, those of
        them that are `vectorised` for neighbouring receivers, and those `gathering` any. Of
        the last, some need the receivers of a chunk to be `distinct`."""
        self.padded, self.vectorised, self.gathering, self.distinct = set(), set(), set(), set()
        for op in self.plan.each(Deliver):
            way, nodes = op.pathway, loops.per_synapse(op)
            ends = (ex.OWN, way.receiver)
            is_harmless = op.touches_only(*ends) and op.may_run_idle
            if not is_harmless or op.space.keeps_order:
                continue
            self.padded.add(way)
            loads = [x for x in nodes if x.op == "load"]
            if op.stores and all(x.index in ends and not x.boolean for x in loads):
                self.vectorised.add(way)
                if len(nodes) - len(loads) >= _WORTH_GATHERING:
                    self.gathering.add(way)
                    if {x for x in op.stores if x.index is not ex.OWN} - set(loops.increments(op)):
                        self.distinct.add(way)

    def sets_order(self, way: Pathway) -> bool:
        """Whether its synapses are stored in the order in which this pathway reads them."""
        space = way.synapses
        return way is space.pathways[0] and not (space.keeps_order or space in self.ordering_sums)

    def fresh(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def name(self, op: Op) -> str:
        if op not in self._names:
            self._names[op] = self.fresh(type(op).__name__)
        return self._names[op]

    def argument(self, owner: Any, role: str) -> str:
        if (owner, role) not in self.arguments:
            kind = _TYPES[role] if role != "data" else "uint8_t*" if owner.boolean else "double*"
            self.arguments[owner, role] = name = self.fresh(role)
            self.fields.append(f"{kind} {name}")
        return f"args.{self.arguments[owner, role]}"

    def due(self, op: Op) -> str:
        half, step = ("at.ending", "(at.number - 1)") if op.late else ("at.starting", "at.number")
        if op.period == 1:
            return half
        return f"{half} && {step} % {self.argument(op, 'period')} == 0"

    def operation(self, x: Node, args: list[str]) -> str:
        if x.op in ex.INFIX:
            return f" {x.op} ".join(args)
        if x.op == "lookup":
            args = [self.argument(x.value, "data"), *args]
        elif x.op == "checked":
            args = [self.argument(x, "out_of_range"), *args]
        elif x.op == "call":
            args = [self.argument(x.value, "function"), *args]
        elif x.op == "binomial":
            args = ["support", self._binomial_table(x), args[0]]
        elif x.op == "decay":
            return f"c[{self._decay_table(x.args[1])} + (int64_t({args[0]}) & {DECAY_STEPS - 1})]"
        elif x.op in ("randn", "poisson"):
            args = ["support", *args]
        return f"{x.op}_({', '.join(args)})"

    def _reserve(self, n: int) -> int:
        self.n_constants += n
        return self.n_constants - n

    def invariant(self, x: Node) -> str:
        """The text for what stays the same for a whole run."""
        if x.op in ("true", "false"):
            return x.op
        if x.op == "literal":
            return x.value.hex()
        if x not in self._names:
            args, position = [self.invariant(arg) for arg in x.args], self._reserve(1)
            if x.op == "constant":
                self.constants[x.value] = position
            else:
                self.invariants.append(f"c[{position}] = {self.operation(x, args)};")
            self._names[x] = f"bool(c[{position}])" if x.boolean else f"c[{position}]"
        return self._names[x]

    def _decay_table(self, exponent: Node) -> int:
        if ("decay", exponent) not in self._names:
            text, first = self.invariant(exponent), self._reserve(DECAY_STEPS)
            self._names["decay", exponent] = first
            loop = f"for (int k = 0; k < {DECAY_STEPS}; k++)"
            self.invariants.append(f"{loop} c[{first} + k] = exp_(k * {text});")
        return self._names["decay", exponent]

    def _binomial_table(self, x: Node) -> str:
        n, chance = map(self.invariant, x.args[1:])
        table = f"(*(Binomial*)(c + {self._reserve(_BINOMIAL_TABLE)}))"
        self.invariants.append(f"{table}.fill({n}, {chance});")
        return table


def _may_order(op: Sum) -> bool:
    """Pathways share synapses among threads by their targets, and the order of a sum onto very
    few neurons is mostly gaps."""
    suits_pathways = op.end is ex.POST and len(op.space.group) >= CHUNK
    return not op.synapses.keeps_order and (suits_pathways or not op.synapses.pathways)
