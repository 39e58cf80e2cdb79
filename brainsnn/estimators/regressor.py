"""NeuCubeRegressor."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from ..cube import BandCube
from ..encoding import BandEncoder
from ..readout import DeSNNRegressor, TimeResolvedRegressor, ValueReadout
from .supervised import SupervisedNeuCube


class NeuCubeRegressor(RegressorMixin, SupervisedNeuCube):
    """Predict a number for each trial with a brain-shaped spiking network.

    Its parameters and attributes are those of `NeuCubeClassifier`, but for ``classes_``. By
    default the encoder has the level 0.8, at which large waves saturate less; the cube has
    ``direct=True`` and takes no errors; and the readout is `TimeResolvedRegressor`.
    """

    tag = "regressor"

    _readout_kind = ValueReadout

    def _default_parts(self) -> dict[str, Any]:
        return super()._default_parts() | {
            "encoder": BandEncoder(level=0.8, rhythm_factor=1.5, size_line=True),
            "cube": BandCube(direct=True, plasticity=("homeostasis", "stdp_recurrent")),
            "readout": TimeResolvedRegressor(),
        }

    @classmethod
    def _classic_parts(cls) -> dict[str, Any]:
        return super()._classic_parts() | {"readout": DeSNNRegressor()}

    def check_targets(self, y: np.ndarray) -> np.ndarray:
        """The targets as floats, or an error that says what is wrong with them."""
        try:
            values = y.astype(float)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"y must hold numbers: {error}. Classes need NeuCubeClassifier."
            ) from None
        if not np.isfinite(values).all():
            raise ValueError("y holds NaN or infinity. Leave out the trials that have no target.")
        return values

    def fit(self, X: Any, y: Any = None, subjects: Any = None) -> Self:
        """Learn from scratch, as `NeuCubeClassifier.fit` does."""
        with self._working_copy(afresh=True) as draft:
            batch, y = draft._without_copies(*self._labelled(X, y, subjects))
            draft._learn_stage(batch, y, self._aligns(batch, y))
        return self

    def predict(self, X: Any, subjects: Any = None) -> np.ndarray:
        """The value for each trial; ``subjects`` as in `NeuCubeClassifier.predict_proba`."""
        return self.decide(X, subjects)[0]

    def score(
        self, X: Any, y: Any = None, sample_weight: Any = None, subjects: Any = None
    ) -> float:
        """R², against the targets that come with the data unless ``y`` is given."""
        truth = self._labelled(X, None, subjects)[1] if y is None else y
        return r2_score(truth, self.predict(X, subjects), sample_weight=sample_weight)
