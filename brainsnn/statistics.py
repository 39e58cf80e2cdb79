"""How sure a held-out score is."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest, t

N_PERMUTATIONS = 1999


def accuracy_interval(n_correct: int, n_trials: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    low, high = binomtest(n_correct, n_trials).proportion_ci(method="wilson")
    return float(low), float(high)


def mean_interval(values: ArrayLike, weights: ArrayLike, units: ArrayLike) -> tuple[float, float]:
    """Student's 95% interval of a weighted mean, if only values of different units are independent.

    It is NaN for a single unit.
    """
    shares = np.asarray(weights) / np.sum(weights)
    mean = shares @ np.asarray(values, float)
    index = np.unique(np.asarray(units), return_inverse=True)[1]
    deviations = np.bincount(index, shares * (np.asarray(values) - mean))
    if (n := len(deviations)) < 2:
        return np.nan, np.nan
    half = t.ppf(0.975, n - 1) * np.sqrt(deviations @ deviations * n / (n - 1))
    return float(mean - half), float(mean + half)


def association_p(
    truth: np.ndarray, said: np.ndarray, groups: ArrayLike, crossed: bool = False
) -> float:
    """How often ``sum(truth * said)`` is as high with the rows of truth shuffled within groups.

    Both are (n, n_columns). ``crossed`` says that the rows come from folds that trained on each
    other. A chance likeness of two trials then counts twice, once with either held out, which
    shuffling alone would miss; so the variance of the shuffled sums is doubled.
    """
    rng, shuffled, centre = np.random.default_rng(0), np.zeros(N_PERMUTATIONS), 0.0
    for group in np.unique(np.asarray(groups)):
        own = np.flatnonzero(np.asarray(groups) == group)
        centre += truth[own].mean(axis=0) @ said[own].sum(axis=0)
        for part in np.array_split(shuffled, 1 + len(own) // 500):  # bounds memory
            order = rng.permuted(np.tile(own, (len(part), 1)), axis=1)
            for true, predicted in zip(truth.T, said[own].T, strict=True):
                part += true[order] @ predicted
    shuffled = (shuffled - centre) * np.sqrt(2 if crossed else 1)
    rounding = 1e-10 * np.linalg.norm(truth) * np.linalg.norm(said)
    n_as_high = np.sum(shuffled >= np.sum(truth * said) - centre - rounding)
    return float((1 + n_as_high) / (1 + N_PERMUTATIONS))


def permutation_p(
    truth: ArrayLike, predicted: ArrayLike, groups: ArrayLike, crossed: bool = False
) -> float:
    """How often held-out labels, shuffled within each group, match the predictions as well.

    ``crossed`` is as in `association_p`.
    """
    labels, index = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
    true, said = np.split(np.eye(len(labels))[index], 2)
    return association_p(true, said, groups, crossed)
