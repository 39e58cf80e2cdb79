"""Intervals and permutation tests on plain arrays."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import gammaln, ndtri, stdtrit

N_PERMUTATIONS = 1999
_Z = float(ndtri(0.975))


def share_interval(share: float, n: float) -> tuple[float, float]:
    """Wilson's 95% interval of a share of ``n``, which may be an effective, fractional number."""
    pull = _Z**2 / n
    half = np.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4)
    low, high = (share + pull / 2 + np.array([-half, half])) / (1 + pull)
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))


def mean_interval(
    values: ArrayLike, weights: ArrayLike, units: ArrayLike, inflation: float = 1
) -> tuple[float, float]:
    """Student's 95% interval of a weighted mean, if only values of different units are independent.

    The variance is multiplied by ``inflation``. The interval is NaN for a single unit.
    """
    shares = np.asarray(weights) / np.sum(weights)
    mean = shares @ np.asarray(values, float)
    index = np.unique(np.asarray(units), return_inverse=True)[1]
    deviations = np.bincount(index, shares * (np.asarray(values) - mean))
    if (n := len(deviations)) < 2:
        return np.nan, np.nan
    half = stdtrit(n - 1, 0.975) * np.sqrt(inflation * deviations @ deviations * n / (n - 1))
    return float(mean - half), float(mean + half)


def roc_area(positive: np.ndarray, values: np.ndarray) -> float:
    """How often a positive case has the higher value than a negative one; ties count half."""
    others = np.sort(values[~positive])
    below = sum(np.searchsorted(others, values[positive], side) for side in ("left", "right"))
    return float(np.mean(below) / 2 / len(others))


def roc_interval(area: float, n_positive: float, n_negative: float) -> tuple[float, float]:
    """The 95% score interval of an area under the ROC curve, which holds also at 0 and 1.

    It holds the areas within 1.96 of their own standard error, by the formula of Hanley and McNeil
    with both group sizes in the numerator set to their mean.
    """
    others = (n_positive + n_negative) / 2 - 1

    def excess(a: float) -> float:
        variance = a * (1 - a) * (1 + others * ((1 - a) / (2 - a) + a / (1 + a)))
        return (a - area) ** 2 - _Z**2 * variance / (n_positive * n_negative)

    inside = float(np.clip(area, 1e-9, 1 - 1e-9))
    low, high = (end if end == area else brentq(excess, end, inside) for end in (0.0, 1.0))
    return low, high


def least_p(labels: ArrayLike, strata: ArrayLike) -> float:
    """One over the number of different ways to arrange the labels within their strata."""
    label, stratum = (np.unique(np.asarray(v), return_inverse=True)[1] for v in (labels, strata))
    alike = np.unique(stratum * len(label) + label, return_counts=True)[1]
    ways = gammaln(np.bincount(stratum) + 1).sum() - gammaln(alike + 1).sum()
    return max(round(float(np.exp(-ways)), 12), 1 / (1 + N_PERMUTATIONS))


def association_p(
    truth: np.ndarray, said: np.ndarray, strata: ArrayLike, inflation: float = 1
) -> float:
    """How often ``sum(truth * said)`` is as high with the rows of truth shuffled within strata.

    Both are (n, n_columns). The variance of the shuffled sums is multiplied by ``inflation``.
    """
    rng, shuffled, centre = np.random.default_rng(0), np.zeros(N_PERMUTATIONS), 0.0
    for stratum in np.unique(np.asarray(strata)):
        own = np.flatnonzero(np.asarray(strata) == stratum)
        centre += truth[own].mean(axis=0) @ said[own].sum(axis=0)
        # Rows of truth are few in kind, so a table of products spares a pass for each column.
        kinds, kind = np.unique(truth[own], axis=0, return_inverse=True)
        products = kinds @ said[own].T if len(kinds) * len(own) < 2**22 else None
        for part in np.array_split(shuffled, 1 + len(own) // 500):  # bounds memory
            drawn = rng.permuted(np.tile(kind.ravel(), (len(part), 1)), axis=1)
            if products is None:
                part += sum(a[drawn] @ b for a, b in zip(kinds.T, said[own].T, strict=True))
            else:
                part += products[drawn, np.arange(len(own))].sum(axis=1)
    shuffled = (shuffled - centre) * np.sqrt(inflation)
    rounding = 1e-10 * np.linalg.norm(truth) * np.linalg.norm(said)
    n_as_high = np.sum(shuffled >= np.sum(truth * said) - centre - rounding)
    return float((1 + n_as_high) / (1 + N_PERMUTATIONS))


def corrected_t_test(
    values: np.ndarray, first: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Student's t of each column, and its two-sided p corrected for the number of columns.

    ``values`` has a row for each person. With ``first``, which marks one of two groups, people are
    shuffled between the groups, and t is Welch's. Without, the rows are differences within people,
    whose signs are flipped. Each p is the share of permutations in which *any* column has so large
    a t, so the chance of even one false alarm is the stated one.
    """
    rng, n = np.random.default_rng(0), len(values)
    if first is None:
        drawn = np.vstack([np.ones(n), rng.choice([-1.0, 1.0], (N_PERMUTATIONS, n))])
    else:
        drawn = np.vstack([first, rng.permuted(np.tile(first, (N_PERMUTATIONS, 1)), axis=1)]) * 1.0
        values = values - values.mean(axis=0)
    values = values / np.sqrt(np.mean(values**2, axis=0)).clip(min=1e-150)
    squares = values**2

    def t_of(rows: np.ndarray) -> np.ndarray:
        sums = rows @ values
        if first is None:
            mean = sums / n
            variance = (squares.mean(axis=0) - mean**2) / (n - 1)
        else:
            a, own = first.sum(), rows @ squares
            mean, b = sums * (1 / a + 1 / (n - a)), n - a
            variance = (own - sums**2 / a) / (a * (a - 1))
            variance += (squares.sum(axis=0) - own - sums**2 / b) / (b * (b - 1))
        return mean / np.sqrt(variance.clip(min=1e-12))

    parts = np.array_split(drawn, 1 + drawn.shape[0] * values.shape[1] // 2**18)  # stay in cache
    largest = np.sort(
        np.concatenate([np.abs(t_of(part)).max(axis=1) for part in parts if len(part)])
    )
    t = t_of(drawn[:1])[0]
    return t, 1 - np.searchsorted(largest, np.abs(t) * (1 - 1e-6)) / len(largest)


def against_rest(values: np.ndarray, index: int) -> np.ndarray:
    """One class's values less the mean of the others', from those of all, (n_classes, ...)."""
    return values[index] - (values.sum(axis=0) - values[index]) / (len(values) - 1)


def unit_length(rows: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis; a row of zeros stays as it is."""
    lengths = np.sqrt(np.vecdot(rows, rows))[..., None]
    return rows / np.where(lengths > 0, lengths, 1)
