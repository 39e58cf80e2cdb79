"""Recordings that MNE reads, and its Raw and Epochs objects."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import mne
import numpy as np

from ..space import match_channels
from ..trials import Trials, montage_of, unusable_channels
from . import bids
from .completeness import check_complete, cut_short
from .events import Timeline
from .limits import check_size
from .sources import Continuous, Source

# EDF has no channel types, so MNE calls every channel EEG.
_OTHER_SIGNAL = re.compile(r"EOG|ECG|EKG|EMG", re.IGNORECASE)
_DAMAGE = re.compile(r"Invalid tag|tag directory missing|buffer could not be read")


@contextmanager
def _through_mne() -> Iterator[None]:
    """Keep MNE quiet, and turn its many errors for a damaged file into one."""
    with warnings.catch_warnings(record=True) as caught, mne.use_log_level("warning"):
        warnings.simplefilter("always")
        try:
            yield
        except (FileNotFoundError, PermissionError, MemoryError):
            raise
        except Exception as error:
            raise ValueError(
                f"MNE cannot read it ({type(error).__name__}: {error}). It may be truncated, or "
                "not in the format that its name suggests. Copy or export it again. (fMRI images "
                "are for read_fmri.)"
            ) from error
    if any(_DAMAGE.search(str(warning.message)) for warning in caught):
        raise cut_short("its last block is incomplete")


def _open(path: Path) -> Any:
    if re.search(r"[-_]epo\.fif(\.gz)?$", path.name):
        return mne.read_epochs(path, preload=False)
    try:
        return mne.io.read_raw(path)
    except (TypeError, ValueError) as error:
        if path.suffix.lower() == ".set" and "trials" in str(error):
            return mne.read_epochs_eeglab(path)
        if "No raw data" in str(error):
            return mne.read_epochs(path, preload=False)
        raise


def read_recording(path: Path, marker: str | None, all_sources: bool) -> Source:
    """Open a continuous or epoched file of any format that MNE knows, with its BIDS tables."""
    with _through_mne():
        opened = _open(path)
    if isinstance(opened, mne.BaseEpochs):
        return from_epochs(opened)
    check_complete(path, opened)
    table = bids.sidecar(path, "events")
    if table and marker not in opened.ch_names:
        source = _continuous(opened, bids.read_events(table, marker))
        marked = _annotated(opened)
        source.timeline.bad += marked.bad
        source.timeline.breaks += marked.breaks
    else:
        source = from_raw(opened, marker, all_sources)
    listed = bids.unusable_in_sidecar(path)
    source.dropped |= {name: listed[name] for name in source.ch_names if name in listed}
    return source


def _unusable(info: Any) -> dict[str, str]:
    named = {name: _OTHER_SIGNAL.search(name) for name in info["ch_names"]}
    others = {name: f"not EEG ({kind[0].lower()})" for name, kind in named.items() if kind}
    return others | unusable_channels(info)


def _annotated(raw: Any) -> Timeline:
    notes = raw.annotations
    return Timeline.from_annotations(
        notes.onset - raw.first_time, notes.duration, notes.description
    )


def from_raw(raw: Any, marker: str | None, all_sources: bool) -> Continuous:
    """Describe an ``mne.io.Raw``, which is left as it is.

    Events come from the channel ``marker`` if given. Otherwise they come from the annotations, and
    from the stimulus channel if there are none or ``all_sources`` is set.
    """
    timeline = _annotated(raw)
    channel = None
    if marker is not None:
        channel = raw.ch_names[match_channels([marker], raw.ch_names)[0]]
        timeline = replace(timeline, onsets=np.empty(0), names=[])
    if channel or ("stim" in raw and (all_sources or not timeline.names)):
        biosemi = str(raw.filenames[0]).lower().endswith(".bdf")  # higher bits tell its status
        with _through_mne():
            found = mne.find_events(
                raw, channel, consecutive=True, shortest_event=1, mask=0xFFFF if biosemi else None
            )
        onsets = (found[:, 0] - raw.first_samp) / raw.info["sfreq"]
        timeline.onsets = np.concatenate([timeline.onsets, onsets])
        timeline.names += [str(code) for code in found[:, 2]]
    source = _continuous(raw, timeline)
    if channel:
        source.dropped[channel] = "holds the events"
    return source


def _continuous(raw: Any, timeline: Timeline) -> Continuous:
    def load(indices: list[int]) -> np.ndarray:
        with _through_mne():
            signal = raw.get_data(indices)
        return signal.copy() if raw.preload and signal.base is not None else signal

    return Continuous(
        list(raw.ch_names),
        float(raw.info["sfreq"]),
        int(raw.n_times),
        timeline,
        load,
        _unusable(raw.info),
        montage_of(raw.info),
    )


def from_epochs(epochs: Any) -> Trials:
    """All channels of ``mne.Epochs``, labelled with the names of their events."""
    check_size(len(epochs.events) * len(epochs.ch_names) * len(epochs.times), "The epochs")
    with _through_mne():
        trials = Trials.from_epochs(epochs if epochs.preload else epochs.copy(), all_channels=True)
    return replace(trials, dropped=_unusable(epochs.info))
