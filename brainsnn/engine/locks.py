"""The one lock of the engine."""

import os
import threading

# Brian2 keeps global state, so one thread at a time may import it, or read or run its objects.
BRIAN2_LOCK = threading.RLock()

# A child would inherit the lock without the thread that holds it, so a fork waits for its turn.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=BRIAN2_LOCK.acquire,
        after_in_parent=BRIAN2_LOCK.release,
        after_in_child=BRIAN2_LOCK.release,
    )
