"""What can differ on the day of use: gain, electrodes, the signal itself, and what adapt gets."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainsnn import NeuCubeClassifier, NeuCubeRegressor, read_trials
from brainsnn.datasets import Source, simulate_eeg

NAMES = ["F3", "F4", "C3", "Cz", "C4", "P3", "Pz", "P4"]


def new(**params):
    return NeuCubeClassifier(random_state=0).set_params(**params)


@pytest.fixture(scope="module")
def rhythms():
    sources = {name: Source(name, 0.5, 0.3, 20) for name in ("C3", "C4")}
    return simulate_eeg(180, NAMES, sources=sources, snr=0.6)


@pytest.fixture(scope="module")
def model(rhythms):
    return new().fit(rhythms[:80])


@settings(max_examples=8)
@given(st.floats(-9, 9))
def test_no_gain_or_unit_changes_a_probability(model, rhythms, power):
    X = rhythms.X[80:100]
    np.testing.assert_allclose(
        model.predict_proba(X * 10**power), model.predict_proba(X), atol=0.03
    )


def test_size_is_used_where_it_alone_carries_the_class():
    trials = simulate_eeg(90, NAMES, sources={"calm": [], "seizure": []})
    trials.X[trials.y == "seizure"] *= 4
    assert new().fit(trials[:50]).score(trials[50:]) > 0.9


def test_a_large_artefact_is_not_taken_for_another_unit(model, rhythms):
    X = rhythms.X[80:84].copy()
    X[..., 60:70] += 1e-2
    assert np.mean(model.encode(X) != 0) > 0.05


@pytest.mark.parametrize("size", [0, 1e-4])
def test_a_flat_or_noisy_electrode_counts_as_missing(model, rhythms, size):
    X, y = rhythms.X[80:].copy(), rhythms.y[80:]
    X[:, 2] = size * np.random.default_rng(0).normal(size=X[:, 2].shape)
    without = new(ch_names=NAMES[:2] + NAMES[3:]).fit(rhythms[:80]).score(rhythms[80:])
    assert model.score(X, y) >= without - 0.05 > 0.65


def test_strange_trials_get_even_probabilities_and_a_mark(model, rhythms):
    X = rhythms.X[80:90].copy()
    X[0], X[1] = 0, np.sin(np.arange(128) / 2) * np.linspace(-1, 1, 8)[:, None] + 1e2 * X[1]
    X[2] = np.random.default_rng(0).normal(size=X[2].shape).cumsum(axis=1).cumsum(axis=1)
    probabilities, novel = model.decide(X)
    assert novel.tolist() == model.novel(X).tolist() == [True] * 3 + [False] * 7
    assert (probabilities[:3] == 0.5).all()
    assert model.novel(rhythms[80:]).mean() <= 0.02


def test_input_with_no_signal_is_refused(model, rhythms):
    with pytest.raises(ValueError, match="no signal"):
        model.predict(rhythms.X[:5] * 0 + 3)


def test_adapting_to_too_little_changes_nothing(data):
    trials = read_trials(data / "muse/ssvep.npz")
    runs = np.unique(trials.runs)
    model, day = new().fit(trials[trials.runs <= runs[2]]), trials[trials.runs == runs[3]]
    test = trials[trials.runs > runs[3]]
    expected = model.predict_proba(test)
    for poor in (day[:3], day[day.y == 0], day[day.y == 1]):
        with pytest.warns(UserWarning, match="leaves them unused"):
            adapted = copy.copy(model).adapt(poor)
        np.testing.assert_allclose(adapted.predict_proba(test), expected, atol=1e-6)
    assert not np.allclose(model.adapt(day).predict_proba(test), expected)
    assert model.score(test) > 0.9


def test_a_regressor_adapted_to_too_little_still_predicts(rhythms):
    model = NeuCubeRegressor(random_state=0).fit(rhythms[:20], np.arange(20.0))
    expected = model.predict(rhythms[20:25])
    with pytest.warns(UserWarning, match="only 2 trials"):
        model.adapt(rhythms.X[30:32], "guest")
    np.testing.assert_allclose(model.predict(rhythms.X[20:25]), expected, atol=1e-3)


def test_a_headset_is_misled_neither_by_losing_its_best_electrode_nor_by_noise(data):
    trials = read_trials(data / "muse/ssvep.npz")
    model, test = new().fit(trials[:100]), trials[100:160]
    test.X[:, -1] = 0
    assert model.score(test) > 0.85
    assert model.novel(np.random.default_rng(0).normal(0, test.X.std(), test.shape)).all()


def test_narrow_bands_hold_when_an_electrode_has_another_contact():
    sources = {f: Source("Pz", 0.5, 0.4, f) for f in (13, 17)} | {0: []}
    trials = simulate_eeg(150, NAMES, sources=sources, snr=0.5)
    model, test = new().fit(trials[:60]), trials[60:]
    usual = model.score(test)
    test.X[:, NAMES.index("Pz")] *= 1.3
    assert model.score(test) > usual - 0.1 > 0.6


@pytest.mark.parametrize("n_trials", [10, 24])
def test_a_few_trials_of_noise_give_nearly_even_odds(n_trials):
    confidences = []
    for seed in range(4):
        X = np.random.default_rng(seed).normal(size=(n_trials + 20, 4, 64))
        model = new(ch_names=NAMES[:4], sfreq=128).fit(X[:n_trials], np.arange(n_trials) % 2)
        confidences.append(model.predict_proba(X[n_trials:]).max(axis=1).mean())
    assert np.mean(confidences) < 0.62
