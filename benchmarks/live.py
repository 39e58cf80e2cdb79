"""Measure live decoding: its latency, its memory, and what a sliding window costs in accuracy.

    python benchmarks/live.py [--parts latency memory sliding]

Latency is the wall time of the `push` that brings a window's last sample, at 64 channels; the
target for its 99th percentile is 20 ms. Memory is the process's resident size over an hour of
signal. Both use simulated EEG on a real cap. Accuracy is on PhysioNet's executed runs, each held
out in turn, for windows of 2 s that lie wholly within the 3 s after a cue.
"""

import time
from dataclasses import replace

import mne
import numpy as np
import psutil
from recordings import left_or_right, options, print_table

from brainsnn import LiveDecoder, NeuCubeClassifier
from brainsnn.datasets import simulate_eeg

CAP = mne.channels.make_standard_montage("biosemi64").ch_names
STEP, WINDOW, TRIAL = 0.25, 2, 3  # seconds
CHUNKS_PER_SECOND = 32
N_WINDOWS = 1000


def simulated(sfreq, jobs, make=NeuCubeClassifier):
    """A new sliding decoder for trials of 3 s, and one minute of signal in chunks."""
    trials = simulate_eeg(45, CAP, sfreq, TRIAL)
    model = make(random_state=0, n_jobs=jobs).fit(trials)
    minute = np.hstack(simulate_eeg(60 // TRIAL, CAP, sfreq, TRIAL, random_state=1).X)
    return LiveDecoder(model, step=STEP), np.array_split(minute, 60 * CHUNKS_PER_SECOND, axis=1)


def latency(args):
    rows = []
    cases = [("default", NeuCubeClassifier, sfreq) for sfreq in (160, 512, 1024)]
    for name, make, sfreq in [*cases, ("classic", NeuCubeClassifier.classic, 160)]:
        live, chunks = simulated(sfreq, args.jobs, make)
        times = []
        while len(times) < N_WINDOWS:
            for chunk in chunks:
                start = time.perf_counter()
                if decoded := live.push(chunk):
                    times.append(1000 * (time.perf_counter() - start))
                    last = decoded[-1]
        start = time.perf_counter()
        live.learn(last, "left")
        learning = 1000 * (time.perf_counter() - start)
        figures = [times[0], *np.percentile(times, [50, 99, 100]), learning]
        rows.append([name, sfreq, *(f"{ms:.1f}" for ms in figures)])
    header = ["Model", "Hz", "First", "Median", "99th", "Longest", "learn"]
    print_table("Milliseconds from the last sample to the prediction", header, rows)


def memory(args):
    live, chunks = simulated(512, args.jobs)
    rows, n_decoded = [], 0
    for minute in range(1, 61):
        for chunk in chunks:
            n_decoded += len(live.push(chunk))
        if minute in (1, 15, 30, 45, 60):
            rows.append([minute, n_decoded, f"{psutil.Process().memory_info().rss / 1e6:.1f}"])
    print_table("Memory at 64 channels and 512 Hz", ["Minute", "Windows", "MB"], rows)


def windows(trials, starts):
    """The windows that start at these seconds, trial by trial."""
    length, firsts = round(WINDOW * trials.sfreq), np.rint(starts * trials.sfreq).astype(int)
    X = np.array([trial[:, first : first + length] for trial in trials.X for first in firsts])
    return replace(trials[np.repeat(np.arange(len(trials)), len(starts))], X=X)


def sliding(args):
    trials, starts = left_or_right(args), np.arange(0, TRIAL - WINDOW + STEP / 2, STEP)
    training = {"At the cue": starts[:1], "At all these times": starts}
    correct = {name: [] for name in training}
    for person in np.unique(trials.subjects):
        own = trials[trials.subjects == person]
        for run in np.unique(own.runs):
            learned, tested = own[own.runs != run], own[own.runs == run]
            for name, taught in training.items():
                model = NeuCubeClassifier(random_state=0, n_jobs=args.jobs)
                model.fit(windows(learned, taught))
                for trial, label in zip(tested.X, tested.y, strict=True):
                    decoded = LiveDecoder(model, step=STEP, history=1).push(trial)
                    correct[name].append([prediction.value == label for prediction in decoded])
    rows = [[name, *np.mean(hits, axis=0), np.mean(hits)] for name, hits in correct.items()]
    header = ["Training windows", *(f"{start:g} s" for start in starts), "Sliding"]
    print_table("Accuracy by the start of the window after the cue", header, rows)


if __name__ == "__main__":
    parts = {"latency": latency, "memory": memory, "sliding": sliding}
    parser = options(__doc__, list(parts))
    parser.set_defaults(runs="executed")
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments)
