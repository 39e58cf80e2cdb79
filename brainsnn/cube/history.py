"""What chosen neurons went through while their cube learned."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..encoding import split_signs
from ..engine import SpikeRecord
from ..state import Saved
from .layout import Layout
from .learning import Runner
from .models import PROJECTIONS
from .network import Blueprint

_USUAL, _MOST = 6, 1000  # neurons
_PROBED = 16  # trials, in which rates are measured after a pass of learning from errors
_GROWTH = 8  # the trials so far over those between two entries


@dataclass(frozen=True, eq=False)
class History(Saved):
    """Entries from before the first trial until now, ever further apart.

    Attributes
    ----------
    neurons : ndarray of int, shape (n_neurons,)
        Numbered as in a record.
    n_trials : ndarray of int, shape (n_entries,)
        The trials that had been presented. Each pass of learning from errors counts them again.
    values : dict of ndarray, each with a row for each entry
        ``"rate"`` in Hz; each variable that the neurons learn, such as ``"v_threshold"``; the
        weights that reach them and can change, as ``"inputs"`` and ``"recurrent"``; and the score
        ``"held out"`` in passes of learning from errors. What was not measured is NaN.
    owners, senders : dict of ndarray of int
        The neuron of each column of ``values``; for weights also the line or neuron that sends.
    picks : dict of ndarray of int
        Where those columns stand in `Blueprint.learned`.
    n_relays : int
        As in `Layout`.
    """

    tag = "history"

    neurons: np.ndarray
    n_trials: np.ndarray
    values: dict[str, np.ndarray]
    owners: dict[str, np.ndarray]
    senders: dict[str, np.ndarray]
    picks: dict[str, np.ndarray]
    n_relays: int

    @staticmethod
    def begin(chosen: Any, blueprint: Blueprint, layout: Layout) -> History:
        """For these neurons, or with True for a few, of a cube that has not learned yet."""
        neurons, first = _neurons(chosen, layout), layout.n_relays
        owners, senders, picks = {"rate": neurons}, {}, {}
        for name in blueprint.changing:
            picks[name], owners[name] = neurons - first, neurons
            if name in PROJECTIONS:
                synapses = getattr(blueprint, name)
                own = picks[name] = np.flatnonzero(np.isin(synapses.post, neurons - first))
                owners[name] = synapses.post[own] + first
                senders[name] = synapses.pre[own] + first * (name == "recurrent")
        values = {name: np.empty((0, len(own))) for name, own in owners.items()}
        values["held out"] = np.empty((0, 1))
        empty = History(neurons, np.empty(0, int), values, owners, senders, picks, first)
        return empty.add(blueprint, 0)

    def add(
        self,
        blueprint: Blueprint,
        n_trials: int,
        record: SpikeRecord | None = None,
        score: float = np.nan,
    ) -> History:
        """With an entry after so many further trials. ``record`` is that of the Brian2 group."""
        learned, rates = blueprint.learned(), np.full(len(self.neurons), np.nan)
        if record is not None:
            rates = record.counts()[:, self.neurons - self.n_relays].mean(axis=0)
            rates /= record.n_steps * record.dt
        entry = {name: learned[name][own] for name, own in self.picks.items()}
        entry |= {"rate": rates, "held out": np.array([score])}
        return replace(
            self,
            n_trials=np.append(self.n_trials, self.n_trials[-1:].sum() + n_trials),
            values={name: np.vstack([old, entry[name]]) for name, old in self.values.items()},
        )

    def with_passes(
        self, blueprints: Sequence[Blueprint], scores: Sequence[float], spikes: np.ndarray
    ) -> History:
        """With entries before and after each pass over these spikes, and one for the best."""
        history, runner = self, Runner(learning=False)
        probe = split_signs(spikes[:: -(-len(spikes) // _PROBED)])
        steps = [(done, len(spikes) if done else 0) for done in range(len(scores))]
        for done, n_trials in [*steps, (int(np.argmax(scores)), 0)]:
            record = runner.run(blueprints[done], probe, 0, 1)[0]
            history = history.add(blueprints[done], n_trials, record, scores[done])
        return history

    def pieces(self, n_trials: int) -> Iterator[slice]:
        """Further trials, cut where an entry is due."""
        start = 0
        while start < n_trials:
            size = max(1, (int(self.n_trials[-1]) + start) // _GROWTH)
            yield slice(start, start := start + size)

    def to_frame(self) -> pd.DataFrame:
        """One row for each measured value: entry, n_trials, quantity, neuron, sender and value."""
        tables = []
        for name, values in self.values.items():
            entry, column = np.nonzero(np.isfinite(values))
            ends = {"neuron": self.owners.get(name), "sender": self.senders.get(name)}
            table: dict = {"entry": entry, "n_trials": self.n_trials[entry], "quantity": name}
            for key, own in ends.items():
                table[key] = pd.array([None] * len(entry) if own is None else own[column], "Int64")
            tables.append(pd.DataFrame(table | {"value": values[entry, column]}))
        return pd.concat(tables, ignore_index=True)


def _neurons(chosen: Any, layout: Layout) -> np.ndarray:
    group = np.arange(layout.n_relays, len(layout))
    if chosen is True:
        learning = np.isin(layout.site_of_neuron[group], layout.learners)
        kinds = [own for own in (group[~learning], group[learning]) if len(own)]
        shares = (np.arange(n := _USUAL // max(len(kinds), 1)) + 0.5) / n
        return np.unique([own[(shares * len(own)).astype(int)] for own in kinds]).astype(int)
    neurons = np.atleast_1d(chosen)
    if neurons.dtype.kind not in "iu" or neurons.size > _MOST or not np.isin(neurons, group).all():
        raise ValueError(
            f"history must be True, False or up to {_MOST:,} numbers of neurons from "
            f"{layout.n_relays} to {len(layout) - 1}, not {chosen!r}."
        )
    return np.unique(neurons)
