"""The default readout for numbers."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar

from ..parts import keys_of
from .base import POOLED, Domain, ValueReadout
from .counts import CountReadout
from .folds import Folds
from .kronecker import Scatter, Shrinkage
from .stacking import regression_gains


class TimeResolvedRegressor(ValueReadout, CountReadout):
    """Linear regression on spike counts, built like `SpikeCountLDA`, whose parameters it has.

    In each block, the slope of the features on the target takes the place of a difference of
    classes. Consecutive trials are held out together when the blocks are weighed, since neighbours
    in time often share samples. The slow wave prefers single sites, since the size of a source
    under one electrode is otherwise lost among the chance correlations of all the others.

    Attributes
    ----------
    weights_ : ndarray, shape (n_features,)
    baselines_, means_ : ndarray, shapes (n_domains, n_features) and (n_domains,)
        Each domain's mean features, which stand for its mean target.
    """

    tag = "spike count regressor"
    saved = keys_of(
        "record_shape", "dt", "plan", "baselines", "means", "everyone", "mean", "weights"
    )

    def __init__(
        self,
        *,
        n_bins: tuple[int, int, int] = (96, 12, 4),
        wave: Shrinkage | None = None,
        slow_wave: Shrinkage | None = None,
        power: Shrinkage | None = None,
        n_folds: int = 16,
        stacking_shrinkage: float = 0.2,
    ) -> None:
        self.n_bins, self.wave, self.slow_wave, self.power = n_bins, wave, slow_wave, power
        self.n_folds, self.stacking_shrinkage = n_folds, stacking_shrinkage

    def _default_parts(self) -> dict[str, Any]:
        return {
            "wave": Shrinkage(1.0, 1 / 16, focus=2),
            "slow_wave": Shrinkage(1.0, 1 / 16, focus=2, locality=3),
            "power": Shrinkage(0.5, 1 / 4, focus=1, locality=0.25),
        }

    def update(
        self, features: np.ndarray, y: np.ndarray, domains: np.ndarray, folds: Folds
    ) -> Self:
        """Learn from all trials at once."""
        if hasattr(self, "weights_"):
            raise ValueError("This regressor learns from all its trials at once: call fit.")
        check_scalar(self.n_folds, "n_folds", Integral, min_val=2)
        if len(y) < 3:
            raise ValueError(f"Regression needs at least 3 trials, but got n_samples = {len(y)}.")
        members = [domains == domain for domain in range(domains.max() + 1)]
        self.baselines_ = np.array([features[own].mean(axis=0) for own in members])
        self.everyone_, self.mean_ = features.mean(axis=0), float(y.mean())
        self.means_ = np.array([y[own].mean() for own in members])
        features, y = features - self.baselines_[domains], y - self.means_[domains]
        unit = (y / (np.linalg.norm(y) or 1)).astype(np.float32)
        slope = unit @ features
        residuals = features - unit[:, None] * slope
        blocks = self.plan_.blocks
        scatters = [Scatter.zero(block.shape).add(block.table(residuals)) for block in blocks]

        def directions(held: np.ndarray) -> Iterator[np.ndarray]:
            """Each block's weights, of length 1, made without the trials ``held``."""
            rest = slope - unit[held] @ features[held]
            # The other trials are no longer centred once these are gone.
            rest -= unit[held].sum() * features[held].sum(axis=0) / (len(y) - len(held))
            for block, scatter in zip(blocks, scatters, strict=True):
                unseen = scatter.add(block.table(residuals[held]), -1)
                discriminant = unseen.discriminant(block.shrinkage, len(y) / len(members))
                w = discriminant.weights(block.table(rest[None])).ravel()
                yield w / max(float(np.linalg.norm(w)), 1e-12)

        scores = np.empty((len(y), len(blocks)))
        for held in np.array_split(np.arange(len(y)), min(self.n_folds, len(y))):
            for column, block, w in zip(scores.T, blocks, directions(held), strict=True):
                column[held] = features[held, block.span] @ w
        gains = regression_gains(scores, y, self.stacking_shrinkage)
        final = zip(gains, directions(np.arange(0)), strict=True)
        self.weights_ = np.concatenate([gain * w for gain, w in final])
        return self

    def adapt(self, features: np.ndarray, domain: int) -> Self:
        """Take a domain's baseline from trials whose targets are, on average, like everyone's."""
        self.means_ = np.append(self.means_, self.mean_)[: max(domain + 1, len(self.means_))]
        before, after = self.baselines_[:domain], self.baselines_[domain + 1 :]
        own = features.mean(axis=0) if len(features) else self.everyone_
        self.baselines_ = np.vstack([before, own, after])
        return self

    def predict_features(self, features: np.ndarray, domain: Domain = POOLED) -> np.ndarray:
        """The value for each trial, (n_trials,)."""
        if domain.index is None:
            return self.mean_ + (features.astype(float) - self.everyone_) @ self.weights_
        centred = features.astype(float) - self.baselines_[domain.index]
        return self.means_[domain.index] + centred @ self.weights_
