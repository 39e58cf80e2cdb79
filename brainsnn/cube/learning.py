"""Run trials again and again while the weights change."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import engine
from ..engine import SpikeRecord
from .brian import runtime_mode
from .models import PROJECTIONS
from .network import Blueprint


class Runner:
    """A cube's Brian2 objects and simulator, kept while only weights and thresholds differ."""

    def __init__(self, learning: bool) -> None:
        self.learning = learning
        self._rules: Any = None

    def _build(self, blueprint: Blueprint) -> None:
        with runtime_mode():
            parts = blueprint.build(self.learning)
        groups = zip(PROJECTIONS, (parts.input_synapses, parts.synapses), strict=True)
        self._variables: dict[str, tuple[Any, str]] = {
            name: (group, "w") for name, group in groups if group.active
        } | {name: (parts.neurons, name) for name in blueprint.per_neuron}
        self._changing = [name for name in blueprint.changing if name in self._variables]
        self._changing = self._changing if self.learning else []
        self._neurons, self._rules = parts.neurons, blueprint.rules
        carry = [self._variables[name] for name in self._changing]
        self._simulator = engine.Simulator(parts.network, parts.source, parts.neurons, carry)

    def run(
        self,
        blueprint: Blueprint,
        lines: np.ndarray,
        seed: np.ndarray | int,
        bins: int | np.ndarray | None,
        signal: np.ndarray | None = None,
    ) -> tuple[SpikeRecord, dict[str, np.ndarray]]:
        """The response to the source's lines, and what the rules changed of `Blueprint.learned`.

        ``signal``, (n_trials, n_neurons), is each neuron's ``reward`` or ``error`` in each trial.
        """
        if blueprint.rules != self._rules:
            self._build(blueprint)
        before = blueprint.learned()
        for name, (group, variable) in self._variables.items():
            group.variables[variable].set_value(before[name])
        taught = {(self._neurons, "error" if blueprint.error_rule else "reward"): signal}
        record = self._simulator.run(
            lines,
            parameters=None if signal is None else taught,
            n_jobs=1,
            seed=seed,
            bins=bins,
            progress=False,
        )
        learned = {}
        for name in self._changing:
            group, variable = self._variables[name]
            learned[name] = np.array(group.variables[variable].get_value())
            if not np.isfinite(learned[name]).all():
                raise ValueError(f"Learning drove {variable} to NaN or infinity. Check the rule.")
        return record, learned
