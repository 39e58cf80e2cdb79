"""The public way to run a Brian2 network over many trials."""

# ruff: noqa: E402
from __future__ import annotations

import sys
import threading
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from numbers import Number
from types import CodeType, FrameType
from typing import Any

from .startup import import_brian2

import_brian2()

import brian2 as b2
import numpy as np
from brian2.devices.device import RuntimeDevice
from numpy.typing import ArrayLike

from . import brian2_compat as compat
from . import options, pickling
from .analysis import fingerprint
from .compiled import Model
from .errors import Unsupported, tell_once
from .job import Job, Setup, as_job
from .locks import BRIAN2_LOCK
from .memory import require_memory
from .outputs import output_bytes
from .parameters import _constants, applied, used_names, with_unit
from .plain import run_plain, runtime_mode
from .record import SpikeRecord, label
from .state import TracesDiffer
from .symbols import whole
from .trials import CompiledJob, read_model


class Simulator:
    """Runs a Brian2 network over many trials, as one compiled loop where it can.

    Every trial starts from the network's present state and time. The network is left as it was,
    apart from the variables in `carry`.

    Parameters
    ----------
    network : brian2.Network
    source : brian2.SpikeGeneratorGroup, optional
        The group in `network` that emits each trial's input, in place of its own spikes.
    record : brian2 group or subgroup, optional
        The neurons whose spikes are returned. By default the network's `NeuronGroup`, if it has
        just one.
    carry : sequence of (group, variable name)
        Variables that pass from each trial to the next, and are written back when a run ends.
    states : dict, optional
        Variables of `record` to keep in every step, each with the neurons to keep it for (or
        True for all), such as ``{"v": [0, 5]}``. They come back in `SpikeRecord.states`.
    final : sequence of (group, variable name)
        Variables whose values at the end of each trial come back in `SpikeRecord.final`.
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

    Notes
    -----
    A simulator pickles together with a copy of its network, so joblib and Dask can send it away.
    """

    def __init__(
        self,
        network: b2.Network,
        source: b2.SpikeGeneratorGroup | None = None,
        record: Any = None,
        carry: Iterable[tuple[Any, str]] = (),
        *,
        states: Mapping[str, Any] | None = None,
        final: Iterable[tuple[Any, str]] = (),
        namespace: Mapping[str, Any] | None = None,
        compile: bool = True,
    ) -> None:
        record = _check_groups(network, source, record, bool(states))
        self._home: CodeType | None = None
        self._locals: dict[str, Any] = {}
        if namespace is None:
            caller = sys._getframe(1)
            self._home, namespace = caller.f_code, ChainMap(self._locals, caller.f_globals)
            self._look_around(caller)
        carry, final = list(carry), list(final)
        carried = list(dict.fromkeys(options.named_variable(pair, "carry") for pair in carry))
        kept = [options.named_variable(pair, "final") for pair in final]
        by_label = {label(pair): (pair[0], x) for pair, x in zip(final, kept, strict=True)}
        groups = [source, record, *(group for group, _ in carry + final)]
        self._members = [group for group in groups if group is not None]
        with runtime_mode():
            probes = [
                options.probe(record, name, chosen) for name, chosen in (states or {}).items()
            ]
        self._setup = Setup(network, source, record, carried, by_label, probes, namespace)
        self._compile = compile
        self._forget()
        self._update(namespace)

    def _forget(self) -> None:
        self._model: Model | None = None
        self._fingerprint: list[Any] | None = None
        self._learning = threading.Lock() if self._setup.carried else nullcontext()
        self.reason: str | None = None

    @property
    def compiled(self) -> bool:
        return self.reason is None

    @property
    def carried(self) -> list[Any]:
        """The Brian2 variables that `carry` named."""
        return list(self._setup.carried)

    @property
    def constants(self) -> dict[str, Any]:
        """The present value of each constant that `run` can vary by its name."""
        with BRIAN2_LOCK:
            return _constants(self._setup.objects(), self._setup.namespace)

    @property
    def noisy(self) -> bool:
        """Whether compiled trials draw random numbers, which differ from Brian2's."""
        with BRIAN2_LOCK:
            model = self._update(self._setup.namespace)
            return model is not None and model.kernel().program.is_random

    def on_brian2(self) -> Simulator:
        """A simulator of the same network that runs it on plain Brian2."""
        twin = object.__new__(Simulator)
        vars(twin).update(vars(self), _compile=False, _model=None, _fingerprint=None)
        twin._update(self._setup.namespace)
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        with BRIAN2_LOCK:
            used = used_names(self._setup.objects())
            namespace = {x: self._setup.namespace[x] for x in used if x in self._setup.namespace}
            setup = replace(
                self._setup, namespace={k: x for k, x in namespace.items() if _is_constant(x)}
            )
            return _unpickle, (pickling.dumps((setup, self._members, self._compile)),)

    def run(
        self,
        spikes: ArrayLike | None = None,
        n_jobs: int | None = 1,
        seed: ArrayLike | None = None,
        bins: ArrayLike | None = None,
        progress: bool | Callable[[float], None] | None = None,
        *,
        duration: Any = None,
        parameters: Mapping[Any, Any] | None = None,
        n_trials: int | None = None,
    ) -> SpikeRecord:
        """Run trials and return the spikes of `record`.

        Parameters
        ----------
        spikes : array of bool, shape (n_trials, n_inputs, n_steps), optional
            What `source` emits in each of its steps. One trial serves all those of a sweep.
        n_jobs : int or None
            Threads, counted as in joblib. Results don't depend on it. Trials share them out or,
            if there is one trial or they must run in order, the neurons of a large network do.
        seed : int, or one int for each trial, optional
            For noise. With a seed for each trial, its noise doesn't depend on its place.
        bins : int or array of int, optional
            Keep only spike counts, in these bins (see `SpikeRecord.binned`).
        progress : bool or callable, optional
            By default a run that takes over three seconds shows a bar, which False hides. A
            function is called with the number of trials done instead.
        duration : Quantity, optional
            The length of a trial, where there is no `source`.
        parameters : dict, optional
            What differs between trials. A key is the name of a constant, or a pair (group, name)
            for a variable or for one group's constant. A value has a number for each trial, or for
            a variable a row, with its unit. They come back in `SpikeRecord.parameters`. Groups
            don't pickle, so for another process write a pair as ``f"{group.name}.{name}"``.
        n_trials : int, optional
            The number of trials, if neither `spikes`, `parameters` nor `seed` tells it.

        Returns
        -------
        SpikeRecord
        """
        with BRIAN2_LOCK:
            setup = self._setup.as_it_is_now()
            self._look_around(sys._getframe(1))
            job = as_job(setup, spikes, duration, parameters, n_trials, seed, bins)
        require_memory(output_bytes(setup, job))
        with self._learning, options.reporter(progress, job.n_trials) as report:
            job = replace(job, n_threads=options.count_threads(n_jobs), report=report)
            record = self._run(setup, job)
        for each in job.parameters:
            record.parameters[each.label] = with_unit(each.values.copy(), each.dimensions)
        return record

    def _run(self, setup: Setup, job: Job) -> SpikeRecord:
        if job.n_trials > 1 and any(each.is_delay for each in job.parameters):
            # Delays decide how synapses are laid out, so such trials share nothing.
            trials = map(job.only, range(job.n_trials))
            return SpikeRecord.concatenate(self._run(setup, trial) for trial in trials)
        # Whether a constant is an integer is part of the model, as delays are.
        structural = [each for each in job.parameters if each.variable is None or each.is_delay]
        while True:
            try:
                with BRIAN2_LOCK, applied(structural, 0, setup.objects(), setup.namespace) as names:
                    model = self._update(names, setup.objects())
                    compiled = model and CompiledJob(model, setup, job, names)
                return compiled.run() if compiled else run_plain(setup, job)
            except TracesDiffer as error:
                assert model is not None
                model.unshared |= error.args[0]
            except Unsupported as reason:
                tell_once(str(reason), stacklevel=3)
                return run_plain(setup, job)

    def _look_around(self, caller: FrameType) -> None:
        """Note the local constants of the function that made this simulator."""
        if caller.f_code is self._home and caller.f_locals is not caller.f_globals:
            self._locals.update({k: x for k, x in caller.f_locals.items() if _is_constant(x)})

    def _update(self, namespace: Mapping[str, Any], objects: Any = None) -> Model | None:
        """Analyse and compile the network, unless its structure is as it last was."""
        with BRIAN2_LOCK:
            objects = objects or self._setup.objects()
            if self._model and self._model.is_current(objects, namespace):
                return self._model
            if not self._model and fingerprint(objects) == self._fingerprint:
                return None
            self._check_members(objects)
            compat.mark_as_used(objects)
            self._model, self._fingerprint = None, None
            self.reason = "compile=False was asked for"
            try:
                if self._compile:
                    with runtime_mode():
                        model = read_model(self._setup, objects, namespace)
                    model.kernel()
                    self._model, self.reason = model, None
            except Unsupported as reason:
                self.reason = str(reason)
                tell_once(self.reason, stacklevel=3)
            self._fingerprint = fingerprint(objects)
            return self._model

    def _check_members(self, objects: list[Any]) -> None:
        present = {obj.id for obj in objects}
        for group in self._members:
            if whole(group).id not in present:
                raise ValueError(f"{group.name!r} is not in the network: add it first.")
        names = [obj.name for obj in objects]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"Objects in a network need their own names, got {repeated} twice.")
        self._setup.network.check_dependencies()


def _unpickle(data: bytes) -> Simulator:
    simulator = object.__new__(Simulator)
    with BRIAN2_LOCK:
        simulator._setup, simulator._members, simulator._compile = pickling.loads(data)
    simulator._home, simulator._locals = None, {}
    simulator._forget()
    simulator._update(simulator._setup.namespace)
    return simulator


def _check_groups(network: Any, source: Any, record: Any, needs_record: bool) -> Any:
    """The group to record."""
    if not isinstance(network, b2.Network):
        raise TypeError(f"network must be a brian2.Network, got {type(network).__name__}.")
    if not network.objects:
        raise ValueError("The network is empty. For all objects in sight, pass Network(collect()).")
    if not isinstance(source, b2.SpikeGeneratorGroup | None):
        raise TypeError(
            f"source must be a SpikeGeneratorGroup, got {type(source).__name__}. "
            "Name the group whose spikes you want with record=."
        )
    groups = [obj for obj in network if isinstance(obj, b2.NeuronGroup)]
    if record is None and len(groups) == 1:
        record = groups[0]
    if (record is not None or needs_record) and not isinstance(record, b2.SpikeSource):
        raise TypeError(
            f"record must be a group of neurons, with a threshold or without, got {record!r}."
        )
    clocks = (obj.clock.variables["t"] for obj in network)
    if not all(isinstance(time.device, RuntimeDevice) for time in clocks):
        raise ValueError("Make the network on Brian2's runtime device, not a standalone one.")
    return record


def _is_constant(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 0
    return isinstance(value, Number | np.generic | b2.Function) or compat.has_units(value)
