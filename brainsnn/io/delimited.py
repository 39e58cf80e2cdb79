"""A continuous recording as a text table: one row per sample, with a column of markers."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..space import match_channels
from ..space.names import standard_sites
from ..spelling import option
from ..trials import event_name, list_names
from . import kinds
from .clocks import Stamps, counter_gaps, sampling_rate
from .headsets import Export, recognise
from .sources import MARKERS, Continuous, Request
from .tables import TextTable, read_table
from .timeline import Annotation, Role, Timeline
from .triggers import label_events

_TIME_OF_DAY = r"(?:(\d+):|(?=\d+:\d+[.,]))(\d+):(\d+(?:[.,]\d+)?)"


def read_delimited(path: Path, request: Request) -> Continuous:
    """Read a table of channels, perhaps with columns of markers, times and sample numbers."""
    table = read_table(path)
    export = recognise(table)
    if export.names is None and request.marker is None:
        raise ValueError(
            "It has no header. Add a first line that names the columns, or give the number of "
            f"the marker column with {option('marker')}. For a NeuCube data set, give the folder."
        )
    names = export.names or [f"column {i + 1}" for i in range(len(table.columns))]
    column = _marker_column(table, names, request, export)
    dropped = {
        name: kinds.not_signal(name) or "not EEG (state of the device)"
        for name in names
        if not re.fullmatch(export.signal, name, re.IGNORECASE)
    }
    if column is not None:
        dropped[names[column]] = MARKERS
    table = replace(table, header=names)
    empty, lost = _rows_without_signal(table, names, dropped)
    sampled = ~(empty | lost)
    samples = table if sampled.all() else table.rows(sampled)
    stamps = _stamps(samples, names) if export.dated else None
    sfreq = sampling_rate(stamps, request, export.sfreq, export.usual_rates)
    gaps = [] if stamps is None else stamps.gaps.tolist()
    for name, values in zip(names, samples.columns, strict=True):
        if kinds.COUNTER.fullmatch(name) and values.dtype.kind != "O":
            gaps += counter_gaps(values).tolist()
    events = [] if column is None else label_events(samples.columns[column], sfreq)
    for number, row in enumerate(np.flatnonzero(~sampled)):
        cell = np.nan if column is None else table.columns[column][row]
        if not pd.isna(cell) and event_name(cell) != "0":
            events.append(Annotation((row - number) / sfreq, 0.0, event_name(cell)))
        elif stamps is None:
            gaps.append(row - number)  # nothing shows that it was no sample
    gaps += sampled.cumsum()[lost].tolist()
    if pattern := export.asides:
        events = [e._replace(role=Role.ASIDE) if re.match(pattern, e.name) else e for e in events]
    if export.validity:
        flags = label_events(samples.columns[names.index(export.validity)], sfreq)
        events += [e._replace(name="invalid", role=Role.BAD) for e in flags if e.name == "0"]
    return Continuous(
        names,
        sfreq,
        len(samples.lines),
        Timeline(events, [row / sfreq for row in gaps]),
        samples.numbers,
        dropped,
        fixed_names=export.fixed_names,
        wired_freely=export.wired_freely,
    )


def _rows_without_signal(
    table: TextTable, names: list[str], dropped: dict[str, str]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that hold only a marker or another sensor's reading, and those of lost samples."""
    signals = [i for i, name in enumerate(names) if not (name in dropped or kinds.not_signal(name))]
    sites = standard_sites(names)
    signals = [index for index in signals if sites[index]] or signals
    empty = np.full(len(table.lines), bool(signals))
    lost = empty.copy()
    for column in (table.columns[index] for index in signals):
        empty &= pd.isna(column)
        lost &= column.dtype.kind == "O" and pd.Series(column).isin(["NaN", "nan"]).to_numpy()
    if (empty | lost).all():
        raise ValueError(f"Its columns {list_names([names[i] for i in signals])} are empty.")
    return empty, lost


def _marker_column(
    table: TextTable, names: list[str], request: Request, export: Export
) -> int | None:
    marker = export.marker if request.marker is None else request.marker
    if marker is False:
        return None
    if marker and table.header is None and marker.isdecimal() and 0 < int(marker) <= len(names):
        return int(marker) - 1
    if marker:
        return int(match_channels([marker], names)[0])
    named = [index for index, name in enumerate(names) if kinds.MARKER.fullmatch(name)]
    if len(named) > 1:
        timelines = (Timeline(label_events(table.columns[index], 1.0)) for index in named)
        named = [i for i, own in zip(named, timelines, strict=True) if own.names] or named[:1]
    if len(named) > 1:
        raise ValueError(
            f"It has the marker columns {list_names([names[index] for index in named])}. "
            f"Name the column of events with {option('marker')}."
        )
    return named[0] if named else None


def _stamps(table: TextTable, names: list[str]) -> Stamps | None:
    """What the first time column that advances shows."""
    for index, name in enumerate(names):
        if not kinds.TIME.fullmatch(name):
            continue
        column = table.columns[index]
        if column.dtype.kind == "O" and ":" in str(column[0]):
            times, in_seconds = _clock_seconds(pd.Series(column, dtype=str)), True
        else:
            times, in_seconds = _counted_seconds(table.numbers([index])[0], name)
        if np.isfinite(times).all() and (stamps := Stamps.of(times, in_seconds)):
            return stamps
    return None


def _counted_seconds(times: np.ndarray, name: str) -> tuple[np.ndarray, bool]:
    """Numbers in seconds if the column's name, or their size as a Unix time, gives the unit."""
    for unit in (1, 1e3, 1e6, 1e9):
        if 1e9 < times[0] / unit < 4e9:
            return times / unit, unit > 1
    if re.search(r"[ _(\[]ms", name):
        return times / 1000, True
    return times, False


def _clock_seconds(column: pd.Series) -> np.ndarray:
    """Dates or times of day in seconds; NaN where a cell is neither."""
    dates = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    if dates.notna().all():
        return (dates - dates.iloc[0]).dt.total_seconds().to_numpy()
    # A spreadsheet writes the date in its own way, or leaves out all but minutes and seconds.
    fields = column.str.extract(_TIME_OF_DAY).replace(",", ".", regex=True).astype(float)
    hours, minutes, seconds = fields.to_numpy().T
    period = 3600 if np.isnan(hours).all() else 12 * 3600
    return np.unwrap(3600 * np.nan_to_num(hours) + 60 * minutes + seconds, period=period)
