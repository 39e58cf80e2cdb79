"""Spaces with anatomy: the bundled Talairach atlas, other label images and plain coordinates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib import resources
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from .frames import apply_affine, check_points, to_talairach
from .geometry import LEVELS, MAX_NEURONS, Space, check_spacing, lattice, make_space
from .images import LabelVolume, image_frame, open_image

RegionNames = Mapping[int, str | Sequence[str]] | Sequence[str]

LABEL_REACH = 10.0  # mm; a point this close to the atlas takes the nearest label
_WORDS = {
    "ant": "anterior",
    "brodmann": "Brodmann",
    "glob": "globus",
    "gyr": "gyrus",
    "inf": "inferior",
    "lat": "lateral",
    "lob": "lobule",
    "med": "medial",
    "mid": "middle",
    "nuc": "nucleus",
    "parahippocampus": "parahippocampal gyrus",
    "pos": "posterior",
    "substania": "substantia",
    "sup": "superior",
    "tem": "temporal",
    "ven": "ventral",
}
# Out of their hierarchy, these names would mislead or say nothing.
_PHRASES = {
    "anterior lobe": "anterior cerebellar lobe",
    "posterior lobe": "posterior cerebellar lobe",
    "sub-lobar": "sub-lobar region",
    "sub-gyral": "sub-gyral region",
    "extra-nuclear": "extra-nuclear region",
    "inter-hemispheric": "inter-hemispheric space",
}


def _spell_out(label: str) -> str:
    words = " ".join(_WORDS.get(word, word) for word in label.strip("* ").lower().split())
    return _PHRASES.get(words, words)


def _five_levels(labels: Sequence[str], separator: str) -> dict[int, Sequence[str]]:
    return {
        i: [_spell_out(part) for part in label.split(separator)] for i, label in enumerate(labels)
    }


@cache
def bundled_atlas() -> tuple[LabelVolume, dict[int, Sequence[str]]]:
    """The bundled label volume, and the five names of each of its values."""
    folder = resources.files("brainsnn.templates")
    with resources.as_file(folder / "Talairach_labels_1mm.nii.gz") as path:
        volume = LabelVolume.from_image(open_image(path))
    tree = ElementTree.fromstring((folder / "Talairach.xml").read_bytes())
    return volume, _five_levels([label.text or "" for label in tree.iter("label")], ":")


@cache
def _cortex() -> tuple[KDTree, np.ndarray]:
    """Every second voxel that lies in a gyrus and a Brodmann area, and its value."""
    volume, names = bundled_atlas()
    named = [
        value
        for value, (_, lobe, gyrus, _, cells) in names.items()
        if cells.startswith("Brodmann") and lobe and gyrus not in ("", "sub-gyral region")
    ]
    sparse = volume.values[::2, ::2, ::2]
    kept = np.isin(sparse, named)
    return KDTree(apply_affine(volume.affine, 2 * np.argwhere(kept))), sparse[kept]


def cortex_at(point: ArrayLike) -> tuple[str, str, str]:
    """The lobe, gyrus and Brodmann area, as "BA 4", of the cortex nearest to a Talairach point."""
    tree, values = _cortex()
    _, lobe, gyrus, _, cells = bundled_atlas()[1][values[tree.query(point)[1]]]
    return lobe, gyrus, cells.replace("Brodmann area", "BA")


def daemon_names(image: Any) -> dict[int, Sequence[str]] | None:
    """The labels that the Talairach Daemon's file keeps in its header."""
    for extension in getattr(image.header, "extensions", []):
        content = extension.get_content()
        if isinstance(content, bytes) and content.startswith(b"*.*.*.*.*"):
            return _five_levels(content.decode("latin-1").strip("\0").splitlines(), ".")
    return None


def region_names(values: np.ndarray, names: RegionNames | None) -> list[Sequence[str]]:
    """The names of each of ``values`` at the five levels. A single name counts as a gyrus."""
    if isinstance(names, str):
        raise TypeError("names must be a list or a dict from each value of the image to its name.")
    if names is None:
        names = {value: f"region {value}" for value in values if value}
    lookup = {0: "", **(names if isinstance(names, Mapping) else dict(enumerate(names)))}
    rows = []
    for value in values:
        if value not in lookup:
            raise ValueError(
                f"The image holds the value {value}, which names lacks. "
                "A list of names must start with the background, value 0."
            )
        name = lookup[value]
        rows.append(("", "", name, "", "") if isinstance(name, str) else name)
        if len(rows[-1]) != len(LEVELS):
            raise ValueError(f"Give one name or five ({', '.join(LEVELS)}), not {name!r}.")
    return rows


def _labels(values: np.ndarray, names: RegionNames | None) -> dict[str, np.ndarray]:
    distinct, index = np.unique(values, return_inverse=True)
    columns = zip(*region_names(distinct, names), strict=True)
    return {level: np.array(column)[index] for level, column in zip(LEVELS, columns, strict=True)}


def _sample(volume: LabelVolume, names: RegionNames | None, spacing: float) -> Space:
    """One neuron on each labelled point of a lattice through the origin."""
    spacing = check_spacing(spacing)
    corners = apply_affine(
        volume.affine, lattice([np.array([-0.5, n - 0.5]) for n in volume.values.shape])
    )
    low, high = np.ceil(corners.min(axis=0) / spacing), np.floor(corners.max(axis=0) / spacing)
    filled = np.count_nonzero(volume.values) * abs(np.linalg.det(volume.affine))
    if filled > MAX_NEURONS * spacing**3 or np.prod(high - low + 1) > 10 * MAX_NEURONS:
        raise ValueError(
            f"A spacing of {spacing:g} mm is too fine: a space holds at most {MAX_NEURONS:,} "
            "neurons. The spacing is in mm, and 10 is usual."
        )
    points = lattice([np.arange(a, b + 1) * spacing for a, b in zip(low, high, strict=True)])
    values = volume.at(points)
    if not values.any():
        raise ValueError(f"No labelled voxel lies on a lattice of {spacing:g} mm. Try a finer one.")
    return make_space(
        points[values != 0], spacing, "talairach", _labels(values[values != 0], names)
    )


@lru_cache(maxsize=4)
def talairach(spacing: float = 10.0) -> Space:
    """The bundled Talairach atlas with a neuron every ``spacing`` mm: 1,937 of them at 10 mm."""
    return _sample(*bundled_atlas(), spacing)


def read_atlas(
    path: Any, spacing: float = 10.0, frame: str | None = None, names: RegionNames | None = None
) -> Space:
    """Read the Talairach Daemon's file or any other NIfTI label image.

    Parameters
    ----------
    path : path or nibabel image
        Whole numbers, 0 outside the brain.
    spacing : float
        Distance between neurons in mm.
    frame : {"talairach", "mni"}, optional
        The image's frame, if its header does not name it. The result is always in Talairach mm.
    names : dict or list, optional
        The name of each value, or its five names, one for each of `LEVELS`. Single names go to the
        level "gyrus". The default is the Daemon's own labels, else "region 1" and so on.
    """
    image = open_image(path)
    volume = LabelVolume.from_image(image, image_frame(image, frame))
    return _sample(volume, daemon_names(image) if names is None else names, spacing)


def from_coordinates(points: ArrayLike, frame: str = "talairach") -> Space:
    """A neuron at each distinct point, in the order given.

    Parameters
    ----------
    points : array, shape (n, 3)
        In mm.
    frame : {"talairach", "mni", "none"}
        Points in a brain frame are labelled from the bundled atlas. With "none" they stay as they
        are and have no labels.
    """
    positions = check_points(points, "points")
    if len(positions) > MAX_NEURONS:
        raise ValueError(f"{len(positions):,} points are more than the limit of {MAX_NEURONS:,}.")
    positions = positions[np.sort(np.unique(positions, axis=0, return_index=True)[1])]
    if len(positions) < 2:
        raise ValueError("A space needs at least two different points.")
    if frame != "none":
        positions = apply_affine(to_talairach(frame), positions)
    spacing = float(np.median(KDTree(positions).query(positions, k=2)[0][:, 1]))
    if frame == "none":
        return make_space(positions, spacing, "none")
    volume, names = bundled_atlas()
    values = volume.at(positions)
    if not values.all():
        labelled = apply_affine(volume.affine, 2 * np.argwhere(volume.values[::2, ::2, ::2]))
        distance, nearest = KDTree(labelled, balanced_tree=False).query(
            positions, distance_upper_bound=LABEL_REACH
        )
        near = (values == 0) & np.isfinite(distance)
        values[near] = volume.at(labelled[nearest[near]])
    if np.count_nonzero(values) < len(values) / 2 or np.ptp(positions, axis=0).max() < 1:
        raise ValueError(
            f"The points, from {positions.min(axis=0)} to {positions.max(axis=0)}, do not fit a "
            "brain in mm. Convert them, or pass frame='none' if they have no anatomy."
        )
    return make_space(positions, spacing, "talairach", _labels(values, names))
