"""What every reader hands over: a file's description, and a way to load chosen channels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..trials import Trials
from .events import Timeline


@dataclass
class Continuous:
    """A continuous recording. ``load(indices)`` gives a new array (n_chosen, n_times)."""

    ch_names: list[str]
    sfreq: float
    n_times: int
    timeline: Timeline
    load: Callable[[list[int]], np.ndarray]
    dropped: dict[str, str] = field(default_factory=dict)
    montage: Any = None


Source = Continuous | Trials
