"""Recordings that MNE reads, and its Raw and Epochs objects."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import mne
import numpy as np

from ..space import match_channels
from ..space.names import find_channels
from ..trials import Trials, event_name, list_names, montage_of, reference_of, unusable_channels
from . import edf, eeglab, kinds
from .bids import Sidecars
from .completeness import check_complete, check_start, cut_short
from .extras import require
from .limits import check_size
from .matlab import is_hdf5
from .sources import MARKED_BAD, Continuous, Request, Source
from .text import decode
from .timeline import Annotation, Role, Timeline
from .triggers import trigger_events

# MNE tells of these only in its warnings.
_DAMAGE = re.compile(r"Invalid tag|tag directory missing|buffer could not be read")
_OUTSIDE = re.compile(r"Omitted (\d+) annotation")

_COMBINED = ("STI101", "STI 014")  # MNE's names for the sum of all trigger lines
_BIOSEMI_CODES, _BIOSEMI_RESUMED = 0xFFFF, 1 << 16
_GDF_TRIAL, _GDF_REJECTED, _GDF_NEW_SEGMENT = "768", "1023", "32766"
_ERPLAB_BOUNDARY = "-99"
_PARTS = 20  # in which a recording is loaded, so that little of it is held beside its trials


@contextmanager
def through_mne() -> Iterator[list[warnings.WarningMessage]]:
    """Keep MNE quiet, and turn its many errors into one. Yields its warnings."""
    with warnings.catch_warnings(record=True) as caught, mne.use_log_level("warning"):
        warnings.simplefilter("always")
        try:
            yield caught
        except (FileNotFoundError, PermissionError, MemoryError):
            raise
        except Exception as error:
            if not any(_DAMAGE.search(str(warning.message)) for warning in caught):
                raise ValueError(
                    f"MNE cannot read it ({type(error).__name__}: {error}). If it is in the format "
                    "that its name suggests, export it again, best as EDF or BrainVision."
                ) from error
    if any(_DAMAGE.search(str(warning.message)) for warning in caught):
        raise cut_short("its last block is incomplete")


def _require_reader(path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix == ".mff":
        require("mffpy", "formats", "EGI's MFF folders")
        require("defusedxml", "formats", "EGI's MFF folders")
    elif suffix in (".cdt", ".dap", ".rs3"):
        require("curryreader", "formats", "Curry files")
    elif suffix == ".set" and is_hdf5(path):
        require("pymatreader", "formats", "MATLAB 7.3 files")
    elif suffix == ".cnt" and _is_ant(path):
        require("antio", "formats", "ANT Neuro's .cnt files")


def _is_ant(path: Path) -> bool:
    """ANT Neuro and Neuroscan both call their files .cnt."""
    with path.open("rb") as file:
        return file.read(4) in (b"RIFF", b"RF64")


def _open(path: Path, marker: str | None) -> Any:
    suffix = path.suffix.lower()
    if re.search(r"[-_]epo\.fif(\.gz)?$", path.name):
        return mne.read_epochs(path, preload=False)
    if suffix in edf.SUFFIXES:
        # MNE holds the values of a slower trigger channel, but resamples any other, which rings.
        slower = edf.slower_signals(path)
        named = [slower[i] for i in find_channels([marker or ""], slower) if i is not None]
        triggers = named or list(filter(kinds.MARKER.fullmatch, slower))
        stim = [*triggers, "Status", "Trigger"] if triggers else "auto"
        return mne.io.read_raw(path, encoding="latin1", stim_channel=stim)
    if suffix in (".raw", ".mff"):
        return mne.io.read_raw_egi(path, events_as_annotations=True)
    if suffix == ".cnt":
        return (mne.io.read_raw_ant if _is_ant(path) else mne.io.read_raw_cnt)(path)
    try:
        return mne.io.read_raw(path)
    except (TypeError, ValueError) as error:
        if suffix == ".set" and "trials" in str(error):
            return mne.read_epochs_eeglab(path)
        if "No raw data" in str(error):
            return mne.read_epochs(path, preload=False)
        raise


def read_recording(path: Path, request: Request, sidecars: Sidecars) -> Source:
    """Open a continuous or epoched file of any format that MNE knows."""
    check_start(path)
    _require_reader(path)
    with through_mne() as caught:
        opened = _open(path, request.marker or None)
    # Bad channels are marked first, so that no projector mixes them into the others.
    listed = sidecars.unusable_channels(opened.ch_names)
    bad = [name for name, why in listed.items() if why == MARKED_BAD]
    opened.info["bads"] = list(dict.fromkeys(opened.info["bads"] + bad))
    if isinstance(opened, mne.BaseEpochs):
        trials = from_epochs(opened, as_saved=True)
        return replace(trials, dropped=trials.dropped | listed)
    check_complete(path, opened)
    if path.suffix.lower() in edf.SUFFIXES:
        opened.annotations.rename(recoded(opened.annotations))
    source = from_raw(opened, request)
    source.dropped |= listed
    omitted = (_OUTSIDE.search(str(warning.message)) for warning in caught)
    if not request.marker:
        source.timeline.n_outside = sum(int(match[1]) for match in omitted if match)
    return source


def recoded(annotations: Any) -> dict[str, str]:
    """The true text of EDF annotations that were read byte for byte, as Latin-1."""
    return {text: decode(text.encode("latin1")) for text in set(annotations.description)}


def from_raw(raw: Any, request: Request) -> Continuous:
    """Describe an ``mne.io.Raw``, which is left as it is.

    Events come from the channel ``marker`` if given. Otherwise they come from the annotations, and
    from the trigger channels if there are none or the user names the events.
    """
    file = Path(str(raw.filenames[0]))
    timeline, sfreq = _annotated(raw, file.suffix.lower()), float(raw.info["sfreq"])
    dropped = unusable_channels(raw.info)
    triggers = []
    if request.marker:
        triggers = [raw.ch_names[match_channels([request.marker], raw.ch_names)[0]]]
        timeline, dropped[triggers[0]] = timeline.with_events(Timeline()), "holds the events"
    elif request.marker is None and (request.named_events or not timeline.names):
        triggers = _trigger_channels(raw, bool(timeline.names))
    status = [name for name in raw.ch_names if name == "Status" and name in dropped]
    noted = {(round(event.onset * sfreq), _code(event.name)) for event in timeline.events}
    for name in dict.fromkeys(triggers + status):
        codes = _trigger_codes(raw, name)
        if np.count_nonzero(np.diff(codes)) > max(100, len(codes) / 2):
            if request.marker and name in triggers:
                raise ValueError(
                    f"The channel {name!r} changes at most samples, so it holds a signal and no "
                    f"codes of events. The channels are {list_names(raw.ch_names, 70)}."
                )
            continue
        if name in status:
            resumed = np.flatnonzero(np.diff(codes & _BIOSEMI_RESUMED) > 0) + 1
            timeline.breaks += (resumed / sfreq).tolist()
        if name in status or file.suffix.lower() == ".bdf":
            codes &= _BIOSEMI_CODES
        events = trigger_events(codes, sfreq) if name in triggers else []
        if len(triggers) > 1 and len(np.unique(codes)) <= 2:  # a line for each kind of event
            events = [e._replace(name=name, alias=e.name) for e in events if e.role is Role.EVENT]
        timeline.events += [e for e in events if (round(e.onset * sfreq), e.name) not in noted]
    return _continuous(raw, timeline, dropped)


def _code(name: str) -> str:
    """An annotation as the trigger channel would name it: "Stimulus/S  1" is 1."""
    return event_name(re.sub(r"^Stimulus/S", "", name))


def _trigger_channels(raw: Any, annotated: bool) -> list[str]:
    types = zip(raw.ch_names, raw.get_channel_types(), strict=True)
    stim = [name for name, kind in types if kind == "stim"]
    if stim or annotated:
        return [name for name in _COMBINED if name in stim][:1] or stim
    return [name for name in raw.ch_names if kinds.MARKER.fullmatch(name)]


def _trigger_codes(raw: Any, name: str) -> np.ndarray:
    with through_mne():
        values = np.abs(np.nan_to_num(raw.get_data([raw.ch_names.index(name)])[0], copy=False))
    if not np.array_equal(values, np.rint(values)):  # MNE may have converted them to volts
        unit = (getattr(raw, "_orig_units", None) or {}).get(name)  # kept nowhere else
        values *= 1e3 if unit == "mV" else 1e6 if values.max() < 0.5 else 1
    return np.rint(values).astype(np.int64)


def _annotated(raw: Any, suffix: str) -> Timeline:
    notes = raw.annotations
    names = [str(name) for name in notes.description]
    if code := {".gdf": _GDF_NEW_SEGMENT, ".set": _ERPLAB_BOUNDARY}.get(suffix):
        names = ["boundary" if event_name(name) == code else name for name in names]
    timeline = Timeline.from_annotations(notes.onset - raw.first_time, notes.duration, names)
    if suffix == ".gdf":
        timeline.events = [_gdf_rejection(e, timeline, raw) for e in timeline.events]
    return timeline


def _gdf_rejection(event: Annotation, timeline: Timeline, raw: Any) -> Annotation:
    """A rejection spans its trial. If it states no duration, that is until the next trial."""
    if event.name != _GDF_REJECTED:
        return event
    sample = 1 / raw.info["sfreq"]
    trials = [e.onset for e in timeline.events if e.name == _GDF_TRIAL]
    if event.duration > 1.5 * sample or not trials:
        return event._replace(role=Role.BAD, duration=max(event.duration, sample))
    start = max((at for at in trials if at <= event.onset + sample), default=event.onset)
    end = min((at for at in trials if at > event.onset + sample), default=raw.n_times * sample)
    return Annotation(start, end - start, event.name, Role.BAD)


def _continuous(raw: Any, timeline: Timeline, dropped: dict[str, str]) -> Continuous:
    if any(not projector["active"] for projector in raw.info["projs"]):
        with through_mne():
            raw = raw.copy().apply_proj()

    def load(indices: list[int]) -> np.ndarray:
        with through_mne():
            signal = raw.get_data(indices)
        return signal.copy() if raw.preload and signal.base is not None else signal

    # Epochs would project the chosen channels again, among themselves. MNE brings the channels of
    # an EDF file to one rate by resampling, which must see all of them, and gzip cannot seek.
    file = Path(str(raw.filenames[0]))
    in_one_piece = not raw.preload and (file.suffix == ".gz" or edf.slower_signals(file))
    whole = raw.info["projs"] or in_one_piece
    return Continuous(
        list(raw.ch_names),
        float(raw.info["sfreq"]),
        int(raw.n_times),
        timeline,
        load,
        dropped,
        montage_of(raw.info),
        reference_of(raw.info),
        None if whole else partial(_load_windows, raw),
        start=raw.info["meas_date"],
        first_sample=raw.first_samp,
    )


def _load_windows(raw: Any, indices: list[int], starts: np.ndarray, length: int) -> np.ndarray:
    with through_mne():
        if raw.preload or len(starts) < _PARTS or 3 * len(starts) * length < np.ptp(starts):
            return mne.Epochs(
                raw,
                np.column_stack([starts + raw.first_samp, 0 * starts, 0 * starts + 1]),
                tmin=0,
                tmax=(length - 1) / raw.info["sfreq"],
                baseline=None,
                picks=indices,
                preload=True,
                reject_by_annotation=False,
            ).get_data(copy=False)
        # Epochs goes to the file once for each window, which is slow where they lie close.
        X = np.empty((len(starts), len(indices), length))
        for numbers in np.array_split(np.arange(len(starts)), _PARTS):
            first = starts[numbers[0]]
            part = raw.get_data(indices, first, starts[numbers[-1]] + length)
            for number, start in zip(numbers, starts[numbers] - first, strict=True):
                X[number] = part[:, start : start + length]
            del part
        return X


def from_epochs(epochs: Any, as_saved: bool = False) -> Trials:
    """All channels of ``mne.Epochs``, labelled with the names of their events."""
    check_size(len(epochs.events) * len(epochs.ch_names) * len(epochs.times), "The epochs")
    with through_mne():
        trials = Trials.from_epochs(epochs if epochs.preload else epochs.copy(), all_channels=True)
        return eeglab.label_by_locking_event(trials, epochs, as_saved)
