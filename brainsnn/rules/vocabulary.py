"""The places that a short rule may speak of: sources, or else patches of neurons."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..cube import BaseCube
from ..encoding.inputs import band_name
from ..fitted import FittedClassifier
from ..readout import Measures
from ..sources import Source
from ..statistics import against_rest
from .components import Components, Rhythm
from .dictionary import BROAD, Contrast, Dictionary, contrasts_of
from .regions import Anatomy

_RIDGE = 6.0  # times the variance at one site
_COARSE = 0.8  # the preference for a source that is located only by the column above it


class Vocabulary:
    """Makes the dictionaries for each class of one classifier.

    Attributes
    ----------
    statistics : ClassStatistics
    """

    def __init__(self, source: FittedClassifier) -> None:
        self._source, anatomy, cube = source, Anatomy.of(source.model), source.model.cube
        patches, layout = anatomy.patches(), cube.layout_
        self.statistics = source.readout.class_statistics(
            source.domain, layout, anatomy.means(patches)
        )
        measures = self.statistics.measures
        self._located = (
            source.coincidences is not None
            and cube.inputs_.mixing is None
            and len(layout.drive) == len(layout.sites)
            and measures[0].kind == "power"
        )
        self._contrasts = [contrasts_of(own, source.model, self._located) for own in measures]
        if self._located:
            noise = measures[0].scatter.columns.diagonal().reshape(cube.inputs_.n_bands, -1)
            self._components = Components(source, noise.mean(axis=1))
            self._learned = cube.learner_weights() if layout.learners.size else None
        else:
            places = [anatomy.describe(patch) for patch in patches]
            self._fixed = [
                Dictionary(own, contrasts, places)
                for own, contrasts in zip(measures, self._contrasts, strict=True)
                if contrasts
            ]

    def draw(self, seed: int | None) -> tuple[np.ndarray, np.ndarray | None]:
        """The effects on features and on coincidences; with a seed, as a resample has them."""
        memory = self._source.coincidences if self._located else None
        statistics = self.statistics
        effects = statistics.effects if seed is None else statistics.resampled_effects(seed)
        return effects, None if memory is None else memory.effects(seed)

    def dictionaries(
        self, effects: np.ndarray, coincidences: np.ndarray | None, index: int
    ) -> list[Dictionary]:
        """For the class of this index, from what `draw` gives."""
        if coincidences is None:
            return self._fixed
        drive, dictionaries = self._source.model.cube.layout_.drive, []
        rhythms = self._components.rhythms(against_rest(coincidences, index))
        for measures, contrasts in zip(self.statistics.measures, self._contrasts, strict=True):
            rows = drive[measures.block.sites]
            if measures.kind == "learned":
                dictionaries += [d for own in rhythms for d in self._of_learners(measures, own)]
            elif measures.kind == "waveform" and contrasts:
                table = measures.block.table(against_rest(effects, index))
                means = np.array([c.columns for c in contrasts if c.high[0] == "positivity"]).T
                smooth = table @ (means / np.linalg.norm(means, axis=0))
                smooth *= _thresholds(self._source.model.cube)[measures.block.sites, None]
                sources = self._components.waves(np.linalg.lstsq(rows, smooth)[0])
                responses = [rows @ source.pattern for source in sources]
                dictionaries.append(_listening(measures, contrasts, responses, sources))
            elif contrasts:
                table = measures.block.table(against_rest(effects, index))
                alone = [own for own in rhythms if own.partner is None]
                coarse = self._components.under(rows, table)
                responses = [own.response(rows) for own in alone + coarse]
                both = _listening(
                    measures, contrasts, responses, [o.source for o in alone + coarse]
                )
                preferences = np.repeat([1, _COARSE], [len(alone), len(coarse)])
                dictionaries.append(replace(both, preferences=preferences))
        return dictionaries

    def _of_learners(self, measures: Measures, rhythm: Rhythm) -> list[Dictionary]:
        """One for each band, since a learner's weights differ from band to band."""
        assert self._learned is not None
        dictionaries, edges = [], self._source.model.cube.inputs_.bands
        for band in rhythm.bands:
            response = rhythm.response(self._learned[band])
            name = "" if edges is None else f"{band_name(edges[band])} "
            kind = name + ("power" if rhythm.partner is None else "coupling")
            words = (kind, "HIGH"), (kind, "LOW")
            columns = np.eye(len(self._learned))[band]
            extent = (0, 1) if edges is None else tuple(edges[band])
            preference = 1 if band or edges is None else BROAD
            contrast = Contrast(columns, *self._source.times, *words, extent, False, preference)
            own = replace(measures, patches=response[None] / (np.abs(response).sum() + 1e-30))
            dictionaries.append(
                Dictionary(own, [contrast], [_place(rhythm.source, rhythm.partner)])
            )
        return dictionaries


def _thresholds(cube: BaseCube) -> np.ndarray:
    """Of each site's neurons of the broad band, whose rates are their input over that."""
    layout, learned = cube.layout_, cube.blueprint_.per_neuron.get("v_threshold")
    if learned is None:
        return np.ones(len(layout.sites))
    broad = layout.band[layout.n_relays :] == 0
    site, n = layout.site_of_neuron[layout.n_relays :][broad], len(layout.sites)
    return np.bincount(site, learned[broad], n) / np.bincount(site, minlength=n).clip(min=1)


def _listening(
    measures: Measures,
    contrasts: list[Contrast],
    responses: list[np.ndarray],
    sources: list[Source],
) -> Dictionary:
    """With a patch for each source, which weighs the sites so as to hear it best."""
    patches, noise = np.array(responses), measures.scatter.sites
    if noise is not None and noise.any():
        ridged = noise / noise.diagonal().mean() + _RIDGE * np.eye(len(noise))
        patches = np.linalg.solve(ridged, patches.T).T
    patches /= np.abs(patches).sum(axis=1, keepdims=True) + 1e-30
    return Dictionary(replace(measures, patches=patches), contrasts, list(map(_place, sources)))


def _place(source: Source, partner: Source | None = None) -> dict[str, Any]:
    """The fields of a `Condition` that say where it is."""
    names = ("origin", "area", "side", "brodmann", "centre", "radius", "electrodes")
    place = {name: getattr(source, name) for name in names} | {"ocular": source.ocular}
    if partner is None:
        return place
    return place | {
        "partner": partner.area,
        "partner_centre": partner.centre,
        "electrodes": (*source.electrodes[:2], *partner.electrodes[:2]),
        "radius": max(source.radius, partner.radius),
        "ocular": source.ocular or partner.ocular,
    }
