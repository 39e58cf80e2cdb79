"""Test rules on trials that had no part in them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ..fitted import FittedClassifier
from ..io.caps import for_design, for_model
from ..io.pooling import as_pooled
from ..scoring import RUNS, Design, Fold, Plan, Scorer, Scores, plan_folds, wording
from ..scoring.labels import classes_of
from ..scoring.timeline import numbered
from ..trials import Trials, list_names
from .conditions import Rule, recurrence

COVERED = 0.55  # the strength from which a rule counts as applying to a trial
ALPHA = 0.01
_SUGGESTIVE = 0.025
_MOST_FOLDS = 5


class Rules(Protocol):
    """What evidence needs of a `RuleSet`."""

    @property
    def source(self) -> FittedClassifier | None: ...
    @property
    def remake(self) -> Callable[[FittedClassifier], Rules] | None: ...
    @property
    def outcomes(self) -> np.ndarray: ...
    def __iter__(self) -> Iterator[Rule]: ...
    def strengths(self, X: Any) -> np.ndarray: ...
    def to_frame(self) -> pd.DataFrame: ...


@dataclass(frozen=True, eq=False, repr=False)
class RuleEvidence:
    """How rules did on held-out trials.

    Attributes
    ----------
    scores : Scores
        Of the rules, as in `evaluate`.
    network : Scores or None
        Of the model, on the same trials. None if the rules come from no model.
    agreement : float
        How often rules and model agree; NaN without a model.
    coverage : float
        The share of trials in which some rule has a strength of at least 0.55.
    conditions : DataFrame
        `RuleSet.to_frame`. After cross-validation, "recurrence in folds" is the share of folds
        whose rule has a like condition.
    plan : Plan or None
        The folds, if model and rules were made anew.
    n_left_out : int
        The trials that were not scored, as the model knew them or as they repeat others.
    """

    scores: Scores
    network: Scores | None
    agreement: float
    coverage: float
    conditions: pd.DataFrame
    plan: Plan | None = None
    n_left_out: int = 0

    @property
    def n_trials(self) -> int:
        """The number of trials scored."""
        return self.scores.n_trials

    @property
    def accuracy(self) -> float:
        """Plain accuracy, in which each person has an equal say."""
        return self.scores.measures["accuracy"]

    @property
    def network_accuracy(self) -> float:
        """The model's `accuracy`; NaN without a model."""
        return np.nan if self.network is None else self.network.measures["accuracy"]

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of ``scores.score``, which is balanced if the classes are unequal."""
        return self.scores.low, self.scores.high

    @property
    def chance(self) -> float:
        """What guessing gives for ``scores.score``."""
        return self.scores.chance

    @property
    def p_value(self) -> float:
        """From permuting the labels of whatever is independent: trials, blocks, runs or people."""
        return self.scores.p

    @property
    def supported(self) -> bool:
        """Whether the rules beat chance at p < 0.01."""
        return self.scores.above_chance(ALPHA)

    @property
    def method(self) -> str:
        """Which trials were scored."""
        if self.plan is not None:
            held = {"person": "people", "run": "runs"}.get(self.plan.split, "stretches of time")
            return f"by making model and rules anew in {len(self.plan.folds)} folds of {held}"
        left_out = f" ({self.n_left_out} training trials left out)" * bool(self.n_left_out)
        return ("taken to be new" if self.network is None else "all new to the model") + left_out

    def verdict(self) -> str:
        """The conclusion in words."""
        if self.supported:
            return "The rules predict better than chance."
        if self.scores.above_chance(_SUGGESTIVE):
            more = "people" if self.scores.n_people > 1 else self.scores.unit
            return f"Weak evidence that the rules beat chance: test them on more {more}."
        if not (
            self.scores.testable(ALPHA)
            or (self.scores.testable() and self.p_value > wording.SUGGESTIVE)
        ):
            return f"The rules are untested. {wording.too_few(self.scores)}"
        strict = f" (rules must reach p < {ALPHA})" * self.scores.above_chance()
        return f"No evidence that the rules beat chance{strict}, so read nothing into them."

    def details(self) -> list[str]:
        """The numbers in words."""
        scores = self.scores
        test = f" ({wording.p_text(scores.p)}, permuting {scores.unit})" * scores.testable()
        lines = [f"Held-out {wording.score_text(scores, f'trials, {self.method}')}{test}."]
        lines.append(f"Coverage {self.coverage:.2f}.")
        if self.network is not None:
            lines[-1] += (
                f" The network's {scores.metric} is {self.network.score:.2f}, and it agrees with "
                f"the rules on {self.agreement:.0%} of the trials."
            )
        return lines

    def to_dict(self) -> dict[str, Any]:
        """The numbers, without the table."""
        names = (
            *("method", "n_trials", "accuracy", "interval", "chance", "p_value"),
            *("network_accuracy", "agreement", "coverage", "supported"),
        )
        named = {"metric": self.scores.metric, "score": self.scores.score, "unit": self.scores.unit}
        return named | {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        return "\n".join([self.verdict(), *self.details()])

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(line)}</p>" for line in (self.verdict(), *self.details()))


def evaluate(rules: Rules, X: Any, y: Any, groups: Any) -> RuleEvidence:
    """See `RuleSet.evaluate`."""
    source = rules.source
    trials = _labelled(rules, X, y, groups)
    design = Design.of(for_design(trials), classify=True)
    if source is None:
        return weigh(rules, Scorer(design), tested(rules, X[design.used], design.used))
    # Whatever shares a unit with a learned trial shares its drift, and so is not new either.
    known = source.learned(for_model(trials)) | source.footprint.same_person(trials)
    new = design.used[~np.isin(design.units[design.used], design.units[known])]
    if len(new) < len(design.used) / 2:
        return _cross_validated(rules, source, trials, design)
    familiar = design.unit == RUNS and source.footprint.same_run(trials[new]).any()
    scorer = Scorer(design.of_trials(new), not familiar, len(np.unique(rules.outcomes)))
    bare = for_model(replace(trials[new], y=None))
    table = tested(rules, bare, new, source.predict(bare))
    return replace(weigh(rules, scorer, table), n_left_out=len(design.used) - len(new))


def _labelled(rules: Rules, X: Any, y: Any, groups: Any) -> Trials:
    """The trials, with labels as the rules name them and ``groups`` as their runs."""
    # Rules that come from no model read records, of which only the labels count here.
    trials = Trials(np.empty((len(X), 1, 0))) if rules.source is None else as_pooled(X)
    if (y is None and trials.y is None) or any(
        np.shape(given) != (len(trials),) for given in (y, groups) if given is not None
    ):
        raise ValueError(
            f"y and groups must each hold one value for each of the {len(trials)} trials."
        )
    if y is not None:
        trials = replace(trials, y=y, event_id=None)
    classes = np.unique(rules.outcomes)
    if (numbers := classes_of(trials, classes)).max() < 0:
        raise ValueError(f"y holds none of the rules' classes, {list_names(classes.tolist())}.")
    if numbers.min() >= 0:
        trials = replace(trials, y=classes[numbers])
    are_people = (
        groups is not None
        and trials.subjects is not None
        and np.array_equal(numbered(np.asarray(groups)), numbered(trials.subjects))
    )
    return trials if groups is None or are_people else replace(trials, runs=groups)


def tested(
    rules: Rules, X: Any, test: np.ndarray, network: np.ndarray | None = None
) -> pd.DataFrame:
    """What rules and their ``network`` make of the trials ``X``, numbered ``test``."""
    strengths = rules.strengths(X)
    table = pd.DataFrame({"trial": test, "predicted": rules.outcomes[strengths.argmax(axis=1)]})
    table["strength"] = strengths.max(axis=1)
    return table if network is None else table.assign(network=network)


def weigh(
    rules: Rules,
    scorer: Scorer,
    table: pd.DataFrame,
    plan: Plan | None = None,
    remade: Sequence[Sequence[Rule]] = (),
) -> RuleEvidence:
    """The evidence in a table from `tested`. ``remade`` holds the rules of each fold."""
    conditions, network, agreement = rules.to_frame(), None, np.nan
    if remade:
        conditions["recurrence in folds"] = recurrence(rules, remade)
    if "network" in table:
        network = scorer.score(table.assign(predicted=table["network"]))
        agreement = float(np.mean(table["network"] == table["predicted"]))
    coverage = float(np.mean(table["strength"] >= COVERED))
    return RuleEvidence(scorer.score(table), network, agreement, coverage, conditions, plan)


def _cross_validated(
    rules: Rules, source: FittedClassifier, trials: Trials, design: Design
) -> RuleEvidence:
    assert rules.remake is not None
    try:
        plan = plan_folds(design)
        plan = plan if len(plan.folds) <= _MOST_FOLDS else plan_folds(design, n_folds=_MOST_FOLDS)
    except ValueError as error:
        raise ValueError(f"These are training trials, so some must be held out. {error}") from None
    bare, tables, remade = replace(trials, y=None, subjects=None), [], []
    for seed, fold in enumerate(plan.folds, start=1):
        subjects = None if fold.adapt is None else design.people[fold.train]
        fitted = source.refit(replace(trials[fold.train], subjects=subjects), seed)
        parts: list[Fold] = [fold] if fold.adapt is None else fold.by_person(design)
        for own in parts:
            view = fitted if own.adapt is None else fitted.adapted(bare[own.adapt])
            made = rules.remake(view)
            X = for_model(bare[own.test])
            tables.append(tested(made, X, own.test, view.predict(X)))
        remade.append(list(made))
    return weigh(rules, Scorer(plan), pd.concat(tables), plan, remade)
