"""Plain features of a record, for any scikit-learn model."""

from __future__ import annotations

import numpy as np

from ..engine import SpikeRecord, bin_edges
from .desnn import desnn_weights

KINDS = ("counts", "rates", "intervals", "desnn")


def spike_features(record: SpikeRecord, kind: str = "rates", n_bins: int = 1) -> np.ndarray:
    """One row per trial.

    Parameters
    ----------
    record : SpikeRecord
    kind : {"counts", "rates", "intervals", "desnn"}
        Spikes; spikes a second; the mean interval between spikes in seconds (the length of the
        trial for a neuron with fewer than two); or the weights of `desnn_weights`.
    n_bins : int
        Even time bins for counts and rates. Columns run through the bins for each neuron.
    """
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}.")
    if kind in ("counts", "rates"):
        edges = bin_edges(record.n_steps, n_bins)
        per = np.diff(edges) * record.dt if kind == "rates" else 1.0
        return (record.binned(edges) / per).reshape(len(record), -1)
    if n_bins != 1:
        raise ValueError(f"Only counts and rates have time bins, not {kind}.")
    if kind == "desnn":
        return desnn_weights(record)
    counts = record.counts()
    last = np.zeros(counts.shape, int)
    np.maximum.at(last, (record.trial, record.neuron), record.step)
    intervals = (last - record.first_steps()) / (counts - 1).clip(min=1)
    return np.where(counts > 1, intervals, record.n_steps) * record.dt
