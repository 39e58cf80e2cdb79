import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from brainsnn import NeuCubeClassifier, NeuCubeRegressor
from brainsnn.datasets import Source, simulate_eeg
from brainsnn.estimators import SCHEMES, with_scheme
from brainsnn.evaluation import early_prediction, learning_curve, transfer_study
from brainsnn.evaluation.inputs import gather
from brainsnn.evaluation.search import choose_similarity, grid_search, n_correct
from brainsnn.evaluation.stages import Stages, learn
from brainsnn.evaluation.study import summarise
from brainsnn.space import talairach

CAP = ["F7", "F8", "Fz", "C3", "C4", "Pz", "O1", "O2"]
SOURCES = {name: Source(name, 0.3, 0.05) for name in ("C3", "C4", "Pz")}


def simulated(n_trials=36, **options):
    return simulate_eeg(n_trials, CAP, **{"duration": 0.5, "snr": 8} | options)


def classic():
    return NeuCubeClassifier.classic(cube__space=talairach(20), random_state=0)


def study_of(model, trials, **options):
    settings = {"repeats": 1, "search": False, "progress": False} | options
    return transfer_study(model, trials, **settings)


@pytest.fixture(scope="module")
def study():
    return study_of(classic(), simulated(sources=SOURCES), order=["Pz", "C3", "C4"], repeats=2)


def test_every_scheme_is_scored_on_all_tasks_so_far(study):
    assert study.summary["scheme"].tolist() == [*SCHEMES, "Fixed cube"]
    tasks = study.scores.groupby(["scheme", "repeat", "stage"])["task"].agg(tuple)
    assert set(tasks) == {("Pz",), ("Pz", "C3"), ("Pz", "C3", "C4")}
    assert len(tasks) == 8 * 2 * 3
    counts = study.confusion_matrix("TrSNN-CP")
    assert counts.sum(axis=1).tolist() == [12] * 3
    accuracy = study.summary.set_index("scheme")["accuracy"]["TrSNN-CP"]
    assert np.trace(counts) / 36 == pytest.approx(accuracy)
    assert json.loads(json.dumps(study.to_dict(), allow_nan=False))["tasks"] == study.tasks


def test_schemes_start_alike_and_snapshots_keep_their_stage(study):
    cubes = {name: held[3].cube_ for name, held in study.snapshots.items() if name != "ImSNN"}
    start = cubes["Fixed cube"].blueprint_.recurrent.w
    assert all(np.array_equal(c.blueprint_.recurrent.initial, start) for c in cubes.values())
    assert not np.array_equal(cubes["TrSNN"].blueprint_.recurrent.w, start)
    stages = study.snapshots["TrSNN"].values()
    assert [(len(m.classes_), m.cube_.n_seen_) for m in stages] == [(1, 6), (2, 12), (3, 18)]


def test_sizes_shrink_only_where_the_scheme_prunes(study):
    sizes = study.sizes.groupby("scheme").sum()
    for name, step in (("cube_connections", "CP"), ("output_connections", "OP")):
        shrunk = sizes.index[sizes[f"{name}_after"] < sizes[f"{name}_before"]]
        assert set(shrunk) == {f"TrSNN-{step}", f"TrSNN-{step}-NG"}
    assert sizes.loc["TrSNN", "output_neurons_after"] == 2 * (6 + 12 + 18)


def test_aggregation_merges_output_neurons():
    trials = simulated(24, snr=50)
    sizes = study_of(classic(), trials, schemes=["TrSNN-CP", "TrSNN-CP-NG"], search=True).sizes
    kept = sizes[sizes["stage"] == 2].set_index("scheme")["output_neurons_after"]
    assert kept["TrSNN-CP-NG"] < kept["TrSNN-CP"] == 12


def test_halves_keep_people_and_runs_of_one_class_whole():
    group = np.arange(48) // 6
    for kind in ("subjects", "runs"):
        trials = replace(simulated(48, n_runs=1), y=group % 2, **{kind: group})
        fold = Stages.of(gather(classic(), trials)[2], "task").halves(np.random.default_rng(0))
        assert len(set(group[fold.train])) == len(set(group[fold.test])) == 4
    two_runs = replace(trials, y=group // 4, runs=group // 4)
    assert "too few runs" in repr(study_of(classic(), two_runs, schemes=["ImSNN"], control=False))


def test_forgetting_and_forward_transfer_by_hand():
    stages = [(1, "a"), (2, "a"), (2, "b"), (3, "a"), (3, "b"), (3, "c")]
    values = {"Baseline": [1, 0.9, 0.9, 0.8, 0.8, 0.8], "TrSNN": [1, 0.8, 1, 0.4, 0.8, 0.6]}
    scores = pd.DataFrame(
        [(name, 0, *s, v, v) for name in values for s, v in zip(stages, values[name], strict=True)],
        columns=["scheme", "repeat", "stage", "task", "accuracy", "f_score"],
    )
    row = summarise(scores, "task").iloc[1]
    assert (row.accuracy, row.forgetting) == pytest.approx((0.6, (0.4 + 0.2) / 2))
    assert row.forward_transfer == pytest.approx((0.1 - 0.2) / 2)


def test_person_after_person_with_the_default_decoder():
    trials = simulated(24, n_subjects=3)
    schemes = ["baseline", "trsnn-op-ng"]
    found = study_of(NeuCubeClassifier(), trials, across="person", schemes=schemes, search=True)
    summary = found.summary.set_index("scheme")
    assert summary["accuracy"].min() > 0.9
    assert summary.loc["TrSNN-OP-NG", "forward_transfer"] > 0.35
    assert list(found.snapshots["Baseline"]) == [3]
    assert found.snapshots["TrSNN-OP-NG"][2].people_.ids == ["0", "1"]


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (classic(), [{"readout__mod": 0.5}, {"readout__drift": 0.1}, {"readout__prune": 2.0}]),
        (NeuCubeClassifier(random_state=0), [{"readout__prune": 0.0}, {"readout__prune": 2.5}]),
    ],
)
def test_readouts_that_share_a_cube_score_as_they_would_alone(model, settings):
    model, trials, design = gather(with_scheme(model, "TrSNN"), simulated(24, n_subjects=2, snr=2))
    stages = Stages.of(design, "person")
    fold = stages.halves(np.random.default_rng(0))
    alone, test = [], trials[fold.test]
    for setting in settings:
        one = clone(model).set_params(**setting)
        for stage in (1, 2):
            learn(one, trials, stages.part(fold.train, stage))
        alone.append(np.sum(one.predict(test, test.subjects) == test.y))
    assert n_correct(model, settings, trials, stages, fold).tolist() == alone


def test_the_search_never_touches_the_test_half():
    model, trials, design = gather(with_scheme(classic(), "TrSNN-OP"), simulated(24))
    stages = Stages.of(design, "task")
    fold = stages.halves(np.random.default_rng(0))
    trials.X[fold.test] = np.nan  # any use of these would raise
    chosen = grid_search(trials, model, stages, fold.train)
    assert set(chosen) == {"readout__drift", "readout__mod", "readout__prune"}


def test_the_search_takes_a_distance_at_which_neurons_merge():
    model, trials, design = gather(with_scheme(classic(), "TrSNN-NG"), simulated(24))
    stages = Stages.of(design, "task")
    model.set_params(readout__similarity=1e-6)
    chosen = choose_similarity(trials, model, stages, design.used)
    for stage in (1, 2):
        learn(chosen, trials, stages.part(design.used, stage))
    assert chosen.readout_.n_output_neurons_ < 24


def test_halves_of_overlapping_windows_share_no_sample():
    trials = replace(simulated(120, n_runs=1), onsets=np.arange(120) * 0.2)
    fold = Stages.of(gather(classic(), trials)[2], "task").halves(np.random.default_rng(0))
    assert np.abs(fold.train[:, None] - fold.test).min() >= 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"across": "person"}, "Give subjects="),
        ({"across": "day"}, "across must be"),
        ({"schemes": ["EWC"]}, "not 'EWC'"),
        ({"order": ["left", "up"]}, "order may name each of left, right once"),
        ({"repeats": 0}, "repeats"),
        ({"search": True, "schemes": ["TrSNN"]}, "search=False"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        study_of(classic(), simulated(8), **options)


def test_others_help_a_new_person_who_has_few_labels():
    trials = simulated(24, n_subjects=3, snr=2.5)
    curve = learning_curve(
        NeuCubeClassifier(random_state=0), trials, sizes=[0, 2, 8], progress=False
    )
    accuracy = curve.set_index(["condition", "n_labelled"])["accuracy"]
    assert accuracy["with transfer"].index.tolist() == [0, 2, 8]
    assert accuracy["with transfer"].min() > 0.85 > accuracy["own trials alone", 2]
    assert set(curve["n_trials"]) == {48}
    with pytest.raises(ValueError, match="from 0 to 8"):
        learning_curve(NeuCubeClassifier(), trials, sizes=[9])
    with pytest.raises(TypeError, match="needs a NeuCubeClassifier"):
        learning_curve(NeuCubeRegressor(), trials)


def test_nothing_is_predicted_before_it_happens():
    sources = {"left": Source("C4", 0.8, 0.04), "right": Source("C3", 0.8, 0.04)}
    trials = replace(simulated(sources=sources, duration=1, snr=50), tmin=-0.25)
    curve = early_prediction(NeuCubeClassifier(), trials, durations=[1, 0.5], progress=False)
    assert curve["time"].tolist() == [0.25, 0.75]
    assert curve["accuracy"][0] < 0.7 < 0.95 < curve["accuracy"][1]
    with pytest.raises(ValueError, match="within the 1 s"):
        early_prediction(NeuCubeClassifier(), trials, durations=[2])
