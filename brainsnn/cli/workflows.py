"""What the commands do with a model and trials: set up, train, adapt and score."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..estimators import NeuCubeClassifier, NeuCubeRegressor
from ..io.caps import few_channels, for_model
from ..scoring import Design, Scorer, Scores, as_ids, by_id
from ..scoring.labels import classes_of
from ..scoring.timeline import numbered
from ..space import from_coordinates
from ..space.names import standard_sites
from ..spelling import option
from ..trials import Trials, list_names

Estimator = NeuCubeClassifier | NeuCubeRegressor
AMBIGUOUS = "?"  # the label of an event that stood for different classes in different stages


def _note(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def suit(model: Estimator, trials: Trials, own_cube: bool) -> Estimator:
    """Set an unfitted model up for what came with the files: no positions, or a folder's cube."""
    if trials.sfreq is None:
        raise ValueError(
            f"The data state no sampling rate. Give it in Hz with {option('sfreq')}; if rows are "
            "not in seconds, such as days, 1 will do."
        )
    unplaced = trials.reading and trials.reading.get("positions") is False
    if unplaced or (trials.positions is None and not any(standard_sites(trials.ch_names or []))):
        _note("The channels have no positions, so the cube is a box.")
        return model.set_params(positions=False)
    if own_cube and trials.coordinates is not None and not model.get_params()["cube__space"]:
        model.set_params(cube__space=from_coordinates(trials.coordinates))
    return model


def train(model: Estimator, trials: Trials) -> Estimator:
    """Fit a new model or continue a fitted one, with each person under their id."""
    if trials.y is None:
        raise ValueError("The trials have no labels to learn from.")
    if model.__sklearn_is_fitted__():
        return _continued(model, trials)
    if isinstance(model, NeuCubeClassifier) and len(set(trials.y.tolist())) == 1:
        _note(f"All trials are of the class {trials.y[0]}. Continue the model with others.")
        return model.partial_fit(for_model(trials), subjects=trials.subjects)
    return model.fit(for_model(trials), subjects=trials.subjects)


def _continued(model: Estimator, trials: Trials) -> Estimator:
    if not isinstance(model, NeuCubeClassifier):
        raise ValueError("A regressor cannot be continued. Train it on all files at once.")
    if AMBIGUOUS in np.asarray(trials.y).tolist():
        raise ValueError(
            f"An event has stood for several classes. Label it with {option('events')}."
        )
    if (n_learned := int(model.learned(for_model(trials)).sum())) > len(trials) / 10:
        raise ValueError(
            f"The model has already learned {n_learned} of these {len(trials)} trials. Continue "
            "with new files only."
        )
    model.partial_fit(for_model(trials), subjects=trials.subjects)
    earlier, later = model.reading_ or {}, trials.reading or {}
    events = _merged(earlier.get("events"), later.get("events"))
    model.reading_ = (earlier or later) | {"events": events}
    return model


def _merged(old: dict | None, new: dict | None) -> dict | None:
    if not (old and new):
        return None
    clashes = [event for event in new if old.get(event, new[event]) != new[event]]
    return old | new | dict.fromkeys(clashes, AMBIGUOUS)


def adapt(model: Estimator, trials: Trials, subject: Any = None) -> None:
    """Align the model to each person in ``trials``; to ``subject`` if those have no ids."""
    if not model.people_.separate:
        _note("This model has one alignment for everyone, so adapting changes nothing.")
    for person, own in by_id(as_ids(trials.subjects, len(trials))).items():
        model.adapt(for_model(trials[own]), subject if person is None else person)


def for_scoring(model: Estimator, trials: Trials) -> tuple[Trials, np.ndarray]:
    """What `held_out_score` needs of one file: few channels, and targets as the model has them.

    The second result tells which trials have such a target.
    """
    labels = np.full(len(trials), None) if trials.y is None else trials.y
    if isinstance(model, NeuCubeClassifier):
        numbers = classes_of(trials, model.classes_)
        y, usable = model.classes_[numbers], numbers >= 0
    else:
        y = pd.to_numeric(labels, errors="coerce").astype(float)
        usable = np.isfinite(y)
    if others := sorted({str(label) for label in labels[~usable] if not pd.isna(label)}):
        _note(
            f"Trials labelled {list_names(others)} are not scored: the model cannot predict that. "
            f"Label their events with {option('events')}."
        )
    return replace(few_channels(trials), y=y), usable


def held_out_score(
    model: Estimator, files: Sequence[tuple[Trials, np.ndarray]], table: pd.DataFrame
) -> Scores | None:
    """The score on the labelled trials that are new to the model; None if there are none.

    ``files`` come from `for_scoring`, and ``table`` is their `prediction_table`.
    """
    trials, usable = _joined([part for part, _ in files]), np.concatenate([u for _, u in files])
    learned = table["trained on"].to_numpy() & usable
    familiar = model.footprint_.same_person(trials) & usable & ~learned
    if learned.any():
        _note(
            f"{learned.sum()} of the {usable.sum()} trials are training trials, and are not scored."
        )
    if familiar.any():
        _note(
            f"{familiar.sum()} trials are not scored: they are of people whose target the model "
            "has learned, so knowing the person would be enough."
        )
    if not len(new := np.flatnonzero(usable & ~learned & ~familiar)):
        return None
    classes = getattr(model, "classes_", None)
    design = Design.of(trials[new], classify=classes is not None)
    if design.n_copies:
        _note(f"{design.n_copies} trials are copies of others, and are scored once.")
    rows = table.iloc[new[design.used]].assign(trial=design.used)
    return Scorer(design, n_classes=None if classes is None else len(classes)).score(rows)


def _joined(files: Sequence[Trials]) -> Trials:
    """The trials of all files, in which no two files share a run."""
    people = [person or "" for part in files for person in as_ids(part.subjects, len(part))]
    runs = [np.zeros(len(part)) if part.runs is None else numbered(part.runs) for part in files]
    file = np.repeat(np.arange(len(files)), [len(part) for part in files])
    onsets = [part.onsets for part in files if part.onsets is not None]
    return Trials(
        np.concatenate([part.X for part in files]),
        np.concatenate([np.asarray(part.y) for part in files]),
        sfreq=files[0].sfreq,
        runs=numbered(file, np.concatenate(runs)),
        subjects=np.array(people),
        onsets=np.concatenate(onsets) if len(onsets) == len(files) else None,
    )
