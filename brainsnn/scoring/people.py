"""The ids of people, and targets that belong to a person and not to a trial."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_ERRORS_LEFT = 0.25
_VARIANCE_LEFT = 0.05


def as_ids(subjects: Any, n_trials: int) -> list[str | None]:
    """One id per trial, from that, from one for all, or from None. 7 and "7" are one person."""
    if np.ndim(subjects) == 0:
        subjects = [subjects] * n_trials
    elif np.shape(subjects) != (n_trials,):
        raise ValueError(
            f"subjects must hold one id for each of the {n_trials} trials, but has shape "
            f"{np.shape(subjects)}."
        )
    return [_as_id(subject) for subject in subjects]


def _as_id(subject: Any) -> str | None:
    if isinstance(subject, float | np.floating):
        if np.isnan(subject):
            raise ValueError("subjects holds NaN. Give each trial the id of its person.")
        return str(float(subject)).removesuffix(".0")
    return None if subject is None else str(subject)


def by_id(ids: list[str | None]) -> dict[str | None, np.ndarray]:
    """The trials of each id."""
    trials: dict[str | None, list[int]] = {}
    for trial, subject in enumerate(ids):
        trials.setdefault(subject, []).append(trial)
    return {subject: np.array(own) for subject, own in trials.items()}


def commonest(y: ArrayLike, groups: ArrayLike) -> np.ndarray:
    """For each trial, the commonest target of its group."""
    values, codes = np.unique(np.asarray(y), return_inverse=True)
    group = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    pairs, counts = np.unique(group * len(values) + codes, return_counts=True)
    owner, code = np.divmod(pairs[np.argsort(counts, kind="stable")], len(values))
    best = np.empty(group.max() + 1, int)
    best[owner] = code  # the last to be written is the commonest
    return values[best[group]]


def target_is_person(y: ArrayLike, ids: ArrayLike | list[str | None]) -> bool:
    """Whether the target differs between people and hardly within them, as a diagnosis does.

    A few wrong labels do not change the answer: knowing the person must save three quarters of the
    errors in guessing the target (Goodman and Kruskal's lambda), or explain 95% of the variance of
    a continuous one. ``ids`` may as well be runs.
    """
    y, groups = np.asarray(y), np.asarray(ids)
    errors = np.count_nonzero(y != commonest(y, np.zeros(len(y))))
    if not errors:
        return False
    if np.count_nonzero(y != commonest(y, groups)) <= _ERRORS_LEFT * errors:
        return True
    if y.dtype.kind != "f" or (y == y.round()).all():
        return False
    means = pd.Series(y).groupby(groups, dropna=False).transform("mean")
    return bool(np.var(y - means.to_numpy()) <= _VARIANCE_LEFT * y.var())
