"""Electrode names as recordings spell them."""

from __future__ import annotations

import csv
import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib import resources

import numpy as np

from ..trials import list_names

FIDUCIALS = ("nasion", "lpa", "rpa")
_OLD_NAMES = {"t3": "T7", "t4": "T8", "t5": "P7", "t6": "P8", "o9": "I1", "o10": "I2"}
_PREFIX = re.compile(r"^(eeg|raw)[\s._:-]*(?=[^\s._:-])")
_REFERENCE = re.compile(
    r"(?<=\w)[\s._:/-]+(ref\d?|le|ar|avg?|car|average|cms|eeg|[am][12]([+/-]?[am]?2)?)$"
)
_UNIT = re.compile(r"\s*[(\[][muµμ]?v[)\]]$")


@cache
def read_table(name: str) -> dict[str, np.ndarray]:
    """A bundled table of electrode positions."""
    text = (resources.files("brainsnn.templates") / name).read_text(encoding="utf-8")
    rows = list(csv.reader(text.splitlines()))[1:]
    return {row[0]: np.array(row[1:], dtype=float) for row in rows}


@cache
def _standard() -> dict[str, str]:
    names = [name for name in read_table("electrodes_mni.csv") if name not in FIDUCIALS]
    return {name.casefold(): name for name in names} | _OLD_NAMES


def _undecorated(name: str) -> str:
    bare = _UNIT.sub("", str(name).casefold().strip()).strip(" .'\"")
    return _REFERENCE.sub("", _PREFIX.sub("", bare))


def canonical_name(name: str) -> str | None:
    """The 10-05 name of an electrode, or None: "Fc5." is FC5, and "EEG T3-REF" is T7.

    A pair such as "Fp1-CPz" gives None, since one name alone cannot tell a common reference from
    a bipolar pair. `canonical_names` can.
    """
    return _standard().get(_undecorated(name))


@lru_cache(maxsize=64)
def _keys(names: tuple[str, ...]) -> tuple[str, ...]:
    """What each name is compared by: its standard name, or else its bare lower-case form."""
    bare = [_undecorated(name) for name in names]
    pairs = {name: [part.strip(" .") for part in re.split("[-:]", name)] for name in bare}
    pairs = {name: p for name, p in pairs.items() if len(p) == 2 and p[0] in _standard()}
    if len(pairs) > 1 and len({reference for _, reference in pairs.values()}) == 1:
        bare = [pairs[name][0] if name in pairs else name for name in bare]
    if {"a3", "a4", "a5"} <= set(bare):
        return tuple(bare)  # a cap numbered A1, A2, ... D32, whose C3 is not the standard C3
    return tuple(_standard().get(name, name) for name in bare)


def canonical_names(names: Iterable[str]) -> list[str | None]:
    """The 10-05 name of each channel of one recording, or None.

    A reference that all pairs share ("Fp1-CPz", "Fp2-CPz") is dropped, while bipolar pairs give
    None. So do all names of a cap that is numbered A1, A2, A3 and so on.
    """
    keys = _keys(tuple(names))
    return [
        key if key in read_table("electrodes_mni.csv") and key not in FIDUCIALS else None
        for key in keys
    ]


def check_distinct(names: Sequence[str]) -> None:
    """Refuse names that mean the same channel."""
    for group in _groups(names).values():
        if len(group) > 1:
            raise ValueError(_collision(names, group))


def _groups(names: Sequence[str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for index, key in enumerate(_keys(tuple(names))):
        groups[key.casefold()].append(index)
    return groups


def _collision(names: Sequence[str], group: list[int]) -> str:
    return (
        f"The channels {list_names([repr(names[i]) for i in group])} name the same electrode. "
        "Rename or leave out all but one."
    )


def find_channels(wanted: Sequence[str], found: Sequence[str]) -> list[int | None]:
    """Like `match_channels`, but with None for each channel that is missing."""
    groups = _groups(found)
    spelled = defaultdict(list)
    for index, name in enumerate(found):
        spelled[name].append(index)
    indices: list[int | None] = []
    for name, key in zip(wanted, _keys(tuple(wanted)), strict=True):
        group = spelled.get(name) or groups.get(key.casefold())
        if group and len(group) > 1:
            raise ValueError(_collision(found, group))
        indices.append(group[0] if group else None)
    return indices


def match_channels(wanted: Sequence[str], found: Sequence[str]) -> np.ndarray:
    """The index in ``found`` of each of ``wanted``, whatever their order, case and decoration."""
    wanted, found = [str(name) for name in wanted], [str(name) for name in found]
    indices = find_channels(wanted, found)
    if missing := [name for name, index in zip(wanted, indices, strict=True) if index is None]:
        raise ValueError(
            f"Missing channels: {list_names(missing)}. Found: {list_names(found, 70)}. "
            "Use data that has them, or train on the channels that all recordings share."
        )
    if len(set(indices)) < len(indices):
        check_distinct(wanted)
    return np.array(indices, dtype=int)


def describe_unknown(name: str) -> str:
    """An unknown name for a message, with what it may have meant."""
    parts = _undecorated(name).split("-")
    if len(parts) == 2 and all(canonical_name(part) for part in parts):
        return f"{name!r} (a bipolar pair)"
    close = difflib.get_close_matches(_undecorated(name).replace("0", "o", 1), _standard(), n=1)
    meant = _standard()[close[0]] if close else name
    return repr(name) if meant == name else f"{name!r} (did you mean {meant}?)"
