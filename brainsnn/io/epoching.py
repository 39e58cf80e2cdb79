"""Cut a continuous recording into trials, and crop trials that are already cut."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..spelling import option
from ..trials import Trials, check_signals, code_table
from .events import EventChoice
from .limits import check_size
from .preprocessing import Preprocessing
from .sources import Continuous
from .timeline import TrialWindow, select

_ROUNDING = 0.01  # samples; files keep times to a microsecond


def cut(
    source: Continuous,
    indices: list[int],
    choice: EventChoice,
    window: TrialWindow,
    preprocessing: Preprocessing,
) -> Trials:
    """The trials of these channels that are complete, unbroken and not marked bad."""
    rate = float(preprocessing.resample or source.sfreq)
    seconds = source.n_times / source.sfreq
    chosen = select(source.timeline, choice, window, rate, seconds)
    offset, length = window.samples(rate)
    # The first sample after each break. EEGLAB puts its boundaries between two samples.
    breaks = np.ceil(np.multiply(source.timeline.breaks, source.sfreq) - 0.25)
    breaks = np.unique(breaks[(breaks > 0) & (breaks < source.n_times)]).astype(int)

    def starts() -> np.ndarray:
        return np.rint(chosen.onsets * rate).astype(int) + offset

    outside = (starts() < 0) | (starts() + length > round(seconds * rate))
    chosen.leave_out(outside, "reaching past an end of the recording")
    bad = np.multiply(chosen.bad, rate)
    bad = bad if rate == source.sfreq else np.rint(bad)  # moved to the new samples, as events are
    chosen.leave_out(_meet(starts(), starts() + length, bad), "marked bad")
    # A break between an event and its window spoils the trial as much as one inside the window.
    spans = starts() + min(0, -offset), starts() + max(length, 1 - offset)
    points = np.repeat(np.rint(breaks * rate / source.sfreq), 2)
    chosen.leave_out(_meet(*spans, points), "across a break in the recording")
    if not len(chosen.onsets):
        reasons = ", ".join(f"{n} {reason}" for reason, n in chosen.rejected.items())
        raise ValueError(
            f"No trial from {window.tmin or 0:g} to {window.tmax:g} s is left of {seconds:g} s of "
            f"signal: {reasons}. The window and the onsets of events are in seconds."
        )
    check_size(len(chosen.onsets) * len(indices) * length, "The trials")
    if source.load_windows and not preprocessing.active:
        X = source.load_windows(indices, starts(), length)
    else:
        check_size(len(indices) * source.n_times, "The recording")
        signal = preprocessing.apply(source.load(indices), source.sfreq, breaks.tolist())
        X = np.stack([signal[:, start : start + length] for start in starts()])
    return Trials(
        X,
        y=chosen.labels,
        sfreq=rate,
        tmin=offset / rate,
        onsets=chosen.onsets,
        rejected=chosen.rejected,
        reference=source.reference,
    )


def _meet(starts: np.ndarray, ends: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Which windows meet any span; a span of no length counts if it lies inside."""
    begins, stops = np.sort(spans.reshape(-1, 2), axis=0).T
    return np.searchsorted(begins, ends - _ROUNDING) > np.searchsorted(stops, starts + _ROUNDING)


def crop(
    trials: Trials,
    indices: list[int],
    choice: EventChoice,
    window: TrialWindow,
    preprocessing: Preprocessing,
) -> Trials:
    """The chosen trials and channels, each filtered alone, perhaps in place, and cropped."""
    y, codes = trials.y, trials.codes
    if y is not None and choice.labels:
        by_code = codes is not None and not choice.wants_any(y.tolist())
        chosen, y = choice.select(codes if by_code and codes is not None else y)
        pairs = [] if codes is None else zip(y.tolist(), codes[chosen].tolist(), strict=True)
        trials = replace(trials[chosen], event_id=code_table(pairs))
    names = trials.ch_names and [trials.ch_names[index] for index in indices]
    X = trials.X if indices == list(range(trials.shape[1])) else trials.X.take(indices, axis=1)
    X = np.ascontiguousarray(check_signals(X, names))
    trials = replace(trials, X=X, y=y, ch_names=names, positions=None)
    if not preprocessing.active and window.tmin in (None, trials.tmin) and window.tmax is None:
        return trials
    if trials.sfreq is None:
        raise ValueError(
            f"It states no sampling rate. To crop or filter it, give {option('sfreq')} in Hz."
        )
    rate = float(preprocessing.resample or trials.sfreq)
    X = preprocessing.apply(trials.X, trials.sfreq)
    end = trials.tmin + X.shape[2] / rate
    tmin = trials.tmin if window.tmin is None else window.tmin
    tmax = end if window.tmax is None else window.tmax
    start, length = TrialWindow(tmin, tmax).samples(rate, origin=trials.tmin)
    if start < 0 or start + length > X.shape[2]:
        raise ValueError(
            f"Its trials run from {trials.tmin:g} to {end:g} s, which does not cover "
            f"{option('tmin', tmin)} to {option('tmax', tmax)}."
        )
    trials = replace(trials, X=X[..., start:], sfreq=rate, tmin=trials.tmin + start / rate)
    if window.stride is None:
        return replace(trials, X=np.ascontiguousarray(trials.X[..., :length]))
    return _tile(trials, length, window.stride * rate)


def _tile(trials: Trials, length: int, stride: float) -> Trials:
    """Every window of ``length`` samples, ``stride`` apart, of each trial."""
    assert trials.sfreq is not None
    shifts = np.unique(np.rint(np.arange(0, trials.shape[2] - length + 0.5, max(1, stride))))
    check_size(len(trials) * len(shifts) * trials.shape[1] * length, "The trials")
    X = np.stack([trials.X[..., at : at + length] for at in shifts.astype(int)], axis=1)
    tiled = replace(trials, X=trials.X[..., :0])[np.repeat(np.arange(len(trials)), len(shifts))]
    if tiled.onsets is not None:
        tiled.onsets = tiled.onsets + np.tile(shifts / trials.sfreq, len(trials))
    return replace(tiled, X=X.reshape(-1, *X.shape[2:]))
