"""Spikes in transit: between a kernel's rows of synapses and Brian2's single ones."""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np

from . import brian2_compat as compat
from .plan import Pathway
from .support import Handle, call
from .wiring import BySender, Wiring, delay_range

# As `InTransit` in delivery.h.
_IN_TRANSIT = np.dtype(
    [(name, np.int32) for name in ("delay", "tile", "begin", "end", "sender", "sent")]
)


def is_delayed(runner: Any) -> bool:
    """Whether any spike takes a step or more, be it only one that is already under way."""
    if delay_range(runner)[1]:
        return True
    queue = runner.queue
    if isinstance(queue, compat.DeferredQueue):
        return bool(queue.source.n_segments())
    return any(compat.in_transit(runner))


def under_way(wiring: Wiring, way: Pathway) -> np.ndarray:
    """The spikes that Brian2 has in transit, for `Queue.fill`."""
    slots, layout = compat.in_transit(way.runner), wiring.layouts[way]
    synapses = np.fromiter(chain.from_iterable(slots), np.intp)
    transit = np.empty(len(synapses), _IN_TRANSIT)
    transit["delay"] = np.repeat(np.arange(len(slots)), [len(slot) for slot in slots])
    transit["tile"] = layout.tile_of_word[wiring.ends()[1][synapses] // 64]
    transit["begin"] = layout.places[synapses]
    transit["end"] = transit["begin"] + 1
    transit["sender"] = wiring.senders_and_receivers(way)[0][0][synapses]
    transit["sent"] = np.arange(-len(synapses), 0)
    return transit


class Queue(Handle):
    """A kernel's spikes on their way along one pathway."""

    def __init__(self, support: Any, layout: BySender) -> None:
        super().__init__(support, "queue", layout.rows)
        self.layout, self.n_delays = layout, layout.n_delays

    def fill(self, transit: np.ndarray) -> None:
        longest = int(transit["delay"][-1]) if len(transit) else 0
        self.n_delays = max(self.layout.n_delays, longest + 1)
        call(self.support.fill_queue, self, self.n_delays, transit, len(transit))

    def n_events(self) -> int:
        """The synapses that spikes have reached since `fill`."""
        if (count := call(self.support.count_events, self)) < 0:
            raise MemoryError("There is no memory left for the spikes in transit.")
        return count

    def n_segments(self) -> int:
        return call(self.support.read_queue, self, None)

    def in_transit(self) -> list[list[int]]:
        """The synapses that are due in each step to come, in Brian2's order."""
        segments = np.empty(self.n_segments(), _IN_TRANSIT)
        call(self.support.read_queue, self, segments)
        lengths = segments["end"] - segments["begin"]
        entries = np.repeat(segments, lengths)
        offsets = np.arange(len(entries)) - np.repeat(lengths.cumsum() - lengths, lengths)
        numbers = self.layout.spread(np.arange(len(self.layout.places)), len(self.layout.places))
        synapses = numbers[entries["begin"] + offsets]
        order = np.lexsort((synapses, entries["sender"], entries["sent"], entries["delay"]))
        order = order[synapses[order] < len(self.layout.places)]
        edges = np.searchsorted(entries["delay"][order], np.arange(1, self.n_delays))
        return [slot.tolist() for slot in np.split(synapses[order], edges)]
