"""The channels and the window that a model was trained on, and holding new data to them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..space import electrode_positions, match_channels, own_positions
from ..space.names import find_channels
from ..spelling import option
from ..state import Saved
from ..trials import Trials, as_trials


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
    """

    tag = "window"

    ch_names: list[str]
    named: bool
    sfreq: float
    tmin: float
    n_times: int
    cut: bool
    filters: dict[str, Any] | None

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

    def conform(self, X: Any) -> Trials:
        """The trials with the model's channels in its order, or an error that says what differs."""
        trials = as_trials(X)
        signals = trials.X
        if trials.sfreq is not None and not np.isclose(trials.sfreq, self.sfreq, rtol=1e-3):
            raise ValueError(
                f"The data are sampled at {trials.sfreq:g} Hz, but the model is for {self.sfreq:g} "
                f"Hz. Read them with {option('resample', self.sfreq)}."
            )
        if trials.sfreq is not None and abs(trials.tmin - self.tmin) * self.sfreq > 1:
            raise ValueError(
                f"The trials start at {trials.tmin:g} s, but the model's at {self.tmin:g} s. "
                f"Cut them with {option('tmin', self.tmin)}."
            )
        if None not in (found := _filters(trials), self.filters) and found != self.filters:
            raise ValueError(
                f"The trials were read with {found}, but the model's with {self.filters}. "
                "Read them with the same filters."
            )
        if self.named and trials.ch_names not in (None, self.ch_names):
            self._check_none_dropped(trials)
            signals = signals[:, match_channels(self.ch_names, trials.ch_names or [])]
        if signals.shape[1] != len(self.ch_names):
            raise ValueError(
                f"X has {signals.shape[1]} channels, but the model is for {len(self.ch_names)}. "
                "X must be (n_trials, n_channels, n_times)."
            )
        if signals.shape[2] < self.n_times or (signals.shape[2] > self.n_times and not self.cut):
            raise ValueError(
                f"The trials have {signals.shape[2]} samples, but the model is for {self.n_times} "
                f"({self.tmin:g} to {self.tmax:g} s, without the end). Epochs keep "
                "theirs: crop them with include_tmax=False."
            )
        bare = Trials(signals[..., : self.n_times], sfreq=self.sfreq, tmin=self.tmin)
        return replace(bare, y=trials.y, subjects=trials.subjects, ch_names=self.ch_names)

    def _check_none_dropped(self, trials: Trials) -> None:
        present = find_channels(self.ch_names, trials.ch_names or [])
        absent = [name for name, at in zip(self.ch_names, present, strict=True) if at is None]
        for name in absent:
            for dropped, why in trials.dropped.items():
                if find_channels([name], [dropped])[0] is not None:
                    raise ValueError(
                        f"The model needs the channel {name}, which was left out: {why}. "
                        "Interpolate it, or train a model without it."
                    )

    @property
    def tmax(self) -> float:
        """The end of a trial, in seconds from the event."""
        return self.tmin + self.n_times / self.sfreq

    def positions(self, given: Any, trials: Trials, table: str) -> np.ndarray | None:
        """The place of each channel in mm, or None for data that have no places."""
        if given is False:
            return None
        if given is None and trials.own_positions and trials.ch_names:
            given = dict(zip(trials.ch_names, np.asarray(trials.positions), strict=True))
        elif given is None:
            given = own_positions(trials)
        if given is None and not self.named:
            return None
        return electrode_positions(self.ch_names, given, table)


def _filters(trials: Trials) -> dict[str, Any] | None:
    if trials.reading is None:
        return None
    return {name: trials.reading.get(name) for name in ("l_freq", "h_freq", "notch")}
