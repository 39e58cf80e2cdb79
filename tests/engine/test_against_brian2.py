"""Each feature that is compiled gives what plain Brian2 gives."""

import runpy

import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, ms, mV, second
from scipy.stats import binom, kstest, norm

from brainsnn.engine import Simulator
from brainsnn.engine.plan import Update

TRACES = {
    "model": """w : 1
                dapre/dt = -apre / (10 * ms) : 1 (event-driven)
                dapost/dt = -apost / (15 * ms) : 1 (event-driven)""",
    "on_pre": "v_post += w; apre += 0.01; w = clip(w - apost, -0.3, 0.5)",
    "on_post": "apost += 0.012; w = clip(w + apre, -0.3, 0.5)",
}


@pytest.mark.parametrize("plastic", [False, True])
def test_reference_cube(reference, check, plastic):
    cube = runpy.run_path(str(reference / "brian2_cube.py"))
    network, source, neurons, synapses = cube["build"](plastic)
    simulator = Simulator(network, source, neurons, [(synapses, "w")] * plastic, namespace={})
    assert check(simulator, cube["input_spikes"](3)).n_spikes > 50_000


def test_cuba(make, check):
    net = make(
        200,
        0.1 * ms,
        model="""dv/dt = (ge + gi - (v + 49 * mV)) / (20 * ms) : volt (unless refractory)
                 dge/dt = -ge / (5 * ms) : volt
                 dgi/dt = -gi / (10 * ms) : volt""",
        threshold="v > -50 * mV",
        reset="v = -60 * mV",
        refractory=5 * ms,
        drive="ge += w * mV",
    )
    net.neurons.v = np.linspace(-60, -50, 200) * mV
    net.add(net.neurons[:160], on_pre="ge += 1.62 * mV", p=0.05)
    net.add(net.neurons[160:], on_pre="gi -= 9 * mV", p=0.05)
    check(net.simulator(states={"v": [0, 199], "gi": True}), net.spikes(2, 300, 0.05))


@pytest.mark.parametrize("method", ["euler", "rk2", "rk4", "exponential_euler", "heun"])
def test_coba_with_each_integrator(make, check, method):
    net = make(
        60,
        0.2 * ms,
        model="""dv/dt = (-60*mV - v - ge * v + gi * (-80*mV - v)) / tau : volt (unless refractory)
                 dge/dt = -ge / (5 * ms) : 1
                 dgi/dt = -gi / (10 * ms) : 1
                 tau : second (constant)""",
        threshold="v > -50 * mV",
        reset="v = -60 * mV",
        method=method,
        drive="ge += abs(w)",
    )
    net.neurons.v, net.neurons.tau = -60 * mV, np.linspace(10, 30, 60) * ms
    net.add(net.neurons[:48], on_pre="ge += 0.06")
    net.add(net.neurons[48:], on_pre="gi += 0.67")
    check(net.simulator(), net.spikes(2, 150, 0.05))


def test_song_and_abbott_stdp(make, check):
    net = make(
        1,
        0.1 * ms,
        n_inputs=300,
        model="""dv/dt = (ge * (0 * mV + 60 * mV) - 74 * mV - v) / (10 * ms) : volt
                 dge/dt = -ge / (5 * ms) : 1""",
        threshold="v > -54 * mV",
        reset="v = -60 * mV",
        refractory=False,
        drive="ge += 0 * w",
    )
    net.neurons.v = -60 * mV
    rule = {key: text.replace("v_post", "ge") for key, text in TRACES.items()}
    synapses = net.add(net.source, **rule, p=1, scale=0.1)
    check(net.simulator(carry=[(synapses, "w")]), net.spikes(3, 400, 0.004))


def test_hodgkin_huxley_with_a_refractory_condition(make, check):
    net = make(
        9,
        0.05 * ms,
        model="""dv/dt = (10 - 120*m**3*h*(v - 50) - 36*n**4*(v + 77) - 0.3*(v + 54.4)) / ms : 1
                 dm/dt = ((1 - m) / exprel(-(v + 40) / 10) - 4 * exp(-(v + 65) / 18) * m) / ms : 1
                 dn/dt = (0.1*(1 - n) / exprel(-(v + 55) / 10) - exp(-(v + 65) / 80) * n/8) / ms : 1
                 dh/dt = (0.07*exp(-(v + 65)/20)*(1 - h) - h/(1 + exp(-(v + 35)/10))) / ms : 1""",
        threshold="v > 0",
        refractory="v > -20",
        reset=None,
        method="exponential_euler",
    )
    net.neurons.v, net.neurons.h, net.neurons.n = -65, 0.6, 0.3
    check(net.simulator(states={"v": [3]}), net.spikes(1, 400))


@pytest.mark.parametrize("variant", ["plain", "delayed", "used", "post first", "triplet", "kept"])
def test_stdp(make, check, variant):
    net = make()
    rule = dict(TRACES)
    if variant == "triplet":
        rule["model"] += "\ndslow/dt = -slow / (50 * ms) : 1 (event-driven)\nstamp : second"
        rule["on_pre"] += "; stamp = t"
        rule["on_post"] += "; w += apre * slow * int(t > stamp); slow = 0.5 * slow + 1"
    synapses = net.add(**rule, p=0.5)
    if variant == "delayed":
        synapses.delay = np.arange(len(synapses)) % 4 * ms
    if variant == "post first":
        synapses.post.order = -2
    simulator = net.simulator(carry=[(synapses, "w")] * (variant != "kept"))
    if variant == "used":
        synapses.apre = np.linspace(0, 0.05, len(synapses))
    check(simulator, net.spikes(3))


@pytest.mark.parametrize("delay", ["each", "one", "two pathways"])
def test_delays(make, check, delay):
    net = make()
    if delay == "two pathways":
        synapses = net.add(on_pre={"up": "v_post += w", "down": "v_post -= w / 2"})
        synapses.down.delay = 2.6 * ms
    else:
        synapses = net.add(delay=2 * ms if delay == "one" else None)
    if delay == "each":
        synapses.delay = np.random.default_rng(0).uniform(0, 9, len(synapses)) * ms
    check(net.simulator(states={"v": True}), net.spikes())


def test_starts_from_a_network_that_has_run(make, check):
    net = make(model="dv/dt = (0.5 + sin(2 * pi * 40 * Hz * t) - v) / (9 * ms) : 1", method="euler")
    synapses = net.add(**TRACES)
    synapses.delay = np.arange(len(synapses)) % 7 * ms
    net.source.set_spikes(np.arange(44) % 11, np.arange(44) // 4 * ms)
    net.network.add(b2.SpikeMonitor(net.neurons), b2.StateMonitor(net.neurons, "v", [1]))
    net.network.run(11 * ms, namespace={})
    assert any(synapses.pre.queue._full_state()[1])
    check(net.simulator(), net.spikes())


def test_several_groups_subgroups_and_monitors(make, check):
    net = make()
    second_layer = b2.NeuronGroup(
        70,
        "dv/dt = -v / (9 * ms) : 1\nrest : second\nn : integer\nodd : boolean\nx = 2 * v : 1",
        threshold="v > 0.6 + 0.1 * int(odd) + 0.01 * (i % 3)",
        reset="v -= 0.5; n += 1; odd = not odd",
        refractory="rest",
        events={"low": "v < -0.05"},
        method="exact",
        clock=net.clock,
    )
    second_layer.run_on_event("low", "v = 0.2 * tanh(n // 2)")
    second_layer.rest = np.arange(70) % 5 * ms
    part = second_layer[20:66]
    part.run_regularly("v += 0.001 * i", dt=3 * ms)
    forward = net.add(net.neurons[5:30], part, on_pre="v_post += w + 0.001 * (i - j)")
    net.add(part, net.neurons[10:], on_pre="v_post -= w", on_event="low")
    net.network.add(
        second_layer,
        b2.SpikeMonitor(net.neurons[3:20]),
        b2.SpikeMonitor(net.source),
        b2.SpikeMonitor(part, record=False),
        b2.EventMonitor(second_layer, "low"),
        b2.PopulationRateMonitor(part),
        b2.StateMonitor(part, ["x", "n", "odd"], [0, 7], when="end", dt=2 * ms),
        b2.StateMonitor(forward, ["w", "v_pre"], [5, 1]),
    )
    record = check(net.simulator(part, states={"v": [2]}), net.spikes())
    assert len(record.monitors) == 7


def test_clock_driven_summed_shared_and_linked_variables(make, check):
    net = make(
        model="""dv/dt = (gap + push + bias * gain - v) / (20 * ms) : 1
                 gap : 1
                 push : 1
                 gain : 1 (shared)
                 bias : 1 (linked)
                 late = v / 2 : 1 (constant over dt)""",
        threshold="v + late > 1",
        method="euler",
    )
    slow = b2.NeuronGroup(
        3, "dx/dt = (i + y - x) / (30 * ms) : 1\ny : 1", method="euler", clock=net.clock
    )
    net.neurons.bias = b2.linked_var(slow, "x", index=np.arange(37) % 3)
    net.neurons.run_regularly("gain = 0.9 * gain + 0.1; v += 0.01 * gain", dt=5 * ms, when="end")
    net.add(model="w : 1\ngap_post = w * (v_pre - v_post) : 1 (summed)", on_pre=None)
    chemical = net.add(
        net.source,
        net.neurons,
        "w : 1\ndg/dt = -g / (4 * ms) : 1 (clock-driven)\npush_post = w * g : 1 (summed)",
        on_pre="g += 1",
        method="exact",
    )
    chemical.run_regularly("w *= 1 + 0.01 * v_post / N", dt=10 * ms)
    net.add(net.neurons, slow[1:], "w : 1\ny_post = w * v_pre : 1 (summed)", on_pre=None)
    net.network.add(slow)
    check(net.simulator(states={"gap": True, "gain": [0]}), net.spikes())
    check(net.simulator(carry=[(chemical, "w"), (net.neurons, "gain")]), net.spikes())


def test_neurons_that_read_links_are_taken_in_vectors(make, check):
    model = "dv/dt = (one + many * int(up) - v) / (9 * ms) : 1\none : 1 (linked)\nmany : 1 (linked)"
    net = make(model=model + "\nup : boolean (linked)", method="euler")
    single = b2.NeuronGroup(1, "dx/dt = 0.01 / ms : 1", method="euler", clock=net.clock)
    few = b2.NeuronGroup(3, "x : 1\nup : boolean", clock=net.clock)
    few.run_regularly("x += 0.01 * i; up = not up or i == 1", when="end")
    net.neurons.one = b2.linked_var(single, "x")
    net.neurons.many = b2.linked_var(few, "x", index=np.arange(37) % 3)
    net.neurons.up = b2.linked_var(few, "up", index=np.arange(37) // 13)
    net.network.add(single, few)
    simulator = net.simulator(states={"v": True})
    check(simulator, net.spikes())
    updates = simulator._model.kernel().plan.each(Update)
    v = simulator._model.symbols.arrays[net.neurons.variables["v"]]
    assert all(op.elementwise or op.event for op in updates if v in op.writes())


@pytest.mark.parametrize("kind", ["alone", "with pathways", "dense"])
def test_sums_at_both_ends(make, check, kind):
    model = "dv/dt = (a + b - v) / (9 * ms) : 1\na : 1\nb : 1"
    net = make(model=model, method="euler")
    model = """w : 1
               a_post = w * tanh(v_pre) / (1 + exp(-v_post)) : 1 (summed)
               b_pre = w * (v_post - v_pre) * j / N : 1 (summed)"""
    on_pre = None if kind == "alone" else "w *= 0.99"
    synapses = b2.Synapses(net.neurons[3:], net.neurons[:30], model, on_pre, clock=net.clock)
    synapses.connect(True if kind == "dense" else "(i * i + j) % 7 < i % 3")
    synapses.w = np.linspace(-0.1, 0.1, len(synapses))
    net.network.add(synapses)
    check(net.simulator(states={"a": True, "b": True}), net.spikes())
    check(net.simulator(carry=[(synapses, "w")]), net.spikes())


@pytest.mark.parametrize("tau", [0.001, 0.1, 1e6])
def test_traces_of_any_speed(make, check, tau):
    net = make()
    rule = TRACES | {"model": TRACES["model"].replace("10 * ms", "tau")}
    synapses = net.add(**rule, namespace={"tau": tau * ms})
    check(net.simulator(carry=[(synapses, "w")]), net.spikes())


def test_other_generators_timed_arrays_and_clocks(make, check):
    rng = np.random.default_rng(0)
    tables = {
        "wave": b2.TimedArray(rng.random(9), 7 * ms),
        "each": b2.TimedArray(rng.random((20, 30)), 2 * ms),
    }
    net = make(dt=2 * ms)
    fine = b2.NeuronGroup(
        30,
        "dv/dt = (wave(t) + each(t, i) - v) / (5 * ms) : 1",
        threshold="v > 1.1",
        reset="v = 0",
        method="euler",
        dt=0.5 * ms,
    )
    beat = b2.SpikeGeneratorGroup(3, [0, 2, 1], [1, 1, 4] * ms, period=6 * ms, dt=ms)
    net.add(beat, fine)
    net.add(net.neurons, fine, clock=None)
    net.network.add(fine, beat)
    record = check(net.simulator(fine, namespace=tables), net.spikes(2, 40))
    assert (record.n_steps, record.dt) == (160, 0.0005)


def test_booleans_integers_and_synapse_counts(make, check):
    model = "v : 1\nodd : boolean\nn : integer\nlevel : 1 (shared, constant)"
    net = make(model=model, threshold="v > level", reset="v = 0; odd = not odd; n += 1")
    net.neurons.level = 0.5
    on_pre = "v += w * int(open) / N_incoming + 0.01 * N_outgoing / N_pre; open = not open"
    synapses = net.add(model="w : 1\nopen : boolean", on_pre=on_pre)
    carry = [(synapses, "open"), (net.neurons, "odd"), (net.neurons, "n")]
    check(net.simulator(carry=carry), net.spikes())


def test_no_synapses_and_weights_that_are_not_finite(make, check):
    net = make()
    net.driving.w[:2] = [np.inf, np.nan]
    empty = b2.Synapses(net.neurons, net.neurons, **TRACES, clock=net.clock)
    empty.connect(False)
    net.network.add(empty)
    check(net.simulator(), net.spikes())


def test_a_changed_schedule(make, check):
    net = make()
    net.add()
    net.network.schedule = ["start", "synapses", "groups", "thresholds", "resets", "end"]
    check(net.simulator(), net.spikes())


def test_every_built_in_function(make, check):
    anywhere = ["cos", "sin", "tan", "cosh", "sinh", "tanh", "exp", "expm1", "exprel"]
    positive = ["log", "log10", "log1p", "sqrt", "ceil", "floor"]
    calls = [f"{name}(v / 9)" for name in anywhere] + [f"{name}(0.1 + v**2)" for name in positive]
    calls += ["arccos(v / 99)", "arcsin(v / 99)", "arctan(v)", "sign(v)", "int(7 * v)"]
    calls += ["v % 0.3", "v % -0.3", "v // 0.3", "abs(v) ** 1.5", "timestep(t, dt) % 7"]
    calls += ["clip(v, -inf, 0.2)", "int(v > 0 or i == 3)", "int(v != 0 and not v >= 0.5)"]
    names = [f"f{k}" for k in range(len(calls))]
    net = make(model="\n".join(["v : 1", *(f"{name} : 1" for name in names)]))
    net.neurons.run_regularly("\n".join(map(" = ".join, zip(names, calls, strict=True))))
    check(net.simulator(states=dict.fromkeys(names, True)), net.spikes())


def test_exp_is_within_one_unit_in_the_last_place(make):
    rng = np.random.default_rng(0)
    extremes = [0, 709.7, 710, -706, -745, -746, 1e300, -1e300, np.inf, -np.inf, np.nan]
    x = np.concatenate([rng.uniform(-745, 709, 20_000), rng.normal(0, 1, 20_000), extremes])
    net = make(len(x), n_inputs=1, model="v : 1\nx : 1")
    net.neurons.x = x
    net.neurons.run_regularly("x = exp(x)")
    net.simulator(carry=[(net.neurons, "x")]).run(net.spikes(1, 1))
    with np.errstate(over="ignore"):
        expected = np.exp(x.astype(np.longdouble)).astype(float)
    # Numbers near the least normal one count as zero, since arithmetic below it is very slow.
    tiny = expected < 1e-307
    np.testing.assert_array_max_ulp(net.neurons.x[~tiny], expected[~tiny])
    np.testing.assert_allclose(net.neurons.x[tiny], expected[tiny], 0, 1e-307)


@pytest.mark.parametrize("sfreq", [128, 160, 250])
def test_a_saturated_neuron_keeps_its_interval_in_any_trial(make, check, sfreq):
    dt = second / sfreq
    net = make(3, dt, model="v : 1", threshold="v > -1e9", refractory=6 * dt)
    check(net.simulator(), net.spikes(1, 30))
    record = net.simulator().run(net.spikes(70, 5000))
    assert record[0] == record[-1]
    assert np.array_equal(np.unique(record[-1].step), np.arange(0, 5000, 6))


def test_more_neurons_than_16_bits_can_number(make, check):
    net = make(70_000, n_inputs=2, scale=2)
    assert check(net.simulator(), net.spikes(1, 12)).neuron.max() > 2**16


def test_noise_has_brian2s_distribution(make):
    net = make(
        500,
        model="""dv/dt = -v / (10 * ms) + xi * (5 * ms) ** -0.5 : 1
                 few : 1
                 many : 1
                 draws : 1
                 common : 1 (shared)
                 copied : 1""",
        threshold="rand() < 0.1",
        reset="",
        refractory=False,
        method="euler",
    )
    net.neurons.run_regularly("common = rand(); copied = common; draws = poisson(3)")
    poisson = b2.PoissonGroup(500, np.linspace(0, 200, 500) * Hz, clock=net.clock)
    net.network.add(
        poisson,
        b2.SpikeMonitor(poisson, name="poisson_spikes"),
        b2.PoissonInput(net.neurons, "few", 20, 50 * Hz, 1),
        b2.PoissonInput(net.neurons, "many", 2000, 50 * Hz, 1),
    )
    names = ["v", "few", "many", "draws"]
    simulator = net.simulator(states=dict.fromkeys([*names, "copied"], True))
    assert simulator.compiled
    silence = net.spikes(4, 100, 0)
    ours, theirs = (each.run(silence, seed=1) for each in (simulator, simulator.on_brian2()))
    for name in names:
        assert (
            kstest(ours.states[name][..., -1].ravel(), theirs.states[name][..., -1].ravel()).pvalue
            > 0.001
        )
    assert ours.n_spikes == pytest.approx(4 * 500 * 100 * 0.1, rel=0.03)
    counts = ours.monitors["poisson_spikes"].counts().sum(axis=0)
    assert (counts[:250].sum(), counts[250:].sum()) == pytest.approx((5000, 15000), rel=0.05)
    copied = ours.states["copied"]
    assert np.all(copied == copied[:, :1]) and len(np.unique(copied)) > 390

    assert simulator.run(silence, seed=1, n_jobs=2) == ours != simulator.run(silence, seed=2)
    assert ours[0] != ours[1] and simulator.run(silence) != simulator.run(silence)
    assert simulator.run(silence, seed=[5, 6, 7, 8])[2] == simulator.run(silence[:1], seed=[7])


def test_random_functions_have_their_distributions(make):
    names = ["normal", "rare", "usual"]
    net = make(100_000, n_inputs=1, model="\n".join(f"{name} : 1" for name in ["v", *names]))
    net.neurons.run_regularly("normal = randn(); rare = 0; usual = 0", when="before_synapses")
    for name, chance in (("rare", 0.2), ("usual", 0.9)):
        net.network.add(b2.PoissonInput(net.neurons, name, 20, chance / ms, 1))
    states = net.simulator(states=dict.fromkeys(names, True)).run(net.spikes(1, 21), seed=0).states
    normal, rare, usual = (states[name][..., 1:].ravel() for name in names)
    assert kstest(normal, "norm").pvalue > 0.001
    assert np.mean(np.abs(normal) > 3.8) == pytest.approx(2 * norm.sf(3.8), rel=0.2)
    for counts, chance in ((rare, 0.2), (usual, 0.9)):
        shares = np.bincount(counts.astype(int), minlength=21) / len(counts)
        np.testing.assert_allclose(shares, binom.pmf(np.arange(21), 20, chance), atol=0.001)
