"""Brian2, imported in such a way that any thread may be the first to ask, as in a Dask worker."""

import signal
import threading
from contextlib import nullcontext
from unittest import mock

# Its import sets a handler for Ctrl-C, which Python allows only in the main thread.
_in_main = threading.current_thread() is threading.main_thread()
with nullcontext() if _in_main else mock.patch.object(signal, "signal"):
    import brian2

__all__ = ["brian2"]
