from .engine import Simulator as Simulator
from .engine import SpikeRecord as SpikeRecord
from .io import read_trials as read_trials
from .trials import Trials as Trials

__version__: str
