"""Test rules on trials that had no part in them."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedKFold

from ..statistics import accuracy_interval, permutation_p
from ..trials import Trials, as_trials
from .ruleset import RuleSet

COVERED = 0.55  # the strength from which a rule counts as applying to a trial
ALPHA = 0.01
_SUGGESTIVE = 0.025
_MOST_FOLDS = 5


@dataclass(frozen=True, eq=False, repr=False)
class RuleEvidence:
    """How rules did on held-out trials.

    Attributes
    ----------
    method : str
        Which trials those were.
    n_trials : int
    accuracy : float
    interval : (float, float)
        The 95% interval of the accuracy.
    chance : float
        The share of the commonest class.
    p_value : float
        From permuting the held-out labels within each group.
    network_accuracy, agreement : float
        The model's accuracy on the same trials, and how often rules and model agree. NaN if the
        rules come from no model.
    coverage : float
        The share of trials in which some rule has a strength of at least 0.55.
    conditions : DataFrame
        `RuleSet.to_frame`. After cross-validation, "recurrence in folds" is the share of folds,
        each with a seed of its own, whose rule has a like condition.
    """

    method: str
    n_trials: int
    accuracy: float
    interval: tuple[float, float]
    chance: float
    p_value: float
    network_accuracy: float
    agreement: float
    coverage: float
    conditions: pd.DataFrame

    @property
    def supported(self) -> bool:
        """Whether the rules beat chance at p < 0.01."""
        return self.p_value < ALPHA

    def to_dict(self) -> dict[str, Any]:
        """The numbers, without the table."""
        numbers = {name: value for name, value in vars(self).items() if name != "conditions"}
        return numbers | {"supported": self.supported}

    def __repr__(self) -> str:
        verdict = "No evidence that the rules beat chance, so read nothing into them."
        if self.supported:
            verdict = "The rules predict better than chance."
        elif self.p_value < _SUGGESTIVE:
            verdict = "Weak evidence that the rules beat chance: test them on more trials."
        lines = [
            verdict,
            f"Held-out accuracy {self.accuracy:.2f} (95% interval {self.interval[0]:.2f} to "
            f"{self.interval[1]:.2f}; chance {self.chance:.2f}; p = {self.p_value:.2g}) on "
            f"{self.n_trials} trials, {self.method}.",
            f"Coverage {self.coverage:.2f}.",
        ]
        if np.isfinite(self.agreement):
            lines[-1] += (
                f" The network scores {self.network_accuracy:.2f} and agrees with the rules on "
                f"{self.agreement:.0%} of the trials."
            )
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(line)}</p>" for line in repr(self).splitlines())


def evaluate(rules: RuleSet, X: Any, y: Any, groups: Any) -> RuleEvidence:
    """See `RuleSet.evaluate`."""
    reader, conditions = rules.reader, rules.to_frame()
    if reader is not None:
        X = as_trials(X)
        y, groups = X.y if y is None else y, X.runs if groups is None else groups
    y, groups = np.asarray(y), np.zeros(len(X)) if groups is None else np.asarray(groups)
    if y.shape != (len(X),) or groups.shape != y.shape:
        raise ValueError(f"y and groups must each hold one value for each of the {len(X)} trials.")
    if not set(y.tolist()) & set(rules.outcomes.tolist()):
        raise ValueError(
            f"y holds none of the rules' classes, {np.unique(rules.outcomes).tolist()}."
        )
    seen = np.zeros(len(y), bool) if reader is None else reader.seen(X)
    if seen.mean() <= 0.5:
        folds = [(rules, np.flatnonzero(~seen))]
        method = "all new to the model" if reader else "taken to be new"
        method += f" ({seen.sum()} training trials left out)" if seen.any() else ""
    else:
        remade = _remade(rules, reader.model.window_.conform(X), y, groups)
        folds = [part for fold in remade for part in fold]
        method = f"by making model and rules anew in {len(remade)} folds"
        conditions["recurrence in folds"] = recurrence(rules, [fold[0][0] for fold in remade])

    said, strengths, network = [], [], []
    for made, test in folds:
        each = made.strengths(X[test])
        said.append(made.outcomes[each.argmax(axis=1)])
        strengths.append(each.max(axis=1))
        if reader is not None:
            network.append(made.reader.predict(X[test]))
    tested = np.concatenate([test for _, test in folds])
    predicted, truth = np.concatenate(said), y[tested]
    model = np.concatenate(network) if network else None
    return RuleEvidence(
        method,
        len(truth),
        float(np.mean(predicted == truth)),
        accuracy_interval(int(np.sum(predicted == truth)), len(truth)),
        float(np.unique(truth, return_counts=True)[1].max() / len(truth)),
        permutation_p(truth, predicted, groups[tested], crossed=len(folds) > 1),
        np.nan if model is None else float(np.mean(model == truth)),
        np.nan if model is None else float(np.mean(model == predicted)),
        float(np.mean(np.concatenate(strengths) >= COVERED)),
        conditions,
    )


def _remade(
    rules: RuleSet, trials: Trials, y: np.ndarray, groups: np.ndarray
) -> list[list[tuple[RuleSet, np.ndarray]]]:
    """For each fold, rules of its own and their test trials: one pair for each person in it."""
    assert rules.remake is not None
    n_groups, fewest = len(np.unique(groups)), np.unique(y, return_counts=True)[1].min()
    if n_groups > 1:
        splits = GroupKFold(min(n_groups, _MOST_FOLDS)).split(y, y, groups)
    elif fewest < 2:
        raise ValueError("These are training trials, and too few of each class to hold some out.")
    else:
        splits = StratifiedKFold(min(fewest, _MOST_FOLDS)).split(y, y)
    people = np.zeros(len(y)) if trials.subjects is None else trials.subjects
    folds = []
    for seed, (train, test) in enumerate(splits, start=1):
        model = rules.reader.blank(seed).fit(trials[train], y[train], people[train])
        # Someone new gets the pooled alignment, since nothing may be fitted on test trials.
        known = np.isin(people[test], people[train])
        parts = [
            (person, test[people[test] == person]) for person in np.unique(people[test][known])
        ]
        parts += [] if known.all() else [(None, test[~known])]
        folds.append([(rules.remake(model._reader(person)), own) for person, own in parts])
    return folds


def recurrence(rules: RuleSet, others: list[RuleSet]) -> list[float]:
    """For each condition, the share of ``others`` that have a like one for the same outcome."""
    return [
        float(np.mean([_has(other, rule.outcome, condition) for other in others]))
        for rule in rules
        for condition in rule.conditions
    ]


def _has(rules: RuleSet, outcome: Any, condition: Any) -> bool:
    own = (c for rule in rules if rule.outcome == outcome for c in rule.conditions)
    return any(map(condition.resembles, own))
