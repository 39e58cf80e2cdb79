import numpy as np
import pytest

from brainsnn import testing
from brainsnn.engine import SpikeRecord

DENSE = np.random.default_rng(0).random((3, 6, 20)) < 0.3


def changed(*places):
    dense = DENSE.copy()
    for place in places:
        dense[place] ^= True
    return SpikeRecord.from_dense(dense, 0.001)


def test_names_the_first_trial_step_and_neuron():
    testing.assert_same_spikes(changed(), changed())
    what = "missing" if DENSE[1, 4, 7] else "extra"
    with pytest.raises(AssertionError, match=f"{what} spike in trial 1, step 7, neuron 4"):
        testing.assert_same_spikes(changed((2, 0, 0), (1, 0, 8), (1, 4, 7)), changed())
    with pytest.raises(AssertionError, match="in 2 trials"):
        testing.assert_same_spikes(changed()[:2], changed())


def test_stored_counts():
    testing.assert_spike_counts(changed(), DENSE.sum(axis=2))
    with pytest.raises(AssertionError, match="trial 1, steps 0 to 19, neuron 4"):
        testing.assert_spike_counts(changed((1, 4, 7)), DENSE.sum(axis=2))
    with pytest.raises(AssertionError, match="trial 1, steps 5 to 9, neuron 4"):
        testing.assert_spike_counts(changed((1, 4, 7), (1, 0, 12)), changed().binned(4))


@pytest.mark.parametrize("bins", [None, [3, 10, 60]])
def test_stored_runs(make, tmp_path, bins):
    net, path = make(), tmp_path / "spikes.npz"
    simulator = net.simulator()
    testing.save_spikes(simulator.run(net.spikes(), bins=bins), path)
    testing.assert_same_spikes(simulator.run(net.spikes()), testing.load_spikes(path))
    with pytest.raises(FileExistsError):
        testing.save_spikes(changed(), path)
    net.driving.w *= 1.5
    with pytest.raises(AssertionError, match="trial 0"):
        testing.assert_same_spikes(simulator.run(net.spikes()), testing.load_spikes(path))


def test_notices_a_carried_variable_that_differs(make, monkeypatch):
    net = make(drive="v_post += w; w += rate")
    namespace = {"rate": 1e-7}
    simulator = net.simulator(carry=[(net.driving, "w")], namespace=namespace)
    other = net.simulator(carry=[(net.driving, "w")], namespace={"rate": 2e-7}, compile=False)
    monkeypatch.setattr(simulator, "on_brian2", lambda: other)
    before = net.driving.w[:].copy()
    with pytest.raises(AssertionError, match=r"The spikes agree, but w\[0\]"):
        testing.assert_matches_brian2(simulator, net.spikes())
    assert np.array_equal(net.driving.w[:], before)


def test_refuses_noise(make):
    net = make(threshold="v > rand()")
    with pytest.raises(ValueError, match="distribution"):
        testing.assert_matches_brian2(net.simulator(), net.spikes())
