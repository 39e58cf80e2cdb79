"""Lay out synapses so that those which a spike reaches lie together.

The targets are cut into tiles, each of which belongs to one thread and fits into its nearest cache.
Within a tile there is a row for each sender and delay.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import xxhash

from . import brian2_compat as compat
from .codegen import Program
from .compiler import CHUNK, MOST_THREADS
from .errors import Unsupported
from .expr import PRE
from .plan import Pathway, Space, Sum
from .support import Table, call

# Rows are padded to whole chunks with synapses that reach spare neurons. Each thread has its own.
_SPARE = 16
_MOST_PADDING = 1.6
_MOST_SYNAPSES = 10**9
_MOST_DELAY = 2**24
_TILE, _SHORTEST_ROW = 2048, 64


def capacity(n: int) -> int:
    """The length of an array for n elements: whole words of flags, and the spare ones."""
    return _rounded_up(n, 64) + _SPARE * MOST_THREADS


def _rounded_up(n: Any, multiple: int) -> Any:
    return -(-n // multiple) * multiple


def even_cuts(n: int, n_parts: int) -> np.ndarray:
    """The edges of parts that start on whole words of flags."""
    return np.minimum(-(-n // 64) * np.arange(n_parts + 1) // n_parts * 64, n)


def delays_of(runner: Any) -> np.ndarray:
    return runner.variables["delay"].get_value()


def delay_range(runner: Any) -> tuple[int, int]:
    """The shortest and the longest delay, in steps."""
    delays = delays_of(runner)
    if not delays.size:
        return 0, 0
    low, high = np.array([delays.min(), delays.max()]) / runner.clock.dt_ + 0.5
    if not 0 <= low <= high < _MOST_DELAY:
        raise ValueError(f"The delays of {runner.name!r} must be 0 to {_MOST_DELAY} steps.")
    return int(low), int(high)


def signature(space: Space) -> list[Any]:
    """This stays the same for as long as a wiring is right."""
    arrays = [variable.get_value() for variable in compat.end_variables(space.group)]
    arrays += [delays_of(way.runner) for way in space.pathways]
    sizes = [len(end.group) for end in space.ends or ()]
    return [*sizes, *(xxhash.xxh3_64_intdigest(array.data) for array in arrays)]


class Wiring:
    """Where each synapse of `space` is stored, and each pathway's way there.

    `slots` has the position of each, among `n_slots`. `cuts` and `tiles` tell where each thread's
    share of the slots and of the tiles begins.
    """

    def __init__(self, space: Space, program: Program, n_shares: int, support: Any) -> None:
        assert space.ends is not None
        self.space, self.program, self.support = space, program, support
        self.signature = signature(space)
        self.n = self.n_slots = len(space.group)
        if self.n > _MOST_SYNAPSES:
            raise ValueError(f"{space.group.name!r} has over {_MOST_SYNAPSES:,} synapses.")
        for indices, end in zip(self.ends(), space.ends, strict=True):
            if self.n and indices.view(np.uint32).max() >= len(end.group):
                raise IndexError(f"{space.group.name!r} has synapses outside {end.group.name!r}.")
        self.slots: np.ndarray | None = None
        self.cuts = even_cuts(self.n, n_shares)
        self.layouts: dict[Pathway | Sum, Any] = {}
        sums = {op: InSlices(self, op) for op in program.plan.each(Sum) if op.synapses is space}
        ordering = sums.get(program.ordering_sums.get(space))  # type: ignore[arg-type]
        if ordering:
            self.slots, self.n_slots = ordering.places, len(ordering.others)
            self.cuts = even_cuts(self.n_slots, n_shares)
        if space.pathways and program.batch:
            self.layouts[space.pathways[0]] = layout = ByReceiver(self, space.pathways[0])
            self.slots = layout.places
        elif space.pathways:
            self._lay_out_by_sender(n_shares, ordering)
        if self.slots is None:
            self.slots = np.arange(self.n, dtype=np.int32)
        for each in sums.values():
            if each is not ordering:
                each.point_to(self.slots)
        self.layouts |= sums

    def ends(self) -> list[np.ndarray]:
        return [variable.get_value() for variable in compat.end_variables(self.space.group)]

    def senders_and_receivers(self, way: Pathway) -> list[tuple[np.ndarray, int]]:
        """Each synapse's neuron, and the size of its group, for both ends."""
        sizes = (len(end.group) for end in self.space.ends or ())
        pre, post = zip(self.ends(), sizes, strict=True)
        return [pre, post] if way.sender is PRE else [post, pre]

    def _lay_out_by_sender(self, n_shares: int, ordering: InSlices | None) -> None:
        assert self.space.ends is not None
        rows = {way: Rows(self, way) for way in self.space.pathways}
        n_targets, first = len(self.space.ends[1].group), self.space.pathways[0]
        self.tiles = np.minimum(np.arange(n_shares + 1), 1)
        if self.space in self.program.sharing.tiled:
            most = self.n // (max(rows[first].n_used, 1) * _SHORTEST_ROW)
            per_share = max(min(round(n_targets / _TILE), most) // n_shares, 1)
            self.tiles = np.arange(n_shares + 1) * per_share
        edges = even_cuts(n_targets, self.tiles[-1])
        if ordering:
            self.cuts = ordering.starts[-(-edges[self.tiles] // CHUNK)].astype(np.int64)
        words = np.arange(0, n_targets, 64)
        self.tile_of_word = (np.searchsorted(edges, words, "right") - 1).astype(np.int32)
        for way in self.space.pathways:
            self.layouts[way] = layout = BySender(self, way, rows.pop(way))
            if self.program.sets_order(way):
                self.slots, self.n_slots = layout.places, len(layout.others)
                self.cuts = layout.tile_starts[self.tiles]
            elif self.slots is None:
                layout.slots = layout.spread(np.arange(self.n, dtype=np.int32), self.n_slots)
            else:
                layout.slots = layout.spread(self.slots, self.n_slots)


class Rows:
    """The row of each synapse. With several delays, `delays` has that of each row and `firsts` each
    sender's first row; else the rows are the senders."""

    def __init__(self, wiring: Wiring, way: Pathway) -> None:
        (senders, n_senders), _ = wiring.senders_and_receivers(way)
        self.shortest, self.longest = delay_range(way.runner)
        self.of_synapses, self.n = senders, n_senders
        self.n_used = len(way.runner.source)
        self.firsts = self.delays = None
        if self.shortest == self.longest:
            return
        is_sorted = np.all(senders[:-1] <= senders[1:])
        order = None if is_sorted else np.argsort(senders, kind="stable")
        seen = np.full(self.longest + 1, -1, np.int32)
        self.of_synapses, delays = np.empty(wiring.n, np.int32), np.empty(wiring.n, np.int32)
        counts = np.zeros(n_senders + 1, np.int32)
        times = np.asarray(delays_of(way.runner), np.float64)
        self.n = self.n_used = call(
            wiring.support.number_rows,
            *(wiring.n, order, senders, times, way.runner.clock.dt_),
            *(seen, self.of_synapses, delays, counts[1:]),
        )
        self.firsts, self.delays = counts.cumsum(dtype=np.int32), delays[: self.n].copy()


class BySender:
    """A pathway's synapses in the order in which they are read.

    `places` has the position of each synapse, `others` the receiver at each position and, unless
    the synapses are stored in this order, `slots` where each is stored.
    """

    def __init__(self, wiring: Wiring, way: Pathway, rows: Rows) -> None:
        program, support = wiring.program, wiring.support
        _, (receivers, n_receivers) = wiring.senders_and_receivers(way)
        self._tiles, self.n_delays = wiring.tiles, rows.longest + 1
        self.tile_of_word = wiring.tile_of_word
        self.slots: np.ndarray | None = None
        synapses = Table(wiring.n, rows.n, rows.of_synapses, wiring.ends()[1], self.tile_of_word)
        lengths = np.zeros((self._tiles[-1], rows.n + 1), np.int32)
        call(support.count_segments, synapses, lengths)
        padded = _rounded_up(lengths, CHUNK)
        chunked = way in program.padded and padded.sum(dtype=np.int64) <= _MOST_PADDING * wiring.n
        lengths = padded if chunked else lengths
        # Tiles begin on a cache line of their own, and a kernel reads one place past a row.
        lengths[:, -1] = 64 - lengths.sum(axis=1) % 64
        starts = lengths.cumsum(dtype=np.int32).reshape(lengths.shape) - lengths
        self.tile_starts = np.append(starts[:, 0], lengths.sum()).astype(np.int64)
        self.others = self._spares(_rounded_up(n_receivers, 64), program.index_dtype)
        self.places = np.empty(wiring.n, np.int32)
        width = self.others.itemsize
        call(
            support.place_synapses,
            synapses,
            receivers,
            starts.copy(),
            self.others,
            width,
            self.places,
        )
        if chunked and way in program.distinct:
            chunked = not call(support.has_repeats, self.others, width, len(self.others))
        self.dense = _is_dense(self.others)
        self.rows = Table(
            len(starts), rows.n, starts, rows.firsts, rows.delays, rows.shortest, chunked
        )

    def _spares(self, first: int, dtype: Any) -> np.ndarray:
        """At every position, one of the spare elements of the thread that it belongs to."""
        filled = np.empty((self.tile_starts[-1] // _SPARE, _SPARE), dtype)
        edges = self.tile_starts[self._tiles] // _SPARE
        for share, part in enumerate(np.split(filled, edges[1:-1])):
            part[:] = first + _SPARE * share + np.arange(_SPARE, dtype=np.int32)
        return filled.ravel()

    def spread(self, values: np.ndarray, first_spare: int) -> np.ndarray:
        filled = self._spares(_rounded_up(first_spare, 64), np.int32)
        scatter(filled, self.places, values)
        return filled


class ByReceiver:
    """For batches: each receiver's synapses from `starts` on, with their senders in `others`."""

    def __init__(self, wiring: Wiring, way: Pathway) -> None:
        (senders, n_senders), (receivers, n_receivers) = wiring.senders_and_receivers(way)
        order = np.argsort(receivers.astype(np.int64) * n_senders + senders, kind="stable")
        self.starts = np.searchsorted(receivers[order], np.arange(n_receivers + 1)).astype(np.int32)
        self.others = senders[order].astype(wiring.program.index_dtype)
        self.places = np.empty(wiring.n, np.int32)
        self.places[order] = np.arange(wiring.n)


class InSlices:
    """For a sum: from `starts` on, the first synapse of each of eight neurons, then their second,
    and so on. `others` has the neurons at the other end, and `degrees` each neuron's synapses."""

    def __init__(self, wiring: Wiring, op: Sum) -> None:
        own, others = wiring.ends() if op.end is PRE else wiring.ends()[::-1]
        degrees = np.bincount(own, minlength=_rounded_up(len(op.space.group), CHUNK))
        lengths = CHUNK * degrees.reshape(-1, CHUNK).max(axis=1)
        # The synapses of each 64 neurons fill whole words of flags, so that a thread can own them.
        n_whole = len(lengths) // 8
        lengths[7::8] += -lengths[: 8 * n_whole].reshape(n_whole, 8).sum(axis=1) % 64
        starts = np.append(0, lengths.cumsum())
        if starts[-1] > _MOST_SYNAPSES:
            raise Unsupported(f"{op.synapses.group.name!r} has too many synapses to sum")
        self.degrees, self.starts = degrees.astype(float), starts.astype(np.int32)
        self.places = np.empty(wiring.n, np.int32)
        firsts = (self.starts[:-1, None] + np.arange(CHUNK, dtype=np.int32)).ravel()
        call(wiring.support.place_in_slices, wiring.n, own, firsts, self.places)
        self.others = np.zeros(starts[-1], wiring.program.index_dtype)
        scatter(self.others, self.places, others)

    def point_to(self, slots: np.ndarray) -> None:
        """For synapses that are stored in another order."""
        self.slots = np.zeros(len(self.others), np.int32)
        scatter(self.slots, self.places, slots)
        self.dense = _is_dense(self.slots)
        del self.places


def _is_dense(indices: np.ndarray) -> bool:
    """Whether most chunks have neighbours."""
    chunks = indices.reshape(-1, CHUNK)
    sample = np.diff(chunks[:: len(chunks) // 1000 | 1].astype(np.int64), axis=1)
    return bool(2 * np.count_nonzero(np.all(sample == 1, axis=1)) > len(sample))


def _blocks(n: int) -> list[slice]:
    """NumPy would make a wider copy of all indices."""
    return [slice(start, start + 2**15) for start in range(0, n, 2**15)]


def scatter(target: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    for block in _blocks(len(places)):
        target[places[block].astype(np.intp)] = values[block]


def gather(source: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    for block in _blocks(len(places)):
        out[block] = source.take(places[block], axis=0)
