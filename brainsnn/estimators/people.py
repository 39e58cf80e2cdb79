"""Whom a model knows, and the front end of each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..readout import POOLED, Domain
from ..state import Saved
from ..trials import list_names
from .frontend import FrontEnd


@dataclass(frozen=True, eq=False)
class Alignment(Saved):
    """One person on one day: their front end, their id if any, and whether they gave labels.

    ``alias`` is the id that came with the data, where the caller stated another. ``borrowed``
    marks the front end of an average person, for someone whose trials could not give their own.
    """

    tag = "alignment"

    front_end: FrontEnd
    subject: str | None
    labelled: bool
    alias: str | None = None
    borrowed: bool = False


@dataclass(frozen=True, eq=False)
class People(Saved):
    """The alignments of a model. An alignment's place in the list is its `Domain` in the readout.

    A call with an id uses that person's latest alignment. A call with none uses the latest `adapt`,
    else the alignment of the trials that were learned without an id, else that of everyone pooled.

    Attributes
    ----------
    alignments : tuple of Alignment
    separate : bool
        If False, everyone shares the first alignment.
    adapted, anonymous : int or None
        The alignment of the latest `adapt`, and that of trials without an id.
    everyone : FrontEnd or None
        Fitted on all trials of the first stage, for an encoder that does not pool itself.
    """

    tag = "people"

    alignments: tuple[Alignment, ...] = ()
    separate: bool = True
    adapted: int | None = None
    anonymous: int | None = None
    everyone: FrontEnd | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.to_state()

    @property
    def ids(self) -> list[str]:
        """The people known by name."""
        return list(dict.fromkeys(a.subject for a in self.alignments if a.subject is not None))

    def _owned_by(self, subject: str | None) -> tuple[int, ...]:
        return tuple(i for i, own in enumerate(self.alignments) if own.subject == subject)

    def _labelled(self) -> list[int]:
        return [i for i, alignment in enumerate(self.alignments) if alignment.labelled]

    def _with(self, index: int, alignment: Alignment) -> People:
        before, after = self.alignments[:index], self.alignments[index + 1 :]
        return replace(self, alignments=(*before, alignment, *after))

    def known_as(self, subject: str | None) -> str | None:
        """The id under which the model knows someone whose data carry this one, if it does."""
        names = [a.subject for a in self.alignments if subject in (a.subject, a.alias)]
        return names[-1] if names and subject is not None else None

    def domain_of_data(self, subject: str | None) -> Domain:
        """The `domain` for an id that came with the data, and that need not be known."""
        if subject is None or not self.separate:
            return self.domain(None)
        last = None if self.adapted is None else self.alignments[self.adapted]
        # Trials that were adapted to, and came with no id, may be anyone's.
        anyone = last is not None and last.alias is None
        if (known := self.known_as(subject)) is None:
            return self.domain(None) if anyone else replace(self, adapted=None).domain(None)
        alone = last is not None and last.subject is None and self.ids == [known]
        return self.domain(None if alone else known)

    def domain(self, subject: str | None) -> Domain:
        """Whose baseline and whose own trials apply to a call with this id, or with none."""
        if not self.separate:
            return Domain(0, (0,))
        if subject is None:
            index = self.anonymous if self.adapted is None else self.adapted
            if index is None:
                return POOLED
            if (subject := self.alignments[index].subject) is None:
                return Domain(index, (index,))
        if not (own := self._owned_by(subject)):
            raise ValueError(
                f"The model does not know the subject {subject!r}. It knows "
                f"{list_names(self.ids)}. Call adapt(X, subject={subject!r}) with some of their "
                "trials first, or give no id."
            )
        return Domain(own[-1], own)

    def is_stranger(self, domain: Domain) -> bool:
        """Whether a domain has only the front end of an average of several people."""
        own = None if domain.index is None else self.alignments[domain.index]
        return (own is None or own.borrowed) and len(self._labelled()) > 1

    def front_end(self, domain: Domain) -> FrontEnd:
        """The front end of a domain, or that of everyone who gave labels."""
        return self._pooled if domain.index is None else self.alignments[domain.index].front_end

    @cached_property
    def _pooled(self) -> FrontEnd:
        people = [self.alignments[index].front_end for index in self._labelled()]
        return (self.everyone or people[0]).pooled(people)

    def with_labelled(self, subject: str | None, fit: Callable[[], FrontEnd]) -> tuple[People, int]:
        """With a person who gives labels, and the alignment to learn them under."""
        new = len(self.alignments)
        if not new or (self.separate and subject is not None and not self._owned_by(subject)):
            grown = self._with(new, Alignment(fit(), subject if self.separate else None, True))
            return replace(grown, anonymous=new if subject is None else self.anonymous), new
        index = self.domain(subject).index
        if index is None and len(self._labelled()) == 1:
            index = self._labelled()[0]
        if index is None:
            grown = self._with(new, Alignment(self.front_end(POOLED), None, True))
            return replace(grown, anonymous=new), new
        return self._with(index, replace(self.alignments[index], labelled=True)), index

    def with_adapted(self, alignment: Alignment) -> tuple[People, int]:
        """With a new alignment, which replaces that id's last if no labels came with that."""
        index = max(self._owned_by(alignment.subject), default=None)
        if index is None or self.alignments[index].labelled:
            index = len(self.alignments)
        return replace(self._with(index, alignment), adapted=index), index

    def with_front_end(self, index: int, front_end: FrontEnd) -> People:
        """With another front end in one alignment."""
        return self._with(index, replace(self.alignments[index], front_end=front_end))
