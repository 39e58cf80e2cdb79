"""One call from files of any usual kind to Trials."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from tqdm import trange

from ..spelling import option
from ..trials import Trials
from . import pooling
from .bids import entity
from .channels import load_positions
from .combining import combine, one_cap_and_rate, same_rate
from .events import EventChoice
from .limits import check_positive, check_size
from .participants import label_people, person_labels
from .paths import (
    EACH_FILE,
    check_one_task,
    event_files_of,
    file_ids,
    list_inputs,
    names_of,
)
from .preprocessing import PAPERS, Preprocessing
from .reader import Reader
from .sources import Expected, Request
from .timeline import TrialWindow


def read_trials(
    paths: Any,
    events: Any = None,
    tmin: float | None = None,
    tmax: float | None = None,
    sfreq: float | None = None,
    subjects: Any = None,
    *,
    stride: float | None = None,
    ch_names: Sequence[str] | Mapping[str, str] | None = None,
    rename: Mapping[str, str] | None = None,
    positions: Any = None,
    marker: str | Literal[False] | None = None,
    event_file: Any = None,
    stream: str | None = None,
    task: str | Sequence[str] | None = None,
    session: str | int | Sequence[str | int] | None = None,
    l_freq: float | None = None,
    h_freq: float | None = None,
    notch: float | None = None,
    resample: float | None = None,
    reject: float | None = None,
    preprocessing: str | None = None,
    all_events: bool = True,
    labels: str | Mapping[Any, Any] | None = None,
    participants: str | os.PathLike[str] | pd.DataFrame | None = None,
    pool: bool = False,
    expected: Expected | None = None,
) -> Trials:
    """Read recordings and cut them into labelled trials.

    Parameters
    ----------
    paths : path, mne.io.Raw, mne.Epochs or Trials, or a list of them
        EDF, BDF, BrainVision (.vhdr), EEGLAB (.set), FIF or another format that MNE reads; XDF; a
        text table or a headset's export; .npz or .mat; a NeuCube folder; or a folder of
        recordings, such as a BIDS set. A path may be a pattern, such as ``run?.edf``.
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
    stride : float, optional
        Cut the whole of each event into trials that start this many seconds apart. Events with no
        duration last until the next, and a recording with no events is cut from end to end.
    ch_names : list of str, or dict, optional
        The channels to take, in this order. The default is all good EEG channels with a position.
        A dict also renames them.
    rename : dict, optional
        New names for channels, such as ``{"EEG 1": "Fz"}``.
    positions : dict, array, path, MNE montage or its name, or False, optional
        Talairach mm of channels with no standard name; a file is a table of name, x, y and z, or
        a montage that MNE reads. False keeps channels that have no position, and places none.
    marker : str or False, optional
        The channel, column, variable or XDF stream that holds the events. False ignores them all.
    event_file : path, DataFrame or mne.Annotations, or a list with one per recording, optional
        Events in place of the recording's own: a table, a hypnogram or a file of annotations.
    stream : str, optional
        The signal to take from an XDF file that has several.
    task, session : str or list of str, optional
        Which BIDS recordings of a folder to take. Different tasks are pooled only if listed, and
        label the trials of recordings that have no events.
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
    pool : bool
        Whether files may differ in their channels and rates. All are then brought to the rate of
        the one with the most channels, and a channel that a trial's cap lacks is all 0.
    expected : optional
        A model's channels and rate, as `read_for` gives them.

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
    if isinstance(ch_names, Mapping):
        rename, ch_names = {**(rename or {}), **ch_names}, list(ch_names.values())
    marker = marker if marker is None or marker is False else str(marker)
    file_sfreq = expected.file_sfreq if expected else None
    reader = Reader(
        EventChoice(events),
        TrialWindow(options.pop("tmin"), options.pop("tmax"), stride),
        Request(marker, events is not None, sfreq, options["resample"], stream, file_sfreq),
        None if ch_names is None else [str(name) for name in ch_names],
        {str(old): str(new) for old, new in (rename or {}).items()},
        load_positions(positions),
        Preprocessing(**options, butterworth=preprocessing is not None),
        expected,
    )
    inputs = list_inputs(paths, subjects, task, session)
    items = [item for item, _ in inputs]
    check_one_task(items, task)
    event_files = event_files_of(event_file, len(inputs))
    by_person = labels is not None or participants is not None
    stems = file_ids(items) if by_person else [None] * len(items)
    files = [
        str(item) if isinstance(item, Path) else f"{type(item).__name__} {number}"
        for number, item in enumerate(items, start=1)
    ]

    def read(reader: Reader, index: int) -> Trials:
        item, subject = inputs[index]
        try:
            part = reader.read(item, event_files[index], subject, stems[index])
        except ValueError as error:
            raise ValueError(f"{files[index]}: {error}") from error
        if part.y is None and task and len(names_of(task)) > 1 and (own := entity(item, "task")):
            part.y = np.full(len(part), own)
        return part

    parts, n_values = [], 0
    for index in trange(len(inputs), desc="Reading", leave=False, disable=None, delay=2):
        parts.append(read(reader, index))
        check_size(n_values := n_values + parts[-1].X.size, "The trials")
    if all_events:
        reader.choice.check_all_found()
    if pool and not one_cap_and_rate(parts):
        rate = max(parts, key=lambda part: part.shape[1]).sfreq
        # A whole recording resamples more exactly than its trials do.
        for index, part in enumerate(parts):
            if rate and not same_rate(part.sfreq, rate):
                parts[index] = read(reader.at_rate(rate), index)
        trials = pooling.pool(parts)
    else:
        trials = combine(parts, files)
    trials.skipped = dict(Counter(trials.skipped) + reader.choice.skipped)
    if by_person:
        found = [item for item in items if isinstance(item, Path)]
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
    further: dict[str, Any] = {"stride": stride, "rename": reader.rename, "stream": stream}
    further["task"] = None if task is None else names_of(task)
    trials.reading |= {name: value for name, value in further.items() if value}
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
