"""A cube as a sparse graph of its inputs and places."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..cube import BaseCube
from ..encoding import split_signs
from ..engine import SpikeRecord
from .models import anatomy_of, cube_of, encoded, n_relays, records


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
    """

    matrix: sparse.csr_array
    ch_names: Sequence[str]
    positions: np.ndarray
    node_of_site: np.ndarray
    spread: float = 0.99


def _graph(model: Any, inputs: np.ndarray, recurrent: np.ndarray) -> CubeGraph:
    """From a value for each input synapse and each recurrent one."""
    cube = cube_of(model)
    wiring, layout, relays = cube.blueprint_, cube.layout_, n_relays(cube)
    n_channels, channel = len(cube.positions_), cube.input_channels
    node_of_site = np.r_[channel[:relays], n_channels + np.arange(len(layout.sites) - relays)]
    node = node_of_site[layout.site_of_neuron[relays:]]
    if relays:  # the published analyses leave out the twins
        inputs = inputs * (wiring.inputs.pre < relays // 2)
    entries = layout.sites.positions[:n_channels] if relays else cube.positions_
    positions = np.concatenate([entries, layout.sites.positions[relays:]])
    senders = np.r_[channel[wiring.inputs.pre], node[wiring.recurrent.pre]]
    receivers = node[np.r_[wiring.inputs.post, wiring.recurrent.post]]
    values = np.concatenate([inputs, recurrent], dtype=float)
    matrix = sparse.csr_array((values, (senders, receivers)), shape=(len(positions),) * 2)
    matrix.eliminate_zeros()
    spread = CubeGraph.spread if relays else 0.5
    return CubeGraph(matrix, anatomy_of(model).ch_names, positions, node_of_site, spread)


def weight_graph(model: Any) -> CubeGraph:
    """The absolute weights of a fitted model or a cube."""
    wiring = cube_of(model).blueprint_
    return _graph(model, np.abs(wiring.inputs.w), np.abs(wiring.recurrent.w))


def traffic_graph(model: Any, X: Any, subjects: Any = None) -> CubeGraph:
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
    cube = cube_of(model)
    wiring, relays = cube.blueprint_, n_relays(cube)
    if isinstance(X, SpikeRecord) and not relays:
        raise ValueError("This cube's record lacks the input spikes. Pass the trials instead.")
    sent = np.sum([record.counts().sum(axis=0) for record in records(model, X, subjects, 1)], 0)
    if relays:
        lines = sent[:relays]
    else:
        lines = np.sum([split_signs(s).sum(axis=(0, 2)) for s in encoded(model, X, subjects)], 0)
    return _graph(model, lines[wiring.inputs.pre], sent[relays:][wiring.recurrent.pre])


def _check_same_wiring(cube: BaseCube, other: BaseCube) -> None:
    now, then = cube.blueprint_.recurrent, other.blueprint_.recurrent
    if not (np.array_equal(now.pre, then.pre) and np.array_equal(now.post, then.post)):
        raise ValueError(
            "The two cubes are wired differently, so their weights cannot be compared. "
            "Pass two stages of one model, such as a deepcopy made before partial_fit."
        )


def strongest_synapses(model: Any, n: int = 200, since: Any = None) -> pd.DataFrame:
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
    if isinstance(since, str) and since == "initial":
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
