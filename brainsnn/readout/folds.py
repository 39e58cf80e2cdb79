"""Which training trials are held out together, when a model tests itself."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class Folds(NamedTuple):
    """The fold of each trial, and whether folds hold whole people."""

    index: np.ndarray
    by_person: bool


def plan_folds(
    y: np.ndarray,
    people: np.ndarray,
    n_folds: int,
    filled: Mapping[Any, np.ndarray],
    together: bool = False,
) -> Folds:
    """Folds of whole people if there are enough, else of trials that follow each other in a class.

    Either way, a held-out score meets the differences between people or the drift in time.

    Parameters
    ----------
    y, people : ndarray, shape (n_trials,)
        Each trial's class, and the number of its person, from 0.
    filled : dict
        For each class, its trials in each fold so far. The emptiest folds are filled first.
    together : bool
        Whether a person's trials must stay together, however few the people.
    """
    classes, labels = np.unique(y, return_inverse=True)
    sizes = np.array([filled.get(label, np.zeros(n_folds)) for label in classes.tolist()], float)
    table = np.zeros((people.max() + 1, len(classes)))
    np.add.at(table, (people, labels), 1)
    index = np.empty(len(y), int)
    if by_person := bool(together or np.count_nonzero(table, axis=0).min() >= n_folds):
        for person, own in enumerate(table):
            index[people == person] = fold = (own @ sizes).argmin()
            sizes[:, fold] += own
        return Folds(index, by_person)
    for person, label in np.argwhere(table):
        own = np.flatnonzero((people == person) & (labels == label))
        emptiest = np.argsort(sizes[label], kind="stable")[: len(own)]
        index[own] = emptiest[np.arange(len(own)) * len(emptiest) // len(own)]
        sizes[label] += np.bincount(index[own], minlength=n_folds)
    return Folds(index, by_person)
