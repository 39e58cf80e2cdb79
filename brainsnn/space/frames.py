"""Coordinates in mm, and the conversion between the MNI and Talairach frames."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

# The pooled icbm2tal transform of Lancaster et al. (2007).
MNI_TO_TALAIRACH = np.array(
    [
        [0.9357, 0.0029, -0.0072, -1.0423],
        [-0.0065, 0.9396, -0.0726, -1.3940],
        [0.0103, 0.0752, 0.8967, 3.6475],
        [0.0, 0.0, 0.0, 1.0],
    ]
)


def apply_affine(affine: np.ndarray, points: ArrayLike) -> np.ndarray:
    """Apply a 4 × 4 matrix to points of shape (..., 3)."""
    return np.asarray(points, dtype=float) @ affine[:3, :3].T + affine[:3, 3]


def to_talairach(frame: str) -> np.ndarray:
    """The 4 × 4 matrix from ``frame`` ("talairach" or "mni") to Talairach mm."""
    if frame not in ("talairach", "mni"):
        raise ValueError(f"frame must be 'talairach' or 'mni', not {frame!r}.")
    return MNI_TO_TALAIRACH if frame == "mni" else np.eye(4)


def mni_to_talairach(points: ArrayLike) -> np.ndarray:
    """Convert points of shape (..., 3) from MNI to Talairach mm (Lancaster et al. 2007)."""
    return apply_affine(MNI_TO_TALAIRACH, points)


def talairach_to_mni(points: ArrayLike) -> np.ndarray:
    """Convert points of shape (..., 3) from Talairach to MNI mm (Lancaster et al. 2007)."""
    return apply_affine(np.linalg.inv(MNI_TO_TALAIRACH), points)


def check_points(points: ArrayLike, name: str = "positions") -> np.ndarray:
    """Return a copy of ``points`` as a finite float array of shape (n, 3)."""
    try:
        array = np.array(points, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be rows of three numbers, x, y and z: {error}") from error
    if array.ndim != 2 or array.shape[1] != 3 or not len(array):
        raise ValueError(f"{name} must have shape (n, 3), not {array.shape}.")
    if not np.isfinite(array).all():
        row = np.isfinite(array).all(axis=1).argmin()
        raise ValueError(f"{name} must be finite, but row {row} is {array[row]}.")
    return array
