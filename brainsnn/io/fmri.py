"""Trials from a 4-D NIfTI image, with voxels or regions as channels."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..space.atlas import RegionNames, daemon_names, region_names
from ..space.frames import apply_affine, to_talairach
from ..space.geometry import check_spacing, lattice
from ..space.images import MAX_VOXELS, LabelVolume, image_frame, open_image, reading_image
from ..spelling import option
from ..trials import Trials, check_signals
from .bids import Sidecars, entity
from .combining import combine
from .epoching import cut
from .event_files import read_event_file
from .events import EventChoice
from .limits import check_positive, check_size
from .paths import check_one_task, natural, of_entities, subject_in_name
from .preprocessing import Preprocessing
from .sources import Continuous, Span
from .timeline import NoEventsError, Timeline, TrialWindow

MAX_CHANNELS = 5000
_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}
_MILLIMETRES = {"meter": 1e3, "micron": 1e-3}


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
    subjects: Any = None,
    marker: str | None = None,
    stride: float | None = None,
    task: Any = None,
    session: Any = None,
) -> Trials:
    """Cut trials from fMRI that is already corrected for motion and in a standard space.

    Parameters
    ----------
    images : path or nibabel image, or a list with one per run
        4-D, with time last. A BIDS folder gives its ``*_bold.nii`` images.
    onsets : path or DataFrame, or a list with one per run, optional
        A table with the columns ``onset`` (seconds) and ``trial_type``. The default is the BIDS
        events.tsv of each image. A trial starts at the nearest volume.
    tmax, tmin, events, marker, stride, task, session
        As in `read_trials`.
    mask, atlas : path or nibabel image
        At least one, in the frame of the images and on any grid. Each voxel of a mask is a
        channel. Each region of an atlas is one, with the mean of its voxels, at their centre.
    names : dict or list, optional
        The name of each value of the atlas.
    spacing : float, optional
        Average the voxels of the mask in cubes of this side, in mm.
    frame : {"talairach", "mni"}, optional
        The frame of the images, if neither their header nor their BIDS name gives it.
    tr : float, optional
        Seconds between volumes. The default is BIDS's RepetitionTime, or else the header's.
    subjects : id or list of ids, optional
        The person, or one per image. By default it is taken from names like sub-01_*.

    Returns
    -------
    Trials
        With its own positions, in Talairach mm.
    """
    if mask is None and atlas is None:
        raise ValueError("Give a mask of the voxels to take, or an atlas of regions.")
    check_positive(tr=tr)
    given = list(images) if isinstance(images, list | tuple) else [images]
    runs = [open_image(run) for one in given for run in _images_in(one, task, session)]
    paths = [Path(name) if (name := run.get_filename()) else None for run in runs]
    check_one_task(paths, task)
    tables = list(onsets) if isinstance(onsets, list | tuple) else [onsets] * len(runs)
    people = list(subjects) if np.ndim(subjects) else [subjects] * len(runs)
    if not runs or len(tables) != len(runs):
        raise ValueError(f"There are {len(tables)} tables of onsets for {len(runs)} images.")
    if len(people) != len(runs):
        raise ValueError(f"There are {len(people)} subjects for {len(runs)} images.")
    choice, window = EventChoice(events), TrialWindow(tmin, tmax, stride)
    parts, files = [], []
    for number, (image, path) in enumerate(zip(runs, paths, strict=True)):
        if len(image.shape) != 4 or np.prod(image.shape[:3]) > MAX_VOXELS // 8:
            raise ValueError(
                f"fMRI must be 4-D, with at most {MAX_VOXELS // 8:,} voxels in a volume, "
                f"but the image has shape {image.shape}."
            )
        files.append(str(path or f"image {number + 1}"))
        sidecars = Sidecars(path) if path else None
        sfreq = 1 / (tr or _repetition_time(image, sidecars))
        table = tables[number]
        timeline = _timeline(table, sidecars, marker, Span(sfreq, image.shape[3] / sfreq), window)
        own_frame = image_frame(image, frame, default=_frame_in_name(path))
        channel, ch_names, positions = _channels(image, own_frame, mask, atlas, names, spacing)
        means = partial(_means, image, channel)
        source = Continuous(ch_names, sfreq, image.shape[3], timeline, means)
        try:
            trials = cut(source, list(range(len(ch_names))), choice, window, Preprocessing())
        except NoEventsError:
            raise ValueError(f"{files[-1]}: Its table has no events.") from None
        check_signals(trials.X, ch_names)
        person = subject_in_name(path) if people[number] is None else people[number]
        known = {"runs": number, "subjects": person, "sessions": entity(path, "ses")}
        columns: Any = {k: np.full(len(trials), v) for k, v in known.items() if v is not None}
        parts.append(
            replace(trials, ch_names=ch_names, positions=positions, own_positions=True, **columns)
        )
    choice.check_all_found()
    return replace(combine(parts, files), skipped=dict(choice.skipped))


def _images_in(source: Any, task: Any, session: Any) -> list[Any]:
    if not isinstance(source, str | os.PathLike) or not Path(source).expanduser().is_dir():
        return [source]
    folder = Path(source).expanduser()
    found = [*folder.glob("sub-*_bold.nii*"), *folder.glob("func/sub-*_bold.nii*")]
    found += [*folder.glob("s[ue][bs]-*/**/func/sub-*_bold.nii*")]
    if not found:
        raise FileNotFoundError(f"{folder} holds no image named sub-*_bold.nii or .nii.gz.")
    return of_entities(sorted(found, key=natural), {"task": task, "ses": session})


def _frame_in_name(path: Path | None) -> str | None:
    space = (entity(path, "space") or "").lower()
    return next((frame for frame in ("mni", "talairach") if space.startswith(frame)), None)


def _repetition_time(image: Any, sidecars: Sidecars | None) -> float:
    """BIDS's comes first, since converters often leave 1 in the header."""
    step, unit = float(str(image.header.get_zooms()[3])), image.header.get_xyzt_units()[1]
    where = "header"
    if isinstance(stated := sidecars and sidecars.metadata().get("RepetitionTime"), int | float):
        step, unit, where = stated, "sec", "JSON sidecar"
    if unit not in _SECONDS or not 0.01 < step * _SECONDS[unit] < 60:
        raise ValueError(
            f"The {where}'s time between volumes is {step:g} (unit: {unit}). Give {option('tr')} "
            "in seconds."
        )
    return step * _SECONDS[unit]


def _timeline(
    table: Any, sidecars: Sidecars | None, column: str | None, span: Span, window: TrialWindow
) -> Timeline:
    if table is None and sidecars:
        table = sidecars.table("events")
    if table is not None:
        return read_event_file(table, column, span)
    if window.stride is None:
        raise ValueError(
            f"No events.tsv belongs to the image. Give {option('onsets')}, a table of events, or "
            f"cut it all into windows with {option('stride')}."
        )
    return Timeline()


def _to_talairach(image: Any, frame: str) -> np.ndarray:
    """The matrix from an image's voxels to Talairach mm, whatever its own unit of length."""
    unit = image.header.get_xyzt_units()[0] if hasattr(image.header, "get_xyzt_units") else "mm"
    return to_talairach(frame) @ np.diag([*[_MILLIMETRES.get(unit, 1.0)] * 3, 1.0]) @ image.affine


def _channels(
    image: Any, frame: str, mask: Any, atlas: Any, names: RegionNames | None, spacing: float | None
) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Each voxel's channel (-1 for none), and the channels' names and positions."""
    voxels = lattice([np.arange(n) for n in image.shape[:3]])
    points = apply_affine(_to_talairach(image, frame), voxels)

    def values(labels: Any) -> np.ndarray:
        own = image_frame(labels, None, default=frame)
        return replace(LabelVolume.from_image(labels), affine=_to_talairach(labels, own)).at(points)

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


def _means(image: Any, channel: np.ndarray, indices: list[int]) -> np.ndarray:
    """Each channel's mean over its voxels, (n_channels, n_volumes), read one volume at a time."""
    inside = np.nonzero(channel >= 0)
    index = channel[inside]
    counts = np.bincount(index)
    check_size(len(counts) * image.shape[3], "The signal")
    with reading_image(image):
        sums = [np.bincount(index, image.dataobj[..., t][inside]) for t in range(image.shape[3])]
    return (np.transpose(sums) / counts[:, None])[indices]
