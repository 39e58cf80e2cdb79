"""The spiking network: its wiring, its Brian2 objects, learning and pruning."""

from .base import BaseCube
from .columns import Columns
from .history import History
from .layout import Layout
from .models import Neuron, Plasticity, bundled_models
from .network import Blueprint, Brian2Cube
from .presets import BandCube, Cube, NoCube
from .schedule import Schedule, class_rewards
from .synapses import Projection, prune_weakest, small_world
from .wiring import Circuit, PassThrough, SmallWorld, Wiring

__all__ = [
    "BandCube",
    "BaseCube",
    "Blueprint",
    "Brian2Cube",
    "Circuit",
    "Columns",
    "Cube",
    "History",
    "Layout",
    "Neuron",
    "NoCube",
    "PassThrough",
    "Plasticity",
    "Projection",
    "Schedule",
    "SmallWorld",
    "Wiring",
    "bundled_models",
    "class_rewards",
    "prune_weakest",
    "small_world",
]
