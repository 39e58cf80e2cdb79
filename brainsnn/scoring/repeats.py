"""Find copies of trials, and stretches of signal that two windows share, in any unit."""

from __future__ import annotations

import hashlib

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft
from scipy.spatial import KDTree

from ..statistics import unit_length

_LEAST_VALUES = 8  # different ones; simpler trials are alike by chance
_LEAST_SIZE = 64  # numbers in a trial; smaller ones count as copies only if they are equal
_COPY_DISTANCE = 0.1  # between spectra of length 1, which is a correlation of 0.995
_SKETCH = 12
_CHUNK = 2**18  # samples of one channel in one step, which bounds memory


def some_channels(X: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the channels, evenly spread, as float64."""
    picks = np.unique(((np.arange(most) + 0.5) * X.shape[1] / most).astype(int))
    return X[:, picks].astype(float, copy=False)


def originals(X: np.ndarray) -> np.ndarray:
    """For each trial, the first trial that it is a copy of; itself if there is none.

    A copy may have another gain and offset in each channel, and may have been rounded anew, as
    by saving in another format. ``X`` is (n_trials, n_channels, n_times).
    """
    first = np.arange(len(X))
    if len(X) < 2 or X[0].size < _LEAST_VALUES:
        return first
    signals = some_channels(X, 8)
    rows = signals.reshape(len(X), -1)
    varied = first[_n_values(rows[:, :: -(-rows.shape[1] // 256)]) >= _LEAST_VALUES]
    if len(varied) < 2:
        return first
    if rows.shape[1] < _LEAST_SIZE or X.shape[2] < 16:
        whole = X[varied].reshape(len(varied), -1)
        _, index, inverse = np.unique(whole, axis=0, return_index=True, return_inverse=True)
        first[varied] = varied[index[inverse.ravel()]]
        return first
    spectra = _flattened_spectra(signals[varied])
    directions = np.random.default_rng(0).normal(size=(spectra.shape[1], _SKETCH))
    sketches = spectra @ directions / np.sqrt(_SKETCH)
    tree, reach = KDTree(sketches), 2 * _COPY_DISTANCE
    for at in np.flatnonzero(tree.query(sketches, [2], distance_upper_bound=reach)[0] < np.inf):
        if first[varied[at]] == varied[at]:
            near = np.array(tree.query_ball_point(sketches[at], reach))
            near = near[(near > at) & (first[varied[near]] == varied[near])]
            same = np.linalg.norm(spectra[near] - spectra[at], axis=1) < _COPY_DISTANCE
            first[varied[near[same]]] = varied[at]
    return first


def _n_values(rows: np.ndarray) -> np.ndarray:
    return 1 + np.count_nonzero(np.diff(np.sort(rows)), axis=1)


def _flattened_spectra(signals: np.ndarray) -> np.ndarray:
    """Spectra without their peaks, since mains hum or a strong response makes trials look alike."""
    steps = unit_length(np.diff(signals))
    spectra = rfft(steps * np.hanning(steps.shape[2] + 2)[1:-1])
    power = np.mean(spectra.real**2 + spectra.imag**2, axis=0)
    level = np.maximum(power, np.quantile(power, 0.8, axis=1, keepdims=True))
    spectra /= np.sqrt(np.where(level > 0, level, 1))
    return unit_length(unit_length(spectra.view(float)).reshape(len(signals), -1))


def _fingerprints(X: np.ndarray, span: int) -> np.ndarray:
    """Three numbers for the ``span`` steps after each sample, (n_trials, n_times - span, 3).

    No gain or offset of a channel changes them.
    """
    steps = np.diff(some_channels(X, 3))
    weights = np.random.default_rng(0).normal(size=(steps.shape[1], span, 3))
    prints = np.zeros((len(X), X.shape[2] - span, 3))
    for channel, own in enumerate(weights):
        windows = np.ascontiguousarray(sliding_window_view(steps[:, channel], span, axis=1))
        sizes = np.sqrt(np.einsum("tps,tps->tp", windows, windows))[..., None]
        prints += windows @ own / np.where(sizes > 0, sizes, np.inf)
    return prints


def marks_of(X: np.ndarray) -> np.ndarray:
    """The fingerprint of each short piece of signal, (n, 3); NaN if too plain to recognise."""
    span = X.shape[2] - 1
    steps = unit_length(np.diff(some_channels(X, 3))).reshape(len(X), -1)
    plain = _n_values(steps.round(9)) < min(span, 6)
    return np.where(plain[:, None], np.nan, _fingerprints(X, span)[:, 0])


def whole_marks(X: np.ndarray) -> np.ndarray:
    """A fingerprint of each whole trial, (n, 3), for those whose ends cannot be recognised.

    No gain changes it, unless the trial is so plain that only its exact values tell it apart.
    """
    steps = unit_length(np.diff(X.astype(float, copy=False)).reshape(len(X), -1))
    marks = steps @ np.random.default_rng(0).normal(size=(steps.shape[1], 3))
    for trial in np.flatnonzero(_n_values(steps.round(9)) < 6):
        digest = hashlib.sha256(X[trial].astype(np.float32).tobytes()).digest()
        marks[trial] = np.frombuffer(digest[:12], "<u4")
    return marks


def find_marks(marks: np.ndarray, X: np.ndarray, span: int, tolerance: float) -> np.ndarray:
    """Where pieces of ``span`` steps occur in trials: rows of trial, sample and number of mark."""
    found = [np.empty((0, 3), int)]
    known = np.flatnonzero(np.isfinite(marks[:, 0]))
    if not len(known) or X.shape[2] <= span:
        return found[0]
    tree, size = KDTree(marks[known]), max(1, _CHUNK // X.shape[2])
    for start in range(0, len(X), size):
        prints = _fingerprints(X[start : start + size], span)
        nearest = tree.query(prints, distance_upper_bound=tolerance)[1]
        trial, sample = np.nonzero(nearest < len(known))
        found.append(np.column_stack([start + trial, sample, known[nearest[trial, sample]]]))
    return np.concatenate(found)
