"""An estimator with a readout: learning in stages, adapting and recalling."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ..readout import Readout, Viewpoint
from ..trials import Trials, as_trials
from .base import NeuCube
from .people import as_ids, by_id
from .seen import Seen


class Decoder(NeuCube):
    """Base of the classifier and the regressor."""

    _readout_kind: type[Readout]

    def _check_targets(self, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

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
        return trials, self._check_targets(y), as_ids(subjects, len(trials))

    def _learn_stage(self, given: Trials, y: np.ndarray, ids: list[str | None]) -> None:
        if first := not self.__sklearn_is_fitted__():
            self.readout_ = clone(self._part("readout"))
            if not isinstance(self.readout_, self._readout_kind):
                raise TypeError(f"{self.readout_!r} is no readout for {type(self).__name__}.")
            trials, alignments = self._begin(given, ids, not _target_is_person(y, ids))
            shape = (len(self.cube_.layout_.site_of_neuron), self.n_steps_)
            dt = self.window_.n_times / self.window_.sfreq / self.n_steps_
            self.readout_.start(shape, dt, self.cube_.layout_)
        else:
            trials = self.window_.conform(given)
            alignments = self._enrol(trials, ids)

        chunks = [(part, y[part]) for part in self._chunks(np.arange(len(trials)))]
        if self.cube_.replay:
            self._teach_cube(trials, alignments, y)
            rows = self._rows(self._encode(trials, alignments, part) for part, _ in chunks)
        else:
            records = (
                self.cube_.learn(self._encode(trials, alignments, part), labels, self.readout_.bins)
                for part, labels in chunks
            )
            rows = np.concatenate([self.readout_.read(record) for record in records])
            self.cube_.end_stage(len(trials))
        self.readout_.learn(rows, y, alignments)
        self.seen_: Seen = (Seen() if first else self.seen_).add(trials.X)

    def _rows(self, chunks: Iterable[np.ndarray]) -> np.ndarray:
        records = (self.cube_.run(spikes, self.n_jobs, self.readout_.bins) for spikes in chunks)
        return np.concatenate([self.readout_.read(record) for record in records])

    def read(self, X: Any, subjects: Any = None) -> np.ndarray:
        """What the readout sees of each trial, (n_trials, row size): see `Readout.read`."""
        parts, order = self._each_person(X, subjects, lambda _, chunks: self._rows(chunks))
        return np.concatenate(parts)[order]

    def _recall(self, X: Any, subjects: Any) -> np.ndarray:
        def respond(viewpoint: Viewpoint, chunks: Iterator[np.ndarray]) -> np.ndarray:
            return np.concatenate(
                [self.readout_.recall(self._rows([s]), viewpoint) for s in chunks]
            )

        parts, order = self._each_person(X, subjects, respond)
        return np.concatenate(parts)[order]

    def adapt(self, X: Any, subject: Any = None) -> Self:
        """Align to a new person or day without labels, best from 15 or more mixed trials.

        Later calls with this ``subject``, or with none, use the alignment. The published encoders
        are fitted once and have none, so with them this changes nothing.
        """
        check_is_fitted(self)
        trials, subject = self.window_.conform(X), as_ids(subject, 1)[0]
        if self.people_.separate:
            with self._draft() as draft:
                draft.people_, alignment = draft.people_.adapt(subject, draft._align(trials))
                draft.readout_.observe(draft.read(trials), alignment)
        return self


def _target_is_person(y: np.ndarray, ids: list[str | None]) -> bool:
    """Whether targets differ only between people, as with patients and controls.

    Aligning each person would then remove the very difference that is to be learned.
    """
    return len(np.unique(y)) > 1 and all((y[own] == y[own[0]]).all() for own in by_id(ids).values())
