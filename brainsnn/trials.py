"""Trials: equal windows of a multichannel signal, with what is known about them."""

from __future__ import annotations

import os
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import mne

Label = str | int | float

_PER_TRIAL = ("y", "runs", "subjects", "onsets", "sessions")


@dataclass(repr=False, eq=False)
class Trials:
    """Windows of a recording. Index it like a list of trials: ``trials[trials.runs == 0]``.

    Attributes
    ----------
    X : ndarray, shape (n_trials, n_channels, n_times)
        In the unit of the source; MNE gives volts.
    y : ndarray, shape (n_trials,), or None
        Labels or target values; None if the trials have none.
    ch_names : list of str, or None
    positions : ndarray, shape (n_channels, 3), or None
        Talairach mm: those given with the data, else those of the channels' names.
    sfreq : float or None
        Samples per second.
    tmin : float
        Time of the first sample, in seconds after the event.
    runs, subjects : ndarray, shape (n_trials,), or None
        The recording and the person that each trial comes from.
    sessions : ndarray, shape (n_trials,), or None
        The session of each trial, where BIDS names or the metadata of ``mne.Epochs`` give one.
    onsets : ndarray, shape (n_trials,), or None
        Time of each trial's event, in seconds from the start of its recording.
    dropped : dict
        Each channel that was left out, with the reason.
    rejected : dict
        How many trials were left out, by reason.
    skipped : dict
        How many events were passed over because they were not asked for, by name.
    event_id : dict or None
        The code of each label, where the source numbers its classes, as ``mne.Epochs`` do. None
        if it does not, or if its parts number them differently.
    reference : str or None
        The reference electrodes, or "average", in the words of a source that states them.
    own_positions : bool
        Whether ``positions`` came with the data and not from the names.
    coordinates : ndarray, shape (n_neurons, 3), or None
        The neuron coordinates of a NeuCube folder.
    montage : mne.channels.DigMontage or None
        The montage of the ``mne.Epochs`` that the trials were made from.
    reading : dict or None
        The options of `read_trials` that made them, which a model keeps for its predictions.
    """

    X: np.ndarray
    y: np.ndarray | None = None
    ch_names: list[str] | None = None
    positions: np.ndarray | None = None
    sfreq: float | None = None
    tmin: float = 0.0
    runs: np.ndarray | None = None
    subjects: np.ndarray | None = None
    onsets: np.ndarray | None = None
    dropped: dict[str, str] = field(default_factory=dict)
    rejected: dict[str, int] = field(default_factory=dict)
    own_positions: bool = False
    coordinates: np.ndarray | None = None
    montage: mne.channels.DigMontage | None = None
    reading: dict[str, Any] | None = None
    skipped: dict[str, int] = field(default_factory=dict)
    event_id: dict[Label, int] | None = None
    sessions: np.ndarray | None = None
    reference: str | None = None

    def __post_init__(self) -> None:
        self.X = _three_dimensional(self.X)
        for name in _PER_TRIAL:
            if (values := getattr(self, name)) is not None:
                values = np.asarray(values)
                if values.shape != (len(self),):
                    raise ValueError(
                        f"{name} needs one value for each of the {len(self)} trials, "
                        f"but has shape {values.shape}."
                    )
                setattr(self, name, values)
        if self.ch_names is not None:
            self.ch_names = [str(name) for name in self.ch_names]
        for name in ("ch_names", "positions"):
            if (values := getattr(self, name)) is not None and len(values) != self.X.shape[1]:
                raise ValueError(
                    f"There are {len(values)} {name} for {self.X.shape[1]} channels. "
                    "X must be (n_trials, n_channels, n_times)."
                )

    @classmethod
    def from_epochs(
        cls, epochs: mne.BaseEpochs | Sequence[mne.BaseEpochs], all_channels: bool = False
    ) -> Trials:
        """The trials of ``mne.Epochs``, or of a list of them, labelled with their events' names.

        Names that are all whole numbers give numbers. ``onsets`` are None if the events were
        made up, as those of an ``EpochsArray`` often are. Runs and people come from the
        metadata's columns ``run``, ``session`` and ``subject``; without them, Epochs of different
        recordings are different runs. Channels that are bad or not EEG are listed in ``dropped``,
        and are left out unless ``all_channels`` is set.
        """
        return _from_epochs(epochs if isinstance(epochs, list | tuple) else [epochs], all_channels)

    @property
    def codes(self) -> np.ndarray | None:
        """The labels as the codes of ``event_id``; None if there are none."""
        if self.y is None or not self.event_id or not set(self.y.tolist()) <= set(self.event_id):
            return None
        return np.array([self.event_id[label] for label in self.y.tolist()], dtype=int)

    @property
    def shape(self) -> tuple[int, ...]:
        """(n_trials, n_channels, n_times). With it, scikit-learn splits Trials like an array."""
        return self.X.shape

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, which: Any) -> Trials:
        index = np.atleast_1d(np.arange(len(self))[which])
        values = {name: getattr(self, name) for name in ("X", *_PER_TRIAL)}
        return replace(self, **{name: v[index] for name, v in values.items() if v is not None})

    def __repr__(self) -> str:
        return f"<Trials: {self.summary()}>"

    def summary(self) -> str:
        """The size, classes, runs and people in one line, with what was left out."""
        parts = ["{} trials, {} channels, {} samples".format(*self.shape)]
        if self.sfreq:
            parts[0] += f" at {self.sfreq:g} Hz from {self.tmin:g} s"
        if self.y is None:
            parts.append("no labels")
        elif len(counts := Counter(self.y.tolist())) <= 10:
            parts.append(", ".join(f"{label}: {n}" for label, n in sorted(counts.items(), key=str)))
        else:
            parts.append(f"{len(counts)} different targets")
        for name in ("runs", "sessions", "subjects"):
            if (values := getattr(self, name)) is not None and (n := len(set(values))) > 1:
                parts.append(f"{n} {name}")
        if self.dropped:
            parts.append(f"channels left out: {list_names(list(self.dropped))}")
        if self.rejected:
            parts.append(f"trials left out: {sum(self.rejected.values())}")
        return "; ".join(parts)


def event_name(value: object) -> str:
    """An event or label as text, in which 1, 1.0 and " 1" are the same."""
    text = unicodedata.normalize("NFC", " ".join(str(value).split()))
    return re.sub(r"^(-?)0*(\d+)([.,]0*)?$", r"\1\2", text)


def as_labels(names: Sequence[str]) -> np.ndarray:
    """Names of events as labels: integers if all of them are, else text."""
    whole = all(re.fullmatch(r"-?\d{1,18}", name) for name in set(names))
    return np.array(names).astype(int if whole else str)


def code_table(pairs: Iterable[tuple[Label, int]]) -> dict[Label, int] | None:
    """Pairs of label and code as an ``event_id``; None unless they match one to one."""
    distinct = list(dict.fromkeys(pairs))
    table = dict(distinct)
    return table if distinct and len(set(table.values())) == len(distinct) else None


def list_names(names: Sequence[object], most: int = 12) -> str:
    """Join names for a message, cutting a long list short."""
    shown = ", ".join(str(name) for name in names[:most]) or "none"
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")


def _three_dimensional(X: ArrayLike) -> np.ndarray:
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError("All trials must have the same number of channels and samples.") from error
    if array.ndim != 3:
        raise ValueError(
            f"X must have shape (n_trials, n_channels, n_times), but has shape {array.shape}. "
            "For a single trial, pass X[np.newaxis]."
        )
    return array


def check_signals(X: ArrayLike, ch_names: Sequence[str] | None = None) -> np.ndarray:
    """Return ``X`` as a finite float64 array (n_trials, n_channels, n_times), or say what is wrong.

    An array that already is one is not copied.
    """
    array = _three_dimensional(X)
    if 0 in array.shape:
        raise ValueError(f"X is empty: its shape is {array.shape}.")
    if array.dtype.kind not in "biufO":
        raise ValueError(f"X must hold real numbers, but holds {array.dtype}.")
    array = array.astype(float, copy=False)
    with np.errstate(all="ignore"):
        suspect = not np.isfinite(array.sum())  # needs no array of flags
    if suspect and not (finite := np.isfinite(array)).all():
        trial, channel, sample = np.unravel_index(finite.argmin(), array.shape)
        name = ch_names[channel] if ch_names is not None and channel < len(ch_names) else channel
        raise ValueError(
            f"X holds NaN or infinity: {array[trial, channel, sample]} in trial {trial}, "
            f"channel {name}, sample {sample}. Leave out that trial or channel, or fill the gap."
        )
    return array


def unusable_channels(info: mne.Info) -> dict[str, str]:
    """The channels of an ``mne.Info`` that are not EEG or are marked bad, with the reason."""
    return {
        name: "marked bad" if kind == "eeg" else f"not EEG ({kind})"
        for name, kind in zip(info["ch_names"], info.get_channel_types(), strict=True)
        if kind != "eeg" or name in info["bads"]
    }


def is_epochs(X: object) -> bool:
    """Whether ``X`` is ``mne.Epochs``, or a list of them as cross-validation passes on."""
    module = sys.modules.get("mne.epochs")  # loaded already if anyone holds Epochs
    first = X[0] if isinstance(X, list | tuple) and X else X
    return module is not None and isinstance(first, module.BaseEpochs)


def as_trials(X: Any) -> Trials:
    """Turn ``mne.Epochs``, a list of them, an array or Trials into checked Trials.

    Epochs go through `Trials.from_epochs`. Of an array, only ``X`` is known.
    """
    if is_epochs(X):
        X = Trials.from_epochs(X)
    if isinstance(X, Trials):
        return replace(X, X=check_signals(X.X, X.ch_names))
    if isinstance(X, str | os.PathLike):
        raise TypeError(f"X is the path {X}. Read it with read_trials first.")
    if hasattr(X, "annotations") and hasattr(X, "n_times"):
        raise TypeError("X is a continuous recording. Cut it into trials with read_trials first.")
    return Trials(check_signals(X))


def _from_epochs(parts: Sequence[mne.BaseEpochs], all_channels: bool) -> Trials:
    first = parts[0]
    dropped = unusable_channels(first.info)
    for part in parts[1:]:
        if part.ch_names != first.ch_names or not np.array_equal(part.times, first.times):
            raise ValueError("All Epochs in a list must have the same channels and times.")
        dropped.update(dict.fromkeys(set(part.info["bads"]) - set(dropped), "marked bad"))
    picks = [i for i, name in enumerate(first.ch_names) if all_channels or name not in dropped]
    if not picks:
        raise ValueError(
            f"The Epochs have no good EEG channel: {list_names(sorted(set(dropped.values())))}. "
            "To use other channels, pass epochs.get_data() with their names or positions."
        )
    # get_data drops rejected epochs, so the events are read after it.
    every = len(picks) == len(first.ch_names)
    blocks = [part.get_data(None if every else picks, verbose="error") for part in parts]
    X = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
    y, event_id = _named_events(parts)
    recordings = _recordings(parts)
    sfreq = float(first.info["sfreq"])
    runs = np.repeat(recordings, [len(part.events) for part in parts])
    # Resampling leaves the events at the rate of the recording, which only this attribute holds.
    onsets = np.concatenate(
        [part.events[:, 0] / getattr(part, "_raw_sfreq", sfreq) for part in parts]
    )
    timed = _are_times(onsets * sfreq, runs, X)
    sessions = _metadata(parts, "session")
    if (stated := _metadata(parts, "run")) is not None:
        if sessions is not None and len(set(sessions.tolist())) > 1:
            stated = np.array([f"{day}/{run}" for day, run in zip(sessions, stated, strict=True)])
        runs = stated
    return Trials(
        X,
        y=y,
        ch_names=[first.ch_names[i] for i in picks],
        sfreq=sfreq,
        tmin=float(first.tmin),
        runs=runs if timed or stated is not None or runs.any() else None,
        subjects=_metadata(parts, "subject"),
        onsets=onsets if timed else None,
        dropped=dropped,
        rejected=_dropped_epochs(dict(zip(recordings, parts, strict=True)).values()),
        montage=montage_of(first.info),
        event_id=event_id,
        sessions=sessions,
        reference=reference_of(first.info),
    )


def _named_events(parts: Sequence[mne.BaseEpochs]) -> tuple[np.ndarray, dict[Label, int] | None]:
    """Each epoch's label, and the labels' codes. Each part may number its events in its own way."""
    pairs = [(event_name(name), int(code)) for p in parts for name, code in p.event_id.items()]
    names = list(dict.fromkeys(name for name, _ in pairs))
    labels = dict(zip(names, as_labels(names).tolist(), strict=True))
    y = []
    for part in parts:
        own = {code: labels[event_name(name)] for name, code in reversed(part.event_id.items())}
        y += [own[code] for code in part.events[:, 2].tolist()]
    return np.array(y), code_table((labels[name], code) for name, code in pairs)


def _recordings(parts: Sequence[mne.BaseEpochs]) -> list[int]:
    """A number for the recording of each part.

    Parts count as one recording, which is the safe side for overlap, unless their dates or
    annotations differ or they have an event on the same sample.
    """
    known: list[tuple[object, set[int]]] = []
    numbers = []
    for part in parts:
        notes = part.annotations
        marks = (notes.onset.tobytes(), notes.description.tolist()) if notes else None
        key, samples = (part.info["meas_date"], marks), set(part.events[:, 0].tolist())
        fits = (i for i, (own, taken) in enumerate(known) if own == key and not taken & samples)
        numbers.append(next(fits, len(known)))
        if numbers[-1] == len(known):
            known.append((key, set()))
        known[numbers[-1]][1].update(samples)
    return numbers


def _are_times(starts: np.ndarray, runs: np.ndarray, X: np.ndarray) -> bool:
    """Whether events at these samples can be true: windows that mostly overlap must look alike."""
    order = np.lexsort((starts, runs))
    steps = np.where(np.diff(runs[order]) == 0, np.diff(starts[order]), np.inf)
    if len(steps) and steps.min() < 1.5 and np.median(steps) < 4:
        return False  # the trials are only counted
    likeness = []
    for at in np.flatnonzero(steps < X.shape[2] / 2)[:20]:
        shift = round(steps[at])
        shared = X[order[at], :, shift:], X[order[at + 1], :, : X.shape[2] - shift]
        one, other = (part - part.mean(axis=1, keepdims=True) for part in shared)
        likeness.append(
            abs(np.vdot(one, other)) / (np.linalg.norm(one) * np.linalg.norm(other) or 1)
        )
    return not likeness or bool(np.median(likeness) > 0.4)


def _metadata(parts: Sequence[mne.BaseEpochs], column: str) -> np.ndarray | None:
    """A column of the metadata, if every epoch has a value in it."""
    tables = [part.metadata for part in parts]
    if any(t is None or column not in t or t[column].isna().any() for t in tables):
        return None
    return np.array([value for table in tables for value in table[column].tolist()])


def _dropped_epochs(parts: Iterable[mne.BaseEpochs]) -> dict[str, int]:
    logs = (log for part in parts for log in part.drop_log)
    n_dropped = sum(bool(log) and "IGNORED" not in log for log in logs)
    return {"dropped from the Epochs": n_dropped} if n_dropped else {}


def reference_of(info: mne.Info) -> str | None:
    """The word "average" if a projector of that reference was applied. MNE records no other."""
    import mne

    average = mne.io.constants.FIFF.FIFFV_PROJ_ITEM_EEG_AVREF
    return "average" if any(p["kind"] == average and p["active"] for p in info["projs"]) else None


def montage_of(info: mne.Info) -> mne.channels.DigMontage | None:
    """The montage in an ``mne.Info``, or None if it has none that fits its channels."""
    import mne

    eeg = mne.pick_types(info, eeg=True, exclude=[])
    points = {info["ch_names"][i]: info["chs"][i]["loc"][:3] for i in eeg}
    points = {name: xyz for name, xyz in points.items() if np.isfinite(xyz).all() and xyz.any()}
    if not points:
        return None
    # Info.get_montage fails where the digitised points and the channels differ in number.
    cardinal = mne.io.constants.FIFF.FIFFV_POINT_CARDINAL
    marks = {int(p["ident"]): p["r"] for p in info["dig"] or [] if p["kind"] == cardinal}
    return mne.channels.make_dig_montage(
        points, lpa=marks.get(1), nasion=marks.get(2), rpa=marks.get(3), coord_frame="head"
    )
