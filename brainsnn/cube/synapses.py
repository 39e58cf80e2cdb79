"""Who connects to whom, and how strongly. Only near pairs are ever looked at."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..state import Saved

MAX_SYNAPSES = 100_000_000


@dataclass(frozen=True, eq=False)
class Projection(Saved):
    """Synapses from one group to another, sorted by sender and then receiver.

    Attributes
    ----------
    pre, post : ndarray of int, shape (n_synapses,)
    w, initial : ndarray, shape (n_synapses,)
        The present weights, and those before any learning.
    shape : tuple of int
        The numbers of senders and of receivers.
    """

    tag = "projection"

    pre: np.ndarray
    post: np.ndarray
    w: np.ndarray
    initial: np.ndarray
    shape: tuple[int, int]

    @staticmethod
    def of(pre: np.ndarray, post: np.ndarray, w: np.ndarray, shape: tuple[int, int]) -> Projection:
        """New synapses, given in any order."""
        order = np.argsort(pre.astype(np.int64) * shape[1] + post)
        w = np.asarray(w[order], float)
        return Projection(pre[order].astype(np.int32), post[order].astype(np.int32), w, w, shape)

    @staticmethod
    def from_sparse(weights: sparse.sparray) -> Projection:
        """A synapse for each stored entry of a matrix, (n_senders, n_receivers)."""
        entries = sparse.coo_array(weights)
        return Projection.of(entries.row, entries.col, entries.data, entries.shape)

    @staticmethod
    def none(shape: tuple[int, int]) -> Projection:
        """No synapses between groups of these sizes."""
        return Projection.from_sparse(sparse.coo_array(shape))

    def __len__(self) -> int:
        return len(self.w)

    def with_weights(self, w: np.ndarray) -> Projection:
        """The same synapses with other weights."""
        return replace(self, w=w)

    def to_sparse(self) -> sparse.csr_array:
        """The weights as a matrix, (n_senders, n_receivers)."""
        return sparse.csr_array((self.w.copy(), (self.pre, self.post)), shape=self.shape)


def small_world(
    positions: np.ndarray, radius: float, inhibitory: float, rng: np.random.Generator
) -> Projection:
    """One synapse, in a random direction, for each pair of points within ``radius``.

    A weight is U(0, 1) · d_min / d, and negative with the probability ``inhibitory``.
    """
    tree = KDTree(positions)
    radius *= 1 + 1e-9  # so that rounding never decides about lattice points at the very radius
    sample = positions[:: max(1, len(positions) // 200)]
    expected = tree.query_ball_point(sample, radius, return_length=True).mean() * len(positions) / 2
    if expected > MAX_SYNAPSES:
        raise ValueError(
            f"A radius of {radius:g} mm gives about {expected:,.0f} synapses; the limit is "
            f"{MAX_SYNAPSES:,}. Use a smaller radius or a wider spacing."
        )
    pairs = tree.query_pairs(radius, output_type="ndarray").astype(np.int32)
    # The tree's order of pairs is not promised, and a seed must give the same cube everywhere.
    keys = np.sort(pairs[:, 0].astype(np.int64) * len(positions) + pairs[:, 1])
    low, high = (part.astype(np.int32) for part in np.divmod(keys, len(positions)))
    del pairs, keys
    flipped = rng.random(len(low)) < 0.5
    pre, post = np.where(flipped, high, low), np.where(flipped, low, high)
    distance = distances(positions, pre, positions, post)
    w = rng.random(len(pre)) * distance.min(initial=np.inf) / distance
    w[rng.random(len(pre)) < inhibitory] *= -1
    return Projection.of(pre, post, w, (len(positions),) * 2)


def distances(
    senders: np.ndarray, pre: np.ndarray, receivers: np.ndarray, post: np.ndarray
) -> np.ndarray:
    """The length of each synapse, worked out axis by axis to spare memory."""
    return np.sqrt(sum((senders[pre, axis] - receivers[post, axis]) ** 2 for axis in range(3)))


def neighbours(
    sites: np.ndarray, positions: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a site and a position within ``radius`` of it, as two index arrays."""
    reached = KDTree(positions).query_ball_point(sites, radius * (1 + 1e-9), return_sorted=True)
    pre = np.repeat(np.arange(len(sites)), [len(found) for found in reached])
    return pre, np.concatenate(reached).astype(int)


def prune_weakest(w: np.ndarray, fraction: float, to: np.ndarray | float = 0.0) -> np.ndarray:
    """Cube pruning: set the weakest ``fraction`` of the positive weights, and of the negative ones.

    They become ``to``: 0 as in the paper, or the initial weights as in the thesis.
    """
    if not 0 <= fraction <= 1:
        raise ValueError(f"The fraction to prune must be from 0 to 1, not {fraction!r}.")
    weak = np.zeros(len(w), bool)
    for members in (np.flatnonzero(w > 0), np.flatnonzero(w < 0)):
        ranked = members[np.argsort(np.abs(w[members]), kind="stable")]
        weak[ranked[: int(fraction * len(members) + 1e-9)]] = True
    return np.where(weak, to, w)
