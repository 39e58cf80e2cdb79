"""Trials in a NumPy .npz file."""

from __future__ import annotations

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ..space.frames import check_points
from ..trials import Trials, list_names
from .limits import check_size

_FIELDS = {name: name for name in ("X", "y", "ch_names", "sfreq", "tmin", "positions")} | {
    "classes": "classes",
    "run": "runs",
    "runs": "runs",
    "subject": "subjects",
    "subjects": "subjects",
}


def read_npz(path: Path) -> Trials:
    """Read ``X`` and, if present, y, classes, ch_names, sfreq, tmin, positions, runs, subjects."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()) / 8, "The file")
        with np.load(path, allow_pickle=False) as arrays:
            if "X" not in arrays:
                raise ValueError(
                    "It needs an array X of shape (n_trials, n_channels, n_times), "
                    f"but holds {list_names(arrays.files)}."
                )
            found: dict[str, Any] = {
                name: _plain(arrays, name) for name in _FIELDS if name in arrays
            }
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        with path.open("rb") as file:
            cause = "truncated or damaged" if b"PK".startswith(file.read(2)) else "no .npz file"
        raise ValueError(f"It is {cause} ({error}). Save it again with np.savez.") from error
    return trials_of(found)


def trials_of(arrays: dict[str, np.ndarray]) -> Trials:
    """Trials from arrays under the names that an .npz file has."""
    found: dict[str, Any] = {_FIELDS[name]: array for name, array in arrays.items()}
    for name in ("sfreq", "tmin"):
        if name in found:
            if found[name].size != 1 or found[name].dtype.kind not in "iuf":
                raise ValueError(f"{name} must be one number, not {found[name]!r}.")
            found[name] = float(found[name].item())
    for name in ("y", "runs", "subjects", "ch_names"):
        if name in found:
            found[name] = np.atleast_1d(found[name].squeeze())
            if name in ("runs", "subjects") and found[name].size == 1:
                found[name] = np.full(found["X"].shape[:1], found[name][0])
    if "positions" in found:
        found.update(positions=check_points(found["positions"]), own_positions=True)
    classes = found.pop("classes", np.empty(0)).ravel()
    if classes.dtype.kind == "U" and "y" in found and found["y"].dtype.kind in "biuf":
        found.update(_named(found["y"], classes.tolist()))
    return Trials(**found)


def _named(codes: np.ndarray, classes: list[str]) -> dict[str, Any]:
    if not np.isin(codes, np.arange(len(classes))).all() or len(set(classes)) < len(classes):
        raise ValueError(
            f"y must count the classes {list_names(classes)} from 0, and each must be named once, "
            f"but y holds {list_names(np.unique(codes).tolist())}."
        )
    table = {name: code for code, name in enumerate(classes)}
    return {"y": np.array(classes)[codes.astype(int)], "event_id": table}


def _plain(arrays: np.lib.npyio.NpzFile, name: str) -> np.ndarray:
    try:
        array = arrays[name]
    except ValueError as error:
        raise ValueError(
            f"Its array {name} cannot be read ({error}). Python objects are refused, since loading "
            "them can run code: save text with .astype(str)."
        ) from error
    return array.astype(str) if array.dtype.kind == "S" else array
