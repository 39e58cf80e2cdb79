"""The pytest plugin. Pytest loads it for every project, so it imports nothing until it is used."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .regression import SpikeRegression


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("brainsnn").addoption(
        "--renew-spikes",
        action="store_true",
        help="replace the references of the spike_regression fixture with this run's spikes",
    )


def pytest_pycollect_makeitem(name: str, obj: object) -> list[pytest.Item] | None:
    """`from brian2 import *` brings a function `test`, which would run all of Brian2's tests."""
    return [] if name == "test" and getattr(obj, "__module__", None) == "brian2.tests" else None


@pytest.fixture
def spike_regression(request: pytest.FixtureRequest) -> SpikeRegression:
    """Compares a SpikeMonitor or a SpikeRecord with the spikes that this test first gave."""
    from .regression import SpikeRegression

    folder = request.path.with_name(f"{request.path.stem}_spikes")
    stem = ".".join(request.node.nodeid.split("::")[1:])
    return SpikeRegression(folder, stem, request.config.getoption("--renew-spikes"))
