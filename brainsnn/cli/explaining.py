"""``brainsnn rules`` and ``brainsnn demo``."""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets import Source, simulate_eeg
from ..estimators import NeuCubeClassifier
from ..files import atomic_write
from ..io import prediction_table, write_table
from ..io.models import known_subject
from ..rules import RuleEvidence, RuleSet, area_rules, change_rules, cluster_rules
from ..scoring.labels import classes_of
from ..trials import Trials, list_names
from . import inputs, workflows
from .console import Console
from .decoding import describe_score, score_facts

_FLAGS_OF_FORM = {
    "short": ("max_conditions",),
    "areas": ("level", "per", "crisp", "threshold"),
    "clusters": ("per", "crisp", "threshold"),
    "change": ("level", "threshold", "before"),
}
_DEMO_SOURCES = {"left": Source("C4", time=0.4), "right": Source("C3", time=0.6)}
_DEMO_CONDITIONS = 3


def rules(args: Namespace, console: Console) -> None:
    form, options = _form(args)
    model = classifier_in(args.model, args)
    trials = _labelled(model, inputs.read(args, console, model), console) if args.files else None
    people = set() if trials is None or trials.subjects is None else set(trials.subjects.tolist())
    subject = args.subject
    if subject is None and len(people) == 1:
        subject = known_subject(model, min(people))
    made = _make(model, subject, form, options, args)
    parts, data = [str(made)], {"form": form, "rules": json.loads(made.to_json())}
    evidence = None
    if trials is None:
        if form != "change":
            parts.append("These rules are untested. Name labelled recordings to test them.")
    else:
        if args.explain:
            if args.explain > len(trials):
                raise ValueError(f"--explain {args.explain}: there are {len(trials)} trials.")
            table = data["explanation"] = made.explain(trials[args.explain - 1])
            shown = table.to_string(index=False, float_format="{:.2f}".format)
            parts.append(f"Trial {args.explain}:\n{shown}")
        with console.working("Testing the rules"):
            evidence = made.evaluate(trials)
        parts.append(str(evidence))
        data |= {"evidence": evidence.to_dict(), "compiled": inputs.compiled(model, console)}
    if args.output:
        _write(made, evidence, parts, args)
        parts.append(f"Wrote {args.output}.")
    title = f"Rules of {Path(args.model).name}"
    wrote = inputs.report(
        args, console, title, model=model, trials=trials, rules=made, evidence=evidence
    )
    console.result([*parts, wrote], data)


def classifier_in(path: str, args: Namespace) -> NeuCubeClassifier:
    """The saved model, which must be a classifier."""
    if not isinstance(model := inputs.open_model(path, args), NeuCubeClassifier):
        raise ValueError(f"{path} holds a regressor. Rules and maps need a classifier.")
    return model


def _form(args: Namespace) -> tuple[str, dict[str, Any]]:
    """The form that was asked for, or else the first that has all the given flags."""
    names = {name for flags in _FLAGS_OF_FORM.values() for name in flags}
    given = {name: getattr(args, name) for name in sorted(names) if getattr(args, name) is not None}
    fitting = (form for form, flags in _FLAGS_OF_FORM.items() if given.keys() <= set(flags))
    form = args.form or next(fitting, "short")
    if stray := [name for name in given if name not in _FLAGS_OF_FORM[form]]:
        raise ValueError(f"--{stray[0].replace('_', '-')} does not apply to --form {form}.")
    if form == "change" and (args.files or not args.before):
        raise ValueError("--form change compares two models: give --before MODEL, and no files.")
    if args.explain and not args.files:
        raise ValueError("--explain needs the recording that holds the trial.")
    if given.pop("crisp", False):
        given["fuzzy"] = False
    return form, given


def _make(
    model: NeuCubeClassifier, subject: Any, form: str, options: dict[str, Any], args: Namespace
) -> RuleSet:
    if form == "short":
        return model.rules(subject=subject, **options)
    if form == "change":
        before = classifier_in(options.pop("before"), args)
        earlier = before.activity(subject if subject in before.people_.ids else None)
        return change_rules(earlier, model.activity(subject), **options)
    make: Any = area_rules if form == "areas" else cluster_rules
    return make(model.activity(subject), **options)


def _labelled(model: NeuCubeClassifier, trials: Trials, console: Console) -> Trials:
    """The trials whose labels are among the model's classes."""
    numbers = classes_of(trials, model.classes_)
    if not (usable := numbers >= 0).any():
        raise ValueError(
            f"No trial is labelled with one of the classes {list_names(model.classes_.tolist())}, "
            "so the rules cannot be tested. Label the events with --events."
        )
    if not usable.all():
        console.note(f"Trials left out, of no class of the model: {np.sum(~usable)}.")
    return replace(trials, y=model.classes_[numbers])[usable]


def _write(made: RuleSet, evidence: RuleEvidence | None, parts: list[str], args: Namespace) -> None:
    suffix = Path(args.output).suffix.lower()
    if suffix == ".csv":
        table = made.to_frame() if evidence is None else evidence.conditions
        write_table(table, args.output, args.overwrite)
    else:
        text = made.to_json() if suffix == ".json" else "\n\n".join(parts)
        with atomic_write(args.output, args.overwrite) as temporary:
            temporary.write_text(text + "\n", encoding="utf-8")


def demo(args: Namespace, console: Console) -> None:
    trials = simulate_eeg(120, sources=_DEMO_SOURCES, random_state=args.seed)
    learned, held_out = trials[trials.runs != 2], trials[trials.runs == 2]
    planted = " and ".join(
        f"under {source.electrode} at {source.time:g} s for {label!r}"
        for label, source in _DEMO_SOURCES.items()
    )
    about = (
        f"Simulated EEG: {trials.summary()}.\nA slow wave is planted {planted}.\n"
        "The model learns from two runs, and is tested on the third."
    )
    with console.working("Training (the first time, also compiling)"):
        make = NeuCubeClassifier.classic if args.classic else NeuCubeClassifier
        model = make(random_state=args.seed, n_jobs=args.jobs).fit(
            learned, subjects=learned.subjects
        )
        labelled = [workflows.for_scoring(model, held_out)]
        score = workflows.held_out_score(model, labelled, prediction_table(model, held_out))
        made = model.rules(_DEMO_CONDITIONS, subject=0)
        evidence = made.evaluate(held_out)
    data = {
        "simulated": True,
        "score": score_facts(score),
        "compiled": inputs.compiled(model, console),
    }
    data |= {"rules": json.loads(made.to_json()), "evidence": evidence.to_dict()}
    if args.report:
        console.notes.append(about.replace("\n", " "))
    title = "brainsnn on simulated EEG"
    wrote = inputs.report(
        args, console, title, model=model, trials=held_out, rules=made, evidence=evidence
    )
    console.result([about, describe_score(score), str(made), str(evidence), wrote], data)
