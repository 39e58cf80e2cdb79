"""What all readouts have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ..cube import Layout
from ..engine import SpikeRecord


@dataclass(frozen=True)
class Viewpoint:
    """Whose trials these are.

    Attributes
    ----------
    alignment : int or None
        The number of the person or day whose baseline applies; None for that of everyone pooled.
    own : tuple of int
        The alignments whose labelled trials are this person's own.
    """

    alignment: int | None = None
    own: tuple[int, ...] = ()


POOLED = Viewpoint()


class Readout(BaseEstimator, ABC):
    """A layer of output neurons on a `SpikeRecord`, from the engine or from a Brian2 monitor.

    Alone, use `fit`, `partial_fit` and `predict`. An estimator instead calls `start`, turns records
    into rows with `read`, and passes those to `learn` and `recall`. Fitted arrays are replaced and
    never written to, so a shallow copy is a snapshot.
    """

    def start(self, shape: tuple[int, int], dt: float, layout: Layout | None = None) -> Self:
        """Forget everything, and prepare for records of (n_neurons, n_steps)."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.record_shape_, self.dt_ = (int(shape[0]), int(shape[1])), dt
        self._start(layout)
        return self

    @abstractmethod
    def _start(self, layout: Layout | None) -> None: ...

    @abstractmethod
    def _read(self, record: SpikeRecord) -> np.ndarray: ...

    @abstractmethod
    def learn(self, rows: np.ndarray, y: np.ndarray, alignments: np.ndarray) -> Self:
        """Learn from one row per trial, in order. ``alignments`` numbers each trial's person."""

    @abstractmethod
    def recall(self, rows: np.ndarray, viewpoint: Viewpoint = POOLED) -> np.ndarray:
        """Class probabilities (n_trials, n_classes), or values (n_trials,) for a regressor."""

    @property
    def bins(self) -> np.ndarray | None:
        """The step edges between which counts are enough, or None if every spike is needed."""
        return None

    def read(self, record: SpikeRecord) -> np.ndarray:
        """One row per trial: the weights that an output neuron for that trial would get."""
        if record.shape[1:] != self.record_shape_:
            raise ValueError(
                f"The record has {record.n_neurons} neurons and {record.n_steps} steps, but the "
                "readout learned from {} and {}.".format(*self.record_shape_)
            )
        return self._read(record)

    def observe(self, rows: np.ndarray, alignment: int) -> Self:
        """Learn a person's baseline from rows without labels, if this readout keeps one."""
        return self

    def fit(self, record: SpikeRecord, y: ArrayLike, layout: Layout | None = None) -> Self:
        """Learn from scratch. ``layout`` is that of the cube, if the record comes from one."""
        return self.start(record.shape[1:], record.dt, layout).partial_fit(record, y)

    def partial_fit(self, record: SpikeRecord, y: ArrayLike, layout: Layout | None = None) -> Self:
        """Learn from further trials."""
        y = np.asarray(y)
        if y.shape != (len(record),) or not len(y):
            raise ValueError(f"y must hold one value for each of the {len(record)} trials.")
        if not hasattr(self, "record_shape_"):
            self.start(record.shape[1:], record.dt, layout)
        return self.learn(self.read(record), y, np.zeros(len(y), int))


class ClassReadout(ClassifierMixin, Readout):
    """A readout of classes."""

    classes_: np.ndarray

    def predict_proba(self, record: SpikeRecord) -> np.ndarray:
        """The probability of each of ``classes_``, (n_trials, n_classes)."""
        check_is_fitted(self)
        return self.recall(self.read(record))

    def predict(self, record: SpikeRecord) -> np.ndarray:
        """The class of each trial."""
        best = self.predict_proba(record).argmax(axis=1)
        return self.classes_[best]


class ValueReadout(RegressorMixin, Readout):
    """A readout of numbers."""

    def predict(self, record: SpikeRecord) -> Any:
        """The value for each trial."""
        check_is_fitted(self)
        return self.recall(self.read(record))
