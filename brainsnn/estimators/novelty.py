"""Tell a trial that is unlike anything in training, by the rates of its input spikes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from ..encoding import Inputs
from ..state import Saved
from ..statistics import unit_length

_MARGIN = 1.3  # times the distance that 1 in 100 training trials exceeds
_LEAST_LIMITS = (0.95, 0.37, 0.37)
_STRANGER = np.array([2.0, 1.5, 2.0])  # times the limits, for someone with no alignment
_WELL = np.array([0.2, 0.7, 0.45])  # of the limits
_UNUSUAL = 0.25  # the spread over bands from which a trial is tested for white noise
_FEWEST = 10  # training trials


def line_rates(spikes: np.ndarray) -> np.ndarray:
    """Spikes per step, (n_trials, n_lines)."""
    return np.count_nonzero(spikes, axis=2) / spikes.shape[2]


@dataclass(frozen=True, eq=False)
class Novelty(Saved):
    """How far the training trials lie from the usual one, in the logarithm of their amplitude.

    Attributes
    ----------
    usual : ndarray, shape (n_lines,)
        Rates.
    limits : ndarray, shape (3,)
        Of the mean deviation, and of its spread over bands and over places.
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
        """The three deviations of each trial, (n_trials, 3)."""
        banded, both = inputs.band >= 0, np.vstack([self.usual, rates])
        deviations = []
        for groups in (inputs.band[banded], inputs.place[banded]):
            members = groups[:, None] == np.unique(groups)
            means = (both[:, banded] @ members / members.sum(axis=0)).clip(0.005, 0.95)
            amplitudes = -np.log(ndtri(1 - means / 2))  # of a normal signal with that rate
            deviations.append(amplitudes[1:] - amplitudes[0])
        bands, places = deviations
        return np.column_stack([np.abs(bands.mean(axis=1)), bands.std(axis=1), places.std(axis=1)])

    def extended(self, rates: np.ndarray, inputs: Inputs) -> Novelty:
        """With these training trials too."""
        rare = np.quantile(self.distances(rates, inputs), 0.99, axis=0, method="lower")
        limits = np.maximum(self.limits, np.minimum(_MARGIN * rare, rare + 0.1))
        return replace(self, limits=limits, n_trials=self.n_trials + len(rates))

    def familiar(self, rates: np.ndarray, inputs: Inputs) -> bool:
        """Whether most of these trials lie well within the limits."""
        return bool((np.median(self.distances(rates, inputs), axis=0) < self.limits * _WELL).all())

    def marks(
        self, signals: np.ndarray, rates: np.ndarray, inputs: Inputs, aligned: bool
    ) -> np.ndarray:
        """Which trials lie beyond the limits, or are unusual and white noise, (n_trials,)."""
        distances = self.distances(rates, inputs)
        limits = self.limits if aligned else self.limits * _STRANGER
        beyond = np.asarray((distances > limits).any(axis=1))
        for trial in np.flatnonzero(~beyond & (distances[:, 1] > _UNUSUAL)):
            beyond[trial] = _is_white(signals[trial])
        return beyond & (self.n_trials >= _FEWEST)


def _is_white(trial: np.ndarray) -> bool:
    """Whether no sample tells the next few, on average over the channels."""
    x = unit_length(trial - trial.mean(axis=1, keepdims=True))
    correlations = [np.vecdot(x[:, lag:], x[:, :-lag]).mean() for lag in (1, 2, 3)]
    return bool(np.abs(correlations).max() < 4 / np.sqrt(x.size) + 1 / x.shape[1])
