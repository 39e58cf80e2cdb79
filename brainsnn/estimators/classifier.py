"""NeuCubeClassifier."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin, clone
from sklearn.metrics import accuracy_score
from sklearn.utils import check_scalar
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from ..fitted import FittedClassifier
from ..parts import is_fitted_name, keys_of
from ..readout import POOLED, ClassReadout, DeSNN, Domain, FoldPlanner, Folds, SpikeCountLDA
from ..readout.coincidences import Coincidences
from ..rules import Activity, RuleSet, short_rules
from ..scoring import as_ids, target_is_person
from ..scoring.labels import classes_of
from ..sources import Maps, source_maps
from ..trials import Trials, list_names
from .batch import Batch
from .feedback import teach
from .stage import Draw, Stage, mean_over_draws
from .supervised import SupervisedNeuCube

MAX_CLASSES = 200
_MOST_TRIED = 12  # people of a stage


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
    head : mne.Forward, Head or False, optional
        By default the template, for EEG whose channels can be placed. See :doc:`head`.
    eyes : bool
        If False, the activity of the eyes is taken out before anything is learned.
    align : bool or "auto"
        Whether each person gets an encoder and a baseline of their own. By default they do, unless
        the target belongs to the person, as a diagnosis does.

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
    saved = SupervisedNeuCube.saved | keys_of(
        "classes", "planner", "coincidences", "unaligned", "stranger_sums"
    )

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
            In any unit. A list of the latter two may differ in channels and rates.
        y : array (n_trials,), optional
            The classes; by default those of the Epochs or Trials.
        subjects : array (n_trials,), optional
            Each trial's person; by default the ids that come with the data.
        """
        batch, y = self._labelled(X, y, subjects)
        if len(np.unique(y)) < 2:
            raise ValueError(
                f"y holds only one class, {y[0].item()!r}; a classifier needs at least two. "
                "To learn classes one after another, use partial_fit."
            )
        with self._working_copy(afresh=True) as draft:
            draft._learn_classes(batch, y, y)
        return self

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, subjects: Any = None) -> Self:
        """Learn one more stage: further trials, new classes or new people, without earlier trials.

        A call that fails or is interrupted leaves the model as it was. ``classes`` may name classes
        that are yet to come; they have probability 0 until then. The rest is as in `fit`.
        """
        batch, y = self._labelled(X, y, subjects)
        named = y if classes is None else self.check_targets(np.asarray(classes).ravel())
        if unlisted := sorted(set(y.tolist()) - set(named.tolist())):
            raise ValueError(f"y holds {list_names(unlisted)}, which classes does not list.")
        with self._working_copy() as draft:
            draft._learn_classes(batch, y, named)
        return self

    def _learn_classes(self, batch: Batch, y: np.ndarray, named: np.ndarray) -> None:
        known = getattr(self, "classes_", y[:0])
        if (known.dtype.kind in "US") != (y.dtype.kind in "US"):
            raise ValueError(
                f"The model's classes are {known.tolist()}, but y holds {y[0].item()!r}. "
                "Use text for all classes or for none."
            )
        if len(classes := np.union1d(known, named)) > MAX_CLASSES:
            raise ValueError(
                f"There are {len(classes)} classes; the limit is {MAX_CLASSES}. "
                "For numbers, use NeuCubeRegressor."
            )
        batch, y = self._without_copies(batch, y)
        if not self.__sklearn_is_fitted__():
            self._first_stage(batch, y)
        elif len(y):
            self._later_stage(batch, y)
        self.classes_ = classes

    def _first_stage(self, batch: Batch, y: np.ndarray) -> None:
        """One class does not show whether the target belongs to people, so both ways are kept."""
        self.planner_ = FoldPlanner(self._new_cube().part("schedule").n_folds)
        self.coincidences_: Coincidences | None = None
        self.stranger_sums_ = np.zeros(2)
        self.unaligned_: NeuCubeClassifier | None = None
        blank = self._snapshot()
        self._learn_stage(batch, y, self._aligns(batch, y))
        undecided = self.align == "auto" and len(np.unique(y)) == 1
        if undecided and self.people_.ids:
            blank._learn_stage(batch, y, separate=False)
            blank.classes_, self.unaligned_ = np.unique(y), blank

    def _later_stage(self, batch: Batch, y: np.ndarray) -> None:
        if self.unaligned_ is None:
            return self._learn_stage(batch, y, self.people_.separate)
        first, other = self.readout_.classes_[0], self.unaligned_._snapshot()
        if (y == first).all():
            other._learn_stage(batch, y, separate=False)
            self.unaligned_ = other
        else:
            known, self.unaligned_ = self.people_.ids, None
            earlier = np.repeat(known, max(1, self.cube_.n_seen_ // len(known))).tolist()
            ids = [self.people_.known_as(i) or i for i in batch.ids]
            if None not in ids and target_is_person([*[first] * len(earlier), *y], earlier + ids):
                for name in filter(is_fitted_name, vars(other)):
                    setattr(self, name, getattr(other, name))
        self._learn_stage(batch, y, self.people_.separate)

    def _folds(self, batch: Batch, y: np.ndarray) -> Folds:
        people = np.unique(np.array(batch.ids, str), return_inverse=True)[1]
        # Where the target belongs to people, a later person is new to every fold but their own.
        later = self.seen_.n_trials > 0 and None not in batch.ids and not self.people_.separate
        together = later and all(len(np.unique(y[people == p])) == 1 for p in np.unique(people))
        self.planner_, folds = self.planner_.deal(y, people, together and self._encoder.per_person)
        return folds

    def _update(self, features: np.ndarray, y: np.ndarray, stage: Stage, folds: Folds) -> None:
        """Also see how much of these people's odds would hold if they had no alignment."""
        super()._update(features, y, stage, folds)
        if not (self.people_.is_stranger(POOLED) and self.readout_.counts_trials):
            return
        for group in stage.groups[:: -(-len(stage.groups) // _MOST_TRIED)]:
            some = np.linspace(0, len(group.numbers) - 1, 2, dtype=int)
            pooled = self.people_.front_end(POOLED).through(group.window, self.window_)
            unaligned = self._mean_features(pooled.draws(group.trials.X[some]))
            own = Domain(int(stage.domains[group.numbers[0]]))
            x, target = (
                _log_odds(self.readout_.predict_features(*each)).ravel()
                for each in ((unaligned, POOLED), (features[group.numbers[some]], own))
            )
            self.stranger_sums_ = self.stranger_sums_ + x @ np.c_[target, x]

    def _answers(self, features: list[Draw], domain: Domain) -> np.ndarray:
        """Odds are tempered by what missing channels leave open, and for want of an alignment."""
        probabilities = super()._answers(features, domain)
        odds, slopes = _log_odds(probabilities), np.ones(len(probabilities))
        if len(features) > 1 and self.readout_.counts_trials:
            squares = [
                (own, np.square(_log_odds(self.readout_.predict_features(x, domain)) - odds[own]))
                for own, x in features
            ]
            variance = 2 * mean_over_draws(squares).sum(axis=1) / max(odds.shape[1] - 1, 1)
            slopes /= np.sqrt(1 + np.pi / 8 * variance)  # the mean of a logistic over a normal
        if self.people_.is_stranger(domain) and self.stranger_sums_[1]:
            # A person's own offset passes for evidence.
            slopes *= np.clip(np.divide(*self.stranger_sums_), 0.05, 1)
        tempered = softmax(slopes[:, None] * odds, axis=1)
        return np.where(slopes[:, None] == 1, probabilities, tempered)

    def _remember(self, stage: Stage, y: np.ndarray, folds: Folds, teaching: bool) -> None:
        inputs, before = self.cube_.inputs_, self.coincidences_
        if not self.seen_.n_trials and self.cube_.keeps_coincidences:
            before = Coincidences.empty(inputs, self.readout_.n_parts)
        if before is not None:
            spikes = stage.each(self.n_steps_)
            after = before.add(spikes, inputs, y, stage.domains, folds, self.readout_.n_parts)
            if teaching:
                after = teach(self.cube_, self.readout_, before, after, stage, y, folds)
            self.coincidences_ = after

    def _remember_unlabelled(self, spikes: Iterable[np.ndarray], domain: int) -> None:
        if self.coincidences_ is not None:
            inputs = self.cube_.inputs_
            self.coincidences_ = self.coincidences_.with_unlabelled(spikes, inputs, domain)

    def decide(self, X: Any, subjects: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """`predict_proba` and `novel`, at the cost of the first alone."""
        learned, novel = super().decide(X, subjects)
        learned[novel] = 1 / learned.shape[1]
        probabilities = np.zeros((len(learned), len(self.classes_)))
        probabilities[:, np.searchsorted(self.classes_, self.readout_.classes_)] = learned
        return probabilities, novel

    def predict_proba(self, X: Any, subjects: Any = None) -> np.ndarray:
        """The probability of each of ``classes_``, (n_trials, n_classes).

        ``subjects`` is one id, or one per trial; by default those that come with the data. With
        none, the call is for the person last adapted to, or else uses the pooled alignment. No
        trial's result depends on the others in the call. A `novel` trial gets even probabilities.
        """
        return self.decide(X, subjects)[0]

    def predict(self, X: Any, subjects: Any = None) -> np.ndarray:
        """The most probable class of each trial."""
        best = self.predict_proba(X, subjects).argmax(axis=1)
        return self.classes_[best]

    def score(
        self, X: Any, y: Any = None, sample_weight: Any = None, subjects: Any = None
    ) -> float:
        """The share of trials classified correctly."""
        truth = self._own_labels(Batch.of(X)) if y is None else y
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

    def _own_labels(self, batch: Batch) -> np.ndarray:
        """Those that come with the data; their event codes, if the model learned codes."""
        check_is_fitted(self)
        numbers = np.concatenate([classes_of(own, self.classes_) for own in batch.recordings])
        return (
            self.classes_[numbers]
            if (numbers >= 0).all()
            else self._labelled(batch.recordings, None, None)[1]
        )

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
            coincidences=twin.coincidences_,
            filters=twin.people_.front_end(POOLED).encoder.filters(),
        )

    def _refit(self, trials: Trials, seed: int) -> FittedClassifier:
        """The new model keeps the places that came with the first data."""
        blank = clone(self).set_params(random_state=seed)
        conformed, other = self.window_.take(trials, self.positions)
        if other is not None:
            return blank.set_params(ch_names=None, sfreq=None).fit(trials).frozen_for()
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

    def maps(self, X: Any, y: Any = None, subjects: Any = None, n_bins: int = 12) -> Maps:
        """Where in the brain, when and in which band the classes of these trials differ.

        ``n_bins`` is the number of time bins. The rest is as in `fit`.
        """
        check_is_fitted(self)
        check_scalar(n_bins, "n_bins", Integral, min_val=1, max_val=200)
        y, filters = (
            self._labelled(X, y, subjects)[1],
            self.people_.front_end(POOLED).encoder.filters(),
        )
        if filters is None or self.cube_.inputs_.cap is None:
            raise ValueError("Maps need EEG with a head, and the default encoder.")
        if len(np.unique(y)) < 2:
            raise ValueError(f"Maps compare classes, but y holds only {y[0].item()!r}.")
        signals = (
            (number, group.front_end.signals(trial))
            for _, group in self._groups(X, subjects)
            for number, trial in zip(group.numbers, group.trials.X, strict=True)
        )
        return source_maps(self.frozen(), filters, signals, y, n_bins)

    def activity(self, subject: Any = None) -> Activity:
        """The stored firing rates of each prototype, for the published forms of rules."""
        return Activity.of(self.frozen_for(subject))


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    logs = np.log(probabilities.clip(min=1e-300))
    return logs - logs.mean(axis=1, keepdims=True)
