"""What every format's reader is told, and what it hands over."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

import numpy as np

from ..trials import Trials
from .timeline import Timeline

# Why a channel is left out.
MARKED_BAD, NOT_ASKED_FOR, NO_ELECTRODE = "marked bad", "not asked for", "matches no electrode"
TIMES, MARKERS = "time", "markers"


@dataclass(frozen=True)
class Request:
    """The options of `read_trials` that bear on how a file is opened.

    ``named_events`` says that the user names the events, so that every source of them can be
    searched without mixing unrelated ones. ``usual_sfreq`` stands in for ``sfreq``, but yields to
    a file that shows another rate.
    """

    marker: str | Literal[False] | None = None
    named_events: bool = False
    sfreq: float | None = None
    resample: float | None = None
    stream: str | None = None
    usual_sfreq: float | None = None


class Expected(NamedTuple):
    """The channels and rate of a model, and the rate of its training files if those stated none."""

    ch_names: list[str] | None
    sfreq: float
    file_sfreq: float


class Span(NamedTuple):
    """The recording that events are for. MNE's event files count from its ``first_sample``."""

    sfreq: float
    seconds: float
    start: datetime | None = None
    first_sample: int = 0


@dataclass
class Continuous:
    """A continuous recording, whose signal is loaded when the channels have been chosen.

    Attributes
    ----------
    load : callable
        Given the channels' indices, a new array (n_chosen, n_times).
    load_windows : callable or None
        Given the indices, first samples and length, (n_windows, n_chosen, length) without
        loading the rest.
    dropped : dict
        Why a channel is not taken unless it is asked for.
    fixed_names : dict
        The electrodes of numbered channels, on a headset that has only one layout.
    wired_freely : bool
        Whether the device cannot know its electrodes' places, so that it needs none.
    """

    ch_names: list[str]
    sfreq: float
    n_times: int
    timeline: Timeline
    load: Callable[[list[int]], np.ndarray]
    dropped: dict[str, str] = field(default_factory=dict)
    montage: Any = None
    reference: str | None = None
    load_windows: Callable[[list[int], np.ndarray, int], np.ndarray] | None = None
    fixed_names: dict[str, str] = field(default_factory=dict)
    wired_freely: bool = False
    start: datetime | None = None
    first_sample: int = 0

    @property
    def span(self) -> Span:
        """The recording as a file of events sees it."""
        return Span(self.sfreq, self.n_times / self.sfreq, self.start, self.first_sample)


Source = Continuous | Trials
