"""What an estimator, and rules, ask of a readout."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ..cube import Layout
from ..engine import SpikeRecord
from ..parts import Part, is_fitted_name
from .folds import FoldPlanner, Folds
from .kronecker import Shrinkage
from .summaries import ClassStatistics, Prototypes, statistics_of_rates
from .sums import SufficientStatistics


@dataclass(frozen=True)
class Domain:
    """Whose trials these are. A domain is one person on one day, with a front end of their own.

    Attributes
    ----------
    index : int or None
        The domain whose baseline applies; None for that of everyone pooled.
    own : tuple of int
        The domains whose labelled trials are this person's own.
    """

    index: int | None = None
    own: tuple[int, ...] = ()


POOLED = Domain()


class Readout(Part, ABC):
    """From a `SpikeRecord`, of the engine or of a Brian2 monitor, to classes or numbers.

    Alone, use `fit`, `partial_fit` and `predict`. An estimator instead calls `start`, and passes
    the `features` of records to `update` and `predict_features`. A subclass defines those two and
    `extract`. It replaces its fitted arrays and never writes to them, so that a shallow
    copy is a snapshot.

    Attributes
    ----------
    record_shape_ : (int, int)
        The neurons and the steps of a trial.
    dt_ : float
        The length of a step in seconds.
    counts_trials : bool
        Whether each trial is taken for new evidence. An estimator then leaves out copies.
    """

    counts_trials: ClassVar[bool] = False

    def start(self, shape: tuple[int, int], dt: float, layout: Layout | None = None) -> Self:
        """Forget everything, and `prepare` for records of (n_neurons, n_steps)."""
        for name in [name for name in vars(self) if is_fitted_name(name)]:
            delattr(self, name)
        self.record_shape_, self.dt_ = (int(shape[0]), int(shape[1])), dt
        self.prepare(layout)
        return self

    def prepare(self, layout: Layout | None) -> None:
        """Set up before any trial. ``layout`` is None for a record that comes from no cube."""

    @property
    def bins(self) -> np.ndarray | None:
        """The step edges between which counts are enough, or None if every spike is needed."""
        return None

    @abstractmethod
    def extract(self, record: SpikeRecord) -> np.ndarray:
        """The `features` of a record whose shape has been checked."""

    def features(self, record: SpikeRecord) -> np.ndarray:
        """What the readout sees of each trial, (n_trials, n_features)."""
        if record.shape[1:] != self.record_shape_:
            raise ValueError(
                f"The record has {record.n_neurons} neurons and {record.n_steps} steps, but the "
                "readout learned from {} and {}.".format(*self.record_shape_)
            )
        return self.extract(record)

    @abstractmethod
    def update(
        self, features: np.ndarray, y: np.ndarray, domains: np.ndarray, folds: Folds
    ) -> Self:
        """Learn from further trials, in order. ``domains`` numbers each trial's `Domain`.

        ``folds`` tells which trials to hold out together, if it tests itself.
        """

    @abstractmethod
    def predict_features(self, features: np.ndarray, domain: Domain = POOLED) -> np.ndarray:
        """Class probabilities (n_trials, n_classes), or values (n_trials,) for a regressor."""

    def adapt(self, features: np.ndarray, domain: int) -> Self:
        """Learn a domain's baseline from trials without labels, if this readout keeps one.

        With no trials, the domain gets everyone's.
        """
        return self

    def seems_one_class(
        self, aligned: np.ndarray, unaligned: np.ndarray, before: Domain, familiar: bool
    ) -> bool:
        """Whether adapting to some trials would take their class for their baseline.

        ``aligned`` are their features after that, and ``unaligned`` as in the domain ``before``.
        ``familiar`` tells whether they look like the training trials as they are.
        """
        return False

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
        domains = np.zeros(len(y), int)
        planner: FoldPlanner = getattr(self, "planner_", FoldPlanner())
        self.planner_, folds = planner.deal(y, domains)
        return self.update(self.features(record), y, domains, folds)


class ClassReadout(ClassifierMixin, Readout):
    """A readout of classes. Its `update` sets ``classes_``, sorted.

    It gets rules by defining `prototypes` and `site_rates`.
    """

    classes_: np.ndarray
    can_revise: ClassVar[bool] = False

    @property
    def n_parts(self) -> int | None:
        """The most sums that are kept of a class; None for one of each trial."""
        return 16

    @property
    def error_shrinkage(self) -> Shrinkage:
        """That of the discriminant whose errors the cube learns from."""
        return Shrinkage(0.5, 1 / 16, focus=0, min_ridge=1, selectivity=1, drift=0.5)

    def revise(self, earlier: SufficientStatistics, rates: Callable[..., np.ndarray]) -> Self:
        """Correct what is stored of the cube's learners, if ``can_revise``.

        ``earlier`` holds the coincidences of the trials so far, in `n_parts` parts. From means of
        those and their numbers of trials, ``rates`` gives the mean spikes per step that the
        learners would now fire, (n, n_bands, n_columns).
        """
        raise NotImplementedError

    def predict_proba(self, record: SpikeRecord) -> np.ndarray:
        """The probability of each of ``classes_``, (n_trials, n_classes)."""
        check_is_fitted(self)
        return self.predict_features(self.features(record))

    def predict(self, record: SpikeRecord) -> np.ndarray:
        """The class of each trial."""
        best = self.predict_proba(record).argmax(axis=1)
        return self.classes_[best]

    def site_rates(self, features: np.ndarray, layout: Layout) -> np.ndarray:
        """The mean firing rate in Hz at each site, (n_trials, n_sites, n_bins)."""
        raise self._no_rules()

    def prototypes(self, domain: Domain, layout: Layout) -> Prototypes:
        """The `site_rates` that are stored of the training trials."""
        raise self._no_rules()

    @property
    def gives_rules(self) -> bool:
        """Whether it defines `prototypes`."""
        return type(self).prototypes is not ClassReadout.prototypes

    def _no_rules(self) -> TypeError:
        return TypeError(f"Rules need {type(self).__name__} to define prototypes and site_rates.")

    def class_statistics(
        self, domain: Domain, layout: Layout, patches: np.ndarray
    ) -> ClassStatistics:
        """All that short rules need. ``patches`` (n_patches, n_sites) takes means over sites.

        By default these are the statistics of a linear readout of the stored rates.
        """
        return statistics_of_rates(
            self.prototypes(domain, layout), patches, partial(self.site_rates, layout=layout)
        )

    def aggregation(self, distance: float) -> dict[str, Any]:
        """The parameters for the papers' aggregation within ``distance``; for none, if it is 0."""
        return {}


class ValueReadout(RegressorMixin, Readout):
    """A readout of numbers."""

    def predict(self, record: SpikeRecord) -> np.ndarray:
        """The value for each trial, (n_trials,)."""
        check_is_fitted(self)
        return self.predict_features(self.features(record))
