from .errors import PlainBrian2Warning as PlainBrian2Warning
from .record import SpikeRecord as SpikeRecord
from .record import bin_edges as bin_edges
from .simulator import Simulator as Simulator
