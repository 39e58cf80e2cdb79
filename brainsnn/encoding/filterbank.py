"""Split trials into one broad band and several narrow ones, at the cube's own rate."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.fft import dct, idct
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..parts import Part, keys_of
from ..trials import as_trials

SLOWEST_EEG = 64.0  # Hz; below this sampling rate, the bands of EEG mean nothing
USABLE = 0.45  # of the sampling rate; above lies the edge of the amplifier's filter
_RHYTHMS, _HIGHEST = (3.5, 44.5), 150.0  # Hz; bands 1 Hz wide then lie around whole numbers
_DELTA = (0.5, 1.5)  # Hz; the lower edges of bands below those
_FEWEST_RHYTHMS = 8
_MAINS = (50.0, 60.0)
_MOST_MULTIPLIED = 48  # coefficients of a band; a wider one is quicker by the fast transform


class FilterBank(TransformerMixin, Part):
    """Zero-phase bands, applied to each trial alone through its cosine transform.

    That transform mirrors a trial at its ends, so they ring little, and it resamples for free.
    Neighbouring bands overlap so that their powers add up to the whole.

    Parameters
    ----------
    sfreq : float
        Samples per second of the input.
    wave : (float, float)
        The edges in Hz of the first, broad band, whose waveform the readout follows.
    rhythms : (float, float), optional
        The range in Hz of the narrow bands, whose power is followed; by default 3.5 to 44.5.
    n_rhythms : int, optional
        By default ``n_lines`` over the number of channels, but at least 8, and none narrower than
        1 Hz or than a trial can resolve. If neither this nor ``rhythms`` is given, up to three
        wide bands follow, as far as 150 Hz; and where there is room for more than 8, bands from
        0.5 and 1.5 Hz precede them if a trial holds two of their cycles.
    rate : float
        Steps per second of the output. A band that is too fast for it is shifted down, which keeps
        its power and its coupling between channels.
    n_lines : int
        Channels times rhythms. Few channels leave room for narrow bands.

    Attributes
    ----------
    bands_ : ndarray, shape (n_bands, 2)
        The edges in Hz. A signal sampled below 64 Hz is not taken for EEG: its broad band is all of
        it, level included, up to three rhythms span what it can hold, and a sample is two steps.
    rate_ : float
        Steps per second, such that a trial is a whole number of steps.
    mains_ : tuple of float
        The frequencies of mains hum, which is fitted and taken off each trial.
    """

    tag = "filter bank"
    saved = keys_of("n_times", "bands", "n_steps", "rate", "gains", "shifts", "mains")

    def __init__(
        self,
        sfreq: float | None = None,
        wave: tuple[float, float] = (0.3, 30.0),
        rhythms: tuple[float, float] | None = None,
        n_rhythms: int | None = None,
        rate: float = 128.0,
        n_lines: int = 384,
    ) -> None:
        self.sfreq = sfreq
        self.wave = wave
        self.rhythms = rhythms
        self.n_rhythms = n_rhythms
        self.rate = rate
        self.n_lines = n_lines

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
        self.mains_ = _MAINS if sfreq >= SLOWEST_EEG else ()
        frequencies = np.arange(self.n_times_) / (2 * duration)
        gains = _gains(frequencies, self.bands_, self.mains_)
        gains[0, self.n_steps_ :] = 0
        ends = gains.shape[1] - (gains[:, ::-1] > 0).argmax(axis=1)
        # A shifted band is centred in what the steps can hold.
        shifts = ((gains > 0).argmax(axis=1) + ends - self.n_steps_) // 2
        self.shifts_ = np.where(gains.any(axis=1) & (ends > self.n_steps_), shifts.clip(min=0), 0)
        self.gains_ = gains[:, : np.flatnonzero(gains.any(axis=0))[-1] + 1].astype(np.float32)
        return self

    @property
    def frequencies_(self) -> np.ndarray:
        """Of the cosine coefficients, in Hz."""
        return np.arange(self.gains_.shape[1]) * self.rate_ / (2 * self.n_steps_)

    def _eeg_bands(self, n_channels: int, duration: float, sfreq: float) -> np.ndarray:
        top = USABLE * sfreq
        low, high = self.rhythms or _RHYTHMS
        wave, high = (self.wave[0], min(self.wave[1], top, USABLE * self.rate)), min(high, top)
        if not (0 < low < high and 0 <= wave[0] < wave[1]):
            raise ValueError(
                f"wave={self.wave} and rhythms={self.rhythms} must each run from low to high, and "
                f"start below {min(top, USABLE * self.rate):g} Hz."
            )
        if duration * np.ceil(low) < 1 - 1e-9:
            raise ValueError(
                f"Trials of {duration:.3g} s are too short for the band from {np.ceil(low):g} Hz, "
                f"which needs {1 / np.ceil(low):.3g} s for one cycle. Use longer trials, or raise "
                "the filter bank's rhythms."
            )
        narrowest, room = max(1.0, 2 / duration), self.n_lines // n_channels
        usual = min(max(room, _FEWEST_RHYTHMS), (high - low) / narrowest + 1e-9)
        n_rhythms = max(int(usual), 1) if self.n_rhythms is None else self.n_rhythms
        if not 0 <= n_rhythms <= 256:
            raise ValueError(f"n_rhythms must be from 0 to 256, not {n_rhythms!r}.")
        edges = _edges(low, high, n_rhythms, narrowest)
        if self.rhythms is None and self.n_rhythms is None:
            slow = [edge for edge in _DELTA if edge * duration >= 2 and room > _FEWEST_RHYTHMS]
            top = min(top, _HIGHEST)
            n_wide = int(np.ceil(np.log(top / high) / np.log(1.65))) if top > 1.15 * high else 0
            edges = np.r_[slow, edges, np.geomspace(high, top, n_wide + 1)[1:]]
        return np.array([wave, *pairwise(edges)])

    def _slow_bands(self, duration: float, sfreq: float) -> np.ndarray:
        if self.n_times_ < 2:
            raise ValueError("Trials of one sample are too short for any band.")
        edges = _edges(2 / duration, USABLE * sfreq, min(3, self.n_times_ // 16), 0)
        return np.array([(0, sfreq / 2), *pairwise(edges)])

    def analyse(self, trial: np.ndarray) -> np.ndarray:
        """The cosine coefficients (n_channels, n) of one trial (n_channels, n_times).

        The trial may be sampled at any rate. What it cannot hold is 0.
        """
        n_times, n = trial.shape[-1], self.gains_.shape[1]
        # Offsets are kept apart, since they could use up all the digits of single precision.
        level = trial.mean(axis=-1, keepdims=True)
        centred = (trial - level).astype(np.float32)
        if (hum := _hum(n_times, self.n_steps_ / self.rate_, self.mains_)).size:
            centred -= centred @ hum @ hum.T
        spectrum = dct(centred, norm="ortho", overwrite_x=True)[:, :n]
        spectrum[:, :1] = level * np.sqrt(n_times) if self.gains_[0, 0] else 0
        spectrum = spectrum * np.float32(np.sqrt(self.n_steps_ / n_times))
        return spectrum if n <= n_times else np.pad(spectrum, ((0, 0), (0, n - n_times)))

    def synthesise(self, spectra: np.ndarray, band: int) -> np.ndarray:
        """One band, (..., n_channels, n_steps), of spectra (..., n_channels, n)."""
        shift, used = self.shifts_[band], np.flatnonzero(self.gains_[band])
        first = max(used[0], shift) if len(used) else 0
        last = min(used[-1] + 1, shift + self.n_steps_) if len(used) else 0
        own = spectra[..., first:last] * self.gains_[band, first:last]
        if last - first <= _MOST_MULTIPLIED:
            return own @ _cosines(first - shift, last - shift, self.n_steps_)
        whole = np.zeros((*own.shape[:-1], self.n_steps_), np.float32)
        whole[..., first - shift : last - shift] = own
        return idct(whole, norm="ortho", overwrite_x=True)

    def transform(self, X: Any) -> np.ndarray:
        """The bands of each trial, (n_trials, n_bands, n_channels, n_steps)."""
        check_is_fitted(self)
        if (X := as_trials(X).X).shape[2] != self.n_times_:
            raise ValueError(f"Trials must have {self.n_times_} samples, not {X.shape[2]}.")
        spectra = np.array([self.analyse(trial) for trial in X])
        return np.stack([self.synthesise(spectra, band) for band in range(len(self.bands_))], 1)


def _edges(low: float, high: float, n_bands: int, narrowest: float) -> np.ndarray:
    """Bands whose width grows with the square root of the frequency, from ``narrowest`` on."""
    if not n_bands:
        return np.array([low])
    for n_narrow in range(n_bands):
        start = low + n_narrow * narrowest
        rest = np.linspace(np.sqrt(start), np.sqrt(high), n_bands - n_narrow + 1) ** 2
        if rest[1] - rest[0] >= narrowest or n_bands * narrowest > high - low + 1e-9:
            break
    return np.r_[low + narrowest * np.arange(n_narrow), rest]


def _gains(frequencies: np.ndarray, bands: np.ndarray, mains: tuple[float, ...]) -> np.ndarray:
    """The gain of each band at each frequency, (n_bands, n_frequencies)."""
    f, (low, high) = frequencies.clip(min=1e-12), bands[0]
    # A gentle lower edge keeps the shape of slow waves.
    wave = f / np.hypot(f, low) / (1 + (f / high) ** 8) * (f < 1.6 * high)
    wave[0] = low == 0
    edges = np.unique(bands[1:])[:, None]
    widths = np.pad(np.diff(edges, axis=0), ((1, 1), (0, 0)), constant_values=np.inf)
    slopes = np.minimum(np.minimum(widths[:-1], widths[1:])[: len(edges)] / 2, edges / 6)
    angles = np.pi / 4 * (1 + ((f - edges) / slopes).clip(-1, 1))
    rhythms = (np.sin(angles[:-1]) * np.cos(angles[1:])).round(9)
    for hum in np.outer(mains, [1, 2]).flat:
        rhythms[:, np.abs(f - hum) < 1.5] = 0
    return np.vstack([wave, rhythms])


@lru_cache(maxsize=8)
def _hum(n_times: int, duration: float, mains: tuple[float, ...]) -> np.ndarray:
    """An orthonormal basis (n_times, n) for hum whose size and phase may drift."""
    ramp = np.linspace(-1, 1, n_times)
    waves = [
        np.exp(2j * np.pi * f * duration * np.arange(n_times) / n_times) * ramp**power
        for f in mains
        if f * duration < 0.49 * n_times
        for power in (0, 1)
    ]
    basis = np.array([part(wave) for wave in waves for part in (np.real, np.imag)])
    return np.linalg.qr(basis.reshape(-1, n_times).T)[0].astype(np.float32)


@lru_cache(maxsize=256)
def _cosines(first: int, last: int, n_steps: int) -> np.ndarray:
    """Those rows of the cosine transform, (last - first, n_steps)."""
    return idct(np.eye(last - first, n_steps, first, dtype=np.float32), norm="ortho")
