"""The feature interaction network, the distribution of weights, and the course of learning."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..checks import check_kind
from ..fitted import Model, cube_of, view_of
from .canvas import BLUE, GREY, PALETTE, VERMILION, colour_bar, colour_scale, legend, note, panels
from .scalp import draw_places


def plot_interactions(
    network: pd.DataFrame, model: Model | None = None, n: int | None = None, ax: Any = None
) -> Figure:
    """The ``n`` strongest edges of an `interaction_network` or an `interaction_change`.

    With the ``model``, electrodes lie as on the scalp; otherwise channels lie on a circle. By
    default there are as many edges as channels.
    """
    check_kind(network, pd.DataFrame, "network must be an analysis.interaction_network")
    names, values = list(network.index), network.to_numpy(float)
    places = names if model is None else list(view_of(model).cube.inputs_.places.names)
    if not names == list(network.columns) == places:
        raise ValueError("The network must have the model's channels as its rows and its columns.")
    figure, (ax,) = panels(ax, (5.6, 4.8))
    points = draw_places(ax, names, model)
    pairs = np.argwhere(np.triu(values, 1))
    edges = values[tuple(pairs.T)]
    shown = np.argsort(-np.abs(edges), kind="stable")[: len(names) if n is None else n][::-1]
    signed = bool((edges < 0).any())
    scale = colour_scale(np.append(edges, 0), signed)
    if not signed:
        scale.set_cmap("viridis_r")
    widths = 0.4 + 4 * np.abs(edges[shown]) / np.abs(edges).max(initial=1e-300)
    lines = list(points[pairs[shown]])
    ax.add_collection(LineCollection(lines, colors=scale.to_rgba(edges[shown]), linewidths=widths))
    label = "Change of interaction" if signed else "Interaction"
    colour_bar([ax], scale, f"{label} (strongest = 1)", shrink=0.6)
    if not len(edges):
        note(ax, "Every edge is 0")
    return figure


def plot_weights(
    models: Model | Mapping[str, Model], learned: bool = False, ax: Any = None
) -> Figure:
    """Histograms of the recurrent weights that are not 0, on a log scale.

    ``models`` maps names to models or cubes, such as those before and after pruning; one model
    alone is compared with its initial weights. With ``learned``, the initial weights are taken off,
    which shows what pruning to them leaves.
    """
    named = models if isinstance(models, Mapping) else {"present": models}
    synapses = {name: cube_of(model).blueprint_.recurrent for name, model in named.items()}
    weights = {name: own.w - learned * own.initial for name, own in synapses.items()}
    if named is not models and not learned:
        weights = {"initial": synapses["present"].initial} | weights
    figure, (ax,) = panels(ax, (5.6, 3.2))
    edges = np.histogram_bin_edges(np.concatenate(list(weights.values())), 60)
    entries = {}
    for index, (name, w) in enumerate(weights.items()):
        outlined = {"color": PALETTE[(index - 1) % len(PALETTE)], "lw": 1.2}
        style = outlined if index else {"color": "#BBBBBB", "fill": True}
        counts = np.histogram(w[w != 0], edges)[0]
        entries[f"{name}: {counts.sum():,} synapses"] = ax.stairs(counts, edges, **style)
    ax.set_ylim(0.7, max(10, ax.get_ylim()[1]) ** 1.25)
    label = "Learned change of recurrent weight" if learned else "Recurrent weight"
    ax.set(yscale="log", xlabel=f"{label} (step in v)", ylabel="Synapses")
    ax.locator_params("x", nbins=6)
    legend(ax, entries, loc="upper left")
    return figure


def plot_learning(model: Model, ax: Any = None) -> Figure:
    """How well the cube's learners separated held-out training trials after each pass.

    It shows the last stage in which they learned from errors, and marks the pass that was kept.
    """
    scores = cube_of(model).held_out_
    figure, (ax,) = panels(ax, (5, 3))
    ax.set(xlabel="Passes over the trials", ylabel="Held-out separation", xticks=range(len(scores)))
    if not scores:
        note(ax, "This cube did not learn from errors")
        return figure
    ax.axhline(0, color=GREY, lw=0.8, ls="--")
    ax.plot(scores, "o-", color=BLUE, ms=4)
    (kept,) = ax.plot(np.argmax(scores), max(scores), "o", ms=9, mfc="none", color=VERMILION)
    legend(ax, {"kept": kept}, loc="best")
    return figure
