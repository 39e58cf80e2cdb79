"""Events that are kept apart from their recording: a table, a hypnogram or MNE's own files."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import edf
from .bids import EVENT_COLUMNS, ONSET_COLUMNS, read_events
from .paths import TEXT
from .sources import Span
from .tables import column_name, read_list, read_named
from .text import read_text
from .timeline import Timeline

_SCORING_EPOCHS = (30, 20, 10, 5, 4, 2, 1, 60)  # s


def read_event_file(source: Any, column: str | None, span: Span) -> Timeline:
    """The events of a file, a DataFrame or ``mne.Annotations``."""
    if isinstance(source, pd.DataFrame):
        return read_events(source, column, span, "The table of events")
    if hasattr(source, "orig_time"):
        return _from_annotations(source, source.orig_time, span)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"Events must be in a file, a DataFrame or Annotations, not {source!r}.")
    path = Path(source).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file of events {path}.")
    if path.suffix.lower() not in TEXT or read_text(path).startswith("# MNE-Annotations"):
        return _read_with_mne(path, span)
    table = read_named(path, [*ONSET_COLUMNS, "sample"], required=False)
    if table.shape[1] == 1 and table.columns[0] not in ONSET_COLUMNS:
        return _from_stages(read_list(path), path.name, span)
    return read_events(table, column, span, path.name)


def _read_with_mne(path: Path, span: Span) -> Timeline:
    import mne

    from .recordings import recoded, through_mne

    try:
        with through_mne():
            if path.name.endswith(("eve.fif", ".eve")):
                samples, _, codes = mne.read_events(path).T
                onsets = (samples - span.first_sample) / span.sfreq
                return Timeline.from_annotations(onsets, 0 * onsets, codes)
            notes = mne.read_annotations(path, span.sfreq, encoding="latin1")
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error
    if header := edf.read_header(path):
        return _from_annotations(notes.rename(recoded(notes)), header.start, span, lenient=True)
    return _from_annotations(notes, notes.orig_time, span)


def _from_annotations(
    notes: Any, start: datetime | None, span: Span, lenient: bool = False
) -> Timeline:
    """Annotations count from ``start``. An EDF file's date may have been made anonymous."""
    shift = 0.0
    if start and span.start:
        shift = (start.replace(tzinfo=UTC) - span.start).total_seconds()
        shift = 0.0 if lenient and abs(shift) > span.seconds else shift
        shift -= span.first_sample / span.sfreq
    return Timeline.from_annotations(notes.onset + shift, notes.duration, notes.description)


def _from_stages(stages: list[str], name: str, span: Span) -> Timeline:
    """A hypnogram with one stage a line, whose epochs are as long as fills the recording."""
    if stages and column_name(stages[0]) in (*EVENT_COLUMNS, "stages", "hypnogram"):
        stages = stages[1:]
    fitting = [length for length in _SCORING_EPOCHS if abs(span.seconds / length - len(stages)) < 1]
    if not fitting:
        raise ValueError(
            f"{name} has no column of onsets, and its {len(stages)} lines are not one for each "
            f"30 s, or other usual epoch, of {span.seconds:g} s. Add the column onset, in seconds."
        )
    onsets = fitting[0] * np.arange(len(stages), dtype=float)
    return Timeline.from_annotations(onsets, [fitting[0]] * len(stages), stages)
