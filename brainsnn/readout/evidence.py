"""How much to trust each view, judged on output neurons that were held out of the weights."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import nnls
from scipy.special import logsumexp, softmax

from .memory import Memory
from .views import Metric, Noise, View, Views

N_FOLDS = 16
_SEPARATIONS = np.geomspace(0.02, 50, 400)  # the prior on d' is even over these
_LONE_SEPARATION = 3.5  # the most d' granted to a class of one trial
_ALIKE = 0.2  # shrinks the correlation between views, which a few trials overstate


def class_weights(metric: Metric, effects: np.ndarray) -> np.ndarray:
    """`Metric.weights` for the tables of all classes, (..., n_classes, n_sites, n_columns)."""
    if effects.shape[-3] != 2:
        return metric.weights(effects)
    second = metric.weights(effects[..., 1:, :, :] - effects[..., :1, :, :]) / 2
    return np.concatenate([-second, second], axis=-3)


def view_gains(separations: np.ndarray, error: float, correlation: np.ndarray) -> np.ndarray:
    """The best non-negative mix of standardised views, given each one's d' and its error."""
    likelihood = -0.5 * ((separations[:, None] - _SEPARATIONS) / error) ** 2
    believed = softmax(likelihood, axis=1) @ _SEPARATIONS
    root = np.linalg.cholesky((1 - _ALIKE) * correlation + _ALIKE * np.eye(len(correlation)))
    mix = nnls(root.T, np.linalg.solve(root, believed))[0]
    # The size of the odds must reckon with the full correlation, or like views would count twice.
    return mix * (mix @ believed) / max(mix @ correlation @ mix, (1 - _ALIKE) * mix @ mix)


@dataclass(frozen=True, eq=False)
class Evidence:
    """For each pair of classes, how the views' scores become log odds.

    Attributes
    ----------
    gains : ndarray, shape (n_classes, n_classes, n_views)
    middles : ndarray, shape (n_classes, n_classes, n_views)
        The difference of the two classes' scores halfway between them.
    """

    gains: np.ndarray
    middles: np.ndarray

    @staticmethod
    def weigh(memory: Memory, baselines: np.ndarray, views: Views) -> Evidence:
        """By holding out the k-th output neuron of every class, for each k in turn."""
        sums, counts = memory.centred_sums(baselines), memory.counts.sum(axis=0)
        n_classes = len(counts)
        gains = np.zeros((n_classes, n_classes, len(views.views)))
        middles = np.zeros_like(gains)
        if n_classes < 2:
            return Evidence(gains, middles)
        sums, counts = _folded(sums, counts)
        scores = np.stack(
            [
                _held_out_scores(view, sums, counts, noise, memory.trials_per_person)
                for view, noise in zip(views.views, memory.noise, strict=True)
            ],
            axis=-1,
        )
        totals = counts.sum(axis=1)
        centres = np.einsum("ck,ckdv->cdv", counts / totals[:, None], scores)
        overall = np.tensordot(totals / totals.sum(), centres, 1)
        for a, b in combinations(range(n_classes), 2):
            pair = [a, b]
            contrast = centres[pair, a] - centres[pair, b]
            deviations = scores[pair, :, a] - scores[pair, :, b] - contrast[:, None]
            contrast = _without_self_match(contrast, deviations, counts[pair])
            gains[a, b] = gains[b, a] = _pair_gains(
                contrast[0] - contrast[1], deviations, counts[pair]
            )
            middles[a, b] = contrast.mean(axis=0) - (overall[a] - overall[b])
            middles[b, a] = -middles[a, b]
        return Evidence(gains, middles)

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        """From scores (n, n_classes, n_views), those of each pair, (n, n_classes, n_classes)."""
        return np.einsum(
            "tabv,abv->tab", scores[:, :, None] - scores[:, None] - self.middles, self.gains
        )

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """The probabilities that agree with those odds, for classes that are equally likely."""
        return softmax(-logsumexp(-self.log_odds(scores), axis=2), axis=1)


def _folded(sums: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    used = np.count_nonzero(counts.any(axis=0))
    if used <= N_FOLDS:
        return sums[:, :used], counts[:, :used]
    folds = [slice(k, None, N_FOLDS) for k in range(N_FOLDS)]
    return (
        np.stack([sums[:, fold].sum(axis=1) for fold in folds], axis=1),
        np.stack([counts[:, fold].sum(axis=1) for fold in folds], axis=1),
    )


def _held_out_scores(
    view: View, rows: np.ndarray, counts: np.ndarray, noise: Noise, trials_per_person: float
) -> np.ndarray:
    """Each neuron's mean score for each class, by weights in which its fold had no part."""
    sums = view.table(rows)
    total, n = sums.sum(axis=1), counts.sum(axis=1)
    scores = np.zeros((*counts.shape, len(counts)))
    for k in range(counts.shape[1]):
        spare = counts[:, k] < n  # a class's only trial can't be held out
        rest = total - sums[:, k] * spare[:, None, None]
        n_rest = (n - counts[:, k] * spare).astype(np.float32)
        effects = rest / n_rest[:, None, None] - rest.sum(axis=0) / n_rest.sum()
        # A metric that had seen the fold would hide its noise, and the view would seem too sure.
        size = counts[:, k].clip(min=1)[:, None, None]
        share = np.sqrt(counts[:, k] * spare * n_rest / n)[:, None, None]
        seen = (share * (sums[:, k] / size - rest / n_rest[:, None, None])).astype(np.float32)
        weights = class_weights(noise.add(seen, -1).metric(view, trials_per_person), effects)
        scores[:, k] = np.tensordot(sums[:, k], weights, ((1, 2), (1, 2)))
    return scores / counts.clip(min=1)[..., None]


def _without_self_match(
    contrast: np.ndarray, deviations: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """The mean scores of two classes, where one may have a single trial that was not held out.

    That trial matches its own noise, and scores far beyond any that will follow it. Its class is
    taken to lie no more than a few of the other's standard deviations away.
    """
    totals = counts.sum(axis=1)
    lone, other = np.argsort(totals)
    if totals[lone] > 1 or totals[other] == 1:
        return contrast
    squares = counts[other] @ deviations[other] ** 2
    reach = _LONE_SEPARATION * np.sqrt(squares / (np.count_nonzero(counts[other]) - 1))
    return contrast[other] + (contrast - contrast[other]).clip(-reach, reach)


def _pair_gains(margins: np.ndarray, deviations: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Log odds per unit of each view's score, as linear discriminant analysis gives them."""
    scaled = (deviations * np.sqrt(counts)[..., None]).reshape(-1, len(margins))
    # With next to no trials, a scatter as wide as the margin is assumed. It fades as they come.
    doubt = np.diag(margins**2) / counts.sum() ** 2 + 1e-24 * np.eye(len(margins))
    scatter = scaled.T @ scaled / max(np.count_nonzero(counts) - 2, 1) + 4 * doubt
    # Held-out margins vary twice as much as independent ones: each trial also shapes the weights.
    return _gains(margins, scatter, np.sqrt(2 * (1 / counts.sum(axis=1)).sum()))


def _gains(margins: np.ndarray, scatter: np.ndarray, error: float) -> np.ndarray:
    spreads = np.sqrt(scatter.diagonal())
    mix = view_gains(margins / spreads, error, scatter / np.outer(spreads, spreads))
    return np.where(spreads > 1e-10, mix / spreads, 0)


def regression_gains(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """What to multiply held-out scores (n_trials, n_views) by, so that their sum predicts ``y``.

    ``y`` has mean 0. As for classes, a view's d' is its slope over its scatter around that slope.
    """
    size = y.std()
    if not size:
        return np.zeros(scores.shape[1])
    slopes = y @ scores / (len(y) * size)
    deviations = scores - scores.mean(axis=0) - np.outer(y / size, slopes)
    scatter = deviations.T @ deviations / len(y) + np.diag(slopes**2 / len(y) ** 2 + 1e-24)
    gains = _gains(slopes, scatter, np.sqrt(2 / len(y)))
    return size * gains / (1 + max(gains @ slopes, gains @ scatter @ gains))
