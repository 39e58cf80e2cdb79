"""The trials of one call, in groups that each have one person and one way of recording."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..scoring import as_ids
from ..trials import Trials, as_trials, is_epochs
from .frontend import FrontEnd
from .window import Window


@dataclass(frozen=True, eq=False)
class Batch:
    """One or more recordings, which may differ in their channels and rates.

    Attributes
    ----------
    recordings : list of Trials
    ids : list of str or None
        Each trial's person.
    stated : bool
        Whether the caller stated the ids. Otherwise they came with the data.
    """

    recordings: list[Trials]
    ids: list[str | None]
    stated: bool

    @staticmethod
    def of(X: Any, subjects: Any = None) -> Batch:
        """From an array, Epochs, Trials or a list of the latter two."""
        listed = isinstance(X, list | tuple) and len(X) > 0
        if listed and (isinstance(X[0], Trials) or (is_epochs(X) and not _alike(X))):
            recordings = [as_trials(part) for part in X]
        else:
            recordings = [as_trials(X)]
        if subjects is None:
            return Batch(
                recordings, [i for r in recordings for i in as_ids(r.subjects, len(r))], False
            )
        sizes = [len(recording) for recording in recordings]
        if len(sizes) > 1 and np.shape(subjects) == (len(sizes),):
            subjects = np.repeat(subjects, sizes)
        return Batch(recordings, as_ids(subjects, sum(sizes)), True)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def y(self) -> np.ndarray | None:
        """The labels that came with the data."""
        labels = [recording.y for recording in self.recordings if recording.y is not None]
        return np.concatenate(labels) if len(labels) == len(self.recordings) else None

    @property
    def fullest(self) -> Trials:
        """The first of the recordings with the most channels."""
        return max(self.recordings, key=lambda recording: recording.shape[1])

    def take(self, kept: np.ndarray) -> Batch:
        """The trials that are marked."""
        cuts = np.cumsum([len(recording) for recording in self.recordings])[:-1]
        parts = zip(self.recordings, np.split(kept, cuts), strict=True)
        recordings = [part if own.all() else part[own] for part, own in parts if own.any()]
        return Batch(
            recordings, [i for i, own in zip(self.ids, kept, strict=True) if own], self.stated
        )

    def by_person(self) -> Iterator[tuple[np.ndarray, str | None, Trials]]:
        """Each recording's trials of each person, with their numbers in the batch."""
        start = 0
        for recording in self.recordings:
            ids = self.ids[start : start + len(recording)]
            for subject in dict.fromkeys(ids):
                own = np.flatnonzero([other == subject for other in ids])
                yield start + own, subject, _take(recording, own)
            start += len(recording)


@dataclass(frozen=True, eq=False)
class Group:
    """Trials that one front end encodes.

    Attributes
    ----------
    numbers : ndarray of int, shape (n_trials,)
        Their places in the call.
    trials : Trials
    window : Window or None
        How they were recorded, if not as the model's.
    front_end : FrontEnd
        The person's, made to take that window.
    """

    numbers: np.ndarray
    trials: Trials
    window: Window | None
    front_end: FrontEnd

    def chunks(self, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The numbers and the signals of so many trials at a time."""
        for start in range(0, len(self.numbers), size):
            yield self.numbers[start : start + size], self.trials.X[start : start + size]


def _alike(parts: Any) -> bool:
    return all(
        p.ch_names == parts[0].ch_names and len(p.times) == len(parts[0].times) for p in parts
    )


def _take(trials: Trials, own: np.ndarray) -> Trials:
    """Like indexing, but the signals are not copied if the trials follow each other."""
    if own[-1] - own[0] + 1 > len(own):
        return trials[own]
    return replace(replace(trials, X=trials.X[..., :0])[own], X=trials.X[own[0] : own[-1] + 1])
