"""The five yardstick networks in ANNarchy, with the same sizes, equations and parameters.

Each builder adds to an ``ANNarchy.Network`` and returns the population to record. Units are
milliseconds and millivolts.
"""

import os
import sys
import time
from pathlib import Path

import ANNarchy as ann


def _two_kinds(net, neurons, n_inputs, weights, delay=0.1, targets=("exc", "inh")):
    n_exc = 4 * neurons.size // 5
    for senders, target, weight in zip(
        (neurons[:n_exc], neurons[n_exc:]), targets, weights, strict=True
    ):
        net.connect(senders, neurons, target).fixed_probability(
            n_inputs / neurons.size, weight, delays=delay
        )


def cuba(net, rng):
    model = ann.Neuron(
        equations=[
            "20 * dv/dt = -49.0 - v + g_exc + g_inh",
            "5 * dg_exc/dt = -g_exc",
            "10 * dg_inh/dt = -g_inh",
        ],
        spike="v > -50.0",
        reset="v = -60.0",
        refractory=5.0,
    )
    neurons = net.create(4000, model)
    neurons.v = rng.uniform(-60, -50, 4000)
    _two_kinds(net, neurons, 80, (1.62, -9.0))
    return neurons


def cobahh(net, rng):
    model = ann.Neuron(
        equations=[
            "u = v + 63.0",
            "before = v",
            "am = 0.32 * (13.0 - u) / (exp((13.0 - u) / 4.0) - 1.0)",
            "bm = 0.28 * (u - 40.0) / (exp((u - 40.0) / 5.0) - 1.0)",
            "ah = 0.128 * exp((17.0 - u) / 18.0)",
            "bh = 4.0 / (1.0 + exp((40.0 - u) / 5.0))",
            "an = 0.032 * (15.0 - u) / (exp((15.0 - u) / 5.0) - 1.0)",
            "bn = 0.5 * exp((10.0 - u) / 40.0)",
            "sodium = 20000.0 * m * m * m * h",
            "potassium = 6000.0 * n * n * n * n",
            "200.0 * dv/dt = 10.0 * (-60.0 - v) + sodium * (50.0 - v) + potassium * (-90.0 - v)"
            " - g_exc * v + g_inh * (-80.0 - v) : exponential",
            "dm/dt = am * (1.0 - m) - bm * m : exponential",
            "dh/dt = ah * (1.0 - h) - bh * h : exponential",
            "dn/dt = an * (1.0 - n) - bn * n : exponential",
            "5 * dg_exc/dt = -g_exc",
            "10 * dg_inh/dt = -g_inh",
        ],
        spike="(v > -20.0) and (before <= -20.0)",
    )
    neurons = net.create(4000, model)
    neurons.v = rng.normal(-65, 5, 4000)
    neurons.g_exc = rng.normal(40, 15, 4000).clip(0)
    neurons.g_inh = rng.normal(200, 120, 4000).clip(0)
    _two_kinds(net, neurons, 80, (6.0, 67.0))
    return neurons


def brunel(net, rng):
    model = ann.Neuron(
        equations=["drive = Binomial(1000, 0.002)", "v = 0.995012479 * v + g_exc + 0.1 * drive"],
        spike="v > 20.0",
        reset="v = 10.0",
        refractory=2.0,
    )
    neurons = net.create(12500, model)
    neurons.v = rng.uniform(0, 20, 12500)
    _two_kinds(net, neurons, 1250, (0.1, -0.5), delay=1.5, targets=("exc", "exc"))
    return neurons


def song(net, rng):
    model = ann.Neuron(
        equations=[
            "20 * dv/dt = -70.0 - v - g_exc * v + g_inh * (-70.0 - v) : init = -60.0",
            "5 * dg_exc/dt = -g_exc",
            "5 * dg_inh/dt = -g_inh",
        ],
        spike="v > -54.0",
        reset="v = -60.0",
    )
    rule = ann.Synapse(
        equations=["20 * dgain/dt = -gain : event-driven", "20 * dloss/dt = -loss : event-driven"],
        pre_spike=["g_target += w", "gain += 0.005", "w = clip(w - loss * 0.015, 0.0, 0.015)"],
        post_spike=["loss += 0.00525", "w = clip(w + gain * 0.015, 0.0, 0.015)"],
    )
    neuron = net.create(1, model)
    excitatory, inhibitory = (net.create(ann.PoissonPopulation(n, rates=10.0)) for n in (1000, 200))
    net.connect(excitatory, neuron, "exc", rule).all_to_all(0.015)
    net.connect(inhibitory, neuron, "inh").all_to_all(0.05)
    return neuron


def vogels(net, rng):
    model = ann.Neuron(
        equations=[
            "200.0 * dv/dt = 10.0 * (-60.0 - v) - g_exc * v + g_inh * (-80.0 - v) + 200.0",
            "5 * dg_exc/dt = -g_exc",
            "10 * dg_inh/dt = -g_inh",
        ],
        spike="v > -50.0",
        reset="v = -60.0",
        refractory=5.0,
    )
    rule = ann.Synapse(
        equations=["20 * dxin/dt = -xin : event-driven", "20 * dxout/dt = -xout : event-driven"],
        pre_spike=[
            "xin += 1.0",
            "w = clip(w + 0.01 * (xout - 0.12), 0.0, 100.0)",
            "g_target += 0.3 * w",
        ],
        post_spike=["xout += 1.0", "w = clip(w + 0.01 * xin, 0.0, 100.0)"],
    )
    neurons = net.create(10000, model)
    neurons.v = rng.uniform(-60, -50, 10000)
    excitatory, inhibitory = neurons[:8000], neurons[8000:]
    net.connect(excitatory, neurons, "exc").fixed_probability(0.02, 0.3)
    net.connect(inhibitory, inhibitory, "inh").fixed_probability(0.02, 3.0)
    net.connect(inhibitory, excitatory, "inh", rule).fixed_probability(0.02, 0.0)
    return neurons


MODELS = {build.__name__: build for build in (cuba, cobahh, brunel, song, vogels)}


def run(name, seconds, folder, march):
    """The processor time that `simulate` takes on one thread, and the mean rate."""
    # Its build looks for this interpreter on the path.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.chdir(folder)
    net = ann.Network(dt=0.1, seed=1)
    neurons = MODELS[name](net, net.default_rng)
    monitor = net.monitor(neurons, "spike")
    net.compile(f"annarchy_{name}", compiler_flags=f"-march={march} -O3", silent=True)
    started = time.process_time()
    net.simulate(1000 * seconds)
    elapsed = time.process_time() - started
    return elapsed, sum(map(len, monitor.get("spike").values())) / neurons.size / seconds
