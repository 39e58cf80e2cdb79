"""Clusters around the inputs, and how strongly they interact."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from .graph import CubeGraph

_BLOCK = 32  # inputs solved for together


def _spread(system: sparse.csr_array, inputs: np.ndarray) -> np.ndarray:
    """The columns ``inputs`` of the inverse. Factorising would fill in too much of a 3-D graph."""
    marks = (np.arange(system.shape[0])[:, None] == inputs).astype(float)
    each_column = LinearOperator(
        (marks.size,) * 2, lambda flat: (system @ flat.reshape(marks.shape)).ravel(), dtype=float
    )
    return cg(each_column, marks.ravel(), rtol=1e-7)[0].reshape(marks.shape)


def input_clusters(graph: CubeGraph) -> np.ndarray:
    """The channel whose cluster each node joins, (n_nodes,); -1 if no path leads to any.

    With W = B + Bᵀ for the graph's matrix B, D its row sums and Y marking each input, a node joins
    the input with its largest entry in (I − spread · D^(−½) W D^(−½))⁻¹ Y.
    """
    both_ways = graph.matrix + graph.matrix.T
    n_nodes, n_inputs = both_ways.shape[0], len(graph.ch_names)
    degrees = both_ways.sum(axis=1)
    scale = sparse.diags_array(np.where(degrees > 0, degrees, 1) ** -0.5)
    system = (sparse.eye_array(n_nodes) - graph.spread * (scale @ both_ways @ scale)).tocsr()
    component = connected_components(both_ways, directed=False)[1]
    best, labels = np.full(n_nodes, -np.inf), np.full(n_nodes, -1)
    for inputs in np.array_split(np.arange(n_inputs), -(-n_inputs // _BLOCK)):
        linked = component[:, None] == component[inputs]
        shares = np.where(linked, _spread(system, inputs), -np.inf)
        better = shares.max(axis=1) > best
        best[better], labels[better] = shares[better].max(axis=1), inputs[shares[better].argmax(1)]
    return labels


def interaction_network(graph: CubeGraph, average: bool = False) -> pd.DataFrame:
    """The feature interaction network: the sum of B + Bᵀ between each two `input_clusters`.

    With ``average``, each sum is divided by the sizes of both clusters. The table is channels by
    channels, with a zero diagonal, and scaled so that its largest entry is 1. The graph's learned
    connections, which may join distant places, take as large a share as they separate the classes.
    """
    labels = input_clusters(graph)
    joined = np.setdiff1d(np.flatnonzero(labels >= 0), graph.learners)
    members = sparse.csr_array(
        (np.ones(len(joined)), (labels[joined], joined)), (len(graph.ch_names), len(labels))
    )
    edges = (members @ graph.matrix @ members.T).toarray()
    edges = edges + edges.T
    if average:
        sizes = members.sum(axis=1).clip(min=1)
        edges /= np.outer(sizes, sizes)
    np.fill_diagonal(edges, 0)
    if graph.learned is not None:
        edges = (1 - graph.learned.max()) * edges / (edges.max() or 1) + graph.learned
    return pd.DataFrame(edges / (edges.max() or 1), graph.ch_names, graph.ch_names)


def interaction_change(before: CubeGraph, after: CubeGraph, average: bool = False) -> pd.DataFrame:
    """The `interaction_network` after a stage of learning, less that before it."""
    if list(before.ch_names) != list(after.ch_names):
        raise ValueError("Both graphs must have the same channels, in the same order.")
    return interaction_network(after, average) - interaction_network(before, average)
