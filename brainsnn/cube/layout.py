"""What the inputs of a cube are, and what its recorded neurons stand for."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..space import Space


@dataclass(frozen=True, eq=False)
class Layout:
    """The order of the neurons in a cube's record.

    Attributes
    ----------
    sites : Space
        The places that hold neurons.
    drive : ndarray, shape (n_sites, n_channels), or None
        How strongly each site listens to each channel, if it does so directly.
    n_bands : int
        If 0, each site is one neuron. Otherwise neurons run through the sites for each band, first
        all ON neurons and then all OFF neurons, and the first band is the broad one.
    """

    sites: Space
    drive: np.ndarray | None = None
    n_bands: int = 0

    @property
    def site_of_neuron(self) -> np.ndarray:
        """The site of each recorded neuron."""
        return np.tile(np.arange(len(self.sites)), max(1, 2 * self.n_bands))
