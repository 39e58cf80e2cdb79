"""The spiking network: its wiring, its Brian2 objects, learning and pruning."""

from .absent import NoCube
from .banded import BandCube
from .base import BaseCube
from .classic import Cube
from .layout import Layout
from .models import Neuron, Plasticity, bundled_models
from .network import Blueprint, Brian2Cube
from .wiring import Projection, prune_weakest, small_world

__all__ = [
    "BandCube",
    "BaseCube",
    "Blueprint",
    "Brian2Cube",
    "Cube",
    "Layout",
    "Neuron",
    "NoCube",
    "Plasticity",
    "Projection",
    "bundled_models",
    "prune_weakest",
    "small_world",
]
