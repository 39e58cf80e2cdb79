"""Findings in words. Nothing reads these sentences back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..scoring import wording
from ..trials import list_names
from . import findings
from .controls import NO_CUBE, NO_PLASTICITY, SHUFFLED
from .findings import Finding

_CONFOUNDS = {
    "person": "Class is confounded with person: each has one class, so anything that differs "
    "between the groups or their recordings can explain the score.",
    "run": "Class is confounded with run: no run of a person holds both {classes[0]} and "
    "{classes[1]}, so drift or the set-up of a recording can explain the score.",
    "time": "Class is confounded with time: the trials come in blocks of one class, so slow drift "
    "can explain the score.",
    "order": "Class is confounded with order: {first} always comes first, so fatigue or settling "
    "electrodes can explain the score.",
}
_CAPS = (
    "The caps differ: {n_shared} of {n_channels} channels are in all. A NeuCube takes each cap "
    "whole, and the baselines only those. If a class has a cap of its own, that can explain the "
    "score."
)
_EYES = {
    "no": "The eye channels do not explain the score: {alone}, not above chance.",
    "partly": "The eye channels explain part of the score: {alone}.",
    "explain": "The eye channels explain the score: {alone}, so it may come from eye movement and "
    "not from the brain.",
}
_PARTS = {
    NO_CUBE: ("The cube", "without it"),
    NO_PLASTICITY: ("Plasticity", "without it"),
    SHUFFLED: ("The placing of the electrodes", "when they are shuffled"),
}
_EFFECTS = {"higher": "adds to", "lower": "lowers"}
_BASELINES = {
    "higher": "The model beats the best, {best}.",
    "lower": "The model loses to the best, {best}.",
    "same": "The model is not measurably different from the best, {best}.",
    "untested": "The difference from the best, {best}, cannot be tested.",
    "chance": "Beating them means nothing at chance.",
    "alone": "None of them reaches chance, so only the model's lead over chance counts.",
}


def sentence(finding: Finding, metric: str) -> str:
    """A finding about scores in ``metric``, in one or two sentences."""
    return _WRITERS[finding.topic](finding.verdict, finding.facts | {"metric": metric})


def _score(_: str, facts: dict[str, Any]) -> str:
    scores, trials = facts["scores"], "held-out trials"
    if scores.n_people > 1:
        trials += f" of {scores.n_people} people"
    if facts["range"]:
        trials += ", who score from {:.2f} to {:.2f}".format(*facts["range"])
    return f"{wording.capitalised(wording.score_text(scores, trials))}. {wording.verdict(scores)}"


def _gain(facts: dict[str, Any]) -> str:
    interval = ", 95% interval {low:+z.2f} to {high:+z.2f}" if np.isfinite(facts["low"]) else ""
    return ("{gain:+z.2f}" + interval).format(**facts)


def _copies(_: str, facts: dict[str, Any]) -> str:
    whole = f" That is all of {list_names(facts['people'])}." * bool(facts["people"])
    return f"Trials left out as copies of others: {facts['n_trials']}.{whole}"


def _declined(_: str, facts: dict[str, Any]) -> str:
    return (
        f"The model did not adapt to {list_names(facts['people'])}: the trials given for that were "
        "too few, or seemed to be of one class."
    )


def _eyes(verdict: str, facts: dict[str, Any]) -> str:
    alone = "the channels beside the eyes alone give {metric} {score:.2f}".format(**facts)
    return _EYES[verdict].format(alone=alone)


def _rhythms(verdict: str, facts: dict[str, Any]) -> str:
    above = "above chance" if verdict == "yes" else "not above chance"
    return "On 8-30 Hz only, {metric} is {score:.2f}, {above}.".format(above=above, **facts)


def _part(verdict: str, facts: dict[str, Any]) -> str:
    part, without = _PARTS[facts["control"]]
    effect = _EFFECTS.get(verdict, "adds nothing measurable to")
    return (
        f"{part} {effect} the score: {facts['metric']} is {facts['score']:.2f} {without} "
        f"(gain {_gain(facts)})."
    )


def _baseline(verdict: str, facts: dict[str, Any]) -> str:
    listed = ", ".join(f"{name} {score:.2f}" for name, score in facts["scores"].items())
    compared = _BASELINES[verdict].format(best=f"{facts['control']} ({_gain(facts)})")
    return f"Baselines, in {facts['metric']}: {listed}. {compared}"


_WRITERS: dict[str, Callable[[str, dict[str, Any]], str]] = {
    findings.SCORE: _score,
    findings.DECISIONS: lambda _, facts: wording.decisions_text(facts["decisions"]),
    findings.NOVEL: lambda _, facts: wording.novel_text(facts["n_novel"], facts["n_trials"]),
    findings.CAPS: lambda _, facts: _CAPS.format(**facts),
    findings.DECLINED: _declined,
    findings.SPLIT: lambda _, facts: wording.plan_text(facts["plan"]),
    findings.COPIES: _copies,
    findings.CONFOUND: lambda verdict, facts: _CONFOUNDS[verdict].format(**facts),
    findings.EYES: _eyes,
    findings.RHYTHMS: _rhythms,
    findings.PART: _part,
    findings.BASELINE: _baseline,
    findings.SKIPPED: lambda _, f: f"Not run, as {f['reason']}: {', '.join(f['controls'])}.",
}
