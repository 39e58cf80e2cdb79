"""Watch single neurons of any Brian2 network: what reaches them, their potential and spikes."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import brian2 as b2
import numpy as np
import pandas as pd
from brian2.synapses.synapses import SynapticPathway
from brian2.units.allunits import all_units

from .. import engine
from ..engine import SpikeRecord

_ARITHMETIC = (ast.Name, ast.Constant, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.Load)
_UNITS = {unit.name: unit for unit in all_units} | vars(b2.units.stdunits)
_MOST_SIGNALS = 4
_N_SEEDS = 20


@dataclass(frozen=True, eq=False)
class NeuronTrace:
    """One neuron in one trial. Times are in seconds.

    Attributes
    ----------
    neuron : int
    title, variable : str
        What the neuron is, and the name of its potential.
    times, potential, threshold : arrays of shape (n_steps,)
        As the threshold test meets them. ``threshold`` is None if it is no plain expression.
    spikes : ndarray
    signals : dict
        What drives it, each evenly spread over the trial.
    synapses : DataFrame
        Its incoming ones: the ``group`` that they belong to, ``sender``, ``weight`` (NaN if they
        have no ``w``) and ``arrivals``.
    record : SpikeRecord
        Of its whole group.
    """

    neuron: int
    title: str
    variable: str
    times: np.ndarray
    potential: Any
    threshold: Any
    spikes: np.ndarray
    signals: Mapping[str, Any]
    synapses: pd.DataFrame
    record: SpikeRecord


class Probe:
    """Reruns one trial of a network, which it leaves as it was.

    Parameters
    ----------
    network : brian2.Network
    group : brian2.NeuronGroup, optional
        By default the largest that has a threshold.
    duration : Quantity, optional
        The length of a trial. Trials then differ only in their noise.
    source, spikes : brian2.SpikeGeneratorGroup and array (n_trials, n_inputs, n_steps), optional
        In place of ``duration``, the input of each trial.
    namespace : dict, optional
        Constants that the groups' own namespaces lack.

    Attributes
    ----------
    neurons : range
    n_trials : int
    """

    def __init__(
        self,
        network: Any,
        group: Any = None,
        duration: Any = None,
        source: Any = None,
        spikes: Any = None,
        namespace: Mapping[str, Any] | None = None,
    ) -> None:
        if (source is None) != (spikes is None) or (duration is None and source is None):
            raise ValueError("A network needs a duration, or a source with its spikes.")
        groups = [o for o in network if isinstance(o, b2.NeuronGroup) and "spike" in o.events]
        self.group: Any = max(groups, key=len) if group is None and groups else group
        if not any(self.group is own for own in groups):
            raise ValueError("group must be a NeuronGroup of the network that has a threshold.")
        self.network, self.source, self.duration = network, source, duration
        self.neurons, self.tmin = range(len(self.group)), float(network.t)
        self.n_trials = _N_SEEDS if spikes is None else len(spikes)
        self._spikes, self._namespace = spikes, namespace or {}
        self._variable, self._level = _threshold_of(self.group)
        synapses = (own for own in network if isinstance(own, b2.Synapses) and own.active)
        self._incoming = [own for own in synapses if _whole(own.target).id == self.group.id]
        self._watched: list[int] = []
        self._watch([0])
        found = self._simulator.constants
        self._constants = {name: found[name] for name in sorted(found) if not np.ndim(found[name])}

    @property
    def constants(self) -> dict[str, Any]:
        """What `traces` can change: the constants, and the means of the neurons' parameters."""
        equations = self.group.user_equations
        fixed = [
            name
            for name in equations.parameter_names
            if equations[name].var_type == "float" and "linked" not in equations[name].flags
        ]
        own = {name: np.mean(getattr(self.group, name)[:]) for name in sorted(fixed)}
        found = self._constants | own
        return {k: v for k, v in found.items() if not isinstance(v, bool | np.bool_ | b2.Unit)}

    def _watch(self, neurons: list[int]) -> None:
        if neurons == self._watched:
            return
        group = self.group
        changing = [name for name in group.equations.diff_eq_names if name != self._variable]
        self._others = sorted(changing)[:_MOST_SIGNALS]
        in_level = [name for name in _names(self._level) if name in group.equations.names]
        names = sorted({self._variable, *self._others, *in_level})
        # At the start of a step, v has yet to leak, and would cross the threshold without a spike.
        self._state = b2.StateMonitor(group, names, neurons, when="before_thresholds")
        senders = {own.id: own for own in (_whole(s.source) for s in self._incoming)}
        self._heard = {
            key: b2.SpikeMonitor(own)
            for key, own in senders.items()
            if key != group.id and "spike" in own.events
        }
        with self._monitored():
            self._simulator = engine.Simulator(
                self.network, self.source, group, namespace=self._namespace
            )
        self._watched = neurons

    @contextmanager
    def _monitored(self) -> Iterator[None]:
        self.network.add(monitors := [self._state, *self._heard.values()])
        try:
            yield
        finally:
            self.network.remove(monitors)

    def _input(self, trial: int) -> dict[str, Any]:
        """The arguments of `Simulator.run` for a trial."""
        if self._spikes is None:
            return {"duration": self.duration, "seed": trial}
        return {"spikes": np.asarray(self._spikes)[[trial]], "seed": trial}

    def _parameters(self, constants: Mapping[str, Any]) -> dict[Any, Any]:
        known, parameters = self.constants, dict[Any, Any]()
        for name, value in constants.items():
            if name not in known:
                raise ValueError(f"There is no constant {name!r}. There are: {', '.join(known)}.")
            if name in self._constants:
                parameters[name] = [value]
            else:  # the neurons keep their differences
                row = getattr(self.group, name)[:] + (value - known[name])
                parameters[self.group, name] = row[np.newaxis]
        return parameters

    def traces(
        self, neurons: Sequence[int], trial: int = 0, constants: Mapping[str, Any] | None = None
    ) -> list[NeuronTrace]:
        """Run a trial with other values for some `constants`, and watch these neurons."""
        if not (len(neurons) and all(neuron in self.neurons for neuron in neurons)):
            raise ValueError(
                f"Neurons are numbered from {self.neurons[0]} to {self.neurons[-1]}, not "
                f"{list(neurons)}." + " Inputs have no potential." * bool(self.neurons[0])
            )
        if not -self.n_trials <= trial < self.n_trials:
            raise ValueError(f"There is no trial {trial} among these {self.n_trials}.")
        self._watch([self.neurons.index(neuron) for neuron in neurons])
        trial, constants = trial % self.n_trials, constants or {}
        given, parameters = self._input(trial), self._parameters(constants)
        with self._monitored():
            record = self._simulator.run(**given, parameters=parameters, progress=False)
        return [self._trace(row, trial, record, constants) for row in range(len(neurons))]

    def _trace(
        self, row: int, trial: int, record: SpikeRecord, constants: Mapping[str, Any]
    ) -> NeuronTrace:
        index = self._watched[row]
        states = {name: own[0, row] for name, own in record.monitors[self._state.name].items()}
        potential, threshold = states[self._variable], None
        values = _UNITS | self._constants | dict(constants) | states
        if self._level is not None and values.keys() >= set(_names(self._level)):
            level = eval(ast.unparse(self._level), {"__builtins__": {}}, values)  # only arithmetic
            threshold = level * np.ones(len(potential))
        steps, senders = record.events(0)
        return NeuronTrace(
            self.neurons[index],
            self._title(index),
            self._variable,
            self.tmin + np.arange(len(potential)) * record.dt,
            potential,
            threshold,
            self.tmin + steps[senders == index] * record.dt,
            self._signals(index, trial, states),
            self._synapses(index, record),
            record,
        )

    def _title(self, index: int) -> str:
        return f"Neuron {self.neurons[index]} of {self.group.name}"

    def _signals(self, index: int, trial: int, states: Mapping[str, Any]) -> dict[str, Any]:
        """Its other variables of one unit, such as conductances."""
        first = self._others[:1]
        alike = [n for n in self._others if b2.have_same_dimensions(states[n], states[first[0]])]
        return {name: states[name] for name in alike}

    def _synapses(self, index: int, record: SpikeRecord) -> pd.DataFrame:
        rows = []
        for synapses in self._incoming:
            source = _whole(synapses.source)
            pathways = (own for own in synapses.contained_objects if _takes_spikes(own))
            if (pathway := next(pathways, None)) is None:
                continue
            monitor = self._heard.get(source.id)
            heard = record if monitor is None else record.monitors[monitor.name]
            own = np.flatnonzero(synapses.j[:] + synapses.target.start == index)
            senders = synapses.i[:][own] + synapses.source.start
            steps, fired = heard.events(0)
            steps, fired = steps[kept := np.isin(fired, senders)], fired[kept]
            w = synapses.variables["w"].get_value() if "w" in synapses.equations else np.nan
            weights, delays = (
                np.broadcast_to(values, len(synapses))[own]
                for values in (w, pathway.variables["delay"].get_value())
            )
            for sender, weight, delay in zip(senders, weights, delays, strict=True):
                times = self.tmin + steps[fired == sender] * heard.dt + delay
                rows.append((synapses.name, sender, weight, times))
        return pd.DataFrame(rows, columns=["group", "sender", "weight", "arrivals"])


def _takes_spikes(part: Any) -> bool:
    return isinstance(part, SynapticPathway) and (part.prepost, part.event) == ("pre", "spike")


def _whole(group: Any) -> Any:
    return group.source if isinstance(group, b2.Subgroup) else group


def _names(tree: ast.AST | None) -> list[str]:
    nodes = () if tree is None else ast.walk(tree)
    return [node.id for node in nodes if isinstance(node, ast.Name)]


def _threshold_of(group: Any) -> tuple[str, ast.expr | None]:
    """The variable that a group's threshold tests, and what it is compared with, if plain."""
    condition = ast.parse(group.events["spike"].strip(), mode="eval")
    changing = set(group.equations.names)
    for node in ast.walk(condition):
        if isinstance(node, ast.Compare) and getattr(node.left, "id", None) in changing:
            level = node.comparators[0]
            plain = all(isinstance(part, _ARITHMETIC) for part in ast.walk(level))
            return _names(node.left)[0], level if plain else None
    names = [name for name in _names(condition) if name in changing]
    if not (names := [name for name in names if name in group.equations.diff_eq_names] or names):
        raise ValueError(f"The threshold of {group.name!r} tests none of its variables.")
    # As that of a neuron with escape noise.
    return names[0], ast.Name("v_threshold") if "v_threshold" in _names(condition) else None
