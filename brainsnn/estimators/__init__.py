"""scikit-learn estimators that join an encoder, a cube and a readout."""

from .base import NeuCube
from .classifier import NeuCubeClassifier
from .regressor import NeuCubeRegressor
from .schemes import SCHEMES, with_scheme
from .storage import load
from .supervised import SupervisedNeuCube, UnusedTrialsWarning
from .transformer import NeuCubeTransformer

__all__ = [
    "SCHEMES",
    "NeuCube",
    "NeuCubeClassifier",
    "NeuCubeRegressor",
    "NeuCubeTransformer",
    "SupervisedNeuCube",
    "UnusedTrialsWarning",
    "load",
    "with_scheme",
]
