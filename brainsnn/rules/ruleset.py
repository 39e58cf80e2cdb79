"""A set of rules: a classifier that can be read."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ..fitted import FittedClassifier
from .conditions import Rule
from .evidence import RuleEvidence, evaluate

_COLUMNS = [
    *("class", "rule", "area", "side", "kind", "level", "start", "end", "weight"),
    *("membership", "threshold", "width", "unit", "x", "y", "z", "radius"),
    *("electrodes", "ocular", "recurrence", "origin", "brodmann", "partner", "timed"),
]
_READING = (
    "A rule's strength is the weighted mean of its conditions' memberships, and the strongest rule "
    "wins."
)
_PLACES = {
    "brain": "Sources are located with a model of the head, in Talairach mm.",
    "neurons": "An area is a label on model neurons, not a located source.",
}


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet:
    """Rules that predict from exactly their printed conditions. Iterate over it for each `Rule`.

    Attributes
    ----------
    rules : tuple of Rule
    measure : callable or None
        Gives `values`; None if the rules only describe.
    source : FittedClassifier or None
        The model that the rules come from, as it was then.
    remake : callable or None
        Makes the same kind of rules from another source.
    mirrored : bool
        Whether there are two rules, each the other's opposite. Only the first is then printed.
    """

    rules: tuple[Rule, ...]
    measure: Callable[[Any], np.ndarray] | None = None
    source: FittedClassifier | None = None
    remake: Callable[[FittedClassifier], RuleSet] | None = None
    mirrored: bool = False

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def __getitem__(self, index: int) -> Rule:
        return self.rules[index]

    @property
    def caveat(self) -> str:
        """How to read these rules."""
        origins = {condition.origin for rule in self.rules for condition in rule.conditions}
        return "\n".join([_READING, *(text for key, text in _PLACES.items() if key in origins)])

    @property
    def shown(self) -> tuple[Rule, ...]:
        """The rules that are worth printing."""
        if not self.mirrored:
            return self.rules
        return (replace(self.rules[0], note=f"ELSE {self.rules[1].outcome}, by the opposite"),)

    def __repr__(self) -> str:
        return "\n\n".join([*map(str, self.shown), self.caveat])

    def _repr_html_(self) -> str:
        def table(rule: Rule) -> str:
            rows = [
                {
                    "": "AND" if i else "IF",
                    "condition": c.statement,
                    "where": c.location,
                    "membership": str(c.membership),
                    "weight": f"{c.weight:g}",
                    "electrodes": ", ".join(c.electrodes) + " (possibly ocular)" * c.doubtful,
                    "recurs": "" if c.recurrence is None else f"{c.recurrence:.0%}",
                }
                for i, c in enumerate(rule.conditions)
            ]
            body = pd.DataFrame(rows).to_html(index=False, border=0, justify="left")
            return f"{body}<p>THEN <b>{escape(str(rule.outcome))}</b> {escape(rule.note)}</p>"

        return "".join(map(table, self.shown)) + f"<p><small>{escape(self.caveat)}</small></p>"

    def to_frame(self) -> pd.DataFrame:
        """One row per condition. The centre x, y, z and the radius are in mm, times in seconds."""
        rows = [
            asdict(c)
            | {"class": rule.outcome, "rule": number, "electrodes": ", ".join(c.electrodes)}
            | {"membership": c.membership.shape, "threshold": c.membership.centre}
            | {"width": c.membership.width, "unit": c.membership.unit}
            | dict(zip("xyz", c.centre, strict=True))
            for number, rule in enumerate(self.rules)
            for c in rule.conditions
        ]
        return pd.DataFrame(rows, columns=_COLUMNS)

    def to_json(self) -> str:
        """The rules as a JSON list, with the fields of `Rule` and `Condition`."""
        return json.dumps([asdict(rule) for rule in self.rules], indent=1, default=str)

    def values(self, X: Any) -> np.ndarray:
        """What the conditions look at in each trial, (n_trials, n_measures)."""
        if self.measure is None:
            raise ValueError("These rules describe a change between stages, and do not predict.")
        return self.measure(X)

    def strengths(self, X: Any) -> np.ndarray:
        """How strongly each rule holds in each trial, (n_trials, n_rules)."""
        values = self.values(X)
        return np.column_stack([rule.strength(values) for rule in self.rules])

    @property
    def outcomes(self) -> np.ndarray:
        """The outcome of each rule."""
        return np.array([rule.outcome for rule in self.rules])

    def predict(self, X: Any) -> np.ndarray:
        """The outcome of the strongest rule for each trial."""
        return self.outcomes[self.strengths(X).argmax(axis=1)]

    def explain(self, X: Any) -> pd.DataFrame:
        """For one trial: each condition's value, how strongly it held, and its rule's strength."""
        values = self.values(X[np.newaxis] if isinstance(X, np.ndarray) and X.ndim == 2 else X)
        if len(values) != 1:
            raise ValueError(f"explain takes one trial, not {len(values)}. Pass X[i].")
        rows = [
            (rule.outcome, c.statement, values[0, c.measure], held, c.weight, strength)
            for rule in self.rules
            for strength in rule.strength(values)
            for c, held in zip(rule.conditions, rule.memberships(values)[0], strict=True)
        ]
        columns = ["class", "condition", "value", "membership", "weight", "rule strength"]
        return pd.DataFrame(rows, columns=columns)

    def evaluate(self, X: Any, y: Any = None, groups: Any = None) -> RuleEvidence:
        """Evidence for the rules, from trials that they were not made from.

        New trials are predicted by these very rules. If most trials are the model's own training
        trials, the model and its rules are instead made anew for each fold, with a new seed.
        Folds and tests respect people, runs, blocks, overlap and copies, as in `evaluate`.

        Parameters
        ----------
        X : Trials, mne.Epochs or array (n_trials, n_channels, n_times)
        y : array (n_trials,), optional
        groups : array (n_trials,), optional
            The run or person of each trial, if ``X`` does not tell.
        """
        return evaluate(self, X, y, groups)
