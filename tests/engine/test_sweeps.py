"""Trials that differ in their constants and initial values, here or on other machines."""

import pickle

import brian2 as b2
import joblib
import numpy as np
import pytest
from brian2 import Hz, ms, mV

from brainsnn.engine import Simulator, SpikeRecord, trials

TAUS = np.linspace(5, 30, 6) * ms


def driven(n=3, **options):
    neurons = b2.NeuronGroup(
        n,
        """dv/dt = (gain * drive * (1 + sin(f * t) / 9) - v) / tau : volt (unless refractory)
           drive : volt (constant)
           gain : 1 (shared, constant)
           on : boolean
           n : integer""",
        threshold="v > level and on",
        reset="v = 0 * mV; n += 1",
        refractory="rest",
        method="euler",
        namespace={"tau": 10 * ms, "f": 90 * Hz, "rest": 2 * ms},
        dt=ms,
    )
    neurons.drive, neurons.gain, neurons.on = np.linspace(15, 30, n) * mV, 1, True
    synapses = b2.Synapses(neurons, neurons, "w : volt", on_pre="v += k * w", clock=neurons.clock)
    synapses.connect("i != j")
    synapses.w = 1 * mV
    network = b2.Network(neurons, synapses, b2.SpikeMonitor(neurons[1:], name="spikes"))
    options.setdefault("namespace", {"level": 10 * mV, "k": 1})
    return Simulator(network, **options), network, neurons, synapses


SWEEPS = {
    "own constant": lambda neurons, synapses: {"tau": TAUS, "f": 1 / TAUS},
    "outside constants": lambda neurons, synapses: {"level": np.arange(5, 11) * mV, "k": -0.5},
    "refractory period": lambda neurons, synapses: {(neurons, "rest"): TAUS / 3},
    "rows": lambda neurons, synapses: {(neurons, "drive"): np.arange(12, 30).reshape(6, 3) * mV},
    "initial values": lambda neurons, synapses: {
        (neurons[:1], "v"): np.arange(6) * mV,
        (neurons[2:], "v"): np.arange(6)[::-1] * mV,
        (neurons, "on"): np.arange(6) % 3 > 0,
    },
    "shared": lambda neurons, synapses: {(neurons, "gain"): np.linspace(1, 2, 6)},
    "weights": lambda neurons, synapses: {(synapses, "w"): np.arange(-18, 18).reshape(6, 6) * mV},
    "delays": lambda neurons, synapses: {(synapses, "delay"): np.arange(6) * ms},
}


@pytest.mark.parametrize("sweep", SWEEPS)
def test_a_sweep_is_brian2s_alone_in_threads_and_in_lanes(monkeypatch, assert_close, sweep):
    _, network, neurons, synapses = driven()
    simulator = Simulator(
        network,
        states={"v": [2]},
        final=[(neurons, "n"), (neurons[1:], "v"), (synapses, "w"), (neurons, "gain")],
        namespace={"level": 10 * mV, "k": 1},
    )
    job = {"duration": 60 * ms, "parameters": SWEEPS[sweep](neurons, synapses)}
    expected = simulator.on_brian2().run(**job)
    assert expected[0] != expected[5]
    used, records = [], []
    for sizes, n_jobs in (([], 1), ([], 2), ([5], 1)):
        monkeypatch.setattr(trials, "batch_sizes", lambda *_, x=sizes: used.append(x) or x)
        records.append(record := simulator.run(**job, n_jobs=n_jobs))
        assert simulator.compiled and record == expected
        for part in ("states", "monitors", "final", "parameters"):
            assert_close(getattr(record, part), getattr(expected, part))
    assert np.array_equal(records[0].states["v"], records[2].states["v"])
    assert [5] in used or sweep == "delays"
    assert neurons.namespace["tau"] == 10 * ms and np.all(synapses.w == 1 * mV)


def test_each_trial_is_the_network_with_its_values_set_by_hand():
    simulator, _, neurons, _ = driven()
    drives = np.arange(20, 26) * mV
    record = simulator.run(duration=80 * ms, parameters={"tau": TAUS, (neurons, "drive"): drives})
    _, network, by_hand, _ = driven()
    by_hand.namespace["tau"], by_hand.drive = TAUS[4], drives[4]
    network.add(monitor := b2.SpikeMonitor(by_hand))
    network.run(80 * ms, namespace={"level": 10 * mV, "k": 1})
    assert record[4] == SpikeRecord.from_monitor(monitor) and monitor.num_spikes
    assert record[4].parameters[neurons, "drive"] == drives[4]
    table = record.to_frame()
    assert list(table) == ["tau", f"{neurons.name}.drive", "n_spikes", "rate"]
    assert table.loc[4].tolist() == pytest.approx([0.025, 0.024, len(monitor), len(monitor) / 0.24])


def test_the_constants_that_can_vary():
    own = {"tau": 10 * ms, "f": 90 * Hz, "rest": 2 * ms}
    assert driven(compile=False)[0].constants == own | {"level": 10 * mV, "k": 1}


def test_no_source_and_no_spikes():
    group = b2.NeuronGroup(1, "dv/dt = -v / tau : 1", method="exact", dt=ms)
    group.v = 1
    simulator = Simulator(b2.Network(group), final=[(group, "v")], namespace={"tau": 1 * ms})
    record = simulator.run(duration=10 * ms, parameters={"tau": TAUS})
    assert record.shape == (6, 1, 10) and not record.n_spikes
    np.testing.assert_allclose(record.final[group, "v"][:, 0], np.exp(-10 * ms / TAUS))


def test_one_input_serves_a_sweep_and_synapses_tell_their_last_traces(make, assert_close):
    net = make()
    synapses = net.add(
        net.source,
        model="""w : 1
                 z : 1
                 dx/dt = -x / tau : 1 (event-driven)
                 dy/dt = -y / tau : 1 (event-driven)""",
        on_pre="v_post += w; x += 1; z -= y",
        on_post="y += 1; z += x",
    )
    final = [(synapses, name) for name in ("z", "x", "lastupdate")]
    simulator = net.simulator(final=final, namespace={"tau": 9 * ms})
    ours, theirs = (
        each.run(net.spikes(1), parameters={"tau": TAUS[:3]}, n_jobs=2)
        for each in (simulator, simulator.on_brian2())
    )
    assert_close(ours.final, theirs.final)
    assert np.ptp(ours.final[synapses, "z"], axis=0).any() and not synapses.z[:].any()


def test_noise_is_the_same_in_lanes(monkeypatch):
    group = b2.NeuronGroup(
        3,
        "dv/dt = -v / ms + xi / sqrt(ms) : 1",
        threshold="v > rand()",
        reset="v = 0",
        method="euler",
    )
    simulator = Simulator(b2.Network(group, b2.PoissonInput(group, "v", 9, 90 * Hz, 0.1)))
    records = []
    for sizes in ([], [7]):
        monkeypatch.setattr(trials, "batch_sizes", lambda *_, x=sizes: x)
        records.append(simulator.run(duration=20 * ms, n_trials=7, seed=0))
    assert records[0] == records[1] and records[0][0] != records[0][1]


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        (lambda group: {"tua": TAUS}, ValueError, "no constant 'tua'.*'tau'"),
        (lambda group: {"drive": [1] * mV}, ValueError, r"pair \(group, 'drive'\)"),
        (lambda group: {(group, "i"): [1]}, ValueError, "no variable or constant 'i'"),
        (lambda group: {(driven()[2], "v"): [1] * mV}, ValueError, "not in the network"),
        (lambda group: {"nobody.v": [1] * mV}, ValueError, "names 'nobody'"),
        (lambda group: {group: TAUS}, TypeError, "key"),
        (lambda group: {"tau": [1, 2]}, b2.DimensionMismatchError, "'tau'"),
        (lambda group: {"tau": ["a"]}, ValueError, "'tau'"),
        (lambda group: {"tau": [np.nan] * ms}, ValueError, "'tau' have NaN"),
        (lambda group: {"tau": [] * ms}, ValueError, "'tau' must have shape"),
        (lambda group: {"tau": np.ones((2, 3)) * ms}, ValueError, "'tau' must have shape"),
        (lambda group: {(group, "v"): np.ones((2, 4)) * mV}, ValueError, r"v'.*\(n_trials, 3\)"),
        (lambda group: {(group, "n"): [0.5]}, ValueError, "n' must be whole"),
        (lambda group: {"tau": TAUS, "k": [1, 2]}, ValueError, "'tau' has 6, 'k' has 2"),
    ],
)
def test_a_wrong_name_shape_or_unit_is_named(parameters, error, message):
    simulator, _, neurons, _ = driven(compile=False)
    with pytest.raises(error, match=message):
        simulator.run(duration=5 * ms, parameters=parameters(neurons))


def test_a_wrong_duration(make):
    simulator, net = driven(compile=False)[0], make()
    for duration, error in ((None, ValueError), (5, b2.DimensionMismatchError), (-ms, ValueError)):
        with pytest.raises(error, match="duration"):
            simulator.run(duration=duration)
    with pytest.raises(ValueError, match="70 steps"):
        net.simulator().run(net.spikes(), duration=9 * ms)


def test_a_pickled_simulator_has_a_network_of_its_own(make):
    wave = b2.TimedArray([0.0, 0.2, 0.1], 30 * ms)
    level = 0.9  # noqa: F841
    net = make(threshold="v + wave(t) > level")
    net.add(net.neurons[:20], delay=4 * ms)
    net.network.add(b2.StateMonitor(net.neurons, "v", [0]))
    net.neurons.v = np.linspace(0, 2, 37)
    net.network.run(2 * ms, namespace={"wave": wave, "level": 0.9})
    simulator = Simulator(net.network, net.source, net.neurons)
    copy, expected = pickle.loads(pickle.dumps(simulator)), simulator.run(net.spikes())
    net.driving.w = 0
    assert copy.compiled and copy.run(net.spikes()) == expected != simulator.run(net.spikes())
    assert copy.on_brian2().run(net.spikes()) == expected


def test_joblib_and_dask_spread_a_sweep():
    distributed = pytest.importorskip("distributed")
    simulator, _, neurons, _ = driven()
    drives = np.arange(20, 26) * mV

    def sweep(part):
        return {
            "duration": 80 * ms,
            "parameters": {"tau": TAUS[part], f"{neurons.name}.drive": drives[part]},
        }

    expected = simulator.run(**sweep(slice(6)))
    tasks = [joblib.delayed(simulator.run)(**sweep(part)) for part in (slice(2), slice(2, 6))]
    assert SpikeRecord.concatenate(joblib.Parallel(2)(tasks)) == expected
    cluster = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with distributed.Client(**cluster), joblib.parallel_config(backend="dask"):
        record = SpikeRecord.concatenate(joblib.Parallel(2)(tasks))
    assert record == expected and np.all(record.parameters["tau"] == TAUS)
