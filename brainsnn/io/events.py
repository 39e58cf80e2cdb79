"""Which events the user means, and their labels."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ..spelling import option
from ..trials import as_labels, event_name, list_names

_BRAINVISION = re.compile(r"(?:Stimulus/S?|S ) ?(\d+)")
_ERPLAB = re.compile(r"B(\d+(?:,\d+)*)\((.+)\)")  # its bins, and its own code


@lru_cache(maxsize=4096)
def _tags(name: str) -> frozenset[str]:
    """The parts that select an event: "Stimulus/S 1" is also "S 1", "S1" and "1"."""
    parts = name.split("/")
    tags = {*map(event_name, parts), parts[-1].replace(" ", "")}
    if code := _BRAINVISION.fullmatch(name):
        tags.add(event_name(code[1]))
    for binned in filter(None, map(_ERPLAB.fullmatch, parts)):
        tags |= {*(f"B{number}" for number in binned[1].split(",")), *_tags(binned[2])}
    return frozenset(tags)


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
        """The event that was asked for by this name or, as in MNE, by some of its tags."""
        if name in self.labels:
            return name
        keys = [key for key in self.labels if set(key.split("/")) <= _tags(name)]
        keys = [key for key in keys if key.count("/") == max(own.count("/") for own in keys)]
        if len({self.labels[key] for key in keys}) > 1:
            raise ValueError(
                f"The event {name!r} is both {keys[0]!r} and {keys[1]!r}, so its trial would have "
                "two labels. Name it in full among the events."
            )
        return keys[0] if keys else None

    def names(self, event: str) -> bool:
        """Whether the user asked for this event by its very name."""
        return self.labels is not None and event_name(event) in self.labels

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
    flag = option("events")
    form = " EVENT=LABEL EVENT=LABEL" if flag.startswith("--") else "{EVENT: LABEL, EVENT: LABEL}"
    return (
        f"There is no event {list_names([repr(name) for name in missing])}. "
        f"Found: {describe_events(counts)}. Choose events from these, as in {flag}{form}."
    )
