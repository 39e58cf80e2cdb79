"""NeuCube on Brian2: a brain-shaped spiking network that learns from EEG and explains itself."""

import lazy_loader

# The public names are declared in __init__.pyi and load on first use, so that import is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"
