"""The papers' parameter search, inside the training half, with one cube for many readouts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from ..cube import Layout
from ..engine import SpikeRecord
from ..estimators.people import by_id
from ..readout import POOLED, ClassReadout, DeSNN, Viewpoint
from ..trials import Trials
from .splits import Fold
from .stages import Stages, learn

GRID = {
    "readout__drift": (0.001, 0.005, 0.025),
    "readout__mod": (0.5, 0.8, 0.95),
    "readout__prune": (0.25, 0.533, 1.0),
    "cube__prune": (0.7, 0.9, 0.995),
}
SIMILARITIES = (16.0, 8.0, 4.0, 2.5, 2.0, 1.0)  # of equally good ones, the first merges most
_AFTER_READING = ("prune", "similarity", "per_class")  # parameters that leave the rows as they are


def tunable(model: Any) -> dict[str, Any]:
    """The values of those of the papers' parameters that the model has and uses."""
    params = model.get_params()
    return {name: params[name] for name in (*GRID, "readout__similarity") if params.get(name)}


def grid_search(trials: Trials, model: Any, stages: Stages, train: np.ndarray) -> dict[str, Any]:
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


def choose_similarity(trials: Trials, model: Any, stages: Stages, train: np.ndarray) -> Any:
    """The model with the distance for aggregation that gives the best training accuracy."""
    if "readout__similarity" not in tunable(model):
        return model
    settings = [{"readout__similarity": distance} for distance in SIMILARITIES]
    correct = n_correct(model, settings, trials, stages, Fold(train, train))
    return clone(model).set_params(**settings[correct.argmax()])


def n_correct(
    model: Any, settings: Sequence[dict[str, Any]], trials: Trials, stages: Stages, fold: Fold
) -> np.ndarray:
    """For each setting of the readout, the test trials that are right after all stages."""
    readouts = [clone(model).set_params(**setting)._part("readout") for setting in settings]
    for readout in readouts:
        if isinstance(readout, DeSNN):
            readout.set_params(n_bins=1)  # rates per bin serve only rules
    model = clone(model).set_params(readout=_Panel(readouts))
    for stage in range(1, len(stages) + 1):
        learn(model, trials, stages.part(fold.train, stage))
    correct = np.zeros(len(settings), int)
    for person, own in by_id(np.asarray(trials.subjects)[fold.test].tolist()).items():
        part = trials[fold.test[own]]
        votes = model.readout_.recall(model.read(part, person), model.people_.viewpoint(person))
        correct += (model.classes_[votes.argmax(axis=2)] == part.y).sum(axis=1)
    return correct


class _Panel(ClassReadout):
    """Several readouts on the same records. Its rows join those of each way to read a record."""

    def __init__(self, readouts: Sequence[ClassReadout]) -> None:
        self.readouts = readouts

    def _start(self, layout: Layout | None) -> None:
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

    def _read(self, record: SpikeRecord) -> np.ndarray:
        return np.stack([reader.read(record) for reader in self.readers_], axis=1)

    def _with_rows(self, rows: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
        for member, reader in zip(self.members_, self.reader_of_, strict=True):
            yield member, rows[:, reader]

    def learn(self, rows: np.ndarray, y: np.ndarray, alignments: np.ndarray) -> Self:
        for member, own in self._with_rows(rows):
            member.learn(own, y, alignments)
        return self

    def recall(self, rows: np.ndarray, viewpoint: Viewpoint = POOLED) -> np.ndarray:
        return np.stack([member.recall(own, viewpoint) for member, own in self._with_rows(rows)])
