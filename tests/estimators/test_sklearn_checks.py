"""scikit-learn's checks feed tables, so each feature here becomes a channel.

No check is expected to fail. The wrapper, not the estimator, answers those about the form of X.
"""

import numpy as np
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted, validate_data

from brainsnn import NeuCubeClassifier, NeuCubeRegressor, NeuCubeTransformer
from brainsnn.cube import BandCube, Cube
from brainsnn.encoding import StepForward
from brainsnn.readout import DeSNN
from brainsnn.space import box


class Tables:
    def _trials(self, X, reset):
        if not reset:
            check_is_fitted(self)
        X = validate_data(self, X, reset=reset, dtype=float)
        if self.sfreq < 64:
            return X[..., None] + np.linspace(-1.5, 1.5, 12)
        # EEG has no level, so there a feature is the size of a wave.
        return X[..., None] * np.hanning(32) + np.sin(np.arange(32) * 2)

    def fit(self, X, y):
        return super().fit(self._trials(X, True), y)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = True, False
        return tags


class TableClassifier(Tables, NeuCubeClassifier):
    def partial_fit(self, X, y, classes=None):
        return super().partial_fit(self._trials(X, not hasattr(self, "classes_")), y, classes)

    def predict_proba(self, X, subjects=None):
        return super().predict_proba(self._trials(X, False))


class TableRegressor(Tables, NeuCubeRegressor):
    def predict(self, X, subjects=None):
        return super().predict(self._trials(X, False))


class TableTransformer(Tables, NeuCubeTransformer):
    def fit(self, X, y=None):
        return super().fit(X, y)

    def transform(self, X, subjects=None):
        return super().transform(self._trials(X, False))

    def fit_transform(self, X, y=None):
        return self.fit(X, y).transform(X)


SETTINGS = {"cube": BandCube(box((4, 4, 4))), "random_state": 0, "n_jobs": 1}
CLASSIC = {"encoder": StepForward(), "cube": Cube(box((4, 4, 4))), "readout": DeSNN()}


@parametrize_with_checks(
    [
        TableClassifier(sfreq=1.0, **SETTINGS),
        TableClassifier(sfreq=128.0, **SETTINGS),
        TableClassifier(sfreq=128.0, **SETTINGS | CLASSIC),
        TableRegressor(sfreq=1.0, **SETTINGS),
        TableTransformer(sfreq=128.0, **SETTINGS),
    ],
)
def test_estimator_checks(estimator, check):
    check(estimator)
