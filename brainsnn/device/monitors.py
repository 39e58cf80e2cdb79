"""Append what a kernel records to Brian2's monitors."""

from __future__ import annotations

from typing import Any

import brian2 as b2
import numpy as np

from ..engine.plan import Monitor, MonitorStates
from ..engine.record import Raster
from ..engine.recorders import Recorder


class MonitorFeed:
    """Feeds one monitor from the step `first` on."""

    def __init__(self, op: Monitor, recorder: Recorder, first: int) -> None:
        self._op, self._monitor, self._recorder = op, op.monitor, recorder
        self._first_tick, self._dt = -(-first // op.period), op.monitor.clock.dt_
        recorder.start()

    def flush(self) -> None:
        earlier = self._recorder.n_samples
        values, (raster,) = self._recorder.take()
        if isinstance(self._monitor, b2.EventMonitor):
            self._add_events(values, raster)
        elif (steps := np.arange(earlier, self._recorder.n_samples)).size:
            if isinstance(self._op, MonitorStates):
                shape = (len(steps), len(self._monitor.record), len(self._op.values))
                columns = self._columns(values.reshape(shape))
            else:
                columns = {"rate": np.zeros(len(steps))}
                n_neurons = len(self._monitor.source)
                columns["rate"][raster.steps - earlier] = raster.counts / self._dt / n_neurons
            self._append(len(steps), columns | {"t": self._times(steps)})

    def _times(self, steps: np.ndarray) -> np.ndarray:
        return (steps + self._first_tick) * self._dt

    def _columns(self, values: np.ndarray) -> dict[str, np.ndarray]:
        return {name: values[..., k] for k, name in enumerate(self._op.values)}

    def _add_events(self, values: np.ndarray, raster: Raster) -> None:
        if not (n := len(raster.neurons)):
            return
        counts = self._monitor.variables["count"].get_value()
        counts += np.bincount(raster.neurons, minlength=len(counts))
        columns = self._columns(values.reshape(n, len(self._op.values)))
        columns |= {"i": raster.neurons, "t": np.repeat(self._times(raster.steps), raster.counts)}
        self._append(n, {name: columns[name] for name in self._monitor.record_variables})

    def _append(self, n: int, columns: dict[str, Any]) -> None:
        variables = self._monitor.variables
        size = variables["N"].get_value()
        self._monitor.resize(total := size.item() + n)
        size[0] = total
        for name, values in columns.items():
            variables[name].get_value()[-n:] = values
