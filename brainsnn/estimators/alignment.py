"""One person's fitted encoder, and the unit in which it was fitted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from ..encoding import BandEncoder
from ..trials import Trials

_FAR = 30.0  # times beyond every training trial: no state of a brain, but another unit
_NEAR = 10.0


@dataclass(frozen=True, eq=False)
class Alignment:
    """A fitted encoder, with the sizes of its smallest, median and largest trial."""

    encoder: Any
    sizes: np.ndarray

    @staticmethod
    def fit(encoder: Any, trials: Trials) -> Alignment:
        """Fit a clone of ``encoder``."""
        return Alignment(clone(encoder).fit(trials), np.percentile(_sizes(trials.X), [0, 50, 100]))

    @staticmethod
    def pooled(alignments: Sequence[Alignment]) -> Alignment:
        """That of an average person."""
        low, middle, high = np.array([alignment.sizes for alignment in alignments]).T
        encoder = BandEncoder.pooled([alignment.encoder for alignment in alignments])
        return Alignment(encoder, np.array([low.min(), np.median(middle), high.max()]))

    def encode(self, X: np.ndarray) -> np.ndarray:
        """The spikes of trials. One that is plainly in another unit, as µV for V, is converted."""
        (low, middle, high), sizes = self.sizes, _sizes(X)
        far = (sizes > 0) & ((sizes > high * _FAR) | (sizes < low / _FAR))
        if middle > 0 and far.any():
            ratios = np.where(far, middle / sizes.clip(min=1e-300), 1)
            factors = 1000.0 ** np.rint(np.log10(ratios) / 3)
            fits = (low / _NEAR < sizes * factors) & (sizes * factors < high * _NEAR)
            X = X * np.where(fits, factors, 1)[:, None, None]
        return self.encoder.transform(X)


def _sizes(X: np.ndarray) -> np.ndarray:
    """The range of each trial's median channel."""
    return np.median(np.ptp(X, axis=2), axis=1)
