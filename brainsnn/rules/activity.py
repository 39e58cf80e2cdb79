"""Firing rates by place and time: what the published rules are made from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..engine import SpikeRecord, bin_edges
from ..fitted import FittedClassifier
from ..readout import spike_features
from ..space import Space
from .regions import REACH, Anatomy


@dataclass(frozen=True, eq=False)
class Activity:
    """The rates of a cube's sites for several prototypes, trials or classes.

    Get one from ``clf.activity()`` or `from_record`.

    Attributes
    ----------
    rates : ndarray, shape (n_items, n_sites, n_bins)
        In Hz.
    labels, sizes : ndarray, shape (n_items,)
        Each item's class, and the number of trials that it stands for.
    times : ndarray, shape (n_bins + 1,)
        The edges of the bins, in seconds from the event.
    anatomy : Anatomy
    rates_of : callable
        Gives the same rates for new trials, or for a record if it was made from one.
    source : FittedClassifier or None
        The model that it comes from.
    """

    rates: np.ndarray
    labels: np.ndarray
    sizes: np.ndarray
    times: np.ndarray
    anatomy: Anatomy
    rates_of: Callable[[Any], np.ndarray]
    source: FittedClassifier | None = None

    @staticmethod
    def of(source: FittedClassifier) -> Activity:
        """One item for each of the readout's prototypes."""
        stored = source.readout.prototypes(source.domain, source.model.cube.layout_)
        times, anatomy = source.model.seconds(stored.edges), Anatomy.of(source.model)
        rates_of = partial(_trial_rates, source)
        return Activity(stored.rates, stored.labels, stored.sizes, times, anatomy, rates_of, source)

    @staticmethod
    def from_record(
        record: SpikeRecord, space: Space, y: ArrayLike, n_bins: int = 4, tmin: float = 0.0
    ) -> Activity:
        """One item per trial, from a record whose neurons lie at the points of ``space``."""
        labels = np.asarray(y)
        if len(space) != record.n_neurons or labels.shape != (len(record),):
            raise ValueError(
                f"The record has {record.n_neurons} neurons and {len(record)} trials, but space "
                f"has {len(space)} points and y has shape {labels.shape}."
            )
        rates_of = partial(_record_rates, n_bins=n_bins)
        times = tmin + bin_edges(record.n_steps, n_bins) * record.dt
        sizes = np.ones(len(record), int)
        return Activity(rates_of(record), labels, sizes, times, Anatomy(space), rates_of)

    def per_class(self) -> Activity:
        """One item per class: the mean over its trials."""
        classes = np.unique(self.labels)
        sizes = (classes[:, None] == self.labels) * self.sizes
        rates = np.tensordot(sizes / sizes.sum(axis=1, keepdims=True), self.rates, 1)
        return replace(self, rates=rates, labels=classes, sizes=sizes.sum(axis=1))

    def overall(self) -> np.ndarray:
        """The mean rates over all trials, (n_sites, n_bins)."""
        return np.average(self.rates, axis=0, weights=self.sizes)

    def to_frame(self, level: str = "lobe", reach: float | None = REACH) -> pd.DataFrame:
        """The mean rate in Hz for each class, area and time bin; ``reach`` as in `area_rules`."""
        regions, classes = self.anatomy.areas(level, reach), self.per_class()
        keys = [classes.labels, [region.name for region in regions], self.times[:-1]]
        frame = pd.MultiIndex.from_product(keys, names=["class", "area", "start"]).to_frame(False)
        frame["end"] = np.resize(self.times[1:], len(frame))
        frame["rate"] = (self.anatomy.means(regions) @ classes.rates).ravel()
        return frame


def _trial_rates(source: FittedClassifier, X: Any) -> np.ndarray:
    return source.readout.site_rates(source.features(X), source.model.cube.layout_)


def _record_rates(record: SpikeRecord, n_bins: int) -> np.ndarray:
    return spike_features(record, "rates", n_bins).reshape(len(record), -1, n_bins)
