"""Text tables, as spreadsheets and recording programs save them."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import TextIO

import numpy as np
import pandas as pd

from .limits import MAX_TEXT_BYTES

_HEAD = 200  # lines from which the layout is taken
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_QUOTED = re.compile(r'"[^"]*"')
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # a thousand and more, or three decimals?


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open UTF-8 text, with or without a byte-order mark."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{path.name} is above the limit of {MAX_TEXT_BYTES:,} bytes for text.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"{path.name} is not a regular table: {str(error).strip()}") from error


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
    rows = (
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in lines
    )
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
    with open_text(path) as file:
        lines = [line for line in file if line.strip(" \t\n,;") and not line.startswith("sep=")]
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


@dataclass
class Table:
    """The cells below a table's header. The frame's index is the line number in the file."""

    name: str
    header: list[str] | None
    cells: pd.DataFrame
    decimal: str

    def numbers(self, columns: Sequence[int] | None = None) -> np.ndarray:
        """The columns as floats, (n_columns, n_rows). An error names a cell that is no number."""
        columns = range(self.cells.shape[1]) if columns is None else columns
        chosen = self.cells.iloc[:, list(columns)]
        if all(dtype.kind in "iuf" for dtype in chosen.dtypes):
            values = np.array(chosen.to_numpy(float).T, order="C")
            if np.isfinite(values).all():
                return values
        values = np.empty((len(columns), len(self.cells)))
        for row, index in zip(values, columns, strict=True):
            column = self.cells.iloc[:, index]
            if column.dtype.kind not in "iuf":
                text = column.astype(str).str.strip()
                if self.decimal == ",":
                    text = text.str.replace(".", "?").str.replace(",", ".")
                column = pd.to_numeric(text, errors="coerce")
            row[:] = column
            if not np.isfinite(row).all():
                at = np.isfinite(row).argmin()
                cell = self.cells.iloc[at, index]
                raise ValueError(
                    f"{self.name}, line {self.cells.index[at]}, column "
                    f"{self.header[index] if self.header else index + 1}: expected a number, found "
                    f"{'nothing' if pd.isna(cell) else repr(str(cell))}. Correct or remove the "
                    "line; if it is the last, the file may be cut short."
                )
        return values

    def xyz_columns(self) -> list[int]:
        """The columns named x, y and z, or else the three that hold numbers."""
        named = [re.split(r"[ _(\[]", name.lower())[0] for name in self.header or []]
        if set("xyz") <= set(named):
            return [named.index(axis) for axis in "xyz"]
        n_columns = self.cells.shape[1]
        if n_columns != 3 + (self.cells.iloc[:, 0].dtype.kind not in "iuf") and n_columns != 3:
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


def _header(above: list[list[str]], width: int) -> list[str] | None:
    """The line with the most different names, which no title or line of units has."""
    rows = [row for row in reversed(above) if any(row) and not row[0].startswith("sep=")]
    best = max(rows, key=lambda row: len(set(row) - {""}), default=[])
    return best[: _width(best)] if 2 * sum(map(bool, best)) > width else None


def read_table(path: Path) -> Table:
    """Read a table of mostly numbers, with or without a header.

    The delimiter, the decimal mark and the first line of numbers are taken from the first lines.
    Titles above the header, empty rows and columns, and unnamed row numbers are left out.
    """
    with open_text(path) as file:
        lines = list(islice(file, _HEAD))
        delimiter = _delimiter(lines, single_column=False)
        rows = _split(lines, delimiter)
        width = mode([_width(row) for row in reversed(rows) if any(row)] or [0])
        start = _first_data_row(rows, width)
        if start is None:
            raise ValueError(f"{path.name} has no row of numbers in its first {_HEAD} lines.")
        decimal, thousands = number_marks([*chain(*rows[start:])], delimiter, path.name)
        header = _header(rows[:start], max(sum(map(bool, row)) for row in rows[start:]))
        width = max(width, len(header or []))
        file.seek(0)
        cells = pd.read_csv(
            file,
            sep=r"\s+" if delimiter == " " else delimiter,
            names=range(max(width, *map(len, rows[start:])) + 1),
            skiprows=start,
            decimal=decimal,
            thousands=thousands,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=path.stat().st_size > 2**26,
        )
    cells.index += start + 1
    return _trim(Table(path.name, header, cells, decimal), width)


def _trim(table: Table, width: int) -> Table:
    """Drop empty rows, and unnamed columns that are empty or number the rows."""
    filled = table.cells.notna().to_numpy()
    if (beyond := filled[:, width:].any(axis=1)).any():
        raise ValueError(
            f"{table.name}, line {table.cells.index[beyond.argmax()]}: it has more than the "
            f"{width} columns of the other lines. Look for a stray delimiter."
        )
    names = dict(enumerate(table.header or []))
    keep = [index for index in range(width) if names.get(index) or filled[:, index].any()]
    cells = table.cells.loc[filled.any(axis=1), keep]
    if not names:
        return replace(table, cells=cells)
    first = cells[keep[0]]
    if not names.get(keep[0]) and first.dtype.kind in "iuf" and (np.diff(first) == 1).all():
        cells = cells.drop(columns=keep[0])
    return replace(table, cells=cells, header=[names.get(i) or f"column {i + 1}" for i in cells])
