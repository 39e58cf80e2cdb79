"""Import Brian2 from any thread."""

import importlib
import signal
import sys
import threading

from .locks import BRIAN2_LOCK


def import_brian2() -> None:
    """Its first import sets a handler for Ctrl-C, which Python allows only in the main thread.

    Call this before importing Brian2 in code that may run in another, such as a Dask task.
    """
    if threading.current_thread() is threading.main_thread():
        return
    with BRIAN2_LOCK:
        if "brian2" not in sys.modules:
            from unittest import mock

            with mock.patch.object(signal, "signal"):
                importlib.import_module("brian2")
