"""Which training trials are held out together, when a model tests itself."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..state import Saved


class Folds(NamedTuple):
    """The fold of each trial, the number of folds, and whether they hold whole people."""

    of_trial: np.ndarray
    n_folds: int
    by_person: bool = False

    def take(self, which: np.ndarray) -> Folds:
        """For some of the trials."""
        return self._replace(of_trial=self.of_trial[which])


def in_runs(sizes: np.ndarray, n_trials: int) -> np.ndarray:
    """Deal trials in runs of about one length to groups of these sizes, the emptiest first."""
    emptiest = np.argsort(sizes, kind="stable")[:n_trials]
    return emptiest[np.arange(n_trials) * len(emptiest) // max(n_trials, 1)]


@dataclass(frozen=True, eq=False)
class FoldPlanner(Saved):
    """Deals the trials of each stage to folds. ``filled`` counts each class's in each fold."""

    tag = "fold planner"

    n_folds: int = 4
    filled: dict[Any, np.ndarray] = field(default_factory=dict)

    def deal(
        self, y: np.ndarray, people: np.ndarray, together: bool = False
    ) -> tuple[FoldPlanner, Folds]:
        """By whole people if there are enough, else in runs of trials of one person and class.

        Either way, a held-out score meets the differences between people, or the drift in time.
        ``people`` numbers each trial's person. With ``together``, a person is never split.
        """
        classes, labels = np.unique(y, return_inverse=True)
        none = np.zeros(self.n_folds, int)
        sizes = np.array([self.filled.get(label, none) for label in classes.tolist()])
        table = np.zeros((people.max() + 1, len(classes)), int)
        np.add.at(table, (people, labels), 1)
        index = np.empty(len(y), int)
        if by_person := bool(together or np.count_nonzero(table, axis=0).min() >= self.n_folds):
            for person, own in enumerate(table):
                index[people == person] = fold = (own @ sizes).argmin()
                sizes[:, fold] += own
        else:
            for person, label in np.argwhere(table):
                own = np.flatnonzero((people == person) & (labels == label))
                index[own] = in_runs(sizes[label], len(own))
                sizes[label] += np.bincount(index[own], minlength=self.n_folds)
        filled = self.filled | dict(zip(classes.tolist(), sizes, strict=True))
        return FoldPlanner(self.n_folds, filled), Folds(index, self.n_folds, by_person)
