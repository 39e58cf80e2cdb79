"""Results as tables, Neo spike trains and NIfTI images."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..files import atomic_write
from .extras import require

if TYPE_CHECKING:
    from ..engine import SpikeRecord
    from ..space import Space

_FORMULA = re.compile(r"(?![-+]?[\d.]+$)(\s*[-+=@]|[\t\r])")


def _as_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def table_text(frame: pd.DataFrame, kind: str = "csv") -> str:
    """A table as "csv", or as "json" with one object per row. A named index becomes a column.

    In CSV, text that a spreadsheet would take for a formula gets an apostrophe in front.
    """
    if kind not in ("csv", "json"):
        raise ValueError(f"A table is written as .csv or .json, not as {kind!r}.")
    if any(frame.index.names) or frame.index.dtype.kind != "i":
        frame = frame.reset_index()
    if kind == "json":
        return frame.to_json(orient="records", indent=1, double_precision=15) + "\n"
    safe = frame.apply(
        lambda column: (
            column if column.dtype.kind in "biuf" else column.astype(object).map(_as_text)
        )
    )
    # With this line ending, a lone carriage return in a cell is quoted too.
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\r\n")


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write a table to a .csv or .json file in UTF-8, as `table_text` gives it."""
    text = table_text(frame, Path(path).suffix.lower().removeprefix("."))
    with atomic_write(path, overwrite) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


def to_neo(record: SpikeRecord, trial: int = 0) -> list[Any]:
    """One ``neo.SpikeTrain`` per neuron, silent ones too, in seconds from the trial's start."""
    neo = require("neo", "neo", "Neo's spike trains")
    from quantities import s  # Neo's own; a unit that is given as text is parsed for each train

    steps, neurons = record.events(trial)
    times = steps[np.argsort(neurons, kind="stable")] * record.dt
    ends = np.bincount(neurons, minlength=record.n_neurons).cumsum()
    start, stop = 0.0 * s, record.n_steps * record.dt * s
    return [
        neo.SpikeTrain(own, stop, s, t_start=start, neuron=neuron)
        for neuron, own in enumerate(np.split(times, ends[:-1]))
    ]


def to_nifti(space: Space, values: ArrayLike, frame: str = "talairach") -> Any:
    """An image in which each neuron fills the cube around it with its value; 0 elsewhere.

    Parameters
    ----------
    space : Space
    values : array, shape (n_neurons,) or (n_neurons, n_volumes)
    frame : {"talairach", "mni"}
        The image's frame. nilearn's backgrounds are in MNI space.

    Returns
    -------
    nibabel.Nifti1Image
        With voxels of 2 mm, or down to 1 mm for a spacing below 4 mm.
    """
    import nibabel as nib
    from scipy.spatial import KDTree

    from ..space.frames import apply_affine, to_talairach
    from ..space.geometry import lattice

    values = np.asarray(values, dtype=np.float32)
    if values.ndim not in (1, 2) or len(values) != len(space):
        raise ValueError(
            f"values needs a row for each of {len(space)} neurons, not shape {values.shape}."
        )
    if space.frame == "none":
        raise ValueError("This space has no anatomy, so it has no place in a brain image.")
    matrix = to_talairach(frame)
    step = float(np.clip(space.spacing / 2, 1, 2))
    points = apply_affine(np.linalg.inv(matrix), space.positions)
    low = np.floor((points.min(axis=0) - space.spacing) / step) * step
    axes = [
        np.arange(a, b + space.spacing, step) for a, b in zip(low, points.max(axis=0), strict=True)
    ]
    nearest = KDTree(space.positions).query(
        apply_affine(matrix, lattice(axes)), p=np.inf, distance_upper_bound=0.501 * space.spacing
    )[1]
    padded = np.concatenate([values, np.zeros_like(values[:1])])  # the tree's index for "none"
    affine = nib.affines.from_matvec(step * np.eye(3), low)
    image = nib.Nifti1Image(padded[nearest.reshape([len(axis) for axis in axes])], affine)
    image.set_sform(affine, frame)
    image.set_qform(affine, frame)
    image.header.set_xyzt_units("mm")
    return image
