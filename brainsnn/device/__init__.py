"""A Brian2 device that runs any script on the engine.

Importing this module registers it::

    import brainsnn.device
    brian2.set_device("brainsnn")
"""

from ..engine.startup import import_brian2

import_brian2()

from brian2.devices.device import all_devices  # noqa: E402

from .device import EngineDevice  # noqa: E402

__all__ = ["EngineDevice"]

all_devices["brainsnn"] = EngineDevice()
