"""Turn the statements that Brian2 generates for one object into expressions.

Names end here: only arrays, constants and known operations go on, so no text of the user's can
reach the C++.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import numpy as np
from brian2 import PoissonInput, TimedArray
from brian2.codegen.translation import analyse_identifiers, make_statements
from brian2.core.functions import DEFAULT_FUNCTIONS, Function
from brian2.core.variables import ArrayVariable, Constant
from brian2.equations.unitcheck import check_units_statements

from . import expr as ex
from .expr import Node, as_boolean, as_number, build, node
from .plan import Array, Space, Unsupported

_OPERATORS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "mod", ast.Pow: "pow",
    ast.FloorDiv: "//", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==",
    ast.NotEq: "!=", ast.And: "both", ast.Or: "either",
}  # fmt: skip
_SAME_NAME = (
    "cos", "sin", "tan", "cosh", "sinh", "tanh", "exp", "log", "log10", "expm1", "exprel", "log1p",
    "sqrt", "ceil", "floor", "abs", "sign", "clip", "timestep", "rand", "randn", "poisson",
)  # fmt: skip
_FUNCTIONS = {name: name for name in _SAME_NAME} | {
    "arccos": "acos", "arcsin": "asin", "arctan": "atan", "int": "trunc",
}  # fmt: skip
_EXACT_IN_FLOAT64 = {np.dtype(kind) for kind in (np.float64, np.int32, bool)}


class Block:
    """The effect of one Brian2 code runner on one element of `space`.

    `symbols` maps Brian2's variables to arrays and constants (see `analysis.Symbols`).
    """

    def __init__(self, runner: Any, space: Space, symbols: Any) -> None:
        self.runner, self.space, self.symbols = runner, space, symbols
        self.stores: dict[Node, Node] = {}
        self.temporaries: dict[str, Node] = {}
        runner.update_abstract_code(run_namespace=symbols.namespace)
        self._resolve_names()
        if runner.check_units:
            check_units_statements(runner.abstract_code, self.variables)
        # These are the statements, simplified the same way, that Brian2's C++ would hold.
        for part in make_statements(runner.abstract_code, self.variables, np.float64):
            for statement in part:
                self._in_scalar_part = statement.scalar
                self._execute(statement)

    def _resolve_names(self) -> None:
        group, extra = self.runner.group, getattr(self.runner, "variables", None)
        self.known = {**group.variables, **(extra or {})}
        self.indices = {**group.variables.indices, **(extra.indices if extra else {})}
        _, used, unknown = analyse_identifiers(self.runner.abstract_code, self.known, True)
        self.external = unknown
        self.variables = group.resolve_all(
            sorted(used | unknown), self.symbols.namespace, set(), additional_variables=extra
        )
        self.known |= self.variables
        self.symbols.watch(group, sorted(unknown))

    def place(self, name: str, is_index: bool = False) -> Node:
        """Where the array variable of this name is, for the present element."""
        variable = self.known[name]
        if np.dtype(variable.dtype) not in _EXACT_IN_FLOAT64 and not is_index:
            raise Unsupported(f"the variable {name!r} has type {np.dtype(variable.dtype)}")
        array = self.symbols.array(variable)
        index = ex.SHARED if variable.scalar else self._index(self.indices.get(name, "_idx"))
        by_synapse = index is ex.OWN and self.space.ends is not None
        if (array.synaptic or by_synapse) and not (by_synapse and array.space is self.space):
            raise Unsupported(f"the variable {name!r} is linked to or from synapses")
        return ex.load(array, index)

    def _index(self, name: str) -> Node:
        if name in ("_idx", "0"):
            return ex.OWN if name == "_idx" else ex.SHARED
        if self.space.ends:
            for end, index in (("_synaptic_pre", ex.PRE), ("_synaptic_post", ex.POST)):
                if self.known[name] is self.space.group.variables[end]:
                    return index
        return self.place(name, is_index=True)

    def read(self, name: str) -> Node:
        if name in self.temporaries:
            return self.temporaries[name]
        variable = self.known[name]
        if isinstance(variable, Constant):
            if name in self.external:
                value = self.symbols.external(self.runner.group, name, variable)
            else:
                value = ex.fixed(float(variable.value))
            return as_boolean(value) if variable.is_boolean else value
        if not isinstance(variable, ArrayVariable):
            raise Unsupported(f"{name!r} is a kind of variable that is not compiled")
        scalar = self.symbols.scalar(variable)
        if scalar is not None:
            return scalar
        place = self.place(name)
        if name == "not_refractory":
            self._check_one_neuron(place)
        return self.stores.get(place, place)

    def _execute(self, statement: Any) -> None:
        name, value = statement.var, self._right_side(statement)
        if statement.inplace:
            value = _arithmetic(statement.op[:-1], self.read(name), value)
        kind = np.dtype(statement.dtype).kind
        value = as_boolean(value) if kind == "b" else as_number(value)
        if kind in "iu":
            value = node("trunc", value)
        variable = self.variables.get(name)
        if not isinstance(variable, ArrayVariable):
            self.temporaries[name] = value
            return
        if variable.read_only or (variable.scalar and variable.constant):
            raise Unsupported(f"it writes to the constant {name!r}")
        place = self.place(name)
        guard = self._guard(variable, place)
        self.stores[place] = ex.guarded(guard, value, self.stores.get(place, place))

    def _guard(self, variable: Any, place: Node) -> Node:
        """The flag that allows writing to a variable marked "unless refractory"."""
        flag = variable.conditional_write
        if flag is None or flag.name in (self.runner.override_conditional_write or ()):
            return ex.TRUE
        self._check_one_neuron(place)
        guard = ex.load(self.symbols.array(flag), place.index)
        return self.stores.get(guard, guard)

    def _check_one_neuron(self, place: Node) -> None:
        """Brian2 has one `not_refractory` for all statements, and which neuron's is arbitrary."""
        for name, variable in self.variables.items():
            if getattr(variable, "conditional_write", None) is None:
                continue
            if self.place(name).index is not place.index:
                raise Unsupported("it mixes variables of two neurons that can be refractory")

    def _right_side(self, statement: Any) -> Node:
        """As in Brian2's C++, take the form simplified for each value of the booleans in it."""
        cases = statement.boolean_simplified_expressions
        if not cases:
            return self.parse(statement.expr)
        texts = {tuple(value for _, value in key): text for key, text in cases.items()}
        flags = [self.read(name) for name, _ in next(iter(cases))]
        if any(x.op in ex.RANDOM for x in self.parse(statement.expr).leaves):
            return self.parse(statement.expr)

        def choose(known: tuple[bool, ...]) -> Node:
            if len(known) == len(flags):
                value = self.parse(texts[known])
                return as_boolean(value) if statement.dtype is bool else as_number(value)
            yes, no = choose((*known, True)), choose((*known, False))
            return build("select", flags[len(known)], yes, no)

        return choose(())

    def parse(self, text: str) -> Node:
        return self._convert(ast.parse(text.strip(), mode="eval").body)

    def _convert(self, tree: ast.expr) -> Node:
        convert = self._convert
        match tree:
            case ast.Constant(value=bool(value)):
                return ex.TRUE if value else ex.FALSE
            case ast.Constant(value=int(number) | float(number)):
                return ex.fixed(float(number))
            case ast.Name(id=name):
                return self.read(name)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return build("negate", as_boolean(convert(operand)))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return node("neg", as_number(convert(operand)))
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return convert(operand)
            case ast.BinOp(
                left=left, op=ast.Pow(), right=ast.Constant(value=int(n) | float(n))
            ) if n in (2, 3, 4):
                return reduce(partial(_arithmetic, "*"), [convert(left)] * int(n))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return _arithmetic(_OPERATORS[type(op)], convert(left), convert(right))
            case ast.Compare(left=left, ops=[test], comparators=[right]):
                return _arithmetic(_OPERATORS[type(test)], convert(left), convert(right))
            case ast.BoolOp(op=logic, values=values):
                parts = [as_boolean(convert(value)) for value in values]
                return reduce(lambda a, b: build(_OPERATORS[type(logic)], a, b), parts)
            case ast.Call(func=ast.Name(id=name), args=args):
                return self._call(name, [convert(arg) for arg in args])
        raise Unsupported(f"the expression {ast.unparse(tree)!r} is not compiled")

    def _call(self, name: str, args: list[Node]) -> Node:
        function: Function = self.variables.get(name) or DEFAULT_FUNCTIONS[name]
        numbers = [as_number(arg) for arg in args]
        draw = ex.Draw(self._in_scalar_part)
        if isinstance(function, TimedArray):
            return _look_up(function, self.runner.group.clock.dt_, self.symbols.table, *numbers)
        if isinstance(self.runner, PoissonInput) and name in self.runner.variables:
            chance = float(self.runner.rate) * self.runner.clock.dt_
            return node("binomial", ex.fixed(self.runner.N), ex.fixed(chance), value=draw)
        if name not in _FUNCTIONS or function is not DEFAULT_FUNCTIONS[name]:
            raise Unsupported(f"it calls the function {name!r}")
        if name == "int" and args[0].boolean:
            return numbers[0]
        return node(_FUNCTIONS[name], *numbers, value=draw if name in ex.RANDOM else None)


def _arithmetic(op: str, left: Node, right: Node) -> Node:
    if op == "//":
        return node("floor", _arithmetic("/", left, right))
    return node(op, as_number(left), as_number(right))


def _look_up(
    timed: TimedArray, dt: float, table: Callable[[Any], Array], t: Node, column: Node = ex.ZERO
) -> Node:
    """A TimedArray's value. Brian2 rounds t to a power-of-two part of a row, then floors."""
    n_rows, n_columns = timed.values.reshape(len(timed.values), -1).shape
    parts = max(int(2 ** np.ceil(np.log2(8 / dt * timed.dt))), 1)
    fine = node("+", node("/", t, ex.fixed(timed.dt / parts)), ex.literal(0.5))
    row = node("floor", node("/", fine, ex.fixed(parts)))
    row = node("clip", row, ex.ZERO, ex.fixed(n_rows - 1))
    return node("lookup", row, column, ex.fixed(n_columns), value=table(timed))


def external_value(group: Any, namespace: Mapping[str, Any], name: str) -> Any:
    """What a name outside a group's equations stands for: its own namespace comes first."""
    own = getattr(group, "namespace", None) or {}
    return own[name] if name in own else namespace.get(name)
