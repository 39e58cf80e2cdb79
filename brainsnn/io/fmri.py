"""Trials from a 4-D NIfTI image, with voxels or regions as channels."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..space.atlas import RegionNames, daemon_names, region_names
from ..space.frames import apply_affine, to_talairach
from ..space.geometry import check_spacing, lattice
from ..space.images import MAX_VOXELS, LabelVolume, image_frame, open_image, reading_image
from ..spelling import option
from ..trials import Trials, check_signals
from . import bids
from .combining import combine
from .events import EventChoice, Timeline
from .limits import check_size
from .preprocessing import check_positive

MAX_CHANNELS = 5000
_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}


def read_fmri(
    images: Any,
    onsets: Any = None,
    *,
    tmax: float,
    tmin: float = 0.0,
    events: Any = None,
    mask: Any = None,
    atlas: Any = None,
    names: RegionNames | None = None,
    spacing: float | None = None,
    frame: str | None = None,
    tr: float | None = None,
) -> Trials:
    """Cut trials from fMRI that is already corrected for motion and in a standard space.

    Parameters
    ----------
    images : path or nibabel image, or a list with one per run
        4-D, with time last.
    onsets : path or DataFrame, or a list with one per run, optional
        A table with the columns ``onset`` (seconds) and ``trial_type``. The default is the BIDS
        events.tsv beside each image. A trial starts at the nearest volume.
    tmax, tmin, events
        As in `read_trials`.
    mask, atlas : path or nibabel image
        At least one, in the frame of the images and on any grid. Each voxel of a mask is a
        channel. Each region of an atlas is one, with the mean of its voxels, at their centre.
    names : dict or list, optional
        The name of each value of the atlas.
    spacing : float, optional
        Average the voxels of the mask in cubes of this side, in mm.
    frame : {"talairach", "mni"}, optional
        The frame of the images, if their header does not name it.
    tr : float, optional
        Seconds between volumes, if the header does not state them.

    Returns
    -------
    Trials
        With its own positions, in Talairach mm.
    """
    if mask is None and atlas is None:
        raise ValueError("Give a mask of the voxels to take, or an atlas of regions.")
    check_positive(tr=tr)
    runs = list(images) if isinstance(images, list | tuple) else [images]
    tables = list(onsets) if isinstance(onsets, list | tuple) else [onsets] * len(runs)
    if not runs or len(tables) != len(runs):
        raise ValueError(f"There are {len(tables)} tables of onsets for {len(runs)} images.")
    choice = EventChoice(events)
    parts, files = [], []
    for number, (run, table) in enumerate(zip(runs, tables, strict=True), start=1):
        image = open_image(run)
        if len(image.shape) != 4 or np.prod(image.shape[:3]) > MAX_VOXELS // 8:
            raise ValueError(
                f"fMRI must be 4-D, with at most {MAX_VOXELS // 8:,} voxels in a volume, "
                f"but the image has shape {image.shape}."
            )
        sfreq = 1 / (tr or _repetition_time(image))
        timeline = _timeline(image, table)
        starts, labels = timeline.choose(choice, sfreq, tmax)
        channel, ch_names, positions = _channels(
            image, image_frame(image, frame), mask, atlas, names, spacing
        )
        trials = timeline.cut(_means(image, channel), sfreq, starts, labels, tmin, tmax)
        check_signals(trials.X, ch_names)
        run_number = np.full(len(trials), number - 1)
        parts.append(
            replace(
                trials, ch_names=ch_names, positions=positions, own_positions=True, runs=run_number
            )
        )
        files.append(image.get_filename() or f"image {number}")
    choice.check_all_found()
    return combine(parts, files)


def _repetition_time(image: Any) -> float:
    step, unit = float(str(image.header.get_zooms()[3])), image.header.get_xyzt_units()[1]
    if unit not in _SECONDS or not 0.01 < step * _SECONDS[unit] < 60:
        raise ValueError(
            f"The header's time between volumes is {step:g} (unit: {unit}). Give {option('tr')} "
            "in seconds."
        )
    return step * _SECONDS[unit]


def _timeline(image: Any, table: Any) -> Timeline:
    if table is None and image.get_filename():
        table = bids.sidecar(Path(image.get_filename()), "events")
    if table is None:
        raise ValueError(
            f"No events.tsv lies beside the image. Give {option('onsets')}, a table of events."
        )
    return bids.read_events(Path(table) if isinstance(table, str | os.PathLike) else table)


def _channels(
    image: Any, frame: str, mask: Any, atlas: Any, names: RegionNames | None, spacing: float | None
) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Each voxel's channel (-1 for none), and the channels' names and positions."""
    voxels = lattice([np.arange(n) for n in image.shape[:3]])
    points = apply_affine(to_talairach(frame) @ image.affine, voxels)

    def values(labels: Any) -> np.ndarray:
        own = image_frame(labels, None, default=frame)
        return LabelVolume.from_image(labels, own).at(points)

    inside = np.ones(len(points), bool) if mask is None else values(open_image(mask)) != 0
    if atlas is not None:
        atlas = open_image(atlas)
        keys = values(atlas)[:, None]
        inside &= keys[:, 0] != 0
    else:
        keys = voxels if spacing is None else np.rint(points / check_spacing(spacing)).astype(int)
    distinct, index = np.unique(keys[inside], axis=0, return_inverse=True)
    if not 0 < len(distinct) <= MAX_CHANNELS:
        fix = "Pool voxels with spacing=10, or use an atlas" if len(distinct) else "Check its frame"
        raise ValueError(
            f"The mask or atlas gives {len(distinct):,} channels in the image, where 1 to "
            f"{MAX_CHANNELS:,} are needed. {fix}."
        )
    channel = np.full(len(points), -1)
    channel[inside] = index = index.ravel()
    sums = np.column_stack([np.bincount(index, axis) for axis in points[inside].T])
    centres = sums / np.bincount(index)[:, None]
    if atlas is None:
        ch_names = ["({:g}, {:g}, {:g})".format(*centre) for centre in centres.round(1) + 0.0]
    else:
        levels = region_names(distinct[:, 0], daemon_names(atlas) if names is None else names)
        ch_names = [", ".join(filter(None, name)) for name in levels]
    return channel.reshape(image.shape[:3]), ch_names, centres


def _means(image: Any, channel: np.ndarray) -> np.ndarray:
    """Each channel's mean over its voxels, (n_channels, n_volumes), read one volume at a time."""
    inside = np.nonzero(channel >= 0)
    index = channel[inside]
    counts = np.bincount(index)
    check_size(len(counts) * image.shape[3], "The signal")
    with reading_image(image):
        sums = [np.bincount(index, image.dataobj[..., t][inside]) for t in range(image.shape[3])]
    return np.transpose(sums) / counts[:, None]
