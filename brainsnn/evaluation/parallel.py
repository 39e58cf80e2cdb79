"""Run jobs on the same trials through joblib, on whichever backend the caller has chosen."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, clone
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from ..estimators.threads import one_blas_thread
from ..spelling import current_flags, using_flags
from ..trials import Trials

# Brian2 keeps names and caches in globals, so the threads of one worker take turns.
_TURN = threading.RLock()


def run_jobs(
    work: Callable[..., Any],
    trials: Trials,
    jobs: Sequence[tuple],
    n_jobs: int | None,
    progress: bool,
    title: str,
) -> list[Any]:
    """``work(trials, *job)`` for each job, in order. A job starts with its model."""
    return run_mixed(trials, [(work, *job) for job in jobs], n_jobs, progress, title)


def run_mixed(
    trials: Trials, jobs: Sequence[tuple], n_jobs: int | None, progress: bool, title: str
) -> list[Any]:
    """As `run_jobs`, for jobs that each start with their own work, and then their model."""
    if effective_n_jobs(n_jobs) > 1:
        jobs = [(work, _one_thread(model), *rest) for work, model, *rest in jobs]
    # Backends share an array between jobs only if it is an argument of its own.
    about = replace(trials, X=np.empty((*trials.shape[:2], 0)))
    results = Parallel(n_jobs, return_as="generator", batch_size=1)(
        delayed(_run)(work, trials.X, about, job, current_flags()) for work, *job in jobs
    )
    return list(tqdm(results, title, len(jobs), leave=False, disable=not (progress and jobs)))


def _one_thread(model: BaseEstimator) -> BaseEstimator:
    return clone(model).set_params(n_jobs=1) if hasattr(model, "n_jobs") else model


def _run(
    work: Callable[..., Any], X: np.ndarray, about: Trials, job: list, flags: frozenset[str]
) -> Any:
    # BLAS rounds differently with more threads, and one spike can follow from that.
    with _TURN, one_blas_thread(), using_flags(flags):
        return work(replace(about, X=X), *job)
