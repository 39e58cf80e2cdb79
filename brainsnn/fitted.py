"""A frozen view of a fitted model: all that rules, analyses and figures may ask of one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from .cube import BaseCube
from .encoding import Trace
from .engine import SpikeRecord
from .readout import ClassReadout, Domain
from .readout.coincidences import Coincidences
from .scoring import Footprint
from .trials import Trials, as_trials

_CHUNK = 16  # trials whose spikes are held at once


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A model as it was when the view was taken. Later learning does not change it.

    Attributes
    ----------
    cube : BaseCube
        With its ``inputs_``, ``layout_`` and ``blueprint_``.
    tmin : float
        The time of the first step, in seconds from the event.
    encode : callable or None
        From trials and their people's ids to signed spikes. None for a cube alone, whose trials
        are spikes already.
    trace : callable or None
        From one trial, a line and a ``subject``, what that line encodes.
    """

    cube: BaseCube
    tmin: float = 0.0
    encode: Callable[[Any, Any], np.ndarray] | None = None
    trace: Callable[..., Trace] | None = None

    def seconds(self, steps: np.ndarray) -> np.ndarray:
        """Steps as seconds from the event."""
        return (self.tmin + steps * self.cube.blueprint_.dt).round(6)

    def encoded(self, X: Any, subjects: Any = None) -> Iterator[np.ndarray]:
        """The cube's signed input, a few trials at a time."""
        trials = np.asarray(X) if self.encode is None else as_trials(X)
        if np.ndim(subjects) and len(subjects) != len(trials):
            raise ValueError(f"subjects has {len(subjects)} ids for {len(trials)} trials.")
        for start in range(0, len(trials), _CHUNK):
            part = slice(start, start + _CHUNK)
            ids = np.asarray(subjects)[part] if np.ndim(subjects) else subjects
            yield (
                np.asarray(trials[part]) if self.encode is None else self.encode(trials[part], ids)
            )

    def records(self, X: Any, subjects: Any = None, bins: Any = None) -> Iterator[SpikeRecord]:
        """The cube's response, a few trials at a time; ``X`` itself if it is a record already."""
        if not isinstance(X, SpikeRecord):
            return (self.cube.run(spikes, bins=bins) for spikes in self.encoded(X, subjects))
        if X.n_neurons != (expected := len(self.cube.layout_)):
            raise ValueError(f"The record has {X.n_neurons} neurons, but this cube has {expected}.")
        return iter([X])


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    """A classifier as it was for one person: the source of rules.

    Attributes
    ----------
    model : FittedModel
    readout : ClassReadout
    domain : Domain
    footprint : Footprint
        Of the trials that it learned.
    features, predict, learned : callable
        From trials to the readout's features, to classes, and to whether each was learned.
    refit : callable
        From labelled Trials and a seed, such a view of a new model with the same settings.
    for_person : callable
        From an id, the view for that person.
    adapted : callable
        From one new person's trials, the view of a copy that is adapted to them.
    coincidences : Coincidences or None
        Of its input lines.
    filters : ndarray or None
        `Encoder.filters` of an average person.
    """

    model: FittedModel
    readout: ClassReadout
    domain: Domain
    footprint: Footprint
    features: Callable[[Any], np.ndarray]
    predict: Callable[[Any], np.ndarray]
    learned: Callable[[Any], np.ndarray]
    refit: Callable[[Trials, int], FittedClassifier]
    for_person: Callable[[Any], FittedClassifier]
    adapted: Callable[[Trials], FittedClassifier]
    coincidences: Coincidences | None = None
    filters: np.ndarray | None = None

    @property
    def times(self) -> tuple[float, float]:
        """The start and the end of a trial, in seconds from the event."""
        start, end = self.model.seconds(np.array([0, self.readout.record_shape_[1]])).tolist()
        return start, end


@runtime_checkable
class Estimator(Protocol):
    """Any of the estimators."""

    def frozen(self) -> FittedModel:
        """The model as it is now."""


Model = Estimator | BaseCube | FittedModel


def view_of(model: Model) -> FittedModel:
    """The view of a fitted estimator, or of a wired cube that is used alone."""
    if isinstance(model, FittedModel):
        return model
    if isinstance(model, BaseCube):
        model.check_built()
        return FittedModel(model)
    if not isinstance(model, Estimator):
        raise TypeError(f"Expected a fitted NeuCube model or a cube, not {type(model).__name__}.")
    return model.frozen()


def cube_of(model: Model) -> BaseCube:
    """The network of a model, for what needs neurons and synapses."""
    cube = view_of(model).cube
    if not cube.n_neurons:
        raise ValueError("This model has no cube (NoCube), so there is no network to look at.")
    return cube
