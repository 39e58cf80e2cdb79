import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from brainsnn.cube import BandCube, Cube, prune_weakest, small_world
from brainsnn.space import box, electrode_positions

PLACES = electrode_positions(["C3", "Cz", "C4", "Pz"])


@given(st.integers(0, 10_000), st.floats(5, 40))
def test_each_near_pair_gets_exactly_one_synapse(seed, radius):
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, 60, (40, 3))
    synapses = small_world(points, radius, 0.2, rng)
    joined = np.zeros((40, 40), int)
    np.add.at(joined, (synapses.pre, synapses.post), 1)
    distances = squareform(pdist(points))
    np.testing.assert_array_equal(joined + joined.T, (distances <= radius) & (distances > 0))


def test_weights_fall_with_distance_and_a_fifth_inhibit():
    points = box((10, 10, 10)).positions
    synapses = small_world(points, 25, 0.2, np.random.default_rng(0))
    length = np.linalg.norm(points[synapses.pre] - points[synapses.post], axis=1)
    assert np.all(np.abs(synapses.w) <= 10 / length)
    assert np.mean(synapses.w < 0) == pytest.approx(0.2, abs=0.01)
    assert np.mean(synapses.pre < synapses.post) == pytest.approx(0.5, abs=0.01)


def test_too_many_synapses_are_refused():
    with pytest.raises(ValueError, match="limit"):
        small_world(box((40, 40, 40)).positions, 300, 0.2, np.random.default_rng(0))


def test_cube_pruning_by_hand():
    w = np.array([0.4, -0.1, 0.1, 0.0, -0.3, 0.2, 0.3])
    np.testing.assert_array_equal(prune_weakest(w, 0.5), [0.4, 0, 0, 0, -0.3, 0, 0.3])
    reset = prune_weakest(w, 0.5, to=np.arange(7.0))
    np.testing.assert_array_equal(reset, [0.4, 1, 2, 0, -0.3, 5, 0.3])
    np.testing.assert_array_equal(prune_weakest(w, 0), w)
    with pytest.raises(ValueError, match="0 to 1"):
        prune_weakest(w, 99.5)


def test_classic_inputs_take_over_neurons_and_twins_start_at_zero():
    cube = Cube(random_state=0).build(PLACES, 128)
    assert len(cube.neurons_) == 1937 - 4
    assert len(cube.layout_.sites) == 1937 + 4
    np.testing.assert_array_equal(*cube.layout_.sites.positions[:8].reshape(2, 4, 3))
    rises, falls = cube.weights("inputs").toarray().reshape(2, 4, -1)
    assert (rises >= 0).all() and rises.any(axis=1).all() and not falls.any()


def test_on_and_off_neurons_mirror_each_other_within_their_band():
    cube = BandCube(plasticity=None, random_state=0).build(PLACES, 128, n_bands=3)
    drive = cube.layout_.drive
    w = cube.weights("inputs").toarray().reshape(2, 3, 4, 4, len(drive))  # ON thrice, then OFF
    np.testing.assert_allclose(np.linalg.norm(drive, axis=1), 1)
    np.testing.assert_allclose(w[0, 1, :, 1], drive.T)
    np.testing.assert_allclose(w[1], -w[0])
    np.testing.assert_allclose(w[:, :, :, 3], -w[:, :, :, 0])
    assert not w[:, 0, :, 1:3].any()


@pytest.mark.parametrize("kind", [Cube, BandCube])
def test_the_seed_decides_the_wiring(kind):
    a, b, c = (kind(random_state=seed).build(PLACES, 128).weights() for seed in (1, 1, 2))
    assert (a != b).nnz == 0 and (a != c).nnz > 0
