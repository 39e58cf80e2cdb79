"""Labels that belong to people, from a table such as BIDS's participants.tsv."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..spelling import option
from ..trials import Label, Trials, as_labels, event_name, list_names
from .tables import column_name, read_named

_ID = re.compile(r"(participant|subject|person|patient|file)[ _]?(id|name)?|id|sub", re.IGNORECASE)
_MISSING = ("", "n/a", "na", "nan", "#n/a")


def person_labels(
    labels: str | Mapping[Any, Any] | None,
    participants: str | os.PathLike[str] | pd.DataFrame | None,
    files: Sequence[Path],
    required: bool,
) -> dict[str, Label | None]:
    """Each listed person's label, or None if the table leaves it out."""
    if isinstance(labels, Mapping) and (labels or participants is None):
        return {str(person): label for person, label in labels.items()}
    column = labels if isinstance(labels, str) else None
    if isinstance(participants, pd.DataFrame):
        table = participants.reset_index() if participants.index.name else participants
        return _column(table.astype(str).fillna(""), column, "The table of participants")
    paths = [Path(participants).expanduser()] if participants else _tables_above(files)
    if required and not paths:
        raise ValueError(
            f"{option('labels', labels)} names a column of participants.tsv, but no such file "
            "lies in or above the recordings' folder. Give the table with "
            f"{option('participants')}."
        )
    found: dict[str, Label | None] = {}
    for path in paths:
        own = _column(read_named(path), column, path.name)
        if shared := [person for person in own if person in found]:
            raise ValueError(
                f"Several data sets list {list_names(shared)}. Read them separately, or give one "
                f"table with {option('participants')}."
            )
        found |= own
    return found


def _tables_above(files: Sequence[Path]) -> list[Path]:
    """The nearest participants.tsv of each file, as far up as the root of a BIDS set can be."""
    found = []
    for folder in dict.fromkeys(file.absolute().parent for file in files):
        tables = (above / "participants.tsv" for above in [folder, *folder.parents][:4])
        found += [table for table in tables if table.is_file()][:1]
    return list(dict.fromkeys(found))


def _column(table: pd.DataFrame, column: str | None, name: str) -> dict[str, Label | None]:
    ids = next((own for own in table if _ID.fullmatch(str(own))), table.columns[0])
    others = [own for own in table if own != ids]
    chosen = [
        own for own in others if column is None or column_name(str(own)) == column_name(column)
    ]
    if len(chosen) != 1:
        lacks = f"has no column {column!r}" if column else "needs one column of labels"
        raise ValueError(
            f"{name} {lacks}. Choose from {list_names(others, 40)} with {option('labels')}."
        )
    labels: dict[str, str] = {}
    for person, label in zip(table[ids].str.strip(), table[chosen[0]], strict=True):
        if person and labels.setdefault(person, event_name(label)) != event_name(label):
            raise ValueError(f"{name} gives {person} two labels, {labels[person]} and {label}.")
    known = {person: label for person, label in labels.items() if label.lower() not in _MISSING}
    values = _typed(list(known.values()), name).tolist()
    return dict.fromkeys(labels) | dict(zip(known, values, strict=True))


def _typed(labels: list[str], name: str) -> np.ndarray:
    """Whole numbers, measurements such as an age, or text."""
    values = as_labels(labels)
    numbers = pd.to_numeric(pd.Series(labels, dtype=str).str.replace(",", "."), errors="coerce")
    if not (finite := np.isfinite(numbers.to_numpy(float))).all() and finite.mean() > 0.5:
        raise ValueError(
            f"{name} mixes numbers with text, such as {labels[finite.argmin()]!r}. Use one kind, "
            "and n/a for what is missing."
        )
    return numbers.to_numpy(float) if values.dtype.kind != "i" and finite.all() else values


def _key(person: object) -> str:
    """What an id is compared by: "sub-01", "01" and 1 are one person, as are "a" and "a.edf"."""
    bare = re.sub(r"\.[a-z]\w{2,3}$", "", str(person).strip().casefold().removeprefix("sub-"))
    return event_name(bare)


def label_people(trials: Trials, labels: Mapping[str, Label | None], required: bool) -> Trials:
    """The trials with their person's label.

    If labels are ``required``, a person who is not listed is an error, and those who are listed
    without a label are left out. Otherwise both are kept, with the label None.
    """
    assert trials.subjects is not None
    counts = Counter(map(_key, labels))
    loosely = {_key(person): person for person in labels if counts[_key(person)] == 1}
    people = [str(person) for person in trials.subjects.tolist()]
    rows = {own: own if own in labels else loosely.get(_key(own)) for own in dict.fromkeys(people)}
    if required and (missing := [own for own, row in rows.items() if row is None]):
        raise ValueError(
            f"No label is listed for {list_names(missing)}. The people listed are "
            f"{list_names(list(labels))}. Add them, or leave their files out."
        )
    y = np.array([labels.get(rows[own] or "") for own in people], dtype=object)
    known = pd.notna(y)
    trials = replace(trials, y=y, event_id=None)
    if known.all():
        return replace(trials, y=np.array(y.tolist()))
    if not required:
        return trials if known.any() else replace(trials, y=None)
    if not known.any():
        raise ValueError(f"The table gives none of {list_names(list(rows))} a label.")
    rejected = trials.rejected | {"of a person with no label": int((~known).sum())}
    return replace(trials[known], y=np.array(y[known].tolist()), rejected=rejected)
