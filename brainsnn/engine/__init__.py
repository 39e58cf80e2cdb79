"""Run Brian2 networks over many trials as one compiled loop."""

import lazy_loader

# Lazy, so that code which only reads spike records never imports Brian2.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
