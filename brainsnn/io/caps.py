"""Take pooled trials apart again: by cap, or down to the channels that all caps have."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..scoring.repeats import some_channels
from ..trials import Trials
from .pooling import PooledTrials


def with_channels(trials: Trials, channels: np.ndarray) -> Trials:
    """The trials with only the channels of these numbers."""
    names = trials.ch_names and [trials.ch_names[index] for index in channels]
    positions = None if trials.positions is None else trials.positions[channels]
    return replace(trials, X=trials.X[:, channels], ch_names=names, positions=positions)


def by_cap(trials: Trials) -> list[Trials]:
    """The trials in their order, in parts that each have only their own channels."""
    if not isinstance(trials, PooledTrials):
        return [trials]
    present, plain = trials.present, Trials(**vars(trials))
    changes = np.flatnonzero((present[1:] != present[:-1]).any(axis=1)) + 1
    bounds = pairwise([0, *changes, len(trials)])
    return [with_channels(plain[a:b], np.flatnonzero(present[a])) for a, b in bounds]


def for_model(trials: Trials) -> Trials | list[Trials]:
    """The trials as an estimator takes them."""
    return by_cap(trials) if isinstance(trials, PooledTrials) else trials


def shared_channels(trials: Trials) -> np.ndarray:
    """The numbers of the channels that every trial has."""
    if isinstance(trials, PooledTrials):
        return np.flatnonzero(trials.present.all(axis=0))
    return np.arange(trials.shape[1])


def few_channels(trials: Trials, n: int = 8) -> Trials:
    """With ``n`` channels that hold a signal whatever the cap, by which to find repeats."""
    shared = shared_channels(trials)
    signals = [trials.X[:, shared]] if len(shared) > 2 else [part.X for part in by_cap(trials)]
    few = [some_channels(X, n) for X in signals]
    X = np.concatenate([own[:, np.arange(n) * own.shape[1] // n] for own in few])
    return replace(Trials(**vars(trials)), X=X, ch_names=None, positions=None)


def for_design(trials: Trials) -> Trials:
    """The trials as `Design.of` must see them, which could take channels of 0 for copies."""
    return few_channels(trials) if isinstance(trials, PooledTrials) else trials
