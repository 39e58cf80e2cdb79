"""Firing rates by area and time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..checks import check_kind
from ..estimators import NeuCubeClassifier
from ..rules import Activity
from ..rules.regions import REACH
from .canvas import TIME, WIDTH, colour_bar, colour_scale, panels, plain
from .spikes import area_order

_MOST_PANELS = 24
_COLUMNS = 4


def _activity(source: Activity | NeuCubeClassifier) -> Activity:
    check_kind(source, Activity | NeuCubeClassifier, "Expected a fitted classifier or an Activity")
    return source if isinstance(source, Activity) else source.activity()


def _heat_maps(
    activity: Activity,
    rates: Mapping[Any, np.ndarray],
    level: str,
    reach: float | None,
    label: str,
    signed: bool,
    ax: Any,
) -> Figure:
    """A panel of areas by time for each of ``rates``, (n_sites, n_bins), on one colour scale."""
    if len(rates) > _MOST_PANELS:
        raise ValueError(f"At most {_MOST_PANELS} panels fit in a figure, not {len(rates)}.")
    areas = sorted(activity.anatomy.areas(level, reach), key=lambda area: area_order(area.name))
    tables = activity.anatomy.means(areas) @ np.array(list(rates.values()))
    columns = max(n for n in range(1, _COLUMNS + 1) if n <= len(rates))
    rows = -(-len(rates) // columns)
    height = max(0.6 + rows * (0.5 + 0.18 * len(areas)), 3)  # room for the colour bar's label
    size = (min(WIDTH, 3.2 + 2 * columns), min(height, 30))
    if ax is None or isinstance(ax, Figure):
        figure, axes = panels(ax, size, rows, columns)
        for spare in axes[len(rates) :]:
            spare.remove()
        axes = axes[: len(rates)]
    else:
        figure, axes = panels(ax, size, len(rates))
    scale = colour_scale(tables, signed)
    sides = np.array([area.side for area in areas])
    for index, (ax, name, table) in enumerate(zip(axes, rates, tables, strict=True)):
        bounds = np.arange(len(areas) + 1) - 0.5
        ax.pcolormesh(
            activity.times, bounds, table, cmap=scale.cmap, norm=scale.norm, rasterized=True
        )
        for row in np.flatnonzero(sides[1:] != sides[:-1]):
            ax.axhline(row + 0.5, color="white", lw=2)
        names = [plain(area.name) for area in areas] if index % columns == 0 else []
        ax.set_yticks(range(len(names)), names)
        ax.set_ylim(bounds[-1], bounds[0])
        ax.set_title(plain(name, 60 // columns), size="medium")
        ax.set_xlabel(TIME if columns < 3 else "Time (s)")
        ax.spines[:].set_visible(False)
    colour_bar(axes, scale, label)
    return figure


def plot_rates(
    activity: Activity | NeuCubeClassifier,
    level: str = "lobe",
    contrast: bool = False,
    reach: float | None = REACH,
    ax: Any = None,
) -> Figure:
    """The mean rate by area and time bin, with one axes for each class.

    ``activity`` is a fitted classifier or an `Activity`. With ``contrast``, the mean over the
    classes is taken off, which shows how they differ. ``reach`` is as in `area_rules`.
    """
    classes = _activity(activity).per_class()
    rates = classes.rates - contrast * classes.rates.mean(axis=0)
    label = "Rate less the mean of the classes (Hz)" if contrast else "Firing rate (Hz)"
    named = dict(zip(classes.labels.tolist(), rates, strict=True))
    return _heat_maps(classes, named, level, reach, label, contrast, ax)


def plot_rate_change(
    before: Activity | NeuCubeClassifier,
    after: Activity | NeuCubeClassifier,
    level: str = "lobe",
    reach: float | None = REACH,
    ax: Any = None,
) -> Figure:
    """The change in the mean stored rate by area and time bin, between two stages of one model."""
    before, after = _activity(before), _activity(after)
    if before.anatomy.sites != after.anatomy.sites or not np.array_equal(before.times, after.times):
        raise ValueError("Both stages must come from one cube, with the same time bins.")
    change = {"": after.overall() - before.overall()}
    return _heat_maps(after, change, level, reach, "Change in firing rate (Hz)", True, ax)
