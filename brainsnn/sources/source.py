"""Name the source of a pattern: a place in the brain, the eyes, or only the scalp."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..encoding import Inputs
from ..space import beside_eyes, canonical_name
from ..space.atlas import cortex_at
from ..statistics import unit_length
from .scan import Scanner

BRAIN, EYES, SCALP = "brain", "eyes", "scalp"

_FEWEST = 8  # channels; with fewer, a dipole fits nearly anything, and none is claimed
_LEAST_EXPLAINED = 0.3
_FREE, _BEYOND_ELECTRODE = 4, 0.05
_HEAD_ERROR = 13.0  # mm by which a template misses, however clean the pattern
_GYRUS_WITHIN, _LOBE_WITHIN = 24.0, 45.0  # mm of uncertainty
_BEHIND_EYES = 60.0  # mm from an eye
_EYES_SHARE, _EYES_SHARE_BEHIND = 0.95, 0.5  # of what the best dipole explains
_APART = 35.0  # mm between two sources that are told apart
_SPLIT = (0.25, 0.8)  # of a pattern: if one source misses less it will do, and if more, it is noise
_BETTER, _SECOND = 0.65, 0.3  # of what one source misses; and of the greater source's part
_BESIDE = 0.6  # of the electrodes' spacing
_MIDLINE = 5.0  # mm


@dataclass(frozen=True, eq=False)
class Source:
    """Where a pattern comes from.

    Attributes
    ----------
    origin : {"brain", "eyes", "scalp"}
    area, side, brodmann : str
        The gyrus and Brodmann area; only the lobe where the place is less sure.
    centre : tuple of float
        In Talairach mm.
    radius : float
        In mm. The source lies this close in most cases.
    electrodes : tuple of str
        Where the pattern is strongest.
    pattern : ndarray, shape (n_lines,)
        In the whitened lines. It has length 1, and is positive at the first electrode.
    explained : float
        The share of the pattern that the source explains.
    """

    origin: str
    area: str
    side: str
    brodmann: str
    centre: tuple[float, ...]
    radius: float
    electrodes: tuple[str, ...]
    pattern: np.ndarray
    explained: float

    @property
    def ocular(self) -> bool:
        """Whether it is the eyes, or a part of the scalp that could be."""
        beside = self.origin == SCALP and bool(self.side)
        return self.origin == EYES or (
            beside and bool(beside_eyes([self.centre], self.electrodes[:1])[0])
        )

    def apart_from(self, other: Source) -> bool:
        """Whether the two can be told apart."""
        distance = np.linalg.norm(np.subtract(self.centre, other.centre))
        return self.area != other.area and bool(distance >= _APART or not self.side)


class Locator:
    """Finds the sources of patterns in the lines of one band.

    Parameters
    ----------
    inputs : Inputs
    filters : ndarray, shape (n_places, n_channels), or None
        From channels to those lines. Without them, or without a head, only channels are named.
    anatomical : bool
        Whether the places lie on a head.
    """

    def __init__(self, inputs: Inputs, filters: np.ndarray | None, anatomical: bool) -> None:
        self._positions, self._anatomical, self._scanner = inputs.positions, anatomical, None
        self._names = [(anatomical and canonical_name(n)) or n for n in inputs.places.names]
        self._filters = self._inverse = np.eye(len(self._names))
        if inputs.cap is not None and filters is not None:
            self._filters, self._inverse = filters, np.linalg.pinv(filters, rtol=1e-5)
            self._scanner = Scanner(inputs.cap, filters)

    def sources(self, pattern: np.ndarray) -> list[Source]:
        """The source of a pattern (n_lines,), or two that share it about evenly."""
        whole, fitted = self._fit(pattern := unit_length(pattern))
        missed = np.square(pattern - fitted).sum()
        if whole.origin == EYES or not _SPLIT[0] < missed < _SPLIT[1]:
            return [whole]
        # One dipole would lie between two sources, so the search starts from the peak alone.
        distances = np.linalg.norm(
            self._positions - self._positions[np.abs(pattern).argmax()], axis=1
        )
        own = self._fit(pattern * (distances < _APART))[1]
        for _ in range(2):
            second, other = self._fit(pattern - own)
            first, own = self._fit(pattern - other)
        better = np.square(pattern - own - other).sum() < _BETTER * missed
        even = min(own @ own, other @ other) > _SECOND * max(own @ own, other @ other)
        return [first, second] if better and even and first.apart_from(second) else [whole]

    def source(self, pattern: np.ndarray) -> Source:
        """The one source that best explains a pattern (n_lines,)."""
        return self._fit(unit_length(pattern))[0]

    def under(self, weights: np.ndarray) -> Source:
        """The source that a column with these input weights hears, which may lie beside it."""
        distances = KDTree(self._positions).query(self._positions, k=[2])[0]
        return self._fit(unit_length(weights), _BESIDE * float(np.median(distances)))[0]

    def _fit(self, lines: np.ndarray, blur: float = 0.0) -> tuple[Source, np.ndarray]:
        """The source, and its part of the pattern, which is itself uncertain by ``blur`` mm."""
        scanner, pattern = self._scanner, self._inverse @ lines
        nearest = int(np.abs(lines).argmax())
        alone = self._filters[:, nearest] if self._filters[:, nearest].any() else lines
        alone = unit_length(alone) * (unit_length(alone) @ lines)
        on_scalp = float(alone @ alone / (lines @ lines or 1))
        if scanner is not None and len(pattern) >= _FEWEST:
            explained, head = scanner.explained(pattern), scanner.cap.head
            best = int(explained.argmax())
            eyes, by_eyes = scanner.eyes(pattern)
            behind = np.linalg.norm(head.eye_centres - head.sources[best], axis=1).min()
            share = _EYES_SHARE_BEHIND if behind < _BEHIND_EYES else _EYES_SHARE
            by_electrode = (
                float(
                    unit_length(scanner.metric[:, nearest]) @ unit_length(scanner.metric @ pattern)
                )
                ** 2
            )
            if by_eyes >= max(share * explained[best], by_electrode, _LEAST_EXPLAINED / 2):
                found = EYES, EYES, "", "", head.eye_centres.mean(axis=0), 35.0
                return self._source(found, lines, by_eyes), self._filters @ eyes
            centre, radius = _estimate(head.sources, explained, len(pattern))
            radius = float(np.hypot(radius, blur))
            # A dipole fits a share of any noise, so it must beat one electrode by more.
            needed = by_electrode + (1 - by_electrode) * _FREE / len(pattern) + _BEYOND_ELECTRODE
            if explained[best] > max(_LEAST_EXPLAINED, needed) and radius <= _LOBE_WITHIN:
                lobe, gyrus, brodmann = cortex_at(centre)
                names = (gyrus, brodmann) if radius <= _GYRUS_WITHIN else (lobe, "")
                side = _side(centre)
                found = BRAIN, f"{side} {names[0]}", side, names[1], centre, radius
                fitted = self._filters @ scanner.dipole(best, pattern)
                return self._source(found, lines, float(explained[best])), fitted
        name, centre = self._names[nearest], self._positions[nearest]
        area, side = (f"scalp near {name}", _side(centre)) if self._anatomical else (name, "")
        distances = np.linalg.norm(self._positions - centre, axis=1)
        reach = np.sqrt(np.average(distances**2, weights=lines**8 + 1e-300) + _APART**2)
        return self._source((SCALP, area, side, "", centre, reach), lines, on_scalp), alone

    def _source(self, found: tuple, lines: np.ndarray, explained: float) -> Source:
        origin, area, side, brodmann, centre, radius = found
        # The whitened pattern is as local as the source, whatever the reference.
        lines = unit_length(lines) * np.sign(lines[np.abs(lines).argmax()])
        strongest = np.argsort(-lines, kind="stable")[: min(np.sum(lines >= lines.max() / 2), 4)]
        place = tuple(np.rint(centre).astype(float).tolist())
        electrodes = tuple(self._names[index] for index in strongest)
        return Source(
            origin, area, side, brodmann, place, float(round(radius)), electrodes, lines, explained
        )


def _side(centre: np.ndarray) -> str:
    return "midline" if abs(centre[0]) < _MIDLINE else "left" if centre[0] < 0 else "right"


def _estimate(sources: np.ndarray, explained: np.ndarray, n: int) -> tuple[np.ndarray, float]:
    """The mean place, and the radius that holds nine tenths of the belief.

    What the best dipole leaves unexplained sets how much worse a fit may be and still be believed.
    """
    best = explained.max()
    noise = (1 - best) * max(1 / (n - 6), 0.07) + 0.02 / n
    believed = explained > best - 8 * noise
    belief, sources = np.exp((explained[believed] - best) / noise), sources[believed]
    centre = belief @ sources / belief.sum()
    distances = np.linalg.norm(sources - centre, axis=1)
    order = distances.argsort()
    spread = distances[order[np.searchsorted(belief[order].cumsum(), 0.9 * belief.sum())]]
    return centre, float(np.hypot(spread, _HEAD_ERROR))
