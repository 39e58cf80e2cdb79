"""A progress bar for loops that turn out to be long."""

from __future__ import annotations

from collections.abc import Iterable
from multiprocessing import parent_process
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

PATIENCE = 3.0  # seconds


def progress(items: Iterable[T], title: str) -> Iterable[T]:
    """The items, with a bar if they take long. A worker leaves that to the main process."""
    return items if parent_process() else tqdm(items, title, leave=False, delay=PATIENCE)
