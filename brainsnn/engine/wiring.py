"""Lay out synapses so that those which a spike reaches lie together."""

from __future__ import annotations

from typing import Any

import numpy as np

from .expr import PRE
from .plan import Pathway, Space

# Rows are padded to a multiple of this with synapses that reach spare neurons.
CHUNK = 8
SPARE = 64
_MOST_PADDING = 2.5
_MOST_SLOTS = 2**31 - 2**16
_MOST_SYNAPSES = 10**9


def capacity(n: int) -> int:
    """The length of an array for n elements: whole words of flags, and the spare ones."""
    return -(-n // 64) * 64 + SPARE


def delays_of(runner: Any) -> np.ndarray:
    return runner.variables["delay"].get_value()


def in_transit(runner: Any) -> list[tuple[int, int]]:
    """(steps to go, synapse) for the spikes that an earlier Brian2 run left under way."""
    offset, slots = runner.queue._full_state()
    return [
        (delay, synapse)
        for delay in range(len(slots))
        for synapse in slots[(offset + delay) % len(slots)]
    ]


def is_delayed(runner: Any) -> bool:
    return bool(delays_of(runner).any() or in_transit(runner))


class Wiring:
    """The order of one set of synapses in memory, and each pathway's index into it.

    `arguments` holds what the kernel needs, by (owner, role). All indices are checked copies.
    """

    def __init__(
        self, space: Space, padded: set[Pathway], by_receiver: bool, index_dtype: np.dtype
    ) -> None:
        assert space.ends is not None
        self.space, self.index_dtype = space, index_dtype
        self._copies = [np.array(values) for values in self._present()]
        self.pre, self.post = self._copies[:2]
        self.n = self.n_slots = len(self.pre)
        if self.n > _MOST_SYNAPSES:
            raise ValueError(f"{space.group.name!r} has over {_MOST_SYNAPSES:,} synapses.")
        for indices, end in zip(self._copies, space.ends, strict=False):
            if self.n and not 0 <= indices.min() <= indices.max() < len(end.group):
                raise IndexError(f"{space.group.name!r} has synapses outside {end.group.name!r}.")
        self.arguments: dict[tuple[Any, str], Any] = {}
        self.slots = np.arange(self.n, dtype=np.int32)
        self._positions: dict[Pathway, np.ndarray] = {}
        for way in space.pathways:
            self._index(way, way in padded, by_receiver)
        for role in ("n", "n_slots", "slots", "pre", "post"):
            self.arguments[space, role] = getattr(self, role)

    def _present(self) -> list[np.ndarray]:
        variables = self.space.group.variables
        ends = [variables[name].get_value() for name in ("_synaptic_pre", "_synaptic_post")]
        return ends + [delays_of(way.runner) for way in self.space.pathways if way.delayed]

    def is_current(self) -> bool:
        return all(map(np.array_equal, self._copies, self._present()))

    def _index(self, way: Pathway, may_pad: bool, by_receiver: bool) -> None:
        assert self.space.ends is not None
        forward = (way.sender is PRE) != by_receiver
        owners, others = (self.pre, self.post) if forward else (self.post, self.pre)
        n_owners, n_others = (len(end.group) for end in self.space.ends[:: 1 if forward else -1])
        made: dict[str, Any] = {}
        if way.delayed:
            order, lengths = self._by_delay(way, owners, n_owners, made)
        else:
            order = _stable_order(
                owners.astype(np.int64) * n_others + others if by_receiver else owners
            )
            lengths = np.bincount(owners, minlength=n_owners)
        positions = np.empty(self.n, np.int32)
        padding = _pad(others[order], lengths) if may_pad and not way.delayed else None
        positions[order], starts = padding or (np.arange(self.n), _starts(lengths))
        size = int(starts[-1])
        spares = np.arange(capacity(n_others) - SPARE, capacity(n_others), dtype=self.index_dtype)
        made["others"] = _spread(others, positions, spares, size)
        if way is self.space.pathways[0]:
            self.slots, self.n_slots = positions, size
        else:
            spares = np.arange(self.n_slots, self.n_slots + SPARE, dtype=np.int32)
            made["slots"] = _spread(self.slots, positions, spares, size)
        if way.delayed:
            self._positions[way] = positions
        made |= {"starts": starts.astype(np.int32), "n_chunks": size // CHUNK if padding else 0}
        self.arguments |= {(way, role): value for role, value in made.items()}

    def _by_delay(
        self, way: Pathway, senders: np.ndarray, n_senders: int, made: dict[str, Any]
    ) -> tuple[Any, np.ndarray]:
        """Make a row for each sender and delay."""
        steps = np.broadcast_to(delays_of(way.runner) / way.runner.clock.dt_ + 0.5, self.n)
        if not np.all((steps >= 0) & (steps < 2**24)):
            raise ValueError(f"The delays of {way.runner.name!r} must be 0 to {2**24} steps.")
        n_delays = int(steps.max(initial=0)) + 1
        keys = senders.astype(np.int64) * n_delays + steps.astype(np.int64)
        order = _stable_order(keys)
        rows, lengths = np.unique(keys[order], return_counts=True)
        made["rows"] = np.searchsorted(rows, np.arange(n_senders + 1) * n_delays).astype(np.int32)
        made["delays"] = (rows % n_delays).astype(np.int32)
        made["n_delays"] = n_delays
        return order, lengths

    def present_arguments(self) -> dict[tuple[Any, str], Any]:
        """`arguments`, with the spikes that are under way now."""
        arguments: dict[tuple[Any, str], Any] = dict(self.arguments)
        for way, positions in self._positions.items():
            delay, synapse = np.array(in_transit(way.runner), np.int32).reshape(-1, 2).T
            senders = self.pre if way.sender is PRE else self.post
            rows = np.column_stack([delay, positions[synapse], senders[synapse]])
            arguments[way, "transit"] = np.ascontiguousarray(rows, np.int32)
            arguments[way, "n_transit"] = len(delay)
            arguments[way, "n_delays"] = max(arguments[way, "n_delays"], delay.max(initial=0) + 1)
        return arguments


def _starts(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], lengths.cumsum()])


def _pad(others: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The positions of synapses and of rows in whole chunks, unless that wastes too much.

    Chunks are taken two synapses at a time, so a gap parts two that reach the same neuron.
    """
    firsts = _starts(lengths)
    taken = np.ones(len(others) + 1, np.int32)
    taken[1:-1] += others[1:] == others[:-1]
    taken[firsts] = 1
    positions = taken.cumsum(dtype=np.int32) - 1
    starts = _starts(-(-np.diff(positions[firsts]) // CHUNK) * CHUNK)
    if starts[-1] > min(_MOST_PADDING * len(others), _MOST_SLOTS):
        return None
    shifts = (starts - positions[firsts]).astype(np.int32)
    return positions[:-1] + np.repeat(shifts[:-1], lengths), starts


def _stable_order(keys: np.ndarray) -> Any:
    return slice(None) if np.all(keys[:-1] <= keys[1:]) else np.argsort(keys, kind="stable")


def _spread(values: np.ndarray, positions: np.ndarray, spares: np.ndarray, size: int) -> np.ndarray:
    """`values` at their positions, and `spares` in turn everywhere else."""
    spread = np.tile(spares, size // len(spares) + 1)
    spread[positions] = values
    return spread
