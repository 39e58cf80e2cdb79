"""Keep on disk the solutions that Brian2's symbolic integrators find.

SymPy takes seconds for a few coupled equations, which is longer than many whole runs.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import brian2 as b2
import sympy

from ..files import atomic_write
from . import brian2_compat as compat
from .compiler import cache_dir
from .functions import BUILT_IN


@contextmanager
def remembered_solutions() -> Iterator[None]:
    with ExitStack() as undo:
        for kind in (type(b2.exact), type(b2.exponential_euler)):
            undo.enter_context(compat.replaced_class_attribute(kind, "__call__"))
            kind.__call__ = _remembering(kind.__call__)
        yield


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _problem(equations: Any, variables: dict[str, Any]) -> list[Any] | None:
    """All that a solution depends on, or None if it has a user's function, which may change."""
    sides = equations.get_substituted_expressions(variables)
    for name in set().union(*(side.identifiers for _, side in sides)):
        found = variables.get(name)
        if isinstance(found, b2.Function) and found is not BUILT_IN.get(name):
            return None
    return [[(name, side.code) for name, side in sides], "dt" in variables]


def _remembering(solve: Callable[..., str]) -> Callable[..., str]:
    def remembering(
        method: Any, equations: Any, variables: Any = None, method_options: Any = None
    ) -> str:
        if (problem := _problem(equations, variables or {})) is None:
            return solve(method, equations, variables, method_options)
        key = _digest(b2.__version__, sympy.__version__, type(method), problem, method_options)
        path = cache_dir() / f"{key}.txt"
        with suppress(OSError, ValueError):
            seal, _, code = path.read_text("utf-8").partition("\n")
            if seal == _digest(key, code):
                return code
        code = solve(method, equations, variables, method_options)
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with atomic_write(path, overwrite=True) as temporary:
                temporary.write_text(f"{_digest(key, code)}\n{code}", "utf-8")
        return code

    return remembering
