"""Rules on the brain along a time line, and their memberships."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.path import Path

from ..rules import Condition, Membership, Rule, RuleSet, level_memberships
from ..space import Space, from_coordinates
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
from .glass import View

_N_BRAINS = 5
_DOWNWARD = ("negativity", "fall", "loss in firing rate")
_ROW = 0.33  # inches


def _rule_for(rules: RuleSet | Rule, outcome: Any) -> Rule:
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


def _badge(ax: Axes, x: float, y: float, number: int, colour: str, **options: Any) -> None:
    ax.plot(
        x, y, "o", ms=10.5, color=colour, mec="white", mew=0.6, clip_on=False, zorder=4, **options
    )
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


def _draw_brains(
    ax: Axes, conditions: Sequence[Condition], edges: np.ndarray, space: Space | None
) -> None:
    width, height = np.ptp(View.of("top", space).outline, axis=0)
    cell = max(1.1 * width, 0.85 * height)
    heaviest = max((c.weight for c in conditions), default=0) or 1
    for index, (start, end) in enumerate(pairwise(edges)):
        view = View.of("top", space, (index + 0.5) * cell)
        view.draw(ax)
        # A condition shows in a window if they overlap by half of the shorter of the two.
        present = [
            (number, c)
            for number, c in enumerate(conditions, 1)
            if min(end, c.end) - max(start, c.start) > 0.499 * min(end - start, c.end - c.start)
        ]
        centres = view.project(np.array([c.centre for _, c in present]).reshape(-1, 3))
        badges = _apart(centres, 0.11 * cell)
        for (number, c), centre, (x, y) in zip(present, centres, badges, strict=True):
            disc = Circle(centre, c.radius, fc=_colour(c), alpha=0.08 + 0.4 * c.weight / heaviest)
            ax.add_patch(disc).set_clip_path(Path(view.outline), ax.transData)
            _badge(ax, x, y, number, _colour(c))
    ax.set(xlim=(0, (len(edges) - 1) * cell), ylim=(-0.52 * height, 0.52 * height))
    ax.set_aspect("equal", anchor="S")
    ax.set_axis_off()


def _remarks(condition: Condition) -> str:
    # In a cube with no anatomy, the area is itself the channel.
    remarks = [", ".join(map(channel_label, condition.electrodes[:3]))] * bool(
        condition.electrodes and condition.side
    )
    if condition.ocular:
        remarks.append("possibly ocular")
    if condition.recurrence is not None:
        remarks.append(f"recurs {condition.recurrence:.0%}")
    return " · ".join(remarks)


def _draw_time_line(ax: Axes, conditions: Sequence[Condition], edges: np.ndarray) -> None:
    heaviest = max((c.weight for c in conditions), default=0) or 1
    across = ax.get_yaxis_transform()
    for row, c in enumerate(conditions):
        ax.axhline(row + 0.25, color=FAINT, lw=0.6, zorder=0)
        thickness = 0.07 + 0.26 * c.weight / heaviest
        ax.barh(row + 0.25, c.end - c.start, thickness, c.start, color=_colour(c))
        _badge(ax, 0.012, row - 0.2, row + 1, _colour(c), transform=across)
        words = plain(f"{c.area}: {c.kind} is {c.level}", 68)
        style: dict[str, Any] = {"transform": across, "va": "center_baseline"}
        ax.text(0.03, row - 0.2, words, size="small", color=INK, **style)
        ax.text(1, row - 0.2, _remarks(c), size="x-small", color=GREY, ha="right", **style)
    for edge in edges[1:-1]:
        ax.axvline(edge, color="#EEEEEE", lw=0.8, zorder=0)
    ax.set(xlim=(edges[0], edges[-1]), ylim=(max(len(conditions), 1) - 0.3, -0.6), yticks=[])
    ax.set_xlabel(TIME)
    ax.spines["left"].set_visible(False)
    if not conditions:
        note(ax, "Nothing stands out")


def plot_rule(
    rules: RuleSet | Rule, outcome: Any = None, max_conditions: int = 12, ax: Any = None
) -> Figure:
    """A rule on the brain from above in five windows, and below them on a time line: two axes.

    It draws the first rule for ``outcome``, by default the first of all. Vermilion stands for
    positivity, a rise or a high level, and blue for their opposites. A disc is a condition's area,
    and its shade and the thickness of its bar give its weight.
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
    edges = np.linspace(min(span), max(span), _N_BRAINS + 1)
    heights = [1.75, _ROW * (len(conditions) + 0.5)]
    figure, (top, bottom) = panels(ax, (WIDTH, sum(heights) + 0.9), 2, height_ratios=heights)
    _draw_brains(top, conditions, edges, space)
    _draw_time_line(bottom, conditions, edges)
    title = f"Rule for “{plain(rule.outcome)}”" + (f", {plain(rule.note)}" if rule.note else "")
    if len(conditions) < len(rule.conditions):
        title += f": {len(conditions)} of its {len(rule.conditions)} conditions"
    top.set_title(title, size="medium")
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
