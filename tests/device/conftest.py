import gc
from unittest.mock import Mock

import brian2 as b2
import numpy as np
import pytest
from brian2.codegen.permutation_analysis import OrderDependenceError
from brian2.core.variables import ArrayVariable
from brian2.devices.device import all_devices, reset_device

import brainsnn.device  # noqa: F401
from brainsnn.engine import plain


@pytest.fixture
def device():
    b2.start_scope()
    b2.set_device("brainsnn")
    target = b2.prefs.codegen.target
    b2.prefs.codegen.target = "numpy"
    all_devices["brainsnn"].runs.clear()
    yield all_devices["brainsnn"]
    b2.prefs.codegen.target = target
    b2.defaultclock.dt = 0.1 * b2.ms
    reset_device()


def everything(network):
    """All that Brian2 keeps of a network, in the order of its objects."""
    found = [("t", np.array(network.t_))]
    for obj in network.sorted_objects:
        kind = type(obj).__name__
        for owner in (obj, obj.clock):
            for name, variable in getattr(owner, "variables", {}).items():
                if isinstance(variable, ArrayVariable) and "poissoninput" not in name:
                    values = variable.get_value().copy()
                    is_events = name.endswith("space")
                    found.append((f"{kind}.{name}", values[: values[-1]] if is_events else values))
        if "queue" in vars(obj):
            offset, slots = obj.queue._full_state()
            due = [(k, x) for k, slot in enumerate(slots[offset:] + slots[:offset]) for x in slot]
            found.append((f"{kind}.queue", np.array(due)))
    return found


@pytest.fixture
def compare(device, monkeypatch):
    """Runs a script on Brian2 and on the device. It yields its network wherever both must agree."""
    # After a change of delays one synapse can get two spikes in a step, of which NumPy drops one.
    monkeypatch.setattr(
        plain, "check_for_order_independence", Mock(side_effect=OrderDependenceError)
    )

    def compare(script, compiled=True):
        with plain.runtime_mode():
            expected = [everything(network) for network in script()]
        gc.collect()
        device.runs.clear()
        actual = [everything(network) for network in script()]
        assert not compiled or list(device.runs) == [None], device.runs
        assert expected
        for point, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
            for (name, found), (_, wanted) in zip(ours, theirs, strict=True):
                assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape), (point, name)
                found, wanted = found.astype(float), wanted.astype(float)
                margin = 1e-12 * np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
                np.testing.assert_allclose(found, wanted, 1e-9, margin, err_msg=f"{point}: {name}")

    return compare
