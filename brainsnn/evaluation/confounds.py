"""Ways in which an experiment's design could give away the class."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..trials import Trials
from .inputs import constant_within, people
from .splits import Plan
from .timeline import recordings


def confounds(trials: Trials, plan: Plan) -> list[str]:
    """A sentence for each of person, run and time that goes together with the class."""
    y, runs = np.asarray(trials.y), recordings(trials)
    if constant_within(y, np.asarray(trials.subjects)):
        return [
            "Class is confounded with person: each has one class, so anything that differs between "
            "the groups or their recordings can explain the score."
        ]
    found = []
    apart = (_never_together(y[own], runs[own]) for own in people(trials).values())
    if pair := next(filter(None, apart), None):
        found.append(
            "Class is confounded with run: no run of a person holds both {} and {}, so drift or "
            "the set-up of a recording can explain the score.".format(*pair)
        )
    changes = expected = 0.0
    for run in np.unique(runs):
        labels = y[plan.timeline.in_order(np.flatnonzero(runs == run))]
        shares = np.unique(labels, return_counts=True)[1] / len(labels)
        changes += np.count_nonzero(labels[1:] != labels[:-1])
        expected += len(labels) * float(1 - shares @ shares)
    if changes < expected / 3:
        found.append(
            "Class is confounded with time: the trials come in blocks of one class, so slow drift "
            "can explain the score."
        )
    return found


def _never_together(y: np.ndarray, runs: np.ndarray) -> list | None:
    present = pd.crosstab(y, runs).clip(upper=1)
    pairs = np.argwhere((present @ present.T).to_numpy() == 0)
    return present.index[pairs[0]].tolist() if len(pairs) else None
