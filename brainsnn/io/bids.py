"""The tables that BIDS keeps beside a recording."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from ..spelling import option
from ..trials import list_names
from .events import Timeline
from .tables import open_text


def sidecar(recording: Path, kind: str) -> Path | None:
    """The ``kind``.tsv that belongs to a recording, if there is one."""
    stem = recording.name.removesuffix(".gz").rpartition(".")[0]
    stems = [stem, stem.rpartition("_")[0]] if stem.endswith(("_eeg", "_bold")) else [stem]
    paths = (recording.with_name(f"{stem}_{kind}.tsv") for stem in stems)
    return next((path for path in paths if path.is_file()), None)


def read_named(path: Path) -> pd.DataFrame:
    with open_text(path) as file:
        try:
            table = pd.read_csv(
                file,
                sep="," if path.suffix.lower() == ".csv" else "\t",
                dtype=str,
                keep_default_na=False,
                index_col=False,
            )
        except pd.errors.EmptyDataError as error:
            raise ValueError(f"{path.name} is empty.") from error
    return table.rename(columns=_column_name)


def _column_name(name: str) -> str:
    return "_".join(name.lower().split())


def read_events(source: Path | pd.DataFrame, column: str | None = None) -> Timeline:
    """The events of a table with ``onset`` in seconds, named by ``trial_type`` or ``value``."""
    table, name = (
        (read_named(source), source.name) if isinstance(source, Path) else (source, "The table")
    )
    table = table.fillna("").astype(str).map(str.strip).replace("n/a", "")
    named = [
        c
        for c in ([column, _column_name(column)] if column else ["trial_type", "value"])
        if c in table
    ]
    if "onset" not in table or not named:
        raise ValueError(
            f"{name} needs tab-separated columns onset and {column or 'trial_type'}, but has "
            f"{list_names([repr(c) for c in table])}. Name another column of events with "
            f"{option('marker')}."
        )
    column = next((c for c in named if (table[c] != "").any()), named[0])
    table = table[table[column] != ""]
    onsets = pd.to_numeric(table["onset"].str.replace(",", "."), errors="coerce")
    if (wrong := ~(onsets.abs() < 1e9)).any():
        raise ValueError(f"{name} has the onset {table['onset'][wrong].iloc[0]!r}, not seconds.")
    durations = table.get("duration", table["onset"].str[:0]).str.replace(",", ".")
    durations = pd.to_numeric(durations, errors="coerce").fillna(0)
    return Timeline.from_annotations(
        onsets.to_numpy(float), durations.to_numpy(float), table[column]
    )


def unusable_in_sidecar(recording: Path) -> dict[str, str]:
    """The channels that the recording's channels.tsv calls bad, or not EEG."""
    path = sidecar(recording, "channels")
    dropped = {}
    for row in read_named(path).to_dict("records") if path else []:
        kind = str(row.get("type", "eeg")).strip().lower()
        if kind not in ("eeg", "n/a", ""):
            dropped[row.get("name", "")] = f"not EEG ({kind})"
        elif str(row.get("status")).strip().lower() == "bad":
            dropped[row.get("name", "")] = "marked bad"
    return dropped
