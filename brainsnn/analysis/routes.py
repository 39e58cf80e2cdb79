"""The routes that spikes take from the inputs."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import dijkstra

from ..encoding import Places
from .graph import CubeGraph


def _steps(
    graph: CubeGraph, inputs: np.ndarray, senders: np.ndarray, levels: np.ndarray
) -> pd.DataFrame:
    """One row for each node at a finite level above 0, indexed by node."""
    nodes = np.flatnonzero(np.isfinite(levels) & (levels > 0))
    nodes = nodes[np.argsort(levels[nodes], kind="stable")]
    columns = {
        "input": np.array(graph.ch_names)[inputs[nodes]],
        "sender": senders[nodes],
        "level": levels[nodes].astype(int),
    }
    return pd.DataFrame(columns, index=pd.Index(nodes, name="node"))


def gradient_routes(graph: CubeGraph) -> pd.DataFrame:
    """From each node, step back to its largest sender until an input is reached.

    Returns
    -------
    DataFrame
        A row for each node that gets there, and none for loops and dead ends: the "input" reached,
        the first step's "sender", and the number of steps, "level".
    """
    matrix = graph.matrix.tocoo()
    largest = np.asarray(graph.matrix.argmax(axis=0)).ravel()
    tree = matrix.copy()
    tree.data = (matrix.row == largest[matrix.col]).astype(float)
    tree.eliminate_zeros()
    levels, senders, inputs = dijkstra(
        tree, indices=np.arange(len(graph.ch_names)), min_only=True, return_predecessors=True
    )
    return _steps(graph, inputs, senders, levels)


def routes_from(
    graph: CubeGraph, channel: str | int, depth: int = 3, cutoff: float = 0.0
) -> pd.DataFrame:
    """The breadth-first tree from one input, ``depth`` levels deep.

    Returns
    -------
    DataFrame
        As in `gradient_routes`, with each node's largest sender one level up, and its "amount": 1
        at the input, and Σᵢ qᵢ Aᵢⱼ / Σₖ Aₖⱼ for the senders i one level up and all senders k. Only
        nodes whose amount is above ``cutoff`` are listed.
    """
    if depth < 1:
        raise ValueError(f"depth must be at least 1, not {depth!r}.")
    start, matrix = Places(graph.ch_names).index(channel), graph.matrix
    levels = dijkstra(matrix, indices=start, unweighted=True, limit=depth)
    received = matrix.sum(axis=0)
    amounts, senders = (levels == 0).astype(float), np.zeros(len(levels), int)
    for level in range(int(levels[np.isfinite(levels)].max())):
        above, below = np.flatnonzero(levels == level), np.flatnonzero(levels == level + 1)
        between = matrix[above][:, below]
        amounts[below] = amounts[above] @ between / received[below]
        senders[below] = above[np.asarray(between.argmax(axis=0)).ravel()]
    steps = _steps(graph, np.full(len(levels), start), senders, levels)
    steps["amount"] = amounts[steps.index]
    return steps[steps["amount"] > cutoff]
