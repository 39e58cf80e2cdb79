"""What users of `evaluate` meet of the scorer, which lies below rules and estimators."""

from ..scoring import EVERYONE, SPLITS, Decisions, Scores, TimeGapSplit

__all__ = ["EVERYONE", "SPLITS", "Decisions", "Scores", "TimeGapSplit"]
