"""Files into models and out as predictions, always read as the training files were."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from ..cube import Cube
from ..estimators.people import as_ids, by_id
from ..live import FILTERS, reading_of
from ..space import canonical_names, from_coordinates
from ..statistics import accuracy_interval
from ..trials import Trials, list_names
from .events import event_name
from .reading import read_trials

AMBIGUOUS = "?"  # the label of an event that stood for different classes in different stages


def suit(model: Any, trials: Trials) -> Any:
    """Set an unfitted model up for what came with the files: a folder's cube, or no positions."""
    if trials.sfreq is None:
        raise ValueError(
            "The data state no sampling rate. Give it in Hz with sfreq=; if rows are not in "
            "seconds, such as days, 1 will do."
        )
    params = model.get_params()
    unplaced = trials.reading and trials.reading.get("positions") is False
    if unplaced or (trials.positions is None and not any(canonical_names(trials.ch_names or []))):
        _note("The channels have no positions, so the cube is a box.")
        return model.set_params(positions=False)
    if (
        trials.coordinates is not None
        and isinstance(model.cube, Cube)
        and not params["cube__space"]
    ):
        model.set_params(cube__space=from_coordinates(trials.coordinates))
    return model


def train(model: Any, trials: Trials) -> Any:
    """Fit a new model or continue a fitted one, with each person under their id."""
    if trials.y is None:
        raise ValueError("The trials have no labels to learn from.")
    if hasattr(model, "window_"):
        _check_further(model, trials)
        model.partial_fit(trials, subjects=trials.subjects)
        earlier, later = reading_of(model), trials.reading or {}
        events = _merged(earlier.get("events"), later.get("events"))
        model.reading_ = (earlier or later) | {"events": events}
        return model
    if is_classifier(model) and len(set(trials.y.tolist())) == 1:
        _note(f"All trials are of the class {trials.y[0]}. Continue the model with others.")
        return model.partial_fit(trials, subjects=trials.subjects)
    return model.fit(trials, subjects=trials.subjects)


def _check_further(model: Any, trials: Trials) -> None:
    if not hasattr(model, "partial_fit"):
        raise ValueError("A regressor cannot be continued. Train it on all files at once.")
    if AMBIGUOUS in np.asarray(trials.y).tolist():
        raise ValueError("An event has stood for several classes. Label it with events=.")
    if (n_seen := int(seen(model, trials).sum())) > len(trials) / 10:  # a few may be false alarms
        raise ValueError(
            f"The model has already learned {n_seen} of these {len(trials)} trials. Continue with "
            "new files only."
        )


def _merged(old: dict | None, new: dict | None) -> dict | None:
    if not (old and new):
        return None
    clashes = [event for event in new if old.get(event, new[event]) != new[event]]
    return old | new | dict.fromkeys(clashes, AMBIGUOUS)


def _note(message: str) -> None:
    warnings.warn(message, stacklevel=3)


def seen(model: Any, trials: Trials) -> np.ndarray:
    """Which trials the model learned from."""
    return model.seen_.contains(model.window_.conform(trials).X)


def read_for(model: Any, paths: Any, **options: Any) -> Trials:
    """`read_trials` with the model's channels and window, and the options of its training.

    ``options`` that are not None take the place of those, but may not change a filter.
    """
    window, stored = model.window_, reading_of(model)
    given = {name: value for name, value in options.items() if value is not None}
    for name in FILTERS if stored else ():
        if given.get(name, stored.get(name)) != stored.get(name):
            raise ValueError(
                f"{name}={given[name]} differs from the filter that the model was trained with, "
                f"{stored.get(name) or 'none'}. Leave it out, or train a new model."
            )
    usual = {"sfreq": window.sfreq} | {k: v for k, v in stored.items() if v is not None}
    usual |= {"tmin": window.tmin, "tmax": window.tmax, "positions": False, "all_events": False}
    usual["ch_names"] = window.ch_names if window.named else None
    return read_trials(paths, **usual | given)


def known_subject(model: Any, subject: Any) -> str | None:
    """The id to predict with: ``subject`` if the model knows them, else None and a warning."""
    people, subject = model.people_, as_ids(subject, 1)[0]
    if subject is None or not people.separate:
        return None
    if subject in people.ids:
        return subject
    latest = people.unnamed if people.adapted is None else people.adapted
    if latest is not None and people.owners[latest] is None:
        return None  # aligned on trials of no id, which may well be theirs
    whose = "its training data" if people.adapted is None else people.owners[people.adapted]
    known = f" (it knows {list_names(people.ids)})" if people.ids else ""
    _note(
        f"The model does not know the person {subject}{known}, and uses the alignment of "
        f"{whose}. If they are new, adapt= with a recording of theirs needs no labels and "
        "usually helps."
    )
    return None


def adapt(model: Any, trials: Trials, subject: Any = None) -> None:
    """Align the model to each person in ``trials``; to ``subject`` if those have no ids."""
    if not model.people_.separate:
        _note("This model has one alignment for everyone, so adapting changes nothing.")
    people = by_id(as_ids(trials.subjects, len(trials)))
    for person, own in people.items():
        model.adapt(trials[own], subject if person is None else person)


def prediction_table(model: Any, trials: Trials) -> pd.DataFrame:
    """One row per trial: what is known of it, its prediction, and whether the model learned it."""
    ids = as_ids(trials.subjects, len(trials))
    known = {person: known_subject(model, person) for person in dict.fromkeys(ids)}
    subjects = [known[person] for person in ids]
    columns = {"trial": np.arange(1, len(trials) + 1), "onset": trials.onsets}
    columns |= {"subject": trials.subjects, "label": trials.y}
    if is_classifier(model):
        chances = model.predict_proba(trials, subjects)
        columns["predicted"] = model.classes_[chances.argmax(axis=1)]
        columns |= {f"p({name})": p for name, p in zip(model.classes_, chances.T, strict=True)}
    else:
        columns["predicted"] = model.predict(trials, subjects)
    columns["trained on"] = seen(model, trials)
    return pd.DataFrame({name: values for name, values in columns.items() if values is not None})


def has_class(model: Any, labels: Any) -> np.ndarray:
    """Which labels name one of a classifier's classes."""
    classes = {event_name(name) for name in model.classes_}
    return np.array([event_name(label) in classes for label in labels], bool)


def held_out_score(model: Any, table: pd.DataFrame) -> dict[str, Any] | None:
    """The score on the labelled trials of a `prediction_table` that the model did not learn."""
    if "label" not in table:
        return None
    table = table[table["label"].notna()]
    if n_seen := int(table["trained on"].sum()):
        _note(f"{n_seen} of the {len(table)} trials are training trials, and are not scored.")
    table = table[~table["trained on"]]
    if is_classifier(model):
        usable = has_class(model, table["label"])
    else:
        usable = np.isfinite(pd.to_numeric(table["label"], errors="coerce").to_numpy(float))
    if others := sorted(set(map(str, table["label"][~usable]))):
        _note(
            f"Trials labelled {list_names(others)} are not scored: the model cannot predict that. "
            "Label their events with events=."
        )
    if not usable.any():
        return None
    truth, said = table["label"][usable], table["predicted"][usable]
    return _class_score(truth, said) if is_classifier(model) else _value_score(truth, said)


def _class_score(truth: pd.Series, said: pd.Series) -> dict[str, Any]:
    truth = truth.map(event_name)
    n_correct = int((truth == said.map(event_name)).sum())
    return {
        "n_trials": len(truth),
        "accuracy": n_correct / len(truth),
        "interval": accuracy_interval(n_correct, len(truth)),
        "chance": truth.value_counts().max() / len(truth),
    }


def _value_score(truth: pd.Series, said: pd.Series) -> dict[str, Any]:
    values = truth.to_numpy(float)
    error = np.mean((values - said.to_numpy()) ** 2)
    r2 = 1 - error / values.var() if values.var() else np.nan
    return {"n_trials": len(values), "rmse": np.sqrt(error), "r2": r2}
