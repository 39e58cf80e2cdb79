"""How much to trust each block of features, judged on held-out trials."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, ndtr, softmax

from ..state import Saved
from .heldout import Samples

_SEPARATIONS = np.geomspace(0.02, 50, 100)  # the prior on d' is even over these
_ANY_EFFECT = 2.0  # the prior odds that two classes differ at all
_TOO_FEW = 8  # trials, whose held-out scores are so wild that log odds count half
_LONE_SEPARATION = 3.5  # the most d' granted to a class of one trial
_POOLED_WORTH = 16  # the degrees of freedom with which all pairs' covariance counts for each one's
_TEMPERATURES, _TEMPERATURE_SPREAD = np.linspace(-1.2, 1.2, 13), 0.25  # natural logarithms
_MOST_ODDS = 2**20
_LEAST_GAIN = 0.05  # in accuracy, for a block that is used only where it is needed


class Trust(NamedTuple):
    """What is known of a score beforehand.

    Attributes
    ----------
    doubt : float
        The standard errors by which its held-out separation is lowered.
    boost : float
        A factor on its gain.
    optional : bool
        Whether it is used only for classes that cannot do without it.
    """

    doubt: float = 0.0
    boost: float = 1.0
    optional: bool = False


@dataclass(frozen=True, eq=False)
class Stacking(Saved):
    """For each pair of classes (a, b), how the blocks' scores s become log odds.

    They are Σ_k gains[a, b, k] · (s[a, k] − s[b, k] − midpoints[a, b, k]).

    Attributes
    ----------
    gains, midpoints : ndarray, shape (n_classes, n_classes, n_scores)
    evidence : ndarray, shape (n_scores,)
        Each score's held-out separation in standard errors, on average over the pairs.
    separations : ndarray, shape (n_classes, n_classes)
        The d' of the log odds, which is also their spread within a class.
    """

    tag = "stacking"

    gains: np.ndarray
    midpoints: np.ndarray
    evidence: np.ndarray
    separations: np.ndarray

    @staticmethod
    def fit(
        scores: np.ndarray, samples: Samples, shrinkage: float, trust: Sequence[Trust]
    ) -> Stacking:
        """From the samples' held-out scores, (n_samples, n_classes, n_scores)."""
        doubts, boosts, optional = map(np.array, zip(*trust, strict=True))
        totals = np.bincount(samples.labels, samples.sizes)
        gains, midpoints = np.zeros((2, len(totals), *scores.shape[1:]))
        if len(totals) < 2:
            return Stacking(gains, midpoints, np.zeros(len(trust)), gains[..., 0])
        a, b = np.triu_indices(len(totals), 1)
        centres = samples.class_means(scores, np.ones(len(scores)))
        covariance, dof, clustering = _covariances(scores - centres[samples.labels], samples)
        first, second = centres[a, a] - centres[a, b], centres[b, a] - centres[b, b]
        # A class's only trial was not held out, and scores far beyond any that will follow.
        reach = _LONE_SEPARATION * np.sqrt(covariance.diagonal(0, 1, 2))
        first, second = (
            np.where(
                ((totals[i] == 1) & (totals[j] > 1))[:, None],
                far + (own - far).clip(-reach, reach),
                own,
            )
            for i, j, own, far in ((a, b, first, second), (b, a, second, first))
        )
        margins, n = first - second, totals[a] + totals[b]

        pooled = np.average(covariance, axis=0, weights=dof + 1e-9)
        covariance += (pooled - covariance) * (_POOLED_WORTH / (_POOLED_WORTH + dof))[:, None, None]
        # With two trials, this prior makes the spread as wide as the margin. It fades as more come.
        prior = 4 * (margins**2 / n[:, None] ** 2 + 1e-24)
        covariance += prior[:, None] * np.eye(scores.shape[2])
        spreads = np.sqrt(covariance.diagonal(0, 1, 2))
        # Held-out margins vary twice as much as independent ones: each trial also shapes weights.
        error = np.sqrt(2 * np.outer(1 / totals[a] + 1 / totals[b], clustering))
        evidence = np.mean(margins / spreads / error, axis=0) * np.sqrt(len(totals) - 1)
        margins, error = _drawn_together(margins / spreads, error)
        separations, support = _believed(margins - doubts * error, error)
        # A weak score adds little even if it is real, and its errors are not normal.
        separations *= separations / separations.max(axis=1, keepdims=True)
        mix = _mix(separations * ~optional, covariance, shrinkage, ~optional)
        if optional.any():
            fuller = _mix(separations, covariance, shrinkage, optional | True)
            accuracies = [ndtr(np.sqrt(np.vecdot(m, separations)) / 2) for m in (mix, fuller)]
            mix = np.where((accuracies[1] - accuracies[0] > _LEAST_GAIN)[:, None], fuller, mix)
        # The best of several scores looks good by chance, also where no score tells anything.
        mix *= expit(logsumexp(support, axis=1, b=_ANY_EFFECT / len(trust)))[:, None]
        gains[a, b] = gains[b, a] = np.where(spreads > 1e-10, mix / spreads, 0)

        overall = np.tensordot(totals / totals.sum(), centres, 1)
        middle = ((first + second) / 2 - (overall[a] - overall[b])) / spreads
        if len(totals) > 2:
            noise = np.mean((1 / totals[a] + 1 / totals[b]) / 2)
            middle *= (1 - noise / np.mean(middle**2, axis=0).clip(min=1e-30)).clip(min=0)
        midpoints[a, b], midpoints[b, a] = middle * spreads, -middle * spreads
        apart = np.zeros(gains.shape[:2])
        apart[a, b] = apart[b, a] = np.sqrt(np.vecdot(mix, separations).clip(min=0))
        temperature = _temperature(Stacking(gains, midpoints, evidence, apart), scores, samples)
        gains *= boosts * temperature / (1 + (_TOO_FEW / totals.sum()) ** 2)
        return Stacking(gains, midpoints, evidence, apart * temperature)

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        """From scores (n, n_classes, n_scores), those of each pair, (n, n_classes, n_classes)."""
        own = np.einsum("tak,abk->tab", scores, self.gains)
        return own - own.swapaxes(1, 2) - np.vecdot(self.gains, self.midpoints)

    def varies_as_one_class(self, scores: np.ndarray, label: int) -> bool:
        """Whether the odds of a class vary more as in trials of one class than as in all."""
        others = self.separations[label] > 0
        within = self.separations[label, others] ** 2
        found = self.log_odds(scores)[:, label, others].var(axis=0, ddof=1) / within
        return bool(found.sum() < np.sqrt(1 + within / (2 * len(others))).sum())

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Pairwise coupling for equally likely classes: p[a] ∝ 1 / Σ_b exp(−odds[a, b])."""
        return _coupled(self.log_odds(scores))


def _temperature(stacking: Stacking, scores: np.ndarray, samples: Samples) -> float:
    """A factor on all log odds, so that single trials are on average as sure as they are right.

    It also allows for the held-out trials, with which the final weights are better.
    """
    single = np.flatnonzero(samples.sizes == 1)
    single = single[:: 1 + len(single) * scores.shape[1] ** 2 // _MOST_ODDS]
    labels, odds = samples.labels[single], stacking.log_odds(scores[single])
    weights = len(labels) / (np.bincount(labels)[labels] * len(np.unique(labels)))
    tried = np.array([_coupled(np.exp(t) * odds) for t in _TEMPERATURES])
    right = (tried.argmax(axis=2) == labels) @ weights
    accuracy = (right.mean() + 1) / (len(labels) + 2)
    excess = tried.max(axis=2) @ weights - right
    likelihood = -0.5 * excess**2 / (max(len(labels), 1) * accuracy * (1 - accuracy))
    posterior = softmax(likelihood - 0.5 * (_TEMPERATURES / _TEMPERATURE_SPREAD) ** 2)
    n_parts = max(len(np.unique(samples.parts)), 4)
    return float(np.exp(posterior @ _TEMPERATURES) * np.sqrt(n_parts / (n_parts - 1)))


def _coupled(odds: np.ndarray) -> np.ndarray:
    return softmax(-logsumexp(-odds, axis=2), axis=1)


def _covariances(deviations: np.ndarray, samples: Samples) -> tuple[np.ndarray, ...]:
    """For each pair of classes, the covariance over single trials of the difference of its scores.

    Also its degrees of freedom, and for each score how many times more the folds differ than their
    trials explain; of which only the root is believed, as folds are few.
    """
    n_classes, n_scores = deviations.shape[1:]
    within, between = np.zeros((2, n_classes, n_classes, n_scores, n_scores))
    dof_within, dof_between, dof_trials = np.zeros((3, n_classes))
    for label in range(n_classes):
        own = samples.labels == label
        contrasts, sizes = deviations[own, label, None] - deviations[own], samples.sizes[own]
        fold = np.unique(samples.folds[own], return_inverse=True)[1]
        members = (fold == np.arange(fold.max() + 1)[:, None]) * sizes
        means = np.tensordot(members / members.sum(axis=1, keepdims=True), contrasts, 1)
        within[label] = _squares(contrasts - means[fold], sizes)
        between[label] = _squares(means, members.sum(axis=1))
        dof_within[label], dof_between[label] = len(sizes) - len(means), len(means) - 1
        dof_trials[label] = sizes.sum() - len(means)
    a, b = np.triu_indices(n_classes, 1)
    within, between = within[a, b] + within[b, a], between[a, b] + between[b, a]
    inner, outer, trials = (
        (n[a] + n[b])[:, None, None] for n in (dof_within, dof_between, dof_trials)
    )
    # Means of several trials show only a sample of the scatter within their fold.
    variance = np.where(inner > 0, within / inner.clip(min=1), between / outer.clip(min=1))
    covariance = (variance * trials + between) / (trials + outer).clip(min=1)
    usual, found = (m.diagonal(0, 1, 2).sum(axis=0) for m in (variance * outer, between))
    clustering = np.divide(found, usual, np.ones(n_scores), where=usual > 0).clip(min=1)
    return covariance, (inner + outer).ravel(), np.sqrt(clustering)


def _squares(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From (n, n_classes, n_scores), each class's weighted sums of products."""
    return (values.T * weights).swapaxes(0, 1) @ values.swapaxes(0, 1)


def _drawn_together(values: np.ndarray, error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Estimates for all pairs, shrunk to their mean as far as error explains their differences."""
    if len(values) < 2:
        return values, error * np.ones_like(values)
    true = (values.var(axis=0) - np.mean(error**2, axis=0)).clip(min=0)
    own = true / (true + error**2)
    # The pairs of n classes are worth about n / 2 independent ones.
    left = own + (1 - own) / np.sqrt(len(values) / 2).clip(min=1)
    return values.mean(axis=0) + own * (values - values.mean(axis=0)), error * np.sqrt(left)


def _believed(separations: np.ndarray, error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean of each d', and the logarithm of its Bayes factor against 0."""
    z = separations / error
    believed, support = separations.copy(), z**2 / 2
    unsure = z <= 6  # beyond, the grid's steps would be coarser than the error
    grid = (_SEPARATIONS / error[unsure, None]).astype(np.float32)
    likelihoods = np.exp(grid * (z[unsure, None].clip(min=-20).astype(np.float32) - grid / 2))
    totals = likelihoods.sum(axis=1, dtype=float) + 1e-300
    believed[unsure] = (likelihoods @ _SEPARATIONS / totals).clip(min=_SEPARATIONS[0])
    support[unsure] = np.log(totals / len(_SEPARATIONS))
    return believed, support


def _mix(
    separations: np.ndarray, covariance: np.ndarray, shrinkage: float, allowed: np.ndarray
) -> np.ndarray:
    """The best non-negative weights for standardised scores, as log odds, (n_pairs, n_scores)."""
    spreads = np.sqrt(covariance.diagonal(0, 1, 2))
    correlation = covariance / (spreads[:, None] * spreads[:, :, None])
    shrunk = (1 - shrinkage) * correlation + shrinkage * np.eye(len(allowed))
    mix = np.zeros_like(separations)
    for score in np.tile(np.flatnonzero(allowed), 30):  # coordinate descent, for all pairs at once
        step = separations[:, score] - np.vecdot(shrunk[:, score], mix)
        mix[:, score] = (mix[:, score] + step).clip(min=0)
    # The size of the odds must reckon with the full correlation, or like blocks would count twice.
    variance = np.einsum("pk,pkl,pl->p", mix, correlation, mix)
    variance = np.maximum(variance, (1 - shrinkage) * np.vecdot(mix, mix)).clip(min=1e-30)
    return mix * (np.vecdot(mix, separations) / variance)[:, None]


def regression_gains(scores: np.ndarray, y: np.ndarray, shrinkage: float) -> np.ndarray:
    """What to multiply held-out scores (n_trials, n_blocks) by, so that their sum predicts ``y``.

    ``y`` has mean 0. As for classes, a block's d' is its slope over its scatter around that slope.
    """
    size = y.std()
    if not size:
        return np.zeros(scores.shape[1])
    slopes = y @ scores / (len(y) * size)
    deviations = scores - scores.mean(axis=0) - np.outer(y / size, slopes)
    covariance = deviations.T @ deviations / len(y) + np.diag(slopes**2 / len(y) ** 2 + 1e-24)
    spreads = np.sqrt(covariance.diagonal())
    separations = _believed(slopes / spreads, np.full(len(slopes), np.sqrt(2 / len(y))))[0]
    mix = _mix(separations[None], covariance[None], shrinkage, spreads > 1e-10)[0]
    gains = mix / spreads
    return size * gains / (1 + max(gains @ slopes, gains @ covariance @ gains))
