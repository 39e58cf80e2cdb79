"""Explore membrane dynamics in a notebook: pick a trial and a neuron, and turn the constants."""

from __future__ import annotations

from html import escape
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..analysis import CubeProbe, NeuronTrace, Probe
from ..io.extras import require
from .canvas import FAINT, GREY, INK, VERMILION, panels
from .glass import View, draw_views
from .neurons import HEIGHTS, draw_neuron, in_best_unit, probe_of

_MOST_ROWS = 300  # neurons in the raster
_STEPS = 200  # of a slider


class Explorer:
    """What `explore` returns. A notebook shows it, and Python can drive it too.

    Attributes
    ----------
    trial, neuron : ipywidgets
    sliders : dict
        One for each constant, in the unit of its label.
    trace : NeuronTrace
        What is shown.
    figure : matplotlib.figure.Figure
    """

    def __init__(self, probe: Probe) -> None:
        widgets = require("ipywidgets", "explorer", "Explorers")
        backend = require("ipympl.backend_nbagg", "explorer", "Explorers")
        self.probe, self._paused = probe, False
        first, last = probe.neurons[0], probe.neurons[-1]
        self.trial = widgets.BoundedIntText(0, max=probe.n_trials - 1, description="Trial")
        self.neuron = widgets.BoundedIntText(first, min=first, max=last, description="Neuron")
        self._initial = probe.constants
        self._units = {name: in_best_unit(value) for name, value in self._initial.items()}
        self.sliders = {name: self._slider(widgets, name) for name in self._initial}
        self._resting = {name: slider.value for name, slider in self.sliders.items()}
        reset, self._status = widgets.Button(description="Reset"), widgets.HTML()
        self._make_figure()
        canvas = backend.Canvas(self.figure)
        backend.FigureManager(canvas, 0)
        canvas.header_visible = canvas.footer_visible = False
        canvas.mpl_connect("button_press_event", self._clicked)
        reset.on_click(lambda _: self.reset())
        for control in (self.trial, self.neuron, *self.sliders.values()):
            control.observe(lambda _: self._refresh(), "value")
        controls = widgets.Box(
            [self.trial, self.neuron, reset, *self.sliders.values()], layout={"flex_flow": "wrap"}
        )
        self.widget = widgets.VBox([controls, self._status, canvas])
        self._show()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget._repr_mimebundle_(**options)

    def _slider(self, widgets: Any, name: str) -> Any:
        value, (unit, unit_name) = self._initial[name], self._units[name]
        label = f"{name} ({unit_name})" if unit_name else name
        look = {"description": label, "continuous_update": False, "layout": {"width": "330px"}}
        look["style"] = {"description_width": "120px"}
        if isinstance(value, int | np.integer):
            return widgets.IntSlider(value, min(0, 3 * value), max(3, 3 * value), **look)
        value = float(value / unit)
        # A time constant must not reach 0, and a resting potential is of use only near its value.
        low, high = sorted(value * np.array([0.05, 3] if value > 0 else [0.5, 1.5]))
        low, high = (low, high) if value else (-1, 1)
        step = (high - low) / _STEPS
        return widgets.FloatSlider(
            value, min=low, max=high, step=step, readout_format=".3g", **look
        )

    def _make_figure(self) -> None:
        probe = self.probe
        heights = [2.1] * isinstance(probe, CubeProbe) + [1.5, *HEIGHTS]
        # A layout engine would take longer than the drawing.
        grid = {"left": 0.11, "right": 0.98, "top": 0.97, "bottom": 0.06, "hspace": 0.3}
        figure = Figure((7.8, 1.05 * sum(heights)))
        axes = figure.subplots(len(heights), height_ratios=heights, gridspec_kw=grid)
        self.figure, axes = panels(axes, (0, 0), len(heights))
        self._raster, self._axes = axes[-4], axes[-3:]
        for ax in axes[-4:-1]:
            ax.sharex(axes[-1])
        self._brain, self._views = axes[0], list[View]()
        if isinstance(probe, CubeProbe):
            self._places = probe.cube.neurons_.positions
            self._views = draw_views(self._brain, probe.cube.layout_.sites)
            sites = np.unique(self._places, axis=0)
            size = min(3, 90 / np.sqrt(len(sites)))
            self._brain.plot(*self._on_page(sites).T, "o", ms=size, mew=0, color=GREY, alpha=0.5)
            (self._marker,) = self._brain.plot([], [], "o", ms=7, color=VERMILION, mec="white")

    def _on_page(self, places: np.ndarray) -> np.ndarray:
        return np.vstack([view.project(places[view.shows(places)]) for view in self._views])

    @property
    def constants(self) -> dict[str, Any]:
        """Those whose sliders were moved, as `plot_neuron` and ``cube__constants`` take them."""
        return {
            name: slider.value * self._units[name][0]
            for name, slider in self.sliders.items()
            if slider.value != self._resting[name]
        }

    def reset(self) -> None:
        """Put all sliders back."""
        self._paused = True
        for name, slider in self.sliders.items():
            slider.value = self._resting[name]
        self._paused = False
        self._refresh()

    def _refresh(self) -> None:
        if self._paused:
            return
        try:
            self._show()
        except (ValueError, ArithmeticError) as error:  # a widget would only log it
            self._status.value = f"<b>{escape(str(error))}</b>"

    def _show(self) -> None:
        trial = self.trial.value
        (self.trace,) = self.probe.traces([self.neuron.value], trial, self.constants)
        for ax in (self._raster, *self._axes):
            ax.clear()
            ax.tick_params(labelsize="small", labelbottom=ax is self._axes[-1])
        self._draw_raster(self.trace)
        draw_neuron(self._axes, self.trace)
        hint, labels = "Click the raster to pick a neuron.", None
        if isinstance(self.probe, CubeProbe):
            index = self.probe.neurons.index(self.trace.neuron)
            self._marker.set_data(*self._on_page(self._places[[index]]).T)
            hint = "Click the raster or the brain to pick a neuron; again for the next."
            labels = getattr(self.probe.trials, "y", None)
        label = "" if labels is None else f"The trial is “{escape(str(labels[trial]))}”. "
        self._status.value = label + hint
        self.figure.canvas.draw_idle()

    def _draw_raster(self, trace: NeuronTrace) -> None:
        ax, neurons = self._raster, self.probe.neurons
        self._rows = np.array(neurons[:: -(-len(neurons) // _MOST_ROWS)])
        steps, fired = trace.record.events(0)
        fired = fired.astype(int) + neurons[0]
        shown = np.isin(fired, self._rows)
        ax.axhline(trace.neuron, color=FAINT, lw=3)
        ax.plot(trace.times[steps[shown]], fired[shown], "s", ms=0.9, mew=0, color=INK)
        ax.plot(trace.spikes, np.full(len(trace.spikes), trace.neuron), "|", color=VERMILION)
        some = f", of which {len(self._rows)} are drawn" * (len(self._rows) < len(neurons))
        title = f"{len(steps):,} spikes of {len(neurons):,} neurons{some}"
        ax.set_title(title, loc="left", size="small")
        ax.set_ylim(neurons[0] - 0.5, neurons[-1] + 0.5)
        ax.set_ylabel("Neuron", size="small")

    def _clicked(self, event: Any) -> None:
        if self.figure.canvas.widgetlock.locked():  # the click zooms or pans
            return
        if event.inaxes is self._raster:
            self.neuron.value = int(self._rows[np.abs(self._rows - event.ydata).argmin()])
        elif self._views and event.inaxes is self._brain:
            at, distances = (event.xdata, event.ydata), np.full(len(self._places), np.inf)
            for view in self._views:
                own = np.linalg.norm(view.project(self._places) - at, axis=1)
                distances = np.where(
                    view.shows(self._places), np.minimum(distances, own), distances
                )
            there = self.probe.neurons[0] + np.flatnonzero(distances <= distances.min() + 1)
            later = there[there > self.neuron.value] if self.neuron.value in there else []
            self.neuron.value = int(later[0] if len(later) else there[0])


def explore(model: Any, X: Any = None, **options: Any) -> Explorer:
    """Look inside a fitted model or any Brian2 network, in a notebook. Neither is changed.

    Pick a trial, and a neuron on the brain or in the raster. The signal, the spikes that reach the
    neuron, its potential and threshold, and its own spikes share one time axis. A slider for each
    constant reruns the trial, with no compiling. It needs the extra "explorer".

    Parameters
    ----------
    model : fitted model, cube or brian2.Network
    X : trials, optional
        For a network, the spikes (n_trials, n_inputs, n_steps) of its ``source``.
    **options
        For a model, ``subject``. For a network, ``duration`` or ``source``, and ``group`` and
        ``namespace``: see `Probe`.
    """
    return Explorer(probe_of(model, X, options))
