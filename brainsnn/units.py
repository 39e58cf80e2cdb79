"""Notice a signal that is not in the unit on which an encoder was fitted."""

from __future__ import annotations

from typing import Any

import numpy as np

_OTHER_UNIT = 300  # people and days differ by far less, and millivolts from volts by more
_CLOSE = 20


def unit_factor(encoder: Any, X: np.ndarray) -> float | None:
    """What to multiply trials (n_trials, n_channels, n_times) by to have the encoder's unit.

    That is 1, or the step between volts and microvolts; None if the signal is flat, or the encoder
    keeps no size. Any other great difference in size is a ValueError.
    """
    X = X[:: 1 + len(X) // 16]
    if hasattr(encoder, "scale_"):
        usual, found = encoder.scale_.ravel(), X.std(axis=2)
    elif hasattr(encoder, "threshold_"):
        usual, found = encoder.threshold_, np.diff(X).std(axis=2)
    else:
        return None
    found = np.median(found, axis=0)
    varies = (found > 1e-9 * np.abs(X[..., 0]).max(axis=0)) & (usual > 0) & np.isfinite(usual)
    if not varies.any():
        return None
    ratio = float(np.median(found[varies] / usual[varies]))
    if 1 / _OTHER_UNIT < ratio < _OTHER_UNIT:
        return 1.0
    for factor in (1e-6, 1e6):
        if 1 / _CLOSE < ratio * factor < _CLOSE:
            return factor
    raise ValueError(
        f"The signal is {ratio:.2g} times the size of the model's training data, so it is in "
        "another unit. Give the factor that converts it with scale=."
    )


def describe_factor(factor: float) -> str:
    """A notice that `unit_factor` found another unit."""
    found, usual = ("microvolts", "volts")[:: 1 if factor < 1 else -1]
    return (
        f"By its size the signal is in {found} and the model was trained on {usual}, so it is "
        f"multiplied by {factor:g}."
    )
