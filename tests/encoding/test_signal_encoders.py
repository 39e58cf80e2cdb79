import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from brainsnn.datasets import simulate_eeg
from brainsnn.encoding import (
    BSA,
    TBR,
    MovingWindow,
    StepForward,
    bsa,
    moving_window,
    split_signs,
    step_forward,
    tune_encoder,
)

every_encoder = pytest.mark.parametrize("kind", [TBR, StepForward, MovingWindow, BSA])


@pytest.fixture(scope="module")
def X():
    return simulate_eeg(6, ["C3", "Cz", "C4"]).X


def test_tbr_by_hand():
    X = np.array([[[0, 1, 6, 5, 0]]])  # |Δx| = 1, 5, 1, 5: mean 3, sd 4/√3
    encoder = TBR().fit(X)
    threshold = 3 + 2 / np.sqrt(3)
    assert encoder.threshold_ == pytest.approx([threshold])
    assert encoder.transform(X).ravel().tolist() == [0, 0, 1, 0, -1]
    rebuilt = encoder.inverse_transform(encoder.transform(X))
    assert rebuilt.ravel() == pytest.approx([0, 0, threshold, threshold, 0])
    assert TBR().fit(np.r_[X, 3 * X]).threshold_ == pytest.approx([2 * threshold])


def test_step_forward_by_hand():
    X = np.array([[[10, 11, 14, 14, 13.5, 11.9, 12]]])
    encoder = StepForward(threshold=1).fit(X)
    assert encoder.transform(X).ravel().tolist() == [0, 1, 1, 1, 0, -1, 0]
    assert encoder.inverse_transform(encoder.transform(X)).ravel().tolist() == [0, 1, 2, 3, 3, 2, 2]


def test_moving_window_by_hand():
    # The baselines are -, 0, 1, 2, 2.25 and 1.25.
    assert moving_window([0, 2, 2, 2.5, 0, 1], 1, window=2).tolist() == [0, 1, 1, 0, -1, 0]


def test_bsa_by_hand():
    X = np.array([[[0, 1, 2, 1, 0, -1, -2, -1, 0]]])  # the filter is 1, 2, 1
    encoder = BSA(window=3, threshold=4).fit(X)
    assert encoder.transform(X).ravel().tolist() == [0, 1, 0, 0, 0, -1, 0, 0, 0]
    assert encoder.reconstruction_error(X) == pytest.approx(0, abs=1e-12)


def plain_step_forward(signal, step):
    level, spikes = 0, []
    for value in (signal - signal[0]) / step:
        spikes.append(int(value >= level + 1) - int(value <= level - 1))
        level += spikes[-1]
    return spikes


@given(st.integers(0, 99), st.sampled_from([2, 41, 4096, 9001]), st.sampled_from([0.01, 0.5, 3]))
def test_step_forward_equals_a_plain_loop(seed, n_times, step):
    """Long signals are encoded in pieces; at the smallest step the baseline never catches up."""
    signals = np.random.default_rng(seed).normal(size=(2, n_times)).cumsum(axis=1)
    assert step_forward(signals, step).tolist() == [plain_step_forward(s, step) for s in signals]


@given(st.integers(0, 99), st.integers(1, 40))
def test_moving_window_equals_a_plain_loop(seed, window):
    signals = np.random.default_rng(seed).normal(size=(3, 30))
    for signal, spikes in zip(signals, moving_window(signals, 0.8, window), strict=True):
        gaps = np.array([signal[t] - signal[max(0, t - window) : t].mean() for t in range(1, 30)])
        assert spikes.tolist() == [0, *(np.sign(gaps) * (abs(gaps) >= 0.8))]


@given(st.integers(0, 99))
def test_bsa_equals_its_stated_rule(seed):
    signal = np.random.default_rng(seed).normal(size=40).cumsum()
    taps, rest = np.array([0.75, 1.5, 0.75]), np.r_[signal - signal.mean(), 0, 0]
    expected = []
    for ahead in (rest[t : t + 3] for t in range(40)):
        better = [s for s in (1, -1) if abs(ahead - s * taps).sum() < abs(ahead).sum() - 0.2 * 3]
        expected.append(sum(better))
        ahead -= expected[-1] * taps
    assert bsa(signal, 3, window=3, margin=0.2).tolist() == expected


@every_encoder
def test_units_offsets_and_other_trials_do_not_matter(kind, X):
    encoder = kind().fit(X)
    spikes = encoder.transform(X)
    assert spikes.dtype == np.int8
    assert set(np.unique(spikes)) == {-1, 0, 1}
    np.testing.assert_array_equal(kind().fit_transform(X * 1e6 + 4000), spikes)
    np.testing.assert_array_equal(encoder.transform(X[2:3]), spikes[2:3])
    np.testing.assert_array_equal(encoder.transform(-X), -spikes)
    assert not encoder.transform(X / 100).any()  # the thresholds are those of the training data


@every_encoder
@pytest.mark.filterwarnings("error")
def test_flat_channels_are_silent(kind, X):
    flat = X.copy()
    flat[:, 1] = 0.1
    encoder = kind().fit(flat)
    assert not encoder.transform(X)[:, 1].any()
    assert np.isfinite(encoder.reconstruction_error(flat))


@every_encoder
def test_tuning_lessens_the_error(kind):
    X = np.sin(np.linspace(0, 12, 400)).reshape(1, 1, -1)
    start = kind(factor=6)
    tuned = tune_encoder(start, X)
    assert tuned.reconstruction_error(X) < 0.6
    assert tuned.reconstruction_error(X) < clone(start).fit(X).reconstruction_error(X)
    assert start.factor == 6


@pytest.mark.parametrize(("threshold", "message"), [(10, "no spikes"), (1e-12, "100% of")])
def test_a_fixed_threshold_in_the_wrong_unit_warns(X, threshold, message):
    with pytest.warns(UserWarning, match=message):
        TBR(threshold=threshold).fit(X)


@every_encoder
def test_errors(kind, X):
    with pytest.raises(ValueError, match="2 channels, but the encoder was fitted on 3"):
        kind().fit(X).transform(X[:, :2])
    for wrong in ({"factor": -1}, {"factor": np.nan}, {"threshold": 0}, {"threshold": [1, 2]}):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            kind(**wrong).fit(X)


def test_split_signs():
    split = split_signs([[[1, -1], [0, 1]]])
    assert split.dtype == bool
    assert split.tolist() == [[[1, 0], [0, 1], [0, 1], [0, 0]]]
