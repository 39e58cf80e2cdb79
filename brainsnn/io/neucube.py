"""The data folder of the other NeuCube releases."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from ..space.frames import check_points
from ..space.names import find_channels, match_channels
from ..trials import Trials, list_names
from .limits import check_size
from .tables import is_number, number_marks, read_list, read_table

_SAMPLE = re.compile(r"sam(\d+)(\D.*)?\.csv", re.IGNORECASE)
_HEADING = re.compile(r"y|.*(class|label|target|name|channel|feature)\w*", re.IGNORECASE)


def is_neucube_folder(folder: Path) -> bool:
    """Whether the folder holds trials named samN*.csv."""
    return folder.is_dir() and any(_SAMPLE.fullmatch(path.name) for path in folder.iterdir())


def _only(folder: Path, pattern: str) -> Path | None:
    paths = sorted(path for path in folder.iterdir() if re.fullmatch(pattern, path.name, re.I))
    if len(paths) > 1:
        raise ValueError(f"It has {list_names([path.name for path in paths])}. Keep only one.")
    return paths[0] if paths else None


def _samples(folder: Path) -> list[Path]:
    numbered: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        match = _SAMPLE.fullmatch(path.name)
        if match and (other := numbered.setdefault(int(match[1]), path)) != path:
            raise ValueError(f"{other.name} and {path.name} have the same number. Keep one.")
    return [numbered[number] for number in sorted(numbered)]


def _signals(paths: list[Path]) -> tuple[np.ndarray, list[str] | None]:
    first = read_table(paths[0])
    shape = first.shape
    check_size(len(paths) * shape[0] * shape[1], "The trials")
    X = np.empty((len(paths), *shape[::-1]))
    header = first.header
    for trial, path in zip(X, paths, strict=True):
        table = read_table(path)
        values = table.numbers()
        if table.shape != shape:
            raise ValueError(
                "{} has {} rows and {} columns, but {} has {} and {}. All trials need the same "
                "shape.".format(path.name, *table.shape, first.name, *shape)
            )
        header = header or table.header
        trial[:] = values[_column_order(header, table.header, path)]
    return X, header


def _column_order(
    wanted: list[str] | None, header: list[str] | None, path: Path
) -> np.ndarray | slice:
    """Columns are in the order of the names, unless a header says otherwise."""
    if wanted is None or header is None or header == wanted:
        return slice(None)
    try:
        return match_channels(wanted, header)
    except ValueError as error:
        raise ValueError(f"The header of {path.name} differs from the others. {error}") from error


def _entries(path: Path, expected: int, what: str) -> list[str]:
    entries = read_list(path)
    if len(entries) == 1 and expected > 1:
        entries = entries[0].split()
    numbers = [is_number(entry) for entry in entries]
    if sum(numbers) == expected and all(numbers[-expected:]):
        entries = entries[-expected:]  # titles above numbers
    if (
        len(entries) == expected + 1
        and _HEADING.fullmatch(entries[0])
        and entries[0] not in entries[1:]
    ):
        entries = entries[1:]
    if len(entries) != expected:
        raise ValueError(f"{path.name} has {len(entries)} entries for {expected} {what}.")
    return entries


def _targets(path: Path, n_trials: int) -> np.ndarray:
    entries = _entries(path, n_trials, "trials")
    words = [entry for entry in entries if not is_number(entry)]
    if len(words) == len(entries):
        return np.array(entries)
    if words:
        raise ValueError(
            f"{path.name} mixes numbers with text, such as {words[0]!r}. Use one kind."
        )
    decimal, thousands = number_marks(entries, "", path.name)
    values = np.array(
        [entry.replace(thousands or " ", "").replace(decimal, ".") for entry in entries], float
    )
    return (
        values.astype(int) if (values % 1 == 0).all() and np.abs(values).max() < 2**53 else values
    )


def _points(path: Path | None) -> np.ndarray | None:
    if path is None:
        return None
    table = read_table(path)
    return check_points(table.numbers(table.xyz_columns()).T, path.name)


def read_neucube(folder: Path) -> Trials:
    """Read the trials in order of their number, with the targets, names and coordinates present."""
    X, names = _signals(_samples(folder))
    if path := _only(folder, r"(feature_names|lbl).*\.(txt|csv)"):
        listed = _entries(path, X.shape[1], "columns")
        if names and None not in find_channels(listed, names):
            X = X[:, match_channels(listed, names)]
        names = listed
    targets = _only(folder, r"tar.*\.csv")
    positions = _points(_only(folder, r".*mapping.*\.csv"))
    if positions is not None and len(positions) != X.shape[1]:
        raise ValueError(f"Its mapping file has {len(positions)} rows for {X.shape[1]} columns.")
    return Trials(
        X,
        y=_targets(targets, len(X)) if targets else None,
        ch_names=names,
        positions=positions,
        own_positions=positions is not None,
        coordinates=_points(_only(folder, r"(?!.*mapping).*coordinates.*\.csv")),
    )
