"""Measure how one cube, which never saw a label, responds to each person or condition."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from ..cube import BaseCube
from ..cube.learning import Runner
from ..cube.models import PROJECTIONS
from ..encoding import split_signs
from ..encoding.inputs import band_name

RATE, WEIGHT, COUPLING = "rate", "weight", "coupling"
_MOST_COUPLED = 128  # places; all pairs of more would be slow, and could not be read


class Gauge:
    """Turns the encoded trials of one person or condition into one row of measures.

    Attributes
    ----------
    table : DataFrame
        ``measure``, ``place``, ``other`` and ``band`` for each number in a row.
    """

    def __init__(self, cube: BaseCube) -> None:
        self.cube, inputs, layout = cube, cube.inputs_, cube.layout_
        self._n_places, self._runner = len(inputs.places), Runner(learning=True)
        place = KDTree(inputs.positions).query(layout.sites.positions)[1][layout.site_of_neuron]
        # Neurons that tell a trial's size, or that would learn from errors, stand for no place.
        self._placed = (layout.band >= 0) & ~np.isin(layout.site_of_neuron, layout.learners)
        rate_keys, self._rates = _means(self._keys(layout.band, place, place)[self._placed])
        own = slice(layout.n_relays, None)
        weight_keys = self._prepare_weights(place[own], layout.band[own], self._placed[own])
        self._lines = [np.flatnonzero(inputs.band == band) for band in range(inputs.n_bands)]
        self._lines = self._lines if self._n_places <= _MOST_COUPLED else []
        pairs = [own[np.array(np.triu_indices(len(own), 1))] for own in self._lines]
        coupling_keys = [self._keys(inputs.band[a], *inputs.place[[a, b]]) for a, b in pairs]
        parts = {RATE: [rate_keys], WEIGHT: [weight_keys], COUPLING: coupling_keys}
        self.table = pd.concat(
            [self._named(measure, keys) for measure, part in parts.items() for keys in part],
            ignore_index=True,
        )

    def _keys(self, band: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        n = self._n_places
        return (band.astype(int) * n + np.minimum(one, other)) * n + np.maximum(one, other)

    def _named(self, measure: str, keys: np.ndarray) -> pd.DataFrame:
        inputs = self.cube.inputs_
        band, one, other = np.unravel_index(keys, (inputs.n_bands, *[self._n_places] * 2))
        names = np.array(inputs.places.names)
        bands = [f"band {n + 1}" * (inputs.n_bands > 1) for n in range(inputs.n_bands)]
        bands = bands if inputs.bands is None else list(map(band_name, inputs.bands))
        columns = {"place": names[one], "other": "" if measure == RATE else names[other]}
        return pd.DataFrame({"measure": measure} | columns | {"band": np.array(bands)[band]})

    def _prepare_weights(
        self, place: np.ndarray, band: np.ndarray, placed: np.ndarray
    ) -> np.ndarray:
        """Average the synapses that learn, between each two places."""
        blueprint = self.cube.blueprint_
        self._plastic = [name for name in PROJECTIONS if blueprint.rule_for(name)]
        keys, apart = [np.empty(0, int)], [np.empty(0, bool)]
        for name in self._plastic:
            synapses = getattr(blueprint, name)
            sender = (self.cube.input_channels if name == "inputs" else place)[synapses.pre]
            keys.append(self._keys(band[synapses.post], sender, place[synapses.post]))
            apart.append((sender != place[synapses.post]) & placed[synapses.post])
        self._apart = np.concatenate(apart)
        weight_keys, self._weights = _means(np.concatenate(keys)[self._apart])
        return weight_keys

    def row(self, chunks: Iterable[np.ndarray], to_learn: np.ndarray) -> np.ndarray:
        """The measures of spikes in chunks. ``to_learn`` marks the trials to learn from."""
        counts, n_trials, n_steps, kept = np.zeros(len(self._placed)), 0, 0, []
        products = [np.zeros((len(own), len(own))) for own in self._lines]
        for spikes in chunks:
            counts += self.cube.run(spikes, bins=1).counts().sum(axis=0)
            for own, total in zip(self._lines, products, strict=True):
                signed = spikes[:, own].astype(np.float32)
                signed -= signed.mean(axis=2, keepdims=True)
                total += (signed @ signed.swapaxes(1, 2)).sum(axis=0)
            kept.append(spikes[to_learn[n_trials : n_trials + len(spikes)]])
            n_trials, n_steps = n_trials + len(spikes), spikes.shape[2]
        rates = self._rates @ counts[self._placed] / (n_trials * n_steps * self.cube.blueprint_.dt)
        changes = self._weight_changes(np.concatenate(kept))
        return np.concatenate([rates, changes, *map(_correlations, products)])

    def _weight_changes(self, spikes: np.ndarray) -> np.ndarray:
        if not self._apart.any():
            return np.empty(0)
        lines, blueprint = split_signs(spikes), self.cube.blueprint_
        learned = self._runner.run(blueprint, lines, self.cube.seeds(lines), 1)[1]
        changes = [learned[name] - getattr(blueprint, name).w for name in self._plastic]
        return self._weights @ np.concatenate(changes)[self._apart]


def _means(keys: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    """The different keys, and the matrix that takes the mean over the items of each."""
    distinct, row, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    shape = (len(distinct), len(keys))
    return distinct, sparse.csr_array((1 / sizes[row], (row, np.arange(len(keys)))), shape)


def _correlations(products: np.ndarray) -> np.ndarray:
    sizes = np.sqrt(products.diagonal()).clip(min=1e-30)
    return (products / np.outer(sizes, sizes))[np.triu_indices(len(products), 1)]
