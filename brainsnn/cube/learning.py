"""Run trials with the learning rules on."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import engine
from ..engine import SpikeRecord
from .brian import runtime_mode
from .models import PROJECTIONS
from .network import Blueprint


class Learner:
    """A cube's plastic Brian2 objects and their simulator, kept from call to call in a stage."""

    def __init__(self) -> None:
        self._n_rewards = -1

    def _build(self, blueprint: Blueprint, n_rewards: int) -> None:
        with runtime_mode():
            parts = blueprint.build(learning=True, n_rewards=n_rewards)
        groups = zip(PROJECTIONS, (parts.input_synapses, parts.synapses), strict=True)
        self._variables: dict[str, tuple[Any, str]] = {
            name: (group, "w")
            for name, group in groups
            if blueprint.rule_for(name) and group.active
        } | {name: (parts.neurons, name) for name in blueprint.per_neuron}
        self._network, self._n_rewards = parts.network, n_rewards
        carry = list(self._variables.values())
        self._simulator = engine.Simulator(parts.network, parts.source, parts.neurons, carry)

    def run(
        self,
        blueprint: Blueprint,
        lines: np.ndarray,
        seeds: np.ndarray,
        bins: int | np.ndarray | None,
        reward: np.ndarray | None,
    ) -> tuple[SpikeRecord, dict[str, np.ndarray]]:
        """The response to the source's lines, and `Blueprint.learned` after them."""
        n_trials, _, n_steps = lines.shape
        shape = (n_trials, blueprint.recurrent.shape[0])
        if reward is not None and np.shape(reward) != shape:
            raise ValueError(f"reward must have the shape {shape}, not {np.shape(reward)}.")
        n_rewards = 0 if reward is None else n_trials
        if n_rewards != self._n_rewards:
            self._build(blueprint, n_rewards)
        # The objects may be left from an earlier call, whose changes were only partly kept.
        before = blueprint.learned()
        for name, (group, variable) in self._variables.items():
            group.variables[variable].set_value(before[name])
        if reward is not None:
            self._network["teacher"].variables["w"].set_value(np.ravel(reward))
            teacher = np.zeros((n_trials, n_trials, n_steps), bool)
            teacher[..., 0] = np.eye(n_trials)
            lines = np.concatenate([lines, teacher], axis=1)
        record = self._simulator.run(lines, seed=seeds, bins=bins, progress=False)
        learned = {}
        for name, (group, variable) in self._variables.items():
            learned[name] = np.array(group.variables[variable].get_value())
            if not np.isfinite(learned[name]).all():
                raise ValueError(f"Learning drove {variable} to NaN or infinity. Check the rule.")
        return record, learned
