import importlib
from pathlib import Path

import numpy as np
import pytest

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"


@pytest.mark.parametrize("targets", ["by trial", "by block", "by run", "by person", "numbers"])
def test_random_targets_are_seldom_above_chance(monkeypatch, targets):
    """The nearest neighbour would find any leak, and then be above chance nearly every time."""
    monkeypatch.syspath_prepend(BENCHMARKS)
    simulation = importlib.import_module("false_alarms")
    names = [name for name in simulation.DESIGNS if name.startswith(targets)]
    rates = [simulation.rates(n, lambda t: simulation.of_scores(t, True), 12) for n in names]
    assert np.max(rates) <= 0.25
    assert np.mean(rates) <= 0.07
