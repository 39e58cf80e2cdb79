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
# Names that a cap numbered A1, A2, ... H32 has, and that no standard electrode or usual lead has.
_NUMBERED_ONLY = re.compile(r"[bd]\d\d?|a([3-9]|\d\d)|c([7-9]|\d\d)|[fgh](1[3-9]|[23]\d)")
_UNIT = re.compile(r"\s*[(\[][muµμ]?v[)\]]$")


@cache
def electrode_table(name: str) -> dict[str, np.ndarray]:
    """A bundled table of electrode positions."""
    text = (resources.files("brainsnn.templates") / name).read_text(encoding="utf-8")
    rows = list(csv.reader(text.splitlines()))[1:]
    return {row[0]: np.array(row[1:], dtype=float) for row in rows}


@cache
def _standard() -> dict[str, str]:
    names = [name for name in electrode_table("electrodes_mni.csv") if name not in FIDUCIALS]
    return {name.casefold(): name for name in names} | _OLD_NAMES


def _bare(name: str) -> str:
    return _PREFIX.sub("", _UNIT.sub("", str(name).casefold().strip()).strip(" .'\""))


def _undecorated(name: str) -> str:
    return _REFERENCE.sub("", _bare(name))


def canonical_name(name: str) -> str | None:
    """The 10-05 name of an electrode, or None: "Fc5." is FC5, and "EEG T3-REF" is T7.

    A pair such as "Fp1-CPz" gives None, since one name alone cannot tell a common reference from
    a bipolar pair. `canonical_names` can.
    """
    return _standard().get(_undecorated(name))


def _pair(bare: str) -> tuple[str, str] | None:
    """An electrode and what it is measured against. MNE numbers repeated names: "T8-P8-1"."""
    first, *rest = (part.strip(" .") for part in re.split("[-–:]", bare))
    if first not in _standard() or not rest or (rest[1:] and not "".join(rest[1:]).isdecimal()):
        return None
    second = _PREFIX.sub("", rest[0])
    return _standard()[first], _standard().get(second, second)


def _is_numbered_cap(bare: Sequence[str]) -> bool:
    """Whether these are some of A1, A2, ... D32, whose C3 is not the standard C3."""
    n_numbered = sum(bool(_NUMBERED_ONLY.fullmatch(name)) for name in bare)
    standard = [name for name in bare if name in _standard()]
    n_certain = sum(not re.fullmatch(r"[acf]\d+", name) for name in standard)
    return n_numbered > n_certain and n_numbered >= min(2, len(standard))


@lru_cache(maxsize=64)
def _keys(names: tuple[str, ...]) -> tuple[str, ...]:
    """What each name is compared by: its standard name or pair, else its bare lower-case form."""
    bare = [_undecorated(name) for name in names]
    pairs = {name: pair for name in bare if (pair := _pair(name))}
    if len(set(pairs.values())) > 1 and len({second for _, second in pairs.values()}) == 1:
        bare, pairs = [pairs[name][0].casefold() if name in pairs else name for name in bare], {}
    if _is_numbered_cap(bare):
        return tuple(bare)
    return tuple(
        "-".join(pairs[name]) if name in pairs else _standard().get(name, name) for name in bare
    )


def _is_standard(key: str) -> bool:
    return _standard().get(key.casefold()) == key


def canonical_names(names: Iterable[str]) -> list[str | None]:
    """The 10-05 name of each channel of one recording, or None.

    A reference that all pairs share ("Fp1-CPz", "Fp2-CPz") is dropped, while bipolar pairs give
    None. So do all names of a cap that is numbered A1, A2, A3 and so on.
    """
    return [key if _is_standard(key) else None for key in _keys(tuple(names))]


def standard_sites(names: Iterable[str]) -> list[tuple[str, ...]]:
    """The 10-05 electrodes that place each channel: one, the two of a bipolar pair, or none."""
    sites = (tuple(key.split("-")) for key in _keys(tuple(names)))
    return [own if all(map(_is_standard, own)) else () for own in sites]


def named_reference(name: str) -> tuple[str, ...]:
    """The electrodes whose mean a channel's name gives as its reference: A2 for "C3-A2"."""
    bare = _bare(name)
    if pair := _pair(_undecorated(name)):
        return pair[1:] if _is_standard(pair[1]) else ()
    suffix = match[1] if (match := _REFERENCE.search(bare)) else ""
    if suffix == "le" or re.fullmatch(r"[am]1.+", suffix):  # linked ears or mastoids
        return ("M1", "M2") if suffix[0] == "m" else ("A1", "A2")
    return (_standard()[suffix],) if suffix in _standard() else ()


def repeated_pairs(names: Sequence[str]) -> list[str]:
    """The bipolar pairs that an earlier channel already is, as clinical montages have them."""
    sites = standard_sites(names)
    return [name for i, name in enumerate(names) if len(sites[i]) == 2 and sites[i] in sites[:i]]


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
    close = difflib.get_close_matches(_undecorated(name).replace("0", "o", 1), _standard(), n=1)
    meant = _standard()[close[0]] if close else name
    return repr(name) if meant == name else f"{name!r} (did you mean {meant}?)"
