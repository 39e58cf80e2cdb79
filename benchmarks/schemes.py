"""The papers' seven schemes and a fixed cube, on data that the classic decoder can decode.

    python benchmarks/schemes.py [--parts task] [--decoders classic] [--repeats 5] [--no-search]

task: three wrist movements, one class after another. The repeats are the units of the intervals.
person: rest or arithmetic, one person after another, in groups of four as in the thesis. The
    groups are the units.
readouts: each cube under each readout, learning all at once; also on left or right hands.
"""

import sys

import numpy as np
import pandas as pd
from recordings import left_or_right, options, print_table

from brainsnn import NeuCubeClassifier, read_trials
from brainsnn.evaluation import transfer_study
from brainsnn.readout import DeSNN
from brainsnn.statistics import mean_interval

DECODERS = {"classic": NeuCubeClassifier.classic, "default": NeuCubeClassifier}
REPEATS = {"task": 10, "person": 2}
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


def in_groups(trials):
    people = np.unique(trials.subjects)
    groups = people[: len(people) // GROUP * GROUP].reshape(-1, GROUP)
    return [trials[np.isin(trials.subjects, group)] for group in groups]


def data_sets(across, args):
    """Each unit's trials, and the repeats of each."""
    repeats = args.repeats or REPEATS[across]
    if across == "task":
        return [read_trials(args.data / "neucube/wrist_movement_eeg", sfreq=128)] * repeats, 1
    return in_groups(read_trials(args.data / "experiments/workload", subjects="files")), repeats


def results(study):
    """For each scheme, the summary and the shares that the last stage kept."""
    sizes = study.sizes[study.sizes["stage"] == len(study.tasks)].groupby("scheme").sum()
    kept = {name: sizes[f"{name}_after"] / sizes[f"{name}_before"] for name in KEPT}
    return study.summary.set_index("scheme").drop(columns="accuracy_sd").assign(**kept)


def verdict(tables, these, those, better):
    """The difference in points, with its 95% interval over the units, and what it means."""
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


def schemes(across, args):
    (sets, repeats), verdicts = data_sets(across, args), []
    settings = {"repeats": repeats, "search": args.search, "n_jobs": args.jobs}
    settings |= {"across": across, "progress": sys.stderr.isatty()}
    for name in args.decoders:
        tables = [
            results(transfer_study(DECODERS[name](), trials, random_state=seed, **settings))
            for seed, trials in enumerate(sets)
        ]
        mean = pd.concat(tables).groupby("scheme", sort=False).mean()
        for column in KEPT:
            mean[column] = mean[column].map("{:.1%}".format, na_action="ignore")
        print_table(
            f"{across.capitalize()} after {across}, {name} decoder "
            f"(chance is {1 / len(np.unique(sets[0].y)):.2f})",
            [
                *("Scheme", "Accuracy", "F-score", "Forgetting", "Forward transfer"),
                *("Cube kept", "Output kept", "Neurons kept"),
            ],
            mean.itertuples(),
        )
        verdicts.append([verdict(tables, *finding[1:]) for finding in FINDINGS[across]])
    print_table(
        f"The papers' findings, {across} after {across}: points of accuracy, 95% interval",
        ["Finding", *(name.capitalize() for name in args.decoders)],
        zip([finding[0] for finding in FINDINGS[across]], *verdicts, strict=True),
    )


def readouts(args):
    models = {
        "classic cube, deSNN": NeuCubeClassifier.classic(),
        "default cube, deSNN": NeuCubeClassifier(readout=DeSNN()),
        "default cube and readout": NeuCubeClassifier(),
    }
    sets = {
        "Wrist": ("task", data_sets("task", args)[0]),
        "Workload": ("person", data_sets("person", args)[0]),
        "Hands": ("person", in_groups(left_or_right(args))),
    }
    settings = {"schemes": ["Baseline"], "control": False, "repeats": 1, "search": False}

    def accuracy(model, across, parts):
        studies = (
            transfer_study(model, t, across=across, random_state=seed, progress=False, **settings)
            for seed, t in enumerate(parts)
        )
        return np.mean([study.summary["accuracy"].item() for study in studies])

    rows = [[name, *(accuracy(m, *own) for own in sets.values())] for name, m in models.items()]
    print_table("Accuracy when all is learned at once", ["Decoder", *sets], rows)


def main():
    parser = options(__doc__, ["task", "person", "readouts"])
    parser.add_argument("--decoders", nargs="+", choices=DECODERS, default=list(DECODERS))
    parser.add_argument("--repeats", type=int, help="by default 10 for tasks, and 2 for each group")
    parser.add_argument("--no-search", dest="search", action="store_false")
    args = parser.parse_args()
    for part in args.parts:
        readouts(args) if part == "readouts" else schemes(part, args)


if __name__ == "__main__":
    main()
