import brian2 as b2
import numpy as np
import pytest
from brian2 import ms, mV
from matplotlib.backend_bases import MouseEvent

from brainsnn import viz
from brainsnn.analysis import CubeProbe, Probe


def make_network(tau=20 * ms):
    """Half of the cells excite the others; their threshold rises with each spike."""
    rng = np.random.default_rng(0)
    times = rng.choice(1000, 120, replace=False) * 0.1 * ms
    source = b2.SpikeGeneratorGroup(6, rng.integers(6, size=120), times)
    cells = b2.NeuronGroup(
        8,
        "dv/dt = (g - v) / tau : volt\ndg/dt = -g / (5 * ms) : volt\n"
        "dtheta/dt = -theta / (50 * ms) : volt\ngain : 1 (constant)",
        threshold="v > 10 * mV + theta",
        reset="v = 0 * mV; theta += gain * mV",
        method="exact",
        namespace={"tau": tau},
    )
    cells.gain = np.arange(8) / 4
    drive = b2.Synapses(source, cells, "w : volt", on_pre="g += w", name="drive")
    inner = b2.Synapses(cells[2:4], cells[4:], on_pre="g += 2 * mV", delay=2 * ms, name="inner")
    for synapses in (drive, inner):
        synapses.codeobj_class = b2.NumpyCodeObject
        synapses.connect()
    drive.w = rng.uniform(-2, 9, len(drive)) * mV
    return b2.Network(source, cells, drive, inner), cells


def click(explorer, ax, point):
    canvas = explorer.figure.canvas
    canvas.draw()
    event = MouseEvent("button_press_event", canvas, *ax.transData.transform(point), 1)
    canvas.callbacks.process(event.name, event)


def test_a_probe_with_another_constant_sees_what_brian2_does(monkeypatch):
    monkeypatch.setitem(b2.prefs, "codegen.target", "numpy")
    network, cells = make_network()
    probe = Probe(network, duration=100 * ms)
    assert probe.constants == {"tau": 20 * ms, "gain": 0.875}
    (trace,) = probe.traces([5], constants={"tau": 10 * ms, "gain": 1.875})
    assert (len(network.objects), network.t, cells.gain[0]) == (4, 0 * ms, 0)

    network, cells = make_network(10 * ms)
    cells.gain += 1
    state = b2.StateMonitor(cells, ["v", "theta"], [5], when="before_thresholds")
    network.add(state, spikes := b2.SpikeMonitor(cells))
    network.run(100 * ms)
    np.testing.assert_allclose(trace.potential / mV, state.v[0] / mV, atol=1e-9)
    np.testing.assert_allclose(trace.threshold / mV, 10 + state.theta[0] / mV)
    trains = {i: np.asarray(times) for i, times in spikes.spike_trains().items()}
    assert trace.spikes.tolist() == pytest.approx(trains[5]) != []
    inner = trace.synapses.query("group == 'inner'").set_index("sender")["arrivals"]
    assert inner.index.tolist() == [2, 3]
    assert inner[3].tolist() == pytest.approx(trains[3] + 0.002) != []


def test_the_arrivals_in_a_cube_explain_its_potential(default, trials):
    probe = CubeProbe(default, trials)
    (trace,) = probe.traces(probe.typical(2)[:1], 2)
    added = np.zeros(len(trace.times))
    for weight, times in trace.synapses[["weight", "arrivals"]].itertuples(index=False):
        added[np.rint((times - trace.times[0]) / trace.record.dt).astype(int)] += weight
    quiet = (trace.potential <= trace.threshold)[:-1]
    decay = np.exp(-trace.record.dt / float(probe.constants["tau"]))
    expected = decay * (trace.potential + added)[:-1]
    np.testing.assert_allclose(trace.potential[1:][quiet], expected[quiet], atol=1e-6)
    assert added.any()


def test_sliders_and_clicks_rerun_a_model(model, trials, shown):
    explorer = viz.explore(model, trials.X)
    explorer.trial.value = 3
    relays = model.cube_.layout_.n_relays
    counts = model.simulate(trials.X[[3]]).counts()[0, relays:]
    np.testing.assert_array_equal(explorer.trace.record.counts()[0], counts)
    explorer.sliders["v_threshold"].value *= 2
    assert list(explorer.constants) == ["v_threshold"]
    assert explorer.trace.record.counts().sum() < counts.sum()
    explorer.reset()
    assert explorer.trace.record.counts().sum() == counts.sum()

    brain, raster = explorer.figure.axes[:2]
    click(explorer, raster, (0.1, relays + 21))
    assert explorer.trace.neuron == pytest.approx(relays + 21, abs=len(counts) / 100)
    places = model.cube_.neurons_.positions
    click(explorer, brain, explorer._views[1].project(places[3]))
    assert places[explorer.trace.neuron - relays, :2] == pytest.approx(places[3, :2], abs=1)
    assert any(f"Neuron {explorer.neuron.value}" in text for text in shown(explorer.figure))


def test_a_network_takes_its_constants_from_the_caller(shown):
    tau, rest = 10 * ms, -50 * mV  # noqa: F841
    cells = b2.NeuronGroup(
        3, "dv/dt = (rest - v) / tau : volt", threshold="v > -55 * mV", reset="v = -70 * mV"
    )
    explorer = viz.explore(b2.Network(cells), duration=0.1 * b2.second)
    assert [slider.description for slider in explorer.sliders.values()] == ["rest (mV)", "tau (ms)"]
    before = len(explorer.trace.spikes)
    explorer.sliders["tau"].value = 5
    assert len(explorer.trace.spikes) == pytest.approx(2 * before, abs=2)
    figure = viz.plot_neuron(b2.Network(cells), constants=explorer.constants, duration=100 * ms)
    assert {"v (mV)", f"It fires {len(explorer.trace.spikes)} times"} <= set(shown(figure))


def test_named_pathways_and_a_threshold_that_moves_with_time():
    source = b2.SpikeGeneratorGroup(1, [0], [1] * ms)
    cells = b2.NeuronGroup(1, "v : 1", threshold="v > t / second", reset="v = 0")
    synapses = b2.Synapses(source, cells, on_pre={"up": "v += 1"}, delay={"up": 2 * ms})
    synapses.codeobj_class = b2.NumpyCodeObject
    synapses.connect()
    (trace,) = Probe(b2.Network(source, cells, synapses), duration=5 * ms).traces([0])
    assert trace.synapses["arrivals"][0].tolist() == pytest.approx([0.003])
    assert (trace.spikes.tolist(), trace.threshold) == (pytest.approx([0.0031]), None)


def test_mistakes_are_named(default, trials):
    with pytest.raises(ValueError, match="needs a duration"):
        viz.explore(make_network()[0])
    with pytest.raises(ValueError, match="needs the trials"):
        viz.explore(default)
    with pytest.raises(ValueError, match=r"no constant 'tua'.*tau"):
        viz.plot_neuron(default, trials, constants={"tua": 1})
