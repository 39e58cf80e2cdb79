"""NIfTI images with a known place in the Talairach frame."""

from __future__ import annotations

import math
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np

from .frames import apply_affine, to_talairach

MAX_VOXELS = 2**28  # a whole head at 0.4 mm has half as many
_FRAME_CODES = {3: "talairach", 4: "mni"}


@contextmanager
def reading_image(source: Any) -> Iterator[None]:
    """Turn nibabel's many errors for a damaged image into one."""
    try:
        yield
    except FileNotFoundError:
        raise
    except (
        nib.filebasedimages.ImageFileError,
        nib.spatialimages.HeaderDataError,
        OSError,
        EOFError,
        zlib.error,
    ) as error:
        name = source if isinstance(source, str | os.PathLike) else source.get_filename()
        raise ValueError(f"{name} is not a complete NIfTI image: {error}") from error


def open_image(source: Any) -> Any:
    """Open the image at a path without reading its voxels. An image is returned as it is."""
    if not isinstance(source, str | os.PathLike):
        return source
    with reading_image(source):
        return nib.load(Path(source).expanduser(), keep_file_open=True)


def image_frame(image: Any, frame: str | None, default: str | None = None) -> str:
    """``frame`` if given, else the one that the image's header names, else ``default``."""
    header = image.header
    frame = frame or _FRAME_CODES.get(
        int(header.get("sform_code", 0) or header.get("qform_code", 0))
    )
    frame = frame or default
    if frame is None:
        raise ValueError(
            f"The header of {image.get_filename() or 'the image'} does not say whether it is in "
            "Talairach or MNI space. Pass frame='talairach' or frame='mni'."
        )
    return frame


@dataclass(frozen=True)
class LabelVolume:
    """Whole numbers on a grid, 0 for nothing, and the matrix from voxels to mm."""

    values: np.ndarray
    affine: np.ndarray

    @classmethod
    def from_image(cls, image: Any, frame: str = "talairach") -> LabelVolume:
        """Read a 3-D image that lies in ``frame``."""
        shape = image.shape
        if len(shape) < 3 or math.prod(shape[3:]) != 1 or math.prod(shape) > MAX_VOXELS:
            raise ValueError(
                f"A label image must be 3-D with at most {MAX_VOXELS:,} voxels, "
                f"but this one has shape {shape}."
            )
        with reading_image(image):
            values = np.asanyarray(image.dataobj).reshape(shape[:3])
        if values.dtype.kind == "f":
            scaled = np.nan_to_num(values)
            values = np.rint(scaled)
            if np.abs(values - scaled).max() > 0.01:
                raise ValueError(
                    "A label image or mask must hold whole numbers, but this one holds fractions. "
                    "Threshold a probability map first."
                )
        return cls(values.astype(np.int32), to_talairach(frame) @ image.affine)

    def at(self, points: np.ndarray) -> np.ndarray:
        """The value of the voxel nearest to each of the points (..., 3); 0 outside the image."""
        voxels = np.rint(apply_affine(np.linalg.inv(self.affine), points))
        inside = ((voxels >= 0) & (voxels < self.values.shape)).all(axis=-1)
        values = np.zeros(inside.shape, dtype=self.values.dtype)
        values[inside] = self.values[tuple(voxels[inside].astype(int).T)]
        return values
