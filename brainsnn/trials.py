"""Trials: equal windows of a multichannel signal, with what is known about them."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_PER_TRIAL = ("y", "runs", "subjects", "onsets")


@dataclass(repr=False, eq=False)
class Trials:
    """Windows of a recording. Index it like a list of trials: ``trials[trials.runs == 0]``.

    Attributes
    ----------
    X : ndarray, shape (n_trials, n_channels, n_times)
        In the unit of the source; MNE gives volts.
    y : ndarray, shape (n_trials,), or None
        Labels or target values; None if the trials have none.
    ch_names : list of str, or None
    positions : ndarray, shape (n_channels, 3), or None
        Talairach mm: those given with the data, else those of the channels' names.
    sfreq : float or None
        Samples per second.
    tmin : float
        Time of the first sample, in seconds after the event.
    runs, subjects : ndarray, shape (n_trials,), or None
        The recording and the person that each trial comes from.
    onsets : ndarray, shape (n_trials,), or None
        Time of each trial's event, in seconds from the start of its recording.
    dropped : dict
        Each channel that was left out, with the reason.
    rejected : dict
        How many trials were left out, by reason.
    own_positions : bool
        Whether ``positions`` came with the data and not from the names.
    coordinates : ndarray, shape (n_neurons, 3), or None
        The neuron coordinates of a NeuCube folder.
    montage : mne.channels.DigMontage or None
        The montage of the ``mne.Epochs`` that the trials were made from.
    reading : dict or None
        The options of `read_trials` that made them, which a model keeps for its predictions.
    """

    X: np.ndarray
    y: np.ndarray | None = None
    ch_names: list[str] | None = None
    positions: np.ndarray | None = None
    sfreq: float | None = None
    tmin: float = 0.0
    runs: np.ndarray | None = None
    subjects: np.ndarray | None = None
    onsets: np.ndarray | None = None
    dropped: dict[str, str] = field(default_factory=dict)
    rejected: dict[str, int] = field(default_factory=dict)
    own_positions: bool = False
    coordinates: np.ndarray | None = None
    montage: Any = None
    reading: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        self.X = _three_dimensional(self.X)
        for name in _PER_TRIAL:
            if (values := getattr(self, name)) is not None:
                values = np.asarray(values)
                if values.shape != (len(self),):
                    raise ValueError(
                        f"{name} needs one value for each of the {len(self)} trials, "
                        f"but has shape {values.shape}."
                    )
                setattr(self, name, values)
        if self.ch_names is not None:
            self.ch_names = [str(name) for name in self.ch_names]
        for name in ("ch_names", "positions"):
            if (values := getattr(self, name)) is not None and len(values) != self.X.shape[1]:
                raise ValueError(
                    f"There are {len(values)} {name} for {self.X.shape[1]} channels. "
                    "X must be (n_trials, n_channels, n_times)."
                )

    @property
    def shape(self) -> tuple[int, ...]:
        """(n_trials, n_channels, n_times). With it, scikit-learn splits Trials like an array."""
        return self.X.shape

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, which: Any) -> Trials:
        index = np.atleast_1d(np.arange(len(self))[which])
        values = {name: getattr(self, name) for name in ("X", *_PER_TRIAL)}
        return replace(self, **{name: v[index] for name, v in values.items() if v is not None})

    def __repr__(self) -> str:
        parts = ["{} trials, {} channels, {} samples".format(*self.shape)]
        if self.sfreq:
            parts[0] += f" at {self.sfreq:g} Hz from {self.tmin:g} s"
        if self.y is None:
            parts.append("no labels")
        elif len(counts := Counter(self.y.tolist())) <= 10:
            parts.append(", ".join(f"{label}: {n}" for label, n in sorted(counts.items(), key=str)))
        else:
            parts.append(f"{len(counts)} different targets")
        for name in ("runs", "subjects"):
            if (values := getattr(self, name)) is not None and (n := len(set(values))) > 1:
                parts.append(f"{n} {name}")
        if self.dropped:
            parts.append(f"channels left out: {list_names(list(self.dropped))}")
        if self.rejected:
            parts.append(f"trials left out: {sum(self.rejected.values())}")
        return f"<Trials: {'; '.join(parts)}>"


def list_names(names: Sequence[object], most: int = 12) -> str:
    """Join names for a message, cutting a long list short."""
    shown = ", ".join(str(name) for name in names[:most]) or "none"
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")


def _three_dimensional(X: ArrayLike) -> np.ndarray:
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError("All trials must have the same number of channels and samples.") from error
    if array.ndim != 3:
        raise ValueError(
            f"X must have shape (n_trials, n_channels, n_times), but has shape {array.shape}. "
            "For a single trial, pass X[np.newaxis]."
        )
    return array


def check_signals(X: ArrayLike, ch_names: Sequence[str] | None = None) -> np.ndarray:
    """Return ``X`` as a finite float64 array (n_trials, n_channels, n_times), or say what is wrong.

    An array that already is one is not copied.
    """
    array = _three_dimensional(X)
    if 0 in array.shape:
        raise ValueError(f"X is empty: its shape is {array.shape}.")
    if array.dtype.kind not in "biufO":
        raise ValueError(f"X must hold real numbers, but holds {array.dtype}.")
    array = array.astype(float, copy=False)
    with np.errstate(all="ignore"):
        suspect = not np.isfinite(array.sum())  # needs no array of flags
    if suspect and not (finite := np.isfinite(array)).all():
        trial, channel, sample = np.unravel_index(finite.argmin(), array.shape)
        name = ch_names[channel] if ch_names is not None and channel < len(ch_names) else channel
        raise ValueError(
            f"X holds NaN or infinity: {array[trial, channel, sample]} in trial {trial}, "
            f"channel {name}, sample {sample}. Leave out that trial or channel, or fill the gap."
        )
    return array


def unusable_channels(info: Any) -> dict[str, str]:
    """The channels of an ``mne.Info`` that are not EEG or are marked bad, with the reason."""
    return {
        name: "marked bad" if kind == "eeg" else f"not EEG ({kind})"
        for name, kind in zip(info["ch_names"], info.get_channel_types(), strict=True)
        if kind != "eeg" or name in info["bads"]
    }


def is_epochs(X: Any) -> bool:
    """Whether ``X`` is ``mne.Epochs``, or a list of them as cross-validation passes on."""
    module = sys.modules.get("mne.epochs")  # loaded already if anyone holds Epochs
    first = X[0] if isinstance(X, list | tuple) and X else X
    return module is not None and isinstance(first, module.BaseEpochs)


def as_trials(X: Any) -> Trials:
    """Turn ``mne.Epochs``, a list of them, an array or Trials into checked Trials.

    Of Epochs, the EEG channels that are not marked bad are kept, ``y`` holds the event codes and
    ``montage`` their montage. Of an array, only ``X`` is known.
    """
    if is_epochs(X):
        X = _from_epochs(X if isinstance(X, list | tuple) else [X])
    if isinstance(X, Trials):
        return replace(X, X=check_signals(X.X, X.ch_names))
    if isinstance(X, str | os.PathLike):
        raise TypeError(f"X is the path {X}. Read it with read_trials first.")
    if hasattr(X, "annotations") and hasattr(X, "n_times"):
        raise TypeError("X is a continuous recording. Cut it into trials with read_trials first.")
    return Trials(check_signals(X))


def _from_epochs(parts: Sequence[Any]) -> Trials:
    first = parts[0]
    dropped = unusable_channels(first.info)
    for part in parts[1:]:
        if part.ch_names != first.ch_names or not np.array_equal(part.times, first.times):
            raise ValueError("All Epochs in a list must have the same channels and times.")
        dropped.update(dict.fromkeys(set(part.info["bads"]) - set(dropped), "marked bad"))
    picks = [i for i, name in enumerate(first.ch_names) if name not in dropped]
    if not picks:
        raise ValueError(
            f"The Epochs have no good EEG channel: {list_names(sorted(set(dropped.values())))}. "
            "To use other channels, pass epochs.get_data() with their names or positions."
        )
    # get_data drops rejected epochs, so the events are read after it.
    X = np.concatenate([part.get_data(picks, verbose="error") for part in parts])
    return Trials(
        X,
        y=np.concatenate([part.events[:, 2] for part in parts]),
        ch_names=[first.ch_names[i] for i in picks],
        sfreq=float(first.info["sfreq"]),
        tmin=float(first.tmin),
        dropped=dropped,
        montage=montage_of(first.info),
    )


def montage_of(info: Any) -> Any:
    """The montage in an ``mne.Info``, or None if it has none that fits its channels."""
    import mne

    eeg = mne.pick_types(info, eeg=True, exclude=[])
    points = {info["ch_names"][i]: info["chs"][i]["loc"][:3] for i in eeg}
    points = {name: xyz for name, xyz in points.items() if np.isfinite(xyz).all() and xyz.any()}
    if not points:
        return None
    # Info.get_montage fails where the digitised points and the channels differ in number.
    cardinal = mne.io.constants.FIFF.FIFFV_POINT_CARDINAL
    marks = {int(p["ident"]): p["r"] for p in info["dig"] or [] if p["kind"] == cardinal}
    return mne.channels.make_dig_montage(
        points, lpa=marks.get(1), nasion=marks.get(2), rpa=marks.get(3), coord_frame="head"
    )
