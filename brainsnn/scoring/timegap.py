"""A scikit-learn splitter for trials in time."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_scalar


class TimeGapSplit(BaseCrossValidator):
    """Test on successive blocks of time, and train on what came more than ``gap`` before each.

    Unlike scikit-learn's ``TimeSeriesSplit``, it takes trials in any order and at uneven times.

    Parameters
    ----------
    n_splits : int
        The blocks are of equal size, and at least as many trials are left to train the first.
    gap : float
        In the unit of ``groups``, each trial's time, or else in trials. With onsets in seconds as
        ``groups``, the length of a window keeps training and test trials from sharing a sample.
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, n_splits: int = 5, gap: float = 0) -> None:
        self.n_splits = n_splits
        self.gap = gap

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The training and the test indices of each fold, in order of time."""
        check_scalar(self.n_splits, "n_splits", Integral, min_val=1)
        check_scalar(self.gap, "gap", Real, min_val=0)
        times = np.arange(len(X)) if groups is None else np.asarray(groups, float)
        if times.shape != (len(X),) or not np.isfinite(times).all():
            raise ValueError(f"groups must hold a finite time for each of the {len(X)} trials.")
        order = np.argsort(times, kind="stable")
        n_earlier = np.searchsorted(times[order], times[order] - self.gap)
        size = np.count_nonzero(n_earlier) // (self.n_splits + 1)
        if not size:
            raise ValueError(
                f"{len(X)} trials are too few for {self.n_splits} folds with a gap of {self.gap:g}."
            )
        for first in range(len(X) - self.n_splits * size, len(X), size):
            yield order[: n_earlier[first]], order[first : first + size]
