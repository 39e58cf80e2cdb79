"""One trial in time: its encoding, and the cube's raster."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.activation import all_areas
from ..encoding import Encoder, Places
from ..engine import SpikeRecord
from ..fitted import Model, cube_of, view_of
from ..trials import as_trials
from .canvas import (
    BLUE,
    FAINT,
    GREY,
    INK,
    PALETTE,
    TIME,
    VERMILION,
    WIDTH,
    channel_label,
    legend,
    panels,
    plain,
)

_SIDES = {"left": BLUE, "midline": GREY, "right": VERMILION}


def one_trial(X: Any, trial: int) -> Any:
    """That trial alone, of trials, encoded spikes or a record."""
    X = X if isinstance(X, SpikeRecord | np.ndarray) else as_trials(X)
    if not -len(X) <= trial < len(X):
        raise ValueError(f"There is no trial {trial} among these {len(X)}.")
    return X[[trial]]


def area_order(name: str) -> tuple[int, str]:
    """A key that sorts areas by side, left first, and those of no side last."""
    side = name.partition(" ")[0]
    return list(_SIDES).index(side) if side in _SIDES else len(_SIDES), name


def plot_raster(
    model: Model,
    X: Any,
    trial: int = 0,
    level: str = "lobe",
    subject: Any = None,
    per_area: int = 30,
    ax: Any = None,
) -> Figure:
    """The spikes of one trial, in a band for each area at an atlas ``level``.

    ``X`` is trials or their record. Each band shows an even sample of at most ``per_area`` neurons,
    and the area's number of neurons stands beside it. Of a `BandCube`, ON neurons lie above OFF.
    """
    if per_area < 1:
        raise ValueError(f"per_area must be at least 1, not {per_area!r}.")
    record = next(view_of(model).records(one_trial(X, trial), subject))
    site = cube_of(model).layout_.site_of_neuron
    areas = sorted(all_areas(model, level), key=lambda area: area_order(area.name))
    figure, (ax,) = panels(ax, (WIDTH, min(1.2 + 0.3 * len(areas), 14)))
    steps, neurons = record.events(0)
    times, sizes = view_of(model).tmin + steps * record.dt, []
    sided = any(area.side in _SIDES for area in areas)
    for row, area in enumerate(areas):
        members = np.flatnonzero(np.isin(site, area.members))
        n_shown = min(per_area, len(members))
        heights = np.full(len(site), np.nan)
        places = np.arange(n_shown)
        heights[members[places * len(members) // n_shown]] = (
            row - 0.44 + 0.88 * (places + 0.5) / n_shown
        )
        shown = np.isfinite(heights[neurons])
        colour = _SIDES.get(area.side, INK if sided else PALETTE[row % 2])
        ax.plot(
            times[shown], heights[neurons[shown]], "s", ms=0.9, mew=0, color=colour, rasterized=True
        )
        ax.axhline(row + 0.5, color=FAINT, lw=0.5)
        sizes.append(f"{len(members):,}")
    ax.set_yticks(range(len(areas)), [plain(area.name) for area in areas])
    ax.set(xlabel=TIME, ylim=(len(areas) - 0.5, -0.5))
    ax.set_xlim(view_of(model).tmin, view_of(model).tmin + record.n_steps * record.dt)
    counts = ax.secondary_yaxis("right")
    counts.set_yticks(range(len(areas)), sizes)
    counts.set_ylabel(f"Neurons (up to {per_area} are drawn)", size="small", color=GREY)
    counts.tick_params(length=0, labelsize="x-small", colors=GREY)
    counts.spines[:].set_visible(False)
    return figure


def _spike_rows(ax: Axes, times: np.ndarray, spikes: np.ndarray) -> None:
    for sign, colour in ((1, VERMILION), (-1, BLUE)):
        ax.vlines(times[spikes == sign], 0, sign, color=colour, lw=0.8)
    ax.set(ylim=(-1.2, 1.2), ylabel="Spikes")
    ax.set_yticks([-1, 1], ["−1", "+1"])


def plot_encoding(
    model: Model | Encoder,
    X: Any,
    channel: str | int = 0,
    trial: int = 0,
    band: int = 0,
    subject: Any = None,
    ax: Any = None,
) -> Figure:
    """A signal with what its spikes reconstruct, and below it the spikes: two axes.

    ``model`` is a fitted model or encoder. ``channel`` is a place of its inputs, by name or number.
    """
    trials = as_trials(one_trial(X, trial))
    if isinstance(model, Encoder):
        names = trials.ch_names or [f"channel {i}" for i in range(trials.shape[1])]
        spikes, tmin = model.transform(trials.X), trials.tmin
        inputs = model.inputs(Places(names), spikes.shape[1])
        duration, timed = trials.shape[2] / (trials.sfreq or 1), bool(trials.sfreq)
        trace_of = partial(model.trace, trials.X[0])
    elif (view := view_of(model)).trace is not None:
        spikes, tmin, inputs = next(view.encoded(trials, subject)), view.tmin, view.cube.inputs_
        duration, timed = spikes.shape[2] * view.cube.blueprint_.dt, True
        trace_of = partial(view.trace, trials, subject=subject)
    else:
        raise TypeError(f"Expected a fitted model or an encoder of signals, not {model!r}.")
    place = inputs.places.index(channel)
    if not len(lines := np.flatnonzero((inputs.place == place) & (inputs.band == band))):
        raise ValueError(f"band must be from 0 to {inputs.n_bands - 1}, not {band!r}.")
    trace, train = trace_of(lines[0]), spikes[0, lines[0]]
    title = ", ".join(filter(None, [channel_label(inputs.places.names[place], 32), trace.note]))
    times = np.linspace(tmin, tmin + duration, len(trace.signal), endpoint=False)

    figure, (top, bottom) = panels(ax, (WIDTH, 3.2), 2, sharex=True, height_ratios=[3, 1])
    entries = {"signal": top.plot(times, trace.signal, color=INK, lw=0.9)[0]}
    if trace.reconstruction is not None:
        style = {"where": "mid", "color": PALETTE[2], "lw": 1}
        entries["reconstruction"] = top.step(times, trace.reconstruction, **style)[0]
    legend(top, entries, loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderpad=0)
    top.set_title(title, size="medium")
    top.set_ylabel(f"Amplitude\n({trace.unit})")
    _spike_rows(bottom, np.linspace(tmin, tmin + duration, len(train), endpoint=False), train)
    bottom.set(xlabel=TIME if timed else "Sample", xlim=(tmin, tmin + duration))
    return figure
