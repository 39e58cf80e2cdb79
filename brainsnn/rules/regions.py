"""Groups of a cube's neurons that a condition can name, and the electrodes behind them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ..encoding import Inputs
from ..fitted import Model, view_of
from ..space import Space, beside_eyes, canonical_name
from ..space.atlas import cortex_at

REACH = 30.0  # mm from an electrode, beyond which a neuron is too deep to take the credit
_DEEP_LOBES = ("sub-lobar", "limbic lobe", "midbrain", "pons", "medulla")
_MIDLINE = 8.0  # mm
_NAMED_SHARE = 0.5  # of the strongest electrode's drive
_MOST_NAMED = 4
_WIDEST = 12  # columns in a patch


@dataclass(frozen=True, eq=False)
class Region:
    """Some sites, by index, with a name."""

    name: str
    side: str
    members: np.ndarray


@dataclass(frozen=True, eq=False)
class Anatomy:
    """The sites of a cube, and its inputs if they are known.

    Attributes
    ----------
    sites : Space
    inputs : Inputs or None
    drive : ndarray, shape (n_columns, n_places)
        As in `Layout`. For the sites after those, nearness stands in.
    learners : ndarray of int
        The sites that listen to every place, and so belong to no region.
    """

    sites: Space
    inputs: Inputs | None = None
    drive: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    learners: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    @staticmethod
    def of(model: Model) -> Anatomy:
        """That of a fitted model or a wired cube."""
        cube = view_of(model).cube
        return Anatomy(cube.layout_.sites, cube.inputs_, cube.layout_.drive, cube.layout_.learners)

    @property
    def names(self) -> Sequence[str]:
        """Of the places where inputs enter."""
        return () if self.inputs is None else self.inputs.places.names

    @property
    def positions(self) -> np.ndarray | None:
        """Of those places, (n_places, 3) in mm."""
        return None if self.inputs is None else self.inputs.positions

    @cached_property
    def _distances(self) -> np.ndarray:
        distances = cdist(self.sites.positions, self.positions)
        distances[self.learners.ravel()] = np.inf
        return distances

    def _areas(self, level: str) -> np.ndarray:
        """Where the atlas has no name, that of the nearest cortex."""
        names = self.sites.areas(level).astype(object)
        for site in np.flatnonzero([name.endswith("unlabelled area") for name in names]):
            lobe, gyrus, _ = cortex_at(self.sites.positions[site])
            names[site] = f"{self.sites.side[site]} {gyrus if level == 'gyrus' else lobe}"
        return names.astype(str)

    @cached_property
    def _credit(self) -> np.ndarray:
        """How much of each site's activity is owed to each place, (n_sites, n_places)."""
        nearness = np.exp(-self._distances[len(self.drive) :] / self.sites.spacing)
        return np.vstack([self.drive.reshape(-1, len(self.names)), nearness])

    @cached_property
    def _channels(self) -> tuple[list[str], np.ndarray]:
        """Their names as they are usually written (FT7 for "Ft7."), and which are by the eyes."""
        assert self.inputs is not None
        names, positions = list(self.inputs.channels.names), self.inputs.channels.positions
        if not self.sites.anatomical or positions is None:
            return names, np.zeros(len(names), bool)
        return [canonical_name(name) or name for name in names], beside_eyes(positions, names)

    def reached(self, reach: float | None) -> np.ndarray:
        """Which sites lie within ``reach`` mm of a channel; all of them for None."""
        if reach is None or self.positions is None:
            return ~np.isin(np.arange(len(self.sites)), self.learners)
        return self._distances.min(axis=1) <= reach

    def areas(self, level: str, reach: float | None) -> list[Region]:
        """The sites by atlas label; in a space with no anatomy, by their nearest channel."""
        names, side = self._areas(level), self.sites.side
        if not self.sites.anatomical and self.positions is not None:
            names = np.array(self.names)[self._distances.argmin(axis=1)]
        reached = self.reached(reach)
        groups = {n: np.flatnonzero((names == n) & reached) for n in np.unique(names[reached])}
        return [Region(str(n) or "the cube", str(side[own[0]]), own) for n, own in groups.items()]

    def patches(self) -> list[Region]:
        """For each channel, the sites nearest to it, and all within reach on its side."""
        assert self.positions is not None
        nearest = self._distances.argmin(axis=1)
        gyri, deep = self._areas("gyrus"), np.isin(self.sites.labels["lobe"], _DEEP_LOBES)
        found: dict[bytes, Region] = {}
        for channel, (x, distance) in enumerate(
            zip(self.positions[:, 0], self._distances.T, strict=True)
        ):
            near = distance <= max(REACH, distance.min())
            own = near & (nearest == channel) | (distance == distance.min())
            side = "midline" if abs(x) < _MIDLINE else "left" if x < 0 else "right"
            wide = near & ((side == "midline") | (self.sites.side == side))
            # Among dense channels, such as voxels, a patch must not outgrow those that it can name.
            columns = np.sort(distance[: len(self.drive)])[:_WIDEST]
            wide = wide & (distance <= (columns[-1] if len(columns) else np.inf)) | own
            for mask in [own, wide] if self.sites.anatomical else [own]:
                members = np.flatnonzero(mask)
                if not self.sites.anatomical:
                    region = Region(self.names[channel], "", members)
                else:
                    naming = members[np.lexsort((distance[members], deep[members]))]
                    naming = naming[: max(1, np.count_nonzero(~deep[members]))]
                    gyrus = Counter(name.partition(" ")[2] for name in gyri[naming]).most_common(1)
                    region = Region(f"{side} {gyrus[0][0]}", side, members)
                found.setdefault(members.tobytes(), region)
        return list(found.values())

    def means(self, regions: Sequence[Region]) -> np.ndarray:
        """The matrix (n_regions, n_sites) that takes the mean over each region."""
        matrix = np.zeros((len(regions), len(self.sites)))
        for row, region in zip(matrix, regions, strict=True):
            row[region.members] = 1 / len(region.members)
        return matrix

    def describe(self, region: Region) -> dict[str, Any]:
        """The fields of a `Condition` that say where it is."""
        points = self.sites.positions[region.members]
        centre = points.mean(axis=0)
        radius = np.linalg.norm(points - centre, axis=1).max() + self.sites.spacing / 2
        electrodes: tuple[str, ...] = ()
        ocular = False
        if self.inputs is not None:
            names, by_eyes = self._channels
            drive = self.inputs.behind(self._credit[region.members].sum(axis=0))
            strong = np.count_nonzero(drive >= _NAMED_SHARE * drive.max())
            named = np.argsort(-drive, kind="stable")[:strong]
            # An electrode beside the eyes is named even if the list is cut.
            named = named[(np.arange(strong) < _MOST_NAMED) | by_eyes[named]]
            electrodes, ocular = tuple(names[i] for i in named), bool(by_eyes[named].any())
        return {
            "area": region.name,
            "side": region.side,
            "centre": tuple(centre.round(1).tolist()),
            "radius": round(float(radius), 1),
            "electrodes": electrodes,
            "ocular": ocular,
        }
