"""Refuse an object of the wrong kind, and say where the right one comes from."""

from __future__ import annotations

from types import UnionType


def check_kind(value: object, kind: type | UnionType, wanted: str) -> None:
    """``wanted`` names the argument and its source, as in "rules must be from model.rules()"."""
    if not isinstance(value, kind):
        given = f"the class {value.__name__}" if isinstance(value, type) else type(value).__name__
        raise TypeError(f"{wanted}, not {given}.")
