"""Rules on the brain along a time line, and their memberships."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.path import Path

from ..checks import check_kind
from ..rules import Condition, Membership, Rule, RuleSet, level_memberships
from ..space import Space, from_coordinates, talairach
from ..trials import list_names
from .canvas import (
    BLUE,
    FAINT,
    GREY,
    INK,
    PALETTE,
    TIME,
    VERMILION,
    WIDTH,
    channel_label,
    legend_beside,
    note,
    panels,
    plain,
)
from .glass import View, draw_views

_N_BRAINS = 5
_DOWNWARD = ("negativity", "fall", "loss in firing rate")
_SHAPES = {"eyes": "D", "scalp": "s"}
_ROW = 0.33  # inches


def _rule_for(rules: RuleSet | Rule, outcome: Any) -> Rule:
    check_kind(rules, RuleSet | Rule, "rules must be the result of model.rules()")
    listed = [rules] if isinstance(rules, Rule) else list(rules)
    found = [rule for rule in listed if outcome is None or rule.outcome == outcome]
    if not found:
        outcomes = list(dict.fromkeys(rule.outcome for rule in listed))
        raise ValueError(f"No rule is for {outcome!r}. The outcomes are {list_names(outcomes)}.")
    return found[0]


def _leading(rule: Rule, most: int) -> list[Condition]:
    """The conditions of most weight, in the rule's order; among equals, from each time in turn."""
    turns: dict[float, count] = defaultdict(count)
    ranks = [
        (-c.weight, c.level == "SMALL", c.level == "MEDIUM", next(turns[c.start]))
        for c in rule.conditions
    ]
    kept = sorted(range(len(ranks)), key=ranks.__getitem__)[:most]
    return [rule.conditions[index] for index in sorted(kept)]


def _colour(condition: Condition) -> str:
    if condition.level == "MEDIUM":
        return GREY
    return BLUE if condition.kind in _DOWNWARD or condition.level != "HIGH" else VERMILION


def _badge(ax: Axes, x: float, y: float, number: int, c: Condition, **options: Any) -> None:
    look: dict[str, Any] = {"mec": "white", "mew": 0.6, "clip_on": False, "zorder": 4}
    ax.plot(x, y, _SHAPES.get(c.origin, "o"), ms=10.5, color=_colour(c), **look, **options)
    style: dict[str, Any] = {"size": 6.5, "weight": "bold", "color": "white", "zorder": 5}
    ax.text(x, y, str(number), ha="center", va="center_baseline", **style, **options)


def _apart(places: np.ndarray, least: float) -> np.ndarray:
    """Push places on the page away from each other until their badges no longer overlap."""
    places = places + 0.01 * least * np.exp(2.4j * np.arange(len(places)))[:, None].view(float)
    for _ in range(40):
        gaps = places[:, None] - places
        lengths = np.linalg.norm(gaps, axis=2, keepdims=True).clip(min=1e-9)
        places = places + 0.3 * (gaps / lengths * (least - lengths).clip(min=0)).sum(axis=1)
    return places


def _draw_places(
    ax: Axes, view: View, numbered: Sequence[tuple[int, Condition]], heaviest: float, least: float
) -> None:
    """A disc and a badge at each condition's place, and a line between the two of a coupling."""
    ends = [(n, c, point) for n, c in numbered for point in (c.centre, c.partner_centre) if point]
    ends = [end for end in ends if view.shows(np.array(end[2]))]
    centres = view.project(np.array([point for *_, point in ends]).reshape(-1, 3))
    badges = _apart(centres, least)
    for (number, c, _), centre, (x, y) in zip(ends, centres, badges, strict=True):
        if c.origin not in ("eyes", "scalp"):  # neither is a place in the brain
            disc = Circle(centre, c.radius, fc=_colour(c), alpha=0.08 + 0.4 * c.weight / heaviest)
            ax.add_patch(disc).set_clip_path(Path(view.outline), ax.transData)
        _badge(ax, x, y, number, c)
    for number, c in numbered:
        if len(own := badges[[n == number for n, *_ in ends]]) == 2:
            ax.plot(*own.T, color=_colour(c), lw=0.8 + 1.5 * c.weight / heaviest)


def _draw_brains(
    ax: Axes, conditions: Sequence[Condition], edges: np.ndarray | None, space: Space | None
) -> None:
    """One from above for each window of time; with no ``edges``, three views for all."""
    heaviest = max((c.weight for c in conditions), default=0) or 1
    if edges is None:
        for view in draw_views(ax, space or talairach()):
            least = 0.028 * np.ptp(ax.get_xlim())
            _draw_places(ax, view, list(enumerate(conditions, 1)), heaviest, least)
        return
    width, height = np.ptp(View.of("top", space).outline, axis=0)
    cell = max(1.1 * width, 0.85 * height)
    for index, (start, end) in enumerate(pairwise(edges)):
        view = View.of("top", space, (index + 0.5) * cell)
        view.draw(ax)
        # A condition shows in a window if they overlap by half of the shorter of the two.
        present = [
            (number, c)
            for number, c in enumerate(conditions, 1)
            if min(end, c.end) - max(start, c.start) > 0.499 * min(end - start, c.end - c.start)
        ]
        _draw_places(ax, view, present, heaviest, 0.12 * cell)
    ax.set(xlim=(0, (len(edges) - 1) * cell), ylim=(-0.52 * height, 0.52 * height))
    ax.set_aspect("equal", anchor="S")
    ax.set_axis_off()


def _remarks(c: Condition) -> str:
    # In a cube with no anatomy, the area is itself the channel.
    electrodes = ", ".join(map(channel_label, c.electrodes[:3])) * (c.origin == "neurons")
    remarks = [electrodes * bool(c.side), c.brodmann * (not c.partner)]
    remarks += [f"±{c.radius:g} mm" * (c.origin == "brain"), "possibly ocular" * c.doubtful]
    remarks.append("" if c.recurrence is None else f"recurs {c.recurrence:.0%}")
    return " · ".join(filter(None, remarks))


def _draw_rows(ax: Axes, conditions: Sequence[Condition], edges: np.ndarray | None) -> None:
    """Each condition in words, above a bar for its time; with no ``edges``, for its weight."""
    heaviest = max((c.weight for c in conditions), default=0) or 1
    across = ax.get_yaxis_transform()
    for row, c in enumerate(conditions):
        ax.axhline(row + 0.25, color=FAINT, lw=0.6, zorder=0)
        bar = (c.end - c.start, 0.07 + 0.26 * c.weight / heaviest, c.start)
        ax.barh(row + 0.25, *((c.weight, 0.2) if edges is None else bar), color=_colour(c))
        _badge(ax, 0.012, row - 0.2, row + 1, c, transform=across)
        words = plain(replace(c, timed=False).statement, 100)
        style: dict[str, Any] = {"transform": across, "va": "center_baseline"}
        size = "small" if len(words) < 76 else "x-small"
        ax.text(0.03, row - 0.2, words, size=size, color=INK, **style)
        ax.text(1, row - 0.2, _remarks(c), size="x-small", color=GREY, ha="right", **style)
    ax.set(ylim=(max(len(conditions), 1) - 0.3, -0.6), yticks=[])
    if edges is None:
        ax.set(xlim=(0, 1.05 * heaviest), xlabel="Weight in the rule")
    else:
        ax.set(xlim=(edges[0], edges[-1]), xlabel=TIME)
        for edge in edges[1:-1]:
            ax.axvline(edge, color="#EEEEEE", lw=0.8, zorder=0)
    ax.spines["left"].set_visible(False)
    if not conditions:
        note(ax, "Nothing stands out")


def plot_rule(
    rules: RuleSet | Rule, outcome: Any = None, max_conditions: int = 12, ax: Any = None
) -> Figure:
    """A rule on the brain from above in five windows, and below them on a time line: two axes.

    It draws the first rule for ``outcome``, by default the first of all. Vermilion stands for
    positivity, a rise or a high level, and blue for their opposites. A disc is where a source may
    be, and its shade and the thickness of its bar give its weight. A diamond is the eyes, a square
    the scalp, and a line a coupling. If no condition speaks of time, there is no time line.
    """
    rule, source = _rule_for(rules, outcome), rules.source if isinstance(rules, RuleSet) else None
    conditions = _leading(rule, max_conditions)
    span = [time for c in rule.conditions for time in (c.start, c.end)] or [0, 1]
    space = None
    if source is not None:
        span, space = list(source.times), source.model.cube.layout_.sites
    elif conditions and not any(c.side for c in conditions):  # areas with no anatomy
        corners = [np.add(c.centre, sign * c.radius) for c in conditions for sign in (-1, 1)]
        space = from_coordinates(corners, "none")
    timed = not conditions or any(c.timed for c in conditions)
    edges = np.linspace(min(span), max(span), _N_BRAINS + 1) if timed else None
    heights = [1.75 if timed else 2.5, _ROW * (len(conditions) + 0.5)]
    figure, (top, bottom) = panels(ax, (WIDTH, sum(heights) + 0.9), 2, height_ratios=heights)
    _draw_brains(top, conditions, edges, space)
    _draw_rows(bottom, conditions, edges)
    title = f"Rule for “{plain(rule.outcome)}”" + (f", {plain(rule.note)}" if rule.note else "")
    if len(conditions) < len(rule.conditions):
        title += f": {len(conditions)} of its {len(rule.conditions)} conditions"
    top.set_title(title, size="medium", pad=12)  # clear of the marks around a frontal source
    return figure


def _curve(ax: Axes, membership: Membership, limits: tuple[float, float], **style: Any) -> Any:
    values = np.linspace(*limits, num=400)
    ax.set(xlim=limits, ylim=(0, 1.05), ylabel="Membership")
    return ax.plot(values, membership(values), lw=1.5, **style)[0]


def plot_memberships(
    rules: RuleSet | Rule | None = None, outcome: Any = None, n: int = 4, ax: Any = None
) -> Figure:
    """The memberships of a rule's first ``n`` conditions, numbered as printed.

    For a published rule, or with none, these are the levels SMALL, MEDIUM and HIGH.
    """
    conditions = () if rules is None else _rule_for(rules, outcome).conditions
    if conditions and conditions[0].membership.unit:
        curves = {
            f"{number}. {c.area}: {c.kind}": c.membership
            for number, c in enumerate(conditions[:n], 1)
        }
        reach = [m.centre + side * 4 * m.width for m in curves.values() for side in (-1, 1)]
        limits, label = (min(reach), max(reach)), "Measure (spikes per second)"
    else:
        ordered = sorted(conditions, key=lambda c: c.membership.centre)
        curves = {c.level: c.membership for c in ordered} or level_memberships()
        limits, label = (0, 1), "Firing rate, scaled from 0 to 1"
    figure, (ax,) = panels(ax, (WIDTH, 2.6))
    entries = {
        name: _curve(ax, membership, limits, color=PALETTE[i % 7], ls=("-", "--", "-.", ":")[i % 4])
        for i, (name, membership) in enumerate(curves.items())
    }
    ax.set_xlabel(label)
    legend_beside(ax, entries)
    return figure
