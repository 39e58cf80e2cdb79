"""What a model remembers of its training data, so that no score rests on them."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from ..state import Saved
from ..trials import Trials, event_name
from .people import as_ids, commonest, target_is_person
from .repeats import find_marks, marks_of, whole_marks

_SPAN = 16
_TOLERANCE = 2e-6  # enough for a change of unit in single precision
_NEARLY_ALL = 0.8

Recording = tuple[str | None, str | None, str | None]


@dataclass(frozen=True, eq=False)
class Footprint(Saved):
    """Traces of learned trials, from which no signal can be rebuilt.

    Attributes
    ----------
    marks : ndarray, shape (2 · n_trials, 3)
        Fingerprints of the first and the last 17 samples of each trial. A window of the same
        length that shares as many samples with the trial contains one of them. A trial too short
        or too plain for that has one fingerprint of the whole.
    recordings : tuple of (person, run, target)
        As text. Each is None if unknown, and the target also if it varied within the recording.
    """

    tag = "footprint"

    marks: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    recordings: tuple[Recording, ...] = ()

    def add(self, trials: Trials) -> Footprint:
        """With these trials too."""
        ends = _end_marks(trials.X)
        if (plain := np.isnan(ends).all(axis=(0, 2))).any():
            ends[0, plain] = whole_marks(trials.X[plain])
        recordings = dict.fromkeys([*self.recordings, *_recordings(trials)])
        return Footprint(np.concatenate([self.marks, *ends]), tuple(recordings))

    def overlaps(self, X: np.ndarray) -> np.ndarray:
        """Which trials are learned ones or share 17 samples with one, at any gain and offset."""
        found = np.isin(np.arange(len(X)), find_marks(self.marks, X, _SPAN, _TOLERANCE)[:, 0])
        if (plain := np.isnan(_end_marks(X)).all(axis=(0, 2))).any():
            tree = KDTree(self.marks[np.isfinite(self.marks[:, 0])])
            found[plain] |= tree.query(whole_marks(X[plain]))[0] < _TOLERANCE
        return found

    def copies(self, X: np.ndarray) -> np.ndarray:
        """Which trials begin and end as learned ones do, at any gain and offset."""
        tree = KDTree(self.marks[np.isfinite(self.marks[:, 0])])
        ends = np.nan_to_num(_end_marks(X), nan=1e9)
        return (tree.query(ends, distance_upper_bound=_TOLERANCE)[0] < np.inf).all(axis=0)

    def same_person(self, trials: Trials) -> np.ndarray:
        """Which trials are of a learned person, where the target was a trait of people."""
        traits = {(person, target) for person, _, target in self.recordings if person is not None}
        people = {person for person, _ in traits}
        targets = [target for _, target in traits if target is not None]
        # A run or two with another label must not hide that the target is a trait.
        by_person = len(people) >= _NEARLY_ALL * len(traits) <= len(targets)
        if not (by_person and len(set(targets)) > 1):
            return np.zeros(len(trials), bool)
        return np.array([person in people for person in as_ids(trials.subjects, len(trials))])

    def same_run(self, trials: Trials) -> np.ndarray:
        """Which trials have the person, run and target of a learned run that had one target."""
        learned = {known for known in self.recordings if None not in known[1:]}
        return np.array([recording in learned for recording in _recordings(trials)])


def _end_marks(X: np.ndarray) -> np.ndarray:
    if X.shape[2] <= _SPAN:
        return np.full((2, len(X), 3), np.nan)
    return np.array([marks_of(X[..., : _SPAN + 1]), marks_of(X[..., -_SPAN - 1 :])])


def _recordings(trials: Trials) -> list[Recording]:
    """The recording of each trial."""
    n = len(trials)
    people = as_ids(trials.subjects, n)
    runs = [None] * n if trials.runs is None else [str(run) for run in trials.runs.tolist()]
    targets: list[str | None] = [None] * n
    if trials.y is not None:
        keys = [f"{person}/{run}" for person, run in zip(people, runs, strict=True)]
        y = trials.y.astype(str) if trials.y.dtype == object else trials.y
        usual = commonest(y, keys)
        if (usual == y).all() or target_is_person(y, keys):
            names = {target: event_name(target) for target in np.unique(usual).tolist()}
            targets = [names.get(target) for target in usual.tolist()]
    return list(zip(people, runs, targets, strict=True))
