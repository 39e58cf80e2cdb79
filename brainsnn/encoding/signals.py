"""scikit-learn transformers that turn signals into spikes."""

from __future__ import annotations

import warnings
from abc import abstractmethod
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from ..parts import keys_of
from ..trials import as_trials, check_signals
from . import algorithms
from .base import Encoder, Trace
from .tuning import relative_error

_CROWDED = 0.95  # share of samples with a spike above which little of the signal is left


class SignalEncoder(Encoder):
    """Base of the encoders that have one threshold per channel.

    The threshold is learned in `fit`, in proportion to each channel's own variation, so that units
    and offsets do not matter. Trials are encoded independently of each other.

    Attributes
    ----------
    threshold_ : ndarray, shape (n_channels,)
        In the unit of the signal. It is 0 for a channel that was flat, which never spikes.
    n_features_in_ : int
        The number of channels.
    """

    saved = keys_of("threshold", n_channels="n_features_in_")

    factor: float
    threshold: ArrayLike | None

    @property
    def per_person(self) -> bool:
        """As published, the thresholds are fitted once."""
        return False

    @abstractmethod
    def _row_thresholds(self, rows: np.ndarray) -> np.ndarray:
        """The threshold that each of the signals (n_rows, n_times) alone would get."""

    @abstractmethod
    def _encode(self, X: np.ndarray) -> np.ndarray: ...

    def _decode(self, spikes: np.ndarray) -> np.ndarray:
        """The signal in units of the threshold."""
        return spikes.cumsum(axis=-1)

    def _check_parameters(self) -> None:
        check_scalar(self.factor, "factor", Real, min_val=0, include_boundaries="neither")
        if hasattr(self, "window"):
            check_scalar(self.window, "window", Integral, min_val=1, max_val=2000)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the thresholds from training trials, (n_trials, n_channels, n_times) or Epochs."""
        return self._fit(as_trials(X).X)

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """`fit`, then `transform` the same trials."""
        X = as_trials(X).X
        return self._fit(X)._encode(X)

    def _fit(self, X: np.ndarray) -> Self:
        self._check_parameters()
        n_trials, n_channels, n_times = X.shape
        if n_times < 2:
            raise ValueError(f"A trial needs at least 2 samples, but X has shape {X.shape}.")
        if self.threshold is None:
            rows = X.reshape(-1, n_times)
            each = [self._row_thresholds(rows[part]) for part in algorithms.row_blocks(*rows.shape)]
            self.threshold_ = np.concatenate(each).reshape(n_trials, n_channels).mean(axis=0)
            if not np.isfinite(self.threshold_).all():
                raise ValueError(f"factor={self.factor!r} gives no finite threshold on these data.")
        else:
            fixed = np.asarray(self.threshold, dtype=float)
            if (
                fixed.shape not in ((), (n_channels,))
                or not (np.isfinite(fixed) & (fixed > 0)).all()
            ):
                raise ValueError(
                    f"threshold must be a positive number, or one for each of the {n_channels} "
                    f"channels, not {self.threshold!r}."
                )
            self.threshold_ = np.full(n_channels, fixed)
            self._warn_if_unsuited(X)
        self.n_features_in_ = n_channels
        return self

    def _warn_if_unsuited(self, X: np.ndarray) -> None:
        spikes = self._encode(X[:: max(1, len(X) // 50)])[..., 1:]
        share = np.count_nonzero(spikes) / spikes.size
        if share > _CROWDED or (share == 0 and not self._encode(X).any()):
            outcome = f"spikes on {share:.0%} of the samples" if share else "no spikes"
            warnings.warn(
                f"threshold={self.threshold!r} gives {outcome}; the signal's standard deviation is "
                f"{X.std(axis=-1).mean():.3g}. Check its unit, or let threshold=None learn it.",
                stacklevel=4,
            )

    def _check_channels(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        if X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} channels, but the encoder was fitted on {self.n_features_in_}."
            )
        return X

    def transform(self, X: Any) -> np.ndarray:
        """Spikes of the shape of ``X``, as int8: +1 for a rise, -1 for a fall, else 0."""
        return self._encode(self._check_channels(as_trials(X).X))

    def inverse_transform(self, spikes: ArrayLike) -> np.ndarray:
        """The signal that the spikes stand for, in its unit. Its offset is not encoded."""
        return self._decode(self._check_channels(check_signals(spikes))) * self.threshold_[:, None]

    def reconstruction_error(self, X: Any) -> float:
        """RMS error of the way to spikes and back, over the signal's standard deviation.

        Offsets are left out, and channels count equally. 0 is perfect; no spikes at all give 1.
        """
        X = as_trials(X).X
        X = X - X[..., :1]
        missed = X - self.inverse_transform(self.transform(X))
        return relative_error(missed.var(axis=2).mean(axis=0), X.var(axis=2).mean(axis=0))

    def trace(self, trial: np.ndarray, line: int) -> Trace:
        """A channel, and its reconstruction at the same mean."""
        rebuilt = self.inverse_transform(self.transform(trial[np.newaxis]))[0, line]
        return Trace(trial[line], rebuilt + np.mean(trial[line] - rebuilt))


def _spread(rows: np.ndarray) -> np.ndarray:
    """Each row's standard deviation, in fewer passes than NumPy's, and exactly 0 if it is flat."""
    shifted = rows - rows[:, :1]
    return np.sqrt((_mean_square(shifted) - shifted.mean(axis=1) ** 2).clip(min=0))


def _mean_square(rows: np.ndarray) -> np.ndarray:
    return np.vecdot(rows, rows) / rows.shape[1]


class TBR(SignalEncoder):
    """Threshold-based encoding: a spike where the change between two samples exceeds θ.

    Parameters
    ----------
    factor : float
        θ is the mean over trials of mean|Δx| + factor · sd|Δx|.
    threshold : float or array of shape (n_channels,), optional
        A fixed θ in the unit of the signal, instead.
    """

    tag = "tbr"

    def __init__(self, factor: float = 0.5, threshold: ArrayLike | None = None) -> None:
        self.factor = factor
        self.threshold = threshold

    def _check_parameters(self) -> None:
        check_scalar(self.factor, "factor", Real, min_val=0)

    def _row_thresholds(self, rows: np.ndarray) -> np.ndarray:
        change = np.abs(np.diff(rows))
        n = change.shape[1]
        return change.mean(axis=1) + self.factor * _spread(change) * np.sqrt(n / max(n - 1, 1))

    def _encode(self, X: np.ndarray) -> np.ndarray:
        return algorithms.tbr(X, self.threshold_)


class StepForward(SignalEncoder):
    """Step-forward encoding: a baseline follows the signal in steps of θ, and each is a spike.

    Parameters
    ----------
    factor : float
        θ in standard deviations of the signal within a trial.
    threshold : float or array of shape (n_channels,), optional
        A fixed θ in the unit of the signal, instead.
    """

    tag = "step forward"

    def __init__(self, factor: float = 0.5, threshold: ArrayLike | None = None) -> None:
        self.factor = factor
        self.threshold = threshold

    def _row_thresholds(self, rows: np.ndarray) -> np.ndarray:
        return self.factor * _spread(rows)

    def _encode(self, X: np.ndarray) -> np.ndarray:
        return algorithms.step_forward(X, self.threshold_)


class MovingWindow(SignalEncoder):
    """Moving-window encoding: a spike where the signal lies θ or more from its recent mean.

    Parameters
    ----------
    factor : float
        θ as a multiple of the RMS distance of the signal from that mean.
    window : int
        The number of preceding samples in the mean.
    threshold : float or array of shape (n_channels,), optional
        A fixed θ in the unit of the signal, instead.
    """

    tag = "moving window"

    def __init__(
        self, factor: float = 1.0, window: int = 5, threshold: ArrayLike | None = None
    ) -> None:
        self.factor = factor
        self.window = window
        self.threshold = threshold

    def _row_thresholds(self, rows: np.ndarray) -> np.ndarray:
        deviation = algorithms.window_deviation(rows, self.window)[:, 1:]
        return self.factor * np.sqrt(_mean_square(deviation))

    def _encode(self, X: np.ndarray) -> np.ndarray:
        return algorithms.moving_window(X, self.threshold_, self.window)

    def _decode(self, spikes: np.ndarray) -> np.ndarray:
        from scipy.signal import lfilter

        # Each sample is the mean of the rebuilt ones before it, plus its spike.
        return lfilter([1.0], [1.0, *[-1 / self.window] * self.window], spikes)


class BSA(SignalEncoder):
    """Ben's spiker algorithm: spikes that give the signal back when passed through a filter.

    The published algorithm takes positive signals. This one takes each trial's mean off and spikes
    with both signs. It looks ``window`` samples ahead.

    Parameters
    ----------
    factor : float
        The sum θ of the filter, which is the greatest amplitude that the spikes can follow, in
        standard deviations of the signal within a trial.
    window : int
        The length of the filter, a Hann window, in samples.
    margin : float
        The share of θ, from 0 to below 1, by which a spike must lessen the absolute error.
    threshold : float or array of shape (n_channels,), optional
        A fixed θ in the unit of the signal, instead.
    """

    tag = "bsa"

    def __init__(
        self,
        factor: float = 2.0,
        window: int = 7,
        margin: float = 0.5,
        threshold: ArrayLike | None = None,
    ) -> None:
        self.factor = factor
        self.window = window
        self.margin = margin
        self.threshold = threshold

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_scalar(self.margin, "margin", Real, min_val=0, max_val=1, include_boundaries="left")

    def _row_thresholds(self, rows: np.ndarray) -> np.ndarray:
        return self.factor * _spread(rows)

    def _encode(self, X: np.ndarray) -> np.ndarray:
        return algorithms.bsa(X, self.threshold_, self.window, self.margin)

    def _decode(self, spikes: np.ndarray) -> np.ndarray:
        from scipy.signal import lfilter

        return lfilter(algorithms.bsa_filter(self.window), [1.0], spikes)
