"""How much each neuron and each area fires."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..engine import bin_edges
from ..fitted import Model, cube_of, view_of
from ..rules import Anatomy
from ..rules.regions import Region
from ..space import Space


def activation(model: Model, X: Any, subjects: Any = None) -> np.ndarray:
    """The mean firing rate in Hz of each recorded neuron, (n_neurons,).

    ``X`` is trials or their `SpikeRecord`; for a cube alone, encoded spikes or their record.
    """
    counts, seconds = np.zeros(len(cube_of(model).layout_)), 0.0
    for record in view_of(model).records(X, subjects, bins=1):
        counts += record.counts().sum(axis=0)
        seconds += record.n_trials * record.n_steps * record.dt
    return counts / seconds


def activation_over_time(
    model: Model, X: Any, n_bins: int = 20, subjects: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """The edges of time bins in seconds, and `activation` in each bin, (n_neurons, n_bins)."""
    view, counts, n_trials = view_of(model), np.zeros((len(cube_of(model).layout_), 1)), 0
    for record in view.records(X, subjects):
        edges = bin_edges(record.n_steps, min(n_bins, record.n_steps))
        counts, n_trials = counts + record.binned(edges).sum(axis=0), n_trials + len(record)
    return view.seconds(edges), counts / (n_trials * np.diff(edges) * record.dt)


def all_areas(model: Model, level: str) -> list[Region]:
    """Every site by its area. Those that listen to every place have none, and are "learners"."""
    areas, learners = Anatomy.of(model).areas(level, None), cube_of(model).layout_.learners
    return areas + [Region("learners", "", learners.ravel())] * bool(learners.size)


def activation_by_area(
    model: Model, X: Any, level: str = "lobe", subjects: Any = None
) -> pd.DataFrame:
    """For each area at an atlas ``level``: its "neurons", their mean "rate" in Hz, and the share
    of them that is "active" at all. In a cube with no anatomy, the areas are the channels.
    """
    rates, site = activation(model, X, subjects), cube_of(model).layout_.site_of_neuron
    areas = {area.name: rates[np.isin(site, area.members)] for area in all_areas(model, level)}
    rows = [(len(own), own.mean(), np.mean(own > 0)) for own in areas.values()]
    return pd.DataFrame(rows, pd.Index(areas, name="area"), ["neurons", "rate", "active"])


def by_place(model: Model, values: ArrayLike) -> tuple[Space, np.ndarray]:
    """A cube's distinct places, and the mean there of a value for each recorded neuron or site.

    ``values`` may have further axes. ``to_nifti(*by_place(model, values))`` gives an image.
    """
    layout, values = cube_of(model).layout_, np.asarray(values, float)
    _, first, place = np.unique(
        layout.sites.positions, axis=0, return_index=True, return_inverse=True
    )
    if values.shape[:1] == layout.site_of_neuron.shape:
        place = place[layout.site_of_neuron]
    elif values.shape[:1] != place.shape:
        raise ValueError(
            f"values needs a row for each of the {len(layout.site_of_neuron)} recorded neurons or "
            f"the {len(place)} sites, but has shape {values.shape}."
        )
    sums = np.zeros((len(first), *values.shape[1:]))
    np.add.at(sums, place.ravel(), values)
    return layout.sites.take(first), (sums.T / np.bincount(place.ravel())).T
