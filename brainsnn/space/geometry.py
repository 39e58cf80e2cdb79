"""The places of a cube's neurons, and what each place is called."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, KDTree, QhullError

from ..state import Saved

LEVELS = ("hemisphere", "lobe", "gyrus", "tissue", "cell_type")
MAX_NEURONS = 2_500_000  # above the bundled atlas at 1 mm


@dataclass(frozen=True, repr=False, eq=False)
class Space(Saved):
    """One point per neuron. Make it with `talairach`, `read_atlas`, `from_coordinates` or `box`.

    Attributes
    ----------
    positions : ndarray, shape (n_neurons, 3)
        In mm; +x is right, +y front and +z up.
    spacing : float
        Distance between neighbouring neurons, in mm.
    frame : {"talairach", "none"}
        "none" if the positions have no anatomical meaning.
    labels : dict of ndarray of str, shape (n_neurons,)
        Names at each of `LEVELS`; "" where unknown.
    depth : ndarray, shape (n_neurons,)
        Distance in mm below the outer surface, the convex hull of the neurons.
    """

    tag = "space"

    positions: np.ndarray
    spacing: float
    frame: str
    labels: dict[str, np.ndarray]
    depth: np.ndarray

    def __post_init__(self) -> None:
        for array in (self.positions, self.depth, *self.labels.values()):
            array.setflags(write=False)  # spaces are cached and shared between models

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"<Space: {len(self)} neurons, {self.spacing:g} mm apart, frame {self.frame!r}>"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Space)
            and (self.spacing, self.frame) == (other.spacing, other.frame)
            and np.array_equal(self.positions, other.positions)
            and all(np.array_equal(self.labels[level], other.labels[level]) for level in LEVELS)
        )

    def __hash__(self) -> int:
        return hash((len(self), self.spacing, self.frame))

    @property
    def anatomical(self) -> bool:
        """Whether the points are places in a brain."""
        return self.frame != "none"

    @property
    def side(self) -> np.ndarray:
        """Each neuron's side, "left", "right" or "midline"; "" in a space with no anatomy.

        It follows the sign of x. Atlases give the plane x = 0 to one hemisphere, which would
        credit that side with the activity of both.
        """
        if not self.anatomical:
            return np.full(len(self), "")
        x = np.sign(self.positions[:, 0].round(6)).astype(int)
        return np.array(["left", "midline", "right"])[x + 1]

    def areas(self, level: str = "gyrus") -> np.ndarray:
        """One name per neuron at ``level``, with its side, such as "left precentral gyrus".

        A neuron with no label at that level takes the next coarser one, and one that lies in no
        lobe takes its neighbour's. A space with no anatomy gives "".
        """
        if level not in LEVELS:
            raise ValueError(f"level must be one of {', '.join(LEVELS)}, not {level!r}.")
        names = self.labels[level]
        for coarser in reversed(LEVELS[: min(LEVELS.index(level), 3)]):
            names = np.where(names == "", self.labels[coarser], names)
        if not self.anatomical:
            return names
        lost = self.labels["lobe"] == ""
        if level != "hemisphere" and lost.any() and not lost.all():
            distance, nearest = KDTree(self.positions[~lost]).query(self.positions)
            borrow = lost & (self.labels[level] == "") & (distance < 2 * self.spacing)
            names = np.where(borrow, names[~lost][nearest], names)
        distinct, index = np.unique(names, return_inverse=True)
        bare = np.array([name.removeprefix("left ").removeprefix("right ") for name in distinct])
        return np.strings.add(
            np.strings.add(self.side, " "), np.where(bare == "", "unlabelled area", bare)[index]
        )

    def take(self, indices: Any) -> Space:
        """The neurons at ``indices`` (integers, a mask or a slice), with their present depths."""
        index = np.atleast_1d(np.arange(len(self))[indices])
        return replace(
            self,
            positions=self.positions[index],
            labels={level: names[index] for level, names in self.labels.items()},
            depth=self.depth[index],
        )


def make_space(
    positions: np.ndarray,
    spacing: float,
    frame: str,
    labels: Mapping[str, np.ndarray] | None = None,
) -> Space:
    """Complete a Space with its depths and empty labels."""
    named = {level: (labels or {}).get(level, np.full(len(positions), "")) for level in LEVELS}
    return Space(positions, float(spacing), frame, named, _depth(positions))


def _depth(positions: np.ndarray) -> np.ndarray:
    try:
        faces = np.unique(ConvexHull(positions).equations.round(9), axis=0)
    except QhullError:  # a plane, a line or a point is all surface
        return np.zeros(len(positions))
    blocks = np.array_split(positions, 1 + len(positions) * len(faces) // 2**20)
    heights = [(block @ faces[:, :3].T + faces[:, 3]).max(axis=1) for block in blocks]
    return np.maximum(-np.concatenate(heights), 0).round(4)


def check_spacing(spacing: float) -> float:
    """Return ``spacing`` if it is a positive number."""
    if not 0 < spacing < math.inf:
        raise ValueError(f"spacing must be a positive number of mm, not {spacing!r}.")
    return float(spacing)


def lattice(axes: Sequence[np.ndarray]) -> np.ndarray:
    """Every combination of three axes, shape (n, 3), sorted by x, then y, then z."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)


def box(shape: Sequence[int] = (10, 10, 10), spacing: float = 10.0) -> Space:
    """A block of ``shape`` neurons centred on the origin, for data with no brain positions."""
    if np.shape(shape) != (3,) or any(int(n) != n or n < 1 for n in shape):
        raise ValueError(f"shape must be three positive whole numbers, not {shape!r}.")
    if math.prod(map(int, shape)) > MAX_NEURONS:
        raise ValueError(f"A box of shape {tuple(shape)} has more than {MAX_NEURONS:,} neurons.")
    spacing = check_spacing(spacing)
    return make_space(
        lattice([(np.arange(n) - (n - 1) / 2) * spacing for n in shape]), spacing, "none"
    )
