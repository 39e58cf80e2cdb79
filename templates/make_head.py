"""Make head.npz, the lead field of the template head, from the surfaces that MNE installs.

    python templates/make_head.py

The head is a three-layer boundary-element model of fsaverage. Its outer skull, which MNE does not
install, is taken to lie halfway between the inner skull and the scalp, but at most 7 mm out.
"""

from __future__ import annotations

from pathlib import Path

import mne
import numpy as np
from mne.io.constants import FIFF
from scipy.interpolate import RBFInterpolator
from scipy.spatial import ConvexHull

from brainsnn.space import mni_to_talairach, talairach, talairach_to_mni
from brainsnn.space.names import FIDUCIALS, electrode_table

FSAVERAGE = Path(mne.__file__).parent / "data/fsaverage"
N_VERTICES = 2000  # in each layer
CONDUCTIVITIES = (0.3, 0.006, 0.3)  # S/m of scalp, skull and brain, as MNE has them by default
THICKEST_SKULL, LEAST_DEPTH = 0.007, 0.004  # m
SPACING = 8.0  # mm between sources
CORTEX = ["frontal lobe", "parietal lobe", "temporal lobe", "occipital lobe", "limbic lobe"]
N_MODES = 128  # patterns on the scalp, which hold 99.98% of the variance
EYES = np.array([[-0.033, 0.060, -0.036], [0.033, 0.060, -0.036]])  # their centres, MNI m


def unit(rays: np.ndarray) -> np.ndarray:
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def radius_of(points: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """How far along each ray a surface through these points lies."""
    radii = np.linalg.norm(points, axis=1)
    return RBFInterpolator(unit(points), radii, neighbors=20, kernel="linear", smoothing=0.05)(rays)


def sphere() -> tuple[np.ndarray, np.ndarray]:
    """Points of a Fibonacci spiral, and their triangles, which face outward."""
    z = 1 - (2 * np.arange(N_VERTICES) + 1) / N_VERTICES
    around = np.sqrt(1 - z**2) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(N_VERTICES))
    rays = np.column_stack([around.real, around.imag, z])
    triangles = ConvexHull(rays).simplices
    return rays, np.where(
        np.linalg.det(rays[triangles])[:, None] > 0, triangles, triangles[:, ::-1]
    )


def main() -> None:
    skull, scalp = (
        mne.read_bem_surfaces(FSAVERAGE / f"fsaverage-{name}.fif")[0]["rr"]
        for name in ("inner_skull-bem", "head")
    )
    centre, (rays, triangles) = skull.mean(axis=0), sphere()
    inner, outer = (radius_of(points - centre, rays) for points in (skull, scalp))
    outer = np.maximum(outer, inner + 0.008)  # the scalp is cut off at the neck
    middle = inner + np.minimum((outer - inner) / 2, THICKEST_SKULL)
    ids = (FIFF.FIFFV_BEM_SURF_ID_HEAD, FIFF.FIFFV_BEM_SURF_ID_SKULL, FIFF.FIFFV_BEM_SURF_ID_BRAIN)
    layers = [
        mne.surface.complete_surface_info(
            {"rr": centre + rays * radii[:, None], "tris": triangles, "id": layer, "sigma": sigma}
            | {"coord_frame": FIFF.FIFFV_COORD_MRI, "np": len(rays), "ntri": len(triangles)}
        )
        for radii, layer, sigma in zip((outer, middle, inner), ids, CONDUCTIVITIES, strict=True)
    ]

    space = talairach(SPACING)
    points = talairach_to_mni(space.positions) / 1000 - centre
    depth = radius_of(skull - centre, unit(points)) - np.linalg.norm(points, axis=1)
    cortical = np.isin(space.labels["lobe"], CORTEX) | (space.labels["gyrus"] == "insula")
    kept = cortical & (depth > LEAST_DEPTH)
    grid = {"rr": centre + points[kept], "nn": np.tile([0.0, 0, 1], (kept.sum(), 1))}

    table = electrode_table("electrodes_mni.csv")
    stated = np.unique([table[name] for name in table if name not in FIDUCIALS], axis=0)
    towards = unit(stated / 1000 - centre)
    electrodes = centre + towards * radius_of(scalp - centre, towards)[:, None]
    names = [str(number) for number in range(len(electrodes))]
    info = mne.create_info(names, 100.0, "eeg")
    places = dict(zip(names, electrodes, strict=True))
    info.set_montage(mne.channels.make_dig_montage(places, coord_frame="head"))
    forward = mne.make_forward_solution(
        info,
        None,
        mne.setup_volume_source_space(pos=grid),
        mne.make_bem_solution(layers),
        meg=False,
    )
    assert forward["nsource"] == kept.sum()
    field = forward["sol"]["data"] - forward["sol"]["data"].mean(axis=0)
    modes, sizes, loadings = np.linalg.svd(field, full_matrices=False)

    # The eyes lie outside the skull, so they are dipoles in a uniform medium. Both move alike.
    offsets = electrodes[:, None] - EYES
    eyes = (offsets / np.linalg.norm(offsets, axis=2, keepdims=True) ** 3).sum(axis=1)
    np.savez_compressed(
        Path(__file__).with_name("head.npz"),
        electrodes=mni_to_talairach(stated).astype(np.float32),
        sources=space.positions[kept].astype(np.int16),
        modes=(modes * sizes)[:, :N_MODES].astype(np.float32),
        loadings=loadings[:N_MODES].astype(np.float16),
        eyes=(eyes / np.abs(eyes).max()).astype(np.float32),
        eye_centres=mni_to_talairach(1000 * EYES).astype(np.float32),
    )
    left_out = np.square(sizes[N_MODES:]).sum() / np.square(sizes).sum()
    print(f"{kept.sum()} sources; variance left out: {left_out:.1g}")


if __name__ == "__main__":
    main()
