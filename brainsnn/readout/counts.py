"""What the linear readouts of spike counts share."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from ..cube import Layout
from ..engine import SpikeRecord
from .base import Readout
from .blocks import CountFeatures
from .kronecker import Shrinkage


class CountReadout(Readout):
    """A readout of `CountFeatures`, with a discriminant for each block and stacking."""

    n_bins: tuple[int, int, int]
    n_folds: int
    stacking_shrinkage: float

    def _default_parts(self) -> dict[str, Any]:
        return {
            "wave": Shrinkage(1.0, 1 / 16, focus=2),
            "slow_wave": Shrinkage(1.0, 1 / 16, focus=2),
            "power": Shrinkage(0.5, 1 / 4, focus=1, locality=0.25),
        }

    def prepare(self, layout: Layout | None) -> None:
        """Lay out the blocks of features."""
        check_scalar(self.n_folds, "n_folds", Integral, min_val=2)
        check_scalar(self.stacking_shrinkage, "stacking_shrinkage", Real, min_val=0.01, max_val=1)
        if np.shape(self.n_bins) != (3,) or min(self.n_bins) < 1:
            raise ValueError(
                "n_bins must be three positive numbers, for the wave, the slow wave and power, "
                f"not {self.n_bins!r}."
            )
        shrinkages = self.part("wave"), self.part("slow_wave"), self.part("power")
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
