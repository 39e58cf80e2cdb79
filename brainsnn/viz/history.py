"""The course of learning in chosen neurons."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..fitted import Model, cube_of
from .canvas import INK, PALETTE, WIDTH, panels, plain

_LABELS = {
    "inputs": "Input weights",
    "recurrent": "Recurrent weights",
    "v_threshold": "Threshold",
    "rate": "Rate (Hz)",
    "held out": "Held-out separation",
}


def plot_history(model: Model, ax: Any = None) -> Figure:
    """Weights, thresholds, rates and the held-out score as learning went on: one axes for each.

    The model must have been fitted with ``cube__history``. A neuron has one colour throughout.
    """
    if (history := cube_of(model).history_) is None:
        raise ValueError("This model kept no history. Fit it with cube__history=True.")
    shown = {name: own for name, own in history.values.items() if np.isfinite(own).any()}
    if not shown:
        raise ValueError("This cube has no rule, so it learned nothing.")
    figure, axes = panels(ax, (WIDTH, 0.8 + 1.3 * len(shown)), len(shown), sharex=True)
    colours = {neuron: PALETTE[i % len(PALETTE)] for i, neuron in enumerate(history.neurons)}
    lines = {}
    for own, (name, values) in zip(axes, shown.items(), strict=True):
        style = {"lw": 0.5} if name in history.senders else {"lw": 1, "marker": "o", "ms": 2}
        for neuron, course in zip(history.owners.get(name, [None]), values.T, strict=True):
            (lines[neuron],) = own.plot(
                history.n_trials, course, color=colours.get(neuron, INK), **style
            )
        own.set_ylabel(_LABELS.get(name, plain(name)), fontsize="small")
    axes[-1].set_xscale("symlog", linthresh=10, linscale=0.7)  # as the entries lie
    axes[-1].set(xlabel="Trials presented", xlim=(0, None))
    axes[-1].xaxis.set_major_formatter("{x:,.0f}")
    if len(colours) <= len(PALETTE):
        names = list(map(str, colours))
        options: dict[str, Any] = {
            "title": "Neuron",
            "frameon": False,
            "loc": "outside right upper",
        }
        figure.legend([lines[neuron] for neuron in colours], names, **options)
    return figure
