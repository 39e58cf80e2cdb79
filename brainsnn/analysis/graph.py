"""A cube as a sparse graph of its inputs and places."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..cube import BaseCube
from ..encoding import split_signs
from ..engine import SpikeRecord
from ..fitted import Model, cube_of, view_of
from .connections import learned_pairs, learned_share


@dataclass(frozen=True, eq=False)
class CubeGraph:
    """Weights or spike traffic between nodes: first one for each channel, then the other sites.

    In a classic cube a site is one neuron. In a `BandCube` it is a column, and the synapses of its
    neurons are summed.

    Attributes
    ----------
    matrix : scipy.sparse.csr_array, shape (n_nodes, n_nodes)
        From the sender in a row to the receiver in a column; never negative.
    ch_names : list of str
    positions : ndarray, shape (n_nodes, 3)
        In mm.
    node_of_site : ndarray, shape (n_sites,)
        The node of each of ``layout_.sites``. A relay and its twin have their channel's.
    spread : float
        How far `input_clusters` lets an input's mark travel, from 0 to below 1. The published 0.99
        suits thousands of neurons. Among the few columns of a `BandCube` it would hand most to the
        best-connected input, wherever they lie, so there it is 0.5.
    learners : sequence of int
        The nodes that listen to every channel, and so belong to no cluster in an interaction.
    learned : ndarray, shape (n_channels, n_channels), or None
        The `learned_connections` in their strongest band, scaled so that the largest tells how well
        they separate held-out trials, from 0 to 1.
    """

    matrix: sparse.csr_array
    ch_names: Sequence[str]
    positions: np.ndarray
    node_of_site: np.ndarray
    spread: float = 0.99
    learners: Sequence[int] = ()
    learned: np.ndarray | None = None


def _graph(model: Model, inputs: np.ndarray, recurrent: np.ndarray) -> CubeGraph:
    """From a value for each input synapse and each recurrent one."""
    cube = cube_of(model)
    wiring, layout, place = cube.blueprint_, cube.layout_, cube.input_channels
    n_places, relays = len(cube.positions_), layout.n_relays
    # A relay is its input's node, and lends that its position.
    node_of_site = np.r_[place[:relays], n_places + np.arange(len(layout.sites) - relays)]
    positions = np.concatenate([cube.positions_, layout.sites.positions[relays:]])
    positions[place[:relays][::-1]] = layout.sites.positions[:relays][::-1]
    # The published analyses leave out the twins, which relay the falls.
    inputs = inputs * ~np.isin(wiring.inputs.pre, np.arange(relays // 2, relays))
    node = node_of_site[layout.site_of_neuron[relays:]]
    senders = np.r_[place[wiring.inputs.pre], node[wiring.recurrent.pre]]
    receivers = node[np.r_[wiring.inputs.post, wiring.recurrent.post]]
    values = np.concatenate([inputs, recurrent], dtype=float)
    matrix = sparse.csr_array((values, (senders, receivers)), shape=(len(positions),) * 2)
    matrix.eliminate_zeros()
    spread = 0.5 if len(layout.drive) == len(layout.sites) else CubeGraph.spread
    learners = node_of_site[layout.learners.ravel()].tolist()
    return CubeGraph(matrix, cube.inputs_.places.names, positions, node_of_site, spread, learners)


def weight_graph(model: Model) -> CubeGraph:
    """The absolute weights of a fitted model or a cube."""
    cube = cube_of(model)
    graph = _graph(model, np.abs(cube.blueprint_.inputs.w), np.abs(cube.blueprint_.recurrent.w))
    if not (pairs := learned_pairs(cube).max(axis=0)).any():
        return graph
    return replace(graph, learned=learned_share(cube) * pairs / pairs.max())


def traffic_graph(model: Model, X: Any, subjects: Any = None) -> CubeGraph:
    """The spikes that each synapse carried in these trials, whatever its weight.

    Parameters
    ----------
    model : fitted model or cube
    X : trials, or SpikeRecord
        For a cube alone, encoded spikes. A record will do only for a classic cube, since no other
        lists its inputs.
    subjects : optional
        As in ``predict``.
    """
    view, cube = view_of(model), cube_of(model)
    wiring, relays = cube.blueprint_, cube.layout_.n_relays
    sent = np.sum([record.counts().sum(axis=0) for record in view.records(X, subjects, 1)], 0)
    if not isinstance(X, SpikeRecord):
        lines = np.sum([split_signs(s).sum(axis=(0, 2)) for s in view.encoded(X, subjects)], 0)
    elif len(lines := sent[:relays]) != wiring.inputs.shape[0]:
        raise ValueError("This cube's record lacks the input spikes. Pass the trials instead.")
    return _graph(model, lines[wiring.inputs.pre], sent[relays:][wiring.recurrent.pre])


def _check_same_wiring(cube: BaseCube, other: BaseCube) -> None:
    now, then = cube.blueprint_.recurrent, other.blueprint_.recurrent
    if not (np.array_equal(now.pre, then.pre) and np.array_equal(now.post, then.post)):
        raise ValueError(
            "The two cubes are wired differently, so their weights cannot be compared. "
            "Pass two stages of one model, such as a deepcopy made before partial_fit."
        )


def strongest_synapses(
    model: Model, n: int = 200, since: Model | str | None = None
) -> pd.DataFrame:
    """The ``n`` recurrent synapses of greatest absolute weight, strongest first, without zeros.

    With ``since``, an earlier stage of the model or "initial", the change of weight counts instead.

    Returns
    -------
    DataFrame
        "pre" and "post", which index ``cube_.neurons_``, and "weight" or "change".
    """
    if n < 0:
        raise ValueError(f"The number of synapses must not be negative, but is {n!r}.")
    cube = cube_of(model)
    synapses = cube.blueprint_.recurrent
    values = synapses.w
    if isinstance(since, str):
        if since != "initial":
            raise ValueError(f"since must be an earlier model or 'initial', not {since!r}.")
        values = values - synapses.initial
    elif since is not None:
        _check_same_wiring(cube, cube_of(since))
        values = values - cube_of(since).blueprint_.recurrent.w
    sizes, n = np.abs(values), min(n, int(np.count_nonzero(values)))
    strong = np.flatnonzero(sizes >= np.partition(sizes, -n)[-n]) if n else np.arange(0)
    order = strong[np.argsort(-sizes[strong], kind="stable")[:n]]
    name = "weight" if since is None else "change"
    return pd.DataFrame(
        {"pre": synapses.pre[order], "post": synapses.post[order], name: values[order]}
    )
