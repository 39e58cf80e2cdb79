"""What the linear readouts of spike counts share."""

from __future__ import annotations

from numbers import Real

import numpy as np
from sklearn.utils import check_scalar

from ..cube import Layout
from ..engine import SpikeRecord
from .base import Readout
from .blocks import CountFeatures


class CountReadout(Readout):
    """A readout of `CountFeatures`, with a discriminant for each block and stacking."""

    counts_trials = True

    n_bins: tuple[int, int, int]
    stacking_shrinkage: float

    def prepare(self, layout: Layout | None) -> None:
        """Lay out the blocks of features."""
        check_scalar(self.stacking_shrinkage, "stacking_shrinkage", Real, min_val=0.01, max_val=1)
        if np.shape(self.n_bins) != (3,) or min(self.n_bins) < 1:
            raise ValueError(
                "n_bins must be three positive numbers, for the wave, the slow wave and power, "
                f"not {self.n_bins!r}."
            )
        shrinkages = {name: self.part(name) for name in self._default_parts()}
        self.plan_ = CountFeatures.plan(self.record_shape_, layout, self.n_bins, shrinkages)

    @property
    def bins(self) -> np.ndarray:
        """The step edges between which counts are enough."""
        return self.plan_.edges

    def extract(self, record: SpikeRecord) -> np.ndarray:
        """The blocks of each trial, joined."""
        return self.plan_.extract(record)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")
