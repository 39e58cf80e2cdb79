"""Events: which ones the user means, and the trials around them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..spelling import option
from ..trials import Trials, as_labels, event_name, list_names
from .limits import check_size

_BREAK = re.compile(r"((bad|edge) )?boundary|new segment/?.*", re.IGNORECASE)
_BAD = re.compile(r"BAD|[Bb]ad(?![a-z])")


def _spellings(name: str) -> list[str]:
    """The names that select an event: "Stimulus/S 1" is also "S 1", "S1" and "1"."""
    last = name.rpartition("/")[2]
    code = re.fullmatch(r"(?:Stimulus/S?|S ) ?(\d+)", name)
    return [name, last, last.replace(" ", ""), *([event_name(code[1])] if code else [])]


class EventChoice:
    """The events that a user asked for and their labels. It notes what each file has."""

    def __init__(self, events: Any) -> None:
        if isinstance(events, str) or not (events is None or isinstance(events, Iterable)):
            events = [events]
        if events is not None and not isinstance(events, Mapping):
            events = {event: event for event in events}
        if events is not None and not events:
            raise ValueError("events is empty. Name the events, or pass None to take them all.")
        self.labels: Any = events and {event_name(event): label for event, label in events.items()}
        self._seen: Counter[str] = Counter()
        self._used: set[str] = set()
        self.skipped: Counter[str] = Counter()

    def _key(self, name: str) -> str | None:
        return next((spelling for spelling in _spellings(name) if spelling in self.labels), None)

    def select(self, events: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the wanted ones among a file's events, and their labels."""
        names = [event_name(event) for event in events]
        counts = Counter(names)
        self._seen.update(counts)
        if self.labels is None:
            return np.arange(len(names)), as_labels(names)
        keys = {name: key for name in counts if (key := self._key(name)) is not None}
        if not keys:
            raise ValueError(_not_found(list(self.labels), counts))
        self._used.update(keys.values())
        self.skipped.update({name: n for name, n in counts.items() if name not in keys})
        chosen = [index for index, name in enumerate(names) if name in keys]
        return np.array(chosen), np.array([self.labels[keys[names[index]]] for index in chosen])

    def wants_any(self, events: Iterable[Any]) -> bool:
        """Whether any of these events was asked for."""
        return any(self.label(event) is not None for event in set(events))

    def label(self, event: Any) -> Any:
        """The label of one event; None if it is not wanted."""
        name = event_name(event)
        if self.labels is None:
            return as_labels([name])[0].item()
        return self.labels.get(self._key(name))

    def check_all_found(self) -> None:
        """Refuse events that no file had."""
        if self._seen and (missing := [key for key in self.labels or [] if key not in self._used]):
            raise ValueError(_not_found(missing, self._seen))


def describe_events(counts: Mapping[str, int]) -> str:
    """Events and their numbers, for a message."""
    return list_names([f"{name!r} ({n}×)" for name, n in sorted(counts.items())], 30)


def _not_found(missing: list[str], counts: Mapping[str, int]) -> str:
    return (
        f"There is no event {list_names([repr(name) for name in missing])}. "
        f"Found: {describe_events(counts)}. Choose events from these."
    )


@dataclass
class Timeline:
    """What happened in a recording, in seconds from its first sample.

    ``bad`` holds (start, end) of spans to avoid. ``breaks`` are the times at which the signal
    jumps, because recording was paused or samples were lost.
    """

    onsets: np.ndarray
    names: list[str]
    bad: list[tuple[float, float]] = field(default_factory=list)
    breaks: list[float] = field(default_factory=list)

    @classmethod
    def from_annotations(
        cls, onsets: np.ndarray, durations: np.ndarray, names: Iterable[str]
    ) -> Timeline:
        """Sort annotations into events, bad spans and breaks, by the names that MNE gives them."""
        timeline, times = cls(np.empty(0), []), []
        for onset, duration, name in zip(onsets, durations, names, strict=True):
            if _BREAK.fullmatch(name):
                timeline.breaks.append(onset)
            elif _BAD.match(name):
                timeline.bad.append((onset, onset + duration))
            else:
                times.append(onset)
                timeline.names.append(str(name))
        timeline.onsets = np.array(times, dtype=float)
        return timeline

    def choose(
        self, choice: EventChoice, sfreq: float, tmax: float | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The onsets and labels of the wanted events, in order of time and each once."""
        if not self.names:
            raise ValueError(
                "It has no events: no annotation, marker column, stimulus channel or events.tsv "
                f"marks any. If a channel or column holds them, name it with {option('marker')}."
            )
        chosen, labels = choice.select(self.names)
        if tmax is None:
            raise ValueError(
                f"Give {option('tmax')}, the end of a trial in seconds after its event. The "
                f"events are {describe_events(Counter(map(event_name, self.names)))}."
            )
        onsets = self.onsets[chosen]
        _, first, group = np.unique(np.rint(onsets * sfreq), return_index=True, return_inverse=True)
        if (clash := labels != labels[first][group]).any():
            at = clash.argmax()
            raise ValueError(
                f"The events '{labels[first][group][at]}' and '{labels[at]}' both occur at "
                f"{onsets[at]:g} s, so that trial would have two labels. Choose with "
                f"{option('events')}."
            )
        return onsets[first], labels[first]

    def cut(
        self,
        signal: np.ndarray,
        sfreq: float,
        onsets: np.ndarray,
        labels: np.ndarray,
        tmin: float,
        tmax: float,
    ) -> Trials:
        """The windows of ``signal`` (n_channels, n_times) that are complete and not marked bad."""
        offset, length = window_samples(tmin, tmax, sfreq)
        starts = np.rint(onsets * sfreq).astype(int) + offset
        ends = starts + length
        faults = {
            "reaching past an end of the recording": (starts < 0) | (ends > signal.shape[1]),
            "marked bad": _overlap(starts, ends, np.multiply(self.bad, sfreq)),
            "across a break in the recording": _overlap(
                starts, ends, np.repeat(self.breaks, 2) * sfreq
            ),
        }
        keep, rejected = np.ones(len(starts), dtype=bool), {}
        for reason, fault in faults.items():
            if count := int(np.count_nonzero(keep & fault)):
                rejected[reason] = count
            keep &= ~fault
        if not keep.any():
            raise ValueError(
                f"No trial from {tmin:g} to {tmax:g} s is left of {signal.shape[1] / sfreq:g} s of "
                f"signal: {', '.join(f'{n} {reason}' for reason, n in rejected.items())}. "
                f"Check {option('tmin')} and {option('tmax')}, which are in seconds."
            )
        check_size(int(keep.sum()) * len(signal) * length, "The trials")
        return Trials(
            np.stack([signal[:, start : start + length] for start in starts[keep]]),
            y=labels[keep],
            sfreq=sfreq,
            tmin=offset / sfreq,
            onsets=onsets[keep],
            rejected=rejected,
        )


def _overlap(starts: np.ndarray, ends: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Which windows meet any span; a span of no length counts if it lies inside."""
    begins, stops = np.sort(np.rint(spans).reshape(-1, 2), axis=0).T
    return np.searchsorted(begins, ends) > np.searchsorted(stops, starts, side="right")


def window_samples(tmin: float, tmax: float, sfreq: float) -> tuple[int, int]:
    """The first sample and the length of a window that leaves out its end."""
    if not (abs(tmin) + abs(tmax) < 1e9 and round((tmax - tmin) * sfreq) >= 2):
        raise ValueError(
            f"The window from {option('tmin', tmin)} to {option('tmax', tmax)} s must hold at "
            f"least two samples at {sfreq:g} Hz."
        )
    return round(tmin * sfreq), round((tmax - tmin) * sfreq)
