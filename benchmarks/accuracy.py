"""Accuracy of the default decoder on public EEG, beside its rules, its controls and baselines.

    python benchmarks/accuracy.py [--parts within across] [--runs executed] [--seeds 1]

within: left or right fist, leaving one run of a person out.
across: leaving one person out; their first run serves to adapt, without labels.
faces, flicker: the Muse recordings, by AUC, leaving one run out.

The decoder, its rules and its 8-30 Hz row are means over the seeds; all else uses the first.
"""

import sys
import time
from dataclasses import replace

import numpy as np
from pyriemann.estimation import Covariances, ERPCovariances
from pyriemann.tangentspace import TangentSpace
from recordings import left_or_right, options, print_table
from scipy.signal import butter, sosfiltfilt
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from brainsnn import NeuCubeClassifier, evaluate, read_trials
from brainsnn.evaluation import CONTROLS, MODEL, LinearBaseline

PARTS = {
    "within": "Within a person",
    "across": "A new person",
    "faces": "Faces or houses, AUC",
    "flicker": "Flicker, AUC",
}
MUSE = {"faces": "n170", "flicker": "ssvep"}
ROWS = ("decoder", "rhythms", "controls", "baselines", "classic")
DECODER, RHYTHMS_ONLY = "default decoder", "8-30 Hz only"
ABLATIONS = ("no cube", "no plasticity", "shuffled electrodes", "eye channels only")
STANDARD = ("CSP + LDA", "tangent space", "xDAWN", "slow waves")


def in_bands(X, sfreq, bands):
    filters = (butter(4, band, "band", fs=sfreq, output="sos") for band in bands)
    return np.concatenate([sosfiltfilt(sos, X) for sos in filters], axis=1)


def tuned_by_hand(part, sfreq):
    """The usual tangent-space pipeline for evoked responses, or for flicker at known rates."""
    bands = [(1, 30)] if part == "faces" else [(15, 25), (25, 35)]
    return make_pipeline(
        FunctionTransformer(in_bands, kw_args={"sfreq": sfreq, "bands": bands}),
        (ERPCovariances if part == "faces" else Covariances)(estimator="oas"),
        TangentSpace(),
        LogisticRegression(),
    )


def with_shuffled_labels(trials):
    """Shuffled within each run of each person."""
    keys = [trials.runs] + [trials.subjects] * (trials.subjects is not None)
    y = np.empty_like(trials.y)
    y[np.lexsort(keys)] = trials.y[np.lexsort([np.random.default_rng(0).random(len(y)), *keys])]
    return replace(trials, y=y)


def measure(part, args):
    """Each row's cell of the table, and the row of the table of rules."""
    start, rows, scores = time.perf_counter(), args.rows, {}
    trials = read_trials(args.data / f"muse/{MUSE[part]}.npz") if part in MUSE else None
    trials = trials or left_or_right(args)
    split = {"split": "person", "n_folds": args.people} if part == "across" else {"split": "run"}

    def run(name, model, data=trials, controls=(), **more):
        running = {"n_jobs": args.jobs, "progress": sys.stderr.isatty()}
        result = evaluate(model, data, controls=controls, **split, **running, **more)
        for condition, found in result.results.items():
            scores.setdefault(name if condition == MODEL else condition, []).append(found)
        print(f"{part}, {name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
        return result

    wanted = [RHYTHMS_ONLY] * ("rhythms" in rows) + [*ABLATIONS] * ("controls" in rows)
    wanted = sorted(wanted + [*STANDARD] * ("baselines" in rows), key=CONTROLS.index)
    evidence, explain = [], "decoder" in rows and part not in MUSE
    for seed in range(args.seeds if "decoder" in rows or "rhythms" in rows else 1):
        again = [RHYTHMS_ONLY] * ("rhythms" in rows and part not in MUSE)
        model = NeuCubeClassifier(random_state=seed)
        result = run(DECODER, model, controls=again if seed else wanted, explain=explain)
        evidence += [result.evidence] * explain
    if "controls" in rows:
        run("shuffled labels", NeuCubeClassifier(), with_shuffled_labels(trials))
    if "classic" in rows:
        run("classic, as published", NeuCubeClassifier.classic())
    if "baselines" in rows and part in MUSE:
        run("tangent space, made for the task", tuned_by_hand(part, trials.sfreq))
    elif "baselines" in rows:
        run("tangent space + slow waves", LinearBaseline(trials.sfreq, ("tangent", "slow")))
    cells, rules = {name: cell(found, part) for name, found in scores.items()}, None
    if evidence:
        agreement = np.mean([found.agreement for found in evidence])
        rules = [PARTS[part], cells[DECODER], cell([e.scores for e in evidence], part), agreement]
    return cells, rules


def cell(seeds, part):
    rows = [scores.to_row() for scores in seeds]
    mean = {key: np.mean([row[key] for row in rows]) for key in rows[0]}
    return ("{auc:.3f}" if part in MUSE else "{score:.3f} ({low:.2f}–{high:.2f})").format(**mean)


def main():
    parser = options(__doc__, list(PARTS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS[:-1])
    args = parser.parse_args()
    parts = [part for part in args.parts if part not in MUSE or (args.data / "muse").is_dir()]
    if parts != args.parts:
        print(f"{args.data / 'muse'} is missing, so its columns are left out.", file=sys.stderr)
    columns, rules = zip(*(measure(part, args) for part in parts), strict=True)
    names = dict.fromkeys(name for column in columns for name in column)
    about = f"{args.people} people, {args.runs} runs, {args.seeds} seeds; 95% intervals"
    print_table(
        f"Held-out accuracy: {about}",
        ["Model", *(PARTS[part] for part in parts)],
        [[name, *(column.get(name, "–") for column in columns)] for name in names],
    )
    if any(rules):
        print_table(
            f"Rules of at most 12 conditions a class: {about}",
            ["Protocol", "Network", "Rules", "Agreement"],
            filter(None, rules),
        )


if __name__ == "__main__":
    main()
