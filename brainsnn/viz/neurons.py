"""Single neurons in one trial: the signal, the spikes that reach them, potential and spikes."""

from __future__ import annotations

import sys
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any

import brian2 as b2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis import CubeProbe, NeuronTrace, Probe
from ..fitted import Model
from .canvas import BLUE, FAINT, GREY, INK, PALETTE, TIME, VERMILION, WIDTH, legend, panels, plain

HEIGHTS = (1, 1.5, 1.6)
_MOST_TRACES = 16
_MOST_SYNAPSES = 80
_ABOVE = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderpad": 0, "borderaxespad": 0.1}


def probe_of(model: Any, X: Any, options: Mapping[str, Any]) -> Probe:
    """For a public function's arguments. A network's constants may be its caller's variables."""
    if not isinstance(model, b2.Network):
        if X is None:
            raise ValueError("A model needs the trials X to respond to.")
        return CubeProbe(model, X, **options)
    caller = sys._getframe(2)
    seen = {"namespace": ChainMap(dict(caller.f_locals), caller.f_globals)}
    return Probe(model, spikes=X, **seen | dict(options))


def in_best_unit(values: Any) -> tuple[Any, str]:
    """The unit in which values read best, and its name; 1 and "" if they have none."""
    if b2.is_dimensionless(values):
        return 1, ""
    unit = np.abs(b2.Quantity(values)).max().get_best_unit()
    return unit, str(unit)


def _labelled(name: str, unit: str) -> str:
    return f"{plain(name, 16)} ({unit})" if unit else plain(name, 16)


def _draw_potential(ax: Axes, trace: NeuronTrace, key: bool = True) -> None:
    unit, name = in_best_unit(trace.potential)
    entries = {"potential": ax.plot(trace.times, trace.potential / unit, color=BLUE, lw=0.9)[0]}
    if trace.threshold is not None:
        style: dict[str, Any] = {"color": GREY, "lw": 0.8, "ls": "--"}
        entries["threshold"] = ax.plot(trace.times, trace.threshold / unit, **style)[0]
    heights, across = np.full(len(trace.spikes), 0.94), ax.get_xaxis_transform()
    entries["spike"] = ax.plot(trace.spikes, heights, "|", ms=6, color=INK, transform=across)[0]
    ax.margins(x=0, y=0.2)
    ax.set_ylabel(_labelled(trace.variable, name), size="small")
    if key:
        legend(ax, entries, ncols=3, columnspacing=1, handlelength=1.2, **_ABOVE)


def _draw_signals(ax: Axes, trace: NeuronTrace) -> None:
    ax.set_ylabel("Signal", size="small")
    if not trace.signals:
        ax.text(0.5, 0.4, "Only spikes drive it", transform=ax.transAxes, ha="center", color=GREY)
        ax.set_yticks([])
        return
    unit, name = in_best_unit(next(iter(trace.signals.values())))
    end, entries = trace.times[-1] + trace.record.dt, {}
    for colour, (label, values) in zip((INK, *PALETTE[2:]), trace.signals.items(), strict=False):
        times = np.linspace(trace.times[0], end, len(values), endpoint=False)
        entries[label] = ax.plot(times, values / unit, color=colour, lw=0.8)[0]
    ax.set_ylabel(_labelled("Signal", name), size="small")
    legend(ax, entries, ncols=4, **_ABOVE)


def _draw_arrivals(ax: Axes, trace: NeuronTrace) -> None:
    """A row for each of the strongest synapses, by group and then by weight."""
    every = trace.synapses[trace.synapses["weight"] != 0]
    shown = every.sort_values("weight", key=np.abs, kind="stable")
    shown = shown.groupby("group").tail(_MOST_SYNAPSES // max(every["group"].nunique(), 1))
    shown = shown.sort_values(["group", "weight"], ascending=[False, True]).reset_index()
    kinds = {"excites": shown["weight"] > 0, "inhibits": shown["weight"] < 0}
    kinds["arrives"], entries = shown["weight"].isna(), {}
    size = float(np.clip(70 / max(len(shown), 1), 1.5, 6))
    for (name, own), colour in zip(kinds.items(), (VERMILION, BLUE, INK), strict=True):
        if len(times := shown["arrivals"][own]):
            rows = np.repeat(times.index, times.map(len))
            entries[name] = ax.plot(np.hstack(times.tolist()), rows, "|", ms=size, c=colour)[0]
    groups = shown.groupby("group").indices
    ax.set_yticks([rows.mean() for rows in groups.values()], [plain(name, 12) for name in groups])
    for rows in groups.values():
        ax.axhline(rows.max() + 0.5, color=FAINT, lw=0.5)
    ax.set_ylim(-0.6, max(len(shown), 1) - 0.4)
    ax.tick_params(axis="y", length=0)
    some = f"{len(shown)} of its " * (len(shown) < len(every))
    ax.set_title(f"Spikes at {some}{len(every):,} synapses", loc="left", size="small")
    legend(ax, entries, ncols=3, markerscale=6 / size, handletextpad=0, **_ABOVE)


def draw_neuron(axes: Sequence[Axes], trace: NeuronTrace) -> None:
    """On three axes that share their time."""
    _draw_signals(axes[0], trace)
    _draw_arrivals(axes[1], trace)
    _draw_potential(axes[2], trace)
    axes[0].set_title(plain(trace.title, 70), loc="left", size="small", weight="bold")
    axes[2].set_title(f"It fires {len(trace.spikes):,} times", loc="left", size="small")
    axes[2].set(xlim=(trace.times[0], trace.times[-1] + trace.record.dt), xlabel="Time (s)")


def plot_neuron(
    model: Any,
    X: Any = None,
    neuron: int | None = None,
    trial: int = 0,
    constants: Mapping[str, Any] | None = None,
    ax: Any = None,
    **options: Any,
) -> Figure:
    """The signal, the spikes that reach a neuron, and its potential and spikes: three axes.

    Parameters
    ----------
    model, X, options
        As in `explore`.
    neuron : int, optional
        By default the first.
    trial : int
    constants : dict, optional
        Other values for constants, such as ``{"tau": 10 * ms}``.
    """
    probe = probe_of(model, X, options)
    (trace,) = probe.traces([probe.neurons[0] if neuron is None else neuron], trial, constants)
    figure, axes = panels(ax, (WIDTH, 5), 3, sharex=True, height_ratios=HEIGHTS)
    draw_neuron(axes, trace)
    return figure


def plot_membrane(
    model: Model,
    X: Any,
    neurons: Sequence[int] | None = None,
    trial: int = 0,
    subject: Any = None,
    ax: Any = None,
) -> Figure:
    """The potential ``v`` as the threshold meets it in each step, with spikes: one axes a neuron.

    ``neurons`` are numbered as in a record; by default three, which fire from rarely to often.
    """
    probe = CubeProbe(model, X, subject)
    chosen = probe.typical(trial) if neurons is None else np.atleast_1d(neurons).tolist()
    if len(chosen) > _MOST_TRACES:
        raise ValueError(f"At most {_MOST_TRACES} neurons fit in a figure, not {len(chosen)}.")
    traces = probe.traces(chosen, trial)
    figure, axes = panels(ax, (WIDTH, 0.9 + 1.2 * len(chosen)), len(chosen), sharex=True)
    for ax, trace in zip(axes, traces, strict=True):
        _draw_potential(ax, trace, key=ax is axes[0])
        ax.set_title(plain(trace.title, 70), loc="left", size="small")
    axes[-1].set_xlabel(TIME)
    return figure
