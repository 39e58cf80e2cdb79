"""Check a simulator's options, and turn them into what a run needs."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import brian2 as b2
import numpy as np
from brian2.core.variables import ArrayVariable

from .symbols import whole

_QUIET_SECONDS = 3
_MOST_THREADS = 1024


def own_variables(group: Any) -> dict[str, Any]:
    """The variables that a user can set, and that belong to this group or to its whole."""
    return {
        name: variable
        for name, variable in group.variables.items()
        if isinstance(variable, ArrayVariable)
        and not (variable.read_only or name.startswith("_") or name == "delay")
        and variable.owner.id == whole(group).id
    }


def is_pair(key: Any) -> bool:
    is_two = isinstance(key, tuple | list) and len(key) == 2
    return is_two and isinstance(key[0], b2.Group) and isinstance(key[1], str)


def named_variable(pair: Any, option: str) -> Any:
    if not is_pair(pair):
        raise TypeError(f"{option} must list pairs such as (synapses, 'w'), got {pair!r}.")
    group, name = pair
    if name not in (choices := own_variables(group)):
        raise ValueError(
            f"{option} names {name!r} of {group.name!r}, whose own variables are {sorted(choices)}."
        )
    if option == "carry" and whole(group) is not group:
        raise ValueError(f"carry takes whole groups, got the subgroup {group.name!r}.")
    return choices[name]


def probe(group: Any, name: str, chosen: Any) -> b2.StateMonitor:
    if name not in group.variables or name in ("t", "N"):
        raise ValueError(f"{group.name!r} has no variable {name!r} to record.")
    if chosen is not True:
        chosen = np.atleast_1d(chosen)
        if (
            chosen.ndim > 1
            or chosen.dtype.kind not in "iu"
            or np.any((chosen < 0) | (chosen >= len(group)))
        ):
            raise ValueError(
                f"states[{name!r}] must be True or indices below {len(group)}, got {chosen}."
            )
    return b2.StateMonitor(group, name, record=chosen, name="statemonitor_of_simulator*")


def count_threads(n_jobs: int | None) -> int:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a whole number other than 0, or None, got {n_jobs!r}.")
    if n_jobs is not None and n_jobs > 0:
        return min(n_jobs, _MOST_THREADS)
    import joblib

    # Threads run here, so a cluster's size (as on Dask) must not set their number.
    if n_jobs is None:
        return min(joblib.effective_n_jobs(None), joblib.cpu_count())
    return max(joblib.cpu_count() + 1 + n_jobs, 1)


def trial_seeds(seed: Any, n_trials: int) -> np.ndarray:
    if seed is None or isinstance(seed, int | np.integer):
        if seed is not None and int(seed) < 0:
            raise ValueError(f"seed must not be negative, got {seed}.")
        return np.random.SeedSequence(seed).generate_state(n_trials, np.uint64)
    if np.shape(seed) != (n_trials,) or not all(isinstance(each, Integral) for each in seed):
        raise ValueError(
            f"seed must be one integer, or one for each of {n_trials} trials, got {seed!r}."
        )
    return np.array([int(each) % 2**64 for each in seed], np.uint64)


@contextmanager
def reporter(progress: Any, n_trials: int) -> Iterator[Callable[[float], None]]:
    if callable(progress):
        yield progress
        return
    wait = _QUIET_SECONDS if progress is None else 0 if progress else np.inf
    shown_from = time.monotonic() + wait
    bars: list[Any] = []

    def report(done: float) -> None:
        if not bars and time.monotonic() >= shown_from:
            from tqdm import tqdm

            bars.append(tqdm(total=n_trials, initial=int(done), unit="trial", leave=bool(progress)))
        for bar in bars:
            bar.update(int(done) - bar.n)

    try:
        yield report
    finally:
        for bar in bars:
            bar.close()
