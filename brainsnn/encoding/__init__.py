"""Signals to spikes, and back."""

from .algorithms import bsa, moving_window, split_signs, step_forward, tbr
from .signals import BSA, TBR, MovingWindow, SignalEncoder, StepForward
from .static import PopulationRank, RankOrder
from .tuning import tune_encoder

__all__ = [
    "BSA",
    "TBR",
    "MovingWindow",
    "PopulationRank",
    "RankOrder",
    "SignalEncoder",
    "StepForward",
    "bsa",
    "moving_window",
    "split_signs",
    "step_forward",
    "tbr",
    "tune_encoder",
]
