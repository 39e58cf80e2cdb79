import numpy as np
import pytest

import brainsnn
from brainsnn import NeuCubeRegressor


def test_the_size_of_a_wave_planted_in_real_eeg(data):
    trials = brainsnn.read_trials(data / "eegmmidb/epochs/S002.npz")
    size = np.random.default_rng(0).uniform(0, 150, len(trials))
    wave = np.exp(-0.5 * ((np.arange(480) / 160 - 1.5) / 0.3) ** 2)
    X = trials.X.astype(float)
    X[:, trials.ch_names.index("C3..")] += size[:, None] * wave
    model = NeuCubeRegressor(trials.ch_names, 160, random_state=0).fit(X[:30], size[:30])
    assert model.score(X[30:], size[30:]) >= 0.5


def test_classic_predicts_within_the_targets_that_it_saw(planted):
    y = np.linspace(5, 9, 20)
    predicted = NeuCubeRegressor.classic(random_state=0).fit(planted[:20], y).predict(planted[:30])
    assert 5 <= predicted.min() < predicted.max() <= 9


def test_each_person_keeps_their_own_mean(planted):
    people = np.arange(90) % 2
    y = (planted.y == "left") + 10.0 * people
    model = NeuCubeRegressor(random_state=0).fit(planted[:60], y[:60], people[:60])
    assert np.abs(model.predict(planted[60:], people[60:]) - y[60:]).mean() < 0.35
    assert model.adapt(planted[60:]).predict(planted[60:]).mean() == pytest.approx(y[:60].mean())


def test_text_and_gaps_in_the_targets_are_refused(planted):
    with pytest.raises(ValueError, match="NeuCubeClassifier"):
        NeuCubeRegressor().fit(planted)
    with pytest.raises(ValueError, match="NaN"):
        NeuCubeRegressor().fit(planted, np.full(90, np.nan))
