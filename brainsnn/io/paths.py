"""Find the recordings that paths stand for, and whose they are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from glob import glob
from pathlib import Path
from typing import Any

import numpy as np

from ..spelling import option
from ..trials import event_name, is_epochs, list_names
from . import edf
from .bids import entity
from .neucube import is_neucube_folder

EACH_FILE = "files"  # as `subjects`, it makes each file a person
TEXT = (".csv", ".tsv", ".txt")
_RECORDINGS = (".edf", ".bdf", ".gdf", ".vhdr", ".set", ".fif", ".fif.gz", ".npz")
# A folder gives the first of these kinds that it has, since labs keep conversions and logs
# beside their recordings, and OpenBCI's program saves each one twice.
_KINDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf".*({'|'.join(map(re.escape, _RECORDINGS))})",
        r".*\.(xdfz?|cnt|cdt|raw|mff)",
        r"OpenBCI-RAW.*\.txt",
        r".*\.csv",
        r".*\.mat",
        r".*\.(txt|tsv)",
    )
]
_BESIDE = re.compile(
    r"\..*|(.*[-_])?(events|channels|electrodes|participants|scans|sessions|intervalMarker|readme)"
    r"\.(csv|tsv|txt)|.*[-_](eve|annot|ave|cov|ica|proj|trans|fwd|inv)\.fif(\.gz)?"
    r"|sub-.*_acq-(calibration|crosstalk)_meg\.fif",
    re.IGNORECASE,
)
_NOT_RAW = ("derivatives", "sourcedata", "sub-emptyroom", "__MACOSX")
_SUBJECT = re.compile(r"sub-[a-zA-Z0-9]+|S\d{3}(?=(R\d\d)?\.)")


def list_inputs(
    paths: Any, subjects: Any, task: Any = None, session: Any = None
) -> list[tuple[Any, Any]]:
    """Each file, NeuCube folder or object to read, with its subject or None.

    ``task`` and ``session`` choose among the BIDS recordings in a folder.
    """
    if getattr(paths, "ndim", 0) > 1:
        raise TypeError(
            f"Expected paths, not a {type(paths).__name__}. Save a table as CSV and give its path, "
            "or hold an array of trials in brainsnn.Trials(X, y, ch_names, sfreq=...)."
        )
    several = isinstance(paths, Iterable) and not isinstance(paths, str) and not is_epochs(paths)
    given = list(paths) if several or isinstance(paths, list | tuple) else [paths]
    if not given:
        raise ValueError("paths is empty. Give at least one file or folder.")
    groups = [
        _expand(Path(one).expanduser(), {"task": task, "ses": session})
        if isinstance(one, str | os.PathLike)
        else [one]
        for one in given
    ]
    if np.ndim(subjects) == 0 or len(subjects) != len(groups):
        groups = [[item] for group in groups for item in group]
    groups = _without_annotations(groups)
    inputs = [item for group in groups for item in group]
    seen = set()
    for path in (item.resolve() for item in inputs if isinstance(item, Path)):
        if path in seen:
            raise ValueError(f"{path} is given twice. Its trials would be both learned and tested.")
        seen.add(path)
    if isinstance(subjects, str) and subjects == EACH_FILE:
        subjects = file_ids(inputs)
    elif np.ndim(subjects) == 0:
        subjects = [subjects] * len(inputs)
    elif len(subjects) == len(groups):
        subjects = [one for one, group in zip(subjects, groups, strict=True) for _ in group]
    elif len(subjects) != len(inputs):
        raise ValueError(
            f"There are {len(subjects)} subjects for {len(given)} paths. Give one, or one each."
        )
    return list(zip(inputs, subjects, strict=True))


def _without_annotations(groups: list[list[Any]]) -> list[list[Any]]:
    """Leave out the hypnograms that are read with a recording which is also given."""
    paths = [item for group in groups for item in group if isinstance(item, Path)]
    if not any(map(edf.holds_only_annotations, paths)):
        return groups
    attached = set(map(edf.annotations_beside, paths))
    return [[i for i in own if not (isinstance(i, Path) and i in attached)] for own in groups]


def event_files_of(event_file: Any, n_inputs: int) -> list[Any]:
    """The file of events, or None, for each input."""
    if not isinstance(event_file, list | tuple):
        return [event_file] * n_inputs
    if len(event_file) not in (1, n_inputs):
        raise ValueError(f"There are {len(event_file)} files of events for {n_inputs} recordings.")
    return list(event_file) * (n_inputs // len(event_file))


def names_of(values: Any) -> list[str]:
    """One BIDS label or several, without the entity's name: "ses-01" is "01"."""
    return [re.sub(r"^(task|ses)-", "", str(value)) for value in np.ravel(values).tolist()]


def check_one_task(inputs: Iterable[Any], task: Any) -> None:
    """Refuse recordings of different tasks, unless each of them was asked for."""
    found = sorted({own for item in inputs if (own := entity(item, "task"))})
    if len(found) > 1 and task is None:
        raise ValueError(
            f"The recordings are of different tasks, {list_names(found)}, which are not runs of "
            f"one experiment. Choose one with {option('task')}, or list all that belong together."
        )
    if len(found) > 1 and (others := [own for own in found if own not in names_of(task)]):
        raise ValueError(f"Files of the task {list_names(others)} are given, but not asked for.")


def of_entities(found: list[Path], wanted: dict[str, Any]) -> list[Path]:
    """Those of a folder's files that have the wanted BIDS labels. Sessions 1 and 01 are one."""
    for key, values in wanted.items():
        own = [event_name(entity(path, key) or "") for path in found]
        if values is None or not any(own):
            continue
        names = [event_name(name) for name in names_of(values)]
        if missing := [name for name in names if name not in own]:
            have = sorted({entity(path, key) or "none" for path in found})
            raise ValueError(f"No recording has {key}-{missing[0]}. Found: {list_names(have)}.")
        found = [path for path, name in zip(found, own, strict=True) if name in names]
    return found


def file_ids(inputs: list[Any]) -> list[str]:
    """A different id for each input: a file's name, with as many folders as tell them apart."""
    parts = [
        (*item.absolute().parent.parts, Path(item.name.removesuffix(".gz")).stem)
        if isinstance(item, Path)
        else (str(number),)
        for number, item in enumerate(inputs, start=1)
    ]
    named = [subject_in_name(item) for item in inputs]
    if None not in named and len(set(named)) == len(named):
        return [str(name) for name in named]
    for depth in range(1, max(map(len, parts)) + 1):
        if len(set(ids := ["/".join(own[-depth:]) for own in parts])) == len(ids):
            return ids
    return [str(item) for item in inputs]


def subject_in_name(item: Any) -> str | None:
    """The person in a BIDS or PhysioNet file name."""
    match = _SUBJECT.match(item.name) if isinstance(item, Path) else None
    return match[0] if match else None


def _expand(path: Path, wanted: dict[str, Any]) -> list[Path]:
    if not path.exists():
        # No shell expands a pattern that is given in Python, or on Windows.
        matches = sorted(map(Path, glob(str(path))), key=natural)  # noqa: PTH207
        if not matches:
            raise FileNotFoundError(f"There is no file or folder {path}.")
        return [file for match in matches if match.exists() for file in _expand(match, wanted)]
    if path.suffix in (".eeg", ".vmrk") and path.with_suffix(".vhdr").exists():
        return [path.with_suffix(".vhdr")]  # BrainVision's three files are opened by the header
    if not path.is_dir() or path.suffix == ".mff" or is_neucube_folder(path):
        return [path]
    found: list[list[Path]] = [[] for _ in _KINDS]
    for root, folders, files in os.walk(path):
        if is_neucube_folder(Path(root)):
            found[0].append(Path(root))
            files = []
        files += [name for name in folders if name.endswith(".mff")]
        left_out = {*_NOT_RAW, *files, *(["meg", "ieeg"] if "eeg" in folders else [])}
        if "dataset_description.json" in files:
            left_out |= {"code", "stimuli", "phenotype"}
        folders[:] = [name for name in folders if name[0] != "." and name not in left_out]
        for file in (Path(root, name) for name in files if not _BESIDE.fullmatch(name)):
            kinds = (
                own for own, kind in zip(found, _KINDS, strict=True) if kind.fullmatch(file.name)
            )
            if not _continues(file):
                next(kinds, []).append(file)
    if not any(found):
        raise FileNotFoundError(
            f"{path} holds no recording, such as EDF, BrainVision, FIF, XDF or CSV, and no NeuCube "
            "trials (sam1.csv, sam2.csv, ...)."
        )
    return of_entities(sorted(next(filter(None, found)), key=natural), wanted)


def _continues(path: Path) -> bool:
    """Whether this is a later part of a split FIF file, which MNE reads with the first."""
    first = path.with_name(re.sub(r"-\d+\.fif$", ".fif", path.name))
    return bool(re.search(r"_split-(?!0*1_).*\.fif$", path.name)) or (
        first != path and first.exists()
    )


def natural(path: Path) -> list[Any]:
    """A key that sorts run2 before run10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(path)))]
