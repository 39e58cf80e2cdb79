"""What the compiled and the plain way of running are asked to do."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from brian2.stateupdaters.GSL import GSLStateUpdater

# Brian2 keeps global state, so one thread at a time may read or run its objects.
BRIAN2_LOCK = threading.RLock()


@dataclass
class Setup:
    """A network with its input and what to keep. `probes` are state monitors outside it."""

    network: Any
    source: Any
    record: Any
    carried: list[Any]
    probes: list[Any]
    namespace: Mapping[str, Any]

    def objects(self) -> list[Any]:
        """Everything that runs, in order."""
        network = self.network
        joined = SimpleNamespace(
            objects=[*network.objects, *self.probes], schedule=network.schedule
        )
        return type(network).sorted_objects.fget(joined)


@dataclass
class Job:
    """Trials to run: `spikes` is C-ordered boolean (n_trials, n_inputs, n_steps)."""

    spikes: np.ndarray
    seeds: np.ndarray
    edges: np.ndarray | None
    n_threads: int
    # The size of the results, not counting spikes.
    n_bytes: int
    # Called now and then with the number of trials done, which may be fractional.
    report: Callable[[float], None]


def count_ticks(clock: Any, start: float, duration: float) -> tuple[int, int]:
    """The first step that a clock takes from `start`, and how many it takes in `duration`."""
    first = int(clock._calc_timestep(start))
    return first, int(clock._calc_timestep(start + duration)) - first


def uses_gsl(obj: Any) -> bool:
    """GSL's integrators are not statements, and exist only for Brian2's compiled targets."""
    method = vars(obj).get("method_choice")
    return isinstance(method, GSLStateUpdater) or str(method).lower().startswith("gsl")
