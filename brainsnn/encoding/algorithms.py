"""The encoding algorithms, as functions on arrays whose last axis is time.

Each takes signals of shape (..., n_channels, n_times) and a threshold, one number or one per
channel, and returns int8 spikes of the same shape: +1, 0 or -1. A threshold of 0 silences its
channel.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

_BLOCK = 2**15  # samples handled at once, so that temporary arrays stay in the cache
_LANES = 2048  # signals that advance together in a loop over time
_SPAN = 40  # samples of each lane that are laid out by time at once
_PIECE = 1024  # a long signal is cut into pieces of this length to fill the lanes


def row_blocks(n_rows: int, n_times: int, least: int = 1) -> Iterator[slice]:
    """Slices that cut the rows of a large array into blocks."""
    size = max(least, _BLOCK // n_times)
    return (slice(start, start + size) for start in range(0, n_rows, size))


def _by_blocks(
    encode: Callable[[np.ndarray, np.ndarray], np.ndarray],
    X: ArrayLike,
    threshold: ArrayLike,
    lanes: int = 1,
) -> np.ndarray:
    signals = np.asarray(X, dtype=float)
    thresholds = np.asarray(threshold, dtype=float)
    if not (thresholds >= 0).all():
        raise ValueError(f"A threshold must be zero or positive, not {threshold!r}.")
    thresholds = np.broadcast_to(np.where(thresholds > 0, thresholds, np.inf), signals.shape[:-1])
    rows, thresholds = signals.reshape(-1, signals.shape[-1]), thresholds.reshape(-1, 1)
    spikes = np.empty(rows.shape, dtype=np.int8)
    for block in row_blocks(*rows.shape, least=lanes):
        spikes[block] = encode(rows[block], thresholds[block])
    return spikes.reshape(signals.shape)


def _signed(rises: np.ndarray, falls: np.ndarray) -> np.ndarray:
    return rises.view(np.int8) - falls.view(np.int8)


def tbr(X: ArrayLike, threshold: ArrayLike) -> np.ndarray:
    """Threshold-based encoding: ±1 where the change from the last sample exceeds the threshold."""

    def encode(rows: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        change = np.empty(rows.shape)
        change[:, 0] = 0
        np.subtract(rows[:, 1:], rows[:, :-1], out=change[:, 1:])
        return _signed(change > thresholds, change < -thresholds)

    return _by_blocks(encode, X, threshold)


def window_deviation(rows: np.ndarray, window: int) -> np.ndarray:
    """Each sample less the mean of up to ``window`` samples before it; 0 for the first."""
    shifted = rows - rows[:, :1]
    kernel = np.r_[window, np.full(window, -1.0)]
    # All rows are filtered as one; the first samples of each, which that mixes up, are then redone.
    deviation = np.convolve(shifted.ravel(), kernel)[: rows.size].reshape(rows.shape)
    deviation /= window
    head = shifted[:, :window]
    deviation[:, :window] = head - (head.cumsum(axis=1) - head) / np.arange(head.shape[1]).clip(
        min=1
    )
    return deviation


def moving_window(X: ArrayLike, threshold: ArrayLike, window: int = 5) -> np.ndarray:
    """±1 where a sample lies a threshold or more from the mean of ``window`` samples before it."""

    def encode(rows: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        deviation = window_deviation(rows, window)
        return _signed(deviation >= thresholds, deviation <= -thresholds)

    return _by_blocks(encode, X, threshold)


def step_forward(X: ArrayLike, threshold: ArrayLike) -> np.ndarray:
    """±1 where the signal lies a threshold or more from a baseline, which then takes that step.

    The baseline starts at the first sample.
    """
    n_times = np.shape(X)[-1]
    n_pieces = 1 if n_times < 4 * _PIECE else n_times // _PIECE
    return _by_blocks(_step_forward_rows, X, threshold, lanes=max(8, _LANES // n_pieces))


def _step_forward_rows(rows: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    n_rows, n_times = rows.shape
    if n_times < 4 * _PIECE:
        return _follow(rows, np.zeros(n_rows), rows[:, 0], thresholds[:, 0])[0]
    levels = np.zeros((n_rows, -(-n_times // _PIECE) * _PIECE))
    np.subtract(rows, rows[:, :1], out=levels[:, :n_times])
    levels /= thresholds
    return _follow_pieces(levels.reshape(n_rows, -1, _PIECE)).reshape(n_rows, -1)[:, :n_times]


def _follow(
    rows: np.ndarray, start: np.ndarray, origin: ArrayLike = 0.0, step: ArrayLike = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Follow each row with a baseline that begins ``start`` steps above ``origin``.

    Returns the steps taken and the last baselines, also in steps.
    """
    baseline = start.copy()
    steps = np.empty(rows.shape, dtype=np.int8)
    up, down = np.ones_like(baseline), -np.ones_like(baseline)
    origin = np.array(origin)
    for first in range(0, rows.shape[1], _SPAN):
        # Gathering the span before it is transposed avoids cache misses between far-apart rows.
        span = rows[:, first : first + _SPAN].copy().T.copy()
        span -= origin
        span /= step
        for gap in span:
            gap -= baseline
            np.trunc(gap, out=gap)
            np.minimum(gap, up, out=gap)
            np.maximum(gap, down, out=gap)
            baseline += gap
        steps[:, first : first + _SPAN] = span.astype(np.int8).T
    return steps, baseline


def _follow_pieces(levels: np.ndarray) -> np.ndarray:
    """Follow all pieces (n_rows, n_pieces, length) side by side, with the result of one pass.

    Each piece starts from a guessed baseline, and is redone if the piece before it ends elsewhere.
    A baseline soon forgets its start, so two rounds are usual. Where it never catches up with the
    signal, later rounds redo only the first wrong piece of each row, which keeps the time linear.
    """
    starts = np.rint(levels[:, :, 0])
    ends = np.empty_like(starts)
    steps = np.empty(levels.shape, dtype=np.int8)
    todo = np.ones(starts.shape, dtype=bool)
    rounds = 0
    while todo.any():
        steps[todo], ends[todo] = _follow(levels[todo], starts[todo])
        todo[:, 0] = False
        todo[:, 1:] = starts[:, 1:] != ends[:, :-1]
        if (rounds := rounds + 1) > 4:
            todo &= todo.cumsum(axis=1) == 1
        starts[todo] = np.roll(ends, 1, axis=1)[todo]
    return steps


def bsa_filter(window: int) -> np.ndarray:
    """The shape that one BSA spike stands for: a Hann window of ``window`` samples with sum 1."""
    taps = np.hanning(window + 2)[1:-1]
    return taps / taps.sum()


def bsa(X: ArrayLike, threshold: ArrayLike, window: int = 7, margin: float = 0.5) -> np.ndarray:
    """Ben's spiker algorithm (Schrauwen and Van Campenhout 2003), for both signs.

    With h = threshold × `bsa_filter`, and r what is left of the next ``window`` samples of the
    signal less its mean, the spike is s = ±1 if Σ|r − s·h| < Σ|r| − margin·Σh. Then s·h is taken
    from r.
    """
    return _by_blocks(partial(_bsa_rows, bsa_filter(window), margin), X, threshold, lanes=_LANES)


def _bsa_rows(
    taps: np.ndarray, margin: float, rows: np.ndarray, thresholds: np.ndarray
) -> np.ndarray:
    n_rows, n_times = rows.shape
    # Single precision halves the time, and is ample once offsets and units are gone.
    rest = np.zeros((n_times + len(taps), n_rows), dtype=np.float32)
    for block in row_blocks(n_rows, n_times, least=16):
        centred = rows[block] - rows[block].mean(axis=1, keepdims=True)
        rest[:n_times, block] = (centred / thresholds[block]).astype(np.float32).T
    upper = np.repeat(taps.astype(np.float32)[:, None], n_rows, axis=1)
    lower, zeros, work = -upper, np.zeros_like(upper), np.empty_like(upper)
    ones = np.ones(len(taps), dtype=np.float32)
    # |r| - |r - h| = 2·clip(r, 0, h) - h, so the test asks how much of the filter r covers.
    # A sum of whole taps can equal the bar exactly; rounding must not decide that tie.
    needed = (1 + margin) / 2 + 1e-6
    spikes = np.empty((n_times, n_rows), dtype=np.int8)
    for time in range(n_times):
        ahead = rest[time : time + len(taps)]
        np.maximum(np.minimum(ahead, upper, out=work), lower, out=work)
        net = ones @ work
        rising = ones @ np.maximum(work, zeros, out=work)
        spikes[time] = _signed(rising > needed, rising - net > needed)
        ahead -= np.multiply(upper, spikes[time].astype(np.float32), out=work)
    return np.concatenate(
        [part.copy().T for part in np.array_split(spikes, 1 + n_rows // 64, axis=1)]
    )


def split_signs(spikes: ArrayLike) -> np.ndarray:
    """Signed spikes (n_trials, n, n_times) as bool (n_trials, 2n, n_times): rises, then falls."""
    signed = np.asarray(spikes)
    return np.concatenate([signed > 0, signed < 0], axis=-2)
