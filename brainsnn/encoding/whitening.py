"""Make channels independent and alike in size, and leave each at its place."""

from __future__ import annotations

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from ..parts import Part, keys_of


def inverse_root(covariance: np.ndarray, ridge: float) -> np.ndarray:
    """(C + ridge · mean eigenvalue · I)^(-1/2); the identity if C is 0."""
    values, vectors = np.linalg.eigh(covariance.astype(float))
    values = values.clip(min=0) + ridge * values.mean()
    return (vectors / np.sqrt(values)) @ vectors.T if values[0] > 0 else np.eye(len(values))


class Whitener(TransformerMixin, Part):
    """Symmetric (ZCA) whitening. It needs no labels, and a few wild trials do not sway it.

    Parameters
    ----------
    ridge : float
        Added to the eigenvalues of the covariance, as a share of their mean. It keeps flat,
        duplicated and average-referenced channels from turning rounding into signal. It is raised
        where channels outnumber what the samples can tell apart, as voxels do.

    Attributes
    ----------
    matrix_ : ndarray, shape (n_channels, n_channels)
    """

    tag = "whitener"
    saved = keys_of("matrix")

    def __init__(self, ridge: float = 0.01) -> None:
        self.ridge = ridge

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from band-passed trials or their spectra, (n_trials, n_channels, n)."""
        check_scalar(self.ridge, "ridge", Real, min_val=0, include_boundaries="neither")
        X = np.asarray(X)
        ridge = max(self.ridge, (2 * X.shape[1] / (len(X) * X.shape[2])) ** 2)
        rough = inverse_root(robust_covariance(X), ridge).astype(X.dtype)
        energies = np.array([np.square(rough @ trial, dtype=float).sum() for trial in X])
        self.matrix_ = inverse_root(robust_covariance(X, energies), ridge)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The whitened trials, in the shape of ``X``."""
        check_is_fitted(self)
        return self.matrix_ @ np.asarray(X)


def robust_covariance(X: np.ndarray, energies: np.ndarray | None = None) -> np.ndarray:
    """Of trials (n_trials, n_channels, n), of which none counts for more than the median one."""
    energies = np.einsum("tcn,tcn->t", X, X, dtype=float) if energies is None else energies
    usual = np.median(energies[energies > 0]) if energies.any() else 1.0
    covariance = np.zeros((X.shape[1],) * 2)
    for weight, trial in zip(usual / np.maximum(energies, usual), X, strict=True):
        scaled = trial * np.sqrt(weight, dtype=X.dtype)
        covariance += scaled @ scaled.T
    return covariance / (len(X) * X.shape[2])
