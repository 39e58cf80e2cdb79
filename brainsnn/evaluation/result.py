"""What `evaluate` returns, and what it means in plain words."""

from __future__ import annotations

import json
import textwrap
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from .controls import BASELINES, EYES_ONLY, MODEL, NO_CUBE, NO_PLASTICITY, RHYTHMS_ONLY, SHUFFLED
from .scoring import EVERYONE, R2

_LEVEL = 0.05
_MOST = 0.75  # of the model's lead over chance: what a control must keep to explain the score
_PARTS = {
    NO_CUBE: ("The cube", "without it"),
    NO_PLASTICITY: ("Plasticity", "without it"),
    SHUFFLED: ("The placing of the electrodes", "when they are shuffled"),
}


def as_plain(result: Any, leave_out: tuple[str, ...] = ()) -> dict[str, Any]:
    """The fields of a result as JSON types: tables as lists of rows, NaN as None."""
    plain = {}
    for field in fields(result):
        value = getattr(result, field.name)
        if isinstance(value, pd.DataFrame):
            table = value.reset_index() if value.index.name else value
            value = json.loads(table.to_json(orient="records", double_precision=15))
        if field.name not in leave_out:
            plain[field.name] = value
    return plain


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Held-out scores of a model and its controls. Print it for the conclusions.

    Attributes
    ----------
    scores : DataFrame
        A row for each ``condition`` ("model" or a control) and ``person``; "all" is the mean over
        people, and the only row if there is one person. ``score`` is in ``metric``, with its 95%
        interval ``low`` to ``high``, its ``chance`` level and the ``p`` of a permutation test.
        ``gain``, from ``gain_low`` to ``gain_high``, is the model's score less this one's. Classes
        add ``accuracy``, ``balanced_accuracy`` and ``auc``, and numbers ``r2`` and ``mae``.
    predictions : DataFrame
        ``condition``, ``fold``, ``trial``, ``person``, ``run``, ``true``, ``predicted``, and a
        column ``p(label)`` for each class.
    confusion : DataFrame or None
        The model's counts, true classes in rows and predicted ones in columns; None for numbers.
    metric : {"accuracy", "balanced accuracy", "R²"}
        Balanced if one class is over 1.25 times as large as another.
    split, description : str
        The split that was used, and what it held out and saw.
    unit : str
        What counted as independent in the test: trials, stretches of time, runs or people.
    confounds : list of str
        A sentence for each of person, run and time that goes together with the class.
    skipped : dict
        The reason for each control that did not run.
    model : str
    parameters : dict
        The model's class and its parameters.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    confusion: pd.DataFrame | None
    metric: str
    split: str
    description: str
    unit: str
    confounds: list[str]
    skipped: dict[str, str]
    model: str
    parameters: dict[str, Any]

    @property
    def overall(self) -> pd.DataFrame:
        """The scores of all people together, indexed by condition."""
        last = self.scores.groupby("condition", sort=False).tail(1)
        return last.drop(columns="person").set_index("condition")

    @property
    def score(self) -> float:
        """The model's score."""
        return float(self.overall.loc[MODEL, "score"])

    def sentences(self) -> list[str]:
        """The findings, the result first."""
        rows = dict(self.overall.iterrows())
        found = [self._headline(rows[MODEL]), self.description, *self.confounds]
        if _above_chance(rows[MODEL]):
            found += _on_signal(rows) + _on_parts(rows)
        found += _on_baselines(rows)
        reasons: dict[str, list[str]] = {}
        for name, reason in self.skipped.items():
            reasons.setdefault(reason, []).append(name)
        return found + [f"Not run, as {why}: {', '.join(names)}." for why, names in reasons.items()]

    def summary(self) -> str:
        """The findings as text."""
        return "\n".join(textwrap.fill(s, 100, subsequent_indent="  ") for s in self.sentences())

    __repr__ = summary

    def to_dict(self) -> dict[str, Any]:
        """Everything, in types that JSON takes."""
        return {"score": _number(self.score), "summary": self.sentences()} | as_plain(self)

    def _headline(self, row: pd.Series) -> str:
        text = f"{self.metric[0].upper()}{self.metric[1:]} is {row.score:.2f}"
        if np.isfinite(row.low):
            text += f" (95% interval {row.low:.2f} to {row.high:.2f})"
        text += f" on {row.n_trials:.0f} held-out trials"
        people = self.scores[(self.scores.condition == MODEL) & (self.scores.person != EVERYONE)]
        if len(people):
            text += f" of {len(people)} people, from {people.score.min():.2f}"
            text += f" to {people.score.max():.2f}"
        if self.metric != R2:
            text += f"; chance is {row.chance:.2f}"
        if np.isnan(row.p):
            return f"{text}. There are too few independent {self.unit} to test it against chance."
        test = f"p {'<' if row.p < 0.001 else '='} {max(row.p, 0.001):.3f}, permuting {self.unit}"
        if _above_chance(row):
            return f"{text}. That is above chance ({test})."
        if row.p < _LEVEL:
            return f"{text}. There is nothing above chance, though predictions follow y ({test})."
        return f"{text}. There is nothing above chance ({test})."


def _number(value: float) -> float | None:
    return value if np.isfinite(value) else None


def _above_chance(row: pd.Series) -> bool:
    return bool(row.p < _LEVEL and row.score > row.chance)


def _difference(row: pd.Series) -> str:
    interval = f", 95% interval {row.gain_low:+.2f} to {row.gain_high:+.2f}"
    return f"{row.gain:+.2f}" + interval * bool(np.isfinite(row.gain_low))


def _on_signal(rows: dict[Any, pd.Series]) -> list[str]:
    found, model = [], rows[MODEL]
    if (eyes := rows.get(EYES_ONLY)) is not None:
        alone = f"the channels beside the eyes alone score {eyes.score:.2f}"
        if not _above_chance(eyes):
            found.append(f"The eye channels do not explain the score: {alone}, not above chance.")
        elif eyes.score - eyes.chance >= _MOST * (model.score - model.chance):
            found.append(
                f"The eye channels explain the score: {alone}, so it may come from eye movement "
                "and not from the brain."
            )
        else:
            found.append(f"The eye channels explain part of the score: {alone}.")
    if (rhythms := rows.get(RHYTHMS_ONLY)) is not None:
        verdict = "above chance" if _above_chance(rhythms) else "not above chance"
        found.append(f"On 8-30 Hz only, the model scores {rhythms.score:.2f}, {verdict}.")
    return found


def _on_parts(rows: dict[Any, pd.Series]) -> list[str]:
    found = []
    for name, (part, without) in _PARTS.items():
        if (row := rows.get(name)) is not None:
            effect = "lowers" if row.gain_high < 0 else "adds nothing measurable to"
            effect = "adds to" if row.gain_low > 0 else effect
            found.append(
                f"{part} {effect} the score, which is {row.score:.2f} {without} "
                f"(gain {_difference(row)})."
            )
    return found


def _on_baselines(rows: dict[Any, pd.Series]) -> list[str]:
    scores = {name: rows[name].score for name in BASELINES if name in rows}
    if not scores:
        return []
    name = max(scores, key=lambda name: scores[name])
    best = rows[name]
    verdict = "is not measurably different from"
    if best.gain_low > 0 or best.gain_high < 0:
        verdict = "beats" if best.gain > 0 else "loses to"
    elif np.isnan(best.gain_low):
        verdict = "scores above" if best.gain > 0 else "does not beat"
    listed = ", ".join(f"{name} {score:.2f}" for name, score in scores.items())
    if verdict == "beats" and not _above_chance(rows[MODEL]):
        return [f"Baselines: {listed}. Beating them means nothing at chance."]
    return [f"Baselines: {listed}. The model {verdict} the best, {name} ({_difference(best)})."]
