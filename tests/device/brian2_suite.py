"""Run the installed Brian2's own tests on the device, and count the runs that were compiled.

    python tests/device/brian2_suite.py [PYTEST OPTION ...]

A run that falls back on Brian2 passes any test, so this also fails if too few were compiled.
"""

import re
import sys
import warnings
from collections import Counter
from pathlib import Path

import brian2 as b2
import pytest
from brian2.devices.device import all_devices
from brian2.tests import PreferencePlugin, make_argv

import brainsnn.device  # noqa: F401
from brainsnn.engine import PlainBrian2Warning

LEAST_COMPILED = 0.85
# Standalone mode's own tests choose their own device.
MARKERS = "not standalone_only"
# Tests that do not apply, with the reason.
NOT_APPLICABLE = {
    "test_ufunc_at_vectorisation": "it counts the log messages of Brian2's NumPy code generator",
    "test_set_reset_device_implicit": "it needs the runtime device to be the active one",
    "test_check_for_invalid_values_linear_integrator": "SymPy 1.14 hangs on it, on any device",
}


class Plugin:
    def pytest_runtest_setup(self):
        b2.seed(0)

    def pytest_collection_modifyitems(self, items):
        for item in items:
            reason = NOT_APPLICABLE.get(item.originalname)
            if item.path.stem == "test_spatialneuron" and item.get_closest_marker("long"):
                reason = "it takes minutes, all of them on Brian2 itself"
            if reason:
                item.add_marker(pytest.mark.skip(reason=reason))


def kind_of(reason):
    """A reason without the names of objects and variables."""
    return re.sub(r" '[^']*'| \(.*\)", "", reason or "compiled")


def main():
    warnings.simplefilter("ignore", PlainBrian2Warning)
    b2.prefs.codegen.target = "numpy"
    b2.prefs.logging.console_log_level = "ERROR"
    b2.BrianLogger.log_level_error()
    preferences = PreferencePlugin(b2.prefs)
    preferences.device = "brainsnn"
    options = make_argv([str(Path(b2.__file__).parent / "tests")], MARKERS)
    options += ["-p", "no:cacheprovider", "-W", "ignore", *sys.argv[1:]]
    failed = pytest.main(options, plugins=[preferences, Plugin()])

    runs = Counter()
    for reason, count in all_devices["brainsnn"].runs.items():
        runs[kind_of(reason)] += count
    for reason, count in runs.most_common():
        print(f"{count:5} {reason}")
    counted = sum(count for reason, count in runs.items() if not reason.startswith("Spatial"))
    share = runs["compiled"] / max(counted, 1)
    print(f"Brian2 {b2.__version__}: {share:.1%} of {counted} runs outside SpatialNeuron compiled")
    return int(failed or share < LEAST_COMPILED)


if __name__ == "__main__":
    sys.exit(main())
