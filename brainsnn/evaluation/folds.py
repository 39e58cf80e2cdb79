"""Fit a model in a fold and predict the trials that were held out."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from ..estimators import NeuCube, NeuCubeClassifier, SupervisedNeuCube, UnusedTrialsWarning
from ..io.caps import for_model, shared_channels
from ..rules import Rule, short_rules
from ..rules.evidence import tested
from ..scoring import PEOPLE, Design, Fold, prediction_table
from ..trials import Trials
from .baselines import AlignedBaseline, probabilities
from .controls import Change


def stacked(tables: Mapping[Any, pd.DataFrame], column: str) -> pd.DataFrame:
    """The tables one below the other, with their keys in a first column."""
    return pd.concat(tables, names=[column]).reset_index(column).reset_index(drop=True)


def confusion_table(predictions: pd.DataFrame, classes: np.ndarray) -> pd.DataFrame:
    """The count of each true class (rows) and predicted class (columns)."""
    counts = pd.crosstab(predictions["true"], predictions["predicted"])
    return counts.reindex(index=classes, columns=classes, fill_value=0)


def inputs_for(
    model: BaseEstimator, trials: Trials, which: np.ndarray, change: Change = None
) -> Any:
    """Some trials as the model takes them, without their targets and ids.

    Only a NeuCube takes several caps. Any other model gets the channels that all have.
    """
    part = replace(trials[which], y=None, subjects=None)
    part = part if change is None else change(part)
    if isinstance(model, NeuCube):
        return for_model(part)
    if not len(shared := shared_channels(trials)):
        raise ValueError("The caps share no channel, and only a NeuCube can do without one.")
    return part.X if len(shared) == trials.shape[1] else part.X[:, shared]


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
    """For each new person of a fold, a copy of the fitted model that is adapted to them.

    The person's fold tells if the model declined to adapt, in place of its warning.
    """
    if fold.adapt is None or not hasattr(model, "adapt"):
        yield model, fold
        return
    for own in fold.by_person(design):
        twin = copy(model) if isinstance(model, NeuCube) else deepcopy(model)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UnusedTrialsWarning)
            twin.adapt(inputs_for(model, trials, np.asarray(own.adapt), change))
        others = [w.message for w in caught if w.category is not UnusedTrialsWarning]
        for message in others:
            warnings.warn(message, stacklevel=2)
        yield twin, own if len(others) == len(caught) else replace(own, declined=True)


def predictions_of(
    model: BaseEstimator, trials: Trials, design: Design, test: np.ndarray, change: Change = None
) -> pd.DataFrame:
    """A fitted model's predictions for some trials, with the probability of each class."""
    X, classes = inputs_for(model, trials, test, change), getattr(model, "classes_", None)
    if isinstance(model, NeuCubeClassifier):
        chances, novel = model.decide(X)
        predicted = model.classes_[chances.argmax(axis=1)]
        return prediction_table(design, test, predicted, chances, classes).assign(novel=novel)
    if isinstance(model, SupervisedNeuCube):
        values, novel = model.decide(X)
        return prediction_table(design, test, values).assign(novel=novel)
    if classes is None or (proba := probabilities(model, X)) is None:
        return prediction_table(design, test, model.predict(X))
    # Our baselines choose the likeliest class, so a second pass would only repeat the first.
    ours = isinstance(model, AlignedBaseline)
    predicted = classes[proba.argmax(axis=1)] if ours else model.predict(X)
    return prediction_table(design, test, predicted, proba, classes)


@dataclass(frozen=True, eq=False)
class FoldResult:
    """A fold's predictions; if asked for, also the rules of its model and what those predict."""

    predictions: pd.DataFrame
    by_rules: pd.DataFrame | None = None
    rules: Sequence[Rule] = ()
    declined: Sequence[str] = ()  # the people to whom the model would not adapt


def predict_fold(
    trials: Trials,
    model: BaseEstimator,
    change: Change,
    design: Design,
    fold: Fold,
    with_rules: bool = False,
) -> FoldResult:
    """Fit, adapt and predict."""
    tables, by_rules, declined, rules = [], [], list[str](), None
    fitted = fit_fold(model, trials, design, fold, change)
    for twin, own in adapted(fitted, trials, design, fold, change):
        tables.append(predictions_of(twin, trials, design, own.test, change))
        declined += [str(design.people[own.test[0]])] * own.declined
        if with_rules:
            rules = short_rules(twin.frozen_for(), resample=False)
            X, network = inputs_for(twin, trials, own.test), tables[-1]["predicted"].to_numpy()
            by_rules.append(tested(rules, X, own.test, network))
    if rules is None:
        return FoldResult(pd.concat(tables), declined=declined)
    return FoldResult(pd.concat(tables), pd.concat(by_rules), rules.rules, declined)


def try_fold(trials: Trials, *job: Any) -> FoldResult | ValueError:
    """`predict_fold` for a control, whose failure must not end the evaluation."""
    try:
        return predict_fold(trials, *job)
    except ValueError as error:
        return error


def joined(results: Iterable[FoldResult]) -> pd.DataFrame:
    """The predictions of all folds, with the number of each."""
    return stacked({n: result.predictions for n, result in enumerate(results)}, "fold")


def last_value(design: Design, fold: Fold) -> FoldResult:
    """Predict for each trial the target of the one before."""
    order = design.by_person[design.people[fold.test[0]]]
    before = np.zeros(len(design.y), int)
    before[order[1:]] = order[:-1]
    return FoldResult(prediction_table(design, fold.test, design.y[before[fold.test]]))
