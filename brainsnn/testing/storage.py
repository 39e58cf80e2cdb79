"""Keep a record's spikes in a file."""

from __future__ import annotations

import os

import numpy as np

from ..engine.record import BinnedRecord, SpikeRecord
from ..files import atomic_write


def save_spikes(record: SpikeRecord, path: str | os.PathLike, overwrite: bool = False) -> None:
    """Store a record's spikes, or its binned counts, as a NumPy ``.npz`` file."""
    if isinstance(record, BinnedRecord):
        arrays = {"counts": record.binned(record.edges), "edges": record.edges}
    else:
        arrays = {"trial": record.trial, "step": record.step, "neuron": record.neuron}
    with atomic_write(path, overwrite) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, shape=record.shape, dt=record.dt, **arrays)  # type: ignore[arg-type]


def load_spikes(path: str | os.PathLike) -> SpikeRecord:
    """Read what `save_spikes` stored."""
    with np.load(path) as file:
        try:
            shape, dt = file["shape"], file["dt"].item()
            if "counts" in file:
                return BinnedRecord(file["counts"], file["edges"], shape[2], dt)
            return SpikeRecord.from_events(file["trial"], file["step"], file["neuron"], shape, dt)
        except KeyError as missing:
            raise ValueError(f"{path} was not written by save_spikes: {missing}.") from None
