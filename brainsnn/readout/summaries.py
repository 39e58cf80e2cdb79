"""What a readout tells rules: class statistics and stored rates, and never a trial."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from .blocks import Block
from .kronecker import KroneckerDiscriminant, Scatter, Shrinkage


@dataclass(frozen=True, eq=False)
class Prototypes:
    """Stored firing rates: of single trials, or means of several.

    Attributes
    ----------
    rates : ndarray, shape (n_prototypes, n_sites, n_bins)
        In Hz.
    labels, sizes : ndarray, shape (n_prototypes,)
        Each one's class, and the number of trials that it stands for.
    edges : ndarray of int, shape (n_bins + 1,)
        In steps.
    """

    rates: np.ndarray
    labels: np.ndarray
    sizes: np.ndarray
    edges: np.ndarray


@dataclass(frozen=True, eq=False)
class Measures:
    """A block of features that a condition can speak of.

    Attributes
    ----------
    kind : {"waveform", "power", "learned", "rate"}
        Columns are time bins; for "power", time bins for each band in turn; for "learned", bands.
    block : Block
    patches : ndarray, shape (n_patches, n_rows)
        Takes the mean over the block's rows for each patch.
    edges : ndarray of int, shape (n_bins + 1,)
        In steps.
    scatter : Scatter
        Within classes, with ``dof`` degrees of freedom.
    hertz : float
        The rate for which a value of 1 stands.
    timed : bool
        Whether held-out trials show that the time within a trial matters.
    """

    kind: Literal["waveform", "power", "learned", "rate"]
    block: Block
    patches: np.ndarray
    edges: np.ndarray
    scatter: Scatter
    dof: float
    hertz: float = 1.0
    timed: bool = True


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    """All that short rules need of a readout, for one person.

    Attributes
    ----------
    classes : ndarray, shape (n_classes,)
    baseline : ndarray, shape (size,)
        The person's mean vector.
    effects : ndarray, shape (n_classes, size)
        Each class's mean less that.
    sums, counts : ndarray, shapes (n_classes, n_parts, size) and (n_classes, n_parts)
        Sums over parts of the trials, less their baselines, for resampling.
    measures : list of Measures
    vectors : callable
        From the readout's features of trials to vectors (n_trials, size).
    weights : callable
        From effects to the weights that rules should imitate: for each of ``measures``, those of
        each class against the others, (n_classes, n_rows, n_columns).
    """

    classes: np.ndarray
    baseline: np.ndarray
    effects: np.ndarray
    sums: np.ndarray
    counts: np.ndarray
    measures: list[Measures]
    vectors: Callable[[np.ndarray], np.ndarray]
    weights: Callable[[np.ndarray], list[np.ndarray]]

    def resampled_effects(self, seed: int) -> np.ndarray:
        """The effects as another sample of trials might give them."""
        return self.effects + resampling_error(self.sums, self.counts, seed)


def resampling_error(sums: np.ndarray, counts: np.ndarray, seed: int) -> np.ndarray:
    """Each class's mean over a random half of its parts, less that over all."""
    rng, taken = np.random.default_rng(seed), np.zeros(counts.shape, np.float32)
    for row, used in zip(taken, counts > 0, strict=True):
        row[rng.permutation(np.flatnonzero(used))[: (used.sum() + 1) // 2]] = 1
    shares = taken / (taken * counts).sum(axis=1, keepdims=True) - 1 / counts.sum(1, keepdims=True)
    return (shares[:, None].astype(sums.dtype) @ sums)[:, 0]


def statistics_of_rates(
    stored: Prototypes, patches: np.ndarray, rates_of: Callable[[np.ndarray], np.ndarray]
) -> ClassStatistics:
    """Those of a shrinkage discriminant on the mean rates of the patches."""
    classes, label = np.unique(stored.labels, return_inverse=True)
    vectors = (patches @ stored.rates).reshape(len(label), -1)
    baseline = np.average(vectors, axis=0, weights=stored.sizes)
    counts = np.zeros((len(classes), np.bincount(label).max()), int)
    sums = np.zeros((*counts.shape, len(baseline)))
    for index in range(len(classes)):
        own = np.flatnonzero(label == index)
        counts[index, : len(own)] = stored.sizes[own]
        sums[index, : len(own)] = (vectors[own] - baseline) * stored.sizes[own, None]
    effects = sums.sum(axis=1) / counts.sum(axis=1, keepdims=True)

    block = Block(
        "rates", 0, (len(patches), stored.rates.shape[2]), Shrinkage(), np.arange(len(patches))
    )
    residuals = (vectors - baseline - effects[label]) * np.sqrt(stored.sizes)[:, None]
    scatter = Scatter.zero(block.shape).add(block.table(residuals))
    discriminant = scatter.discriminant(block.shrinkage, counts.sum())
    dof = max(1, len(label) - len(classes))
    return ClassStatistics(
        classes,
        baseline,
        effects,
        sums,
        counts,
        [Measures("rate", block, np.eye(len(patches)), stored.edges, scatter, dof)],
        vectors=partial(_patch_rates, patches, rates_of),
        weights=partial(_class_weights, discriminant, block),
    )


def _patch_rates(patches: np.ndarray, rates_of: Callable, features: np.ndarray) -> np.ndarray:
    return (patches @ rates_of(features)).reshape(len(features), -1)


def _class_weights(
    discriminant: KroneckerDiscriminant, block: Block, effects: np.ndarray
) -> list[np.ndarray]:
    return [discriminant.class_weights(block.table(effects))]
