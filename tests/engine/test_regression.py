"""The spike_regression fixture, and the comparison of rates behind it."""

import subprocess
import sys

import brian2 as b2
import numpy as np
import pytest

from brainsnn import testing
from brainsnn.engine import SpikeRecord
from brainsnn.testing.regression import file_name


def noise(seed, n_trials=1, rate=0.02, n_neurons=40):
    return np.random.default_rng(seed).random((n_trials, n_neurons, 1000)) < rate


def record(dense):
    return SpikeRecord.from_dense(dense, 0.001)


@pytest.fixture
def again(tmp_path):
    """The fixture as each new session has it, after one that stored `noise(0)`."""
    with pytest.warns(testing.NewReferenceWarning, match="Stored"):
        testing.SpikeRegression(tmp_path, "test")(record(noise(0)))
    return lambda dense, *args, **options: testing.SpikeRegression(tmp_path, "test")(
        record(dense), *args, **options
    )


def test_a_failure_says_where_and_leaves_a_picture_until_it_is_mended(again, tmp_path):
    late = noise(0)
    late[0, 7, 500:] = np.roll(late[0, 7, 500:], 1)
    step = 500 + np.flatnonzero(noise(0)[0, 7, 500:])[0]
    with pytest.raises(AssertionError, match=rf"missing spike in trial 0, step {step}, neuron 7"):
        again(late)
    assert (tmp_path / "test.failed.png").read_bytes().startswith(b"\x89PNG")
    again(late, "counts", bins=2)
    assert [path.name for path in tmp_path.iterdir()] == ["test.npz"]
    with pytest.raises(AssertionError, match="counts differ"):
        again(late, "counts", bins=1000)


def test_rates_allow_other_noise_but_no_other_rate(again):
    again(noise(1), "rates")
    with pytest.raises(AssertionError, match=r"fire at .* Hz was expected"):
        again(noise(1, rate=0.03), "rates")


def test_bad_calls(again, tmp_path):
    with pytest.raises(ValueError, match="compare must be"):
        again(noise(0), "times")
    with pytest.raises(ValueError, match="alpha"):
        again(noise(0), "rates", alpha=5)
    with pytest.raises(AssertionError, match="39 neurons"):
        again(noise(0, n_neurons=39))
    fixture = testing.SpikeRegression(tmp_path, "test")
    with pytest.raises(TypeError, match="SpikeMonitor or a SpikeRecord"):
        fixture(noise(0))
    fixture(record(noise(0)))
    with pytest.raises(ValueError, match="name="):
        fixture(record(noise(0)))


@pytest.mark.parametrize("n_trials", [1, 6])
def test_false_alarms_stay_below_their_level(n_trials):
    alarms = 0
    for seed in range(200):
        try:
            pair = (record(noise([seed, k], n_trials, n_neurons=8)) for k in range(2))
            testing.assert_same_rates(*pair, alpha=0.1)
        except AssertionError:
            alarms += 1
    assert 0 < alarms <= 20


@pytest.mark.parametrize("keeps_times", [True, False])
def test_monitors(tmp_path, keeps_times):
    def run(rate):
        group = b2.NeuronGroup(2, f"dv/dt = {rate} * Hz : 1", threshold="v > 1", reset="v = 0")
        monitor = b2.SpikeMonitor(group, record=keeps_times)
        b2.Network(group, monitor).run(20 * b2.ms, namespace={})
        return monitor

    testing.SpikeRegression(tmp_path, "test", renew=True)(run(300))
    testing.SpikeRegression(tmp_path, "test")(run(300))
    with pytest.raises(AssertionError, match="neuron 0"):
        testing.SpikeRegression(tmp_path, "test")(run(400))


def test_any_name_of_a_test_gives_its_own_file_in_the_folder():
    names = [file_name(text) for text in ("t[a/b]", "t[a:b]", "t[A/b]", "../t", "t" * 999)]
    assert len(set(names)) == 5 and all("/" not in x and len(x) < 200 for x in names)


def test_pytest_has_the_fixture_and_pays_nothing_for_it(tmp_path):
    (tmp_path / "test_model.py").write_text(
        "import os, sys\n"
        "def test_unused():\n"
        "    assert not {'brian2', 'scipy', 'brainsnn.engine'} & set(sys.modules)\n"
        "def test_spikes(spike_regression):\n"
        "    from brainsnn import SpikeRecord\n"
        "    step = int(open('step').read())\n"
        "    spike_regression(SpikeRecord.from_events([0], [step], [0], (1, 1, 9), 0.001))\n"
    )

    def run(step, *options):
        (tmp_path / "step").write_text(str(step))
        command = [sys.executable, "-m", "pytest", "-q", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert "2 passed, 1 warning" in run(3)
    assert "extra spike in trial 0, step 2" in run(2)
    assert "2 passed" in run(2, "--renew-spikes")
    stored = testing.load_spikes(tmp_path / "test_model_spikes" / "test_spikes.npz")
    assert stored.step.tolist() == [2]


def test_a_star_import_of_brian2_adds_no_test(tmp_path):
    (tmp_path / "test_model.py").write_text("from brian2 import *\ndef test_mine(): pass")
    command = [sys.executable, "-m", "pytest", "-q", "--collect-only"]
    listing = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert [line for line in listing.split() if "::" in line] == ["test_model.py::test_mine"]
