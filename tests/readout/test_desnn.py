import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainsnn import SpikeRecord
from brainsnn.readout import (
    DeSNN,
    DeSNNRegressor,
    Folds,
    desnn_weights,
    merge,
    prune_output,
    spike_features,
)

RASTER = [[0, 1, 0, 1, 1], [1, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 1, 0, 0, 0]]
RECORD = SpikeRecord.from_dense([RASTER], 0.1)


def taught(readout, weights, y):
    """A readout whose output neurons come from these weights."""
    readout.start((len(weights[0]), 1), 0.1)
    zeros = np.zeros(len(y), int)
    return readout.update(rows(weights), np.array(y), zeros, Folds(zeros, 1))


def rows(weights):
    return np.hstack([weights, np.zeros_like(weights)]).astype(float)


def test_weights_by_hand():
    expected = [0.5**2 + 2 * 0.1 - 0.01, 0.5 - 4 * 0.01, -5 * 0.01, 0.5**3 - 3 * 0.01]
    np.testing.assert_allclose(desnn_weights(RECORD, mod=0.5, up=0.1, down=0.01), [expected])


def test_features_by_hand():
    np.testing.assert_allclose(spike_features(RECORD, "counts", 2), [[1, 2, 1, 0, 0, 0, 1, 0]])
    np.testing.assert_allclose(spike_features(RECORD, "rates"), [[6, 2, 0, 2]])
    np.testing.assert_allclose(spike_features(RECORD, "intervals"), [[0.15, 0.5, 0.5, 0.5]])


def test_votes_by_hand():
    readout = taught(DeSNN(k=3), [[1], [2], [3], [4]], ["a", "b", "b", "a"])
    votes = np.exp(-np.array([1, 2, 3]) / 8)
    expected = np.array([votes[0], votes[1:].sum()]) / votes.sum()
    np.testing.assert_allclose(readout.predict_features(rows([[0]])), [expected])
    regressor = taught(DeSNNRegressor(k=3), [[1], [2], [3], [4]], [10.0, 20, 30, 40])
    assert regressor.predict_features(rows([[0]])) == pytest.approx(
        votes @ [10, 20, 30] / votes.sum()
    )


def test_output_pruning_and_its_recall_by_hand():
    assert prune_output(np.array([-1, -0.6, -0.5, 2]), 0.5).tolist() == [False, False, True, True]
    stored, new = [[0, 3, 3], [4, 2, 0]], rows([[4, 3, 3]])
    readout = taught(DeSNN(k=1, prune=0.5), stored, ["a", "b"])
    assert readout.pruning_ == (6, 4)
    # Pruned where "a" is, the trial equals it. Unpruned, it is nearer to "b".
    assert readout.predict_features(new).tolist() == [[1, 0]]
    assert taught(DeSNN(k=1), stored, ["a", "b"]).predict_features(new).tolist() == [[0, 1]]


def test_aggregation_by_hand():
    assert merge(np.array([2.0]), 3, np.array([6.0])) == 3
    readout = taught(DeSNN(similarity=2), [[0], [2], [1], [2.5], [9]], list("aabaa"))
    np.testing.assert_allclose(readout.weights_, [[1.5], [1], [9]])
    assert readout.sizes_.tolist() == [3, 1, 1] and readout.targets_.tolist() == list("aba")


def test_a_merged_neuron_is_pruned_again():
    readout = taught(DeSNN(prune=0.5, similarity=2), [[0, 0.6, 3], [0, 0, 3]], ["a", "a"])
    np.testing.assert_allclose(readout.weights_, [[0, 0, 3]])


def test_merging_does_not_prune_a_neuron_away():
    readout = taught(DeSNN(prune=0.5, similarity=2), [[-0.7, -0.1, 0.1]] * 5, ["a"] * 5)
    np.testing.assert_allclose(readout.weights_, [[0, -0.1, 0.1]])


@given(st.integers(0, 1000), st.integers(1, 11))
def test_stages_change_nothing(seed, cut):
    rng = np.random.default_rng(seed)
    record, y = SpikeRecord.from_dense(rng.random((12, 6, 9)) < 0.3, 0.01), rng.integers(0, 3, 12)
    whole = DeSNN(similarity=0.6, prune=0.1).fit(record, y)
    staged = DeSNN(similarity=0.6, prune=0.1).fit(record[:cut], y[:cut])
    staged.partial_fit(record[cut:], y[cut:])
    np.testing.assert_array_equal(staged.weights_, whole.weights_)
    assert whole.sizes_.sum() == 12


def test_a_record_of_another_shape_is_refused():
    with pytest.raises(ValueError, match="4 and 5"):
        DeSNN().fit(RECORD, [0]).predict(SpikeRecord.from_dense(np.zeros((1, 3, 5)), 0.1))
