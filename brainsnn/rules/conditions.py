"""A condition and a rule. What they print is all that they compute."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit


def printed(number: float) -> float:
    """``number`` to the three digits with which it is shown."""
    return float(f"{number:.3g}")


@dataclass(frozen=True)
class Membership:
    """How far a value counts as a level, from 0 to 1.

    Attributes
    ----------
    shape : {"above", "below", "about", "within"}
        With z = (value - centre) / width: 1 / (1 + exp(-z)); its mirror image; exp(-z² / 2); and,
        for crisp rules, 1 for z from -1 to 1 and else 0.
    centre, width : float
    unit : str
    """

    shape: str
    centre: float
    width: float
    unit: str = ""

    def __call__(self, values: np.ndarray) -> np.ndarray:
        z = (np.asarray(values) - self.centre) / self.width
        if self.shape == "about":
            return np.exp(-0.5 * z**2)
        if self.shape == "within":
            return (np.abs(z) <= 1 + 1e-9).astype(float)
        return expit(z if self.shape == "above" else -z)

    def __str__(self) -> str:
        return f"{self.shape} {self.centre:g} ± {self.width:g} {self.unit}".strip()


@dataclass(frozen=True)
class Condition:
    """One statement about a place, in a band or a window of time.

    Attributes
    ----------
    area : str
        With its side.
    side : str
    kind : str
        "positivity", "negativity", "rise", "fall", "8–14 Hz power", "8–14 Hz coupling" and the
        like, or "firing rate".
    level : str
    start, end : float
        Seconds from the event.
    membership : Membership
    weight : float
        Its share in the rule's strength.
    centre : tuple of float
    radius : float
        In Talairach mm. For a source in the brain, the radius is how far off it may be.
    electrodes : tuple of str
        The channels behind it, strongest first.
    ocular : bool
        Whether it is the eyes; or, for the scalp or a patch of neurons, lies beside them.
    measure : int
        The column of `RuleSet.values` that it looks at.
    recurrence : float or None
        The share of resamples of the training trials in which a like condition is chosen.
    origin : {"brain", "eyes", "scalp", "neurons"}
        The last is a patch of a cube that has no head: a label, and no located source.
    brodmann : str
        Such as "BA 4", where the gyrus is named.
    partner : str
    partner_centre : tuple of float
        The other place of a coupling.
    timed : bool
        False if it holds for the whole trial.
    """

    area: str
    side: str
    kind: str
    level: str
    start: float
    end: float
    membership: Membership
    weight: float
    centre: tuple[float, ...]
    radius: float
    electrodes: tuple[str, ...]
    ocular: bool
    measure: int
    recurrence: float | None = None
    origin: str = "neurons"
    brodmann: str = ""
    partner: str = ""
    partner_centre: tuple[float, ...] = ()
    timed: bool = True

    @property
    def statement(self) -> str:
        """The condition in words."""
        if self.partner:
            how = "in step" if self.level == "HIGH" else "out of step"
            band = self.kind.removesuffix("coupling").strip()
            return f"{self.area} and {self.partner} are {how}" + f" at {band}" * bool(band)
        when = f" at {self.start:.3g} to {self.end:.3g} s" * self.timed
        return f"{self.area}: {self.kind} is {self.level}{when}"

    @property
    def location(self) -> str:
        """The Brodmann area, coordinates and uncertainty of a source in the brain; else ""."""
        if self.origin != "brain":
            return ""
        points = [point for point in (self.centre, self.partner_centre) if point]
        where = " and ".join("({:g}, {:g}, {:g})".format(*np.add(point, 0.0)) for point in points)
        area = f"{self.brodmann}, " * bool(self.brodmann and not self.partner)
        return f"{area}within {self.radius:g} mm of {where}"

    @property
    def doubtful(self) -> bool:
        """Whether the eyes may be behind it, although it does not name them."""
        return self.ocular and self.origin != "eyes"

    def __str__(self) -> str:
        notes = [str(self.membership), f"weight {self.weight:g}", *filter(None, [self.location])]
        if self.electrodes:
            notes.append("from " + ", ".join(self.electrodes))
        if self.recurrence is not None:
            notes.append(f"recurs {self.recurrence:.0%}")
        if self.doubtful:
            notes.append("possibly ocular")
        return f"{self.statement} ({'; '.join(notes)})"

    def resembles(self, other: Condition) -> bool:
        """Whether both say the same of places within 30 mm, at times that overlap."""
        return (
            (self.kind, self.level, self.origin == "eyes")
            == (other.kind, other.level, other.origin == "eyes")
            and max(self.start, other.start) < min(self.end, other.end)
            and bool(np.linalg.norm(np.subtract(self.centre, other.centre)) <= 30)
        )


@dataclass(frozen=True)
class Rule:
    """IF conditions THEN an outcome. Its strength is the weighted mean of their memberships.

    ``note`` says what the rule stands for, such as one prototype of its class.
    """

    outcome: Any
    conditions: tuple[Condition, ...]
    note: str = ""

    def memberships(self, values: np.ndarray) -> np.ndarray:
        """From `RuleSet.values`, how strongly each condition holds, (n_trials, n_conditions)."""
        held = [c.membership(values[:, c.measure]) for c in self.conditions]
        return np.array(held).reshape(len(held), len(values)).T

    def strength(self, values: np.ndarray) -> np.ndarray:
        """How strongly the rule holds in each trial, from 0 to 1."""
        weights = np.array([condition.weight for condition in self.conditions])
        return self.memberships(values) @ weights / (weights.sum() or 1)

    def __str__(self) -> str:
        conditions = "\nAND ".join(map(str, self.conditions)) or "nothing stands out"
        return f"IF  {conditions}\nTHEN {self.outcome}" + (f" ({self.note})" if self.note else "")


def recurrence(rules: Iterable[Rule], others: Sequence[Iterable[Rule]]) -> list[float]:
    """For each condition, the share of ``others`` that have a like one for the same outcome."""

    def has(other: Iterable[Rule], outcome: Any, condition: Condition) -> bool:
        own = (c for rule in other if rule.outcome == outcome for c in rule.conditions)
        return any(map(condition.resembles, own))

    return [
        float(np.mean([has(other, rule.outcome, condition) for other in others]))
        for rule in rules
        for condition in rule.conditions
    ]
