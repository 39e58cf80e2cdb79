"""The cube in space: its connections, maps of its neurons, clusters and routes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from mpl_toolkits.mplot3d.art3d import Line3DCollection
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from ..analysis import CubeGraph, by_place, input_clusters, strongest_synapses, weight_graph
from ..fitted import Model, cube_of
from ..space import Space
from .canvas import (
    BLUE,
    GREY,
    INK,
    PALETTE,
    VERMILION,
    WIDTH,
    channel_label,
    colour_bar,
    colour_scale,
    legend,
    note,
    panels,
    plain,
)
from .glass import View, axis_labels, draw_views, glass_in_3d

_SIZE = (WIDTH, 3.1)
_MOST_NAMED = 70  # channels; more names would hide each other
_HALO = [withStroke(linewidth=1.8, foreground="white")]
_INPUT = {"marker": "o", "ms": 3, "mfc": "white", "mec": INK, "mew": 0.7, "ls": ""}


def _links(
    model: Model, n: int, since: Model | str | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, dict]:
    """The ends (n, 2, 3), colours and widths of the strongest synapses, and their legend."""
    synapses = strongest_synapses(model, n, since)[::-1]
    ends = cube_of(model).neurons_.positions[synapses[["pre", "post"]].to_numpy()]
    values = synapses.iloc[:, 2].to_numpy()
    # Many synapses join the same two columns, and one sign would hide the other.
    ends[values < 0] += 0.12 * cube_of(model).neurons_.spacing
    names = ("excitatory", "inhibitory") if since is None else ("increased", "decreased")
    entries = {
        f"{len(own)} {name}, {own[0]:.2g} to {own[-1]:.2g}".replace("-", "−"): Line2D(
            [], [], color=colour, lw=1.6
        )
        for name, colour, own in zip(
            names, (VERMILION, BLUE), (values[values > 0], values[values < 0]), strict=True
        )
        if len(own)
    }
    widths = 1.8 * np.abs(values) / np.abs(values).max(initial=1e-300)
    entries["input"] = Line2D([], [], **_INPUT)  # type: ignore[arg-type]
    return ends, np.where(values > 0, VERMILION, BLUE), widths.clip(min=0.3), entries


def _finish_links(ax: Axes, n: int, since: Model | str | None, entries: dict) -> None:
    what = "strongest recurrent synapses" if since is None else "largest changes of weight"
    ax.set_title(f"The {n} {what}" if n else "", size="medium")
    legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, columnspacing=1)
    if not n:
        note(ax, "No recurrent synapse has a weight" if since is None else "No weight changed")


def plot_cube(
    model: Model, n: int = 300, since: Model | str | None = None, ax: Any = None
) -> Figure:
    """The cube in 3-D with its inputs and its ``n`` strongest recurrent synapses.

    With ``since``, an earlier stage or "initial", it shows the largest changes of weight instead.
    ``ax`` must have the projection "3d".
    """
    ends, colours, widths, entries = _links(model, n, since)
    cube = cube_of(model)
    figure, (ax,) = panels(ax, (5.6, 5), subplot_kw={"projection": "3d"})
    if ax.name != "3d":
        raise ValueError("plot_cube needs axes made with projection='3d'.")
    sites = cube.layout_.sites
    points = np.unique(sites.positions, axis=0)
    size = min(10, 7000 / len(points))
    ax.scatter(*points.T, s=size, color=GREY, alpha=0.4, lw=0, depthshade=False, rasterized=True)
    if sites.anatomical:
        shadows = glass_in_3d("top", -62) + glass_in_3d("right", -88)
        ax.add_collection3d(Line3DCollection(shadows, colors="#AAAAAA", linewidths=0.4))
        ax.set(xlim=(-85, 80), ylim=(-110, 80), zlim=(-55, 75))
    if len(ends):
        ax.add_collection3d(Line3DCollection(ends, colors=colours, linewidths=widths))
    ax.plot(*cube.positions_.T, **_INPUT, zorder=5)
    for axis, label in zip((ax.xaxis, ax.yaxis, ax.zaxis), axis_labels(sites), strict=True):
        axis.set_pane_color("#FAFAFA")
        axis.set_label_text(label, size="small")
    ax.locator_params(nbins=4)
    ax.grid(False)
    ax.view_init(elev=22, azim=-40)
    ax.set_box_aspect(np.ptp([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()], axis=1))
    _finish_links(ax, len(ends), since, entries)
    return figure


def on_glass(model: Model, ax: Any) -> tuple[Figure, Axes, list[View]]:
    """The figure, its axes, and three views of the model's space on them."""
    sites = cube_of(model).layout_.sites
    figure, (ax,) = panels(ax, _SIZE)
    return figure, ax, draw_views(ax, sites)


def _draw_lines(ax: Axes, view: View, ends: np.ndarray, colours: Any, widths: np.ndarray) -> None:
    shown = view.shows(ends.mean(axis=1))
    lines = list(view.project(ends[shown]))
    ax.add_collection(
        LineCollection(lines, colors=colours[shown], linewidths=widths[shown], capstyle="round")
    )


def draw_dots(ax: Axes, view: View, space: Space, colours: np.ndarray) -> tuple[Any, np.ndarray]:
    """A dot for each place, the nearest on top. Returns the dots and the place of each."""
    order = np.argsort(view.nearness(space.positions))
    order = order[view.shows(space.positions[order])]
    size = min(40, 60 * (len(space) / 1500) ** (-2 / 3))
    x, y = view.project(space.positions[order]).T
    style: dict[str, Any] = {"ec": GREY, "lw": size / 200, "rasterized": len(x) > 500}
    return ax.scatter(x, y, s=size, c=colours[order], **style), order


def _name_channels(ax: Axes, view: View, names: Any, points: np.ndarray) -> None:
    """Name the channels nearest to the viewer first, and leave out those that would overlap."""
    taken = np.empty((0, 2))
    room = np.ptp(ax.get_xlim()) * np.array([0.008 * max(map(len, names)) + 0.004, 0.016])
    for channel in np.argsort(-view.nearness(points))[:_MOST_NAMED]:
        place = view.project(points[channel])
        if view.shows(points[channel]) and (np.abs(taken - place) > room).any(axis=1).all():
            taken = np.vstack([taken, place])
            name = channel_label(names[channel])
            x, y = place
            ax.text(x, y, name, size="xx-small", ha="center", va="center", path_effects=_HALO)


def plot_connections(
    model: Model, n: int = 300, since: Model | str | None = None, ax: Any = None
) -> Figure:
    """What `plot_cube` shows, on the glass brain from the left, from above and the right."""
    ends, colours, widths, entries = _links(model, n, since)
    figure, ax, views = on_glass(model, ax)
    inputs = cube_of(model).positions_
    for view in views:
        _draw_lines(ax, view, ends, colours, widths)
        ax.plot(*view.project(inputs[view.shows(inputs)]).T, **_INPUT)  # type: ignore[arg-type]
    _finish_links(ax, len(ends), since, entries)
    return figure


def plot_map(
    model: Model, values: ArrayLike, label: str = "Firing rate (Hz)", ax: Any = None
) -> Figure:
    """A value for each recorded neuron or each site, such as `activation`, on the brain.

    Values at one place are averaged. If any is negative, the colours diverge from 0.
    """
    space, means = by_place(model, values)
    if means.ndim != 1:
        raise ValueError(f"values must be one number per neuron, not shape {np.shape(values)}.")
    figure, ax, views = on_glass(model, ax)
    scale = colour_scale(means)
    for view in views:
        draw_dots(ax, view, space, scale.to_rgba(means))
    colour_bar([ax], scale, plain(label, 80), shrink=0.7)
    return figure


def _cluster_colours(graph: CubeGraph) -> np.ndarray:
    """A colour for each node. Each cluster takes that with which it shares the least border."""
    labels, n_inputs, colours = input_clusters(graph), len(graph.ch_names), PALETTE[:-1]
    nearest = KDTree(graph.positions).query(graph.positions, k=min(len(labels), 7))[1]
    chosen = np.full(n_inputs + 1, len(colours))  # the last is for nodes in no cluster
    for channel in np.argsort(-np.bincount(labels + 1, minlength=n_inputs + 1)[1:]):
        beside = chosen[labels[nearest[labels == channel]]].ravel()
        border, used = (np.bincount(c, minlength=len(colours) + 1)[:-1] for c in (beside, chosen))
        chosen[channel] = np.lexsort((used, border))[0]
    return np.array([*colours, "#FFFFFF"])[chosen[labels]]


def plot_clusters(model: Model, graph: CubeGraph | None = None, ax: Any = None) -> Figure:
    """The `input_clusters` of a graph, by default the weights. A neuron in none is white."""
    graph = weight_graph(model) if graph is None else graph
    sites, inputs = cube_of(model).layout_.sites, graph.positions[: len(graph.ch_names)]
    colours = _cluster_colours(graph)[graph.node_of_site]
    figure, ax, views = on_glass(model, ax)
    for view in views:
        draw_dots(ax, view, sites, colours)
        _name_channels(ax, view, graph.ch_names, inputs)
    ax.set_title("Neurons by the input whose cluster they join", size="medium")
    return figure


def plot_routes(model: Model, routes: pd.DataFrame, ax: Any = None) -> Figure:
    """The steps of `gradient_routes` or `routes_from`, coloured by level; wider for more amount."""
    graph = weight_graph(model)
    routes = routes[::-1]
    ends = graph.positions[np.column_stack([routes["sender"], routes.index])]
    levels = routes["level"].to_numpy()
    amounts = np.asarray(routes.get("amount", np.full(len(routes), 0.5)))
    widths = 0.3 + (1.7 * amounts / amounts.max(initial=1e-300) if "amount" in routes else amounts)
    used = np.flatnonzero(np.isin(graph.ch_names, routes["input"]))
    figure, ax, views = on_glass(model, ax)
    colours = np.array(PALETTE)[levels.clip(max=5) - 1]
    for view in views:
        _draw_lines(ax, view, ends, colours, widths)
        if len(used):
            _name_channels(ax, view, np.array(graph.ch_names)[used], graph.positions[used])
    names = ("1 step", "2 steps", "3 steps", "4 steps", "5 or more")
    entries = {
        names[i]: Line2D([], [], color=PALETTE[i]) for i in np.unique(levels.clip(max=5) - 1)
    }
    if not entries:
        note(ax, "No route leads from an input")
        return figure
    legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=5)
    ax.set_title("Routes, by steps from the input", size="medium")
    return figure
