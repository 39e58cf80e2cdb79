"""EEGLAB's epochs, which MNE names by all the events that they contain."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import mne
import numpy as np

from ..trials import Trials, as_labels, event_name


def label_by_locking_event(trials: Trials, epochs: Any, as_saved: bool) -> Trials:
    """Label each epoch of a .set file by its event at time 0; by all of them if it has several.

    Other epochs, and those with no event at time 0, keep their labels. Epochs that are not
    ``as_saved`` may have been cropped or resampled since.
    """
    file = Path(str(epochs.filename))
    if trials.y is None or file.suffix.lower() != ".set" or not file.is_file():
        return trials
    if not any("/" in name for name in epochs.event_id):
        return trials
    saved = epochs if as_saved else mne.read_epochs_eeglab(file)
    sfreq, tmin, n_times = saved.info["sfreq"], saved.tmin, len(saved.times)
    # Latencies count through all epochs, laid end to end.
    events = mne.read_annotations(file)
    latencies = (events.onset + tmin) * sfreq
    numbers = np.rint(latencies / n_times).astype(int)
    locking: dict[int, list[str]] = {}
    for at in np.flatnonzero(np.abs(latencies - numbers * n_times) < 0.99):
        locking.setdefault(numbers[at], []).append(event_name(events.description[at]))
    names = [
        "/".join(dict.fromkeys(locking.get(number, [str(label)])))
        for number, label in zip(epochs.selection, trials.y, strict=True)
    ]
    return replace(trials, y=as_labels(names), event_id=None, onsets=None)
