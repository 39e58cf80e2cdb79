"""Compare groups of people, or conditions within people, on activity and on connections."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..checks import check_kind
from ..cube import BaseCube, Plasticity
from ..cube.models import as_model
from ..estimators import NeuCubeClassifier, NeuCubeTransformer
from ..estimators.threads import one_blas_thread
from ..io.caps import for_model
from ..plain import as_plain
from ..scoring import PEOPLE, Design, wording
from ..scoring.scorer import LEVEL
from ..statistics import corrected_t_test
from ..trials import Trials, list_names
from .controls import with_rules
from .inputs import gather, seeded
from .responses import COUPLING, RATE, WEIGHT, Gauge

MOST_CLASSES = 8
_LEARNED_STEPS = 3_000  # of each person or condition
_CHUNK = 16
_NAMES = {RATE: "firing rate", WEIGHT: "learned weight", COUPLING: "coupling"}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Where the cube's response differs between classes, tested over people. Print it.

    Attributes
    ----------
    table : DataFrame
        A row for each two classes ``first`` and ``second``, ``measure``, ``place``, ``other``
        place and ``band``. ``difference`` is the first's mean over people less the second's, ``t``
        its Student's t, and ``p`` is corrected for all rows. A "rate" is that in Hz of the neurons
        nearest to a place. A "weight" is the mean change of the synapses between two places, when
        the cube learns from one person alone. "coupling" is the correlation of the signed spikes
        that enter at two places. The table is empty if the people are too few.
    paired : bool
        True for conditions within people, and False for groups of people.
    n_people : dict
        For each class.
    cube : BaseCube
        The one that responded, fitted without labels.
    """

    table: pd.DataFrame
    paired: bool
    n_people: dict[Any, int]
    cube: BaseCube

    @property
    def surviving(self) -> pd.DataFrame:
        """The rows with a corrected p below 0.05, the strongest first."""
        rows = self.table[self.table["p"] < LEVEL]
        return rows.sort_values("t", key=np.abs, ascending=False, kind="stable")

    def sentences(self) -> list[str]:
        """How the classes were compared, and then what survives of each measure."""
        sizes = list_names([f"{label} {n}" for label, n in self.n_people.items()])
        if self.table.empty:
            return [f"There are too few people ({sizes}) to compare activity and connections."]
        how = "swapping conditions within" if self.paired else "shuffling"
        found = [
            f"The classes were compared on one cube that saw no labels, by {how} people ({sizes}). "
            f"Each p is corrected for all {len(self.table):,} comparisons."
        ]
        for measure, n_rows in self.table["measure"].value_counts(sort=False).items():
            rows, name = self.surviving.query("measure == @measure"), _NAMES[measure]
            if rows.empty:
                found.append(f"No difference in {name} survives, of {n_rows:,}.")
                continue
            top = rows.iloc[0]
            where = (
                f"between {top['place']} and {top['other']}"
                if top["other"]
                else f"at {top['place']}"
            )
            found.append(
                f"Differences in {name} that survive: {len(rows):,} of {n_rows:,}. The clearest is "
                f"{', '.join(filter(None, [where, top['band']]))}, where {top['first']} is "
                f"{'above' if top['t'] > 0 else 'below'} {top['second']} (t = {top['t']:.1f}, "
                f"{wording.p_text(top['p'])})."
            )
        return found

    def __repr__(self) -> str:
        return wording.paragraphs(self.sentences())

    def to_dict(self) -> dict[str, Any]:
        """The summary and what survives, in types that JSON takes."""
        about = {"paired": self.paired, "n_people": self.n_people, "n_tests": len(self.table)}
        return as_plain({"summary": self.sentences(), **about, "surviving": self.surviving})


def compare(
    model: NeuCubeClassifier,
    trials: Any,
    y: Any = None,
    *,
    subjects: Any = None,
    random_state: Any = 0,
) -> Comparison:
    """Test where activity and connections differ between groups, or between conditions.

    The model's encoder and cube are fitted on all trials without their labels, so the response
    cannot differ by class unless the signals do. Each person then gives one value of each measure,
    or one for each condition, and those are permuted. The chance of even one false alarm in the
    whole comparison is 5%.

    Parameters
    ----------
    model : NeuCubeClassifier
    trials, y, subjects, random_state
        As in `evaluate`. If each person has one class, the classes are groups. There may be up to
        8 classes, of which each two are compared.
    """
    check_kind(model, NeuCubeClassifier, "Comparing classes needs a NeuCubeClassifier")
    model, trials, design = gather(seeded(model, random_state), trials, y, subjects=subjects)
    if len(design.classes) > MOST_CLASSES:
        raise ValueError(
            f"There are {len(design.classes)} classes, and at most {MOST_CLASSES} can be compared. "
            "Pass the trials of some."
        )
    with one_blas_thread():
        return compare_gathered(trials, model, design)


def compare_gathered(trials: Trials, model: NeuCubeClassifier, design: Design) -> Comparison:
    """`compare` for what `gather` gave."""
    paired = design.unit != PEOPLE
    labels = design.y if paired else design.targets
    cells = {
        (label, person): own[labels[own] == label]
        for person, own in design.by_person.items()
        for label in np.unique(labels[own]).tolist()
    }
    bare = replace(trials, y=None, subjects=None)
    # Aligning each person would remove what tells groups apart.
    subjects = design.people[design.used] if paired else None
    transformer = _without_labels(model).fit(for_model(bare[design.used]), subjects=subjects)
    gauge = Gauge(transformer.cube_)
    # Weights change with the number of trials, so all learn from equally many.
    n_learned = min(-(-_LEARNED_STEPS // transformer.n_steps_), *map(len, cells.values()))
    rows: dict[Any, dict[str, np.ndarray]] = {label: {} for label, _ in sorted(cells)}
    for (label, person), own in cells.items():
        parts = np.array_split(own, -(-len(own) // _CHUNK))
        whose = person if paired else None
        spikes = (transformer.encode(for_model(bare[part]), whose) for part in parts)
        to_learn = np.isin(np.arange(len(own)), np.arange(n_learned) * len(own) // n_learned)
        rows[label][person] = gauge.row(spikes, to_learn)
    n_people = {label: len(people) for label, people in rows.items()}
    return Comparison(_tested(rows, gauge.table, paired), paired, n_people, transformer.cube_)


def _without_labels(model: NeuCubeClassifier) -> NeuCubeTransformer:
    """The model's encoder and cube, less any rule that needs to be told the class."""
    listed = model.part("cube").plasticity or ()
    rules = [listed] if isinstance(listed, str | Plasticity) else list(listed)
    models = [as_model(rule, Plasticity) for rule in rules]
    unsupervised = [rule for rule in models if not (rule.supervised or rule.takes_errors)]
    params = clone(model) if len(unsupervised) == len(rules) else with_rules(model, unsupervised)
    shared = (
        NeuCubeTransformer().get_params(deep=False).keys() & model.get_params(deep=False).keys()
    )
    return NeuCubeTransformer(**{name: getattr(params, name) for name in shared})


def _tested(
    rows: dict[Any, dict[str, np.ndarray]], about: pd.DataFrame, paired: bool
) -> pd.DataFrame:
    """Each two classes, with a Bonferroni correction for the number of such pairs."""
    pairs = list(combinations(rows, 2))
    tables = []
    for first, second in pairs:
        one, other = rows[first], rows[second]
        if paired:
            values, group = np.array([one[p] - other[p] for p in one if p in other]), None
            least_p = 2 / 2 ** len(values)
        else:
            values = np.array([*one.values(), *other.values()])
            group = np.arange(len(values)) < len(one)
            least_p = (1 + (len(one) == len(other))) / comb(len(values), len(one))
        if least_p * len(pairs) >= LEVEL or min(len(one), len(other)) < 2:
            continue
        t, p = corrected_t_test(values, group)
        difference = (
            values.mean(0) if group is None else values[group].mean(0) - values[~group].mean(0)
        )
        found = {"difference": difference, "t": t, "p": (p * len(pairs)).clip(max=1)}
        tables.append(about.assign(first=first, second=second, **found))
    columns = ["first", "second", *about, "difference", "t", "p"]
    return (
        pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)
    )
