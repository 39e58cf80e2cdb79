"""Each block's scores for trials that had no part in its weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .blocks import CountFeatures
from .kronecker import Scatter


@dataclass(frozen=True, eq=False)
class Samples:
    """Single trials, or the means of several, less their domain's baseline.

    Attributes
    ----------
    means : ndarray, shape (n_samples, n_features)
    labels, folds, sizes, parts : ndarray of int, shape (n_samples,)
        The number of each one's class, its fold, the trials that it stands for, and its part of the
        fold's trials, numbered over all folds.
    """

    means: np.ndarray
    labels: np.ndarray
    folds: np.ndarray
    sizes: np.ndarray
    parts: np.ndarray

    @staticmethod
    def of_trials(values: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> Samples:
        """One for each trial."""
        return Samples(values, labels, folds, np.ones(len(labels), int), folds)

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
        return Samples(means, labels, parts % n_folds, sizes, parts)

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

    def training(self, held: np.ndarray) -> np.ndarray:
        """Which samples are left without those. A class that has no others keeps its own."""
        return ~held | (np.bincount(self.labels, ~held) == 0)[self.labels]


def held_out_scores(
    samples: Samples,
    plan: CountFeatures,
    scatters: tuple[Scatter, ...],
    per_person: float,
    unseen: bool,
) -> np.ndarray:
    """The score of each sample for each class, (n_samples, n_classes, n_names).

    Each part is held out in turn, but a whole fold for the columns that have learned from the rest.
    If ``unseen``, it is taken out of the scatters too.
    """
    scores = np.zeros((len(samples.labels), samples.labels.max() + 1, len(plan.names)))
    each = samples.parts == np.unique(samples.parts)[:, None]
    for block, scatter in zip(plan.blocks, scatters, strict=True):
        tables = np.ascontiguousarray(block.table(samples.means))
        whole = None if unseen else scatter.discriminant(block.shrinkage, per_person)
        for held in filter(np.any, each if block.fold is None else [samples.folds == block.fold]):
            effects, residuals = _without(samples, tables, held)
            own = whole or scatter.add(residuals, -1).discriminant(block.shrinkage, per_person)
            found = np.tensordot(tables[held], own.class_weights(effects), ((1, 2), (1, 2)))
            scores[held, :, plan.names.index(block.name)] = found
    return scores


def _without(samples: Samples, tables: np.ndarray, held: np.ndarray) -> tuple[np.ndarray, ...]:
    """The class effects without those samples, and what they add to the scatter."""
    rest = samples.training(held)
    means, n_rest = (
        samples.class_means(tables, rest),
        np.bincount(samples.labels, samples.sizes * rest),
    )
    effects = means - np.tensordot((n_rest / n_rest.sum()).astype(np.float32), means, 1)
    labels, kept = samples.labels[~rest], n_rest / np.bincount(samples.labels, samples.sizes)
    shares = np.sqrt(samples.sizes[~rest] * kept[labels]).astype(np.float32)
    return effects, (tables[~rest] - means[labels]) * shares[:, None, None]
