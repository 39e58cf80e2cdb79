"""The rules of Tan (2020) and Kasabov et al. (2023): by area, by cluster, and between stages."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fclusterdata

from ..fitted import FittedClassifier
from ..space import Space
from .activity import Activity
from .conditions import Condition, Membership, Rule, printed
from .regions import REACH, Region
from .ruleset import RuleSet

LEVELS = ("SMALL", "MEDIUM", "HIGH")
_MOST_CLUSTERED = 2000  # sites in a time bin; clustering takes their square


def level_memberships(threshold: float = 0.3, fuzzy: bool = True) -> dict[str, Membership]:
    """The three levels, which share the scaled rates from ``threshold`` to 1 evenly.

    Fuzzy ones are Gaussians that cross at one half; crisp ones are the intervals between.
    """
    if not 0 <= threshold < 1:
        raise ValueError(f"threshold must be from 0 to below 1, not {threshold!r}.")
    half = (1 - threshold) / 6
    shape, width = ("about", half / np.sqrt(2 * np.log(2))) if fuzzy else ("within", half + 1e-3)
    return {
        name: Membership(shape, printed(threshold + (2 * i + 1) * half), printed(width))
        for i, name in enumerate(LEVELS)
    }


def scaled(rates: np.ndarray) -> np.ndarray:
    """Each table (..., n_areas, n_bins) from 0 at its least to 1 at its greatest."""
    low, span = rates.min(axis=(-2, -1), keepdims=True), np.ptp(rates, (-2, -1), keepdims=True)
    return (rates - low) / np.where(span > 0, span, 1)


def _conditions(
    activity: Activity,
    cells: Sequence[tuple[Region, int, float, int]],
    levels: dict[str, Membership],
    kind: str = "firing rate",
) -> tuple[Condition, ...]:
    """A condition for each region, time bin, scaled rate and measure."""
    conditions = []
    for region, time, value, measure in cells:
        name = min(levels, key=lambda name: abs(levels[name].centre - value))
        start, end = activity.times[time : time + 2].tolist()
        place = activity.anatomy.describe(region)
        conditions.append(
            Condition(
                **place,
                **{"kind": kind, "level": name, "start": start, "end": end},
                membership=levels[name],
                weight=1.0,
                measure=measure,
            )
        )
    return tuple(conditions)


def _active(table: np.ndarray, regions: list[Region], threshold: float) -> list[Any]:
    """The cells of a scaled table (n_regions, n_bins) that reach the threshold, by time."""
    return [
        (regions[area], time, table[area, time], int(area * table.shape[1] + time))
        for time, area in np.argwhere((threshold <= table.T) & (table.T > 0))
    ]


def _items(activity: Activity, per: str) -> tuple[Activity, list[str]]:
    if per not in ("class", "prototype"):
        raise ValueError(f"per must be 'class' or 'prototype', not {per!r}.")
    if per == "class":
        return activity.per_class(), [""] * len(np.unique(activity.labels))
    return activity, [f"prototype {i}" for i in range(len(activity.labels))]


def _area_values(X: Any, activity: Activity, means: np.ndarray) -> np.ndarray:
    tables = scaled(means @ activity.rates_of(X))
    return tables.reshape(len(tables), -1)


def area_rules(
    activity: Activity,
    level: str = "lobe",
    per: str = "class",
    threshold: float = 0.3,
    fuzzy: bool = True,
    reach: float | None = REACH,
) -> RuleSet:
    """The thesis's Algorithm 6: the areas that are active in each time bin.

    Parameters
    ----------
    activity : Activity
    level : {"hemisphere", "lobe", "gyrus", "tissue", "cell_type"}
    per : {"class", "prototype"}
    threshold : float
        Mean rates per area and bin are scaled from 0 to 1, and kept at or above this.
    fuzzy : bool
        False gives crisp rules, whose conditions hold fully or not at all.
    reach : float or None
        Neurons farther than this many mm from every electrode are left out, so that no deep area
        takes the credit for one. None keeps all, as published.
    """
    levels = level_memberships(threshold, fuzzy)
    items, notes = _items(activity, per)
    regions = activity.anatomy.areas(level, reach)
    means = activity.anatomy.means(regions)
    rules = [
        Rule(label, _conditions(activity, _active(table, regions, threshold), levels), note)
        for label, table, note in zip(
            items.labels.tolist(), scaled(means @ items.rates), notes, strict=True
        )
    ]
    options = {"level": level, "per": per, "threshold": threshold, "fuzzy": fuzzy, "reach": reach}
    values = partial(_area_values, activity=activity, means=means)
    return RuleSet(tuple(rules), values, activity.source, partial(_remake, area_rules, options))


def _remake(
    make: Callable[..., RuleSet], options: dict[str, Any], source: FittedClassifier
) -> RuleSet:
    return make(Activity.of(source), **options)


def _cluster_values(X: Any, activity: Activity, cells: list[Any], reached: np.ndarray) -> Any:
    tables = scaled(activity.rates_of(X) * reached[:, None])
    columns = [tables[:, region.members, time].mean(axis=1) for region, time, _, _ in cells]
    return np.array(columns).reshape(len(cells), len(tables)).T


def cluster_rules(
    activity: Activity,
    per: str = "class",
    threshold: float = 0.3,
    fuzzy: bool = True,
    reach: float | None = REACH,
    diameter: float = 50.0,
) -> RuleSet:
    """The paper's Table 2: clusters with a centre and a radius, in order of their mean spike time.

    A neuron belongs to the time bin of its mean spike time. Those of a bin whose scaled rate
    reaches ``threshold`` are grouped into clusters at most ``diameter`` mm across. The rest is as
    in `area_rules`.
    """
    levels = level_memberships(threshold, fuzzy)
    items, notes = _items(activity, per)
    sites, reached = activity.anatomy.sites, activity.anatomy.reached(reach)
    middles = (activity.times[:-1] + activity.times[1:]) / 2
    rules, cells = [], []  # type: ignore[var-annotated]
    for label, rates, note in zip(items.labels.tolist(), items.rates, notes, strict=True):
        table, first = scaled(rates * reached[:, None]), len(cells)
        mean_time = rates @ middles / rates.sum(axis=1).clip(min=1e-12)
        bin_of_site = np.digitize(mean_time, activity.times[1:-1])
        for time, column in enumerate(table.T):
            active = np.flatnonzero((bin_of_site == time) & (column >= threshold) & (column > 0))
            active = active[np.argsort(-column[active], kind="stable")[:_MOST_CLUSTERED]]
            for members in _clusters(active, sites.positions, diameter):
                region = _named_cluster(members, sites)
                cells.append((region, time, column[members].mean(), len(cells)))
        rules.append(Rule(label, _conditions(activity, cells[first:], levels), note))
    options = {"per": per, "threshold": threshold, "fuzzy": fuzzy, "reach": reach}
    values = partial(_cluster_values, activity=activity, cells=cells, reached=reached)
    remake = partial(_remake, cluster_rules, options | {"diameter": diameter})
    return RuleSet(tuple(rules), values, activity.source, remake)


def _clusters(active: np.ndarray, positions: np.ndarray, diameter: float) -> list[np.ndarray]:
    if len(active) < 2:
        return [active] * len(active)
    numbers = fclusterdata(positions[active], diameter, criterion="distance", method="complete")
    return [active[numbers == number] for number in np.unique(numbers)]


def _named_cluster(members: np.ndarray, sites: Space) -> Region:
    points = sites.positions[members]
    distances = np.linalg.norm(points - points.mean(axis=0), axis=1)
    x, y, z = np.rint(points.mean(axis=0)).astype(int)
    name = f"cluster at ({x}, {y}, {z}) mm with radius {distances.max() + sites.spacing / 2:.0f} mm"
    return Region(name, str(sites.side[members[distances.argmin()]]), members)


def change_rules(
    before: Activity,
    after: Activity,
    level: str = "lobe",
    threshold: float = 0.3,
    reach: float | None = REACH,
) -> RuleSet:
    """What a stage of learning kept, added and lost, from one model's activity before and after.

    "kept" names the areas that are active both times, at the lesser of their two scaled rates.
    "new" and "faded" name those whose rate rose or fell, scaled by the greatest change. These rules
    describe, and do not predict.
    """
    if before.anatomy.sites != after.anatomy.sites or not np.array_equal(before.times, after.times):
        raise ValueError("Both activities must come from one cube, with the same time bins.")
    levels = level_memberships(threshold)
    regions = after.anatomy.areas(level, reach)
    old, new = (after.anatomy.means(regions) @ stage.overall() for stage in (before, after))
    change = (new - old) / (np.abs(new - old).max() or 1)
    tables = [
        ("kept", "firing rate", np.minimum(scaled(old), scaled(new))),
        ("new", "gain in firing rate", change),
        ("faded", "loss in firing rate", -change),
    ]
    rules = [
        Rule(outcome, _conditions(after, _active(table, regions, threshold), levels, kind))
        for outcome, kind, table in tables
    ]
    return RuleSet(tuple(rules))
