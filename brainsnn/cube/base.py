"""What all cubes do: run trials, learn from them, be pruned, and turn into Brian2 objects."""

from __future__ import annotations

import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from .. import engine
from ..encoding import split_signs
from ..engine import SpikeRecord
from ..space import Space, talairach
from ..space.frames import check_points
from .brian import runtime_mode
from .layout import Layout
from .models import PROJECTIONS, Neuron, Plasticity, as_model, check_values
from .network import Blueprint, Brian2Cube
from .wiring import Projection, distances, prune_weakest


class BaseCube(BaseEstimator, ABC):
    """Base of `Cube` and `BandCube`.

    Their input is signed spikes, (n_trials, n_bands · n_channels, n_steps), as encoders give them.
    The Brian2 source has one line for each rise and then one for each fall. Fitted arrays are
    replaced and never written to, so a shallow copy is a snapshot.

    Attributes
    ----------
    positions_ : ndarray, shape (n_channels, 3)
        Where the channels enter, in mm.
    neurons_ : Space
        The place of each neuron of the Brian2 group.
    layout_ : Layout
        What the neurons in a record stand for.
    blueprint_ : Blueprint
        The equations, constants and synapses.
    n_seen_ : int
        The number of trials in the stages that have ended.
    pruning_ : tuple of int
        The connections before and after the latest pruning: those that differ from what pruning
        would set them to.
    """

    space: Space | None
    neuron: str | Neuron
    plasticity: str | Plasticity | Sequence[str | Plasticity] | None
    constants: Mapping[str, Any] | None
    conduction_speed: float | None
    prune: float
    prune_to: str
    replay: bool
    random_state: Any
    layout_: Layout
    neurons_: Space

    @abstractmethod
    def _wire(self, space: Space, n_bands: int, rng: np.random.Generator) -> list[Projection]:
        """Set ``neurons_`` and ``layout_``, and return the input and the recurrent synapses."""

    def build(self, positions: ArrayLike, sfreq: float, n_bands: int = 1) -> Self:
        """Wire a new cube for channels at ``positions`` (n, 3), with ``sfreq`` steps a second."""
        if self.prune_to not in ("initial", "zero"):
            raise ValueError(f"prune_to must be 'initial' or 'zero', not {self.prune_to!r}.")
        if not 0 < sfreq < np.inf:
            raise ValueError(f"sfreq must be a positive number, not {sfreq!r}.")
        neuron = as_model(self.neuron, Neuron)
        listed = self.plasticity or ()
        listed = [listed] if isinstance(listed, str | Plasticity) else listed
        rules = tuple(as_model(rule, Plasticity) for rule in listed)
        constants = self._constants([neuron, *rules], 1 / sfreq)
        self.positions_ = check_points(positions)
        self.seed_ = int(check_random_state(self.random_state).randint(2**31))
        space = talairach() if self.space is None else self.space
        inputs, recurrent = self._wire(space, n_bands, np.random.default_rng(self.seed_))
        per_neuron = {
            name: np.full(len(self.neurons_), float(constants[name]))
            for rule in rules
            for name in rule.learned_in_neuron
        }
        delays = self._delay_steps(recurrent, sfreq)
        self._set(
            Blueprint(neuron, rules, constants, 1 / sfreq, inputs, recurrent, per_neuron, delays)
        )
        self.__dict__.pop("_learners", None)
        self.n_seen_ = 0
        self.pruning_ = (0, 0)
        return self

    def _constants(self, models: Sequence[Neuron | Plasticity], dt: float) -> dict[str, Any]:
        constants = {name: value for model in models for name, value in model.constants.items()}
        check_values(self.constants or {})
        wanted = {name for m in models if isinstance(m, Plasticity) for name in m.learned_in_neuron}
        if unknown := sorted({*(self.constants or {}), *wanted} - set(constants)):
            raise ValueError(
                f"The neuron and the rules have no constant {', '.join(unknown)}. "
                f"They have {', '.join(constants)}."
            )
        return self._at_step(constants, dt) | dict(self.constants or {})

    def _at_step(self, constants: dict[str, Any], dt: float) -> dict[str, Any]:
        return constants

    def _delay_steps(self, synapses: Projection, sfreq: float) -> np.ndarray | None:
        if self.conduction_speed is None:
            return None
        if not self.conduction_speed > 0:
            raise ValueError(f"conduction_speed must be positive, not {self.conduction_speed!r}.")
        points = self.neurons_.positions
        metres = distances(points, synapses.pre, points, synapses.post) / 1000
        return np.rint(metres / self.conduction_speed * sfreq).astype(np.int32)

    def _set(self, blueprint: Blueprint) -> None:
        self.blueprint_ = blueprint
        self.__dict__.pop("_simulator", None)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {k: value for k, value in state.items() if k not in ("_simulator", "_learners")}

    def __copy__(self) -> Self:
        """A snapshot. It shares the compiled simulator until either cube learns."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _learners={})
        return twin

    @property
    def input_channels(self) -> np.ndarray:
        """The channel behind each line of the source."""
        return np.arange(self.blueprint_.inputs.shape[0]) % len(self.positions_)

    def weights(self, projection: str = "recurrent") -> sparse.csr_array:
        """The weights, "recurrent" (n_neurons, n_neurons) or "inputs" (n_lines, n_neurons)."""
        self._check_built()
        if projection not in PROJECTIONS:
            raise ValueError(f"projection must be one of {PROJECTIONS}, not {projection!r}.")
        return getattr(self.blueprint_, projection).to_sparse()

    def to_brian2(self, learning: bool = False) -> Brian2Cube:
        """New Brian2 objects, wired and with the present weights; with ``learning``, plastic."""
        self._check_built()
        return self.blueprint_.build(learning)

    def _check_built(self) -> None:
        if not hasattr(self, "blueprint_"):
            raise NotFittedError("This cube is not wired yet. Call build(positions, sfreq) first.")

    @cached_property
    def _simulator(self) -> Any:
        with runtime_mode():  # whatever device the caller has chosen, and one thread at a time
            parts = self.to_brian2()
            return engine.Simulator(parts.network, source=parts.source, record=parts.neurons)

    @property
    def compiled(self) -> bool:
        """Whether trials run as compiled code, and not on plain Brian2."""
        return self._simulator.compiled

    def _seeds(self, lines: np.ndarray) -> np.ndarray:
        """A noisy neuron's draws follow from the trial itself, not from its place in the batch."""
        return np.array(
            [zlib.crc32(np.packbits(trial).data, self.seed_) for trial in lines], np.int64
        )

    def _lines(self, spikes: ArrayLike) -> np.ndarray:
        self._check_built()
        n_inputs = self.blueprint_.inputs.shape[0] // 2
        if np.ndim(spikes) != 3 or np.shape(spikes)[1] != n_inputs:
            raise ValueError(
                f"spikes must be (n_trials, {n_inputs}, n_steps), not {np.shape(spikes)}."
            )
        return split_signs(spikes)

    def _record(self, lines: np.ndarray, record: SpikeRecord) -> SpikeRecord:
        return record

    def run(self, spikes: ArrayLike, n_jobs: int | None = None, bins: Any = None) -> SpikeRecord:
        """The response to each trial, from rest and with fixed weights.

        With ``bins``, a number or step edges, the record need keep only counts in those bins.
        """
        lines = self._lines(spikes)
        record = self._simulator.run(
            lines, n_jobs=n_jobs, seed=self._seeds(lines), bins=bins, progress=False
        )
        return self._record(lines, record)

    def lessons(self, n_trials: int, n_steps: int) -> np.ndarray:
        """Which trials of a stage to learn from."""
        return np.arange(n_trials if self.blueprint_.rules else 0)

    def learn(self, spikes: ArrayLike, y: ArrayLike | None = None, bins: Any = None) -> SpikeRecord:
        """Present the trials in turn with the rules on, and return the response while learning."""
        lines, blueprint = self._lines(spikes), self.blueprint_
        if not blueprint.rules:
            return self.run(spikes, bins=bins)
        teacher = _teacher_lines(y, lines.shape[2]) if blueprint.needs_labels else lines[:, :0]
        parts, plastic, simulator = self._learner(teacher.shape[1])
        # The objects may be left from an earlier call, whose changes were only partly taken over.
        for name, group in plastic.items():
            group.variables["w"].set_value(getattr(blueprint, name).w)
        for name, values in blueprint.per_neuron.items():
            parts.neurons.variables[name].set_value(values)
        stimulus = np.concatenate([lines, teacher], axis=1)
        record = simulator.run(stimulus, seed=self._seeds(lines), bins=bins, progress=False)

        def settle(before: np.ndarray, group: Any, name: str) -> np.ndarray:
            after = np.array(group.variables[name].get_value())
            if not np.isfinite(after).all():
                raise ValueError(f"Learning drove {name} to NaN or infinity. Check the rule.")
            return self._consolidate(before, after, len(lines))

        changes: dict[str, Any] = {}
        for name, group in plastic.items():
            synapses = getattr(blueprint, name)
            changes[name] = synapses.with_weights(settle(synapses.w, group, "w"))
        per_neuron = {k: settle(old, parts.neurons, k) for k, old in blueprint.per_neuron.items()}
        self._set(replace(blueprint, per_neuron=per_neuron, **changes))
        return self._record(lines, record)

    def _learner(self, n_classes: int) -> tuple[Brian2Cube, dict[str, Any], Any]:
        """The plastic network, its plastic synapses and their simulator, kept for one stage."""
        held = self.__dict__.setdefault("_learners", {})
        if n_classes not in held:
            blueprint = self.blueprint_
            self.__dict__.pop("_simulator", None)  # it will be out of date, and may be large
            with runtime_mode():
                parts = blueprint.build(learning=True, n_classes=n_classes)
            groups = zip(PROJECTIONS, (parts.input_synapses, parts.synapses), strict=True)
            plastic = {k: group for k, group in groups if blueprint.rule_for(k) and group.active}
            carry = [(group, "w") for group in plastic.values()]
            carry += [(parts.neurons, name) for name in blueprint.per_neuron]
            simulator = engine.Simulator(parts.network, parts.source, parts.neurons, carry)
            held[n_classes] = parts, plastic, simulator
        return held[n_classes]

    def _consolidate(self, before: np.ndarray, after: np.ndarray, n_trials: int) -> np.ndarray:
        return after

    def end_stage(self, n_trials: int = 0) -> Self:
        """Count a stage's trials, and prune the synapses that learn, all together, by ``prune``."""
        self.n_seen_ += n_trials
        self.__dict__.pop("_learners", None)
        blueprint = self.blueprint_
        names = [name for name in PROJECTIONS if blueprint.rule_for(name)] or ["recurrent"]
        parts = [getattr(blueprint, name) for name in names]
        w = np.concatenate([part.w for part in parts])
        floor = np.concatenate([part.initial for part in parts]) * (self.prune_to == "initial")
        pruned = prune_weakest(w, self.prune, floor) if self.prune else w
        self.pruning_ = (int(np.sum(w != floor)), int(np.sum(pruned != floor)))
        if self.prune:
            pieces = np.split(pruned, [len(parts[0])])
            changes = {k: p.with_weights(w) for k, p, w in zip(names, parts, pieces, strict=False)}
            self._set(replace(blueprint, **changes))  # type: ignore[arg-type]
        return self


def _teacher_lines(y: ArrayLike | None, n_steps: int) -> np.ndarray:
    """One line per class, which spikes in the first step of that class's trials."""
    if y is None:
        raise ValueError("A rule that uses `reward` needs the class of each trial.")
    classes, index = np.unique(np.asarray(y), return_inverse=True)
    lines = np.zeros((len(index), len(classes), n_steps), bool)
    lines[np.arange(len(index)), index, 0] = True
    return lines
