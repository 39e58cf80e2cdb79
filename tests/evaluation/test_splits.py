from dataclasses import replace

import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import cross_val_score

from brainsnn import Trials
from brainsnn.evaluation import TimeGapSplit
from brainsnn.evaluation.inputs import gather
from brainsnn.evaluation.splits import plan_folds
from brainsnn.evaluation.timeline import Timeline


def noise(n, **about):
    X = np.random.default_rng(0).normal(size=(n, 2, 20))
    return Trials(X, **{"y": np.arange(n) % 2} | about)


def windows(starts, length=20):
    signal = np.random.default_rng(0).normal(size=(2, max(starts) + length)).cumsum(axis=1)
    return np.array([signal[:, start : start + length] for start in starts])


def plan(trials, split="auto", classify=True):
    model = DummyClassifier() if classify else DummyRegressor()
    return plan_folds(gather(model, trials)[1], split, classify)


def as_lists(folds):
    return [(train.tolist(), test.tolist()) for train, test in folds]


def test_time_gap_split_by_hand():
    assert as_lists(TimeGapSplit(2, gap=1).split(np.zeros(8))) == [
        ([0, 1, 2], [4, 5]),
        ([0, 1, 2, 3, 4], [6, 7]),
    ]
    folds = TimeGapSplit(1, gap=2).split(np.zeros(5), groups=[9, 0, 5, 8, 1])
    assert as_lists(folds) == [([1, 4, 2], [0])]
    with pytest.raises(ValueError, match="too few"):
        list(TimeGapSplit(gap=10).split(np.zeros(12)))


def test_time_gap_split_gets_its_times_through_scikit_learn():
    X, y, times = np.zeros((12, 1)), np.arange(12.0), -np.arange(12.0)
    options = {"cv": TimeGapSplit(2), "scoring": "neg_mean_absolute_error"}
    plain = cross_val_score(DummyRegressor(), X, y, groups=times, **options)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = cross_val_score(DummyRegressor(), X, y, params={"groups": times}, **options)
    assert plain.tolist() == routed.tolist() == [-4.5, -6]


def test_auto_takes_the_strictest_split():
    runs, subjects = np.tile(np.repeat([8, 4, 12], 4), 2), np.repeat(["a", "b"], 12)
    assert plan(noise(24)).split == "stratified"
    assert plan(noise(24, runs=runs)).split == "run"
    by_person = plan(noise(24, runs=runs, subjects=subjects))
    first = by_person.folds[0]
    assert first.adapt.tolist() == [4, 5, 6, 7]
    assert first.test.tolist() == [0, 1, 2, 3, 8, 9, 10, 11]
    assert first.train.tolist() == list(range(12, 24))
    assert "first run was given for adapting, without labels" in by_person.description


def test_runs_are_held_out_within_each_person():
    trials = noise(24, runs=np.tile(np.repeat([0, 1, 2], 4), 2), subjects=np.repeat([7, 3], 12))
    folds = plan(trials, "run").folds
    assert len(folds) == 6
    for fold in folds:
        assert len(set(trials.subjects[[*fold.train, *fold.test]])) == 1
        assert not set(trials.runs[fold.train]) & set(trials.runs[fold.test])


def test_one_run_for_each_class_cannot_be_held_out():
    trials = noise(20, y=np.repeat([0, 1], 10), runs=np.repeat([0, 1], 10))
    with pytest.raises(ValueError, match="no training trial of class 0"):
        plan(trials, "run")
    assert plan(trials).split == "stratified"
    assert "run split is not possible" in plan(trials).description


@pytest.mark.parametrize(
    ("split", "message"),
    [("person", "Give subjects="), ("run", "Give runs="), ("random", "split must be one of")],
)
def test_a_split_that_cannot_be_made_says_why(split, message):
    with pytest.raises(ValueError, match=message):
        plan(noise(20), split)


@given(st.lists(st.integers(0, 11), min_size=2, max_size=30), st.randoms())
def test_shared_rows_give_the_starts_in_any_order_offset_and_gain(steps, random):
    starts = np.cumsum(steps).tolist()
    random.shuffle(starts)
    X = windows(starts)
    X = (X - X.mean(axis=2, keepdims=True)) / X.std(axis=2, keepdims=True)
    found = Timeline.of(Trials(X)).starts
    assert (found - found.min()).tolist() == [start - min(starts) for start in starts]


def test_windows_that_only_touch_or_are_flat_do_not_overlap():
    X = windows(range(0, 400, 20))
    X[:3] = 0
    assert not Timeline.of(Trials(X)).overlaps(np.arange(20))


@pytest.mark.parametrize("split", ["auto", "time", "stratified", "run"])
@pytest.mark.parametrize("with_onsets", [False, True])
def test_no_split_shares_a_sample(split, with_onsets):
    starts = np.random.default_rng(0).permutation(100) * 5
    trials = Trials(windows(starts), y=starts // 50 % 2, sfreq=10.0)
    if with_onsets:
        trials = replace(trials, X=noise(100).X, onsets=starts / 10)
    if split == "run":
        trials.runs = starts // 200
    folds = plan(trials, split).folds
    assert len(folds) >= 3
    for fold in folds:
        distances = starts[fold.test] - starts[fold.train][:, None]
        if not (with_onsets and split == "run"):  # onsets restart with each run
            assert np.abs(distances).min() >= 20
        if split in ("auto", "time"):
            assert distances.min() == 20


def test_overlapping_blocks_of_one_class_are_cut_within_each_class():
    trials = Trials(windows(range(0, 500, 5)), y=np.repeat([0, 1], 50))
    chosen = plan(trials)
    assert chosen.split == "stratified"
    assert all(np.abs(f.test - f.train[:, None]).min() == 4 for f in chosen.folds)


def test_windows_with_no_room_for_a_gap_are_only_forecast():
    X = windows(range(18))
    forecast = plan(Trials(X, y=np.arange(18.0)), classify=False)
    assert all(fold.train.max() < fold.test.min() for fold in forecast.folds)
    assert "share samples" in forecast.description
    with pytest.raises(ValueError, match="share no samples"):
        plan(Trials(X, y=np.arange(18) % 2))
