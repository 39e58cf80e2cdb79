"""A network's values as a kernel wants them, and taking steps with them."""

from __future__ import annotations

import copy
import time
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import brian2_compat as compat
from .compiled import Kernel
from .compiler import LANES
from .errors import Unsupported
from .plan import (
    Array,
    CallPython,
    Deliver,
    EmitSpikes,
    Event,
    Monitor,
    MonitorStates,
    Space,
)
from .queues import Queue
from .recorders import Recorder, span
from .support import Table, address_of, call
from .threads import Pacer
from .wiring import capacity, even_cuts, gather, scatter


class TracesDiffer(Exception):
    """The synapses of one neuron disagree on these arrays, so the kernel cannot share them."""


class SpikeLists:
    """Each thread's list of the neurons that had an event, as `Event` in interface.h."""

    _COUNT, _CURSOR, _HIGHEST_CHANCE, _NEURONS = 0, 1, slice(4, 6), 6

    def __init__(self, n: int, n_shares: int) -> None:
        self._lists = aligned_zeros(n_shares * capacity(n), np.int32).reshape(n_shares, -1)
        exchange = aligned_zeros(2 * self._lists.size, np.int32)
        self.table = Table(n, capacity(n), self._lists, exchange, even_cuts(n, n_shares))
        self._first = self._lists[0]

    @property
    def neurons(self) -> np.ndarray:
        return self._first[self._NEURONS :][: self._first[self._COUNT]]

    @property
    def cursor(self) -> int:
        """How many of a generator's spikes have been emitted."""
        return int(self._first[self._CURSOR])

    def restart(self, neurons: np.ndarray, cursor: int) -> None:
        self._first[self._COUNT], self._first[self._CURSOR] = len(neurons), cursor
        self._first[self._HIGHEST_CHANCE].view(np.float64)[:] = -1
        self.neurons[:] = neurons

    def hand_out(self) -> None:
        """Give all threads what the first has."""
        used = self._NEURONS + len(self.neurons)
        self._lists[1:, :used] = self._first[:used]


class State:
    """All that a kernel reads and writes. `edges` has the bins of monitors that only count."""

    def __init__(self, kernel: Kernel, edges: Mapping[Monitor, np.ndarray] | None = None) -> None:
        self.kernel, self.plan, self._edges = kernel, kernel.plan, edges or {}
        self.wirings, self.n_shares = kernel.wirings, kernel.n_shares
        self.n_lanes = LANES if kernel.program.batch else 1
        self.data = {array: self._allocate(array) for array in kernel.arrays}
        self.constants = np.zeros(kernel.program.n_constants)
        self.generators: dict[EmitSpikes, Table] = {}
        self._make_own_parts()

    def _make_own_parts(self) -> None:
        kernel, support = self.kernel, self.kernel.support
        self.seeds = np.zeros(self.n_lanes, np.uint64)
        self.input: Table | None = None
        self.spikes = {x: SpikeLists(len(x.space.group), self.n_shares) for x in kernel.events}
        self.queues = {
            op.pathway: Queue(support, self.wirings[op.space].layouts[op.pathway])
            for op in self.plan.each(Deliver)
        }
        self.recorders = {
            op: Recorder(support, op, self.n_lanes, self._edges.get(op))
            for op in self.plan.each(Monitor)
        }
        checks = (owner for owner, role in kernel.program.arguments if role == "out_of_range")
        self._out_of_range = {check: np.zeros(1, np.int64) for check in checks}
        self._position, self._pacer = Table(0, 0), Pacer(self.n_shares)
        self._advance = address_of(kernel.library.advance)

    def suits(self, kernel: Kernel) -> bool:
        return (self.kernel, self.wirings, self.n_shares) == (
            kernel,
            kernel.wirings,
            kernel.n_shares,
        )

    def twin(self, own: Iterable[Array]) -> State:
        """A state for another thread. It shares all arrays but `own`, and needs `bind`."""
        twin = copy.copy(self)
        twin.data = self.data | {array: self._allocate(array) for array in own}
        twin.constants = self.constants.copy()
        twin._make_own_parts()
        return twin

    # Arrays

    def length(self, array: Array) -> int:
        if array.space is None:
            return 1 if array.variable is None else array.variable.get_value().size
        return self.wirings[array.space].n_slots if array.synaptic else len(array.space.group)

    def _is_in_place(self, array: Array) -> bool:
        in_place = array.space is not None and array.space.in_place
        return in_place and getattr(array.variable, "dtype", None) == np.float64

    def _width(self, array: Array) -> int:
        return LANES if array in self.plan.in_lanes else 1

    def _allocate(self, array: Array) -> np.ndarray:
        if self._is_in_place(array):
            return array.variable.get_value()
        n = self.length(array)
        size = (n // 8 * 8 + 8 if self.n_lanes > 1 else capacity(n)) * self._width(array)
        return aligned_zeros(size // 8, np.uint8) if array.boolean else aligned_zeros(size, float)

    def _elements(self, array: Array) -> np.ndarray:
        """An array's values, with an axis of trials if it has them. Booleans are a copy."""
        data = self.data[array]
        data = np.unpackbits(data, bitorder="little") if array.boolean else data
        return data.reshape(-1, LANES) if self._width(array) > 1 else data

    def _slots(self, array: Array) -> np.ndarray | None:
        is_moved = array.space is not None and array.synaptic and not array.space.keeps_order
        return self.wirings[array.space].slots if is_moved and array.space else None

    def put(self, array: Array, values: np.ndarray) -> None:
        """Set an array from values in Brian2's order: (n,), or (n, n_lanes) in a batch."""
        data, slots = self._elements(array), self._slots(array)
        values = values[:, None] if values.ndim < data.ndim else values
        if slots is not None:
            scatter(data, slots, values)
        elif len(values):
            # Spare elements are computed too, and should be as quick as real ones.
            data[: len(values)], data[len(values) :] = values, values[-1]
        if array.boolean:
            self.data[array][:] = np.packbits(data, bitorder="little")

    def get(self, array: Array, out: np.ndarray) -> None:
        """The reverse of `put`."""
        data, slots = self._elements(array), self._slots(array)
        if slots is None:
            out[:] = data[: len(out)]
        else:
            gather(data, slots, out)

    def load(self, arrays: Iterable[Array]) -> None:
        """Take the present values from Brian2."""
        for array in arrays:
            if array.variable is None:
                self.data[array][:] = array.fill
            elif not self._is_in_place(array):
                self.put(array, array.variable.get_value())

    def store(self, arrays: Iterable[Array]) -> None:
        """Give Brian2 the present values."""
        for array in arrays:
            if not self._is_in_place(array):
                self.get(array, array.variable.get_value())

    def set_spikes(self, event: Event, neurons: np.ndarray, cursor: int = 0) -> None:
        self.spikes[event].restart(neurons, cursor)
        if len(neurons):
            flags = np.zeros(len(event.space.group), bool)
            flags[neurons] = True
            self.put(event.flags, flags)
        else:
            self.data[event.flags][:] = 0

    def load_all(self, namespace: Mapping[str, Any]) -> None:
        """Take from Brian2 everything but the spikes in transit."""
        self._check_sizes()
        self.data |= {x: self._allocate(x) for x in self.data if self._is_in_place(x)}
        self.load(self.data)
        for constant, position in self.kernel.program.constants.items():
            self.constants[position] = constant.read(namespace)
        cursors = {}
        for op in self.plan.each(EmitSpikes):
            if op.generator is not None:
                steps, neurons, period = compat.schedule_of(op.generator)
                if len(neurons) and neurons.view(np.uint32).max() >= len(op.generator):
                    raise IndexError(f"{op.generator.name!r} has spikes of neurons that it lacks.")
                self.generators[op] = Table(len(steps), period, steps.copy(), neurons.copy())
                cursors[op.event] = compat.emitted(op.generator).get_value().item()
        for event in self.spikes:
            self.set_spikes(event, listed(event), cursors.get(event, 0))

    def _check_sizes(self) -> None:
        """A linked variable can be indexed by the elements of another group."""
        for op, place in self.kernel.foreign:
            if len(op.space.group) > place.value.variable.get_value().size:
                raise Unsupported(f"{place.value.variable.name!r} is linked to a larger group")

    # Arguments

    def bind(self) -> None:
        """Tell the kernel where everything is now."""
        keys = self.kernel.program.arguments
        self._arguments = Table(*(self._argument(owner, role) for owner, role in keys))

    def _argument(self, owner: Any, role: str) -> Any:
        kernel = self.kernel
        if isinstance(owner, Space):
            return self._space_argument(owner, role)
        match role:
            case "data":
                return self.data[owner]
            case "constants" | "seeds" | "input":
                return getattr(self, role)
            case "support":
                return call(kernel.support.support)
            case "event":
                return self.spikes[owner].table
            case "queue":
                return self.queues[owner]
            case "recorder":
                return self.recorders[owner]
            case "generator":
                return self.generators[owner]
            case "out_of_range":
                return self._out_of_range[owner]
            case "function":
                function, library = owner.function
                return Table(*function.addresses(library))
            case "period":
                return owner.period
            case "start" | "stop":
                parts = (vars(owner).get(name) for name in ("subgroup", "spares", "group"))
                start, stop = span(next(part for part in parts if part is not None))
                return start if role == "start" else stop
            case "chosen":
                return chosen_elements(owner)
            case "n":
                return len(chosen_elements(owner))
        return getattr(self.wirings[owner.synapses].layouts[owner], role)

    def _space_argument(self, space: Space, role: str) -> Any:
        if role == "n":
            return len(space.group)
        if not space.ends:
            return even_cuts(len(space.group), self.n_shares)
        wiring = self.wirings[space]
        if role in ("pre", "post"):
            return dict(zip(("pre", "post"), wiring.ends(), strict=True))[role]
        return getattr(wiring, role)

    # Running

    @property
    def step(self) -> int:
        """The step that is next, or that a call of Python has interrupted."""
        return self._position.words[0]

    def go_to(self, step: int) -> None:
        self._position.words[:] = [step, 0]

    def set_up(self) -> None:
        """Compute what stays the same for a whole run. Raises `TracesDiffer`."""
        call(self.kernel.library.set_up, self._arguments, self.step, self.n_shares)
        self._check_indices()
        if arrays := {x.array for x in self.kernel.traces if self.data[x.differs].any()}:
            raise TracesDiffer(arrays)

    def advance(self, end: int) -> CallPython | None:
        """Go on towards the step `end` for a moment, or up to a call that the caller must make."""
        (n_threads, seconds), first = self._pacer.next_stretch(), self.step
        for lists in self.spikes.values() if n_threads > 1 else ():
            lists.hand_out()
        started = time.perf_counter()
        call(
            self.kernel.support.run,
            *(self._advance, self._arguments, self._position, end),
            *(n_threads, self.n_shares, seconds),
        )
        self._pacer.note(n_threads, (time.perf_counter() - started) / max(self.step - first, 1))
        op = self.plan.ops[number - 1] if (number := self._position.words[1]) else None
        return op if isinstance(op, CallPython) else None

    def check(self) -> None:
        """Raise what the kernel could not."""
        self._check_indices()
        for queue in self.queues.values():
            queue.n_events()

    def _check_indices(self) -> None:
        for check, flag in self._out_of_range.items():
            if flag[0]:
                flag[0] = 0
                raise IndexError(f"An index into {check.value} lies outside it.")

    def finish(self) -> None:
        """Bring the kept arrays into the form that Brian2 has."""
        if self.plan.finish:
            call(self.kernel.library.finish, self._arguments, self.step, self.n_shares)


def listed(event: Event) -> np.ndarray:
    """The neurons that last had an event, as Brian2 has them."""
    values = event.variable.get_value()
    neurons = values[:-1][: values[-1]]
    if len(neurons) and neurons.view(np.uint32).max() >= len(values) - 1:
        raise IndexError(f"{event.space.group.name!r} has events of neurons that it lacks.")
    return neurons


def chosen_elements(op: MonitorStates) -> np.ndarray:
    chosen = np.array(compat.chosen_elements(op.monitor), np.int32)
    if len(chosen) and chosen.view(np.uint32).max() >= len(op.monitor.source):
        raise IndexError(f"{op.monitor.name!r} records elements that do not exist.")
    return chosen


def aligned_zeros(n: int, dtype: type) -> np.ndarray:
    """Zeros that start on a cache line."""
    block: np.ndarray = np.zeros(n + 64, dtype)
    skip = -block.ctypes.data % 64 // block.itemsize
    return block[skip : skip + n]
