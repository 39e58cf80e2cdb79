"""What `evaluate` returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ..estimators import SupervisedNeuCube
from ..plain import as_plain
from ..rules import RuleEvidence, RuleSet
from ..scoring import PEOPLE, Decisions, Plan, Scores, wording
from .controls import MODEL
from .findings import (
    CAPS,
    CONFOUND,
    DECISIONS,
    DECLINED,
    NOVEL,
    SCORE,
    SPLIT,
    Finding,
    on_controls,
    on_design,
    on_skipped,
)
from .groups import Comparison
from .sentences import sentence

_IN_JSON = (
    *("score", "metric", "split", "description", "unit", "confounds", "skipped", "decisions"),
    *("scores", "predictions", "confusion", "evidence", "comparison", "model", "parameters"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Held-out scores of a model and its controls. Print it for the conclusions.

    Attributes
    ----------
    results : dict
        The `Scores` of all people together, for "model" and for each control.
    scores : DataFrame
        A row for each ``condition`` ("model" or a control) and ``person``; "all" is the mean over
        people, and the only row if there is one person. ``score`` is in ``metric``, with its 95%
        interval ``low`` to ``high``, its ``chance`` level and the ``p`` of a permutation test.
        ``gain``, from ``gain_low`` to ``gain_high``, is the model's score less this one's. Classes
        add ``accuracy``, ``balanced_accuracy`` and ``auc``, and numbers ``r2``, ``mae`` and
        ``rmse``. With ``decisions``, ``person_auc`` is the area under the ROC curve over people.
    predictions : DataFrame
        ``condition``, ``fold``, ``trial``, ``person``, ``run``, ``true``, ``predicted``, a
        column ``p(label)`` for each class, and whether the trial was ``novel`` to a NeuCube.
    confusion : DataFrame or None
        The model's counts, true classes in rows and predicted ones in columns; None for numbers.
    decisions : Decisions or None
        The model's class for each person, if each person has one.
    plan : Plan
        The folds, and the design that they follow from.
    skipped : dict
        The reason for each control that did not run.
    model : str
    parameters : dict
        The model's class and its parameters.
    n_channels : tuple of int
        Those that every cap has, and those that any has.
    declined : list of str
        The held-out people whose trials the model would not adapt on.
    fitted, rules, evidence, comparison : optional
        With ``explain=True``: the model of all trials, its `RuleSet`, their `RuleEvidence`, and
        the `Comparison` of the classes over people.
    """

    results: dict[str, Scores]
    scores: pd.DataFrame
    predictions: pd.DataFrame
    confusion: pd.DataFrame | None
    decisions: Decisions | None
    plan: Plan
    skipped: dict[str, str]
    model: str
    parameters: dict[str, Any]
    n_channels: tuple[int, int]
    declined: list[str]
    fitted: SupervisedNeuCube | None = None
    rules: RuleSet | None = None
    evidence: RuleEvidence | None = None
    comparison: Comparison | None = None

    @property
    def overall(self) -> pd.DataFrame:
        """The scores of all people together, indexed by condition."""
        last = self.scores.groupby("condition", sort=False).tail(1)
        return last.drop(columns="person").set_index("condition")

    @property
    def score(self) -> float:
        """The model's score."""
        return self.results[MODEL].score

    @property
    def metric(self) -> str:
        """What the scores are: "accuracy", "balanced accuracy" or "R²"."""
        return self.results[MODEL].metric

    @property
    def unit(self) -> str:
        """What counted as independent: trials, stretches of time, runs or people."""
        return self.plan.design.unit

    @property
    def split(self) -> str:
        """The split that was used."""
        return self.plan.split

    @property
    def description(self) -> str:
        """What the split held out, and what the model saw of it."""
        return wording.plan_text(self.plan)

    @property
    def confounds(self) -> list[str]:
        """A sentence for each of person, run, time and order that goes together with the class."""
        return [self.sentence(finding) for finding in self.findings if finding.topic == CONFOUND]

    @cached_property
    def findings(self) -> list[Finding]:
        """What the evaluation shows, the result first."""
        people = self.scores.loc[self.scores["condition"] == MODEL, "score"].iloc[:-1]
        spread = (people.min(), people.max()) if len(people) and self.unit != PEOPLE else None
        facts = {"scores": self.results[MODEL], "range": spread}
        found = [Finding(SCORE, facts=facts)]
        if self.decisions is not None:
            found.append(Finding(DECISIONS, facts={"decisions": self.decisions}))
        novel = self.predictions.loc[self.predictions["condition"] == MODEL, "novel"]
        if novel.any():
            counts = {"n_novel": int(novel.sum()), "n_trials": len(novel)}
            found.append(Finding(NOVEL, facts=counts, doubt=novel.mean() > 0.05))
        if self.declined:
            found.append(Finding(DECLINED, facts={"people": self.declined}, doubt=True))
        if (n := self.n_channels)[0] < n[1]:
            found.append(Finding(CAPS, facts={"n_shared": n[0], "n_channels": n[1]}, doubt=True))
        return [
            *found,
            Finding(SPLIT, self.split, {"plan": self.plan}),
            *on_design(self.plan.design),
            *on_controls(self.results, self.overall),
            *on_skipped(self.skipped),
        ]

    def sentence(self, finding: Finding) -> str:
        """One of the `findings` in words."""
        return sentence(finding, self.metric)

    def sentences(self) -> list[str]:
        """All `findings` in words."""
        return list(map(self.sentence, self.findings))

    def summary(self) -> str:
        """The findings as text."""
        return wording.paragraphs(self.sentences())

    __repr__ = summary

    def to_dict(self) -> dict[str, Any]:
        """Everything, in types that JSON takes."""
        return as_plain({"summary": self.sentences()} | {n: getattr(self, n) for n in _IN_JSON})
