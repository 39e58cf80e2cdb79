"""Turn the statements that Brian2 generates for one object into expressions.

Names end here: only arrays, constants and known operations go on, so no text of the user's can
reach a kernel.
"""

from __future__ import annotations

import ast
from functools import reduce
from typing import Any

import numpy as np
from brian2 import PoissonInput, TimedArray
from brian2.core.variables import ArrayVariable, Constant

from . import brian2_compat as compat
from . import expr as ex
from .errors import Unsupported
from .expr import Node, as_boolean, as_number, build, node
from .functions import BUILT_IN
from .plan import Space
from .symbols import Symbols

_OPERATORS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "mod", ast.Pow: "pow",
    ast.FloorDiv: "floordiv", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Eq: "==", ast.NotEq: "!=", ast.And: "and", ast.Or: "or",
}  # fmt: skip
_SAME_NAME = (
    "cos", "sin", "tan", "cosh", "sinh", "tanh", "exp", "log", "log10", "expm1", "exprel", "log1p",
    "sqrt", "ceil", "floor", "abs", "sign", "clip", "timestep", "rand", "randn", "poisson",
)  # fmt: skip
_FUNCTIONS = {BUILT_IN[name]: name for name in _SAME_NAME} | {
    BUILT_IN[name]: op
    for name, op in {
        "arccos": "acos",
        "arcsin": "asin",
        "arctan": "atan",
        "int": "to_int32",
    }.items()
}
_EXACT_IN_FLOAT64 = {np.dtype(kind) for kind in (np.float64, np.int32, bool)}
# The bits of an integer, where a plain number takes those of the other operand, as in NumPy.
_PLAIN = 0


class Block:
    """The effect of one Brian2 code runner on one element of `space`.

    As in Brian2's C++, each name is read before the statements and written after them, so two names
    for one value do not see each other's changes. With a `subgroup`, the element is one of that.
    """

    def __init__(
        self, runner: Any, code: compat.Code, space: Space, symbols: Symbols, subgroup: Any = None
    ) -> None:
        self.runner, self.code, self.space, self.symbols = runner, code, space, symbols
        self.subgroup = subgroup
        self.calls: list[Node] = []
        self._values: dict[str, Node] = {}
        self._numbers: dict[tuple, Node] = {}
        self._integer_bits: dict[Node, int] = {}
        symbols.note_externals(runner, code.variables)
        for statement in code.statements:
            self._is_shared = statement.scalar
            self._execute(statement)
        written = sorted(name for name in self._values if self._is_array(name))
        self.stores = {self.place(name): self._values[name] for name in written}

    def _is_array(self, name: str) -> bool:
        return isinstance(self.code.variables.get(name), ArrayVariable)

    def place(self, name: str, is_index: bool = False) -> Node:
        """Where the array variable of this name is, for the present element."""
        variable = self.code.variables.get(name) or self.runner.group.variables[name]
        if np.dtype(variable.dtype) not in _EXACT_IN_FLOAT64 and not is_index:
            raise Unsupported(f"the variable {name!r} has type {np.dtype(variable.dtype)}")
        array = self.symbols.array(variable)
        index = ex.SHARED if variable.scalar else self._index(self.code.indices[name], variable)
        if array.space and not (index is ex.OWN and array.space is self.space):
            array.space.keeps_order = True
            self.space.keeps_order |= index is ex.OWN
        return ex.load(array, index)

    def _index(self, name: str, variable: Any) -> Node:
        own = compat.OWN_INDEX if self.subgroup is None else compat.SUBGROUP_INDEX
        if name in (own, compat.SHARED_INDEX):
            return ex.OWN if name == own else ex.SHARED
        if not self._is_array(name) or name in self._values:
            raise Unsupported(f"it has no fixed index for {variable.name!r}")
        if self.space.ends:
            for end, index in zip(compat.end_variables(self.space.group), ex.ENDS, strict=True):
                if self.code.variables[name] is end:
                    return index
        size = ex.constant(lambda namespace: variable.get_value().size)
        return node("checked", self.place(name, is_index=True), size, value=repr(variable.name))

    def read(self, name: str) -> Node:
        if name in self._values:
            return self._values[name]
        variable = self.code.variables[name]
        if isinstance(variable, Constant):
            value, bits = self.symbols.constant(self.runner.group, name, variable), _PLAIN
        elif isinstance(variable, ArrayVariable):
            value = self.symbols.scalar(variable) or self.place(name)
            bits = 8 * np.dtype(variable.dtype).itemsize
        else:
            raise Unsupported(f"{name!r} is a kind of variable that is not compiled")
        return self._integer(value, bits) if variable.is_integer else value

    def _integer(self, value: Node, bits: int) -> Node:
        self._integer_bits[value] = bits
        return value

    def _execute(self, statement: Any) -> None:
        name, value = statement.var, self._right_side(statement)
        if statement.inplace:
            operator = ast.parse(f"a {statement.op} b").body[0].op  # type: ignore[attr-defined]
            value = self._arithmetic(operator, self.read(name), value)
        kind = np.dtype(statement.dtype).kind
        value = as_boolean(value) if kind == "b" else as_number(value)
        if not self._is_array(name):
            self._values[name] = value
            return
        variable = self.code.variables[name]
        if variable.read_only or (variable.scalar and variable.constant):
            raise Unsupported(f"it writes to the constant {name!r}")
        if self.place(name).index is ex.SHARED and not ex.is_uniform(value):
            raise Unsupported(f"all its elements write to one value of {name!r}")
        if kind in "iu" and self._integer_bits.get(value) != 32:
            value = node("wrap32" if value in self._integer_bits else "to_int32", value)
        if name in self.code.guards:
            value = ex.guarded(self.read(self.code.guards[name]), value, self.read(name))
        self._values[name] = self._integer(value, 32) if kind in "iu" else value

    def _right_side(self, statement: Any) -> Node:
        """As in Brian2's C++, take the form simplified for each value of the booleans in it."""
        whole, cases = self._parse(statement.expr), statement.boolean_simplified_expressions
        if not cases or ex.contains([whole], ex.DRAWS) or whole in self._integer_bits:
            return whole
        texts = {tuple(value for _, value in key): text for key, text in cases.items()}
        flags = [self.read(name) for name, _ in next(iter(cases))]

        def choose(known: tuple[bool, ...]) -> Node:
            if len(known) == len(flags):
                value = self._parse(texts[known])
                return as_boolean(value) if statement.dtype is bool else as_number(value)
            yes, no = choose((*known, True)), choose((*known, False))
            return build("select", flags[len(known)], yes, no)

        return choose(())

    def _parse(self, text: str) -> Node:
        return self._convert(ast.parse(str(text).strip(), mode="eval").body)

    def _convert(self, tree: ast.expr) -> Node:
        convert = self._convert
        match tree:
            case ast.Constant(value=bool(value)):
                return ex.TRUE if value else ex.FALSE
            case _ if (number := _as_literal(tree)) is not None:
                return self._number(number, tree)
            case ast.Name(id=name):
                return self.read(name)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return build("not", as_boolean(convert(operand)))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._function("neg", [as_number(convert(operand))])
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return convert(operand)
            case ast.BinOp(left=left, op=ast.Pow(), right=right) if _as_literal(right) in (2, 3, 4):
                factors = [convert(left)] * int(_as_literal(right) or 0)
                return reduce(lambda a, b: self._arithmetic(ast.Mult(), a, b), factors)
            case ast.BinOp(left=left, op=op, right=right):
                return self._arithmetic(op, *self._operands(op, left, right))
            case ast.Compare(left=left, ops=[test], comparators=[right]):
                return self._arithmetic(test, *self._operands(test, left, right))
            case ast.BoolOp(op=logic, values=values):
                parts = [as_boolean(convert(value)) for value in values]
                return reduce(lambda a, b: build(_OPERATORS[type(logic)], a, b), parts)
            case ast.Call(func=ast.Name(id=name), args=args):
                return self._call(name, [convert(arg) for arg in args])
        raise Unsupported(f"the expression {ast.unparse(tree)!r} is not compiled")

    def _number(self, number: float, *context: Any) -> Node:
        """Equal numbers are one constant only in an equal context. Then equal subexpressions are
        computed once, and yet a changed number leaves the code as it is."""
        value = self._numbers.setdefault((repr(number), *context), ex.fixed(float(number)))
        return self._integer(value, _PLAIN) if isinstance(number, int) else value

    def _operands(self, operator: ast.AST, left: ast.expr, right: ast.expr) -> tuple[Node, Node]:
        if (number := _as_literal(right)) is not None:
            first = self._convert(left)
            return first, self._number(number, first, type(operator))
        second = self._convert(right) if _as_literal(left) is not None else None
        if second:
            return self._number(_as_literal(left) or 0, type(operator), second), second
        return self._convert(left), self._convert(right)

    def _arithmetic(self, operator: ast.AST, left: Node, right: Node) -> Node:
        if type(operator) not in _OPERATORS:
            raise Unsupported(f"the operator {type(operator).__name__} is not compiled")
        op, operands = _OPERATORS[type(operator)], (as_number(left), as_number(right))
        value, bits = node(op, *operands), self._common_bits(operands)
        if bits is None or op == "/" or value.boolean:
            return value
        if op in ("mod", "floordiv"):
            value = node("select", node("==", operands[1], ex.ZERO), ex.ZERO, value)
        elif bits == 32 and op in ("*", "pow"):
            value = node("times32" if op == "*" else "pow32", *operands)
        elif bits == 32:
            value = node("wrap32", value)
        return self._integer(value, bits)

    def _common_bits(self, operands: Any) -> int | None:
        """The bits of a result from `operands`, or None unless all are integers."""
        bits = [32 if x.op == "number" else self._integer_bits.get(x) for x in operands]
        return None if None in bits else max(bits)  # type: ignore[type-var]

    def _function(self, op: str, args: list[Node]) -> Node:
        value = node(op, *args)
        bits = {"to_int32": 32, "timestep": 64}.get(op)
        if op in ("neg", "abs", "sign", "clip"):
            bits = self._common_bits(args)
        return value if bits is None else self._integer(value, bits)

    def _call(self, name: str, args: list[Node]) -> Node:
        function = self.code.variables.get(name) or BUILT_IN[name]
        numbers, op = [as_number(arg) for arg in args], _FUNCTIONS.get(function)
        if isinstance(function, TimedArray):
            return self._look_up(function, *numbers)
        if isinstance(self.runner, PoissonInput) and name in self.runner.variables:
            chance = float(self.runner.rate) * self.runner.clock.dt_
            return self._draw("binomial", [ex.fixed(self.runner.N), ex.fixed(chance)])
        if op is None:
            return self._call_user(name, function, numbers)
        if op in ex.DRAWS:
            return self._draw(op, numbers)
        return numbers[0] if op == "to_int32" and args[0].boolean else self._function(op, numbers)

    def _draw(self, op: str, args: list[Node], function: Any = None) -> Node:
        element = ex.ZERO if self._is_shared else self.symbols.element(self.space)
        return node(op, element, *args, value=self.symbols.draw(self._is_shared, function))

    def _call_user(self, name: str, function: Any, args: list[Node]) -> Node:
        declared = compat.argument_types(function)
        types = [
            "bool" if kind == "boolean" else "int" if x in self._integer_bits else "double"
            for x, kind in zip(args, declared, strict=True)
        ]
        if function.auto_vectorise:
            index = ex.fixed(-1) if self._is_shared else self.symbols.element(self.space)
            args, types = [*args, index], [*types, "int"]
        user = self.symbols.function(name, function, self.runner.group)
        self.calls.append(value := self._draw("call", args, (user, user.compile(types))))
        kind = compat.return_type(function)
        if kind == "boolean":
            return as_boolean(value)
        return self._integer(value, 64) if kind == "integer" else value

    def _look_up(self, timed: TimedArray, t: Node, column: Node | None = None) -> Node:
        """A TimedArray's value. Brian2 rounds t to a power-of-two part of a row, then floors."""
        dt = self.runner.group.clock.dt_
        parts = max(int(2 ** np.ceil(np.log2(8 / dt * timed.dt))), 1)
        fine = node("+", node("/", t, ex.fixed(timed.dt / parts)), ex.literal(0.5))
        row = node("floor", node("/", fine, ex.fixed(parts)))
        at = node("clip", row, ex.ZERO, ex.fixed(len(timed.values) - 1))
        if column is not None:
            width = ex.fixed(timed.values.shape[1])
            column = node(
                "checked", node("trunc", column), width, value=f"TimedArray {timed.name!r}"
            )
            at = node("+", node("*", at, width), column)
        return node("lookup", at, value=self.symbols.table(timed))


def _as_literal(tree: ast.expr) -> float | None:
    match tree:
        case ast.Constant(value=int(number) | float(number)) if not isinstance(number, bool):
            return number
        case ast.UnaryOp(op=ast.USub(), operand=operand) if (
            size := _as_literal(operand)
        ) is not None:
            return -size
    return None
