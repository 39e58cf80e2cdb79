"""Neuron models and learning rules: Brian2 equation text with its constants."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from typing import Any, TypeVar

import numpy as np

from ..state import Saved
from .brian import brian2
from .equations import check_equations, check_name, check_statements, declared_in

PROJECTIONS = ("inputs", "recurrent")


@dataclass(frozen=True)
class Neuron(Saved):
    """A neuron model, in the words of `brian2.NeuronGroup`. Synapses add their weight to ``v``.

    Attributes
    ----------
    equations, threshold, reset, method : str
    refractory : str
        An expression for the refractory period, or "" for none.
    constants : dict
        A number or a Brian2 quantity for each constant in the text.
    initial : dict
        The value with which a variable starts each trial, if not 0.
    """

    tag = "neuron"

    equations: str
    threshold: str
    reset: str
    refractory: str = ""
    method: str = "euler"
    constants: Mapping[str, Any] = field(default_factory=dict)
    initial: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_equations(self.equations)
        for text in (self.threshold, self.reset, self.refractory):
            check_statements(text)
        check_name(self.method)
        check_values(self.constants)
        check_values(self.initial)


@dataclass(frozen=True)
class Plasticity(Saved):
    """A local learning rule. What it leaves in ``w`` and in ``learned_in_neuron`` is kept.

    Attributes
    ----------
    synapse, on_pre, on_post : str
        As for `brian2.Synapses`. The cube adds ``w : 1``, and ``v_post += w`` ahead of ``on_pre``.
        For the length of a step, write ``time_step``: in an event-driven equation Brian2 takes
        ``dt`` for the time since the last event.
    acts_on : sequence of "inputs" and "recurrent"
        The synapses that learn, if the rule has ``on_pre`` or ``on_post``.
    neuron, on_spike : str
        Equations and reset statements that are added to the neuron's while it learns. If they
        declare ``reward``, the cube sets that at the start of each trial: see `BaseCube.learn`.
        If they declare ``error``, the rule changes the input synapses of the columns that learn
        from the readout, which sets it.
    learned_in_neuron : sequence of str
        Constants of the neuron model that ``neuron`` turns into variables, one for each neuron.
    constants : dict
        A number or a Brian2 quantity for each constant in the text.
    input_constants : dict
        The constants that are different in the input synapses.
    follows_coincidences : bool
        Whether, on average, a weight moves by ``error`` times the coincidences of its input with
        the neuron's whole input. Stored coincidences can then stand in for earlier trials.
    """

    tag = "plasticity"

    synapse: str = ""
    on_pre: str = ""
    on_post: str = ""
    acts_on: Sequence[str] = PROJECTIONS
    neuron: str = ""
    on_spike: str = ""
    learned_in_neuron: Sequence[str] = ()
    constants: Mapping[str, Any] = field(default_factory=dict)
    input_constants: Mapping[str, Any] = field(default_factory=dict)
    follows_coincidences: bool = False

    def __post_init__(self) -> None:
        for text in (self.synapse, self.neuron):
            check_equations(text)
        for text in (self.on_pre, self.on_post, self.on_spike):
            check_statements(text)
        if isinstance(self.acts_on, str) or not set(self.acts_on) <= set(PROJECTIONS):
            raise ValueError(f"acts_on must list some of {PROJECTIONS}, not {self.acts_on!r}.")
        for name in self.learned_in_neuron:
            check_name(name)
        check_values(self.constants)
        check_values(self.input_constants)
        if self.takes_errors and (self.supervised or not self.changes("inputs")):
            raise ValueError("A rule that declares error must act on the inputs, with no reward.")

    @property
    def supervised(self) -> bool:
        """Whether the rule declares ``reward``."""
        return "reward" in declared_in(self.neuron)

    @property
    def takes_errors(self) -> bool:
        """Whether the rule declares ``error``."""
        return "error" in declared_in(self.neuron)

    def changes(self, projection: str) -> bool:
        """Whether the weights of "inputs" or "recurrent" learn by this rule."""
        return projection in self.acts_on and bool(self.on_pre or self.on_post)


Model = TypeVar("Model", Neuron, Plasticity)


def check_values(values: Mapping[str, Any]) -> None:
    """Refuse anything but plain names with one number or quantity each."""
    for name, value in values.items():
        check_name(name)
        if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf" or np.isnan(float(value)):
            raise ValueError(f"{name} must be one number or Brian2 quantity, not {value!r}.")


def constants_of(
    neuron: Neuron, rules: Sequence[Plasticity], given: Mapping[str, Any], slowing: float
) -> dict[str, Any]:
    """The models' constants, with their times stretched by ``slowing``, and then those given."""
    constants = dict(neuron.constants) | {k: v for rule in rules for k, v in rule.constants.items()}
    check_values(given)
    learned = {name for rule in rules for name in rule.learned_in_neuron}
    if unknown := sorted({*given, *learned} - set(constants)):
        raise ValueError(
            f"The neuron and the rules have no constant {', '.join(unknown)}. "
            f"They have {', '.join(constants)}."
        )
    return {
        name: value * slowing ** value.dim.get_dimension("s") if hasattr(value, "dim") else value
        for name, value in constants.items()
    } | dict(given)


def _quantity(value: float | str) -> Any:
    if not isinstance(value, str):
        return value
    number, unit = value.split()
    return float(number) * getattr(brian2, unit)


@cache
def bundled_models() -> dict[str, Neuron | Plasticity]:
    """The neuron models and learning rules of ``models/``, by name."""
    models: dict[str, Neuron | Plasticity] = {}
    for file in sorted(resources.files("brainsnn.models").iterdir(), key=str):
        if file.name.endswith(".toml"):
            fields = tomllib.loads(file.read_text(encoding="utf-8"))
            for table in fields.values():
                if isinstance(table, dict):
                    table.update({name: _quantity(value) for name, value in table.items()})
            kind = Neuron if "equations" in fields else Plasticity
            models[file.name.removesuffix(".toml")] = kind(**fields)
    return models


def as_model(model: str | Model, kind: type[Model]) -> Model:
    """The model itself, or the bundled one of that name."""
    choices = {name: held for name, held in bundled_models().items() if isinstance(held, kind)}
    found = choices.get(model) if isinstance(model, str) else model
    if not isinstance(found, kind):
        raise ValueError(
            f"{model!r} is no {kind.__name__}. Give a brainsnn.cube.{kind.__name__} or one of "
            f"{', '.join(choices)}."
        )
    return found
