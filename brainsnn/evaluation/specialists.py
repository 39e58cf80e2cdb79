"""Standard methods for one kind of experiment each: several rhythms, flicker, and codes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.fft import rfft, rfftfreq
from scipy.ndimage import median_filter
from scipy.signal import find_peaks
from scipy.signal.windows import tukey
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from .baselines import AlignedBaseline, band_pass, whitening_of

RHYTHM_BANDS = ((1, 4), (4, 8), (8, 13), (13, 20), (20, 30), (30, 45))  # Hz
_LINE_RANGE = (5.0, 45.0)  # Hz: above drift, and below mains
_LINE_HEIGHT = 4.0  # standard errors above the spectrum beside it
_LINE_WIDTH = 0.8  # Hz
_MOST_LINES = 12


def _spectra(X: np.ndarray, sfreq: float) -> tuple[np.ndarray, np.ndarray]:
    centred = X - X.mean(axis=2, keepdims=True)
    return rfftfreq(X.shape[2], 1 / sfreq), rfft(centred * tukey(X.shape[2], 0.2))


def spectral_lines(X: np.ndarray, sfreq: float) -> np.ndarray:
    """The frequencies in Hz of narrow peaks, such as flicker gives; the clearest first."""
    frequencies, spectra = _spectra(X[:: 1 + len(X) // 400], sfreq)
    power = np.abs(spectra) ** 2
    power /= power.mean(axis=(0, 2), keepdims=True).clip(min=1e-300)
    power = np.log(power.mean(axis=1).clip(min=1e-300))
    # The median of a few bins follows a natural rhythm, which is broader than a line.
    excess = power - median_filter(power, (1, 7), mode="nearest")
    height = excess.mean(axis=0) / (excess.std(axis=0).clip(min=1e-9) / np.sqrt(len(excess)))
    peaks = find_peaks(height, _LINE_HEIGHT, distance=2)[0]
    peaks = peaks[np.argsort(-height[peaks])]
    found = frequencies[peaks]
    return found[(_LINE_RANGE[0] <= found) & (found <= _LINE_RANGE[1])]


class FilterBankBaseline(AlignedBaseline):
    """Logistic regression on each band's covariance, in pyRiemann's tangent space at the person.

    Parameters
    ----------
    sfreq : float
    bands : list of (float, float), optional
        In Hz. With None, they are narrow bands at the lines in each class's training trials, which
        suits flicker at rates that need not be known.
    """

    def __init__(
        self, sfreq: float, bands: Sequence[tuple[float, float]] | None = RHYTHM_BANDS
    ) -> None:
        self.sfreq = sfreq
        self.bands = bands

    def fit(self, X: np.ndarray, y: Any, subjects: Any = None) -> Self:
        """Learn from (n_trials, n_channels, n_times). After several people, call `adapt`."""
        self.bands_ = self.bands or self._around_lines(X, np.asarray(y))
        return super().fit(X, y, subjects)

    def _around_lines(self, X: np.ndarray, y: np.ndarray) -> list[tuple[float, float]]:
        classes = np.unique(y)
        most = max(_MOST_LINES // len(classes), 1)
        lines = [spectral_lines(X[y == label], self.sfreq)[:most] for label in classes]
        rates = np.unique(np.concatenate(lines))
        # A second harmonic is often too weak to stand out, and still helps.
        rates = np.union1d(rates, 2 * rates[2 * rates <= _LINE_RANGE[1]])
        half = max(_LINE_WIDTH, 1.1 * self.sfreq / X.shape[2]) / 2
        return [(rate - half, rate + half) for rate in rates] or list(RHYTHM_BANDS)

    def _covariances(self, X: np.ndarray) -> list[np.ndarray]:
        frequencies, spectra = _spectra(X, self.sfreq)
        covariances, identity = [], np.eye(X.shape[1])
        for low, high in self.bands_:
            if (own := (low <= frequencies) & (frequencies < high)).any():
                part = np.ascontiguousarray(spectra[..., own]).view(spectra.real.dtype)
                C = part @ part.swapaxes(1, 2)
                ridge = 0.01 * np.einsum("tii->t", C).clip(min=1e-150) / len(identity)
                covariances.append(C + ridge[:, None, None] * identity)
        return covariances

    def _align(self, X: np.ndarray) -> np.ndarray:
        from pyriemann.tangentspace import TangentSpace

        metric, covariances = {"mean": "logeuclid", "map": "riemann"}, self._covariances(X)
        self.spaces_ = [TangentSpace(metric).fit(C) for C in covariances]
        return self._mapped(covariances)

    def _mapped(self, covariances: list[np.ndarray]) -> np.ndarray:
        pairs = zip(self.spaces_, covariances, strict=True)
        return np.hstack([space.transform(C) for space, C in pairs])

    def _features(self, X: np.ndarray) -> np.ndarray:
        return self._mapped(self._covariances(X))

    def _final(self, y: np.ndarray) -> Any:
        return LogisticRegression(max_iter=300, class_weight="balanced")


class TemplateBaseline(ClassifierMixin, BaseEstimator):
    """For codes and other long evoked waves: correlation with each class's mean, in 2–60 Hz.

    The signals first pass the spatial filter that best brings out those means.
    """

    def __init__(self, sfreq: float) -> None:
        self.sfreq = sfreq

    def _filtered(self, X: np.ndarray) -> np.ndarray:
        return band_pass(X, self.sfreq, (2.0, min(60.0, 0.45 * self.sfreq)))

    def fit(self, X: np.ndarray, y: Any) -> Self:
        """Learn from (n_trials, n_channels, n_times)."""
        X, self.classes_ = self._filtered(X), np.unique(y)
        means = np.array([X[np.asarray(y) == label].mean(axis=0) for label in self.classes_])
        whitening = whitening_of(X, 1e-6)
        joined = whitening @ np.concatenate(means, axis=1)
        self.filter_ = np.linalg.eigh(joined @ joined.T)[1][:, -1] @ whitening
        templates = self.filter_ @ means
        self.templates_ = templates / np.linalg.norm(templates, axis=1, keepdims=True)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """The weight of each class, (n_trials, n_classes). It is not calibrated."""
        return softmax(self.filter_ @ self._filtered(X) @ self.templates_.T, axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class of each trial."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
