"""Bring a model and its data into the one form that all studies take."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils import check_random_state

from ..checks import check_kind
from ..estimators import NeuCube, SupervisedNeuCube
from ..estimators.window import Window
from ..io.caps import for_design
from ..io.pooling import as_pooled
from ..scoring import Design
from ..trials import Trials


def gather(
    model: BaseEstimator, X: Any, y: Any = None, runs: Any = None, subjects: Any = None
) -> tuple[BaseEstimator, Trials, Design]:
    """An unfitted copy of the model, trials that hold all that either said of them, their design.

    A control can then change channels or positions in the trials alone. The trials have runs and
    subjects, the latter as text.
    """
    if not (is_classifier(model) or is_regressor(model)):
        raise TypeError(f"model must be a classifier or a regressor, not {model!r}.")
    given = {"y": y, "runs": runs, "subjects": subjects}
    trials = replace(as_pooled(X), **{k: v for k, v in given.items() if v is not None})
    model = clone(model)
    if isinstance(model, SupervisedNeuCube) and trials.y is not None:
        trials = _as_model_sees(model, trials, trials.y)
    design = Design.of(for_design(trials), is_classifier(model))
    if design.classify and len(design.classes) < 2:
        copies = f" but for {design.n_copies} copies of other trials" * bool(design.n_copies)
        raise ValueError(
            f"y holds only one class, {design.classes.tolist()[0]!r}{copies}; at least two are "
            "needed."
        )
    return model, replace(trials, y=design.y, subjects=design.people, runs=design.runs), design


def _as_model_sees(model: SupervisedNeuCube, trials: Trials, y: np.ndarray) -> Trials:
    window = Window.of(trials, model.ch_names, model.sfreq, model.tmin, model.duration)
    positions = model.channels(trials).positions
    model.set_params(ch_names=None, sfreq=None, tmin=None)
    model.set_params(positions=False if positions is None else None)
    return replace(
        type(trials)(**vars(window.conform(trials))),
        reference=trials.reference,
        y=model.check_targets(y),
        positions=positions,
        own_positions=positions is not None,
        runs=trials.runs,
        sessions=trials.sessions,
        onsets=trials.onsets,
        reading=trials.reading,
    )


def seeded(model: BaseEstimator, random_state: Any) -> BaseEstimator:
    """A copy with a fixed seed, its own if it has one, so that all its variants start alike."""
    check_kind(model, BaseEstimator, "model must be an estimator, such as NeuCubeClassifier()")
    model = clone(model)
    for name, own in model.get_params(deep=not isinstance(model, NeuCube)).items():
        if name.endswith("random_state"):
            seed = random_state if own is None else own
            if not isinstance(seed, int | np.integer):
                seed = check_random_state(seed).randint(2**31)
            model.set_params(**{name: int(seed)})
    return model


def described(model: BaseEstimator) -> dict[str, Any]:
    """All the parameters of a model, as numbers or text."""
    plain = {}
    for name, value in model.get_params().items():
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, BaseEstimator):
            value = type(value).__name__
        simple = value is None or isinstance(value, str | int | float)
        plain[name] = value if simple else " ".join(repr(value).split())
    return dict(sorted(plain.items()))
