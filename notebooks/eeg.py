"""The notebooks' data: PhysioNet's runs if MNE has them on disk, and otherwise simulated EEG.

Nothing is downloaded here. ``brainsnn.io.read_physionet([1, 2, 3])`` fetches all that they use.
"""

from dataclasses import replace
from pathlib import Path

import mne
import numpy as np

from brainsnn import read_trials
from brainsnn.datasets import Source, simulate_eeg
from brainsnn.evaluation.controls import only_rhythms
from brainsnn.space import beside_eyes

EVENTS = {"rest": "T0", "left": "T1", "right": "T2"}
SOURCES = {
    "rest": [],
    "left": [Source("C4", time=0.4), Source("C3", time=0.6, width=0.2, frequency=20)],
    "right": [Source("C3", time=0.4), Source("C4", time=0.6, width=0.2, frequency=20)],
}


def load(classes=("left", "right"), people=(1,), seconds=3, snr=2):
    """Trials of three runs for each person, and their name. ``snr`` is for the simulation."""
    home = mne.get_config("MNE_DATASETS_EEGBCI_PATH", mne.get_config("MNE_DATA", "~/mne_data"))
    folder = Path(home).expanduser() / "MNE-eegbci-data/files/eegmmidb/1.0.0"
    files = [folder / f"S{n:03}/S{n:03}R{run:02}.edf" for n in people for run in (4, 8, 12)]
    if all(file.exists() for file in files):
        print(
            "Imagined fists from the PhysioNet EEG Motor Movement/Imagery set (Schalk et al. 2004)."
        )
        events = {EVENTS[name]: name for name in classes}
        return read_trials(files, events, tmax=seconds), "PhysioNet EEG"
    print("Simulated EEG. Left: a slow wave under C4, a 20 Hz burst under C3. Right: the reverse.")
    sources = {name: SOURCES[name] for name in classes}
    trials = simulate_eeg(45, duration=seconds, sources=sources, snr=snr, n_subjects=len(people))
    return trials, "simulated EEG"


def with_controls(trials):
    """The trials as they are, filtered to 8–30 Hz, and with only the channels beside the eyes."""
    eyes = beside_eyes(trials.positions, trials.ch_names)
    names = np.array(trials.ch_names)[eyes].tolist()
    ocular = replace(trials, X=trials.X[:, eyes], ch_names=names, positions=trials.positions[eyes])
    return {
        "whole signal": trials,
        "8-30 Hz only": only_rhythms(trials),
        "eye channels only": ocular,
    }
