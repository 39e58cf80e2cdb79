"""A continuous recording as a text table: one row per sample, with a column of markers."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ..space import match_channels
from ..spelling import option
from ..trials import list_names
from .events import Timeline, event_name
from .sources import Continuous
from .tables import Table, read_table

_MARKER = re.compile(
    r"(marker|event|trigger|stim(ulus)?|label|class|annotation)s?([ _]?(\d+|id|code|value))?", re.I
)
_TIME = re.compile(r"(\w+[ _])?time[ _]?(stamp)?s?([ _]*[(\[]?(m?s|sec|seconds)[)\]]?)?|t", re.I)
_COUNTER = re.compile(r"(sample[ _]?)?(index|number|counter)|samples?", re.I)
_NO_EVENT = {"", "0", "nan", "n/a", "na"}
_USUAL_RATES = (125, 128, 160, 200, 220, 250, 256, 300, 500, 512, 1000, 1024, 2000, 2048)
_SLOWEST = 20.0  # Hz; a lower rate more likely means that the times are not in seconds


def read_delimited(path: Path, sfreq: float | None, marker: str | None) -> Continuous:
    """Read a table whose header names the channels, a marker column and perhaps a time column."""
    table = read_table(path)
    if table.header is None:
        raise ValueError(
            "It has no header. Add a first line that names the channels and the marker column. "
            "For a NeuCube data set, give the folder."
        )
    names = table.header
    column = _marker_column(table, names, marker)
    clocks = [index for index, name in enumerate(names) if _TIME.fullmatch(name)]
    times = _seconds(table, clocks[0], names[clocks[0]]) if clocks else None
    sfreq, gaps = _rate(times, sfreq)
    starts, events = _marked_rows(table.cells.iloc[:, column])
    dropped = {name: "time" for name in names if _TIME.fullmatch(name) or _COUNTER.fullmatch(name)}
    dropped |= {
        name: "markers" for name in names if _MARKER.fullmatch(name) or name == names[column]
    }
    timeline = Timeline(starts / sfreq, events, breaks=list(gaps / sfreq))
    return Continuous(names, sfreq, len(table.cells), timeline, table.numbers, dropped)


def _marked_rows(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """The rows at which a marker starts, and its name. It may be held over several rows."""
    codes, values = pd.factorize(column)
    names = np.array([*map(event_name, values), ""])  # an empty cell has the code -1
    codes = np.unique(names, return_inverse=True)[1][codes]
    names = np.unique(names)
    changes = np.flatnonzero(np.diff(codes, prepend=-1))
    starts = changes[np.array([name.lower() not in _NO_EVENT for name in names])[codes[changes]]]
    return starts, names[codes[starts]].tolist()


def _marker_column(table: Table, names: list[str], marker: str | None) -> int:
    if marker is not None:
        return int(match_channels([marker], names)[0])
    named = [index for index, name in enumerate(names) if _MARKER.fullmatch(name)]
    used = [index for index in named if _marked_rows(table.cells.iloc[:, index])[1]] or named[:1]
    if len(used) != 1:
        raise ValueError(
            f"It has {len(used) or 'no'} marker columns among {list_names(names, 70)}. "
            f"Name the column of events with {option('marker')}."
        )
    return used[0]


def _seconds(table: Table, index: int, name: str) -> np.ndarray | None:
    """A time column in seconds; None if it holds neither numbers nor ISO dates."""
    column = table.cells.iloc[:, index]
    if column.dtype.kind not in "iuf" and ":" in str(column.iloc[0]):
        dates = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
        return None if dates.isna().any() else (dates - dates.iloc[0]).dt.total_seconds().to_numpy()
    return table.numbers([index])[0] / (1000 if re.search(r"[ _(\[]ms", name) else 1)


def _nominal(rate: float) -> float:
    """The rate that a device means, since no clock keeps it exactly."""
    usual = min(_USUAL_RATES, key=lambda usual: abs(usual - rate))
    if abs(usual / rate - 1) < 0.005:
        return float(usual)
    return float(round(rate)) if abs(round(rate) / rate - 1) < 0.002 else round(rate, 3)


def _rate(times: np.ndarray | None, sfreq: float | None) -> tuple[float, np.ndarray]:
    """The sampling rate, and the rows before which samples are missing."""
    gaps, rate = np.empty(0, dtype=int), None
    if times is not None and len(times) > 1 and times[-1] < times[0]:
        raise ValueError("Its times run backwards. Sort the rows by time, earliest first.")
    if times is not None and len(times) > 1 and times[-1] > times[0]:
        steps = np.diff(times)
        # Headsets date samples in packets, so only a step far above the usual ones is a gap.
        usual = np.quantile(np.abs(steps[steps != 0]), 0.99, method="lower")
        regular = np.abs(steps) <= (1.6 if np.median(steps) > 0.7 * usual else 4) * usual
        gaps = np.flatnonzero(~regular) + 1
        elapsed = np.r_[0, steps[regular].cumsum()]
        rate = float(1 / np.polyfit(np.arange(len(elapsed)), elapsed, 1)[0])
    if sfreq is None:
        if rate is None or not _SLOWEST <= rate < np.inf:
            found = (
                "has no usable time column"
                if rate is None
                else f"has {rate:g} rows per unit of time"
            )
            raise ValueError(f"It {found}. Give the sampling rate in Hz with {option('sfreq')}.")
        return _nominal(rate), gaps
    # The times may count seconds, ms, µs, ns or samples.
    if rate and all(abs(rate * unit / sfreq - 1) > 0.02 for unit in (1, 1e3, 1e6, 1e9, sfreq)):
        return _rate(times, None)
    return float(sfreq), gaps
