"""Brian2, imported in such a way that any thread may be the first to ask, as in a Dask worker."""

from ..engine.startup import import_brian2

import_brian2()

import brian2  # noqa: E402

from ..engine.plain import runtime_mode  # noqa: E402

__all__ = ["brian2", "runtime_mode"]
