import numpy as np
import pytest
from scipy.spatial.distance import pdist

from brainsnn.space import box, nearest_neurons, place_by_similarity


def test_crowded_inputs_get_their_own_neurons():
    line = box((3, 1, 1))  # at x = -10, 0, 10
    points = [(1, 0, 0), (-2, 0, 0)]
    assert nearest_neurons(line, points, distinct=False).tolist() == [1, 1]
    assert nearest_neurons(line, points).tolist() == [1, 0]
    with pytest.raises(ValueError, match="4 inputs"):
        nearest_neurons(line, np.zeros((4, 3)))


def test_similar_channels_lie_close():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.arange(24) % 4)
    shared = rng.integers(-1, 2, (10, 4, 100))[:, groups]
    spikes = shared * (rng.random(shared.shape) < 0.7)
    positions = place_by_similarity(box(), spikes, random_state=0)
    distance, same = pdist(positions), pdist(groups[:, None]) == 0
    assert distance.min() > 0
    assert distance[same].mean() < 0.7 * distance[~same].mean()
    np.testing.assert_array_equal(positions, place_by_similarity(box(), spikes, random_state=0))


@pytest.mark.parametrize("n_channels", [1, 2, 27])
def test_silent_channels_may_fill_the_box(n_channels):
    positions = place_by_similarity(box((3, 3, 3)), np.zeros((2, n_channels, 5)), 0)
    assert len(np.unique(positions, axis=0)) == n_channels
