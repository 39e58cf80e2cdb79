"""Everything that a short rule could say: each patch of cortex, in each way of looking at time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import dist
from typing import Any, NamedTuple

import numpy as np

from ..encoding.inputs import band_name
from ..engine import bin_edges
from ..fitted import FittedModel
from ..readout import Measures

BROAD = 0.6  # the preference for the broad band's power, of which a narrow one tells more
_TIME_GRID = 24
_SAME = 20.0  # mm between two places that count as one


class Contrast(NamedTuple):
    """Weights over a table's columns, their window in seconds, and the words for either sign.

    ``bands`` is the range that it covers in Hz; negative for each kind of waveform. What it would
    gain a rule counts ``preference`` times.
    """

    columns: np.ndarray
    start: float
    end: float
    high: tuple[str, str]
    low: tuple[str, str]
    bands: tuple[float, ...]
    timed: bool = True
    preference: float = 1.0


@dataclass(frozen=True, eq=False)
class Dictionary:
    """The features ``patches @ table @ contrast.columns`` of one block, for conditions to name.

    ``places`` holds, for each patch, the fields of a `Condition` that say where it is. What a
    patch would gain a rule counts ``preferences`` times.
    """

    measures: Measures
    contrasts: list[Contrast]
    places: list[dict[str, Any]]
    preferences: np.ndarray | float = 1.0

    @cached_property
    def _extents(self) -> np.ndarray:
        return np.array([(c.start, c.end, *c.bands) for c in self.contrasts]).T

    def repeats(self, place: dict[str, Any], contrast: Contrast) -> np.ndarray:
        """Which features would say that again, (n_patches, n_contrasts).

        Patches of neurons differ even under one name, so there only the same words count.
        """
        start, end, first, last = self._extents
        named = np.array([own["area"] == place["area"] for own in self.places])
        if "origin" not in place:
            same = np.equal(self._extents.T, (contrast.start, contrast.end, *contrast.bands)).all(1)
            return np.outer(named, same)
        named |= [
            bool(own["side"]) and dist(own["centre"], place["centre"]) < _SAME
            for own in self.places
        ]
        named &= [own.get("partner") == place.get("partner") for own in self.places]
        if not named.any():
            return np.zeros((len(named), len(start)), bool)
        during = (start < contrast.end) & (contrast.start < end)
        return np.outer(named, during & (first < contrast.bands[1]) & (contrast.bands[0] < last))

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


def contrasts_of(measures: Measures, model: FittedModel, sparing: bool) -> list[Contrast]:
    """Those that suit a block. If ``sparing``, they speak of time only where it matters."""
    times, timed = model.seconds(measures.edges), measures.timed or not sparing
    if measures.kind == "learned":
        return []
    if measures.kind == "waveform":
        return _wave_contrasts(times) if timed else []
    n_bands = measures.block.shape[1] // (len(times) - 1)
    bands = model.cube.inputs_.bands if measures.kind == "power" else None
    contrasts = _power_contrasts(times, n_bands, bands, BROAD if sparing else 1)
    return [contrast for contrast in contrasts if timed or not contrast.timed]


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
        words = ("positivity", "HIGH"), ("negativity", "HIGH")
        contrasts.append(Contrast(mean, *window, *words, (-2, -1)))
        if (b - a) % 2 == 0:
            change = _mean_over(middle, last, n_bins) - _mean_over(first, middle, n_bins)
            contrasts.append(
                Contrast(change, *window, ("rise", "HIGH"), ("fall", "HIGH"), (-3, -2))
            )
    return contrasts


def _power_contrasts(
    times: np.ndarray, n_bands: int, bands: np.ndarray | None, broad: float
) -> list[Contrast]:
    """The mean in a window, of up to four neighbouring rhythms; with no bands, the firing rate."""
    n_bins = len(times) - 1
    kinds = {"firing rate": (0, n_bands)}
    if bands is not None:
        spans = [(0, 1), *((a + 1, b + 1) for a, b in _windows(n_bands - 1, (1, 2, 3, 4)) if b > a)]
        kinds = {f"{band_name(bands[[a, b - 1], [0, 1]])} power": (a, b) for a, b in spans}
    return [
        Contrast(
            np.outer(_mean_over(low, high, n_bands), _mean_over(a, b, n_bins)).ravel(),
            *(
                times[a],
                times[b],
                (kind, "HIGH"),
                (kind, "LOW"),
            ),
            bands=(0, 1) if bands is None else tuple(bands[[low, high - 1], [0, 1]]),
            timed=b - a < n_bins,
            preference=broad if high == 1 and n_bands > 1 else 1,
        )
        for kind, (low, high) in kinds.items()
        for a, b in _windows(n_bins, (1, 2, 3, n_bins))
    ]
