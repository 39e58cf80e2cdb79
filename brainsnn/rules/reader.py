"""What rules need of a fitted classifier, from its stored summaries alone."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from ..readout import DeSNN, TimeResolvedDeSNN, Viewpoint
from ..readout.evidence import class_weights
from ..readout.views import Noise, View
from .activity import Activity
from .candidates import Candidates, power_aspects, wave_aspects
from .regions import Anatomy, Region


@dataclass(frozen=True, eq=False)
class ModelReader:
    """A classifier as it is for one person. Subclasses know its readout.

    They give ``neurons``: the summed rows (n_classes, per_class, size) of the output neurons with
    the person's baseline taken off, and the trials in each; that ``baseline``; the person's class
    ``effects``; the ``candidates`` for conditions; and the ``targets`` that a rule should imitate.
    """

    model: Any
    subject: str | None

    @staticmethod
    def of(model: Any, subject: str | None) -> Any:
        """The reader that suits the model's readout."""
        for kind, reader in ((TimeResolvedDeSNN, _ResolvedReader), (DeSNN, _DeSNNReader)):
            if isinstance(model.readout_, kind):
                return reader(model, subject)
        raise TypeError(f"Rules need a DeSNN or a TimeResolvedDeSNN, not {model.readout_!r}.")

    @cached_property
    def viewpoint(self) -> Viewpoint:
        return self.model.people_.viewpoint(self.subject)

    @cached_property
    def anatomy(self) -> Anatomy:
        cube = self.model.cube_
        names = self.model.window_.ch_names
        return Anatomy(cube.layout_.sites, names, cube.positions_, cube.layout_.drive)

    @cached_property
    def patches(self) -> list[Region]:
        return self.anatomy.patches()

    def seconds(self, steps: np.ndarray) -> np.ndarray:
        """Step edges as seconds from the event."""
        return (self.model.window_.tmin + steps * self.model.readout_.dt_).round(6)

    def rows(self, X: Any) -> np.ndarray:
        """The readout's rows for new trials."""
        return self.model.read(X, self.subject)

    def predict(self, X: Any) -> np.ndarray:
        """The network's own predictions."""
        return self.model.predict(X, self.subject)

    def blank(self, seed: int) -> Any:
        """An unfitted copy with another seed, which keeps the places that came with the data."""
        blank = clone(self.model).set_params(random_state=seed)
        if self.anatomy.sites.frame != "none":
            return blank.set_params(positions=self.anatomy.positions)
        return blank.set_params(positions=False) if blank.positions is None else blank

    def seen(self, X: Any) -> np.ndarray:
        """Which trials the model learned from."""
        return self.model.seen_.contains(self.model.window_.conform(X).X)


class _ResolvedReader(ModelReader):
    @cached_property
    def neurons(self) -> tuple[np.ndarray, np.ndarray]:
        readout = self.model.readout_
        return readout.memory_.centred_sums(readout.baselines_), readout.memory_.counts.sum(axis=0)

    @cached_property
    def baseline(self) -> np.ndarray:
        return self.model.readout_.baseline(self.viewpoint)

    @cached_property
    def effects(self) -> np.ndarray:
        return self.model.readout_.effects(self.viewpoint)

    @cached_property
    def _times(self) -> np.ndarray:
        views = self.model.readout_.views_
        return self.seconds(views.edges[views.power_cuts])

    @cached_property
    def candidates(self) -> list[Candidates]:
        readout, means = self.model.readout_, self.anatomy.means(self.patches)
        views, memory, hertz = readout.views_, readout.memory_, 1 / readout.dt_
        dof = max(1, memory.counts.sum() - np.count_nonzero(memory.counts.sum(axis=2)))
        noise = {view.name: n for view, n in zip(views.views, memory.noise, strict=True)}
        bands = self.model.bands_ if views.n_bands else None
        aspects = {"power in time": power_aspects(self._times, bands)}
        if views.n_bands:
            aspects["wave"] = wave_aspects(self.seconds(views.edges))
        return [
            Candidates(views[name].table, means, listed, noise[name], dof, hertz)
            for name, listed in aspects.items()
        ]

    def targets(self, effects: np.ndarray) -> list[np.ndarray]:
        """The network's weights for each class against the others, on each kind of table."""
        readout = self.model.readout_
        views, weights = readout.views_, readout.weights_for(effects)
        tables = {}
        for view, gains in zip(views.views, readout.evidence_.gains.T, strict=True):
            own = view.table(weights)
            against = gains.sum(axis=1)[:, None, None] * own - np.tensordot(gains, own, 1)
            tables[view.name] = against if readout.evidence_.gains.any() else own
        n_bins = len(self._times) - 1
        targets = [tables["power in time"] + np.repeat(tables["power"], n_bins, axis=2) / n_bins]
        if views.n_bands:
            sizes = np.diff(views.coarse_cuts)
            targets.append(tables["wave"] + np.repeat(tables["slow wave"] / sizes, sizes, axis=2))
        return targets

    def _rates(self, rows: np.ndarray) -> np.ndarray:
        readout = self.model.readout_
        per_step = readout.views_["power in time"].table(rows)
        per_band = per_step.reshape(*per_step.shape[:2], -1, len(self._times) - 1)
        return per_band.mean(axis=2) / (2 if readout.views_.n_bands else 1) / readout.dt_

    def rates_of(self, X: Any) -> np.ndarray:
        return self._rates(self.rows(X))

    def activity(self) -> Activity:
        sums, counts = self.neurons
        used = counts > 0
        rates = self._rates(self.baseline + sums[used] / counts[used][:, None])
        labels = self.model.readout_.classes_[np.nonzero(used)[0]]
        return Activity(rates, labels, counts[used], self._times, self.anatomy, self.rates_of, self)


class _DeSNNReader(ModelReader):
    """Its rows are the rates of the patches, since rank-order weights mean nothing to a reader."""

    def _by_site(self, rates: np.ndarray) -> np.ndarray:
        n_sites = len(self.anatomy.sites)
        return rates.reshape(len(rates), -1, n_sites, rates.shape[2]).mean(axis=1)

    def rates_of(self, X: Any) -> np.ndarray:
        return self._by_site(self.model.readout_.split(super().rows(X))[1])

    def activity(self) -> Activity:
        readout = self.model.readout_
        rates, times = self._by_site(readout.activity_), self.seconds(readout.edges_)
        return Activity(
            rates, readout.targets_, readout.sizes_, times, self.anatomy, self.rates_of, self
        )

    def _patch_rows(self, rates: np.ndarray) -> np.ndarray:
        return (self.anatomy.means(self.patches) @ rates).reshape(len(rates), -1)

    def rows(self, X: Any) -> np.ndarray:
        return self._patch_rows(self.rates_of(X))

    @cached_property
    def _stored(self) -> np.ndarray:
        return self._patch_rows(self.activity().rates)

    @cached_property
    def baseline(self) -> np.ndarray:
        return np.average(self._stored, axis=0, weights=self.model.readout_.sizes_)

    @cached_property
    def neurons(self) -> tuple[np.ndarray, np.ndarray]:
        readout = self.model.readout_
        members = [np.flatnonzero(readout.targets_ == label) for label in readout.classes_]
        counts = np.zeros((len(members), max(map(len, members))), int)
        sums = np.zeros((*counts.shape, len(self.baseline)))
        for label, own in enumerate(members):
            counts[label, : len(own)] = readout.sizes_[own]
            sums[label, : len(own)] = self._stored[own] - self.baseline
        return sums * counts[..., None], counts

    @cached_property
    def effects(self) -> np.ndarray:
        sums, counts = self.neurons
        return sums.sum(axis=1) / counts.sum(axis=1, keepdims=True)

    @cached_property
    def _view(self) -> View:
        return View(
            "rates", 0, (len(self.patches), len(self.model.readout_.edges_) - 1), 1, 1 / 4, 1
        )

    @cached_property
    def candidates(self) -> list[Candidates]:
        sums, counts = self.neurons
        used = counts > 0
        deviations = sums[used] / counts[used][:, None] - self.effects[np.nonzero(used)[0]]
        residuals = self._view.table(deviations * np.sqrt(counts[used])[:, None])
        noise, dof = Noise.none(self._view).add(residuals), max(1, used.sum() - len(counts))
        aspects = power_aspects(self.seconds(self.model.readout_.edges_), None)
        return [Candidates(self._view.table, np.eye(len(self.patches)), aspects, noise, dof)]

    def targets(self, effects: np.ndarray) -> list[np.ndarray]:
        metric = self.candidates[0].noise.metric(self._view, self.neurons[1].sum())
        return [class_weights(metric, self._view.table(effects))]
