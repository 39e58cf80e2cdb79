"""All that the discriminant keeps of its trials: running sums, which no order changes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..state import Saved
from .blocks import Block
from .folds import Folds, in_runs
from .kronecker import Scatter


@dataclass(frozen=True, eq=False)
class SufficientStatistics(Saved):
    """Sums of feature vectors by class, part and domain.

    Attributes
    ----------
    classes : ndarray, shape (n_classes,)
    part_sums : ndarray, shape (n_classes, n_parts, n_features)
        Part p holds runs of consecutive trials of fold p mod n_folds.
    counts : ndarray, shape (n_domains, n_classes, n_parts)
    means : ndarray, shape (n_domains, n_classes, n_features)
    unlabelled_sums, unlabelled_counts : ndarray, shapes (n_domains, n_features) and (n_domains,)
    scatters : tuple of Scatter
        For each block, around ``means``.
    """

    tag = "sufficient statistics"

    classes: np.ndarray
    part_sums: np.ndarray
    counts: np.ndarray
    means: np.ndarray
    unlabelled_sums: np.ndarray
    unlabelled_counts: np.ndarray
    scatters: tuple[Scatter, ...]

    @staticmethod
    def empty(size: int, blocks: Sequence[Block], n_parts: int) -> SufficientStatistics:
        """Before any trial."""
        return SufficientStatistics(
            np.empty(0),
            np.zeros((0, n_parts, size), np.float32),
            np.zeros((0, 0, n_parts), int),
            np.zeros((0, 0, size), np.float32),
            np.zeros((0, size), np.float32),
            np.zeros(0, int),
            tuple(Scatter.zero(block.shape) for block in blocks),
        )

    def _grown(self, classes: np.ndarray, n_domains: int, n_parts: int) -> SufficientStatistics:
        """A copy with room for these classes, domains and parts."""
        had_domains, _, had_parts = self.counts.shape
        n_domains, n_parts = max(n_domains, had_domains), max(n_parts, had_parts)
        held = np.searchsorted(classes, self.classes.astype(classes.dtype))
        domains, parts, size = slice(had_domains), slice(had_parts), self.means.shape[2]

        def place(old: np.ndarray, shape: tuple[int, ...], where: Any) -> np.ndarray:
            new = np.zeros(shape, old.dtype)
            new[where] = old
            return new

        return SufficientStatistics(
            classes,
            place(self.part_sums, (len(classes), n_parts, size), (held, parts)),
            place(self.counts, (n_domains, len(classes), n_parts), (domains, held, parts)),
            place(self.means, (n_domains, len(classes), size), (domains, held)),
            place(self.unlabelled_sums, (n_domains, size), domains),
            place(self.unlabelled_counts, (n_domains,), domains),
            self.scatters,
        )

    def add(
        self,
        features: Iterable[np.ndarray],
        y: np.ndarray,
        domains: np.ndarray,
        parts: np.ndarray,
        blocks: Sequence[Block] = (),
    ) -> SufficientStatistics:
        """With further labelled trials, taken one by one."""
        classes = np.union1d(self.classes, y) if len(self.classes) else np.unique(y)
        new = self._grown(classes, domains.max() + 1, parts.max() + 1)
        residuals = np.empty((len(y), blocks[-1].span.stop if blocks else 0), np.float32)
        for vector, residual, domain, label, part in zip(
            features, residuals, domains, np.searchsorted(classes, y), parts, strict=True
        ):
            # Welford's update of a mean and of the scatter around it.
            n = int(new.counts[domain, label].sum())
            deviation = vector - new.means[domain, label]
            new.means[domain, label] += deviation / (n + 1)
            residual[:] = deviation[: len(residual)] * np.sqrt(n / (n + 1))
            new.part_sums[label, part] += vector
            new.counts[domain, label, part] += 1
        pairs = zip(self.scatters, blocks, strict=True)
        return replace(new, scatters=tuple(s.add(block.table(residuals)) for s, block in pairs))

    def like(self, later: SufficientStatistics) -> SufficientStatistics:
        """These sums, with room for the classes, domains and parts of later ones."""
        return self._grown(later.classes, len(later.counts), later.counts.shape[2])

    def parts_for(self, y: np.ndarray, folds: Folds, per_class: int | None) -> np.ndarray:
        """The part for each of further trials; with no limit to their number, a new one."""
        counts, n_folds = self.counts.sum(axis=0), folds.n_folds
        most = per_class or n_folds * (counts.shape[1] + len(y))
        filled, parts = dict(zip(self.classes.tolist(), counts, strict=True)), np.empty(len(y), int)
        for label in np.unique(y).tolist():
            sizes = np.zeros(max(most, n_folds, counts.shape[1]), int)
            sizes[: counts.shape[1]] = filled.get(label, 0)
            for fold in range(n_folds):
                own = (y == label) & (folds.of_trial == fold)
                parts[own] = fold + n_folds * in_runs(sizes[fold::n_folds], own.sum())
        return parts

    def with_unlabelled(self, features: Iterable[np.ndarray], domain: int) -> SufficientStatistics:
        """With these as the domain's unlabelled trials."""
        new = self._grown(self.classes, domain + 1, 0)
        new.unlabelled_sums[domain] = new.unlabelled_counts[domain] = 0
        for vector in features:
            new.unlabelled_sums[domain] += vector
            new.unlabelled_counts[domain] += 1
        return new

    def pooled(self, baselines: np.ndarray) -> np.ndarray:
        """The mean baseline of the labelled trials, (n_features,)."""
        sizes = self.counts.sum(axis=(1, 2))
        return (sizes / sizes.sum()).astype(np.float32) @ baselines

    @property
    def class_counts(self) -> np.ndarray:
        """The number of trials of each class."""
        return self.counts.sum(axis=(0, 2))

    @property
    def trials_per_person(self) -> float:
        """The mean number of trials among the domains that gave labels."""
        return self.counts.sum() / np.count_nonzero(self.counts.sum(axis=(1, 2)))

    @property
    def dof(self) -> int:
        """The degrees of freedom of the scatters, but at least 1."""
        return max(1, int(self.counts.sum() - np.count_nonzero(self.counts.sum(axis=2))))

    def two_way_fit(self, prior: float) -> tuple[np.ndarray, np.ndarray]:
        """Least squares for mean[domain, class] = baseline[domain] + effect[class].

        Effects average 0 over all trials, so a baseline is what the person would show on average if
        their classes had the overall shares: someone with mostly one class tilts nothing. Each
        baseline is then drawn towards everyone's, which counts as ``prior`` trials.

        Returns
        -------
        baselines : ndarray, shape (n_domains, n_features)
        effects : ndarray, shape (n_classes, n_features)
        """
        n = self.counts.sum(axis=2).astype(np.float32)  # (n_domains, n_classes)
        per_domain = n.sum(axis=1, keepdims=True)
        mix = n / per_domain.clip(min=1)
        domain_means = np.einsum("dc,dcf->df", mix, self.means)
        # The normal equations for the effects, with the baselines eliminated.
        totals = np.einsum("dc,dcf->cf", n, self.means)
        design, within = np.diag(n.sum(axis=0)) - n.T @ mix, totals - n.T @ domain_means
        inverse = np.linalg.pinv(design.astype(float), rtol=1e-5, hermitian=True)
        # Classes that no person has both of can only be compared as they stand.
        unlinked = np.eye(len(design)) - inverse @ design
        means = totals / n.sum(axis=0)[:, None]
        effects = inverse.astype(np.float32) @ within + unlinked.astype(np.float32) @ means
        effects -= (self.class_counts / self.class_counts.sum()).astype(np.float32) @ effects
        sums = per_domain * (domain_means - mix @ effects) + self.unlabelled_sums
        sizes = (per_domain + self.unlabelled_counts[:, None]).astype(np.float32)
        everyone = (sums.sum(axis=0) - self.unlabelled_sums.sum(axis=0)) / per_domain.sum()
        return (sums + prior * everyone) / (sizes + prior), effects

    def centred_sums(self, baselines: np.ndarray) -> np.ndarray:
        """``part_sums`` with each trial's baseline taken off."""
        return self.part_sums - np.tensordot(self.counts.astype(np.float32), baselines, (0, 0))
