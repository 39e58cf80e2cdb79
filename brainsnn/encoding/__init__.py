"""Signals to spikes, and back."""

from .algorithms import bsa, moving_window, split_signs, step_forward, tbr
from .bands import BandEncoder, level_spikes
from .filterbank import FilterBank
from .signals import BSA, TBR, MovingWindow, SignalEncoder, StepForward
from .static import PopulationRank, RankOrder
from .tuning import tune_encoder
from .whitening import Whitener

__all__ = [
    "BSA",
    "TBR",
    "BandEncoder",
    "FilterBank",
    "MovingWindow",
    "PopulationRank",
    "RankOrder",
    "SignalEncoder",
    "StepForward",
    "Whitener",
    "bsa",
    "level_spikes",
    "moving_window",
    "split_signs",
    "step_forward",
    "tbr",
    "tune_encoder",
]
