"""Split trials into one broad band and several narrow ones, at the cube's own rate."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.fft import dct, idct
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..parts import Part, keys_of
from ..trials import as_trials

SLOWEST_EEG = 64.0  # Hz; below this sampling rate, the bands of EEG mean nothing
_INPUT_BUDGET = 512  # channels times rhythms: few channels leave room for narrow bands


class FilterBank(TransformerMixin, Part):
    """Zero-phase Butterworth bands, applied to each trial alone through its cosine transform.

    That transform mirrors a trial at its ends, so they ring little, and it resamples for free.

    Parameters
    ----------
    sfreq : float
        Samples per second of the input.
    wave : (float, float)
        The edges in Hz of the first, broad band, whose waveform the readout follows.
    rhythms : (float, float)
        The range in Hz of the narrow bands, whose power the readout follows. Their width grows
        with the square root of the frequency.
    n_rhythms : int, optional
        By default 8 for 64 channels or more and up to 16 for fewer, but none narrower than a trial
        can resolve.
    rate : float
        Steps per second of the output.

    Attributes
    ----------
    bands_ : ndarray, shape (n_bands, 2)
        The edges in Hz. A signal sampled below 64 Hz is not taken for EEG: its broad band is all of
        it, level included, up to three rhythms span what it can hold, and a sample is two steps.
    rate_ : float
        Steps per second, such that a trial is a whole number of steps.
    """

    tag = "filter bank"
    saved = keys_of("n_times", "bands", "n_steps", "rate", "gains")

    def __init__(
        self,
        sfreq: float | None = None,
        wave: tuple[float, float] = (0.3, 30.0),
        rhythms: tuple[float, float] = (4.0, 44.0),
        n_rhythms: int | None = None,
        rate: float = 128.0,
    ) -> None:
        self.sfreq = sfreq
        self.wave = wave
        self.rhythms = rhythms
        self.n_rhythms = n_rhythms
        self.rate = rate

    def fit(self, X: Any, y: Any = None) -> Self:
        """Lay out the bands for trials of this shape, (n_trials, n_channels, n_times)."""
        trials = as_trials(X)
        _, n_channels, self.n_times_ = trials.shape
        sfreq = self.sfreq or trials.sfreq
        if not sfreq or not 0 < sfreq < np.inf:
            raise ValueError(f"sfreq must be a positive number of samples a second, not {sfreq!r}.")
        duration = self.n_times_ / sfreq
        if sfreq >= SLOWEST_EEG:
            self.bands_, rate = self._eeg_bands(n_channels, duration, sfreq), self.rate
        else:
            self.bands_, rate = self._slow_bands(duration, sfreq), 2 * sfreq
        self.n_steps_ = round(duration * rate)
        self.rate_ = self.n_steps_ / duration
        frequencies = np.arange(min(self.n_times_, self.n_steps_)) / (2 * duration)
        self.gains_ = _gains(frequencies, self.bands_).astype(np.float32)
        return self

    def _eeg_bands(self, n_channels: int, duration: float, sfreq: float) -> np.ndarray:
        top = 0.45 * min(sfreq, self.rate)
        low, high = self.rhythms[0], min(self.rhythms[1], top)
        if not (0 < low < high and 0 <= self.wave[0] < min(self.wave[1], top)):
            raise ValueError(
                f"wave={self.wave} and rhythms={self.rhythms} must each run from low to high, and "
                f"start below {top:g} Hz."
            )
        if duration * low < 1 - 1e-9:
            raise ValueError(
                f"Trials of {duration:.3g} s are too short for the band from {low:g} Hz, which "
                f"needs {1 / low:.3g} s for one cycle. Use longer trials, or raise the filter "
                "bank's rhythms."
            )
        usual = min(np.clip(_INPUT_BUDGET // n_channels, 8, 16), (high - low) * duration / 2)
        n_rhythms = max(int(usual), 1) if self.n_rhythms is None else self.n_rhythms
        if not 0 <= n_rhythms <= 256:
            raise ValueError(f"n_rhythms must be from 0 to 256, not {n_rhythms!r}.")
        return _stack((self.wave[0], min(self.wave[1], top)), low, high, n_rhythms)

    def _slow_bands(self, duration: float, sfreq: float) -> np.ndarray:
        if self.n_times_ < 2:
            raise ValueError("Trials of one sample are too short for any band.")
        return _stack((0, sfreq / 2), 2 / duration, 0.45 * sfreq, min(3, self.n_times_ // 16))

    def analyse(self, trial: np.ndarray) -> np.ndarray:
        """The cosine coefficients (n_channels, n) of one trial (n_channels, n_times)."""
        check_is_fitted(self)
        if trial.shape[-1] != self.n_times_:
            raise ValueError(f"Trials must have {self.n_times_} samples, not {trial.shape[-1]}.")
        # Offsets are kept apart, since they could use up all the digits of single precision.
        level = trial.mean(axis=-1, keepdims=True)
        spectrum = dct((trial - level).astype(np.float32), norm="ortho")[:, : self.gains_.shape[1]]
        spectrum[:, :1] = level * np.sqrt(self.n_times_) if self.gains_[0, 0] else 0
        return spectrum * np.float32(np.sqrt(self.n_steps_ / self.n_times_))

    def synthesise(self, spectra: np.ndarray) -> np.ndarray:
        """The bands (n_bands, n_channels, n_steps) from one spectrum for all, or one for each."""
        return idct(spectra * self.gains_[:, None], n=self.n_steps_, norm="ortho", overwrite_x=True)

    def transform(self, X: Any) -> np.ndarray:
        """The bands of each trial, (n_trials, n_bands, n_channels, n_steps)."""
        return np.array([self.synthesise(self.analyse(trial)) for trial in as_trials(X).X])


def _stack(wave: tuple[float, float], low: float, high: float, n_rhythms: int) -> np.ndarray:
    edges = np.linspace(np.sqrt(low), np.sqrt(high), n_rhythms + 1) ** 2
    return np.array([wave, *pairwise(edges)])


def _gains(frequencies: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """The gain of each band at each frequency, (n_bands, n_frequencies)."""
    f = frequencies.clip(min=1e-12)
    low, high = bands[:, :1], bands[:, 1:]
    gains = 1 / (1 + ((f**2 - low * high) / (f * (high - low))) ** 4)
    # A gentle lower edge keeps the shape of slow waves.
    gains[0] = f / np.hypot(f, low[0]) / (1 + (f / high[0]) ** 8)
    gains[:, f > 1.07 * high.max()] = 0  # mains hum can be far stronger than the skirts are weak
    gains[:, 0] = low[:, 0] == 0
    return gains
