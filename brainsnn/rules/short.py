"""Short rules that tell the classes apart: a few conditions that together imitate the network."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import nnls
from sklearn.utils import check_scalar

from .candidates import Candidates
from .conditions import Condition, Membership, Rule, printed
from .evidence import recurrence
from .ruleset import RuleSet

N_RESAMPLES = 20
_SOFTNESS = 1.0  # the width of a membership, in standard deviations of its measure
_LEAST_SHARE = 0.01


class _Pick(NamedTuple):
    table: int
    patch: int
    aspect: int
    sign: int


def _choose(
    candidates: list[Candidates], targets: list[np.ndarray], signs: list[np.ndarray], most: int
) -> dict[_Pick, float]:
    """Forward selection of the measures whose sum best follows the target score, and their weights.

    A measure may only count in the direction in which its class differs from the others, so that
    each condition is true of the class on its own.
    """
    wanted = [c.covariance_with(target) for c, target in zip(candidates, targets, strict=True)]
    left = [matrix.copy() for matrix in wanted]
    unexplained = [c.spreads**2 for c in candidates]
    basis: list[list[np.ndarray]] = [[] for _ in candidates]
    picks: list[_Pick] = []
    for _ in range(most):
        gains = [
            (rest * sign).clip(min=0)
            * (free > 1e-6 * c.spreads**2)
            / np.sqrt(free + 0.02 * c.spreads**2)
            for c, rest, sign, free in zip(candidates, left, signs, unexplained, strict=True)
        ]
        table = int(np.argmax([gain.max() for gain in gains]))
        patch, aspect = map(int, np.unravel_index(gains[table].argmax(), gains[table].shape))
        if gains[table][patch, aspect] <= 0:
            break
        # One step of Gram-Schmidt, on the covariances of all measures with the chosen one.
        patches, aspects = candidates[table].covariances
        new = np.outer(patches[patch], aspects[aspect])
        new -= sum(old * old[patch, aspect] for old in basis[table])
        length = np.sqrt(new[patch, aspect])
        left[table] -= new / length * left[table][patch, aspect] / length
        left[table][patch, aspect] = 0
        unexplained[table] = (unexplained[table] - (new / length) ** 2).clip(min=0)
        basis[table].append(new / length)
        picks.append(_Pick(table, patch, aspect, int(signs[table][patch, aspect])))
    if not picks:
        return {}
    gram = np.array([[_covariance(candidates, a, b) for b in picks] for a in picks])
    goal = np.array([p.sign * wanted[p.table][p.patch, p.aspect] for p in picks])
    root = np.linalg.cholesky(gram + 0.02 * np.diag(gram.diagonal()))
    return dict(zip(picks, nnls(root.T, np.linalg.solve(root, goal))[0], strict=True))


def _covariance(candidates: list[Candidates], a: _Pick, b: _Pick) -> float:
    if a.table != b.table:
        return 0.0
    patches, aspects = candidates[a.table].covariances
    return a.sign * b.sign * patches[a.patch, b.patch] * aspects[a.aspect, b.aspect]


def _rules(reader: Any, effects: np.ndarray, most: int) -> tuple[list[Rule], list[_Pick]]:
    candidates, targets = reader.candidates, reader.targets(effects)
    measures = [c.measures(effects) for c in candidates]
    baselines = [c.measures(reader.baseline) for c in candidates]
    rules, used = [], []  # type: ignore[var-annotated]
    for index, label in enumerate(reader.model.readout_.classes_.tolist()):
        others = [(m.sum(axis=0) - m[index]) / (len(m) - 1) for m in measures]
        gaps = [m[index] - rest for m, rest in zip(measures, others, strict=True)]
        chosen = _choose(candidates, [t[index] for t in targets], list(map(np.sign, gaps)), most)
        spreads = {p: candidates[p.table].spreads[p.patch, p.aspect] for p in chosen}
        total = sum(weight * spreads[pick] for pick, weight in chosen.items())
        shares = {p: w * spreads[p] / total for p, w in chosen.items() if w > 0}
        conditions = []
        for pick in sorted(shares, key=lambda p: -abs(gaps[p.table][p[1:3]]) / spreads[p]):
            if shares[pick] >= _LEAST_SHARE:
                table, cell = pick.table, pick[1:3]
                middle = baselines[table][cell] + others[table][cell] + gaps[table][cell] / 2
                conditions.append(_condition(reader, pick, middle, shares[pick], len(used)))
                used.append(pick)
        rules.append(Rule(label, tuple(conditions)))
    return rules, used


def _condition(reader: Any, pick: _Pick, middle: float, share: float, measure: int) -> Condition:
    candidates = reader.candidates[pick.table]
    aspect = candidates.aspects[pick.aspect]
    kind, level = aspect.high if pick.sign > 0 else aspect.low
    width = _SOFTNESS * candidates.spreads[pick.patch, pick.aspect] * candidates.hertz
    centre = _facing(candidates, pick) * middle * candidates.hertz
    shape = "above" if level == "HIGH" else "below"
    # The centre is rounded no more coarsely than the width, which may be far smaller.
    digits = 2 - int(np.floor(np.log10(width)))
    return Condition(
        **reader.anatomy.describe(reader.patches[pick.patch]),
        **{"kind": kind, "level": level, "start": float(aspect.start), "end": float(aspect.end)},
        membership=Membership(shape, float(f"{round(centre, digits):g}"), printed(width), "Hz"),
        weight=round(float(share), 2),
        measure=measure,
    )


def _facing(candidates: Candidates, pick: _Pick) -> int:
    """-1 if the condition's words name the opposite of the measure, as negativity and fall do."""
    return -1 if pick.sign < 0 and candidates.aspects[pick.aspect].low[1] == "HIGH" else 1


def _values(X: Any, reader: Any, picks: list[_Pick]) -> np.ndarray:
    rows = reader.rows(X)
    values = np.empty((len(rows), len(picks)))
    for column, pick in zip(values.T, picks, strict=True):
        candidates = reader.candidates[pick.table]
        sites = np.flatnonzero(candidates.patches[pick.patch])
        patch = candidates.patches[pick.patch, sites] @ candidates.table(rows)[:, sites]
        measured = patch @ candidates.aspects[pick.aspect].columns
        column[:] = _facing(candidates, pick) * measured * candidates.hertz
    return values


def _resampled_effects(reader: Any, rng: np.random.Generator) -> np.ndarray:
    """The class effects as another sample of trials might give them: half the output neurons."""
    sums, counts = reader.neurons
    taken = np.zeros(counts.shape, np.float32)
    for row, used in zip(taken, counts > 0, strict=True):
        row[rng.permutation(np.flatnonzero(used))[: (used.sum() + 1) // 2]] = 1
    half = np.einsum("ck,ckf->cf", taken, sums) / (taken * counts).sum(axis=1, keepdims=True)
    return reader.effects + half - sums.sum(axis=1) / counts.sum(axis=1, keepdims=True)


def short_rules(reader: Any, max_conditions: int = 12, resample: bool = True) -> RuleSet:
    """One rule per class, its most telling condition first. See `NeuCubeClassifier.rules`."""
    check_scalar(max_conditions, "max_conditions", Integral, min_val=1, max_val=200)
    if len(reader.effects) < 2:
        raise ValueError("Rules tell classes apart, but the model has learned only one so far.")
    rules, picks = _rules(reader, reader.effects, max_conditions)
    if resample and np.count_nonzero(reader.neurons[1], axis=1).min() > 1:
        rng = np.random.default_rng(0)
        samples = (_resampled_effects(reader, rng) for _ in range(N_RESAMPLES))
        others = [RuleSet(tuple(_rules(reader, e, max_conditions)[0])) for e in samples]
        shares = iter(recurrence(RuleSet(tuple(rules)), others))
        rules = [
            replace(r, conditions=tuple(replace(c, recurrence=next(shares)) for c in r.conditions))
            for r in rules
        ]
    remake = partial(short_rules, max_conditions=max_conditions, resample=False)
    return RuleSet(tuple(rules), partial(_values, reader=reader, picks=picks), reader, remake)
