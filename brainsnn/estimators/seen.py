"""Recognise training trials without keeping them, so that no one is misled by a score on those."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np

from ..scoring import Footprint
from ..state import Saved
from ..trials import Trials


@dataclass(frozen=True, eq=False)
class Seen(Saved):
    """The trials that a model has learned.

    Attributes
    ----------
    footprint : Footprint
    bloom : ndarray of uint8, or None
        All that a file of format 1 holds of its trials: a Bloom filter of their rises and falls.
    """

    tag = "seen"

    footprint: Footprint = field(default_factory=Footprint)
    bloom: np.ndarray | None = None

    @property
    def n_trials(self) -> int:
        """0 only before any trial."""
        return len(self.footprint.marks) // 2 + (self.bloom is not None)

    def add(self, trials: Trials) -> Seen:
        """With these trials."""
        return replace(self, footprint=self.footprint.add(trials))

    def contains(self, X: np.ndarray) -> np.ndarray:
        """Whether each trial (n_channels, n_times) shares samples with one that was added."""
        found = self.footprint.overlaps(X)
        if self.bloom is None:
            return found
        shapes = (np.packbits(trial[:, 1:] > trial[:, :-1]).tobytes() for trial in X)
        digests = b"".join(hashlib.sha256(shape).digest()[:16] for shape in shapes)
        bits = np.unpackbits(self.bloom)
        return found | bits[np.frombuffer(digests, "<u4").reshape(len(X), 4) % len(bits)].all(1)
