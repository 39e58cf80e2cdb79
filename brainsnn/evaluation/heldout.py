"""Score a model and its controls on the same folds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from ..scoring import PEOPLE, Scorer, decide, plan_folds, positive_class
from .controls import MODEL, Condition, Inapplicable, chosen_controls, make_control
from .folds import confusion_table, predict_folds, stacked
from .inputs import described, gather, seeded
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
    n_jobs : int, optional
        Folds that run at once, through joblib. Results do not depend on it.
    random_state : int, optional
        Seeds a model that has no seed, and so all its controls.
    progress : bool
        Whether to show a progress bar.
    """
    given = seeded(model, random_state)
    model, trials, design = gather(given, trials, y, runs, subjects)
    names = chosen_controls(controls, design.classify)
    plan = plan_folds(design, split, n_folds, adapt)
    positive = positive if positive is None else positive_class(design.classes, positive)
    conditions, skipped = {MODEL: Condition(model)}, {}
    for name in names:
        try:
            conditions[name] = make_control(name, model, trials, plan.split)
        except Inapplicable as reason:
            skipped[name] = str(reason)

    tables, failed = predict_folds(conditions, trials, plan, n_jobs, progress, optional=names)
    scorer = Scorer(plan)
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
        predictions=stacked(tables, "condition"),
        confusion=confusion_table(tables[MODEL], design.classes) if design.classify else None,
        decisions=decisions.get(MODEL),
        plan=plan,
        skipped=skipped | failed,
        model=type(model).__name__,
        parameters=described(given),
    )
