"""Signals to spikes, and back."""

from .algorithms import bsa, moving_window, split_signs, step_forward, tbr
from .bands import BandEncoder, level_spikes
from .base import Encoder, Observation, Trace, as_encoder
from .filterbank import FilterBank
from .inputs import Inputs, Places
from .signals import BSA, TBR, MovingWindow, SignalEncoder, StepForward
from .static import PopulationRank, RankOrder
from .tuning import tune_encoder
from .whitening import Whitener

__all__ = [
    "BSA",
    "TBR",
    "BandEncoder",
    "Encoder",
    "FilterBank",
    "Inputs",
    "MovingWindow",
    "Observation",
    "Places",
    "PopulationRank",
    "RankOrder",
    "SignalEncoder",
    "StepForward",
    "Trace",
    "Whitener",
    "as_encoder",
    "bsa",
    "level_spikes",
    "moving_window",
    "split_signs",
    "step_forward",
    "tbr",
    "tune_encoder",
]
