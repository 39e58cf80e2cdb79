"""Results as the types that strict JSON takes."""

from __future__ import annotations

import math
from typing import Any


def as_plain(value: Any) -> Any:
    """A table becomes a list of rows, with its index if that is named, and NaN becomes None."""
    if hasattr(value, "columns"):
        value = (value.reset_index() if any(value.index.names) else value).to_dict("records")
    elif hasattr(value, "to_dict"):
        value = value.to_dict()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): as_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
