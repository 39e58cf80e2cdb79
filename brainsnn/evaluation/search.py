"""The papers' parameter search, inside the training half, with one cube for many readouts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, Self, cast

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.base import clone

from ..cube import Layout
from ..engine import SpikeRecord
from ..estimators import NeuCubeClassifier
from ..io.caps import for_model
from ..readout import POOLED, ClassReadout, DeSNN, Domain, Folds
from ..readout.kronecker import Shrinkage
from ..readout.sums import SufficientStatistics
from ..scoring import Fold
from ..trials import Trials
from .stages import Stages, learn

GRID = {
    "readout__drift": (0.001, 0.005, 0.025),
    "readout__mod": (0.5, 0.8, 0.95),
    "readout__prune": (0.25, 0.533, 1.0),
    "cube__prune": (0.7, 0.9, 0.995),
}
MERGED = (0.9, 0.75, 0.5, 0.25)  # quantiles; of equally good ones, the first merges most
_AFTER_READING = ("prune", "similarity", "per_class")  # parameters that leave features as they are


def tunable(model: NeuCubeClassifier) -> dict[str, Any]:
    """The values of those of the papers' parameters that the model has and uses."""
    params = model.get_params()
    return {name: params[name] for name in (*GRID, "readout__similarity") if params.get(name)}


def grid_search(
    trials: Trials, model: NeuCubeClassifier, stages: Stages, train: np.ndarray
) -> dict[str, Any]:
    """The drift, mod and pruning with the best 3-fold accuracy; the model's own in a tie."""
    grid = {
        name: list(dict.fromkeys([tuple(own) if np.ndim(own) else own, *GRID[name]]))
        for name, own in tunable(model).items()
        if name in GRID
    }
    if not grid:
        return {}
    cubes = [{"cube__prune": share} for share in grid.pop("cube__prune", ())] or [{}]
    readouts = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    correct = np.zeros((len(cubes), len(readouts)), int)
    for (row, setting), fold in product(enumerate(cubes), stages.inner_folds(train)):
        correct[row] += n_correct(
            clone(model).set_params(**setting), readouts, trials, stages, fold
        )
    cube, readout = np.unravel_index(correct.argmax(), correct.shape)
    return cubes[cube] | readouts[readout]


def choose_similarity(
    trials: Trials, model: NeuCubeClassifier, stages: Stages, train: np.ndarray
) -> NeuCubeClassifier:
    """The model with the distance for aggregation that gives the best training accuracy.

    Distances grow with the cube and the trial, so those tried are quantiles of the distance from
    an output neuron to the nearest of its class. Each of them merges some.
    """
    if "readout__similarity" not in tunable(model):
        return model
    unmerged = clone(model).set_params(readout__similarity=0.0)
    for stage in range(1, len(stages) + 1):
        learn(unmerged, trials, stages.part(train, stage))
    readout = cast(DeSNN, unmerged.readout_)
    distances = squareform(pdist(readout.weights_))
    distances[readout.targets_[:, None] != readout.targets_] = np.inf
    np.fill_diagonal(distances, np.inf)
    nearest = np.quantile(distances.min(axis=1), MERGED, method="lower")
    settings = [{"readout__similarity": 1.001 * float(distance)} for distance in nearest]
    correct = n_correct(model, settings, trials, stages, Fold(train, train))
    return clone(model).set_params(**settings[correct.argmax()])


def n_correct(
    model: NeuCubeClassifier,
    settings: Sequence[dict[str, Any]],
    trials: Trials,
    stages: Stages,
    fold: Fold,
) -> np.ndarray:
    """For each setting of the readout, the test trials that are right after all stages."""
    readouts = [clone(model).set_params(**setting).part("readout") for setting in settings]
    model = clone(model).set_params(readout=_Ensemble(readouts))
    for stage in range(1, len(stages) + 1):
        learn(model, trials, stages.part(fold.train, stage))
    ensemble, correct = cast(_Ensemble, model.readout_), np.zeros(len(settings), int)
    for own in fold.by_person(stages.design):
        part = trials[own.test]
        person = stages.design.people[own.test[0]]
        features = model.features(for_model(part), person)
        each = ensemble.each(features, model.people_.domain(person))
        correct += (ensemble.classes_[each.argmax(axis=2)] == part.y).sum(axis=1)
    return correct


class _Ensemble(ClassReadout):
    """Several readouts on the same records, whose probabilities are averaged.

    Its features are those of each different way to read a record, side by side.
    """

    def __init__(self, readouts: Sequence[ClassReadout]) -> None:
        self.readouts = readouts

    def prepare(self, layout: Layout | None) -> None:
        self.members_ = [r.start(self.record_shape_, self.dt_, layout) for r in self.readouts]
        ways = [
            repr({k: v for k, v in member.get_params().items() if k not in _AFTER_READING})
            for member in self.members_
        ]
        distinct = list(dict.fromkeys(ways))
        self.readers_ = [self.members_[ways.index(way)] for way in distinct]
        self.reader_of_ = [distinct.index(way) for way in ways]

    @property
    def bins(self) -> np.ndarray | None:
        return self.members_[0].bins

    # The cube learns from the errors of one discriminant, which no searched parameter changes.
    @property
    def can_revise(self) -> bool:  # type: ignore[override]
        return self.readouts[0].can_revise

    @property
    def counts_trials(self) -> bool:  # type: ignore[override]
        return self.readouts[0].counts_trials

    @property
    def n_parts(self) -> int | None:
        return self.members_[0].n_parts

    @property
    def error_shrinkage(self) -> Shrinkage:
        return self.members_[0].error_shrinkage

    def revise(self, earlier: SufficientStatistics, rates: Callable[..., np.ndarray]) -> Self:
        for member in self.members_:
            member.revise(earlier, rates)
        return self

    def extract(self, record: SpikeRecord) -> np.ndarray:
        return np.hstack([reader.features(record) for reader in self.readers_])

    def _with_features(self, features: np.ndarray) -> Iterator[tuple[ClassReadout, np.ndarray]]:
        parts = np.split(features, len(self.readers_), axis=1)
        for member, reader in zip(self.members_, self.reader_of_, strict=True):
            yield member, parts[reader]

    def update(
        self, features: np.ndarray, y: np.ndarray, domains: np.ndarray, folds: Folds
    ) -> Self:
        for member, own in self._with_features(features):
            member.update(own, y, domains, folds)
        self.classes_ = self.members_[0].classes_
        return self

    def each(self, features: np.ndarray, domain: Domain) -> np.ndarray:
        """Each member's probabilities, (n_members, n_trials, n_classes)."""
        pairs = self._with_features(features)
        return np.stack([member.predict_features(own, domain) for member, own in pairs])

    def predict_features(self, features: np.ndarray, domain: Domain = POOLED) -> np.ndarray:
        return self.each(features, domain).mean(axis=0)
