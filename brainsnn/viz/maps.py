"""Where, when and in which band a class differs from the others."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from scipy.ndimage import uniform_filter

from ..checks import check_kind
from ..encoding.inputs import band_name
from ..sources import Maps
from ..space import talairach
from .activity import draw_bands
from .canvas import INK, TIME, VERMILION, WIDTH, colour_bar, colour_scale, panels, plain
from .glass import draw_views

_PIXEL = 9.0  # mm, a little over the distance between sources
_FADING = (0.55, 0.85)  # of the greatest value: from unseen to opaque
_AROUND = 3  # bands and bins that are averaged, so that no single noisy cell is chosen


def _draw_projection(ax: Axes, sources: np.ndarray, values: np.ndarray, scale: Any) -> None:
    """The value of greatest size along each line of sight."""
    for view in draw_views(ax, talairach()):
        order = np.argsort(np.abs(values))
        order = order[view.shows(sources[order])]
        corner = view.outline.min(axis=0)
        column, row = ((view.project(sources[order]) - corner) // _PIXEL).clip(min=0).astype(int).T
        image = np.zeros((row.max() + 2, column.max() + 2))
        image[row, column] = values[order]
        colours = scale.to_rgba(image)
        colours[..., 3] = np.interp(np.abs(image) / (np.abs(values).max() or 1), _FADING, (0, 1))
        (left, low), (right, high) = corner, corner + _PIXEL * np.array(image.shape[::-1])
        limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
        look: dict[str, Any] = {"origin": "lower", "interpolation": "bicubic", "zorder": -1}
        drawn = ax.imshow(colours, extent=(left, right, low, high), **look)
        drawn.set_clip_path(Path(view.outline), ax.transData)
        ax.set(**limits)


def _within(middles: np.ndarray, span: Any, name: str) -> np.ndarray:
    if not len(own := np.flatnonzero((span[0] <= middles) & (middles <= span[1]))):
        raise ValueError(f"{name} must overlap {middles[0]:.3g} to {middles[-1]:.3g}, not {span}.")
    return own


def _strongest(maps: Maps, table: np.ndarray, band: Any, time: Any) -> tuple[np.ndarray, ...]:
    """The bands and bins to draw of (n_bands, n_sources, n_bins): those given, else the best."""
    bands, bins = np.arange(len(table)), np.arange(table.shape[2])
    if band is not None:
        bands = _within(maps.bands.mean(axis=1), band, "band")
        table = table[bands].mean(axis=0, keepdims=True)
    if time is not None:
        bins = _within((maps.times[1:] + maps.times[:-1]) / 2, time, "time")
        table = table[..., bins].mean(axis=2, keepdims=True)
    smooth = uniform_filter(table, (_AROUND, 1, _AROUND), mode="constant")
    row, _, column = np.unravel_index(np.abs(smooth).argmax(), smooth.shape)
    bands = bands if band is not None else bands[np.abs(bands - row) <= _AROUND // 2]
    return bands, bins if time is not None else bins[np.abs(bins - column) <= _AROUND // 2]


def _source_name(maps: Maps, label: Any, kinds: list[str], bins: np.ndarray) -> str:
    rows = maps.peaks[(maps.peaks["class"] == label) & maps.peaks["kind"].isin(kinds)]
    areas = rows.loc[rows["start"].isin(maps.times[bins]), "area"].value_counts()
    if areas.iloc[0] <= areas.sum() / 2:
        return ""
    return (
        ", from the eyes and not the brain" if areas.index[0] == "eyes" else f", {areas.index[0]}"
    )


def plot_differences(
    maps: Maps,
    label: Any = None,
    kind: str = "power",
    band: tuple[float, float] | None = None,
    time: tuple[float, float] | None = None,
    ax: Any = None,
) -> Figure:
    """A class's map on the glass brain, and its course at the strongest source: two axes.

    Parameters
    ----------
    maps : Maps
        From a classifier's ``maps``.
    label : one of its classes, optional
        By default the first.
    kind : {"power", "change", "wave"}
        Power against the other classes or against the time before the event, or the waveform.
    band, time : (float, float), optional
        What the brain shows, in Hz and in seconds. By default, three bands and three bins around
        the greatest difference. The title names a source if most of those cells agree on one.
    """
    check_kind(maps, Maps, "maps must be the result of model.maps(trials)")
    if kind not in ("power", "change", "wave"):
        raise ValueError(f"kind must be 'power', 'change' or 'wave', not {kind!r}.")
    label, wave = maps.classes.tolist()[0] if label is None else label, kind == "wave"
    if wave:
        table = maps.values(label)[np.newaxis]
    else:  # as a logarithm, in which a halving weighs as much as a doubling
        each = [maps.values(label, (m, m), kind == "change") for m in maps.bands.mean(axis=1)]
        table = 10 * np.log10((1 + np.array(each) / 100).clip(min=1e-3))
    bands, bins = _strongest(maps, table, None if wave else band, time)
    values = table[bands][..., bins].mean(axis=(0, 2))
    course, (start, end) = table[:, np.abs(values).argmax()], maps.times[[bins[0], bins[-1] + 1]]

    figure, (top, bottom) = panels(ax, (WIDTH, 5), 2, height_ratios=[1.15, 1])
    if wave:
        scale, what, kinds = ScalarMappable(Normalize(0, values.max()), "YlOrRd"), "wave", ["wave"]
        bottom.stairs(course[0], maps.times, baseline=None, color=INK)
        bottom.axvspan(start, end, color=VERMILION, alpha=0.15, lw=0)
        bottom.set(xlim=maps.times[[0, -1]], ylim=(0, None))
        bottom.set_ylabel("Difference (s.d.)", size="small")
        colour_bar([top], scale, "Size of the difference (s.d.)", shrink=0.8)
    else:
        scale, below = (colour_scale(own, signed=True) for own in (values, course))
        what = f"{band_name(maps.bands[bands[[0, -1]], [0, 1]])} power"
        kinds = [f"{band_name(edges)} power" for edges in maps.bands[bands]]
        draw_bands(bottom, maps.times, maps.bands, course, below)
        corner = (start, bands[0] - 0.5)
        bottom.add_patch(Rectangle(corner, end - start, len(bands), fill=False, ec=INK))
        against = "Against the others (dB)" if kind == "power" else "Against the baseline (dB)"
        colour_bar([top], scale, against, shrink=0.8)
        colour_bar([bottom], below, against)
    _draw_projection(top, maps.sources, values, scale)
    source = _source_name(maps, label, kinds, bins) * (kind != "change")
    when = f"{start:.2f} to {end:.2f} s".replace("-", "−")
    top.set_title(f"“{plain(label, 24)}”: {what} at {when}{plain(source, 60)}", size="medium")
    bottom.set_title("At the source where that is greatest", loc="left", size="small")
    bottom.set_xlabel(TIME)
    return figure
