import copy
import json
import re

import numpy as np
import pytest

from brainsnn import NeuCubeClassifier
from brainsnn.datasets import CHANNELS, Source, simulate_eeg
from brainsnn.rules import short_rules
from brainsnn.space import electrode_positions

QUICK = {"cube__plasticity": None, "encoder__filter_bank__n_rhythms": 1}


@pytest.fixture(scope="module")
def model(planted):
    return NeuCubeClassifier(random_state=0).fit(planted[:60])


@pytest.fixture(scope="module")
def rules(model):
    return model.rules(max_conditions=5)


def test_the_printed_numbers_are_all_that_predict_uses(rules, planted):
    printed = re.findall(r"\((above|below) (\S+) ± (\S+) spikes/s; weight ([\d.]+)", str(rules))
    centres, widths, weights = np.array(printed)[:, 1:].astype(float).T
    above = 1 / (1 + np.exp((centres - rules.values(planted)[:, : len(printed)]) / widths))
    held = np.where(np.array(printed)[:, 0] == "above", above, 1 - above)
    strengths = [held @ weights / weights.sum(), 1 - held @ weights / weights.sum()]
    assert 2 * len(printed) == len(rules.to_frame()) <= 10
    assert str(rules).count("THEN") == 1 and "ELSE right" in str(rules)
    np.testing.assert_allclose(rules.strengths(planted), np.transpose(strengths))
    np.testing.assert_array_equal(
        rules.predict(planted), rules.outcomes[np.argmax(strengths, axis=0)]
    )


def test_each_condition_is_true_of_its_class(rules, planted):
    train = planted[:60]
    for rule in rules:
        held = rule.memberships(rules.values(train))
        own = train.y == rule.outcome
        assert np.all(held[own].mean(axis=0) > held[~own].mean(axis=0))


def test_a_burst_is_named_with_its_band_and_time(planted):
    sources = {1: Source("C3", 1.25, 0.15, 20), 0: []}
    trials = simulate_eeg(60, planted.ch_names, duration=2, sources=sources, snr=1)
    lead = NeuCubeClassifier(tmin=0, random_state=0).fit(trials).rules()[1].conditions[0]
    low, high = map(float, re.match(r"(.+)–(.+) Hz power", lead.kind).groups())
    assert low <= 20 <= high and lead.level == "HIGH" and lead.start <= 1.25 <= lead.end
    assert lead.electrodes[0] == "C3" and lead.side == "left" and lead.recurrence > 0.3


def test_the_leading_condition_finds_a_planted_source():
    rng, found = np.random.default_rng(0), 0
    for draw in range(20):
        electrode, time = str(rng.choice(CHANNELS)), rng.uniform(0.15, 0.85)
        trials = simulate_eeg(sources={"a": Source(electrode, time), "b": []}, random_state=draw)
        model = NeuCubeClassifier(random_state=draw).set_params(**QUICK).fit(trials)
        lead = short_rules(model.frozen_for(), resample=False)[0].conditions[0]
        near = np.linalg.norm(electrode_positions([electrode])[0] - lead.centre) <= 30
        found += near and lead.electrodes[0] == electrode and lead.start <= time <= lead.end
    assert found >= 18


def test_times_count_from_the_event(rules, planted):
    model = NeuCubeClassifier(planted.ch_names, 128, tmin=-0.25, random_state=0)
    moved = model.fit(planted.X[:60], planted.y[:60]).rules(5).to_frame()
    np.testing.assert_allclose(moved["start"], rules.to_frame()["start"] - 0.25, atol=1e-6)


def test_new_trials_test_these_very_rules(rules, planted):
    evidence = rules.evaluate(planted[50:])
    assert evidence.n_trials == 30 and "10 training trials left out" in evidence.method
    assert evidence.accuracy == np.mean(rules.predict(planted[60:]) == planted.y[60:]) >= 0.9
    assert evidence.supported and evidence.agreement >= 0.9 and evidence.coverage > 0.7


def test_training_trials_are_never_scored_as_they_are(planted):
    y = np.random.default_rng(0).permutation(planted.y)
    rules = NeuCubeClassifier(random_state=0).fit(planted, y).rules()
    assert np.mean(rules.predict(planted) == y) > 0.7
    evidence = rules.evaluate(planted.X * 1e6, y, planted.runs)
    assert not evidence.supported and str(evidence).startswith("No evidence")
    assert evidence.conditions["recurrence in folds"].mean() < 0.7


def test_one_trial_is_explained(rules, planted):
    table = rules.explain(planted.X[70])
    best = table.loc[table["rule strength"].idxmax(), "class"]
    assert best == rules.predict(planted[70])[0] and table["membership"].between(0, 1).all()


def test_later_learning_leaves_rules_alone(model, planted):
    learner = copy.copy(model)
    rules = learner.rules()
    before = rules.strengths(planted)
    learner.partial_fit(planted[60:], ["other"] * 30)
    np.testing.assert_array_equal(rules.strengths(planted), before)


def test_labels_stay_text_in_every_export(planted):
    y = np.where(planted.y == "left", "<script>", '"=1+1')
    rules = NeuCubeClassifier(random_state=0).fit(planted[:20], y[:20]).rules(2)
    assert "<script>" not in rules._repr_html_()
    assert [rule["outcome"] for rule in json.loads(rules.to_json())] == ['"=1+1', "<script>"]


def test_without_a_head_no_deep_area_takes_the_credit(planted):
    model = NeuCubeClassifier.classic(random_state=0).fit(planted[:30])
    for condition in model.rules()[0].conditions:
        driver = model.cube_.positions_[planted.ch_names.index(condition.electrodes[0])]
        assert np.linalg.norm(driver - condition.centre) <= 30
        assert not re.search("thalamus|cingulate|insula|nucleus|caudate", condition.area)


def test_one_class_has_no_rules(planted):
    with pytest.raises(ValueError, match="only one"):
        NeuCubeClassifier().partial_fit(planted[planted.y == "left"][:5]).rules()
