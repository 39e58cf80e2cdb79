"""Build and run the classic cube on a fine atlas, and measure its time and peak memory.

    python benchmarks/cube_scale.py [--spacings 5 2] [--trials 4]

Each row is a fresh process. It reads the atlas, wires the cube and presents simulated trials of 64
channels and 128 steps, with fixed weights or with STDP, and keeps every spike. The first run
includes making the Brian2 objects. At 2 mm, the targets are 15 s to build and 2 GB.
"""

import argparse

import mne
from measuring import duration, in_fresh_process, once, peak_gigabytes
from recordings import print_table

from brainsnn.cube import Cube
from brainsnn.datasets import simulate_eeg
from brainsnn.encoding import TBR
from brainsnn.space import talairach

HEADER = [
    *("Spacing", "Weights", "Neurons", "Synapses", "Spikes"),
    *("Build", "First run", "Second run", "Peak when built", "Peak"),
]


def measure(spacing, learning, n_trials):
    cap = mne.channels.make_standard_montage("biosemi64").ch_names
    trials = simulate_eeg(n_trials, cap, random_state=8117)
    spikes = TBR().fit_transform(trials.X)
    cube, counts = Cube(random_state=8117), []
    present = cube.learn if learning else cube.run
    build = once(
        lambda: cube.set_params(space=talairach(spacing)).build(trials.positions, trials.sfreq)
    )
    built = peak_gigabytes()
    runs = [once(lambda: counts.append(present(spikes).n_spikes)) for _ in range(2)]
    sizes = len(cube.neurons_), len(cube.blueprint_.recurrent), counts[0]
    return [
        f"{spacing:g} mm",
        "STDP" if learning else "fixed",
        *(f"{size:,}" for size in sizes),
        *(f"{duration(taken.wall)} ({duration(taken.processor)})" for taken in (build, *runs)),
        *(f"{peak:.2f} GB" for peak in (built, peak_gigabytes())),
    ]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--spacings", nargs="+", type=float, default=[5, 2], help="in mm")
    parser.add_argument("--trials", type=int, default=4)
    args = parser.parse_args()
    rows = [
        in_fresh_process(measure, spacing, learning, args.trials)
        for spacing in args.spacings
        for learning in (False, True)
    ]
    title = f"The classic cube and {args.trials} simulated trials: wall time (processor time)"
    print_table(title, HEADER, rows)


if __name__ == "__main__":
    main()
