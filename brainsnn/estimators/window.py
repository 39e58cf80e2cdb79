"""The channels and the window that a model was trained on, and holding new data to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..encoding import Observation
from ..space import Cap, Derivation, Head, electrode_positions, own_positions, standard_sites
from ..space.electrodes import given_positions
from ..space.names import find_channels
from ..spelling import option
from ..state import Saved
from ..trials import Trials, as_trials, list_names


@dataclass(frozen=True, eq=False)
class Window(Saved):
    """What a model expects of a trial.

    Attributes
    ----------
    ch_names : list of str
    named : bool
        False if the channels had no names, so that only their order identifies them.
    sfreq, tmin : float
    n_times : int
    cut : bool
        Whether longer trials are cut to ``n_times``, and not refused.
    filters : dict or None
        Those with which `read_trials` read the training trials.
    cap : Cap or None
        None for channels that are not on a head.
    """

    tag = "window"

    ch_names: list[str]
    named: bool
    sfreq: float
    tmin: float
    n_times: int
    cut: bool
    filters: dict[str, Any] | None
    cap: Cap | None = None

    @staticmethod
    def of(
        trials: Trials,
        ch_names: Any,
        sfreq: float | None,
        tmin: float | None,
        duration: float | None,
    ) -> Window:
        """From an estimator's parameters, and from the training trials where those are silent."""
        if isinstance(ch_names, str):
            raise ValueError(
                f"ch_names must be a list with one name per channel, not {ch_names!r}."
            )
        sfreq = trials.sfreq if sfreq is None else sfreq
        if sfreq is None or not 0 < sfreq < np.inf:
            raise ValueError(
                f"The sampling rate must be a positive number of Hz, not {sfreq!r}. Give it with "
                f"{option('sfreq')}; Epochs and Trials bring their own."
            )
        names = trials.ch_names if ch_names is None else [str(name) for name in ch_names]
        n_times = trials.shape[2] if duration is None else round(duration * sfreq)
        if not 0 < n_times <= trials.shape[2]:
            raise ValueError(
                f"duration={duration!r} must be above 0 and within the "
                f"{trials.shape[2] / sfreq:g} s of a trial."
            )
        return Window(
            names or [f"channel {i}" for i in range(trials.shape[1])],
            names is not None,
            float(sfreq),
            float(trials.tmin if tmin is None else tmin),
            n_times,
            duration is not None,
            _filters(trials),
        )

    def on_head(self, trials: Trials, positions: Any, head: Head | None) -> Window:
        """With the cap of these trials' channels."""
        empty = np.empty((0, len(self.ch_names), 0))
        named = Trials(empty, ch_names=self.ch_names, reference=trials.reference)
        derivation = Derivation.of(named, self._given(positions, trials))
        return replace(self, cap=Cap(derivation.positions, derivation.weights, head))

    @property
    def key(self) -> tuple:
        """What tells one way of recording from another."""
        places = (
            () if self.cap is None else (self.cap.positions.tobytes(), self.cap.weights.tobytes())
        )
        return tuple(self.ch_names), self.n_times, *places

    def take(self, X: Any, positions: Any = None) -> tuple[Trials, Window | None]:
        """The trials cut to this window, and their own window if their channels or rate differ.

        Of another cap, only channels that can be placed are taken. ``positions`` may place them.
        """
        trials, own = as_trials(X), self
        sfreq = self.sfreq if trials.sfreq is None else trials.sfreq
        if trials.sfreq is not None and abs(trials.tmin - self.tmin) * min(sfreq, self.sfreq) > 1:
            raise ValueError(
                f"The trials start at {trials.tmin:g} s, but the model's at {self.tmin:g} s. "
                f"Cut them with {option('tmin', self.tmin)}."
            )
        if None not in (found := _filters(trials), self.filters) and found != self.filters:
            raise ValueError(
                f"The trials were read with {found}, but the model's with {self.filters}. "
                "Read them with the same filters."
            )
        if not np.isclose(sfreq, self.sfreq, rtol=1e-3):
            exact = self.n_times * sfreq / self.sfreq
            close = abs(trials.shape[2] - exact) <= max(1, sfreq / self.sfreq)
            own = replace(own, sfreq=sfreq, n_times=trials.shape[2] if close else round(exact))
        signals = trials.X
        if self.named and trials.ch_names not in (None, self.ch_names):
            own, picks = own._on_channels_of(trials, positions)
            signals = signals[:, picks]
        if signals.shape[1] != len(own.ch_names):
            raise ValueError(
                f"X has {signals.shape[1]} channels, but the model is for {len(self.ch_names)}. "
                "X must be (n_trials, n_channels, n_times); another cap needs Epochs or Trials, "
                "which name their channels."
            )
        if signals.shape[2] < own.n_times or (signals.shape[2] > own.n_times and not self.cut):
            raise ValueError(
                f"The trials have {signals.shape[2]} samples, but the model is for {own.n_times} "
                f"({self.tmin:g} to {self.tmax:g} s, without the end). Epochs keep "
                "theirs: crop them with include_tmax=False."
            )
        bare = Trials(signals[..., : own.n_times], sfreq=own.sfreq, tmin=self.tmin)
        labelled = replace(bare, y=trials.y, subjects=trials.subjects, runs=trials.runs)
        return replace(labelled, ch_names=own.ch_names), None if own is self else own

    def _on_channels_of(self, trials: Trials, positions: Any) -> tuple[Window, list[int]]:
        names = trials.ch_names or []
        found = find_channels(self.ch_names, names)
        shared = [index for index in found if index is not None]
        if len(shared) == len(found):
            return self, shared
        given = positions if isinstance(positions, Mapping) else own_positions(trials)
        placed = {} if self.cap is None else given_positions(names, given)
        sites = standard_sites(names)
        for row, index in enumerate(found):
            if self.cap is not None and index is not None and not sites[index]:
                placed.setdefault(names[index], self.cap.positions[self.cap.weights[row].argmax()])
        usable = [i for i, name in enumerate(names) if name in placed or sites[i]]
        picks = shared if self.cap is None else usable
        if not picks:
            raise ValueError(
                f"The model is for the channels {list_names(self.ch_names)}. It can use none of "
                f"{list_names(names)}: they need its names, or 10-05 names, or a montage."
            )
        own = replace(self, ch_names=[names[index] for index in picks], cap=None)
        return own if self.cap is None else own.on_head(trials, placed, self.cap.own_head), picks

    def ordered(self, trials: Trials) -> np.ndarray:
        """The signals of trials that were taken; of another cap, sorted by name."""
        if (names := trials.ch_names or []) == self.ch_names:
            return trials.X
        keys = [site or (name,) for site, name in zip(standard_sites(names), names, strict=True)]
        return trials.X[:, sorted(range(len(keys)), key=keys.__getitem__)]

    def filled(self, trials: Trials) -> np.ndarray:
        """The signals of another cap in this one's channels, with 0 for those that it lacks."""
        found = find_channels(self.ch_names, trials.ch_names or [])
        padded = np.pad(trials.X, ((0, 0), (0, 1), (0, 0)))
        return padded[:, [-1 if index is None else index for index in found]]

    def conform(self, X: Any) -> Trials:
        """The trials with the model's channels in its order, or an error that says what differs."""
        trials, own = self.take(X)
        if own is not None:
            raise ValueError(self.difference(own))
        return trials

    def difference(self, other: Window) -> str:
        """Why a model that takes only this window cannot take the other."""
        if other.sfreq != self.sfreq:
            return (
                f"The data are sampled at {other.sfreq:g} Hz, but the model is for {self.sfreq:g} "
                f"Hz. Read them with {option('resample', self.sfreq)}."
            )
        found = find_channels(self.ch_names, other.ch_names)
        missing = [name for name, at in zip(self.ch_names, found, strict=True) if at is None]
        return (
            f"Missing channels: {list_names(missing)}. This model needs all of its own. If they "
            "are marked bad, interpolate them; or train a model without them."
        )

    def observed_through(self, other: Window) -> Observation:
        """How another window sees this one's channels."""
        if self.cap is not None and other.cap is not None and other.ch_names != self.ch_names:
            return Observation(*self.cap.seen_by(other.cap), other.n_times)
        mixing = np.eye(len(self.ch_names))[np.array(find_channels(other.ch_names, self.ch_names))]
        return Observation(mixing, np.zeros((len(mixing),) * 2), other.n_times)

    @property
    def tmax(self) -> float:
        """The end of a trial, in seconds from the event."""
        return self.tmin + self.n_times / self.sfreq

    @staticmethod
    def _given(positions: Any, trials: Trials) -> Any:
        if positions is None and trials.own_positions and trials.ch_names:
            return dict(zip(trials.ch_names, np.asarray(trials.positions), strict=True))
        return own_positions(trials) if positions is None else positions

    def positions(self, given: Any, trials: Trials, table: str) -> np.ndarray | None:
        """The place of each channel in mm, or None for data that have no places."""
        if given is False or ((given := self._given(given, trials)) is None and not self.named):
            return None
        return electrode_positions(self.ch_names, given, table)


def _filters(trials: Trials) -> dict[str, Any] | None:
    if trials.reading is None:
        return None
    return {name: trials.reading.get(name) for name in ("l_freq", "h_freq", "notch")}
