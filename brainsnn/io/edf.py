"""What the header of an EDF or BDF file says, and MNE does not pass on."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

SUFFIXES = (".edf", ".bdf")
_PIECE = re.compile(r"\d+|\D")
_SCORING = re.compile(r"hypno|annot|scor|stag|event", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """``samples`` are those of each signal in one record, which lasts ``duration`` seconds."""

    start: datetime | None
    n_records: int  # -1 if unknown
    duration: float
    may_have_gaps: bool
    labels: list[str]
    samples: list[int]

    @property
    def is_annotation(self) -> list[bool]:
        """Which signals hold annotations."""
        return ["DF Annotations" in label for label in self.labels]


def read_header(path: Path) -> Header | None:
    """The header; None if this is no EDF or BDF file, or the header is damaged."""
    if path.suffix.lower() not in SUFFIXES:
        return None
    with path.open("rb") as file:
        head = file.read(256).replace(b"\0", b" ")
        try:
            n = max(0, int(head[252:256]))
            fields = file.read(256 * n).replace(b"\0", b" ")
            return Header(
                _start(head[168:184]),
                int(head[236:244]),
                float(head[244:252]),
                head[195:197] == b"+D",
                [fields[16 * i : 16 * i + 16].decode("latin1").strip() for i in range(n)],
                [int(fields[216 * n + 8 * i : 216 * n + 8 * i + 8]) for i in range(n)],
            )
        except ValueError:
            return None


def _start(field: bytes) -> datetime | None:
    try:
        return datetime.strptime(field.decode(), "%d.%m.%y%H.%M.%S")
    except ValueError:
        return None


def slower_signals(path: Path) -> list[str]:
    """The signals whose rate is below the file's highest."""
    header = read_header(path)
    rows = zip(header.labels, header.samples, header.is_annotation, strict=True) if header else ()
    samples = {label: n for label, n, is_annotation in rows if not is_annotation}
    return [label for label, n in samples.items() if n < max(samples.values())]


def holds_only_annotations(path: Path) -> bool:
    """Whether this is an EDF+ file with no signal, such as a hypnogram."""
    return bool((header := read_header(path)) and all(header.is_annotation))


def annotations_beside(recording: Path) -> Path | None:
    """The file of annotations that starts when the recording does, if each is most like the other.

    They are compared by how their names begin, as in SC4001E0-PSG.edf and SC4001EC-Hypnogram.edf.
    """
    if recording.suffix.lower() not in SUFFIXES or _SCORING.search(recording.name):
        return None
    listed = os.listdir(recording.parent)  # noqa: PTH208 (Paths are slow to make)
    names = [name for name in listed if name.lower().endswith(SUFFIXES)]
    scorings = set(filter(_SCORING.search, names))
    name = _most_alike(recording.name, scorings)
    if name is None or _most_alike(name, set(names) - scorings) != recording.name:
        return None
    own, other = read_header(recording), read_header(recording.with_name(name))
    if own and other and all(other.is_annotation) and own.start == other.start:
        return recording.with_name(name)
    return None


def _most_alike(name: str, others: Iterable[str]) -> str | None:
    """The one that begins most like ``name``. Whole numbers are compared, so s1 is unlike s12."""
    pieces = _PIECE.findall(name)
    shared = {
        other: len(os.path.commonprefix([pieces, _PIECE.findall(other)]))  # noqa: RUF071
        for other in others
        if other[0] == name[0]
    }
    most = max(shared.values(), default=0)
    best = [other for other, n in shared.items() if n == most]
    if len(best) != 1:
        return None
    numbers = [re.findall(r"\d+", own)[:1] for own in (name, best[0])]
    return best[0] if numbers[0] == numbers[1] else None
