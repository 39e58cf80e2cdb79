"""Scores of held-out predictions, with intervals and tests over what is really independent."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from ..statistics import accuracy_interval, association_p, mean_interval
from ..trials import Trials
from .inputs import constant_within
from .splits import Plan
from .timeline import recordings

EVERYONE = "all"
ACCURACY, BALANCED, R2 = "accuracy", "balanced accuracy", "R²"
ENOUGH_PEOPLE = 5  # from here on, the interval of a mean is over people


def unequal(y: np.ndarray) -> bool:
    """Whether class sizes differ so much that plain accuracy would mislead."""
    sizes = np.unique(y, return_counts=True)[1]
    return bool(sizes.max() > 1.25 * sizes.min())


def probability_column(label: Any) -> str:
    """The name of a class's column in a table of predictions."""
    return f"p({label})"


class Scorer:
    """Scores tables of predictions that have the columns trial, fold and predicted.

    Trials that share their target for a common cause (a person, a run, overlapping samples) form
    one unit. Shuffling and intervals go by units, within strata that no unit leaves.
    """

    def __init__(self, trials: Trials, plan: Plan, classify: bool) -> None:
        self.y, self.people = np.asarray(trials.y), np.asarray(trials.subjects)
        self.classify, self.crossed = classify, plan.split != "time"
        self.metric = (BALANCED if unequal(self.y) else ACCURACY) if classify else R2
        self.classes, self.codes = np.unique(self.y, return_inverse=True)
        person, run = pd.factorize(self.people)[0], recordings(trials)
        self.of_person = constant_within(self.y, person)
        if self.of_person:
            self.unit, self.units, self.strata = "people", person, np.zeros(len(run), int)
        elif constant_within(self.y, run):
            self.unit, self.units, self.strata = "runs", run, person
        else:
            self.units, self.strata = self._stretches(plan), run.copy()
            self.unit = "trials" if len(set(self.units)) == len(run) else "stretches of time"
            for number, fold in enumerate(plan.folds if self.unit == "trials" else ()):
                self.strata[fold.test] += number * len(run)

    def _stretches(self, plan: Plan) -> np.ndarray:
        order = plan.timeline.in_order(np.arange(len(self.y)))
        starts, reach = plan.timeline.starts[order], plan.timeline.reach
        begins = np.diff(starts, prepend=-np.inf) > reach
        if self.classify:
            begins[1:] |= np.diff(self.codes[order]) != 0
        else:
            since = starts - np.maximum.accumulate(np.where(begins, starts, -np.inf))
            begins[1:] |= np.diff(since // reach) != 0
        return np.cumsum(begins)[np.argsort(order)]

    def table(
        self, predictions: pd.DataFrame, reference: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """A row for each person if there are several, and then one for `EVERYONE`.

        ``gain`` is how much higher the ``reference`` scores on the same trials.
        """
        owners = self.people[predictions["trial"]]
        parts = [(name, owners == name) for name in pd.unique(owners)]
        rows = []
        for person, own in [*parts[: len(parts) * (len(parts) > 1)], (EVERYONE, slice(None))]:
            row = {"person": str(person)} | self.score(predictions[own])
            if reference is not None:
                row |= self._gain(reference[own], predictions[own])
            rows.append(row)
        return pd.DataFrame(rows)

    def score(self, rows: pd.DataFrame) -> dict[str, Any]:
        """The score with its interval and p value, and the other measures."""
        trial, said = rows["trial"].to_numpy(), rows["predicted"].to_numpy()
        credit, weights = self._credit(rows), self._weights(trial, self.metric)
        score = float(weights @ credit)
        low, high = self._interval(credit, weights, trial)
        row = {"n_trials": len(trial), "score": score, "low": low, "high": high}
        row |= {"chance": 0.0, "p": self._p(rows, weights)}
        if not self.classify:
            return row | {"r2": score, "mae": float(np.abs(said - self.y[trial]).mean())}
        return row | {
            "chance": 1 / len(self.classes),
            "accuracy": float(self._weights(trial, ACCURACY) @ credit),
            "balanced_accuracy": float(self._weights(trial, BALANCED) @ credit),
            "auc": self._auc(rows),
        }

    def _credit(self, rows: pd.DataFrame) -> np.ndarray:
        """A number for each trial, whose weighted mean is the score."""
        trial, said = rows["trial"].to_numpy(), rows["predicted"].to_numpy()
        if self.classify:
            return (said == self.y[trial]).astype(float)
        by_person = pd.Series(self.y[trial]).groupby(self.people[trial])
        own = by_person.transform("var", ddof=0).to_numpy()
        spread = np.full(len(trial), self.y.var()) if self.of_person else own
        return 1 - (said - self.y[trial]) ** 2 / np.where(spread > 0, spread, np.nan)

    def _weights(self, trial: np.ndarray, metric: str) -> np.ndarray:
        """Each person has an equal say, and in balanced accuracy each class too."""
        label = self.codes[trial] * (metric == BALANCED)
        cells = pd.DataFrame({"person": self.people[trial], "label": label})
        sizes = cells.groupby(["person", "label"]).transform("size")
        weights = 1 / (sizes * cells.groupby("label")["person"].transform("nunique")).to_numpy()
        return weights / weights.sum()

    def _independent(self, trial: np.ndarray) -> np.ndarray:
        many = len(set(self.people[trial])) >= ENOUGH_PEOPLE
        return (self.people if many else self.units)[trial]

    def _interval(
        self, credit: np.ndarray, weights: np.ndarray, trial: np.ndarray
    ) -> tuple[float, float]:
        low, high = mean_interval(credit, weights, self._independent(trial))
        if not self.classify:
            return low, min(high, 1.0)
        n = round(1 / np.sum(np.bincount(self.units[trial], weights) ** 2))
        score = float(weights @ credit)
        least, most = accuracy_interval(round(score * n), n)
        if len(set(self.people[trial])) < ENOUGH_PEOPLE:
            low = high = score
        return max(min(low, least), 0.0), min(max(high, most), 1.0)

    def _gain(self, reference: pd.DataFrame, rows: pd.DataFrame) -> dict[str, float]:
        trial = rows["trial"].to_numpy()
        gains = self._credit(reference) - self._credit(rows)
        weights = self._weights(trial, self.metric)
        low, high = mean_interval(gains, weights, self._independent(trial))
        return {"gain": float(weights @ gains), "gain_low": low, "gain_high": high}

    def _p(self, rows: pd.DataFrame, weights: np.ndarray) -> float:
        trial, said = rows["trial"].to_numpy(), rows["predicted"].to_numpy()
        if self.classify:
            truth = np.eye(len(self.classes))[self.codes[trial]]
            said = said[:, None] == self.classes
        else:
            truth, said = (v[:, None] - self.y.mean() for v in (self.y[trial], said.astype(float)))
        units = self.units[trial]
        if len(set(units)) < 2:
            return np.nan
        return association_p(
            pd.DataFrame(truth * weights[:, None]).groupby(units).sum().to_numpy(),
            pd.DataFrame(said).groupby(units).mean().to_numpy(),
            pd.Series(self.strata[trial]).groupby(units).first().to_numpy(),
            1 + (self.crossed and rows["fold"].nunique() > 1),
        )

    def _auc(self, rows: pd.DataFrame) -> float:
        """The mean over folds, each class against the rest; pooled if no fold has two classes."""
        columns = [probability_column(label) for label in self.classes]
        if not set(columns) <= set(rows):
            return np.nan

        def area(part: pd.DataFrame) -> float:
            codes = self.codes[part["trial"]]
            if len(present := np.unique(codes)) < 2:
                return np.nan
            return np.mean([roc_auc_score(codes == c, part[columns[c]]) for c in present]).item()

        areas = pd.Series([area(part) for _, part in rows.groupby("fold")])
        return float(areas.mean()) if areas.notna().any() else area(rows)
