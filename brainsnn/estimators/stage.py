"""The trials of one stage of learning, as the cube and the readout meet them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from ..progress import progress
from .batch import Group

_CHUNK_STEPS = 12_000  # steps of all trials in one call of the cube, which bounds memory
MOST_HELD = 2**27  # bytes of spikes; those of a larger stage are encoded anew for each use

Draw = tuple[np.ndarray, np.ndarray]  # the numbers of some trials, and a value for each


def mean_over_draws(draws: list[Draw]) -> np.ndarray:
    """Each trial's mean value. The first draw has all trials."""
    (_, means), *further = draws
    means = means.copy() if further else means
    for number, (own, drawn) in enumerate(further, start=2):
        means[own] += (drawn - means[own]) / number
    return means


def chunk_size(n_steps: int) -> int:
    """The number of trials in one call of the cube."""
    return max(2, _CHUNK_STEPS // n_steps // 8 * 8)


class Stage:
    """Encodes trials on demand.

    Attributes
    ----------
    groups : list of Group
    domains : ndarray of int, shape (n_trials,)
    """

    def __init__(self, groups: list[Group], domains: np.ndarray) -> None:
        self.groups, self.domains = groups, domains
        self._group, self._place = np.empty((2, len(domains)), int)
        for index, group in enumerate(groups):
            self._group[group.numbers], self._place[group.numbers] = (
                index,
                range(len(group.numbers)),
            )
        self._held: dict[int, list[np.ndarray]] = {}
        self._n_bytes = 0

    def __len__(self) -> int:
        return len(self.domains)

    def _encoded(self, which: np.ndarray) -> list[list[np.ndarray]]:
        """For each of these trials, its spikes in each of `Encoder.draws`."""
        found = {trial: self._held.get(trial, []) for trial in which.tolist()}
        missing = np.array([trial for trial, draws in found.items() if not draws], int)
        for index in np.unique(self._group[missing]):
            group, own = self.groups[index], missing[self._group[missing] == index]
            for some, spikes in group.front_end.draws(group.trials.X[self._place[own]]):
                for trial, drawn in zip(own[some].tolist(), spikes, strict=True):
                    found[trial].append(drawn)
                self._n_bytes += spikes.nbytes
        if self._n_bytes <= MOST_HELD:
            self._held |= found
        return [found[trial] for trial in which.tolist()]

    def spikes(self, which: np.ndarray) -> np.ndarray:
        """The first draw of these trials, (n, n_lines, n_steps)."""
        return np.array([draws[0] for draws in self._encoded(which)])

    def draws(self, which: np.ndarray) -> Iterator[Draw]:
        """`Encoder.draws` of these trials."""
        each = self._encoded(which)
        for number in range(max(map(len, each))):
            some = np.flatnonzero([len(own) > number for own in each])
            yield some, np.array([each[trial][number] for trial in some])

    def chunks(
        self, n_steps: int, title: str, which: np.ndarray | None = None
    ) -> Iterable[np.ndarray]:
        """The numbers of these trials, or of all, a few at a time; ``title`` names the work."""
        which, size = np.arange(len(self)) if which is None else which, chunk_size(n_steps)
        return progress([which[i : i + size] for i in range(0, len(which), size)], title)

    def each(self, n_steps: int) -> Iterator[np.ndarray]:
        """The first draw of each trial in turn."""
        for chunk in self.chunks(n_steps, "Counting coincidences"):
            yield from self.spikes(chunk)
