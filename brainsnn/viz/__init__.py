"""Figures. Each takes ``ax`` and returns the Matplotlib figure.

``ax`` is the axes to draw on, a list of them for a figure of several panels, or an empty figure to
fill. With none, a new pyplot figure is made.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
