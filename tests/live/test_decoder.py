import itertools
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainsnn import NeuCubeClassifier, NeuCubeRegressor, read_trials
from brainsnn.datasets import simulate_eeg
from brainsnn.live import LiveDecoder, LiveWarning


def chances(predictions):
    return np.array([list(p.probabilities.values()) for p in predictions])


def cues(trials):
    return np.rint(trials.onsets * trials.sfreq).astype(int).tolist()


def marked(model, offline, **options):
    live = LiveDecoder(model, **options)
    for sample, label in zip(cues(offline), offline.y, strict=True):
        assert live.mark(sample, label) == []
    return live


@settings(max_examples=10)
@given(
    sizes=st.lists(st.sampled_from([1, 7, 160, 361, 6000]), min_size=1, max_size=3),
    lateness=st.integers(-2000, 600),
)
def test_any_chunks_and_early_or_late_markers_equal_offline(model, raw, offline, sizes, lateness):
    signal, live = raw.get_data(), LiveDecoder(model, history=40)
    waiting, found = cues(offline), []
    for size in itertools.cycle(sizes):
        while waiting and waiting[0] + lateness <= live.n_samples:
            found += live.mark(waiting.pop(0))
        if live.n_samples == signal.shape[1]:
            break
        found += live.push(signal[:, live.n_samples : live.n_samples + size])
    assert [p.sample for p in found] == cues(offline)
    assert [p.value for p in found] == model.predict(offline).tolist()
    np.testing.assert_allclose(chances(found), model.predict_proba(offline), rtol=1e-9)


@pytest.mark.parametrize("size", [5, 1000, 10_000])
def test_sliding_windows_equal_offline_with_a_short_history(model, raw, size):
    signal, live = raw.get_data()[:, :2000], LiveDecoder(model, step=0.99, history=0.5)
    found = [p for i in range(0, 2000, size) for p in live.push(signal[:, i : i + size])]
    starts = [round(k * 158.4) for k in range(11)]
    assert [p.sample for p in found] == [start + 40 for start in starts]
    windows = np.array([signal[:, start : start + 360] for start in starts])
    np.testing.assert_allclose(chances(found), model.predict_proba(windows), rtol=1e-9)


def test_a_prediction_comes_with_the_last_sample_of_its_window(model, raw):
    signal, live = raw.get_data(), LiveDecoder(model)
    live.push(signal[:, :100])
    live.mark(event="cue")
    assert live.push(signal[:, 100:419]) == []
    (prediction,) = live.push(signal[:, 419:420])
    assert (prediction.sample, prediction.time, prediction.event) == (100, 0.625, "cue")


def test_channels_are_matched_by_name_and_microvolts_are_converted(model, raw, offline):
    names = [name.strip(".").upper() for name in raw.ch_names][::-1]
    live = marked(model, offline, ch_names=[*names, "battery"], sfreq=160)
    signal = np.vstack([1e6 * raw.get_data()[::-1], np.full(raw.n_times, np.nan)])
    found = live.push(signal)
    np.testing.assert_allclose(chances(found), model.predict_proba(offline), atol=1e-3)


def test_raw_counts_are_scaled(model, raw, offline):
    found = marked(model, offline, scale=1 / 16).push(16 * raw.get_data())
    np.testing.assert_allclose(chances(found), model.predict_proba(offline), rtol=1e-9)


def test_lost_samples_cost_only_the_windows_that_lack_them(model, raw, offline):
    signal, live, at = raw.get_data(), marked(model, offline), cues(offline)[1] + 50
    found = live.push(signal[:, :at])
    with pytest.warns(LiveWarning, match="Samples were lost"):
        live.skip(3)
    with pytest.warns(LiveWarning, match="12.500 s has lost samples"):
        found += live.push(signal[:, at + 3 :])
    assert (live.n_lost, live.n_skipped) == (3, 1)
    np.testing.assert_allclose(chances(found), model.predict_proba(offline[[0, 2, 3]]), rtol=1e-9)


def test_a_gap_of_any_length_is_passed_at_once(model, raw):
    live = LiveDecoder(model, step=1)
    with pytest.warns(LiveWarning):
        live.skip(160 * 10**9 - 10)
    assert [p.sample for p in live.push(raw.get_data()[:, :370])] == [160 * 10**9 + 40]
    assert live.n_skipped == 10**9


@pytest.mark.parametrize(("sample", "why"), [(100, "older than"), (10, "past an end")])
def test_a_marker_without_its_samples_is_reported(model, raw, sample, why):
    live = LiveDecoder(model, history=1)
    live.push(raw.get_data())
    with pytest.warns(LiveWarning, match=why):
        assert live.mark(sample, "cue") == []


def test_a_label_afterwards_is_partial_fit(model, raw, offline):
    live, expected = marked(deepcopy(model), offline, history=40), deepcopy(model)
    found = live.push(raw.get_data())
    live.learn(found[0], "right")
    expected.partial_fit(offline[:1], ["right"])
    np.testing.assert_array_equal(
        live.model.predict_proba(offline), expected.predict_proba(offline)
    )
    assert not np.array_equal(expected.predict_proba(offline), model.predict_proba(offline))
    live.push(raw.get_data())
    with pytest.raises(ValueError, match="older than"):
        live.learn(found[1], "left")


def test_classic_and_regression_equal_offline():
    eeg = simulate_eeg(12, ["C3", "Cz", "C4"])
    classic = NeuCubeClassifier.classic(random_state=0).fit(eeg)
    regressor = NeuCubeRegressor(random_state=0).fit(eeg, eeg.X[:, 0, 64])
    for fitted in (classic, regressor):
        found = LiveDecoder(fitted, step=1).push(np.hstack(eeg.X))
        assert [p.value for p in found] == pytest.approx(fitted.predict(eeg).tolist())


@pytest.mark.parametrize(
    "filters", [{"l_freq": 8, "h_freq": 30}, {"l_freq": 1, "notch": 60, "resample": 100}]
)
def test_windows_are_filtered_and_resampled_as_in_training(runs, events, raw, filters):
    reading = {"events": events, "tmax": 2, "ch_names": ["C3", "Cz", "C4", "Pz"], **filters}
    model = NeuCubeClassifier(random_state=0).fit(read_trials(runs[:2], **reading))
    offline, seen = read_trials(raw, **reading)[1:3], []
    model.decide = lambda X, *_: seen.append(X.X[0]) or NeuCubeClassifier.decide(model, X)
    expected = model.predict_proba(offline)
    for delay in (0, 5):
        live = LiveDecoder(model, raw.ch_names, 160, delay=delay)
        for onset in offline.onsets:
            live.mark(round(160 * onset))
        np.testing.assert_allclose(chances(live.push(raw.get_data())), expected, atol=0.1)
    assert np.std(seen[-2:] - offline.X) < 0.01 * np.std(offline.X)


def test_a_prefiltered_signal_is_left_alone_and_a_rate_may_need_stating():
    eeg = read_trials(simulate_eeg(12, ["C3", "Cz", "C4"]), l_freq=8)
    model = NeuCubeClassifier().fit(eeg)
    found = LiveDecoder(model, step=1, prefiltered=True).push(np.hstack(eeg.X))
    np.testing.assert_allclose(chances(found), model.predict_proba(eeg), rtol=1e-9)
    with pytest.raises(ValueError, match="resampled to 100"):
        LiveDecoder(NeuCubeClassifier().fit(read_trials(eeg, resample=100)))


def test_another_cap_equals_offline(model, raw, events):
    small = raw.copy().pick(["C3..", "Cz..", "C4..", "F7..", "F8..", "Pz..", "Fp1.", "Fp2."])
    offline = read_trials(small, events, -0.25, 2)
    live = marked(model, offline, ch_names=[*small.ch_names, "battery"])
    found = live.push(np.vstack([small.get_data(), np.full(raw.n_times, np.nan)]))
    np.testing.assert_allclose(chances(found), model.predict_proba(offline), rtol=1e-9)


def test_strange_windows_are_novel_and_flat_ones_are_left_out(model, raw, offline):
    signal, at = raw.get_data(), cues(offline)
    signal[:, at[1] - 40 : at[1] + 320] = 1e-4 * np.random.default_rng(0).normal(size=(64, 360))
    signal[:, at[2] - 40 : at[2] + 320] = 0
    with pytest.warns(LiveWarning, match="is flat in every channel"):
        found = marked(model, offline).push(signal)
    assert [p.novel for p in found] == [False, True, False]
    assert chances(found)[1].tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sfreq": 0}, "positive"),
        ({"delay": -1}, "0 or more"),
        ({"ch_names": ["battery"]}, "can use none"),
        ({"step": 0}, "positive"),
        ({"step": 0.001}, "shorter than a sample"),
        ({"history": 1e9}, "would hold"),
        ({"subject": "nobody"}, "does not know"),
    ],
)
def test_mistakes_are_refused_before_any_sample(model, options, message):
    with pytest.raises(ValueError, match=message):
        LiveDecoder(model, **options)


def test_a_transposed_chunk_is_refused(model):
    with pytest.raises(ValueError, match=r"\(64, n_samples\)"):
        LiveDecoder(model).push(np.zeros((10, 64)))
