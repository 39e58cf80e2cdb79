"""Everything that a short rule could say: each patch of cortex, in each way of looking at time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..encoding.inputs import band_name
from ..engine import bin_edges
from ..fitted import FittedModel
from ..readout import Measures

_TIME_GRID = 24


class Contrast(NamedTuple):
    """Weights over a table's columns, their window in seconds, and the words for either sign."""

    columns: np.ndarray
    start: float
    end: float
    high: tuple[str, str]
    low: tuple[str, str]


@dataclass(frozen=True, eq=False)
class Dictionary:
    """The features ``patches @ table @ contrast.columns`` of one block, for conditions to name."""

    measures: Measures
    contrasts: list[Contrast]

    @staticmethod
    def of(measures: Measures, model: FittedModel) -> Dictionary:
        """With the contrasts that suit the block."""
        times, inputs = model.seconds(measures.edges), model.cube.inputs_
        if measures.kind == "waveform":
            return Dictionary(measures, _wave_contrasts(times))
        n_bands = measures.block.shape[1] // (len(times) - 1)
        bands = inputs.bands if measures.kind == "power" else None
        return Dictionary(measures, _power_contrasts(times, n_bands, bands))

    @cached_property
    def columns(self) -> np.ndarray:
        """All contrasts, (n_columns, n_contrasts)."""
        return np.array([contrast.columns for contrast in self.contrasts]).T

    @cached_property
    def _scatter(self) -> tuple[np.ndarray, np.ndarray]:
        """Two matrices, of which the covariance of tables is the Kronecker product."""
        patches, scatter = self.measures.patches, self.measures.scatter
        n_sites, columns = patches.shape[1], scatter.columns
        sites = np.eye(n_sites) if scatter.sites is None else scatter.sites
        if not columns.any():  # one trial per class shows no scatter
            sites, columns = np.eye(n_sites), np.eye(len(columns)) * n_sites * 1e-3
        sites, columns = (m + 0.01 * m.diagonal().mean() * np.eye(len(m)) for m in (sites, columns))
        return patches @ sites / np.trace(sites), columns @ self.columns / self.measures.dof

    @cached_property
    def covariances(self) -> tuple[np.ndarray, np.ndarray]:
        """The two factors of the covariance between features: of patches, and of contrasts."""
        return self._scatter[0] @ self.measures.patches.T, self.columns.T @ self._scatter[1]

    @cached_property
    def spreads(self) -> np.ndarray:
        """The standard deviation of each feature within a class, (n_patches, n_contrasts)."""
        return np.sqrt(np.outer(*(matrix.diagonal() for matrix in self.covariances)))

    def values(self, vectors: np.ndarray) -> np.ndarray:
        """All features of the readout's vectors, (..., n_patches, n_contrasts)."""
        return self.measures.patches @ self.measures.block.table(vectors) @ self.columns

    def value(self, vectors: np.ndarray, patch: int, contrast: int) -> np.ndarray:
        """One of them, (n_vectors,)."""
        sites = np.flatnonzero(weights := self.measures.patches[patch])
        table = weights[sites] @ self.measures.block.table(vectors)[:, sites]
        return table @ self.contrasts[contrast].columns

    def covariance_with(self, weights: np.ndarray) -> np.ndarray:
        """The covariance of each feature with the score that a table of ``weights`` gives."""
        return self._scatter[0] @ weights @ self._scatter[1]


def _windows(n_cells: int, widths: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    for width in sorted({min(width, n_cells) for width in widths}):
        for first in range(0, n_cells - width + 1, max(1, width // 4)):
            yield first, first + width


def _mean_over(first: int, last: int, size: int) -> np.ndarray:
    return ((np.arange(size) >= first) & (np.arange(size) < last)) / (last - first)


def _wave_contrasts(times: np.ndarray) -> list[Contrast]:
    """The mean potential in a window, and its change from the first half to the second."""
    n_bins = len(times) - 1
    cuts = bin_edges(n_bins, min(_TIME_GRID, n_bins))
    contrasts = []
    for a, b in _windows(len(cuts) - 1, (1, 2, 3, 4, 6, 8)):
        first, middle, last = cuts[a], cuts[(a + b) // 2], cuts[b]
        window = times[first], times[last]
        mean = _mean_over(first, last, n_bins)
        contrasts.append(Contrast(mean, *window, ("positivity", "HIGH"), ("negativity", "HIGH")))
        if (b - a) % 2 == 0:
            change = _mean_over(middle, last, n_bins) - _mean_over(first, middle, n_bins)
            contrasts.append(Contrast(change, *window, ("rise", "HIGH"), ("fall", "HIGH")))
    return contrasts


def _power_contrasts(times: np.ndarray, n_bands: int, bands: np.ndarray | None) -> list[Contrast]:
    """The mean in a window, of up to three neighbouring rhythms; with no bands, the firing rate."""
    n_bins = len(times) - 1
    kinds = {"firing rate": np.full(n_bands, 1 / n_bands)}
    if bands is not None:
        spans = [(0, 1), *((a + 1, b + 1) for a, b in _windows(n_bands - 1, (1, 2, 3)) if b > a)]
        kinds = {
            f"{band_name(bands[[a, b - 1], [0, 1]])} power": _mean_over(a, b, n_bands)
            for a, b in spans
        }
    return [
        Contrast(
            np.outer(mix, _mean_over(a, b, n_bins)).ravel(),
            *(times[a], times[b], (kind, "HIGH"), (kind, "LOW")),
        )
        for kind, mix in kinds.items()
        for a, b in _windows(n_bins, (1, 2, 3, n_bins))
    ]
