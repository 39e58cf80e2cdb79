"""One model for any cap and sampling rate."""

from dataclasses import replace

import mne
import numpy as np
import pytest
from scipy.signal import resample

import brainsnn
from brainsnn import NeuCubeClassifier, Trials
from brainsnn.datasets import CHANNELS, Source, simulate_eeg

SMALL = ["F3", "F4", "C3", "Cz", "C4", "P3", "P4", "Oz"]
BETWEEN = ["FC3", "FC4", "C5", "C1", "C2", "C6", "CP3", "CP4"]  # none is in the model's cap


def new(**params):
    return NeuCubeClassifier(random_state=0).set_params(**params)


def on(trials, names):
    picks = [trials.ch_names.index(name) for name in names]
    return replace(trials, X=trials.X[:, picks], ch_names=list(names), positions=None)


@pytest.fixture(scope="module")
def trials():
    return simulate_eeg(140, [*CHANNELS, *BETWEEN])


@pytest.fixture(scope="module")
def model(trials):
    return new().fit(on(trials[:60], CHANNELS))


@pytest.mark.parametrize("names", [SMALL, BETWEEN])
def test_another_cap_is_served_about_as_well_as_by_retraining(model, trials, names):
    own = on(trials, names)
    retrained = new().fit(own[:60]).score(own[80:])
    assert model.score(own[80:]) >= retrained - 0.05 > 0.8
    adapted = model._snapshot().adapt(own[60:80], "guest")
    assert adapted.score(own[80:]) >= retrained - 0.05
    np.testing.assert_array_equal(adapted.predict(own[80:]), adapted.predict(own[80:].X))


def test_bipolar_pairs_and_another_rate(model, trials):
    pairs = [("F3", "C3"), ("C3", "P3"), ("F4", "C4"), ("C4", "P4"), ("C3", "Cz"), ("Cz", "C4")]
    X = np.stack([np.subtract(*on(trials, pair).X.swapaxes(0, 1)) for pair in pairs], axis=1)
    names = ["-".join(pair) for pair in pairs]
    bipolar = Trials(resample(X, 250, axis=2), trials.y, names, sfreq=250.0)
    assert model.score(bipolar[80:]) > 0.85


def test_a_cap_that_cannot_see_the_source_is_unsure(model, trials):
    blind = on(trials[60:], ["Fp1", "Fp2", "O1", "Oz", "O2"])
    probabilities = model.predict_proba(blind)
    accuracy = np.mean(model.classes_[probabilities.argmax(axis=1)] == blind.y)
    assert probabilities.max(axis=1).mean() < accuracy + 0.15


def test_channels_that_cannot_be_placed_are_refused(model, trials):
    with pytest.raises(ValueError, match="can use none"):
        model.predict(Trials(trials.X[:2, :2], ch_names=["left", "right"], sfreq=128.0))


def test_people_with_different_caps_are_pooled_and_saved(trials, tmp_path):
    first = replace(on(trials[:40], CHANNELS), subjects=np.full(40, "a"))
    second = replace(on(trials[40:80], SMALL), subjects=np.full(40, "b"))
    second = replace(second, X=resample(second.X, 256, axis=2), sfreq=256.0)
    new().fit([first[:25], second[:25]]).save(tmp_path / "model")
    model = brainsnn.load(tmp_path / "model")
    assert model.people_.ids == ["a", "b"]
    assert model.score(first[25:]) > 0.85 and model.score(second[25:]) > 0.85


def test_training_trials_are_known_on_a_cap_that_lacks_a_channel(model, trials):
    fewer = on(trials, [name for name in CHANNELS[::-1] if name != "F7"])
    assert model.learned(fewer[:60]).all() and not model.learned(fewer[60:]).any()


def test_the_eyes_can_be_left_out():
    trials = simulate_eeg(100, CHANNELS[:20], sources={0: [], 1: []})
    gaze = new().channels(trials).cap.eyes[:, 0]
    looking = 3e-4 * np.multiply.outer(trials.y - 0.5, np.outer(gaze, np.hanning(128)))
    trials.X += looking
    seeing = new().fit(trials[:40])
    assert seeing.score(trials[40:]) > 0.9 and seeing.rules(2)[0].conditions[0].area == "eyes"
    blind = new(eyes=False).fit(trials[:40])
    assert np.mean(blind.encode(trials.X) != blind.encode(trials.X - 2 * looking)) < 0.002
    assert np.mean(seeing.encode(trials.X) != seeing.encode(trials.X - 2 * looking)) > 0.005


def test_a_users_own_forward_solution(tmp_path):
    trials = simulate_eeg(40, sources={0: [], 1: Source("C3")})
    info = mne.create_info(trials.ch_names, 128, "eeg").set_montage("easycap-M1")
    sphere = mne.make_sphere_model("auto", "auto", info, verbose="error")
    grid = mne.setup_volume_source_space(sphere=sphere, pos=15.0, exclude=20.0, verbose="error")
    forward = mne.make_forward_solution(info, None, grid, sphere, meg=False, verbose="error")
    new(head=forward).fit(trials).save(tmp_path / "model")
    model = brainsnn.load(tmp_path / "model")
    assert len(model.window_.cap.head.sources) == forward["nsource"]
    lead = model.rules(1)[1].conditions[0]
    assert np.linalg.norm(lead.centre - trials.positions[trials.ch_names.index("C3")]) < 30
