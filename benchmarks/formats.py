"""Time and memory of reading, beside MNE, MNE-BIDS and np.loadtxt on the same files.

    python benchmarks/formats.py [--minutes 10] [--people 50] [--repeats 3]

The recordings are simulated: 64 channels at 512 Hz. MNE cuts the same trials, both from the file
and after loading it, and its better time and its smaller memory count. Memory is the peak that
tracemalloc sees. The targets are 1.3 times MNE and 3 times loadtxt.
"""

import argparse
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import mne
import mne_bids
import numpy as np

from brainsnn import read_trials

SFREQ, TRIAL = 512, 2


def simulate(seconds, spacing):
    info = mne.create_info(mne.channels.make_standard_montage("biosemi64").ch_names, SFREQ, "eeg")
    raw = mne.io.RawArray(np.random.default_rng(0).normal(0, 1e-5, (64, seconds * SFREQ)), info)
    onsets = np.arange(1, seconds - TRIAL, spacing)
    return raw.set_annotations(mne.Annotations(onsets, 0, np.resize(["a", "b"], len(onsets))))


def epochs(raw, band=None):
    raw = raw.load_data().filter(**band) if band else raw
    return mne.Epochs(raw, tmin=0, tmax=TRIAL - 1 / SFREQ, baseline=None, preload=True)


def by_mne(path, preload, band=None):
    return epochs(mne.io.read_raw(path, preload=preload), band).get_data(copy=False)


def by_mne_bids(root, preload):
    paths = mne_bids.find_matching_paths(root, extensions=".vhdr")
    raws = (mne_bids.read_raw_bids(path, {"preload": preload}) for path in paths)
    return np.concatenate([epochs(raw).get_data(copy=False) for raw in raws])


def by_loadtxt(paths, **options):
    return [np.loadtxt(path, delimiter=",", **options) for path in paths]


def cases(folder, minutes, people):
    """Each case's name, our job, and the peer's ways to do it."""
    for spacing, density in (
        (TRIAL, "end to end"),
        (TRIAL / 4, "overlapping"),
        (10 * TRIAL, "sparse"),
    ):
        raw = simulate(60 * minutes, spacing)
        for suffix in (".edf", ".vhdr", "_raw.fif"):
            path = folder / f"{spacing}{suffix}"
            (raw.save if "fif" in suffix else raw.export)(path)
            peers = [partial(by_mne, path, preload) for preload in (False, True)]
            yield f"{path.suffix}, {density}", partial(read_trials, path, tmax=TRIAL), peers
    band = {"l_freq": 1, "h_freq": 40}
    ours = partial(read_trials, path, tmax=TRIAL, **band)
    yield ".fif, filtered", ours, [partial(by_mne, path, True, band)]
    epochs(simulate(60 * minutes, TRIAL)).save(path := folder / "a-epo.fif")
    yield "-epo.fif", partial(read_trials, path), [partial(mne.read_epochs, path)]
    raw, root = simulate(40, 2 * TRIAL), folder / "bids"
    for person in range(people):
        name = mne_bids.BIDSPath(f"{person:02}", task="x", root=root, datatype="eeg")
        mne_bids.write_raw_bids(raw, name, format="BrainVision", allow_preload=True)
    peers = [partial(by_mne_bids, root, preload) for preload in (False, True)]
    yield f"BIDS, {people} people", partial(read_trials, root, tmax=TRIAL), peers
    (tables := folder / "tables").mkdir()
    values = np.random.default_rng(0).normal(0, 20, (100, 128, 14))
    for number, trial in enumerate(values):
        np.savetxt(tables / f"sam{number}.csv", trial, "%.4f", ",")
    peer = partial(by_loadtxt, sorted(tables.iterdir()))
    yield "100 tables of 128 × 14", partial(read_trials, tables), [peer]
    for n_rows in (2560, 256_000):
        rows, path = np.arange(n_rows), folder / f"{n_rows}.csv"
        table = np.c_[rows / 256, np.resize(values, (n_rows, 4)), rows % 512 == 0]
        np.savetxt(path, table, "%.4f", ",", header="time,TP9,AF7,AF8,TP10,marker", comments="")
        peer = partial(by_loadtxt, [path], skiprows=1)
        yield f"CSV of {n_rows:,} rows", partial(read_trials, path, tmax=1), [peer]


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--people", type=int, default=50)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    mne.set_log_level("error")
    print(f"{'':<24}{'seconds':>9}{'ratio':>7}{'MB':>8}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for name, ours, peers in cases(Path(folder), args.minutes, args.people):
            jobs = [ours, *peers]
            # Jobs take turns, so that a busy spell of the machine meets them all.
            times = np.min([[seconds(job) for job in jobs] for _ in range(args.repeats)], axis=0)
            sizes = [megabytes(job) for job in jobs]
            print(
                f"{name:<24}{times[0]:9.3f}{times[0] / min(times[1:]):7.2f}"
                f"{sizes[0]:8.1f}{sizes[0] / min(sizes[1:]):7.2f}"
            )


if __name__ == "__main__":
    main()
