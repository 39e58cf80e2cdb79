"""Group studies: the decision for each person, and the differences that survive their test."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..checks import check_kind
from ..evaluation import Comparison, Decisions, Evaluation
from ..evaluation.responses import COUPLING, RATE, WEIGHT
from ..scoring import probability_column
from .canvas import (
    BLUE,
    FAINT,
    GREY,
    MOST_TICKS,
    VERMILION,
    WIDTH,
    channel_label,
    colour_bar,
    colour_scale,
    legend,
    name_x_ticks,
    note,
    panels,
    plain,
    series_style,
)
from .scalp import draw_places
from .scores import check_evaluation

_NOTHING = "No difference survives the correction"
_MOST_EDGES = 60
_OUTCOMES = {"right": BLUE, "wrong": VERMILION}


def _decisions(evaluation: Evaluation) -> Decisions:
    check_evaluation(evaluation)
    if evaluation.decisions is None:
        raise ValueError("This evaluation has no decisions: those need one class for each person.")
    return evaluation.decisions


def plot_roc(evaluation: Evaluation, ax: Any = None) -> Figure:
    """The ROC curve over held-out people. A dot marks the model's own decisions."""
    decisions = _decisions(evaluation)
    figure, (ax,) = panels(ax, (3.9, 3.7))
    entries = {}
    for index, (label, row) in enumerate(decisions.reported.iterrows()):
        curve, colour = decisions.roc[decisions.roc["class"] == label], series_style(index)["color"]
        name = f"{plain(label, 16)}: area {row['auc']:.2f}"
        entries[name] = ax.plot(1 - curve["specificity"], curve["sensitivity"], color=colour)[0]
        ax.plot(1 - row["specificity"], row["sensitivity"], "o", color=colour)
    entries["chance"] = ax.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls="--")[0]
    legend(ax, entries, loc="lower right")
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect=1)
    return figure


def plot_decisions(evaluation: Evaluation, ax: Any = None) -> Figure:
    """A dot for each held-out person, at their mean probability of the class to detect.

    With more than two classes, it is that of their true class.
    """
    decisions = _decisions(evaluation)
    groups = list(decisions.people.groupby("true"))
    figure, (ax,) = panels(ax, (5.8, 1.2 + 0.5 * len(groups)))
    for row, (label, people) in enumerate(groups):
        shown = label if decisions.positive is None else decisions.positive
        people = people.sort_values(probability_column(shown))
        heights = row + 0.12 * (np.arange(len(people)) % 5 - 2)
        colours = np.where(people["predicted"] == label, BLUE, VERMILION)
        ax.scatter(people[probability_column(shown)], heights, c=colours, s=20, lw=0)
    if decisions.positive is not None:
        ax.axvline(0.5, color=GREY, lw=0.8, ls="--")
    dots = {name: Line2D([], [], color=c, marker="o", ls="", ms=4) for name, c in _OUTCOMES.items()}
    legend(ax, dots, loc="upper left", bbox_to_anchor=(1, 1))
    ax.set_yticks(range(len(groups)), [f"{plain(name, 20)} ({len(p)})" for name, p in groups])
    of = "the true class" if decisions.positive is None else plain(decisions.positive, 30)
    ax.set(xlim=(-0.02, 1.02), ylim=(len(groups) - 0.5, -0.5), xlabel=f"Mean probability of {of}")
    return figure


def _chosen(comparison: Comparison, classes: Any) -> tuple[pd.DataFrame, Any, Any]:
    """What survives between two classes, as the first less the second."""
    check_kind(comparison, Comparison, "comparison must be the result of compare")
    labels = list(comparison.n_people)
    if classes is None and len(labels) == 2:
        classes = labels
    if np.shape(classes) != (2,) or len(set(classes) & set(labels)) != 2:
        raise ValueError(f"classes must be two of {labels}, not {classes!r}.")
    rows, (first, second) = comparison.surviving, classes
    rows = rows[rows["first"].isin(classes) & rows["second"].isin(classes)]
    sign = np.where(rows["first"] == first, 1, -1)
    return rows.assign(difference=rows["difference"] * sign, t=rows["t"] * sign), first, second


def plot_activity_differences(
    comparison: Comparison, classes: Any = None, ax: Any = None
) -> Figure:
    """The differences in firing rate that survive, by place and band. All others stay blank.

    ``classes`` names the two to compare, if there are more.
    """
    rows, first, second = _chosen(comparison, classes)
    rows, everything = (t[t["measure"] == RATE] for t in (rows, comparison.table))
    places, bands = (pd.unique(everything[name]) for name in ("place", "band"))
    figure, (ax,) = panels(ax, (WIDTH, 1.5 + 0.16 * max(len(bands), 2)))
    if rows.empty:
        ax.set_axis_off()
        note(ax, _NOTHING)
        return figure
    table = rows.pivot(index="band", columns="place", values="difference")
    values = table.reindex(index=bands, columns=places).to_numpy(float)
    scale, edges = colour_scale(values, signed=True), (np.arange(n + 1) - 0.5 for n in values.shape)
    style = {"cmap": scale.cmap, "norm": scale.norm, "edgecolors": FAINT, "lw": 0.3}
    ax.pcolormesh(*list(edges)[::-1], values, **style)
    name_x_ticks(ax, range(len(places)), list(map(channel_label, places)), room=80)
    every = -(-len(bands) // MOST_TICKS)
    ax.set_yticks(range(0, len(bands), every), bands[::every])
    ax.spines[:].set_visible(False)
    colour_bar([ax], scale, f"{plain(first, 16)} less {plain(second, 16)} (Hz)")
    return figure


def plot_connection_differences(
    comparison: Comparison, measure: str = COUPLING, classes: Any = None, ax: Any = None
) -> Figure:
    """The pairs of places whose "coupling" or learned "weight" differs, if that survives.

    Each pair is drawn for its band of largest t, and at most the 60 clearest. ``classes`` names
    the two to compare, if there are more.
    """
    if measure not in (COUPLING, WEIGHT):
        raise ValueError(f"measure must be 'coupling' or 'weight', not {measure!r}.")
    rows, first, second = _chosen(comparison, classes)
    rows = rows[rows["measure"] == measure].drop_duplicates(["place", "other"]).head(_MOST_EDGES)
    figure, (ax,) = panels(ax, (5, 4.6))
    names = pd.Index(comparison.cube.inputs_.places.names)
    points = draw_places(ax, list(names), comparison.cube)
    if rows.empty:
        note(ax, _NOTHING)
        return figure
    ends = np.stack([points[names.get_indexer(rows[end])] for end in ("place", "other")], axis=1)
    colours, widths = np.where(rows["t"] > 0, VERMILION, BLUE), rows["t"].abs()
    ax.add_collection(
        LineCollection(list(ends), colors=colours, linewidths=3 * widths / widths.max())
    )
    higher = {f"higher in {plain(first, 20)}": VERMILION, f"higher in {plain(second, 20)}": BLUE}
    entries = {name: Line2D([], [], color=colour, lw=2) for name, colour in higher.items()}
    legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, 0.02), ncols=2)
    return figure
