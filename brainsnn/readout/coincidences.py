"""How often input lines spike together: all that is remembered for neurons that may change.

A neuron's rate follows w·K·w, for its weights w and the coincidences K of its band. So sums of K
tell how earlier trials would drive a neuron, whatever it has learned since.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..encoding import Inputs
from ..state import Saved
from .folds import Folds
from .heldout import Samples
from .summaries import resampling_error
from .sums import SufficientStatistics

_PRIOR = 4.0  # trials, as for the readout's baselines
_MOST_PARTS = 16


def by_band(spikes: np.ndarray, inputs: Inputs) -> np.ndarray:
    """One trial's spikes (n_lines, n_steps) as numbers, (n_bands, n_places, n_steps)."""
    table = np.zeros((inputs.n_bands, len(inputs.places), spikes.shape[1]), np.float32)
    banded = inputs.band >= 0
    table[inputs.band[banded], inputs.place[banded]] = spikes[banded]
    return table


def _vectors(trials: Iterable[np.ndarray], inputs: Inputs) -> Iterator[np.ndarray]:
    rows, columns = np.triu_indices(len(inputs.places))
    for spikes in trials:
        table = by_band(spikes, inputs)
        yield (table @ table.swapaxes(1, 2))[:, rows, columns].ravel() / spikes.shape[1]


@dataclass(frozen=True, eq=False)
class Coincidences(Saved):
    """Running sums of the mean product of each two lines of a band, by class, part and domain.

    Attributes
    ----------
    sums : SufficientStatistics
        Of the upper triangles.
    n_places : int
    n_taught, n_classes_taught : int
        The trials and classes that there were when the cube last learned from errors.
    """

    tag = "coincidences"

    sums: SufficientStatistics
    n_places: int
    n_taught: int = 0
    n_classes_taught: int = 0

    @staticmethod
    def empty(inputs: Inputs, per_class: int | None) -> Coincidences:
        """Before any trial."""
        n = len(inputs.places)
        return Coincidences(
            SufficientStatistics.empty(inputs.n_bands * n * (n + 1) // 2, (), per_class or 1), n
        )

    def add(
        self,
        trials: Iterable[np.ndarray],
        inputs: Inputs,
        y: np.ndarray,
        domains: np.ndarray,
        folds: Folds,
        per_class: int | None,
    ) -> Coincidences:
        """With the spikes of further labelled trials, in at most ``per_class`` parts of a class."""
        parts = self.sums.parts_for(y, folds, per_class)
        return replace(self, sums=self.sums.add(_vectors(trials, inputs), y, domains, parts))

    def with_unlabelled(
        self, trials: Iterable[np.ndarray], inputs: Inputs, domain: int
    ) -> Coincidences:
        """With these as the domain's unlabelled trials."""
        return replace(self, sums=self.sums.with_unlabelled(_vectors(trials, inputs), domain))

    def matrices(self, vectors: np.ndarray) -> np.ndarray:
        """From upper triangles, (..., n_bands, n_places, n_places)."""
        rows, columns = np.triu_indices(self.n_places)
        index = np.empty((self.n_places,) * 2, int)
        index[rows, columns] = index[columns, rows] = np.arange(len(rows))
        return vectors.reshape(*vectors.shape[:-1], -1, len(rows))[..., index]

    def drive(self, vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """w·K·w for weights (n_bands, n_columns, n_places), as (..., n_bands, n_columns)."""
        rows, columns = np.triu_indices(self.n_places)
        products = weights[..., rows] * weights[..., columns] * np.where(rows == columns, 1, 2)
        triangles = vectors.reshape(*vectors.shape[:-1], len(weights), 1, len(rows))
        return (triangles @ products.swapaxes(1, 2).astype(np.float32))[..., 0, :]

    @cached_property
    def _fit(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        baselines, effects = self.sums.two_way_fit(_PRIOR)
        return self.sums.pooled(baselines), effects, self.sums.centred_sums(baselines)

    def __getstate__(self) -> dict[str, Any]:
        return self.to_state()

    def effects(self, seed: int | None = None) -> np.ndarray:
        """Each class's less everyone's, as `matrices`; with a seed, as a resample has them."""
        _, effects, centred = self._fit
        if seed is not None:
            effects = effects + resampling_error(centred, self.sums.counts.sum(axis=0), seed)
        return self.matrices(effects)

    def samples(self, n_folds: int) -> Samples:
        """The mean of each part, as an average person would show it."""
        everyone, _, centred = self._fit
        samples = Samples.of_parts(centred, self.sums.counts.sum(axis=0), n_folds, _MOST_PARTS)
        return replace(samples, means=samples.means + everyone)
