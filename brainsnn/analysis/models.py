"""What analyses and figures need of a fitted model, or of a cube that is used alone."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from ..cube import BaseCube, NoCube
from ..engine import SpikeRecord
from ..rules import Anatomy
from ..space.names import find_channels
from ..trials import as_trials, list_names

_CHUNK = 16  # trials whose spikes are held at once


def cube_of(model: Any) -> BaseCube:
    """The wired cube of a model, or that cube itself."""
    cube = getattr(model, "cube_", model)
    if isinstance(cube, NoCube):
        raise ValueError("This model has no cube (NoCube), so there is no network to look at.")
    if not (isinstance(cube, BaseCube) or hasattr(cube, "simulate")):
        raise TypeError(f"Expected a fitted NeuCube model or a cube, not {type(model).__name__}.")
    if not hasattr(cube, "blueprint_"):
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet.")
    return cube


def anatomy_of(model: Any) -> Anatomy:
    """The sites and the channels. Those of a cube alone are named by number."""
    cube = cube_of(model)
    numbered = [f"channel {i}" for i in range(len(cube.positions_))]
    names = numbered if model is cube else model.window_.ch_names
    return Anatomy(cube.layout_.sites, names, cube.positions_, cube.layout_.drive)


def start_of(model: Any) -> float:
    """The time of a trial's first step, in seconds from the event."""
    return model.window_.tmin if hasattr(model, "window_") else 0.0


def n_relays(cube: BaseCube) -> int:
    """How many input lines a record lists before the neurons of the Brian2 group."""
    return len(cube.layout_.site_of_neuron) - len(cube.neurons_)


def channel_index(names: Any, channel: str | int) -> int:
    """The place in ``names`` of a channel that is given by name or by number."""
    if isinstance(channel, int | np.integer) and 0 <= channel < len(names):
        return int(channel)
    if (index := find_channels([str(channel)], list(names))[0]) is None:
        raise ValueError(f"There is no channel {channel!r}. The channels are {list_names(names)}.")
    return index


def encoded(model: Any, X: Any, subjects: Any = None) -> Iterator[np.ndarray]:
    """The cube's signed input, a few trials at a time. For a cube alone, ``X`` is that input."""
    alone = model is cube_of(model)
    trials: Any = np.asarray(X) if alone else as_trials(X)
    if np.ndim(subjects) and len(subjects) != len(trials):
        raise ValueError(f"subjects has {len(subjects)} ids for {len(trials)} trials.")
    for start in range(0, len(trials), _CHUNK):
        part = slice(start, start + _CHUNK)
        ids = np.asarray(subjects)[part] if np.ndim(subjects) else subjects
        yield trials[part] if alone else model.encode(trials[part], ids)


def records(model: Any, X: Any, subjects: Any = None, bins: Any = None) -> Iterator[SpikeRecord]:
    """The cube's response, a few trials at a time; ``X`` itself if it is a record already."""
    cube = cube_of(model)
    if not isinstance(X, SpikeRecord):
        return (cube.run(spikes, bins=bins) for spikes in encoded(model, X, subjects))
    if X.n_neurons != (expected := len(cube.layout_.site_of_neuron)):
        raise ValueError(f"The record has {X.n_neurons} neurons, but this cube has {expected}.")
    return iter([X])
