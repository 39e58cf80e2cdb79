"""The public way to run a Brian2 network over many trials."""

# ruff: noqa: E402
from __future__ import annotations

import copy
import sys
import threading
import warnings
import weakref
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from numbers import Number
from types import CodeType, FrameType
from typing import Any

from .startup import import_brian2

import_brian2()

import brian2 as b2
import numpy as np
from brian2.devices.device import RuntimeDevice
from numpy.typing import ArrayLike

from . import options
from .analysis import fingerprint, whole
from .compiled import Compiled
from .job import BRIAN2_LOCK, Job, Setup
from .outputs import n_samples, output_bytes, require_memory
from .plain import run_plain, runtime_mode
from .plan import Unsupported
from .record import SpikeRecord, as_edges, as_spikes

_told: set[str] = set()


class PlainBrian2Warning(UserWarning):
    """A network runs on plain Brian2, which gives the same results far more slowly."""


class Simulator:
    """Runs a Brian2 network over many trials, as one compiled loop where it can.

    Every trial starts from the network's present state and time. The network is left as it was,
    apart from the variables in `carry`.

    Parameters
    ----------
    network : brian2.Network
    source : brian2.SpikeGeneratorGroup
        The group in `network` that emits each trial's input, in place of its own spikes.
    record : brian2 group or subgroup
        The neurons whose spikes are returned.
    carry : sequence of (group, variable name)
        Variables that pass from each trial to the next, and are written back when a run ends.
    states : dict, optional
        Variables of `record` to keep in every step, each with the neurons to keep it for (or
        True for all), such as ``{"v": [0, 5]}``. They come back in `SpikeRecord.states`.
    namespace : dict, optional
        Constants that the groups' own namespaces lack. By default, the caller's variables.
    compile : bool
        False runs the trials on plain Brian2.

    Attributes
    ----------
    compiled : bool
        Whether trials run in compiled code.
    reason : str or None
        Why not, if they don't.
    """

    def __init__(
        self,
        network: b2.Network,
        source: b2.SpikeGeneratorGroup,
        record: Any,
        carry: Iterable[tuple[Any, str]] = (),
        *,
        states: Mapping[str, Any] | None = None,
        namespace: Mapping[str, Any] | None = None,
        compile: bool = True,
    ) -> None:
        if not isinstance(network, b2.Network):
            raise TypeError(f"network must be a brian2.Network, got {type(network).__name__}.")
        if not isinstance(source, b2.SpikeGeneratorGroup):
            raise TypeError(f"source must be a SpikeGeneratorGroup, got {type(source).__name__}.")
        if "spike" not in getattr(record, "events", ()):
            raise TypeError(f"record must be a group with a threshold, got {record!r}.")
        if not isinstance(source.variables["i"].device, RuntimeDevice):
            raise ValueError("Make the network on Brian2's runtime device, not a standalone one.")
        self._home: CodeType | None = None
        self._locals: dict[str, Any] = {}
        if namespace is None:
            caller = sys._getframe(1)
            self._home, namespace = caller.f_code, ChainMap(self._locals, caller.f_globals)
            self._look_around(caller)
        carry = list(carry)
        carried = list(dict.fromkeys(map(options.carried_variable, carry)))
        self._members = [source, record, *(group for group, _ in carry)]
        with runtime_mode():
            probes = [
                options.probe(record, name, chosen) for name, chosen in (states or {}).items()
            ]
        self._setup = Setup(network, source, record, carried, probes, namespace)
        self._compile = compile
        self._kernels: Compiled | None = None
        self._fingerprint: list[Any] | None = None
        self._learning = threading.Lock() if carried else nullcontext()
        self.reason: str | None = None
        self._update()

    @property
    def compiled(self) -> bool:
        return self.reason is None

    @property
    def carried(self) -> list[Any]:
        """The Brian2 variables that `carry` named."""
        return list(self._setup.carried)

    @property
    def noisy(self) -> bool:
        """Whether compiled trials draw random numbers, which differ from Brian2's."""
        kernels = self._update()
        return kernels is not None and kernels.noisy

    def on_brian2(self) -> Simulator:
        """A simulator of the same network that runs it on plain Brian2."""
        twin = copy.copy(self)
        twin._compile, twin._fingerprint = False, None
        twin._update()
        return twin

    def run(
        self,
        spikes: ArrayLike,
        n_jobs: int | None = 1,
        seed: ArrayLike | None = None,
        bins: ArrayLike | None = None,
        progress: bool | Callable[[float], None] | None = None,
    ) -> SpikeRecord:
        """Present trials and return the spikes of `record`.

        Parameters
        ----------
        spikes : array of bool, shape (n_trials, n_inputs, n_steps)
            What `source` emits in each of its steps.
        n_jobs : int or None
            Threads, counted as in joblib. Results don't depend on it. With `carry`, trials run
            in order on one thread.
        seed : int, or one int for each trial, optional
            For noise. With a seed for each trial, its noise doesn't depend on its place.
        bins : int or array of int, optional
            Keep only spike counts, in these bins (see `SpikeRecord.binned`).
        progress : bool or callable, optional
            By default a run that takes over three seconds shows a bar, which False hides. A
            function is called with the number of trials done instead.
        """
        setup = self._setup
        spikes = as_spikes(spikes)
        n_trials, n_inputs, n_steps = spikes.shape
        if n_inputs != len(setup.source) or not n_steps or not n_trials:
            raise ValueError(
                f"spikes must have shape (n_trials, {len(setup.source)}, n_steps) for this source, "
                f"with at least one trial and step, got {spikes.shape}."
            )
        n_threads = min(options.count_threads(n_jobs), 1 if setup.carried else n_trials)
        with self._learning, options.reporter(progress, n_trials) as report:
            with BRIAN2_LOCK:
                self._look_around(sys._getframe(1))
                kernels = self._update()
                length = n_samples(setup, setup.record.clock, n_steps)
                edges = None if bins is None else as_edges(bins, length)
                n_bytes = output_bytes(setup, spikes.shape, edges)
            require_memory(n_bytes + (0 if spikes.flags.c_contiguous else spikes.size))
            seeds = options.trial_seeds(seed, n_trials)
            job = Job(np.ascontiguousarray(spikes), seeds, edges, n_threads, n_bytes, report)
            try:
                if kernels:
                    return kernels.run(job)
            except Unsupported as reason:
                _tell_once(str(reason))
            return run_plain(setup, job)

    def _look_around(self, caller: FrameType) -> None:
        """Note the local constants of the function that made this simulator."""
        if caller.f_code is self._home and caller.f_locals is not caller.f_globals:
            self._locals.update({k: x for k, x in caller.f_locals.items() if _is_constant(x)})

    def _update(self) -> Compiled | None:
        """Analyse and compile the network, unless its structure is as it last was."""
        with BRIAN2_LOCK:
            objects = self._setup.objects()
            marks = fingerprint(objects)
            if marks == self._fingerprint and (not self._kernels or self._kernels.is_current()):
                return self._kernels
            self._check_members(objects)
            _mark_as_used(objects)
            self._kernels, self._fingerprint = None, None
            self.reason = "compile=False was asked for"
            try:
                if self._compile:
                    self._kernels, self.reason = Compiled(self._setup, objects), None
            except (Unsupported, RecursionError) as error:
                reason = error if isinstance(error, Unsupported) else "an expression is too long"
                self.reason = str(reason)
                _tell_once(self.reason)
            self._fingerprint = marks
            return self._kernels

    def _check_members(self, objects: list[Any]) -> None:
        present = {obj.id for obj in objects}
        for group in self._members:
            if whole(group).id not in present:
                raise ValueError(f"{group.name!r} is not in the network: add it first.")
        names = [obj.name for obj in objects]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"Objects in a network need their own names, got {repeated} twice.")
        self._setup.network.check_dependencies()


def _tell_once(reason: str) -> None:
    if reason not in _told:
        _told.add(reason)
        message = f"This network runs on plain Brian2, which is slower: {reason}."
        warnings.warn(message, PlainBrian2Warning, stacklevel=4)


def _mark_as_used(objects: list[Any]) -> None:
    """Brian2 warns when it deletes an object that never ran, unless that has a `group`."""
    for obj in objects:
        if "group" not in getattr(obj, "variables", ()):
            vars(obj).setdefault("group", weakref.proxy(obj))


def _is_constant(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 0
    return isinstance(value, Number | np.generic | b2.Function) or (
        callable(value) and hasattr(value, "_return_unit")
    )
