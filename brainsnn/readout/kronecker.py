"""A shrinkage discriminant for tables whose covariance is a Kronecker product."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ..parts import Part
from ..state import Saved

_NO_SCATTER = 1e-5  # what is left of a sum of squares after rounding
_MOST_WHITENED = 512  # sites; the covariance of more would cost more than it gains


class Shrinkage(Part):
    """How a discriminant on tables (n_sites, n_columns) is regularised. See :doc:`methods`.

    Parameters
    ----------
    site_ridge : float
        Times the sites per trial of a person, as a share of the variance at one site.
    column_ridge : float
        As a share of the variance in all columns: only patterns stronger than this are discounted.
    focus : int
        How much the strongest patterns in a difference of classes are preferred to weak ones.
    locality : float
        How much the sites that differ most are preferred to the others.
    min_ridge : float
        Added to the sites' ridge: neighbours share most of their input, however many the trials.
    """

    tag = "shrinkage"

    def __init__(
        self,
        site_ridge: float = 1.0,
        column_ridge: float = 0.25,
        focus: int = 1,
        locality: float = 0.0,
        min_ridge: float = 0.1,
    ) -> None:
        self.site_ridge = site_ridge
        self.column_ridge = column_ridge
        self.focus = focus
        self.locality = locality
        self.min_ridge = min_ridge


@dataclass(frozen=True, eq=False)
class Scatter(Saved):
    """The within-class scatter of tables R, whose covariance few trials cannot estimate in full.

    Attributes
    ----------
    sites : ndarray, shape (n_sites, n_sites), or None
        Σ R Rᵀ; None if there are too many sites, which then count as independent.
    columns : ndarray, shape (n_columns, n_columns)
        Σ Rᵀ R.
    """

    tag = "scatter"

    sites: np.ndarray | None
    columns: np.ndarray

    @staticmethod
    def zero(shape: tuple[int, int]) -> Scatter:
        """Before any trial."""
        n_sites, n_columns = shape
        sites = np.zeros((n_sites, n_sites)) if n_sites <= _MOST_WHITENED else None
        return Scatter(sites, np.zeros((n_columns, n_columns)))

    def add(self, residuals: np.ndarray, sign: int = 1) -> Scatter:
        """With these deviations from the class means, (n, n_sites, n_columns), or without."""
        flat = residuals.reshape(-1, residuals.shape[2])
        columns = self.columns + sign * (flat.T @ flat)
        if self.sites is None:
            return Scatter(None, columns)
        wide = residuals.transpose(1, 0, 2).reshape(len(self.sites), -1)
        return Scatter(self.sites + sign * (wide @ wide.T), columns)

    def discriminant(self, shrinkage: Shrinkage, trials_per_person: float) -> KroneckerDiscriminant:
        """The discriminant that discounts this scatter, as far as so many trials can tell it."""
        sites = None
        if self.sites is not None:
            ridge = shrinkage.site_ridge * len(self.sites) / trials_per_person
            sites = _whitening(self.sites, shrinkage.min_ridge + ridge)
        columns = _whitening(self.columns, shrinkage.column_ridge * len(self.columns))
        return KroneckerDiscriminant(sites, columns, shrinkage.focus, shrinkage.locality)


def _whitening(scatter: np.ndarray, ridge: float) -> np.ndarray:
    """A matrix W such that W.T @ W inverts the scatter, scaled to a mean of 1, plus the ridge."""
    size, identity = scatter.diagonal().mean(), np.eye(len(scatter))
    covariance = scatter / size + ridge * identity if size > _NO_SCATTER else identity
    return lapack.dtrtri(np.linalg.cholesky(covariance), lower=True)[0].astype(np.float32)


@dataclass(frozen=True, eq=False)
class KroneckerDiscriminant(Saved):
    """Whitening matrices for sites and for columns, with `Shrinkage`'s focus and locality."""

    tag = "kronecker discriminant"

    sites: np.ndarray | None
    columns: np.ndarray
    focus: int
    locality: float

    def weights(self, differences: np.ndarray) -> np.ndarray:
        """The weights that detect each of the differences of means, (..., n_sites, n_columns).

        A real effect is a few patterns in space, each with its course in time or frequency, while
        noise spreads over all. So each singular value s of the whitened difference becomes
        s^(1 + 2 focus). The length is kept, so that a larger difference gets larger weights. With
        no focus and no locality, this is Fisher's discriminant.
        """
        white = differences.astype(np.float32) @ self.columns.T
        if self.locality:
            energy = np.square(white).sum(axis=-1, keepdims=True)
            white *= (energy / energy.max(axis=-2, keepdims=True).clip(min=1e-30)) ** self.locality
        white = white if self.sites is None else self.sites @ white
        length = _lengths(white)
        white = white / length
        focused = white @ np.linalg.matrix_power(white.swapaxes(-1, -2) @ white, self.focus)
        weights = focused * (length / _lengths(focused)) @ self.columns
        return weights if self.sites is None else self.sites.T @ weights

    def class_weights(self, effects: np.ndarray) -> np.ndarray:
        """`weights` for the tables of all classes, (n_classes, n_sites, n_columns)."""
        if len(effects) != 2:
            return self.weights(effects)
        second = self.weights(effects[1:] - effects[:1]) / 2
        return np.concatenate([-second, second])


def _lengths(tables: np.ndarray) -> np.ndarray:
    return np.linalg.norm(tables, axis=(-2, -1), keepdims=True).clip(min=1e-12)
