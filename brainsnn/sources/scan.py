"""Try a dipole at every place of the head against patterns on the scalp."""

from __future__ import annotations

import numpy as np

from ..space import Cap
from ..statistics import unit_length

_FAINTEST = 0.02  # of the strongest dipole's gain: fainter ones would need a current beyond belief
_NULL = 1e-5  # of the greatest singular value


class Scanner:
    """The share of a pattern that each source explains, after whitening.

    Parameters
    ----------
    cap : Cap
    filters : ndarray, shape (n_lines, n_channels)
        A whitening of the channels.
    whitening : float
        How much of it to apply. All of it makes a beamformer, which magnifies the head's errors.

    Attributes
    ----------
    metric : ndarray, shape (n_lines, n_channels)
        Takes a pattern to where it is compared. What the reference picks up is left out.
    """

    def __init__(self, cap: Cap, filters: np.ndarray, whitening: float = 0.8) -> None:
        left, sizes, right = np.linalg.svd(filters, full_matrices=False)
        sizes = sizes / sizes[0]
        metric = left * np.where(sizes > _NULL, sizes, 0) ** whitening @ right
        shared = unit_length(metric @ cap.reference)
        self.cap, self.metric = cap, metric - np.outer(shared, shared @ metric)
        self._modes, eyes = cap.modes / np.abs(cap.modes).max(), cap.eye_patterns()
        self._eyes = eyes @ np.linalg.pinv(self.metric @ eyes, rtol=0.01)
        field = cap.head.lead_field(self.metric @ self._modes)
        gains, axes = np.linalg.eigh(field.swapaxes(1, 2) @ field)
        self._moments = axes / np.sqrt(gains.clip(0) + _FAINTEST**2 * gains.max() + 1e-30)[:, None]
        self._bases = np.ascontiguousarray((field @ self._moments).swapaxes(1, 2))

    def amplitudes(self, patterns: np.ndarray) -> np.ndarray:
        """Of patterns (n_channels, n) along three axes of each source, (n_sources, 3, n)."""
        white = (self.metric @ patterns).astype(np.float32)
        return (self._bases.reshape(-1, len(white)) @ white).reshape(len(self._bases), 3, -1)

    def powers(self, covariance: np.ndarray) -> np.ndarray:
        """What each source gets of a covariance between channels, (n_sources,)."""
        white = (self.metric @ covariance @ self.metric.T).astype(np.float32)
        bases = self._bases.reshape(-1, len(white))
        return np.vecdot(bases @ white, bases).reshape(-1, 3).sum(axis=1)

    def explained(self, pattern: np.ndarray) -> np.ndarray:
        """The share of one pattern that a dipole at each source explains, (n_sources,)."""
        amplitudes = self._bases.reshape(-1, len(pattern)) @ unit_length(
            self.metric @ pattern
        ).astype("f")
        return np.square(amplitudes).reshape(-1, 3) @ np.ones(3, "f")

    def dipole(self, source: int, pattern: np.ndarray) -> np.ndarray:
        """The pattern (n_channels,) of the dipole at a source that comes closest to another."""
        field = self.cap.head.lead_field(self._modes, [source])[0]
        return field @ (self._moments[source] @ (self._bases[source] @ (self.metric @ pattern)))

    def eyes(self, pattern: np.ndarray) -> tuple[np.ndarray, float]:
        """The pattern of the eyes that comes closest to another, and the share that it explains."""
        white = self.metric @ pattern
        mixture = self._eyes @ white
        return mixture, float(np.square(self.metric @ mixture).sum() / (white @ white or 1))
