"""Text tables, as spreadsheets and recording programs save them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd

from ..trials import list_names
from .text import read_text

_SMALL = 2**20  # characters up to which NumPy reads a table sooner than pandas
_HEAD = 200  # lines from which the layout is taken
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_QUOTED = re.compile(r'"[^"]*"')
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # a thousand and more, or three decimals?
_SETTING = re.compile(r"[a-z][a-z ]*:.*|sep=")  # a cell of a line like "title:a, sampling:128"
_CLOCK = re.compile(r"\d:\d\d")


def _first_lines(text: str) -> list[str]:
    end = 0
    for _ in range(_HEAD):
        end = text.find("\n", end) + 1 or len(text)
    return text[:end].removesuffix("\n").split("\n")


def is_number(cell: str) -> bool:
    """Whether the text is a number, with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell))


def _delimiter(lines: Sequence[str], single_column: bool) -> str:
    bare = [_QUOTED.sub("x", line).strip("\n ") for line in lines if line.strip()]
    for mark in "\t;,":
        if 2 * sum(mark in line for line in bare) > len(bare):
            numbers = 2 * sum(is_number(line) and "." not in line for line in bare) > len(bare)
            return ";" if mark == "," and single_column and numbers else mark
    spaced = sum(len(cells := line.split()) > 1 and all(map(is_number, cells)) for line in bare)
    return " " if 2 * spaced > len(bare) else ";"


def _split(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    if delimiter == " ":
        return [line.split() for line in lines]
    try:
        rows = [
            next(csv.reader([own], delimiter=delimiter, skipinitialspace=True)) for own in lines
        ]
    except csv.Error as error:
        raise ValueError(f"It is not a regular table: {error}") from error
    return [[cell.strip() for cell in row] for row in rows]


def number_marks(cells: Sequence[str], delimiter: str, name: str) -> tuple[str, str | None]:
    """The decimal mark and the thousands mark, if any, of the numbers among ``cells``."""
    commas = [cell for cell in cells if "," in cell and is_number(cell)]
    for cell in commas:
        if re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+\.\d+", cell):
            return ".", ","
        if re.fullmatch(r"[-+]?\d{1,3}(\.\d{3})+,\d+", cell):
            return ",", "."
    if not commas:
        return ".", None
    if delimiter != ";" and all(map(_GROUPED.fullmatch, commas)):
        raise ValueError(
            f"In {name}, the comma of {commas[0]!r} could mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands mark."
        )
    return ",", None


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))


def read_list(path: Path) -> list[str]:
    """The entries of a file that has one per line, or all in one line."""
    lines = read_text(path).split("\n")
    lines = [line for line in lines if line.strip(" \t,;") and not line.startswith("sep=")]
    pairs = _split(lines, _delimiter(lines[:_HEAD], single_column=False))
    delimiter = _delimiter(lines[:_HEAD], single_column=len(lines) > 1)
    rows = _split(lines, delimiter)
    if len(pairs) > 2 and all(len(pair) == 2 for pair in pairs):
        numbers = [pair[0] for pair in pairs]
        if not is_number(numbers[0]) and _counts_up(numbers[1:]):
            return [
                pair[1] for pair in pairs[1:]
            ]  # a header and row numbers, as pandas and R write
        if _counts_up(numbers):
            raise ValueError(
                f"In {path.name}, lines like {lines[0].strip()!r} seem to start with a row number. "
                "Keep one column, with decimal points."
            )
    rows = [[cell for cell in row if cell] for row in rows]
    if len(rows) > 1 and len(rows[-1]) > 1:
        raise ValueError(f"{path.name} must have one entry per line, but has the line {rows[-1]}.")
    return rows[0] if len(rows) == 1 else [delimiter.join(row) for row in rows if row]


def column_name(name: str) -> str:
    """A column's name as it is compared: "Trial Type" is trial_type."""
    return "_".join(name.lower().split())


def read_named(path: Path, keys: Collection[str] = (), required: bool = True) -> pd.DataFrame:
    """A table of text under a header, with its columns named as by `column_name`.

    The header is the first line that has one of ``keys``, or else the first of full width.
    """
    lines = [line for line in read_text(path).split("\n") if not line.startswith("sep=")]
    delimiter = _delimiter(lines[:_HEAD], single_column=False)
    try:
        read = csv.reader(
            (f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True
        )
        rows = [cells for row in read if any(cells := [cell.strip() for cell in row])]
    except csv.Error as error:
        raise ValueError(f"{path.name} is not a regular table: {error}") from error
    if not rows:
        raise ValueError(f"{path.name} is empty.")
    keyed = [i for i, row in enumerate(rows[:_HEAD]) if set(map(column_name, row)) & set(keys)]
    if keys and required and not keyed:
        raise ValueError(f"{path.name} needs a column {min(keys)}, but has {list_names(rows[0])}.")
    usual = mode(sum(map(bool, row)) for row in rows)
    start = keyed[0] if keyed else next(i for i, r in enumerate(rows) if sum(map(bool, r)) >= usual)
    header, rows = [column_name(name) for name in rows[start]], rows[start + 1 :]
    if wide := next((row for row in rows if _width(row) > _width(header)), None):
        raise ValueError(f"In {path.name}, the line {wide} has more cells than the header.")
    names = [name for name in header if name]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{path.name} has several columns named {repeated[0]}.")
    columns = {
        name: [row[index] if index < len(row) else "" for row in rows]
        for index, name in enumerate(header)
        if name
    }
    return pd.DataFrame(columns, dtype=str)


@dataclass
class TextTable:
    """The cells below a table's header, as one array of numbers or objects for each column.

    ``preamble`` is the text above the cells, and ``lines`` has each row's number in the file.
    """

    name: str
    header: list[str] | None
    columns: list[np.ndarray]
    lines: np.ndarray
    decimal: str = "."
    preamble: str = ""

    @property
    def shape(self) -> tuple[int, int]:
        """(n_rows, n_columns)."""
        return len(self.lines), len(self.columns)

    def rows(self, which: np.ndarray) -> TextTable:
        """A table of the flagged rows."""
        return replace(self, columns=[own[which] for own in self.columns], lines=self.lines[which])

    def numbers(self, columns: Sequence[int] | None = None) -> np.ndarray:
        """The columns as floats, (n_columns, n_rows). An error names a cell that is no number."""
        columns = range(len(self.columns)) if columns is None else columns
        values = np.empty((len(columns), len(self.lines)))
        for row, index in zip(values, columns, strict=True):
            column = self.columns[index]
            if column.dtype.kind == "O":
                text = pd.Series(column).astype(str).str.strip()
                if self.decimal == ",":
                    text = text.str.replace(".", "?").str.replace(",", ".")
                column = pd.to_numeric(text, errors="coerce")
            row[:] = column
        if not (finite := np.isfinite(values)).all():
            which, at = np.unravel_index(finite.argmin(), finite.shape)
            index = columns[int(which)]
            cell = self.columns[index][at]
            is_last = int(at) == len(self.lines) - 1 and pd.isna(cell)
            last = " It is the last, so the file may be cut short." if is_last else ""
            raise ValueError(
                f"{self.name}, line {self.lines[at]}, column "
                f"{self.header[index] if self.header else index + 1}: expected a number, found "
                f"{'nothing' if pd.isna(cell) else repr(str(cell))}. Correct or remove the "
                f"line.{last}"
            )
        return values

    def xyz_columns(self) -> list[int]:
        """The columns named x, y and z, or else the three that hold numbers."""
        named = [re.split(r"[ _(\[]", name.lower())[0] for name in self.header or []]
        if set("xyz") <= set(named):
            return [named.index(axis) for axis in "xyz"]
        n_columns = len(self.columns)
        if n_columns not in (3, 3 + (self.columns[0].dtype.kind == "O")):
            raise ValueError(f"{self.name} needs the columns x, y and z, but has {n_columns}.")
        return list(range(n_columns - 3, n_columns))


def _width(row: list[str]) -> int:
    return next((index for index in range(len(row), 0, -1) if row[index - 1]), 0)


def _is_numbered_header(row: list[str]) -> bool:
    """Whether the row names columns by their number, as pandas does by default."""
    filled = [cell for cell in row if cell]
    return _counts_up(filled) and len(filled) > (3 if row and row[0] else 1)


def _first_data_row(rows: list[list[str]], width: int) -> int | None:
    for index, row in enumerate(rows):
        n_filled, n_numbers = sum(map(bool, row)), sum(map(is_number, row))
        if not n_numbers or (index == 0 and _is_numbered_header(row)):
            continue
        if n_numbers == n_filled or (n_filled > 2 and 2 * n_numbers >= width):
            return index
    # Most columns hold text, so any number will do.
    full = (i for i, row in enumerate(rows) if _width(row) >= width and any(map(is_number, row)))
    return next(full, None)


def _can_name_columns(row: list[str]) -> bool:
    settings = sum(bool(_SETTING.fullmatch(cell)) for cell in row)
    return any(row) and 2 * settings < sum(map(bool, row)) and not _CLOCK.search(row[0])


def _header(above: list[list[str]], width: int) -> list[str] | None:
    """The line with the most different names, which no title or line of units has."""
    rows = filter(_can_name_columns, reversed(above))
    best = max(rows, key=lambda row: len(set(row) - {""}), default=[])
    if 2 * sum(map(bool, best)) <= width:
        return None
    return [best[0].lstrip("#% "), *best[1 : _width(best)]]


def read_table(path: Path) -> TextTable:
    """Read a table of mostly numbers, with or without a header.

    The delimiter, the decimal mark and the first line of numbers are taken from the first lines.
    Titles above the header, empty rows and columns, and unnamed row numbers are left out.
    """
    text = read_text(path)
    return _read_plain(path.name, text) or _read_any(path.name, text)


def _read_plain(name: str, text: str) -> TextTable | None:
    """A small table that is all numbers, but for a header; None for any other."""
    if len(text) > _SMALL:
        return None
    first, _, rest = text.partition("\n")
    delimiter = next((mark for mark in "\t;," if mark in first), None)
    cells = [cell.strip() for cell in first.split(delimiter)]
    named = not any(map(is_number, cells)) or _is_numbered_header(cells)
    header, body = (_header([cells], len(cells)), rest) if named else (None, text)
    if '"' in first or not all(cells[named:]) or not body.strip():
        return None
    if delimiter == ";" and "." not in body:
        body = body.replace(",", ".")
    try:
        values = np.loadtxt(body.split("\n"), delimiter=delimiter, comments=None, ndmin=2)
    except ValueError:
        return None
    if values.shape[1] != len(cells) or (named and not header) or not np.isfinite(values).all():
        return None
    table = TextTable(name, header, list(values.T), np.arange(len(values)) + 1 + named)
    return table if cells[0] else _trim(table, len(cells))


def _read_any(name: str, text: str) -> TextTable:
    lines = _first_lines(text)
    delimiter = _delimiter(lines, single_column=False)
    rows = _split(lines, delimiter)
    width = mode([_width(row) for row in reversed(rows) if any(row)] or [0])
    start = _first_data_row(rows, width)
    if start is None:
        raise ValueError(f"{name} has no row of numbers in its first {_HEAD} lines.")
    decimal, thousands = number_marks([*chain(*rows[start:])], delimiter, name)
    header = _header(rows[:start], max(sum(map(bool, row)) for row in rows[start:]))
    while header and rows[start - 1] and _CLOCK.search(rows[start - 1][0]):
        start -= 1  # a dated row that holds only a marker
    width = max(width, len(header or []))
    try:
        cells = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if delimiter == " " else delimiter,
            names=range(max(width, *map(len, rows[start:])) + 1),
            skiprows=start,
            decimal=decimal,
            thousands=thousands,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=len(text) > 2**26,
        )
    except pd.errors.ParserError as error:
        raise ValueError(f"{name} is not a regular table: {str(error).strip()}") from error
    columns = [
        own.to_numpy(None if own.dtype.kind in "iuf" else object) for _, own in cells.items()
    ]
    numbers = np.arange(len(cells)) + start + 1
    return _trim(
        TextTable(name, header, columns, numbers, decimal, "\n".join(lines[:start])), width
    )


def _trim(table: TextTable, width: int) -> TextTable:
    """Drop empty rows, and unnamed columns that are empty or number the rows."""
    filled = np.array([pd.notna(column) for column in table.columns])
    if (beyond := filled[width:].any(axis=0)).any():
        raise ValueError(
            f"{table.name}, line {table.lines[beyond.argmax()]}: it has more than the "
            f"{width} columns of the other lines. Look for a stray delimiter."
        )
    names = dict(enumerate(table.header or []))
    keep = [index for index in range(width) if names.get(index) or filled[index].any()]
    if not (used := np.asarray(filled.any(axis=0))).all():
        table = table.rows(used)
    first = table.columns[keep[0]]
    unnamed = names and not names.get(keep[0]) and first.dtype.kind != "O"
    if unnamed and (np.diff(first) == 1).all():
        keep = keep[1:]
    header = [names.get(index) or f"column {index + 1}" for index in keep] if names else None
    return replace(table, header=header, columns=[table.columns[index] for index in keep])
