"""The sampling rate and lost samples, from time stamps and sample counters.

A stamp may tell when a sample arrived and not when it was taken. Such stamps come in bursts and
fall behind, but catch up again, whereas lost samples shift them for good.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..spelling import option
from .sources import Request

_USUAL_RATES = (125, 128, 160, 200, 220, 250, 256, 300, 500, 512, 1000, 1024, 2000, 2048)
_SLOWEST = 20.0  # Hz; a lower rate more likely means that the times are not in seconds
_BURST = 25  # samples; jitter is never taken to hide a longer loss
_CLOCK_ERROR, _ARRIVAL_ERROR = 0.02, 0.1


@dataclass(frozen=True)
class Stamps:
    """What a column of time stamps shows.

    Attributes
    ----------
    rate : float
        Rows per unit of time, gaps aside.
    gaps : ndarray
        The rows before which samples are missing.
    regular : bool
        Whether the stamps are evenly spaced, and so no times of arrival.
    in_seconds : bool
        Whether the unit is known to be the second.
    """

    rate: float
    gaps: np.ndarray
    regular: bool
    in_seconds: bool

    @classmethod
    def of(cls, times: np.ndarray, in_seconds: bool) -> Stamps | None:
        """Examine one stamp for each sample. None if they do not advance."""
        if len(times) > 1 and times[-1] < times[0]:
            raise ValueError("Its times run backwards. Sort the rows by time, earliest first.")
        step = _typical_step(times) if len(times) > 1 else 0.0
        if step <= 0:
            return None
        steps = np.diff(times)
        even = np.abs(steps / step - 1) < 0.55
        # Jitter makes steps too short as well as too long, whereas a loss only lengthens them.
        if regular := bool(even.mean() > 0.9 and np.mean(~even & (steps < step)) < 0.002):
            step = float(steps[even].mean())
        gaps = _lasting_jumps((times - times[0]) / step, regular)
        steps[gaps - 1] = step
        rows = np.arange(len(times)) - (len(times) - 1) / 2
        rate = float(rows @ rows / (rows[1:] @ steps.cumsum()))
        return cls(rate, gaps, regular, in_seconds)

    def allows(self, sfreq: float, error: float) -> bool:
        """Whether the rate can be ``sfreq``. Bare numbers may count s, ms, µs, ns or samples."""
        units = (1,) if self.in_seconds else (1, 1e3, 1e6, 1e9, sfreq)
        return any(abs(self.rate * unit / sfreq - 1) <= error for unit in units)


def _typical_step(times: np.ndarray) -> float:
    """The median step over stretches that are long beside a burst, and mostly miss the gaps."""
    lags = np.unique(np.linspace(len(times) / 12, len(times) / 5, 7).clip(1, 3000).astype(int))
    every = 1 + len(times) // 2000
    slopes = [(times[lag::every] - times[:-lag:every]) / lag for lag in lags]
    return float(np.median(np.concatenate(slopes))) or (times[-1] - times[0]) / (len(times) - 1)


def _lasting_jumps(times: np.ndarray, regular: bool) -> np.ndarray:
    """The rows at which ``times``, in samples, jump and stay shifted."""
    delay = times - np.arange(len(times))
    jumps = np.diff(delay)
    least = 0.6 if regular else np.clip(3 * np.quantile(np.abs(jumps), 0.999), 3, _BURST)
    rows = np.flatnonzero((jumps > least) | (jumps < -_BURST)) + 1
    burst = np.median(jumps[rows - 1]) if len(rows) > 2 and not regular else 0
    gaps = []
    for row, jump in zip(rows, jumps[rows - 1], strict=True):
        reach = 4 * int(abs(jump)) + 4
        earlier, later = delay[max(0, row - reach) : row], delay[row : row + reach]
        if jump < 0:
            lasts = later.max() < earlier.min() - _BURST / 2
        else:  # the file may end before its last burst has caught up
            lasts = later.min() - earlier[-1] > max(least, jump / 2)
            lasts &= not len(later) < jump < 1.5 * burst
        if lasts:
            gaps.append(row)
    return np.array(gaps, dtype=int)


def counter_gaps(counter: np.ndarray) -> np.ndarray:
    """The rows before which a sample counter skips. One that counts packets shows none."""
    steps = np.diff(counter)
    step = np.median(steps) if len(steps) else 0
    if not step > 0 or np.mean(steps == step) < 0.9:
        return np.empty(0, dtype=int)
    back = steps < 0
    wraps = back & (steps == (np.median(steps[back]) if back.any() else 0))
    wraps &= (counter[1:] <= counter.min() + step) & (counter[:-1] >= counter.max() - step)
    return np.flatnonzero((steps != step) & (steps != 0) & ~wraps) + 1


def _nominal(rate: float, error: float) -> float:
    """The rate that a device means, since no clock keeps it exactly."""
    usual = min(_USUAL_RATES, key=lambda usual: abs(usual - rate))
    if abs(usual / rate - 1) < error:
        return float(usual)
    return float(round(rate)) if abs(round(rate) / rate - 1) < 0.002 else round(rate, 3)


def sampling_rate(
    stamps: Stamps | None, request: Request, stated: float | None, usual: Sequence[float] = ()
) -> float:
    """The rate that the file states, its device has, the user gives, or else the stamps show."""
    if stated:
        if stamps and not stamps.allows(stated, _ARRIVAL_ERROR):
            raise _contradiction(stamps, f"the {stated:g} Hz that it states", request)
        return stated
    if stamps and usual:
        nearest = min(usual, key=lambda rate: abs(rate - stamps.rate))
        if stamps.allows(nearest, _CLOCK_ERROR if stamps.regular else _ARRIVAL_ERROR):
            return float(nearest)
    shown = None
    if stamps and stamps.rate >= _SLOWEST:
        shown = _nominal(stamps.rate, 0.005 if stamps.regular else 0.012)
    if not (sfreq := request.sfreq or request.usual_sfreq):
        if shown is not None:
            return shown
        if stamps and usual and stamps.in_seconds:
            raise _contradiction(stamps, f"the {usual[0]:g} Hz of its device", request)
        found = f"{stamps.rate:g} rows per unit of time" if stamps else "no usable time column"
        raise ValueError(f"It has {found}. Give the sampling rate in Hz with {option('sfreq')}.")
    if shown and request.sfreq == request.resample:  # then it names the new rate
        return shown
    device_rate = stamps and _nominal(stamps.rate, 0.005) in _USUAL_RATES
    error = _CLOCK_ERROR if device_rate or (stamps and stamps.regular) else _ARRIVAL_ERROR
    if not stamps or stamps.allows(sfreq, error):
        return float(sfreq)
    if shown and not request.sfreq:
        return shown
    raise _contradiction(stamps, option("sfreq", float(sfreq)), request)


def _contradiction(stamps: Stamps, claim: str, request: Request) -> ValueError:
    unit = "a second" if stamps.in_seconds else "per unit of time"
    if stamps.in_seconds and stamps.rate < _SLOWEST:
        fix = "Not every sample was saved. In Mind Monitor, set the recording interval to Constant."
    else:
        fix = "If the stamps are wrong, remove their column."
        if request.sfreq and not request.resample:
            fix += f" If they are right, convert it with {option('resample', request.sfreq)}."
    return ValueError(
        f"Its time stamps show {stamps.rate:.4g} rows {unit}, which contradicts {claim}. {fix}"
    )
