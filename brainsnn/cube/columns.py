"""The default wiring: columns of neurons, one for each band, that listen to their own place."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..encoding import Inputs
from ..encoding.inputs import SIZE
from ..encoding.whitening import inverse_root
from ..space import Cap, Space, nearest_neurons
from ..space.electrodes import HEAD_CENTRE
from .layout import OFF, ON, Layout
from .synapses import Projection, small_world
from .wiring import Circuit, Wiring, check_small_world

_RIDGE = 0.3
_WEAKEST = 0.1  # of a neuron's strongest input weight; weaker synapses would only cost time


class Columns(Wiring):
    """Columns of neurons at points of the space, with an ON neuron for each band.

    On a head, a column listens to the pattern that a dipole at its place would send to the scalp.
    Without one, it listens to the nearest inputs. Its weights have length 1. In an ON neuron
    positive spikes excite and negative ones inhibit, so its rate follows the local power. The broad
    band also has an OFF neuron, with the opposite weights: ON less OFF follows the waveform.
    Neurons of one polarity and band are wired as a small world.

    On a head, the first columns are those of the scalp: each lies below an electrode, and listens
    to it and a little to its neighbours.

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
        Without a head, the length over which input weights fall by e, in spacings of the places;
        and its limit in mm, since places far apart see different things.
    radius : float
        Columns up to this many of their spacings apart are connected.
    inhibitory : float
        The share of recurrent synapses that start negative.
    tangential : float
        On a head, the share of columns whose dipole lies along the scalp, and does not point at it.
    """

    tag = "columns"

    def __init__(
        self,
        n_sites: int | None = None,
        weight: float = 0.05,
        direct: bool = False,
        n_neighbours: int = 5,
        fall_off: float = 0.6,
        max_fall_off: float = 25.0,
        radius: float = 1.5,
        inhibitory: float = 0.5,
        tangential: float = 0.67,
    ) -> None:
        self.n_sites = n_sites
        self.weight = weight
        self.direct = direct
        self.n_neighbours = n_neighbours
        self.fall_off = fall_off
        self.max_fall_off = max_fall_off
        self.radius = radius
        self.inhibitory = inhibitory
        self.tangential = tangential

    def wire(self, inputs: Inputs, space: Space, rng: np.random.Generator) -> Circuit:
        """The circuit for these inputs, with its neurons at points of ``space``."""
        check_small_world(self.radius, self.inhibitory)
        places = inputs.positions
        least = len(places) if inputs.cap is None else len(places) * 5 // 4
        usual = max(min(max(2 * len(places), 16), 160), least)
        n_sites = usual if self.n_sites is None else self.n_sites
        if not (isinstance(n_sites, int | np.integer) and n_sites > 0):
            raise ValueError(f"n_sites must be a positive whole number, not {n_sites!r}.")
        sites = space.take(_choose_sites(space, places, min(n_sites, len(space)), rng))
        drive, scalp = self._drive(sites.positions, places, space.spacing), np.empty(0, int)
        if inputs.cap is not None:
            scalp = np.arange(len(places) * (len(sites) > len(places)))
            drive[len(scalp) :] = self._dipoles(sites.positions[len(scalp) :], inputs.cap)
        if self.direct and len(sites) >= len(places):
            drive[: len(places)] = np.eye(len(places))

        columns = np.arange(len(sites))
        # Each population: its sites, band and polarity. The small worlds come first.
        worlds = [*((columns, band, ON) for band in range(inputs.n_bands)), (columns, 0, OFF)]
        sized = columns[: np.count_nonzero(inputs.band == SIZE)]
        groups = [*worlds, (sized, SIZE, ON), (sized, SIZE, OFF)]
        site = np.concatenate([own for own, _, _ in groups])
        band, polarity = np.repeat([rest for _, *rest in groups], [len(g[0]) for g in groups], 0).T

        listening = sparse.csr_array(inputs.band[:, None] == band).tocoo()
        w = drive[site[listening.col], inputs.place[listening.row]]
        w = np.where(band[listening.col] == SIZE, 1, w) * polarity[listening.col]
        rises = sparse.coo_array((w, listening.coords), listening.shape)
        rises.eliminate_zeros()

        reach = self.radius * _spacing(sites.positions, space.spacing)
        each = [small_world(sites.positions, reach, self.inhibitory, rng) for _ in worlds]
        recurrent = self.weight * sparse.block_diag([own.to_sparse() for own in each], format="coo")
        recurrent.resize((len(site), len(site)))
        return Circuit(
            Layout(sites, site, band, polarity, 0, drive, scalp),
            Projection.from_sparse(sparse.vstack([rises, -rises])),
            Projection.from_sparse(recurrent),
        )

    def _dipoles(self, sites: np.ndarray, cap: Cap) -> np.ndarray:
        """Input weights (n_sites, n_places): the strongest part of each dipole's pattern."""
        outward = sites - HEAD_CENTRE
        around = np.cross(outward, [0.0, 1.0, 0.1])
        directions = np.stack([outward, around, np.cross(outward, around)])
        order = np.arange(len(sites))
        kind = np.where(order < (1 - self.tangential) * len(sites), 0, 1 + order % 2)
        modes = cap.modes / np.linalg.norm(cap.modes, axis=1, keepdims=True)
        modes = inverse_root(modes @ modes.T, _RIDGE) @ modes  # as the lines are whitened
        field = cap.head.lead_field(modes, KDTree(cap.head.sources).query(sites)[1])
        drive = np.einsum("scd,sd->sc", field, directions[kind, order])
        ranks = np.argsort(np.argsort(-np.abs(drive), axis=1, kind="stable"), axis=1)
        drive *= ranks < self.n_neighbours
        return drive / np.linalg.norm(drive, axis=1, keepdims=True).clip(min=1e-30)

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
