import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp, ttest_ind
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.metrics import roc_auc_score

from brainsnn import NeuCubeClassifier, Trials, evaluate, read_trials, viz
from brainsnn.evaluation import compare
from brainsnn.evaluation.controls import chosen_controls
from brainsnn.report import write_report
from brainsnn.scoring import Design
from brainsnn.statistics import corrected_t_test

CAP = ["F3", "F4", "C3", "C4", "P3", "P4"]
QUIET = {"controls": False, "progress": False}


class FirstSample(ClassifierMixin, BaseEstimator):
    """Takes the first sample for the probability of the first class."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.column_stack([X[:, 0, 0], 1 - X[:, 0, 0]])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def study(n_people, paired=False, rhythm=0.0, coupled=0.0, seed=0):
    """Simulated noise. Class "b" has a 20 Hz rhythm at P4, and C3 and C4 in step, not opposed."""
    rng, people = np.random.default_rng(seed), np.repeat(range(n_people), 6)
    b = np.arange(len(people)) % 6 >= 3 if paired else people % 2 == 1
    X = rng.normal(size=(len(people), 6, 128)) * rng.uniform(0.9, 1.1, (n_people, 6, 1))[people]
    time = 2 * np.pi * np.arange(128) / 128
    X[:, 5] += rhythm * b[:, None] * np.sin(20 * time + rng.uniform(0, 7, (len(X), 1)))
    shared = coupled * np.sin(11 * time + rng.uniform(0, 7, (len(X), 1)))
    X[:, 2] += shared
    X[:, 3] += np.where(b, 1, -1)[:, None] * shared
    y, runs = np.where(b, "b", "a"), b * int(paired)
    return Trials(X, y, CAP, sfreq=128.0, subjects=people, runs=runs)


def test_decisions_by_hand():
    means = np.array([0.9, 0.8, 0.7, 0.4, 0.6, 0.3, 0.2, 0.1, 0.45, 0.35])
    people = np.repeat(range(10), 4)
    y = np.where(people < 4, "adhd", "control")
    y[1] = "control"  # one wrong label
    X = (means[people] + np.tile([0.08, -0.08], 20))[:, None, None]
    found = evaluate(FirstSample(), X, y, subjects=people, **QUIET)
    decisions, row = found.decisions, found.decisions.measures.loc["adhd"]
    assert decisions.positive == "adhd"
    assert decisions.people.sort_values("person")["p(adhd)"].tolist() == pytest.approx(means)
    assert (row.sensitivity, row.specificity) == pytest.approx((3 / 4, 5 / 6))
    assert row.auc == pytest.approx(roc_auc_score(np.arange(10) < 4, means))
    assert row.auc_low < 0.6 < row.auc < row.auc_high <= 1
    assert "8 of 10 people get their class. For adhd, sensitivity is 0.75" in found.sentences()[1]
    assert found.overall.loc["model", "person_auc"] == pytest.approx(row.auc)
    json.dumps(found.to_dict(), allow_nan=False)
    other = evaluate(FirstSample(), X, y, subjects=people, positive="control", **QUIET)
    assert "For control, sensitivity is 0.83" in other.sentences()[1]
    with pytest.raises(ValueError, match="none of adhd, control"):
        evaluate(FirstSample(), X, y, subjects=people, positive="sick", **QUIET)
    curve = viz.plot_roc(found).axes[0].lines[0].get_xydata()
    assert np.trapezoid(curve[:, 1], curve[:, 0]) == pytest.approx(row.auc)


def test_holding_out_patients_does_not_turn_a_model_against_them():
    found = evaluate(DummyClassifier(), study(8), **QUIET)
    assert found.score == 0.5


def test_corrected_t_is_students_and_holds_its_level():
    rng, first = np.random.default_rng(0), np.arange(16) < 6
    values = rng.normal(size=(16, 50))
    welch = ttest_ind(values[first], values[~first], equal_var=False).statistic
    assert corrected_t_test(values, first)[0] == pytest.approx(welch)
    assert corrected_t_test(values)[0] == pytest.approx(ttest_1samp(values, 0).statistic)
    for groups in (first, None):
        alarms = [corrected_t_test(rng.normal(size=(16, 50)), groups)[1].min() for _ in range(200)]
        assert 0.015 < np.mean(np.array(alarms) < 0.05) < 0.09


@pytest.mark.parametrize("paired", [False, True])
def test_a_planted_rhythm_and_a_planted_coupling_survive_where_they_are(paired):
    found = compare(NeuCubeClassifier(), study(12 if paired else 20, paired, 1.0, 0.7))
    assert found.paired == paired
    best = found.surviving.groupby("measure").first()
    assert (best.loc["rate", "place"], best.loc["rate", "t"] < 0) == ("P4", True)
    assert best.loc["coupling", ["place", "other"]].tolist() == ["C3", "C4"]
    assert "a is below b" in repr(found)
    cells = viz.plot_activity_differences(found).axes[0].collections[0].get_array()
    assert cells.count() == np.sum(found.surviving["measure"] == "rate")
    json.dumps(found.to_dict(), allow_nan=False)


def test_the_cube_sees_no_label():
    trials = study(10, rhythm=1.0)
    model = NeuCubeClassifier().set_params(cube__plasticity=("homeostasis", "stdp_class_modulated"))
    one, other = (compare(model, trials, y) for y in (trials.y, trials.y[::-1]))
    assert one.table["t"].to_numpy() == pytest.approx(-other.table["t"].to_numpy())


def test_where_nothing_survives_nothing_is_drawn(tmp_path):
    found = compare(NeuCubeClassifier(), study(12))
    assert found.surviving.empty and "No difference in firing rate survives" in repr(found)
    assert not viz.plot_connection_differences(found).axes[0].collections
    page = write_report(tmp_path / "a.html", title="", comparison=found).read_text("utf-8")
    assert "<img" not in page
    assert "too few people (a 2, b 2)" in repr(compare(NeuCubeClassifier.classic(), study(4)))


def test_explaining_adds_rules_with_evidence_from_the_same_folds():
    trials = study(12, rhythm=2.0)
    found = evaluate(NeuCubeClassifier(), trials, explain=True, n_folds=2, **QUIET)
    plain = evaluate(NeuCubeClassifier(), trials, n_folds=2, **QUIET)
    pd.testing.assert_frame_equal(found.predictions, plain.predictions)
    assert found.evidence.network.score == found.score > 0.9
    assert found.evidence.supported and len(found.comparison.surviving)
    assert found.fitted.learned(trials).all()


def test_rules_find_a_diagnosis_but_none_that_a_coin_gave():
    trials = study(16, rhythm=2.0)
    rules = NeuCubeClassifier(random_state=0).fit(trials, subjects=trials.subjects).rules(3)
    assert rules.evaluate(trials, groups=trials.subjects).supported
    trials = study(8)
    trials.X *= np.random.default_rng(0).uniform(0.3, 3, (8, 6, 1))[trials.subjects]
    trials.runs = np.arange(48) % 2
    first, second = trials[trials.runs == 0], trials[trials.runs == 1]
    rules = NeuCubeClassifier(random_state=0).fit(first, subjects=first.subjects).rules(3)
    for given in (first, second):  # new trials of the same people are not new
        evidence = rules.evaluate(given)
        assert (evidence.plan.split, evidence.scores.unit) == ("person", "people")
        assert not evidence.supported


def test_a_copied_person_is_left_out():
    trials = study(6, paired=True)[np.r_[:36, :6]]
    trials = replace(trials, subjects=np.arange(42) // 6)
    found = evaluate(DummyClassifier(), trials, **QUIET)
    assert "6" not in set(found.predictions["person"])
    assert "copies of others: 6. That is all of 6." in found.summary()


def test_with_one_recording_for_each_condition_both_are_scored(data):
    files = sorted((data / "experiments/workload").glob("*.npz"))[:6]
    trials = read_trials(files, subjects="files")
    found = evaluate(NeuCubeClassifier(), trials, n_folds=2, **QUIET)
    assert found.confusion.sum(axis=1).tolist() == [60, 60]
    assert found.score > 0.6
    assert [finding.verdict for finding in found.findings if finding.doubt] == ["run", "order"]


@pytest.mark.parametrize(
    ("name", "control", "least"), [("flicker", "flicker bands", 0.7), ("codes", "templates", 0.95)]
)
def test_the_specialist_for_an_experiment_is_offered_and_works(data, name, control, least):
    trials = read_trials(sorted((data / "experiments" / name).glob("*.npz")), subjects="files")
    assert control in chosen_controls(True, trials, Design.of(trials, classify=True))
    found = evaluate(
        DummyClassifier(), trials, split="stratified", **QUIET | {"controls": [control]}
    )
    assert found.results[control].score > least
