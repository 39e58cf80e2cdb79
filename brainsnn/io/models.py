"""Read files as a model's training files were read, and list its predictions as a table."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ..scoring import as_ids, probability_column
from ..spelling import option
from ..trials import Trials, list_names
from .caps import for_model
from .preprocessing import PAPERS, Preprocessing
from .reading import read_trials
from .sources import Expected

FILTERS = ("l_freq", "h_freq", "notch", "preprocessing")


class _Window(Protocol):
    @property
    def ch_names(self) -> Sequence[str]: ...
    @property
    def named(self) -> bool: ...
    @property
    def sfreq(self) -> float: ...
    @property
    def tmin(self) -> float: ...
    @property
    def tmax(self) -> float: ...


class _Alignment(Protocol):
    @property
    def subject(self) -> str | None: ...


class _People(Protocol):
    @property
    def ids(self) -> list[str]: ...
    @property
    def separate(self) -> bool: ...
    @property
    def alignments(self) -> Sequence[_Alignment]: ...
    def domain(self, subject: str | None) -> Any: ...


class Predictor(Protocol):
    """What this module asks of a fitted classifier or regressor, which lie above it."""

    @property
    def window_(self) -> _Window: ...
    @property
    def reading_(self) -> dict[str, Any] | None: ...
    @property
    def people_(self) -> _People: ...
    def decide(self, X: Any, subjects: Any = None) -> tuple[np.ndarray, np.ndarray]: ...
    def learned(self, X: Any) -> np.ndarray: ...


def read_for(model: Predictor, paths: Any, **options: Any) -> Trials:
    """`read_trials` with the model's channels and window, and the options of its training.

    ``options`` that are not None take the place of those, but may not change a filter. Files
    of another cap give their own channels, and those of another rate are resampled.
    """
    window, stored = model.window_, model.reading_ or {}
    given = {name: value for name, value in options.items() if value is not None}
    for name in FILTERS if stored else ():
        if given.get(name, stored.get(name)) != stored.get(name):
            raise ValueError(
                f"{option(name, given[name])} differs from the filter that the model was trained "
                f"with, {stored.get(name) or 'none'}. Leave it out, or train a new model."
            )
    usual = {name: value for name, value in stored.items() if value is not None}
    usual |= {"tmin": window.tmin, "tmax": window.tmax, "positions": False, "all_events": False}
    names = list(window.ch_names) if window.named else None
    expected = Expected(names, window.sfreq, usual.pop("sfreq", window.sfreq))
    return read_trials(paths, **usual | given, pool=True, expected=expected)


def filters_of(model: Predictor) -> Preprocessing:
    """The filters with which a model's training files were read."""
    stored = model.reading_ or {}
    usual = PAPERS if (papers := bool(stored.get("preprocessing"))) else {}
    edges = {name: stored.get(name) or usual.get(name) for name in ("l_freq", "h_freq", "notch")}
    return Preprocessing(**edges, butterworth=papers)


def known_subject(model: Predictor, subject: Any) -> str | None:
    """The id to predict with: ``subject`` if the model knows them, else None and a warning."""
    people, subject = model.people_, as_ids(subject, 1)[0]
    if subject is None or not people.separate:
        return None
    if subject in people.ids:
        return subject
    whose: str | None = "its training data"
    if (index := people.domain(None).index) is not None:
        whose = people.alignments[index].subject
    if whose is not None:  # an alignment of no id may well be theirs
        known = f" (it knows {list_names(people.ids)})" if people.ids else ""
        warnings.warn(
            f"The model does not know the person {subject}{known}, and uses the alignment of "
            f"{whose}. If they are new, {option('adapt')} with a recording of theirs needs no "
            "labels and usually helps.",
            stacklevel=3,
        )
    return None


def prediction_table(model: Predictor, trials: Trials) -> pd.DataFrame:
    """One row per trial: what is known of it, its prediction, and whether the model learned it.

    A window that shares samples with a learned one counts as learned. ``novel`` marks a trial that
    is flat or unlike anything in training, whose prediction means nothing.
    """
    ids = as_ids(trials.subjects, len(trials))
    known = {person: known_subject(model, person) for person in dict.fromkeys(ids)}
    subjects, bare = [known[person] for person in ids], for_model(replace(trials, subjects=None))
    columns = {"trial": np.arange(1, len(trials) + 1), "onset": trials.onsets}
    columns |= {"subject": trials.subjects, "label": trials.y}
    answers, novel = model.decide(bare, subjects)
    if hasattr(model, "classes_"):
        columns["predicted"] = model.classes_[answers.argmax(axis=1)]
        columns |= dict(zip(map(probability_column, model.classes_), answers.T, strict=True))
    else:
        columns["predicted"] = answers
    columns |= {"novel": novel, "trained on": model.learned(bare)}
    return pd.DataFrame({name: values for name, values in columns.items() if values is not None})
