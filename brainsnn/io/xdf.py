"""XDF, in which Lab Streaming Layer's recorder saves several streams on one clock."""

from __future__ import annotations

import logging
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import numpy as np

from ..space import match_channels
from ..spelling import option
from ..trials import event_name, list_names
from . import kinds
from .clocks import Stamps, sampling_rate
from .extras import require
from .sources import MARKERS, Continuous, Request
from .timeline import Annotation, Role, Timeline
from .triggers import label_events

XdfStream = dict[str, Any]


def read_xdf(path: Path, request: Request) -> Continuous:
    """Read the stream of EEG, with the events of the marker streams or of a channel of its own."""
    streams = [stream for stream in _load(path) if len(stream["time_stamps"])]
    signal = _signal(streams, request.stream)
    values, times = signal["time_series"], signal["time_stamps"]
    described = _channels(signal)
    names = [_field(own, "label") or f"channel {i + 1}" for i, own in enumerate(described)]
    types = [_field(own, "type").lower() for own in described]
    stamps = Stamps.of(times, in_seconds=True)
    sfreq = sampling_rate(stamps, request, _rate(signal))
    gaps = np.empty(0, int) if stamps is None else stamps.gaps
    timeline = Timeline(breaks=(gaps / sfreq).tolist())
    markers = [stream for stream in streams if _is_markers(stream)]
    channels = [i for i, name in enumerate(names) if kinds.MARKER.fullmatch(name)]
    if request.marker:
        named = [stream for stream in streams if _field(stream["info"], "name") == request.marker]
        if not named and request.marker.casefold() not in map(str.casefold, names):
            raise ValueError(
                f"It has no stream or channel {request.marker!r}. The streams are "
                f"{_listed(streams)}, and the channels {list_names(names, 70)}."
            )
        markers, channels = named, [] if named else match_channels([request.marker], names).tolist()
    if request.marker is not False:
        marked = [pair for stream in markers for pair in _marks(stream)]
        samples = _samples_at(np.array([time for time, _ in marked]), times, gaps, sfreq)
        found = Timeline.from_annotations(samples / sfreq, 0 * samples, (n for _, n in marked))
        found.events = [e._replace(role=Role.ASIDE) if e.name == "0" else e for e in found.events]
        timeline = timeline.with_events(found)
        for index in channels if request.named_events or not marked else []:
            timeline.events += label_events(values[:, index], sfreq)
    dropped = {
        name: f"not EEG ({kind})"
        for name, kind in zip(names, types, strict=True)
        if kind not in ("", "eeg", "exg", "unknown") and "eeg" in types
    }
    dropped |= {names[index]: MARKERS for index in channels}
    return Continuous(
        names,
        sfreq,
        len(values),
        timeline,
        lambda indices: np.array(values[:, indices].T, float, order="C"),
        dropped,
        wired_freely=not any(_field(own, "label") for own in described),
    )


def _load(path: Path) -> list[XdfStream]:
    pyxdf = require("pyxdf", "formats", "XDF files")
    # pyxdf skips what it cannot read, and tells only its log.
    log, errors = logging.getLogger("pyxdf"), BufferingHandler(10**6)
    errors.setLevel(logging.ERROR)
    log.addHandler(errors)
    try:
        # Its own removal of jitter would smooth over losses of up to 500 samples.
        streams = pyxdf.load_xdf(path, dejitter_timestamps=False)[0]
    except (PermissionError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"It is damaged, or no XDF file ({error}).") from error
    finally:
        log.removeHandler(errors)
    if errors.buffer:
        raise ValueError(f"It is truncated or damaged: {errors.buffer[0].getMessage()}")
    return streams


def _field(node: Any, key: str) -> str:
    return str((node or {}).get(key, [""])[0] or "").strip()


def _rate(stream: XdfStream) -> float:
    return float(_field(stream["info"], "nominal_srate") or 0)


def _is_markers(stream: XdfStream) -> bool:
    kind = _field(stream["info"], "type").lower()
    if kind.startswith(("marker", "event", "trigger")) or isinstance(stream["time_series"], list):
        return True
    return not _rate(stream) and kind != "eeg" and stream["time_series"].shape[1] == 1


def _listed(streams: list[XdfStream]) -> str:
    return list_names(
        [f"{_field(s['info'], 'name')!r} ({_field(s['info'], 'type')})" for s in streams], 30
    )


def _signal(streams: list[XdfStream], name: str | None) -> XdfStream:
    signals = [stream for stream in streams if not _is_markers(stream)]
    key, wanted = ("type", "eeg") if name is None else ("name", name.casefold())
    found = [stream for stream in signals if _field(stream["info"], key).casefold() == wanted]
    found = found or (signals if name is None else [])
    if len(found) != 1:
        what = "stream of EEG" if name is None else f"signal named {name!r}"
        fix = f" Choose one with {option('stream')}." if found and name is None else ""
        raise ValueError(
            f"This XDF file has {len(found) or 'no'} {what}{'s' * (len(found) > 1 and not fix)}. "
            f"Its streams with samples are {_listed(streams)}.{fix}"
        )
    return found[0]


def _channels(stream: XdfStream) -> list[Any]:
    n_channels = int(_field(stream["info"], "channel_count"))
    try:
        described = list(stream["info"]["desc"][0]["channels"][0]["channel"])
    except (KeyError, IndexError, TypeError):
        described = []
    return described if len(described) == n_channels else [None] * n_channels


def _marks(stream: XdfStream) -> list[tuple[float, str]]:
    """The time and name of each marker."""
    times, values = stream["time_stamps"], stream["time_series"]
    if isinstance(values, list):
        return [(time, row[0]) for time, row in zip(times, values, strict=True) if row[0].strip()]
    if _rate(stream):  # a trigger channel, sent as a stream of its own
        held: list[Annotation] = label_events(values[:, 0], 1.0)
        return [(times[round(event.onset)], event.name) for event in held if event.name != "0"]
    if values.shape[1] > 1:  # a channel for each event
        names = [_field(own, "label") or str(i + 1) for i, own in enumerate(_channels(stream))]
        return [(times[row], names[column]) for row, column in np.argwhere(values)]
    return [(time, event_name(value)) for time, value in zip(times, values[:, 0], strict=True)]


def _samples_at(marks: np.ndarray, times: np.ndarray, gaps: np.ndarray, sfreq: float) -> np.ndarray:
    """The sample at each time, by a line through the stamps of each unbroken stretch.

    A time within a gap gives NaN, since the signal at its event is missing.
    """
    samples = np.full(len(marks), np.nan)
    for rows in np.split(np.arange(len(times)), gaps):
        own = times[rows] - times[rows[0]]
        step, start = np.polyfit(rows - rows[0], own, 1) if len(rows) > sfreq else (1 / sfreq, 0)
        at = np.rint((marks - times[rows[0]] - start) / step) + rows[0]
        inside = ((at >= rows[0]) | (rows[0] == 0)) & (
            (at <= rows[-1]) | (rows[-1] == len(times) - 1)
        )
        samples[inside] = at[inside]
    return samples
