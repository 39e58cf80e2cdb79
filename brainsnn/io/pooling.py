"""Hold recordings of different caps and sampling rates as one set of trials."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..scoring.repeats import some_channels
from ..scoring.timeline import numbered
from ..space import own_positions
from ..space.electrodes import given_positions, site_position
from ..space.names import find_channels, standard_sites
from ..trials import Trials, as_trials, code_table, is_epochs
from .combining import same_rate
from .limits import check_size
from .paths import EACH_FILE, event_files_of, list_inputs
from .preprocessing import Preprocessing
from .reading import read_trials


class PooledTrials(Trials):
    """Trials with the channels of several caps. A channel that a trial's cap lacks is all 0."""

    @property
    def present(self) -> np.ndarray:
        """Which channels each trial has, (n_trials, n_channels)."""
        present = np.asarray(self.X.any(axis=2))
        return present | ~present.any(axis=1, keepdims=True)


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
    runs = [np.zeros(len(part)) if part.runs is None else numbered(part.runs) for part in parts]
    positions, given = _positions(names, parts, columns)
    kind = Trials if all(len(own) == len(names) for own in columns) else PooledTrials
    return kind(
        X,
        ch_names=fullest.ch_names and names,
        positions=positions,
        own_positions=given,
        sfreq=fullest.sfreq,
        tmin=fullest.tmin,
        runs=numbered(np.repeat(np.arange(len(parts)), sizes), np.concatenate(runs)),
        **{name: _joined(parts, name) for name in ("y", "subjects", "sessions", "onsets")},
        dropped={name: why for part in parts for name, why in part.dropped.items()},
        rejected=dict(sum((Counter(part.rejected) for part in parts), Counter())),
        skipped=dict(sum((Counter(part.skipped) for part in parts), Counter())),
        event_id=code_table(pair for part in parts for pair in (part.event_id or {}).items()),
        reference=fullest.reference if len({part.reference for part in parts}) == 1 else None,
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


def read_pooled(paths: Any, **options: Any) -> Trials:
    """`read_trials` for files that may differ in their channels and sampling rates."""
    try:
        return read_trials(paths, **options)
    except ValueError as error:
        if error.__cause__ is not None:  # the fault of one file
            raise
        refusal = error
    subjects, chosen = options.pop("subjects", None), map(options.get, ("task", "session"))
    files = list_inputs(paths, subjects, *chosen)
    event_files = event_files_of(options.pop("event_file", None), len(files))
    # One file may lack some of the events.
    all_events = options.get("all_events", True)
    options["all_events"] = all_events and options.get("events") is None

    def read(index: int, **own: Any) -> Trials:
        own |= {"subjects": files[index][1], "event_file": event_files[index]}
        return read_trials(files[index][0], **options | own)

    parts = [read(index) for index in range(len(files))]
    fullest = max(parts, key=lambda part: part.shape[1])
    alike = [same_rate(part.sfreq, fullest.sfreq) for part in parts]
    # A whole recording resamples more exactly than its trials do.
    parts = [part if alike[i] else read(i, resample=fullest.sfreq) for i, part in enumerate(parts)]
    pooled = pool(parts)
    asked = ((pooled.reading or {}).get("events") or {}).values() if all_events else ()
    absent = not options.get("labels") and not np.isin(list(asked), np.asarray(pooled.y)).all()
    if absent or (all(alike) and not isinstance(pooled, PooledTrials)):
        raise refusal
    if isinstance(subjects, str) and subjects == EACH_FILE:
        pooled.reading = (pooled.reading or {}) | {"subjects": EACH_FILE}
    return pooled
