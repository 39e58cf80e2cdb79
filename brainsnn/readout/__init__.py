"""From a record of spikes to classes, numbers or features."""

from .base import POOLED, ClassReadout, Domain, Readout, ValueReadout
from .blocks import CountFeatures
from .desnn import DeSNN, DeSNNRegressor, desnn_weights, merge, prune_output
from .features import spike_features
from .folds import FoldPlanner, Folds
from .kronecker import Shrinkage
from .lda import SpikeCountLDA
from .regression import TimeResolvedRegressor
from .summaries import ClassStatistics, Measures, Prototypes

__all__ = [
    "POOLED",
    "ClassReadout",
    "ClassStatistics",
    "CountFeatures",
    "DeSNN",
    "DeSNNRegressor",
    "Domain",
    "FoldPlanner",
    "Folds",
    "Measures",
    "Prototypes",
    "Readout",
    "Shrinkage",
    "SpikeCountLDA",
    "TimeResolvedRegressor",
    "ValueReadout",
    "desnn_weights",
    "merge",
    "prune_output",
    "spike_features",
]
