"""The model file: a ZIP archive of one JSON document and plain arrays. Nothing in it is code."""

from __future__ import annotations

import json
import os
import zipfile
from typing import IO, Any

import numpy as np

from .. import __version__
from ..files import atomic_write
from ..state import Saved, pack

FORMAT = "brainsnn model"
VERSION = 2
MAX_BYTES = 2**32
_MAX_JSON_BYTES = 2**25
_DOCUMENT = "model.json"


class Refused(ValueError):
    """A file that may be sound, but cannot be opened here."""


def write(model: Saved, path: str | os.PathLike[str], overwrite: bool) -> None:
    """Write a model. If that fails, an earlier file at ``path`` is as it was."""
    arrays: list[np.ndarray] = []
    tree = pack(model, arrays)
    head = {"format": FORMAT, "version": VERSION, "written_by": f"brainsnn {__version__}"}
    document = json.dumps(head | {"n_arrays": len(arrays), "model": tree}).encode()
    with atomic_write(path, overwrite) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document)
        for number, array in enumerate(arrays):
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        _check_size(archive, path)


def read(file: IO[bytes], path: str | os.PathLike[str]) -> tuple[int, Any, list[np.ndarray]]:
    """The format version, the tree of JSON values, and the arrays that it names by number."""
    archive = zipfile.ZipFile(file)
    _check_size(archive, path)
    document = json.loads(archive.read(_DOCUMENT))
    if document["format"] != FORMAT:
        raise ValueError(f"its format is {document['format']!r}")
    if document["version"] > VERSION:
        raise Refused(
            f"{path} has format version {document['version']}, newer than the version {VERSION} "
            f"that brainsnn {__version__} reads. Upgrade brainsnn."
        )
    arrays = []
    for number in range(document["n_arrays"]):
        with archive.open(f"arrays/{number}.npy") as member:
            arrays.append(np.lib.format.read_array(member, allow_pickle=False))
            if member.read(1):  # reaching the end is what checks the CRC
                raise ValueError(f"array {number} is longer than it says")
    return document["version"], document["model"], arrays


def _check_size(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_BYTES or archive.getinfo(_DOCUMENT).file_size > _MAX_JSON_BYTES:
        raise Refused(
            f"{path} is too large: it holds {size / 2**20:,.0f} MiB. A model file may hold "
            f"{MAX_BYTES // 2**20:,} MiB, of which {_MAX_JSON_BYTES // 2**20} MiB are JSON."
        )
