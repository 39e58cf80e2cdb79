"""One decision for each person, where the class is the person's, as with patients and controls."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from ..spelling import option
from ..statistics import roc_area, roc_interval, share_interval
from ..trials import list_names
from .labels import class_numbers
from .scorer import Scorer, Scores, probability_column
from .timeline import members, numbered

_NEGATIVE = ("control", "controls", "ctl", "ctrl", "hc", "cn", "healthy", "normal", "td", "no")


@dataclass(frozen=True, eq=False)
class Decisions:
    """Each held-out person's class, from the mean probability of their trials.

    Attributes
    ----------
    people : DataFrame
        ``person``, ``true``, ``predicted``, ``n_trials`` and the mean ``p(label)`` of each class.
        For a model with no probabilities, that is the share of trials given the class.
    scores : Scores
        Of these decisions, with the permutation test over people.
    measures : DataFrame
        For each ``class`` against the rest: ``n_people``, and ``sensitivity``, ``specificity`` and
        ``auc``, each with its 95% interval over people in ``_low`` and ``_high``.
    roc : DataFrame
        ``class``, ``threshold``, ``sensitivity`` and ``specificity``.
    positive : label or None
        Of two classes, the one that sensitivity is reported for.
    """

    people: pd.DataFrame
    scores: Scores
    measures: pd.DataFrame
    roc: pd.DataFrame
    positive: Any

    @property
    def auc(self) -> float:
        """The area under the ROC curve over people; with more than two classes, their mean."""
        return float(self.measures["auc"].mean())

    @property
    def reported(self) -> pd.DataFrame:
        """The `measures` of the positive class, or of all if there are more than two."""
        return self.measures if self.positive is None else self.measures.loc[[self.positive]]

    def to_dict(self) -> dict[str, Any]:
        """The fields."""
        return vars(self) | {"scores": self.scores.to_dict()}


def positive_class(classes: np.ndarray, given: Any = None) -> Any:
    """The class to detect: the one given, else the last not named like "control"; None for 3+."""
    labels = classes.tolist()
    if given is not None:
        if (number := class_numbers([given], classes)[0]) < 0:
            raise ValueError(f"{option('positive', given)} is none of {list_names(labels)}.")
        return labels[number]
    if len(labels) != 2:
        return None
    return labels[0] if str(labels[1]).lower() in _NEGATIVE else labels[1]


def decide(scorer: Scorer, predictions: pd.DataFrame, positive: Any = None) -> Decisions:
    """The decisions that follow from held-out predictions of trials."""
    design, trial = scorer.design, predictions["trial"].to_numpy()
    classes = np.unique(design.targets[trial])
    choices = design.classes
    columns = [probability_column(label) for label in choices]
    if set(columns) <= set(predictions):
        evidence = predictions[columns].to_numpy()
    else:
        evidence = predictions["predicted"].to_numpy()[:, None] == choices
    people = members(numbered(design.people[trial]))
    means = np.array([evidence[own].mean(axis=0) for own in people])
    # One trial stands for each person: the first that carries their label.
    heads = np.array(
        [t[np.argmax(design.y[t] == design.targets[t])] for t in map(trial.take, people)]
    )
    true, predicted = design.targets[heads], choices[means.argmax(axis=1)]
    table = pd.DataFrame(
        {"person": design.people[heads], "true": true, "predicted": predicted}
        | {"n_trials": [len(own) for own in people]}
        | dict(zip(columns, means.T, strict=True))
    )
    rows, curves = [], []
    for label in classes.tolist():
        is_case, values = true == label, table[probability_column(label)].to_numpy()
        rows.append(_measures(is_case, predicted == label, values, scorer.inflation(trial)))
        alarms, hits, thresholds = roc_curve(is_case, values)
        curve = {"threshold": thresholds, "sensitivity": hits, "specificity": 1 - alarms}
        curves.append(pd.DataFrame({"class": label} | curve))
    return Decisions(
        table,
        scorer.score(table.assign(trial=heads)),
        pd.DataFrame(rows, pd.Index(classes, name="class")),
        pd.concat(curves, ignore_index=True),
        positive_class(classes, positive),
    )


def _measures(
    is_case: np.ndarray, flagged: np.ndarray, values: np.ndarray, inflation: float
) -> dict[str, float]:
    n_cases, n_others = int(is_case.sum()), int((~is_case).sum())
    sensitivity, specificity = float(flagged[is_case].mean()), float((~flagged[~is_case]).mean())
    area, effective = roc_area(is_case, values), (n_cases / inflation, n_others / inflation)
    found = {
        "sensitivity": (sensitivity, *share_interval(sensitivity, effective[0])),
        "specificity": (specificity, *share_interval(specificity, effective[1])),
        "auc": (area, *roc_interval(area, *effective)),
    }
    return {"n_people": n_cases} | {
        name + end: value
        for name, values_of in found.items()
        for end, value in zip(("", "_low", "_high"), values_of, strict=True)
    }
