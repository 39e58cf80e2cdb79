"""Accuracy against the number of labelled trials, and against time."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from ..estimators.decoder import Decoder
from ..trials import Trials
from .controls import Condition
from .heldout import fit_fold, inputs_for, predict_folds, predictions_of, stacked
from .inputs import gather, seeded
from .parallel import run_jobs
from .scoring import Scorer
from .splits import Fold, plan_folds
from .stages import check_classifier

WITH_OTHERS, OWN_ALONE = "with transfer", "own trials alone"
_EARLIEST = 0.25  # seconds: one cycle of the default decoder's slowest rhythm
_N_TIMES = 8


def learning_curve(
    model: Any,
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

    Each person is held out in turn. The model learns the others, adapts on the person's first run,
    learns its first few trials with their labels, and is tested on the remaining runs.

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
        ``n_labelled``, and the columns of `Evaluation.scores` for all people together.
    """
    check_classifier(model)
    model, trials = gather(model, trials, y, runs, subjects)
    model, plan = seeded(model, random_state), plan_folds(trials, "person", classify=True)
    if plan.folds[0].adapt is None:
        raise ValueError("Each person has only one class, so their own labels give it away.")
    most = min(len(np.asarray(fold.adapt)) for fold in plan.folds)
    counts = np.unique(np.linspace(0, most, 6).round().astype(int) if sizes is None else sizes)
    if counts.dtype.kind not in "iu" or counts[0] < 0 or counts[-1] > most:
        raise ValueError(
            f"sizes must be whole numbers from 0 to {most}, the shortest first run, not {sizes!r}."
        )
    jobs = [(model, fold, counts.tolist()) for fold in plan.folds]
    tables = run_jobs(_calibrate, trials, jobs, n_jobs, progress, "People")
    scorer = Scorer(trials, plan, classify=True)
    points = stacked(dict(enumerate(tables)), "fold").groupby(
        ["condition", "n_labelled"], sort=False
    )
    return pd.DataFrame(
        {"condition": name, "n_labelled": size} | scorer.score(rows)
        for (name, size), rows in points
    )


def _calibrate(trials: Trials, model: Any, fold: Fold, sizes: list[int]) -> pd.DataFrame:
    tables = []
    for name, start in ((WITH_OTHERS, fit_fold(model, trials, fold)), (OWN_ALONE, clone(model))):
        for size in [size for size in sizes if size or name == WITH_OTHERS]:
            learner, own = copy(start), np.asarray(fold.adapt)[:size]
            if size:
                learner.partial_fit(inputs_for(model, trials, own), np.asarray(trials.y)[own])
            table = predictions_of(learner, trials, fold.test)
            tables.append(table.assign(condition=name, n_labelled=size))
    return pd.concat(tables)


def early_prediction(
    model: Any,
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
        ``time`` (where the part ends, in seconds from the event), ``duration``, and the columns of
        `Evaluation.scores` for all people together.
    """
    if not isinstance(model, Decoder):
        raise TypeError(f"model must be a NeuCubeClassifier or NeuCubeRegressor, not {model!r}.")
    model, trials = gather(model, trials, y, runs, subjects)
    model, classify = seeded(model, random_state), is_classifier(model)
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
    plan = plan_folds(trials, split, classify)
    conditions = {
        duration: Condition(clone(model).set_params(duration=duration))
        for duration in (np.unique(samples) / sfreq).tolist()
    }
    scorer = Scorer(trials, plan, classify)
    return pd.DataFrame(
        {"time": trials.tmin + duration, "duration": duration} | scorer.score(table)
        for duration, table in predict_folds(conditions, trials, plan, n_jobs, progress)[0].items()
    )
