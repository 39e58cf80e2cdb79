"""The five yardstick networks from NEST's own models, with the same sizes and parameters.

NEST integrates its conductance-based neurons with an adaptive step, which is more work and more
exact than the others' fixed one. Each builder returns the neurons to record.
"""

import time

import nest

STEP = 0.1


def _connect(senders, receivers, p, weight, delay=STEP, **synapse):
    rule = {"rule": "pairwise_bernoulli", "p": p}
    nest.Connect(senders, receivers, rule, {"weight": weight, "delay": delay, **synapse})


def _two_kinds(neurons, n_inputs, weights, delay=STEP):
    n_exc = 4 * len(neurons) // 5
    for senders, weight in zip((neurons[:n_exc], neurons[n_exc:]), weights, strict=True):
        _connect(senders, neurons, n_inputs / len(neurons), weight, delay)


def _poisson(rate):
    return nest.Create("poisson_generator", params={"rate": rate})


LEAKY = {"C_m": 200.0, "V_th": -50.0, "V_reset": -60.0, "t_ref": 5.0}
SYNAPSES = {"tau_syn_ex": 5.0, "tau_syn_in": 10.0}
CONDUCTANCES = SYNAPSES | {"g_L": 10.0, "E_L": -60.0, "E_ex": 0.0, "E_in": -80.0}


def cuba():
    neurons = nest.Create("iaf_psc_exp", 4000, LEAKY | SYNAPSES | {"E_L": -49.0, "tau_m": 20.0})
    neurons.V_m = nest.random.uniform(-60, -50)
    _two_kinds(neurons, 80, (16.2, -90.0))
    return neurons


def cobahh():
    neurons = nest.Create("hh_cond_exp_traub", 4000, CONDUCTANCES | {"V_T": -63.0, "t_ref": 3.0})
    neurons.V_m = nest.random.normal(-65, 5)
    _two_kinds(neurons, 80, (6.0, -67.0))
    # This model's conductances cannot be set, so one input spike gives them their first values.
    kick = nest.Create("spike_generator", params={"spike_times": [STEP]})
    _connect(kick, neurons, 1.0, nest.math.max(nest.random.normal(40, 15), 0.0))
    _connect(kick, neurons, 1.0, -nest.math.max(nest.random.normal(200, 120), 0.0))
    return neurons


def brunel():
    constants = {"E_L": 0.0, "V_th": 20.0, "V_reset": 10.0, "t_ref": 2.0, "tau_m": 20.0}
    neurons = nest.Create("iaf_psc_delta", 12500, constants)
    neurons.V_m = nest.random.uniform(0, 20)
    _two_kinds(neurons, 1250, (0.1, -0.5), delay=1.5)
    _connect(_poisson(20_000.0), neurons, 1.0, 0.1, delay=1.5)
    return neurons


def song():
    own = {"E_L": -70.0, "E_in": -70.0, "tau_syn_in": 5.0, "V_th": -54.0, "t_ref": 0.0}
    neuron = nest.Create("iaf_cond_exp", 1, LEAKY | CONDUCTANCES | own | {"tau_minus": 20.0})
    inputs = nest.Create("parrot_neuron", 1000)
    _connect(_poisson(10.0), inputs, 1.0, 1.0)
    rule = {"lambda": 0.005, "alpha": 1.05, "mu_plus": 0.0, "mu_minus": 0.0, "Wmax": 0.15}
    _connect(inputs, neuron, 1.0, 0.15, synapse_model="stdp_synapse", **rule)
    _connect(_poisson(2000.0), neuron, 1.0, -0.5)
    return neuron


def vogels():
    neurons = nest.Create("iaf_cond_exp", 10000, LEAKY | CONDUCTANCES | {"I_e": 200.0})
    neurons.V_m = nest.random.uniform(-60, -50)
    excitatory, inhibitory = neurons[:8000], neurons[8000:]
    _connect(excitatory, neurons, 0.02, 0.3)
    _connect(inhibitory, inhibitory, 0.02, -3.0)
    rule = {"eta": 0.003, "alpha": 0.12, "tau": 20.0, "Wmax": -30.0}
    _connect(inhibitory, excitatory, 0.02, -1e-9, synapse_model="vogels_sprekeler_synapse", **rule)
    return neurons


MODELS = {build.__name__: build for build in (cuba, cobahh, brunel, song, vogels)}


def run(name, seconds, folder, march):
    """The processor time that `Run` takes on one thread, and the mean rate. NEST comes built."""
    nest.verbosity = nest.VerbosityLevel.ERROR
    nest.set(resolution=STEP, rng_seed=1)
    neurons, recorder = MODELS[name](), nest.Create("spike_recorder")
    nest.Connect(neurons, recorder)
    with nest.RunManager():
        started = time.process_time()
        nest.Run(1000 * seconds)
        elapsed = time.process_time() - started
    return elapsed, recorder.n_events / len(neurons) / seconds
