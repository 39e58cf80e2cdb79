"""The recordings, options and table layout that the accuracy benchmarks share."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from brainsnn import read_trials
from brainsnn.io import read_physionet
from brainsnn.io.combining import combine

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
RUNS = {"imagined": (4, 8, 12), "executed": (3, 7, 11)}


def options(doc, parts):
    """A parser with the options that all these benchmarks take."""
    parser = argparse.ArgumentParser(
        description=doc, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", choices=RUNS, default="imagined", help="for left against right")
    parser.add_argument("--people", type=int, default=12, help="the first so many")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--data", type=Path, default=DATA, help="holds eegmmidb/epochs and muse")
    parser.add_argument("--download", action="store_true", help="use MNE's copy of PhysioNet")
    return parser


def left_or_right(args, runs=None):
    """The cued trials of these runs, 0 to 3 s, for all people together."""
    runs, people = runs or RUNS[args.runs], range(1, args.people + 1)
    if args.download:
        return read_physionet(people, sorted(runs))
    files = [args.data / f"eegmmidb/epochs/S{person:03}.npz" for person in people]
    if not files[0].exists():
        raise SystemExit(f"There is no {files[0]}. Give --data, or --download to fetch the runs.")
    parts = (read_trials(file, subjects=n) for n, file in zip(people, files, strict=True))
    trials = combine([part[np.isin(part.runs, runs)] for part in parts], files)
    return replace(trials, y=np.array(["left", "right"])[trials.y])


def four_classes(args):
    """Left or right, executed or imagined: one Trials for each person."""
    trials = left_or_right(args, RUNS["executed"] + RUNS["imagined"])
    kind = np.where(np.isin(trials.runs, RUNS["executed"]), "executed ", "imagined ")
    trials.y = np.char.add(kind, trials.y)
    return [trials[trials.subjects == person] for person in np.unique(trials.subjects)]


def print_table(title, header, rows):
    """Print a reStructuredText table; numbers that are not whole get three decimals."""

    def text(cell):
        if isinstance(cell, float):
            return "–" if np.isnan(cell) else f"{cell:.3f}"
        return str(cell)

    cells = [[text(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    rule = ["=" * width for width in widths]
    print(f"\n.. table:: {title}\n")
    for row in (rule, cells[0], rule, *cells[1:], rule):
        print("   " + "  ".join(map(str.ljust, row, widths)).rstrip(), flush=True)
