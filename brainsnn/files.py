"""Write a file completely or not at all."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .spelling import option


def check_output(path: str | os.PathLike[str], overwrite: bool = False) -> Path:
    """Return ``path`` if a file may be written there. Call it before long work, to fail early."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not overwrite:
        raise FileExistsError(
            f"{path} exists. Choose another name, or pass {option('overwrite', True)}."
        )
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}.")
    return path


@contextmanager
def atomic_write(path: str | os.PathLike[str], overwrite: bool = False) -> Iterator[Path]:
    """Yield a temporary path to write to, which becomes ``path`` when the block ends well.

    The temporary name ends like ``path``, for writers that choose a format by the suffix. After an
    error, an earlier file at ``path`` is as it was.
    """
    target = check_output(path, overwrite).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"{path} is not a regular file. Give the name of one.")
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}-{target.name[-100:]}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if check_output(target, overwrite).exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
