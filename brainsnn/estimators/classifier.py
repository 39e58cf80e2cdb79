"""NeuCubeClassifier."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from ..readout import ClassReadout, DeSNN, TimeResolvedDeSNN
from ..trials import as_trials, list_names
from .base import NeuCube
from .decoder import Decoder
from .people import as_ids

if TYPE_CHECKING:
    from ..rules import Activity, RuleSet

MAX_CLASSES = 200


class NeuCubeClassifier(ClassifierMixin, Decoder):
    __doc__ = (
        "Classify trials with a brain-shaped spiking network.\n"
        + str(NeuCube.__doc__).partition("\n")[2]
    )

    _readout_kind = ClassReadout
    classes_: np.ndarray

    def _default_parts(self) -> dict[str, Any]:
        return super()._default_parts() | {"readout": TimeResolvedDeSNN()}

    @classmethod
    def _classic_parts(cls) -> dict[str, Any]:
        return super()._classic_parts() | {"readout": DeSNN()}

    def _check_targets(self, y: np.ndarray) -> np.ndarray:
        if y.dtype == object:
            if len({isinstance(label, str) for label in y}) > 1 or any(v is None for v in y):
                raise ValueError(
                    "y mixes text with numbers or missing values. Label every trial alike."
                )
            y = np.array(y.tolist())
        if y.dtype.kind == "f" and not np.isfinite(y).all():
            raise ValueError("y holds NaN or infinity. Leave out the trials that have no label.")
        if y.dtype.kind == "f" and type_of_target(y) == "continuous":
            raise ValueError(
                "Unknown label type: y is continuous. Use NeuCubeRegressor for numbers, or "
                "y.astype(str) if they name classes."
            )
        return y

    def fit(self, X: Any, y: Any = None, subjects: Any = None) -> Self:
        """Learn from scratch.

        Parameters
        ----------
        X : array (n_trials, n_channels, n_times), mne.Epochs or Trials
            In any unit.
        y : array (n_trials,), optional
            The classes; by default those of the Epochs or Trials.
        subjects : array (n_trials,), optional
            Each trial's person, when people are pooled. Each then gets an alignment of their own.
        """
        trials, y, ids = self._labelled(X, y, subjects)
        if len(np.unique(y)) < 2:
            raise ValueError(
                f"y holds only one class, {y[0].item()!r}; a classifier needs at least two. "
                "To learn classes one after another, use partial_fit."
            )
        with self._draft(afresh=True) as draft:
            draft._learn_classes(trials, y, ids, y)
        return self

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, subjects: Any = None) -> Self:
        """Learn one more stage: further trials, new classes or new people, without earlier trials.

        A call that fails or is interrupted leaves the model as it was. ``classes`` may name classes
        that are yet to come; they have probability 0 until then. The rest is as in `fit`.
        """
        trials, y, ids = self._labelled(X, y, subjects)
        named = y if classes is None else self._check_targets(np.asarray(classes).ravel())
        if unlisted := sorted(set(y.tolist()) - set(named.tolist())):
            raise ValueError(f"y holds {list_names(unlisted)}, which classes does not list.")
        with self._draft() as draft:
            draft._learn_classes(trials, y, ids, named)
        return self

    def _learn_classes(self, trials: Any, y: np.ndarray, ids: list, named: np.ndarray) -> None:
        known = getattr(self, "classes_", y[:0])
        if (known.dtype.kind in "US") != (y.dtype.kind in "US"):
            raise ValueError(
                f"The model's classes are {known.tolist()}, but y holds {y[0].item()!r}. "
                "Use text for all classes or for none."
            )
        self.classes_ = np.union1d(known, named)
        if len(self.classes_) > MAX_CLASSES:
            raise ValueError(
                f"There are {len(self.classes_)} classes; the limit is {MAX_CLASSES}. "
                "For numbers, use NeuCubeRegressor."
            )
        self._learn_stage(trials, y, ids)

    def predict_proba(self, X: Any, subjects: Any = None) -> np.ndarray:
        """The probability of each of ``classes_``, (n_trials, n_classes).

        ``subjects`` is one id, or one per trial. With none, the call is for the person last adapted
        to, or else uses the pooled alignment. No trial's result depends on the others in the call.
        """
        learned = self._recall(X, subjects)
        probabilities = np.zeros((len(learned), len(self.classes_)))
        probabilities[:, np.searchsorted(self.classes_, self.readout_.classes_)] = learned
        return probabilities

    def predict(self, X: Any, subjects: Any = None) -> np.ndarray:
        """The most probable class of each trial."""
        best = self.predict_proba(X, subjects).argmax(axis=1)
        return self.classes_[best]

    def score(
        self, X: Any, y: Any = None, sample_weight: Any = None, subjects: Any = None
    ) -> float:
        """The share of trials classified correctly."""
        truth = as_trials(X).y if y is None else y
        predicted, labels = self.predict(X, subjects), np.unique(np.asarray(truth)).tolist()
        texts = all(isinstance(label, str) for label in labels)
        if texts != (self.classes_.dtype.kind in "US") or (
            len(labels) > 1 and not set(labels) & set(self.classes_.tolist())
        ):
            raise ValueError(
                f"The labels are {list_names(labels)}, but the model's classes are "
                f"{list_names(self.classes_.tolist())}. Name them as in training."
            )
        return accuracy_score(truth, predicted, sample_weight=sample_weight)

    def _reader(self, subject: Any = None) -> Any:
        from ..rules import ModelReader

        check_is_fitted(self)
        return ModelReader.of(copy(self), as_ids(subject, 1)[0])

    def rules(self, max_conditions: int = 12, subject: Any = None) -> RuleSet:
        """One short rule per class, from stored summaries. Later learning does not change them.

        They are for ``subject``, or with no id for the same person as `predict`.
        """
        from ..rules import short_rules

        return short_rules(self._reader(subject), max_conditions)

    def activity(self, subject: Any = None) -> Activity:
        """The stored firing rates of each output neuron, for the published forms of rules."""
        return self._reader(subject).activity()
