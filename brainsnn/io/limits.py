"""How much the readers take."""

import math
from numbers import Real

MAX_VALUES = 2_000_000_000  # 16 GB as float64: two hours of 256 channels at 1,000 Hz
MAX_TEXT_BYTES = 8_000_000_000


def check_size(n_values: float, what: str) -> None:
    """Refuse more than `MAX_VALUES` numbers, before they are read or made."""
    if n_values > MAX_VALUES:
        raise ValueError(
            f"{what} would hold {n_values:,.0f} numbers, above the limit of {MAX_VALUES:,}. "
            "Take fewer files, channels or events, a shorter window or a lower rate."
        )


def check_positive(**values: float | None) -> None:
    """Refuse any value that is neither None nor a positive number."""
    for name, value in values.items():
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise ValueError(f"{name} must be a positive number, not {value!r}.")
