"""Copy a network's present state into the arguments of a kernel, and learned values back."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import expr as ex
from .codegen import Program
from .job import Job, Setup, count_ticks
from .plan import Array, Deliver, Emit, Space, Unsupported, unfused
from .wiring import Wiring, capacity

Arguments = dict[tuple[Any, str], Any]


class Binding:
    """What one program needs from the Brian2 objects. The wiring is kept between runs."""

    def __init__(self, program: Program, setup: Setup, index_dtype: np.dtype) -> None:
        self.program, self.setup, self.index_dtype = program, setup, index_dtype
        plan = program.plan
        self.ops = list(unfused([*plan.setup, *plan.ops]))
        self.arrays, self.spaces = plan.arrays(), plan.spaces()
        self._wirings: dict[Space, Wiring] = {}
        self._padded = {op.pathway for op in plan.each(Deliver) if op.may_pad}
        self._places = [
            (op, x) for op in self.ops for x in dict.fromkeys([*op.loads(), *op.stores])
        ]
        indexing = {x.index.value for _, x in self._places if x.index.op == "load"}
        if indexing & plan.written():
            raise Unsupported("a variable that indexes another one changes during the run")

    def wiring(self, space: Space) -> Wiring:
        return self._wirings[space]

    def refresh(self) -> None:
        """Lay out the synapses again if they have changed."""
        for space in self.spaces:
            if space.ends and not (space in self._wirings and self._wirings[space].is_current()):
                self._wirings[space] = Wiring(
                    space, self._padded, self.program.batch, self.index_dtype
                )

    def state_bytes(self, n_copies: int) -> int:
        """The size of the network's copy, and of `n_copies` of what a trial changes."""
        sizes = {
            array: self._length(array) * (1 / 8 if array.boolean else 8) for array in self.arrays
        }
        restored = sum(sizes[array] for array in self.program.restored)
        return int(sum(sizes.values()) + restored * n_copies)

    def _length(self, array: Array) -> int:
        if array.space is None:
            return array.variable.get_value().size
        return self._wirings[array.space].n_slots if array.synaptic else len(array.space.group)

    def arguments(self, job: Job) -> Arguments:
        """All but the outputs. Only `job.spikes` is shared with the caller."""
        n_input_steps = job.spikes.shape[2]
        start, duration = self.setup.network.t_, n_input_steps * self.setup.source.clock.dt_
        first, n_steps = self._steps(start, duration, n_input_steps)
        found: Arguments = {
            (None, "first_step"): first,
            (None, "n_steps"): n_steps,
            (None, "input"): job.spikes,
            (None, "input_steps"): n_input_steps,
            (None, "seeds"): job.seeds,
            (None, "constants"): np.array([float(read()) for read in self.program.constants]),
        }
        for space in self.spaces:
            if space.ends:
                found |= self._wirings[space].present_arguments()
            else:
                found[space, "n"] = found[space, "n_slots"] = len(space.group)
        for array in self.arrays:
            found[array, "data"] = data = self._copy(array)
            found[array, "size"] = len(data)
        for op in self.ops:
            found[op, "period"] = op.period
            if isinstance(op, Emit) and op.generator is not None:
                ticks = count_ticks(op.generator.clock, start, duration)
                found[op, "starts"], found[op, "chosen"] = _generated(op.generator, *ticks)
        for op, place in self._places:
            self._check_bounds(op, place)
        return found

    def _steps(self, start: float, duration: float, n_input_steps: int) -> tuple[int, int]:
        """A trial's first step and length. Brian2 rounds each clock's by that clock's own dt."""
        clocks = self.program.plan.clocks
        first, n_steps = count_ticks(clocks[1], start, duration)
        agree = count_ticks(self.setup.source.clock, start, duration)[1] == n_input_steps
        for period, clock in clocks.items():
            begin, end = -(-first // period), -(-(first + n_steps) // period)
            agree &= count_ticks(clock, start, duration) == (begin, end - begin)
        if not agree:
            raise Unsupported("its clocks round the start or the end of a trial differently")
        return first, n_steps

    def _copy(self, array: Array) -> np.ndarray:
        n = self._length(array)
        data = _aligned_zeros(capacity(n), bool if array.boolean else np.float64)
        if array.variable is not None and n:
            values = array.variable.get_value()
            if array.space is not None and array.synaptic:
                data[self._wirings[array.space].slots] = values
            else:
                # Spare elements are computed too, and should be as quick as real ones.
                data[:n], data[n:] = values, values[-1]
        return np.packbits(data, bitorder="little") if array.boolean else data

    def _check_bounds(self, op: Any, place: ex.Node) -> None:
        """Linked variables and subgroups can index one array by another."""
        array, index = place.value, place.index
        if index.op == "load":
            indices = index.value.variable.get_value()
            lowest, needed = indices.min(initial=0), indices.max(initial=0) + 1
        elif index is ex.SHARED:
            lowest, needed = 0, 1
        else:
            space = _indexed_space(op, index)
            lowest, needed = 0, 0 if array.space is space else len(space.group)
        if lowest < 0 or (needed and needed > self._length(array)):
            raise IndexError(f"An index into {array.variable.name!r} lies outside it.")

    def write_back(self, arguments: Arguments) -> None:
        for array in self.program.plan.carried:
            data = arguments[array, "data"]
            values = np.unpackbits(data, bitorder="little") if array.boolean else data
            if array.space is not None and array.synaptic:
                values = values[self._wirings[array.space].slots]
            else:
                values = values[: self._length(array)]
            array.variable.set_value(values)


def _indexed_space(op: Any, index: ex.Node) -> Space:
    space = op.pathway.synapses if hasattr(op, "pathway") else op.space
    return space if index is ex.OWN else space.ends[index is ex.POST]


def _aligned_zeros(n: int, dtype: type) -> np.ndarray:
    """Zeros that start on a cache line."""
    block: np.ndarray = np.zeros(n + 64, dtype)
    skip = -block.ctypes.data % 64 // block.itemsize
    return block[skip : skip + n]


def _generated(generator: Any, first: int, n_steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each step starts among a generator's spikes in one trial, and their neurons."""
    dt = generator.clock.dt_
    neurons = generator.variables["neuron_index"].get_value()
    steps = ((generator.variables["spike_time"].get_value() + 1e-3 * dt) / dt).astype(np.int64)
    if np.any((neurons < 0) | (neurons >= len(generator))):
        raise IndexError(f"{generator.name!r} has spikes of neurons that do not exist.")
    if len(np.unique(steps * len(generator) + neurons)) < len(steps):
        raise ValueError(f"A neuron of {generator.name!r} spikes twice in one step.")
    order, wanted = np.argsort(steps, kind="stable"), np.arange(first, first + n_steps)
    period = generator.variables["period"].get_value().item() / dt
    if 0 < period < 2**31:
        if abs(period - round(period)) > 1e-9 or period < 1:
            raise ValueError(f"The period of {generator.name!r} is no multiple of its dt.")
        wanted %= round(period)
    begin, end = (np.searchsorted(steps[order], wanted, side) for side in ("left", "right"))
    starts = np.concatenate([[0], (end - begin).cumsum()])
    picked = np.arange(starts[-1]) + np.repeat(begin - starts[:-1], end - begin)
    return starts.astype(np.int32), neurons[order][picked].astype(np.int32)
