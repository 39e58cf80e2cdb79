"""Store a run's spikes once, and compare later runs with them."""

from __future__ import annotations

import re
import warnings
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..engine.record import BinnedRecord, SpikeRecord, as_edges
from .assertions import assert_same_shape, assert_same_spikes, assert_spike_counts
from .rates import assert_same_rates
from .storage import load_spikes, save_spikes

_COMPARISONS = ("spikes", "counts", "rates")


class NewReferenceWarning(UserWarning):
    """There was nothing to compare a run with, so it has become the reference."""


class SpikeRegression:
    """The ``spike_regression`` fixture. Call it with the result of a run.

    Parameters
    ----------
    folder : path
        Where the references are kept.
    stem : str
        What their names begin with.
    renew : bool
        Whether to replace them.
    """

    def __init__(self, folder: str | Path, stem: str, renew: bool = False) -> None:
        self.folder, self.stem, self.renew = Path(folder), stem, renew
        self._names: set[str] = set()

    def __call__(
        self,
        result: Any,
        compare: str = "spikes",
        *,
        bins: ArrayLike = 1,
        alpha: float = 0.001,
        name: str = "",
    ) -> None:
        """Compare a run with its reference, or store it if there is none.

        Parameters
        ----------
        result : brian2.SpikeMonitor or SpikeRecord
        compare : {"spikes", "counts", "rates"}
            Every spike; each neuron's count in each of `bins`; or, for a noisy model, rates as in
            `assert_same_rates` with the false-alarm level `alpha`.
        name : str
            Tells apart several results of one test.

        Raises
        ------
        AssertionError
            Says where the two first part, and where a picture of both is.
        """
        __tracebackhide__ = True
        if compare not in _COMPARISONS:
            raise ValueError(f"compare must be one of {_COMPARISONS}, got {compare!r}.")
        record, path = _as_record(result), self._path(name)
        picture = path.with_suffix(".failed.png")
        picture.unlink(missing_ok=True)
        if self.renew or not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            save_spikes(record, path, overwrite=True)
            if not self.renew:
                message = f"Stored {record} in {path}. Keep that file with the test."
                warnings.warn(message, NewReferenceWarning, stacklevel=2)
            return
        expected = load_spikes(path)
        try:
            _compare(record, expected, compare, bins, alpha)
        except AssertionError as error:
            _draw(record, expected, error).savefig(picture, dpi=120)
            raise AssertionError(
                f"{error}\nBoth runs are drawn in {picture}. If the change is meant, renew "
                f"{path.name} with pytest --renew-spikes."
            ) from None

    def _path(self, name: str) -> Path:
        if name in self._names:
            raise ValueError("Each result of one test needs a name= of its own.")
        self._names.add(name)
        return self.folder / f"{file_name(f'{self.stem}-{name}' if name else self.stem)}.npz"


def file_name(text: str) -> str:
    """A name that any file system takes, and that differs for different texts."""
    safe = re.sub(r"[^a-z0-9_.,=\[\]-]", "_", text.lower())[:120]
    return safe if safe == text else f"{safe}-{sha256(text.encode()).hexdigest()[:8]}"


def _as_record(result: Any) -> SpikeRecord:
    if isinstance(result, SpikeRecord):
        return result
    if not all(hasattr(result, name) for name in ("record", "count", "clock")):
        raise TypeError(f"Expected a SpikeMonitor or a SpikeRecord, got {type(result).__name__}.")
    if result.record:
        return SpikeRecord.from_monitor(result)
    n_steps, counts = int(result.clock.timestep[:]), np.array(result.count[:])
    return BinnedRecord(counts[None, :, None], as_edges(1, n_steps), n_steps, result.clock.dt_)


def _compare(
    actual: SpikeRecord, expected: SpikeRecord, compare: str, bins: Any, alpha: float
) -> None:
    if compare == "spikes":
        assert_same_spikes(actual, expected)
    elif compare == "rates":
        assert_same_rates(actual, expected, alpha)
    else:
        assert_same_shape(actual, expected)
        edges = as_edges(bins, expected.n_steps)
        assert_spike_counts(actual, expected.binned(edges), edges)


def _draw(actual: SpikeRecord, expected: SpikeRecord, error: AssertionError) -> Any:
    """Both runs in the trial in which they part: their spikes, and each neuron's count."""
    from matplotlib.figure import Figure

    trial = getattr(error, "trial", 0)
    figure = Figure((10, 5), layout="constrained")
    raster, totals = figure.subplots(1, 2, sharey=True, width_ratios=(4, 1))
    for record, label, marker, colour in (
        (expected, "stored", "o", "C0"),
        (actual, "now", "x", "C1"),
    ):
        style: dict[str, Any] = {
            "marker": marker,
            "color": colour,
            "ms": 3,
            "ls": "",
            "mfc": "none",
        }
        totals.plot(record[trial].counts()[0], np.arange(record.n_neurons), label=label, **style)
        if not isinstance(record, BinnedRecord):
            steps, neurons = record.events(trial)
            raster.plot(1000 * steps * record.dt, neurons, **style)
    if hasattr(error, "step"):
        raster.axvline(1000 * error.step * actual.dt, color="0.3", lw=1, label="first difference")
    raster.set(xlabel="Time (ms)", ylabel="Neuron", title=f"Trial {trial}")
    totals.set(xlabel="Spikes")
    figure.legend(loc="outside lower center", ncols=3)
    return figure
