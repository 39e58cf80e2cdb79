"""Spike counts as blocks of features: tables by site and by time or band."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.base import clone

from ..cube import Layout
from ..cube.layout import OFF
from ..encoding.inputs import SIZE
from ..engine import SpikeRecord, bin_edges
from ..state import Saved
from .kronecker import Shrinkage

WAVE, SLOW_WAVE, POWER_IN_TIME, POWER = "wave", "slow wave", "power in time", "power"
LEARNED, OVERALL_SIZE, DIFFUSE_POWER = "learned", "size", "diffuse power"
DIFFUSE_WAVE = "diffuse wave"
WAVES = (WAVE, SLOW_WAVE, DIFFUSE_WAVE)
_MOST_RIDGED = 10  # bands; narrow ones share so much that their ridge must not grow with them


@dataclass(frozen=True, eq=False)
class Block(Saved):
    """One table (n_sites, n_columns) inside a feature vector, which begins at ``start``.

    ``sites`` is the site of each row. If its neurons have learned from labels, ``fold`` is the one
    fold whose labels they have not seen.
    """

    tag = "feature block"

    name: str
    start: int
    shape: tuple[int, int]
    shrinkage: Shrinkage
    sites: np.ndarray
    fold: int | None = None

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
    for each band, in a few bins and in one. "diffuse wave" and "diffuse power" repeat the
    coarser of each pair, for a discriminant that prefers no pattern. Each group of columns that
    learn has a block "learned" like "power", and the size line's neurons have one number, "size".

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
        shrinkages: Mapping[str, Shrinkage],
    ) -> CountFeatures:
        """For records of (n_neurons, n_steps), with at most these bins: wave, slow wave, power."""
        n_neurons, n_steps = shape
        site, (band, polarity) = np.arange(n_neurons), np.zeros((2, n_neurons), np.int8)
        learners = np.empty((0, 0), int)
        if layout is not None:
            site, band, polarity = layout.site_of_neuron, layout.band, layout.polarity
            learners = layout.learners
        n_bands, waving = int(band.max()) + 1, np.unique(site[(polarity == OFF) & (band == 0)])
        n_fine = max(1, min(n_bins[0], n_steps // 2)) if len(waving) else min(n_bins[2], n_steps)
        slow, power = (bin_edges(n_fine, min(n, n_fine)) for n in n_bins[1:])
        fixed = np.setdiff1d(site, learners)
        wanted = [
            (WAVE, "wave", waving, n_fine, None),
            (SLOW_WAVE, "slow_wave", waving, len(slow) - 1, None),
            (POWER_IN_TIME, "power", fixed, n_bands * (len(power) - 1), None),
            (POWER, "power", fixed, n_bands, None),
            *((LEARNED, "learned", own, n_bands, fold) for fold, own in enumerate(learners)),
            (OVERALL_SIZE, "power", site[band == SIZE][:1], 1, None),
            (DIFFUSE_POWER, "diffuse", fixed if len(waving) else fixed[:0], n_bands, None),
            (DIFFUSE_WAVE, "diffuse_wave", waving, len(slow) - 1, None),
        ]
        blocks: list[Block] = []
        for name, kind, rows, n_columns, fold in wanted:
            if len(rows) and kind in shrinkages:
                start, own = blocks[-1].span.stop if blocks else 0, clone(shrinkages[kind])
                if name not in WAVES:
                    own.column_ridge *= min(1, _MOST_RIDGED / n_bands)
                blocks.append(Block(name, start, (len(rows), n_columns), own, rows, fold))
        edges = bin_edges(n_steps, n_fine)
        return CountFeatures(tuple(blocks), site, band, polarity, edges, slow, power)

    @property
    def names(self) -> list[str]:
        """Of the blocks, each once. Blocks of one name give one score, which is their mean."""
        return list(dict.fromkeys(block.name for block in self.blocks))

    def named(self, name: str) -> list[Block]:
        """The blocks of that name."""
        return [block for block in self.blocks if block.name == name]

    def learners(self) -> Block | None:
        """The blocks "learned" as one table, if there are any."""
        if not (groups := self.named(LEARNED)):
            return None
        sites = np.concatenate([group.sites for group in groups])
        return replace(groups[0], shape=(len(sites), groups[0].shape[1]), sites=sites, fold=None)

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
    def _sums(self) -> list[tuple[np.ndarray, sparse.csr_array, np.ndarray]]:
        """For each block: its neurons, the sums over those, and the means over its bins."""
        sums, steps = [], np.diff(self.edges)
        for block in self.blocks:
            signed = 0 if block.name in WAVES else SIZE if block.name == OVERALL_SIZE else None
            heard = self.band >= 0 if signed is None else self.band == signed
            neurons = np.flatnonzero(heard & np.isin(self.site, block.sites))
            n_bands = block.shape[1] // (len(self._cuts(block)) - 1)
            cells = np.searchsorted(block.sites, self.site[neurons]) * n_bands
            cells += self.band[neurons].clip(min=0)
            weights = np.ones(len(neurons)) if signed is None else self.polarity[neurons]
            entries, shape = (
                (cells, np.arange(len(neurons))),
                (block.shape[0] * n_bands, len(neurons)),
            )
            adding = sparse.csr_array((weights, entries), shape, np.float32)
            bins = _merging(self._cuts(block))
            means = bins / (steps @ bins).astype(np.float32)
            sums.append(
                (neurons, adding, means if block.name in WAVES else means[self.power_cuts[:-1]])
            )
        return sums

    def _cuts(self, block: Block) -> np.ndarray:
        """The edges of a block's time bins, in fine bins."""
        fine = np.arange(len(self.edges))
        cuts = dict.fromkeys(WAVES, self.slow_cuts) | {WAVE: fine, POWER_IN_TIME: self.power_cuts}
        return cuts.get(block.name, fine[[0, -1]])

    def extract(self, record: SpikeRecord) -> np.ndarray:
        """The feature vectors of a record, (n_trials, size)."""
        features = np.empty((len(record), self.size), np.float32)
        to_coarse = _merging(self.power_cuts)
        for vector, trial in zip(features, record, strict=True):
            fine = trial.binned(self.edges)[0].astype(np.float32)
            coarse = fine @ to_coarse
            for block, (neurons, adding, means) in zip(self.blocks, self._sums, strict=True):
                sums = adding @ (fine if block.name in WAVES else coarse)[neurons]
                own = sums * means.diagonal() if block.name == WAVE else sums @ means
                vector[block.span] = own.ravel()
        return features

    def spikes_per_neuron(self, features: np.ndarray) -> np.ndarray:
        """The mean over each site's neurons of spikes per step, (n_trials, n_sites, n_bins).

        The sites that are not in the block "power in time" have the mean of those that are.
        """
        block, n_bins = self[POWER_IN_TIME], len(self.power_cuts) - 1
        totals = (
            block.table(features).reshape(len(features), block.shape[0], -1, n_bins).sum(axis=2)
        )
        rates = totals / np.bincount(self.site[self.band >= 0])[block.sites, None].astype(
            np.float32
        )
        everywhere = np.repeat(rates.mean(axis=1, keepdims=True), self.site.max() + 1, axis=1)
        everywhere[:, block.sites] = rates
        return everywhere


def _merging(cuts: np.ndarray) -> np.ndarray:
    """The matrix (n_fine, n_coarse) that sums fine bins into coarse ones."""
    return np.repeat(np.eye(len(cuts) - 1, dtype=np.float32), np.diff(cuts), axis=0)
