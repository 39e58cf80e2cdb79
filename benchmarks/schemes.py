"""The papers' seven schemes and a fixed cube, on the classic and on the default decoder.

    python benchmarks/schemes.py [--parts task] [--decoders default] [--repeats 5] [--search]

task: left or right, executed or imagined, one class after another within each person.
person: left or right, one person after another, in groups of four as in the thesis.

Without --search, the schemes take the values that the papers' own search found.
"""

import sys
import time

import numpy as np
import pandas as pd
from recordings import four_classes, left_or_right, options, print_table

from brainsnn import NeuCubeClassifier
from brainsnn.evaluation import transfer_study

DECODERS = {"classic": NeuCubeClassifier.classic, "default": NeuCubeClassifier}
KEPT = ("cube_connections", "output_connections", "output_neurons")
GROUP = 4


def data_sets(across, args):
    if across == "task":
        return four_classes(args)
    trials = left_or_right(args)
    groups = np.array_split(np.unique(trials.subjects), max(1, args.people // GROUP))
    return [trials[np.isin(trials.subjects, group)] for group in groups]


def results(study):
    """For each scheme, the summary and the shares that the last stage kept."""
    sizes = study.sizes[study.sizes["stage"] == len(study.tasks)].groupby("scheme").sum()
    kept = {name: sizes[f"{name}_after"] / sizes[f"{name}_before"] for name in KEPT}
    return study.summary.set_index("scheme").drop(columns="accuracy_sd").assign(**kept)


def main():
    parser = options(__doc__, ["task", "person"])
    parser.add_argument("--decoders", nargs="+", choices=DECODERS, default=list(DECODERS))
    parser.add_argument("--repeats", type=int, default=1, help="for each person or group")
    parser.add_argument("--search", action="store_true", help="about three times as slow")
    args = parser.parse_args()
    settings = {"repeats": args.repeats, "search": args.search, "n_jobs": args.jobs}
    for across in args.parts:
        sets = data_sets(across, args)
        for name in args.decoders:
            start, tables = time.perf_counter(), []
            for seed, trials in enumerate(sets):
                model, bar = DECODERS[name](), sys.stderr.isatty()
                study = transfer_study(
                    model, trials, across=across, random_state=seed, progress=bar, **settings
                )
                tables.append(results(study))
            mean = pd.concat(tables).groupby("scheme", sort=False).mean()
            for column in KEPT:
                mean[column] = mean[column].map("{:.1%}".format, na_action="ignore")
            print_table(
                f"{across.capitalize()} after {across}, {name} decoder: {args.people} people, "
                f"chance {1 / len(np.unique(sets[0].y)):.2f}",
                [
                    *("Scheme", "Accuracy", "F-score", "Forgetting", "Forward transfer"),
                    *("Cube kept", "Output kept", "Neurons kept"),
                ],
                mean.itertuples(),
            )
            print(f"{across}, {name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
