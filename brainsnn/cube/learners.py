"""Columns that listen to every place of their band, and learn from the readout's errors.

There is a group of them for each fold of the training trials, which learns from the other folds
alone. So each trial has a group that has not seen its label, by which learning can be judged.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from ..encoding import Inputs, split_signs
from .layout import ON, Layout
from .learning import Runner
from .network import Blueprint
from .synapses import Projection
from .wiring import Circuit

_CHUNK = 64  # trials in one run


def with_learners(
    circuit: Circuit, inputs: Inputs, shape: tuple[int, int], rng: np.random.Generator
) -> Circuit:
    """With (n_folds, n_in_a_group) further columns, each at first a twin of one that is there."""
    old, n, n_bands = circuit.layout, shape[0] * shape[1], inputs.n_bands
    if driven := len(old.drive) == len(old.sites):
        twins = np.resize(rng.permutation(np.setdiff1d(np.arange(len(old.sites)), old.scalp)), n)
        drive = old.drive[twins]
    else:
        twins = rng.integers(len(old.sites), size=n)
        drive = np.eye(len(inputs.places))[rng.integers(len(inputs.places), size=n)]
    band, column = np.divmod(np.arange(n_bands * n), n)
    layout = Layout(
        old.sites.take(np.r_[np.arange(len(old.sites)), twins]),
        np.r_[old.site_of_neuron, len(old.sites) + column],
        np.r_[old.band, band],
        np.r_[old.polarity, np.full(len(band), ON)],
        old.n_relays,
        np.vstack([old.drive, drive]) if driven else old.drive,
        old.scalp,
        len(old.sites) + np.arange(n).reshape(shape),
    )
    line, neuron = np.nonzero(inputs.band[:, None] == band)
    w, had = drive[column[neuron], inputs.place[line]], circuit.inputs
    size = had.shape[1] + len(band)
    driving = Projection.of(
        np.r_[had.pre, line, line + len(inputs)],
        np.r_[had.post, np.tile(had.shape[1] + neuron, 2)],
        np.r_[had.w, w, -w],
        (had.shape[0], size),
    )
    return Circuit(layout, driving, replace(circuit.recurrent, shape=(size, size)))


class Learners:
    """Those columns as a network of their own.

    Weights have the shape (n_bands, n_columns, n_places). One weight stands for two synapses, from
    a line's rises and, with the opposite sign, from its falls.
    """

    def __init__(self, blueprint: Blueprint, layout: Layout, inputs: Inputs) -> None:
        self.shape = (inputs.n_bands, layout.learners.size, len(inputs.places))
        self._whole, n_neurons = blueprint, self.shape[0] * self.shape[1]
        first, synapses = blueprint.inputs.shape[1] - n_neurons, blueprint.inputs
        self._own = synapses.post >= first
        pre, post = synapses.pre[self._own], synapses.post[self._own] - first
        falls, line = np.divmod(pre, len(inputs))
        cells = (np.arange(len(pre)), post * self.shape[2] + inputs.place[line])
        self._tie = sparse.csr_array((1.0 - 2 * falls, cells), (len(pre), np.prod(self.shape)))
        self._alone = replace(
            blueprint,
            rules=[rule for rule in blueprint.rules if rule.takes_errors],
            inputs=Projection.of(pre, post, synapses.w[self._own], (synapses.shape[0], n_neurons)),
            recurrent=Projection.none((n_neurons, n_neurons)),
            per_neuron={name: values[first:] for name, values in blueprint.per_neuron.items()},
            delay_steps=None,
        )
        self._fixed, self._plastic = Runner(learning=False), Runner(learning=True)

    def _tied(self, w: np.ndarray) -> np.ndarray:
        return (w @ self._tie / 2).reshape(self.shape)

    @property
    def weights(self) -> np.ndarray:
        """As they are in the cube."""
        return self._tied(self._alone.inputs.w)

    @property
    def initial(self) -> np.ndarray:
        """As they were before any learning."""
        return self._tied(self._whole.inputs.initial[self._own])

    def blueprint(self, weights: np.ndarray) -> Blueprint:
        """The whole cube's, with these weights."""
        w = self._whole.inputs.w.copy()
        w[self._own] = self._tie @ weights.ravel()
        return self._whole.with_learned({"inputs": w})

    def _with(self, weights: np.ndarray) -> Blueprint:
        return self._alone.with_learned({"inputs": self._tie @ weights.ravel()})

    def respond(self, weights: np.ndarray, spikes: np.ndarray) -> np.ndarray:
        """Spikes per step in each trial, (n_trials, n_bands, n_columns)."""
        blueprint = self._with(weights)
        counts = [
            self._fixed.run(blueprint, split_signs(spikes[start : start + _CHUNK]), start, 1)[0]
            for start in range(0, len(spikes), _CHUNK)
        ]
        rates = np.concatenate([record.counts() for record in counts]) / spikes.shape[2]
        return rates.reshape(len(spikes), *self.shape[:2])

    def change(self, weights: np.ndarray, spikes: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """How far the rule moves the weights in one pass; ``errors`` is shaped as `respond`."""
        blueprint, errors = self._with(weights), errors.reshape(len(errors), -1)
        for start in range(0, len(spikes), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            learned = self._plastic.run(
                blueprint, split_signs(spikes[chunk]), start, 1, errors[chunk]
            )[1]
            blueprint = blueprint.with_learned(learned)
        return self._tied(blueprint.inputs.w) - weights
