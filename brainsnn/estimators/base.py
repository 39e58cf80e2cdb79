"""The one way through: trials, encoder, cube, record, readout."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..cube import BandCube, BaseCube, Brian2Cube, Cube
from ..encoding import TBR, BandEncoder, Encoder, Places, Trace, as_encoder
from ..engine import SpikeRecord
from ..fitted import FittedModel
from ..parts import Part, is_fitted_name, keys_of
from ..readout import Domain
from ..scoring import as_ids, by_id
from ..space import box, place_by_similarity
from ..state import State
from ..trials import Trials, as_trials
from . import archive
from .frontend import FrontEnd
from .people import People
from .threads import one_blas_thread
from .window import Window

_CHUNK_STEPS = 12_000  # steps of all trials in one call of the cube, which bounds memory
_LONGEST = 1_000_000  # samples in a trial
_MOST_CHANNELS = 20_000


class NeuCube(Part):
    """Base of the estimators: a front end for each person, and one cube for all.

    `NeuCubeClassifier` describes the parameters and attributes.
    """

    saved = keys_of("window", "reading", "people", "n_steps", "cube", n_channels="n_features_in_")

    def __init__(
        self,
        ch_names: Any = None,
        sfreq: float | None = None,
        *,
        positions: Any = None,
        tmin: float | None = None,
        duration: float | None = None,
        encoder: Any = None,
        cube: Any = None,
        readout: Any = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.ch_names = ch_names
        self.sfreq = sfreq
        self.positions = positions
        self.tmin = tmin
        self.duration = duration
        self.encoder = encoder
        self.cube = cube
        self.readout = readout
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _default_parts(self) -> dict[str, Any]:
        return {"encoder": BandEncoder(), "cube": BandCube()}

    @classmethod
    def _classic_parts(cls) -> dict[str, Any]:
        return {"encoder": TBR(), "cube": Cube()}

    @classmethod
    def classic(cls, ch_names: Any = None, sfreq: float | None = None, **params: Any) -> Self:
        """The published method: TBR, a small-world LIF cube with STDP, and deSNN.

        ``params`` are the estimator's, nested ones such as ``readout__k`` included.
        """
        return cls(ch_names, sfreq, **cls._classic_parts()).set_params(**params)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "window_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags

    def _snapshot(self) -> Self:
        """A copy that learning in either leaves the other alone. It shares all arrays."""
        twin = copy(self)
        for name, value in vars(self).items():
            if is_fitted_name(name) and isinstance(value, Part):
                setattr(twin, name, copy(value))
        return twin

    @contextmanager
    def _working_copy(self, afresh: bool = False) -> Iterator[Self]:
        """A copy to work on, which becomes this model only if the block ends well."""
        draft = self._snapshot()
        for name in filter(is_fitted_name, vars(self)) if afresh else ():
            delattr(draft, name)
        with one_blas_thread():
            yield draft
        # A new dict, since CPython 3.13.0 collects what is held by one that two objects share.
        self.__dict__ = dict(vars(draft).items())

    def _new_cube(self) -> BaseCube:
        if not isinstance(cube := self.part("cube"), BaseCube):
            raise TypeError(f"cube must be a BandCube, a Cube or NoCube, not {cube!r}.")
        return clone(cube)

    def channels(self, X: Any) -> Places:
        """The channels that `fit` would take from these trials, and where it would place them."""
        trials = as_trials(X)
        window = Window.of(trials, self.ch_names, self.sfreq, self.tmin, self.duration)
        table = self._new_cube().resolved_wiring().electrode_table
        return Places(window.ch_names, window.positions(self.positions, trials, table))

    def _begin(self, given: Trials, ids: list, separate: bool) -> tuple[Trials, np.ndarray]:
        """Set up everything that the first stage fixes. Returns its trials and their domains."""
        self.window_ = Window.of(given, self.ch_names, self.sfreq, self.tmin, self.duration)
        self.reading_ = given.reading
        trials = self.window_.conform(given)
        _, self.n_features_in_, n_times = trials.shape
        if n_times > _LONGEST or self.n_features_in_ > _MOST_CHANNELS:
            raise ValueError(
                f"A trial may have {_MOST_CHANNELS:,} channels and {_LONGEST:,} samples, but X has "
                f"shape {trials.shape}. X must be (n_trials, n_channels, n_times)."
            )
        channels, encoder = self.channels(given), as_encoder(self.part("encoder"))
        self.people_ = People(separate=separate and encoder.per_person)
        if self.people_.separate and not encoder.pools_itself and len(set(ids)) > 1:
            self.people_ = replace(self.people_, everyone=FrontEnd.fit(encoder, trials))
        domains = self._align(encoder, trials, ids)
        self.cube_ = self._wired_cube(channels, trials, domains)
        return trials, domains

    def _wired_cube(self, channels: Places, trials: Trials, domains: np.ndarray) -> BaseCube:
        cube, rng = self._new_cube(), check_random_state(self.random_state)
        if cube.random_state is None:
            cube.set_params(random_state=int(rng.randint(2**31)))
        _, n_lines, self.n_steps_ = _checked(self._encode(trials, domains, np.arange(1))).shape
        inputs = self._encoder.inputs(channels, n_lines)
        if inputs.places.positions is None:
            side = max(10, int(np.ceil(np.cbrt(2 * n_lines))))
            cube.set_params(space=(space := cube.space or box((side,) * 3)))
            sample = self._encode(trials, domains, np.arange(0, len(trials), -(-len(trials) // 64)))
            inputs = inputs.placed(place_by_similarity(space, sample[:, inputs.band == 0], rng))
        return cube.build(inputs, self.window_.sfreq * self.n_steps_ / self.window_.n_times)

    @property
    def _encoder(self) -> Encoder:
        """The first one fitted. Later people get its settings, whatever the defaults are then."""
        return self.people_.alignments[0].front_end.encoder

    def _align(self, encoder: Encoder, trials: Trials, ids: list[str | None]) -> np.ndarray:
        """Fit a front end for each new person. Returns each trial's domain."""
        domains = np.empty(len(trials), int)
        groups = by_id(ids) if self.people_.separate else {None: np.arange(len(trials))}
        for subject, own in groups.items():
            fit = partial(FrontEnd.fit, encoder, trials if len(own) == len(trials) else trials[own])
            self.people_, domains[own] = self.people_.with_labelled(subject, fit)
        return domains

    def _encode(self, trials: Trials, domains: np.ndarray, which: np.ndarray) -> np.ndarray:
        """The spikes of the trials ``which``, each by the front end of its domain."""
        runs = np.split(which, np.flatnonzero(np.diff(domains[which])) + 1)
        known = self.people_.alignments
        return np.concatenate([known[domains[r[0]]].front_end.encode(trials.X[r]) for r in runs])

    def _chunks(self, which: np.ndarray) -> list[np.ndarray]:
        size = max(2, _CHUNK_STEPS // self.n_steps_ // 8 * 8)
        return np.split(which, np.arange(size, len(which), size))

    def _train_cube(self, trials: Trials, domains: np.ndarray, y: np.ndarray | None) -> None:
        subset = self.cube_.training_subset(len(trials), self.n_steps_)
        for chunk in self._chunks(subset) if len(subset) else ():
            self.cube_.train(self._encode(trials, domains, chunk), None if y is None else y[chunk])
        self.cube_.end_stage(len(trials))

    def _each_person(
        self, X: Any, subjects: Any, respond: Callable[[Domain, Iterator[np.ndarray]], Any]
    ) -> tuple[list[Any], np.ndarray]:
        """``respond(domain, chunks of spikes)`` for each person, and what restores the order."""
        check_is_fitted(self)
        trials = self.window_.conform(X)
        groups = by_id(as_ids(subjects, len(trials)))
        domains = [self.people_.domain(subject) for subject in groups]
        results = []
        for domain, own in zip(domains, groups.values(), strict=True):
            front_end = self.people_.front_end(domain)
            spikes = (front_end.encode(trials.X[chunk]) for chunk in self._chunks(own))
            with one_blas_thread():
                results.append(respond(domain, spikes))
        return results, np.argsort(np.concatenate(list(groups.values())))

    def encode(self, X: Any, subjects: Any = None) -> np.ndarray:
        """The signed spikes that enter the cube, (n_trials, n_lines, n_steps).

        ``cube_.inputs_`` tells what each line stands for.
        """
        parts, order = self._each_person(
            X, subjects, lambda _, chunks: np.concatenate(list(chunks))
        )
        return np.concatenate(parts)[order]

    def simulate(self, X: Any, subjects: Any = None) -> SpikeRecord:
        """Every spike of the cube in these trials. ``cube_.layout_`` tells where each neuron is."""

        def respond(_: Any, chunks: Iterator[np.ndarray]) -> SpikeRecord:
            return SpikeRecord.concatenate(self.cube_.run(part, self.n_jobs) for part in chunks)

        parts, order = self._each_person(X, subjects, respond)
        return SpikeRecord.concatenate(parts)[order]

    def _trace(self, trial: Any, line: int, subject: Any) -> Trace:
        front_end = self.people_.front_end(self.people_.domain(as_ids(subject, 1)[0]))
        return front_end.trace(self.window_.conform(trial).X[0], line)

    def frozen(self) -> FittedModel:
        """The model as it is now, for analyses and figures."""
        check_is_fitted(self)
        frozen = self._snapshot()
        return FittedModel(frozen.cube_, self.window_.tmin, frozen.encode, frozen._trace)

    def to_brian2(self, learning: bool = False) -> Brian2Cube:
        """The cube as new Brian2 objects, wired and with its present weights."""
        check_is_fitted(self)
        return self.cube_.to_brian2(learning)

    @property
    def bands_(self) -> np.ndarray | None:
        """The edges in Hz of the encoder's bands, (n_bands, 2); None if it has none."""
        return self.cube_.inputs_.bands

    def to_state(self) -> State:
        """As for any part, with an MNE montage replaced by where it put the channels."""
        state = super().to_state()
        if hasattr(self.positions, "get_positions"):
            state["parameters"]["positions"] = self.cube_.inputs_.channels.positions
        return state

    def save(self, path: str | os.PathLike[str], overwrite: bool = True) -> None:
        """Write the model to one file, completely or not at all. `brainsnn.load` reads it."""
        check_is_fitted(self)
        archive.write(self, path, overwrite)


def _checked(spikes: np.ndarray) -> np.ndarray:
    if np.ndim(spikes) != 3 or not np.isin(spikes, (-1, 0, 1)).all():
        raise ValueError(
            "An encoder must give spikes of +1, 0 and −1 in the shape (n_trials, n_lines, "
            "n_steps), "
            f"but this one gives {np.asarray(spikes).dtype} values in the shape {np.shape(spikes)}."
        )
    return spikes
