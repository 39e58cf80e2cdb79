"""Check that equation text is arithmetic and nothing else.

Brian2 hands such text to Python's ``eval`` and to a compiler, and it may come from a model file.
"""

from __future__ import annotations

import ast
import re

MAX_LENGTH = 20_000
FUNCTIONS = frozenset(
    {"abs", "ceil", "clip", "floor", "int", "sign", "sqrt", "timestep", "poisson", "rand", "randn"}
    | {"exp", "expm1", "exprel", "log", "log10", "log1p"}
    | {"sin", "cos", "tan", "sinh", "cosh", "tanh", "arcsin", "arccos", "arctan"}
)
_SYNTAX = (
    *(ast.Module, ast.Expr, ast.Assign, ast.AugAssign, ast.BinOp, ast.BoolOp, ast.UnaryOp),
    *(ast.Compare, ast.operator, ast.boolop, ast.unaryop, ast.cmpop, ast.expr_context),
)
_COMMENT = re.compile(r"#.*")
_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_FLAGS = re.compile(r"\s\([a-z][a-z ,-]*\)\s*$")
_DEFINITION = re.compile(r"([^:]*):(.*)")


def check_name(name: str) -> None:
    """Refuse anything but a plain variable name."""
    if not isinstance(name, str) or not _NAME.fullmatch(name) or "__" in name:
        raise ValueError(f"{name!r} is not a name that a model may use.")


def check_statements(text: str) -> None:
    """Refuse statements or expressions that are more than numbers, names and known functions."""
    lines = [line.strip() for line in re.split(r"[;\n]", _bare(text))]
    for line in filter(None, lines):
        try:
            tree = ast.parse(line)
        except (SyntaxError, RecursionError, MemoryError) as error:
            raise ValueError(f"Cannot read {line[:200]!r} as arithmetic.") from error
        for node in ast.walk(tree):
            if not _is_allowed(node):
                raise ValueError(
                    f"{line[:200]!r} is not plain arithmetic. A model may hold numbers, names, "
                    f"operators and the functions {', '.join(sorted(FUNCTIONS))}."
                )


def check_equations(text: str) -> None:
    """The same for Brian2's lines of the form ``dv/dt = expression : unit (flags)``."""
    text = _bare(text)
    if rest := (text.rpartition(":")[2].partition("\n")[2] if ":" in text else text).strip():
        raise ValueError(f"The equation {rest[:200]!r} lacks its unit, as in ': 1'.")
    for definition, unit in _DEFINITION.findall(text):
        for part in (*" ".join(definition.split()).split("=", 1), _FLAGS.sub("", unit)):
            check_statements(part)


def declared_in(text: str) -> set[str]:
    """The variables that equations declare by lines of the form ``name : unit``."""
    return {definition.strip() for definition, _ in _DEFINITION.findall(_bare(text))}


def _bare(text: str) -> str:
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise ValueError(f"Equations must be text of at most {MAX_LENGTH:,} characters.")
    # Brian2 ends a line at "\n" alone, so any other control character could hide code in a comment.
    if not all(c.isprintable() or c in "\n\t" for c in text):
        raise ValueError("Equations may not hold control characters; end their lines with \\n.")
    return _COMMENT.sub("", text)


def _is_allowed(node: ast.AST) -> bool:
    match node:
        case ast.Name(id=name):
            return bool(_NAME.fullmatch(name)) and "__" not in name
        case ast.Constant(value=value):
            return isinstance(value, int | float)
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            return name in FUNCTIONS
        case ast.BinOp(op=ast.LShift()):
            return False
        case ast.BinOp(op=ast.Pow(), left=base, right=exponent):
            # SymPy works out 9 ** 9 ** 9 exactly, which takes for ever.
            parts = [*ast.walk(base), *ast.walk(exponent)]
            tower = any(isinstance(part, ast.Pow) for part in parts)
            named = any(isinstance(part, ast.Name) for part in parts)
            huge = re.search(r"(?<![\w.])\d{3}", ast.unparse(exponent))
            return (named or not tower) and not huge
    return isinstance(node, _SYNTAX)
