"""Fuzzy rules over brain areas and time, which can be read, run and checked."""

from .activity import Activity
from .conditions import Condition, Membership, Rule
from .evidence import RuleEvidence
from .published import area_rules, change_rules, cluster_rules, level_memberships
from .regions import Anatomy
from .ruleset import RuleSet
from .short import short_rules

__all__ = [
    "Activity",
    "Anatomy",
    "Condition",
    "Membership",
    "Rule",
    "RuleEvidence",
    "RuleSet",
    "area_rules",
    "change_rules",
    "cluster_rules",
    "level_memberships",
    "short_rules",
]
