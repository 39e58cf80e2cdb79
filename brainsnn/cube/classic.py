"""The published cube."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..engine import SpikeRecord
from ..space import Space, nearest_neurons
from .base import BaseCube
from .layout import Layout
from .models import Neuron, Plasticity
from .wiring import Projection, distances, neighbours, small_world

_INPUT_REACH = 0.5  # like any neuron, an input is the sender in half of its pairs


class Cube(BaseCube):
    """One neuron at each point of a space, wired as a small world (Kasabov 2014).

    Each channel takes over the neuron nearest to it, which relays its rises. A twin in the same
    place relays its falls, through synapses that start at 0. A record lists the relays, then the
    twins, then the neurons of the Brian2 group.

    Parameters
    ----------
    space : Space, optional
        The bundled Talairach atlas at 10 mm by default.
    neuron : str or Neuron
    plasticity : str, Plasticity, a list of them, or None
        None gives a cube that does not learn.
    constants : dict, optional
        Other values for constants of the neuron and the rules, such as ``{"v_threshold": 0.4}``.
    radius : float
        Neurons up to this many spacings apart are connected.
    weight : float
        The greatest initial weight, between nearest neighbours. Inputs have twice this.
    inhibitory : float
        The share of recurrent synapses that start negative.
    conduction_speed : float, optional
        In m/s. Recurrent synapses then have delays in proportion to their length.
    prune : float
        Cube pruning: the share of weakest weights of each sign that goes after each stage.
    prune_to : {"initial", "zero"}
        What pruned weights become: the thesis resets them, the paper sets them to zero.
    replay : bool
        Whether an estimator presents the trials again, with fixed weights, for its readout. If not,
        the readout sees the response of the cube as it learns.
    random_state : int, optional
    """

    def __init__(
        self,
        space: Space | None = None,
        neuron: str | Neuron = "lif_constant_leak",
        plasticity: str | Plasticity | Sequence[str | Plasticity] | None = "stdp",
        constants: Mapping[str, Any] | None = None,
        radius: float = 2.5,
        weight: float = 0.1,
        inhibitory: float = 0.2,
        conduction_speed: float | None = None,
        prune: float = 0.0,
        prune_to: str = "initial",
        replay: bool = True,
        random_state: Any = None,
    ) -> None:
        self.space = space
        self.neuron = neuron
        self.plasticity = plasticity
        self.constants = constants
        self.radius = radius
        self.weight = weight
        self.inhibitory = inhibitory
        self.conduction_speed = conduction_speed
        self.prune = prune
        self.prune_to = prune_to
        self.replay = replay
        self.random_state = random_state

    def _wire(self, space: Space, n_bands: int, rng: np.random.Generator) -> list[Projection]:
        if not self.radius > 0 or not 0 <= self.inhibitory <= 1:
            raise ValueError(
                f"radius must be positive and inhibitory from 0 to 1, not {self.radius!r} and "
                f"{self.inhibitory!r}."
            )
        relays = nearest_neurons(space, np.tile(self.positions_, (n_bands, 1)))
        others = np.setdiff1d(np.arange(len(space)), relays)
        if not len(others):
            raise ValueError(f"The {len(relays)} inputs take every neuron. Use a larger space.")
        self.neurons_ = space.take(others)
        self.layout_ = Layout(space.take(np.concatenate([relays, relays, others])))

        points, sites = self.neurons_.positions, space.positions[relays]
        reach = self.radius * space.spacing
        recurrent = small_world(points, reach, self.inhibitory, rng)
        w = self.weight * recurrent.w
        pre, post = neighbours(sites, points, reach)
        reached = rng.random(len(pre)) < _INPUT_REACH
        pre, post = pre[reached], post[reached]
        nearness = (space.spacing / distances(sites, pre, points, post)).clip(max=1)
        rises = 2 * self.weight * rng.random(len(pre)) * nearness
        inputs = Projection.of(
            np.concatenate([pre, pre + len(relays)]),
            np.tile(post, 2),
            np.concatenate([rises, np.zeros(len(pre))]),
            (2 * len(relays), len(others)),
        )
        return [inputs, Projection(recurrent.pre, recurrent.post, w, w, recurrent.shape)]

    def run(self, spikes: ArrayLike, n_jobs: int | None = None, bins: Any = None) -> SpikeRecord:
        """The response to each trial, from rest and with fixed weights, with every spike."""
        return super().run(spikes, n_jobs)

    def learn(self, spikes: ArrayLike, y: ArrayLike | None = None, bins: Any = None) -> SpikeRecord:
        """Present the trials in turn with the rules on, and return the response while learning."""
        return super().learn(spikes, y)

    def _record(self, lines: np.ndarray, record: SpikeRecord) -> SpikeRecord:
        n_trials, n_lines, n_steps = lines.shape
        trial, line, step = np.nonzero(lines)
        return SpikeRecord.from_events(
            np.concatenate([trial, record.trial]),
            np.concatenate([step, record.step]),
            np.concatenate([line, record.neuron + n_lines]),
            (n_trials, n_lines + record.n_neurons, n_steps),
            record.dt,
        )
