"""What happened when in a recording, and the trials that a user's choice makes of it."""

from __future__ import annotations

import math
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from numbers import Real
from typing import NamedTuple

import numpy as np

from ..checks import check_kind
from ..spelling import option
from ..trials import event_name
from .events import EventChoice, describe_events
from .limits import check_positive, check_size

_BREAK = re.compile(r"((bad|edge)[ _])?boundary|edge|new segment/?.*", re.IGNORECASE)
_NO_SIGNAL = ("bad_acq_skip", "bad_nan")  # MNE's names for stretches that it has filled
_INSTANT = 0.1  # s; a trigger pulse is no longer
_LONG = 5.0  # s; a cue is no longer


class Role(Enum):
    """What an entry of a timeline is, unless the user names it, which makes it an event."""

    EVENT = auto()
    ASIDE = auto()  # no class of the experiment, such as a blink; it is counted as skipped
    IDLE = auto()  # what a marker channel holds between its events
    BAD = auto()  # a span to avoid
    STEP_DOWN = auto()  # what is left of a trigger when some of its bits fall; never a trial


class Annotation(NamedTuple):
    """An entry of a timeline. ``alias`` is another name by which it can be asked for."""

    onset: float
    duration: float
    name: str
    role: Role = Role.EVENT
    alias: str = ""


@dataclass
class Timeline:
    """The entries of a recording, in seconds from its first sample.

    ``breaks`` are the times at which the signal jumps, because recording was paused or samples
    were lost. ``n_outside`` counts the entries that the file's reader found beyond its ends.
    """

    events: list[Annotation] = field(default_factory=list)
    breaks: list[float] = field(default_factory=list)
    n_outside: int = 0

    @classmethod
    def from_annotations(
        cls, onsets: Iterable[float], durations: Iterable[float], names: Iterable[str]
    ) -> Timeline:
        """Sort annotations into events, bad spans and breaks, by the names that MNE gives them."""
        timeline = cls()
        for onset, length, name in zip(onsets, durations, map(str, names), strict=True):
            duration = float(length) if length > 0 else 0.0  # EEGLAB leaves it NaN
            if _BREAK.fullmatch(name):
                timeline.breaks.append(onset)
                continue
            if name.lower() in _NO_SIGNAL:
                timeline.breaks += [onset, onset + duration]
            role = Role.BAD if name.lower().startswith("bad") else Role.EVENT
            timeline.events.append(Annotation(float(onset), duration, name, role))
        return timeline

    @property
    def names(self) -> list[str]:
        """Those of the entries that have an onset, and are events without being asked for."""
        return [e.name for e in self.events if e.role is Role.EVENT and not math.isnan(e.onset)]

    def with_events(self, other: Timeline) -> Timeline:
        """The events of ``other``, with the bad spans and breaks of both."""
        bad = [event for event in self.events if event.role is Role.BAD]
        return Timeline(bad + other.events, self.breaks + other.breaks, other.n_outside)


@dataclass(frozen=True)
class TrialWindow:
    """Seconds from an event to the start and end of its trial, and between a long one's trials."""

    tmin: float | None
    tmax: float | None
    stride: float | None = None

    def __post_init__(self) -> None:
        check_positive(stride=self.stride)
        for name, value in (("tmin", self.tmin), ("tmax", self.tmax)):
            check_kind(value, Real | None, f"{name} must be a number of seconds")

    def samples(self, sfreq: float, origin: float = 0.0) -> tuple[int, int]:
        """The first sample after the time ``origin``, and the length without the end."""
        tmin, tmax = self.tmin or 0.0, self.tmax or 0.0
        if not (abs(tmin) + abs(tmax) < 1e9 and round((tmax - tmin) * sfreq) >= 2):
            raise ValueError(
                f"The window from {option('tmin', tmin)} to {option('tmax', tmax)} s must hold at "
                f"least two samples at {sfreq:g} Hz."
            )
        return round((tmin - origin) * sfreq), round((tmax - tmin) * sfreq)


@dataclass
class Selection:
    """The events that give trials, in order of time, and what was left out on the way."""

    onsets: np.ndarray
    labels: np.ndarray | None
    bad: list[tuple[float, float]]
    rejected: dict[str, int] = field(default_factory=dict)

    def leave_out(self, which: np.ndarray, reason: str) -> None:
        """Drop the flagged events, and count them."""
        if count := int(np.count_nonzero(which)):
            self.rejected[reason] = self.rejected.get(reason, 0) + count
            self.onsets = self.onsets[~which]
            self.labels = None if self.labels is None else self.labels[~which]


def select(
    timeline: Timeline, choice: EventChoice, window: TrialWindow, sfreq: float, seconds: float
) -> Selection:
    """The onsets and labels of the trials that ``choice`` and ``window`` ask of a recording."""
    entries = [_as_asked(event, choice) for event in timeline.events]
    events = [event for event in entries if event.role in (Role.EVENT, Role.STEP_DOWN)]
    bad = [(e.onset, e.onset + e.duration) for e in entries if e.role is Role.BAD]
    choice.skipped.update(event_name(e.name) for e in entries if e.role is Role.ASIDE)
    labels = None
    if events:
        chosen, labels = choice.select(event.name for event in events)
        taken = [events[index] for index in chosen]
    elif window.stride and choice.labels is None:
        taken = [Annotation(0.0, seconds, "")]
    else:
        raise NoEventsError("It has no events.")
    if window.tmax is None:
        counts = Counter(event_name(event.name) for event in events)
        raise ValueError(
            f"Give {option('tmax')}, the end of a trial in seconds after its event. The "
            f"events are {describe_events(counts)}."
        )
    window.samples(sfreq)
    selection = Selection(np.array([event.onset for event in taken]), labels, bad)
    if timeline.n_outside:
        selection.rejected["outside the recording"] = timeline.n_outside
    selection.leave_out(np.isnan(selection.onsets), "with no onset")
    taken = [event for event in taken if not np.isnan(event.onset)]
    stepped = np.array([event.role is Role.STEP_DOWN for event in taken], bool)
    selection.leave_out(stepped, "where a trigger only steps down")
    taken = [event for event in taken if event.role is Role.EVENT]
    durations = np.array([event.duration for event in taken])
    if window.stride is None:
        _remark_long(taken, window)
    else:
        if not (durations > _INSTANT + 1 / sfreq).any():
            times = np.unique([*(e.onset for e in events if e.onset < seconds), seconds])
            following = np.searchsorted(times, selection.onsets + 0.5 / sfreq)
            durations = times[following.clip(max=len(times) - 1)] - selection.onsets
        selection = _tile(selection, durations + 0.5 / sfreq - window.tmax, window.stride)
    return _one_per_sample(selection, sfreq, chosen=choice.labels is not None)


class NoEventsError(ValueError):
    """A recording has no events. The caller knows which options could give it some."""


def _as_asked(event: Annotation, choice: EventChoice) -> Annotation:
    if choice.labels is None:
        return event
    if event.alias and not choice.names(event.name) and choice.names(event.alias):
        event = event._replace(name=event.alias)
    named = event.role in (Role.ASIDE, Role.IDLE, Role.BAD) and choice.names(event.name)
    return event._replace(role=Role.EVENT) if named else event


def _remark_long(events: list[Annotation], window: TrialWindow) -> None:
    tmax = window.tmax or 0.0
    length = tmax - (window.tmin or 0.0)
    if long := [e for e in events if e.duration > _LONG and e.duration >= tmax + length]:
        longest = max(long, key=lambda event: event.duration)
        warnings.warn(
            f"Events last up to {longest.duration:g} s ({event_name(longest.name)!r}), but each "
            f"gives one trial of {length:g} s. {option('stride', float(length))} cuts all of "
            "each into trials.",
            stacklevel=2,
        )


def _tile(selection: Selection, room: np.ndarray, stride: float) -> Selection:
    """A trial at each event, and at every ``stride`` after it that is within its ``room``."""
    selection.leave_out(room < 0, "shorter than the window")
    counts = room[room >= 0] // stride + 1
    check_size(100 * counts.sum(), "The windows")
    index = np.repeat(np.arange(len(counts)), counts.astype(int))
    steps = np.arange(len(index)) - (counts.cumsum() - counts)[index]
    labels = None if selection.labels is None else selection.labels[index]
    return replace(selection, onsets=selection.onsets[index] + stride * steps, labels=labels)


def _one_per_sample(selection: Selection, sfreq: float, chosen: bool) -> Selection:
    onsets, labels = selection.onsets, selection.labels
    _, first, group = np.unique(np.rint(onsets * sfreq), return_index=True, return_inverse=True)
    if labels is not None and (clash := labels != labels[first][group]).any():
        at = clash.argmax()
        fix = "Take only one of them" if chosen else f"Choose with {option('events')}"
        raise ValueError(
            f"The events '{labels[first][group][at]}' and '{labels[at]}' both occur at "
            f"{onsets[at]:g} s, so that trial would have two labels. {fix}."
        )
    if repeats := len(onsets) - len(first):
        selection.rejected["on the same sample as another"] = repeats
    return replace(
        selection, onsets=onsets[first], labels=None if labels is None else labels[first]
    )
