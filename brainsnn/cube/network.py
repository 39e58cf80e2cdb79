"""A cube's equations and arrays as ordinary Brian2 objects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..state import Saved
from .brian import brian2
from .models import PROJECTIONS, Neuron, Plasticity, check_values
from .synapses import MAX_SYNAPSES, Projection


class Brian2Cube(NamedTuple):
    """The Brian2 objects of a cube. They are the caller's to change and run."""

    network: brian2.Network
    source: brian2.SpikeGeneratorGroup
    neurons: brian2.NeuronGroup
    input_synapses: brian2.Synapses
    synapses: brian2.Synapses


@dataclass(frozen=True, eq=False)
class Blueprint(Saved):
    """All that it takes to make a cube's Brian2 objects.

    ``per_neuron`` holds the learned values that stand in for constants of the neuron model, and
    ``delay_steps`` the delay of each recurrent synapse.
    """

    tag = "blueprint"

    neuron: Neuron
    rules: Sequence[Plasticity]
    constants: Mapping[str, Any]
    dt: float
    inputs: Projection
    recurrent: Projection
    per_neuron: Mapping[str, np.ndarray]
    delay_steps: np.ndarray | None

    def __post_init__(self) -> None:
        # Fields may come from a file, and only these two types have had their text checked.
        if not isinstance(self.neuron, Neuron) or not all(
            isinstance(r, Plasticity) for r in self.rules
        ):
            raise TypeError("A cube takes one Neuron and any number of Plasticity rules.")
        check_values(self.constants)
        if not set(self.per_neuron) <= set(self.constants):
            raise ValueError("Only constants of the model can be learned for each neuron.")
        if max(*self.inputs.shape, *self.recurrent.shape) > MAX_SYNAPSES:
            raise ValueError(f"A cube's groups may have at most {MAX_SYNAPSES:,} members.")

    @property
    def supervised(self) -> bool:
        """Whether a rule takes a reward."""
        return any(rule.supervised for rule in self.rules)

    @property
    def error_rule(self) -> Plasticity | None:
        """The rule that takes the readout's errors, if any."""
        return next((rule for rule in self.rules if rule.takes_errors), None)

    def without_errors(self) -> Blueprint:
        """With only the other rules."""
        return replace(self, rules=[rule for rule in self.rules if not rule.takes_errors])

    @property
    def changing(self) -> list[str]:
        """Those of `learned` that a rule changes."""
        in_neuron = [name for rule in self.rules for name in rule.learned_in_neuron]
        return [*filter(self.rule_for, PROJECTIONS), *in_neuron]

    def rule_for(self, projection: str) -> Plasticity | None:
        """The rule that changes "inputs" or "recurrent", if any."""
        found = [rule for rule in self.rules if rule.changes(projection)]
        if len(found) > 1:
            raise ValueError(f"{len(found)} rules change the {projection} weights; choose one.")
        return found[0] if found else None

    def learned(self) -> dict[str, np.ndarray]:
        """What learning may change: the weights of each projection, and ``per_neuron``."""
        return {name: getattr(self, name).w for name in PROJECTIONS} | dict(self.per_neuron)

    def with_learned(self, changed: Mapping[str, np.ndarray]) -> Blueprint:
        """With other values for some of `learned`."""
        values = self.learned() | dict(changed)
        return replace(
            self,
            inputs=self.inputs.with_weights(values.pop("inputs")),
            recurrent=self.recurrent.with_weights(values.pop("recurrent")),
            per_neuron=values,
        )

    def build(self, learning: bool) -> Brian2Cube:
        """Make the objects."""
        clock = brian2.Clock(self.dt * brian2.second)
        source = brian2.SpikeGeneratorGroup(
            self.inputs.shape[0], [], [] * brian2.second, clock=clock, name="source"
        )
        neurons = self._neurons(clock, self.rules if learning else ())
        driving = self._synapses("inputs", source, neurons, learning)
        recurrent = self._synapses("recurrent", neurons, neurons, learning)
        if self.delay_steps is not None and len(self.recurrent):
            recurrent.delay = self.delay_steps * clock.dt
        network = brian2.Network(source, neurons, driving, recurrent)
        return Brian2Cube(network, source, neurons, driving, recurrent)

    def _neurons(self, clock: Any, rules: Sequence[Plasticity]) -> Any:
        model = self.neuron
        changing = {name for rule in rules for name in rule.learned_in_neuron}
        units = {name: brian2.get_dimensions(self.constants[name]) for name in self.per_neuron}
        frozen = [
            f"{name} : {'1' if unit.is_dimensionless else repr(brian2.get_unit(unit))} (constant)"
            for name, unit in units.items()
            if name not in changing
        ]
        namespace = {k: value for k, value in self.constants.items() if k not in self.per_neuron}
        namespace["time_step"] = self.dt * brian2.second
        neurons = brian2.NeuronGroup(
            self.recurrent.shape[0],
            "\n".join([model.equations, *frozen, *(rule.neuron for rule in rules)]),
            threshold=model.threshold,
            reset="\n".join([model.reset, *(rule.on_spike for rule in rules)]),
            refractory=model.refractory or False,
            method=model.method,
            namespace=namespace,
            clock=clock,
            name="cube",
        )
        for name, value in {**model.initial, **self.per_neuron}.items():
            neurons.variables[name].set_value(np.asarray(value))
        return neurons

    def _synapses(self, projection: str, senders: Any, neurons: Any, learning: bool) -> Any:
        rule = (self.rule_for(projection) if learning else None) or Plasticity()
        own = rule.input_constants if projection == "inputs" else {}
        return _connect(
            senders,
            neurons,
            getattr(self, projection),
            model=f"w : 1\n{rule.synapse}",
            on_pre=f"v_post += w\n{rule.on_pre}",
            on_post=rule.on_post or None,
            namespace={**neurons.namespace, **own},
            name=projection,
        )


def _connect(senders: Any, neurons: Any, wiring: Projection, **model: Any) -> Any:
    synapses = brian2.Synapses(senders, neurons, clock=neurons.clock, **model)
    if not len(wiring):
        synapses.active = False  # Brian2 refuses to run active synapses that were never connected
        return synapses
    # By default Brian2 would spend seconds compiling Cython for this one call.
    runtime = isinstance(brian2.get_device(), brian2.devices.RuntimeDevice)
    synapses.codeobj_class = brian2.NumpyCodeObject if runtime else None
    synapses.connect(i=wiring.pre, j=wiring.post, namespace={})
    synapses.codeobj_class = None
    synapses.w = wiring.w
    return synapses
