"""A shrinkage discriminant for tables whose covariance is a Kronecker product."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.fft import dct
from scipy.ndimage import gaussian_filter1d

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
    selectivity : float
        How much the columns that differ most are preferred to the others.
    smoothing : float
        If above 0, the columns are a waveform, and are taken frequency by frequency. Neighbours
        within this share of all frequencies count as alike, and so do all classes' patterns.
    drift : float
        The variance with which all columns of a site are expected to shift together on another day,
        as a share of the variance within one. A change in an electrode's contact does that.
    """

    tag = "shrinkage"

    def __init__(
        self,
        site_ridge: float = 1.0,
        column_ridge: float = 0.25,
        focus: int = 1,
        locality: float = 0.0,
        min_ridge: float = 0.1,
        selectivity: float = 0.0,
        smoothing: float = 0.0,
        drift: float = 0.0,
    ) -> None:
        self.site_ridge = site_ridge
        self.column_ridge = column_ridge
        self.focus = focus
        self.locality = locality
        self.min_ridge = min_ridge
        self.selectivity = selectivity
        self.smoothing = smoothing
        self.drift = drift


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
        ridge = shrinkage.column_ridge * len(self.columns) / (1 + shrinkage.drift)
        scatter = self.columns + shrinkage.drift * self.columns.diagonal().mean()
        columns = (_by_frequency if shrinkage.smoothing else _whitening)(scatter, ridge)
        return KroneckerDiscriminant(sites, columns, shrinkage)


def _whitening(scatter: np.ndarray, ridge: float) -> np.ndarray:
    """The inverse square root of the scatter, scaled to a mean of 1, plus the ridge."""
    size = scatter.diagonal().mean()
    if size <= _NO_SCATTER:
        return np.eye(len(scatter), dtype=np.float32)
    values, vectors = np.linalg.eigh((scatter / size).astype(np.float32))
    return vectors / np.sqrt(values.clip(min=0) + np.float32(ridge)) @ vectors.T


def _by_frequency(scatter: np.ndarray, ridge: float) -> np.ndarray:
    """The same for stationary noise: the cosine transform, with each frequency scaled."""
    cosines = _cosines(len(scatter))
    powers = gaussian_filter1d(np.vecdot(cosines @ scatter.astype(np.float32), cosines), 1)
    if powers.mean() <= _NO_SCATTER:
        return cosines
    return cosines / np.sqrt(powers.clip(min=0) / powers.mean() + np.float32(ridge))[:, None]


@lru_cache(maxsize=4)
def _cosines(n: int) -> np.ndarray:
    return dct(np.eye(n, dtype=np.float32), axis=0, norm="ortho")


@dataclass(frozen=True, eq=False)
class KroneckerDiscriminant(Saved):
    """Whitening matrices for sites and for columns, and what to prefer after them."""

    tag = "kronecker discriminant"

    sites: np.ndarray | None
    columns: np.ndarray
    shrinkage: Shrinkage

    def weights(self, differences: np.ndarray) -> np.ndarray:
        """The weights that detect each of the differences of means, (n, n_sites, n_columns).

        A real effect is a few patterns in space, each with its course in time or frequency, while
        noise spreads over all. So each singular value s of the whitened difference becomes
        s^(1 + 2 focus). The length is kept, so that a larger difference gets larger weights. With
        no focus, locality or selectivity, this is Fisher's discriminant.
        """
        prefer = self.shrinkage
        white = differences.astype(np.float32) @ self.columns.T
        if prefer.locality:
            white *= _relative(np.square(white).sum(axis=2, keepdims=True), 1) ** prefer.locality
        white = white if self.sites is None else self.sites @ white
        length = _lengths(white)
        focused = self._focused(white := white / length.max())
        if prefer.selectivity:
            energy = np.square(focused).sum(axis=1, keepdims=True)
            if prefer.smoothing:
                width = prefer.smoothing * energy.shape[2]
                energy = gaussian_filter1d(
                    energy.mean(axis=0, keepdims=True), width, mode="nearest"
                )
            root = _relative(energy, 2) ** (prefer.selectivity / 2)
            focused = self._focused(white * root) * root
        weights = focused * (length / _lengths(focused)) @ self.columns
        return weights if self.sites is None else self.sites.T @ weights

    def _focused(self, white: np.ndarray) -> np.ndarray:
        if self.shrinkage.smoothing:
            patterns = np.tensordot(white, white, ((0, 2), (0, 2)))
            patterns /= np.linalg.norm(patterns).clip(min=1e-30)
            return np.linalg.matrix_power(patterns, self.shrinkage.focus) @ white
        white = white / _lengths(white)
        return white @ np.linalg.matrix_power(white.swapaxes(1, 2) @ white, self.shrinkage.focus)

    def class_weights(self, effects: np.ndarray) -> np.ndarray:
        """`weights` for the tables of all classes, (n_classes, n_sites, n_columns)."""
        if len(effects) != 2:
            return self.weights(effects)
        second = self.weights(effects[1:] - effects[:1]) / 2
        return np.concatenate([-second, second])


def _relative(energies: np.ndarray, axis: int) -> np.ndarray:
    return energies / energies.max(axis=axis, keepdims=True).clip(min=1e-30)


def _lengths(tables: np.ndarray) -> np.ndarray:
    return np.linalg.norm(tables, axis=(-2, -1), keepdims=True).clip(min=1e-12)
