"""The cube's activity as a trial goes on: by band for one area, and as a film on the brain."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis import activation_over_time, by_place
from ..encoding.inputs import band_name
from ..fitted import Model, cube_of
from ..space.names import find_channels
from ..trials import as_trials, list_names
from .brain import draw_dots, on_glass
from .canvas import INK, TIME, WIDTH, colour_bar, colour_scale, panels, plain

_MOST_PANELS = 6
_MOST_BANDS_NAMED = 12
_AROUND = 20.0  # mm from a point or an electrode


def _sites_of(model: Model, area: Any) -> tuple[np.ndarray, str]:
    """The sites in an area of the atlas, or around a channel or a point; and a name for them."""
    cube = cube_of(model)
    sites, places = cube.layout_.sites, cube.inputs_.places
    usable = ~np.isin(np.arange(len(sites)), cube.layout_.learners)
    if not isinstance(area, str):
        point, name = np.asarray(area, float), "around ({:.0f}, {:.0f}, {:.0f})".format(*area)
    elif (index := find_channels([area], list(places.names))[0]) is not None:
        point, name = cube.positions_[index], f"below {area}"
    else:
        levels = [sites.areas(level) for level in ("gyrus", "lobe")]
        if not (own := usable & np.any([names == area for names in levels], axis=0)).any():
            known = list_names(sorted({*levels[1][usable]}) + sorted({*levels[0][usable]}), 20)
            raise ValueError(f"{area!r} is no channel and holds no neuron. Areas that do: {known}.")
        return np.flatnonzero(own), area
    distances = np.where(usable, np.linalg.norm(sites.positions - point, axis=1), np.inf)
    return np.flatnonzero(distances <= max(_AROUND, distances.min())), name


def _change(rates: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return 100 * np.divide(rates - usual, usual, np.zeros_like(rates), where=usual > 0)


def draw_bands(
    ax: Axes, times: np.ndarray, bands: np.ndarray, table: np.ndarray, scale: Any
) -> None:
    """A table (n_bands, n_bins) in colour, with a row of equal height for each band."""
    rows = np.arange(len(bands) + 1) - 0.5
    ax.pcolormesh(times, rows, table, cmap=scale.cmap, norm=scale.norm, rasterized=True)
    named = np.arange(0, len(bands), -(-len(bands) // _MOST_BANDS_NAMED))
    ax.set_yticks(named, [band_name(edges) for edges in bands[named]])


def plot_time_frequency(
    model: Model,
    X: Any,
    area: Any,
    y: Any = None,
    n_bins: int = 12,
    subjects: Any = None,
    ax: Any = None,
) -> Figure:
    """How an area's firing, which follows its power, changes by band and time: one axes a class.

    Trials that begin before the event are compared with that part of all of them, and others
    with the mean over classes and time. Nothing is tested.

    Parameters
    ----------
    model : fitted model
        With the default encoder's bands.
    X : trials
    area : str or (x, y, z)
        A gyrus or lobe with its side, such as "left precentral gyrus"; or a channel or a point
        in Talairach mm, for the neurons within 20 mm.
    y : array (n_trials,), optional
        The classes; by default those of the trials.
    n_bins : int
    subjects : optional
        As in ``predict``.
    """
    cube, trials = cube_of(model), as_trials(X)
    if (bands := cube.inputs_.bands) is None or len(bands) < 2:
        raise ValueError("This model's encoder has no bands of frequency.")
    labels = np.asarray(
        y if y is not None else [""] * len(trials) if trials.y is None else trials.y
    )
    if labels.shape != (len(trials),) or len(classes := np.unique(labels)) > _MOST_PANELS:
        raise ValueError(f"y must give each trial one of at most {_MOST_PANELS} classes.")
    sites, name = _sites_of(model, area)
    order = 1 + np.argsort(bands[1:].mean(axis=1))  # the first band is the broad one
    members = np.isin(cube.layout_.site_of_neuron, sites) & (cube.layout_.band == order[:, None])
    tables = []
    for own in (labels == label for label in classes):
        ids = np.asarray(subjects)[own] if np.ndim(subjects) else subjects
        times, rates = activation_over_time(model, trials[own], n_bins, ids)
        tables.append(members @ rates)
    before = times[1:] <= 1e-9
    usual = np.mean(tables, axis=0)[:, before if before.any() else slice(None)]
    changes = _change(np.array(tables), usual.mean(axis=1, keepdims=True))

    size = (min(WIDTH, 1.8 + 2.7 * len(classes)), 3.1)
    figure, axes = panels(ax, size, 1, len(classes), sharey=True)
    scale = colour_scale(changes, signed=True)
    for ax, label, table in zip(axes, classes, changes, strict=True):
        draw_bands(ax, times, bands[order], table, scale)
        ax.set_title(plain(label, 60 // len(classes)), size="medium")
        ax.set_xlabel(TIME if len(classes) < 3 else "Time (s)")
        if before.any():
            ax.axvline(0, color=INK, lw=0.6)
    axes[0].set_ylabel(plain(f"Neurons {name}" if name != area else area, 40), size="small")
    against = "before the event" if before.any() else "the mean"
    colour_bar(axes, scale, f"Firing against {against} (%)")
    return figure


def animate_cube(
    model: Model, X: Any, n_bins: int = 20, subjects: Any = None, ax: Any = None
) -> FuncAnimation:
    """A film of each place's firing in these trials, against its own mean, on the glass brain.

    ``X`` is trials or their record. ``save("cube.gif")`` writes it, and in a notebook
    ``IPython.display.HTML(film.to_jshtml())`` plays it.
    """
    times, rates = activation_over_time(model, X, n_bins, subjects)
    space, rates = by_place(model, rates)
    changes = rates - rates.mean(axis=1, keepdims=True)
    figure, ax, views = on_glass(model, ax)
    scale = colour_scale(changes, signed=True)
    drawn = [draw_dots(ax, view, space, scale.to_rgba(changes[:, 0])) for view in views]
    colour_bar([ax], scale, "Rate less the place's mean (Hz)", shrink=0.7)

    def show(frame: int) -> list:
        for dots, order in drawn:
            dots.set_facecolor(scale.to_rgba(changes[order, frame]))
        span = f"{times[frame]:.2f} to {times[frame + 1]:.2f} s".replace("-", "−")
        return [ax.set_title(span, size="medium")]

    return FuncAnimation(figure, show, changes.shape[1], interval=200)
