"""Keep BLAS to one thread while an estimator works.

Its matrices are small, and idle BLAS threads spin on the cores that the engine needs. One thread
also rounds alike on any number of cores.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_n_working = 0

if hasattr(os, "register_at_fork"):  # a child must not inherit the lock while it is held
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so the last thread to leave lifts it."""
    global _n_working
    with _lock:
        if not _n_working:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _n_working += 1
    try:
        yield
    finally:
        with _lock:
            _n_working -= 1
            if not _n_working:
                _limit.close()
