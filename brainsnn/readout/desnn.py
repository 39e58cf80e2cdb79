"""The published readout: deSNN (Kasabov et al. 2013), with output pruning and aggregation."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar

from ..cube import Layout
from ..engine import SpikeRecord, bin_edges
from ..parts import keys_of
from .base import POOLED, ClassReadout, Domain, Readout, ValueReadout
from .folds import Folds
from .summaries import Prototypes


def desnn_weights(
    record: SpikeRecord, mod: float = 0.8, up: float = 0.005, down: float = 0.005
) -> np.ndarray:
    """The weights of one output neuron per trial, (n_trials, n_neurons).

    A weight starts at ``mod`` to the rank of the neuron's first spike (from 1, ties by index). It
    gains ``up`` at each later spike and loses ``down`` at each later silent step. A neuron that
    never spikes starts at 0 and loses at every step.
    """
    first, counts = record.first_steps(), record.counts()
    spiked = counts > 0
    order = np.argsort(np.where(spiked, first, record.n_steps), axis=1, kind="stable")
    rank = np.argsort(order, axis=1) + 1
    drift = up * (counts - 1) - down * (record.n_steps - first - counts)
    return np.where(spiked, float(mod) ** rank + drift, -down * record.n_steps)


def prune_output(weights: np.ndarray, theta: float) -> np.ndarray:
    """Output pruning: which weights stay, being no less than the neuron's least plus ``theta``."""
    return weights >= weights.min(axis=-1, keepdims=True) + theta


def merge(held: np.ndarray, n_held: int, new: np.ndarray) -> np.ndarray:
    """Aggregation: the running mean of a neuron that stands for ``n_held`` trials and a new one."""
    return (new + n_held * held) / (n_held + 1)


class _Repository(Readout):
    """Output neurons, and the nearest of them to a trial."""

    saved = keys_of("record_shape", "dt", "edges", "unpruned", "activity", "sizes", "targets")

    mod: float
    drift: float | tuple[float, float]
    k: int
    prune: float
    similarity: float = 0.0
    n_bins: int = 1

    def prepare(self, layout: Layout | None) -> None:
        """Begin with no output neuron."""
        check_scalar(self.mod, "mod", Real, min_val=0, max_val=1)
        check_scalar(self.k, "k", Integral, min_val=1)
        for name in ("prune", "similarity"):
            check_scalar(getattr(self, name), name, Real, min_val=0)
        n_neurons, n_steps = self.record_shape_
        self.edges_ = bin_edges(n_steps, min(self.n_bins, n_steps))
        self.unpruned_ = np.empty((0, n_neurons))
        self.activity_ = np.empty((0, n_neurons, len(self.edges_) - 1), np.float32)
        self.sizes_ = np.empty(0, int)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "targets_")

    def extract(self, record: SpikeRecord) -> np.ndarray:
        """The weights that an output neuron for each trial would get, and then its rates."""
        weights = desnn_weights(record, self.mod, *np.broadcast_to(self.drift, 2))
        rates = record.binned(self.edges_) / (np.diff(self.edges_) * self.dt_)
        return np.hstack([weights, rates.reshape(len(record), -1)])

    def split(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights among the features, and the rates in Hz, (n_trials, n_neurons, n_bins)."""
        n_neurons = self.record_shape_[0]
        return features[:, :n_neurons], features[:, n_neurons:].reshape(
            len(features), n_neurons, -1
        )

    def update(
        self, features: np.ndarray, y: np.ndarray, domains: np.ndarray, folds: Folds
    ) -> Self:
        """Add an output neuron for each trial, or merge it into a near one of its class."""
        n_neurons = len(self.sizes_)
        new, rates = self.split(features)
        whole = np.concatenate([self.unpruned_, new])
        pruned = np.concatenate([self.weights_, new * prune_output(new, self.prune)])
        activity = np.concatenate([self.activity_, rates], dtype=np.float32)
        sizes = np.concatenate([self.sizes_, np.ones(len(y), int)])
        targets = np.concatenate([getattr(self, "targets_", y[:0]), y])
        for new_one in range(n_neurons, len(sizes)) if self.similarity else ():
            peers = np.flatnonzero((targets[:new_one] == targets[new_one]) & (sizes[:new_one] > 0))
            distances = np.linalg.norm(pruned[peers] - pruned[new_one], axis=1)
            if len(peers) and distances.min() <= self.similarity:
                near = peers[distances.argmin()]
                # Merging pruned weights would raise their least, and each merge would prune more.
                whole[near] = merge(whole[near], sizes[near], whole[new_one])
                pruned[near] = whole[near] * prune_output(whole[near], self.prune)
                activity[near] = merge(activity[near], sizes[near], activity[new_one])
                sizes[near], sizes[new_one] = sizes[near] + 1, 0
        alive = sizes > 0
        self.unpruned_, self.activity_ = whole[alive], activity[alive]
        self.sizes_, self.targets_ = sizes[alive], targets[alive]
        return self

    @property
    def kept_(self) -> np.ndarray:
        """Which weights were not pruned, (n_output_neurons, n_neurons)."""
        return prune_output(self.unpruned_, self.prune)

    @property
    def weights_(self) -> np.ndarray:
        """The weights after pruning, (n_output_neurons, n_neurons)."""
        return self.unpruned_ * self.kept_ if self.prune else self.unpruned_

    @property
    def n_output_neurons_(self) -> int:
        """The number of output neurons."""
        return len(self.sizes_)

    n_prototypes_ = n_output_neurons_

    @property
    def pruning_(self) -> tuple[int, int]:
        """The connections to output neurons, before and after pruning."""
        return self.kept_.size, int(self.kept_.sum())

    def _votes(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The k nearest output neurons of each trial, and their shares of the vote."""
        new, weights = self.split(features)[0], self.weights_
        # A trial is pruned where the neuron that it is compared with was.
        squares = new**2 @ self.kept_.T - 2 * new @ weights.T + (weights**2).sum(axis=1)
        distances = np.sqrt(squares.round(9).clip(min=0))
        nearest = np.argsort(distances, axis=1, kind="stable")[:, : self.k + 1]
        near = np.take_along_axis(distances, nearest, axis=1)
        votes = np.exp(-near[:, : self.k] / (2 * near[:, -1:]).clip(min=1e-12))
        return nearest[:, : self.k], votes / votes.sum(axis=1, keepdims=True)


class DeSNN(ClassReadout, _Repository):
    """One output neuron per trial (see `desnn_weights`), and recall by the ``k`` nearest.

    A neighbour at distance d has the vote exp(-d / 2 d'), where d' is that of the next one out.

    Parameters
    ----------
    mod : float
        The base of the rank-order weights.
    drift : float or (float, float)
        The drift per step, or one for up and one for down.
    k : int
    prune : float
        Output pruning: weights below a neuron's least plus this become 0 (the papers' θ, 0.533).
    similarity : float
        Aggregation: a new neuron merges into the nearest of its class within this Euclidean
        distance (the papers' SIM, 2 or 2.5). 0 turns it off.
    n_bins : int
        The time bins in which each output neuron remembers firing rates, for rules.

    Attributes
    ----------
    weights_, kept_ : ndarray, shape (n_output_neurons, n_neurons)
        The weights, and which of them were not pruned.
    targets_, sizes_ : ndarray, shape (n_output_neurons,)
        Each neuron's class, and the number of trials that it stands for.
    activity_ : ndarray, shape (n_output_neurons, n_neurons, n_bins)
        Firing rates in Hz.

    References
    ----------
    Kasabov et al. (2013); Tan (2020), chapter 4, for pruning and aggregation.
    """

    tag = "desnn"

    def __init__(
        self,
        mod: float = 0.8,
        drift: float | tuple[float, float] = 0.005,
        k: int = 3,
        prune: float = 0.0,
        similarity: float = 0.0,
        n_bins: int = 4,
    ) -> None:
        self.mod = mod
        self.drift = drift
        self.k = k
        self.prune = prune
        self.similarity = similarity
        self.n_bins = n_bins

    @property
    def classes_(self) -> np.ndarray:  # type: ignore[override]
        """The classes that have output neurons, sorted."""
        return np.unique(self.targets_)

    def site_rates(self, features: np.ndarray, layout: Layout) -> np.ndarray:
        """The mean firing rate in Hz at each site, (n_trials, n_sites, n_bins)."""
        return layout.site_means(self.split(features)[1])

    def prototypes(self, domain: Domain, layout: Layout) -> Prototypes:
        """The rates that each output neuron remembers."""
        rates = layout.site_means(self.activity_)
        return Prototypes(rates, self.targets_, self.sizes_, self.edges_)

    def aggregation(self, distance: float) -> dict[str, Any]:
        """The parameters for aggregation within ``distance``."""
        return {"similarity": distance}

    def predict_features(self, features: np.ndarray, domain: Domain = POOLED) -> np.ndarray:
        """Each class's share of the vote, (n_trials, n_classes)."""
        nearest, votes = self._votes(features)
        return np.einsum("tk,tkc->tc", votes, self.targets_[nearest][..., None] == self.classes_)


class DeSNNRegressor(ValueReadout, _Repository):
    """`DeSNN` for numbers: the mean target of the ``k`` nearest, weighted by their votes."""

    tag = "desnn regressor"

    def __init__(
        self,
        mod: float = 0.8,
        drift: float | tuple[float, float] = 0.005,
        k: int = 3,
        prune: float = 0.0,
    ) -> None:
        self.mod = mod
        self.drift = drift
        self.k = k
        self.prune = prune

    def predict_features(self, features: np.ndarray, domain: Domain = POOLED) -> np.ndarray:
        """The value for each trial."""
        nearest, votes = self._votes(features)
        return (votes * self.targets_[nearest]).sum(axis=1)
