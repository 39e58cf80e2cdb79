"""An estimator with a readout: learning in stages, adapting and predicting."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ..parts import keys_of
from ..readout import Domain, Readout
from ..scoring import Footprint, as_ids, target_is_person
from ..trials import Trials, as_trials
from .base import NeuCube
from .frontend import FrontEnd
from .seen import Seen


class SupervisedNeuCube(NeuCube, ABC):
    """Base of the classifier and the regressor."""

    saved = NeuCube.saved | keys_of("readout", "seen")
    _readout_kind: type[Readout]

    @abstractmethod
    def check_targets(self, y: np.ndarray) -> np.ndarray:
        """``y`` as this estimator learns it, or an error that says what is wrong with it."""

    def _labelled(self, X: Any, y: Any, subjects: Any) -> tuple[Trials, np.ndarray, list]:
        trials = as_trials(X)
        y = trials.y if y is None else y
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        y = column_or_1d(y, warn=True)
        if len(y) != len(trials):
            raise ValueError(f"y has {len(y)} values for {len(trials)} trials.")
        return trials, self.check_targets(y), as_ids(subjects, len(trials))

    def _learn_stage(self, given: Trials, y: np.ndarray, ids: list[str | None]) -> None:
        if self.__sklearn_is_fitted__():
            trials = self.window_.conform(given)
            domains = self._align(self._encoder, trials, ids)
        else:
            if not isinstance(readout := self.part("readout"), self._readout_kind):
                raise TypeError(f"{readout!r} is no readout for {type(self).__name__}.")
            trials, domains = self._begin(given, ids, not target_is_person(y, ids))
            layout, dt = self.cube_.layout_, self.cube_.blueprint_.dt
            self.readout_: Readout = clone(readout).start((len(layout), self.n_steps_), dt, layout)
            self.seen_ = Seen()

        chunks = self._chunks(np.arange(len(trials)))
        spikes = (self._encode(trials, domains, chunk) for chunk in chunks)
        if self.cube_.replay:
            self._train_cube(trials, domains, y)
            features = self._features(spikes)
        else:
            records = (
                self.cube_.learn(part, y[chunk], self.readout_.bins)
                for part, chunk in zip(spikes, chunks, strict=True)
            )
            features = np.concatenate([self.readout_.features(record) for record in records])
            self.cube_.end_stage(len(trials))
        self.readout_.update(features, y, domains)
        self.seen_ = self.seen_.add(replace(trials, subjects=np.array(ids), runs=given.runs))

    def _features(self, chunks: Iterable[np.ndarray]) -> np.ndarray:
        records = (self.cube_.run(spikes, self.n_jobs, self.readout_.bins) for spikes in chunks)
        return np.concatenate([self.readout_.features(record) for record in records])

    def features(self, X: Any, subjects: Any = None) -> np.ndarray:
        """What the readout sees of each trial, (n_trials, n_features)."""
        parts, order = self._each_person(X, subjects, lambda _, chunks: self._features(chunks))
        return np.concatenate(parts)[order]

    def _predict(self, X: Any, subjects: Any) -> np.ndarray:
        def respond(domain: Domain, chunks: Iterator[np.ndarray]) -> np.ndarray:
            features = (self._features([spikes]) for spikes in chunks)
            return np.concatenate([self.readout_.predict_features(f, domain) for f in features])

        parts, order = self._each_person(X, subjects, respond)
        return np.concatenate(parts)[order]

    @property
    def footprint_(self) -> Footprint:
        """What tells the learned trials, their people and their runs from new ones."""
        return self.seen_.footprint

    def learned(self, X: Any) -> np.ndarray:
        """Whether each trial was learned, or shares samples with one that was, (n_trials,)."""
        check_is_fitted(self)
        return self.seen_.contains(self.window_.conform(X).X)

    def adapt(self, X: Any, subject: Any = None) -> Self:
        """Align to a new person or day, without labels.

        The published encoders are fitted once, so with them this changes nothing.

        Parameters
        ----------
        X : array (n_trials, n_channels, n_times), mne.Epochs or Trials
            Best 15 or more trials, of mixed classes.
        subject : id, optional
            Later calls with this id, or with none, use the alignment.
        """
        check_is_fitted(self)
        trials, subject = self.window_.conform(X), as_ids(subject, 1)[0]
        if self.people_.separate:
            with self._working_copy() as draft:
                front_end = FrontEnd.fit(self._encoder, trials)
                draft.people_, domain = draft.people_.with_adapted(subject, front_end)
                draft.readout_.adapt(draft.features(trials), domain)
        return self
