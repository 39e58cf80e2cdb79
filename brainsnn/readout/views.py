"""Views of a record: tables of activity by site and by time or band, at several resolutions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ..cube import Layout
from ..engine import SpikeRecord, bin_edges

COARSE_BINS = 12
POWER_BINS = 4
_FINEST = 96
_LEAST_RIDGE = 0.1  # neighbouring sites share most of their input, however many trials there are
_NO_SCATTER = 1e-5  # what is left of a sum of squares after rounding
_MOST_WHITENED = 512  # sites; the covariance of more would cost more than it gains


@dataclass(frozen=True)
class View:
    """One table (n_sites, n_columns) inside a row.

    Attributes
    ----------
    name : str
    start : int
        Where the table begins in the row.
    shape : tuple of int
    site_ridge : float
        Times the sites per trial of a person, as a share of the noise at one site.
    column_ridge : float
        As a share of the noise in all columns: only patterns stronger than this are discounted.
    focus : int
        How much the strongest patterns in a difference of classes are preferred to weak ones.
    locality : float
        How much the sites that differ most are preferred to the others.
    """

    name: str
    start: int
    shape: tuple[int, int]
    site_ridge: float
    column_ridge: float
    focus: int
    locality: float = 0

    @property
    def span(self) -> slice:
        """Its place in the row."""
        return slice(self.start, self.start + self.shape[0] * self.shape[1])

    def table(self, rows: np.ndarray) -> np.ndarray:
        """The tables of rows, (..., n_sites, n_columns)."""
        return rows[..., self.span].reshape(*rows.shape[:-1], *self.shape)


@dataclass(frozen=True, eq=False)
class Views:
    """How to turn a record into rows.

    With ON and OFF neurons there are four views. "wave" and "slow wave" are ON less OFF in the
    broad band, in fine and in coarse time bins. "power in time" and "power" are ON plus OFF for
    each band, in four bins and in one. All count spikes per step. Other records have each neuron's
    count, as "power in time" and "power" of a single band.
    """

    views: tuple[View, ...]
    n_bands: int
    edges: np.ndarray
    coarse_cuts: np.ndarray
    power_cuts: np.ndarray

    @staticmethod
    def plan(shape: tuple[int, int], layout: Layout | None, locality: int = 0) -> Views:
        """The views for records of (n_neurons, n_steps); ``locality`` is that of "slow wave"."""
        n_neurons, n_steps = shape
        n_bands = layout.n_bands if layout else 0
        n_sites = n_neurons // max(1, 2 * n_bands)
        n_fine = max(1, min(_FINEST, n_steps // 2)) if n_bands else min(POWER_BINS, n_steps)
        coarse, power = (bin_edges(n_fine, min(n, n_fine)) for n in (COARSE_BINS, POWER_BINS))
        n_powers = max(1, n_bands)
        wave = {"site_ridge": 1.0, "column_ridge": 1 / 16, "focus": 2}
        rhythm = {"site_ridge": 0.5, "column_ridge": 1 / 4, "focus": 1, "locality": 0.25}
        wanted: list[tuple[str, int, dict]] = [
            ("wave", n_fine, wave),
            ("slow wave", len(coarse) - 1, wave | {"locality": locality}),
            ("power in time", n_powers * (len(power) - 1), rhythm),
            ("power", n_powers, rhythm),
        ]
        views: list[View] = []
        for name, n_columns, priors in wanted[0 if n_bands else 2 :]:
            start = views[-1].span.stop if views else 0
            views.append(View(name, start, (n_sites, n_columns), **priors))
        return Views(tuple(views), n_bands, bin_edges(n_steps, n_fine), coarse, power)

    @property
    def size(self) -> int:
        """The length of a row."""
        return self.views[-1].span.stop

    def __getitem__(self, name: str) -> View:
        return next(view for view in self.views if view.name == name)

    def read(self, record: SpikeRecord) -> np.ndarray:
        """The rows of a record, (n_trials, size)."""
        rows = np.empty((len(record), self.size), np.float32)
        n_fine, n_sites = len(self.edges) - 1, self.views[0].shape[0]
        coarse, power = (
            self._pooling(cuts, n_fine) for cuts in (self.coarse_cuts, self.power_cuts)
        )
        coarse_steps, power_steps = np.diff(self.edges) @ coarse, np.diff(self.edges) @ power
        for row, trial in zip(rows, record, strict=True):
            counts = trial.binned(self.edges)[0].astype(np.float32)
            totals = (counts @ power).reshape(-1, max(1, self.n_bands), n_sites, power.shape[1])
            totals = totals.sum(axis=0).transpose(1, 0, 2)
            tables = [totals / power_steps, totals.sum(axis=2) / record.n_steps]
            if self.n_bands:
                wave = counts[:n_sites] - counts[len(counts) // 2 :][:n_sites]
                tables = [wave / np.diff(self.edges), wave @ coarse / coarse_steps, *tables]
            row[:] = np.concatenate([table.ravel() for table in tables])
        return rows

    @staticmethod
    def _pooling(cuts: np.ndarray, n_fine: int) -> np.ndarray:
        return np.repeat(np.eye(len(cuts) - 1, dtype=np.float32), np.diff(cuts), axis=0)


@dataclass(frozen=True, eq=False)
class Noise:
    """How trials of one class scatter in a view: sums of squares over sites and over columns.

    The full covariance is taken to be their Kronecker product, which few trials can estimate.
    """

    sites: np.ndarray | None
    columns: np.ndarray

    @staticmethod
    def none(view: View) -> Noise:
        """Before any trial."""
        n_sites, n_columns = view.shape
        sites = np.zeros((n_sites, n_sites)) if n_sites <= _MOST_WHITENED else None
        return Noise(sites, np.zeros((n_columns, n_columns)))

    def add(self, residuals: np.ndarray, sign: int = 1) -> Noise:
        """With these deviations from the class means, (n, n_sites, n_columns), or without."""
        flat = residuals.reshape(-1, residuals.shape[2])
        columns = self.columns + sign * (flat.T @ flat)
        if self.sites is None:
            return Noise(None, columns)
        wide = residuals.transpose(1, 0, 2).reshape(len(self.sites), -1)
        return Noise(self.sites + sign * (wide @ wide.T), columns)

    def metric(self, view: View, trials_per_person: float) -> Metric:
        """The metric that discounts this noise, as far as so many trials can tell it."""
        n_sites, n_columns = view.shape
        ridge = _LEAST_RIDGE + view.site_ridge * n_sites / trials_per_person
        sites = None if self.sites is None else _whitening(self.sites, ridge)
        columns = _whitening(self.columns, view.column_ridge * n_columns)
        return Metric(sites, columns, view.focus, view.locality)


def _whitening(scatter: np.ndarray, ridge: float) -> np.ndarray:
    """A matrix W such that W.T @ W inverts the scatter, scaled to a mean of 1, plus the ridge."""
    size, identity = scatter.diagonal().mean(), np.eye(len(scatter))
    covariance = scatter / size + ridge * identity if size > _NO_SCATTER else identity
    return lapack.dtrtri(np.linalg.cholesky(covariance), lower=True)[0].astype(np.float32)


@dataclass(frozen=True, eq=False)
class Metric:
    """Whitening over sites and over columns, and the focus on strong patterns."""

    sites: np.ndarray | None
    columns: np.ndarray
    focus: int
    locality: float

    def weights(self, differences: np.ndarray) -> np.ndarray:
        """Synaptic weights that detect each of the differences, (..., n_sites, n_columns).

        A real effect is a few patterns in space, each with its course in time or frequency, while
        noise spreads over all. So each singular value s of the whitened difference becomes
        s^(1 + 2 focus). The length is kept, so that a larger difference gets larger weights.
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


def _lengths(tables: np.ndarray) -> np.ndarray:
    return np.linalg.norm(tables, axis=(-2, -1), keepdims=True).clip(min=1e-12)
