import brian2
import numpy as np
import pytest

from brainsnn import Simulator, SpikeRecord
from brainsnn.cube import BandCube, Blueprint, Cube, Neuron, Plasticity, Projection, bundled_models
from brainsnn.encoding import split_signs
from brainsnn.space import box

MODELS = bundled_models()
NEURONS = [name for name, model in MODELS.items() if isinstance(model, Neuron)]
RULES = [name for name, model in MODELS.items() if isinstance(model, Plasticity)]
SPACE = box((4, 4, 4))
PLACES = SPACE.positions[[0, 21, 42, 63]]
SPIKES = np.random.default_rng(0).integers(-1, 2, (3, 4, 50)).astype(np.int8)


def test_constant_leak_by_hand():
    cube = Cube(box((2, 1, 1)), plasticity=None).build([[-5, 0, 0]], 128)
    parts = cube.to_brian2()
    synapses = brian2.Synapses(parts.source, parts.neurons, on_pre="v += 0.005 - 0.105 * i")
    synapses.codeobj_class = brian2.NumpyCodeObject
    synapses.connect()
    network = brian2.Network(parts.source, parts.neurons, synapses)
    synapses._clock = synapses.pre._clock = parts.neurons.clock
    spikes = np.zeros((1, 2, 8), bool)
    spikes[0, 0, 0] = spikes[0, 1, 5] = True
    record = Simulator(network, parts.source, parts.neurons, states={"v": True}).run(spikes)
    expected = [0, 0.005, 0.003, 0.001, 0, 0, -0.1, 0]
    np.testing.assert_allclose(record.states["v"][0, 0], expected, atol=1e-15)


@pytest.mark.parametrize("sfreq", [128, 160, 250])
def test_a_saturated_classic_neuron_fires_every_seventh_step(sfreq):
    cube = Cube(SPACE, weight=50, inhibitory=0, plasticity=None, random_state=0).build(
        PLACES, sfreq
    )
    record = cube.run(np.ones((2, 4, 400), np.int8))
    busiest = 8 + record.counts()[0, 8:].argmax()
    steps = record.step[(record.neuron == busiest) & (record.trial == 1)]
    assert set(np.diff(steps)) == {7}


def weight_change(rule, pre_steps, post_steps):
    """Two neurons, each forced to spike one step after its input."""
    neuron = Neuron("v : 1", "v > 5", "v = 0")
    forcing = Projection.of(np.arange(2), np.arange(2), np.full(2, 10.0), (2, 2))
    pair = Projection.of(np.array([0]), np.array([1]), np.zeros(1), (2, 2))
    model = Plasticity(**vars(MODELS[rule]) | {"acts_on": ["recurrent"]})
    parts = Blueprint(neuron, [model], model.constants, 1 / 160, forcing, pair, {}, None).build(
        True
    )
    spikes = np.zeros((1, 2, 30), bool)
    spikes[0, 0, pre_steps] = spikes[0, 1, post_steps] = True
    Simulator(parts.network, parts.source, parts.neurons, [(parts.synapses, "w")]).run(spikes)
    return parts.synapses.w[0] / 0.001


@pytest.mark.parametrize(
    ("rule", "pre", "post", "expected"),
    [
        ("stdp", [2], [5], np.exp(-0.3)),
        ("stdp", [9], [5], -np.exp(-0.4)),
        ("stdp", [5], [5], 0),
        ("stdp", [5], [], 0),
        ("stdp", [], [5], 0),
        ("stdp", [1, 3], [5, 8], np.exp(-0.2)),
        ("stdp_all_pairs", [1, 3], [5], np.exp(-0.2) + np.exp(-0.4)),
        ("stdp_all_pairs", [9], [5, 8], -np.exp(-0.4) - np.exp(-0.1)),
        ("stdp_all_pairs", [5], [5], 0),
        ("stdp_hyperbolic", [2], [5], 1 / 3),
        ("stdp_hyperbolic", [9], [5], -1 / 4),
        ("stdp_hyperbolic", [5], [5], 0),
        ("stdp_hyperbolic", [1, 5], [5], 1 / 4),
        ("stdp_hyperbolic", [1, 3], [5, 8], 1 / 2),
    ],
)
def test_stdp_by_hand(rule, pre, post, expected):
    assert weight_change(rule, pre, post) == pytest.approx(expected, abs=1e-9)


def both_ways(cube):
    """Records and carried values, from the engine and from plain Brian2."""
    for compile in (True, False):
        parts = cube.to_brian2(learning=True)
        carry = [(parts.synapses, "w"), (parts.input_synapses, "w")]
        carry += [(parts.neurons, name) for name in cube.blueprint_.per_neuron]
        simulator = Simulator(parts.network, parts.source, parts.neurons, carry, compile=compile)
        assert simulator.compiled == compile
        record = simulator.run(split_signs(SPIKES))
        yield record, np.concatenate([np.array(getattr(group, name)) for group, name in carry])


@pytest.mark.parametrize(
    "cube",
    [
        Cube(SPACE),
        Cube(SPACE, plasticity=None),
        Cube(SPACE, "lif_exponential_leak", "stdp_all_pairs", conduction_speed=1),
        Cube(SPACE, "izhikevich", "stdp_hyperbolic"),
        BandCube(SPACE),
        BandCube(SPACE, plasticity="stdp_normalised"),
    ],
)
def test_our_cubes_give_plain_brian2s_spikes_and_weights(cube):
    (fast, fast_w), (plain, plain_w) = both_ways(cube.set_params(random_state=0).build(PLACES, 160))
    assert fast.n_spikes > 20 and fast == plain
    np.testing.assert_allclose(fast_w, plain_w, rtol=0, atol=1e-9)


def test_the_cube_runs_in_plain_brian2_with_its_learned_weights(monkeypatch):
    monkeypatch.setitem(brian2.prefs, "codegen.target", "numpy")
    cube = BandCube(SPACE, random_state=0).build(PLACES, 128)
    cube.learn(SPIKES)
    parts = cube.to_brian2()
    line, step = np.nonzero(split_signs(SPIKES)[0])
    parts.source.set_spikes(line, step * parts.source.clock.dt)
    monitor = brian2.SpikeMonitor(parts.neurons)
    parts.network.add(monitor)
    parts.network.run(50 * parts.source.clock.dt)
    assert SpikeRecord.from_monitor(monitor) == cube.run(SPIKES[:1])


def test_noise_follows_the_trial_and_not_its_place():
    cube = Cube(SPACE, "lif_probabilistic", None, random_state=0).build(PLACES, 128)
    assert cube.compiled
    assert cube.run(SPIKES)[2] == cube.run(SPIKES[::-1], n_jobs=2)[0]


def test_homeostasis_brings_rates_to_the_target():
    spikes = np.random.default_rng(0).integers(-1, 2, (30, 4, 400)).astype(np.int8)
    cube = BandCube(SPACE, constants={"v_threshold": 0.1}, random_state=0).build(PLACES, 128)
    assert cube.run(spikes).counts().mean() * 128 / 400 > 30
    cube.learn(spikes)
    assert cube.run(spikes).counts().mean() * 128 / 400 == pytest.approx(14, abs=3)


def test_class_modulated_learning_follows_the_labels():
    def learned(y):
        cube = BandCube(SPACE, plasticity="stdp_class_modulated", random_state=0).build(PLACES, 128)
        cube.learn(SPIKES[:2], y)
        return cube.blueprint_.inputs.w - cube.blueprint_.inputs.initial

    assert np.corrcoef(learned([0, 1]), learned([1, 0]))[0, 1] < -0.9
    with pytest.raises(ValueError, match="class of each trial"):
        learned(None)


def test_class_modulated_learning_works_class_after_class():
    def learned(stages):
        cube = BandCube(SPACE, plasticity="stdp_class_modulated", random_state=0).build(PLACES, 128)
        changes = []
        for y in stages:
            before = cube.blueprint_.inputs.w
            changes.append(cube.train(SPIKES[: len(y)], y).blueprint_.inputs.w - before)
        return changes

    first, second = learned([["a"], ["b"]])
    assert np.corrcoef(first, second)[0, 1] < -0.9
    # A class keeps its neurons, whatever company it comes in.
    assert np.corrcoef(second, learned([["a"], ["c", "b"], ["b"]])[2])[0, 1] > 0.9


@pytest.mark.parametrize("prune_to", ["initial", "zero"])
def test_a_stage_ends_with_pruning(prune_to):
    cube = Cube(SPACE, prune=0.7, prune_to=prune_to, random_state=0).build(PLACES, 128)
    cube.learn(SPIKES)
    before = cube.blueprint_.recurrent
    after = cube.end_stage().blueprint_.recurrent
    floor = before.initial * (prune_to == "initial")
    assert np.all((after.w == before.w) | (after.w == floor))
    assert after.w.max() == before.w.max() or after.w.max() == floor.max()
    assert 0 < cube.pruning_[1] < cube.pruning_[0]


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').system('x')",
        "exec(v)",
        "(exp)(v).real",
        "v.__class__",
        "[v for v in v]",
        "lambda: 0",
        "'text'",
        "9 ** 9 ** 9",
        "2 ** 99999999",
        "v # \r exec(v)",
        "v > 1); system(v",
    ],
)
def test_only_arithmetic_gets_into_a_model(text):
    makers = [
        lambda: Neuron(f"dv/dt = {text} : 1", "v > 1", "v = 0"),
        lambda: Neuron(f"v : {text}", "v > 1", "v = 0"),
        lambda: Neuron("v : 1", text, "v = 0"),
        lambda: Neuron("v : 1", "v > 1", "v = 0", refractory=text),
        lambda: Plasticity(on_post=f"w = {text}"),
    ]
    for make in makers:
        with pytest.raises(ValueError):
            make()


def test_unknown_names_are_answered_with_the_choices():
    with pytest.raises(ValueError, match="lif_fast"):
        Cube(neuron="lif").build(PLACES, 128)
    with pytest.raises(ValueError, match="v_threshold"):
        Cube(constants={"threshold": 1}).build(PLACES, 128)
