import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, detrend, resample, sosfiltfilt

from brainsnn import Trials, read_trials
from brainsnn.scoring import Footprint, originals, target_is_person
from brainsnn.scoring.timeline import Timeline


def walk(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).cumsum(axis=-1)


def windows(starts, length=20):
    signal = walk(2, max(starts) + length)
    return np.array([signal[:, start : start + length] for start in starts])


def test_copies_are_found_at_any_gain_and_offset_and_rounded_anew():
    X = walk(30, 5, 100)
    X[20], X[21] = X[3], X[3] * 1e-6 + 2
    X[22] = (X[4] * np.arange(1, 6)[:, None] * 20).round()
    X[27:] = 0
    assert originals(X).tolist() == [*range(20), 3, 3, 4, *range(23, 30)]


def test_hum_and_a_strong_response_make_no_copies():
    X = walk(60, 4, 256)
    hum = 300 * np.sin(2 * np.pi * 50.2 * np.arange(256) / 256)
    response = 300 * np.exp(-(((np.arange(256) - 128) / 20) ** 2))
    for signals in (X + hum, X + response, X[:, :1, :8], X[:, :1, :1].round()):
        assert originals(signals).tolist() == list(range(60))


@pytest.mark.parametrize("name", ["codes", "pictures", "workload", "flicker"])
def test_real_trials_are_neither_copies_nor_overlapping(data, name):
    trials = read_trials(sorted((data / "experiments" / name).glob("*.npz"))[:3], subjects="files")
    everything = np.arange(len(trials))
    assert np.array_equal(originals(trials.X), everything)
    assert not Timeline.of(trials).overlaps(everything)
    assert np.array_equal(Footprint().add(trials[::2]).overlaps(trials.X), everything % 2 == 0)


def test_a_footprint_finds_overlap_in_another_unit():
    X = windows([100, 0, 17, 16, 183, 184, 100], 100).astype(np.float32)
    found = Footprint().add(Trials(X[:1])).overlaps(X[1:] * np.float32(1e-6))
    assert found.tolist() == [False, True, False, True, False, True]


@pytest.mark.parametrize("shape", [(1, 2), (1, 8), (3, 4), (1, 40)])
def test_a_footprint_takes_no_new_trial_for_an_old_one(shape):
    old, new = walk(100_000, *shape), walk(500, *shape, seed=1)
    footprint = Footprint().add(Trials(old))
    assert footprint.overlaps(old[::200]).all()
    assert not footprint.overlaps(new).any()


def test_ramps_are_told_apart():
    ramps = np.arange(1, 21.0)[:, None, None] * np.arange(50)
    found = Footprint().add(Trials(ramps[:10])).overlaps(ramps)
    assert found.tolist() == [True] * 10 + [False] * 10
    assert not Footprint().overlaps(ramps).any()


def test_a_footprint_knows_people_only_where_they_are_the_target():
    people = np.repeat(range(6), 10)
    new = Trials(walk(2, 1, 20, seed=1), subjects=[2, 9])
    for y, known in ((people % 2, True), (np.arange(60) % 2, False)):
        y[0] = 1
        footprint = Footprint().add(Trials(walk(60, 1, 20), y, subjects=people))
        assert footprint.same_person(new).tolist() == [known, False]


def test_a_few_wrong_labels_leave_the_target_with_the_person():
    people = np.repeat(range(8), 10)
    y = people % 2
    y[[0, 15]] ^= 1
    assert target_is_person(y, people)
    assert target_is_person(people + 0.01 * np.arange(80) % 0.1, people)
    assert not target_is_person(np.arange(80) % 10 == 0, people)
    assert not target_is_person(walk(80) % 1, people)
    assert not target_is_person(y, [None] * 80)


@given(st.lists(st.integers(1, 11), min_size=2, max_size=30), st.randoms())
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


@pytest.mark.parametrize(
    ("change", "step"),
    [
        (lambda X: resample(X, 200, axis=2), 50),
        (lambda X: sosfiltfilt(butter(4, (0.08, 0.3), "band", output="sos"), X), 100),
        (detrend, 100),
    ],
)
def test_windows_that_were_filtered_one_by_one_are_placed(change, step):
    starts = Timeline.of(Trials(change(windows(range(0, 3000, 100), 400)))).starts
    assert np.diff(starts).tolist() == [step] * 29
    apart = change(windows(range(0, 12000, 400), 400))
    assert not Timeline.of(Trials(apart)).overlaps(np.arange(30))


def test_the_signal_overrules_onsets_that_were_made_up():
    trials = Trials(windows(range(0, 100, 5)), sfreq=10.0, onsets=100.0 * np.arange(20))
    assert np.diff(Timeline.of(trials).starts).tolist() == [5] * 19


def test_onsets_that_go_on_from_run_to_run_are_one_clock():
    for onsets, gap in ((np.arange(8.0), True), (np.arange(8.0) % 4, False)):
        trials = Trials(walk(8, 1, 20), sfreq=10.0, onsets=onsets, runs=np.arange(8) // 4)
        assert Timeline.of(trials).overlaps(np.array([3, 4])) == gap
