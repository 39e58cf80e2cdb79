"""Held-out scores: against controls, by person, and against labels and time."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..checks import check_kind
from ..evaluation import EVERYONE, MODEL, Evaluation
from .canvas import (
    BLUE,
    GREY,
    INK,
    MOST_TICKS,
    VERMILION,
    legend,
    legend_beside,
    name_x_ticks,
    panels,
    plain,
    series_style,
)

_MOST_COUNTED = 12  # classes; with more, the counts would not fit into their cells


def _chance_line(draw: Any, chance: float) -> Any:
    return draw(chance, color=GREY, lw=0.8, ls="--", zorder=1)


def _limits(rows: pd.DataFrame) -> tuple[float, float]:
    """Up to the best score possible, and down to below chance, but not far below an R² of -1."""
    lowest = max(rows[["score", "low", "chance"]].min().min(), -1)
    return lowest - 0.05, 1.02


def _forest(rows: pd.DataFrame, colours: Any, metric: str, ax: Any) -> tuple[Figure, Axes]:
    """A score with its interval in each row, named by the index."""
    figure, (ax,) = panels(ax, (5.8, min(1.2 + 0.25 * len(rows), 30)))
    y, limits = np.arange(len(rows)), _limits(rows)
    ax.hlines(y, rows["low"], rows["high"], colors=colours, lw=1.3)
    ax.scatter(rows["score"], y, c=colours, s=28, zorder=3)
    for row, score in enumerate(rows["score"]):
        if score < limits[0]:
            ax.plot(limits[0], row, "<", color=GREY, clip_on=False)
        text = f"{score:.2f}".replace("-", "−")
        ax.text(1.02, row, text, transform=ax.get_yaxis_transform(), va="center", size="small")
    chance = _chance_line(ax.axvline, rows["chance"].iloc[0]).get_xdata()[0]
    name = "chance" if chance else "no skill"
    ax.text(
        chance,
        1.01,
        name,
        transform=ax.get_xaxis_transform(),
        ha="center",
        size="small",
        color=GREY,
    )
    ax.set_yticks(y, [plain(name, 32) for name in rows.index])
    ax.set(xlim=limits, ylim=(len(rows) - 0.4, -0.6), xlabel=f"Held-out {metric} (95% interval)")
    return figure, ax


def check_evaluation(evaluation: Evaluation) -> None:
    """Refuse anything else."""
    check_kind(evaluation, Evaluation, "evaluation must be the result of evaluate")


def plot_controls(evaluation: Evaluation, ax: Any = None) -> Figure:
    """The score of the model and of each control, with 95% intervals and the chance level."""
    check_evaluation(evaluation)
    rows = evaluation.overall
    colours = np.where(rows.index == MODEL, VERMILION, BLUE)
    figure, ax = _forest(rows, colours, evaluation.metric, ax)
    ax.axvline(evaluation.score, color=VERMILION, lw=0.6, alpha=0.4, zorder=1)
    return figure


def plot_people(evaluation: Evaluation, ax: Any = None) -> Figure:
    """The model's score for each person, and for all together."""
    check_evaluation(evaluation)
    rows = evaluation.scores[evaluation.scores["condition"] == MODEL].set_index("person")
    colours = [BLUE] * (len(rows) - 1) + [VERMILION]
    figure, ax = _forest(rows.rename({EVERYONE: "mean"}), colours, evaluation.metric, ax)
    ax.set_ylabel("Person")
    return figure


def plot_confusion(counts: pd.DataFrame, ax: Any = None) -> Figure:
    """A table of true by predicted classes, shaded by the share of each row.

    Pass ``evaluation.confusion`` or ``study.confusion_matrix(scheme)``.
    """
    check_kind(counts, pd.DataFrame, "counts must be the confusion of an evaluation of classes")
    side = min(2.4 + 0.3 * len(counts), 7)
    figure, (ax,) = panels(ax, (side + 0.4, side))
    table = counts.to_numpy()
    shares = table / table.sum(axis=1, keepdims=True).clip(min=1)
    ax.pcolormesh(
        *(np.arange(n + 1) - 0.5 for n in table.shape[::-1]),
        shares,
        cmap="Blues",
        vmin=0,
        vmax=1,
        rasterized=len(table) > _MOST_COUNTED,
    )
    for (row, column), share in np.ndenumerate(shares if len(table) <= _MOST_COUNTED else []):
        text = f"{table[row, column]}" + f"\n{share:.0%}" * (len(table) <= 5)
        colour = "white" if share > 0.55 else INK
        ax.text(column, row, text, ha="center", va="center", size="small", color=colour)
    name_x_ticks(ax, range(table.shape[1]), [plain(name, 20) for name in counts.columns], room=20)
    every = -(-len(table) // MOST_TICKS)
    ax.set_yticks(range(0, len(table), every), [plain(name, 20) for name in counts.index[::every]])
    ax.set(xlabel="Predicted class", ylabel="True class", ylim=(len(table) - 0.5, -0.5), aspect=1)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return figure


def plot_predictions(evaluation: Evaluation, ax: Any = None) -> Figure:
    """A regressor's held-out predictions against the true values."""
    check_evaluation(evaluation)
    if evaluation.confusion is not None:
        raise ValueError("This evaluation is of classes. Use plot_confusion(evaluation.confusion).")
    rows = evaluation.predictions[evaluation.predictions["condition"] == MODEL]
    figure, (ax,) = panels(ax, (4, 3.8))
    ax.scatter(
        rows["true"],
        rows["predicted"],
        s=14,
        color=BLUE,
        alpha=0.7,
        lw=0,
        rasterized=len(rows) > 2000,
    )
    ends = [rows[["true", "predicted"]].min().min(), rows[["true", "predicted"]].max().max()]
    legend(ax, {"exact": ax.plot(ends, ends, color=GREY, lw=0.8, ls="--")[0]}, loc="upper left")
    ax.set(xlabel="True value (unit of the target)", ylabel="Held-out prediction", aspect=1)
    return figure


def _curves(table: pd.DataFrame, x: str, label: str, ax: Any) -> tuple[Figure, Axes]:
    """The score against a column, with its interval, for each condition."""
    figure, (ax,) = panels(ax, (6, 3.3))
    entries = {}
    parts = table.groupby("condition", sort=False) if "condition" in table else [(MODEL, table)]
    for index, (name, rows) in enumerate(parts):
        style = series_style(index)
        entries[name] = ax.plot(rows[x], rows["score"], ms=4.5, **style)[0]
        ax.fill_between(rows[x], rows["low"], rows["high"], color=style["color"], alpha=0.15, lw=0)
    entries["95% interval"] = Patch(color=GREY, alpha=0.2, lw=0)
    metric, chance = table["metric"].iloc[0], table["chance"].iloc[0]
    entries["chance" if chance else "no skill"] = _chance_line(ax.axhline, chance)
    ax.set(xlabel=label, ylabel=f"Held-out {metric}", ylim=_limits(table))
    legend_beside(ax, entries)
    return figure, ax


def plot_learning_curve(curve: pd.DataFrame, ax: Any = None) -> Figure:
    """A `learning_curve`: accuracy on a new person against the number of their labelled trials."""
    figure, ax = _curves(curve, "n_labelled", "Labelled trials of the new person", ax)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def plot_early_prediction(curve: pd.DataFrame, ax: Any = None) -> Figure:
    """An `early_prediction`: the score against the time up to which the trials were seen."""
    figure, ax = _curves(curve, "time", "End of the signal used (s from the event)", ax)
    ax.set_xlim(left=(curve["time"] - curve["duration"]).min())
    return figure
