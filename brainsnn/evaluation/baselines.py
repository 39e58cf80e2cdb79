"""Standard methods without spikes. Like the decoder, each aligns people without labels."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.signal import butter, sosfiltfilt
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ..encoding.whitening import inverse_root
from ..scoring import as_ids, by_id

RHYTHMS = (8.0, 30.0)  # Hz
SLOWEST_EEG = 64.0  # samples a second
_SLOW_EDGE = 4.0  # Hz
_SLOW_BINS = 12
_PENALTIES = np.logspace(-1, 3, 9)


def band_pass(X: np.ndarray, sfreq: float, band: Sequence[float] = RHYTHMS) -> np.ndarray:
    """Each trial alone through a zero-phase Butterworth filter of order 4."""
    return sosfiltfilt(butter(4, band, "band", fs=sfreq, output="sos"), X)


def probabilities(model: BaseEstimator, X: Any) -> np.ndarray | None:
    """A classifier's probabilities, or numbers from 0 to 1 that rank like its decision values."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    if not hasattr(model, "decision_function"):
        return None
    values = model.decision_function(X)
    return softmax(np.column_stack([-values, values]) if values.ndim == 1 else values, axis=1)


def shrunk_covariances(X: np.ndarray) -> np.ndarray:
    """scikit-learn's ``oas`` of signals (..., n_channels, n_times), all at once.

    Trial by trial, its checks of the input take far longer than the sums.
    """
    n_channels, n_times = X.shape[-2:]
    centred = X - X.mean(axis=-1, keepdims=True)
    C = centred @ centred.swapaxes(-1, -2) / n_times
    square = np.mean(C**2, axis=(-2, -1), keepdims=True)
    size = np.einsum("...ii->...", C)[..., None, None] / n_channels
    spread = (n_times + 1) * (square - size**2 / n_channels)
    shrinkage = (square + size**2) / np.maximum(spread, square + size**2).clip(min=1e-300)
    return (1 - shrinkage) * C + shrinkage * size * np.eye(n_channels)


def whitening_of(signals: np.ndarray, ridge: float) -> np.ndarray:
    """The matrix that decorrelates the channels of these trials."""
    joined = np.concatenate(signals, axis=1)
    return inverse_root(joined @ joined.T / joined.shape[1], ridge)


class AlignedBaseline(BaseEstimator):
    """A final estimator on features whose reference is each person's own trials."""

    def _align(self, X: np.ndarray) -> np.ndarray:
        """Take these trials as the reference, and return their features."""
        raise NotImplementedError

    def _features(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _final(self, y: np.ndarray) -> Any:
        raise NotImplementedError

    def fit(self, X: np.ndarray, y: Any, subjects: Any = None) -> Self:
        """Learn from (n_trials, n_channels, n_times). After several people, call `adapt`."""
        groups = list(by_id(as_ids(subjects, len(X))).values())
        features = np.concatenate([self._align(X[own]) for own in groups])
        self.final_ = self._final(y).fit(features, np.asarray(y)[np.concatenate(groups)])
        self.classes_ = getattr(self.final_, "classes_", None)
        return self

    def adapt(self, X: np.ndarray) -> Self:
        """Align to the person of these trials."""
        self._align(X)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class or value of each trial."""
        return self.final_.predict(self._features(X))

    def predict_proba(self, X: np.ndarray) -> Any:
        """The weight of each class, (n_trials, n_classes). It is not calibrated."""
        return probabilities(self.final_, self._features(X))


class LinearBaseline(AlignedBaseline):
    """A linear model on tangent-space or slow-wave features, or on both with an equal say.

    Parameters
    ----------
    sfreq : float
    features : tuple of {"tangent", "slow"}
        "tangent": the 8–30 Hz covariance in pyRiemann's tangent space at the person's mean.
        "slow": the signal below 4 Hz, less its first 0.1 s, whitened, in 12 time bins. A signal
        sampled below 64 Hz is only whitened and binned.
    regress : bool
        Whether the targets are numbers.
    class_weight : "balanced", optional
    """

    def __init__(
        self,
        sfreq: float,
        features: Sequence[str] = ("slow",),
        regress: bool = False,
        class_weight: str | None = None,
    ) -> None:
        self.sfreq = sfreq
        self.features = features
        self.regress = regress
        self.class_weight = class_weight

    def _tangent(self, X: np.ndarray, align: bool) -> np.ndarray:
        from pyriemann.estimation import Covariances
        from pyriemann.tangentspace import TangentSpace

        covariances = Covariances(shrunk_covariances).transform(band_pass(X, self.sfreq))
        if align:
            self.space_ = TangentSpace().fit(covariances)
        return self.space_.transform(covariances)

    def _slow(self, X: np.ndarray, align: bool) -> np.ndarray:
        if self.sfreq >= SLOWEST_EEG:
            level = X[..., : round(0.1 * self.sfreq)].mean(axis=2, keepdims=True)
            X = sosfiltfilt(butter(4, _SLOW_EDGE, fs=self.sfreq, output="sos"), X - level)
        if align:
            self.whitening_ = whitening_of(X, 0.1)
        bins = np.array_split(X, min(_SLOW_BINS, X.shape[2]), axis=2)
        return np.hstack([part.mean(axis=2) @ self.whitening_ for part in bins])

    def _features(self, X: np.ndarray, align: bool = False) -> np.ndarray:
        kinds = {"tangent": self._tangent, "slow": self._slow}
        if not self.features or not set(self.features) <= set(kinds):
            raise ValueError(f"features must list 'tangent', 'slow' or both: {self.features!r}.")
        parts = [kinds[kind](X, align) for kind in self.features]
        if align:
            self.means_ = [part.mean(axis=0) for part in parts]
            self.sizes_ = [np.sqrt(part.var(axis=0).sum()) or 1 for part in parts]
        scaled = zip(parts, self.means_, self.sizes_, strict=True)
        return np.hstack([(part - mean) / size for part, mean, size in scaled])

    def _align(self, X: np.ndarray) -> np.ndarray:
        return self._features(X, align=True)

    def _final(self, y: np.ndarray) -> Any:
        if self.regress:
            return RidgeCV(np.logspace(-4, 3, 15))
        if "slow" in self.features:
            return RidgeClassifierCV(_PENALTIES, class_weight=self.class_weight)
        # This is C=10, a parameter that scikit-learn is renaming.
        scaled = FunctionTransformer(partial(np.multiply, np.sqrt(10)))
        return make_pipeline(scaled, LogisticRegression(class_weight=self.class_weight))


class _Spatial(AlignedBaseline):
    """Spatial filters that learn from the labels, on a band that is whitened for each person."""

    band: tuple[float, float]

    def __init__(self, sfreq: float) -> None:
        self.sfreq = sfreq

    def _align(self, X: np.ndarray) -> np.ndarray:
        filtered = band_pass(X, self.sfreq, self.band)
        self.whitening_ = whitening_of(filtered, 1e-3)
        return self.whitening_ @ filtered

    def _features(self, X: np.ndarray) -> np.ndarray:
        return self.whitening_ @ band_pass(X, self.sfreq, self.band)


class CSPBaseline(_Spatial):
    """For rhythms: six common spatial patterns of 8–30 Hz (MNE), and shrinkage LDA."""

    band = RHYTHMS

    def _final(self, y: np.ndarray) -> Any:
        from mne.decoding import CSP

        n_classes = len(np.unique(y))
        lda = LinearDiscriminantAnalysis("lsqr", "auto", priors=np.full(n_classes, 1 / n_classes))
        return make_pipeline(CSP(min(6, len(self.whitening_)), reg=0.05, log=True), lda)

    def fit(self, X: np.ndarray, y: Any, subjects: Any = None) -> Self:
        """Learn from (n_trials, n_channels, n_times). After several people, call `adapt`."""
        import mne

        with mne.use_log_level("error"):
            return super().fit(X, y, subjects)


class XdawnBaseline(_Spatial):
    """For evoked responses: xDAWN covariances of 1–30 Hz in tangent space (pyRiemann)."""

    band = (1.0, 30.0)

    def _final(self, y: np.ndarray) -> Any:
        from pyriemann.estimation import XdawnCovariances
        from pyriemann.tangentspace import TangentSpace

        n_filters = int(np.clip(len(self.whitening_) // len(np.unique(y)), 1, 4))
        return make_pipeline(
            XdawnCovariances(n_filters, estimator=shrunk_covariances, xdawn_estimator="oas"),
            TangentSpace(),
            LogisticRegression(class_weight="balanced"),
        )
