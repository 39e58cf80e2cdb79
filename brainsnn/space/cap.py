"""A cap on a head: what its channels see of the brain, and of another cap's channels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from ..state import Saved
from .head import Head, template_head

_SAME_PLACE = 0.5  # mm
_FAINTEST_EYES = 0.02  # of what an electrode right beside an eye sees
# Variances, in units of that of the brain's own activity at an electrode.
_AT_ONE_ELECTRODE, _AT_THE_REFERENCE = 0.01, 3.0


@dataclass(frozen=True, eq=False)
class Cap(Saved):
    """Channels as mixtures of the potentials at points of the scalp.

    Attributes
    ----------
    positions : ndarray, shape (n_electrodes, 3)
    weights : ndarray, shape (n_channels, n_electrodes)
        As in `Derivation`: the rows that sum to 1 share a reference whose place is unknown.
    own_head : Head or None
        None for the template.
    """

    tag = "cap"

    positions: np.ndarray
    weights: np.ndarray
    own_head: Head | None = None

    @property
    def head(self) -> Head:
        """The head below it."""
        return self.own_head or template_head()

    @cached_property
    def _patterns(self) -> tuple[np.ndarray, np.ndarray]:
        modes, eyes = self.head.at(self.positions)
        return self.weights @ modes, self.weights @ eyes

    @property
    def modes(self) -> np.ndarray:
        """The head's patterns in each channel, (n_channels, n_modes)."""
        return self._patterns[0]

    @property
    def eyes(self) -> np.ndarray:
        """The eyes' patterns in each channel, (n_channels, 3)."""
        return self._patterns[1]

    def eye_patterns(self) -> np.ndarray:
        """Those mixtures of the eyes' patterns that this cap tells from its reference."""
        shared = self.reference / (np.linalg.norm(self.reference) or 1)
        _, sizes, axes = np.linalg.svd(self.eyes - np.outer(shared, shared @ self.eyes), False)
        return self.eyes @ axes[sizes > _FAINTEST_EYES].T

    @property
    def reference(self) -> np.ndarray:
        """The pattern of whatever the unknown reference picks up, (n_channels,)."""
        return self.weights.sum(axis=1).round(9)

    def seen_by(self, other: Cap) -> tuple[np.ndarray, np.ndarray]:
        """Another cap's channels as a mixture of ours, if dipoles are active all over the brain.

        A cap made of our own electrodes is taken to share our reference, and any other not to.

        Returns
        -------
        mixing : ndarray, shape (n_other_channels, n_channels)
        error : ndarray, shape (n_other_channels, n_other_channels)
            The covariance of what that leaves out, as a share of a channel's variance.
        """
        same = cdist(*[np.vstack([self.positions, other.positions])] * 2) < _SAME_PLACE
        n, n_electrodes = self.weights.shape
        weights = np.zeros((n + len(other.weights), len(same)))
        weights[:n, :n_electrodes], weights[n:, n_electrodes:] = self.weights, other.weights
        modes = np.vstack([self.modes, other.weights @ self.head.at(other.positions)[0]])
        brain = modes @ modes.T / np.square(self.head.modes).sum(axis=1).mean()
        prior = brain + _AT_ONE_ELECTRODE * weights @ same @ weights.T
        references = np.zeros((len(weights), 2))
        shared = same[n_electrodes:, :n_electrodes].any(axis=1).all()
        references[:n, 0], references[n:, int(not shared)] = self.reference, other.reference
        prior += _AT_THE_REFERENCE * references @ references.T
        mixing = prior[n:, :n] @ np.linalg.pinv(prior[:n, :n], 1e-10, hermitian=True)
        return mixing, (prior[n:, n:] - mixing @ prior[:n, n:]) / brain.diagonal()[:n].mean()
