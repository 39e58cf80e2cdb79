"""Choose a file's channels, and place them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..space import match_channels
from ..space.electrodes import builtin_montage, given_positions, site_position
from ..space.names import (
    check_distinct,
    describe_unknown,
    find_channels,
    repeated_pairs,
    standard_sites,
)
from ..spelling import option
from ..trials import Trials, event_name, list_names
from .kinds import not_signal
from .sources import MARKED_BAD, NO_ELECTRODE, NOT_ASKED_FOR, Continuous, Source
from .tables import read_table

_NUMBERED = re.compile(r"(eeg|exg|e|ch|channel)?[\W_]*(channel)?[\W_]*\d+", re.IGNORECASE)


@dataclass
class Channels:
    """The chosen channels of a source."""

    indices: list[int]
    names: list[str] | None
    positions: np.ndarray | None
    own_positions: bool
    dropped: dict[str, str]


def load_positions(positions: Any) -> Any:
    """Read a file of positions, or make one of MNE's montages, if given by name."""
    if not isinstance(positions, str | os.PathLike):
        return positions
    import mne

    path = Path(positions).expanduser()
    if not path.is_file():
        try:
            return builtin_montage(str(positions))
        except ValueError:
            raise FileNotFoundError(
                f"{option('positions', str(positions))} is neither a file nor one of MNE's "
                f"montages: {list_names(mne.channels.get_builtin_montages(), 50)}."
            ) from None
    if path.suffix.lower() in (".loc", ".locs", ".eloc", ".sfp", ".elc", ".elp", ".bvef", ".csd"):
        return mne.channels.read_custom_montage(path)
    table = read_table(path)
    axes = table.xyz_columns()
    points = table.numbers(axes).T
    others = [index for index in range(len(table.columns)) if index not in axes]
    if not others:
        return points
    names = [event_name(name) for name in table.columns[others[0]]]
    check_distinct(names)
    return dict(zip(names, points, strict=True))


def rename_channels(source: Source, rename: Mapping[str, str], spoken_of: Sequence[str]) -> Source:
    """Give channels the user's names, or those of their headset's fixed electrodes.

    A user who has ``spoken_of`` the headset's channels by their numbers keeps those.
    """
    names = source.ch_names or [f"channel {index + 1}" for index in range(_n_channels(source))]
    fixed = source.fixed_names if isinstance(source, Continuous) else {}
    if any(index is not None for index in find_channels([*rename, *spoken_of], list(fixed))):
        fixed = {}
    if not rename and not fixed:
        return source
    names = [fixed.get(name, name) for name in names]
    found = dict(zip(rename, find_channels(list(rename), names), strict=True))
    absent = [old for old, index in found.items() if index is None]
    if absent and None in find_channels([rename[old] for old in absent], names):
        raise ValueError(
            f"It has no channel {list_names(absent)} to rename. Found: {list_names(names, 70)}."
        )
    new = fixed | {names[index]: rename[old] for old, index in found.items() if index is not None}
    dropped = {new.get(name, name): why for name, why in source.dropped.items()}
    return replace(source, ch_names=[new.get(name, name) for name in names], dropped=dropped)


def _n_channels(source: Source) -> int:
    return source.shape[1] if isinstance(source, Trials) else len(source.ch_names)


def _own(
    source: Source, names: list[str], usable: list[str], positions: Any
) -> dict[str, np.ndarray]:
    """Positions that do not come from the names: the user's, else the file's."""
    placed = {}
    if source.montage is not None:
        sites = dict(zip(names, standard_sites(names), strict=True))
        unknown = [name for name in usable if not sites[name]]
        placed = given_positions(unknown, source.montage) if unknown else {}
    if isinstance(source, Trials) and source.own_positions and source.positions is not None:
        placed = dict(zip(names, source.positions, strict=True))
    return placed | given_positions(usable, positions)


def has_channels(source: Source, wanted: Sequence[str]) -> bool:
    """Whether none of these channels is missing or marked bad. Unnamed columns can be any."""
    if source.ch_names is None:
        return True
    return all(
        index is not None and source.dropped.get(source.ch_names[index]) != MARKED_BAD
        for index in find_channels(wanted, source.ch_names)
    )


def choose_channels(
    source: Source, wanted: Sequence[str] | None, positions: Any, is_eeg: bool = True
) -> Channels:
    """The channels ``wanted``, or else all that are usable and have a place.

    With ``positions=False``, channels need no place and get none. Nor do they if the source
    may hold other data than EEG or is wired freely, and none of its channels is an electrode.
    """
    if source.ch_names is None:
        return _unnamed(source, wanted, positions)
    names, dropped = source.ch_names, dict(source.dropped)
    if is_eeg:
        dropped = {name: why for name in names if (why := not_signal(name))} | dropped
        dropped |= dict.fromkeys(repeated_pairs(names), "repeats another channel")
    if wanted is None:
        indices = [index for index, name in enumerate(names) if name not in dropped]
    else:
        indices = match_channels(wanted, names).tolist()
        if bad := [names[index] for index in indices if dropped.get(names[index]) == MARKED_BAD]:
            raise ValueError(
                f"The channels {list_names(bad)} are needed, but marked bad. Interpolate them "
                "with MNE, or train without them."
            )
        dropped = {
            name: dropped.get(name, NOT_ASKED_FOR)
            for i, name in enumerate(names)
            if i not in indices
        }
    usable = [names[index] for index in indices]
    if not usable:
        reasons = [f"{name} is {why}" for name, why in dropped.items()]
        raise ValueError(
            f"It has no good EEG channel: {list_names(reasons)}. "
            f"To use other channels, name them with {option('ch_names')}."
        )
    placed, own = {}, False
    if positions is not False:
        placed = _own(source, names, usable, positions)
        own = bool(placed)
        # Judged among all names, since a few of a numbered cap would pass for standard ones.
        sites = dict(zip(names, standard_sites(names), strict=True))
        known = [name for name in usable if sites[name] and name not in placed]
        check_distinct([name for name in usable if name in placed or sites[name]])
        placed |= {name: site_position(sites[name]) for name in known}
        needs_places = is_eeg and not (isinstance(source, Continuous) and source.wired_freely)
        if wanted is None and (needs_places or placed or positions is not None):
            _refuse_if_unplaced(usable, placed, positions is not None, source)
            dropped |= {name: NO_ELECTRODE for name in usable if name not in placed}
            indices = [index for index in indices if names[index] in placed]
    chosen = [names[index] for index in indices]
    check_distinct(chosen)
    points = np.array([placed[name] for name in chosen]) if placed.keys() >= set(chosen) else None
    return Channels(indices, list(wanted or chosen), points, own and points is not None, dropped)


def _refuse_if_unplaced(
    usable: list[str], placed: dict[str, np.ndarray], positions_given: bool, source: Source
) -> None:
    """Refuse a cap of which no channel has a place, or only the few that are not numbered."""
    rest = [name for name in usable if name not in placed]
    numbered = [name for name in rest if _NUMBERED.fullmatch(name)]
    wired_freely = isinstance(source, Continuous) and source.wired_freely
    if placed and (positions_given or wired_freely or len(numbered) <= max(8, len(placed))):
        return
    shown = list_names([describe_unknown(name) if "-" in name else repr(name) for name in rest])
    if positions_given:
        raise ValueError(f"The positions that were given name none of its channels: {shown}.")
    raise ValueError(
        f"{'Most channels match no' if placed else 'No channel matches an'} electrode: {shown}. "
        f"Say which they are with {option('rename')}, give {option('positions')} (a dict or a "
        "table of name, x, y, z in Talairach mm, or an MNE montage or its name), or do without "
        f"them with {option('positions', False)}."
    )


def _unnamed(source: Any, wanted: Sequence[str] | None, positions: Any) -> Channels:
    """Columns with no names take those that the user gives, in order."""
    n_channels = source.X.shape[1]
    if wanted is not None and len(wanted) != n_channels:
        raise ValueError(
            f"It has {n_channels} channels with no names, but {len(wanted)} are needed: "
            f"{list_names(wanted)}."
        )
    names = list(wanted or (f"channel {index + 1}" for index in range(n_channels)))
    chosen = choose_channels(replace(source, ch_names=names), names, positions, is_eeg=False)
    return replace(chosen, names=names if wanted or chosen.own_positions else None)
