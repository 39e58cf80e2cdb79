"""Events from a channel or column that holds a code for every sample."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..trials import event_name
from .timeline import Annotation, Role

_SETTLING = 0.005  # s in which the lines of a port take their new values
_HELD = 0.5  # s; codes that last longer are labels, and not pulses
_BUTTON = 128  # the least bit that is taken for a button on a channel that never rests
_NOTHING = {"", "nan", "n/a", "na"}


def _runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first sample, length and value of each stretch of equal values."""
    starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    return starts, np.diff(starts, append=len(values)), values[starts]


def _idle_role(lengths: np.ndarray, sfreq: float) -> Role:
    """Between held labels, the resting value may well be a class, so it is counted."""
    return Role.ASIDE if len(lengths) and np.median(lengths) > _HELD * sfreq else Role.IDLE


def label_events(column: np.ndarray, sfreq: float) -> list[Annotation]:
    """The events of values that software wrote: one wherever the value changes to any but 0."""
    if column.dtype.kind != "O" and np.array_equal(column, np.rint(column)):
        column = _without_ramps(column.astype(np.int64), sfreq)
    codes, values = pd.factorize(column)
    # An empty cell has the code -1, and "1" is the same as "1.0".
    names, merged = np.unique([*map(event_name, values), ""], return_inverse=True)
    starts, lengths, levels = _runs(merged[codes])
    marked = np.array([name.lower() not in _NOTHING for name in names])[levels]
    starts, lengths, held = starts[marked], lengths[marked], names[levels[marked]]
    idle = _idle_role(lengths[held != "0"], sfreq)
    return [
        Annotation(start / sfreq, length / sfreq, name, idle if name == "0" else Role.EVENT)
        for start, length, name in zip(
            starts.tolist(), lengths.tolist(), held.tolist(), strict=True
        )
    ]


def _without_ramps(codes: np.ndarray, sfreq: float) -> np.ndarray:
    """The column may be a copy of a port. Only a code that is held can be ramped to or from."""
    _, lengths, levels = _runs(codes)
    transit = _in_transit(lengths, levels, 0, sfreq)
    settled = np.flatnonzero(~transit)
    before = (~transit).cumsum() - 1  # for each stretch, the last of those that had settled
    held = np.r_[(lengths[settled] > _settling(sfreq)) & (levels[settled] != 0), False]
    ramps = transit & (held[before] | held[before + 1])
    return np.repeat(np.where(ramps, levels[settled[before]], levels), lengths)


def _settling(sfreq: float) -> int:
    return max(1, round(_SETTLING * sfreq))


def trigger_events(codes: np.ndarray, sfreq: float) -> list[Annotation]:
    """The events of whole numbers that a hardware port delivered.

    An event starts where a line leaves its resting state, once all lines have settled. It is
    named by the port's value, as in `mne.find_events`, and its alias is that value less the lines
    that were already up.
    """
    starts, lengths, levels = _runs(codes)
    idle = _resting_level(lengths, levels, sfreq)
    if idle and levels[0] == 0:  # the port had not been set up yet
        levels[0] = idle
    settled = ~_in_transit(lengths, levels, idle, sfreq)
    starts, levels = starts[settled], levels[settled]
    changes = _runs(levels)[0]
    starts, levels = starts[changes], levels[changes]
    lengths = np.diff(starts, append=len(codes))
    lines = levels ^ idle
    padded = np.r_[0, 0, lines, 0]
    earlier, before, after = padded[:-3], padded[1:-2], padded[3:]
    rests = bool((lines[1:-1] == 0).any() or lines[0] == lines[-1] == 0)
    fell = (lines != 0) & (lines & ~before == 0)
    plain = set(lines[before == 0].tolist())
    stacked = (before != 0) & (lines & before == before) & ~np.isin(lines, list(plain))
    added = lines ^ before
    stacked &= (after == before) | (after == added)
    if not rests:
        fell &= (lines == earlier) & (added >= _BUTTON)
        stacked &= added >= _BUTTON
    released = fell & ((lines == earlier) | np.r_[False, stacked[:-1]])
    aliases = np.where(stacked, added, np.where(np.isin(lines, levels), levels, lines))
    idle_role = _idle_role(lengths[lines != 0], sfreq)
    return [
        Annotation(
            starts[i] / sfreq,
            lengths[i] / sfreq,
            str(levels[i]),
            Role.STEP_DOWN if fell[i] else Role.EVENT if lines[i] else idle_role,
            str(aliases[i]) if lines[i] else "",
        )
        for i in np.flatnonzero(~released)
    ]


def _resting_level(lengths: np.ndarray, levels: np.ndarray, sfreq: float) -> int:
    """0, unless the port's inputs are pulled up, or it returns to one value after every pulse."""
    used = levels != 0
    if not used[1:-1].all() or lengths[used].sum() < lengths[~used].sum():
        return 0
    lengths, levels = lengths[used], levels[used]
    always_up = int(np.bitwise_and.reduce(levels))
    distinct, index = np.unique(levels, return_inverse=True)
    longest = int(distinct[np.bincount(index, lengths).argmax()])
    pulses, rests = lengths[levels != longest], lengths[levels == longest]
    if not len(pulses):
        return longest if used.all() else 0
    if np.median(pulses) < min(2 * _HELD * sfreq, np.median(rests) / 2) and (
        len(rests) > 1 or len(pulses) == 1
    ):
        return longest
    return always_up if always_up > 255 and always_up in distinct else 0


def _in_transit(lengths: np.ndarray, levels: np.ndarray, idle: int, sfreq: float) -> np.ndarray:
    """Which stretches are brief, and lie between their neighbours by their bits or their size."""
    before, after = np.r_[levels[0], levels[:-1]], np.r_[levels[1:], levels[-1]]
    by_bits = (levels ^ before) & ~(after ^ before) == 0
    by_size = np.sign(levels - before) == np.sign(after - levels)
    brief = lengths <= _settling(sfreq)
    transit = brief & (levels != idle) & (by_bits | by_size)
    transit[[0, -1]] = False
    return transit
