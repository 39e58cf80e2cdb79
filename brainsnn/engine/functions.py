"""Compile the C++ of a user's function into a library of its own, apart from every kernel."""

from __future__ import annotations

import ctypes
from collections import defaultdict
from typing import Any

import brian2 as b2
import numpy as np
from brian2.codegen.generators.cpp_generator import CPPCodeGenerator, c_data_type
from brian2.core.functions import DEFAULT_FUNCTIONS
from brian2.utils.stringtools import deindent, word_substitute

from . import brian2_compat as compat
from .compiler import load_library, render

# As Brian2 defined them, since a user may replace one later.
BUILT_IN = dict(DEFAULT_FUNCTIONS)
_FLAGS = {
    "include_dirs": "-I{}",
    "library_dirs": "-L{}",
    "runtime_library_dirs": "-Wl,-rpath,{}",
    "sources": "{}",
    "libraries": "-l{}",
}


class UserFunction:
    """A Brian2 function with C++ code, as the group `owner` calls it."""

    def __init__(self, name: str, function: Any, owner: Any) -> None:
        self.name = compat.cpp_implementation(function).name or name
        self.is_random = False
        self._function, self._owner = function, owner
        self._implementations: list[Any] = []
        self._code: list[str] = []
        self._options: dict[str, list[Any]] = defaultdict(list)
        self._add(function)

    def _add(self, function: Any) -> None:
        """Take in a function, after those that it depends on."""
        implementation = compat.cpp_implementation(function)
        if function in (BUILT_IN["rand"], BUILT_IN["randn"]):
            self.is_random = True
            return
        if implementation in self._implementations:
            return
        self._implementations.append(implementation)
        names = {}
        for name, needed in implementation.dependencies.items():
            self._add(needed)
            names[name] = compat.cpp_implementation(needed).name or name
        code = implementation.get_code(self._owner) or {}
        if isinstance(code, str):
            code = {"support_code": word_substitute(code, names)}
        self._code += [deindent(code.get(part, "")) for part in ("hashdefine_code", "support_code")]
        for option, values in implementation.compiler_kwds.items():
            self._options[option] += values

    def _arrays(self) -> dict[str, np.ndarray]:
        namespaces = (each.get_namespace(self._owner) or {} for each in self._implementations)
        return {name: np.ascontiguousarray(x) for each in namespaces for name, x in each.items()}

    def compile(self, argument_types: list[str]) -> ctypes.CDLL:
        """Raises `Unsupported` if that fails."""
        options = {
            name: self._options[name] + b2.prefs[f"codegen.cpp.{name}"]
            for name in ("headers", "define_macros", *_FLAGS)
            if f"codegen.cpp.{name}" in b2.prefs
        }
        options["sources"] = self._options["sources"]
        source = render(
            "function.cpp.j2",
            name=self.name,
            code=self._code,
            types=argument_types,
            arrays=[(name, c_data_type(x.dtype)) for name, x in self._arrays().items()],
            headers=options["headers"],
            is_random=self.is_random,
            universal=CPPCodeGenerator.universal_support_code,
        )
        flags = [f"-D{name}={value or 1}" for name, value in options["define_macros"]]
        flags += [flag.format(x) for name, flag in _FLAGS.items() for x in options[name]]
        # Files of the user's can change without a change of this source.
        return load_library(source, flags, cached=not any(self._options.values()))

    def addresses(self, library: ctypes.CDLL) -> list[Any]:
        """The function, then its arrays as they are now."""
        return [ctypes.cast(library.brainsnn_call, ctypes.c_void_p).value, *self._arrays().values()]
