"""An estimator with a readout: learning in stages, adapting and predicting."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ..encoding.filterbank import SLOWEST_EEG
from ..parts import keys_of
from ..readout import POOLED, Domain, Folds, Readout
from ..scoring import Footprint, as_ids, originals, target_is_person
from .base import FEWEST_TO_ALIGN, NeuCube
from .batch import Batch, Group
from .frontend import FrontEnd
from .novelty import Novelty, line_rates
from .people import Alignment
from .seen import Seen
from .stage import Draw, Stage, mean_over_draws

_MOST_JUDGED = 24  # trials


class UnusedTrialsWarning(UserWarning):
    """``adapt`` left its trials unused, as they could only have made the model worse."""


class SupervisedNeuCube(NeuCube, ABC):
    """Base of the classifier and the regressor."""

    saved = NeuCube.saved | keys_of("readout", "seen", "novelty")
    _readout_kind: type[Readout]

    @abstractmethod
    def check_targets(self, y: np.ndarray) -> np.ndarray:
        """``y`` as this estimator learns it, or an error that says what is wrong with it."""

    def _labelled(self, X: Any, y: Any, subjects: Any) -> tuple[Batch, np.ndarray]:
        batch = Batch.of(X, subjects)
        y = batch.y if y is None else y
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        y = column_or_1d(y, warn=True)
        if len(y) != len(batch):
            raise ValueError(f"y has {len(y)} values for {len(batch)} trials.")
        return batch, self.check_targets(y)

    def _aligns(self, batch: Batch, y: np.ndarray) -> bool:
        """Aligning each person would remove a target that belongs to the person."""
        if self.align not in (True, False, "auto"):
            raise ValueError(f"align must be True, False or 'auto', not {self.align!r}.")
        return not target_is_person(y, batch.ids) if self.align == "auto" else bool(self.align)

    def _without_copies(self, batch: Batch, y: np.ndarray) -> tuple[Batch, np.ndarray]:
        """A copy is no new evidence, and would be taken for a held-out success."""
        if not self.part("readout").counts_trials:
            return batch, y
        kept, start = np.ones(len(y), bool), 0
        for recording in batch.recordings:
            own = slice(start, start := start + len(recording))
            first = originals(recording.X)
            kept[own] = (first == np.arange(len(first))) | (y[own][first] != y[own])
            if self.__sklearn_is_fitted__():
                taken = self._take(recording, self._own_front_end())[0]
                learned = self.footprint_.copies(self.window_.ordered(taken))
                kept[own] &= ~(learned & np.isin(y[own], getattr(self.readout_, "classes_", y)))
        return (batch, y) if kept.all() else (batch.take(kept), y[kept])

    def _own_front_end(self) -> FrontEnd:
        return self.people_.front_end(self.people_.domain(None))

    def _learn_stage(self, batch: Batch, y: np.ndarray, separate: bool) -> None:
        if self.__sklearn_is_fitted__():
            stage = self._stage(batch)
        else:
            if not isinstance(readout := self.part("readout"), self._readout_kind):
                raise TypeError(f"{readout!r} is no readout for {type(self).__name__}.")
            stage = self._begin(batch, separate)
            layout, dt = self.cube_.layout_, self.cube_.blueprint_.dt
            self.readout_: Readout = clone(readout).start((len(layout), self.n_steps_), dt, layout)
            self.seen_ = Seen()
            self.novelty_: Novelty | None = None
        folds = self._folds(batch, y)
        if self.cube_.replay:
            self._train_cube(stage, y)
            self._remember(stage, y, folds, teaching=True)
        features, rates = [], []
        for chunk in stage.chunks(self.n_steps_, "Running the cube"):
            draws = list(stage.draws(chunk))
            rates.append(line_rates(first := draws[0][1]))
            if self.cube_.replay:
                features.append(self._mean_features(draws))
            else:
                record = self.cube_.learn(first, y[chunk], self.readout_.bins)
                features.append(self.readout_.features(record))
        if not self.cube_.replay:
            self.cube_.end_stage(len(stage))
            self._remember(stage, y, folds, teaching=False)
        self._update(np.concatenate(features), y, stage, folds)
        self._note(stage, np.concatenate(rates), y, batch.ids)

    def _update(self, features: np.ndarray, y: np.ndarray, stage: Stage, folds: Folds) -> None:
        self.readout_.update(features, y, stage.domains, folds)

    def _folds(self, batch: Batch, y: np.ndarray) -> Folds:
        return Folds(np.zeros(len(y), int), 1)

    def _remember(self, stage: Stage, y: np.ndarray, folds: Folds, teaching: bool) -> None:
        """Keep what a cube that learns from errors needs of a stage, and let it learn."""

    def _note(self, stage: Stage, rates: np.ndarray, y: np.ndarray, ids: list) -> None:
        """Keep what tells these trials from new ones, and from strange ones."""
        if not self.seen_.n_trials and self.window_.sfreq >= SLOWEST_EEG:
            self.novelty_ = Novelty.around(rates)
        if self.novelty_ is not None:
            self.novelty_ = self.novelty_.extended(rates, self.cube_.inputs_)
        for group in stage.groups:
            people = np.array(ids, object)[group.numbers]
            X, labels = self.window_.ordered(group.trials), y[group.numbers]
            self.seen_ = self.seen_.add(replace(group.trials, X=X, y=labels, subjects=people))

    def _drawn_features(self, draws: Iterable[Draw]) -> list[Draw]:
        """From the spikes in each of `Encoder.draws` to their features."""
        which, spikes = zip(*draws, strict=True)
        joined = np.concatenate(spikes) if len(spikes) > 1 else spikes[0]
        features = self.readout_.features(self.cube_.run(joined, self.n_jobs, self.readout_.bins))
        each = np.split(features, np.cumsum(list(map(len, which)))[:-1])
        return list(zip(which, each, strict=True))

    def _mean_features(self, draws: Iterable[Draw]) -> np.ndarray:
        return mean_over_draws(self._drawn_features(draws))

    def features(self, X: Any, subjects: Any = None) -> np.ndarray:
        """What the readout sees of each trial, (n_trials, n_features)."""
        return self._stacked(X, subjects, lambda _, own, X: self._mean_features(own.draws(X)))

    def _strange(self, domain: Domain, signals: np.ndarray, spikes: np.ndarray) -> np.ndarray:
        if self.window_.sfreq < SLOWEST_EEG:
            return np.zeros(len(signals), bool)
        flat = ~np.ptp(signals, axis=2).any(axis=1)
        if self.novelty_ is None:
            return flat
        aligned = not self.people_.is_stranger(domain)
        return flat | self.novelty_.marks(signals, line_rates(spikes), self.cube_.inputs_, aligned)

    def novel(self, X: Any, subjects: Any = None) -> np.ndarray:
        """Whether each trial is flat, or unlike anything in training, (n_trials,).

        A classifier gives such a trial even probabilities.
        """
        return self._stacked(X, subjects, lambda at, own, X: self._strange(at, X, own.encode(X)))

    def _answers(self, features: list[Draw], domain: Domain) -> np.ndarray:
        return self.readout_.predict_features(mean_over_draws(features), domain)

    def decide(self, X: Any, subjects: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """`predict` and `novel`, at the cost of the first alone."""

        def respond(domain: Domain, front_end: FrontEnd, signals: np.ndarray) -> tuple:
            draws = list(front_end.draws(signals))
            answers = self._answers(self._drawn_features(draws), domain)
            strange = self._strange(domain, signals, draws[0][1])
            return answers, strange, strange.all() and not np.ptp(signals, axis=2).any()

        parts, order = self._each_chunk(X, subjects, respond)
        answers, strange, flat = zip(*parts, strict=True)
        if all(flat):
            raise ValueError("Every channel is flat: there is no signal. Check the amplifier.")
        return np.concatenate(answers)[order], np.concatenate(strange)[order]

    @property
    def footprint_(self) -> Footprint:
        """What tells the learned trials, their people and their runs from new ones."""
        return self.seen_.footprint

    def learned(self, X: Any) -> np.ndarray:
        """Whether each trial was learned, or shares samples with one that was, (n_trials,)."""
        check_is_fitted(self)
        found = []
        for recording in Batch.of(X).recordings:
            trials, window = self._take(recording, self._own_front_end())
            found.append(self.seen_.contains(self.window_.ordered(trials)))
            if window is not None:
                found[-1] |= self.seen_.contains(self.window_.filled(trials))
        return np.concatenate(found)

    def adapt(self, X: Any, subject: Any = None) -> Self:
        """Align to a new person, day or cap, without labels.

        The published encoders are fitted once, so with them this changes nothing. Fewer than 8
        trials, or trials that seem to be of one class, could only make the model worse: it then
        warns, and serves that person as it would without them.

        Parameters
        ----------
        X : array (n_trials, n_channels, n_times), mne.Epochs or Trials
            Best 15 or more trials, of mixed classes.
        subject : id, optional
            By default, each id that comes with the data. Later calls with it, or with none, use
            the alignment.
        """
        check_is_fitted(self)
        batch, stated = Batch.of(X), as_ids(subject, 1)[0]
        if stated is not None:
            batch = replace(batch, ids=[batch.ids[0]] * len(batch))
        with self._working_copy() as draft:
            for _, alias, given in batch.by_person():
                name = stated or self.people_.known_as(alias) or alias
                known = self.people_.domain(name if name in self.people_.ids else None)
                own = self.people_.front_end(known)
                trials, window = self._take(
                    given, own if len(self.window_.ch_names) != given.shape[1] else None
                )
                own.through(window, self.window_)
                if self.people_.separate:
                    draft._adapt(Group(np.arange(len(trials)), trials, window, own), name, alias)
        return self

    def _adapt(self, group: Group, subject: str | None, alias: str | None) -> None:
        before = self.people_.domain(subject) if subject in self.people_.ids else POOLED
        known = self.people_.front_end(before)
        front_end = self._new_front_end(group.trials, group.window)
        seeing = replace(group, front_end=front_end.through(group.window, self.window_))
        stage, reason = Stage([seeing], np.zeros(len(group.trials), int)), ""
        if len(stage) < FEWEST_TO_ALIGN:
            reason = f"There are only {len(stage)} trials"
        else:
            chunks = stage.chunks(self.n_steps_, "Running the cube")
            features = np.concatenate([self._mean_features(stage.draws(own)) for own in chunks])
            if self._seems_one_class(group, features, before):
                reason = "The trials seem to be of one class"
        if reason:
            warnings.warn(
                f"{reason}, so adapt leaves them unused. It needs {FEWEST_TO_ALIGN} or more, of "
                "mixed classes.",
                UnusedTrialsWarning,
                stacklevel=3,
            )
            if before.index is not None:
                self.people_ = replace(self.people_, adapted=before.index)
                return
            front_end, features = replace(known, window=group.window), np.empty((0, 0))
        alignment = Alignment(front_end, subject, False, alias, borrowed=bool(reason))
        self.people_, domain = self.people_.with_adapted(alignment)
        self.readout_.adapt(features, domain)
        self._remember_unlabelled(() if reason else stage.each(self.n_steps_), domain)

    def _seems_one_class(self, group: Group, aligned: np.ndarray, before: Domain) -> bool:
        seeing = self.people_.front_end(before).through(group.window, self.window_)
        some = np.random.default_rng(0).permutation(len(aligned))[:_MOST_JUDGED]
        draws = list(seeing.draws(group.trials.X[some]))
        rates, novelty = line_rates(draws[0][1]), self.novelty_
        familiar = novelty is None or novelty.familiar(rates, self.cube_.inputs_)
        unaligned = self._mean_features(draws)
        return self.readout_.seems_one_class(aligned[some], unaligned, before, familiar)

    def _remember_unlabelled(self, spikes: Iterable[np.ndarray], domain: int) -> None:
        """Keep what a cube that learns from errors needs of trials that were adapted to."""
