"""Where in the head a pattern on the scalp comes from, and maps of where classes differ."""

from .maps import Maps, source_maps
from .scan import Scanner
from .source import Locator, Source

__all__ = ["Locator", "Maps", "Scanner", "Source", "source_maps"]
