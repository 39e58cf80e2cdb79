"""Ids, targets that belong to people, and trials that come twice."""

from dataclasses import replace

import mne
import numpy as np
import pytest

from brainsnn import NeuCubeClassifier, NeuCubeRegressor, Trials
from brainsnn.datasets import Source, simulate_eeg

NAMES = ["F3", "F4", "C3", "Cz", "C4", "P3", "Pz", "P4"]


def new(**params):
    return NeuCubeClassifier(random_state=0).set_params(**params)


@pytest.fixture(scope="module")
def groups():
    controls = simulate_eeg(8, NAMES, sources={0: []}, n_subjects=12, random_state=1)
    rhythm = {1: Source("Pz", 0.5, 1, frequency=20)}
    patients = simulate_eeg(8, NAMES, sources=rhythm, snr=1.5, n_subjects=12, random_state=2)
    X, y = np.r_[controls.X, patients.X], np.r_[controls.y, patients.y]
    everyone = Trials(X, y, NAMES, sfreq=128.0, subjects=np.arange(192) // 8)
    return everyone[everyone.subjects % 12 < 8], everyone[everyone.subjects % 12 >= 8]


def test_one_wrong_label_does_not_align_a_diagnosis_away(groups):
    train, test = groups
    assert new().fit(train, np.r_[1, train.y[1:]]).score(test) > 0.9


def test_controls_and_then_patients(groups):
    train, test = groups
    model = new().partial_fit(train[train.y == 0]).partial_fit(train[train.y == 1])
    assert model.score(test) > 0.9 and not model.people_.separate


def test_alignment_can_be_stated(groups):
    train = groups[0][::2]
    assert new(align=True).fit(train).people_.separate
    assert not new(align=False).fit(train, np.arange(len(train)) % 2).people_.separate
    with pytest.raises(ValueError, match="align must be"):
        new(align="yes").fit(train)


def test_the_ids_in_trials_count_in_every_call():
    trials = simulate_eeg(30, NAMES, n_subjects=3)
    trials.X *= np.random.default_rng(0).lognormal(0, 1, (3, 8, 1))[trials.subjects]
    a, b, c = (trials[trials.subjects == person] for person in range(3))
    model = new().fit(a[:20]).partial_fit(b[:20]).adapt(c[:20])
    assert model.people_.ids == ["0", "1", "2"]
    stated = model.predict_proba(trials.X, trials.subjects)
    np.testing.assert_array_equal(model.predict_proba(trials), stated)
    assert min(model.score(own[20:]) for own in (a, b, c)) >= 0.8


def test_a_regressor_scores_with_the_targets_and_ids_of_its_trials():
    trials = replace(simulate_eeg(10, NAMES, n_subjects=2), y=np.arange(20.0) % 5)
    model = NeuCubeRegressor(random_state=0).fit(trials)
    assert model.score(trials) == model.score(trials.X, trials.y, subjects=trials.subjects)


def test_epochs_are_matched_by_their_event_names(planted):
    def epochs(part, ids):
        events = np.c_[
            np.arange(len(part)) * 200, np.zeros(len(part), int), [*map(ids.get, part.y)]
        ]
        info = mne.create_info(planted.ch_names, planted.sfreq, "eeg")
        return mne.EpochsArray(part.X, info, events, event_id=ids, verbose="error")

    one = epochs(planted[:20], {"left": 1, "right": 2})
    two = epochs(planted[20:40], {"left": 2, "right": 3})
    assert len(new().fit([one, two]).classes_) == 2
    assert new().fit(one).score(two) > 0.8


def test_a_trial_that_comes_again_is_no_new_evidence():
    noise = simulate_eeg(70, NAMES, sources={0: [], 1: []})
    train, test = noise[:30], noise[30:]
    once = new().fit(train)
    expected = once.predict_proba(test)
    twice = new().fit(train[np.repeat(np.arange(30), 2)])
    np.testing.assert_array_equal(twice.predict_proba(test), expected)
    np.testing.assert_array_equal(once.partial_fit(train).predict_proba(test), expected)
    assert expected.max(axis=1).mean() < 0.7
