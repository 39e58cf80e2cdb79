"""Scores of held-out predictions, with intervals and tests over what is really independent."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..statistics import association_p, least_p, mean_interval, roc_area, share_interval
from .design import PEOPLE, RUNS, TRIALS, Design
from .splits import Plan, blocks
from .timeline import members, numbered

EVERYONE = "all"
ACCURACY, BALANCED, R2 = "accuracy", "balanced accuracy", "R²"
ENOUGH_PEOPLE = 5  # from here on, the interval of a mean is over people
LEVEL = 0.05
_UNEQUAL = 1.25
_ENOUGH_UNITS, _MOST_WORTH = 10, 3  # to measure how units vary; and the trials that one is worth


def probability_column(label: Any) -> str:
    """The name of a class's column in a table of predictions."""
    return f"p({label})"


def prediction_table(
    design: Design,
    test: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray | None = None,
    classes: np.ndarray | None = None,
) -> pd.DataFrame:
    """Predictions for the trials ``test``, as `Scorer` takes them.

    ``probabilities`` has a column for each of ``classes``; other classes get 0.
    """
    known = {"person": design.people, "run": design.runs, "true": design.y}
    columns = {"trial": test} | {name: values[test] for name, values in known.items()}
    columns["predicted"] = predicted
    if probabilities is not None and classes is not None:
        given = dict(zip(classes.tolist(), probabilities.T, strict=True))
        for label in dict.fromkeys([*design.classes.tolist(), *given]):
            columns[probability_column(label)] = given.get(label, np.zeros(len(test)))
    return pd.DataFrame(columns)


@dataclass(frozen=True)
class Scores:
    """How good held-out predictions are.

    Attributes
    ----------
    metric : {"accuracy", "balanced accuracy", "R²"}
        What ``score`` is. Balanced accuracy is the mean of the classes' own accuracies.
    score, low, high, chance : float
        The score, its 95% interval, and what guessing gives. Each person has an equal say.
    p : float
        From permuting the targets of units. NaN if units were divided by a fold.
    least_p : float
        The lowest p that so many units allow.
    unit : {"trials", "stretches of time", "runs", "people"}
    n_trials, n_units, n_people : int
    measures : dict
        ``accuracy``, ``balanced_accuracy`` and ``auc``, or ``r2``, ``mae`` and ``rmse``.
    """

    metric: str
    score: float
    low: float
    high: float
    chance: float
    p: float
    least_p: float
    unit: str
    n_trials: int
    n_units: int
    n_people: int
    measures: dict[str, float]

    def testable(self, level: float = LEVEL) -> bool:
        """Whether there are units enough for a p below ``level``."""
        return bool(np.isfinite(self.p) and self.least_p < level)

    def above_chance(self, level: float = LEVEL) -> bool:
        """Whether the score is above chance, with a p below ``level``."""
        return self.testable(level) and self.p < level and self.score > self.chance

    def to_dict(self) -> dict[str, Any]:
        """The fields and the measures, side by side."""
        fields = asdict(self)
        measures = fields.pop("measures")
        return fields | measures

    def to_row(self) -> dict[str, Any]:
        """The columns of a table of scores."""
        names = ("n_trials", "score", "low", "high", "chance", "p")
        return {name: getattr(self, name) for name in names} | self.measures


class Scorer:
    """Scores tables of predictions that have the columns ``trial`` and ``predicted``.

    Parameters
    ----------
    source : Plan or Design
        The folds that made the predictions, or the design alone if one model made them all.
    independent : bool
        False if the model may have learned from the very units that it is tested on. There is
        then no test and no interval.
    n_classes : int, optional
        The number of classes that the model knows, for chance on trials of a single class.
    """

    def __init__(
        self, source: Plan | Design, independent: bool = True, n_classes: int | None = None
    ) -> None:
        plan = source if isinstance(source, Plan) else Plan("", [], source)
        self.design = design = plan.design
        self.independent = independent and not plan.divides_units
        self._n_classes = n_classes or len(design.classes)
        self._split, self._fold = plan.split, np.zeros(len(design.y), int)
        for number, fold in enumerate(plan.folds):
            self._fold[fold.test] = number
        self._person = numbered(design.people)
        self._label = np.unique(design.y, return_inverse=True)[1]
        # Folds of each class's own blocks begin at other times for each class, so within a fold
        # drift would tell the class. Trials are therefore shuffled only with those of their time.
        period = np.zeros(len(design.y), int)
        for own in design.by_person.values() if plan.split == "stratified" else ():
            period[own] = blocks(np.zeros(len(own)), len(np.unique(self._fold[own])))
        self._strata = {
            PEOPLE: np.zeros(len(design.y), int),
            RUNS: self._person,
            TRIALS: numbered(design.recordings, self._fold, period),
        }.get(design.unit, design.recordings)
        self.metric = (BALANCED if self._unequal() else ACCURACY) if design.classify else R2

    def _unequal(self) -> bool:
        """Whether class sizes differ so much, in all or within people, that accuracy misleads."""
        used = self.design.used
        label, weights = self._label[used], self._weights(used, ACCURACY)
        shares = np.bincount(label, weights)[np.unique(label)]
        if shares.max() > _UNEQUAL * shares.min() + 1e-9:
            return True
        if self.design.unit == PEOPLE or len(self.design.by_person) == 1:
            return False
        largest = [np.bincount(label[own]).max() / len(own) for own in members(self._person[used])]
        return bool(np.mean(largest) > _UNEQUAL / (_UNEQUAL + len(shares) - 1) + 1e-9)

    def table(
        self, predictions: pd.DataFrame, reference: pd.DataFrame, overall: Scores
    ) -> pd.DataFrame:
        """A row for each person if there are several, and then one for `EVERYONE`.

        ``gain`` is how much higher the ``reference`` scores on the same trials. ``overall`` is the
        `score` of all predictions.
        """
        trial = predictions["trial"].to_numpy()
        people = members(self._person[trial])
        rows, other = [], reference["predicted"].to_numpy()

        def add(person: str, scores: Scores, gain: tuple[float, float, float]) -> None:
            gains = dict(zip(("gain", "gain_low", "gain_high"), gain, strict=True))
            rows.append({"person": person} | scores.to_row() | gains)

        for own in people if len(people) > 1 else ():
            part, person = predictions.iloc[own], str(self.design.people[trial[own[0]]])
            scores = self.score(part)
            scores = scores if scores.testable() else replace(scores, p=np.nan)
            add(person, scores, self.gain(other[own], part))
        add(EVERYONE, overall, self.gain(other, predictions))
        return pd.DataFrame(rows)

    def value(self, predictions: pd.DataFrame) -> float:
        """The score alone."""
        trial, predicted = predictions["trial"].to_numpy(), predictions["predicted"].to_numpy()
        return _mean(self._values(trial, predicted), self._weights(trial, self.metric))

    def score(self, predictions: pd.DataFrame) -> Scores:
        """The score with its interval and p value, and the other measures."""
        design = self.design
        trial, predicted = predictions["trial"].to_numpy(), predictions["predicted"].to_numpy()
        values, weights = self._values(trial, predicted), self._weights(trial, self.metric)
        score = _mean(values, weights)
        if design.classify:
            n_tested = len(np.unique(self._label[trial]))
            chance = 1 / (n_tested if n_tested > 1 else self._n_classes)
            measures = {
                "accuracy": _mean(values, self._weights(trial, ACCURACY)),
                "balanced_accuracy": _mean(values, self._weights(trial, BALANCED)),
                "auc": self._auc(trial, predictions),
            }
        else:
            errors, chance = predicted.astype(float) - design.y[trial], 0.0
            measures = {"r2": score, "mae": float(np.abs(errors).mean())}
            measures["rmse"] = float(np.sqrt(np.mean(errors**2)))
        return Scores(
            self.metric,
            score,
            *self._interval(trial, values, weights),
            chance,
            *self._test(trial, predicted, weights),
            design.unit,
            len(trial),
            len(np.unique(design.units[trial])),
            len(np.unique(self._person[trial])),
            measures,
        )

    def gain(self, other: np.ndarray, predictions: pd.DataFrame) -> tuple[float, float, float]:
        """How much higher ``other`` predictions of the same trials score, with a 95% interval."""
        trial, predicted = predictions["trial"].to_numpy(), predictions["predicted"].to_numpy()
        gains = self._values(trial, other) - self._values(trial, predicted)
        weights = self._weights(trial, self.metric)
        return _mean(gains, weights), *self._mean_interval(trial, gains, weights)

    def _values(self, trial: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """A number for each trial, whose weighted mean is the score."""
        y = self.design.y[trial]
        if self.design.classify:
            return (predicted == y).astype(float)
        spread = np.full(len(trial), self.design.y[self.design.used].var())
        for own in members(self._person[trial]) if self.design.unit != PEOPLE else ():
            spread[own] = y[own].var()
        return 1 - (predicted.astype(float) - y) ** 2 / np.where(spread > 0, spread, np.nan)

    def _weights(self, trial: np.ndarray, metric: str) -> np.ndarray:
        """Each person has an equal say, and in balanced accuracy each class too."""
        label = np.zeros(len(trial), int)
        if metric == BALANCED:  # a wrong label must not count as much as a whole person
            y = self.design.targets if self.design.unit == PEOPLE else self.design.y
            label = np.unique(y[trial], return_inverse=True)[1]
        n_labels = label.max() + 1
        cells, cell, sizes = np.unique(
            self._person[trial] * n_labels + label, return_inverse=True, return_counts=True
        )
        weights = 1 / (sizes[cell] * np.bincount(cells % n_labels)[label])
        return weights / weights.sum()

    def inflation(self, trial: np.ndarray) -> float:
        """The factor on a score's variance from folds that trained on each other's test trials.

        A chance likeness of two units counts twice there, once with either held out.
        """
        return 2.0 if self._split != "time" and np.ptp(self._fold[trial]) else 1.0

    def _over_people(
        self, trial: np.ndarray, values: np.ndarray, weights: np.ndarray
    ) -> list[tuple[float, float]]:
        many = len(np.unique(self._person[trial])) >= ENOUGH_PEOPLE
        return [mean_interval(values, weights, self._person[trial])] if many else []

    def _mean_interval(
        self, trial: np.ndarray, values: np.ndarray, weights: np.ndarray
    ) -> tuple[float, float]:
        if not self.independent:
            return np.nan, np.nan
        over_units = mean_interval(values, weights, self.design.units[trial], self.inflation(trial))
        return _widest([over_units, *self._over_people(trial, values, weights)])

    def _interval(
        self, trial: np.ndarray, values: np.ndarray, weights: np.ndarray
    ) -> tuple[float, float]:
        if not (self.design.classify and self.independent):
            low, high = self._mean_interval(trial, values, weights)
            return low, min(high, 1.0)
        unit = np.unique(self.design.units[trial], return_inverse=True)[1]
        score, n_effective = (
            _mean(values, weights),
            1 / float(np.sum(np.bincount(unit, weights) ** 2)),
        )
        if unit.max() + 1 >= _ENOUGH_UNITS:
            # A unit of many trials is seldom all right or all wrong, and so is worth a few trials.
            spread = np.ptp(mean_interval(values, weights, unit)) / 2 / 1.96
            worth = score * (1 - score) / spread**2 if spread > 1e-9 else 0
            most = min(_MOST_WORTH * n_effective, 1 / float(np.sum(weights**2)))
            n_effective = max(n_effective, min(worth, most))
        over_units = share_interval(score, n_effective / self.inflation(trial))
        low, high = _widest([over_units, *self._over_people(trial, values, weights)])
        return max(low, 0.0), min(high, 1.0)

    def _test(
        self, trial: np.ndarray, predicted: np.ndarray, weights: np.ndarray
    ) -> tuple[float, float]:
        """The p value, and the lowest that was possible."""
        design = self.design
        units = design.units[trial]
        if design.unit == RUNS and len(np.unique(self._person[trial])) > ENOUGH_PEOPLE:
            # A person's runs of one class may be of one day, so if possible they move as one.
            units = numbered(self._person[trial], design.targets[trial])
        _, heads, unit = np.unique(units, return_index=True, return_inverse=True)
        if len(heads) < 2 or not self.independent:
            return np.nan, 1.0
        if design.classify:
            truth, said = (v[:, None] == design.classes for v in (design.y[trial], predicted))
        else:
            mean = design.y[trial].mean()
            truth, said = (v[:, None].astype(float) - mean for v in (design.y[trial], predicted))
        # Each unit keeps its weight and its predictions, and is given the targets of another.
        sums = np.zeros((2, len(heads), truth.shape[1]))
        np.add.at(sums[0], unit, truth * weights[:, None])
        np.add.at(sums[1], unit, said / np.bincount(unit)[unit, None])
        strata = self._strata[trial[heads]]
        least = least_p(design.targets[trial[heads]], strata)
        return max(association_p(sums[0], sums[1], strata, self.inflation(trial)), least), least

    def _auc(self, trial: np.ndarray, predictions: pd.DataFrame) -> float:
        """Each class against the rest, averaged over people and folds; else over all at once."""
        classes, y = self.design.classes, self.design.y[trial]
        columns = [probability_column(label) for label in classes]
        if len(np.unique(y)) < 2 or not set(columns) <= set(predictions):
            return np.nan
        probabilities = predictions[columns].to_numpy()

        def area(own: np.ndarray) -> float:
            present = np.flatnonzero(np.isin(classes, y[own]))
            areas = [roc_area(y[own] == classes[c], probabilities[own, c]) for c in present]
            return float(np.mean(areas))

        person = None if self.design.unit == PEOPLE else self._person[trial]
        parts = members(numbered(self._fold[trial], person))
        mixed = [own for own in parts if len(np.unique(y[own])) > 1]
        return float(np.mean([area(own) for own in mixed or [np.arange(len(trial))]]))


def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    """Equal weights become exactly 1, so that 30 of 30 is 1 and not 0.99999."""
    return float(np.average(values, weights=weights / weights.max()))


def _widest(intervals: list[tuple[float, float]]) -> tuple[float, float]:
    lows, highs = np.transpose(intervals)
    return float(lows.min()), float(highs.max())
