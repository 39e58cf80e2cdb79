"""Choose an encoder's parameters by how well its spikes give the signal back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone


def relative_error(error: np.ndarray, variance: np.ndarray) -> float:
    """The mean over the channels that vary of RMS error over standard deviation."""
    varies = variance > 0
    return float(np.sqrt(error[varies] / variance[varies]).mean()) if varies.any() else 0.0


def tune_encoder(encoder: Any, X: Any, grid: Mapping[str, Sequence[Any]] | None = None) -> Any:
    """A fitted copy of ``encoder`` with the parameters of least reconstruction error on ``X``.

    Parameters
    ----------
    encoder : encoder
        Any encoder with a ``reconstruction_error``.
    X : array or mne.Epochs
        Training data only.
    grid : dict, optional
        The values to try for each parameter. The default is 15 values of ``factor``, 0.05 to 6.4.
    """
    from sklearn.model_selection import ParameterGrid

    if grid is None:
        if "factor" not in encoder.get_params() or encoder.threshold is not None:
            raise ValueError(f"{encoder!r} has no factor to tune. Give a grid of its parameters.")
        grid = {"factor": np.geomspace(0.05, 6.4, 15).round(3).tolist()}
    fitted = (clone(encoder).set_params(**params).fit(X) for params in ParameterGrid(grid))
    return min(fitted, key=lambda candidate: candidate.reconstruction_error(X))
