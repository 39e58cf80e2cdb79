"""Short rules that tell the classes apart: a few conditions that together imitate the network."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from ..fitted import FittedClassifier
from .conditions import Condition, Membership, Rule, printed, recurrence
from .dictionary import Dictionary
from .pursuit import Atom, pursue
from .regions import Anatomy
from .ruleset import RuleSet

N_RESAMPLES = 20
_LEAST_SHARE = 0.01


class _Writer:
    """Turns class effects into rules, in the words of one classifier's places and times."""

    def __init__(self, source: FittedClassifier) -> None:
        self.source, self.anatomy = source, Anatomy.of(source.model)
        self.patches = self.anatomy.patches()
        self.statistics = source.readout.class_statistics(
            source.domain, source.model.cube.layout_, self.anatomy.means(self.patches)
        )
        self.dictionaries = [Dictionary.of(m, source.model) for m in self.statistics.measures]

    def rules(self, effects: np.ndarray, most: int) -> tuple[list[Rule], list[Atom]]:
        """A rule for each class, and the atom of each of their conditions in turn."""
        targets = self.statistics.weights(effects)
        means = [d.values(effects) for d in self.dictionaries]
        baselines = [d.values(self.statistics.baseline) for d in self.dictionaries]
        rules: list[Rule] = []
        used: list[Atom] = []
        for index, label in enumerate(self.statistics.classes.tolist()):
            others = [(m.sum(axis=0) - m[index]) / (len(m) - 1) for m in means]
            gaps = [m[index] - rest for m, rest in zip(means, others, strict=True)]
            # With the sign of its gap, each condition is true of the class on its own.
            signs = [np.sign(gap) for gap in gaps]
            chosen = pursue(self.dictionaries, [t[index] for t in targets], signs, most)
            spreads = {a: self.dictionaries[a.dictionary].spreads[a.cell] for a in chosen}
            total = sum(weight * spreads[atom] for atom, weight in chosen.items())
            shares = {a: weight * spreads[a] / total for a, weight in chosen.items() if weight > 0}
            conditions = []
            for atom in sorted(shares, key=lambda a: -abs(gaps[a.dictionary][a.cell]) / spreads[a]):
                if shares[atom] >= _LEAST_SHARE:
                    own, cell = atom.dictionary, atom.cell
                    middle = baselines[own][cell] + others[own][cell] + gaps[own][cell] / 2
                    conditions.append(self._condition(atom, middle, shares[atom], len(used)))
                    used.append(atom)
            rules.append(Rule(label, tuple(conditions)))
        return rules, used

    def _words(self, atom: Atom) -> tuple[str, str, int]:
        """Kind and level; and -1 if they name the opposite of the feature, as "negativity" does."""
        contrast = self.dictionaries[atom.dictionary].contrasts[atom.contrast]
        kind, level = contrast.high if atom.sign > 0 else contrast.low
        return kind, level, -1 if atom.sign < 0 and level == "HIGH" else 1

    def _condition(self, atom: Atom, middle: float, share: float, measure: int) -> Condition:
        dictionary, (kind, level, sign) = self.dictionaries[atom.dictionary], self._words(atom)
        contrast, hertz = dictionary.contrasts[atom.contrast], dictionary.measures.hertz
        width = dictionary.spreads[atom.cell] * hertz
        # The centre is rounded no more coarsely than the width, which may be far smaller.
        centre = float(f"{round(sign * middle * hertz, 2 - int(np.floor(np.log10(width)))):g}")
        shape = "above" if level == "HIGH" else "below"
        return Condition(
            **self.anatomy.describe(self.patches[atom.patch]),
            kind=kind,
            level=level,
            start=float(contrast.start),
            end=float(contrast.end),
            membership=Membership(shape, centre, printed(width), "Hz"),
            weight=round(float(share), 2),
            measure=measure,
        )

    def values(self, atoms: list[Atom], X: Any) -> np.ndarray:
        """What the conditions of these atoms look at, (n_trials, n_atoms)."""
        vectors = self.statistics.vectors(self.source.features(X))
        values = np.empty((len(vectors), len(atoms)))
        for column, atom in zip(values.T, atoms, strict=True):
            dictionary, sign = self.dictionaries[atom.dictionary], self._words(atom)[2]
            column[:] = sign * dictionary.value(vectors, *atom.cell) * dictionary.measures.hertz
        return values


def short_rules(
    source: FittedClassifier, max_conditions: int = 12, resample: bool = True
) -> RuleSet:
    """One rule per class, its most telling condition first. See `NeuCubeClassifier.rules`."""
    check_scalar(max_conditions, "max_conditions", Integral, min_val=1, max_val=200)
    if len(source.readout.classes_) < 2:
        raise ValueError("Rules tell classes apart, but the model has learned only one so far.")
    writer = _Writer(source)
    statistics = writer.statistics
    rules, atoms = writer.rules(statistics.effects, max_conditions)
    if resample and np.count_nonzero(statistics.counts, axis=1).min() > 1:
        rng = np.random.default_rng(0)
        samples = (statistics.resampled_effects(rng) for _ in range(N_RESAMPLES))
        shares = iter(recurrence(rules, [writer.rules(e, max_conditions)[0] for e in samples]))
        rules = [
            replace(r, conditions=tuple(replace(c, recurrence=next(shares)) for c in r.conditions))
            for r in rules
        ]
    remake = partial(short_rules, max_conditions=max_conditions, resample=False)
    return RuleSet(tuple(rules), partial(writer.values, atoms), source, remake)
