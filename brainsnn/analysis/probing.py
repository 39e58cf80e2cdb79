"""A `Probe` for the cube of a fitted model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..cube.layout import OFF, ON
from ..encoding import split_signs
from ..encoding.inputs import band_name
from ..fitted import Model, cube_of, view_of
from ..trials import as_trials
from .activation import all_areas
from .dynamics import Probe


class CubeProbe(Probe):
    """Reruns a model's response to one of the trials ``X``. Neurons are numbered as in a record.

    ``subject`` is as in the model's ``predict``. For a cube alone, ``X`` is encoded spikes.
    """

    def __init__(self, model: Model, X: Any, subject: Any = None) -> None:
        self.view, self.cube, self._subject = view_of(model), cube_of(model), subject
        self.trials: Any = np.asarray(X) if self.view.encode is None else as_trials(X)
        parts = self.cube.to_brian2()
        super().__init__(parts.network, parts.neurons, source=parts.source, spikes=self.trials)
        self.neurons = range(self.cube.layout_.n_relays, len(self.cube.layout_))
        self.tmin = self.view.tmin
        self._area = {s: area.name for area in all_areas(model, "gyrus") for s in area.members}
        self._signal: tuple[tuple[int, int], dict[str, Any]] = ((-1, -1), {})
        self._latest: tuple[int, np.ndarray] = (-1, np.empty(0))

    @property
    def constants(self) -> dict[str, Any]:
        """What `traces` can change. A threshold that each neuron learned counts by its mean."""
        return {name: value for name, value in super().constants.items() if name != "time_step"}

    def _input(self, trial: int) -> dict[str, Any]:
        if self._latest[0] != trial:
            spikes = next(self.view.encoded(self.trials[[trial]], self._subject))
            self._latest = trial, split_signs(spikes)
        return {"spikes": self._latest[1], "seed": self.cube.seeds(self._latest[1])}

    def _title(self, index: int) -> str:
        layout, bands, neuron = self.cube.layout_, self.cube.inputs_.bands, self.neurons[index]
        site, band = layout.site_of_neuron[neuron], layout.band[neuron]
        if band < 0:
            return f"Neuron {neuron}, for the size of the signal"
        words = [f"Neuron {neuron}", "scalp" if site in layout.scalp else self._area[site]]
        if polarity := {ON: "ON", OFF: "OFF"}.get(layout.polarity[neuron]):
            words += [polarity] if bands is None else [polarity, band_name(bands[band])]
        return ", ".join(filter(None, words))

    def _signals(self, index: int, trial: int, states: Mapping[str, Any]) -> dict[str, Any]:
        if self._signal[0] != (index, trial):  # no constant changes it
            self._signal = (index, trial), self._strongest_signal(index, trial)
        return self._signal[1]

    def _strongest_signal(self, index: int, trial: int) -> dict[str, Any]:
        synapses, inputs = self.cube.blueprint_.inputs, self.cube.inputs_
        own = np.flatnonzero(synapses.post == index)
        if self.view.trace is None or not len(own):
            return {}
        line = synapses.pre[own[np.abs(synapses.w[own]).argmax()]] % len(inputs)
        if inputs.band[line] < 0:
            return {}
        trace = self.view.trace(self.trials[[trial]], line, subject=self._subject)
        place = inputs.places.names[inputs.place[line]].rstrip(".")
        return {", ".join(filter(None, [place, trace.note])): trace.signal}

    def typical(self, trial: int = 0) -> list[int]:
        """Three neurons that fire in a trial, from rarely to often."""
        counts = self.traces(self.neurons[:1], trial)[0].record.counts()[0]
        ranked = np.argsort(counts, kind="stable")[-(int(np.count_nonzero(counts)) or 1) :]
        return [self.neurons[ranked[int(share * len(ranked))]] for share in (0.1, 0.5, 0.9)]
