"""``brainsnn train`` and ``brainsnn predict``."""

from __future__ import annotations

import time
from argparse import Namespace
from collections import Counter
from typing import Any

import pandas as pd
from tqdm import tqdm

from ..io import prediction_table, read_for, write_table
from ..io.paths import event_files_of, list_inputs, subject_in_name
from ..scoring import Scores, wording
from ..trials import list_names
from . import inputs, workflows
from .console import Console

_NEW_MODEL_ONLY = ("classic", "regression", "scheme", "set", "no_eyes", "ch_names")


def train(args: Namespace, console: Console) -> None:
    if args.model:
        if given := [name for name in _NEW_MODEL_ONLY if getattr(args, name)]:
            flag = given[0].replace("_", "-")
            raise ValueError(f"--{flag} is for a new model; one that continues keeps its own.")
        model = inputs.open_model(args.model, args)
        trials = inputs.read(args, console, model)
    else:
        model, trials = inputs.model_and_trials(args, console)
    start = time.perf_counter()
    with console.working("Training"):
        workflows.train(model, trials)
    seconds, compiled = time.perf_counter() - start, inputs.compiled(model, console)
    model.save(args.output, args.overwrite)
    classes = getattr(model, "classes_", None)
    lines = [
        f"Read {trials.summary()}.",
        f"Trained in {seconds:.1f} s{_path(compiled)}.",
        f"Wrote {args.output}"
        + ("." if classes is None else f", with the classes {list_names(classes.tolist())}."),
    ]
    data = {"model": args.output, "classes": classes, "seconds": seconds, "compiled": compiled}
    console.result(["\n".join(lines)], data | {"trials": inputs.facts(trials)})


def _path(compiled: bool | None) -> str:
    return {True: " on the compiled path", False: " on plain Brian2", None: ""}[compiled]


def predict(args: Namespace, console: Console) -> None:
    model = inputs.open_model(args.model, args)
    options, task = inputs.reading_options(args), args.task or (model.reading_ or {}).get("task")
    files = list_inputs(args.files, inputs.subjects(args), task, args.session)
    event_files = iter(event_files_of(options.pop("event_file"), len(files)))
    people = {subject or subject_in_name(path) for path, subject in files}
    person = people.pop() if len(people) == 1 else None
    inputs.adapt(model, args, console, person, named=person if args.subjects else None)
    tables, labelled, skipped = [], [], Counter[str]()
    for path, subject in tqdm(files, "Predicting", unit="file", leave=False, disable=None):
        trials = read_for(model, path, subjects=subject, event_file=next(event_files), **options)
        inputs.note_left_out(console, trials, f" of {path}")
        inputs.note_other_cap(console, model, trials.ch_names)
        skipped.update(trials.skipped)
        labelled.append(workflows.for_scoring(model, trials))
        tables.append(prediction_table(model, trials))
        tables[-1].insert(0, "file", str(path))
    table = pd.concat(tables, ignore_index=True)
    inputs.note_skipped(console, skipped)
    if n_novel := int(table["novel"].sum()):
        console.note(wording.novel_text(n_novel, len(table)))
    score = workflows.held_out_score(model, labelled, table)
    compiled = inputs.compiled(model, console)
    if args.output:
        write_table(table, args.output, args.overwrite)
    shown = f"Wrote {len(table)} predictions to {args.output}." if args.output else _text(table)
    data = {"predictions": table, "score": score_facts(score), "compiled": compiled}
    untested = "There is no test score: the model learned from these trials."
    verdict = untested if table["trained on"].all() else describe_score(score)
    console.result([shown, verdict], data | {"skipped_events": dict(skipped)})


def _text(table: pd.DataFrame) -> str:
    """The predictions, without the columns that say nothing."""
    hidden = [name for name in ("file", "subject") if len(set(table.get(name, []))) == 1]
    hidden += [name for name in ("novel", "trained on") if not table[name].any()]
    fixed = {name: "{:.3f}".format for name in table if name.startswith(("p(", "onset"))}
    return table.drop(columns=hidden).to_string(
        index=False, float_format="{:.6g}".format, formatters=fixed, na_rep="-"
    )


def score_facts(score: Scores | None) -> dict[str, Any] | None:
    """A score for JSON."""
    return None if score is None else score.to_dict() | {"interval": (score.low, score.high)}


def describe_score(score: Scores | None) -> str | None:
    """A score in words."""
    if score is None:
        return None
    text = wording.score_text(score, "trials that the model did not learn")
    return wording.paragraphs([f"Held-out {text}. {wording.verdict(score)}"])
