"""The pieces of a report. They hold plain text, which the template escapes."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

# Text stays text, so that the browser supplies any script; a fixed salt repeats the same file.
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "brainsnn", "svg.image_inline": True}


def interval_cell(low: float, high: float, form: str = "z.2f") -> str:
    """An interval for a table."""
    return f"{low:{form}} to {high:{form}}".replace("-", "−") if np.isfinite(low) else "–"


def p_cell(p: float) -> str:
    """A p value for a table."""
    return "–" if np.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


@dataclass(frozen=True)
class Text:
    """A paragraph; its ``style`` is "", "lead", "warning" or "aside"."""

    kind: ClassVar[str] = "text"
    text: str
    style: str = ""


@dataclass(frozen=True)
class Table:
    """Cells as text. A ``folded`` table opens on a click on its caption."""

    kind: ClassVar[str] = "table"
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]
    folded: bool

    @staticmethod
    def of(caption: str, frame: pd.DataFrame, folded: bool = False, digits: str = ".2f") -> Table:
        """From a frame without its index; missing numbers become dashes."""

        def cell(value: Any) -> str:
            if not isinstance(value, float):
                return f"{value:,}" if type(value) is int else str(value)
            return "–" if np.isnan(value) else format(value, f"z{digits}").replace("-", "−")

        rows = [list(map(cell, row)) for row in frame.itertuples(index=False)]
        numeric = [dtype.kind in "iuf" for dtype in frame.dtypes]
        return Table(caption, list(map(str, frame.columns)), rows, numeric, folded)

    @staticmethod
    def of_pairs(caption: str, pairs: Mapping[str, Any], folded: bool = False) -> Table:
        """A name and a value in each row."""
        rows = [(name, str(value)) for name, value in pairs.items()]
        return Table(caption, (), rows, (False, False), folded)


@dataclass(frozen=True)
class Picture:
    """An SVG image as a data address, with its width in inches."""

    kind: ClassVar[str] = "picture"
    caption: str
    address: str
    width: float

    @staticmethod
    def of(caption: str, plot: Callable[..., Figure], *args: Any, **options: Any) -> Picture:
        """Draw one of `brainsnn.viz`, apart from pyplot and from the user's own style."""
        file = io.BytesIO()
        with matplotlib.style.context(["default", _SVG]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure = plot(*args, **options, ax=Figure())
            figure.savefig(file, format="svg", dpi=170, metadata={"Date": None})
        address = "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
        return Picture(caption, address, figure.get_figwidth())


Block = Text | Table | Picture
