import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import log_loss

from brainsnn import SpikeRecord
from brainsnn.cube import Layout
from brainsnn.readout import SpikeCountLDA, TimeResolvedRegressor
from brainsnn.space import box


def poisson(y, seed, effect=0.04):
    """Class c raises the rate of the c-th four neurons."""
    rates = 0.2 + effect * (np.arange(16) // 4 == np.asarray(y)[:, None])
    spikes = np.random.default_rng(seed).random((len(y), 16, 80)) < rates[..., None]
    return SpikeRecord.from_dense(spikes, 0.01)


def test_features_by_hand():
    spikes = np.zeros((1, 4, 8), bool)  # ON in two bands, then OFF in two bands, at one site
    spikes[0, 0, :2] = spikes[0, 2, 7] = spikes[0, 1, 2] = spikes[0, 3, 3] = True
    site, band, polarity = np.array([[0, 0, 0, 0], [0, 1, 0, 1], [1, 1, -1, -1]])
    layout = Layout(box((1, 1, 1)), site, band, polarity, 0, np.eye(1))
    readout = SpikeCountLDA().start((4, 8), 0.01, layout)
    plan, row = readout.plan_, readout.features(SpikeRecord.from_dense(spikes, 0.01))[0]
    np.testing.assert_allclose(plan["wave"].table(row), [[1, 0, 0, -0.5]])
    np.testing.assert_allclose(plan["power"].table(row), [[3 / 8, 2 / 8]], rtol=1e-6)
    in_time = plan["power in time"].table(row)
    np.testing.assert_allclose(in_time, [[1, 0, 0, 0.5, 0, 1, 0, 0]], rtol=1e-6)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_the_order_of_classes_changes_nothing(seed):
    y = np.arange(60) % 3
    record, staged = poisson(y, seed), SpikeCountLDA()
    for label in np.random.default_rng(seed).permutation(3):
        staged.partial_fit(record[y == label], y[y == label])
    whole = SpikeCountLDA().fit(record, y)
    np.testing.assert_allclose(staged.predict_proba(record), whole.predict_proba(record), atol=1e-3)


def test_aggregation_bounds_the_partial_sums_and_keeps_the_predictions():
    y = np.arange(100) % 2
    record = poisson(y, 0)
    merged, each = (SpikeCountLDA(n).fit(record, y) for n in (16, None))
    assert (merged.n_prototypes_, each.n_prototypes_) == (32, 100)
    np.testing.assert_allclose(merged.weights_, each.weights_, atol=1e-5)
    assert np.abs(merged.predict_proba(record) - each.predict_proba(record)).mean() < 0.03


def test_probabilities_are_calibrated():
    y, test = np.arange(60) % 2, np.arange(600) % 2
    new = poisson(test, 99)
    p = np.concatenate([SpikeCountLDA().fit(poisson(y, s), y).predict_proba(new) for s in range(8)])
    truth = np.tile(test, 8)
    assert p.max(axis=1).mean() == pytest.approx(np.mean(p.argmax(axis=1) == truth), abs=0.04)
    assert log_loss(truth, p) < 0.5


def test_a_small_class_is_not_slighted():
    y, test = np.repeat([0, 1], [100, 10]), np.arange(600) % 2
    new = poisson(test, 99)
    said = [SpikeCountLDA().fit(poisson(y, seed), y).predict(new) for seed in range(12)]
    assert np.mean(said) == pytest.approx(0.5, abs=0.06)
    assert np.mean(said == test) > 0.7


def test_nothing_to_learn_gives_modest_probabilities():
    y = np.arange(60) % 2
    fits = [SpikeCountLDA().fit(poisson(y, seed, 0), y) for seed in range(8)]
    assert np.mean([fit.predict_proba(poisson(y, 99, 0)).max(axis=1) for fit in fits]) < 0.6


def test_one_trial_per_class_is_enough():
    readout = SpikeCountLDA().fit(poisson([0, 1], 0, 0.5), [0, 1])
    assert readout.predict(poisson([1, 0, 1], 1, 0.5)).tolist() == [1, 0, 1]


def test_a_class_of_one_trial_is_predicted():
    y, test = np.repeat([0, 1], [20, 1]), np.arange(200) % 2
    fits = [SpikeCountLDA().fit(poisson(y, seed, 0.08), y) for seed in range(5)]
    said = np.array([fit.predict(poisson(test, 99, 0.08)) for fit in fits])
    assert said[:, test == 1].mean() > 0.6 and said[:, test == 0].mean() < 0.15


def test_output_pruning_zeroes_small_weights():
    y = np.arange(40) % 2
    full, pruned = (SpikeCountLDA(prune=theta).fit(poisson(y, 0), y) for theta in (0, 0.533))
    kept = pruned.weights_ != 0
    assert 0 < pruned.pruning_[1] == kept.sum() < kept.size
    np.testing.assert_array_equal(pruned.weights_[kept], full.weights_[kept])


def test_regression_recovers_a_rate():
    rng = np.random.default_rng(0)
    y = rng.uniform(0.1, 0.5, 80)
    record = SpikeRecord.from_dense(rng.random((80, 8, 200)) < y[:, None, None], 0.01)
    assert TimeResolvedRegressor().fit(record[:40], y[:40]).score(record[40:], y[40:]) > 0.9
