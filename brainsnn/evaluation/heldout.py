"""Score a model and its controls on the same folds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from ..estimators import NeuCube
from ..trials import Trials
from .baselines import probabilities
from .confounds import confounds
from .controls import MODEL, Condition, Inapplicable, chosen_controls, make_control
from .inputs import described, gather, seeded
from .parallel import run_jobs
from .result import Evaluation
from .scoring import Scorer, probability_column
from .splits import Fold, Plan, plan_folds

Change = Callable[[Trials], Trials] | None


def evaluate(
    model: Any,
    trials: Any,
    y: Any = None,
    *,
    runs: Any = None,
    subjects: Any = None,
    split: str = "auto",
    controls: bool | Sequence[str] = True,
    n_jobs: int | None = None,
    random_state: Any = 0,
    progress: bool = True,
) -> Evaluation:
    """Score a model on trials that it has not seen, beside its controls on the same folds.

    Parameters
    ----------
    model : classifier or regressor
        It is copied and fitted afresh in each fold. One that is no NeuCube gets arrays.
    trials : Trials, mne.Epochs or array (n_trials, n_channels, n_times)
    y, runs, subjects : array (n_trials,), optional
        By default those of the trials.
    split : {"auto", "person", "run", "time", "stratified"}
        "auto" holds out people if there are several, else runs, else later trials if windows
        overlap, else blocks of each class. A new person's first run serves to adapt, without its
        labels, and is not scored. The other splits stay within each person.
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
    model, trials = gather(given, trials, y, runs, subjects)
    classify = is_classifier(model)
    names = chosen_controls(controls, classify)
    plan = plan_folds(trials, split, classify)
    conditions, skipped = {MODEL: Condition(model)}, {}
    for name in names:
        try:
            conditions[name] = make_control(name, model, trials, plan.split)
        except Inapplicable as reason:
            skipped[name] = str(reason)

    tables, failed = predict_folds(conditions, trials, plan, n_jobs, progress, optional=names)
    scorer = Scorer(trials, plan, classify)
    scores = {name: scorer.table(table, tables[MODEL]) for name, table in tables.items()}
    return Evaluation(
        scores=stacked(scores, "condition"),
        predictions=stacked(tables, "condition"),
        confusion=confusion_table(tables[MODEL], scorer.classes) if classify else None,
        metric=scorer.metric,
        split=plan.split,
        description=plan.description,
        unit=scorer.unit,
        confounds=confounds(trials, plan) if classify else [],
        skipped=skipped | failed,
        model=type(model).__name__,
        parameters=described(given),
    )


def stacked(tables: dict[Any, pd.DataFrame], column: str) -> pd.DataFrame:
    """The tables one below the other, with their keys in a first column."""
    return pd.concat(tables, names=[column]).reset_index(column).reset_index(drop=True)


def confusion_table(predictions: pd.DataFrame, classes: np.ndarray) -> pd.DataFrame:
    """The count of each true class (rows) and predicted class (columns)."""
    counts = pd.crosstab(predictions["true"], predictions["predicted"])
    return counts.reindex(index=classes, columns=classes, fill_value=0)


def predict_folds(
    conditions: dict[Any, Condition],
    trials: Trials,
    plan: Plan,
    n_jobs: int | None,
    progress: bool,
    optional: Sequence[str] = (),
) -> tuple[dict[Any, pd.DataFrame], dict[str, str]]:
    """Each condition's held-out predictions, and the reason for each optional one that failed."""
    jobs = [
        (condition.model, condition.change, fold, name in optional)
        for name, condition in conditions.items()
        if condition.model is not None
        for fold in plan.folds
    ]
    results = iter(run_jobs(_predict_fold, trials, jobs, n_jobs, progress, "Folds"))
    tables, failed = {}, {}
    for name, condition in conditions.items():
        parts = [
            _last_value(trials, plan, fold) if condition.model is None else next(results)
            for fold in plan.folds
        ]
        if errors := [part for part in parts if isinstance(part, str)]:
            failed[name] = f"it failed: {errors[0].rstrip('.')}"
        else:
            tables[name] = stacked(dict(enumerate(parts)), "fold")
    return tables, failed


def inputs_for(model: Any, trials: Trials, which: np.ndarray, change: Change = None) -> Any:
    """Some trials as the model takes them, without their targets."""
    part = trials[which] if change is None else change(trials[which])
    part.y = None
    return part if isinstance(model, NeuCube) else part.X


def fit_fold(model: Any, trials: Trials, fold: Fold, change: Change = None) -> Any:
    """A copy of the model, trained on a fold and adapted to its new person if it has one."""
    model, y = clone(model), np.asarray(trials.y)[fold.train]
    subjects = np.asarray(trials.subjects)[fold.train]
    pooled = fold.adapt is not None and has_fit_parameter(model, "subjects")
    X = inputs_for(model, trials, fold.train, change)
    model.fit(X, y, **({"subjects": subjects} if pooled else {}))
    if fold.adapt is not None and hasattr(model, "adapt"):
        model.adapt(inputs_for(model, trials, fold.adapt, change))
    return model


def predictions_of(
    model: Any, trials: Trials, test: np.ndarray, change: Change = None
) -> pd.DataFrame:
    """A fitted model's predictions for some trials, with the probability of each class."""
    X, classes = inputs_for(model, trials, test, change), getattr(model, "classes_", None)
    if classes is None or (chances := probabilities(model, X)) is None:
        return prediction_table(trials, test, model.predict(X))
    # A second pass through the cube would only repeat the first.
    said = classes[chances.argmax(axis=1)] if isinstance(model, NeuCube) else model.predict(X)
    by_class = pd.DataFrame(chances, columns=classes)
    by_class = by_class.reindex(columns=np.unique(np.asarray(trials.y)), fill_value=0.0)
    return prediction_table(trials, test, said).join(by_class.rename(columns=probability_column))


def prediction_table(trials: Trials, test: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    """Predictions beside what is known of their trials."""
    known = {"person": trials.subjects, "run": trials.runs, "true": trials.y}
    columns = {name: np.asarray(values)[test] for name, values in known.items()}
    return pd.DataFrame({"trial": test, **columns, "predicted": predicted})


def _predict_fold(
    trials: Trials, model: Any, change: Change, fold: Fold, optional: bool
) -> pd.DataFrame | str:
    try:
        return predictions_of(fit_fold(model, trials, fold, change), trials, fold.test, change)
    except ValueError as error:
        if not optional:
            raise
        return str(error)


def _last_value(trials: Trials, plan: Plan, fold: Fold) -> pd.DataFrame:
    subjects = np.asarray(trials.subjects)
    order = plan.timeline.in_order(np.flatnonzero(subjects == subjects[fold.test[0]]))
    before = np.zeros(len(trials), int)
    before[order[1:]] = order[:-1]
    return prediction_table(trials, fold.test, np.asarray(trials.y)[before[fold.test]])
