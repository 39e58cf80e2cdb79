"""From a record of spikes to classes, numbers or features."""

from .base import POOLED, ClassReadout, Readout, ValueReadout, Viewpoint
from .desnn import DeSNN, DeSNNRegressor, desnn_weights, merge, prune_output
from .features import spike_features
from .resolved import TimeResolvedDeSNN, TimeResolvedRegressor
from .views import Views

__all__ = [
    "POOLED",
    "ClassReadout",
    "DeSNN",
    "DeSNNRegressor",
    "Readout",
    "TimeResolvedDeSNN",
    "TimeResolvedRegressor",
    "ValueReadout",
    "Viewpoint",
    "Views",
    "desnn_weights",
    "merge",
    "prune_output",
    "spike_features",
]
