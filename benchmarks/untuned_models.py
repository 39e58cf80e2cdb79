"""Brian2 models that were written after the engine had been tuned on the yardsticks.

Each builder takes a seed and a scale, like those of ``yardsticks.py``. They follow the papers
loosely: use them for timing, not to reproduce a figure.
"""

import brian2 as b2
import numpy as np
from brian2 import Hz, ms, mV, pA, pF

DT = 0.1 * ms
# Layers 2/3, 4, 5 and 6, each excitatory and then inhibitory.
SIZES = np.array([20683, 5834, 21915, 5479, 4850, 1065, 14395, 2948])
BACKGROUND = np.array([1600, 1500, 2100, 1900, 2000, 1900, 2900, 2100])
# The chance of a connection, to the population of a row from that of a column.
CHANCES = np.array(
    [
        [0.101, 0.169, 0.044, 0.082, 0.032, 0.0, 0.008, 0.0],
        [0.135, 0.137, 0.032, 0.052, 0.075, 0.0, 0.004, 0.0],
        [0.008, 0.006, 0.050, 0.135, 0.007, 0.0003, 0.045, 0.0],
        [0.069, 0.003, 0.079, 0.160, 0.003, 0.0, 0.106, 0.0],
        [0.100, 0.062, 0.051, 0.006, 0.083, 0.373, 0.020, 0.0],
        [0.055, 0.027, 0.026, 0.002, 0.060, 0.316, 0.009, 0.0],
        [0.016, 0.007, 0.021, 0.017, 0.057, 0.020, 0.040, 0.225],
        [0.036, 0.001, 0.003, 0.001, 0.028, 0.008, 0.066, 0.144],
    ]
)


def _finish(neurons, *others):
    monitor = b2.SpikeMonitor(neurons)
    return b2.Network(neurons, *others, monitor), monitor


def _pairs(rng, n_senders, n_receivers, n):
    """Random pairs, sorted by sender and then by receiver."""
    return np.divmod(np.sort(rng.integers(n_senders * n_receivers, size=n)), n_receivers)


def microcircuit(seed=0, scale=1.0):
    """After Potjans and Diesmann (2014): 20,000 neurons in eight populations, and 7 million
    synapses that each have their own weight and delay."""
    rng, sizes = np.random.default_rng(seed), np.ceil(0.26 * scale * SIZES).astype(int)
    b2.seed(seed)
    edges = np.append(0, sizes.cumsum())
    neurons = b2.NeuronGroup(
        edges[-1],
        """dv/dt = (-65 * mV - v) / (10 * ms) + current / c_m : volt (unless refractory)
           dcurrent/dt = -current / (0.5 * ms) : amp""",
        threshold="v > -50 * mV",
        reset="v = -65 * mV",
        refractory=2 * ms,
        method="exact",
        namespace={"c_m": 250 * pF},
        dt=DT,
    )
    neurons.v = rng.normal(-60, 4, len(neurons)) * mV
    parts = []
    for source in range(8):
        # A tenth of the paper's inputs, each ten times as strong.
        numbers = (0.1 * CHANCES[:, source] * SIZES[source] * sizes).astype(int)
        j = np.concatenate([rng.integers(*edges[k : k + 2], n) for k, n in enumerate(numbers)])
        i = rng.integers(sizes[source], size=len(j))
        order = np.lexsort((j, i))
        senders = neurons[edges[source] : edges[source + 1]]
        synapses = b2.Synapses(senders, neurons, "w : amp", on_pre="current_post += w", dt=DT)
        synapses.connect(i=i[order], j=j[order])
        weight, delay = (-3512, 0.75) if source % 2 else (878, 1.5)
        synapses.w = weight * rng.normal(1, 0.1, len(j)) * pA
        synapses.delay = (delay * rng.normal(1, 0.5, len(j))).clip(0.1) * ms
        drive = b2.PoissonInput(senders, "current", int(BACKGROUND[source]), 8 * Hz, 87.8 * pA)
        parts += [synapses, drive]
    return _finish(neurons, *parts)


def short_term(seed=0, scale=1.0):
    """After Tsodyks, Uziel and Markram (2000): 5,000 neurons with 100 synapses each, which depress
    and facilitate with their own time constants."""
    rng, n = np.random.default_rng(seed), round(5000 * scale)
    neurons = b2.NeuronGroup(
        n,
        """dv/dt = (drive + current - v) / (30 * ms) : volt (unless refractory)
           dcurrent/dt = -current / (3 * ms) : volt
           drive : volt (constant)""",
        threshold="v > 15 * mV",
        reset="v = 13.5 * mV",
        refractory=3 * ms,
        method="exact",
        dt=DT,
    )
    neurons.v, neurons.drive = rng.uniform(0, 15, n) * mV, rng.uniform(14.6, 15.6, n) * mV
    synapses = b2.Synapses(
        neurons,
        neurons,
        """dx/dt = (1 - x) / tau_recovery : 1 (event-driven)
           du/dt = -u / tau_facilitation : 1 (event-driven)
           tau_recovery : second (constant)
           tau_facilitation : second (constant)
           release : 1 (constant)
           w : volt (constant)""",
        on_pre="u += release * (1 - u); current_post += w * u * x; x -= u * x",
        delay=1 * ms,
        dt=DT,
    )
    i, j = _pairs(rng, n, n, 100 * n)
    synapses.connect(i=i, j=j)
    synapses.x, synapses.release = 1, rng.uniform(0.1, 0.6, len(i))
    synapses.tau_recovery = rng.uniform(100, 800, len(i)) * ms
    synapses.tau_facilitation = rng.uniform(5, 1000, len(i)) * ms
    synapses.w = np.where(i < 0.8 * n, 0.9, -2.7) * rng.uniform(0.5, 1.5, len(i)) * mV
    return _finish(neurons, synapses)


def gap_junctions(seed=0, scale=1.0):
    """After Ostojic, Brunel and Hakim (2009): 2,000 noisy interneurons, each with 40 gap junctions
    and 100 inhibitory synapses."""
    rng, n = np.random.default_rng(seed), round(2000 * scale)
    b2.seed(seed)
    neurons = b2.NeuronGroup(
        n,
        """dv/dt = (22 * mV - v + coupling) / tau + 2 * mV * xi / sqrt(tau) : volt
           coupling : volt""",
        threshold="v > 20 * mV",
        reset="v = 10 * mV",
        method="euler",
        namespace={"tau": 20 * ms},
        dt=DT,
    )
    neurons.v = rng.uniform(10, 20, n) * mV
    model = "g : 1 (constant)\ncoupling_post = g * (v_pre - v_post) : volt (summed)"
    junctions = b2.Synapses(neurons, neurons, model, dt=DT)
    i, j = _pairs(rng, n, n, 20 * n)
    junctions.connect(i=np.append(i, j), j=np.append(j, i))
    junctions.g = np.tile(rng.uniform(0, 0.02, len(i)), 2)
    inhibition = b2.Synapses(neurons, neurons, on_pre="v_post -= 0.02 * mV", delay=1 * ms, dt=DT)
    i, j = _pairs(rng, n, n, 100 * n)
    inhibition.connect(i=i, j=j)
    return _finish(neurons, junctions, inhibition)


def delayed_stdp(seed=0, scale=1.0):
    """After Izhikevich (2006): 2,000 neurons with 100 synapses each. The excitatory ones learn,
    and have delays of 1 to 20 ms."""
    rng, n = np.random.default_rng(seed), round(2000 * scale)
    n_excitatory = 4 * n // 5
    neurons = b2.NeuronGroup(
        n,
        """dv/dt = (0.04 * v * v + 5 * v + 140 - u + drive) / ms : 1
           du/dt = a * (0.2 * v - u) / ms : 1
           a : 1 (constant)
           d : 1 (constant)
           drive : 1 (constant)""",
        threshold="v >= 30",
        reset="v = -65; u += d",
        method="euler",
        dt=5 * DT,
    )
    is_excitatory = np.arange(n) < n_excitatory
    neurons.a, neurons.d = np.where(is_excitatory, 0.02, 0.1), np.where(is_excitatory, 8, 2)
    neurons.v, neurons.u, neurons.drive = rng.uniform(-70, -50, n), -13, rng.uniform(2, 5, n)
    learning = b2.Synapses(
        neurons[:n_excitatory],
        neurons,
        """w : 1
           dbefore/dt = -before / (20 * ms) : 1 (event-driven)
           dafter/dt = -after / (20 * ms) : 1 (event-driven)""",
        on_pre="v_post += w; before += 0.01; w = clip(w - after, 0, 4)",
        on_post="after += 0.012; w = clip(w + before, 0, 4)",
        dt=5 * DT,
    )
    i, j = _pairs(rng, n_excitatory, n, 100 * n_excitatory)
    learning.connect(i=i, j=j)
    learning.w, learning.delay = 2, rng.integers(1, 21, len(i)) * ms
    inhibition = b2.Synapses(
        neurons[n_excitatory:], neurons, on_pre="v_post -= 5", delay=1 * ms, dt=5 * DT
    )
    i, j = _pairs(rng, n - n_excitatory, n_excitatory, 100 * (n - n_excitatory))
    inhibition.connect(i=i, j=j)
    return _finish(neurons, learning, inhibition)


def decision(seed=0, scale=1.0):
    """After Wang (2002): 1,600 excitatory neurons, of which two pools compete for a stimulus from a
    table, and 400 inhibitory ones. NMDA is summed through a group, and states are monitored."""
    rng, n = np.random.default_rng(seed), round(400 * scale)
    b2.seed(seed)
    stimulus = b2.TimedArray(rng.normal(40, 4, (200, 2)).clip(0) * Hz, 50 * ms)
    model = """dv/dt = (-70 * mV - v - v * (ampa + nmda) - (v + 70 * mV) * gaba) / tau
                   : volt (unless refractory)
               nmda = g_nmda * open_nmda / (1 + exp(-0.062 * v / mV) / 3.57) : 1
               dampa/dt = -ampa / (2 * ms) : 1
               dgaba/dt = -gaba / (5 * ms) : 1
               open_nmda : 1 (linked)"""
    gating = """
               ds/dt = -s / (100 * ms) + x * (1 - s) / (2 * ms) : 1
               dx/dt = -x / (2 * ms) : 1"""
    shared = {"threshold": "v > -50 * mV", "method": "rk2", "dt": DT}
    excitatory = b2.NeuronGroup(
        4 * n,
        model + gating,
        reset="v = -55 * mV; x += 1",
        refractory=2 * ms,
        namespace={"tau": 20 * ms, "g_nmda": 0.0066 / scale},
        **shared,
    )
    inhibitory = b2.NeuronGroup(
        n,
        model,
        reset="v = -55 * mV",
        refractory=1 * ms,
        namespace={"tau": 10 * ms, "g_nmda": 0.0065 / scale},
        **shared,
    )
    # Two selective pools, the other excitatory neurons, and the inhibitory ones.
    pool = np.minimum(np.arange(4 * n) // (3 * n // 5), 2)
    weights = np.array([[1.7, 0.876, 1, 1], [0.876, 1.7, 1, 1], [0.876, 0.876, 1, 1]])
    pools = b2.NeuronGroup(4, "total : 1", dt=DT)
    summing = b2.Synapses(excitatory, pools, "w : 1\ntotal_post = w * s_pre : 1 (summed)", dt=DT)
    summing.connect()
    summing.w = weights[pool].ravel()
    excitatory.open_nmda = b2.linked_var(pools, "total", index=pool)
    inhibitory.open_nmda = b2.linked_var(pools, "total", index=np.full(n, 3))
    parts = [inhibitory, pools, summing]
    for group, own, background in ((excitatory, pool, 0.084), (inhibitory, np.full(n, 3), 0.081)):
        group.v = rng.uniform(-70, -52, len(group)) * mV
        exciting = b2.Synapses(excitatory, group, "w : 1", on_pre="ampa += w", delay=5 * DT, dt=DT)
        exciting.connect()
        exciting.w = 0.002 / scale * weights[pool][:, own].ravel()
        on_pre = f"gaba += {(0.052 if group is excitatory else 0.05) / scale}"
        inhibiting = b2.Synapses(inhibitory, group, on_pre=on_pre, delay=5 * DT, dt=DT)
        inhibiting.connect()
        parts += [exciting, inhibiting, b2.PoissonInput(group, "ampa", 1000, 2.4 * Hz, background)]
    n_selective = np.count_nonzero(pool < 2)
    rates = f"stimulus(t, i // {n_selective // 2})"
    senses = b2.PoissonGroup(n_selective, rates, namespace={"stimulus": stimulus}, dt=DT)
    sensing = b2.Synapses(senses, excitatory, on_pre="ampa += 0.084", dt=DT)
    sensing.connect(j="i")
    states = b2.StateMonitor(excitatory, ["v", "s"], range(0, 4 * n, n // 4), dt=DT)
    return _finish(
        excitatory, *parts, senses, sensing, states, b2.PopulationRateMonitor(inhibitory)
    )


def kinetic_synapses(seed=0, scale=1.0):
    """After Destexhe and others (1994, 2001): 1,000 neurons under noisy conductances, each with 50
    synapses whose receptors have equations of their own."""
    rng, n = np.random.default_rng(seed), round(1000 * scale)
    b2.seed(seed)
    neurons = b2.NeuronGroup(
        n,
        """dv/dt = (-70 * mV - v - v * (ge + g) - (v + 75 * mV) * gi) / (20 * ms)
               : volt (unless refractory)
           dge/dt = (0.7 - ge) / (2.7 * ms) + 0.2 * sqrt(2 / (2.7 * ms)) * xi_e : 1
           dgi/dt = (1.5 - gi) / (10.5 * ms) + 0.3 * sqrt(2 / (10.5 * ms)) * xi_i : 1
           g : 1""",
        threshold="v > -52 * mV",
        reset="v = -60 * mV",
        refractory=2 * ms,
        method="euler",
        dt=DT,
    )
    neurons.v = rng.uniform(-70, -55, n) * mV
    synapses = b2.Synapses(
        neurons,
        neurons,
        """dbound/dt = transmitter * (1 - bound) / ms - bound / (30 * ms) : 1 (clock-driven)
           dtransmitter/dt = -transmitter / ms : 1 (clock-driven)
           w : 1 (constant)
           g_post = w * bound : 1 (summed)""",
        on_pre="transmitter += 1",
        method="euler",
        dt=DT,
    )
    i, j = _pairs(rng, n, n, 50 * n)
    synapses.connect(i=i, j=j)
    synapses.w, synapses.delay = rng.uniform(0, 0.01, len(i)), rng.uniform(0.5, 3, len(i)) * ms
    return _finish(neurons, synapses)


_BUILDERS = (microcircuit, short_term, gap_junctions, delayed_stdp, decision, kinetic_synapses)
MODELS = {build.__name__: build for build in _BUILDERS}
