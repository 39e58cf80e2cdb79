"""Recognise training trials without keeping them, so that no one is misled by a score on those."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field

import numpy as np

_BITS = 2**18


@dataclass(frozen=True, eq=False)
class Seen:
    """A Bloom filter of fixed size. It misses no trial, and seldom takes a new one for old."""

    bits: np.ndarray = field(default_factory=lambda: np.zeros(_BITS // 8, np.uint8))

    def add(self, X: np.ndarray) -> Seen:
        """With these trials, (n_trials, n_channels, n_times)."""
        bits = np.unpackbits(self.bits)
        bits[_places(X)] = 1
        return Seen(np.packbits(bits))

    def contains(self, X: np.ndarray) -> np.ndarray:
        """Whether each trial was added, in whatever unit."""
        return np.unpackbits(self.bits)[_places(X)].all(axis=1)


def _places(X: np.ndarray) -> np.ndarray:
    shapes = (np.packbits(trial[:, 1:] > trial[:, :-1]).tobytes() for trial in X)
    digests = b"".join(hashlib.sha256(shape).digest()[:16] for shape in shapes)
    return np.frombuffer(digests, "<u4").reshape(len(X), 4) % _BITS
