"""The time from moving a slider to new traces, beside that of the bare simulation and of drawing.

python benchmarks/explorer.py
"""

import timeit

import brian2 as b2
import numpy as np
from brian2 import ms, mV
from recordings import print_table

from brainsnn import NeuCubeClassifier, Simulator, viz
from brainsnn.datasets import simulate_eeg
from brainsnn.encoding import split_signs


def cube(make):
    trials = simulate_eeg(20, duration=3)
    model = make(random_state=0).fit(trials)
    parts, lines = model.to_brian2(), split_signs(model.encode(trials[:1]))
    simulator = Simulator(parts.network, parts.source, parts.neurons)
    return viz.explore(model, trials), lambda: simulator.run(lines), "v_threshold"


def balanced_network():
    b2.prefs.codegen.target = "numpy"
    b2.seed(0)
    cells = b2.NeuronGroup(
        4000,
        """dv/dt = (ge + gi - (v + 49 * mV)) / tau : volt (unless refractory)
        dge/dt = -ge / (5 * ms) : volt
        dgi/dt = -gi / (10 * ms) : volt""",
        threshold="v > -50 * mV",
        reset="v = -60 * mV",
        refractory=5 * ms,
        method="exact",
        namespace={"tau": 20 * ms},
    )
    cells.v = np.random.default_rng(0).uniform(-60, -50, len(cells)) * mV
    network = b2.Network(cells)
    for senders, effect in ((cells[:3200], "ge += 1.62 * mV"), (cells[3200:], "gi -= 9 * mV")):
        network.add(synapses := b2.Synapses(senders, cells, on_pre=effect))
        synapses.connect(p=0.02)
    simulator, duration = Simulator(network), 1000 * ms
    return viz.explore(network, duration=duration), lambda: simulator.run(duration=duration), "tau"


def timed(explorer, simulate, name):
    values = iter(explorer.probe.constants[name] * np.linspace(1, 1.05, 9))

    def rerun():
        explorer.probe.traces([explorer.neuron.value], 0, {name: next(values)})

    bare, traces, drawing = (
        1000 * np.median(timeit.repeat(work, number=1, repeat=9))
        for work in (simulate, rerun, explorer.figure.canvas.draw)
    )
    return [f"{value:.1f}" for value in (bare, traces, traces / bare, drawing)]


def main():
    cases = {
        "default cube, 3 s": cube(NeuCubeClassifier),
        "classic cube, 3 s": cube(NeuCubeClassifier.classic),
        "4,000 neurons, 1 s": balanced_network(),
    }
    header = ["Network", "Simulation, ms", "Rerun, ms", "Ratio", "Drawing, ms"]
    print_table("A slider's rerun", header, [[name, *timed(*case)] for name, case in cases.items()])


if __name__ == "__main__":
    main()
