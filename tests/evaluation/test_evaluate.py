import importlib.util
import json
from dataclasses import replace

import mne
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.covariance import oas

from brainsnn import NeuCubeClassifier, NeuCubeRegressor, Trials, read_trials
from brainsnn.cube import bundled_models
from brainsnn.datasets import Source, simulate_eeg
from brainsnn.evaluation import LinearBaseline, controls, evaluate
from brainsnn.evaluation.baselines import shrunk_covariances
from brainsnn.evaluation.folds import adapted, fit_fold, predictions_of
from brainsnn.evaluation.inputs import gather
from brainsnn.scoring import plan_folds

CAP = ["F7", "F8", "Fz", "C3", "C4", "Pz", "O1", "O2"]


def simulated(n_trials=36, **options):
    return simulate_eeg(n_trials, CAP, **{"duration": 0.5, "snr": 5} | options)


def run(model, trials, y=None, **options):
    return evaluate(model, trials, y, **{"controls": False, "progress": False} | options)


def text(result):
    return " ".join(result.sentences())


class Says(ClassifierMixin, BaseEstimator):
    """Predicts the first sample of each trial."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X[:, 0, 0].astype(int)


class SaysNumber(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, 0, 0]


def saying(predicted, y, **about):
    return Trials(np.asarray(predicted, float)[:, None, None], y=y, **about)


@pytest.fixture(scope="module")
def result():
    return run(NeuCubeClassifier(), simulated(), controls=True)


def test_all_controls_run_on_the_same_folds(result):
    assert result.overall.index.tolist() == ["model", *controls.CONTROLS[:-3]]
    folds = result.predictions.groupby("condition")[["fold", "trial"]].agg(tuple)
    assert len(folds.drop_duplicates()) == 1
    assert (result.split, result.skipped, result.confounds) == ("run", {}, [])
    assert result.confusion.to_numpy().trace() / 36 == pytest.approx(result.score)


def test_a_slow_wave_over_the_hand_area_is_told_as_such(result):
    scores = result.overall["score"]
    assert min(scores["model"], scores["slow waves"], scores["xDAWN"]) > 0.85
    assert max(scores["8-30 Hz only"], scores["CSP + LDA"], scores["tangent space"]) < 0.75
    assert "That is above chance" in text(result)
    assert "The eye channels do not explain the score" in text(result)
    assert "The cube adds nothing" in text(result)
    assert "Plasticity adds nothing" in text(result)
    assert repr(result) == result.summary()


def test_the_result_goes_into_strict_json(result):
    plain = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert plain["scores"][0]["score"] == pytest.approx(plain["score"])
    assert plain["confusion"][0]["true"] == "left"
    assert plain["parameters"]["random_state"] == 0


def test_eye_movement_is_named():
    trials = simulated(sources={"left": Source("F7", 0.3), "right": Source("F8", 0.3)})
    found = run(NeuCubeClassifier(), trials, controls=["Eye_channels-only"])
    assert "The eye channels explain the score" in text(found)


def test_rhythms_are_found_by_the_standard_baselines():
    sources = {side: Source(under, 0.25, frequency=12) for side, under in enumerate(["C3", "C4"])}
    trials = simulated(24, sources=sources, n_subjects=2)
    trials.X[:, 2] = 0
    trials.X -= trials.X.mean(axis=1, keepdims=True)
    found = run(
        NeuCubeClassifier(), trials, controls=["CSP + LDA", "tangent space", "8-30 Hz only"]
    )
    assert found.overall["score"].min() > 0.85


def test_covariances_are_shrunk_as_by_scikit_learn():
    X = simulated(4).X
    np.testing.assert_allclose(shrunk_covariances(X), [oas(trial.T)[0] for trial in X])


def test_noise_is_nothing_above_chance():
    found = run(NeuCubeClassifier(), simulated(snr=0), controls=["no cube"])
    assert "There is nothing above chance" in text(found)
    assert "The cube" not in text(found)


def test_arrays_epochs_and_trials_agree(result):
    trials = simulated()
    model = NeuCubeClassifier(CAP, 128.0)
    epochs = mne.EpochsArray(trials.X, mne.create_info(CAP, 128.0, "eeg"), verbose="error")
    wanted = result.predictions.query("condition == 'model'")
    for found in (
        run(model, trials.X, trials.y, runs=trials.runs),
        run(NeuCubeClassifier(), epochs, trials.y, runs=trials.runs),
    ):
        pd.testing.assert_frame_equal(found.predictions.assign(person="0"), wanted)
    assert not hasattr(model, "window_")
    assert model.ch_names == CAP


def test_a_new_persons_labels_reach_no_model():
    trials = simulated(30, n_subjects=3, snr=2)
    flipped = replace(trials, y=np.where(trials.subjects == 0, trials.y[::-1], trials.y))
    one, other = (run(NeuCubeClassifier(), t).predictions for t in (trials, flipped))
    assert set(one["run"]) == {1, 2}
    assert one.query("person == '0'")["p(left)"].equals(other.query("person == '0'")["p(left)"])
    by_hand = NeuCubeClassifier(random_state=0).fit(trials[30:], subjects=trials.subjects[30:])
    assert np.allclose(
        by_hand.adapt(trials.X[:10]).predict_proba(trials.X[10:30])[:, 0], one["p(left)"][:20]
    )


@pytest.mark.filterwarnings("error:.*adapt leaves")
def test_people_whom_the_model_would_not_adapt_to_are_named():
    result = run(NeuCubeClassifier(), simulated(18, n_subjects=2, snr=2))
    assert result.declined == ["0", "1"]
    assert "The model did not adapt to 0, 1" in result.summary()


def test_scores_by_hand():
    y, said = np.tile([0, 1], 10), np.tile([0, 1], 10)
    said[[0, 2, 10, 12, 14, 15]] ^= 1
    trials = saying(said, y, subjects=np.repeat(["a", "b"], 10), runs=np.arange(20) // 5)
    scores = run(Says(), trials, split="run").scores.set_index("person")
    assert scores["score"].to_dict() == pytest.approx({"a": 0.8, "b": 0.6, "all": 0.7})
    # Wilson's for 4 of 5: the two runs trained on each other, so the ten trials count half.
    assert scores.loc["a", ["low", "high"]].tolist() == pytest.approx([0.376, 0.964], abs=1e-3)


def test_always_saying_the_common_class_is_chance():
    y = (np.arange(50) % 5 == 0).astype(int)
    found = run(Says(), saying(np.zeros(50), y))
    assert (found.metric, found.score) == ("balanced accuracy", pytest.approx(0.5))
    assert found.overall.loc["model", ["accuracy", "p"]].tolist() == pytest.approx([0.8, 1])


def test_r2_by_hand():
    y = np.random.default_rng(0).permutation(40) / 2
    row = run(SaysNumber(), saying(y + 2, y)).overall.loc["model"]
    assert (row.score, row.mae) == pytest.approx((1 - 4 / y.var(), 2))
    assert row.p < 0.01
    trend = run(SaysNumber(), saying(np.sort(y) + 2, np.sort(y)))
    assert "too few independent stretches of time" in text(trend)


def test_a_class_that_is_a_run_is_flagged_and_two_runs_prove_nothing():
    y = np.repeat([0, 1], 20)
    found = run(Says(), saying(y, y, runs=y))
    assert found.score == pytest.approx(1)
    assert "confounded with run" in text(found)
    assert "too few independent runs" in text(found)
    assert found.overall.loc["model", ["p", "low"]].isna().all()
    assert "confounded with time" in text(run(Says(), saying(y, y)))


def test_patients_and_controls_are_counted_by_person():
    subjects = np.repeat(range(4), 10)
    found = run(Says(), saying(subjects % 2, subjects % 2, subjects=subjects))
    row = found.overall.loc["model"]
    assert (row.n_trials, found.unit) == (40, "people")
    assert row.p > 0.1
    assert row.low < 0.6
    assert "too few people (4)" in text(found)
    assert "Nothing of theirs was seen" in text(found)


def test_controls_that_cannot_apply_are_listed_with_the_reason(monkeypatch):
    monkeypatch.setattr(controls, "find_spec", lambda name: None)
    trials = simulated()
    model = NeuCubeClassifier(sfreq=128.0).set_params(cube__plasticity=None)
    names = ["no plasticity", "eye channels only", "tangent space", "last value"]
    found = run(model, trials.X, trials.y, controls=names)
    assert list(found.skipped) == names
    assert "does not learn" in found.skipped["no plasticity"]
    assert "no positions" in found.skipped["eye channels only"]
    assert "pyRiemann is not installed" in text(found)


def test_shuffling_moves_every_electrode_and_no_plasticity_keeps_the_neuron():
    model = NeuCubeClassifier.classic(random_state=0)
    rule = next(iter(bundled_models()["stdp"].constants))
    model.set_params(cube__constants={"v_threshold": 0.4, rule: 0})
    model, trials, _ = gather(model, simulated())
    moved = controls.make_control("shuffled electrodes", model, trials, "run").change(trials)
    assert (moved.positions != trials.positions).any(axis=1).all()
    assert sorted(moved.positions.tolist()) == sorted(trials.positions.tolist())
    assert controls.without_plasticity(model).cube.constants == {"v_threshold": 0.4}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"controls": ["no brain"]}, "no control 'no brain'"),
        ({"y": np.zeros(36)}, "only one class"),
        ({"runs": [0, 1]}, "one value for each of the 36"),
        ({"runs": [np.nan] * 36}, "runs has missing values"),
        ({"subjects": [None] + ["a"] * 35}, "subjects has missing values"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        run(NeuCubeClassifier(), simulated(), **change)


def test_share_prices_are_forecast_beside_the_last_value(data):
    trials = read_trials(data / "neucube/share_price", sfreq=1, positions=False)
    found = run(NeuCubeRegressor(positions=False), trials, controls=True)
    last = found.predictions.query("condition == 'last value'")
    assert found.split == "time"
    assert np.array_equal(last["predicted"], trials.X[last["trial"], -1, -1])
    assert "share samples" in text(found)
    assert "too few independent" in text(found)
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize("features", [("slow",), ("tangent",), ("tangent", "slow")])
def test_protocols_and_baselines_are_those_of_the_reference(data, reference, features):
    spec = importlib.util.spec_from_file_location("baselines", reference / "baselines.py")
    spec.loader.exec_module(yardstick := importlib.util.module_from_spec(spec))
    people = [yardstick.load(data / f"eegmmidb/epochs/S00{n}.npz", (3, 7, 11)) for n in (1, 2)]
    people = [person | {"X": person["X"][:, ::6]} for person in people]
    X, y, runs = (np.concatenate([person[key] for person in people]) for key in ("X", "y", "run"))
    _, trials, design = gather(Says(), X, y, runs, np.repeat([1, 2], 45))

    def ours(folds):
        baseline = LinearBaseline(160.0, features)
        tables = [
            predictions_of(model, trials, design, own.test)
            for fold in folds
            for model, own in adapted(
                fit_fold(baseline, trials, design, fold), trials, design, fold
            )
        ]
        return np.mean([(table["true"] == table["predicted"]).mean() for table in tables])

    def make(person):
        return yardstick.Linear(160.0, features)

    within, across = (plan_folds(design, split).folds for split in ("run", "person"))
    assert ours(within[:3]) == pytest.approx(yardstick.within(make, people[0]))
    assert ours(across[:1]) == pytest.approx(yardstick.across(make, people, 0))
