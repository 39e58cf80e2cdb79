"""The few patterns in which a class differs from the others, each with its source."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..fitted import FittedClassifier
from ..sources import Locator, Source
from ..statistics import unit_length
from .dictionary import BROAD

_MOST_WAVES, _MOST_RHYTHMS, _MOST_UNDER = 4, 10, 14
_SPLIT = 2  # of the strongest patterns, which may each have two sources
_ALIKE = 0.6  # the cosine between two patterns
_BALANCED = 0.4  # of the greater eigenvalue: coupling raises one pattern as it lowers another
_CLEARER = 0.2


@dataclass(frozen=True, eq=False)
class Rhythm:
    """A source whose power differs in some bands; or two, whose coupling does."""

    bands: range
    source: Source
    partner: Source | None = None

    def response(self, weights: np.ndarray) -> np.ndarray:
        """How much it drives neurons with these weights, (n_neurons, n_lines)."""
        return (weights @ self.source.pattern) * (weights @ (self.partner or self.source).pattern)


class Components:
    """Finds them in one classifier's lines. ``noise`` is the variance of power in each band."""

    def __init__(self, source: FittedClassifier, noise: np.ndarray) -> None:
        cube, filters = source.model.cube, source.filters
        both = [None, None] if filters is None else filters[[0, min(1, len(filters) - 1)]]
        anatomical = cube.layout_.sites.anatomical
        self._waves, self._rhythms = (Locator(cube.inputs_, own, anatomical) for own in both)
        n_bands, self._precisions = len(noise), 1 / (noise + 0.01 * noise.mean() + 1e-30)
        self._under: dict[int, Rhythm] = {}
        # The lines of the rhythms differ only in their scale, so all are brought to the first's.
        self._scales = np.ones((n_bands, len(cube.inputs_.places)))
        if filters is not None and n_bands > 1:
            sizes = np.linalg.norm(filters[1:], axis=2).clip(min=1e-300)
            self._scales[1:] = unit_length(sizes[0] / sizes) * np.sqrt(sizes.shape[1])

    def waves(self, difference: np.ndarray) -> list[Source]:
        """From a difference of mean waveforms, (n_lines, n_bins)."""
        patterns = np.linalg.svd(difference, full_matrices=False)[0].T[:_MOST_WAVES]
        leading = [own for pattern in patterns[:_SPLIT] for own in self._waves.sources(pattern)]
        return [*leading, *map(self._waves.source, patterns[_SPLIT:])]

    def rhythms(self, difference: np.ndarray) -> list[Rhythm]:
        """From a difference of coincidences, (n_bands, n_lines, n_lines)."""
        scaled = difference * self._scales[:, None] * self._scales[:, :, None]
        n_bands = len(difference)
        leading: list[tuple] = []
        spans = [range(a, a + n) for n in (1, 3) for a in range(1, n_bands - n + 1)]
        for bands in [*spans, range(1)]:
            weights = self._precisions[bands]
            joint = np.tensordot(weights / np.sqrt(weights.sum()), scaled[bands], 1)
            values, vectors = np.linalg.eigh(joint)
            ends = vectors[:, [0, -1]].T * np.sqrt(np.abs(values[[0, -1]]))[:, None]
            sizes = np.abs(values[[0, -1]]) * (1 if bands.start else BROAD)
            leading += [(sizes[0], bands, *ends), (sizes[1], bands, *ends[::-1])]
        found: list[Rhythm] = []
        taken: list[tuple[range, np.ndarray]] = []
        for _, bands, pattern, opposite in sorted(leading, key=lambda each: -each[0]):
            direction = unit_length(pattern)
            if all(abs(p @ direction) < _ALIKE for own, p in taken if _touch(own, bands)):
                taken.append((bands, direction))
                found += self._explained(bands, pattern, opposite, len(taken) <= _SPLIT)
            if len(taken) == _MOST_RHYTHMS:
                break
        return found

    def under(self, weights: np.ndarray, difference: np.ndarray) -> list[Rhythm]:
        """The sources under the columns that differ most, from their input weights and rates.

        People's patterns differ, so their mean coincidences may miss what those columns hear.
        """
        n_bands = len(self._precisions)
        by_band = difference.reshape(len(weights), n_bands, -1).mean(axis=2)
        sizes = np.square(by_band) @ self._precisions
        found: list[Rhythm] = []
        while len(found) < _MOST_UNDER and sizes.max() > 0:
            if (column := int(sizes.argmax())) not in self._under:
                self._under[column] = Rhythm(range(n_bands), self._rhythms.under(weights[column]))
            found.append(self._under[column])
            sizes[column] = sizes[np.abs(weights @ weights[column]) > _ALIKE] = 0
        return found

    def _explained(
        self, bands: range, pattern: np.ndarray, opposite: np.ndarray, split: bool
    ) -> list[Rhythm]:
        """Coupling of a and b shows as more power in a + b, and less in a − b."""
        locator = self._rhythms if bands.start else self._waves
        whole = locator.source(pattern)
        if opposite @ opposite > _BALANCED * (pattern @ pattern):
            a, b = (locator.source(pattern + sign * opposite) for sign in (1, -1))
            gain = _clarity([a, b]) - _CLEARER
            if a.apart_from(b) and gain > _clarity([whole, locator.source(opposite)]):
                return [Rhythm(bands, *sorted([a, b], key=lambda source: source.centre))]
        return [Rhythm(bands, own) for own in (locator.sources(pattern) if split else [whole])]


def _touch(a: range, b: range) -> bool:
    """The broad band, the first, holds the others."""
    return not (a.start and b.start) or (a.start <= b.stop and b.start <= a.stop)


def _clarity(sources: list[Source]) -> float:
    """How well each is one source, and how few lines it takes up."""
    return float(np.mean([own.explained + np.sum(own.pattern**4) for own in sources]))
