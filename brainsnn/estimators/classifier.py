"""NeuCubeClassifier."""

from __future__ import annotations

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from ..fitted import FittedClassifier
from ..parts import keys_of
from ..readout import ClassReadout, DeSNN, SpikeCountLDA
from ..rules import Activity, RuleSet, short_rules
from ..scoring import as_ids
from ..trials import Trials, as_trials, list_names
from .supervised import SupervisedNeuCube

MAX_CLASSES = 200


class NeuCubeClassifier(ClassifierMixin, SupervisedNeuCube):
    """Classify trials with a brain-shaped spiking network.

    Parameters
    ----------
    ch_names : list of str, optional
        The channels of an array, or those to take from Epochs or Trials.
    sfreq : float, optional
        Samples per second of an array. Epochs and Trials bring their own.
    positions : dict, array (n_channels, 3), mne.channels.DigMontage or False, optional
        Places for channels that have no standard name, in Talairach mm. With False, or with no
        names at all, the cube is a box and channels that behave alike are placed close together.
    tmin : float, optional
        The time of the first sample in seconds from the event; by default that of the data, or 0.
    duration : float, optional
        Use only the first so many seconds of each trial, cut before any filtering.
    encoder : Encoder, scikit-learn transformer or Pipeline, optional
    cube : BandCube, Cube or NoCube, optional
    readout : ClassReadout, optional
        By default `BandEncoder`, `BandCube` and `SpikeCountLDA`. Their parameters are reached as
        ``cube__weight``, also while they are left at None.
    random_state : int, optional
        Seeds the wiring of a cube that has no seed of its own.
    n_jobs : int, optional
        Threads for independent trials. Results do not depend on it.

    Attributes
    ----------
    classes_ : ndarray, shape (n_classes,)
        Sorted, as in the columns of `predict_proba`.
    window_ : Window
        The channels, rate and times that the model expects.
    reading_ : dict or None
        The options with which `read_trials` read the first training trials.
    people_ : People
        Its ``ids`` are the people known by name.
    cube_ : BandCube, Cube or NoCube
    readout_ : ClassReadout

    References
    ----------
    Kasabov (2014) for NeuCube. :doc:`methods` has the equations of the default parts.
    """

    tag = "classifier"
    saved = SupervisedNeuCube.saved | keys_of("classes")

    _readout_kind = ClassReadout
    classes_: np.ndarray
    readout_: ClassReadout

    def _default_parts(self) -> dict[str, Any]:
        return super()._default_parts() | {"readout": SpikeCountLDA()}

    @classmethod
    def _classic_parts(cls) -> dict[str, Any]:
        return super()._classic_parts() | {"readout": DeSNN()}

    def check_targets(self, y: np.ndarray) -> np.ndarray:
        """The labels as an array of one kind, or an error that says what is wrong with them."""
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
        with self._working_copy(afresh=True) as draft:
            draft._learn_classes(trials, y, ids, y)
        return self

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, subjects: Any = None) -> Self:
        """Learn one more stage: further trials, new classes or new people, without earlier trials.

        A call that fails or is interrupted leaves the model as it was. ``classes`` may name classes
        that are yet to come; they have probability 0 until then. The rest is as in `fit`.
        """
        trials, y, ids = self._labelled(X, y, subjects)
        named = y if classes is None else self.check_targets(np.asarray(classes).ravel())
        if unlisted := sorted(set(y.tolist()) - set(named.tolist())):
            raise ValueError(f"y holds {list_names(unlisted)}, which classes does not list.")
        with self._working_copy() as draft:
            draft._learn_classes(trials, y, ids, named)
        return self

    def _learn_classes(self, trials: Trials, y: np.ndarray, ids: list, named: np.ndarray) -> None:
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
        learned = self._predict(X, subjects)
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

    def frozen_for(self, subject: Any = None) -> FittedClassifier:
        """The model as it is now for one person, or with no id for the same one as `predict`."""
        check_is_fitted(self)
        twin, subject = self._snapshot(), as_ids(subject, 1)[0]
        return FittedClassifier(
            twin.frozen(),
            twin.readout_,
            twin.people_.domain(subject),
            twin.footprint_,
            features=partial(twin.features, subjects=subject),
            predict=partial(twin.predict, subjects=subject),
            learned=twin.learned,
            refit=twin._refit,
            for_person=twin.frozen_for,
            adapted=twin._adapted,
        )

    def _refit(self, trials: Trials, seed: int) -> FittedClassifier:
        """The new model keeps the places that came with the first data."""
        blank, conformed = clone(self).set_params(random_state=seed), self.window_.conform(trials)
        if self.cube_.layout_.sites.anatomical:
            blank.set_params(positions=self.cube_.inputs_.channels.positions)
        elif blank.positions is None:
            blank.set_params(positions=False)
        return blank.fit(conformed, trials.y, trials.subjects).frozen_for()

    def _adapted(self, trials: Trials) -> FittedClassifier:
        return self._snapshot().adapt(trials).frozen_for()

    def rules(self, max_conditions: int = 12, subject: Any = None) -> RuleSet:
        """One short rule per class, from stored summaries. Later learning does not change them.

        Parameters
        ----------
        max_conditions : int
            In one rule, from 1 to 200.
        subject : id, optional
            Whom the rules are for; with no id, the same person as in `predict`.
        """
        return short_rules(self.frozen_for(subject), max_conditions)

    def activity(self, subject: Any = None) -> Activity:
        """The stored firing rates of each prototype, for the published forms of rules."""
        return Activity.of(self.frozen_for(subject))
