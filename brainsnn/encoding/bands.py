"""The default decoder's encoder: filter bank, whitening, then signed spikes."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.special import ndtr
from sklearn.base import clone
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from ..parts import keys_of
from ..trials import as_trials
from .base import Encoder, Trace
from .filterbank import FilterBank
from .inputs import Inputs, Places, band_name
from .whitening import Whitener

_SAMPLE_SIZE = 2**24  # values; a larger training set says nothing more about a person's covariance
_FLAT = 1e-9  # of a channel's own size: what varies less is rounding


def level_spikes(signal: np.ndarray, level: np.ndarray | float) -> np.ndarray:
    """Signed encoding: +1 while the signal is above ``level``, -1 while below its negative."""
    return (signal > level).view(np.int8) - (signal < -level).view(np.int8)


class BandEncoder(Encoder):
    """Signed spikes for each band and channel, on a scale that is alike for all people.

    Fitting needs no labels. It is a person's alignment: estimators keep one for each person.

    Parameters
    ----------
    filter_bank : FilterBank, optional
    wave_whitener, rhythm_whitener : Whitener, optional
        For the broad band (ridge 0.1) and for all rhythms together (ridge 0.005).
    level : float
        A channel spikes while it is this many of its standard deviations from zero.

    Attributes
    ----------
    filter_bank_ : FilterBank
    offset_, scale_ : ndarray, shape (n_channels, 1)
        Each channel's usual level and spread, in the unit of the signal.
    matrices_ : ndarray, shape (2, n_channels, n_channels)
        The whitening of the broad band and of the rhythms.
    spread_ : ndarray, shape (n_bands, n_channels, 1)
        The standard deviation in the median trial, after whitening.
    """

    tag = "band encoder"
    saved = keys_of("filter_bank", "offset", "scale", "matrices", "spread")

    def __init__(
        self,
        filter_bank: FilterBank | None = None,
        wave_whitener: Whitener | None = None,
        rhythm_whitener: Whitener | None = None,
        level: float = 0.8,
    ) -> None:
        self.filter_bank = filter_bank
        self.wave_whitener = wave_whitener
        self.rhythm_whitener = rhythm_whitener
        self.level = level

    def _default_parts(self) -> dict[str, Any]:
        return {
            "filter_bank": FilterBank(),
            "wave_whitener": Whitener(0.1),
            "rhythm_whitener": Whitener(0.005),
        }

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn one person's whitening and levels from Trials or Epochs.

        An array (n_trials, n_channels, n_times) needs ``filter_bank=FilterBank(sfreq)``.
        """
        check_scalar(self.level, "level", Real, min_val=0, include_boundaries="neither")
        trials = as_trials(X)
        bank = self.filter_bank_ = clone(self.part("filter_bank")).fit(trials[:1])
        sample = trials.X[:: -(-trials.X.size // _SAMPLE_SIZE)]
        self._fit_scale(sample)
        spectra = np.array([self._spectrum(trial) for trial in sample])

        # Rhythms share one whitening, in which each has an equal say. One for each narrow band
        # would rest on so few samples that new trials came out louder than the training trials.
        squares = bank.gains_**2
        powers = np.median(np.square(spectra).sum(axis=1) @ squares.T, axis=0)
        evened = np.sqrt((squares[1:] / powers[1:, None].clip(min=1e-20)).sum(axis=0))
        matrices = [
            clone(self.part(name)).fit(spectra * gain).matrix_
            for name, gain in (("wave_whitener", bank.gains_[0]), ("rhythm_whitener", evened))
        ]
        self.matrices_ = np.array(matrices, np.float32)

        variances = []
        for spectrum in spectra:
            wave, rhythms = np.square(self.matrices_ @ spectrum)
            variances.append(np.vstack([wave @ squares[0], squares[1:] @ rhythms.T]))
        spread = np.sqrt(np.median(variances, axis=0) / bank.n_steps_)[..., None]
        floor = 0.05 * spread.max(axis=1, keepdims=True)
        self.spread_ = np.maximum(spread, floor).clip(min=1e-20)
        return self

    def _fit_scale(self, X: np.ndarray) -> None:
        self.offset_ = np.median(X.mean(axis=2), axis=0)[:, None]
        spreads = np.array([trial.std(axis=1) for trial in X])
        if self.filter_bank_.gains_[0, 0]:
            spreads = np.hypot(spreads, X.mean(axis=2) - self.offset_.T)
        usual = np.median(spreads, axis=0)
        usual = np.where(usual > 0, usual, spreads.mean(axis=0))[:, None]
        varies = usual > _FLAT * np.abs(self.offset_)
        if not varies.any():
            raise ValueError("Every channel is flat: there is no signal to encode.")
        self.scale_ = np.where(varies, usual, np.inf)

    def _spectrum(self, trial: np.ndarray) -> np.ndarray:
        # The bound is far beyond saturation, and keeps squares within single precision.
        return self.filter_bank_.analyse(((trial - self.offset_) / self.scale_).clip(-1e9, 1e9))

    def signals(self, trial: np.ndarray) -> np.ndarray:
        """What one trial's spikes encode, (n_bands, n_channels, n_steps), in units of spread."""
        whitened = self.matrices_ @ self._spectrum(trial)
        per_band = whitened[np.arange(len(self.spread_)).clip(max=1)]
        return self.filter_bank_.synthesise(per_band / self.spread_)

    def transform(self, X: Any) -> np.ndarray:
        """Signed spikes as int8, (n_trials, n_bands · n_channels, n_steps), band by band."""
        check_is_fitted(self)
        X = as_trials(X).X
        if X.shape[1] != len(self.scale_):
            raise ValueError(f"X must have {len(self.scale_)} channels, not {X.shape[1]}.")
        n_steps = self.filter_bank_.n_steps_
        spikes = np.empty((len(X), self.spread_.size, n_steps), np.int8)
        # One trial at a time stays in the cache, and no trial can change another's rounding.
        for out, trial in zip(spikes, X, strict=True):
            out[:] = level_spikes(self.signals(trial), self.level).reshape(-1, n_steps)
        return spikes

    def inputs(self, channels: Places, n_lines: int) -> Inputs:
        """The channels, band by band."""
        return Inputs.grid(channels, self.filter_bank_.bands_)

    def trace(self, trial: np.ndarray, line: int) -> Trace:
        """One whitened band. A spike stands for the mean of a normal signal beyond the level."""
        band, channel = divmod(line, len(trial))
        signal = self.signals(trial)[band, channel]
        beyond = np.exp(-0.5 * self.level**2) / np.sqrt(2 * np.pi) / ndtr(-self.level)
        note = f"{band_name(self.filter_bank_.bands_[band])}, whitened"
        return Trace(signal, beyond * level_spikes(signal, self.level), "standard deviations", note)

    @property
    def pools_itself(self) -> bool:
        """An average person follows from the people's own encoders."""
        return True

    def pooled(self, people: Sequence[Self]) -> Self:
        """The alignment of an average person, for someone who has none of their own."""
        pooled = copy(people[0])
        if len(people) > 1:
            for name in ("offset_", "scale_", "spread_"):
                setattr(pooled, name, np.median([getattr(e, name) for e in people], axis=0))
            pooled.matrices_ = np.mean([encoder.matrices_ for encoder in people], axis=0)
        return pooled
