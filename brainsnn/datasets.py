"""Simulated EEG with planted sources, for examples and tests whose answer is known."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .space import electrode_positions, scalp_positions
from .trials import Trials

CHANNELS = (
    *("Fp1", "Fp2", "AF3", "AF4", "F7", "F3", "Fz", "F4", "F8", "FC5", "FC1", "FC2", "FC6"),
    *("T7", "C3", "Cz", "C4", "T8", "CP5", "CP1", "CP2", "CP6"),
    *("P7", "P3", "Pz", "P4", "P8", "PO3", "PO4", "O1", "Oz", "O2"),
)
NOISE_LEVEL = 10e-6  # volts, the standard deviation of the background
_SOURCE_SPREAD = 30.0  # mm over the scalp
_NOISE_SPREAD = 50.0


@dataclass(frozen=True)
class Source:
    """A simulated source: a Gaussian bump in time that fades with distance from an electrode.

    Attributes
    ----------
    electrode : str
        The standard electrode above the source. It need not be one of the recorded channels.
    time, width : float
        The centre and the standard deviation of the bump, in seconds.
    frequency : float
        0 for a slow wave. Else a burst at this frequency in Hz, with a new phase in each trial.
    amplitude : float
        The peak, as a multiple of ``snr`` times the noise. A negative one gives a negative wave.
    """

    electrode: str
    time: float = 0.5
    width: float = 0.1
    frequency: float = 0.0
    amplitude: float = 1.0


def _gains(scalp: np.ndarray, electrode: str, spread: float) -> np.ndarray:
    return np.exp(-0.5 * (cdist(scalp, scalp_positions([electrode])) / spread) ** 2)


def _noise(rng: np.random.Generator, shape: tuple[int, ...], spectrum: np.ndarray) -> np.ndarray:
    """Unit-variance noise, cut from a longer signal so that a trial's ends do not meet."""
    white = rng.standard_normal((*shape[:-1], 2 * shape[-1]))
    signal = np.fft.irfft(np.fft.rfft(white) * spectrum)[..., : shape[-1]]
    return signal / (signal.std() or 1)


def _background(
    rng: np.random.Generator, scalp: np.ndarray, shape: tuple[int, int, int], sfreq: float
) -> np.ndarray:
    frequencies = np.fft.rfftfreq(2 * shape[2], 1 / sfreq)
    mixing = np.linalg.cholesky(np.exp(-cdist(scalp, scalp) / _NOISE_SPREAD))
    pink = mixing @ _noise(rng, shape, frequencies.clip(min=1) ** -0.5)
    alpha = mixing @ _noise(rng, shape, np.exp(-0.5 * (frequencies - 10) ** 2))
    noise = pink + (0.3 + 0.5 * _gains(scalp, "POz", 60)) * alpha
    return noise / noise.std()


def simulate_eeg(
    n_trials: int = 60,
    ch_names: Sequence[str] = CHANNELS,
    sfreq: float = 128.0,
    duration: float = 1.0,
    sources: Mapping[Any, Source | Sequence[Source]] | None = None,
    n_runs: int = 3,
    n_subjects: int = 1,
    snr: float = 2.0,
    random_state: Any = 0,
) -> Trials:
    """Simulate EEG: spatially correlated 1/f noise and alpha, plus each class's sources.

    Parameters
    ----------
    n_trials : int
        Trials per person. The classes are balanced within each run, in random order.
    ch_names : list of str
        Standard electrode names; the default is a cap of 32.
    sfreq, duration : float
        Samples per second, and seconds per trial.
    sources : dict, optional
        For each class label, a `Source` or a list of them, which may be empty. The default is a
        slow wave in the middle of the trial: under C4 for "left", and under C3 for "right".
    n_runs, n_subjects : int
        Runs per person, and people. People differ a little in gain and in how channels mix.
    snr : float
        The peak of a source of amplitude 1 over the standard deviation of the noise, 10 µV.
        The peak varies by 20% from trial to trial.
    random_state : int or None

    Returns
    -------
    Trials
        In volts. Runs and subjects are numbered from 0; run numbers restart for each person.
    """
    if sources is None:
        sources = {
            "left": Source("C4", duration / 2, duration / 10),
            "right": Source("C3", duration / 2, duration / 10),
        }
    n_times = round(duration * sfreq)
    if min(n_trials, n_runs, n_subjects, len(sources)) < 1 or n_times < 2 or sfreq <= 0:
        raise ValueError(
            "A simulation needs at least one trial, run, subject and class, and two samples; got "
            f"{n_trials}, {n_runs}, {n_subjects}, {len(sources)} and {n_times}."
        )
    rng = np.random.default_rng(random_state)
    positions, scalp = electrode_positions(ch_names), scalp_positions(ch_names)
    times = np.arange(n_times) / sfreq
    runs = np.arange(n_trials) * n_runs // n_trials
    signals, classes = [], []
    for _ in range(n_subjects):
        order = np.lexsort((rng.random(n_trials), runs)) % len(sources)
        X = _background(rng, scalp, (n_trials, len(scalp), n_times), sfreq)
        for index, planted in enumerate(sources.values()):
            for source in [planted] if isinstance(planted, Source) else planted:
                waves = _waves(rng, source, times, int((order == index).sum()), sfreq)
                X[order == index] += snr * _gains(scalp, source.electrode, _SOURCE_SPREAD) * waves
        mixing = np.eye(len(scalp)) + rng.normal(0, 0.15 / np.sqrt(len(scalp)), (len(scalp),) * 2)
        signals.append(NOISE_LEVEL * rng.lognormal(0, 0.15) * mixing @ X)
        classes.append(order)
    return Trials(
        np.concatenate(signals),
        y=np.array(list(sources))[np.concatenate(classes)],
        ch_names=list(ch_names),
        positions=positions,
        sfreq=float(sfreq),
        runs=np.tile(runs, n_subjects),
        subjects=np.repeat(np.arange(n_subjects), n_trials),
    )


def _waves(
    rng: np.random.Generator, source: Source, times: np.ndarray, n_trials: int, sfreq: float
) -> np.ndarray:
    """A source's time course in each trial, (n_trials, 1, n_times)."""
    if not (source.width > 0 and 0 <= source.frequency < sfreq / 2):
        raise ValueError(f"{source} needs a positive width and a frequency below {sfreq / 2:g} Hz.")
    waves = np.exp(-0.5 * ((times - source.time) / source.width) ** 2)
    waves = source.amplitude * rng.normal(1, 0.2, (n_trials, 1, 1)) * waves
    if source.frequency:
        waves *= np.cos(2 * np.pi * (source.frequency * times + rng.random((n_trials, 1, 1))))
    return waves
