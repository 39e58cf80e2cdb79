"""Everything that a short rule could say: each patch of cortex, in each way of looking at time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..engine import bin_edges
from ..readout.views import Noise

_TIME_GRID = 24


class Aspect(NamedTuple):
    """A way of looking at a table's columns, and the words for a high and a low value of it."""

    columns: np.ndarray
    start: float
    end: float
    high: tuple[str, str]
    low: tuple[str, str]


@dataclass(frozen=True, eq=False)
class Candidates:
    """The measures ``patches @ table @ aspect.columns`` of one kind of table.

    Attributes
    ----------
    table : callable
        From rows to tables (..., n_sites, n_columns).
    patches : ndarray, shape (n_patches, n_sites)
    aspects : list of Aspect
    noise : Noise
    dof : float
        The degrees of freedom of ``noise``.
    hertz : float
        The rate in Hz for which a table's value of 1 stands.
    """

    table: Callable[[np.ndarray], np.ndarray]
    patches: np.ndarray
    aspects: list[Aspect]
    noise: Noise
    dof: float
    hertz: float = 1.0

    @cached_property
    def columns(self) -> np.ndarray:
        """All aspects, (n_columns, n_aspects)."""
        return np.array([aspect.columns for aspect in self.aspects]).T

    @cached_property
    def _scatter(self) -> tuple[np.ndarray, np.ndarray]:
        """Two matrices, of which the covariance of tables is the Kronecker product."""
        n_sites, columns = self.patches.shape[1], self.noise.columns
        sites = np.eye(n_sites) if self.noise.sites is None else self.noise.sites
        if not columns.any():  # one trial per class shows no scatter
            sites, columns = np.eye(n_sites), np.eye(len(columns)) * n_sites * 1e-3
        sites, columns = (m + 0.01 * m.diagonal().mean() * np.eye(len(m)) for m in (sites, columns))
        return self.patches @ sites / np.trace(sites), columns @ self.columns / self.dof

    @cached_property
    def covariances(self) -> tuple[np.ndarray, np.ndarray]:
        """The two factors of the covariance between measures: of patches, and of aspects."""
        return self._scatter[0] @ self.patches.T, self.columns.T @ self._scatter[1]

    @cached_property
    def spreads(self) -> np.ndarray:
        """The standard deviation of each measure within a class, (n_patches, n_aspects)."""
        return np.sqrt(np.outer(*(matrix.diagonal() for matrix in self.covariances)))

    def measures(self, rows: np.ndarray) -> np.ndarray:
        """All measures of rows, (..., n_patches, n_aspects)."""
        return self.patches @ self.table(rows) @ self.columns

    def covariance_with(self, weights: np.ndarray) -> np.ndarray:
        """The covariance of each measure with the score that a table of ``weights`` gives."""
        return self._scatter[0] @ weights @ self._scatter[1]


def _windows(n_cells: int, widths: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    for width in sorted({min(width, n_cells) for width in widths}):
        for first in range(0, n_cells - width + 1, max(1, width // 4)):
            yield first, first + width


def _mean_over(first: int, last: int, size: int) -> np.ndarray:
    return ((np.arange(size) >= first) & (np.arange(size) < last)) / (last - first)


def wave_aspects(times: np.ndarray) -> list[Aspect]:
    """The mean potential in a window, and its change from the first half to the second."""
    n_bins = len(times) - 1
    cuts = bin_edges(n_bins, min(_TIME_GRID, n_bins))
    aspects = []
    for a, b in _windows(len(cuts) - 1, (1, 2, 3, 4, 6, 8)):
        first, middle, last = cuts[a], cuts[(a + b) // 2], cuts[b]
        window = times[first], times[last]
        mean = _mean_over(first, last, n_bins)
        aspects.append(Aspect(mean, *window, ("positivity", "HIGH"), ("negativity", "HIGH")))
        if (b - a) % 2 == 0:
            change = _mean_over(middle, last, n_bins) - _mean_over(first, middle, n_bins)
            aspects.append(Aspect(change, *window, ("rise", "HIGH"), ("fall", "HIGH")))
    return aspects


def power_aspects(times: np.ndarray, bands: np.ndarray | None) -> list[Aspect]:
    """The mean in a window, of up to three neighbouring rhythms; with no bands, the firing rate."""
    n_bins, n_bands = len(times) - 1, 1 if bands is None else len(bands)
    kinds = {"firing rate": np.ones(1)}
    if bands is not None:
        spans = [(0, 1), *((a + 1, b + 1) for a, b in _windows(n_bands - 1, (1, 2, 3)) if b > a)]
        kinds = {
            f"{bands[a, 0]:.2g}–{bands[b - 1, 1]:.2g} Hz power": _mean_over(a, b, n_bands)
            for a, b in spans
        }
    return [
        Aspect(
            np.outer(mix, _mean_over(a, b, n_bins)).ravel(),
            *(times[a], times[b], (kind, "HIGH"), (kind, "LOW")),
        )
        for kind, mix in kinds.items()
        for a, b in _windows(n_bins, (1, 2, 3, n_bins))
    ]
