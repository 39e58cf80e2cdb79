from dataclasses import replace

import mne
import numpy as np
import pytest
import sklearn
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_val_score

from brainsnn import Trials
from brainsnn.evaluation import TimeGapSplit
from brainsnn.scoring import Design, plan_folds
from brainsnn.scoring.wording import plan_text
from brainsnn.trials import as_trials


def noise(n, **about):
    X = np.random.default_rng(0).normal(size=(n, 2, 20))
    return Trials(X, **{"y": np.arange(n) % 2} | about)


def windows(starts, length=20):
    signal = np.random.default_rng(0).normal(size=(2, max(starts) + length)).cumsum(axis=1)
    return np.array([signal[:, start : start + length] for start in starts])


def plan(trials, split="auto", classify=True, **options):
    return plan_folds(Design.of(trials, classify), split, **options)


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
    assert "given for adapting, without labels" in plan_text(by_person)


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
    assert "run split is not possible" in plan_text(plan(trials))


@pytest.mark.parametrize(
    ("split", "message"),
    [("person", "Give subjects="), ("run", "Give runs="), ("random", "split must be one of")],
)
def test_a_split_that_cannot_be_made_says_why(split, message):
    with pytest.raises(ValueError, match=message):
        plan(noise(20), split)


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
        assert np.abs(distances).min() >= 20
        if split in ("auto", "time"):
            assert 20 <= distances.min() <= 50


def test_overlapping_blocks_of_one_class_are_cut_within_each_class():
    trials = Trials(windows(range(0, 500, 5)), y=np.repeat([0, 1], 50))
    chosen = plan(trials)
    assert chosen.split == "stratified"
    assert all(np.abs(f.test - f.train[:, None]).min() == 4 for f in chosen.folds)


def test_windows_with_no_room_for_a_gap_are_only_forecast():
    X = windows(range(18))
    forecast = plan(Trials(X, y=np.arange(18.0)), classify=False)
    assert all(fold.train.max() < fold.test.min() for fold in forecast.folds)
    assert "share samples" in plan_text(forecast)
    with pytest.raises(ValueError, match="share no samples"):
        plan(Trials(X, y=np.arange(18) % 2))


def test_folds_of_patients_and_controls_have_their_share_of_each():
    people = np.repeat(range(20), 3)
    for n_folds, expected in ((None, 3), (4, 4), (20, 8)):
        chosen = plan(noise(60, y=people < 8, subjects=people), n_folds=n_folds)
        counts = np.array([np.bincount(people[fold.test] < 8) // 3 for fold in chosen.folds])
        assert (len(counts), chosen.adapt) == (expected, "none")
        assert np.ptp(counts, axis=0).max() <= 1
        assert not chosen.divides_units
    with pytest.raises(ValueError, match="too few people"):
        plan(noise(60, y=people < 1, subjects=people))
    with pytest.raises(ValueError, match="adapt='all' would remove"):
        plan(noise(60, y=people < 8, subjects=people), adapt="all")


def test_with_one_recording_for_each_class_both_are_adapted_on_and_tested():
    runs = np.tile(np.repeat([0, 1], 6), 3)
    trials = noise(36, y=runs, runs=runs, subjects=np.repeat(range(3), 12))
    first = plan(trials).folds[0]
    assert first.adapt.tolist() == [0, 1, 6, 7]
    assert first.test.tolist() == [2, 3, 4, 5, 8, 9, 10, 11]
    assert plan(trials, adapt="all").folds[0].adapt.tolist() == list(range(12))
    assert plan(trials, adapt="none").folds[0].adapt is None
    with pytest.raises(ValueError, match="no trial of class 0 is left"):
        plan(trials, adapt="first-run")


@pytest.mark.parametrize("split", ["stratified", "time"])
def test_blocks_of_one_class_stay_whole(split):
    block = np.arange(126) // 7
    chosen = plan(noise(126, y=block % 2), split)
    assert chosen.design.unit == "stretches of time"
    assert all(not set(block[fold.train]) & set(block[fold.test]) for fold in chosen.folds)


def test_copies_are_in_no_fold():
    trials = noise(20)[np.r_[:20, :20]]
    trials.runs = np.arange(40) // 10
    folds = plan(trials).folds
    assert [fold.test.tolist() for fold in folds] == [list(range(10)), list(range(10, 20))]
    assert max(fold.train.max() for fold in folds) == 19


@pytest.mark.parametrize("as_array", [False, True])
def test_overlapping_epochs_stay_apart_once_resampled_or_filtered(as_array):
    signal = np.random.default_rng(0).normal(size=(3, 12000))
    with mne.use_log_level("error"):
        raw = mne.io.RawArray(signal, mne.create_info(["C3", "Cz", "C4"], 200, "eeg"))
        cut = mne.make_fixed_length_epochs(raw, 2, overlap=1.5, preload=True)
        versions = (cut, cut.copy().resample(128), cut.copy().filter(1, 40))
    start = cut.events[:, 0]
    for epochs in versions:
        trials = as_trials(epochs.get_data() if as_array else epochs)
        for fold in plan(replace(trials, y=np.arange(len(cut)) // 6 % 2)).folds:
            assert np.abs(start[fold.test, None] - start[fold.train]).min() >= 400


def test_the_runs_of_a_day_with_one_class_are_one_unit():
    day = np.arange(48) // 12
    chosen = plan(noise(48, y=day % 2, runs=np.arange(48) // 4, sessions=day))
    assert [sorted(set(day[fold.test])) for fold in chosen.folds] == [[0, 1], [2, 3]]


def test_people_with_one_trial_of_each_class_are_tested_without_adapting():
    chosen = plan(noise(12, runs=np.arange(12) % 2, subjects=np.arange(12) // 2))
    assert (chosen.adapt, len(chosen.folds)) == ("none", 6)
