"""Accuracy against the number of labelled trials, and against time."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from ..checks import check_kind
from ..estimators import NeuCubeClassifier, SupervisedNeuCube
from ..scoring import PEOPLE, Design, Fold, Plan, Scorer, Scores, plan_folds
from ..scoring.timeline import members
from ..trials import Trials
from .folds import adapted, fit_fold, inputs_for, joined, predict_fold, predictions_of
from .inputs import gather, seeded
from .parallel import run_jobs
from .stages import check_classifier

WITH_OTHERS, OWN_ALONE = "with transfer", "own trials alone"
_EARLIEST = 0.25  # seconds: one cycle of the default decoder's slowest rhythm
_N_TIMES = 8


def learning_curve(
    model: NeuCubeClassifier,
    trials: Any,
    y: Any = None,
    *,
    runs: Any = None,
    subjects: Any = None,
    sizes: Sequence[int] | None = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """How accuracy on a new person grows with the number of their trials that have labels.

    People are held out as in `evaluate`. The model learns the others, adapts on a person's first
    run, learns its first few trials with their labels, and is tested on the remaining runs.

    Parameters
    ----------
    sizes : list of int, optional
        Numbers of labelled trials. By default six, from none to the whole of the first run.
    model, trials, y, runs, subjects, n_jobs, random_state, progress
        As in `evaluate`.

    Returns
    -------
    DataFrame
        ``condition`` ("with transfer", or "own trials alone" for a model that saw nothing else),
        ``n_labelled``, ``metric``, and the columns of `Evaluation.scores` for all people together.
    """
    check_classifier(model)
    model, trials, design = gather(seeded(model, random_state), trials, y, runs, subjects)
    if design.unit == PEOPLE:
        raise ValueError("Each person has only one class, so their own labels give it away.")
    plan = _apart(plan_folds(design, "person"))
    most = min(len(np.asarray(own.adapt)) for f in plan.folds for own in f.by_person(design))
    counts = np.unique(np.linspace(0, most, 6).round().astype(int) if sizes is None else sizes)
    if counts.dtype.kind not in "iu" or counts[0] < 0 or counts[-1] > most:
        raise ValueError(
            f"sizes must be whole numbers from 0 to {most}, the shortest first run, not {sizes!r}."
        )
    jobs = [(model, plan, fold, counts.tolist()) for fold in plan.folds]
    tables = pd.concat(run_jobs(_calibrate, trials, jobs, n_jobs, progress, "People"))
    scorer = Scorer(plan)
    return pd.DataFrame(
        {"condition": name, "n_labelled": size} | _row(scorer.score(rows))
        for (name, size), rows in tables.groupby(["condition", "n_labelled"], sort=False)
    )


def _row(scores: Scores) -> dict[str, Any]:
    return {"metric": scores.metric} | scores.to_row()


def _apart(plan: Plan) -> Plan:
    """Without the test trials that share a run or block of one class with a labelled trial."""
    design, folds = plan.design, []
    for fold in plan.folds:
        test = fold.test[~np.isin(design.units[fold.test], design.units[fold.adapt])]
        if set(design.y[test]) != set(design.y[fold.test]):
            raise ValueError(
                f"Each person has too few {design.unit} of some class: its labelled trials and its "
                "test trials would come from the same one, and drift would give the class away."
            )
        folds.append(replace(fold, test=test))
    return replace(plan, folds=folds)


def _in_turn(design: Design, which: np.ndarray) -> np.ndarray:
    """The trials of several runs, taking one of each in turn."""
    place = np.empty(len(which), int)
    for own in members(design.recordings[which]):
        place[own] = np.arange(len(own))
    return which[np.argsort(place, kind="stable")]


def _calibrate(
    trials: Trials, model: BaseEstimator, plan: Plan, fold: Fold, sizes: list[int]
) -> pd.DataFrame:
    design, tables = plan.design, []
    for others, own in adapted(fit_fold(model, trials, design, fold), trials, design, fold):
        if own.declined:
            person = design.people[own.test[0]]
            warnings.warn(f"The model did not adapt to {person}'s first run.", stacklevel=2)
        labelled = _in_turn(design, np.asarray(own.adapt))
        for name, start in ((WITH_OTHERS, others), (OWN_ALONE, clone(model))):
            for size in [size for size in sizes if size or name == WITH_OTHERS]:
                learner, first = copy(start), labelled[:size]
                if size:
                    learner.partial_fit(inputs_for(model, trials, first), design.y[first])
                table = predictions_of(learner, trials, design, own.test)
                tables.append(table.assign(condition=name, n_labelled=size))
    return pd.concat(tables)


def early_prediction(
    model: SupervisedNeuCube,
    trials: Any,
    y: Any = None,
    *,
    runs: Any = None,
    subjects: Any = None,
    durations: Sequence[float] | None = None,
    split: str = "auto",
    n_jobs: int | None = None,
    random_state: Any = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """The held-out score from the first part of each trial, cut before any of the model's filters.

    A model is trained for each duration, on the same folds. A filter that was applied to the whole
    recording, as in ``read_trials(l_freq=...)``, has already spread later samples back in time.

    Parameters
    ----------
    durations : list of float, optional
        In seconds from the start of a trial. By default up to eight even steps to its end.
    model, trials, y, runs, subjects, split, n_jobs, random_state, progress
        As in `evaluate`.

    Returns
    -------
    DataFrame
        ``time`` (where the part ends, in seconds from the event), ``duration``, ``metric``, and
        the columns of `Evaluation.scores` for all people together.
    """
    check_kind(model, SupervisedNeuCube, "model must be a NeuCubeClassifier or NeuCubeRegressor")
    model, trials, design = gather(seeded(model, random_state), trials, y, runs, subjects)
    n_times, sfreq = trials.shape[2], trials.sfreq or 1
    if durations is None:
        samples = np.linspace(0, n_times, _N_TIMES + 1).round()
        samples = samples[samples >= min(max(_EARLIEST * sfreq, 2), n_times)]
    else:
        samples = np.round(np.asarray(durations, float).ravel() * sfreq)
    if not (len(samples) and ((samples > 0) & (samples <= n_times)).all()):
        raise ValueError(
            f"durations must lie above 0 and within the {n_times / sfreq:g} s of a trial, "
            f"not {durations!r}."
        )
    plan = plan_folds(design, split)
    cuts, scorer = (np.unique(samples) / sfreq).tolist(), Scorer(plan)
    models = [clone(model).set_params(duration=duration) for duration in cuts]
    jobs = [(short, None, design, fold) for short in models for fold in plan.folds]
    results = iter(run_jobs(predict_fold, trials, jobs, n_jobs, progress, "Folds"))
    return pd.DataFrame(
        {"time": trials.tmin + duration, "duration": duration}
        | _row(scorer.score(joined(islice(results, len(plan.folds)))))
        for duration in cuts
    )
