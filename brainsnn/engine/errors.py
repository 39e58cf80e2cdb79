"""How the engine says that it cannot compile a network."""

import warnings

_told: set[str] = set()


class Unsupported(Exception):
    """The network needs plain Brian2; the message says why."""


class PlainBrian2Warning(UserWarning):
    """A network runs on plain Brian2, which gives the same results far more slowly."""


def tell_once(reason: str, stacklevel: int) -> None:
    if reason not in _told:
        _told.add(reason)
        message = f"This network runs on plain Brian2, which is slower: {reason}."
        warnings.warn(message, PlainBrian2Warning, stacklevel=stacklevel + 1)
