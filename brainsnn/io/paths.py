"""Find the recordings that paths stand for, and whose they are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..trials import is_epochs, list_names
from .neucube import is_neucube_folder

EACH_FILE = "files"  # as `subjects`, it makes each file a person
TEXT = (".csv", ".tsv", ".txt")
_RECORDINGS = (".edf", ".bdf", ".gdf", ".vhdr", ".set", ".fif", ".fif.gz", ".npz")
_NOT_RAW = ("derivatives", "sourcedata", "__MACOSX")
_SUBJECT = re.compile(r"sub-[a-zA-Z0-9]+|S\d{3}(?=(R\d\d)?\.)")


def list_inputs(paths: Any, subjects: Any) -> list[tuple[Any, Any]]:
    """Each file, NeuCube folder or object to read, with its subject or None."""
    several = isinstance(paths, Iterable) and not isinstance(paths, str) and not is_epochs(paths)
    given = list(paths) if several or isinstance(paths, list | tuple) else [paths]
    if not given:
        raise ValueError("paths is empty. Give at least one file or folder.")
    groups = [
        _expand(Path(one).expanduser()) if isinstance(one, str | os.PathLike) else [one]
        for one in given
    ]
    inputs = [item for group in groups for item in group]
    seen = set()
    for path in (item.resolve() for item in inputs if isinstance(item, Path)):
        if path in seen:
            raise ValueError(f"{path} is given twice. Its trials would be both learned and tested.")
        seen.add(path)
    if isinstance(subjects, str) and subjects == EACH_FILE:
        subjects = file_ids(inputs)
    elif np.ndim(subjects) == 0:
        subjects = [subjects] * len(inputs)
    elif len(subjects) == len(groups):
        subjects = [one for one, group in zip(subjects, groups, strict=True) for _ in group]
    elif len(subjects) != len(inputs):
        raise ValueError(
            f"There are {len(subjects)} subjects for {len(given)} paths. Give one, or one each."
        )
    return list(zip(inputs, subjects, strict=True))


def file_ids(inputs: list[Any]) -> list[str]:
    """A different id for each input: a file's name, with as many folders as tell them apart."""
    parts = [
        (*item.absolute().parent.parts, Path(item.name.removesuffix(".gz")).stem)
        if isinstance(item, Path)
        else (str(number),)
        for number, item in enumerate(inputs, start=1)
    ]
    named = [subject_in_name(item) for item in inputs]
    if None not in named and len(set(named)) == len(named):
        return [str(name) for name in named]
    for depth in range(1, max(map(len, parts)) + 1):
        if len(set(ids := ["/".join(own[-depth:]) for own in parts])) == len(ids):
            return ids
    return [str(item) for item in inputs]


def subject_in_name(item: Any) -> str | None:
    """The person in a BIDS or PhysioNet file name."""
    match = _SUBJECT.match(item.name) if isinstance(item, Path) else None
    return match[0] if match else None


def _expand(path: Path) -> list[Path]:
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {path}.")
    if path.suffix in (".eeg", ".vmrk") and path.with_suffix(".vhdr").exists():
        return [path.with_suffix(".vhdr")]  # BrainVision's three files are opened by the header
    if not path.is_dir() or path.suffix == ".mff" or is_neucube_folder(path):
        return [path]
    recordings, tables = [], []
    for root, folders, files in os.walk(path):
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_RAW]
        if is_neucube_folder(Path(root)):
            recordings.append(Path(root))
            continue
        found = [Path(root, name) for name in files if name[0] != "."]
        recordings += [
            f for f in found if f.name.lower().endswith(_RECORDINGS) and not _continues(f)
        ]
        tables += [f for f in found if f.suffix.lower() == ".csv"]
    if not recordings and not tables:
        raise FileNotFoundError(
            f"{path} holds no recording ({list_names([*_RECORDINGS, '.csv'])}) and no NeuCube "
            "trials (sam1.csv, sam2.csv, ...)."
        )
    return sorted(recordings or tables, key=_natural)


def _continues(path: Path) -> bool:
    """Whether this is a later part of a split FIF file, which MNE reads with the first."""
    first = path.with_name(re.sub(r"-\d+\.fif$", ".fif", path.name))
    return bool(re.search(r"_split-(?!0*1_).*\.fif$", path.name)) or (
        first != path and first.exists()
    )


def _natural(path: Path) -> list[Any]:
    """A key that sorts run2 before run10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(path)))]
