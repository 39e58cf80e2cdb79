"""What a design and a table of scores show. Findings are data, and become sentences last."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..scoring import PEOPLE, Design, Scores
from .controls import BASELINES, EYES_ONLY, MODEL, NO_CUBE, NO_PLASTICITY, RHYTHMS_ONLY, SHUFFLED

_MOST = 0.75  # of the model's lead over chance: what a control must keep to explain the score
_SAME_ORDER = 4  # people or runs, from which the same order of classes in all is no accident

NOVEL, CAPS, DECLINED = "novel", "caps", "declined"
SCORE, DECISIONS, SPLIT, COPIES, CONFOUND = "score", "decisions", "split", "copies", "confound"
EYES, RHYTHMS, PART, BASELINE, SKIPPED = "eyes", "rhythms", "part", "baseline", "skipped"


@dataclass(frozen=True)
class Finding:
    """One thing that an evaluation shows.

    Attributes
    ----------
    topic : str
        "score", "decisions", "novel", "declined", "caps", "split", "copies", "confound", "eyes",
        "rhythms", "part", "baseline" or "skipped".
    verdict : str
        A word for the outcome, such as "explain", "partly" or "no" for the eyes.
    facts : dict
        The names and numbers behind it.
    doubt : bool
        Whether a reader of the score alone must not miss it.
    """

    topic: str
    verdict: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    doubt: bool = False


def on_design(design: Design) -> Iterator[Finding]:
    """Copies, and each of person, run, time and order that goes together with the class."""
    if design.n_copies:
        copies = np.setdiff1d(np.arange(len(design.y)), design.used)
        whole = [str(p) for p in pd.unique(design.people[copies]) if p not in design.by_person]
        yield Finding(COPIES, "", {"n_trials": design.n_copies, "people": whole}, doubt=True)
    if not design.classify:
        return
    if design.unit == PEOPLE:
        yield Finding(CONFOUND, "person", doubt=True)
        return
    y, people = design.y, design.by_person.values()
    apart = (_never_together(y[own], design.recordings[own]) for own in people)
    if pair := next(filter(None, apart), None):
        yield Finding(CONFOUND, "run", {"classes": pair}, doubt=True)
    if design.in_blocks:
        yield Finding(CONFOUND, "time", doubt=True)
    if pair or design.in_blocks:
        sequences = [y[own] for own in (people if pair else design.by_recording)]
        orders = {tuple(s[np.r_[True, s[1:] != s[:-1]]].tolist()) for s in sequences}
        if len(sequences) >= _SAME_ORDER and len(orders) == 1:
            yield Finding(CONFOUND, "order", {"first": min(orders)[0]}, doubt=True)


def _never_together(y: np.ndarray, runs: np.ndarray) -> list | None:
    labels, label = np.unique(y, return_inverse=True)
    present = np.zeros((len(labels), np.ptp(runs) + 1))
    present[label, runs - runs.min()] = 1
    pairs = np.argwhere(present @ present.T == 0)
    return labels[pairs[0]].tolist() if len(pairs) else None


def on_controls(results: Mapping[str, Scores], overall: pd.DataFrame) -> Iterator[Finding]:
    """What the score rests on, if it is above chance, and how it compares with the baselines."""
    model = results[MODEL]

    def gain(name: str) -> dict[str, Any]:
        row = overall.loc[name]
        ends = {"gain": row["gain"], "low": row["gain_low"], "high": row["gain_high"]}
        return {"control": name, "score": results[name].score} | ends

    if model.above_chance():
        if (eyes := results.get(EYES_ONLY)) is not None:
            most = eyes.score - eyes.chance >= _MOST * (model.score - model.chance)
            verdict = ("explain" if most else "partly") if eyes.above_chance() else "no"
            yield Finding(EYES, verdict, {"score": eyes.score}, doubt=verdict != "no")
        if (rhythms := results.get(RHYTHMS_ONLY)) is not None:
            yield Finding(RHYTHMS, "yes" if rhythms.above_chance() else "no", gain(RHYTHMS_ONLY))
        for name in (NO_CUBE, NO_PLASTICITY, SHUFFLED):
            if name in results:
                yield Finding(PART, _direction(facts := gain(name)), facts)
    if scores := {name: results[name].score for name in BASELINES if name in results}:
        facts = gain(max(scores, key=scores.__getitem__)) | {"scores": scores}
        verdict = _direction(facts)
        # A baseline below chance is no opponent, so only the lead over chance can count.
        if verdict == "higher" and not model.above_chance():
            verdict = "chance" if model.testable() else "untested"
        elif verdict == "higher" and facts["score"] < model.chance:
            verdict = "alone"
        yield Finding(BASELINE, verdict, facts)


def _direction(facts: Mapping[str, Any]) -> str:
    """How the model scores against a control."""
    if np.isnan(facts["low"]):
        return "untested"
    return "higher" if facts["low"] > 0 else "lower" if facts["high"] < 0 else "same"


def on_skipped(skipped: Mapping[str, str]) -> Iterator[Finding]:
    """The controls that did not run, by reason."""
    for reason in dict.fromkeys(skipped.values()):
        names = [name for name in skipped if skipped[name] == reason]
        yield Finding(SKIPPED, "", {"reason": reason, "controls": names})
