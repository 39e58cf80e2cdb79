"""The cubes that come with their own defaults: the published one, the default decoder's, none."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..space import Space
from .base import BaseCube, Rules
from .columns import Columns
from .models import Neuron
from .schedule import Schedule
from .wiring import PassThrough, SmallWorld, Wiring


class Cube(BaseCube):
    """The published cube: a `SmallWorld` of leaky neurons that learn by STDP (Kasabov 2014).

    Parameters
    ----------
    space : Space, optional
        The points that may hold neurons; the bundled Talairach atlas at 10 mm by default.
    neuron : str or Neuron
    plasticity : str, Plasticity, a list of them, or None
        None gives a cube that does not learn.
    constants : dict, optional
        Other values for constants of the neuron and the rules, such as ``{"v_threshold": 0.4}``.
    radius, weight, inhibitory : float, optional
        Short for ``wiring__radius`` and so on.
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
    wiring : Wiring, optional
    schedule : Schedule, optional
    usual_step : float, optional
        The step in seconds for which the models' constants are stated. Where a step is over 1.5
        times as long, their times stretch in proportion.
    history : bool or list of int
        The neurons whose `History` is kept as ``history_``; with True, six of them.
    """

    tag = "published cube"
    _shorthands = ("radius", "weight", "inhibitory")

    def __init__(
        self,
        space: Space | None = None,
        neuron: str | Neuron = "lif_constant_leak",
        plasticity: Rules = "stdp",
        constants: Mapping[str, Any] | None = None,
        radius: float | None = None,
        weight: float | None = None,
        inhibitory: float | None = None,
        conduction_speed: float | None = None,
        prune: float = 0.0,
        prune_to: str = "initial",
        replay: bool = True,
        random_state: Any = None,
        *,
        wiring: Wiring | None = None,
        schedule: Schedule | None = None,
        usual_step: float | None = None,
        history: bool | Sequence[int] = False,
    ) -> None:
        self.space, self.wiring, self.schedule = space, wiring, schedule
        self.radius, self.weight, self.inhibitory = radius, weight, inhibitory
        self.neuron, self.plasticity, self.constants = neuron, plasticity, constants
        self.conduction_speed, self.usual_step = conduction_speed, usual_step
        self.prune, self.prune_to, self.replay = prune, prune_to, replay
        self.random_state, self.history = random_state, history

    def _default_parts(self) -> dict[str, Any]:
        return {"wiring": SmallWorld(), "schedule": Schedule()}


class BandCube(BaseCube):
    """The default decoder's cube: `Columns` of fast neurons, some of which learn from errors.

    Its schedule learns from 6,000 steps of a stage, within which thresholds settle, and gives a
    later stage the weight of 2 trials.

    Parameters
    ----------
    n_sites, weight, direct : optional
        Short for ``wiring__n_sites`` and so on. The other parameters are as in `Cube`.
    """

    tag = "band cube"
    _shorthands = ("n_sites", "weight", "direct")

    def __init__(
        self,
        space: Space | None = None,
        n_sites: int | None = None,
        neuron: str | Neuron = "lif_fast",
        plasticity: Rules = ("homeostasis", "stdp_recurrent", "stdp_error"),
        constants: Mapping[str, Any] | None = None,
        weight: float | None = None,
        direct: bool | None = None,
        conduction_speed: float | None = None,
        prune: float = 0.0,
        prune_to: str = "initial",
        replay: bool = True,
        random_state: Any = None,
        *,
        wiring: Wiring | None = None,
        schedule: Schedule | None = None,
        usual_step: float | None = 1 / 128,
        history: bool | Sequence[int] = False,
    ) -> None:
        self.space, self.wiring, self.schedule = space, wiring, schedule
        self.n_sites, self.weight, self.direct = n_sites, weight, direct
        self.neuron, self.plasticity, self.constants = neuron, plasticity, constants
        self.conduction_speed, self.usual_step = conduction_speed, usual_step
        self.prune, self.prune_to, self.replay = prune, prune_to, replay
        self.random_state, self.history = random_state, history

    def _default_parts(self) -> dict[str, Any]:
        return {"wiring": Columns(), "schedule": Schedule(max_steps=6_000, stage_weight=2)}


class NoCube(BaseCube):
    """Hands the encoded spikes straight to the readout, as the papers' ImSNN does.

    Parameters
    ----------
    space : Space, optional
        Names the place of each input; the Talairach atlas by default.
    """

    tag = "no cube"

    wiring, schedule, neuron = PassThrough(), Schedule(), "lif_fast"
    plasticity = constants = conduction_speed = usual_step = None
    prune, prune_to, replay, random_state, history = 0.0, "initial", True, 0, False

    def __init__(self, space: Space | None = None) -> None:
        self.space = space
