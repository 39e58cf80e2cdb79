"""nilearn's glass brain, on which places are drawn; for a space with no anatomy, a box."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from scipy.spatial import ConvexHull

from ..space import Space
from ..space.frames import mni_to_talairach, talairach_to_mni
from .canvas import GREY, INK

# For each view, the directions on the page of right and up, and that towards the viewer.
_FRAMES = {
    "left": np.array([[0, -1, 0], [0, 0, 1], [-1, 0, 0]]),
    "top": np.eye(3),
    "right": np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
}
_CAPTIONS = {"left": "Left hemisphere", "top": "From above", "right": "Right hemisphere"}
_PLAIN_CAPTIONS = {"left": "Low x, from the side", "right": "High x, from the side"}
_FINE = 3  # curves become lines at this many times their size in mm


@cache
def _strokes(view: str) -> tuple[list[np.ndarray], np.ndarray]:
    """The glass brain's lines on the page, in MNI mm, and the width of each."""
    from nilearn.plotting.glass_brain import plot_brain_schematics

    ax = Figure().add_subplot(facecolor="white")
    plot_brain_schematics(ax, "z" if view == "top" else "x")
    mirror, lines, widths = (-1 if view == "left" else 1, 1), [], []
    for patch in ax.patches:
        to_mm = (patch.get_transform() - ax.transData) + Affine2D().scale(_FINE)
        for line in patch.get_path().to_polygons(to_mm, closed_only=False):
            lines.append(np.asarray(line) * mirror / _FINE)
            widths.append(patch.get_linewidth())
    return lines, np.array(widths)


@cache
def _hull(view: str) -> np.ndarray:
    points = np.concatenate(_strokes(view)[0])
    corners = ConvexHull(points).vertices
    return points[np.r_[corners, corners[0]]]


def glass_in_3d(view: str, at: float) -> list[np.ndarray]:
    """The lines of a view in Talairach mm, on a plane ``at`` so many mm towards the viewer."""
    flat = (np.c_[line, np.full(len(line), at)] for line in _strokes(view)[0])
    return [mni_to_talairach(line @ _FRAMES[view]) for line in flat]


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
        """A closed line around it on the page, (n, 2)."""
        if self.space is None:
            return _hull(self.name) + self.shift
        points, margin = self.project(self.space.positions), self.space.spacing
        (left, low), (right, high) = points.min(axis=0) - margin, points.max(axis=0) + margin
        return np.array([(left, low), (right, low), (right, high), (left, high), (left, low)])

    def project(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 3) on the page, (..., 2). Those in a brain are in Talairach mm."""
        points = talairach_to_mni(points) if self.space is None else points
        return points @ _FRAMES[self.name][:2].T + self.shift

    def nearness(self, points: np.ndarray) -> np.ndarray:
        """How far points lie towards the viewer."""
        return points @ _FRAMES[self.name][2]

    def shows(self, points: np.ndarray) -> np.ndarray:
        """Which points belong in this view: from the side, those of the nearer half."""
        middle = 0 if self.space is None else self.nearness(self.space.positions).mean()
        return (self.nearness(points) >= middle - 1e-6) | (self.name == "top")

    def draw(self, ax: Axes) -> None:
        """The brain with marks for left and right or for the front, or else the box."""
        outline = self.outline
        if self.space is not None:
            ax.add_collection(PolyCollection([outline], fc="#F7F7F7", ec=GREY, lw=0.8, zorder=0))
            return
        lines, widths = _strokes(self.name)
        moved, shades = [line + self.shift for line in lines], widths / widths.max()
        colours = np.where(shades > 0.9, GREY, "#C4C4C4")
        ax.add_collection(LineCollection(moved, colors=colours, lw=0.35 + 0.6 * shades, zorder=0))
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
    widths, half_height = 1.14 * sizes[:, 0], 0.54 * sizes[:, 1].max()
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
        ax.plot([8, 58], [-0.66 * half_height] * 2, color=INK, lw=1.2)
        ax.text(33, -0.69 * half_height, "50 mm", ha="center", va="top", size="x-small")
    ax.set(xlim=(0, widths.sum()), ylim=(-1.15 * half_height, half_height), aspect="equal")
    ax.set_axis_off()
    return views
