"""One call from files of any usual kind to Trials."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from ..spelling import option
from ..trials import Trials, check_signals, code_table, is_epochs
from .arrays import read_npz
from .channels import choose_channels, load_positions
from .combining import combine, same_rate
from .delimited import read_delimited
from .events import EventChoice, window_samples
from .limits import check_size
from .neucube import is_neucube_folder, read_neucube
from .participants import label_people, person_labels
from .paths import EACH_FILE, TEXT, file_ids, list_inputs, subject_in_name
from .preprocessing import PAPERS, Preprocessing, check_positive
from .sources import Continuous, Source


def read_trials(
    paths: Any,
    events: Any = None,
    tmin: float | None = None,
    tmax: float | None = None,
    sfreq: float | None = None,
    subjects: Any = None,
    *,
    ch_names: Sequence[str] | None = None,
    positions: Any = None,
    marker: str | None = None,
    l_freq: float | None = None,
    h_freq: float | None = None,
    notch: float | None = None,
    resample: float | None = None,
    reject: float | None = None,
    preprocessing: str | None = None,
    all_events: bool = True,
    labels: str | Mapping[Any, Any] | None = None,
    participants: str | os.PathLike[str] | pd.DataFrame | None = None,
) -> Trials:
    """Read recordings and cut them into labelled trials.

    Parameters
    ----------
    paths : path, mne.io.Raw, mne.Epochs or Trials, or a list of them
        EDF, BDF, BrainVision (.vhdr), EEGLAB (.set), FIF or another format that MNE reads; a CSV
        table with a marker column; .npz; a NeuCube folder; or a folder of recordings.
    events : dict or list, optional
        The events to take, as a dict from event to label or a list of events. The default is all.
        For data that is already in trials, it picks and renames their labels.
    tmin, tmax : float, optional
        The window in seconds after each event, without its end. A continuous recording needs
        ``tmax``, and ``tmin`` is 0 by default. Data in trials is cropped.
    sfreq : float, optional
        The sampling rate in Hz, for files that state none. A file with another rate is refused.
    subjects : id or list of ids, optional
        The person, or one per path. By default it is taken from names like sub-01_* or S001R04.*.
        "files" makes each file a person, named after it.
    ch_names : list of str, optional
        The channels to take, in this order. The default is all good EEG channels with a position.
    positions : dict, array, path, MNE montage or its name, or False, optional
        Talairach mm of channels with no standard name; a file is a table of name, x, y and z.
        False keeps channels that have no position, and places none.
    marker : str, optional
        The channel, the table's column or the column of events.tsv that holds the events.
    l_freq, h_freq, notch : float, optional
        The edges of a zero-phase pass band, and a frequency to remove, in Hz.
    resample : float, optional
        A new sampling rate in Hz.
    reject : float, optional
        Leave out trials in which a channel's range exceeds this, in the unit of the data (volts
        for the formats that MNE reads).
    preprocessing : {None, "papers"}
        "papers" takes 0.5 to 2.5 s at 256 Hz, after second-order Butterworth filters that pass
        0.05 to 45 Hz and stop 49 to 51 Hz. Any option above overrides its part.
    all_events : bool
        Whether each of ``events`` must occur in some file. Turn it off to predict on a recording
        that may lack a class, or on people who have no label.
    labels : str or dict, optional
        Label each trial by its person: a column of ``participants``, or a dict from id to label.
        Files that name no person are then each a person.
    participants : path or DataFrame, optional
        A table with one row for each person. The default is the participants.tsv in or above the
        files' folder.

    Returns
    -------
    Trials
        Each file is a run. ``dropped``, ``rejected`` and ``skipped`` list the channels, the trials
        and the other events that were left out.
    """
    if preprocessing not in (None, "papers"):
        raise ValueError(f"preprocessing must be None or 'papers', not {preprocessing!r}.")
    if isinstance(ch_names, str) or (ch_names is not None and not len(ch_names)):
        raise ValueError(f"ch_names must be a list of names, not {ch_names!r}.")
    check_positive(sfreq=sfreq, reject=reject)
    given = {
        "tmin": tmin,
        "tmax": tmax,
        "l_freq": l_freq,
        "h_freq": h_freq,
        "notch": notch,
        "resample": resample,
    }
    defaults = PAPERS if preprocessing else {}
    options: dict[str, Any] = {k: defaults.get(k) if v is None else v for k, v in given.items()}
    reader = _Reader(
        EventChoice(events),
        options.pop("tmin"),
        options.pop("tmax"),
        sfreq,
        None if ch_names is None else [str(name) for name in ch_names],
        load_positions(positions),
        marker,
        Preprocessing(**options, butterworth=preprocessing is not None),
    )
    parts, files = [], []
    inputs = list_inputs(paths, subjects)
    by_person = labels is not None or participants is not None
    stems = file_ids([item for item, _ in inputs])
    bar = tqdm(inputs, "Reading", unit="file", leave=False, disable=None, delay=2)
    for number, (item, subject) in enumerate(bar, start=1):
        files.append(str(item) if isinstance(item, Path) else f"{type(item).__name__} {number}")
        try:
            parts.append(reader.read(item, subject, stems[number - 1] if by_person else None))
        except ValueError as error:
            raise ValueError(f"{files[-1]}: {error}") from error
        check_size(sum(part.X.size for part in parts), "The trials")
    if all_events:
        reader.choice.check_all_found()
    trials = combine(parts, files)
    trials.skipped = dict(Counter(trials.skipped) + reader.choice.skipped)
    if by_person:
        found = [item for item, _ in inputs if isinstance(item, Path)]
        table = person_labels(labels, participants, found, required=all_events)
        trials = label_people(trials, table, required=all_events)
    if trials.runs is None and trials.onsets is not None:
        trials.runs = np.zeros(len(trials), dtype=int)
    trials = trials if reject is None else _reject(trials, reject)
    earlier = trials.reading or {}  # Trials that are read again still have their filters
    trials.reading = given | {
        "events": reader.choice.labels,
        "sfreq": sfreq,
        "positions": False if positions is False else None,
        "marker": marker,
        "reject": reject,
        "preprocessing": preprocessing,
    }
    if by_person:
        trials.reading["labels"] = labels if isinstance(labels, str) else {}
    if isinstance(subjects, str) and subjects == EACH_FILE:
        trials.reading["subjects"] = EACH_FILE
    for name in ("l_freq", "h_freq", "notch", "resample", "preprocessing"):
        trials.reading[name] = trials.reading[name] or earlier.get(name)
    return trials


def _reject(trials: Trials, limit: float) -> Trials:
    ranges = np.ptp(trials.X, axis=2).max(axis=1)
    keep = ranges <= limit
    if not keep.any():
        raise ValueError(
            f"{option('reject', limit)} leaves no trial: the least range is {ranges.min():.3g}. "
            "The limit is in the unit of the data, such as 150e-6 for 150 µV in volts."
        )
    if keep.all():
        return trials
    return replace(trials[keep], rejected={**trials.rejected, "above reject": int((~keep).sum())})


def _open_arrays(item: Any) -> Trials | None:
    """The sources that may hold any kind of signal; None for a recording of EEG."""
    if isinstance(item, Path) and is_neucube_folder(item):
        return read_neucube(item)
    if isinstance(item, Path) and item.suffix.lower() == ".npz":
        return read_npz(item)
    return replace(item) if isinstance(item, Trials) else None


@dataclass
class _Reader:
    """The options of one call of `read_trials`, applied to one file at a time."""

    choice: EventChoice
    tmin: float | None
    tmax: float | None
    sfreq: float | None
    ch_names: list[str] | None
    positions: Any
    marker: str | None
    preprocessing: Preprocessing

    def read(self, item: Any, subject: Any, stem: str | None) -> Trials:
        arrays = _open_arrays(item)
        source = self._open_eeg(item) if arrays is None else arrays
        self._settle_rate(source)
        channels = choose_channels(source, self.ch_names, self.positions, is_eeg=arrays is None)
        if isinstance(source, Continuous):
            trials = self._cut(source, channels.indices)
        else:
            trials = self._crop(source, channels.indices)
        if subject is None and trials.subjects is None:
            subject = subject_in_name(item) or stem
        return replace(
            trials,
            X=check_signals(trials.X, channels.names),
            ch_names=channels.names,
            positions=channels.positions,
            own_positions=channels.own_positions,
            dropped=channels.dropped,
            subjects=trials.subjects if subject is None else np.full(len(trials), subject),
            montage=None,
        )

    def _open_eeg(self, item: Any) -> Source:
        if isinstance(item, Path) and item.suffix.lower() in TEXT:
            return read_delimited(item, self.sfreq, self.marker)
        if isinstance(item, Path) and item.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise ValueError("Workbooks are not read. Save the sheet as 'CSV UTF-8'.")
        import mne

        from . import recordings

        all_sources = self.choice.labels is not None
        if isinstance(item, Path):
            return recordings.read_recording(item, self.marker, all_sources)
        if isinstance(item, mne.io.BaseRaw):
            return recordings.from_raw(item, self.marker, all_sources)
        if is_epochs(item):
            return recordings.from_epochs(item)
        raise TypeError(f"Expected a path, mne.io.Raw, mne.Epochs or Trials, not {type(item)}.")

    def _settle_rate(self, source: Source) -> None:
        check_positive(sfreq=source.sfreq)
        if source.sfreq is None:
            source.sfreq = self.sfreq and float(self.sfreq)
        elif self.sfreq and not any(
            same_rate(self.sfreq, rate) for rate in (source.sfreq, self.preprocessing.resample)
        ):
            raise ValueError(
                f"Its sampling rate is {source.sfreq:g} Hz, but {self.sfreq:g} Hz is expected. "
                f"Convert it with {option('resample', self.sfreq)}."
            )

    def _cut(self, source: Continuous, indices: list[int]) -> Trials:
        onsets, labels = source.timeline.choose(self.choice, source.sfreq, self.tmax)
        assert self.tmax is not None
        check_size(len(indices) * source.n_times, "The recording")
        signal = self.preprocessing.apply(
            source.load(indices), source.sfreq, source.timeline.breaks
        )
        rate = float(self.preprocessing.resample or source.sfreq)
        return source.timeline.cut(signal, rate, onsets, labels, self.tmin or 0.0, self.tmax)

    def _crop(self, trials: Trials, indices: list[int]) -> Trials:
        y, codes = trials.y, trials.codes
        if y is not None and self.choice.labels:
            by_code = codes is not None and not self.choice.wants_any(y.tolist())
            chosen, y = self.choice.select(codes if by_code and codes is not None else y)
            pairs = [] if codes is None else zip(y.tolist(), codes[chosen].tolist(), strict=True)
            trials = replace(trials[chosen], event_id=code_table(pairs))
        names = trials.ch_names and [trials.ch_names[index] for index in indices]
        trials = replace(
            trials,
            X=check_signals(trials.X.take(indices, axis=1), names),
            y=y,
            ch_names=names,
            positions=None,
        )
        if not self.preprocessing.active and self.tmin in (None, trials.tmin) and self.tmax is None:
            return trials
        if trials.sfreq is None:
            raise ValueError(
                f"It states no sampling rate. To crop or filter it, give {option('sfreq')} in Hz."
            )
        rate = float(self.preprocessing.resample or trials.sfreq)
        X = self.preprocessing.apply(trials.X, trials.sfreq)
        end = trials.tmin + X.shape[2] / rate
        tmin = trials.tmin if self.tmin is None else self.tmin
        tmax = end if self.tmax is None else self.tmax
        start, length = window_samples(tmin - trials.tmin, tmax - trials.tmin, rate)
        if start < 0 or start + length > X.shape[2]:
            raise ValueError(
                f"Its trials run from {trials.tmin:g} to {end:g} s, which does not cover "
                f"{option('tmin', tmin)} to {option('tmax', tmax)}."
            )
        X = np.ascontiguousarray(X[..., start : start + length])
        return replace(trials, X=X, sfreq=rate, tmin=trials.tmin + start / rate)
