"""``brainsnn evaluate`` and ``brainsnn transfer``."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import Any

import pandas as pd

from .. import evaluation
from ..estimators import NeuCubeClassifier
from ..io import write_table
from . import inputs
from .console import Console


def _running(args: Namespace) -> dict[str, Any]:
    return {"n_jobs": args.jobs, "random_state": args.seed, "progress": sys.stderr.isatty()}


def _text(table: pd.DataFrame) -> str:
    return table.to_string(index=False, float_format="{:.3f}".format, na_rep="-")


def _write(table: pd.DataFrame, args: Namespace) -> str | None:
    if not args.output:
        return None
    write_table(table, args.output, args.overwrite)
    return f"Wrote {args.output}."


def evaluate(args: Namespace, console: Console) -> None:
    model, trials = inputs.model_and_trials(args, console)
    console.say(f"Read {trials.summary()}.")
    controls = True if args.controls is None else args.controls
    options = {
        "explain": bool(args.report),
        "split": args.split,
        "n_folds": args.n_folds,
        "adapt": args.adaptation,
    }
    result = evaluation.evaluate(
        model, trials, **options, positive=args.positive, controls=controls, **_running(args)
    )
    columns = ["score", "low", "high", "chance", "p"]
    tables = [result.overall[columns].reset_index()]
    own = result.scores[result.scores["condition"] == evaluation.MODEL]
    if result.decisions is not None:
        tables[0]["AUC over people"] = result.overall["person_auc"].to_numpy()
        tables.append(result.decisions.people)
    elif len(own) > 1:
        tables.append(own[["person", *columns]])
    tables = [table.rename(columns={"score": result.metric}) for table in tables]
    wrote = _write(result.scores, args)
    title = f"Evaluation on {inputs.describe_files(args)}"
    reported = inputs.report(args, console, title, trials=trials, evaluation=result)
    compared = None if result.comparison is None else str(result.comparison)
    console.result(
        [
            result.summary(),
            compared,
            *map(_text, tables),
            wrote,
            reported,
        ],
        result.to_dict() | {"trials": inputs.facts(trials)},
    )


def transfer(args: Namespace, console: Console) -> None:
    model, trials = inputs.model_and_trials(args, console)
    assert isinstance(model, NeuCubeClassifier)  # the command has no --regression
    if "random_state" not in dict(args.set or []):
        model.set_params(random_state=None)  # so that each repeat draws its own from --seed
    console.say(f"Read {trials.summary()}.")
    given = {name: getattr(args, name) for name in ("order", "schemes") if getattr(args, name)}
    study = evaluation.transfer_study(
        model,
        trials,
        across=args.across,
        repeats=args.repeats,
        search=args.search,
        **given,
        **_running(args),
    )
    wrote = _write(study.scores, args)
    title = f"Transfer on {inputs.describe_files(args)}"
    reported = inputs.report(args, console, title, trials=trials, study=study)
    console.result(
        [str(study), wrote, reported], study.to_dict() | {"trials": inputs.facts(trials)}
    )
