"""Tell a trial that is unlike anything in training, by the rates of its input spikes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..encoding import Inputs
from ..state import Saved

_MARGIN = 1.5  # times the distance that 1 in 100 training trials exceeds
_LEAST_LIMITS = (0.26, 0.2)  # spikes per step
_FEWEST = 10  # training trials


def line_rates(spikes: np.ndarray) -> np.ndarray:
    """Spikes per step, (n_trials, n_lines)."""
    return np.einsum("tls,tls->tl", spikes, spikes, dtype=np.int32) / spikes.shape[2]


@dataclass(frozen=True, eq=False)
class Novelty(Saved):
    """How far the training trials' rates lie from their usual values.

    Attributes
    ----------
    usual : ndarray, shape (n_lines,)
    limits : ndarray, shape (2,)
        Of the root mean square deviation: over lines, and over the means of bands.
    n_trials : int
    """

    tag = "novelty"

    usual: np.ndarray
    limits: np.ndarray
    n_trials: int = 0

    @staticmethod
    def around(rates: np.ndarray) -> Novelty:
        """Before any trial, with the usual values of these rates."""
        return Novelty(np.median(rates, axis=0), np.array(_LEAST_LIMITS))

    def distances(self, rates: np.ndarray, inputs: Inputs) -> np.ndarray:
        """The two deviations of each trial, (n_trials, 2)."""
        bands = inputs.band == np.arange(inputs.n_bands)[:, None]
        deviations = rates - self.usual
        each = deviations[:, bands.any(axis=0)], deviations @ bands.T / bands.sum(axis=1)
        return np.sqrt([np.square(own).mean(axis=1) for own in each]).T

    def extended(self, rates: np.ndarray, inputs: Inputs) -> Novelty:
        """With these training trials too."""
        rare = np.quantile(self.distances(rates, inputs), 0.99, axis=0, method="lower")
        limits = np.maximum(self.limits, np.minimum(_MARGIN * rare, rare + 0.08))
        return replace(self, limits=limits, n_trials=self.n_trials + len(rates))

    def marks(self, rates: np.ndarray, inputs: Inputs) -> np.ndarray:
        """Which trials lie beyond the limits, (n_trials,)."""
        beyond = (self.distances(rates, inputs) > self.limits).any(axis=1)
        return beyond & (self.n_trials >= _FEWEST)
