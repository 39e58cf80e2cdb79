"""Call the support library, which holds all the C++ that is the same for every model."""

from __future__ import annotations

import ctypes
import weakref
from functools import cache
from typing import Any

import numpy as np

from .compiler import load_library, render

_NUMBER, _REAL = ctypes.c_int64, ctypes.c_double


def as_word(value: Any) -> int:
    """A number, or the address of an array, a `Table` or a `Handle`. None is a null pointer."""
    if type(value) is int:
        return value
    if isinstance(value, np.ndarray):
        return value.ctypes.data
    return int(getattr(value, "address", value) or 0)


class Table:
    """A C++ struct of int64 numbers and pointers, which keeps alive what they point to."""

    def __init__(self, *fields: Any) -> None:
        self.fields = fields
        self.words = (_NUMBER * len(fields))(*map(as_word, fields))
        self.address = ctypes.addressof(self.words)


def call(function: Any, *args: Any) -> int:
    function.restype = _NUMBER
    return function(*(_REAL(x) if isinstance(x, float) else _NUMBER(as_word(x)) for x in args))


def address_of(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@cache
def _source() -> str:
    return render("support.cpp.j2")


def load_support() -> ctypes.CDLL:
    return load_library(_source(), ["-O3", "-pthread"])


class Handle:
    """A C++ object from `new_<kind>(description)`, which is deleted with this."""

    def __init__(self, support: ctypes.CDLL, kind: str, description: Table) -> None:
        self.support, self._description = support, description
        self.address = call(getattr(support, f"new_{kind}"), description)
        if not self.address:
            raise MemoryError(f"There is no memory left for a {kind} of spikes.")
        weakref.finalize(
            self, call, getattr(support, f"delete_{kind}"), self.address
        ).atexit = False
