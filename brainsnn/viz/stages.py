"""The papers' figures of a transfer study."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..checks import check_kind
from ..evaluation import TransferStudy
from .canvas import GREY, WIDTH, legend_beside, name_x_ticks, panels, plain, series_style

_MEASURES = {"accuracy": "accuracy", "f_score": "F-score"}


def _measure_name(study: TransferStudy, measure: str) -> str:
    check_kind(study, TransferStudy, "study must be the result of transfer_study")
    if measure not in _MEASURES:
        raise ValueError(f"measure must be 'accuracy' or 'f_score', not {measure!r}.")
    return _MEASURES[measure]


def _by_scheme(ax: Axes, scores: pd.Series, study: TransferStudy, joined: bool) -> dict:
    """For scores by scheme, position and repeat: the mean and one standard deviation of each."""
    schemes, entries = study.summary["scheme"], {}
    width = 0.25 if joined else 0.7
    for index, scheme in enumerate(schemes):
        repeats = scores[scheme].groupby(level=0)
        x = repeats.mean().index + width * ((index + 0.5) / len(schemes) - 0.5)
        entries[scheme] = ax.errorbar(
            x,
            repeats.mean(),
            repeats.std().fillna(0),
            ls="-" if joined else "",
            lw=1.1,
            elinewidth=0.7,
            ms=4.5,
            mfc="white" if index > 6 else None,
            **series_style(index),
        )[0]
    return entries


def _name_tasks(ax: Axes, study: TransferStudy, prefix: str) -> None:
    names = [prefix * (i > 0) + plain(task, 18) for i, task in enumerate(study.tasks)]
    name_x_ticks(ax, range(1, len(names) + 1), names, room=60)
    ax.set(xlim=(0.5, len(names) + 0.5), ylim=(-0.03, 1.03))


def plot_stages(study: TransferStudy, measure: str = "accuracy", ax: Any = None) -> Figure:
    """Each scheme's "accuracy" or "f_score" after each stage, over all that was learned so far.

    Marks are means over the repeats, and bars one standard deviation.
    """
    name = _measure_name(study, measure)
    figure, (ax,) = panels(ax, (WIDTH, 3.5))
    label = study.metric.capitalize() if measure == "accuracy" else f"Mean {name}"
    scores = study.scores.groupby(["scheme", "stage", "repeat"])[measure].mean()
    entries = _by_scheme(ax, scores, study, joined=True)
    stages = np.arange(len(study.tasks)) + 1
    chance = 1 / stages if study.across == "task" else np.full(len(stages), study.chance)
    if measure == "accuracy":  # the F-score of guessing depends on the classes' sizes
        edges = np.append(0, stages) + 0.5
        entries["chance"] = ax.stairs(chance, edges, baseline=None, color=GREY, ls="--", lw=0.8)
    _name_tasks(ax, study, "+ ")
    ax.set(xlabel=f"Stage, by the {study.across} that it adds", ylabel=f"{label} so far")
    legend_beside(ax, entries)
    return figure


def plot_tasks(study: TransferStudy, measure: str = "accuracy", ax: Any = None) -> Figure:
    """Each scheme's "accuracy" or "f_score" on each task or person, after the last stage."""
    name = _measure_name(study, measure)
    figure, (ax,) = panels(ax, (WIDTH, 3.3))
    last = study.scores[study.scores["stage"] == len(study.tasks)]
    order = pd.Series(pd.Index(study.tasks).get_indexer(last["task"]) + 1, last.index)
    entries = _by_scheme(
        ax, last.groupby(["scheme", order, "repeat"])[measure].mean(), study, False
    )
    if measure == "accuracy":
        entries["chance"] = ax.axhline(study.chance, color=GREY, ls="--", lw=0.8, zorder=1)
    for position in range(2, len(study.tasks) + 1, 2):
        ax.axvspan(position - 0.5, position + 0.5, color="#F4F4F4", lw=0, zorder=0)
    _name_tasks(ax, study, "")
    ax.set(xlabel=f"{study.across.capitalize()}, in the order learned", ylabel=f"Final {name}")
    legend_beside(ax, entries)
    return figure
