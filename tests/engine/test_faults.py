"""Nothing that Brian2 would tell is hidden, and no edge of its arithmetic is lost."""

import multiprocessing
import threading
import time

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms
from brian2.utils.logger import catch_logs
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from brainsnn.engine import Simulator, trials
from brainsnn.engine.locks import BRIAN2_LOCK

few = settings(max_examples=3, phases=[Phase.generate], suppress_health_check=list(HealthCheck))


@few
@given(dt=st.sampled_from([0.1, 0.25, 2.0]), longest=st.integers(3, 12))
def test_spikes_in_transit_follow_a_change_of_dt(make, check, dt, longest):
    net = make()
    synapses = net.add()
    synapses.delay = np.arange(len(synapses)) % longest * ms
    net.neurons.v = 2
    net.network.run(2 * ms, namespace={})
    net.clock.dt = dt * ms
    check(net.simulator(states={"v": True}), net.spikes())


def expressions(leaves, operators):
    """No divisor is zero on paper, which SymPy would refuse."""
    leaf = st.sampled_from(leaves)

    def join(left):
        return st.tuples(left, st.sampled_from(operators), leaf).map(" ".join).map("({})".format)

    return st.lists(join(st.recursive(leaf, join, max_leaves=3)), min_size=8, max_size=8)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@few
@given(
    whole=expressions(["a", "b", "(a * 1103515245)", "(b - 7)"], ["+", "-", "*", "//", "%"]),
    real=expressions(["x", "(x - 0.3)", "(t / second + 0.1)", "(0.1 + 0 * x)"], ["-", "//", "%"]),
)
def test_integer_overflow_floor_division_and_remainders(whole, real):
    model = ["a : integer", "b : integer", "x : 1"]
    model += [f"n{k} : integer\ny{k} : 1" for k in range(8)]
    group = b2.NeuronGroup(40, "\n".join(model), dt=50 * ms)
    rng = np.random.default_rng(0)
    group.a, group.b = rng.integers(-(2**31), 2**31, 40), rng.integers(-9, 9, 40)
    group.x = rng.integers(1, 30, 40) * 0.1 * rng.choice([-1, 1], 40)
    code = [f"n{k} = {whole[k]}\ny{k} = {real[k]}" for k in range(8)]
    group.run_regularly("\n".join([*code, "a *= 69069; b += 3; b %= -7; x %= 0.7"]))
    names = [f"{letter}{k}" for letter in "ny" for k in range(8)]
    simulator = Simulator(b2.Network(group), states=dict.fromkeys(names, True), namespace={})
    ours, theirs = (x.run(duration=400 * ms).states for x in (simulator, simulator.on_brian2()))
    assert simulator.compiled
    for name, text in zip(names, whole + real, strict=True):
        np.testing.assert_array_equal(ours[name], theirs[name], text)


@pytest.mark.parametrize("sizes", [[], [4]])
def test_a_run_that_ends_in_nan_warns(monkeypatch, sizes):
    monkeypatch.setattr(trials, "batch_sizes", lambda *_: sizes)
    # Brian2 warns once of each name.
    name = f"unstable{len(sizes)}"
    group = b2.NeuronGroup(1, "dv/dt = (1 - v) / tau : 1", method="euler", dt=ms, name=name)
    simulator = Simulator(b2.Network(group), namespace={"tau": 5 * ms})
    for shortest, warns in ((2, False), (0.1, True)):
        with catch_logs() as logs:
            simulator.run(duration=500 * ms, parameters={"tau": [5, 4, shortest, 3] * ms})
        assert any("invalid_values" in log[1] for log in logs) == warns


@pytest.mark.parametrize("compile", [True, False])
def test_an_index_out_of_range_is_an_error(compile):
    group = b2.NeuronGroup(3, "v : 1\nk : integer", dt=ms)
    group.run_regularly("v = table(t, k); k += 1")
    namespace = {"table": b2.TimedArray(np.ones((2, 4)), ms)}
    simulator = Simulator(b2.Network(group), namespace=namespace, compile=compile)
    assert simulator.compiled == compile
    simulator.run(duration=4 * ms)
    with pytest.raises((IndexError, b2.BrianObjectException)):
        simulator.run(duration=5 * ms)


@pytest.mark.parametrize("compile", [True, False])
def test_a_synapse_linked_to_its_targets_variable_sees_what_earlier_synapses_did(compile):
    """As in Brian2's C++ and Cython. Its NumPy target misses that the two names are one."""
    source = b2.SpikeGeneratorGroup(3, [0, 1, 2], [0, 0, 0] * ms, dt=ms)
    target = b2.NeuronGroup(1, "v : 1", dt=ms)
    target.v = 1
    model = "seen : 1 (linked)\nwhose : integer (constant)"
    synapses = b2.Synapses(source, target, model, on_pre="v_post += seen", dt=ms)
    synapses.connect()
    synapses.seen = b2.linked_var(target, "v", index="whose")
    network = b2.Network(source, target, synapses)
    simulator = Simulator(network, final=[(target, "v")], namespace={}, compile=compile)
    assert simulator.run(duration=2 * ms).final[target, "v"] == 8
    assert simulator.compiled == compile


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_another_thread_uses_the_engine(make):
    net, held = make(), threading.Event()

    def hold():
        with BRIAN2_LOCK:
            held.set()
            time.sleep(0.2)

    simulator = net.simulator()
    threading.Thread(target=hold).start()
    held.wait()
    child = multiprocessing.get_context("fork").Process(target=simulator.run, args=[net.spikes()])
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.skipif(not hasattr(b2, "EventClock"), reason="needs Brian2 2.10")
def test_a_clock_with_uneven_steps_runs_on_brian2(make):
    net = make()
    clock = b2.EventClock([2, 5] * ms)
    net.network.add(b2.StateMonitor(net.neurons, "v", [0], clock=clock, name="twice"))
    with pytest.warns(UserWarning, match="uneven"):
        simulator = net.simulator()
    assert simulator.run(net.spikes()).monitors["twice"]["v"].shape == (2, 1, 2)


def test_a_seed_gives_each_noise_term_the_same_numbers_in_any_process():
    """Brian2 draws them in the order of a set of names, and so of their hashes."""

    def final(group):
        kept = [(group, name) for name in "abcdf"]
        record = Simulator(b2.Network(group), final=kept).run(duration=ms, seed=0)
        return list(record.final.values())

    noisy = "\n".join(f"d{x}/dt = xi_{x} / sqrt(ms) : 1" for x in "abcdf")
    in_order = b2.NeuronGroup(3, "\n".join(f"{x} : 1" for x in "abcdf"), dt=ms)
    in_order.run_regularly("; ".join(f"{x} = randn()" for x in "abcdf"))
    found = final(b2.NeuronGroup(3, noisy, method="euler", dt=ms))
    np.testing.assert_allclose(found, final(in_order))
