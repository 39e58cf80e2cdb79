"""Bring a model and its data into the one form that all studies take."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils import check_random_state

from ..cube import Cube
from ..estimators.decoder import Decoder
from ..estimators.people import as_ids, by_id
from ..estimators.window import Window
from ..trials import Trials, as_trials


def gather(
    model: Any, X: Any, y: Any = None, runs: Any = None, subjects: Any = None
) -> tuple[Any, Trials]:
    """An unfitted copy of the model, and trials that hold all that either said about the data.

    A control can then change channels or positions in the trials alone. The trials have runs and
    subjects, the latter as text.
    """
    if not (isinstance(model, BaseEstimator) and (is_classifier(model) or is_regressor(model))):
        raise TypeError(f"model must be a classifier or a regressor, not {model!r}.")
    given = {"y": y, "runs": runs, "subjects": subjects}
    trials = replace(as_trials(X), **{k: v for k, v in given.items() if v is not None})
    if trials.y is None:
        raise ValueError("The trials have no labels. Give y=, one for each trial.")
    ids = as_ids(trials.subjects, len(trials))
    if None in ids and any(ids):
        raise ValueError("subjects has missing values. Give each trial the id of its person.")
    trials.subjects = np.array([person or "1" for person in ids])
    trials.runs = np.zeros(len(trials), int) if trials.runs is None else _checked(trials.runs)
    model = clone(model)
    if isinstance(model, Decoder):
        trials = _as_model_sees(model, trials)
    if is_classifier(model) and len(classes := np.unique(np.asarray(trials.y))) < 2:
        raise ValueError(
            f"y holds only one class, {classes.tolist()[0]!r}; at least two are needed."
        )
    return model, trials


def _checked(runs: np.ndarray) -> np.ndarray:
    if any(run is None or run != run for run in runs.tolist()):
        raise ValueError("runs has missing values. Give each trial the number of its run.")
    return np.array(runs.tolist())


def _as_model_sees(model: Decoder, trials: Trials) -> Trials:
    window = Window.of(trials, model.ch_names, model.sfreq, model.tmin, model.duration)
    table = "thesis" if isinstance(model._part("cube"), Cube) else "montage"
    positions = window.positions(model.positions, trials, table)
    model.set_params(ch_names=None, sfreq=None, tmin=None)
    model.set_params(positions=False if positions is None else None)
    return replace(
        window.conform(trials),
        y=model._check_targets(trials.y),  # type: ignore[arg-type]
        positions=positions,
        own_positions=positions is not None,
        runs=trials.runs,
        onsets=trials.onsets,
    )


def seeded(model: Any, random_state: Any) -> Any:
    """A copy with a fixed seed, its own if it has one, so that all its variants start alike."""
    model = clone(model)
    for name, own in model.get_params(deep=not isinstance(model, Decoder)).items():
        if name.endswith("random_state"):
            seed = random_state if own is None else own
            if not isinstance(seed, int | np.integer):
                seed = check_random_state(seed).randint(2**31)
            model.set_params(**{name: int(seed)})
    return model


def people(trials: Trials) -> dict[Any, np.ndarray]:
    """The indices of each person's trials."""
    return by_id(np.asarray(trials.subjects).tolist())


def constant_within(y: np.ndarray, groups: np.ndarray) -> bool:
    """Whether there are several groups, and the target never changes inside one."""
    kinds = pd.Series(y).groupby(groups).nunique()
    return len(kinds) > 1 and bool((kinds == 1).all())


def described(model: Any) -> dict[str, Any]:
    """All the parameters of a model, as numbers or text."""
    plain = {}
    for name, value in model.get_params().items():
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, BaseEstimator):
            value = type(value).__name__
        simple = value is None or isinstance(value, str | int | float)
        plain[name] = value if simple else " ".join(repr(value).split())
    return dict(sorted(plain.items()))
