"""All that belongs to one person's recording: the way from their signals to spikes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from ..encoding import Encoder, Trace
from ..state import Saved
from ..trials import Trials

_FAR = 30.0  # times beyond every training trial: no state of a brain, but another unit
_NEAR = 10.0


@dataclass(frozen=True, eq=False)
class FrontEnd(Saved):
    """A fitted encoder, with the sizes of its smallest, median and largest trial."""

    tag = "front end"

    encoder: Encoder
    sizes: np.ndarray

    @staticmethod
    def fit(encoder: Encoder, trials: Trials) -> FrontEnd:
        """Fit a clone of ``encoder``."""
        return FrontEnd(clone(encoder).fit(trials), np.percentile(_sizes(trials.X), [0, 50, 100]))

    def pooled(self, people: Sequence[FrontEnd]) -> FrontEnd:
        """That of an average person: see `Encoder.pooled`."""
        low, middle, high = np.array([person.sizes for person in people]).T
        encoder = self.encoder.pooled([person.encoder for person in people])
        return FrontEnd(encoder, np.array([low.min(), np.median(middle), high.max()]))

    def _converted(self, X: np.ndarray) -> np.ndarray:
        """A trial that is plainly in another unit, as µV for V, is converted."""
        (low, middle, high), sizes = self.sizes, _sizes(X)
        far = (sizes > 0) & ((sizes > high * _FAR) | (sizes < low / _FAR))
        if middle > 0 and far.any():
            ratios = np.where(far, middle / sizes.clip(min=1e-300), 1)
            factors = 1000.0 ** np.rint(np.log10(ratios) / 3)
            fits = (low / _NEAR < sizes * factors) & (sizes * factors < high * _NEAR)
            X = X * np.where(fits, factors, 1)[:, None, None]
        return X

    def encode(self, X: np.ndarray) -> np.ndarray:
        """The signed spikes of trials, (n_trials, n_lines, n_steps)."""
        return self.encoder.transform(self._converted(X))

    def trace(self, trial: np.ndarray, line: int) -> Trace:
        """What a line encodes of one trial (n_channels, n_times)."""
        return self.encoder.trace(self._converted(trial[np.newaxis])[0], line)


def _sizes(X: np.ndarray) -> np.ndarray:
    """The range of each trial's median channel."""
    return np.median(np.ptp(X, axis=2), axis=1)
