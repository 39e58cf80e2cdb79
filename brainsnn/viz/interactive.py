"""The cube at work, in a 3-D view that turns and has a time slider."""

from __future__ import annotations

from html import escape
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from ..analysis import activation_over_time, by_place, strongest_synapses
from ..fitted import Model, cube_of
from ..io.extras import require
from ..space import talairach
from .canvas import BLUE, GREY, INK, VERMILION
from .glass import axis_labels


def _xyz(points: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip("xyz", points.T.astype(np.float32), strict=True))


def view_cube(model: Model, X: Any, n_bins: int = 20, n: int = 150, subjects: Any = None) -> Any:
    """The mean firing rate at each place over these trials, with a slider through ``n_bins``.

    ``X`` is trials or their record. The inputs and the ``n`` strongest synapses can be switched on
    and off in the legend. It needs the extra "interactive".

    Returns
    -------
    plotly.graph_objects.Figure
        ``write_html(path)`` saves it as a page that works offline.
    """
    go = require("plotly.graph_objects", "interactive", "Interactive views")
    cube, (times, rates) = cube_of(model), activation_over_time(model, X, n_bins, subjects)
    space, rates = by_place(model, rates)
    rates = rates.T.astype(np.float32)
    low, high = float(rates.min()), float(rates.max()) or 1.0
    largest = min(16, 100 / np.cbrt(len(space)))

    def marker(rate: np.ndarray) -> dict[str, Any]:
        return {"color": rate, "size": largest * (0.35 + 0.65 * (rate - low) / (high - low or 1))}

    bar = {"title": {"text": "Firing rate (Hz)", "side": "right"}, "len": 0.6, "thickness": 12}
    scale = {"colorscale": "Viridis", "cmin": low, "cmax": high, "colorbar": bar}
    traces = [
        go.Scatter3d(
            **_xyz(space.positions),
            mode="markers",
            name="neurons",
            marker=marker(rates[0]) | scale | {"line": {"width": 0}, "opacity": 0.9},
            text=[escape(name) for name in space.areas("gyrus")],
            hovertemplate="%{text}<br>%{marker.color:.1f} Hz<extra></extra>",
        ),
        go.Scatter3d(
            **_xyz(cube.positions_),
            mode="markers+text",
            name="inputs",
            marker={"size": 2, "color": INK},
            text=[escape(name, quote=False) for name in cube.inputs_.places.names],
            textfont={"size": 10, "color": INK},
            hoverinfo="text",
        ),
    ]
    synapses = strongest_synapses(model, n)
    for name, sign, colour in (("excitatory", 1, VERMILION), ("inhibitory", -1, BLUE)):
        own = synapses[np.sign(synapses["weight"]) == sign]
        ends = cube.neurons_.positions[own[["pre", "post"]].to_numpy()]
        path = np.pad(ends, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 3)
        line = {"color": colour, "width": 2}
        traces.append(
            go.Scatter3d(**_xyz(path), mode="lines", name=name, line=line, hoverinfo="skip")
        )

    if space.anatomical:
        # Left to plotly, the hull of a lattice would be worked out in the browser, which hangs.
        hull = ConvexHull(talairach().positions)
        faces = dict(zip("ijk", hull.simplices.T, strict=True))
        look = {"color": GREY, "opacity": 0.08, "hoverinfo": "skip", "showlegend": True}
        traces.append(go.Mesh3d(**_xyz(hull.points), **faces, **look, name="brain"))

    names = [f"{a:.3g} to {b:.3g} s" for a, b in pairwise(times)]
    frames = [
        go.Frame(name=str(index), data=[go.Scatter3d(marker=marker(rate))], traces=[0])
        for index, rate in enumerate(rates)
    ]
    jump = {"mode": "immediate", "frame": {"duration": 0, "redraw": True}}
    steps = [
        {"label": name, "method": "animate", "args": [[str(index)], jump]}
        for index, name in enumerate(names)
    ]
    scene = {
        f"{axis}axis": {"title": {"text": label}, "color": GREY}
        for axis, label in zip("xyz", axis_labels(space), strict=True)
    }
    camera = {"eye": {"x": 0.9, "y": -1.7, "z": 1.2}, "center": {"z": -0.2}}
    layout = {
        "template": "plotly_white",
        "height": 700,
        "margin": {"l": 60, "r": 20, "t": 30, "b": 110},
        "legend": {"orientation": "h", "y": 1.02, "itemsizing": "constant"},
        "scene": scene | {"aspectmode": "data", "camera": camera},
        "uirevision": "keep the camera while the slider moves",
        "sliders": [{"steps": steps, "currentvalue": {"prefix": "Time from the event: "}}],
    }
    return go.Figure(traces, layout, frames)
