"""Fit a model in a fold and predict the trials that were held out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from ..estimators import NeuCube
from ..scoring import PEOPLE, Design, Fold, Plan, prediction_table
from ..trials import Trials
from .baselines import probabilities
from .controls import Change, Condition
from .parallel import run_jobs


def stacked(tables: Mapping[Any, pd.DataFrame], column: str) -> pd.DataFrame:
    """The tables one below the other, with their keys in a first column."""
    return pd.concat(tables, names=[column]).reset_index(column).reset_index(drop=True)


def confusion_table(predictions: pd.DataFrame, classes: np.ndarray) -> pd.DataFrame:
    """The count of each true class (rows) and predicted class (columns)."""
    counts = pd.crosstab(predictions["true"], predictions["predicted"])
    return counts.reindex(index=classes, columns=classes, fill_value=0)


def inputs_for(
    model: BaseEstimator, trials: Trials, which: np.ndarray, change: Change = None
) -> Trials | np.ndarray:
    """Some trials as the model takes them, without their targets and ids."""
    part = replace(trials[which], y=None, subjects=None)
    part = part if change is None else change(part)
    return part if isinstance(model, NeuCube) else part.X


def fit_fold(
    model: BaseEstimator, trials: Trials, design: Design, fold: Fold, change: Change = None
) -> BaseEstimator:
    """A copy of the model, trained on a fold."""
    model, subjects = clone(model), design.people[fold.train]
    # Only a NeuCube knows when aligning people would remove their class, and what to do unadapted.
    aligns = fold.adapt is not None or (isinstance(model, NeuCube) and design.unit != PEOPLE)
    named = aligns and has_fit_parameter(model, "subjects")
    X = inputs_for(model, trials, fold.train, change)
    return model.fit(X, design.y[fold.train], **({"subjects": subjects} if named else {}))


def adapted(
    model: BaseEstimator, trials: Trials, design: Design, fold: Fold, change: Change = None
) -> Iterator[tuple[BaseEstimator, Fold]]:
    """For each new person of a fold, a copy of the fitted model that is adapted to them."""
    if fold.adapt is None or not hasattr(model, "adapt"):
        yield model, fold
        return
    for own in fold.by_person(design):
        twin = copy(model) if isinstance(model, NeuCube) else deepcopy(model)
        twin.adapt(inputs_for(model, trials, np.asarray(own.adapt), change))
        yield twin, own


def predictions_of(
    model: BaseEstimator, trials: Trials, design: Design, test: np.ndarray, change: Change = None
) -> pd.DataFrame:
    """A fitted model's predictions for some trials, with the probability of each class."""
    X, classes = inputs_for(model, trials, test, change), getattr(model, "classes_", None)
    if classes is None or (proba := probabilities(model, X)) is None:
        return prediction_table(design, test, model.predict(X))
    # A second pass through the cube would only repeat the first.
    predicted = classes[proba.argmax(axis=1)] if isinstance(model, NeuCube) else model.predict(X)
    return prediction_table(design, test, predicted, proba, classes)


def predict_folds(
    conditions: Mapping[Any, Condition],
    trials: Trials,
    plan: Plan,
    n_jobs: int | None,
    progress: bool,
    optional: Sequence[str] = (),
) -> tuple[dict[Any, pd.DataFrame], dict[str, str]]:
    """Each condition's held-out predictions, and the reason for each optional one that failed."""
    jobs = [
        (condition.model, condition.change, plan.design, fold, name in optional)
        for name, condition in conditions.items()
        if condition.model is not None
        for fold in plan.folds
    ]
    results = iter(run_jobs(_predict_fold, trials, jobs, n_jobs, progress, "Folds"))
    tables, failed = {}, {}
    for name, condition in conditions.items():
        parts = [
            _last_value(plan.design, fold) if condition.model is None else next(results)
            for fold in plan.folds
        ]
        if errors := [part for part in parts if isinstance(part, ValueError)]:
            failed[name] = f"it failed: {str(errors[0]).rstrip('.')}"
        else:
            tables[name] = stacked(dict(enumerate(parts)), "fold")
    return tables, failed


def _predict_fold(
    trials: Trials, model: BaseEstimator, change: Change, design: Design, fold: Fold, optional: bool
) -> pd.DataFrame | ValueError:
    try:
        fitted = fit_fold(model, trials, design, fold, change)
        people = adapted(fitted, trials, design, fold, change)
        return pd.concat(predictions_of(m, trials, design, own.test, change) for m, own in people)
    except ValueError as error:
        if not optional:
            raise
        return error


def _last_value(design: Design, fold: Fold) -> pd.DataFrame:
    order = design.by_person[design.people[fold.test[0]]]
    before = np.zeros(len(design.y), int)
    before[order[1:]] = order[:-1]
    return prediction_table(design, fold.test, design.y[before[fold.test]])
