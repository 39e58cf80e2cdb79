"""Outlines of the brain, traced from the bundled atlas, on which places are drawn."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.path import Path
from scipy.ndimage import binary_fill_holes, gaussian_filter

from ..space import Space, talairach
from .canvas import GREY, INK

# For each view, the directions on the page of right and up, and that towards the viewer.
_FRAMES = {
    "left": np.array([[0, -1, 0], [0, 0, 1], [-1, 0, 0]]),
    "top": np.eye(3),
    "right": np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
}
_CAPTIONS = {"left": "Left hemisphere", "top": "From above", "right": "Right hemisphere"}
_PLAIN_CAPTIONS = {"left": "Low x, from the side", "right": "High x, from the side"}
_LOBES = ("frontal lobe", "temporal lobe", "occipital lobe")  # the parietal lobe lies between them
_PIXEL = 4.0  # mm
_MARGIN = 16  # pixels


@cache
def _traced(view: str) -> tuple[np.ndarray, list[np.ndarray]]:
    """The brain's outline in mm on the page, and the borders of the lobes that face the viewer."""
    space = talairach(_PIXEL)
    points = space.positions @ _FRAMES[view].T
    corner = points[:, :2].min(axis=0) - _MARGIN * _PIXEL
    column, row = np.rint((points[:, :2] - corner) / _PIXEL).astype(int).T
    lobe = np.select([space.labels["lobe"] == name for name in _LOBES], [1, 2, 3], 4)
    seen = np.zeros((row.max() + _MARGIN, column.max() + _MARGIN), int)
    labelled = np.flatnonzero(space.labels["lobe"] != "")
    nearest_last = labelled[np.argsort(points[labelled, 2])]
    seen[row[nearest_last], column[nearest_last]] = lobe[nearest_last]

    def border(mask: np.ndarray, level: float = 0.5, blur: float = 1.2) -> np.ndarray:
        height = gaussian_filter(binary_fill_holes(mask).astype(float), blur) - level
        lines: Any = contour_generator(z=height).lines(0)
        return corner + _PIXEL * max(lines, key=len, default=np.zeros((0, 2)))

    # The atlas is cut off at its bounding box, and blurring rounds those corners.
    blur = 4.0 if view == "top" else 1.8
    outline, inner = border(seen > 0, 0.36, blur), border(seen > 0, 0.75)
    borders = [border(seen == number) for number in (1, 2, 3)]
    # A lobe's outer edge would only double the outline.
    borders = [np.where(Path(inner).contains_points(b)[:, None], b, np.nan) for b in borders]
    if view == "top":
        borders.append(np.array([[0, inner[:, 1].min()], [0, inner[:, 1].max()]]))
    return outline, borders


@dataclass(frozen=True, eq=False)
class View:
    """One picture of a cube on the page: from the "left", the "top" or the "right".

    ``space`` is None for a brain. Otherwise it has no anatomy, and a box around it stands in.
    """

    name: str
    space: Space | None
    shift: np.ndarray

    @staticmethod
    def of(name: str, space: Space | None, x: float = 0.0) -> View:
        """The view with its middle at (x, 0) on the page."""
        boxed = space if space is not None and space.frame == "none" else None
        outline = View(name, boxed, np.zeros(2)).outline
        return View(name, boxed, (x, 0) - (outline.min(axis=0) + outline.max(axis=0)) / 2)

    @property
    def outline(self) -> np.ndarray:
        """A closed line on the page, (n, 2)."""
        if self.space is None:
            return _traced(self.name)[0] + self.shift
        points, margin = self.project(self.space.positions), self.space.spacing
        (left, low), (right, high) = points.min(axis=0) - margin, points.max(axis=0) + margin
        return np.array([(left, low), (right, low), (right, high), (left, high), (left, low)])

    def project(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 3) on the page, (..., 2)."""
        return points @ _FRAMES[self.name][:2].T + self.shift

    def nearness(self, points: np.ndarray) -> np.ndarray:
        """How far points lie towards the viewer."""
        return points @ _FRAMES[self.name][2]

    def shows(self, points: np.ndarray) -> np.ndarray:
        """Which points belong in this view: from the side, those of the nearer half."""
        middle = 0 if self.space is None else self.nearness(self.space.positions).mean()
        return (self.nearness(points) >= middle - 1e-6) | (self.name == "top")

    def draw(self, ax: Axes) -> None:
        """The outline, the lobes, and the marks for left and right or for the front."""
        outline = self.outline
        ax.add_collection(PolyCollection([outline], fc="#F7F7F7", ec=GREY, lw=0.8, zorder=0))
        if self.space is not None:
            return
        borders = [border + self.shift for border in _traced(self.name)[1]]
        ax.add_collection(LineCollection(borders, colors="#C8C8C8", lw=0.6, zorder=0.5))
        (left, _), (right, top) = outline.min(axis=0), outline.max(axis=0)
        marks = {"top": [("L", left, "left"), ("R", right, "right")]}
        marks |= {"left": [("front", left, "left")], "right": [("front", right, "right")]}
        for text, x, side in marks[self.name]:
            ax.text(x, top, text, ha=side, va="top", size="small", color=INK)


def axis_labels(space: Space) -> list[str]:
    """The names of x, y and z in a 3-D view."""
    if space.frame == "none":
        return ["x (mm)", "y (mm)", "z (mm)"]
    return ["x, left to right (mm)", "y, back to front (mm)", "z (mm)"]


def draw_views(ax: Axes, space: Space) -> list[View]:
    """Three views side by side at one scale, with captions and, for a brain, a scale bar."""
    sizes = np.array([np.ptp(View.of(name, space).outline, axis=0) for name in _FRAMES])
    widths, half_height = 1.08 * sizes[:, 0], 0.54 * sizes[:, 1].max()
    views = [
        View.of(name, space, x)
        for name, x in zip(_FRAMES, widths.cumsum() - widths / 2, strict=True)
    ]
    captions = _CAPTIONS | (_PLAIN_CAPTIONS if space.frame == "none" else {})
    for view in views:
        view.draw(ax)
        middle = (view.outline[:, 0].min() + view.outline[:, 0].max()) / 2
        ax.text(middle, -half_height, captions[view.name], ha="center", va="top", size="small")
    if space.frame != "none":
        ax.plot([8, 58], [-0.7 * half_height] * 2, color=INK, lw=1.2)
        ax.text(33, -0.73 * half_height, "50 mm", ha="center", va="top", size="x-small")
    ax.set(xlim=(0, widths.sum()), ylim=(-1.15 * half_height, half_height), aspect="equal")
    ax.set_axis_off()
    return views
