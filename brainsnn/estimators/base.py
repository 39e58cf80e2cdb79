"""The one way through: trials, encoder, cube, record, readout."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..cube import BandCube, BaseCube, Brian2Cube, Cube, NoCube
from ..encoding import TBR, BandEncoder
from ..engine import SpikeRecord
from ..parts import Composite
from ..space import box, place_by_similarity
from ..trials import Trials, as_trials
from .alignment import Alignment
from .people import People, as_ids, by_id
from .threads import one_blas_thread
from .window import Window

_CHUNK_STEPS = 12_000  # steps of all trials in one call of the cube, which bounds memory
_LONGEST = 1_000_000  # samples in a trial
_MOST_CHANNELS = 20_000


class NeuCube(Composite):
    """Base of the estimators: an encoder for each person, and one cube for all.

    Parameters
    ----------
    ch_names : list of str, optional
        The channels of an array, or those to take from Epochs or Trials.
    sfreq : float, optional
        Samples per second of an array. Epochs and Trials bring their own.
    positions : dict, array (n_channels, 3), mne.channels.DigMontage or False, optional
        Places for channels that have no standard name, in Talairach mm. With False, or with no
        names at all, the cube is a box and channels that behave alike are placed close together.
    tmin : float, optional
        The time of the first sample in seconds from the event; by default that of the data, or 0.
    duration : float, optional
        Use only the first so many seconds of each trial, cut before any filtering.
    encoder, cube, readout : estimator, optional
        By default `BandEncoder`, `BandCube` and a time-resolved deSNN. Their parameters are
        reached as ``cube__weight``, also while they are left at None.
    random_state : int, optional
        Seeds the wiring of a cube that has no seed of its own.
    n_jobs : int, optional
        Threads for independent trials. Results do not depend on it.

    Attributes
    ----------
    window_ : Window
        The channels, rate and times that the model expects.
    reading_ : dict or None
        The options with which `read_trials` read the first training trials.
    people_ : People
    cube_ : BandCube, Cube or NoCube
    readout_ : Readout
    """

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

    @contextmanager
    def _draft(self, afresh: bool = False) -> Iterator[Self]:
        """A copy to work on, which becomes this model only if the block ends well."""
        draft = copy(self)
        for name in [name for name in vars(self) if name.endswith("_")]:
            if afresh:
                delattr(draft, name)
            elif name in ("cube_", "readout_"):
                setattr(draft, name, copy(getattr(self, name)))
        with one_blas_thread():
            yield draft
        # A new dict, since CPython 3.13.0 collects what is held by one that two objects share.
        self.__dict__ = dict(vars(draft).items())

    def _begin(self, X: Any, ids: Any, separate: bool) -> tuple[Trials, np.ndarray]:
        """Set up everything that the first stage fixes. Returns its trials and their alignments."""
        given = as_trials(X)
        self.window_ = Window.of(given, self.ch_names, self.sfreq, self.tmin, self.duration)
        self.reading_ = given.reading
        trials = self.window_.conform(given)
        _, self.n_features_in_, n_times = trials.shape
        if n_times > _LONGEST or self.n_features_in_ > _MOST_CHANNELS:
            raise ValueError(
                f"A trial may have {_MOST_CHANNELS:,} channels and {_LONGEST:,} samples, but X has "
                f"shape {trials.shape}. X must be (n_trials, n_channels, n_times)."
            )
        cube = clone(self._part("cube"))
        if not isinstance(cube, BaseCube | NoCube):
            raise TypeError(f"cube must be a BandCube, a Cube or NoCube, not {cube!r}.")
        table = "thesis" if isinstance(cube, Cube) else "montage"
        positions = self.window_.positions(self.positions, given, table)
        self.people_ = People(separate=separate and isinstance(self._part("encoder"), BandEncoder))
        alignments = self._enrol(trials, ids)

        rng = check_random_state(self.random_state)
        if getattr(cube, "random_state", 0) is None:
            cube.set_params(random_state=int(rng.randint(2**31)))
        sample = np.arange(0, len(trials), -(-len(trials) // 64)) if positions is None else [0]
        spikes = self._encode(trials, alignments, np.array(sample))
        if positions is None:
            side = max(10, int(np.ceil(np.cbrt(2 * spikes.shape[1]))))
            space = cube.space or box((side,) * 3)
            cube.set_params(space=space)
            positions = place_by_similarity(space, spikes[:, : self.n_features_in_], rng)
        self.n_steps_ = spikes.shape[2]
        rate = self.window_.sfreq * self.n_steps_ / n_times
        self.cube_ = cube.build(positions, rate, spikes.shape[1] // self.n_features_in_)
        return trials, alignments

    def _align(self, trials: Trials, which: Any = slice(None)) -> Alignment:
        return Alignment.fit(self._part("encoder"), _take(trials, which))

    def _enrol(self, trials: Trials, ids: list[str | None]) -> np.ndarray:
        alignments = np.empty(len(trials), int)
        groups = by_id(ids) if self.people_.separate else {None: slice(None)}
        for subject, own in groups.items():
            fit = partial(self._align, trials, own)
            self.people_, alignments[own] = self.people_.enrol(subject, fit)
        return alignments

    def _encode(self, trials: Trials, alignments: np.ndarray, which: np.ndarray) -> np.ndarray:
        """The spikes of the trials ``which``, each by the encoder of its alignment."""
        runs = np.split(which, np.flatnonzero(np.diff(alignments[which])) + 1)
        known = self.people_.alignments
        return np.concatenate([known[alignments[r[0]]].encode(trials.X[r]) for r in runs])

    def _chunks(self, which: np.ndarray) -> list[np.ndarray]:
        size = max(2, _CHUNK_STEPS // self.n_steps_ // 8 * 8)
        return np.split(which, np.arange(size, len(which), size))

    def _teach_cube(self, trials: Trials, alignments: np.ndarray, y: Any) -> None:
        lessons = self.cube_.lessons(len(trials), self.n_steps_)
        for chunk in self._chunks(lessons) if len(lessons) else ():
            spikes = self._encode(trials, alignments, chunk)
            self.cube_.learn(spikes, None if y is None else y[chunk], bins=1)
        self.cube_.end_stage(len(trials))

    def _each_person(
        self, X: Any, subjects: Any, respond: Callable[[Any, Iterator[np.ndarray]], Any]
    ) -> tuple[list[Any], np.ndarray]:
        """``respond(viewpoint, chunks of spikes)`` for each person, and what restores the order."""
        check_is_fitted(self)
        trials = self.window_.conform(X)
        groups = by_id(as_ids(subjects, len(trials)))
        viewpoints = [self.people_.viewpoint(subject) for subject in groups]
        results = []
        for viewpoint, own in zip(viewpoints, groups.values(), strict=True):
            alignment = self.people_.alignment(viewpoint)
            spikes = (alignment.encode(trials.X[chunk]) for chunk in self._chunks(own))
            with one_blas_thread():
                results.append(respond(viewpoint, spikes))
        return results, np.argsort(np.concatenate(list(groups.values())))

    def encode(self, X: Any, subjects: Any = None) -> np.ndarray:
        """The signed spikes that enter the cube, (n_trials, n_bands · n_channels, n_steps)."""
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

    def to_brian2(self, learning: bool = False) -> Brian2Cube:
        """The cube as new Brian2 objects, wired and with its present weights."""
        check_is_fitted(self)
        if not isinstance(self.cube_, BaseCube):
            raise ValueError("This model has no cube.")
        return self.cube_.to_brian2(learning)

    @property
    def bands_(self) -> np.ndarray | None:
        """The edges in Hz of the encoder's bands, (n_bands, 2); None if it has none."""
        encoder = self.people_.encoders[0]
        return encoder.filter_bank_.bands_ if isinstance(encoder, BandEncoder) else None

    def save(self, path: str | os.PathLike[str], overwrite: bool = True) -> None:
        """Write the model to one file, completely or not at all. `brainsnn.load` reads it."""
        from .storage import save

        save(self, path, overwrite)


def _take(trials: Trials, which: Any) -> Trials:
    """Like indexing, but without a copy if that would be all trials."""
    whole = isinstance(which, slice) or len(which) == len(trials)
    return trials if whole else trials[which]
