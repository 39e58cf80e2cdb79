"""Time reading and encoding an hour of 64 channels at 512 Hz, beside MNE's reading and filtering.

    python benchmarks/reading.py [--minutes 60] [--repeats 3]

The recording is simulated, and written to a temporary BrainVision file. Its trials of 4 s cover
all of it. Both sides read it and pass 1 to 40 Hz; brainsnn also cuts it, fits an encoder and
encodes every trial. The target is a ratio of at most 1.5.
"""

import argparse
import tempfile
import time
from pathlib import Path

import mne
import numpy as np
from scipy.signal import lfilter

from brainsnn import read_trials
from brainsnn.encoding import BSA, TBR, MovingWindow, StepForward

SFREQ, TRIAL, BAND = 512, 4, {"l_freq": 1, "h_freq": 40}


def write_recording(folder, minutes):
    names = mne.channels.make_standard_montage("biosemi64").ch_names
    rng = np.random.default_rng(0)
    with (folder / "hour.eeg").open("wb") as file:
        for _ in range(minutes):
            noise = rng.normal(0, 30, (60 * SFREQ, len(names)))
            file.write(lfilter([1], [1, -0.95], noise, axis=0).astype("<i2").tobytes())
    channels = "".join(f"Ch{i}={name},,0.1,µV\n" for i, name in enumerate(names, start=1))
    starts = range(1, minutes * 60 * SFREQ, TRIAL * SFREQ)
    markers = "".join(f"Mk{i + 1}=Stimulus,S  {i % 2 + 1},{s},1,0\n" for i, s in enumerate(starts))
    common = "Version 1.0\n[Common Infos]\nCodepage=UTF-8\nDataFile=hour.eeg\n"
    (folder / "hour.vmrk").write_text(
        f"Brain Vision Data Exchange Marker File, {common}[Marker Infos]\n{markers}", "utf-8"
    )
    (folder / "hour.vhdr").write_text(
        f"Brain Vision Data Exchange Header File {common}MarkerFile=hour.vmrk\n"
        f"DataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels={len(names)}\n"
        f"SamplingInterval={1e6 / SFREQ}\n[Binary Infos]\nBinaryFormat=INT_16\n"
        f"[Channel Infos]\n{channels}",
        "utf-8",
    )
    return folder / "hour.vhdr"


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    mne.set_log_level("error")
    with tempfile.TemporaryDirectory() as folder:
        path = write_recording(Path(folder), args.minutes)
        jobs = {"MNE": lambda: mne.io.read_raw(path, preload=True).filter(**BAND)}
        for encoder in (TBR, StepForward, MovingWindow, BSA):
            jobs[encoder.__name__] = lambda encoder=encoder: encoder().fit_transform(
                read_trials(path, tmax=TRIAL, **BAND).X
            )
        # Jobs take turns, so that a busy spell of the machine meets them all.
        times = np.min([[seconds(job) for job in jobs.values()] for _ in range(args.repeats)], 0)
    print(f"{args.minutes} min, 64 channels, {SFREQ} Hz; processor time, best of {args.repeats}")
    for name, taken in zip(jobs, times, strict=True):
        print(f"{name:<13}{taken:6.2f} s  {taken / times[0]:.2f} × MNE")


if __name__ == "__main__":
    main()
