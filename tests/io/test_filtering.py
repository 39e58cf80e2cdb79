import mne
import numpy as np

from brainsnn import read_trials
from brainsnn.datasets import simulate_eeg


def test_trials_are_filtered_as_mne_does_and_remember_it():
    eeg = simulate_eeg(6, ["C3", "Cz", "C4"], duration=2)
    before = eeg.X.copy()
    filtered = read_trials(eeg, l_freq=8, h_freq=30, ch_names=["C4", "C3"])
    expected = mne.filter.filter_data(eeg.X.take([2, 0], axis=1), 128, 8, 30, verbose="error")
    np.testing.assert_allclose(filtered.X, expected, atol=1e-18)
    np.testing.assert_array_equal(eeg.X, before)
    assert read_trials(filtered, tmax=1).reading["l_freq"] == 8
