"""What an estimator asks of an encoder, and any scikit-learn transformer as one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline

from ..parts import Part
from ..trials import Trials, as_trials
from .inputs import Inputs, Places


@dataclass(frozen=True, eq=False)
class Trace:
    """One line in one trial, for a figure.

    Attributes
    ----------
    signal, reconstruction : ndarray, shape (n,)
        What was encoded, and what the spikes give back of it; the latter None if unknown.
    unit, note : str
        Of the signal, and what was done to it.
    """

    signal: np.ndarray
    reconstruction: np.ndarray | None = None
    unit: str = "unit of training data"
    note: str = ""


@dataclass(frozen=True, eq=False)
class Observation:
    """How another recording sees the channels that an encoder was fitted on.

    Attributes
    ----------
    mixing, error : ndarray
        As `Cap.seen_by` gives them.
    n_times : int
        Its samples in a trial.
    """

    mixing: np.ndarray
    error: np.ndarray
    n_times: int


class Encoder(TransformerMixin, Part, ABC):
    """Signals to signed spikes. A subclass needs only `fit` and `transform`.

    An estimator fits a clone for each person, on `Trials` and without labels.
    """

    @abstractmethod
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from Trials, Epochs or an array (n_trials, n_channels, n_times)."""

    @abstractmethod
    def transform(self, X: Any) -> np.ndarray:
        """From an array of trials, spikes of +1, 0 and −1, (n_trials, n_lines, n_steps)."""

    @property
    def per_person(self) -> bool:
        """Whether an estimator should fit one for each person, unless it is told otherwise."""
        return True

    @property
    def pools_itself(self) -> bool:
        """Whether `pooled` needs only the people's encoders, and no fit on everyone's trials."""
        return False

    def pooled(self, people: Sequence[Self]) -> Self:
        """The encoder for someone unknown. This one was fitted on everyone, and so will do."""
        return self

    def aligned(self, trials: Trials) -> Self:
        """An encoder like this one, fitted on another person's trials."""
        return clone(self).fit(trials)

    def extended(self, trials: Trials) -> Self:
        """This encoder, once it knows that trials like these are normal too."""
        return self

    def observing(self, observation: Observation) -> Self:
        """This encoder for another cap or sampling rate, if it can serve one."""
        raise NotImplementedError

    def without(self, patterns: np.ndarray) -> Self:
        """An unfitted copy that ignores patterns (n_channels, n_patterns), if it can."""
        raise ValueError(f"{type(self).__name__} cannot leave the eyes out. BandEncoder can.")

    def draws(self, X: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Numbers of trials with their spikes: first all, and again any that are uncertain."""
        yield np.arange(len(X)), self.transform(X)

    def filters(self) -> np.ndarray | None:
        """From channels to the lines of each band, (n_bands, n_places, n_channels), if linear.

        With them, rules locate their sources.
        """
        return None

    def signals(self, trial: np.ndarray) -> np.ndarray:
        """What `filters` make of one trial, (n_bands, n_places, n_steps)."""
        raise NotImplementedError

    def inputs(self, channels: Places, n_lines: int) -> Inputs:
        """What the lines stand for.

        By default they run through the channels, once or several times. If their number does not
        allow that, they have no places, and the cube is a box.
        """
        n_bands, rest = divmod(n_lines, len(channels))
        if not rest:
            return Inputs.grid(channels, n_bands)
        return Inputs.grid(Places([f"line {line}" for line in range(n_lines)]))

    def trace(self, trial: np.ndarray, line: int) -> Trace:
        """What a line encodes of one trial (n_channels, n_times); by default, its channel."""
        return Trace(trial[line % len(trial)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def as_encoder(transformer: BaseEstimator) -> Encoder:
    """An unfitted `Encoder` that does what a transformer or a ``Pipeline`` of them does."""
    if isinstance(transformer, Encoder):
        return clone(transformer)
    if isinstance(transformer, Pipeline):
        *first, last = (step for _, step in transformer.steps if step not in (None, "passthrough"))
        return _Chain(first, as_encoder(last))
    if not (hasattr(transformer, "fit") and hasattr(transformer, "transform")):
        raise TypeError(f"encoder must be an Encoder or a transformer, not {transformer!r}.")
    return _Foreign(transformer)


def _fitted(step: BaseEstimator, trials: Trials) -> Any:
    """Only our own parts know `Trials`."""
    return clone(step).fit(trials if isinstance(step, Part) else trials.X)


class _Foreign(Encoder):
    """A transformer that knows nothing of lines or people."""

    def __init__(self, transformer: BaseEstimator) -> None:
        self.transformer = transformer

    def fit(self, X: Any, y: Any = None) -> Self:
        self.transformer_ = _fitted(self.transformer, as_trials(X))
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self.transformer_.transform(X)


class _Chain(Encoder):
    """Steps that change the signal, and then an encoder."""

    def __init__(self, steps: Sequence[BaseEstimator], encoder: Encoder) -> None:
        self.steps = steps
        self.encoder = encoder

    def fit(self, X: Any, y: Any = None) -> Self:
        trials, self.steps_ = as_trials(X), []
        for step in self.steps:
            self.steps_.append(_fitted(step, trials))
            changed = Trials(self.steps_[-1].transform(trials.X), tmin=trials.tmin)
            if trials.sfreq:
                changed.sfreq = trials.sfreq * changed.shape[2] / trials.shape[2]
            same_channels = changed.shape[1] == trials.shape[1]
            trials = replace(trials, X=changed.X, sfreq=changed.sfreq) if same_channels else changed
        self.encoder_, self.n_signals_ = clone(self.encoder).fit(trials), trials.shape[1]
        return self

    def _signals(self, X: np.ndarray) -> np.ndarray:
        for step in self.steps_:
            X = step.transform(X)
        return X

    def transform(self, X: Any) -> np.ndarray:
        return self.encoder_.transform(self._signals(X))

    @property
    def per_person(self) -> bool:
        return self.encoder.per_person

    def pooled(self, people: Sequence[Self]) -> Self:
        pooled = copy(self)
        pooled.encoder_ = self.encoder_.pooled([person.encoder_ for person in people])
        return pooled

    def inputs(self, channels: Places, n_lines: int) -> Inputs:
        if self.n_signals_ != len(channels):
            channels = Places([f"component {i}" for i in range(self.n_signals_)])
        return self.encoder_.inputs(channels, n_lines)

    def trace(self, trial: np.ndarray, line: int) -> Trace:
        return self.encoder_.trace(self._signals(trial[np.newaxis])[0], line)
