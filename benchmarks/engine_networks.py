"""Networks for the engine's benchmark, besides the reference cube. All input is simulated."""

from __future__ import annotations

from typing import Any, NamedTuple

import brian2 as b2
import numpy as np
from brian2 import ms, mV


class Case(NamedTuple):
    network: b2.Network
    source: b2.SpikeGeneratorGroup
    neurons: b2.NeuronGroup
    spikes: np.ndarray
    # What puts the neurons back into their first state, for one long run of all trials.
    restart: str


def connect(senders: Any, receivers: Any, per_receiver: int, on_pre: str, weights: Any) -> Any:
    """Random synapses, sorted by sender. `weights` makes n weights from a generator."""
    rng = np.random.default_rng(len(senders) + per_receiver)
    post = np.repeat(np.arange(len(receivers)), per_receiver)
    pre = rng.integers(len(senders), size=len(post))
    order = np.argsort(pre, kind="stable")
    synapses = b2.Synapses(senders, receivers, "w : 1", on_pre=on_pre, clock=receivers.clock)
    synapses.connect(i=pre[order], j=post[order])
    synapses.w = weights(rng, len(post))
    return synapses


def random_spikes(shape: tuple[int, int, int], density: float) -> np.ndarray:
    return np.random.default_rng(0).random(shape, np.float32) < density


def stimulus(clock: b2.Clock, shape: tuple[int, int, int], density: float) -> tuple:
    source = b2.SpikeGeneratorGroup(shape[1], [], [] * ms, clock=clock)
    return source, random_spikes(shape, density)


def dense_input(n_trials: int = 64) -> Case:
    """6,000 neurons with their own time constants, on 1,000 inputs that spike in 30% of steps."""
    clock = b2.Clock(6.25 * ms)
    source, spikes = stimulus(clock, (n_trials, 1000, 480), 0.3)
    neurons = b2.NeuronGroup(
        6000,
        "dv/dt = -v / tau : 1\ntau : second (constant)\ntheta : 1 (constant)",
        threshold="v > theta",
        reset="v -= theta",
        method="exact",
        clock=clock,
    )
    rng = np.random.default_rng(1)
    neurons.tau, neurons.theta = rng.uniform(5, 30, 6000) * ms, rng.uniform(0.7, 1.1, 6000)
    drive = connect(source, neurons, 8, "v_post += w", lambda rng, n: rng.normal(0.12, 0.3, n))
    loop = connect(neurons, neurons, 6, "v_post += w", lambda rng, n: rng.normal(0, 0.05, n))
    return Case(b2.Network(source, neurons, drive, loop), source, neurons, spikes, "v = 0")


def izhikevich(n_trials: int = 40) -> Case:
    """2,000 regular-spiking neurons with 100 synapses each."""
    clock = b2.Clock(0.5 * ms)
    source, spikes = stimulus(clock, (n_trials, 200, 1000), 0.02)
    neurons = b2.NeuronGroup(
        2000,
        """dv/dt = (0.04 * v**2 + 5 * v + 140 - u) / ms : 1
           du/dt = 0.02 * (0.2 * v - u) / ms : 1""",
        threshold="v >= 30",
        reset="v = -65; u += 8",
        method="euler",
        clock=clock,
    )
    neurons.v, neurons.u = -65, -13
    drive = connect(source, neurons, 20, "v_post += w", lambda rng, n: rng.uniform(0, 12, n))
    loop = connect(neurons, neurons, 100, "v_post += w", lambda rng, n: rng.normal(0, 1, n))
    network = b2.Network(source, neurons, drive, loop)
    return Case(network, source, neurons, spikes, "v = -65; u = -13")


def conductances(n_trials: int = 20) -> Case:
    """4,000 neurons with excitatory and inhibitory conductances, after Vogels and Abbott."""
    clock = b2.Clock(0.1 * ms)
    source, spikes = stimulus(clock, (n_trials, 200, 2000), 0.004)
    neurons = b2.NeuronGroup(
        4000,
        """dv/dt = (rest - v - ge * v + gi * (reversal - v)) / tau : volt (unless refractory)
           dge/dt = -ge / (5 * ms) : 1
           dgi/dt = -gi / (10 * ms) : 1""",
        threshold="v > -50 * mV",
        reset="v = rest",
        refractory=5 * ms,
        method="euler",
        namespace={"rest": -60 * mV, "reversal": -80 * mV, "tau": 20 * ms},
        clock=clock,
    )
    neurons.v = -60 * mV
    synapses = [
        connect(source, neurons, 20, "ge += w", lambda rng, n: rng.uniform(0, 0.4, n)),
        connect(neurons[:3200], neurons, 64, "ge += w", lambda rng, n: 0.6),
        connect(neurons[3200:], neurons, 16, "gi += w", lambda rng, n: 6.7),
    ]
    restart = "v = rest; ge = 0; gi = 0; lastspike = -1e4 * second"
    return Case(b2.Network(source, neurons, synapses), source, neurons, spikes, restart)


def rescaled(reference: Any, density: float, n_trials: int) -> Case:
    """The reference cube under weaker or stronger input."""
    network, source, neurons, _ = reference.build(plastic=False)
    spikes = random_spikes((n_trials, len(source), reference.N_STEPS), density)
    return Case(network, source, neurons, spikes, "v = 0; lastspike = -1e4 * second")


def dense_columns(n_trials: int = 64) -> Case:
    """Six bands of 40 neurons, each of which listens to all 128 lines of its band."""
    clock = b2.Clock(6.25 * ms)
    source, spikes = stimulus(clock, (n_trials, 6 * 128, 480), 0.2)
    neurons = b2.NeuronGroup(
        6 * 40,
        "dv/dt = -v / (6.5 * ms) : 1",
        threshold="v > 0.3",
        reset="v -= 0.3",
        method="exact",
        clock=clock,
    )
    drive = b2.Synapses(source, neurons, "w : 1", on_pre="v_post += w", clock=clock)
    i, j = np.nonzero(np.arange(len(source))[:, None] // 128 == np.arange(len(neurons)) // 40)
    drive.connect(i=i, j=j)
    drive.w = np.random.default_rng(0).normal(0, 0.125, len(i))
    return Case(b2.Network(source, neurons, drive), source, neurons, spikes, "v = 0")
