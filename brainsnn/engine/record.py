"""The spikes of many trials. Needs NumPy alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# What a record has for each trial besides its spikes.
_EXTRAS = ("states", "monitors", "parameters", "final")


def bin_edges(n_steps: int, n_bins: int) -> np.ndarray:
    """The ``n_bins + 1`` step edges that split a trial into bins as even as whole steps allow."""
    if not isinstance(n_bins, Integral) or not 1 <= n_bins <= n_steps:
        raise ValueError(
            f"The number of bins must be a whole number from 1 to the {n_steps} steps "
            f"of a trial, got {n_bins!r}."
        )
    return np.arange(n_bins + 1, dtype=np.int64) * n_steps // n_bins


def as_edges(bins: ArrayLike, n_steps: int) -> np.ndarray:
    """Checked step edges, from edges or from a number of even bins."""
    edges = np.asarray(bins)
    if edges.ndim == 0:
        return bin_edges(n_steps, edges.item())
    if edges.ndim != 1 or len(edges) < 2 or edges.dtype.kind not in "iuf" or np.any(edges % 1):
        raise ValueError(f"Bin edges must be two or more whole step numbers, got {bins!r}.")
    edges = edges.astype(np.int64)
    if edges[0] < 0 or edges[-1] > n_steps or np.any(edges[1:] <= edges[:-1]):
        raise ValueError(f"Bin edges must increase and lie from 0 to {n_steps}, got {bins!r}.")
    return edges


def as_spikes(spikes: ArrayLike) -> np.ndarray:
    """Checked boolean (n_trials, n_neurons, n_steps), from booleans or zeros and ones."""
    array = np.asarray(spikes)
    if array.ndim != 3:
        raise ValueError(
            f"Spikes must have shape (n_trials, n_neurons, n_steps), got {array.shape}. "
            "For one trial, pass spikes[None]."
        )
    if array.dtype == bool:
        return array
    if array.dtype.kind not in "iuf":
        raise TypeError(f"Spikes must be boolean, got dtype {array.dtype}.")
    flags = array == 1
    if np.count_nonzero(flags) != np.count_nonzero(array):
        raise ValueError(
            f"Spikes must be boolean, or 0 and 1, got the value {array[array != flags][0]}. "
            "Give each sign of a signed train its own input."
        )
    return flags


def neuron_dtype(n_neurons: int) -> np.dtype:
    """The type in which a record stores neuron indices."""
    return np.dtype(np.uint16 if n_neurons <= 2**16 else np.int32)


class Raster(NamedTuple):
    """One trial's spikes: the `steps` that have any, their `counts`, and all their `neurons`."""

    steps: np.ndarray
    counts: np.ndarray
    neurons: np.ndarray

    @staticmethod
    def of(steps: np.ndarray, neurons: np.ndarray, n_neurons: int) -> Raster:
        """From each spike's step and neuron, in order."""
        return Raster(
            *np.unique(steps, return_counts=True), neurons.astype(neuron_dtype(n_neurons))
        )

    @staticmethod
    def join(parts: Sequence[Raster]) -> Raster:
        return (
            parts[0] if len(parts) == 1 else Raster(*map(np.concatenate, zip(*parts, strict=True)))
        )


def label(key: Any) -> str:
    """The name of a constant, or "group.variable" for a pair (group, variable)."""
    return key if isinstance(key, str) else f"{key[0].name}.{key[1]}"


class Labelled(dict[str, Any]):
    """Values by `label`, which can also be looked up by the pair that the label is of."""

    def __missing__(self, key: Any) -> Any:
        if label(key) not in self:
            raise KeyError(f"{label(key)!r} is not among {list(self)}.")
        return self[label(key)]


class SpikeRecord:
    """The spikes of a group of neurons over trials of equal length.

    Get one from `Simulator.run`, `from_monitor`, `from_dense` or `from_events`. Indexing picks
    trials and gives a record, also for one trial. Records with the same spikes are equal.

    Attributes
    ----------
    n_trials, n_neurons, n_steps : int
    dt : float
        The length of a step in seconds.
    trial, step, neuron : ndarray of int, shape (n_spikes,)
        One entry per spike, sorted by trial, then step, then neuron.
    states : dict
        Recorded state variables by name, each (n_trials, n_chosen, n_samples) with its unit.
    monitors : dict
        What the network's own monitors saw, by monitor name, each with trials as its first axis.
    parameters : dict
        The values that a sweep gave each trial, by the constant's name or by (group, variable).
    final : dict
        The values that variables had when each trial ended, by (group, variable), each
        (n_trials, n_elements) with its unit.
    """

    def __init__(self, rasters: Sequence[Raster], n_neurons: int, n_steps: int, dt: float) -> None:
        self._rasters = list(rasters)
        self._describe(len(rasters), n_neurons, n_steps, dt)

    def _describe(self, n_trials: int, n_neurons: int, n_steps: int, dt: float) -> None:
        if not 0 < float(dt) < np.inf:
            raise ValueError(f"dt must be a positive number of seconds, got {dt!r}.")
        self.n_trials, self.n_neurons, self.n_steps = int(n_trials), int(n_neurons), int(n_steps)
        self.dt = float(dt)
        self.states: dict[str, Any] = {}
        self.monitors: dict[str, Any] = {}
        self.parameters, self.final = Labelled(), Labelled()

    @staticmethod
    def from_events(
        trial: ArrayLike, step: ArrayLike, neuron: ArrayLike, shape: Sequence[int], dt: float
    ) -> SpikeRecord:
        """From one entry per spike, in any order; `shape` is (n_trials, n_neurons, n_steps)."""
        n_trials, n_neurons, n_steps = shape
        sizes = {"trial": n_trials, "step": n_steps, "neuron": n_neurons}
        columns = [np.asarray(column) for column in (trial, step, neuron)]
        for (name, size), column in zip(sizes.items(), columns, strict=True):
            if column.ndim != 1 or column.shape != columns[0].shape:
                raise ValueError("trial, step and neuron must be 1-D and of one length.")
            wrong = column[(column < 0) | (column >= size) | (column % 1 != 0)]
            if wrong.size:
                raise ValueError(f"A spike has {name} {wrong[0]}, outside the {size} {name}s.")
        trial, step, neuron = (column.astype(np.int64) for column in columns)
        keys = np.sort((trial * n_steps + step) * n_neurons + neuron)
        if np.any(keys[1:] == keys[:-1]):
            raise ValueError("A neuron spikes twice in one step; use a smaller dt.")
        slots, neuron = np.divmod(keys, max(n_neurons, 1))
        trial, step = np.divmod(slots, max(n_steps, 1))
        edges = pairwise(np.searchsorted(trial, np.arange(n_trials + 1)))
        rasters = [Raster.of(step[a:b], neuron[a:b], n_neurons) for a, b in edges]
        return SpikeRecord(rasters, n_neurons, n_steps, dt)

    @staticmethod
    def from_dense(spikes: ArrayLike, dt: float) -> SpikeRecord:
        """From a boolean array (n_trials, n_neurons, n_steps) and the step in seconds."""
        spikes = as_spikes(spikes)
        _, n_neurons, n_steps = spikes.shape
        dtype, rasters = neuron_dtype(n_neurons), []
        for trial, counts in zip(spikes, spikes.sum(axis=1, dtype=np.int32), strict=True):
            steps = np.flatnonzero(counts)
            rasters.append(Raster(steps, counts[steps], np.nonzero(trial.T)[1].astype(dtype)))
        return SpikeRecord(rasters, n_neurons, n_steps, dt)

    @staticmethod
    def from_monitor(
        spike_monitor: Any, n_trials: int = 1, n_steps: int | None = None
    ) -> SpikeRecord:
        """From a Brian2 `SpikeMonitor` that saw `n_trials` trials back to back from time 0.

        `n_steps`, the length of a trial, defaults to an even share of the time that has run.
        """
        if not spike_monitor.record:
            raise ValueError("This SpikeMonitor kept no spike times: make it with record=True.")
        if n_trials < 1:
            raise ValueError(f"n_trials must be at least 1, got {n_trials}.")
        dt = float(spike_monitor.clock.dt_)
        if n_steps is None:
            elapsed = round(float(spike_monitor.clock.t_[:]) / dt)
            n_steps, rest = divmod(elapsed, n_trials)
            if rest or not n_steps:
                raise ValueError(
                    f"The {elapsed} steps that have run do not split into {n_trials} trials; "
                    "pass n_steps."
                )
        steps = np.rint(np.asarray(spike_monitor.t_[:]) / dt).astype(np.int64)
        trial, step = np.divmod(steps, n_steps)
        shape = (n_trials, len(spike_monitor.source), n_steps)
        return SpikeRecord.from_events(trial, step, spike_monitor.i[:], shape, dt)

    @property
    def shape(self) -> tuple[int, int, int]:
        """(n_trials, n_neurons, n_steps)."""
        return self.n_trials, self.n_neurons, self.n_steps

    @property
    def n_spikes(self) -> int:
        """The number of spikes in all trials."""
        return sum(len(raster.neurons) for raster in self._rasters)

    @cached_property
    def trial(self) -> np.ndarray:
        return np.repeat(np.arange(self.n_trials), [len(x.neurons) for x in self._rasters])

    @cached_property
    def step(self) -> np.ndarray:
        steps = (np.repeat(raster.steps, raster.counts) for raster in self._rasters)
        return np.concatenate([np.empty(0, np.intp), *steps], dtype=np.intp)

    @cached_property
    def neuron(self) -> np.ndarray:
        neurons = (raster.neurons for raster in self._rasters)
        return np.concatenate([np.empty(0, np.intp), *neurons], dtype=np.intp)

    def events(self, trial: int) -> tuple[np.ndarray, np.ndarray]:
        """The steps and the neurons of one trial's spikes."""
        steps, counts, neurons = self._rasters[trial]
        return np.repeat(steps, counts), neurons.astype(np.intp)

    def counts(self) -> np.ndarray:
        """Spikes per trial and neuron, (n_trials, n_neurons)."""
        counts = np.empty((self.n_trials, self.n_neurons), np.int32)
        for row, raster in zip(counts, self._rasters, strict=True):
            row[:] = np.bincount(raster.neurons, minlength=self.n_neurons)
        return counts

    def binned(self, edges: ArrayLike) -> np.ndarray:
        """Spikes per time bin, (n_trials, n_neurons, n_bins).

        `edges` is a number of even bins, or increasing step numbers. A bin leaves out its end.
        """
        edges = as_edges(edges, self.n_steps)
        n_bins = len(edges) - 1
        binned = np.empty((self.n_trials, self.n_neurons, n_bins), np.int32)
        for table, (steps, counts, neurons) in zip(binned, self._rasters, strict=True):
            cuts = np.concatenate([[0], counts.cumsum()])[np.searchsorted(steps, edges)]
            cells = neurons[cuts[0] : cuts[-1]].astype(np.intp) * n_bins
            cells += np.repeat(np.arange(n_bins), np.diff(cuts))
            table[:] = np.bincount(cells, minlength=table.size).reshape(table.shape)
        return binned

    def first_steps(self) -> np.ndarray:
        """The step of each neuron's first spike, (n_trials, n_neurons); -1 if it was silent."""
        first = np.full((self.n_trials, self.n_neurons), self.n_steps, np.int64)
        for trial, row in enumerate(first):
            steps, neurons = self.events(trial)
            np.minimum.at(row, neurons, steps)
        first[first == self.n_steps] = -1
        return first

    def to_dense(self) -> np.ndarray:
        """The spikes as a boolean array (n_trials, n_neurons, n_steps)."""
        dense = np.zeros(self.shape, bool)
        for trial, raster in enumerate(dense):
            raster.T[self.events(trial)] = True
        return dense

    def to_brian2(self, trial: int) -> tuple[np.ndarray, Any]:
        """One trial's indices and times (with units, from its start), like `SpikeMonitor.it`."""
        from brian2 import second

        steps, neurons = self.events(trial)
        return neurons, steps * self.dt * second

    def to_frame(self) -> Any:
        """A pandas table with a row for each trial: the parameters that are one number, in SI
        units, its `n_spikes`, and the mean `rate` of a neuron in hertz."""
        import pandas as pd

        table = {name: np.asarray(x) for name, x in self.parameters.items() if x.ndim == 1}
        n_spikes = self.counts().sum(axis=1)
        rate = n_spikes / (max(self.n_neurons, 1) * self._counted_steps() * self.dt)
        return pd.DataFrame(table | {"n_spikes": n_spikes, "rate": rate}).rename_axis("trial")

    def _counted_steps(self) -> int:
        return self.n_steps

    @staticmethod
    def concatenate(records: Iterable[SpikeRecord]) -> SpikeRecord:
        """Join the trials of records with the same neurons, steps and dt."""
        records = list(records)
        layouts = {record._layout() for record in records}
        if len(layouts) != 1:
            raise ValueError(
                "Need one or more records with the same neurons, steps, dt and bins, "
                f"got {records}."
            )
        joined = records[0]._join(records)
        for name in _EXTRAS:
            setattr(joined, name, _join_extras([getattr(record, name) for record in records]))
        return joined

    def beside(self, other: SpikeRecord) -> SpikeRecord:
        """With the neurons of another record of the same trials, numbered after these."""
        if (len(self), self.n_steps, self.dt) != (len(other), other.n_steps, other.dt):
            raise ValueError(f"Need records with the same trials and steps, got {[self, other]}.")
        n_neurons, rasters = self.n_neurons + other.n_neurons, []
        for trial in range(len(self)):
            steps, neurons = np.hstack([self.events(trial), other.events(trial)])
            neurons[len(self._rasters[trial].neurons) :] += self.n_neurons
            order = steps.argsort(kind="stable")  # which merges two sorted runs quickly
            rasters.append(Raster.of(steps[order], neurons[order], n_neurons))
        return SpikeRecord(rasters, n_neurons, self.n_steps, self.dt)

    def _layout(self) -> tuple:
        return self.n_neurons, self.n_steps, self.dt

    def _join(self, records: Sequence[Any]) -> SpikeRecord:
        return SpikeRecord([x for record in records for x in record._rasters], *self._layout())

    def _pick(self, trials: np.ndarray) -> SpikeRecord:
        return SpikeRecord([self._rasters[trial] for trial in trials], *self._layout())

    def _arrays(self) -> list[np.ndarray]:
        return [array for raster in self._rasters for array in raster]

    def __len__(self) -> int:
        return self.n_trials

    def __iter__(self) -> Iterator[SpikeRecord]:
        return (self[trial] for trial in range(self.n_trials))

    def __getitem__(self, trials: Any) -> SpikeRecord:
        trials = np.arange(self.n_trials)[trials].reshape(-1)
        picked = self._pick(trials)
        for name in _EXTRAS:
            setattr(picked, name, _pick_extras(getattr(self, name), trials))
        return picked

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SpikeRecord):
            return NotImplemented
        return (
            self.n_trials == other.n_trials
            and self._layout() == other._layout()
            and all(map(np.array_equal, self._arrays(), other._arrays()))
        )

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {self.n_spikes} spikes of {self.n_neurons} neurons in "
            f"{self.n_trials} trials of {self.n_steps} steps, dt={self.dt:g} s>"
        )


class BinnedRecord(SpikeRecord):
    """A record that kept only `counts` (n_trials, n_neurons, n_bins) between step `edges`."""

    def __init__(self, counts: np.ndarray, edges: np.ndarray, n_steps: int, dt: float) -> None:
        self._counts = counts
        self.edges = edges
        self._describe(counts.shape[0], counts.shape[1], n_steps, dt)

    def _no_times(self) -> Any:
        raise ValueError("This record kept binned counts only. Run without `bins` for spike times.")

    _rasters = property(_no_times)  # type: ignore[assignment]

    @property
    def n_spikes(self) -> int:
        """The number of spikes inside the bins."""
        return int(self._counts.sum(dtype=np.int64))

    def counts(self) -> np.ndarray:
        """Spikes per trial and neuron from the first edge to the last, (n_trials, n_neurons)."""
        return self._counts.sum(axis=2, dtype=np.int32)

    def binned(self, edges: ArrayLike) -> np.ndarray:
        """Spikes per bin, (n_trials, n_neurons, n_bins), for the kept edges or some of them."""
        edges = as_edges(edges, self.n_steps)
        if np.array_equal(edges, self.edges):
            return self._counts.copy(order="K")
        if not np.isin(edges, self.edges).all():
            raise ValueError(
                f"This record kept counts between the steps {self.edges.tolist()} only, "
                f"so it cannot give {edges.tolist()}."
            )
        cuts = np.searchsorted(self.edges, edges)
        return np.add.reduceat(self._counts[..., : cuts[-1]], cuts[:-1], axis=2, dtype=np.int32)

    def _counted_steps(self) -> int:
        return int(self.edges[-1] - self.edges[0])

    def _layout(self) -> tuple:
        return (*super()._layout(), tuple(self.edges))

    def _join(self, records: Sequence[Any]) -> SpikeRecord:
        counts = np.concatenate([record._counts for record in records])
        return BinnedRecord(counts, self.edges, self.n_steps, self.dt)

    def _pick(self, trials: np.ndarray) -> SpikeRecord:
        return BinnedRecord(self._counts[trials], self.edges, self.n_steps, self.dt)

    def _arrays(self) -> list[np.ndarray]:
        return [self._counts]


def _pick_extras(extras: Any, trials: np.ndarray) -> Any:
    if isinstance(extras, dict):
        return type(extras)({name: _pick_extras(x, trials) for name, x in extras.items()})
    return extras[trials]


def _join_extras(parts: Sequence[Any]) -> Any:
    """Join states or monitors along trials, keeping the names that all parts have."""
    first = parts[0]
    if isinstance(first, dict):
        shared = [name for name in first if all(name in part for part in parts)]
        return type(first)({x: _join_extras([part[x] for part in parts]) for x in shared})
    if isinstance(first, SpikeRecord):
        return SpikeRecord.concatenate(parts)
    joined = np.concatenate([np.asarray(part) for part in parts])
    # NumPy's concatenate would drop a Brian2 unit.
    return type(first)(joined, dim=first.dim) if hasattr(first, "dim") else joined
