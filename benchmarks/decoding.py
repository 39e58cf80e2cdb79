"""The default decoder on nine public tasks, beside each task's specialist and its own parts.

    python benchmarks/decoding.py [--rows default "no learning"] [--tasks flicker codes] [--seeds 3]

The data and the protocols are in ../shared beside the checkout. The two "cued" tasks are the
hands unfiltered, and are left out of the mean.
"""

import argparse
import sys
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
from joblib import Parallel, delayed
from recordings import DATA, print_table

from brainsnn import NeuCubeClassifier
from brainsnn.cube import NoCube
from brainsnn.readout import DeSNN

sys.path.append(str(DATA.parent / "reference"))
import experiments

ROWS = {
    "default": {},
    "no learning": {"cube__plasticity": None},
    "no cube": {"cube": NoCube()},
    "deSNN readout": {"readout": DeSNN()},
    "specialist": None,
}
TASKS = experiments.TASKS | {
    name.replace("hands", "cued"): replace(experiments.TASKS[name], data="cued")
    for name in ("hands", "hands, new person")
}


@cache
def people(name):
    if name != "cued":
        return experiments.read(name)
    files = sorted(DATA.glob("eegmmidb/epochs/S*.npz"))
    return [experiments.load(file, experiments.IMAGINED) for file in files]


def measure(task, row, seed):
    """The score, and the mean confidence less the share of trials that were right."""
    task, gaps = TASKS[task], []
    if ROWS[row] is None:
        return task.protocol(task.specialist, people(task.data)), np.nan
    truth = {
        x[0, :9].tobytes(): y
        for p in people(task.data)
        for x, y in zip(p["X"], p["y"], strict=True)
    }

    class Watched(NeuCubeClassifier):
        def predict_proba(self, X):
            found = super().predict_proba(X)
            right = found.argmax(axis=1) == [truth[x[0, :9].tobytes()] for x in X]
            gaps.extend(found.max(axis=1) - right)
            return found

    def make(person):
        model = Watched(person["ch_names"], person["sfreq"], random_state=seed, n_jobs=1)
        return model.set_params(**ROWS[row])

    with warnings.catch_warnings(action="ignore"):
        found = task.protocol(make, people(task.data)), np.mean(gaps)
    print(f"{row}, seed {seed}: {found[0]:.3f} {found[1]:+.2f}", file=sys.stderr, flush=True)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    table, nine = [], []
    for task in args.tasks:
        print(task, file=sys.stderr)
        found = {
            row: np.mean(Parallel(args.jobs)(delayed(measure)(task, row, s) for s in seeds), axis=0)
            for row in args.rows
            for seeds in [range(1 if ROWS[row] is None else args.seeds)]
        }
        scores = [float(score) for score, _ in found.values()]
        table.append([task, *scores, f"{100 * found[args.rows[0]][1]:+.0f}"])
        nine += [scores] * (task in experiments.TASKS)
    if len(nine) == len(experiments.TASKS):
        table.append(["mean of nine", *np.mean(nine, axis=0).tolist(), "–"])
    header = ["Task", *args.rows, "overconfidence"]
    print_table(
        f"Balanced accuracy, or AUC over people for ADHD; {args.seeds} seeds", header, table
    )


if __name__ == "__main__":
    main()
