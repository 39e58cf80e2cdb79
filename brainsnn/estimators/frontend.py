"""All that belongs to one person's recording: the way from their signals to spikes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from ..encoding import Encoder, Trace
from ..state import Saved
from ..trials import Trials
from .window import Window

_MARGIN = 3.0  # times beyond the smallest or the largest trial


@dataclass(frozen=True, eq=False)
class FrontEnd(Saved):
    """A fitted encoder, and the sizes of trial that it knows.

    Attributes
    ----------
    encoder : Encoder
    sizes : ndarray, shape (3,)
        The least, the usual and the greatest. A trial outside that range is taken to have another
        gain, and is scaled to the usual size.
    window : Window or None
        The person's channels and rate, if they are not the model's.
    """

    tag = "front end"

    encoder: Encoder
    sizes: np.ndarray
    window: Window | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.to_state()

    @staticmethod
    def fit(encoder: Encoder, trials: Trials) -> FrontEnd:
        """Fit a clone of ``encoder``."""
        return FrontEnd(clone(encoder).fit(trials), _range(trials.X))

    def aligned(self, trials: Trials, window: Window | None) -> FrontEnd:
        """One like this, for another person's trials, which were recorded through ``window``."""
        return FrontEnd(self.encoder.aligned(trials), _range(trials.X), window)

    def extended(self, trials: Trials) -> FrontEnd:
        """This one, once it knows that trials like these are normal too."""
        (low, usual, high), own = self.sizes, _range(trials.X)
        sizes = np.array([min(low, own[0]), usual, max(high, own[2])])
        return replace(self, encoder=self.encoder.extended(trials), sizes=sizes)

    def pooled(self, people: Sequence[FrontEnd]) -> FrontEnd:
        """That of an average person: see `Encoder.pooled`."""
        low, usual, high = np.array([person.sizes for person in people]).T
        encoder = self.encoder.pooled([person.encoder for person in people])
        return FrontEnd(encoder, np.array([low.min(), np.median(usual), high.max()]))

    @cached_property
    def _others(self) -> dict[Any, FrontEnd]:
        return {}

    def through(self, window: Window | None, model: Window) -> FrontEnd:
        """This one for trials that were recorded through ``window``, and not as the model's."""
        if window is None:
            return self
        if window.key not in self._others:
            try:
                encoder = self.encoder.observing(model.observed_through(window))
            except NotImplementedError:
                raise ValueError(model.difference(window)) from None
            self._others[window.key] = FrontEnd(encoder, self.sizes)
        return self._others[window.key]

    def _in_range(self, X: np.ndarray) -> np.ndarray:
        (low, usual, high), sizes = self.sizes, _sizes(X)
        far = (sizes > 0) & ((sizes > high) | (sizes < low))
        if usual > 0 and far.any():
            # An artefact is large in only a part of the trial, and must not silence the rest.
            parts = np.array_split(X, min(5, X.shape[2] // 2) or 1, axis=2)
            far &= (sizes < low) | (np.median(list(map(_sizes, parts)), axis=0) > high / _MARGIN**2)
            return X * np.where(far, usual / sizes.clip(min=1e-300), 1)[:, None, None]
        return X

    def encode(self, X: np.ndarray) -> np.ndarray:
        """The signed spikes of trials, (n_trials, n_lines, n_steps)."""
        return self.encoder.transform(self._in_range(X))

    def draws(self, X: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """See `Encoder.draws`."""
        return self.encoder.draws(self._in_range(X))

    def signals(self, trial: np.ndarray) -> np.ndarray:
        """See `Encoder.signals`."""
        return self.encoder.signals(self._in_range(trial[np.newaxis])[0])

    def trace(self, trial: np.ndarray, line: int) -> Trace:
        """What a line encodes of one trial (n_channels, n_times)."""
        return self.encoder.trace(self._in_range(trial[np.newaxis])[0], line)


def _sizes(X: np.ndarray) -> np.ndarray:
    """The range of each trial's median channel."""
    return np.median(np.ptp(X, axis=2), axis=1)


def _range(X: np.ndarray) -> np.ndarray:
    sizes = _sizes(X)
    if not len(sizes := sizes[sizes > 0]):
        return np.zeros(3)
    usual = np.sqrt(np.prod(np.percentile(sizes, [25, 75])))
    return np.array([sizes.min() / _MARGIN, usual, sizes.max() * _MARGIN])
