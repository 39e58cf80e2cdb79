"""Decode a signal chunk by chunk, as it is recorded."""

from __future__ import annotations

import heapq
import itertools
import math
import operator
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .checks import check_kind
from .encoding.filterbank import SLOWEST_EEG
from .estimators import NeuCubeClassifier, NeuCubeRegressor
from .io.limits import check_positive
from .io.models import filters_of
from .io.preprocessing import Preprocessing
from .space import match_channels
from .spelling import option
from .trials import Trials

LiveModel = NeuCubeClassifier | NeuCubeRegressor

_MOST_CONTEXT = 30.0  # seconds before a window that its filters see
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
    novel : bool
        Whether the window is unlike anything in training. Its value then means nothing.
    """

    sample: int
    time: float
    value: Any
    probabilities: dict[Any, float] | None
    event: Any = None
    novel: bool = False


class LiveDecoder:
    """Give each window of a running signal the prediction that the model gives it offline.

    Parameters
    ----------
    model : NeuCubeClassifier or NeuCubeRegressor
        Fitted. It sets the window, and `learn` changes it.
    ch_names : list of str, optional
        The rows of a chunk, in any order. They may be more than the model's, or another cap's.
    sfreq : float, optional
        The signal's rate in Hz; by default the model's. Another rate is resampled.
    step : float, optional
        Also decode a sliding window, every so many seconds.
    subject : id, optional
        As in the model's ``predict``.
    history : float
        For how many seconds after its window a late marker or a label is still taken.
    scale : float
        The factor from the signal's unit to the model's, for a model whose target depends on the
        size of the signal. Any other takes any gain.
    prefiltered : bool
        Whether the signal already has the filters with which the training data were read. If not,
        each window is filtered alike, together with the signal before it.
    delay : float
        Seconds to wait after a window, so that those filters also see what follows it.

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
        delay: float = 0.0,
    ) -> None:
        check_kind(model, LiveModel, "model must be a fitted NeuCube, as from brainsnn.load")
        check_is_fitted(model)
        check_positive(sfreq=sfreq, step=step, history=history, scale=scale)
        if not 0 <= delay < math.inf:
            raise ValueError(f"delay must be 0 or more seconds, not {delay!r}.")
        window = model.window_
        self.model, self.subject, self.scale = model, subject, scale
        self.sfreq = _rate_of(model, sfreq)
        self.n_samples = self.n_lost = self.n_skipped = 0
        self._names, self._picks, self._n_rows = _rows_of(model, ch_names)
        self._ratio = window.sfreq / self.sfreq
        self._preprocessing = replace(
            Preprocessing() if prefiltered else filters_of(model),
            resample=None if self._ratio == 1 else window.sfreq,
        )
        self._offset = round(window.tmin * self.sfreq)
        self._length = math.ceil(window.n_times / self._ratio - 1e-9)
        self._before = round(_context(self._preprocessing) * self.sfreq)
        self._after, self._history = round(delay * self.sfreq), math.ceil(history * self.sfreq)
        shape = (len(self._picks), self._before + self._length + self._after + self._history)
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
        for start in range(0, chunk.shape[1], self._history):
            piece = chunk[self._picks, start : start + self._history]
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
        noise = np.random.default_rng(0).normal(size=(len(self._picks), self._length))
        self._predict(self._prepared(noise, 0))

    def _columns(self, start: int, n_samples: int) -> np.ndarray:
        return np.arange(start, start + n_samples) % self._ring.shape[1]

    def _next_complete(self) -> tuple[int, Any] | None:
        """Remove the earliest window that has all its samples, and give its start and event."""
        latest = self.n_samples - self._length - self._after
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
                value, chances, novel = self._predict(self._trial(start))
                time = sample / self.sfreq
                predictions.append(Prediction(sample, time, value, chances, event, novel))
        return predictions

    def _fault(self, start: int) -> str | None:
        if start < 0 or start + self._length > self.n_samples:
            return "reaches past an end of the signal"
        if start - self._before < self.n_samples - self._ring.shape[1]:
            return "is older than the history that is kept"
        signal = self._ring.take(self._columns(start, self._length), axis=1)
        if not np.isfinite(signal).all():
            return "has lost samples, NaN or infinity"
        if self.model.window_.sfreq >= SLOWEST_EEG and not np.ptp(signal, axis=1).any():
            return "is flat in every channel"
        return None

    def _trial(self, start: int) -> Trials:
        """A window, filtered with as much of the signal around it as is unbroken."""
        first = max(start - self._before, 0)
        stop = min(start + self._length + self._after, self.n_samples)
        signal = self._ring.take(self._columns(first, stop - first), axis=1)
        lost = first + np.flatnonzero(~np.isfinite(signal).all(axis=0))
        begin = lost[lost < start].max(initial=first - 1) + 1
        end = lost[lost > start].min(initial=stop)
        return self._prepared(self.scale * signal[:, begin - first : end - first], start - begin)

    def _prepared(self, signal: np.ndarray, start: int) -> Trials:
        window = self.model.window_
        signal = self._preprocessing.apply(signal, self.sfreq)
        start = min(round(start * self._ratio), signal.shape[1] - window.n_times)
        X = signal[np.newaxis, :, start : start + window.n_times]
        return Trials(X, ch_names=self._names, sfreq=window.sfreq, tmin=window.tmin)

    def _predict(self, trial: Trials) -> tuple[Any, dict[Any, float] | None, bool]:
        (answer,), (novel,) = self.model.decide(trial, self.subject)
        if not isinstance(self.model, NeuCubeClassifier):
            return float(answer), None, bool(novel)
        classes = self.model.classes_.tolist()
        by_class = dict(zip(classes, answer.tolist(), strict=True))
        return classes[answer.argmax()], by_class, bool(novel)


def _warn(message: str) -> None:
    warnings.warn(message, LiveWarning, stacklevel=2)


def _rows_of(
    model: LiveModel, ch_names: Sequence[str] | None
) -> tuple[list[str] | None, np.ndarray, int]:
    """The channels that the model takes of a chunk, their rows, and the number of all rows."""
    window = model.window_
    if ch_names is None or not window.named:
        n = len(window.ch_names)
        return window.ch_names if window.named else None, np.arange(n), n
    blank = Trials(np.zeros((1, len(ch_names), window.n_times)), ch_names=list(ch_names))
    taken = window.take(blank, model.positions)[0].ch_names or []
    return taken, match_channels(taken, ch_names), len(ch_names)


def _rate_of(model: LiveModel, sfreq: float | None) -> float:
    reading, rate = model.reading_ or {}, model.window_.sfreq
    if sfreq is None and (reading.get("resample") or reading.get("preprocessing")):
        raise ValueError(
            f"The model was trained on data resampled to {rate:g} Hz, so the signal may have "
            f"another rate. State it with {option('sfreq')}."
        )
    return rate if sfreq is None or math.isclose(sfreq, rate, rel_tol=1e-3) else float(sfreq)


def _context(filters: Preprocessing) -> float:
    """The seconds before a sample that MNE's filters look at: half the length of each."""
    low = filters.l_freq and min(filters.l_freq, 2)
    widths = [low, filters.h_freq and 2, filters.notch and 0.5]  # of their slopes, in Hz
    seconds = sum(1.65 / width for width in widths if width) + 0.5 * bool(filters.resample)
    return min(seconds, _MOST_CONTEXT)
