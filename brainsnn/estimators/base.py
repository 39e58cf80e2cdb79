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
from ..encoding.filterbank import SLOWEST_EEG
from ..engine import SpikeRecord
from ..fitted import FittedModel
from ..parts import Part, is_fitted_name, keys_of
from ..progress import progress
from ..readout import POOLED, Domain
from ..space import Head, box, place_by_similarity
from ..state import State
from ..trials import Trials
from . import archive
from .batch import Batch, Group
from .frontend import FrontEnd
from .people import People
from .stage import Stage, chunk_size
from .threads import one_blas_thread
from .window import Window

FEWEST_TO_ALIGN = 8  # trials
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
        head: Any = None,
        eyes: bool = True,
        align: bool | str = "auto",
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
        self.head = head
        self.eyes = eyes
        self.align = align

    def _default_parts(self) -> dict[str, Any]:
        return {"encoder": BandEncoder(size_line=True), "cube": BandCube()}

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
            if name in ("cube_", "readout_"):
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

    def _window_for(self, trials: Trials) -> tuple[Window, Places]:
        window = Window.of(trials, self.ch_names, self.sfreq, self.tmin, self.duration)
        cube = self._new_cube()
        positions = window.positions(self.positions, trials, cube.resolved_wiring().electrode_table)
        in_brain = positions is not None and (cube.space is None or cube.space.anatomical)
        if self.head is not False and in_brain and window.sfreq >= SLOWEST_EEG:
            given = self.head is not None and not isinstance(self.head, Head)
            head = Head.from_forward(self.head) if given else self.head
            window = window.on_head(trials, self.positions, head)
        elif (self.head is not None and self.head is not False) or not self.eyes:
            raise ValueError(
                "head and eyes=False are for EEG, with channels that can be placed on the scalp "
                f"and a sampling rate of {SLOWEST_EEG:g} Hz or more."
            )
        return window, Places(window.ch_names, positions, window.cap)

    def channels(self, X: Any) -> Places:
        """The channels that `fit` would take from these trials, and where it would place them."""
        return self._window_for(Batch.of(X).fullest)[1]

    def _begin(self, batch: Batch, separate: bool) -> Stage:
        """Set up everything that the first stage fixes."""
        given = batch.fullest
        self.window_, channels = self._window_for(given)
        self.reading_, self.n_features_in_ = given.reading, len(channels)
        if self.window_.n_times > _LONGEST or len(channels) > _MOST_CHANNELS:
            raise ValueError(
                f"A trial may have {_MOST_CHANNELS:,} channels and {_LONGEST:,} samples, but X has "
                f"shape {given.shape}. X must be (n_trials, n_channels, n_times)."
            )
        self.window_.conform(given[:1])
        encoder = as_encoder(self.part("encoder"))
        if not self.eyes and self.window_.cap is not None:
            if (eyes := self.window_.cap.eye_patterns()).shape[1] >= len(eyes):
                raise ValueError(f"Without the eyes, nothing is left of {len(eyes)} channels.")
            encoder = encoder.without(eyes)
        self.people_ = People(separate=separate and encoder.per_person)
        if self.people_.separate and not encoder.pools_itself and len(set(batch.ids)) > 1:
            everyone = FrontEnd.fit(encoder, self.window_.conform(given))
            self.people_ = replace(self.people_, everyone=everyone)
        stage = self._stage(batch, encoder)
        self.cube_ = self._wired_cube(channels, stage)
        return stage

    def _wired_cube(self, channels: Places, stage: Stage) -> BaseCube:
        cube, rng = self._new_cube(), check_random_state(self.random_state)
        if cube.random_state is None:
            cube.set_params(random_state=int(rng.randint(2**31)))
        _, n_lines, self.n_steps_ = _checked(stage.spikes(np.arange(1))).shape
        inputs = self._encoder.inputs(channels, n_lines)
        if inputs.places.positions is None:
            side = max(10, int(np.ceil(np.cbrt(2 * n_lines))))
            cube.set_params(space=(space := cube.space or box((side,) * 3)))
            sample = stage.spikes(np.arange(0, len(stage), -(-len(stage) // 64)))
            inputs = inputs.placed(place_by_similarity(space, sample[:, inputs.band == 0], rng))
        return cube.build(inputs, self.window_.sfreq * self.n_steps_ / self.window_.n_times)

    @property
    def _encoder(self) -> Encoder:
        return self.people_.alignments[0].front_end.encoder

    def _take(self, trials: Trials, front_end: FrontEnd | None) -> tuple[Trials, Window | None]:
        """An array is taken to be from the person's own cap, if it has that shape."""
        own = None if front_end is None or trials.ch_names else front_end.window
        if own is not None and trials.shape[1] == len(own.ch_names):
            trials = replace(trials, ch_names=own.ch_names, sfreq=own.sfreq, tmin=own.tmin)
            return own.conform(trials), own
        return self.window_.take(trials, self.positions)

    def _new_front_end(self, trials: Trials, window: Window | None) -> FrontEnd:
        """Too few trials would give a worse whitening than everyone's."""
        known = self.people_.front_end(POOLED)
        seeing = known.through(window, self.window_)
        if len(trials) < FEWEST_TO_ALIGN and self._encoder.pools_itself:
            return replace(known, window=window)
        return seeing.aligned(trials, window)

    def _stage(self, batch: Batch, first: Encoder | None = None) -> Stage:
        """Give each new person a front end. In the first stage, they are fitted as ``first``."""
        people, groups = self.people_, []
        domains = np.empty(len(batch), int)
        if not people.separate:
            batch = replace(batch, ids=[None] * len(batch))
        pieces = []
        for numbers, subject, given in batch.by_person():
            subject = subject if batch.stated else people.known_as(subject) or subject
            known = people.alignments and (subject is None or subject in people.ids)
            own = people.front_end(people.domain(subject)) if known else None
            pieces.append((numbers, subject, *self._take(given, own)))
        # Other caps are seen through the front ends of those who have the model's.
        pieces.sort(key=lambda piece: piece[3] is not None)
        for numbers, subject, trials, window in progress(pieces, "Aligning people"):
            if first is not None and window is None:
                fit = partial(FrontEnd.fit, first, trials)
            else:
                fit = partial(self._new_front_end, trials, window)
            n_known = len(self.people_.alignments)
            self.people_, index = self.people_.with_labelled(subject, fit)
            front_end = self.people_.alignments[index].front_end
            if window is None and (index < n_known or len(trials) < FEWEST_TO_ALIGN):
                self.people_ = self.people_.with_front_end(
                    index, front_end := front_end.extended(trials)
                )
            domains[numbers] = index
            groups.append(Group(numbers, trials, window, front_end.through(window, self.window_)))
        return Stage(groups, domains)

    def _train_cube(self, stage: Stage, y: np.ndarray | None) -> None:
        subset = self.cube_.training_subset(len(stage), self.n_steps_)
        for chunk in stage.chunks(self.n_steps_, "Training the cube", subset):
            self.cube_.train(stage.spikes(chunk), None if y is None else y[chunk])
        self.cube_.end_stage(len(stage))

    def _groups(self, X: Any, subjects: Any) -> list[tuple[Domain, Group]]:
        check_is_fitted(self)
        batch, groups = Batch.of(X, subjects), []
        for numbers, subject, given in batch.by_person():
            domain = (self.people_.domain if batch.stated else self.people_.domain_of_data)(subject)
            front_end = self.people_.front_end(domain)
            trials, window = self._take(given, front_end)
            seeing = front_end.through(window, self.window_)
            groups.append((domain, Group(numbers, trials, window, seeing)))
        return groups

    def _each_chunk(
        self, X: Any, subjects: Any, respond: Callable[[Domain, FrontEnd, np.ndarray], Any]
    ) -> tuple[list[Any], np.ndarray]:
        """``respond(domain, front end, signals)`` for a few trials at a time, and their order."""
        results, numbers = [], []
        for domain, group in self._groups(X, subjects):
            with one_blas_thread():
                for own, signals in group.chunks(chunk_size(self.n_steps_)):
                    results.append(respond(domain, group.front_end, signals))
                    numbers.append(own)
        return results, np.argsort(np.concatenate(numbers))

    def _stacked(self, X: Any, subjects: Any, respond: Callable[..., np.ndarray]) -> np.ndarray:
        parts, order = self._each_chunk(X, subjects, respond)
        return np.concatenate(parts)[order]

    def encode(self, X: Any, subjects: Any = None) -> np.ndarray:
        """The signed spikes that enter the cube, (n_trials, n_lines, n_steps).

        ``cube_.inputs_`` tells what each line stands for.
        """
        return self._stacked(X, subjects, lambda _, front_end, signals: front_end.encode(signals))

    def simulate(self, X: Any, subjects: Any = None) -> SpikeRecord:
        """Every spike of the cube in these trials. ``cube_.layout_`` tells where each neuron is."""

        def respond(_: Domain, front_end: FrontEnd, signals: np.ndarray) -> SpikeRecord:
            return self.cube_.run(front_end.encode(signals), self.n_jobs)

        parts, order = self._each_chunk(X, subjects, respond)
        return SpikeRecord.concatenate(parts)[order]

    def _trace(self, trial: Any, line: int, subject: Any) -> Trace:
        group = self._groups(trial, subject)[0][1]
        return group.front_end.trace(group.trials.X[0], line)

    def frozen(self) -> FittedModel:
        """The model as it is now, for analyses and figures."""
        check_is_fitted(self)
        twin = self._snapshot()
        return FittedModel(twin.cube_, self.window_.tmin, twin.encode, twin._trace)

    def to_brian2(self, learning: bool = False) -> Brian2Cube:
        """The cube as new Brian2 objects, wired and with its present weights."""
        check_is_fitted(self)
        return self.cube_.to_brian2(learning)

    @property
    def bands_(self) -> np.ndarray | None:
        """The edges in Hz of the encoder's bands, (n_bands, 2); None if it has none."""
        return self.cube_.inputs_.bands

    def to_state(self) -> State:
        """As for any part, with an MNE montage or forward solution replaced by what it gave."""
        state = super().to_state()
        if hasattr(self.positions, "get_positions"):
            state["parameters"]["positions"] = self.cube_.inputs_.channels.positions
        if self.head is not None and self.head is not False and self.window_.cap is not None:
            state["parameters"]["head"] = self.window_.cap.own_head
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
