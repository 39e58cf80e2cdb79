"""Give each input its place in a space."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import linear_sum_assignment, quadratic_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from .frames import check_points
from .geometry import Space

MAX_MATCHED = 1000  # graph matching takes cubic time
_SMOOTHING = 1.5  # steps


def _check_room(space: Space, n_inputs: int) -> None:
    if n_inputs > len(space):
        raise ValueError(
            f"{n_inputs} inputs cannot each have a neuron of their own among {len(space)}. "
            "Use a finer spacing or a larger box."
        )


def nearest_neurons(space: Space, positions: ArrayLike, distinct: bool = True) -> np.ndarray:
    """The index of the neuron nearest to each of the positions (n, 3), in mm.

    With ``distinct``, no neuron is used twice, and the sum of squared distances is kept least.
    """
    points = check_points(positions)
    tree = KDTree(space.positions)
    nearest = tree.query(points)[1]
    if not distinct or len(np.unique(nearest)) == len(points):
        return nearest
    _check_room(space, len(points))
    candidates = np.arange(len(space))
    if len(space) > 10 * len(points):
        # Some best assignment gives each of n points one of its n nearest neurons.
        candidates = np.unique(tree.query(points, k=len(points))[1])
    costs = cdist(points, space.positions[candidates], "sqeuclidean")
    return candidates[linear_sum_assignment(costs)[1]]


def _spread_sites(space: Space, n_sites: int, rng: np.random.Generator) -> np.ndarray:
    """Neurons far from each other, on the surface as long as it has room."""
    points = space.positions[
        space.depth <= max(space.spacing / 2, np.sort(space.depth)[n_sites - 1])
    ]
    chosen = [int(rng.integers(len(points)))]
    gap = np.full(len(points), np.inf)
    while len(chosen) < n_sites:
        gap = np.minimum(gap, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(int(gap.argmax()))
    return points[chosen]


def _similarity(spikes: np.ndarray) -> np.ndarray:
    """The positive correlations between channels' smoothed spike trains."""
    products = np.zeros((spikes.shape[1],) * 2)
    for trial in spikes:
        smooth = gaussian_filter1d(trial.astype(float), _SMOOTHING, axis=1)
        smooth -= smooth.mean(axis=1, keepdims=True)
        products += smooth @ smooth.T
    norms = np.sqrt(products.diagonal()).clip(min=1e-9)
    similarity = (products / np.outer(norms, norms)).clip(min=0)
    np.fill_diagonal(similarity, 0)
    return similarity


def place_by_similarity(space: Space, spikes: ArrayLike, random_state: Any = None) -> np.ndarray:
    """Place channels that have no position, so that those that spike alike lie close.

    Sites are spread over the surface of ``space``. Graph matching then assigns the channels to
    them, seeking the least sum over pairs of squared correlation times distance.

    Parameters
    ----------
    space : Space
    spikes : array, shape (n_trials, n_channels, n_steps)
        Signed spikes of the training trials only.
    random_state : int, numpy.random.Generator or None

    Returns
    -------
    ndarray, shape (n_channels, 3)
        The positions of distinct neurons, in mm.
    """
    spikes = np.asarray(spikes)
    if spikes.ndim != 3 or 0 in spikes.shape:
        raise ValueError(f"spikes must be (n_trials, n_channels, n_steps), not {spikes.shape}.")
    n_channels = spikes.shape[1]
    if n_channels > MAX_MATCHED:
        raise ValueError(
            f"Graph matching places at most {MAX_MATCHED:,} channels, not {n_channels:,}. "
            "Give their positions."
        )
    _check_room(space, n_channels)
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    rng = np.random.default_rng(random_state)
    sites = _spread_sites(space, n_channels, rng)
    similarity, distance = _similarity(spikes) ** 2, cdist(sites, sites)
    n_starts = int(np.clip(600 // n_channels, 1, 20))
    results = [
        quadratic_assignment(similarity, distance, options={"P0": "randomized", "rng": rng})
        for _ in range(n_starts)
    ]
    return sites[min(results, key=lambda result: result.fun).col_ind]
