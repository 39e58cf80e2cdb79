"""Score a model and its controls on the same folds."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from ..estimators import NeuCubeClassifier, SupervisedNeuCube
from ..io.caps import for_model, shared_channels
from ..rules import RuleSet
from ..rules.evidence import weigh
from ..scoring import PEOPLE, Design, Scorer, decide, plan_folds, positive_class
from ..trials import Trials
from .controls import MODEL, Condition, Inapplicable, chosen_controls, make_control
from .folds import confusion_table, joined, last_value, predict_fold, stacked, try_fold
from .groups import MOST_CLASSES, compare_gathered
from .inputs import described, gather, seeded
from .parallel import run_mixed
from .result import Evaluation


def evaluate(
    model: BaseEstimator,
    trials: Any,
    y: Any = None,
    *,
    runs: Any = None,
    subjects: Any = None,
    split: str = "auto",
    n_folds: int | None = None,
    adapt: str = "auto",
    positive: Any = None,
    controls: bool | Sequence[str] = True,
    explain: bool = False,
    n_jobs: int | None = None,
    random_state: Any = 0,
    progress: bool = True,
) -> Evaluation:
    """Score a model on trials that it has not seen, beside its controls on the same folds.

    Copies of trials are left out, and no training window shares samples with a test window.

    Parameters
    ----------
    model : classifier or regressor
        It is copied and fitted afresh in each fold. One that is no NeuCube gets arrays.
    trials : Trials, mne.Epochs or array (n_trials, n_channels, n_times)
        Or a list of Trials or Epochs, which may differ in their channels and sampling rates.
    y, runs, subjects : array (n_trials,), optional
        By default those of the trials.
    split : {"auto", "person", "run", "time", "stratified"}
        "auto" holds out people if there are several, else runs, else later trials if windows
        overlap, else blocks of each class. All but "person" stay within each person.
    n_folds : int, optional
        By default up to 12 people or runs are held out in turn, and more in 3 folds; the other
        splits have 5. Where a person or a run has one class, every fold gets its share of each.
    adapt : {"auto", "first-run", "each-run", "all", "none"}
        On which of a held-out person's trials the model adapts, without their labels: their first
        run or the first third of each run, which is then not scored, or the test trials
        themselves. "auto" takes the first run if that and the rest hold the same classes, else
        each run, and none if the target is the person's.
    positive : label, optional
        The class to detect in a study of patients and controls.
    controls : bool or list of str
        All that apply, none, or those named from `CONTROLS`.
    explain : bool
        Whether to add all that a report shows: a NeuCube fitted on all trials, its rules with
        their evidence from the same folds, and with several people `compare`.
    n_jobs : int, optional
        Folds that run at once, through joblib. Results do not depend on it.
    random_state : int, optional
        Seeds a model that has no seed, and so all its controls.
    progress : bool
        Whether to show a progress bar.
    """
    given = seeded(model, random_state)
    if explain and not isinstance(given, SupervisedNeuCube):
        raise TypeError(f"explain needs a NeuCubeClassifier or NeuCubeRegressor, not {given!r}.")
    model, trials, design = gather(given, trials, y, runs, subjects)
    names = chosen_controls(controls, trials, design)
    plan = plan_folds(design, split, n_folds, adapt)
    positive = positive if positive is None else positive_class(design.classes, positive)
    conditions: dict[str, Condition] = {}
    skipped = {}
    for name in names:
        try:
            conditions[name] = make_control(name, model, trials, plan.split)
        except Inapplicable as reason:
            skipped[name] = str(reason)

    classifier = explain and isinstance(model, NeuCubeClassifier)
    with_rules = classifier and model.part("readout").gives_rules
    compared = classifier and len(design.by_person) > 1 and len(design.classes) <= MOST_CLASSES
    jobs: list[tuple] = [(_fit_all, model, design, with_rules)] * explain
    jobs += [(compare_gathered, model, design)] * compared
    jobs += [(predict_fold, model, None, design, fold, with_rules) for fold in plan.folds]
    for control in conditions.values():
        if control.model is not None:
            jobs += [(try_fold, control.model, control.change, design, f) for f in plan.folds]
    done = iter(run_mixed(trials, jobs, n_jobs, progress, "Folds"))

    fitted, rules = next(done) if explain else (None, None)
    comparison = next(done) if compared else None
    own = list(islice(done, len(plan.folds)))
    tables, scorer, evidence = {MODEL: joined(own)}, Scorer(plan), None
    if rules is not None:
        by_rules = pd.concat(fold.by_rules for fold in own)
        evidence = weigh(rules, scorer, by_rules, plan, [fold.rules for fold in own])
    for name, control in conditions.items():
        folds = [last_value(design, f) if control.model is None else next(done) for f in plan.folds]
        if errors := [fold for fold in folds if isinstance(fold, ValueError)]:
            skipped[name] = f"it failed: {str(errors[0]).rstrip('.')}"
        else:
            tables[name] = joined(folds)
    results = {name: scorer.score(table) for name, table in tables.items()}
    scores = {name: scorer.table(tables[name], tables[MODEL], results[name]) for name in tables}
    decisions = {}
    if design.classify and design.unit == PEOPLE:
        decisions = {name: decide(scorer, table, positive) for name, table in tables.items()}
        for name, table in scores.items():
            table["person_auc"] = np.where(
                table.index == len(table) - 1, decisions[name].auc, np.nan
            )
    return Evaluation(
        results=results,
        scores=stacked(scores, "condition"),
        predictions=stacked(
            {n: t.assign(novel=t.get("novel", False)) for n, t in tables.items()}, "condition"
        ),
        confusion=confusion_table(tables[MODEL], design.classes) if design.classify else None,
        decisions=decisions.get(MODEL),
        plan=plan,
        skipped=skipped,
        model=type(model).__name__,
        parameters=described(given),
        n_channels=(len(shared_channels(trials)), trials.shape[1]),
        declined=[person for fold in own for person in fold.declined],
        fitted=fitted,
        rules=rules,
        evidence=evidence,
        comparison=comparison,
    )


def _fit_all(
    trials: Trials, model: NeuCubeClassifier, design: Design, with_rules: bool
) -> tuple[SupervisedNeuCube, RuleSet | None]:
    used = trials[design.used]
    fitted = clone(model).fit(for_model(used), subjects=used.subjects)
    return fitted, fitted.rules() if with_rules else None
