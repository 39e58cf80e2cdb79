"""Open an input with the reader of its format, and add what the files beside it say."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..space.names import find_channels
from ..spelling import option
from ..trials import Trials, is_epochs
from . import edf
from .arrays import read_npz
from .bids import Sidecars
from .delimited import read_delimited
from .event_files import read_event_file
from .matlab import read_matlab
from .neucube import is_neucube_folder, read_neucube
from .paths import TEXT
from .sources import Continuous, Request, Source
from .timeline import Timeline
from .xdf import read_xdf

_NOT_READ = {
    (".xlsx", ".xls", ".ods"): "Workbooks are not read. Save the sheet as 'CSV UTF-8'.",
    (".nii", ".nii.gz"): "It is a NIfTI image, which brainsnn.io.read_fmri reads.",
    (".zip", ".tar", ".tar.gz", ".tgz", ".rar", ".7z"): "It is an archive. Unpack it first.",
    (".npy",): "A bare array is not read. Save it with np.savez as X, beside y and sfreq.",
    (".brainsnn",): "It is a model, and no recording.",
    (".avg",): "It is a Neuroscan average. Give the continuous .cnt file.",
}


def may_hold_any_signal(item: Any) -> bool:
    """Whether an input is in a format that is not only for EEG."""
    if isinstance(item, Path):
        return item.suffix.lower() in (".npz", ".mat") or is_neucube_folder(item)
    return isinstance(item, Trials)


def open_source(item: Any, request: Request, event_file: Any = None) -> Source:
    """Describe a path, an MNE object or Trials, with the events of ``event_file`` if given."""
    sidecars = Sidecars(item) if isinstance(item, Path) else None
    table = sidecars.table("events") if sidecars and event_file is None else event_file
    apart = table is not None and request.marker is not False
    source = _open(item, replace(request, marker=False) if apart else request, sidecars)
    if sidecars:
        source.montage = sidecars.montage() or source.montage
        source.reference = source.reference or sidecars.reference()
    if not isinstance(source, Continuous):
        if event_file is not None:
            raise ValueError("It is already cut into trials, so a file of events cannot apply.")
        return source
    if request.marker is False:
        source.timeline = source.timeline.with_events(Timeline())
        return source
    if table is None:
        if (
            isinstance(item, Path)
            and not request.marker
            and (beside := edf.annotations_beside(item))
        ):
            scored = read_event_file(beside, None, source.span)
            source.timeline.events += scored.events
            source.timeline.breaks += scored.breaks
        return source
    column = request.marker
    if event_file is None and column and find_channels([column], source.ch_names) != [None]:
        own = _open(item, request, sidecars)
        assert isinstance(own, Continuous)
        return replace(source, timeline=own.timeline, dropped=own.dropped)
    source.timeline = source.timeline.with_events(read_event_file(table, column, source.span))
    return source


def _open(item: Any, request: Request, sidecars: Sidecars | None) -> Source:
    if isinstance(item, Trials):
        return replace(item, X=item.X.copy())
    if sidecars is None:
        return _from_mne(item, request)
    suffix = item.suffix.lower()
    for endings, message in _NOT_READ.items():
        if item.name.lower().endswith(endings):
            raise ValueError(message)
    if is_neucube_folder(item):
        return read_neucube(item)
    if suffix == ".npz":
        return read_npz(item)
    if edf.holds_only_annotations(item):
        raise ValueError(
            "It holds only annotations. Give its recording in its place, and this file as "
            f"{option('event_file')}."
        )
    readers = dict.fromkeys(TEXT, read_delimited) | dict.fromkeys((".xdf", ".xdfz"), read_xdf)
    if reader := read_matlab if suffix == ".mat" else readers.get(suffix):
        source = reader(item, request)
        source.dropped |= sidecars.unusable_channels(source.ch_names or [])
        return source
    from .recordings import read_recording

    return read_recording(item, request, sidecars)


def _from_mne(item: Any, request: Request) -> Source:
    raws = sys.modules.get("mne.io.base")  # loaded already if anyone holds a Raw
    if not (is_epochs(item) or (raws and isinstance(item, raws.BaseRaw))):
        raise TypeError(f"Expected a path, mne.io.Raw, mne.Epochs or Trials, not {type(item)}.")
    from . import recordings

    return recordings.from_epochs(item) if is_epochs(item) else recordings.from_raw(item, request)
