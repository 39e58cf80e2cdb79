import copy
import pickle

import numpy as np
import pytest

from brainsnn import NeuCubeClassifier, read_trials
from brainsnn.cube import NoCube
from brainsnn.datasets import Source, simulate_eeg
from brainsnn.estimators import SCHEMES, with_scheme
from brainsnn.readout import SpikeCountLDA

NAMES = ["F3", "F4", "C3", "Cz", "C4", "P3", "P4", "Oz"]


@pytest.fixture(scope="module")
def four():
    sources = {name: Source(name) for name in ("F3", "C3", "C4", "Oz")}
    return simulate_eeg(200, NAMES, sources=sources, n_runs=2)


@pytest.fixture(scope="module")
def people():
    trials = simulate_eeg(40, NAMES, n_runs=2, n_subjects=4, snr=3)
    gains = np.random.default_rng(0).lognormal(0, 1, (4, len(NAMES), 1))
    trials.X *= gains[trials.subjects]
    return trials


def new(**params):
    return NeuCubeClassifier(random_state=0).set_params(**params)


def pooled(trials):
    return new().fit(trials, subjects=trials.subjects)


@pytest.mark.parametrize("order", [("F3", "C3", "C4", "Oz"), ("Oz", "C4", "F3", "C3")])
def test_class_after_class_is_as_good_as_all_at_once(four, order):
    train, test, model = four[four.runs == 0], four[four.runs == 1], new()
    thresholds = []
    for label in order:
        model.partial_fit(train[train.y == label])
        assert label in model.predict(test)
        thresholds.append(model.cube_.blueprint_.per_neuron["v_threshold"])
    assert model.score(test) >= new().fit(train).score(test) - 0.03 > 0.8
    assert np.diff(thresholds, axis=0).any(axis=1).all(), "the cube goes on learning"


def test_large_stages_with_a_weak_effect_do_not_tilt_it_to_the_last_class(data):
    trials = read_trials(data / "muse/n170.npz")
    early = trials.runs <= np.unique(trials.runs)[3]
    train, test = trials[early], trials[~early]
    staged, whole = [], []
    for seed in range(3):  # one seed's score varies by 2 points
        whole.append(new(random_state=seed).fit(train).score(test))
        for first, last in ((0, 1), (1, 0)):
            model = new(random_state=seed).partial_fit(train[train.y == first])
            predicted = model.partial_fit(train[train.y == last]).predict(test)
            assert 0.35 < np.mean(predicted == last) < 0.65
            staged.append(np.mean(predicted == test.y))
    assert np.mean(staged) >= np.mean(whole) - 0.02 > 0.6


def test_trial_by_trial_from_the_very_first(four):
    model, two = new(), four[np.isin(four.y, ("C3", "C4"))]
    for trial in range(16):
        model.partial_fit(two[trial])
    assert model.score(two[50:]) > 0.8


def test_classes_may_be_named_before_they_come(four):
    model = new().partial_fit(four[four.y == "C4"], classes=["C3", "C4"])
    np.testing.assert_array_equal(model.predict_proba(four[:2]), [[0, 1]] * 2)
    with pytest.raises(ValueError, match="Oz"):
        model.partial_fit(four, classes=["C3", "C4", "F3"])
    with pytest.raises(ValueError, match="text"):
        model.partial_fit(four[:2], [1, 2])


def test_adapting_serves_a_new_person_and_spares_the_others(people):
    known, stranger = people[people.subjects < 3], people[people.subjects == 3]
    model = pooled(known)
    before = model.predict_proba(known, known.subjects)
    unaligned = model.predict_proba(stranger[20:])
    assert model.adapt(stranger[:20].X, "guest") is model
    assert model.score(stranger[20:]) >= 0.9
    assert not np.allclose(model.predict_proba(stranger[20:]), unaligned)
    np.testing.assert_array_equal(
        model.predict_proba(stranger), model.predict_proba(stranger, "guest")
    )
    np.testing.assert_allclose(model.predict_proba(known, known.subjects), before, atol=1e-6)
    with pytest.raises(ValueError, match="does not know the subject 'nobody'"):
        model.predict(stranger, "nobody")


def test_adapting_again_replaces_the_alignment(people):
    model = pooled(people[people.subjects < 2])
    once = copy.copy(model).adapt(people.X[people.subjects == 3])
    model.adapt(people.X[people.subjects == 2]).adapt(people.X[people.subjects == 3])
    assert len(model.people_.alignments) == 3
    np.testing.assert_allclose(model.predict_proba(people), once.predict_proba(people), atol=1e-6)


def test_mixed_people_in_one_call_keep_their_order(people):
    model, order = pooled(people), np.random.default_rng(0).permutation(len(people))
    shuffled = model.predict_proba(people[order], people.subjects[order])
    np.testing.assert_allclose(
        shuffled, model.predict_proba(people, people.subjects)[order], atol=1e-9
    )


def test_person_after_person_keeps_the_first(people):
    model, first = new(), people[(people.subjects == 0) & (people.runs == 1)]
    for person in range(4):
        model.partial_fit(people[(people.subjects == person) & (people.runs == 0)], subjects=person)
        assert model.score(first, subjects=0) >= 0.9


def test_people_who_are_the_classes_are_not_aligned_away(people):
    X, patient = simulate_eeg(40, NAMES, n_subjects=4).X, people.subjects % 2
    X[patient == 1, 2] += 2e-5 * np.sin(2 * np.pi * 10 * np.arange(128) / 128)
    train = people.subjects < 2
    model = NeuCubeClassifier(NAMES, 128, random_state=0)
    model.fit(X[train], patient[train], people.subjects[train])
    assert model.score(X[~train], patient[~train]) > 0.9


def test_an_interrupted_stage_leaves_the_model_as_it_was(four, monkeypatch):
    model = new().fit(four[four.y != "Oz"])
    before = pickle.dumps(model)

    def interrupt(self, *args):
        learn(self, *args)
        raise KeyboardInterrupt

    learn = SpikeCountLDA.update
    monkeypatch.setattr(SpikeCountLDA, "update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.partial_fit(four[four.y == "Oz"], subjects="new")
    assert pickle.dumps(model) == before


def test_the_model_does_not_grow_with_trials(four):
    model = new().fit(four[:20])
    size = len(pickle.dumps(model))
    assert len(pickle.dumps(model.partial_fit(four[20:]))) == pytest.approx(size, rel=0.01)


@pytest.mark.parametrize("maker", [NeuCubeClassifier, NeuCubeClassifier.classic])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_scheme_does_what_its_name_says(four, maker, scheme):
    model = with_scheme(maker(random_state=0), scheme)
    if model.get_params().get("readout__similarity"):
        model.set_params(readout__similarity=20)  # no two trials lie within the papers' distance
    for label in ("C3", "C4"):
        model.partial_fit(four[four.y == label][:18])
    assert model.predict_proba(four[:5]).shape == (5, 2)
    assert isinstance(model.cube_, NoCube) == (scheme == "ImSNN")
    assert (model.cube_.pruning_[1] < model.cube_.pruning_[0]) == ("CP" in scheme)
    assert (model.readout_.pruning_[1] < 0.99 * model.readout_.pruning_[0]) == ("OP" in scheme)
    assert (model.readout_.n_prototypes_ < 36) == ("NG" in scheme)


def test_an_unknown_scheme_lists_the_seven():
    with pytest.raises(ValueError, match="TrSNN-OP-NG"):
        with_scheme(new(), "ImSNN-CP")
