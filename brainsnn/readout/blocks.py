"""Spike counts as blocks of features: tables by site and by time or band."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.base import clone

from ..cube import Layout
from ..engine import SpikeRecord, bin_edges
from ..state import Saved
from .kronecker import Shrinkage

WAVE, SLOW_WAVE, POWER_IN_TIME, POWER = "wave", "slow wave", "power in time", "power"


@dataclass(frozen=True, eq=False)
class Block(Saved):
    """One table (n_sites, n_columns) inside a feature vector, which begins at ``start``."""

    tag = "feature block"

    name: str
    start: int
    shape: tuple[int, int]
    shrinkage: Shrinkage

    @property
    def span(self) -> slice:
        """Its place in the feature vector."""
        return slice(self.start, self.start + self.shape[0] * self.shape[1])

    def table(self, features: np.ndarray) -> np.ndarray:
        """From feature vectors, the tables (..., n_sites, n_columns)."""
        return features[..., self.span].reshape(*features.shape[:-1], *self.shape)


@dataclass(frozen=True, eq=False)
class CountFeatures(Saved):
    """How to turn a record into feature vectors. All features are spikes per step.

    "wave" and "slow wave" are ON less OFF in band 0, in fine and in coarse time bins; a record with
    no ON and OFF neurons lacks them. "power in time" and "power" are the sum over a site's neurons
    for each band, in a few bins and in one.

    Attributes
    ----------
    blocks : tuple of Block
    site, band, polarity : ndarray of int, shape (n_neurons,)
        As in `Layout`.
    edges : ndarray of int
        Of the fine bins, in steps.
    slow_cuts, power_cuts : ndarray of int
        The edges of the coarser bins, in fine bins.
    """

    tag = "count features"

    blocks: tuple[Block, ...]
    site: np.ndarray
    band: np.ndarray
    polarity: np.ndarray
    edges: np.ndarray
    slow_cuts: np.ndarray
    power_cuts: np.ndarray

    @staticmethod
    def plan(
        shape: tuple[int, int],
        layout: Layout | None,
        n_bins: tuple[int, int, int],
        shrinkages: tuple[Shrinkage, Shrinkage, Shrinkage],
    ) -> CountFeatures:
        """For records of (n_neurons, n_steps). Bins and shrinkages: wave, slow wave, power."""
        n_neurons, n_steps = shape
        site, (band, polarity) = np.arange(n_neurons), np.zeros((2, n_neurons), np.int8)
        if layout is not None:
            site, band, polarity = layout.site_of_neuron, layout.band, layout.polarity
        n_sites, n_bands = int(site.max()) + 1, int(band.max()) + 1
        n_fine = max(1, min(n_bins[0], n_steps // 2)) if polarity.any() else min(n_bins[2], n_steps)
        slow, power = (bin_edges(n_fine, min(n, n_fine)) for n in n_bins[1:])
        waves = [(WAVE, n_fine, shrinkages[0]), (SLOW_WAVE, len(slow) - 1, shrinkages[1])]
        powers = [
            (POWER_IN_TIME, n_bands * (len(power) - 1), shrinkages[2]),
            (POWER, n_bands, shrinkages[2]),
        ]
        blocks: list[Block] = []
        for name, n_columns, shrinkage in waves + powers if polarity.any() else powers:
            start = blocks[-1].span.stop if blocks else 0
            blocks.append(Block(name, start, (n_sites, n_columns), clone(shrinkage)))
        edges = bin_edges(n_steps, n_fine)
        return CountFeatures(tuple(blocks), site, band, polarity, edges, slow, power)

    @property
    def size(self) -> int:
        """The length of a feature vector."""
        return self.blocks[-1].span.stop

    @property
    def has_waves(self) -> bool:
        """Whether there are ON and OFF neurons."""
        return self.blocks[0].name == WAVE

    def __getitem__(self, name: str) -> Block:
        return next(block for block in self.blocks if block.name == name)

    @cached_property
    def _sums(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """From neurons to each site's ON less OFF, and to the total of each site and band."""
        n_sites, n_bands = self[POWER].shape
        neurons, sign = np.arange(len(self.site)), self.polarity * (self.band == 0)
        wave = sparse.csr_array((sign, (self.site, neurons)), (n_sites, len(neurons)), np.float32)
        wave.eliminate_zeros()
        cells = (np.ones(len(neurons)), (self.site * n_bands + self.band, neurons))
        return wave, sparse.csr_array(cells, (n_sites * n_bands, len(neurons)), np.float32)

    def extract(self, record: SpikeRecord) -> np.ndarray:
        """The feature vectors of a record, (n_trials, size)."""
        features = np.empty((len(record), self.size), np.float32)
        slow, power = _merging(self.slow_cuts), _merging(self.power_cuts)
        steps, (to_wave, to_power) = np.diff(self.edges), self._sums
        for vector, trial in zip(features, record, strict=True):
            counts = trial.binned(self.edges)[0].astype(np.float32)
            totals = to_power @ (counts @ power)
            tables = [totals / (steps @ power), totals.sum(axis=1) / record.n_steps]
            if self.has_waves:
                wave = to_wave @ counts
                tables = [wave / steps, wave @ slow / (steps @ slow), *tables]
            vector[:] = np.concatenate([table.ravel() for table in tables])
        return features

    def spikes_per_neuron(self, features: np.ndarray) -> np.ndarray:
        """The mean over each site's neurons of spikes per step, (n_trials, n_sites, n_bins)."""
        n_sites, n_bands = self[POWER].shape
        by_band = self[POWER_IN_TIME].table(features).reshape(len(features), n_sites, n_bands, -1)
        per_band = (np.bincount(self.site) / n_bands).astype(np.float32)
        return by_band.mean(axis=2) / per_band[:, None]


def _merging(cuts: np.ndarray) -> np.ndarray:
    """The matrix (n_fine, n_coarse) that sums fine bins into coarse ones."""
    return np.repeat(np.eye(len(cuts) - 1, dtype=np.float32), np.diff(cuts), axis=0)
