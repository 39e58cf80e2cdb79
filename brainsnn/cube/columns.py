"""The default wiring: columns of ON and OFF neurons for each band, below the inputs."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..encoding import Inputs
from ..space import Space, nearest_neurons
from .layout import Layout
from .synapses import Projection, small_world
from .wiring import Circuit, Wiring, check_small_world

_WEAKEST = 0.1  # of a neuron's strongest input weight; weaker synapses would only cost time


class Columns(Wiring):
    """Columns of neurons at points of the space, with an ON and an OFF neuron for each band.

    A neuron listens to the nearest inputs in its band, with weights of length 1. In an ON neuron
    positive spikes excite and negative ones inhibit, in an OFF neuron the reverse. So ON less OFF
    follows the local waveform, and ON plus OFF the local power. Neurons of one polarity and band
    are wired as a small world.

    Parameters
    ----------
    n_sites : int, optional
        By default twice the places of the inputs, but from 16 to 160, and at least one for each.
    weight : float
        The greatest initial recurrent weight.
    direct : bool
        Whether the column right below a place listens to it alone. That keeps the size of a very
        local source, which suits regression, but costs accuracy on rhythms.
    n_neighbours : int
        The most places that a column listens to.
    fall_off, max_fall_off : float
        The length over which input weights fall by e, in spacings of the places; and its limit in
        mm, since places far apart see different things.
    radius : float
        Columns up to this many of their spacings apart are connected.
    inhibitory : float
        The share of recurrent synapses that start negative.
    """

    tag = "columns"

    def __init__(
        self,
        n_sites: int | None = None,
        weight: float = 0.05,
        direct: bool = False,
        n_neighbours: int = 8,
        fall_off: float = 0.6,
        max_fall_off: float = 25.0,
        radius: float = 1.5,
        inhibitory: float = 0.5,
    ) -> None:
        self.n_sites = n_sites
        self.weight = weight
        self.direct = direct
        self.n_neighbours = n_neighbours
        self.fall_off = fall_off
        self.max_fall_off = max_fall_off
        self.radius = radius
        self.inhibitory = inhibitory

    def wire(self, inputs: Inputs, space: Space, rng: np.random.Generator) -> Circuit:
        """The circuit for these inputs, with its neurons at points of ``space``."""
        check_small_world(self.radius, self.inhibitory)
        places = inputs.positions
        usual = max(min(max(2 * len(places), 16), 160), len(places))
        n_sites = usual if self.n_sites is None else self.n_sites
        if not (isinstance(n_sites, int | np.integer) and n_sites > 0):
            raise ValueError(f"n_sites must be a positive whole number, not {n_sites!r}.")
        sites = space.take(_choose_sites(space, places, min(n_sites, len(space)), rng))
        drive = self._drive(sites.positions, places, space.spacing)
        if self.direct and len(sites) >= len(places):
            drive[: len(places)] = np.eye(len(places))

        heard = sparse.csr_array(drive.T)[inputs.place].tocoo()
        neuron = inputs.band[heard.row] * len(sites) + heard.col
        shape = (len(inputs), inputs.n_bands * len(sites))
        rises_to_on = sparse.coo_array((heard.data, (heard.row, neuron)), shape)
        driving = sparse.kron([[1, -1], [-1, 1]], rises_to_on, format="coo")

        reach = self.radius * _spacing(sites.positions, space.spacing)
        worlds = [
            small_world(sites.positions, reach, self.inhibitory, rng).to_sparse()
            for _ in range(2 * inputs.n_bands)
        ]
        return Circuit(
            Layout.columns(sites, inputs.n_bands, drive),
            Projection.from_sparse(driving),
            Projection.from_sparse(self.weight * sparse.block_diag(worlds, format="coo")),
        )

    def _drive(self, sites: np.ndarray, places: np.ndarray, least_spacing: float) -> np.ndarray:
        """Input weights (n_sites, n_places) that fall off with distance; each row has length 1."""
        ranks = np.arange(min(self.n_neighbours, len(places))) + 1
        distance, nearest = KDTree(places).query(sites, k=ranks)
        fall_off = min(self.fall_off * _spacing(places, least_spacing), self.max_fall_off)
        w = np.exp((distance[:, :1] - distance) / fall_off)
        w[w < _WEAKEST] = 0
        drive = np.zeros((len(sites), len(places)))
        np.put_along_axis(drive, nearest, w / np.linalg.norm(w, axis=1, keepdims=True), axis=1)
        return drive


def _spacing(points: np.ndarray, least: float) -> float:
    """The usual distance from a point to the next."""
    if len(points) < 2:
        return least
    return max(float(np.median(KDTree(points).query(points, k=2)[0][:, 1])), least)


def _choose_sites(
    space: Space, places: np.ndarray, n_sites: int, rng: np.random.Generator
) -> np.ndarray:
    """A point of the space below each place, then points on the way to its neighbours."""
    if n_sites < len(places):
        return nearest_neurons(space, places[rng.permutation(len(places))[:n_sites]])
    start = np.resize(rng.permutation(len(places)), n_sites - len(places))
    ranked = KDTree(places).query(places[start], k=[1, 2, 3, 4])[1].reshape(-1, 4)
    ranks = rng.integers(1, 4, len(start)).clip(max=len(places) - 1)
    end = ranked[np.arange(len(start)), ranks]
    share = rng.uniform(0.2, 0.5, (len(start), 1))
    between = (1 - share) * places[start] + share * places[end]
    return nearest_neurons(space, np.concatenate([places, between]))
