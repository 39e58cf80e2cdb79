"""Encoders for static values: a table of samples becomes trials in which an input spikes once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from ..trials import check_signals
from .tuning import relative_error


class _StaticEncoder(TransformerMixin, BaseEstimator, ABC):
    """Scales each feature to the range 0 to 1 of the training data."""

    @abstractmethod
    def _encode(self, scaled: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _decode(self, spikes: np.ndarray) -> np.ndarray: ...

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn each feature's range from training values (n_samples, n_features)."""
        values = validate_data(self, X, dtype=float)
        self.low_, self.range_ = values.min(axis=0), np.ptp(values, axis=0)
        return self

    def _scale(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, reset=False)
        return ((values - self.low_) / np.where(self.range_ > 0, self.range_, np.inf)).clip(0, 1)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Spikes as int8, 0 or 1, of shape (n_samples, n_inputs, n_steps)."""
        return self._encode(self._scale(X)).astype(np.int8)

    def inverse_transform(self, spikes: ArrayLike) -> np.ndarray:
        """The values that the spikes stand for, (n_samples, n_features)."""
        check_is_fitted(self)
        return self.low_ + self.range_ * self._decode(check_signals(spikes))

    def reconstruction_error(self, X: ArrayLike) -> float:
        """RMS error of the way to spikes and back over standard deviation; the mean of features."""
        values = np.asarray(X, dtype=float)
        missed = values - self.inverse_transform(self.transform(X))
        return relative_error(np.square(missed).mean(axis=0), (values - values[0]).var(axis=0))


class RankOrder(_StaticEncoder):
    """Rank-order coding (Thorpe and Gautrais 1998): the greater a feature, the earlier its spike.

    There is one input and one step per feature. A feature spikes in step k if k others, each scaled
    to its own range, are greater. Equal features spike together.

    Attributes
    ----------
    low_, range_ : ndarray, shape (n_features,)
    levels_ : ndarray, shape (n_features,)
        The mean scaled training value at each rank, which `inverse_transform` gives back.
    """

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn each feature's range from training values (n_samples, n_features)."""
        super().fit(X)
        self.levels_ = np.sort(self._scale(X), axis=1).mean(axis=0)[::-1].copy()
        return self

    def _encode(self, scaled: np.ndarray) -> np.ndarray:
        ranks = (scaled[:, None, :] > scaled[:, :, None]).sum(axis=2)
        return ranks[..., None] == np.arange(scaled.shape[1])

    def _decode(self, spikes: np.ndarray) -> np.ndarray:
        return spikes @ self.levels_


class PopulationRank(_StaticEncoder):
    """Population rank coding (Bohte 2004): overlapping Gaussian fields cover each feature's range.

    A field with response g, from 0 to 1, spikes in step round((1 − g)·(n_steps − 1)), or not at all
    if g is below 0.1. Inputs are ordered by feature, then by field.

    Parameters
    ----------
    n_fields : int
        Inputs per feature. Their centres are evenly spaced, one standard deviation apart.
    n_steps : int
        The length of a trial.

    Attributes
    ----------
    low_, range_ : ndarray, shape (n_features,)
    """

    def __init__(self, n_fields: int = 8, n_steps: int = 32) -> None:
        self.n_fields = n_fields
        self.n_steps = n_steps

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn each feature's range from training values (n_samples, n_features)."""
        for name in ("n_fields", "n_steps"):
            check_scalar(getattr(self, name), name, Integral, min_val=2)
        return super().fit(X)

    def _responses(self, scaled: np.ndarray) -> np.ndarray:
        distance = scaled[..., None] * (self.n_fields - 1) - np.arange(self.n_fields)
        response = np.exp(-0.5 * distance**2)
        return np.where(response < 0.1, 0, response)

    def _encode(self, scaled: np.ndarray) -> np.ndarray:
        response = self._responses(scaled).reshape(len(scaled), -1, 1)
        return (np.rint((1 - response) * (self.n_steps - 1)) == np.arange(self.n_steps)) & (
            response > 0
        )

    def _decode(self, spikes: np.ndarray) -> np.ndarray:
        from sklearn.metrics import pairwise_distances_argmin

        seen = (spikes @ np.linspace(1, 0, self.n_steps)).reshape(-1, self.n_fields)
        values = np.linspace(0, 1, 4 * self.n_fields * self.n_steps)
        best = pairwise_distances_argmin(seen, self._responses(values))
        return values[best].reshape(len(spikes), -1)
