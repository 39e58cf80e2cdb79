"""The connections between places that a cube learned from the readout's errors."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..cube import BaseCube
from ..cube.learners import Learners
from ..encoding.inputs import band_name
from ..fitted import Model, cube_of


def learned_pairs(cube: BaseCube) -> np.ndarray:
    """How much the learners' mean |wᵢ·wⱼ| grew, (n_bands, n_places, n_places); 0 where it fell."""
    if not cube.layout_.learners.size:
        return np.zeros((1, len(cube.positions_), len(cube.positions_)))
    learners = Learners(cube.blueprint_, cube.layout_, cube.inputs_)
    now, then = (
        np.abs(w).swapaxes(1, 2) @ np.abs(w) / w.shape[1]
        for w in (learners.weights, learners.initial)
    )
    return (now - then).clip(min=0) * (1 - np.eye(now.shape[1]))


def learned_share(cube: BaseCube) -> float:
    """How well those connections separate held-out trials, from 0 to 1."""
    return float(np.clip(max(cube.held_out_, default=0), 0, 1))


def learned_connections(model: Model, n: int = 20) -> pd.DataFrame:
    """The ``n`` pairs of places that learning joined most, strongest first.

    A neuron that listens to two places responds to whether they swing together. The pairs mean
    something only if ``cube_.held_out_`` rose well above 0.

    Returns
    -------
    DataFrame
        ``place``, ``other``, ``band``, and ``strength``: the growth of the mean product of the two
        absolute weights, which is 0.5 if all learners came to listen to these two alone.
    """
    if n < 0:
        raise ValueError(f"The number of connections must not be negative, but is {n!r}.")
    cube = cube_of(model)
    pairs, names, bands = (
        np.triu(learned_pairs(cube)),
        cube.inputs_.places.names,
        cube.inputs_.bands,
    )
    order = np.argsort(-pairs, axis=None, kind="stable")[: min(n, np.count_nonzero(pairs))]
    band, one, other = np.unravel_index(order, pairs.shape)
    return pd.DataFrame(
        {
            "place": [names[index] for index in one],
            "other": [names[index] for index in other],
            "band": ["" if bands is None else band_name(bands[index]) for index in band],
            "strength": pairs[band, one, other],
        }
    )
