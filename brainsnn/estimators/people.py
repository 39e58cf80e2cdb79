"""Who a model knows, and the alignment of each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..readout import POOLED, Viewpoint
from ..trials import list_names
from .alignment import Alignment


def as_ids(subjects: Any, n_trials: int) -> list[str | None]:
    """One id per trial, from that, from one for all, or from None. 7 and "7" are one person."""
    if np.ndim(subjects) == 0:
        subjects = [subjects] * n_trials
    elif np.shape(subjects) != (n_trials,):
        raise ValueError(
            f"subjects must hold one id for each of the {n_trials} trials, but has shape "
            f"{np.shape(subjects)}."
        )
    return [_as_id(subject) for subject in subjects]


def _as_id(subject: Any) -> str | None:
    if isinstance(subject, float | np.floating):
        if np.isnan(subject):
            raise ValueError("subjects holds NaN. Give each trial the id of its person.")
        return str(float(subject)).removesuffix(".0")
    return None if subject is None else str(subject)


def by_id(ids: list[str | None]) -> dict[str | None, np.ndarray]:
    """The trials of each id."""
    trials: dict[str | None, list[int]] = {}
    for trial, subject in enumerate(ids):
        trials.setdefault(subject, []).append(trial)
    return {subject: np.array(own) for subject, own in trials.items()}


@dataclass(frozen=True, eq=False)
class People:
    """A list of alignments, each for one person or day.

    Attributes
    ----------
    alignments : tuple of Alignment
    owners : tuple of str or None
        The id of each alignment. A person's latest alignment is the one in use.
    labelled : tuple of bool
        Whether labelled trials came with it.
    separate : bool
        If False, everyone shares the first alignment.
    adapted : int or None
        The alignment of the latest `adapt`.
    unnamed : int or None
        The alignment under which trials without an id were learned before any `adapt`.
    """

    alignments: tuple[Alignment, ...] = ()
    owners: tuple[str | None, ...] = ()
    labelled: tuple[bool, ...] = ()
    separate: bool = True
    adapted: int | None = None
    unnamed: int | None = None

    @property
    def ids(self) -> list[str]:
        """The people known by name."""
        return list(dict.fromkeys(owner for owner in self.owners if owner is not None))

    @property
    def encoders(self) -> list[Any]:
        """The fitted encoder of each alignment."""
        return [alignment.encoder for alignment in self.alignments]

    def encoder(self, viewpoint: Viewpoint) -> Any:
        """The fitted encoder of a viewpoint."""
        return self.alignment(viewpoint).encoder

    def _alignments_of(self, subject: str) -> tuple[int, ...]:
        return tuple(i for i, owner in enumerate(self.owners) if owner == subject)

    def _with(self, index: int, alignment: Alignment, owner: str | None, labelled: bool) -> People:
        def put(items: tuple, item: Any) -> tuple:
            return (*items[:index], item, *items[index + 1 :])

        return replace(
            self,
            alignments=put(self.alignments, alignment),
            owners=put(self.owners, owner),
            labelled=put(self.labelled, labelled),
        )

    def viewpoint(self, subject: str | None) -> Viewpoint:
        """Whose baseline and whose own trials apply to a call with this id, or with none."""
        if not self.separate:
            return Viewpoint(0, (0,))
        if subject is None:
            index = self.unnamed if self.adapted is None else self.adapted
            if index is None:
                return POOLED
            if (subject := self.owners[index]) is None:
                return Viewpoint(index, (index,))
        if not (own := self._alignments_of(subject)):
            raise ValueError(
                f"The model does not know the subject {subject!r}. It knows "
                f"{list_names(self.ids)}. Call adapt(X, subject={subject!r}) with some of their "
                "trials first, or give no id."
            )
        return Viewpoint(own[-1], own)

    def alignment(self, viewpoint: Viewpoint) -> Alignment:
        """The alignment of a viewpoint."""
        if viewpoint.alignment is not None:
            return self.alignments[viewpoint.alignment]
        pairs = zip(self.alignments, self.labelled, strict=True)
        return Alignment.pooled([alignment for alignment, labelled in pairs if labelled])

    def enrol(self, subject: str | None, fit: Callable[[], Alignment]) -> tuple[People, int]:
        """The alignment under which to learn a person's labelled trials; a new one if need be."""
        new = len(self.alignments)
        if not new or (self.separate and subject is not None and subject not in self.owners):
            grown = self._with(new, fit(), subject if self.separate else None, True)
            return replace(grown, unnamed=new if subject is None else self.unnamed), new
        index = self.viewpoint(subject).alignment
        if index is None and self.labelled.count(True) == 1:
            index = self.labelled.index(True)
        if index is None:
            return replace(self._with(new, self.alignment(POOLED), None, True), unnamed=new), new
        return self._with(index, self.alignments[index], self.owners[index], True), index

    def adapt(self, subject: str | None, alignment: Alignment) -> tuple[People, int]:
        """With a new alignment, which replaces that id's last if no labels came with it."""
        index = max((i for i, owner in enumerate(self.owners) if owner == subject), default=None)
        if index is None or self.labelled[index]:
            index = len(self.alignments)
        return replace(self._with(index, alignment, subject, False), adapted=index), index
