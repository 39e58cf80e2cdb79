"""The sections that say what was found: the result, its controls, and the rules."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .. import viz
from ..evaluation import Evaluation, TransferStudy
from ..evaluation.findings import DECISIONS, RHYTHMS, SCORE, SPLIT, Finding
from ..rules import Rule, RuleEvidence, RuleSet
from .blocks import Block, Picture, Table, Text, interval_cell, p_cell
from .groups import decided

_MOST_DRAWN = 4  # rules
_MOST_LISTED = 200
_SUMMARY = {"accuracy_sd": "sd", "f_score": "F-score", "forward_transfer": "forward transfer"}


def _in_result(finding: Finding) -> bool:
    return finding.doubt or finding.topic in (SCORE, DECISIONS, SPLIT, RHYTHMS)


def evaluation_result(evaluation: Evaluation) -> Iterator[Block]:
    """The held-out score, how it was got, and what it is made of."""
    for finding in filter(_in_result, evaluation.findings):
        style = "lead" if finding.topic in (SCORE, DECISIONS) else ""
        yield Text(evaluation.sentence(finding), "warning" if finding.doubt else style)
    if evaluation.decisions is not None:
        yield from decided(evaluation, evaluation.decisions)
        return
    if evaluation.confusion is None:
        yield Picture.of("Each held-out trial's prediction.", viz.plot_predictions, evaluation)
    else:
        caption = "Held-out trials by true and predicted class, with their share of the row."
        yield Picture.of(caption, viz.plot_confusion, evaluation.confusion)
    if evaluation.scores["person"].nunique() > 1:
        yield Picture.of(
            f"Each held-out person's {evaluation.metric}.", viz.plot_people, evaluation
        )


def controls(evaluation: Evaluation) -> Iterator[Block]:
    """What the controls and baselines show."""
    rows = evaluation.overall
    yield from (Text(evaluation.sentence(f)) for f in evaluation.findings if not _in_result(f))
    if len(rows) == 1:
        yield Text("No control was run, so the score may have other causes.", "warning")
        return
    caption = "The model, the model with one thing changed, and baselines, all on the same folds."
    yield Picture.of(caption, viz.plot_controls, evaluation)
    gains = [interval_cell(a, b, "+z.2f") for a, b in rows[["gain_low", "gain_high"]].to_numpy()]
    table = {
        "condition": rows.index,
        evaluation.metric: rows["score"],
        "95% interval": [interval_cell(a, b) for a, b in rows[["low", "high"]].to_numpy()],
        "p": [p_cell(s.p if s.testable() else np.nan) for s in evaluation.results.values()],
        "model's gain": [np.nan, *rows["gain"][1:]],
        "its 95% interval": ["–", *gains[1:]],
    }
    if evaluation.decisions is not None:
        table["ROC area over people"] = rows["person_auc"]
    yield Table.of("Scores, with p against chance", pd.DataFrame(table))


def study_result(study: TransferStudy) -> Iterator[Block]:
    """How each scheme did, stage by stage."""
    summary, repeats = study.summary, study.scores["repeat"].nunique()
    best = summary["accuracy"].max()
    leaders = summary["scheme"][np.isclose(summary["accuracy"], best)].tolist()
    yield Text(
        f"After learning {study.across} after {study.across} in {len(study.tasks)} stages, the "
        f"highest held-out {study.metric} is {best:.2f}, by {', '.join(leaders)}. The lowest is "
        f"{summary['accuracy'].min():.2f}, and chance is {study.chance:.2f}.",
        "lead",
    )
    yield from (Text(doubt, "warning") for doubt in study.doubts())
    yield Text(
        "All schemes start from the same weights, learn the same half of the trials and are tested "
        f"on the other half. Repeats: {repeats}. Differences between schemes are not tested."
    )
    named = summary.rename(columns=_SUMMARY | {"accuracy": study.metric}).dropna(axis=1, how="all")
    yield Table.of("After the last stage: means over the repeats", named)
    transfer = {
        "task": "the F-score on a class just learned, less that of Baseline at the same stage",
        "person": "the accuracy above chance on a person before any of their labels are learned",
    }
    yield Text(
        f"Forgetting is an earlier {study.across}'s best accuracy less its last. Forward transfer "
        f"is {transfer[study.across]}. Baseline learns all at once, and the others stage by stage. "
        "ImSNN has no cube, TrSNN a cube that learns, and Fixed cube one that does not. CP is cube "
        "pruning, OP output pruning and NG aggregation of stored trials.",
        "aside",
    )
    bars = " Bars are one standard deviation over the repeats." * (repeats > 1)
    yield Picture.of(f"The {study.metric} after each stage.{bars}", viz.plot_stages, study)
    for measure, name in (("accuracy", "Accuracy"), ("f_score", "F-score")):
        caption = f"{name} on each {study.across} after the last stage.{bars}"
        yield Picture.of(caption, viz.plot_tasks, study, measure)
    caption = f"Held-out trials of {leaders[0]} after the last stage, over all repeats."
    yield Picture.of(caption, viz.plot_confusion, study.confusion_matrix(leaders[0]))
    last = study.sizes[study.sizes["stage"] == len(study.tasks)].drop(columns=["repeat", "stage"])
    sizes = last.groupby("scheme", sort=False).mean().reset_index()
    if (sizes.filter(like="_before").to_numpy() != sizes.filter(like="_after").to_numpy()).any():
        yield Table.of(
            "Sizes in the last stage, before and after pruning and aggregation",
            sizes.rename(columns=lambda name: name.replace("_", " ")),
            digits=",.0f",
        )


def evidence_result(evidence: RuleEvidence, leading: bool) -> Iterator[Block]:
    """How the rules did on held-out trials."""
    style = "lead" if leading else ""
    yield Text(evidence.verdict(), style if evidence.supported else "warning")
    yield Text(" ".join(evidence.details()))


def _rule_table(rule: Rule, folded: bool) -> Table:
    rows = [
        {
            "": f"{'AND' if number > 1 else 'IF'}\N{NO-BREAK SPACE}{number}",
            "condition": c.statement,
            "where": c.location.replace("-", "−") or "–",
            "membership": str(c.membership).replace("-", "−").replace(" ", "\N{NO-BREAK SPACE}"),
            "weight": c.weight,
            "electrodes": ", ".join(c.electrodes) + " (possibly ocular)" * c.doubtful,
            "recurs": "–" if c.recurrence is None else f"{c.recurrence:.0%}",
        }
        for number, c in enumerate(rule.conditions, 1)
    ]
    caption = f"The rule for “{rule.outcome}”" + f", {rule.note}" * bool(rule.note)
    table = pd.DataFrame(rows)
    return Table.of(
        caption + ": nothing stands out" * (not rows), table.loc[:, (table != "–").any()], folded
    )


def listed_rules(rules: RuleSet, drawn: bool) -> Iterator[Block]:
    """Each rule as a table; if they are ``drawn``, the first of different outcomes as figures."""
    yield Text(
        f"{rules.caveat} “Recurs” is the share of resamples of the training trials in which a like "
        "condition was chosen; one that seldom recurs is not to be relied on.",
        "aside",
    )
    to_draw = list(dict.fromkeys(rule.outcome for rule in rules.shown))[: _MOST_DRAWN * drawn]
    for rule in rules.shown[:_MOST_LISTED]:
        if rule.outcome in to_draw:
            to_draw.remove(rule.outcome)
            caption = (
                f"The rule for “{rule.outcome}”: where, in which band and, if that matters, when. "
                "Orange is positivity, a rise or a high level, and blue the opposite. A disc is "
                "where a source may be, a diamond the eyes and a square the scalp."
            )
            yield Picture.of(caption, viz.plot_rule, rules, rule.outcome)
        long = len(rules) > _MOST_DRAWN or len(rule.conditions) > 20
        yield _rule_table(rule, folded=long or not drawn)
    if len(rules) > _MOST_LISTED:
        yield Text(f"{len(rules) - _MOST_LISTED} more rules are not listed here.", "aside")
    if not drawn:
        return
    caption = (
        f"How far a value counts as meeting a condition, in the rule for “{rules[0].outcome}”."
    )
    if any(c.kind in ("positivity", "negativity", "rise", "fall") for c in rules[0].conditions):
        caption += " A wave is measured as a difference of ON and OFF rates, which can be negative."
    yield Picture.of(caption, viz.plot_memberships, rules)
