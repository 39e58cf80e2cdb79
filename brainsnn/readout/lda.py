"""The default readout: a stack of shrinkage discriminants on spike counts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.special import bdtrc
from sklearn.utils import check_scalar

from ..cube import Layout
from ..parts import keys_of
from .base import POOLED, ClassReadout, Domain
from .blocks import (
    DIFFUSE_POWER,
    DIFFUSE_WAVE,
    LEARNED,
    OVERALL_SIZE,
    POWER,
    POWER_IN_TIME,
    SLOW_WAVE,
    WAVE,
    WAVES,
    Block,
)
from .counts import CountReadout
from .folds import Folds
from .heldout import Samples, held_out_scores
from .kronecker import Scatter, Shrinkage
from .stacking import Stacking, Trust
from .summaries import ClassStatistics, Measures, Prototypes
from .sums import SufficientStatistics

_USUAL_PARTS = 16
_FEW = 64  # trials of a class, up to which a whole fold is too much to hold out
_WAVES_MATTER, _TIME_MATTERS = 2.0, 1.0  # standard errors
_HARMLESS = 2.0  # the d' below which a baseline of one class is about as good as none
_BY_CHANCE = 0.02
_TRUST = {
    # A finer block must show that it adds to the coarser one.
    WAVE: Trust(doubt=0.5),
    POWER_IN_TIME: Trust(doubt=0.5),
    # Their score is the best of several passes; but the mean of all groups is less noisy than one.
    LEARNED: Trust(doubt=0.5, boost=1.5),
    # A model that rests on size is misled by another gain.
    OVERALL_SIZE: Trust(doubt=2.0, optional=True),
}


class SpikeCountLDA(ClassReadout, CountReadout):
    """Linear discriminant analysis of spike counts by site, time and band.

    Each block of `CountFeatures` has a shrinkage discriminant whose covariance is a Kronecker
    product. Cross-validation weighs the blocks and turns their scores into probabilities. Only
    running sums are kept, so the order of trials, classes and people hardly matters. It is no deSNN
    and has no spiking output neurons. :doc:`methods` has the equations.

    Parameters
    ----------
    per_class : int or None
        The most partial sums that are kept of a class. None keeps each trial's counts apart.
    prune : float
        Output pruning: in each block, a class's weights below this many times their root mean
        square become 0.
    n_bins : (int, int, int)
        The most time bins of the wave, the slow wave and power.
    wave, slow_wave, diffuse_wave, power, diffuse, learned : Shrinkage, optional
    stacking_shrinkage : float
        Of the correlation between the blocks' scores, which a few trials overstate.
    baseline_prior : float
        The trials' worth of trust that a person's baseline is everyone's.
    others_weight : float
        The number of a person's own trials per class that count as much as everyone else's.

    Attributes
    ----------
    classes_ : ndarray, shape (n_classes,)
    weights_ : ndarray, shape (n_classes, n_features)
        The weights of each class, for someone who gave no labels.
    effects_ : ndarray, shape (n_classes, n_features)
        Each class's mean features less the baseline, in spikes per step.
    baselines_ : ndarray, shape (n_domains, n_features)

    See Also
    --------
    DeSNN : the published readout.
    """

    tag = "spike count lda"
    can_revise = True
    saved = keys_of(
        *("record_shape", "dt", "plan", "statistics", "classes", "baselines", "effects"),
        *("discriminants", "stacking", "weights"),
    )

    def __init__(
        self,
        per_class: int | None = 16,
        prune: float = 0.0,
        *,
        n_bins: tuple[int, int, int] = (320, 12, 4),
        wave: Shrinkage | None = None,
        slow_wave: Shrinkage | None = None,
        power: Shrinkage | None = None,
        diffuse_wave: Shrinkage | None = None,
        diffuse: Shrinkage | None = None,
        learned: Shrinkage | None = None,
        stacking_shrinkage: float = 0.75,
        baseline_prior: float = 4.0,
        others_weight: float = 50.0,
    ) -> None:
        self.per_class, self.prune, self.n_bins = per_class, prune, n_bins
        self.wave, self.slow_wave, self.power, self.learned = wave, slow_wave, power, learned
        self.diffuse_wave, self.diffuse = diffuse_wave, diffuse
        self.stacking_shrinkage = stacking_shrinkage
        self.baseline_prior, self.others_weight = baseline_prior, others_weight

    def _default_parts(self) -> dict[str, Any]:
        return {
            "wave": Shrinkage(1.0, 0.004, focus=2, selectivity=0.7, smoothing=0.04),
            "slow_wave": Shrinkage(1.0, 1 / 16, focus=1),
            "power": Shrinkage(0.25, 1 / 8, focus=1, locality=0.35, drift=0.3),
            "diffuse_wave": Shrinkage(2.0, 1 / 16, focus=0, min_ridge=1),
            "diffuse": Shrinkage(0.25, 1 / 32, focus=0, min_ridge=0.5),
            "learned": super().error_shrinkage,
        }

    def prepare(self, layout: Layout | None) -> None:
        """Lay out the blocks of features, with sums of 0."""
        if self.per_class is not None:
            check_scalar(self.per_class, "per_class", Integral, min_val=2, max_val=10_000)
        check_scalar(self.prune, "prune", Real, min_val=0)
        for name in ("baseline_prior", "others_weight"):
            check_scalar(getattr(self, name), name, Real, min_val=0, include_boundaries="neither")
        super().prepare(layout)
        n_parts = self.per_class or 1
        self.statistics_ = SufficientStatistics.empty(self.plan_.size, self.plan_.blocks, n_parts)

    @property
    def n_parts(self) -> int | None:
        """``per_class``."""
        return self.per_class

    @property
    def error_shrinkage(self) -> Shrinkage:
        """``learned``."""
        return self.part("learned")

    def revise(self, earlier: SufficientStatistics, rates: Callable[..., np.ndarray]) -> Self:
        """Put in what the learners would fire. Their scatter is taken to be as it was."""
        sums, block = self.statistics_, self.plan_.learners()
        assert block is not None
        earlier, span = earlier.like(sums), block.span
        sizes = {
            "part_sums": sums.counts.sum(axis=0),
            "means": sums.counts.sum(axis=2),
            "unlabelled_sums": sums.unlabelled_counts,
        }
        revised = {name: getattr(sums, name).copy() for name in sizes}
        for name, vectors in revised.items():
            used = sizes[name] > 0
            n = sizes[name][used]
            summed = 1 if name == "means" else n[:, None].astype(np.float32)
            tables = rates(getattr(earlier, name)[used] / summed, n).swapaxes(1, 2)
            vectors[used, span] = summed * tables.reshape(len(n), span.stop - span.start)
        self.statistics_ = replace(sums, **revised)
        return self

    def adapt(self, features: np.ndarray, domain: int) -> Self:
        """Take a domain's baseline from trials without labels."""
        self.statistics_ = self.statistics_.with_unlabelled(features, domain)
        self.baselines_ = self.statistics_.two_way_fit(self.baseline_prior)[0]
        return self

    def seems_one_class(
        self, aligned: np.ndarray, unaligned: np.ndarray, before: Domain, familiar: bool
    ) -> bool:
        """If nearly all look like one class as they are, and vary no more than one class does."""
        # A stranger's power, unlike their waveform, has an offset that can look like any class.
        by_waves = self.plan_.names[self.stacking_.evidence.argmax()] in WAVES
        if not (familiar or by_waves) or self.stacking_.separations.max() < _HARMLESS:
            return False
        votes = np.bincount(self.predict_features(unaligned, before).argmax(axis=1))
        label, counts = int(votes.argmax()), self.statistics_.class_counts
        usual = min(max(counts[label] / counts.sum(), 0.5) + 0.05, 1)
        lopsided = bdtrc(votes[label] - 1, len(unaligned), usual) < _BY_CHANCE
        return bool(lopsided) and self.stacking_.varies_as_one_class(self.scores(aligned), label)

    def update(
        self, features: np.ndarray, y: np.ndarray, domains: np.ndarray, folds: Folds
    ) -> Self:
        """Add the trials to the sums, and work out the weights anew."""
        old, plan = self.statistics_, self.plan_
        parts = old.parts_for(y, folds, self.per_class)
        sums = self.statistics_ = old.add(features, y, domains, parts, plan.blocks)
        self.classes_ = sums.classes
        self.baselines_, self.effects_ = sums.two_way_fit(self.baseline_prior)
        self.discriminants_ = [
            scatter.discriminant(block.shrinkage, sums.trials_per_person)
            for scatter, block in zip(sums.scatters, plan.blocks, strict=True)
        ]
        self.weights_ = self._weights(self.effects_)
        if folds.by_person:  # means over people would hide how much they differ
            labels, centred = np.searchsorted(sums.classes, y), features - self.baselines_[domains]
            singles = Samples.of_trials(centred.astype(np.float32), labels, folds.of_trial)
            samples = self._samples(old.like(sums), folds).joined(singles)
        else:
            samples = self._samples(sums, folds)
        if folds.by_person or sums.class_counts.max() > _FEW:
            samples = replace(samples, parts=samples.folds)
        # A whitening that had seen the held-out trials would hide their noise. But those of several
        # people also differ by what the scatters, which are within people, never held.
        unseen = sums.trials_per_person == sums.counts.sum()
        scores = held_out_scores(samples, plan, sums.scatters, sums.trials_per_person, unseen)
        trust = [_TRUST.get(name, Trust()) for name in plan.names]
        self.stacking_ = Stacking.fit(scores, samples, self.stacking_shrinkage, trust)
        return self

    def _samples(self, sums: SufficientStatistics, folds: Folds) -> Samples:
        centred, counts = sums.centred_sums(self.baselines_), sums.counts.sum(axis=0)
        return Samples.of_parts(centred, counts, folds.n_folds, self.per_class or _USUAL_PARTS)

    def _weights(self, effects: np.ndarray) -> np.ndarray:
        weights = np.empty_like(effects)
        for block, discriminant in zip(self.plan_.blocks, self.discriminants_, strict=True):
            part = discriminant.class_weights(block.table(effects)).reshape(len(effects), -1)
            least = self.prune * np.sqrt(np.mean(part**2, axis=1, keepdims=True))
            weights[:, block.span] = np.where(np.abs(part) < least, 0, part)
        return weights

    def baseline(self, domain: Domain = POOLED) -> np.ndarray:
        """The mean features of a domain, or of all that gave labels, (n_features,)."""
        if domain.index is not None:
            return self.baselines_[domain.index]
        return self.statistics_.pooled(self.baselines_)

    def effects(self, domain: Domain = POOLED) -> np.ndarray:
        """``effects_``, plus a share of what the person's own trials leave unexplained.

        The share is n / (n + k) for n own trials of the class, with k = w·N / (w + N) for N trials
        in all and w = ``others_weight``.
        """
        own, sums = list(domain.own), self.statistics_
        n = sums.counts[own].sum(axis=2).astype(np.float32)  # (n_own_domains, n_classes)
        n_own, n_all = n.sum(axis=0)[:, None], sums.class_counts[:, None]
        if np.count_nonzero(n_own) < 2 or np.array_equal(n_own, n_all):
            return self.effects_
        residuals = sums.means[own] - self.baselines_[own, None] - self.effects_
        shares = n / n.sum(axis=1, keepdims=True).clip(1)
        residuals -= np.einsum("dc,dcf->df", shares, residuals)[:, None]
        prior = self.others_weight * n_all / (self.others_weight + n_all)
        lean = np.einsum("dc,dcf->cf", n, residuals) / (n_own + prior)
        return self.effects_ + lean.astype(np.float32)

    def weights(self, domain: Domain = POOLED) -> np.ndarray:
        """The weights of each class for a person, (n_classes, n_features)."""
        return self.weights_for(self.effects(domain))

    def weights_for(self, effects: np.ndarray) -> np.ndarray:
        """The weights that other class effects would give, (n_classes, n_features)."""
        if effects is self.effects_:
            return self.weights_
        weights = self._weights(effects)
        for block in self.plan_.blocks:  # the stacking holds for weights of the pooled length
            pooled, own = (
                float(np.linalg.norm(w[:, block.span])) for w in (self.weights_, weights)
            )
            weights[:, block.span] *= pooled / max(own, 1e-12)
        return weights

    def predict_features(self, features: np.ndarray, domain: Domain = POOLED) -> np.ndarray:
        """The probability of each class, if all are equally likely, (n_trials, n_classes)."""
        return self.stacking_.probabilities(self.scores(features, domain))

    def scores(self, features: np.ndarray, domain: Domain = POOLED) -> np.ndarray:
        """The score of each class for each name of a block, (n_trials, n_classes, n_names)."""
        weights = self.weights(domain).astype(float)
        centred = features.astype(float) - self.baseline(domain)
        scores = [
            np.mean([centred[:, b.span] @ weights[:, b.span].T for b in self.plan_.named(name)], 0)
            for name in self.plan_.names
        ]
        return np.stack(scores, axis=-1)

    def site_rates(self, features: np.ndarray, layout: Layout) -> np.ndarray:
        """The mean firing rate in Hz at each site, (n_trials, n_sites, n_bins)."""
        return self.plan_.spikes_per_neuron(features) / self.dt_

    def prototypes(self, domain: Domain, layout: Layout) -> Prototypes:
        """The mean of each partial sum, on the person's baseline."""
        sums, counts = self._centred_parts()
        used = counts > 0
        means = self.baseline(domain) + sums[used] / counts[used][:, None]
        labels, edges = self.classes_[np.nonzero(used)[0]], self.plan_.edges[self.plan_.power_cuts]
        return Prototypes(self.site_rates(means, layout), labels, counts[used], edges)

    def _centred_parts(self) -> tuple[np.ndarray, np.ndarray]:
        return self.statistics_.centred_sums(self.baselines_), self.statistics_.counts.sum(axis=0)

    def class_statistics(
        self, domain: Domain, layout: Layout, patches: np.ndarray
    ) -> ClassStatistics:
        """Those of the readout itself, so that rules imitate its very weights."""
        plan, sums = self.plan_, self.statistics_
        scatters = {block.name: s for block, s in zip(plan.blocks, sums.scatters, strict=True)}
        parts, counts = self._centred_parts()

        def measures(kind: Any, block: Block, edges: np.ndarray, timed: bool) -> Measures:
            own, scatter = patches[:, block.sites], scatters[block.name]
            return Measures(kind, block, own, edges, scatter, sums.dof, 1 / self.dt_, timed)

        evidence = dict(zip(plan.names, self.stacking_.evidence, strict=True))
        kind, power = (
            "power" if plan.has_waves else "rate",
            max(evidence[POWER], evidence.get(DIFFUSE_POWER, 0), 0),
        )
        timed = evidence[POWER_IN_TIME] > power + _TIME_MATTERS
        listed = [measures(kind, plan[POWER_IN_TIME], plan.edges[plan.power_cuts], timed)]
        if plan.has_waves:
            waves = max(evidence[name] for name in WAVES if name in evidence)
            timed = waves > min(_WAVES_MATTER, max(power, evidence.get(LEARNED, 0)))
            listed.append(measures("waveform", plan[WAVE], plan.edges, timed))
        if block := plan.learners():  # the scatter between the groups is only in the parts
            sizes = counts[..., None, None].clip(min=1)
            residuals = block.table(parts) / sizes - block.table(self.effects_)[:, None]
            scatter = Scatter.zero(block.shape).add((residuals * np.sqrt(sizes))[counts > 0])
            learned = measures("learned", block, plan.edges[[0, -1]], False)
            dof = max(int(np.count_nonzero(counts)) - len(counts), 1)
            listed.append(replace(learned, scatter=scatter, dof=dof))
        return ClassStatistics(
            self.classes_,
            self.baseline(domain),
            self.effects(domain),
            parts,
            counts,
            listed,
            vectors=np.asarray,
            weights=self._one_against_rest,
        )

    def _one_against_rest(self, effects: np.ndarray) -> list[np.ndarray]:
        """The stacked weights, with each coarse block spread over the bins of its fine one."""
        plan, weights, tables = self.plan_, self.weights_for(effects), {}
        for name, gains in zip(plan.names, self.stacking_.gains.T, strict=True):
            block = (name == LEARNED and plan.learners()) or plan[name]
            own = block.table(weights)
            against = gains.sum(axis=1)[:, None, None] * own - np.tensordot(gains, own, 1)
            tables[name] = (against if self.stacking_.gains.any() else own) / len(plan.named(name))
        n_bins = len(plan.power_cuts) - 1
        stacked = [
            tables[POWER_IN_TIME]
            + np.repeat(tables[POWER] + tables.get(DIFFUSE_POWER, 0), n_bins, axis=2) / n_bins
        ]
        if plan.has_waves:
            sizes = np.diff(plan.slow_cuts)
            slow = tables[SLOW_WAVE] + tables.get(DIFFUSE_WAVE, 0)
            stacked.append(tables[WAVE] + np.repeat(slow / sizes, sizes, axis=2))
        return [*stacked, tables[LEARNED]] if LEARNED in tables else stacked

    def aggregation(self, distance: float) -> dict[str, Any]:
        """With aggregation, trials are summed into parts; without, each is kept apart."""
        return {"per_class": (self.per_class or _USUAL_PARTS) if distance else None}

    @property
    def n_prototypes_(self) -> int:
        """The number of partial sums that are kept."""
        return int(np.count_nonzero(self.statistics_.counts.sum(axis=0)))

    @property
    def pruning_(self) -> tuple[int, int]:
        """The weights of all classes, before and after pruning."""
        return self.weights_.size, int(np.count_nonzero(self.weights_))
