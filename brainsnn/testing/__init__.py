"""Regression tests on spikes, for use with pytest or any other runner."""

import lazy_loader

# Lazy, since pytest imports the plugin in this package for every project.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
