"""Expressions as a graph in which equal subexpressions are one object.

Every number is a float64, which holds Brian2's 32-bit integers exactly.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!="})
INFIX = COMPARISONS | {"+", "-", "*", "/"}
LOGIC = frozenset({"and", "or", "not", "true", "false"})
# These give a new value each time. A "call" is one of a user's function.
DRAWS = frozenset({"rand", "randn", "poisson", "binomial", "call"})
# Operations that take about one machine instruction.
CHEAP = (
    COMPARISONS
    | LOGIC
    | {"+", "-", "*", "neg", "select", "number", "clip", "abs", "floor", "ceil", "trunc", "sign"}
    | {"load", "index", "constant", "literal", "step", "decay"}
)


@dataclass(eq=False)
class Draw:
    """Tells one call of a function from another. A shared one is made once per step.

    The first argument of a draw is the number of the element that it is made for.
    """

    number: int
    shared: bool
    function: Any = None


@dataclass(eq=False)
class Constant:
    """A number that is read afresh for each run, from its namespace if it is in one.

    `source` is (group, name) for a name in a namespace, or a Brian2 variable.
    """

    read: Callable[[Mapping[str, Any]], Any]
    source: Any = None


class Node:
    """One operation. Make nodes with `node`, so that identity means equality.

    A "load" has its array as `value` and its index as the only argument. It stands for what the
    array held before the statements ran, and also names the place to store to.
    """

    __slots__ = ("__weakref__", "args", "boolean", "leaves", "op", "value")

    def __init__(self, op: str, args: tuple[Node, ...], value: Any) -> None:
        self.op, self.args, self.value = op, args, value
        self.boolean: bool = op in COMPARISONS or op in LOGIC or (op == "load" and value.boolean)
        own = [self] if op in DRAWS or op in ("load", "step") else []
        # All that can make the value vary: loads, random draws and the step number.
        self.leaves: frozenset[Node] = frozenset(own).union(*(arg.leaves for arg in args))

    @property
    def index(self) -> Node:
        return self.args[0]

    def depends_only_on(self, allowed: Callable[[Node], bool]) -> bool:
        """Whether this reads nothing but constants and the loads that are `allowed`."""
        return all(leaf.op == "load" and allowed(leaf) for leaf in self.leaves)


Rewrite = Callable[[Node], Node]
_nodes: WeakValueDictionary[tuple, Node] = WeakValueDictionary()


def node(op: str, *args: Node, value: Any = None) -> Node:
    # A key that held the arguments or an array would keep a dropped network alive for longer.
    key = (op, *map(id, args), id(value) if op == "load" else value)
    return _nodes.setdefault(key, Node(op, args, value))


def literal(number: float) -> Node:
    """A number that is part of the compiled code."""
    return node("literal", value=float(number))


def constant(read: Callable[[Mapping[str, Any]], Any], source: Any = None) -> Node:
    return node("constant", value=Constant(read, source))


def fixed(number: float) -> Node:
    """A known number, kept out of the compiled code so that other values share that code."""
    return constant(lambda namespace: number)


def load(array: Any, index: Node) -> Node:
    return node("load", index, value=array)


TRUE, FALSE, STEP = node("true"), node("false"), node("step")
ZERO, ONE = literal(0), literal(1)
OWN, PRE, POST, SHARED = (node("index", value=name) for name in ("own", "pre", "post", "shared"))
ENDS = (PRE, POST)


def as_number(x: Node) -> Node:
    return node("number", x) if x.boolean else x


def as_boolean(x: Node) -> Node:
    return x if x.boolean else node("!=", x, ZERO)


def build(op: str, *args: Node, value: Any = None) -> Node:
    """Like `node`, but folds logic whose outcome is known."""
    first = args[0] if args else None
    if op == "select":
        _, yes, no = args
        if first is TRUE or yes is no:
            return yes
        if first is FALSE:
            return no
        if yes.boolean:
            otherwise = build("and", build("not", args[0]), no)
            return build("or", build("and", args[0], yes), otherwise)
    elif op == "not" and first in (TRUE, FALSE):
        return FALSE if first is TRUE else TRUE
    elif op == "number" and first in (TRUE, FALSE):
        return ONE if first is TRUE else ZERO
    elif op in ("and", "or"):
        neutral, decisive = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
        if decisive in args:
            return decisive
        if neutral in args:
            return args[1] if first is neutral else args[0]
    return node(op, *args, value=value)


def rewriter(rule: Callable[[Node], Node | None]) -> Rewrite:
    """A function that replaces the outermost nodes for which `rule` gives a new one."""
    done: dict[Node, Node] = {}

    def rewrite(x: Node) -> Node:
        if x not in done:
            done[x] = rule(x) or build(x.op, *map(rewrite, x.args), value=x.value)
        return done[x]

    return rewrite


def substitute(x: Node, replacements: Mapping[Node, Node]) -> Node:
    return rewriter(replacements.get)(x)


def guarded(condition: Node, new: Node, old: Node) -> Node:
    """`new` where the condition holds, simplified with that knowledge, else `old`."""
    return build("select", condition, substitute(new, {condition: TRUE}), old)


def walk(roots: Iterable[Node], stop: Callable[[Node], bool] = lambda x: False) -> Iterator[Node]:
    """Each node once, in a repeatable order, without looking inside those that `stop`."""
    seen, stack = set(), list(roots)[::-1]
    while stack:
        x = stack.pop()
        if x not in seen:
            seen.add(x)
            yield x
            if not stop(x):
                stack.extend(reversed(x.args))


def contains(roots: Iterable[Node], ops: Collection[str]) -> bool:
    return any(x.op in ops for x in walk(roots))


def is_costly(roots: Iterable[Node]) -> bool:
    """Whether any part that differs between elements takes many instructions."""
    return any(x.op not in CHEAP and not is_uniform(x) for x in walk(roots))


def is_uniform(x: Node) -> bool:
    """Whether the value is the same for all elements of a loop."""
    return x.op != "index" and all(
        leaf is STEP or (leaf.index is SHARED if leaf.op == "load" else leaf.value.shared)
        for leaf in x.leaves
    )
