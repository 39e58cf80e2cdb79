"""The control for any cube: none."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ..encoding import split_signs
from ..engine import SpikeRecord
from ..space import Space, nearest_neurons, talairach
from ..space.frames import check_points
from .layout import Layout


class NoCube(BaseEstimator):
    """Hands the encoded spikes straight to the readout, as the papers' ImSNN does.

    Parameters
    ----------
    space : Space, optional
        Names the place of each channel; the Talairach atlas by default.
    """

    replay = True
    pruning_ = (0, 0)

    def __init__(self, space: Space | None = None) -> None:
        self.space = space

    def build(self, positions: ArrayLike, sfreq: float, n_bands: int = 1) -> Self:
        """Note the channels' ``positions`` (n_channels, 3) and the steps per second."""
        space = talairach() if self.space is None else self.space
        self.positions_ = check_points(positions)
        sites = space.take(nearest_neurons(space, self.positions_, distinct=False))
        self.layout_ = Layout(sites, np.eye(len(sites)), n_bands)
        self.dt_ = 1 / sfreq
        return self

    def run(self, spikes: ArrayLike, n_jobs: int | None = None, bins: Any = None) -> SpikeRecord:
        """The signed spikes as a record: all rises, then all falls."""
        return SpikeRecord.from_dense(split_signs(spikes), self.dt_)

    def lessons(self, n_trials: int, n_steps: int) -> np.ndarray:
        """None: there is nothing here to learn."""
        return np.arange(0)

    def end_stage(self, n_trials: int = 0) -> Self:
        """There is nothing here to prune."""
        return self
