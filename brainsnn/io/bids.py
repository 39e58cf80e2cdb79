"""The names, sidecars and tables of events of BIDS."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..space.electrodes import given_positions
from ..space.frames import talairach_to_mni
from ..space.names import find_channels
from ..spelling import option
from ..trials import list_names
from .sources import MARKED_BAD, Span
from .tables import column_name, read_named
from .text import read_text
from .timeline import Role, Timeline

_ENTITY = re.compile(r"(?:^|_)([a-z]+)-([a-zA-Z0-9+]+)(?=[_.]|$)")
ONSET_COLUMNS = ("onset", "onset_(s)", "onset_s", "time", "time_(s)", "start")
EVENT_COLUMNS = (
    "trial_type",
    "value",
    "stim_type",
    "description",
    "event_type",
    "event",
    "label",
    "stage",
    "type",
)
_DURATIONS = ("duration", "duration_(s)", "duration_s")
_MISSING = ("", "n/a")
_ANY_SPAN = Span(sfreq=np.nan, seconds=np.inf)
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_HEAD_RADIUS = 0.095  # m
# BIDS's coordinate systems whose origin is between the ears, with x to the right or to the front.
_X_RIGHT = ("CapTrak", "ElektaNeuromag", "NeuromagElektaMEGIN", "ChietiItab")
_X_FRONT = ("CTF", "4DBti", "KitYokogawa", "EEGLAB", "EEGLAB-HJ")


def entities(name: str) -> dict[str, str]:
    """The pairs in a file's name, such as ``{"sub": "01", "task": "rest"}``."""
    return dict(_ENTITY.findall(name))


def entity(item: object, key: str) -> str | None:
    """One entity of a BIDS recording's path; None for any other file or object."""
    return entities(item.name).get(key) if is_bids(item) and isinstance(item, Path) else None


def is_bids(item: object) -> bool:
    """Whether this is a path with a BIDS name."""
    return isinstance(item, Path) and item.name.startswith("sub-")


class Sidecars:
    """The files that describe a recording: those named after it, and those that it inherits."""

    def __init__(self, recording: Path) -> None:
        self._recording = Path(os.path.abspath(recording))  # noqa: PTH100 (links are not followed)
        self._entities = entities(recording.name)
        folders = list(self._recording.parents[:4]) if is_bids(recording) else []
        subject = f"sub-{self._entities.get('sub')}"
        depth = next((i + 2 for i, folder in enumerate(folders) if folder.name == subject), 1)
        self._listings = [(folder, os.listdir(folder)) for folder in folders[:depth]]  # noqa: PTH208

    def _applying(self, ending: str, ignored: str = "") -> list[Path]:
        """From the nearest and most specific, all that have no entity which the recording lacks."""
        found = []
        for folder, names in self._listings:
            own = {
                name: entities(name)
                for name in sorted(names)
                if name == ending or (name.endswith(f"_{ending}") and name[0] != ".")
            }
            fitting = [
                name
                for name, pairs in own.items()
                if len(pairs) == name.count("_")
                and all(key == ignored or self._entities.get(key) == v for key, v in pairs.items())
            ]
            found += [folder / name for name in sorted(fitting, key=lambda n: -len(own[n]))]
        return found

    def table(self, kind: str) -> Path | None:
        """The ``kind``.tsv that applies, if any does."""
        stem = self._recording.name.removesuffix(".gz").rpartition(".")[0]
        stems = stem, re.sub(r"_(eeg|meg|bold)$", "", stem)
        beside = [self._recording.with_name(f"{own}_{kind}.tsv") for own in stems]
        return next((p for p in beside + self._applying(f"{kind}.tsv") if p.is_file()), None)

    def metadata(self) -> dict[str, Any]:
        """The recording's JSON sidecars, merged from the root down."""
        suffix = self._recording.name.partition(".")[0].rpartition("_")[2]
        merged: dict[str, Any] = {}
        for path in reversed(self._applying(f"{suffix}.json")):
            merged |= _read_json(path)
        return merged

    def reference(self) -> str | None:
        """The reference that the sidecars state."""
        stated = str(self.metadata().get("EEGReference") or "n/a").strip()
        if re.fullmatch(r"(common )?average( reference)?|CAR", stated, re.IGNORECASE):
            return "average"
        return None if stated == "n/a" else stated

    def unusable_channels(self, names: Sequence[str]) -> dict[str, str]:
        """Those of ``names`` that channels.tsv calls bad, or not EEG."""
        if (path := self.table("channels")) is None:
            return {}
        rows = read_named(path, ["name"]).to_dict("records")
        found = find_channels([row["name"] for row in rows], names)
        unlisted = [name for index, name in enumerate(names) if index not in found]
        dropped = {}
        for row, index in zip(rows, found, strict=True):
            kind, is_bad = row.get("type", "eeg").lower(), row.get("status", "").lower() == "bad"
            if index is None and is_bad and unlisted:
                raise ValueError(
                    f"{path.name} marks {row['name']!r} as bad, but the recording has no such "
                    f"channel. The table does not list {list_names(unlisted)}."
                )
            if index is not None and kind not in ("eeg", "n/a", ""):
                dropped[names[index]] = f"not EEG ({kind})"
            elif index is not None and is_bad:
                dropped[names[index]] = MARKED_BAD
        return dropped

    def montage(self) -> Any:
        """The electrodes of the first electrodes.tsv that can be laid on the head; else None."""
        systems = self._applying("coordsystem.json", ignored="space")
        for path in self._applying("electrodes.tsv", ignored="space"):
            space = entities(path.name).get("space")
            own = [system for system in systems if entities(system.name).get("space") == space]
            montage = _montage(path, _read_json(own[0]) if own else {"EEGCoordinateSystem": space})
            try:
                if montage is not None and given_positions(montage.ch_names[:1], montage):
                    return montage
            except ValueError:
                continue  # an unknown frame, with neither landmarks nor standard names
        return None


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path)))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path.name} is no JSON object: {error}.") from error


def _montage(path: Path, system: dict[str, Any]) -> Any:
    import mne

    table = read_named(path, ["name"])
    if not set("xyz") <= set(table):
        raise ValueError(f"{path.name} needs x, y and z, but has {list_names(list(table))}.")
    points = np.column_stack([_numbers(table[axis], path.name, "number") for axis in "xyz"])
    known = np.isfinite(points).all(axis=1) & points.any(axis=1)
    if not known.any():
        return None
    name = str(system.get("EEGCoordinateSystem"))
    scale = _METRES.get(str(system.get("EEGCoordinateUnits")), 0.0)
    radius = np.median(np.linalg.norm(points[known], axis=1))
    if not 0.05 < scale * radius < 0.3:  # no unit, or a unit sphere
        scale = _HEAD_RADIUS / radius
    stated = system.get("AnatomicalLandmarkCoordinates") or {}
    if system.get("AnatomicalLandmarkCoordinateSystem", name) != name:
        stated = {}
    roles = {"nas": "nasion", "nasion": "nasion", "lpa": "lpa", "rpa": "rpa"}
    marks = {roles[key.lower()]: xyz for key, xyz in stated.items() if key.lower() in roles}
    points = scale * np.vstack([points[known], *marks.values()])
    frame = "head" if name in _X_RIGHT + _X_FRONT else "unknown"
    if name in _X_FRONT:
        points = points[:, [1, 0, 2]] * [-1, 1, 1]
    elif name == "Talairach":
        frame, points = "mni_tal", talairach_to_mni(1000 * points) / 1000
    elif name.startswith(("MNI", "fsaverage")):
        frame = "mni_tal"
    places = dict(zip(table["name"][known], points, strict=False))
    landmarks = dict(zip(marks, points[known.sum() :], strict=True))
    return mne.channels.make_dig_montage(places, coord_frame=frame, **landmarks)


def read_events(
    table: pd.DataFrame, column: str | None = None, span: Span = _ANY_SPAN, name: str = "The table"
) -> Timeline:
    """The events of a table like events.tsv, whose columns may have other usual names."""
    table = table.rename(columns=lambda own: column_name(str(own))).astype(object)
    table = pd.DataFrame(
        {
            own: [str(cell).strip() for cell in table[own].where(table[own].notna(), "")]
            for own in table
        },
        dtype=str,
    )
    times = next((own for own in (*ONSET_COLUMNS, "sample") if own in table), None)
    named = [own for own in ([column_name(column)] if column else EVENT_COLUMNS) if own in table]
    columns = list_names([repr(own) for own in table], 40)
    if times is None:
        raise ValueError(f"{name} needs a column onset, in seconds, but has {columns}.")
    if not named:
        fix = "" if column else f" Name the column of events with {option('marker')}."
        raise ValueError(f"{name} has no column {column or 'trial_type'}, but {columns}.{fix}")
    filled = next((own for own in named if not table[own].isin(_MISSING).all()), named[0])
    names = table[filled].where(~table[filled].isin(_MISSING), "n/a")
    for own in {"trial_type", "value"} & set(table):  # EEGLAB's boundaries may be in either
        names = names.where(table[own] != "boundary", "boundary")
    onsets = _onsets(table[times], name, span) / (span.sfreq if times == "sample" else 1)
    lengths = next((table[own] for own in _DURATIONS if own in table), None)
    durations = np.zeros(len(table)) if lengths is None else _numbers(lengths, name)
    timeline = Timeline.from_annotations(onsets, durations, names)
    timeline.events = [
        event._replace(role=Role.ASIDE) if event.name == "n/a" else event
        for event in timeline.events
        if not (event.role is Role.BAD and np.isnan(event.onset))
    ]
    return timeline


def _onsets(column: pd.Series, name: str, span: Span) -> np.ndarray:
    """Numbers, or dates as MNE writes them, which count from 1970 if the recording has none."""
    if not len(column) or not column.str.match(r"\d{4}-\d\d-\d\d[ T]").all():
        return _numbers(column, name)
    dates = pd.to_datetime(column, format="ISO8601", utc=True)
    undated = span.start is None or dates.iloc[0].year == 1970
    origin = datetime.fromtimestamp(0, UTC) if undated else span.start
    return (dates - origin).dt.total_seconds().to_numpy() - span.first_sample / span.sfreq


def _numbers(
    column: pd.Series, name: str, what: str = "time from the start of the recording"
) -> np.ndarray:
    values = pd.to_numeric(column.str.replace(",", "."), errors="coerce").to_numpy(float)
    wrong = ~(np.abs(values) < 1e9) & ~column.str.lower().isin([*_MISSING, "nan", "na"]).to_numpy()
    if wrong.any():
        raise ValueError(
            f"{name} has {column[wrong].iloc[0]!r} in the column {column.name}, which is no {what}."
        )
    return values
