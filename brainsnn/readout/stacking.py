"""How much to trust each block of features, judged on held-out trials (Wolpert 1992)."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import nnls
from scipy.special import logsumexp, softmax

from ..state import Saved
from .blocks import Block, CountFeatures
from .kronecker import Scatter
from .sums import SufficientStatistics

_SEPARATIONS = np.geomspace(0.02, 50, 400)  # the prior on d' is even over these
_LONE_SEPARATION = 3.5  # the most d' granted to a class of one trial


@dataclass(frozen=True, eq=False)
class Stacking(Saved):
    """For each pair of classes (a, b), how the blocks' scores s become log odds.

    They are Σ_k gains[a, b, k] · (s[a, k] − s[b, k] − midpoints[a, b, k]).

    Attributes
    ----------
    gains, midpoints : ndarray, shape (n_classes, n_classes, n_blocks)
    """

    tag = "stacking"

    gains: np.ndarray
    midpoints: np.ndarray

    @staticmethod
    def fit(
        statistics: SufficientStatistics,
        baselines: np.ndarray,
        plan: CountFeatures,
        n_folds: int,
        shrinkage: float,
    ) -> Stacking:
        """By cross-validation, in which the k-th part of every class is the k-th fold."""
        sums, counts = statistics.centred_sums(baselines), statistics.counts.sum(axis=0)
        n_classes = len(counts)
        gains = np.zeros((n_classes, n_classes, len(plan.blocks)))
        midpoints = np.zeros_like(gains)
        if n_classes < 2:
            return Stacking(gains, midpoints)
        sums, counts = _folded(sums, counts, n_folds)
        scores = np.stack(  # (true class, fold, scored class, block)
            [
                _held_out_scores(block, sums, counts, scatter, statistics.trials_per_person)
                for block, scatter in zip(plan.blocks, statistics.scatters, strict=True)
            ],
            axis=-1,
        )
        totals = counts.sum(axis=1)
        centres = np.einsum("ck,ckdb->cdb", counts / totals[:, None], scores)
        overall = np.tensordot(totals / totals.sum(), centres, 1)
        for a, b in combinations(range(n_classes), 2):
            pair = [a, b]
            contrast = centres[pair, a] - centres[pair, b]
            deviations = scores[pair, :, a] - scores[pair, :, b] - contrast[:, None]
            contrast = _capped_if_lone(contrast, deviations, counts[pair])
            margins = contrast[0] - contrast[1]
            gains[a, b] = gains[b, a] = _pair_gains(margins, deviations, counts[pair], shrinkage)
            midpoints[a, b] = contrast.mean(axis=0) - (overall[a] - overall[b])
            midpoints[b, a] = -midpoints[a, b]
        return Stacking(gains, midpoints)

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        """From scores (n, n_classes, n_blocks), those of each pair, (n, n_classes, n_classes)."""
        differences = scores[:, :, None] - scores[:, None] - self.midpoints
        return np.einsum("tabk,abk->tab", differences, self.gains)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Pairwise coupling for equally likely classes: p[a] ∝ 1 / Σ_b exp(−odds[a, b])."""
        return softmax(-logsumexp(-self.log_odds(scores), axis=2), axis=1)


def _folded(sums: np.ndarray, counts: np.ndarray, n_folds: int) -> tuple[np.ndarray, np.ndarray]:
    used = np.count_nonzero(counts.any(axis=0))
    if used <= n_folds:
        return sums[:, :used], counts[:, :used]
    folds = [slice(k, None, n_folds) for k in range(n_folds)]
    return (
        np.stack([sums[:, fold].sum(axis=1) for fold in folds], axis=1),
        np.stack([counts[:, fold].sum(axis=1) for fold in folds], axis=1),
    )


def _held_out_scores(
    block: Block, fold_sums: np.ndarray, counts: np.ndarray, scatter: Scatter, per_person: float
) -> np.ndarray:
    """The mean score (true class, fold, scored class), by weights fitted without that fold."""
    sums = block.table(fold_sums)
    total, n = sums.sum(axis=1), counts.sum(axis=1)
    scores = np.zeros((*counts.shape, len(counts)))
    for k in range(counts.shape[1]):
        spare = counts[:, k] < n  # a class's only trial can't be held out
        rest = total - sums[:, k] * spare[:, None, None]
        n_rest = (n - counts[:, k] * spare).astype(np.float32)
        effects = rest / n_rest[:, None, None] - rest.sum(axis=0) / n_rest.sum()
        # A whitening that had seen the fold would hide its noise, and make the block too sure.
        size = counts[:, k].clip(min=1)[:, None, None]
        share = np.sqrt(counts[:, k] * spare * n_rest / n)[:, None, None]
        held = (share * (sums[:, k] / size - rest / n_rest[:, None, None])).astype(np.float32)
        discriminant = scatter.add(held, -1).discriminant(block.shrinkage, per_person)
        weights = discriminant.class_weights(effects)
        scores[:, k] = np.tensordot(sums[:, k], weights, ((1, 2), (1, 2)))
    return scores / counts.clip(min=1)[..., None]


def _capped_if_lone(contrast: np.ndarray, deviations: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean scores (2, n_blocks) of two classes, of which one may have a single trial.

    That trial was not held out, so its noise is in the weights, and it scores far beyond any that
    will follow. Its class is taken to lie at most a few of the other's standard deviations away.
    """
    totals = counts.sum(axis=1)
    lone, other = np.argsort(totals)
    if totals[lone] > 1 or totals[other] == 1:
        return contrast
    squares = counts[other] @ deviations[other] ** 2
    reach = _LONE_SEPARATION * np.sqrt(squares / (np.count_nonzero(counts[other]) - 1))
    return contrast[other] + (contrast - contrast[other]).clip(-reach, reach)


def _pair_gains(
    margins: np.ndarray, deviations: np.ndarray, counts: np.ndarray, shrinkage: float
) -> np.ndarray:
    """Log odds per unit of each block's score, as linear discriminant analysis gives them."""
    scaled = (deviations * np.sqrt(counts)[..., None]).reshape(-1, len(margins))
    # With two trials, the prior makes the spread as wide as the margin. It fades as trials come.
    prior = 4 * (np.diag(margins**2) / counts.sum() ** 2 + 1e-24 * np.eye(len(margins)))
    covariance = scaled.T @ scaled / max(np.count_nonzero(counts) - 2, 1) + prior
    # Held-out margins vary twice as much as independent ones: each trial also shapes the weights.
    error = np.sqrt(2 * (1 / counts.sum(axis=1)).sum())
    return _gains(margins, covariance, error, shrinkage)


def _gains(
    margins: np.ndarray, covariance: np.ndarray, error: float, shrinkage: float
) -> np.ndarray:
    """The best non-negative mix of the blocks, given that each one's d' is known to ± ``error``."""
    spreads = np.sqrt(covariance.diagonal())
    correlation = covariance / np.outer(spreads, spreads)
    likelihood = -0.5 * (((margins / spreads)[:, None] - _SEPARATIONS) / error) ** 2
    separations = softmax(likelihood, axis=1) @ _SEPARATIONS  # the posterior mean
    root = np.linalg.cholesky((1 - shrinkage) * correlation + shrinkage * np.eye(len(correlation)))
    mix = nnls(root.T, np.linalg.solve(root, separations))[0]
    # The size of the odds must reckon with the full correlation, or like blocks would count twice.
    mix = mix * (mix @ separations) / max(mix @ correlation @ mix, (1 - shrinkage) * mix @ mix)
    return np.where(spreads > 1e-10, mix / spreads, 0)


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
    gains = _gains(slopes, covariance, np.sqrt(2 / len(y)), shrinkage)
    return size * gains / (1 + max(gains @ slopes, gains @ covariance @ gains))
