"""A cube's inputs on the page, for figures that join them with lines."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from ..fitted import Model, view_of
from ..space import canonical_names, scalp_positions
from ..space.electrodes import HEAD_CENTRE
from .canvas import FAINT, GREY, channel_label

_MOST_NAMED = 140


def _flattened(positions: np.ndarray) -> np.ndarray:
    """Points as on a map of the scalp, with the angle from the vertex as their radius up to 1."""
    x, y, z = (positions - HEAD_CENTRE).T
    y = 0.8 * y  # a brain is longer than it is wide
    radius, angle = np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)
    return (radius / max(radius.max(), np.pi / 2) * np.array([np.cos(angle), np.sin(angle)])).T


def draw_places(ax: Axes, names: Sequence[str], model: Model | None) -> np.ndarray:
    """Name the places as on the scalp, or on a circle if they have none. Returns (n_places, 2)."""
    cube = None if model is None else view_of(model).cube
    labels = list(names) if len(names) <= _MOST_NAMED else []
    size = "xx-small" if len(names) > 40 else "x-small"
    if cube is not None and cube.layout_.sites.anatomical:
        # The thesis's table puts some electrodes almost on top of each other.
        standard = all(canonical_names(list(names)))
        points, limit = _flattened(scalp_positions(names) if standard else cube.positions_), 1.25
        around = np.linspace(0, 2 * np.pi, 100)
        ax.plot(1.12 * np.cos(around), 1.12 * np.sin(around), color=FAINT)
        ax.plot([-0.1, 0, 0.1], [1.116, 1.22, 1.116], color=FAINT)
        for text, x in (("L", -1), ("R", 1)):
            ax.text(x, 1, text, ha="center")
        box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": GREY, "lw": 0.4}
        for name, (x, y) in zip(labels, points, strict=False):
            ax.text(x, y, channel_label(name), size=size, ha="center", va="center", bbox=box)
    else:
        angles = np.pi / 2 - 2 * np.pi * np.arange(len(names)) / len(names)
        points, limit = np.column_stack([np.cos(angles), np.sin(angles)]), 1.5
        for name, (x, y), angle in zip(labels, points, np.degrees(angles), strict=False):
            turn = {"rotation": angle + 180 * (x < 0), "rotation_mode": "anchor", "va": "center"}
            side = "right" if x < 0 else "left"
            ax.text(1.05 * x, 1.05 * y, channel_label(name, 16), size=size, ha=side, **turn)
    ax.plot(*points.T, "o", ms=3, color=GREY)
    ax.set(xlim=(-limit, limit), ylim=(-limit, limit), aspect="equal")
    ax.set_axis_off()
    return points
