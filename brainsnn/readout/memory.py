"""All that the time-resolved readout keeps of its trials: running sums, which no order changes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .views import Noise, Views

_BASELINE_PRIOR = 4.0  # trials' worth of trust that a person's baseline is everyone's


@dataclass(frozen=True, eq=False)
class Memory:
    """Sums of rows by output neuron and by person. A person here is one alignment.

    Attributes
    ----------
    classes : ndarray, shape (n_classes,)
    neuron_sums : ndarray, shape (n_classes, per_class, row size)
        A class's trials go to its output neurons in turn.
    counts : ndarray, shape (n_people, n_classes, per_class)
    means : ndarray, shape (n_people, n_classes, row size)
    unlabelled_sums, unlabelled_counts : ndarray, shapes (n_people, row size) and (n_people,)
    noise : tuple of Noise
        For each view, the scatter around ``means``.
    """

    classes: np.ndarray
    neuron_sums: np.ndarray
    counts: np.ndarray
    means: np.ndarray
    unlabelled_sums: np.ndarray
    unlabelled_counts: np.ndarray
    noise: tuple[Noise, ...]

    @staticmethod
    def empty(views: Views, per_class: int) -> Memory:
        """Before any trial."""
        return Memory(
            np.empty(0),
            np.zeros((0, per_class, views.size), np.float32),
            np.zeros((0, 0, per_class), int),
            np.zeros((0, 0, views.size), np.float32),
            np.zeros((0, views.size), np.float32),
            np.zeros(0, int),
            tuple(Noise.none(view) for view in views.views),
        )

    def _grown(self, classes: np.ndarray, n_people: int, per_class: int) -> Memory:
        """A copy with room for these classes, people and output neurons."""
        had_people, _, had_neurons = self.counts.shape
        n_people, per_class = max(n_people, had_people), max(per_class, had_neurons)
        held = np.searchsorted(classes, self.classes.astype(classes.dtype))
        people, neurons, size = slice(had_people), slice(had_neurons), self.means.shape[2]

        def place(old: np.ndarray, shape: tuple[int, ...], where: Any) -> np.ndarray:
            new = np.zeros(shape, old.dtype)
            new[where] = old
            return new

        return Memory(
            classes,
            place(self.neuron_sums, (len(classes), per_class, size), (held, neurons)),
            place(self.counts, (n_people, len(classes), per_class), (people, held, neurons)),
            place(self.means, (n_people, len(classes), size), (people, held)),
            place(self.unlabelled_sums, (n_people, size), people),
            place(self.unlabelled_counts, (n_people,), people),
            self.noise,
        )

    def add(
        self, rows: np.ndarray, y: np.ndarray, people: np.ndarray, views: Views, aggregate: bool
    ) -> Memory:
        """With further labelled trials, taken one by one."""
        classes = np.union1d(self.classes, y) if len(self.classes) else np.unique(y)
        labels = np.searchsorted(classes, y)
        seen = np.zeros(len(classes), int)
        seen[np.searchsorted(classes, self.classes.astype(classes.dtype))] = self.class_counts
        needed = 0 if aggregate else (seen + np.bincount(labels, minlength=len(classes))).max()
        new = self._grown(classes, people.max() + 1, needed)
        residuals = np.empty_like(rows)
        for row, residual, person, label in zip(rows, residuals, people, labels, strict=True):
            # Welford's update of a mean and of the scatter around it.
            n = int(new.counts[person, label].sum())
            deviation = row - new.means[person, label]
            new.means[person, label] += deviation / (n + 1)
            residual[:] = deviation * np.sqrt(n / (n + 1))
            neuron = seen[label] % new.counts.shape[2]
            new.neuron_sums[label, neuron] += row
            new.counts[person, label, neuron] += 1
            seen[label] += 1
        pairs = zip(self.noise, views.views, strict=True)
        return replace(new, noise=tuple(noise.add(view.table(residuals)) for noise, view in pairs))

    def with_unlabelled(self, rows: np.ndarray, person: int) -> Memory:
        """With these as the person's unlabelled trials."""
        new = self._grown(self.classes, person + 1, 0)
        new.unlabelled_sums[person], new.unlabelled_counts[person] = rows.sum(axis=0), len(rows)
        return new

    @property
    def class_counts(self) -> np.ndarray:
        """The number of trials of each class."""
        return self.counts.sum(axis=(0, 2))

    @property
    def shares(self) -> np.ndarray:
        """Each class's share of all trials."""
        return self.class_counts / self.class_counts.sum()

    @property
    def trials_per_person(self) -> float:
        """The mean number of trials among those people who gave labels."""
        return self.counts.sum() / np.count_nonzero(self.counts.sum(axis=(1, 2)))

    def effects(self) -> tuple[np.ndarray, np.ndarray]:
        """The least-squares split of the means into a baseline per person and an effect per class.

        A baseline is what the person would show on average if their classes had the overall shares,
        so that someone with mostly one class tilts nothing. Effects average 0 over all trials.
        """
        n = self.counts.sum(axis=2).astype(np.float32)
        per_person = n.sum(axis=1, keepdims=True)
        mix = n / per_person.clip(min=1)
        person_means = np.einsum("pc,pcf->pf", mix, self.means)
        within = np.einsum("pc,pcf->cf", n, self.means) - n.T @ person_means
        design = np.diag(n.sum(axis=0)) - n.T @ mix
        effects = np.linalg.pinv(design, rtol=1e-5, hermitian=True) @ within
        effects -= self.shares.astype(np.float32) @ effects
        sums = per_person * (person_means - mix @ effects) + self.unlabelled_sums
        sizes = (per_person + self.unlabelled_counts[:, None]).astype(np.float32)
        everyone = (sums.sum(axis=0) - self.unlabelled_sums.sum(axis=0)) / per_person.sum()
        return (sums + _BASELINE_PRIOR * everyone) / (sizes + _BASELINE_PRIOR), effects

    def centred_sums(self, baselines: np.ndarray) -> np.ndarray:
        """``neuron_sums`` with each trial's baseline taken off."""
        return self.neuron_sums - np.tensordot(self.counts.astype(np.float32), baselines, (0, 0))
