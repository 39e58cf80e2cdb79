"""The error signal: how each learning neuron should have fired, for the classes to stand apart."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax

from .heldout import Samples
from .kronecker import Scatter, Shrinkage

_SHARPNESS = 2.0  # the spread of the log odds from which errors are taken


def errors(samples: Samples, n_folds: int, shrinkage: Shrinkage) -> tuple[np.ndarray, float]:
    """From the learners' responses, as ``samples.means`` of shape (n, n_bands, n_columns).

    Each fold's group of columns gets a discriminant that is fitted without that fold.

    Returns
    -------
    errors : ndarray, shaped as the responses
        Target less probability, sent back through the class means; 0 in a group's own fold.
    separation : float
        The d' between each sample's score for its own class and for the others, when held out.
    """
    n_classes, totals = samples.labels.max() + 1, np.bincount(samples.labels, samples.sizes)
    targets, weights = np.eye(n_classes)[samples.labels], samples.sizes / totals[samples.labels]
    found, held_out = [], np.zeros(targets.shape)
    for fold, own in enumerate(np.split(samples.means.swapaxes(1, 2), n_folds, axis=1)):
        rest = samples.training(samples.folds == fold)
        means = samples.class_means(own, rest)
        residuals = (own - means[samples.labels]) * np.sqrt(samples.sizes * rest)[:, None, None]
        scatter, effects = Scatter.zero(own.shape[1:]).add(residuals), means - means.mean(axis=0)
        discriminant = scatter.discriminant(shrinkage, totals.sum())
        scores = np.tensordot(
            own - means.mean(axis=0), discriminant.class_weights(effects), ((1, 2),) * 2
        )
        scores /= scores[rest].std() or 1
        held_out[samples.folds == fold] = scores[samples.folds == fold]
        wrong = (targets - softmax(_SHARPNESS * scores, axis=1)) * (weights * rest)[:, None]
        # What all trials share, such as the background rhythm, must teach nothing.
        wrong -= np.outer(weights * rest, wrong.sum(axis=0)) / (weights @ rest)
        found.append(np.tensordot(wrong, effects, 1))
    margins = np.vecdot(held_out, targets - 1 / n_classes)
    spread = np.sqrt(np.average(np.square(held_out).mean(axis=1), weights=weights)) or 1
    whole = np.concatenate(found, axis=1).swapaxes(1, 2)
    size = np.abs(whole).max(axis=0).clip(min=1e-30)
    return whole / size, float(np.average(margins, weights=weights) / spread)
