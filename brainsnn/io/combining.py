"""Join the trials of several files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..space.names import find_channels
from ..spelling import option
from ..trials import Trials, code_table, list_names
from .limits import check_size
from .sources import MARKED_BAD

_UNIT_RATIO = 3000  # between files; people differ by far less, and volts from µV by far more


def combine(parts: Sequence[Trials], files: Sequence[str]) -> Trials:
    """One Trials from those of each file, with the channels in the order of the first."""
    first = parts[0]
    if len(parts) == 1:
        return first
    check_size(sum(part.X.size for part in parts), "The trials")
    for part, file in zip(parts, files, strict=True):
        _check_alike(first, part, files[0], file)
    columns = _shared_channels(parts, files)
    X = np.empty((sum(map(len, parts)), len(columns[0]), first.shape[2]))
    blocks = np.split(X, np.cumsum([len(part) for part in parts[:-1]]))
    for block, part, chosen in zip(blocks, parts, columns, strict=True):
        part.X.take(chosen, axis=1, out=block, mode="clip")
    _check_units(blocks, files)
    subjects = _join([part.subjects for part in parts])
    return replace(
        first,
        X=X,
        y=_join([part.y for part in parts]),
        ch_names=first.ch_names and [first.ch_names[index] for index in columns[0]],
        positions=None if first.positions is None else first.positions[columns[0]],
        runs=_runs(parts),
        subjects=subjects,
        sessions=_join([part.sessions for part in parts]),
        onsets=_join([part.onsets for part in parts]),
        **tallies(parts),
    )


def tallies(parts: Sequence[Trials]) -> dict[str, Any]:
    """The fields of joined trials that speak of all parts together."""
    references = {part.reference for part in parts}
    return {
        "dropped": {name: why for part in parts for name, why in part.dropped.items()},
        "rejected": dict(sum((Counter(part.rejected) for part in parts), Counter())),
        "skipped": dict(sum((Counter(part.skipped) for part in parts), Counter())),
        "event_id": code_table(pair for part in parts for pair in (part.event_id or {}).items()),
        "reference": references.pop() if len(references) == 1 else None,
    }


def _join(values: list) -> np.ndarray | None:
    if any(value is None for value in values):
        return None
    text = any(value.dtype.kind == "U" for value in values)
    return np.concatenate([value.astype(str) if text else value for value in values])


def _check_alike(first: Trials, part: Trials, first_file: str, file: str) -> None:
    if not same_rate(first.sfreq, part.sfreq):
        raise ValueError(
            f"{file} is sampled at {part.sfreq} Hz, but {first_file} at {first.sfreq} Hz. "
            f"Bring them to one sampling rate with {option('resample')}."
        )
    if part.shape[2] != first.shape[2] or abs(part.tmin - first.tmin) * (first.sfreq or 1) > 0.5:
        raise ValueError(
            f"The trials of {file} have {part.shape[2]} samples from {part.tmin:g} s, those of "
            f"{first_file} {first.shape[2]} from {first.tmin:g} s. Give {option('tmin')} and "
            f"{option('tmax')}."
        )
    for name, what in (("y", "labels"), ("ch_names", "channel names"), ("subjects", "a subject")):
        if (getattr(first, name) is None) != (getattr(part, name) is None):
            fix = (
                f"Give {option('subjects')}, one per path."
                if name == "subjects"
                else "Read them separately."
            )
            raise ValueError(f"Only one of {first_file} and {file} has {what}. {fix}")


def same_rate(one: float | None, other: float | None) -> bool:
    """Whether two sampling rates are equal but for rounding in a header."""
    return one == other or bool(one and other and abs(one / other - 1) < 1e-5)


def one_cap_and_rate(parts: Sequence[Trials]) -> bool:
    """Whether the parts agree in their sampling rate and their good channels."""
    first, *others = map(list, _good_channels(parts))
    return all(same_rate(parts[0].sfreq, part.sfreq) for part in parts) and all(
        len(own) == len(first) and None not in find_channels(first, own) for own in others
    )


def _good_channels(parts: Sequence[Trials]) -> list[dict[str, int]]:
    """Each part's columns by name. A channel that is bad in one part is left out of all."""
    bad = list({name for part in parts for name, why in part.dropped.items() if why == MARKED_BAD})
    good = []
    for part in parts:
        names = part.ch_names or [str(index + 1) for index in range(part.shape[1])]
        left_out = find_channels(bad, names)
        good.append({name: index for index, name in enumerate(names) if index not in left_out})
    return good


def _shared_channels(parts: Sequence[Trials], files: Sequence[str]) -> list[list[int]]:
    """Each file's good columns, in the order of the first."""
    good = _good_channels(parts)
    if not good[0]:
        raise ValueError("Every channel is marked bad in some file. Leave out the worst files.")
    columns = []
    for own, file in zip(good, files, strict=True):
        found = find_channels(list(good[0]), list(own))
        missing = [name for name, index in zip(good[0], found, strict=True) if index is None]
        extra = [name for index, name in enumerate(own) if index not in found]
        if missing or extra:
            lacks, has = (file, files[0]) if missing else (files[0], file)
            raise ValueError(
                f"{lacks} is missing the channels {list_names(missing or extra)}, which {has} has. "
                f"Choose channels that all files have with {option('ch_names')}."
            )
        indices = list(own.values())
        columns.append([indices[index] for index in found if index is not None])
    return columns


def _check_units(blocks: Sequence[np.ndarray], files: Sequence[str]) -> None:
    sizes = np.array([np.median(np.ptp(block[:: 1 + len(block) // 5], axis=2)) for block in blocks])
    least = int(np.where(sizes > 0, sizes, np.inf).argmin())
    if sizes.max() > _UNIT_RATIO * sizes[least]:
        ratio = sizes.max() / sizes[least]
        raise ValueError(
            f"The signal of {files[int(sizes.argmax())]} is {ratio:.2g} times that of "
            f"{files[least]}, so their units differ. Convert one, or read them separately."
        )


def _runs(parts: Sequence[Trials]) -> np.ndarray:
    """The files' own runs if no two files of a person share one; else new numbers from 0."""
    runs = [np.zeros(len(part), int) if part.runs is None else part.runs for part in parts]
    owned = [
        set(zip([None] * len(part) if part.subjects is None else part.subjects, own, strict=True))
        for part, own in zip(parts, runs, strict=True)
    ]
    if all(part.runs is not None for part in parts) and len(set().union(*owned)) == sum(
        map(len, owned)
    ):
        return np.concatenate(runs)
    return run_numbers(parts)


def run_numbers(parts: Sequence[Trials]) -> np.ndarray:
    """The runs of all parts, numbered from 0 so that no two parts share one."""
    runs = [np.zeros(len(part), int) if part.runs is None else part.runs for part in parts]
    numbered = [np.unique(own, return_inverse=True)[1] for own in runs]
    offsets = np.cumsum([0, *(own.max() + 1 for own in numbered[:-1])])
    return np.concatenate([own + offset for own, offset in zip(numbered, offsets, strict=True)])
