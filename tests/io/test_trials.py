import mne
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from brainsnn import read_trials
from brainsnn.datasets import Source, simulate_eeg
from brainsnn.space import electrode_positions, own_positions
from brainsnn.trials import Trials, as_trials, check_signals


def test_indexing_keeps_trials_together():
    trials = simulate_eeg(12)
    run = trials[trials.runs == 1]
    np.testing.assert_array_equal(run.X, trials.X[4:8])
    np.testing.assert_array_equal(run.y, trials.y[4:8])
    assert trials[-1].shape == (1, 32, 128)
    assert "left: 6, right: 6; 3 runs" in repr(trials)
    train, _, labels, _ = train_test_split(trials, trials.y, random_state=0)
    np.testing.assert_array_equal(train.y, labels)
    with pytest.raises(ValueError, match="each of the 12 trials"):
        Trials(trials.X, y=[1, 2])


def test_epochs_and_lists_of_them():
    info = mne.create_info(["E1", "E2", "E3", "eye"], 100, ["eeg", "eeg", "eeg", "eog"])
    montage = mne.channels.make_standard_montage("GSN-HydroCel-32")
    info.set_montage(montage)
    info["bads"] = ["E2"]
    X = np.random.default_rng(0).normal(size=(3, 4, 20))
    events = np.array([[0, 0, 7], [30, 0, 9], [60, 0, 7]])
    epochs = mne.EpochsArray(X, info, events, tmin=-0.1, verbose="error")
    for given in (epochs, [epochs[i] for i in range(3)]):
        trials = as_trials(given)
        np.testing.assert_array_equal(trials.X, X[:, [0, 2]])
        assert (trials.y.tolist(), trials.sfreq, trials.tmin) == ([7, 9, 7], 100, -0.1)
        assert trials.dropped == {"E2": "marked bad", "eye": "not EEG (eog)"}
        placed = electrode_positions(trials.ch_names, own_positions(trials))
        np.testing.assert_allclose(placed, electrode_positions(["E1", "E3"], montage), atol=1)


def test_check_signals_names_the_fault():
    X = np.zeros((3, 2, 5))
    assert check_signals(X) is X
    X[2, 1, 4] = np.nan
    with pytest.raises(ValueError, match="trial 2, channel C4, sample 4"):
        check_signals(X, ["C3", "C4"])
    for wrong, message in [
        (X[0], "shape"),
        (X * 1j, "real"),
        (X[:0], "empty"),
        ([X[0], X[0, :1]], "same"),
    ]:
        with pytest.raises(ValueError, match=message):
            check_signals(wrong)


def test_the_planted_slow_wave_is_where_and_when_it_was_put():
    trials = simulate_eeg(200, sources={0: [], 1: Source("P4", time=0.25, width=0.05)})
    effect = trials.X[trials.y == 1].mean(axis=0) - trials.X[trials.y == 0].mean(axis=0)
    channel, sample = np.unravel_index(effect.argmax(), effect.shape)
    assert trials.ch_names[channel] == "P4"
    assert sample / trials.sfreq == pytest.approx(0.25, abs=0.04)


def test_a_planted_burst_adds_power_and_no_mean():
    trials = simulate_eeg(100, sources={"a": Source("C3", frequency=20, width=0.2)})
    c3, c4 = (np.fft.rfft(trials.X[:, trials.ch_names.index(n)])[:, 20] for n in ("C3", "C4"))
    assert abs(c3).mean() > 3 * abs(c4).mean()
    assert abs(c3.mean()) < 0.3 * abs(c3).mean()


def test_simulation_is_seeded_and_balanced():
    trials = simulate_eeg(12, n_subjects=2)
    np.testing.assert_array_equal(trials.X, simulate_eeg(12, n_subjects=2).X)
    assert (trials.y == "left").reshape(6, 4).sum(axis=1).tolist() == [2] * 6
    assert trials.subjects.tolist() == [0] * 12 + [1] * 12


def noise(seed=0, seconds=60):
    X = np.random.default_rng(seed).normal(size=(2, 200 * seconds))
    X = mne.filter.filter_data(X, 200, None, 30, verbose="error")
    return mne.io.RawArray(X, mne.create_info(["C3", "C4"], 200, "eeg"), verbose="error")


def named(event_id, seed=0):
    events = np.c_[np.arange(1, 5) * 1000, [0] * 4, list(event_id.values()) * 2]
    return mne.Epochs(noise(seed), events, event_id, 0, 1, None, preload=True, verbose="error")


def test_epochs_mean_the_same_classes_by_any_route():
    one, other = named({"left": 1, "right": 2}), named({"left": 2, "right": 3}, seed=1)
    for trials in (as_trials(one), as_trials([one[i] for i in range(4)]), read_trials(one)):
        assert trials.y.tolist() == ["left", "right"] * 2
        assert (trials.event_id, trials.codes.tolist()) == ({"left": 1, "right": 2}, [1, 2, 1, 2])
        assert (trials.onsets.tolist(), trials.runs.tolist()) == ([5, 10, 15, 20], [0] * 4)
    for both in (as_trials([one, other]), read_trials([one, other])):
        assert both.y.tolist() == ["left", "right"] * 4
        assert (both.event_id, both.runs.tolist()) == (None, [0] * 4 + [1] * 4)
    assert as_trials([one["left"], one["right"]]).runs.tolist() == [0] * 4


def test_onsets_outlive_resampling_and_made_up_ones_are_dropped():
    epochs = mne.make_fixed_length_epochs(noise(), 2, overlap=1.5, preload=True, verbose="error")
    for given in (epochs, epochs.copy().resample(128), [epochs[i] for i in range(len(epochs))]):
        np.testing.assert_allclose(as_trials(given).onsets, np.arange(len(epochs)) / 2)
    apart = epochs.get_data()[::4]
    for step in (1, 10):
        events = np.c_[np.arange(len(apart)) * step, [0] * len(apart), [1] * len(apart)]
        assert as_trials(mne.EpochsArray(apart, epochs.info, events)).onsets is None


def test_metadata_and_the_drop_log_of_epochs():
    epochs = named({"left": 1, "right": 2})
    epochs.metadata = pd.DataFrame({"subject": list("aabb"), "run": [1, 2, 1, 2]})
    trials = as_trials(epochs.drop([0], verbose="error"))
    assert (trials.subjects.tolist(), trials.runs.tolist()) == (list("abb"), [2, 1, 2])
    assert trials.summary().endswith("2 runs; 2 subjects; trials left out: 1")
