"""The default decoder's cube: ON and OFF neurons for each band, below the channels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..space import Space, nearest_neurons
from .base import BaseCube
from .layout import Layout
from .models import Neuron, Plasticity
from .wiring import Projection, small_world

_LISTENS_TO = 8  # channels at most
_FALL_OFF = 0.6  # the length over which input weights fall by e, in spacings of the channels,
_WIDEST_FALL_OFF = 25.0  # or in mm if that is less: channels far apart see different things
_WEAKEST = 0.1  # of a neuron's strongest input weight; weaker synapses would only cost time
_LESSON_STEPS = 6_000  # thresholds settle within this many steps of a stage
_STAGE_WORTH = 2  # trials, against all that came before
_USUAL_STEP = 1 / 128  # seconds


class BandCube(BaseCube):
    """Columns of neurons at atlas points, with an ON and an OFF neuron for each band.

    A neuron listens to the nearest channels in its band. In an ON neuron positive spikes excite and
    negative ones inhibit, in an OFF neuron the reverse. So ON less OFF follows the local waveform,
    and ON plus OFF the local power. Neurons of one kind and band are wired as a small world.

    After n trials, a further stage moves weights and thresholds by 2 / (n + 2) of what it learned.
    A readout's prototypes sharpen only as the root of n, so the cube goes on learning and still
    changes less than they can resolve.

    Parameters
    ----------
    space : Space, optional
        The points from which the columns' sites are chosen; the Talairach atlas at 10 mm by
        default.
    n_sites : int, optional
        By default twice the channels, but from 16 to 160, and at least one for each channel.
    neuron, plasticity, constants, conduction_speed, prune, prune_to, replay, random_state
        As in `Cube`.
    weight : float
        The greatest initial recurrent weight. Each neuron's input weights have length 1.
    direct : bool
        Whether the column right below a channel listens to it alone. That keeps the size of a very
        local source, which suits regression, but costs accuracy on rhythms.
    """

    def __init__(
        self,
        space: Space | None = None,
        n_sites: int | None = None,
        neuron: str | Neuron = "lif_fast",
        plasticity: str | Plasticity | Sequence[str | Plasticity] | None = (
            "homeostasis",
            "stdp_recurrent",
        ),
        constants: Mapping[str, Any] | None = None,
        weight: float = 0.05,
        direct: bool = False,
        conduction_speed: float | None = None,
        prune: float = 0.0,
        prune_to: str = "initial",
        replay: bool = True,
        random_state: Any = None,
    ) -> None:
        self.space = space
        self.n_sites = n_sites
        self.neuron = neuron
        self.plasticity = plasticity
        self.constants = constants
        self.weight = weight
        self.direct = direct
        self.conduction_speed = conduction_speed
        self.prune = prune
        self.prune_to = prune_to
        self.replay = replay
        self.random_state = random_state

    def _wire(self, space: Space, n_bands: int, rng: np.random.Generator) -> list[Projection]:
        channels = self.positions_
        usual = max(min(max(2 * len(channels), 16), 160), len(channels))
        n_sites = usual if self.n_sites is None else self.n_sites
        if not (isinstance(n_sites, int | np.integer) and n_sites > 0):
            raise ValueError(f"n_sites must be a positive whole number, not {n_sites!r}.")
        sites = space.take(_choose_sites(space, channels, min(n_sites, len(space)), rng))
        drive = _drive(sites.positions, channels, space.spacing)
        if self.direct and len(sites) >= len(channels):
            drive[: len(channels)] = np.eye(len(channels))
        self.layout_ = Layout(sites, drive, n_bands)
        self.neurons_ = sites.take(self.layout_.site_of_neuron)

        per_sign = sparse.kron(sparse.eye_array(n_bands), sparse.coo_array(drive.T), format="coo")
        signed = sparse.kron([[1, -1], [-1, 1]], per_sign, format="coo")
        inputs = Projection.of(signed.row, signed.col, signed.data, signed.shape)

        reach = 1.5 * _spacing(sites.positions, space.spacing)
        worlds = [small_world(sites.positions, reach, 0.5, rng) for _ in range(2 * n_bands)]
        joined = sparse.block_diag([world.to_sparse() for world in worlds], format="coo")
        recurrent = Projection.of(joined.row, joined.col, self.weight * joined.data, joined.shape)
        return [inputs, recurrent]

    def _at_step(self, constants: dict[str, Any], dt: float) -> dict[str, Any]:
        """Signals far slower than EEG get neurons that are slower by as much."""
        slowing = dt / _USUAL_STEP if dt > 1.5 * _USUAL_STEP else 1
        return {
            name: value * slowing ** value.dim.get_dimension("s")
            if hasattr(value, "dim")
            else value
            for name, value in constants.items()
        }

    def lessons(self, n_trials: int, n_steps: int) -> np.ndarray:
        """An even sample of the stage: learning runs on one core, and soon has seen enough."""
        offered = super().lessons(n_trials, n_steps)
        most = -(-_LESSON_STEPS // n_steps)
        return offered if len(offered) <= most else np.arange(most) * n_trials // most

    def _consolidate(self, before: np.ndarray, after: np.ndarray, n_trials: int) -> np.ndarray:
        weight = min(n_trials, _STAGE_WORTH)
        return before + (after - before) * weight / (self.n_seen_ + weight)


def _spacing(points: np.ndarray, least: float) -> float:
    """The usual distance from a point to the next."""
    if len(points) < 2:
        return least
    return max(float(np.median(KDTree(points).query(points, k=2)[0][:, 1])), least)


def _choose_sites(
    space: Space, channels: np.ndarray, n_sites: int, rng: np.random.Generator
) -> np.ndarray:
    """A point of the space below each channel, then points on the way to its neighbours."""
    if n_sites < len(channels):
        return nearest_neurons(space, channels[rng.permutation(len(channels))[:n_sites]])
    start = np.resize(rng.permutation(len(channels)), n_sites - len(channels))
    ranked = KDTree(channels).query(channels[start], k=[1, 2, 3, 4])[1].reshape(-1, 4)
    ranks = rng.integers(1, 4, len(start)).clip(max=len(channels) - 1)
    end = ranked[np.arange(len(start)), ranks]
    share = rng.uniform(0.2, 0.5, (len(start), 1))
    between = (1 - share) * channels[start] + share * channels[end]
    return nearest_neurons(space, np.concatenate([channels, between]))


def _drive(sites: np.ndarray, channels: np.ndarray, least_spacing: float) -> np.ndarray:
    """Input weights (n_sites, n_channels) that fall off with distance; each row has length 1."""
    ranks = np.arange(min(_LISTENS_TO, len(channels))) + 1
    distance, nearest = KDTree(channels).query(sites, k=ranks)
    fall_off = min(_FALL_OFF * _spacing(channels, least_spacing), _WIDEST_FALL_OFF)
    w = np.exp((distance[:, :1] - distance) / fall_off)
    w[w < _WEAKEST] = 0
    drive = np.zeros((len(sites), len(channels)))
    np.put_along_axis(drive, nearest, w / np.linalg.norm(w, axis=1, keepdims=True), axis=1)
    return drive
