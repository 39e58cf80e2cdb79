"""Text tables, as spreadsheets and recording programs save them."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from .limits import MAX_TEXT_BYTES

_HEAD = 200  # lines from which the layout is taken
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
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
    bare = [re.sub(r'"[^"]*"', "x", line).strip("\n ") for line in lines if line.strip()]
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
    numbers = [cell for cell in cells if is_number(cell)]
    for cell in numbers:
        if re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+\.\d+", cell):
            return ".", ","
        if re.fullmatch(r"[-+]?\d{1,3}(\.\d{3})+,\d+", cell):
            return ",", "."
    commas = [cell for cell in numbers if "," in cell]
    if not commas:
        return ".", None
    if delimiter != ";" and all(map(_GROUPED.fullmatch, commas)):
        raise ValueError(
            f"In {name}, the comma of {commas[0]!r} could mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands mark."
        )
    return ",", None


def read_list(path: Path) -> list[str]:
    """The entries of a file that has one per line, or all in one line."""
    with open_text(path) as file:
        lines = [line for line in file if line.strip(" \t\n,;") and not line.startswith("sep=")]
        delimiter = _delimiter(lines[:_HEAD], single_column=len(lines) > 1)
        rows = _split(lines, delimiter)
    if len(rows) > 1 and len(rows[0]) > 1 and not rows[0][0] and rows[0][1]:
        rows = [row[1:] for row in rows]  # the row numbers that pandas and R write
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


def _first_data_row(rows: list[list[str]], width: int) -> int | None:
    for index, row in enumerate(rows):
        filled = [cell for cell in row if cell]
        numbers = sum(map(is_number, filled))
        counts_up = filled in ([str(i + start) for i in range(width)] for start in (0, 1))
        if index == 0 and (
            (counts_up and width > 3) or (row[:2] == ["", "0"] and len(row) > 2 and row[2] == "1")
        ):
            continue  # columns that are named by their number
        if numbers and (numbers == len(filled) or (len(filled) > 2 and 2 * numbers >= width)):
            return index
    # Most columns hold text, so any number will do.
    full = (i for i, row in enumerate(rows) if len(row) >= width and any(map(is_number, row)))
    return next(full, None)


def read_table(path: Path) -> Table:
    """Read a table of mostly numbers, with or without a header.

    The delimiter, the decimal mark and the first line of numbers are taken from the first lines.
    Titles above the header, empty rows and columns, and unnamed row numbers are left out.
    """
    with open_text(path) as file:
        lines = list(islice(file, _HEAD))
        delimiter = _delimiter(lines, single_column=False)
        rows = _split(lines, delimiter)
        widths = Counter(
            max(i + 1 for i, cell in enumerate(row) if cell) for row in rows if any(row)
        )
        start = _first_data_row(rows, widths.most_common(1)[0][0]) if widths else None
        if start is None:
            raise ValueError(f"{path.name} has no row of numbers in its first {_HEAD} lines.")
        decimal, thousands = number_marks(
            [c for row in rows[start:] for c in row], delimiter, path.name
        )
        # The header is the first line above the numbers that names the most columns.
        above = [row for row in rows[:start] if any(row) and not row[0].startswith("sep=")]
        header = max(above, key=lambda row: sum(map(bool, row)), default=[])
        file.seek(0)
        cells = pd.read_csv(
            file,
            sep=r"\s+" if delimiter == " " else delimiter,
            names=range(max(len(rows[start]), len(header)) + 1),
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
    filled = cells.notna().to_numpy()
    names = dict(enumerate(header))
    has_header = 2 * sum(map(bool, header)) > filled.any(axis=0).sum() + (len(header) == 1)
    has_header = has_header or (len(header) == 1 and filled.any(axis=0).sum() == 1)
    keep = [i for i in cells if filled[:, i].any() or (has_header and names.get(i))]
    cells = cells.loc[filled.any(axis=1), keep]
    if has_header and not names.get(keep[0]) and _counts_rows(cells[keep[0]]):
        cells = cells.drop(columns=keep[0])
    named = [names.get(i) or f"column {i + 1}" for i in cells] if has_header else None
    return Table(path.name, named, cells, decimal)


def _counts_rows(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and bool((column.diff().iloc[1:] == 1).all())
