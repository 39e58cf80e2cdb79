"""What all figures share: their axes, colours, and labels that stay text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

# The palette of Okabe and Ito, which people with any common colour blindness can tell apart.
BLUE, VERMILION = "#0072B2", "#D55E00"
PALETTE = (BLUE, VERMILION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX<"  # one more than the colours, so that pairs take long to repeat
INK, GREY, FAINT = "#222222", "#666666", "#D9D9D9"
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"
WIDTH = 7.2  # inches: two columns of a journal
MOST_TICKS = 36
TIME = "Time from the event (s)"


def plain(label: Any, most: int = 48) -> str:
    """Anyone's label as one line that Matplotlib will not take for a formula."""
    text = "".join(c if c.isprintable() else " " for c in str(label))
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"
    return text.replace("$", r"\$")


def channel_label(name: Any, most: int = 12) -> str:
    """A channel's name without the dots with which some files pad it."""
    return plain(str(name).rstrip(".") or name, most)


def series_style(index: int) -> dict[str, Any]:
    """The colour and marker of a line."""
    return {"color": PALETTE[index % len(PALETTE)], "marker": MARKERS[index % len(MARKERS)]}


def panels(
    ax: Any, size: tuple[float, float], rows: int = 1, columns: int = 1, **options: Any
) -> tuple[Figure, list[Any]]:
    """The figure and its axes: those given, or new ones in an empty or a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure()
    if isinstance(ax, Figure):
        ax.set_size_inches(size)
        ax.set_layout_engine("constrained")
        ax = ax.subplots(rows, columns, **options)
    axes = list(np.ravel(np.array(ax, object)))
    if len(axes) != rows * columns or not all(isinstance(each, Axes) for each in axes):
        raise ValueError(f"This figure needs {rows * columns} Matplotlib axes, but got {ax!r}.")
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize="small")
    return axes[0].figure.figure, axes  # the second step leads out of a subfigure


def legend(ax: Axes, entries: Mapping[Any, Artist], **options: Any) -> None:
    """A legend with every entry, also one whose label starts with an underscore."""
    handles, blanks = list(entries.values()), ["entry"] * len(entries)
    drawn = ax.legend(handles, blanks, frameon=False, fontsize="small", **options)
    for text, label in zip(drawn.get_texts(), entries, strict=True):
        text.set_text(plain(label))


def legend_beside(ax: Axes, entries: Mapping[Any, Artist]) -> None:
    """A legend to the right of the axes, where it hides no data."""
    legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1), ncols=-(-len(entries) // 16))


def name_x_ticks(ax: Axes, positions: Any, names: Sequence[str], room: int) -> None:
    """Name some or all positions, at a slant if the names need more than ``room`` characters."""
    every = -(-len(names) // MOST_TICKS)
    ax.set_xticks(positions[::every], names[::every])
    if max(map(len, names)) * len(names) > room:
        for label in ax.get_xticklabels():
            label.set(rotation=40, ha="right", rotation_mode="anchor")


def colour_scale(values: np.ndarray, signed: bool | None = None) -> ScalarMappable:
    """Colours for values: around white at 0 if they are signed, by default if any is negative."""
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    if (values < 0).any() if signed is None else signed:
        limit = np.abs(values).max() or 1
        return ScalarMappable(Normalize(-limit, limit), DIVERGING)
    low = values.min() if np.ptp(values) else 0
    return ScalarMappable(Normalize(low, values.max() or 1), SEQUENTIAL)


def colour_bar(axes: Sequence[Axes], scale: ScalarMappable, label: str, **options: Any) -> None:
    """A slim colour bar beside the axes."""
    bar = axes[0].figure.colorbar(scale, ax=list(axes), pad=0.02, aspect=25, **options)
    bar.set_label(label, size="small")
    bar.ax.tick_params(labelsize="small")
    bar.ax.spines[:].set_visible(False)


def note(ax: Axes, text: str) -> None:
    """Say in the middle of the axes why they are empty."""
    draw = getattr(ax, "text2D", ax.text)
    box = {"color": "white", "alpha": 0.8}
    draw(0.5, 0.5, text, transform=ax.transAxes, ha="center", color=GREY, bbox=box, zorder=9)
