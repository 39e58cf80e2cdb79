"""What all cubes do: run trials, learn from them, be pruned, and turn into Brian2 objects."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from .. import engine
from ..encoding import Inputs, Places, split_signs
from ..engine import SpikeRecord
from ..parts import Part, keys_of
from ..space import Space, talairach
from ..space.frames import check_points
from ..state import State
from .brian import runtime_mode
from .history import History
from .layout import Layout
from .learners import Learners, with_learners
from .learning import Runner
from .models import PROJECTIONS, Neuron, Plasticity, as_model, constants_of
from .network import Blueprint, Brian2Cube
from .schedule import Schedule, class_rewards
from .synapses import Projection, distances, prune_weakest
from .wiring import Wiring

Rules = str | Plasticity | Sequence[str | Plasticity] | None
Bins = int | np.ndarray | None

_MOST_MIXED = 256  # places; what learners must remember grows with their square


class BaseCube(Part):
    """A network of Brian2 neurons. `Cube`, `BandCube` and `NoCube` differ only in their defaults.

    Its input is signed spikes, (n_trials, n_lines, n_steps), as encoders give them. The Brian2
    source has one line for each rise and then one for each fall. Fitted arrays are replaced and
    never written to, so a shallow copy is a snapshot.

    Attributes
    ----------
    inputs_ : Inputs
        What the lines stand for.
    layout_ : Layout
        What the neurons in a record stand for.
    blueprint_ : Blueprint
        The equations, constants and synapses.
    classes_ : list
        The classes that a supervised rule has met, in the order of their arrival.
    held_out_ : list of float
        When it last learned from errors, the held-out separation of the classes before each pass
        and after the last. The weights are those of the greatest.
    history_ : History or None
        The course of learning, if ``history`` asks for it.
    n_seen_ : int
        The number of trials in the stages that have ended.
    pruning_ : tuple of int
        The connections before and after the latest pruning: those that differ from what pruning
        would set them to.
    """

    saved = keys_of(
        *("inputs", "layout", "blueprint", "classes", "n_seen", "pruning", "seed"),
        *("held_out", "history"),
    )
    _shorthands: ClassVar[tuple[str, ...]] = ()  # parameters that stand for the wiring's

    space: Space | None
    neuron: str | Neuron
    plasticity: Rules
    constants: Mapping[str, Any] | None
    conduction_speed: float | None
    prune: float
    prune_to: str
    replay: bool
    random_state: Any
    wiring: Wiring | None
    schedule: Schedule | None
    usual_step: float | None
    history: bool | Sequence[int]

    def resolved_wiring(self) -> Wiring:
        """The wiring, with those of its parameters that were given to the cube itself."""
        if not isinstance(wiring := self.part("wiring"), Wiring):
            raise TypeError(f"wiring must be a brainsnn.cube.Wiring, not {wiring!r}.")
        given = {name: getattr(self, name) for name in self._shorthands}
        return clone(wiring).set_params(**{k: v for k, v in given.items() if v is not None})

    def build(self, positions: Inputs | ArrayLike, sfreq: float, n_bands: int = 1) -> Self:
        """Wire a new cube.

        Parameters
        ----------
        positions : Inputs, or array (n_channels, 3)
            The input lines; or the places in mm of channels that each have ``n_bands`` lines.
        sfreq : float
            Steps per second.
        n_bands : int
        """
        if self.prune_to not in ("initial", "zero"):
            raise ValueError(f"prune_to must be 'initial' or 'zero', not {self.prune_to!r}.")
        if not 0 < sfreq < np.inf:
            raise ValueError(f"sfreq must be a positive number, not {sfreq!r}.")
        neuron = as_model(self.neuron, Neuron)
        listed = self.plasticity or ()
        listed = [listed] if isinstance(listed, str | Plasticity) else listed
        rules = tuple(as_model(rule, Plasticity) for rule in listed)
        dt = 1 / sfreq
        slowing = dt / self.usual_step if self.usual_step and dt > 1.5 * self.usual_step else 1
        constants = constants_of(neuron, rules, self.constants or {}, slowing)
        if not isinstance(positions, Inputs):
            points = check_points(positions)
            names = [f"channel {i}" for i in range(len(points))]
            positions = Inputs.grid(Places(names, points), n_bands)
        self.inputs_: Inputs = positions
        self.seed_ = int(check_random_state(self.random_state).randint(2**31))
        space = talairach() if self.space is None else self.space
        rng, schedule = np.random.default_rng(self.seed_), self.part("schedule")
        circuit = self.resolved_wiring().wire(positions, space, rng)
        mixes = 1 < len(positions.places) <= _MOST_MIXED and slowing == 1
        if mixes and schedule.n_learners and any(rule.takes_errors for rule in rules):
            circuit = with_learners(
                circuit, positions, (schedule.n_folds, schedule.n_learners), rng
            )
        self.layout_: Layout = circuit.layout
        n_neurons = len(self.layout_) - self.layout_.n_relays
        shapes = ((2 * len(positions), n_neurons), (n_neurons, n_neurons))
        if (found := (circuit.inputs.shape, circuit.recurrent.shape)) != shapes:
            raise ValueError(f"The wiring's synapses must have the shapes {shapes}, not {found}.")
        per_neuron = {
            name: np.full(n_neurons, float(constants[name]))
            for rule in rules
            for name in rule.learned_in_neuron
        }
        delays = self._delay_steps(circuit.recurrent, sfreq)
        self._set(Blueprint(neuron, rules, constants, dt, *circuit[1:], per_neuron, delays))
        self.__dict__.pop("_runner", None)
        self.classes_: list[Any] = []
        self.n_seen_ = 0
        self.held_out_: list[float] = []
        self.pruning_ = (0, 0)
        self.history_: History | None = None
        if self.history is not False:
            self.history_ = History.begin(self.history, self.blueprint_, self.layout_)
        return self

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
        return {k: value for k, value in state.items() if k not in ("_simulator", "_runner")}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """A file need not hold a history."""
        if state.get("fitted"):
            state = state | {"fitted": {"history": None} | state["fitted"]}
        return super().from_state(state)

    def __copy__(self) -> Self:
        """A snapshot. It shares the compiled simulator until either cube learns."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.__dict__.pop("_runner", None)
        return twin

    @property
    def positions_(self) -> np.ndarray:
        """Where the inputs enter, (n_places, 3) in mm."""
        return self.inputs_.positions

    @property
    def neurons_(self) -> Space:
        """The place of each neuron of the Brian2 group."""
        return self.layout_.neurons

    @property
    def n_neurons(self) -> int:
        """The size of the Brian2 group; 0 if the input is only passed through."""
        self.check_built()
        return self.blueprint_.recurrent.shape[0]

    @property
    def input_channels(self) -> np.ndarray:
        """The place, among `positions_`, of each line of the source."""
        return np.tile(self.inputs_.place, 2)

    def weights(self, projection: str = "recurrent") -> sparse.csr_array:
        """The weights, "recurrent" (n_neurons, n_neurons) or "inputs" (n_lines, n_neurons)."""
        self.check_built()
        if projection not in PROJECTIONS:
            raise ValueError(f"projection must be one of {PROJECTIONS}, not {projection!r}.")
        return getattr(self.blueprint_, projection).to_sparse()

    def to_brian2(self, learning: bool = False) -> Brian2Cube:
        """New Brian2 objects, wired and with the present weights; with ``learning``, plastic."""
        if not self.n_neurons:
            raise ValueError("This model has no cube.")
        return self.blueprint_.build(learning)

    def check_built(self) -> None:
        """Refuse a cube that is not wired yet."""
        if not hasattr(self, "blueprint_"):
            raise NotFittedError("This cube is not wired yet. Call build(positions, sfreq) first.")

    @cached_property
    def _simulator(self) -> engine.Simulator:
        with runtime_mode():  # whatever device the caller has chosen, and one thread at a time
            parts = self.to_brian2()
            return engine.Simulator(parts.network, source=parts.source, record=parts.neurons)

    @property
    def compiled(self) -> bool | None:
        """Whether trials run as compiled code, and not on plain Brian2; None with no neurons."""
        return self._simulator.compiled if self.n_neurons else None

    def seeds(self, lines: np.ndarray) -> np.ndarray:
        """The seed of each trial of the source's lines, (n_trials,).

        So a noisy neuron's draws follow from the trial itself, not from its place in the batch.
        """
        return np.array(
            [zlib.crc32(np.packbits(trial).data, self.seed_) for trial in lines], np.int64
        )

    def _lines(self, spikes: ArrayLike) -> np.ndarray:
        self.check_built()
        if np.ndim(spikes) != 3 or np.shape(spikes)[1] != len(self.inputs_):
            raise ValueError(
                f"spikes must be (n_trials, {len(self.inputs_)}, n_steps), not {np.shape(spikes)}."
            )
        return split_signs(spikes)

    def _kept_bins(self, bins: Bins) -> Bins:
        """Relays are joined to the record spike by spike."""
        return None if self.layout_.n_relays else bins

    def _with_relays(self, lines: np.ndarray, record: SpikeRecord) -> SpikeRecord:
        if not self.layout_.n_relays:
            return record
        return SpikeRecord.from_dense(lines, record.dt).beside(record)

    def run(self, spikes: ArrayLike, n_jobs: int | None = None, bins: Bins = None) -> SpikeRecord:
        """The response to each trial, from rest and with fixed weights.

        With ``bins``, a number or step edges, the record need keep only counts in those bins.
        """
        lines = self._lines(spikes)
        if not self.n_neurons:
            return SpikeRecord.from_dense(lines, self.blueprint_.dt)
        record = self._simulator.run(
            lines, n_jobs=n_jobs, seed=self.seeds(lines), bins=self._kept_bins(bins), progress=False
        )
        return self._with_relays(lines, record)

    def training_subset(self, n_trials: int, n_steps: int) -> np.ndarray:
        """Which trials of a stage to learn from."""
        learns = self.blueprint_.without_errors().rules and self.n_neurons
        return self.part("schedule").subset(n_trials, n_steps) if learns else np.arange(0)

    def learn(
        self,
        spikes: ArrayLike,
        y: ArrayLike | None = None,
        bins: Bins = None,
        signal: np.ndarray | None = None,
    ) -> SpikeRecord:
        """Present the trials in turn with the rules on, and return the response while learning.

        Parameters
        ----------
        spikes : array (n_trials, n_lines, n_steps)
        y : array (n_trials,), optional
            The classes, from which a rule that declares ``reward`` gets `class_rewards`.
        bins : int or array, optional
            As in `run`.
        signal : array (n_trials, n_neurons), optional
            Instead of ``y``, each neuron's ``reward`` or ``error`` in each trial.
        """
        lines = self._lines(spikes)
        if not (self.blueprint_.rules and self.n_neurons):
            return self.run(spikes, bins=bins)
        return self._with_relays(lines, self._learn(lines, y, self._kept_bins(bins), signal))

    def train(
        self, spikes: ArrayLike, y: ArrayLike | None = None, signal: np.ndarray | None = None
    ) -> Self:
        """`learn`, without the cost of a record."""
        if self.blueprint_.rules and self.n_neurons:
            self._learn(self._lines(spikes), y, 1, signal)
        return self

    def _learn(
        self, lines: np.ndarray, y: ArrayLike | None, bins: Bins, signal: np.ndarray | None
    ) -> SpikeRecord:
        blueprint = self.blueprint_.without_errors() if signal is None else self.blueprint_
        if signal is None and blueprint.supervised:
            signal = self._class_rewards(y)
        elif signal is not None and not (blueprint.supervised or blueprint.error_rule):
            raise ValueError("No rule of this cube declares reward or error, to take the signal.")
        if signal is not None and np.shape(signal) != (shape := (len(lines), self.n_neurons)):
            raise ValueError(f"signal must have the shape {shape}, not {np.shape(signal)}.")
        self.__dict__.pop("_simulator", None)  # it will be out of date, and may be large
        runner = self.__dict__.setdefault("_runner", Runner(learning=True))
        seeds, records, learned = self.seeds(lines), [], {}
        for own in [slice(None)] if self.history_ is None else self.history_.pieces(len(lines)):
            taught = None if signal is None else signal[own]
            record, learned = runner.run(blueprint, lines[own], seeds[own], bins, taught)
            blueprint = blueprint.with_learned(learned)
            records.append(record)
            if self.history_ is not None:
                self.history_ = self.history_.add(blueprint, len(record), record)
        schedule, before = self.part("schedule"), self.blueprint_.learned()
        kept = {
            name: schedule.kept(before[name], after, len(lines), self.n_seen_)
            for name, after in learned.items()
        }
        self._set(self.blueprint_.with_learned(kept))
        return records[0] if len(records) == 1 else SpikeRecord.concatenate(records)

    @property
    def keeps_coincidences(self) -> bool:
        """Whether a classifier should keep its inputs' coincidences: to learn, or to locate."""
        on_head = self.inputs_.cap is not None and self.inputs_.bands is not None
        return bool(self.layout_.learners.size) or (on_head and len(self.positions_) <= _MOST_MIXED)

    def learner_weights(self) -> np.ndarray:
        """Of the columns that learn from errors, (n_bands, n_columns, n_places)."""
        return Learners(self.blueprint_, self.layout_, self.inputs_).weights

    def keep_best(
        self, tried: Sequence[np.ndarray], scores: Sequence[float], spikes: np.ndarray
    ) -> Self:
        """Give those columns the best of the weights that passes over these spikes led to."""
        learners = Learners(self.blueprint_, self.layout_, self.inputs_)
        self._set(learners.blueprint(tried[int(np.argmax(scores))]))
        self.held_out_ = list(scores)
        if self.history_ is not None:
            passes = [learners.blueprint(weights) for weights in tried]
            self.history_ = self.history_.with_passes(passes, scores, spikes)
        return self

    def _class_rewards(self, y: ArrayLike | None) -> np.ndarray:
        if y is None:
            raise ValueError("A rule that uses `reward` needs the class of each trial.")
        labels, index = np.unique(np.asarray(y), return_inverse=True)
        self.classes_ = list(dict.fromkeys([*self.classes_, *labels.tolist()]))
        numbers = np.array([self.classes_.index(label) for label in labels.tolist()])
        return class_rewards(numbers, self.n_neurons)[index]

    def end_stage(self, n_trials: int = 0) -> Self:
        """Count a stage's trials, and prune the synapses that learn, all together, by ``prune``."""
        self.n_seen_ += n_trials
        self.__dict__.pop("_runner", None)
        blueprint = self.blueprint_
        names = list(filter(blueprint.without_errors().rule_for, PROJECTIONS)) or ["recurrent"]
        parts = [getattr(blueprint, name) for name in names]
        w = np.concatenate([part.w for part in parts])
        floor = np.concatenate([part.initial for part in parts]) * (self.prune_to == "initial")
        pruned = prune_weakest(w, self.prune, floor) if self.prune else w
        self.pruning_ = (int(np.sum(w != floor)), int(np.sum(pruned != floor)))
        if self.prune:
            pieces = np.split(pruned, [len(parts[0])])
            self._set(blueprint.with_learned(dict(zip(names, pieces, strict=False))))
        return self
