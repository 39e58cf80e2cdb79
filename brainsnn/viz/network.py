"""The feature interaction network, and the distribution of weights."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..fitted import Model, cube_of
from ..rules import Anatomy
from ..space import canonical_names, scalp_positions
from ..space.electrodes import HEAD_CENTRE
from .canvas import (
    FAINT,
    GREY,
    PALETTE,
    channel_label,
    colour_bar,
    colour_scale,
    legend,
    note,
    panels,
)

_MOST_NAMED = 140


def _flattened(positions: np.ndarray) -> np.ndarray:
    """Points as on a map of the scalp, with the angle from the vertex as their radius up to 1."""
    x, y, z = (positions - HEAD_CENTRE).T
    y = 0.8 * y  # a brain is longer than it is wide
    radius = np.arctan2(np.hypot(x, y), z)
    return (radius / max(radius.max(), np.pi / 2) * np.exp(1j * np.arctan2(y, x)))[:, None].view(
        float
    )


def plot_interactions(
    network: pd.DataFrame, model: Model | None = None, n: int | None = None, ax: Any = None
) -> Figure:
    """The ``n`` strongest edges of an `interaction_network` or an `interaction_change`.

    With the ``model``, electrodes lie as on the scalp; otherwise channels lie on a circle. By
    default there are as many edges as channels.
    """
    names, values = list(network.index), network.to_numpy(float)
    anatomy = None if model is None else Anatomy.of(model)
    if names != list(network.columns) or (anatomy and names != list(anatomy.names)):
        raise ValueError("The network must have the model's channels as its rows and its columns.")
    figure, (ax,) = panels(ax, (5.6, 4.8))
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(names)) / len(names)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    on_scalp = anatomy is not None and anatomy.sites.anatomical
    if anatomy is not None and on_scalp:
        # The thesis's table puts some electrodes almost on top of each other.
        standard = all(canonical_names(names))
        points = _flattened(scalp_positions(names) if standard else np.asarray(anatomy.positions))
        around = np.linspace(0, 2 * np.pi, 100)
        ax.plot(1.12 * np.cos(around), 1.12 * np.sin(around), color=FAINT)
        ax.plot([-0.1, 0, 0.1], [1.116, 1.22, 1.116], color=FAINT)
        for text, x in (("L", -1), ("R", 1)):
            ax.text(x, 1, text, ha="center")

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
    size = "xx-small" if len(names) > 40 else "x-small"
    ax.plot(*points.T, "o", ms=3, color=GREY)
    for name, (x, y), angle in zip(names, points, np.degrees(angles), strict=True):
        if len(names) > _MOST_NAMED:
            break
        if on_scalp:
            box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": GREY, "lw": 0.4}
            ax.text(x, y, channel_label(name), size=size, ha="center", va="center", bbox=box)
        else:
            turn = {"rotation": angle + 180 * (x < 0), "rotation_mode": "anchor", "va": "center"}
            side = "right" if x < 0 else "left"
            ax.text(1.05 * x, 1.05 * y, channel_label(name, 16), size=size, ha=side, **turn)
    limit = 1.25 if on_scalp else 1.5
    ax.set(xlim=(-limit, limit), ylim=(-limit, limit), aspect="equal")
    ax.set_axis_off()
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
