from .record import SpikeRecord as SpikeRecord
from .record import bin_edges as bin_edges
