import gc
import os
import signal
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

# A run in the background inherits an ignored Ctrl-C, which Brian2's own handler would try to call.
signal.signal(signal.SIGINT, signal.default_int_handler)
matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared_folder(name):
    folder = SHARED / name
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"needs the folder ../shared/{name}")
    return folder


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    """Brian2 collects garbage before every run. That need not visit what earlier modules left."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    return shared_folder("data")


@pytest.fixture(scope="session")
def reference():
    """The folder with the plain Brian2 yardstick and the accuracy baselines."""
    return shared_folder("reference")


@pytest.fixture(scope="session")
def planted():
    """Simulated EEG of 12 channels: a slow wave under C4 for "left", and under C3 for "right"."""
    from brainsnn.datasets import simulate_eeg

    names = ["Fp1", "Fp2", "F3", "F4", "T7", "C3", "Cz", "C4", "T8", "P3", "P4", "Oz"]
    return simulate_eeg(90, names)
