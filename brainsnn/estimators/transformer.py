"""The cube in front of any scikit-learn model."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from ..cube import BandCube
from ..encoding import BandEncoder
from ..readout import Domain, spike_features
from .base import NeuCube
from .batch import Batch
from .frontend import FrontEnd


class NeuCubeTransformer(TransformerMixin, NeuCube):
    """Turn trials into features of the cube's spikes, (n_trials, n_features).

    Parameters
    ----------
    features : {"rates", "counts", "intervals", "desnn"}
    n_bins : int
        See `spike_features`. The other parameters are those of `NeuCubeClassifier`.
    """

    tag = "transformer"

    def __init__(
        self,
        ch_names: Any = None,
        sfreq: float | None = None,
        *,
        positions: Any = None,
        tmin: float | None = None,
        duration: float | None = None,
        encoder: Any = None,
        cube: Any = None,
        features: str = "rates",
        n_bins: int = 1,
        random_state: Any = None,
        n_jobs: int | None = -1,
        head: Any = None,
        eyes: bool = True,
        align: bool = True,
    ) -> None:
        self.ch_names, self.sfreq, self.positions = ch_names, sfreq, positions
        self.tmin, self.duration, self.encoder, self.cube = tmin, duration, encoder, cube
        self.features, self.n_bins = features, n_bins
        self.random_state, self.n_jobs = random_state, n_jobs
        self.head, self.eyes, self.align = head, eyes, align

    def _default_parts(self) -> dict[str, Any]:
        cube = BandCube(plasticity=("homeostasis", "stdp_recurrent"))  # no readout gives errors
        return {"encoder": BandEncoder(), "cube": cube}

    def fit(self, X: Any, y: Any = None, subjects: Any = None) -> Self:
        """Fit the encoder and let the cube learn. Only a class-modulated rule looks at ``y``."""
        with self._working_copy(afresh=True) as draft:
            stage = draft._begin(Batch.of(X, subjects), separate=self.align is not False)
            draft._train_cube(stage, None if y is None else np.asarray(y))
        return self

    def transform(self, X: Any, subjects: Any = None) -> np.ndarray:
        """The features of each trial; ``subjects`` as in `NeuCubeClassifier.predict_proba`."""
        bins = self.n_bins if self.features in ("counts", "rates") else None

        def respond(_: Domain, front_end: FrontEnd, signals: np.ndarray) -> np.ndarray:
            record = self.cube_.run(front_end.encode(signals), self.n_jobs, bins)
            return spike_features(record, self.features, self.n_bins)

        return self._stacked(X, subjects, respond)

    def fit_transform(self, X: Any, y: Any = None, subjects: Any = None) -> np.ndarray:
        """`fit`, then `transform` with each person's own alignment."""
        return self.fit(X, y, subjects).transform(X, subjects)
