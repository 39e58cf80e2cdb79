"""Choose a file's channels, and place them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..space import canonical_names, electrode_positions, match_channels
from ..space.electrodes import given_positions
from ..space.names import check_distinct, describe_unknown
from ..spelling import option
from ..trials import Trials, list_names
from .events import event_name
from .sources import Source
from .tables import read_table


@dataclass
class Channels:
    """The chosen channels of a source."""

    indices: list[int]
    names: list[str] | None
    positions: np.ndarray | None
    own_positions: bool
    dropped: dict[str, str]


def load_positions(positions: Any) -> Any:
    """Read a table of name, x, y and z, or make a built-in MNE montage, if given by name."""
    if not isinstance(positions, str | os.PathLike):
        return positions
    import mne

    if positions in mne.channels.get_builtin_montages():
        return mne.channels.make_standard_montage(positions)
    path = Path(positions).expanduser()
    if not path.is_file():
        raise FileNotFoundError(
            f"{option('positions', str(positions))} is neither a file nor one of MNE's montages: "
            f"{list_names(mne.channels.get_builtin_montages(), 50)}."
        )
    table = read_table(path)
    axes = table.xyz_columns()
    points = table.numbers(axes).T
    others = [index for index in range(table.cells.shape[1]) if index not in axes]
    if not others:
        return points
    names = [event_name(name) for name in table.cells.iloc[:, others[0]]]
    check_distinct(names)
    return dict(zip(names, points, strict=True))


def _own(
    source: Source, names: list[str], usable: list[str], positions: Any
) -> dict[str, np.ndarray]:
    """Positions that do not come from the names: the user's, else the file's."""
    placed = {}
    if source.montage is not None:
        unknown = [
            name for name, known in zip(usable, canonical_names(usable), strict=True) if not known
        ]
        placed = given_positions(unknown, source.montage) if unknown else {}
    if isinstance(source, Trials) and source.own_positions and source.positions is not None:
        placed = dict(zip(names, source.positions, strict=True))
    return placed | given_positions(usable, positions)


def choose_channels(
    source: Source, wanted: Sequence[str] | None, positions: Any, is_eeg: bool = True
) -> Channels:
    """The channels ``wanted``, or else all that are usable and have a place.

    With ``positions=False``, channels need no place and get none. Nor do they if the source
    may hold other data than EEG, and none of its channels is an electrode.
    """
    if source.ch_names is None:
        return _unnamed(source, wanted, positions)
    names, dropped = source.ch_names, dict(source.dropped)
    if wanted is None:
        indices = [index for index, name in enumerate(names) if name not in dropped]
    else:
        indices = match_channels(wanted, names).tolist()
        if bad := [names[index] for index in indices if dropped.get(names[index]) == "marked bad"]:
            raise ValueError(
                f"The channels {list_names(bad)} are needed, but marked bad. Interpolate them "
                "with MNE, or train without them."
            )
        dropped = {
            name: dropped.get(name, "not asked for")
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
        standard = dict(zip(names, canonical_names(names), strict=True))
        known = {
            name: str(standard[name]) for name in usable if standard[name] and name not in placed
        }
        check_distinct([name for name in usable if name in placed or name in known])
        if known:
            placed |= zip(known, electrode_positions(list(known.values())), strict=True)
        if wanted is None and (is_eeg or placed or positions is not None):
            _refuse_if_none(usable, placed)
            dropped |= {name: "matches no electrode" for name in usable if name not in placed}
            indices = [index for index in indices if names[index] in placed]
    chosen = [names[index] for index in indices]
    check_distinct(chosen)
    points = np.array([placed[name] for name in chosen]) if placed.keys() >= set(chosen) else None
    return Channels(indices, list(wanted or chosen), points, own and points is not None, dropped)


def _refuse_if_none(usable: list[str], placed: dict[str, np.ndarray]) -> None:
    if not placed:
        shown = [describe_unknown(name) if "-" in name else repr(name) for name in usable]
        raise ValueError(
            f"No channel matches an electrode: {list_names(shown)}. Give {option('positions')} (a "
            "dict or a table of name, x, y, z in Talairach mm, or an MNE montage or its name), "
            f"or do without them with {option('positions', False)}."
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
    chosen = choose_channels(replace(source, ch_names=names), names, positions)
    return replace(chosen, names=names if wanted or chosen.own_positions else None)
