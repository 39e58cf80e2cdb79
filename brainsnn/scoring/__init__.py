"""The one scorer: what is independent in a set of trials, how to split it, and how to score it.

It knows no model. `evaluate`, the evidence for rules, transfer studies and the command line all
use it.
"""

from .decisions import Decisions, decide, positive_class
from .design import PEOPLE, RUNS, STRETCHES, TRIALS, Design
from .footprint import Footprint
from .people import as_ids, by_id, target_is_person
from .repeats import originals
from .scorer import EVERYONE, Scorer, Scores, prediction_table, probability_column
from .splits import ADAPTATIONS, SPLITS, Fold, Plan, plan_folds
from .timegap import TimeGapSplit

__all__ = [
    "ADAPTATIONS",
    "EVERYONE",
    "PEOPLE",
    "RUNS",
    "SPLITS",
    "STRETCHES",
    "TRIALS",
    "Decisions",
    "Design",
    "Fold",
    "Footprint",
    "Plan",
    "Scorer",
    "Scores",
    "TimeGapSplit",
    "as_ids",
    "by_id",
    "decide",
    "originals",
    "plan_folds",
    "positive_class",
    "prediction_table",
    "probability_column",
    "target_is_person",
]
