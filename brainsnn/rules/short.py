"""Short rules that tell the classes apart: a few conditions that together imitate the network."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_scalar

from ..fitted import FittedClassifier
from ..sources.source import SCALP
from ..statistics import against_rest
from .conditions import Condition, Membership, Rule, printed, recurrence
from .dictionary import Dictionary
from .pursuit import Atom, pursue
from .ruleset import RuleSet
from .vocabulary import Vocabulary

N_RESAMPLES, _MOST_RULES = 20, 80  # with many classes, there are fewer resamples
_LEAST_SHARE = 0.01
_UNLOCATED = 0.4  # in the order of conditions: a strong source also spills onto odd electrodes


class _Feature(NamedTuple):
    """What one condition looks at; ``sign`` is -1 if its words name the opposite."""

    dictionary: Dictionary
    atom: Atom
    sign: int


class _Writer:
    """Turns class effects into rules, in the words of one classifier's places and times."""

    def __init__(self, source: FittedClassifier) -> None:
        self.source, self.vocabulary = source, Vocabulary(source)
        self.statistics = self.vocabulary.statistics

    def rules(self, most: int, seed: int | None = None) -> tuple[list[Rule], list[_Feature]]:
        """A rule for each class, and what each of their conditions looks at in turn."""
        statistics, (effects, coincidences) = self.statistics, self.vocabulary.draw(seed)
        kinds = [measures.kind for measures in statistics.measures]
        targets = dict(zip(kinds, statistics.weights(effects), strict=True))
        rules: list[Rule] = []
        used: list[_Feature] = []
        for index, label in enumerate(statistics.classes.tolist()):
            gap = against_rest(effects, index)
            if not index or len(effects) > 2:
                dictionaries = self.vocabulary.dictionaries(effects, coincidences, index)
                gaps = [dictionary.values(gap) for dictionary in dictionaries]
                # With the sign of its gap, each condition is true of the class on its own.
                own = [targets[dictionary.measures.kind][index] for dictionary in dictionaries]
                chosen = pursue(dictionaries, own, list(map(np.sign, gaps)), most)
            else:  # of two classes, each is the other's mirror image
                chosen = {atom._replace(sign=-atom.sign): w for atom, w in chosen.items()}
            spreads = {a: dictionaries[a.dictionary].spreads[a.cell] for a in chosen}
            total = sum(weight * spreads[atom] for atom, weight in chosen.items())
            shares = {a: weight * spreads[a] / total for a, weight in chosen.items() if weight > 0}
            middle, conditions = statistics.baseline + effects[index] - gap / 2, []
            parts = {a: chosen[a] * abs(gaps[a.dictionary][a.cell]) for a in shares}  # of the gap
            for atom in shares:
                if dictionaries[atom.dictionary].places[atom.patch].get("origin") == SCALP:
                    parts[atom] *= _UNLOCATED
            for atom in sorted(shares, key=lambda a: -parts[a]):
                if shares[atom] >= _LEAST_SHARE:
                    dictionary = dictionaries[atom.dictionary]
                    condition, sign = _condition(dictionary, atom, middle, shares[atom], len(used))
                    conditions.append(condition)
                    used.append(_Feature(dictionary, atom, sign))
            rules.append(Rule(label, tuple(conditions)))
        return rules, used

    def values(self, features: list[_Feature], X: Any) -> np.ndarray:
        """What the conditions look at, (n_trials, n_features)."""
        vectors = self.statistics.vectors(self.source.features(X))
        values = np.empty((len(vectors), len(features)))
        for column, (dictionary, atom, sign) in zip(values.T, features, strict=True):
            column[:] = sign * dictionary.value(vectors, *atom.cell) * dictionary.measures.hertz
        return values


def _condition(
    dictionary: Dictionary, atom: Atom, middle: np.ndarray, share: float, measure: int
) -> tuple[Condition, int]:
    """With its threshold at the vector ``middle``; and the sign of its `_Feature`."""
    contrast, hertz = dictionary.contrasts[atom.contrast], dictionary.measures.hertz
    kind, level = contrast.high if atom.sign > 0 else contrast.low
    sign = -1 if atom.sign < 0 and level == "HIGH" else 1
    width = dictionary.spreads[atom.cell] * hertz
    centre = sign * hertz * float(dictionary.value(middle[None], *atom.cell)[0])
    # The centre is rounded no more coarsely than the width, which may be far smaller.
    centre = float(f"{round(centre, 2 - int(np.floor(np.log10(width)))):g}")
    shape = "above" if level == "HIGH" else "below"
    condition = Condition(
        **dictionary.places[atom.patch],
        kind=kind,
        level=level,
        start=float(contrast.start),
        end=float(contrast.end),
        timed=contrast.timed,
        membership=Membership(shape, centre, printed(width), "spikes/s"),
        weight=round(float(share), 2),
        measure=measure,
    )
    return condition, sign


def short_rules(
    source: FittedClassifier, max_conditions: int = 12, resample: bool = True
) -> RuleSet:
    """One rule per class, its most telling condition first. See `NeuCubeClassifier.rules`."""
    check_scalar(max_conditions, "max_conditions", Integral, min_val=1, max_val=200)
    if len(source.readout.classes_) < 2:
        raise ValueError("Rules tell classes apart, but the model has learned only one so far.")
    writer = _Writer(source)
    statistics = writer.statistics
    rules, features = writer.rules(max_conditions)
    if resample and np.count_nonzero(statistics.counts, axis=1).min() > 1:
        seeds = range(np.clip(_MOST_RULES // len(rules), 5, N_RESAMPLES))
        others = [writer.rules(max_conditions, seed)[0] for seed in seeds]
        shares = iter(recurrence(rules, others))
        rules = [
            replace(r, conditions=tuple(replace(c, recurrence=next(shares)) for c in r.conditions))
            for r in rules
        ]
    remake = partial(short_rules, max_conditions=max_conditions, resample=False)
    return RuleSet(tuple(rules), partial(writer.values, features), source, remake, len(rules) == 2)
