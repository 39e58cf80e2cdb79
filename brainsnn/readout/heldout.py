"""Each block's scores for trials that had no part in its weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .blocks import Block, CountFeatures
from .kronecker import Scatter


@dataclass(frozen=True, eq=False)
class Samples:
    """Single trials, or the means of several, less their domain's baseline.

    Attributes
    ----------
    means : ndarray, shape (n_samples, n_features)
    labels, folds, sizes : ndarray of int, shape (n_samples,)
        The number of each one's class, its fold, and the trials that it stands for.
    """

    means: np.ndarray
    labels: np.ndarray
    folds: np.ndarray
    sizes: np.ndarray

    @staticmethod
    def of_parts(sums: np.ndarray, counts: np.ndarray, n_folds: int, most: int) -> Samples:
        """From sums by class and part, merged into at most so many parts."""
        most = n_folds * max(most // n_folds, 1)
        sums, counts = (
            np.stack([whole[:, k::most].sum(axis=1) for k in range(min(most, whole.shape[1]))], 1)
            for whole in (sums, counts)
        )
        labels, parts = np.nonzero(counts)
        sizes = counts[labels, parts]
        means = sums[labels, parts] / sizes[:, None].astype(np.float32)
        return Samples(means, labels, parts % n_folds, sizes)

    def joined(self, other: Samples) -> Samples:
        """These, and then the others."""
        return Samples(
            *map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def class_means(self, values: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Of a value for each sample, over those that are marked, (n_classes, ...)."""
        shares = (self.labels == np.arange(self.labels.max() + 1)[:, None]) * self.sizes * among
        shares = shares / shares.sum(axis=1, keepdims=True).clip(min=1)
        return np.tensordot(shares.astype(values.dtype), values, 1)

    def training(self, fold: int) -> np.ndarray:
        """Which samples are left without that fold. A class that has no others keeps its own."""
        rest = self.folds != fold
        return rest | (np.bincount(self.labels, rest) == 0)[self.labels]


def held_out_scores(
    samples: Samples, plan: CountFeatures, scatters: tuple[Scatter, ...], per_person: float
) -> np.ndarray:
    """The score of each sample for each class, (n_samples, n_classes, n_names)."""
    names, totals = plan.names, np.bincount(samples.labels, samples.sizes)
    scores = np.zeros((len(samples.labels), len(totals), len(names)))
    for fold in np.unique(samples.folds):
        held, rest = samples.folds == fold, samples.training(fold)
        means, sizes = samples.class_means(samples.means, rest), samples.sizes * rest
        n_rest = np.bincount(samples.labels, sizes)
        effects = means - (n_rest / n_rest.sum()).astype(np.float32) @ means
        # A whitening that had seen the fold would hide its noise, and make the block too sure.
        out, labels = samples.means[~rest], samples.labels[~rest]
        shares = np.sqrt(samples.sizes[~rest] * (n_rest / totals)[labels]).astype(np.float32)
        residuals, tested = (out - means[labels]) * shares[:, None], samples.means[held]
        for block, scatter in zip(plan.blocks, scatters, strict=True):
            if block.fold in (None, fold):
                weights = _weights(block, scatter, residuals, effects, per_person)
                scores[held, :, names.index(block.name)] = tested[:, block.span] @ weights.T
    return scores


def _weights(
    block: Block, scatter: Scatter, held: np.ndarray, effects: np.ndarray, per_person: float
) -> np.ndarray:
    discriminant = scatter.add(block.table(held), -1).discriminant(block.shrinkage, per_person)
    return discriminant.class_weights(block.table(effects)).reshape(len(effects), -1)
