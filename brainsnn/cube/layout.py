"""What the neurons in a cube's record stand for: the joint between it and its readers."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..encoding.inputs import SIZE
from ..space import Space
from ..state import Saved

ON, OFF = 1, -1


@dataclass(frozen=True, eq=False)
class Layout(Saved):
    """A table of the recorded neurons.

    Attributes
    ----------
    sites : Space
        The places that hold neurons.
    site_of_neuron, band : ndarray of int, shape (n_neurons,)
        Each neuron's site, and the band of the inputs that it listens to: -1 for the size line.
    polarity : ndarray of int, shape (n_neurons,)
        1 for an ON neuron, which a positive signal excites; -1 for an OFF neuron; else 0.
    n_relays : int
        The first so many neurons only repeat the lines of the source, all rises and then all
        falls. It is 0 or the number of those lines. The others are the Brian2 group.
    drive : ndarray, shape (n_columns, n_places)
        How strongly each of the first sites listens to each place of the inputs. The sites after
        those have no inputs of their own, and are credited to the places near them.
    scalp : ndarray of int, shape (n_places,) or (0,)
        The sites that each listen around one electrode, and stand for no place in the brain.
    learners : ndarray of int, shape (n_folds, n_in_a_group)
        The sites that learn from errors: see `Learners`. Their ``drive`` is that before learning.
    """

    tag = "layout"

    sites: Space
    site_of_neuron: np.ndarray
    band: np.ndarray
    polarity: np.ndarray
    n_relays: int
    drive: np.ndarray
    scalp: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    learners: np.ndarray = field(default_factory=lambda: np.empty((0, 0), int))

    @staticmethod
    def single(sites: Space, n_relays: int = 0) -> Layout:
        """One neuron at each site, with no band or polarity."""
        none = np.zeros(len(sites), np.int8)
        return Layout(sites, np.arange(len(sites)), none, none, n_relays, np.empty((0, 0)))

    def __len__(self) -> int:
        return len(self.site_of_neuron)

    @property
    def n_bands(self) -> int:
        """The number of bands."""
        return int(self.band.max()) + 1

    @property
    def neurons(self) -> Space:
        """The place of each neuron of the Brian2 group."""
        return self.sites.take(self.site_of_neuron[self.n_relays :])

    def site_means(self, values: np.ndarray) -> np.ndarray:
        """From values (n, n_neurons, ...), the mean at each site, (n, n_sites, ...)."""
        order = np.argsort(self.site_of_neuron, kind="stable")
        sizes = np.bincount(self.site_of_neuron)
        sums = np.add.reduceat(values[:, order], sizes.cumsum() - sizes, axis=1)
        return sums / sizes.astype(sums.dtype).reshape(-1, *[1] * (values.ndim - 2))

    def to_frame(self) -> pd.DataFrame:
        """One row per recorded neuron: site, x, y and z in mm, area, band, polarity and role."""
        site = self.site_of_neuron
        kinds = [np.arange(len(site)) < self.n_relays, self.band == SIZE]
        kinds += [np.isin(site, self.learners), np.isin(site, self.scalp)]
        return pd.DataFrame(
            {"site": site}
            | dict(zip("xyz", self.sites.positions[site].T, strict=True))
            | {"area": self.sites.areas()[site], "band": self.band, "polarity": self.polarity}
            | {"role": np.select(kinds, ["relay", "size", "learner", "scalp"], "neuron")}
        )
