import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainsnn.encoding import BandEncoder, FilterBank, Whitener, level_spikes


def test_level_spikes_by_hand():
    assert level_spikes(np.array([0.9, 0.8, 0, -0.5, -2]), 0.8).tolist() == [1, 0, 0, 0, -1]


@pytest.mark.parametrize("sfreq", [100, 128, 160, 1024])
def test_a_sine_lands_in_its_band_at_any_rate(sfreq):
    bank = FilterBank(sfreq, n_rhythms=8)
    X = np.cos(2 * np.pi * 11.5 * (np.arange(2 * sfreq) + 0.5) / sfreq)[None, None] + 1e4
    bands = bank.fit_transform(X)[0, :, 0]
    own = 1 + bands[1:].std(axis=1).argmax()
    assert bank.bands_[own, 0] < 11.5 < bank.bands_[own, 1]
    expected = np.cos(2 * np.pi * 11.5 * (np.arange(256) + 0.5) / 128)
    np.testing.assert_allclose(bands[[0, own]], [expected] * 2, atol=0.03)


def test_whitening_decorrelates_despite_a_wild_trial():
    rng = np.random.default_rng(0)
    X = np.array([[1, 0.8, 0], [0.8, 1, 0.3], [0, 0.3, 1]]) @ rng.normal(size=(40, 3, 500))
    wild = X.copy()
    wild[0, 0] *= 1e4
    Z = np.hstack(list(Whitener(1e-6).fit(wild).transform(X)))
    np.testing.assert_allclose(np.corrcoef(Z), np.eye(3), atol=0.3)


@given(st.integers(0, 1000), st.sampled_from([1e-15, 1e-6, 1e6]), st.floats(-1e4, 1e4))
def test_spikes_are_free_of_units_and_offsets(seed, unit, offset):
    X = np.random.default_rng(seed).normal(size=(5, 3, 100))
    encoder = BandEncoder(FilterBank(200))
    plain, changed = (encoder.fit_transform(signal) for signal in (X, (X + offset) * unit))
    assert np.mean(plain != changed) < 1e-4
    assert 0.45 < np.mean(plain[:, :3] != 0) < 0.65 and 0.15 < np.mean(plain[:, 3:] != 0) < 0.3


def test_a_flat_channel_stays_silent():
    X = np.random.default_rng(0).normal(size=(5, 3, 128))
    X[:, 1] = 4000.1
    assert not BandEncoder(FilterBank(128)).fit_transform(X)[:, 1::3].any()
