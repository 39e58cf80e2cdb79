"""What the compiled and the plain way of running trials are asked to do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import brian2 as b2
import numpy as np

from .brian2_compat import count_ticks, sorted_objects
from .options import trial_seeds
from .parameters import Parameter, as_parameters
from .record import as_edges, as_spikes


@dataclass
class Setup:
    """A network with its input and what to keep.

    `probes` are state monitors outside it, and `final` has (group, variable) by label.
    """

    network: Any
    source: Any
    record: Any
    carried: list[Any]
    final: dict[str, tuple[Any, Any]]
    probes: list[Any]
    namespace: Mapping[str, Any]
    in_order: list[Any] | None = None

    def objects(self) -> list[Any]:
        """Everything that runs, in order."""
        return self.in_order or sorted_objects(self.network, self.probes)

    def as_it_is_now(self) -> Setup:
        """For one run, which need sort the objects only once."""
        return replace(self, in_order=self.objects())

    @property
    def spiking(self) -> Any:
        """The recorded group, if it has spikes."""
        return self.record if "spike" in getattr(self.record, "events", ()) else None

    @property
    def clock(self) -> Any:
        """The clock by which the record counts steps."""
        if self.record is not None:
            return self.record.clock
        return min((x.clock for x in self.objects()), key=lambda x: getattr(x, "dt_", np.inf))

    def n_samples(self, clock: Any, duration: float) -> int:
        """The steps that a clock takes in one trial."""
        return count_ticks(clock, self.network.t_, duration)[1]


@dataclass
class Job:
    """Trials of `duration` seconds, one for each of `seeds`.

    `spikes` is boolean (n_trials, n_inputs, n_steps), if there is a source.
    """

    duration: float
    seeds: np.ndarray
    spikes: np.ndarray | None
    parameters: list[Parameter]
    edges: np.ndarray | None
    n_threads: int = 1
    # Called now and then with the number of trials done, which may be fractional.
    report: Callable[[float], None] = lambda done: None

    @property
    def n_trials(self) -> int:
        return len(self.seeds)

    def only(self, trial: int) -> Job:
        one = slice(trial, trial + 1)
        return replace(
            self,
            seeds=self.seeds[one],
            spikes=None if self.spikes is None else self.spikes[one],
            parameters=[replace(each, values=each.values[one]) for each in self.parameters],
            report=lambda done: self.report(trial + done),
        )


def as_job(
    setup: Setup, spikes: Any, duration: Any, parameters: Any, n_trials: Any, seed: Any, bins: Any
) -> Job:
    """Check the options of `Simulator.run`."""
    spikes, seconds = _as_input(setup, spikes, duration)
    varied = as_parameters(
        {} if parameters is None else parameters, setup.objects(), setup.namespace
    )
    for each in varied:
        if each.variable in setup.carried:
            raise ValueError(f"{each.label!r} cannot be both carried and set for each trial.")
    lengths = {repr(each.label): len(each.values) for each in varied}
    if spikes is not None:
        lengths["spikes"] = len(spikes)
    if n_trials is None:
        n_trials = max(lengths.values(), default=np.size(seed))
    if not isinstance(n_trials, Integral) or n_trials < 1:
        raise ValueError(f"n_trials must be a whole number from 1 on, got {n_trials!r}.")
    if any(length not in (1, n_trials) for length in lengths.values()):
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ValueError(f"Each of {n_trials} trials needs a value, but {found}.")

    def for_each_trial(values: np.ndarray) -> np.ndarray:
        return np.broadcast_to(values, (int(n_trials), *values.shape[1:]))

    if not setup.n_samples(setup.clock, seconds):
        raise ValueError(f"A trial of {seconds * b2.second} has no step of the recorded group.")
    return Job(
        seconds,
        trial_seeds(seed, int(n_trials)),
        None if spikes is None else for_each_trial(spikes),
        [replace(each, values=for_each_trial(each.values)) for each in varied],
        None if bins is None else as_edges(bins, setup.n_samples(setup.clock, seconds)),
    )


def _as_input(setup: Setup, spikes: Any, duration: Any) -> tuple[np.ndarray | None, float]:
    """The checked spikes, and the length of a trial in seconds."""
    if duration is not None:
        if not b2.have_same_dimensions(duration, b2.second):
            raise b2.DimensionMismatchError(
                f"duration must be a time, such as 5 * ms, got {duration!r}"
            )
        if np.ndim(duration) or not 0 < float(duration) < np.inf:
            raise ValueError(f"duration must be one time above zero, got {duration!r}.")
    if setup.source is None:
        if spikes is not None or duration is None:
            raise ValueError("A simulator without a source takes duration=, and no spikes.")
        return None, float(duration)
    if spikes is None:
        raise ValueError(
            f"Give the spikes of {setup.source.name!r}, or make the simulator without a source."
        )
    spikes = as_spikes(spikes)
    n_trials, n_inputs, n_steps = spikes.shape
    if n_inputs != len(setup.source) or not n_steps or not n_trials:
        raise ValueError(
            f"spikes must have shape (n_trials, {len(setup.source)}, n_steps) for this source, "
            f"with at least one trial and step, got {spikes.shape}."
        )
    clock = setup.source.clock
    if duration is not None and setup.n_samples(clock, float(duration)) != n_steps:
        raise ValueError(f"duration is {duration}, but spikes has {n_steps} steps of {clock.dt}.")
    return spikes, n_steps * clock.dt_
