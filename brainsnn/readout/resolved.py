"""The default readout: a time-resolved deSNN."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Self

import numpy as np
from sklearn.utils import check_scalar

from ..cube import Layout
from ..engine import SpikeRecord
from .base import POOLED, ClassReadout, Readout, ValueReadout, Viewpoint
from .evidence import N_FOLDS, Evidence, class_weights, regression_gains
from .memory import Memory
from .views import Noise, Views

_OTHERS_WORTH = 20.0  # a person's own trials per class that count as much as everyone else's


class _Resolved(Readout):
    _locality = 0

    def _start(self, layout: Layout | None) -> None:
        self.views_ = Views.plan(self.record_shape_, layout, self._locality)

    @property
    def bins(self) -> np.ndarray:
        """The step edges between which counts are enough."""
        return self.views_.edges

    def _read(self, record: SpikeRecord) -> np.ndarray:
        return self.views_.read(record)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")


class TimeResolvedDeSNN(ClassReadout, _Resolved):
    """An evolving layer of prototypes that keep when and in which band their neurons fired.

    Each trial grows an output neuron until its class has ``per_class``, and later trials merge into
    those in turn. A trial is recalled by the nearest class, the mean of its neurons, in a metric
    that discounts how trials vary within a class. Holding out one neuron per class at a time tells
    how far to trust each view (see `Views`), and turns distances into probabilities.

    Only running sums are kept, so the order of trials, classes and people hardly matters.

    Parameters
    ----------
    per_class : int or None
        Aggregation: the most output neurons that a class gets. None keeps one for every trial.
    prune : float
        Output pruning: in each view, a class's weights below this many times their root mean
        square become 0.

    Attributes
    ----------
    views_ : Views
    memory_ : Memory
    weights_ : ndarray, shape (n_classes, row size)
        The weights of each class, for someone who gave no labels.
    evidence_ : Evidence
    """

    def __init__(self, per_class: int | None = N_FOLDS, prune: float = 0.0) -> None:
        self.per_class = per_class
        self.prune = prune

    def _start(self, layout: Layout | None) -> None:
        if self.per_class is not None:
            check_scalar(self.per_class, "per_class", Integral, min_val=2, max_val=10_000)
        check_scalar(self.prune, "prune", Real, min_val=0)
        super()._start(layout)
        self.memory_ = Memory.empty(self.views_, self.per_class or 1)

    def observe(self, rows: np.ndarray, alignment: int) -> Self:
        """Take a person's baseline from rows without labels."""
        self.memory_ = self.memory_.with_unlabelled(rows, alignment)
        self.baselines_ = self.memory_.effects()[0]
        return self

    def learn(self, rows: np.ndarray, y: np.ndarray, alignments: np.ndarray) -> Self:
        """Take in the rows one by one, and work out the weights anew."""
        aggregate = self.per_class is not None
        memory = self.memory_.add(rows, y, alignments, self.views_, aggregate)
        self.memory_, self.classes_ = memory, memory.classes
        self.baselines_, self.effects_ = memory.effects()
        pairs = zip(memory.noise, self.views_.views, strict=True)
        self.metrics_ = [noise.metric(view, memory.trials_per_person) for noise, view in pairs]
        self.evidence_ = Evidence.weigh(memory, self.baselines_, self.views_)
        self.weights_ = self._weights(self.effects_)
        return self

    def _weights(self, effects: np.ndarray) -> np.ndarray:
        weights = np.empty_like(effects)
        for view, metric in zip(self.views_.views, self.metrics_, strict=True):
            part = class_weights(metric, view.table(effects)).reshape(len(effects), -1)
            least = self.prune * np.sqrt(np.mean(part**2, axis=1, keepdims=True))
            weights[:, view.span] = np.where(np.abs(part) < least, 0, part)
        return weights

    def baseline(self, viewpoint: Viewpoint = POOLED) -> np.ndarray:
        """The mean row of a person, or of all who gave labels."""
        if viewpoint.alignment is not None:
            return self.baselines_[viewpoint.alignment]
        sizes = self.memory_.counts.sum(axis=(1, 2))
        return (sizes / sizes.sum()).astype(np.float32) @ self.baselines_

    def effects(self, viewpoint: Viewpoint = POOLED) -> np.ndarray:
        """Each class's prototype less the baseline, leaning towards the person's own trials."""
        own = list(viewpoint.own)
        n = self.memory_.counts[own].sum(axis=2).astype(np.float32)
        n_own, n_all = n.sum(axis=0)[:, None], self.memory_.class_counts[:, None]
        if np.count_nonzero(n_own) < 2 or np.array_equal(n_own, n_all):
            return self.effects_
        deviations = self.memory_.means[own] - self.baselines_[own, None] - self.effects_
        deviations -= np.einsum("pc,pcf->pf", n / n.sum(axis=1, keepdims=True).clip(1), deviations)[
            :, None
        ]
        worth = _OTHERS_WORTH * n_all / (_OTHERS_WORTH + n_all)
        return self.effects_ + (np.einsum("pc,pcf->cf", n, deviations) / (n_own + worth)).astype(
            np.float32
        )

    def weights(self, viewpoint: Viewpoint = POOLED) -> np.ndarray:
        """The weights of each class for a person, (n_classes, row size)."""
        return self.weights_for(self.effects(viewpoint))

    def weights_for(self, effects: np.ndarray) -> np.ndarray:
        """The weights that other class effects would give."""
        if effects is self.effects_:
            return self.weights_
        weights = self._weights(effects)
        for view in self.views_.views:  # the evidence holds for weights of the pooled length
            lengths = [float(np.linalg.norm(w[:, view.span])) for w in (self.weights_, weights)]
            weights[:, view.span] *= lengths[0] / max(lengths[1], 1e-12)
        return weights

    def recall(self, rows: np.ndarray, viewpoint: Viewpoint = POOLED) -> np.ndarray:
        """The probability of each class, if all are equally likely, (n_trials, n_classes)."""
        weights = self.weights(viewpoint).astype(float)
        centred = rows.astype(float) - self.baseline(viewpoint)
        scores = [centred[:, view.span] @ weights[:, view.span].T for view in self.views_.views]
        return self.evidence_.probabilities(np.stack(scores, axis=-1))

    @property
    def n_output_neurons_(self) -> int:
        """The number of output neurons."""
        return int(np.count_nonzero(self.memory_.counts.sum(axis=0)))

    @property
    def pruning_(self) -> tuple[int, int]:
        """The weights of all classes, before and after pruning."""
        return self.weights_.size, int(np.count_nonzero(self.weights_))


class TimeResolvedRegressor(ValueReadout, _Resolved):
    """`TimeResolvedDeSNN` for numbers: a trial's place on the line from low to high prototypes.

    Consecutive trials are held out together when the views are weighed, since neighbours in time
    often share samples. One view prefers single sites, since the size of a source under one
    electrode is otherwise lost among the chance correlations of all the others.
    """

    _locality = 3

    def learn(self, rows: np.ndarray, y: np.ndarray, alignments: np.ndarray) -> Self:
        """Learn from all trials at once. Each person's mean row stands for their mean target."""
        if hasattr(self, "weights_"):
            raise ValueError("This regressor learns from all its trials at once: call fit.")
        if len(y) < 3:
            raise ValueError(f"Regression needs at least 3 trials, but got n_samples = {len(y)}.")
        people = [alignments == person for person in range(alignments.max() + 1)]
        self.baselines_ = np.array([rows[own].mean(axis=0) for own in people])
        self.everyone_, self.mean_ = rows.mean(axis=0), float(y.mean())
        self.means_ = np.array([y[own].mean() for own in people])
        rows, y = rows - self.baselines_[alignments], y - self.means_[alignments]
        unit = (y / (np.linalg.norm(y) or 1)).astype(np.float32)
        slope = unit @ rows
        residuals = rows - unit[:, None] * slope
        views = self.views_.views
        noise = [Noise.none(view).add(view.table(residuals)) for view in views]

        def directions(held: np.ndarray) -> Iterator[np.ndarray]:
            """Each view's weights, of length 1, made without the trials ``held``."""
            rest = slope - unit[held] @ rows[held]
            rest -= unit[held].sum() * rows[held].sum(axis=0) / (len(y) - len(held))
            for view, scatter in zip(views, noise, strict=True):
                unseen = scatter.add(view.table(residuals[held]), -1)
                w = unseen.metric(view, len(y) / len(people)).weights(view.table(rest)).ravel()
                yield w / max(float(np.linalg.norm(w)), 1e-12)

        scores = np.empty((len(y), len(views)))
        for held in np.array_split(np.arange(len(y)), min(N_FOLDS, len(y))):
            for column, view, w in zip(scores.T, views, directions(held), strict=True):
                column[held] = rows[held, view.span] @ w
        gains = regression_gains(scores, y)
        final = zip(gains, directions(np.arange(0)), strict=True)
        self.weights_ = np.concatenate([gain * w for gain, w in final])
        return self

    def observe(self, rows: np.ndarray, alignment: int) -> Self:
        """Take a person's baseline from rows whose targets are, on average, like everyone's."""
        self.means_ = np.append(self.means_, self.mean_)[: max(alignment + 1, len(self.means_))]
        before, after = self.baselines_[:alignment], self.baselines_[alignment + 1 :]
        self.baselines_ = np.vstack([before, rows.mean(axis=0), after])
        return self

    def recall(self, rows: np.ndarray, viewpoint: Viewpoint = POOLED) -> np.ndarray:
        """The value for each trial."""
        if (person := viewpoint.alignment) is None:
            return self.mean_ + (rows.astype(float) - self.everyone_) @ self.weights_
        return self.means_[person] + (rows.astype(float) - self.baselines_[person]) @ self.weights_
