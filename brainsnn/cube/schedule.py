"""When and how much a cube learns, and what a class means to a supervised rule."""

from __future__ import annotations

import numpy as np

from ..parts import Part
from ..statistics import unit_length


class Schedule(Part):
    """By default, as published: a cube learns from every trial and keeps all that it learned.

    Parameters
    ----------
    max_steps : int, optional
        Learn from an even sample of a stage's trials that has about this many steps.
    stage_weight : float, optional
        After n trials, a further stage moves weights and thresholds by k / (n + k) of what it
        learned, where k is this or its number of trials, whichever is less. A readout's class means
        sharpen only as the root of n, so the cube goes on learning and still changes less than they
        can resolve.
    n_folds, n_learners : int
        A rule that takes errors gets this many groups of columns, with this many in each.
    max_passes, patience : int
        That rule passes over the trials at most so often, and stops after so many passes that do
        not raise the held-out score. The best pass is kept.
    step : float
        How far a pass moves a neuron's weights, which have length 1.
    """

    tag = "schedule"

    def __init__(
        self,
        max_steps: int | None = None,
        stage_weight: float | None = None,
        n_folds: int = 4,
        n_learners: int = 2,
        max_passes: int = 8,
        patience: int = 2,
        step: float = 0.5,
    ) -> None:
        self.max_steps, self.stage_weight = max_steps, stage_weight
        self.n_folds, self.n_learners = n_folds, n_learners
        self.max_passes, self.patience, self.step = max_passes, patience, step

    def moved(self, weights: np.ndarray, change: np.ndarray) -> np.ndarray:
        """Weights (..., n_places) of length 1, turned by one step towards where a pass led."""
        across = change - np.vecdot(change, weights)[..., None] * weights
        return unit_length(weights + self.step * unit_length(across))

    def subset(self, n_trials: int, n_steps: int) -> np.ndarray:
        """Which of a stage's trials, of ``n_steps`` each, to learn from."""
        most = n_trials if self.max_steps is None else min(-(-self.max_steps // n_steps), n_trials)
        return np.arange(most) * n_trials // most

    def kept(self, before: np.ndarray, after: np.ndarray, n_trials: int, n_seen: int) -> np.ndarray:
        """What stays of a change that ``n_trials`` made, after ``n_seen`` in earlier stages."""
        if self.stage_weight is None:
            return after
        weight = min(n_trials, self.stage_weight)
        return before + (after - before) * weight / (n_seen + weight)


def class_rewards(classes: np.ndarray, n_neurons: int) -> np.ndarray:
    """±0.5 for each of the numbered classes and each neuron, (len(classes), n_neurons).

    Each class is rewarded in half of the neurons, whatever other classes there are or will be.
    Classes 0 and 1 take opposite halves, as do 2 and 3; the pairs are orthogonal Walsh functions.
    """
    pair, second = np.divmod(classes[:, None], 2)
    return 0.5 - (np.bitwise_count(np.arange(n_neurons) & (pair + 1)) + second) % 2
