"""Electrode positions on the scalp, and on the cortex below them."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..spelling import option
from ..trials import Trials, list_names
from .atlas import bundled_atlas
from .frames import check_points, mni_to_talairach
from .names import (
    FIDUCIALS,
    canonical_names,
    check_distinct,
    describe_unknown,
    electrode_table,
    find_channels,
    named_reference,
    standard_sites,
)

HEAD_CENTRE = np.array([0.0, -18.0, 10.0])  # Talairach mm
_ATLAS_MARGIN = 4.0  # mm by which the nearest-grey-matter atlas reaches beyond the cortex


def scalp_positions(names: Sequence[str]) -> np.ndarray:
    """Standard electrodes on the scalp of the Colin27 head, (n, 3) in Talairach mm.

    A bipolar pair lies on the scalp midway between its electrodes.
    """
    sites = standard_sites(names)
    _refuse_unknown([name for name, own in zip(names, sites, strict=True) if not own])
    return np.array([_on_scalp(own) for own in sites])


def _on_scalp(site: tuple[str, ...]) -> np.ndarray:
    points = mni_to_talairach([electrode_table("electrodes_mni.csv")[name] for name in site])
    return points[0] if len(site) == 1 else _project_outward(points.mean(axis=0, keepdims=True))[0]


@cache
def site_position(site: tuple[str, ...]) -> np.ndarray:
    """The place on the cortex of one of `standard_sites`, in Talairach mm."""
    return _project_inward(_on_scalp(site)[None])[0]


def _project_outward(points: np.ndarray) -> np.ndarray:
    """Where the line from the centre of the head through each point meets the scalp."""
    table = electrode_table("electrodes_mni.csv")
    scalp = mni_to_talairach([table[name] for name in table if name not in FIDUCIALS]) - HEAD_CENTRE
    radii = np.linalg.norm(scalp, axis=1)
    rays = (points - HEAD_CENTRE) / np.linalg.norm(points - HEAD_CENTRE, axis=1, keepdims=True)
    nearest = np.argsort(-rays @ (scalp.T / radii), axis=1)[:, :3]
    return HEAD_CENTRE + radii[nearest].mean(axis=1, keepdims=True) * rays


def _refuse_unknown(names: Sequence[str], positions_given: bool = False) -> None:
    if names:
        described = [describe_unknown(name) if i < 12 else name for i, name in enumerate(names)]
        fix = (
            f"pass {option('positions')} (a dict from name to x, y, z in Talairach mm, an array or "
            "an MNE montage). Epochs from another cap need set_montage, and a model with "
            f"{option('positions', False)} needs no places"
        )
        raise ValueError(
            f"No position is known for the channels {list_names(described)}. Use 10-05 names, "
            f"leave these channels out, or {'add their positions' if positions_given else fix}."
        )


def _project_inward(scalp: np.ndarray) -> np.ndarray:
    """Where the line from each point to the centre of the head meets the cortex."""
    rays = scalp - HEAD_CENTRE
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    radii = np.arange(120.0, 0, -0.5)
    inside = bundled_atlas()[0].at(HEAD_CENTRE + radii[:, None, None] * rays) != 0
    return HEAD_CENTRE + (radii[inside.argmax(axis=0), None] - _ATLAS_MARGIN) * rays


def _head_axes(
    nasion: np.ndarray, lpa: np.ndarray, rpa: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The origin of a head's own frame, and its right, front and up axes as rows, to its size."""
    right = (rpa - lpa) / np.linalg.norm(rpa - lpa)
    origin = lpa + (nasion - lpa) @ right * right
    front = (nasion - origin) / np.linalg.norm(nasion - origin)
    size = np.linalg.norm(rpa - lpa) + np.linalg.norm(nasion - origin)
    return origin, size * np.array([right, front, np.cross(right, front)])


def _fit_by_names(names: list[str], points: np.ndarray) -> np.ndarray | None:
    """The points in MNI mm, by the affine map that best fits those with standard names, if enough.

    Spherical caps put their fiducials by convention, so this comes closer than they do.
    """
    table = electrode_table("electrodes_mni.csv")
    known = {index: table[name] for index, name in enumerate(canonical_names(names)) if name}
    targets = np.array(list(known.values()))
    if len(known) < 10 or np.linalg.eigvalsh(np.cov(targets.T)).min() < 15**2:
        return None
    extended = np.column_stack([points, np.ones(len(points))])
    return extended @ np.linalg.lstsq(extended[list(known)], targets)[0]


def _from_montage(montage: Any) -> dict[str, np.ndarray]:
    """A montage's electrodes on the cortex, after laying it on the template head."""
    held = montage.get_positions()
    named = {name: xyz for name, xyz in held["ch_pos"].items() if np.isfinite(xyz).all()}
    points = 1000 * check_points(list(named.values()), "The montage's positions")
    origin, axes = _head_axes(*(electrode_table("electrodes_mni.csv")[name] for name in FIDUCIALS))
    if held["coord_frame"] == "mni_tal":
        mni = points
    elif (fitted := _fit_by_names(list(named), points)) is not None:
        mni = fitted
    elif all(held[name] is not None for name in FIDUCIALS):
        own_origin, own_axes = _head_axes(*(1000 * held[name].astype(float) for name in FIDUCIALS))
        mni = origin + (points - own_origin) @ np.linalg.inv(own_axes) @ axes
    elif held["coord_frame"] == "head":
        mni = origin + points @ axes / np.linalg.norm(axes[0])
    else:
        raise ValueError(
            f"The montage is in the frame {held['coord_frame']!r} and has no fiducials, "
            "so its place on the head is unknown. Add them, or give positions in Talairach mm."
        )
    return dict(zip(named, _project_inward(mni_to_talairach(mni)), strict=True))


def builtin_montage(name: str) -> Any:
    """The montage that MNE makes under this name, or under what was its name in older releases."""
    import mne

    known = mne.channels.get_builtin_montages()
    renamed = name.replace("standard_", "colin27_")
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return mne.channels.make_standard_montage(renamed if renamed in known else name)


def given_positions(names: Sequence[str], positions: Any) -> dict[str, np.ndarray]:
    """Those of ``names`` that a dict, an array or a montage places, with their Talairach mm."""
    if positions is None:
        return {}
    if isinstance(positions, str):
        positions = builtin_montage(positions)
    if hasattr(positions, "get_positions"):
        positions = _from_montage(positions)
    if isinstance(positions, Mapping):
        places = [
            electrode_positions([place])[0] if isinstance(place, str) else place
            for place in positions.values()
        ]
        points = check_points(places) if positions else np.empty((0, 3))
        indices = find_channels(names, [str(name) for name in positions])
        return {name: points[i] for name, i in zip(names, indices, strict=True) if i is not None}
    points = check_points(positions)
    if len(points) != len(names):
        raise ValueError(f"There are {len(points)} positions for {len(names)} channels.")
    return dict(zip(names, points, strict=True))


def electrode_positions(
    names: Sequence[str], positions: Any = None, table: str = "montage"
) -> np.ndarray:
    """The place on the cortex of each channel.

    Parameters
    ----------
    names : list of str
        10-20, 10-10 or 10-05 names in any usual spelling, bipolar pairs of them, which lie midway,
        or any names that ``positions`` places.
    positions : dict, array of shape (n, 3), mne.channels.DigMontage or its name, optional
        Takes precedence over the names. Numbers are Talairach mm and are used as they are, and a
        dict may give a standard electrode in their place. A montage is laid on the template head
        by its standard electrodes or else its fiducials, and projected inward.
    table : {"montage", "thesis"}
        Project the Colin27 montage inward, or take table A-1 of Tan (2020) where it has the name.

    Returns
    -------
    ndarray, shape (n, 3)
        Talairach mm.
    """
    if table not in ("montage", "thesis"):
        raise ValueError(f"table must be 'montage' or 'thesis', not {table!r}.")
    if isinstance(names, str) or not len(names):
        raise ValueError(f"Channel names must be a list with one name per channel, not {names!r}.")
    names = [str(name) for name in names]
    check_distinct(names)
    placed = given_positions(names, positions)
    if len(placed) > 1 and 0 < np.abs(list(placed.values())).max() < 0.2:
        raise ValueError(
            "The positions all lie within 0.2 of the origin, so they seem to be in metres. "
            "Give Talairach mm, or pass the MNE montage itself."
        )
    sites = zip(names, standard_sites(names), strict=True)
    rest = {name: site for name, site in sites if name not in placed}
    _refuse_unknown([name for name, site in rest.items() if not site], positions is not None)
    thesis = electrode_table("electrodes_talairach.csv") if table == "thesis" else {}
    placed |= {name: thesis.get("-".join(site), site_position(site)) for name, site in rest.items()}
    return np.array([placed[name] for name in names])


def own_positions(trials: Trials) -> Any:
    """What to pass to `electrode_positions` as ``positions`` for these trials; None if nothing.

    That is the positions that came with the data, or their montage if some name is not standard.
    """
    if trials.own_positions:
        return trials.positions
    return None if all(standard_sites(trials.ch_names or [])) else trials.montage


@dataclass(frozen=True)
class Derivation:
    """How channels derive from electrodes: their signals are ``weights @ potentials``.

    Attributes
    ----------
    electrodes : list of str
        10-05 names, or the channel's name for an electrode that was given a position.
    positions : ndarray, shape (n_electrodes, 3)
        On the scalp of the template head, in Talairach mm.
    weights : ndarray, shape (n_channels, n_electrodes)
        A row sums to 0 if the channel's reference is known, as that of a bipolar pair is. The
        rows that sum to 1 are measured against one reference whose place is unknown.
    """

    electrodes: list[str]
    positions: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, trials: Trials, positions: Any = None) -> Derivation:
        """That of the trials' channels. ``positions`` is as in `electrode_positions`."""
        names = trials.ch_names or [f"channel {i + 1}" for i in range(trials.shape[1])]
        given = own_positions(trials) if positions is None else positions
        places = electrode_positions(names, given)
        points: dict[str, np.ndarray] = {}
        rows = []
        stated = re.findall(r"\w+", trials.reference or "")
        shared = [str(n) for n in canonical_names(stated)] if all(canonical_names(stated)) else []
        for name, site, place in zip(names, standard_sites(names), places, strict=True):
            by_name = len(site) == 2 or (site and np.allclose(place, site_position(site)))
            electrode = site[0] if by_name else name
            points[electrode] = _on_scalp(site[:1]) if by_name else _project_outward(place[None])[0]
            rows.append((electrode, named_reference(name) or shared))
        for _, reference in rows:
            points |= {name: _on_scalp((name,)) for name in reference if name not in points}
        column = {name: index for index, name in enumerate(points)}
        weights = np.zeros((len(rows), len(points)))
        for row, (electrode, reference) in zip(weights, rows, strict=True):
            row[column[electrode]] = 1
            row[[column[name] for name in reference]] -= 1 / max(1, len(reference))
        return cls(list(points), np.array(list(points.values())), weights)


def beside_eyes(positions: ArrayLike, names: Sequence[str] | None = None) -> np.ndarray:
    """Which of the positions (n, 3), on the cortex or the scalp in Talairach mm, are by the eyes.

    These are Fp1, Fpz, Fp2, AF7 to AF10, F7 to F10 and what lies between them. Where ``names``
    are given, a standard name decides, since tables differ widely on where these electrodes lie.
    """
    points = check_points(positions)
    for index, name in enumerate(canonical_names([] if names is None else names)):
        if name:
            points[index] = scalp_positions([name])[0]
    rays = points - HEAD_CENTRE
    across = np.hypot(rays[:, 0], rays[:, 1])
    from_front = np.degrees(np.arctan2(np.abs(rays[:, 0]), rays[:, 1]))
    return (from_front < 58) & (np.degrees(np.arctan2(rays[:, 2], across)) < 1.5)
