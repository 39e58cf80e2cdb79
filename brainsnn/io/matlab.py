"""Arrays in a MATLAB file: trials, or a continuous signal with its events."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..spelling import option
from ..trials import Trials, event_name, list_names
from .arrays import trials_of
from .extras import require
from .limits import check_size
from .sources import Continuous, Request, Source
from .timeline import Annotation, Role, Timeline
from .triggers import label_events

# The names that labs give each variable, in lower case.
_SIGNAL = ("x", "data", "eeg", "signal", "signals", "trials", "epochs", "trial")
_LABELS = ("y", "labels", "label", "trialinfo", "marker", "markers", "trigger", "trig", "stim")
_RATE = ("sfreq", "fs", "srate", "fsample", "sampling_rate", "samplingrate")
_NAMES = ("ch_names", "channels", "channel_names", "chanlocs", "clab", "chnames")
_ONSETS = ("trial", "pos", "onsets")


def is_hdf5(path: Path) -> bool:
    """Whether MATLAB saved the file in its version 7.3."""
    with path.open("rb") as file:
        return file.read(10) == b"MATLAB 7.3"


def read_matlab(path: Path, request: Request) -> Source:
    """Read variables by their usual names, at the top of the file or in its one struct."""
    parts = _records(_load(path))
    if len(parts) > 1 and all(np.ndim(_find(part, _SIGNAL)) == 2 for part in parts):
        return _continuous(parts, request)
    if len(parts) > 1:
        raise ValueError(f"It has {len(parts)} structs with signals. Save one in each file.")
    found = parts[0]
    if "fsample" in found and "trial" in found:
        return _fieldtrip(found)
    X = _find(found, _SIGNAL)
    return _continuous(parts, request) if np.ndim(X) == 2 else _trials(found, X)


def _load(path: Path) -> dict[str, Any]:
    check_size(path.stat().st_size / 8, "The file")
    if is_hdf5(path):
        read, options = require("pymatreader", "formats", "MATLAB 7.3 files").read_mat, {}
    else:
        from scipy.io import loadmat

        read, options = loadmat, {"simplify_cells": True}
    try:
        return read(path, **options)
    except (PermissionError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"It is truncated, damaged or no MATLAB file ({error}).") from error


def _records(variables: dict[str, Any]) -> list[dict[str, Any]]:
    """The variables that lie beside a signal, by lower-case name; one dict for each run."""

    def search(node: Any) -> list[dict[str, Any]]:
        if isinstance(node, list):
            return [record for item in node for record in search(item)]
        if not isinstance(node, dict):
            return []
        own = {name.lower(): value for name, value in node.items()}
        if np.ndim(_find(own, _SIGNAL)) > 1 or {"fsample", "trial"} <= set(own):
            return [own]
        return [own | record for value in own.values() for record in search(value)]

    if not (records := search(variables)):
        held = list_names([name for name in variables if not name.startswith("__")], 30)
        raise ValueError(
            f"This MATLAB file has no array named {list_names(['X', *_SIGNAL[1:4]])}, but {held}. "
            "Save the signal as X, with its labels as y and its rate as sfreq."
        )
    return records


def _find(variables: dict[str, Any], names: Sequence[str]) -> Any:
    """The first variable of these names that is no struct."""
    for value in (variables[name] for name in names if name in variables):
        is_cell = isinstance(value, list) or getattr(value, "dtype", None) == "O"
        if is_cell and all(isinstance(item, str | int | float) for item in value):
            return np.array(list(value))
        if not is_cell and not isinstance(value, dict):
            return np.asarray(value)
    return None


def _channel_names(variables: dict[str, Any]) -> list[str] | None:
    places = variables.get("chanlocs")  # EEGLAB's struct
    if isinstance(places, list) and all(isinstance(place, dict) for place in places):
        places = {"labels": [place.get("labels") for place in places]}
    names = _find(places, ["labels"]) if isinstance(places, dict) else _find(variables, _NAMES)
    if names is None or names.dtype.kind != "U" or not names.size:
        return None
    return [name.strip() for name in names.ravel().tolist()]


def _labels(variables: dict[str, Any], names: Sequence[str] = _LABELS) -> np.ndarray | None:
    labels = _find(variables, names)
    if labels is None:
        return None
    if labels.dtype.kind == "U":
        return np.char.strip(np.atleast_1d(labels))  # a matrix of characters is padded
    whole = np.isfinite(labels).all() and (labels % 1 == 0).all()
    return np.atleast_1d(labels.astype(int) if whole else labels)


def _trials(variables: dict[str, Any], X: np.ndarray) -> Trials:
    y, names = _labels(variables), _channel_names(variables)
    if "pnts" in variables:
        raise ValueError("It holds EEGLAB's epochs. Save them as a .set file, with pop_saveset.")
    found = {"X": X.transpose(_axes(X.shape, y, names)), "y": y, "ch_names": names}
    found["sfreq"] = _find(variables, _RATE)
    for name in ("tmin", "positions", "run", "runs", "subject", "subjects"):
        found[name] = _find(variables, [name])
    return trials_of({name: np.asarray(v) for name, v in found.items() if v is not None})


def _axes(shape: tuple[int, ...], y: np.ndarray | None, names: list[str] | None) -> list[int]:
    """Which axes are trials, channels and times, as far as the labels and names tell."""
    if len(shape) != 3:
        raise ValueError(f"Its signal must have two or three dimensions, but has shape {shape}.")
    orders = [
        [trials, channels, 3 - trials - channels]
        for trials in range(3)
        for channels in range(3)
        if trials != channels
        and (y is None or shape[trials] == len(y))
        and (names is None or shape[channels] == len(names))
    ]
    if len(orders) > 1:  # a trial has far more samples than there are channels
        orders = [own for own in orders if shape[own[2]] >= 2 * shape[own[1]]] or orders
    if len(orders) != 1 and [0, 1, 2] not in orders[: y is not None or names is not None]:
        counts = f"{0 if y is None else len(y)} labels and {len(names or [])} channel names"
        raise ValueError(
            f"Its {counts} do not tell the axes of its signal, of shape {shape}. Save one label "
            "for each trial as y, and a name for each channel as ch_names."
        )
    return orders[0]


def _fieldtrip(variables: dict[str, Any]) -> Source:
    trials = variables["trial"]
    names = np.atleast_1d(_find(variables, ["label"]))
    if isinstance(trials, np.ndarray) and trials.dtype != "O" and trials.ndim == 2:
        return _continuous([{"x": trials, "fs": variables["fsample"], "clab": names}], Request())
    if len({np.shape(trial) for trial in trials}) > 1:
        raise ValueError("Its trials differ in length. Cut them alike with ft_redefinetrial.")
    found = {"X": np.stack(list(trials)), "ch_names": names, "sfreq": variables["fsample"]}
    if "time" in variables:
        found["tmin"] = np.ravel(variables["time"][0])[0]
    if (info := _labels(variables, ["trialinfo"])) is not None:
        found["y"] = _labels({"y": info.reshape(len(info), -1)[:, 0]})
    return trials_of({name: np.asarray(value) for name, value in found.items()})


def _continuous(runs: list[dict[str, Any]], request: Request) -> Continuous:
    """Runs laid end to end, with a break between them."""
    rates = {float(rate) for run in runs if (rate := _find(run, _RATE)) is not None}
    sfreq = rates.pop() if rates else request.sfreq or request.usual_sfreq
    if rates or not sfreq:
        raise ValueError(
            "Its runs differ in sampling rate. Save one in each file."
            if rates
            else f"It states no sampling rate. Give it in Hz with {option('sfreq')}."
        )
    names, signals, timeline, start = _channel_names(runs[0]), [], Timeline(), 0.0
    for run in runs:
        signal = _find(run, _SIGNAL)
        n_channels = len(names) if names and len(names) in signal.shape else min(signal.shape)
        signals.append(signal if len(signal) == n_channels else signal.T)
        events = _events(run, signals[-1].shape[1], sfreq, request)
        timeline.events += [event._replace(onset=event.onset + start) for event in events.events]
        timeline.breaks += [start, *(start + at for at in events.breaks)]
        start += signals[-1].shape[1] / sfreq
    if len({len(signal) for signal in signals} | {len(names or signals[0])}) > 1:
        raise ValueError("Its signals and channel names differ in their number of channels.")
    return Continuous(
        names or [f"channel {index + 1}" for index in range(len(signals[0]))],
        sfreq,
        sum(signal.shape[1] for signal in signals),
        timeline,
        lambda indices: np.concatenate([own[indices] for own in signals], axis=1, dtype=float),
        wired_freely=names is None,
    )


def _events(run: dict[str, Any], n_times: int, sfreq: float, request: Request) -> Timeline:
    """From a code for each sample, or from labels at sample numbers, which count from 1."""
    if request.marker is False:
        return Timeline()
    labels = _labels(run, [request.marker.lower()] if request.marker else _LABELS)
    if labels is None and request.marker:
        raise ValueError(f"It has no variable {request.marker!r}, but {list_names(list(run), 30)}.")
    if labels is not None and labels.shape == (n_times,):
        return Timeline(label_events(labels, sfreq))
    onsets = _labels(run, _ONSETS)
    if "pnts" in run and isinstance(listed := run.get("event"), list | dict):  # EEGLAB's struct
        table = (
            listed if isinstance(listed, dict) else {k: [e[k] for e in listed] for k in listed[0]}
        )
        onsets, labels = np.ravel(table["latency"]), np.ravel(table["type"])
    if labels is None or onsets is None:
        return Timeline()
    if labels.shape != onsets.shape:
        raise ValueError(f"It has {labels.size} labels for {onsets.size} onsets.")
    names = map(event_name, labels.tolist())
    timeline = Timeline.from_annotations((onsets - 1) / sfreq, 0 * onsets, names)
    flags = _labels(run, ["artifacts"])  # the BNCI Horizon sets flag whole trials
    for onset in onsets[flags != 0] if flags is not None and flags.shape == onsets.shape else []:
        end = min(onsets[onsets > onset], default=n_times)
        timeline.events.append(
            Annotation((onset - 1) / sfreq, (end - onset) / sfreq, "bad", Role.BAD)
        )
    return timeline
