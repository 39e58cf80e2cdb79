"""The cube in front of any scikit-learn model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from ..readout import spike_features
from ..scoring import as_ids
from ..trials import as_trials
from .base import NeuCube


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
    ) -> None:
        self.ch_names, self.sfreq, self.positions = ch_names, sfreq, positions
        self.tmin, self.duration, self.encoder, self.cube = tmin, duration, encoder, cube
        self.features, self.n_bins = features, n_bins
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: Any, y: Any = None, subjects: Any = None) -> Self:
        """Fit the encoder and let the cube learn. Only a class-modulated rule looks at ``y``."""
        given = as_trials(X)
        with self._working_copy(afresh=True) as draft:
            trials, domains = draft._begin(given, as_ids(subjects, len(given)), separate=True)
            draft._train_cube(trials, domains, None if y is None else np.asarray(y))
        return self

    def transform(self, X: Any, subjects: Any = None) -> np.ndarray:
        """The features of each trial; ``subjects`` as in `NeuCubeClassifier.predict_proba`."""
        bins = self.n_bins if self.features in ("counts", "rates") else None

        def respond(_: Any, chunks: Iterator[np.ndarray]) -> np.ndarray:
            records = (self.cube_.run(spikes, self.n_jobs, bins) for spikes in chunks)
            return np.concatenate([spike_features(r, self.features, self.n_bins) for r in records])

        parts, order = self._each_person(X, subjects, respond)
        return np.concatenate(parts)[order]

    def fit_transform(self, X: Any, y: Any = None, subjects: Any = None) -> np.ndarray:
        """`fit`, then `transform` with each person's own alignment."""
        return self.fit(X, y, subjects).transform(X, subjects)
