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
from brainsnn.statistics import mean_interval

DECODERS = {"classic": NeuCubeClassifier.classic, "default": NeuCubeClassifier}
KEPT = ("cube_connections", "output_connections", "output_neurons")
GROUP = 4
PRUNED = ["TrSNN-CP", "TrSNN-CP-NG", "TrSNN-OP", "TrSNN-OP-NG"]
# A finding, the schemes that it compares, and whether it says "better than" or "on a par with".
FINDINGS = {
    "task": [
        ("ImSNN beats the pruned schemes", ["ImSNN"], PRUNED, True),
        ("Pruning beats plain TrSNN", PRUNED, ["TrSNN"], True),
        ("Baseline beats plain TrSNN", ["Baseline"], ["TrSNN"], True),
        ("TrSNN-CP is on a par with Baseline", ["TrSNN-CP"], ["Baseline"], False),
        ("Aggregation costs nothing", PRUNED[1::2], PRUNED[::2], False),
    ],
    "person": [
        ("Cube pruning beats ImSNN", PRUNED[:2], ["ImSNN"], True),
        ("Cube pruning beats plain TrSNN", PRUNED[:2], ["TrSNN"], True),
        ("TrSNN-CP is on a par with Baseline", ["TrSNN-CP"], ["Baseline"], False),
    ],
}
ON_A_PAR = 3  # points; the thesis calls that much "on par"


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


def verdict(tables, these, those, better):
    """The difference in points, with its 95% interval over people or groups, and what it means."""
    if those == PRUNED[::2] and all((t["output_neurons"][these] == 1).all() for t in tables):
        return "not tested: nothing was merged"
    gains = [100 * (t["accuracy"][these].mean() - t["accuracy"][those].mean()) for t in tables]
    low, high = mean_interval(gains, np.ones(len(gains)), range(len(gains)))
    if better:
        holds, fails = low > 0, high < 0
    else:
        holds, fails = low >= -ON_A_PAR, high < -ON_A_PAR
    word = "holds" if holds else "fails" if fails else "not shown"
    return f"{word}: {np.mean(gains):+.1f} ({low:+.1f} to {high:+.1f})"


def main():
    parser = options(__doc__, ["task", "person"])
    parser.add_argument("--decoders", nargs="+", choices=DECODERS, default=list(DECODERS))
    parser.add_argument("--repeats", type=int, default=1, help="for each person or group")
    parser.add_argument("--search", action="store_true", help="about three times as slow")
    args = parser.parse_args()
    settings = {"repeats": args.repeats, "search": args.search, "n_jobs": args.jobs}
    for across in args.parts:
        sets, verdicts = data_sets(across, args), []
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
            verdicts.append([verdict(tables, *finding[1:]) for finding in FINDINGS[across]])
        print_table(
            f"The papers' findings, {across} after {across}: points of accuracy, 95% interval",
            ["Finding", *(name.capitalize() for name in args.decoders)],
            zip([finding[0] for finding in FINDINGS[across]], *verdicts, strict=True),
        )


if __name__ == "__main__":
    main()
