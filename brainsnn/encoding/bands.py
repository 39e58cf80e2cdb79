"""The default decoder's encoder: filter bank, whitening, then signed spikes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.linalg import orth
from scipy.special import ndtr
from sklearn.base import clone
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from ..parts import keys_of
from ..trials import Trials, as_trials
from .base import Encoder, Observation, Trace
from .channels import ChannelModel, Observer
from .filterbank import USABLE, FilterBank
from .inputs import Inputs, Places, band_name
from .whitening import Whitener, robust_covariance

_SAMPLE_SIZE = 2**24  # values; a larger training set says nothing more about a person's covariance
_FLAT = 1e-9  # of a channel's own size: what varies less is rounding
_WIDEST_GAIN = 4.0  # the natural logarithm of the gain at which its line spikes in every step
_CHUNK = 2**16  # values of one band that stay in the cache


def level_spikes(signal: np.ndarray, level: np.ndarray | float) -> np.ndarray:
    """Signed encoding: +1 while the signal is above ``level``, -1 while below its negative."""
    return (signal > level).view(np.int8) - (signal < -level).view(np.int8)


class BandEncoder(Encoder):
    """Signed spikes for each band and channel, on a scale that is alike for all people.

    Fitting needs no labels. It is a person's alignment: estimators keep one for each person. EEG is
    divided by each trial's own gain, and an electrode that goes flat or noisy counts as missing.
    :doc:`methods` has the equations.

    Parameters
    ----------
    filter_bank : FilterBank, optional
    wave_whitener, rhythm_whitener : Whitener, optional
        For the broad band (ridge 0.1) and for all rhythms together (ridge 0.02).
    level : float
        A channel spikes while it is this many of its standard deviations from zero.
    rhythm_factor : float
        The level of the rhythms over that of the broad band. Rare spikes tell power best, and
        frequent ones a waveform.
    size_line : bool
        Whether EEG gets one more line, whose rate tells the trial's gain.
    n_draws : int
        How often the unknown part of missing channels is drawn. An estimator takes the mean.
    ignore : ndarray, shape (n_channels, n_patterns), optional
        Patterns, such as those of the eyes, which are projected out with what covaries with them.

    Attributes
    ----------
    filter_bank_ : FilterBank
    offset_, scale_ : ndarray, shape (n_channels, 1)
        Each channel's usual level and spread, in the unit of the signal.
    channels_ : ChannelModel or None
        None for signals that are not EEG.
    matrices_ : ndarray, shape (2, n_channels, n_channels)
        The whitening of the broad band and of the rhythms.
    spread_ : ndarray, shape (n_bands, n_channels, 1)
        The standard deviation in the median trial, after whitening.
    """

    tag = "band encoder"
    saved = keys_of("filter_bank", "offset", "scale", "channels", "matrices", "spread")

    _observation: Observation | None = None

    def __init__(
        self,
        filter_bank: FilterBank | None = None,
        wave_whitener: Whitener | None = None,
        rhythm_whitener: Whitener | None = None,
        level: float = 0.6,
        *,
        rhythm_factor: float = 2.0,
        size_line: bool = False,
        n_draws: int = 4,
        ignore: np.ndarray | None = None,
    ) -> None:
        self.filter_bank = filter_bank
        self.wave_whitener = wave_whitener
        self.rhythm_whitener = rhythm_whitener
        self.level = level
        self.rhythm_factor = rhythm_factor
        self.size_line = size_line
        self.n_draws = n_draws
        self.ignore = ignore

    def _default_parts(self) -> dict[str, Any]:
        return {
            "filter_bank": FilterBank(),
            "wave_whitener": Whitener(0.1),
            "rhythm_whitener": Whitener(0.02),
        }

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_observer"}

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn one person's whitening and levels from Trials or Epochs.

        An array (n_trials, n_channels, n_times) needs ``filter_bank=FilterBank(sfreq)``.
        """
        for name in ("level", "rhythm_factor"):
            check_scalar(getattr(self, name), name, Real, min_val=0, include_boundaries="neither")
        check_scalar(self.n_draws, "n_draws", Integral, min_val=1, max_val=64)
        trials = as_trials(X)
        self.filter_bank_ = clone(self.part("filter_bank")).fit(trials[:1])
        return self._fit(_sample(trials.X), is_eeg=bool(self.filter_bank_.mains_))

    def aligned(self, trials: Trials) -> Self:
        """With the same bands, and the whitening of other trials."""
        new, X = copy(self), _sample(trials.X)
        if self._observation is None:
            return new._fit(X, is_eeg=self.channels_ is not None)
        # Each trial is completed by a draw of its own, or the draws would look like a signal.
        each = (self._spectra(trial, [2 * number]) for number, trial in enumerate(X))
        new._observation = None
        return new._fit_spectra(np.array([gain * spectra[0] for spectra, gain in each]), True)

    def _fit(self, X: np.ndarray, is_eeg: bool) -> Self:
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
        return self._fit_spectra(np.array([self._analyse(trial) for trial in X]), is_eeg)

    def _fit_spectra(self, spectra: np.ndarray, is_eeg: bool) -> Self:
        bank, self.channels_ = self.filter_bank_, None
        self.__dict__.pop("_observer", None)
        if is_eeg:
            self.channels_ = ChannelModel.fit(spectra, bank.frequencies_, bank.bands_)
            self._widen(spectra)
            gains = np.array([self._observer.examine(spectrum)[0] for spectrum in spectra], "f")
            spectra = spectra[gains > 0] / gains[gains > 0, None, None]
        cleaning = self._cleaning(spectra)
        spectra = spectra if cleaning is None else cleaning @ spectra

        # Rhythms share one whitening, in which each has an equal say. One for each narrow band
        # would rest on so few samples that new trials came out louder than the training trials.
        squares = bank.gains_**2
        powers = np.median(np.square(spectra).sum(axis=1) @ squares.T, axis=0)
        evened = np.sqrt((squares[1:] / powers[1:, None].clip(min=1e-20)).sum(axis=0))
        whiteners = {"wave_whitener": bank.gains_[0], "rhythm_whitener": evened}
        each = [clone(self.part(name)).fit(spectra * g).matrix_ for name, g in whiteners.items()]
        matrices = np.array(each, np.float32)

        variances = []
        for spectrum in spectra:
            wave, rhythms = np.square(matrices @ spectrum)
            variances.append(np.vstack([wave @ squares[0], squares[1:] @ rhythms.T]))
        spread = np.sqrt(np.median(variances, axis=0) / bank.n_steps_)[..., None]
        floor = 0.05 * spread.max(axis=1, keepdims=True)
        self.spread_ = np.maximum(spread, floor).clip(min=1e-20)
        self.matrices_ = matrices if cleaning is None else matrices @ cleaning
        return self

    def _cleaning(self, spectra: np.ndarray) -> np.ndarray | None:
        """The matrix that takes off all that goes with the activity of the ignored patterns."""
        if self.ignore is None or not self.ignore.size:
            return None
        patterns = self.ignore / self.scale_
        if len(patterns) > 4 * patterns.shape[1]:
            # A person's eyes are not quite the template's, so what covaries with those goes too.
            covariance = robust_covariance(spectra * self.filter_bank_.gains_[0])
            patterns = np.hstack([orth(patterns), orth(covariance @ patterns)])
        basis = orth(patterns, 1e-3)
        return (np.eye(len(basis)) - basis @ basis.T).astype(np.float32)

    def _widen(self, spectra: np.ndarray) -> None:
        assert self.channels_ is not None
        excess = np.array([self._observer.excess(spectrum) for spectrum in spectra])
        self.channels_ = self.channels_.widened(excess)
        del self._observer

    def extended(self, trials: Trials) -> Self:
        """With limits under which what these trials show is no fault of an electrode."""
        new = copy(self)
        if self.channels_ is not None and self._observation is None:
            new._widen(np.array([self._analyse(trial) for trial in _sample(trials.X)]))
        return new

    def without(self, patterns: np.ndarray) -> Self:
        """An unfitted copy that ignores these patterns."""
        return clone(self).set_params(ignore=patterns)

    def observing(self, observation: Observation) -> Self:
        """A copy for another cap or rate. What those cannot see is drawn at random."""
        if self.channels_ is None:
            return super().observing(observation)
        new = copy(self)
        new._observation = observation
        return new

    @cached_property
    def _observer(self) -> Observer:
        assert self.channels_ is not None
        n, seen, bank = len(self.scale_), self._observation, self.filter_bank_
        if seen is None:
            shared = 1 / self.scale_[:, 0]
            return Observer(self.channels_, np.eye(n), np.zeros((n, n)), shared, bank.n_times_)
        scale = np.where(np.isfinite(self.scale_), self.scale_, 0)
        mixing = seen.mixing * scale.T / self._usual_scale
        n_known = bank.n_times_ if seen.n_times >= bank.n_times_ else int(2 * USABLE * seen.n_times)
        return Observer(self.channels_, mixing, seen.error, np.ones(len(mixing)), n_known)

    @property
    def _usual_scale(self) -> float:
        return float(np.median(self.scale_[np.isfinite(self.scale_)]))

    def _analyse(self, trial: np.ndarray) -> np.ndarray:
        if self._observation is None:
            scaled = (trial - self.offset_) / self.scale_
        else:
            scaled = trial / self._usual_scale
        # The bound is far beyond saturation, and keeps squares within single precision.
        return self.filter_bank_.analyse(scaled.clip(-1e15, 1e15))

    def _spectra(self, trial: np.ndarray, draws: Sequence[int]) -> tuple[list[np.ndarray], float]:
        """A trial's spectrum at the usual gain, once for each draw if any is missing; its gain."""
        spectrum = self._analyse(trial)
        if self.channels_ is None:
            return [spectrum], 1.0
        gain, failed = self._observer.examine(spectrum)
        spectrum /= np.float32(gain or np.inf)
        if not gain:
            return [np.zeros((len(self.scale_), spectrum.shape[1]), np.float32)], 0.0
        if self._observation is None and not failed:
            return [spectrum], gain
        draws = draws[:1] if self._observer.is_whole(failed) else draws
        return [self._observer.complete(spectrum, failed, draw) for draw in draws], gain

    def _signals(self, spectra: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each whitened band in turn, (n_trials, n_channels, n_steps), with its spread."""
        wave, rhythms = self.matrices_[:, None] @ spectra
        for band, spread in enumerate(self.spread_):
            yield self.filter_bank_.synthesise(rhythms if band else wave, band), spread

    def signals(self, trial: np.ndarray) -> np.ndarray:
        """What one trial's spikes encode, (n_bands, n_channels, n_steps), in units of spread."""
        spectra = np.array(self._spectra(trial, [0])[0])
        return np.array([signal[0] / spread for signal, spread in self._signals(spectra)])

    @property
    def _has_size_line(self) -> bool:
        return self.size_line and self.channels_ is not None

    def _level(self, band: int) -> float:
        return self.level * (self.rhythm_factor if band else 1)

    def _spikes(self, spectra: Sequence[np.ndarray], gains: Sequence[float]) -> np.ndarray:
        n_steps, n_channels = self.filter_bank_.n_steps_, len(self.scale_)
        spikes = np.empty((len(spectra), self.spread_.size + self._has_size_line, n_steps), np.int8)
        size = max(1, _CHUNK // (n_channels * n_steps))
        for start in range(0, len(spectra), size):
            trials = slice(start, start + size)
            for band, (signal, spread) in enumerate(self._signals(np.array(spectra[trials]))):
                lines = slice(band * n_channels, (band + 1) * n_channels)
                spikes[trials, lines] = level_spikes(signal, self._level(band) * spread.astype("f"))
        if self._has_size_line:
            rates = np.log([gain or 1 for gain in gains]).clip(-_WIDEST_GAIN, _WIDEST_GAIN)
            spikes[:, -1] = np.diff(np.rint(np.outer(rates / _WIDEST_GAIN, np.arange(n_steps + 1))))
        return spikes

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X, seen = as_trials(X).X, self._observation
        n_channels = len(self.scale_ if seen is None else seen.mixing)
        n_times = self.filter_bank_.n_times_ if seen is None else seen.n_times
        if X.shape[1] != n_channels:
            raise ValueError(f"X must have {n_channels} channels, not {X.shape[1]}.")
        if X.shape[2] != n_times:
            raise ValueError(f"Trials must have {n_times} samples, not {X.shape[2]}.")
        return X

    def transform(self, X: Any) -> np.ndarray:
        """Signed spikes as int8, (n_trials, n_bands · n_channels, n_steps), band by band.

        The size line, if any, comes last.
        """
        each = [self._spectra(trial, [0]) for trial in self._checked(X)]
        return self._spikes([spectra[0] for spectra, _ in each], [gain for _, gain in each])

    def draws(self, X: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The spikes of all trials, and then further ones of those with missing channels."""
        each = [self._spectra(trial, range(self.n_draws)) for trial in self._checked(X)]
        for draw in range(max(len(spectra) for spectra, _ in each)):
            which = np.flatnonzero([len(spectra) > draw for spectra, _ in each])
            yield (
                which,
                self._spikes([each[i][0][draw] for i in which], [each[i][1] for i in which]),
            )

    def inputs(self, channels: Places, n_lines: int) -> Inputs:
        """The channels, band by band."""
        inputs = Inputs.grid(channels, self.filter_bank_.bands_)
        return inputs.with_size_line() if self._has_size_line else inputs

    def filters(self) -> np.ndarray:
        """From channels to the lines of each band, (n_bands, n_channels, n_channels)."""
        per_band = self.matrices_[np.arange(len(self.spread_)).clip(max=1)]
        return per_band / self.spread_ / self.scale_.T

    def trace(self, trial: np.ndarray, line: int) -> Trace:
        """One whitened band. A spike stands for the mean of a normal signal beyond the level."""
        band, channel = divmod(line, len(self.scale_))
        signal, level = self.signals(trial)[band, channel], self._level(band)
        beyond = np.exp(-0.5 * level**2) / np.sqrt(2 * np.pi) / ndtr(-level)
        note = f"{band_name(self.filter_bank_.bands_[band])}, whitened"
        return Trace(signal, beyond * level_spikes(signal, level), "standard deviations", note)

    @property
    def pools_itself(self) -> bool:
        """An average person follows from the people's own encoders."""
        return True

    def pooled(self, people: Sequence[Self]) -> Self:
        """The alignment of an average person, for someone who has none of their own."""
        if len(people) == 1:
            return people[0]
        pooled = copy(people[0])
        for name in ("offset_", "scale_", "spread_"):
            setattr(pooled, name, np.median([getattr(e, name) for e in people], axis=0))
        pooled.matrices_ = np.mean([encoder.matrices_ for encoder in people], axis=0)
        if models := [encoder.channels_ for encoder in people if encoder.channels_ is not None]:
            pooled.channels_ = ChannelModel.pooled(models)
        return pooled


def _sample(X: np.ndarray) -> np.ndarray:
    return X[:: -(-X.size // _SAMPLE_SIZE)]
