"""Decode a signal chunk by chunk, as it is recorded."""

from __future__ import annotations

import heapq
import itertools
import math
import operator
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .estimators import NeuCubeClassifier, NeuCubeRegressor
from .estimators.window import Window
from .space import match_channels
from .spelling import option

LiveModel = NeuCubeClassifier | NeuCubeRegressor

FILTERS = ("l_freq", "h_freq", "notch", "preprocessing")
_MOST_KEPT = 250_000_000  # numbers: 2 GB


class LiveWarning(UserWarning):
    """Samples were lost, or a window could not be decoded."""


@dataclass(frozen=True)
class Prediction:
    """The result for one window.

    Attributes
    ----------
    sample : int
        The number of the sample at the window's time 0, counted from the first one pushed.
    time : float
        The same in seconds.
    value : class label or float
    probabilities : dict or None
        By class; None for a regressor.
    event : any
        What was passed to `LiveDecoder.mark`; None for a sliding window.
    """

    sample: int
    time: float
    value: Any
    probabilities: dict[Any, float] | None
    event: Any = None


class LiveDecoder:
    """Give each window of a running signal the prediction that the model gives it offline.

    Parameters
    ----------
    model : NeuCubeClassifier or NeuCubeRegressor
        Fitted. It sets the window, and `learn` changes it.
    ch_names : list of str, optional
        The rows of a chunk, which may hold more channels than the model's, in any order.
    sfreq : float, optional
        The signal's rate in Hz, to be checked against the model's.
    step : float, optional
        Also decode a sliding window, every so many seconds.
    subject : id, optional
        As in the model's ``predict``.
    history : float
        For how many seconds after its window a late marker or a label is still taken.
    scale : float
        The factor from the signal's unit to the model's, as for a converter's raw counts. The model
        itself tells volts from millivolts and microvolts.
    prefiltered : bool
        Whether the signal already has the filters with which the training data were read.

    Attributes
    ----------
    n_samples : int
        The samples so far, lost ones included.
    n_lost, n_skipped : int
        The samples that were lost, and the windows that could not be decoded.
    """

    def __init__(
        self,
        model: LiveModel,
        ch_names: Sequence[str] | None = None,
        sfreq: float | None = None,
        *,
        step: float | None = None,
        subject: Any = None,
        history: float = 30.0,
        scale: float = 1.0,
        prefiltered: bool = False,
    ) -> None:
        check_is_fitted(model)
        check_signal(model, sfreq, prefiltered)
        for name, value in (("step", step), ("history", history), ("scale", scale)):
            if value is not None and not 0 < value < math.inf:
                raise ValueError(f"{name} must be a positive number, not {value!r}.")
        window = model.window_
        self.model, self.subject, self.scale, self.sfreq = model, subject, scale, window.sfreq
        self.n_samples = self.n_lost = self.n_skipped = 0
        self._picks, self._n_rows = _rows_of(window, ch_names)
        self._offset, self._length = round(window.tmin * self.sfreq), window.n_times
        shape = (len(self._picks), self._length + math.ceil(history * self.sfreq))
        if math.prod(shape) > _MOST_KEPT:
            raise ValueError(f"A history of {history:g} s would hold over {_MOST_KEPT:,} numbers.")
        self._ring = np.full(shape, np.nan)
        if step is not None and step * self.sfreq < 1 - 1e-9:
            raise ValueError(f"A step of {step:g} s is shorter than a sample at {self.sfreq:g} Hz.")
        self._step, self._n_slid = step, 0
        self._waiting: list[tuple[int, int, Any]] = []  # a heap of start, order of arrival, event
        self._arrivals = itertools.count()
        self._last_skipped = -self._length
        self._warm_up()

    def push(self, chunk: ArrayLike) -> list[Prediction]:
        """Take the next samples, (n_channels, n_samples), and decode the windows they complete."""
        chunk = np.asarray(chunk, float)
        if chunk.ndim != 2 or len(chunk) != self._n_rows:
            raise ValueError(
                f"A chunk must have shape ({self._n_rows}, n_samples), one row for each channel, "
                f"not {chunk.shape}."
            )
        predictions = []
        # No piece is so long that it overwrites a window that it completes.
        most = self._ring.shape[1] - self._length
        for start in range(0, chunk.shape[1], most):
            piece = chunk[self._picks, start : start + most]
            self._ring[:, self._columns(self.n_samples, piece.shape[1])] = piece
            self.n_samples += piece.shape[1]
            predictions += self._decode_complete()
        return predictions

    def mark(self, sample: int | None = None, event: Any = None) -> list[Prediction]:
        """Ask for the window of an event at ``sample``: by default the next, but also any other.

        If the window is complete already, its prediction is returned here, and else by `push`.
        """
        sample = self.n_samples if sample is None else operator.index(sample)
        heapq.heappush(self._waiting, (sample + self._offset, next(self._arrivals), event))
        return self._decode_complete()

    def skip(self, n_samples: int) -> None:
        """Report that the next samples were lost. No window that lacks one of them is decoded."""
        if operator.index(n_samples) < 1:
            raise ValueError(f"n_samples must be at least 1, not {n_samples}.")
        _warn(f"Samples were lost at {self.n_samples / self.sfreq:.3f} s: {n_samples}.")
        self._ring[:, self._columns(self.n_samples, min(n_samples, self._ring.shape[1]))] = np.nan
        self.n_samples += n_samples
        self.n_lost += n_samples
        if self._step is not None:  # at once, since a gap may be of any length
            n_begun = math.ceil((self.n_samples - 0.5) / (self._step * self.sfreq))
            self.n_skipped += max(0, n_begun - self._n_slid)
            self._n_slid = max(n_begun, self._n_slid)

    def learn(self, prediction: Prediction, label: Any) -> None:
        """Teach the model the class of a window that it decoded, through its ``partial_fit``."""
        if not isinstance(self.model, NeuCubeClassifier):
            raise TypeError(f"A {type(self.model).__name__} cannot learn trial by trial.")
        start = prediction.sample + self._offset
        if fault := self._fault(start):
            raise ValueError(f"The window at {prediction.time:.3f} s {fault}.")
        self.model.partial_fit(self._trial(start), [label], subjects=self.subject)
        self._warm_up()

    def _warm_up(self) -> None:
        """Build and load the compiled cube now, and not when the next window is due."""
        self.model.predict(np.zeros((1, len(self._picks), self._length)), self.subject)

    def _columns(self, start: int, n_samples: int) -> np.ndarray:
        return np.arange(start, start + n_samples) % self._ring.shape[1]

    def _next_complete(self) -> tuple[int, Any] | None:
        """Remove the earliest window that has all its samples, and give its start and event."""
        latest = self.n_samples - self._length
        sliding = math.inf if self._step is None else round(self._n_slid * self._step * self.sfreq)
        if self._waiting and self._waiting[0][0] <= min(latest, sliding):
            return heapq.heappop(self._waiting)[::2]
        if sliding <= latest:
            self._n_slid += 1
            return int(sliding), None
        return None

    def _decode_complete(self) -> list[Prediction]:
        predictions = []
        for start, event in iter(self._next_complete, None):
            sample = start - self._offset
            if fault := self._fault(start):
                self.n_skipped += 1
                if event is not None or abs(start - self._last_skipped) >= self._length:
                    _warn(f"The window at {sample / self.sfreq:.3f} s {fault}, and is left out.")
                self._last_skipped = start
            else:
                result = self._predict(self._trial(start))
                predictions.append(Prediction(sample, sample / self.sfreq, *result, event))
        return predictions

    def _fault(self, start: int) -> str | None:
        if start < 0 or start + self._length > self.n_samples:
            return "reaches past an end of the signal"
        if start < self.n_samples - self._ring.shape[1]:
            return "is older than the history that is kept"
        if not np.isfinite(self._ring.take(self._columns(start, self._length), axis=1)).all():
            return "has lost samples, NaN or infinity"
        return None

    def _trial(self, start: int) -> np.ndarray:
        return self.scale * self._ring.take(self._columns(start, self._length), axis=1)[np.newaxis]

    def _predict(self, X: np.ndarray) -> tuple[Any, dict[Any, float] | None]:
        if not isinstance(self.model, NeuCubeClassifier):
            return float(self.model.predict(X, self.subject)[0]), None
        classes, probabilities = (
            self.model.classes_.tolist(),
            self.model.predict_proba(X, self.subject)[0],
        )
        return classes[probabilities.argmax()], dict(
            zip(classes, probabilities.tolist(), strict=True)
        )


def _warn(message: str) -> None:
    warnings.warn(message, LiveWarning, stacklevel=2)


def _rows_of(window: Window, ch_names: Sequence[str] | None) -> tuple[np.ndarray, int]:
    """The row of a chunk for each of the model's channels, and the number of rows."""
    if ch_names is None or not window.named:
        return np.arange(len(window.ch_names)), len(window.ch_names)
    return match_channels(window.ch_names, ch_names), len(ch_names)


def reading_of(model: LiveModel) -> dict[str, Any]:
    """The options of `read_trials` with which a model's training data were read, if known."""
    return model.reading_ or {}


def check_signal(model: LiveModel, sfreq: float | None, prefiltered: bool) -> None:
    """Refuse a signal that lacks the rate or the filters of the model's training data."""
    reading, rate = reading_of(model), model.window_.sfreq
    filters = [f"{name} {reading[name]}" for name in FILTERS if reading.get(name)]
    if filters and not prefiltered:
        raise ValueError(
            f"The model was trained on filtered data ({', '.join(filters)}), and zero-phase "
            "filters need samples that are yet to come. Train without them: the default encoder "
            "filters each window itself. If the signal is filtered alike at its source, say so "
            f"with {option('prefiltered', True)}."
        )
    if sfreq is None and (reading.get("resample") or reading.get("preprocessing")):
        raise ValueError(
            f"The model was trained on data resampled to {rate:g} Hz, and a live signal is not "
            f"resampled. State the signal's rate with {option('sfreq')}."
        )
    if sfreq is not None and not math.isclose(sfreq, rate, rel_tol=1e-3):
        raise ValueError(
            f"The signal is sampled at {sfreq:g} Hz, but the model is for {rate:g} Hz. Train at "
            "the signal's rate."
        )
