"""Name an option in a message as the user would type it, in Python or on the command line."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_flags: ContextVar[frozenset[str]] = ContextVar("flags", default=frozenset())


def option(name: str, value: object = None) -> str:
    """An option for a message. It is a flag only while a command that has this flag runs.

    Examples
    --------
    ``option("l_freq")`` is ``l_freq=`` or ``--l-freq``, ``option("resample", 128.0)`` is
    ``resample=128`` or ``--resample 128``, and ``option("positions", False)`` is
    ``positions=False`` or ``--no-positions``.
    """
    shown = "" if value is None else f"{value:g}" if isinstance(value, float) else repr(value)
    flag = ("--no-" if value is False else "--") + name.replace("_", "-")
    if flag not in _flags.get():
        return f"{name}={shown}"
    return flag if value is None or isinstance(value, bool) else f"{flag} {shown}"


def current_flags() -> frozenset[str]:
    """The flags of the running command, for `using_flags` in another thread or process."""
    return _flags.get()


@contextmanager
def using_flags(flags: Collection[str]) -> Iterator[None]:
    """Have `option` name these flags, such as ``"--l-freq"``, within the block."""
    token = _flags.set(frozenset(flags))
    try:
        yield
    finally:
        _flags.reset(token)
