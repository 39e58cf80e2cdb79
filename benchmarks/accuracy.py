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
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from brainsnn import NeuCubeClassifier, read_trials
from brainsnn.evaluation import LinearBaseline, controls
from brainsnn.evaluation.baselines import band_pass
from brainsnn.evaluation.controls import Condition, make_control
from brainsnn.evaluation.heldout import fit_fold, predictions_of, stacked
from brainsnn.evaluation.inputs import gather
from brainsnn.evaluation.parallel import run_jobs
from brainsnn.evaluation.scoring import Scorer
from brainsnn.evaluation.splits import plan_folds
from brainsnn.evaluation.timeline import recordings

PARTS = {
    "within": "Within a person",
    "across": "A new person",
    "faces": "Faces or houses, AUC",
    "flicker": "Flicker, AUC",
}
MUSE = {"faces": "n170", "flicker": "ssvep"}
ROWS = ("decoder", "rhythms", "controls", "baselines", "classic")
DECODER, SHUFFLED_LABELS = "default decoder", "shuffled labels"
ABLATIONS = (controls.NO_CUBE, controls.NO_PLASTICITY, controls.SHUFFLED, controls.EYES_ONLY)
STANDARD = (controls.CSP, controls.TANGENT, controls.XDAWN, controls.SLOW)
MAX_CONDITIONS = 12


def in_bands(X, sfreq, bands):
    return np.concatenate([band_pass(X, sfreq, band) for band in bands], axis=1)


def tuned_by_hand(part, sfreq):
    """The usual tangent-space pipeline for evoked responses, or for flicker at known rates."""
    bands = [(1, 30)] if part == "faces" else [(15, 25), (25, 35)]
    return make_pipeline(
        FunctionTransformer(in_bands, kw_args={"sfreq": sfreq, "bands": bands}),
        (ERPCovariances if part == "faces" else Covariances)(estimator="oas"),
        TangentSpace(),
        LogisticRegression(),
    )


def conditions(part, model, trials, args):
    """Each row's name, with its condition for each seed."""
    seeds = [clone(model).set_params(random_state=seed) for seed in range(args.seeds)]

    def control(name, model=seeds[0]):
        return make_control(name, model, trials, "run")

    if "decoder" in args.rows:
        yield DECODER, [Condition(model) for model in seeds]
    if "rhythms" in args.rows:
        wanted = seeds[:1] if part in MUSE else seeds
        yield controls.RHYTHMS_ONLY, [control(controls.RHYTHMS_ONLY, model) for model in wanted]
    if "controls" in args.rows:
        yield from ((name, [control(name)]) for name in ABLATIONS)
        yield SHUFFLED_LABELS, [Condition(seeds[0])]
    if "classic" in args.rows:
        yield "classic, as published", [Condition(NeuCubeClassifier.classic(random_state=0))]
    if "baselines" in args.rows:
        yield from ((name, [control(name)]) for name in STANDARD)
        if part in MUSE:
            yield "tangent space, made for the task", [Condition(tuned_by_hand(part, trials.sfreq))]
        else:
            both = LinearBaseline(trials.sfreq, ("tangent", "slow"))
            yield "tangent space + slow waves", [Condition(both)]


def predict(trials, model, change, fold, with_rules):
    fitted = fit_fold(model, trials, fold, change)
    table = predictions_of(fitted, trials, fold.test, change)
    if with_rules:
        table["by_rules"] = fitted.rules(MAX_CONDITIONS).predict(trials[fold.test])
    return table


def with_shuffled_labels(trials):
    runs = recordings(trials)
    y = np.empty_like(trials.y)
    drawn = np.lexsort((np.random.default_rng(0).random(len(y)), runs))
    y[np.argsort(runs, kind="stable")] = trials.y[drawn]
    return replace(trials, y=y)


def measure(part, args):
    """Each row's cell of the table, and the row of the table of rules."""
    given = read_trials(args.data / f"muse/{MUSE[part]}.npz") if part in MUSE else None
    model, real = gather(NeuCubeClassifier(), given or left_or_right(args))
    plan = plan_folds(real, "person" if part == "across" else "run", classify=True)
    cells, rules = {}, None
    for name, seeds in conditions(part, model, real, args):
        start, with_rules = time.perf_counter(), name == DECODER and part not in MUSE
        trials = with_shuffled_labels(real) if name == SHUFFLED_LABELS else real
        jobs = [(c.model, c.change, fold, with_rules) for c in seeds for fold in plan.folds]
        results = iter(run_jobs(predict, trials, jobs, args.jobs, sys.stderr.isatty(), name))
        tables = [
            stacked({n: next(results) for n in range(len(plan.folds))}, "fold") for _ in seeds
        ]
        scorer = Scorer(trials, plan, classify=True)
        cells[name] = cell(scorer, tables, part)
        if with_rules:
            by_rules = [table.assign(predicted=table["by_rules"]) for table in tables]
            agreement = np.mean([(t["predicted"] == t["by_rules"]).mean() for t in tables])
            rules = [PARTS[part], cells[name], cell(scorer, by_rules, part), agreement]
        print(
            f"{part}, {name}: {cells[name]}, {time.perf_counter() - start:.0f} s", file=sys.stderr
        )
    return cells, rules


def cell(scorer, tables, part):
    scores = [scorer.score(table) for table in tables]
    mean = {key: np.mean([score[key] for score in scores]) for key in scores[0]}
    return ("{auc:.3f}" if part in MUSE else "{accuracy:.3f} ({low:.2f}–{high:.2f})").format(**mean)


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
            f"Rules of at most {MAX_CONDITIONS} conditions a class: {about}",
            ["Protocol", "Network", "Rules", "Agreement"],
            filter(None, rules),
        )


if __name__ == "__main__":
    main()
