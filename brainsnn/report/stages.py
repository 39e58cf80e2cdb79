"""How the rules changed from stage to stage of a transfer study."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from ..evaluation import TransferStudy
from ..evaluation.study import BASELINE, FIXED_CUBE
from ..rules import Condition, short_rules
from .blocks import Block, Table, Text

_CONDITIONS = 3
_MOST_CLASSES = 8
_MOST_STAGES = 12  # the last so many


def rule_changes(study: TransferStudy) -> Iterator[Block]:
    """For the best scheme that is no control, the fate of its leading conditions."""
    ranked = study.summary.sort_values("accuracy", ascending=False, kind="stable")["scheme"]
    if (scheme := next(iter(ranked[~ranked.isin([BASELINE, FIXED_CUBE])]), None)) is None:
        return
    staged = {
        stage: {
            rule.outcome: rule.conditions
            for rule in short_rules(model.frozen_for(), _CONDITIONS, False)
        }
        for stage, model in list(study.snapshots[scheme].items())[-_MOST_STAGES:]
        if model.readout_.gives_rules and 1 < len(model.readout_.classes_) <= _MOST_CLASSES
    }
    if not staged:
        return
    yield Text(
        f"The leading conditions of {scheme} after each stage of the first repeat. A condition is "
        "kept if the stage before had one that says the same of a place within 30 mm, at a time "
        "that overlaps. These rules are not tested, and chance alone makes weak conditions come "
        "and go.",
        "aside",
    )
    before: dict = {}
    for stage, rules in staged.items():
        rows = [
            {"class": str(outcome), "change": change, "condition": condition.statement}
            for outcome, conditions in rules.items()
            for change, condition in _fates(before.get(outcome, ()), conditions)
        ]
        caption = f"After stage {stage}, which added “{study.tasks[stage - 1]}”"
        yield Table.of(caption, pd.DataFrame(rows), folded=len(staged) > 4)
        before = rules


def _fates(
    before: tuple[Condition, ...], after: tuple[Condition, ...]
) -> Iterator[tuple[str, Condition]]:
    yield from (("kept" if any(map(c.resembles, before)) else "new", c) for c in after)
    yield from (("dropped", c) for c in before if not any(map(c.resembles, after)))
