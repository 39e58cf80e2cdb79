"""Filtering and resampling, done by MNE."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.fft import next_fast_len

from ..spelling import option
from .limits import check_positive, check_size

# Tan (2020), chapter 5, less its removal of artefacts.
PAPERS = {"tmin": 0.5, "tmax": 2.5, "l_freq": 0.05, "h_freq": 45, "notch": 50, "resample": 256}


@dataclass(frozen=True)
class Preprocessing:
    """Zero-phase filters (MNE's default FIR, or second-order Butterworth), then resampling."""

    l_freq: float | None = None
    h_freq: float | None = None
    notch: float | None = None
    resample: float | None = None
    butterworth: bool = False

    def __post_init__(self) -> None:
        check_positive(
            l_freq=self.l_freq, h_freq=self.h_freq, notch=self.notch, resample=self.resample
        )
        if self.l_freq and self.h_freq and self.l_freq >= self.h_freq:
            raise ValueError(
                f"{option('l_freq', self.l_freq)} must be below {option('h_freq', self.h_freq)}."
            )

    @property
    def active(self) -> bool:
        """Whether anything is done."""
        return any((self.l_freq, self.h_freq, self.notch, self.resample))

    def apply(self, signal: np.ndarray, sfreq: float, breaks: Sequence[int] = ()) -> np.ndarray:
        """Process ``signal`` (..., n_times), perhaps in place, and never across a break.

        ``breaks`` are the samples, in order, at which the signal goes on after one.
        """
        if not self.active:
            return signal
        import mne

        highest = max(self.l_freq or 0, self.h_freq or 0, self.notch + 1 if self.notch else 0)
        if highest >= sfreq / 2:
            raise ValueError(
                f"A filter at {highest:g} Hz needs a sampling rate above {2 * highest:g} Hz, "
                f"but the rate is {sfreq:g} Hz. Lower the frequency, or leave that filter out."
            )
        design: dict[str, Any] = {"verbose": "error", "copy": False}
        if self.butterworth:
            design.update(method="iir", iir_params={"order": 2, "ftype": "butter", "output": "sos"})
        stretches = list(pairwise([0, *breaks, signal.shape[-1]]))
        for start, stop in stretches:
            part = signal[..., start:stop]
            if stop - start < 2:
                continue
            if self.l_freq or self.h_freq:
                part = mne.filter.filter_data(part, sfreq, self.l_freq, self.h_freq, **design)
            if self.notch and self.butterworth:
                part = mne.filter.filter_data(part, sfreq, self.notch + 1, self.notch - 1, **design)
            elif self.notch:
                part = mne.filter.notch_filter(part, sfreq, self.notch, **design)
            signal[..., start:stop] = part
        if self.resample is None or self.resample == sfreq:
            return signal
        ratio = self.resample / sfreq
        check_size(signal.size * ratio, "The resampled signal")
        parts = [_resample(signal, start, stop, ratio) for start, stop in stretches]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def _resample(signal: np.ndarray, start: int, stop: int, ratio: float) -> np.ndarray:
    """The new samples from ``start`` to ``stop``, made of no others, on the whole signal's grid."""
    import mne

    # MNE stretches the signal to a whole number of samples. Lengths that are whole at both rates,
    # padding included, keep every sample at its time.
    unit = Fraction(ratio).limit_denominator(5000).denominator
    before, after = start % unit, -stop % unit
    padded = signal[..., start:stop]
    if before or after:
        padded = np.pad(padded, [(0, 0)] * (signal.ndim - 1) + [(before, after)], mode="edge")
    units = padded.shape[-1] // unit
    spare = next_fast_len(units + 2 * math.ceil(100 / unit)) - units
    npad = unit * math.ceil(spare / 2)
    pad = "auto" if padded.shape[-1] > npad else "edge"  # MNE puts 0 where it cannot mirror
    resampled = mne.filter.resample(padded, up=ratio, npad=npad, pad=pad, verbose="error")
    origin = round((start - before) * ratio)
    return resampled[..., round(start * ratio) - origin : round(stop * ratio) - origin]
