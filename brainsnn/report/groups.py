"""The sections of a group study: each person's decision, and what differs between the classes."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from .. import viz
from ..evaluation import Comparison, Decisions, Evaluation
from ..evaluation.responses import COUPLING, RATE
from .blocks import Block, Picture, Table, Text, interval_cell, p_cell

_MOST_PAIRS = 3
_MOST_LISTED = 100
_MEASURES = {"sensitivity": "sensitivity", "specificity": "specificity", "auc": "area under ROC"}


def decided(evaluation: Evaluation, decisions: Decisions) -> Iterator[Block]:
    """Sensitivity, specificity and the ROC curve, and each person's decision."""
    rows = decisions.reported
    table = {"class": rows.index, "people": rows["n_people"].to_numpy()}
    for name, heading in _MEASURES.items():
        cells = rows[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        table[heading] = [f"{value:.2f} ({interval_cell(*ends)})" for value, *ends in cells]
    yield Table.of("Decisions for people, with 95% intervals over people", pd.DataFrame(table))
    caption = "The ROC curve over held-out people. The dot marks the model's own decisions."
    yield Picture.of(caption, viz.plot_roc, evaluation)
    caption = (
        "Each person by their true class, while held out. Their decision is the likeliest class."
    )
    yield Picture.of(caption, viz.plot_decisions, evaluation)
    people = decisions.people.rename(columns={"n_trials": "trials"})
    yield Table.of("The decision for each person", people, folded=True)


def differences(comparison: Comparison) -> Iterator[Block]:
    """What survives the test over people. Nothing else is drawn."""
    yield from map(Text, comparison.sentences())
    if comparison.table.empty:
        return
    yield Text(
        "A rate is that of the model's neurons nearest to a place. A learned weight is the change "
        "of the synapses between two places, when the cube learns from one person alone. Coupling "
        "is the correlation of the signed spikes that enter at two places; one source that reaches "
        "both electrodes gives it too. None of these locates a source in the brain.",
        "aside",
    )
    surviving = comparison.surviving
    for classes, rows in list(surviving.groupby(["first", "second"]))[:_MOST_PAIRS]:
        which = "“{}” and “{}”".format(*classes)
        for measure in sorted(set(rows["measure"]), key=lambda name: (name != RATE, name)):
            if measure == RATE:
                caption = f"Where firing rates differ between {which}. Blank cells do not survive."
                yield Picture.of(caption, viz.plot_activity_differences, comparison, classes)
            else:
                name = "coupling" if measure == COUPLING else "learned weight"
                caption = f"Where {name} differs between {which}, in any band. Thicker is clearer."
                plot = viz.plot_connection_differences
                yield Picture.of(caption, plot, comparison, measure, classes)
    if len(surviving):
        listed = surviving.head(_MOST_LISTED)
        caption = (
            "All that survives" if len(listed) == len(surviving) else f"The {len(listed)} clearest"
        )
        listed = listed.assign(p=listed["p"].map(p_cell))
        yield Table.of(f"{caption}, with corrected p", listed, folded=True, digits=".3g")
