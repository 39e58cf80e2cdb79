"""Scores and splits in words. Nothing reads these sentences back."""

from __future__ import annotations

import textwrap

import numpy as np

from ..statistics import N_PERMUTATIONS
from .decisions import Decisions
from .design import PEOPLE, TRIALS
from .scorer import LEVEL, R2, Scores
from .splits import Plan

SUGGESTIVE = 0.1  # a p below this may fall short only for lack of data
_MOST_LISTED = 4  # classes
_ADAPTED_ON = {
    "first-run": "Their first run, or the first third of an only run, was given for adapting, "
    "without labels, and is not scored; nothing else of theirs was seen.",
    "each-run": "The first third of each of their {} was given for adapting, without labels, and "
    "is not scored; nothing else of theirs was seen.",
    "all": "The model adapted to their test trials themselves, without labels, which live use "
    "cannot do.",
    "none": "Nothing of theirs was seen.",
}


def capitalised(text: str) -> str:
    """With a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def paragraphs(sentences: list[str]) -> str:
    """Sentences for a terminal, each from a new line."""
    return "\n".join(textwrap.fill(text, 100, subsequent_indent="  ") for text in sentences)


def p_text(p: float) -> str:
    """A p value, such as "p = 0.032"."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def with_interval(value: float, low: float, high: float) -> str:
    """A number with its 95% interval, if it has one."""
    interval = f" (95% interval {low:.2f} to {high:.2f})" if np.isfinite(low) else ""
    return f"{value:.2f}{interval}"


def score_text(scores: Scores, trials: str = "held-out trials") -> str:
    """The measure, its value and interval, and chance, without a full stop."""
    text = f"{scores.metric} is {with_interval(scores.score, scores.low, scores.high)}"
    text += f" on {scores.n_trials} {trials}"
    if scores.metric == R2:
        return f"{text}; the RMS error is {scores.measures['rmse']:.4g}"
    return f"{text}; chance is {scores.chance:.2f}"


def verdict(scores: Scores) -> str:
    """Whether the score is above chance, or why that cannot be said."""
    if not scores.testable():
        return too_few(scores)
    test = f"{p_text(scores.p)}, permuting {scores.unit}"
    if scores.above_chance():
        return f"That is above chance ({test})."
    if scores.p < LEVEL:
        return f"There is nothing above chance, though predictions follow the target ({test})."
    if scores.p < SUGGESTIVE or scores.low > scores.chance:
        return f"That may be chance ({test}): there are too few {_scarce(scores)} to tell."
    return f"There is nothing above chance ({test})."


def _scarce(scores: Scores) -> str:
    """What there should be more of, with its number."""
    if scores.n_people > 1 or scores.unit == PEOPLE:
        return f"people ({scores.n_people})"
    return f"{'independent ' * (scores.unit != TRIALS)}{scores.unit} ({scores.n_units})"


def too_few(scores: Scores) -> str:
    """Why a score cannot be tested."""
    if scores.n_units > 1 and np.isnan(scores.p):
        return (
            f"There are too few independent {scores.unit} to test it against chance: the model "
            "learned from the same ones, so drift alone can give this score."
        )
    if scores.least_p == 1 and scores.n_units > 2:
        return "No two classes were recorded together, so it cannot be tested against chance."
    return f"There are too few {_scarce(scores)} to test it against chance."


def decisions_text(decisions: Decisions) -> str:
    """How many people were given their class, with sensitivity, specificity and AUC."""
    people = decisions.people
    n_right = np.sum(people["true"] == people["predicted"])
    sentences = [f"By the mean of their trials, {n_right} of {len(people)} people get their class."]
    for label, row in decisions.reported.head(_MOST_LISTED).iterrows():
        sensitivity, specificity, area = (
            with_interval(row[name], row[f"{name}_low"], row[f"{name}_high"])
            for name in ("sensitivity", "specificity", "auc")
        )
        sentences.append(
            f"For {label}, sensitivity is {sensitivity}, specificity {specificity} and the area "
            f"under the ROC curve {area}."
        )
    return " ".join(sentences)


def method_text(plan: Plan, scores: Scores) -> str:
    """How a score, its interval and its p value were got, as a paper would state it."""
    sentences = [
        f"The measure is {scores.metric}, in which each person has an equal say. The whole model "
        "was fitted afresh in each fold.",
        f"Intervals and tests count {scores.n_units} independent {scores.unit}.",
    ]
    if scores.testable():
        sentences.append(
            f"The p value comes from {N_PERMUTATIONS:,} permutations of their targets, and is not "
            "corrected for the number of controls."
        )
    if plan.split != "time" and len(plan.folds) > 1:
        sentences.append(
            "Folds train on each other's test data, so that a chance likeness counts twice. "
            "Intervals and tests allow for that by doubling the variance."
        )
    return " ".join(sentences)


def novel_text(n_novel: int, n_trials: int) -> str:
    """That some trials were not decoded."""
    return (
        f"{n_novel} of {n_trials} trials are flat or unlike anything in training. They are marked "
        "as novel: their predictions are guesses, and count as such in the score."
    )


def plan_text(plan: Plan) -> str:
    """What a split held out, and what the model saw of it."""
    design, n_folds = plan.design, len(plan.folds)
    balanced = ", balanced by class" if design.classify and design.unit != TRIALS else ""
    if plan.split == "person":
        text = f"People were held out in {n_folds} folds{balanced * (design.unit == PEOPLE)}."
        if n_folds == len(design.by_person):
            text = "Each person was held out in turn."
        parts = "blocks" if design.in_blocks and design.classify else "runs"
        return f"{text} {_ADAPTED_ON[plan.adapt].format(parts)}"
    text = {
        "run": "Each run was held out in turn"
        if n_folds == len(design.by_recording)
        else f"Whole runs were held out in {n_folds} folds{balanced}",
        "time": "Successive blocks of time were tested, each after training on earlier trials",
        "stratified": f"Consecutive blocks of trials{' of each class' * design.classify} were "
        "held out in turn",
    }[plan.split]
    sentences = [text + (", within each person." if len(design.by_person) > 1 else ".")]
    if plan.shares_samples:
        sentences.append(
            "The windows overlap too much to leave a gap, so training and test windows share "
            "samples: judge the score against the last value, not against chance."
        )
    elif design.overlapping:
        sentences.append(
            "The windows overlap, so those that share samples with a test window were left out."
        )
    return " ".join([*sentences, *plan.obstacles])
