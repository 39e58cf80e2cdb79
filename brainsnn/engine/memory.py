"""Refuse a job that needs more memory than is free."""

import psutil

# Smaller jobs are not worth asking the system about.
_SMALL_BYTES = 2**26


def available_memory() -> int:
    return psutil.virtual_memory().available


def require_memory(n_bytes: float, purpose: str = "besides its spikes") -> None:
    if n_bytes > _SMALL_BYTES and n_bytes > (free := available_memory()):
        raise MemoryError(
            f"This run needs about {n_bytes / 1e9:.2f} GB {purpose}, and {free / 1e9:.2f} GB is "
            "free. Run fewer trials at a time, record less, or keep counts only with `bins`."
        )
