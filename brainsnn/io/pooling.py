"""Hold recordings of different caps and sampling rates as one set of trials."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..space import own_positions
from ..space.electrodes import given_positions, site_position
from ..space.names import find_channels, standard_sites
from ..trials import Trials, as_trials, is_epochs
from .combining import run_numbers, same_rate, tallies
from .limits import check_size
from .preprocessing import Preprocessing


class PooledTrials(Trials):
    """Trials with the channels of several caps. A channel that a trial's cap lacks is all 0."""

    @property
    def present(self) -> np.ndarray:
        """Which channels each trial has, (n_trials, n_channels)."""
        present = np.asarray(self.X.any(axis=2))
        return present | ~present.any(axis=1, keepdims=True)


def as_pooled(X: Any) -> Trials:
    """`as_trials`, also for a list of Trials or Epochs that differ in channels or rate."""
    if not isinstance(X, list | tuple) or not X:
        return as_trials(X)
    mixed = is_epochs(X) and len({(*part.ch_names, len(part.times)) for part in X}) > 1
    return pool(list(map(as_trials, X))) if mixed or isinstance(X[0], Trials) else as_trials(X)


def pool(parts: Sequence[Trials]) -> Trials:
    """One set of trials at the rate of the part with the most channels. No two share a run."""
    if len(parts) == 1:
        return parts[0]
    fullest = max(parts, key=lambda part: part.shape[1])
    parts = [_at_rate_of(fullest, part) for part in parts]
    names, columns = _all_channels(fullest, parts)
    sizes, n_times = [len(part) for part in parts], min(part.shape[2] for part in parts)
    check_size(sum(sizes) * len(names) * n_times, "The trials")
    X = np.zeros((sum(sizes), len(names), n_times))
    for block, part, own in zip(np.split(X, np.cumsum(sizes[:-1])), parts, columns, strict=True):
        block[:, own] = part.X[..., :n_times]
    positions, given = _positions(names, parts, columns)
    kind = Trials if all(len(own) == len(names) for own in columns) else PooledTrials
    return kind(
        X,
        ch_names=fullest.ch_names and names,
        positions=positions,
        own_positions=given,
        sfreq=fullest.sfreq,
        tmin=fullest.tmin,
        runs=run_numbers(parts),
        **{name: _joined(parts, name) for name in ("y", "subjects", "sessions", "onsets")},
        **tallies(parts),
        reading=fullest.reading,
    )


def _at_rate_of(fullest: Trials, part: Trials) -> Trials:
    """Also refuses a part whose window is another."""
    rate, own = fullest.sfreq or 1, part.sfreq or fullest.sfreq or 1
    ends = [np.array([t.tmin, t.tmin + t.shape[2] / r]) for t, r in ((fullest, rate), (part, own))]
    if np.abs(ends[0] - ends[1]).max() * min(rate, own) > 1 + 1e-6:
        raise ValueError(
            "Some trials run from {:g} to {:g} s, and others from {:g} to {:g} s. Cut them all "
            "alike.".format(*ends[0], *ends[1])
        )
    if same_rate(rate, own):
        return part
    return replace(part, X=Preprocessing(resample=rate).apply(part.X, own), sfreq=rate)


def _all_channels(fullest: Trials, parts: Sequence[Trials]) -> tuple[list[str], list[list[int]]]:
    """The channels of all parts, and where among them each part's are."""
    if any(part.ch_names is None for part in parts):
        if any(part.ch_names or part.shape[1] != fullest.shape[1] for part in parts):
            raise ValueError("Recordings with different channels must all name their channels.")
        return [""] * fullest.shape[1], [list(range(fullest.shape[1]))] * len(parts)
    names, columns = list(fullest.ch_names or []), []
    for own in (part.ch_names or [] for part in parts):
        found = zip(own, find_channels(own, names), strict=True)
        names += [name for name, index in found if index is None]
        columns.append([index for index in find_channels(own, names) if index is not None])
    return names, columns


def _positions(
    names: list[str], parts: Sequence[Trials], columns: list[list[int]]
) -> tuple[np.ndarray | None, bool]:
    """Those of all channels, if each has one; and whether any came with the data."""
    given: dict[int, np.ndarray] = {}
    for part, own in zip(parts, columns, strict=True):
        column = dict(zip(part.ch_names or [], own, strict=False))
        placed = given_positions(list(column), own_positions(part))
        given |= {column[name]: place for name, place in placed.items()}
    sites = enumerate(standard_sites(names))
    places = {index: site_position(site) for index, site in sites if site} | given
    if len(places) < len(names):
        return None, False
    return np.array([places[index] for index in range(len(names))]), bool(given)


def _joined(parts: Sequence[Trials], name: str) -> Any:
    values = [getattr(part, name) for part in parts]
    if not (known := [own for own in values if own is not None]):
        return None
    if len(known) == len(values):
        return np.concatenate(values)
    if name in ("y", "subjects"):
        raise ValueError(f"Only some recordings have {'labels' if name == 'y' else 'a subject'}.")
    return None
