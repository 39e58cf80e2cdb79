"""What a Simulator promises about its input, its results and the network that it is lent."""

import gc
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms
from brian2.devices.device import reset_device

from brainsnn.engine import PlainBrian2Warning, Simulator, SpikeRecord, compiler, memory, trials
from brainsnn.engine.errors import Unsupported

LEARNS = "v_post += w; w += 0.001"
both_ways = pytest.mark.parametrize("compile", [True, False])


@both_ways
def test_by_hand(make, compile):
    """Input in step 1 fires the neuron in step 2, which then drops input until step 5."""
    net = make(1, n_inputs=1)
    net.driving.w = 2
    spikes = np.zeros((3, 1, 8), bool)
    spikes[0, 0, [1, 4]] = spikes[1, 0, [1, 5, 7]] = True
    record = net.simulator(compile=compile, states={"v": [0]}).run(spikes)
    assert (record.trial.tolist(), record.step.tolist()) == ([0, 1, 1], [2, 2, 6])
    assert record.states["v"][0, 0].tolist() == [0, 0, 2, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("size", [0, 9, 32])
@pytest.mark.parametrize("n_steps", [1, 64, 300])
def test_every_input_spike_comes_once_at_its_step(make, monkeypatch, size, n_steps):
    monkeypatch.setattr(trials, "batch_sizes", lambda *_: [size] if size else [])
    net = make(n_inputs=67)
    spikes = net.spikes(66, n_steps, 0.9)
    simulator = net.simulator(net.source)
    assert simulator.run(spikes) == SpikeRecord.from_dense(spikes, 0.001)
    assert np.array_equal(simulator.run(spikes, bins=1).counts(), spikes.sum(axis=2))


@pytest.mark.parametrize("batches", [[], [13, 5]])
def test_threads_bins_and_batches_change_nothing(make, monkeypatch, batches):
    net = make(150)
    net.add(p=0.1)
    spikes, simulator = net.spikes(41), net.simulator(net.neurons[7:140])
    whole = SpikeRecord.concatenate(simulator.run(trial[None]) for trial in spikes)
    monkeypatch.setattr(trials, "batch_sizes", lambda n, *_: batches * (n > 18))
    for n_jobs in (1, 2, -1, None, 50):
        assert simulator.run(spikes, n_jobs=n_jobs) == whole
    for bins in (1, 7, 70, [5, 6, 40]):
        record = simulator.run(spikes, n_jobs=2, bins=bins)
        assert np.array_equal(record.binned(bins), whole.binned(bins))
    assert np.array_equal(record[3:].binned([5, 40]), whole[3:].binned([5, 40]))
    with pytest.raises(ValueError, match="cannot give"):
        record.binned(2)
    with pytest.raises(ValueError, match="counts only"):
        record.first_steps()
    with ThreadPoolExecutor(4) as pool:
        assert all(each == whole for each in pool.map(simulator.run, [spikes] * 8))


def test_input_in_any_layout(make):
    net = make()
    spikes, simulator = net.spikes(), net.simulator()
    odd_bytes = (spikes * np.uint8(130)).view(bool)
    for same in (np.asfortranarray(spikes), spikes * 1.0, spikes.tolist(), odd_bytes):
        assert simulator.run(same) == simulator.run(spikes)


def test_follows_every_change_to_the_network(make):
    net = make(model="dv/dt = -v / tau : 1", namespace={"tau": 20 * ms})
    synapses, simulator = net.add(), net.simulator()
    changes = [
        lambda: setattr(synapses, "w", "w * 2"),
        lambda: setattr(net.neurons, "v", 0.9),
        lambda: net.neurons.namespace.update(tau=9 * ms),
        lambda: (synapses.connect(i=[0, 1], j=[5, 6]), setattr(synapses, "w", 0.2)),
        lambda: setattr(synapses, "delay", 2 * ms),
        lambda: setattr(synapses, "delay", 5 * ms),
        lambda: setattr(synapses, "active", False),
        lambda: setattr(net.clock, "dt", 2 * ms),
        lambda: net.neurons.run_regularly("v += 0.05"),
    ]
    before = simulator.run(net.spikes(1))
    for change in changes:
        change()
        after = simulator.run(net.spikes(1))
        assert before != after == simulator.on_brian2().run(net.spikes(1))
        assert simulator.compiled
        before = after


def test_constants_from_the_callers_scope(make):
    net = make(threshold="v > level")
    level = 0.8
    simulator = Simulator(net.network, net.source, net.neurons)
    low = simulator.run(net.spikes())
    assert low == net.simulator(namespace={"level": level}).run(net.spikes())
    level = 1.4
    assert simulator.run(net.spikes()).n_spikes < low.n_spikes
    with pytest.raises(KeyError, match="level"):
        net.simulator()
    with pytest.raises(b2.DimensionMismatchError):
        net.simulator(namespace={"level": 3 * ms})


def state_of(net):
    arrays = {
        (obj.name, name): variable.get_value().tobytes()
        for obj in [*net.network.sorted_objects, net.clock, b2.get_device().defaultclock]
        for name, variable in getattr(obj, "variables", {}).items()
        if isinstance(variable, b2.core.variables.ArrayVariable)
    }
    random = np.random.get_state()  # noqa: NPY002
    return arrays, net.network.t_, dict(b2.prefs), b2.get_device(), random[1].tobytes(), random[2]


@both_ways
def test_leaves_brian2_and_the_network_as_they_were(make, compile):
    net = make(drive=LEARNS, threshold="v > 1 + 0 * rand()")
    net.source.set_spikes(np.arange(11), np.ones(11) * ms)
    monitor = b2.SpikeMonitor(net.source)
    net.network.add(monitor, b2.StateMonitor(net.neurons, "v", [0]))
    b2.prefs.codegen.target = "cython"
    b2.set_device("cpp_standalone", build_on_run=False)
    try:
        before = state_of(net)
        net.simulator(compile=compile, states={"v": [0]}).run(net.spikes())
        assert state_of(net) == before
    finally:
        reset_device()
        b2.prefs.codegen.target = "numpy"
    b2.Network(net.network.objects).run(5 * ms, namespace={})
    assert monitor.num_spikes == 11


def test_brian2_does_not_call_the_objects_unused(make):
    with b2.utils.logger.catch_logs() as logs:
        gc.collect()
        logs.clear()
        make().simulator()
        gc.collect()
    assert not logs


@both_ways
def test_carry_passes_on_and_writes_back(make, compile):
    net = make(drive=LEARNS)
    spikes, before = net.spikes(3), net.driving.w[:].copy()
    net.simulator(carry=[(net.driving, "w")], compile=compile).run(spikes, n_jobs=2)
    arrivals = spikes.sum(axis=(0, 2))[net.driving.i[:]]
    np.testing.assert_allclose(net.driving.w[:], before + 0.001 * arrivals)
    assert not net.neurons.v[:].any()


@both_ways
def test_ctrl_c_stops_the_run_and_keeps_the_weights(make, compile):
    net = make(20_000, n_inputs=2, drive=LEARNS)
    simulator = net.simulator(carry=[(net.driving, "w")], compile=compile)
    before, reports = state_of(net), []
    spikes = np.zeros((1, 2, 1_000_000), bool)
    spikes[..., :20] = True

    def interrupt_once_under_way(done):
        if done and not reports:
            threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
        reports.extend([done] * bool(done))
        assert len(reports) < 30, "the run went on"

    with pytest.raises(KeyboardInterrupt):
        simulator.run(spikes, bins=1, progress=interrupt_once_under_way)
    assert max(reports) < 1
    assert state_of(net) == before
    assert not [thread for thread in threading.enumerate() if "brainsnn" in thread.name]
    assert simulator.run(net.spikes(1)).n_spikes


def test_progress(make, capsys):
    net, reports = make(), []
    net.simulator().run(net.spikes(3), progress=reports.append)
    net.simulator().run(net.spikes(3))
    assert reports[-1] == 3 and not capsys.readouterr().err
    net.simulator().run(net.spikes(3), progress=True)
    assert "3/3" in capsys.readouterr().err


def python_code(net):
    net.network.add(b2.NetworkOperation(lambda: setattr(net.neurons, "v_", 0.5), dt=9 * ms))


def own_function(net):
    net.neurons.namespace["half"] = b2.check_units(x=1, result=1)(lambda x: x / 2)
    net.neurons.run_regularly("v = half(v) * 1.9")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (python_code, "Python code"),
        (own_function, "function 'half'"),
        (lambda net: net.neurons.run_regularly("v *= 0.5", dt=np.pi * ms), "no common step"),
    ],
)
def test_anything_else_runs_on_brian2_and_says_so_once(make, change, reason):
    net = make()
    change(net)
    with pytest.warns(PlainBrian2Warning, match=reason):
        simulator = net.simulator()
    assert not simulator.compiled and reason in simulator.reason
    with warnings.catch_warnings():
        warnings.simplefilter("error", PlainBrian2Warning)
        record = net.simulator().run(net.spikes())
    steps, inputs = np.nonzero(net.spikes()[1].T)
    net.source.set_spikes(inputs, steps * ms)
    monitor = b2.SpikeMonitor(net.neurons)
    net.network.add(monitor)
    net.network.run(70 * ms, namespace={})
    assert record[1] == SpikeRecord.from_monitor(monitor) and monitor.num_spikes


@pytest.mark.filterwarnings("ignore::brainsnn.engine.PlainBrian2Warning")
def test_other_precisions_and_no_compiler(make, monkeypatch):
    assert "GSL" in make(method="gsl").simulator().reason
    assert "float32" in make(dtype=np.float32).simulator().reason
    net = make()
    expected = net.simulator().run(net.spikes())
    monkeypatch.setenv("CXX", "no-such-compiler")
    simulator = net.simulator()
    assert "no C++ compiler" in simulator.reason
    assert simulator.run(net.spikes()) == expected


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"spikes": np.zeros((11, 5), bool)}, ValueError, r"spikes\[None\]"),
        ({"spikes": np.zeros((1, 12, 5), bool)}, ValueError, "n_trials, 11, n_steps"),
        ({"spikes": np.zeros((0, 11, 5), bool)}, ValueError, "at least one"),
        ({"spikes": np.zeros((1, 11, 0), bool)}, ValueError, "at least one"),
        ({"spikes": -np.ones((1, 11, 5))}, ValueError, "value -1"),
        ({"spikes": np.full((1, 11, 5), np.nan)}, ValueError, "value nan"),
        ({"spikes": np.full((1, 11, 5), "1")}, TypeError, "boolean"),
        ({"bins": [0, 71]}, ValueError, "0 to 70"),
        ({"seed": [1, 2, 3]}, ValueError, "each of 2 trials"),
        ({"seed": 0.5}, ValueError, "seed"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
    ],
)
def test_bad_runs(make, options, error, message):
    net = make()
    with pytest.raises(error, match=message):
        net.simulator().run(**{"spikes": net.spikes()} | options)


def test_bad_networks(make):
    net, other = make(), make()
    for options, error, message in [
        ({"record": other.neurons}, ValueError, "not in the network"),
        ({"record": net.driving}, TypeError, "threshold"),
        ({"carry": [(other.driving, "w")]}, ValueError, "not in the network"),
        ({"carry": [(net.driving, "i")]}, ValueError, r"\['w'\]"),
        ({"carry": (net.driving, "w")}, TypeError, "pairs"),
        ({"states": {"v": [37]}}, ValueError, "below 37"),
        ({"states": {"x": True}}, ValueError, "no variable 'x'"),
    ]:
        with pytest.raises(error, match=message):
            net.simulator(**options)
    with pytest.raises(TypeError, match="SpikeGeneratorGroup"):
        Simulator(net.network, net.neurons, net.neurons)
    simulator = net.simulator()
    net.driving.delay = -3 * ms
    with pytest.raises(ValueError, match="delays"):
        simulator.run(net.spikes())
    net.driving.delay = 0 * ms
    net.driving.variables["_synaptic_post"].get_value()[0] = 10**6
    with pytest.raises(IndexError, match="outside"):
        simulator.run(net.spikes())


def test_a_job_that_cannot_fit_is_refused_with_its_estimate(make, monkeypatch):
    net = make(2000, threshold="v > -1e9", refractory=False, model="v : 1")
    with pytest.raises(MemoryError, match=r"about 160\d\d\.\d+ GB"):
        net.simulator(states={"v": True}).run(np.broadcast_to(False, (10**5, 11, 10**4)))
    monkeypatch.setattr(memory, "available_memory", lambda: 10**8)
    spikes = net.spikes(100, 500)
    with pytest.raises(MemoryError, match=r"about 0\.(1[5-9]|20) GB more for its spikes"):
        net.simulator().run(spikes)
    assert np.all(net.simulator().run(spikes, bins=2).binned(2) == 250)


def test_other_sizes_and_numbers_share_compiled_code_and_memory(make):
    def run(k):
        net = make(20 + k, (2 + k) * ms / 4, threshold=f"v > {0.5 + k / 100}", refractory=k * ms)
        return net.simulator().run(net.spikes()).n_spikes

    assert run(1)
    libraries = len(compiler._loaded)
    gc.collect()
    groups = len(b2.NeuronGroup.__instances__())
    assert all(run(k) for k in range(2, 12))
    for _ in range(4):
        gc.collect()
    assert len(compiler._loaded) == libraries
    assert len(b2.NeuronGroup.__instances__()) <= groups


def test_no_name_reaches_the_source(make):
    net = make(
        model="dv/dt = -v / marker_tau : 1 # marker comment\nmarker_x : 1",
        reset="v = marker_x # */ marker",
        name="marker_group",
        namespace={"marker_tau": 9 * ms},
    )
    simulator = net.simulator(states={"marker_x": [0]})
    assert "marker" not in simulator._model.kernel().program.source


def test_first_import_in_another_thread():
    code = (
        "import brainsnn, concurrent.futures as f; "
        "f.ThreadPoolExecutor().submit(lambda: brainsnn.Simulator).result()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_very_slow_clock_that_rounds_the_end_of_a_trial(make):
    net = make(1, n_inputs=1)
    net.network.add(b2.StateMonitor(net.neurons, "v", [0], dt=100 * b2.second, name="slow"))
    simulator = net.simulator()
    assert simulator.run(net.spikes(1, 50)).monitors["slow"]["v"].shape == (1, 1, 1)
    with pytest.raises(Unsupported, match="round"):
        simulator._model.steps(0, 0.005)
