"""How sure a held-out score is."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest

N_PERMUTATIONS = 1999


def accuracy_interval(n_correct: int, n_trials: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    low, high = binomtest(n_correct, n_trials).proportion_ci(method="wilson")
    return float(low), float(high)


def permutation_p(truth: ArrayLike, predicted: ArrayLike, groups: ArrayLike) -> float:
    """How often held-out labels, shuffled within each group, match the predictions as well."""
    labels, index = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
    true, said = np.split(index.astype(np.min_scalar_type(len(labels))), 2)
    rng, matches = np.random.default_rng(0), np.zeros(N_PERMUTATIONS, int)
    for group in np.unique(np.asarray(groups)):
        own = np.asarray(groups) == group
        shuffled = rng.permuted(np.tile(true[own], (N_PERMUTATIONS, 1)), axis=1)
        matches += (shuffled == said[own]).sum(axis=1)
    return float((1 + np.sum(matches >= np.sum(true == said))) / (1 + N_PERMUTATIONS))
