import numpy as np

from brainsnn.encoding import PopulationRank, RankOrder, tune_encoder


def test_rank_order_by_hand():
    encoder = RankOrder().fit([[0, 0, 0], [1, 10, 100]])
    spikes = encoder.transform([[0.9, 1, 50], [0.5, 5, 0]])
    assert spikes.sum(axis=2).tolist() == [[1, 1, 1]] * 2
    assert spikes.argmax(axis=2).tolist() == [[0, 2, 1], [0, 0, 2]]


def test_population_rank_by_hand():
    # At the lowest value the responses are 1, 0.61, 0.14 and 0.01.
    spikes = PopulationRank(n_fields=4, n_steps=11).fit([[2], [8]]).transform([[2]])
    assert np.argwhere(spikes[0]).tolist() == [[0, 0], [1, 4], [2, 9]]


def test_the_way_back():
    X = np.random.default_rng(0).random((50, 12)) * np.arange(12)  # the first feature is flat
    assert RankOrder().fit(X).reconstruction_error(X) < 0.5
    tuned = tune_encoder(PopulationRank(), X, {"n_steps": [2, 32]})
    assert tuned.n_steps == 32
    assert tuned.reconstruction_error(X) < 0.02
    np.testing.assert_array_equal(PopulationRank().fit_transform(X * 1e6), tuned.transform(X))
