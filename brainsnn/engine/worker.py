"""Start trials from one state, with each trial's input, seed and parameters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .job import Job
from .locks import BRIAN2_LOCK
from .parameters import Parameter
from .plan import Array, EmitSpikes
from .queues import under_way
from .state import State, aligned_zeros
from .support import Table, call


class Start:
    """The `state` from which one kernel starts every trial, at the step `first`.

    `varying` has the parameters for each of the kernel's arrays and constants that they set.
    """

    def __init__(self, state: State, first: int, varying: Mapping[Any, list[Parameter]]) -> None:
        self.state, self.first, plan = state, first, state.plan
        known = {*state.data, *state.kernel.program.constants}
        self.varying = {target: each for target, each in varying.items() if target in known}
        changing = [*plan.ops, *plan.finish, *(plan.setup if self.varying else ())]
        changed = set(self.varying).union(*(op.writes() for op in changing))
        # The arrays of which each thread needs its own copy.
        self.own = [array for array in state.data if array in changed and array not in plan.carried]

    def load(self, namespace: Mapping[str, Any]) -> None:
        """Take everything from Brian2."""
        state = self.state
        state.load_all(namespace)
        self.transit = {way: under_way(state.wirings[way.synapses], way) for way in state.queues}
        self.present = {
            target: np.zeros(1) if each[0].variable is None else each[0].variable.get_value().copy()
            for target, each in self.varying.items()
        }
        state.go_to(self.first)
        state.bind()
        if not self.varying:
            state.set_up()


class Worker:
    """One thread's state for the trials of a job."""

    def __init__(self, start: Start, job: Job) -> None:
        self.start, self.job = start, job
        # The only trial of a job may use up the start.
        self.state = state = start.state if job.n_trials == 1 else start.state.twin(start.own)
        for op in state.plan.each(EmitSpikes):
            if op.generator is None and job.spikes is not None:
                _, n_inputs, n_steps = job.spikes.shape
                self._stride = -(-n_inputs * state.n_lanes // 64)
                self._words = aligned_zeros(self._stride * n_steps, np.uint64)
                state.input = Table(-(-start.first // op.period), self._stride, self._words)
        with BRIAN2_LOCK:
            state.bind()

    def begin(self, trials: slice) -> None:
        """Go back to the start, for one trial or for a batch."""
        state, start = self.state, self.start
        for array in start.own if state is not start.state else ():
            np.copyto(state.data[array], start.state.data[array])
        for event, lists in start.state.spikes.items():
            state.spikes[event].restart(lists.neurons, lists.cursor)
        for way, transit in start.transit.items():
            state.queues[way].fill(transit)
        state.seeds[: trials.stop - trials.start] = self.job.seeds[trials]
        state.go_to(start.first)
        if start.varying:
            self._vary(trials)
            state.set_up()
        if state.input and self.job.spikes is not None:
            spikes, support = np.ascontiguousarray(self.job.spikes[trials]), state.kernel.support
            if state.n_lanes > 1:
                call(support.pack_batch, spikes, *spikes.shape, self._words, self._stride)
            else:
                call(support.pack_trial, spikes, *spikes.shape[1:], self._words, self._stride)

    def _vary(self, trials: slice) -> None:
        state = self.state
        for target, parameters in self.start.varying.items():
            rows = self.start.present[target]
            for parameter in parameters:
                rows = parameter.rows(trials, rows)
            if not isinstance(target, Array):
                state.constants[state.kernel.program.constants[target]] = rows[0, 0]
            elif state.n_lanes == 1:
                state.put(target, rows[0])
            else:
                # Lanes that are left over repeat the last trial.
                state.put(target, rows[np.arange(state.n_lanes).clip(max=len(rows) - 1)].T)

    def last_values(self, array: Array, trials: slice) -> np.ndarray:
        """(n_trials, n_elements), or one row for all trials."""
        n = 1 if array.space is None else len(array.space.group)
        if array in self.state.plan.in_lanes:
            self.state.get(array, values := np.empty((n, self.state.n_lanes)))
            return values.T[: trials.stop - trials.start]
        self.state.get(array, row := np.empty(n))
        return row[None]
