"""Writers of small simulated recordings."""

import mne
import numpy as np
import pytest


@pytest.fixture
def raw_of():
    """Noise in C3, Cz and C4, with annotations (onset, duration, name) and a trigger channel."""

    def make(notes=(), stim=None, sfreq=100, seconds=20, names=("C3", "Cz", "C4")):
        n_times = seconds * sfreq if stim is None else len(stim)
        X = 1e-5 * np.random.default_rng(0).normal(size=(len(names), n_times))
        info = mne.create_info(list(names), sfreq, "eeg")
        if stim is not None:
            X = np.vstack([X, stim])
            info = mne.create_info([*names, "STI 014"], sfreq, ["eeg"] * len(names) + ["stim"])
        raw = mne.io.RawArray(X, info, verbose="error")
        return raw.set_annotations(mne.Annotations(*zip(*notes, strict=True))) if notes else raw

    return make


@pytest.fixture
def write_edf():
    """EDF, or BDF by the suffix, of whole microvolts in records of one second.

    The last channel keeps only one sample in ``every``.
    """

    def write(
        path, names, data, rate, notes=(), encoding="utf8", unit="uV", start="00.00.00", every=1
    ):
        bdf, n = path.suffix == ".bdf", len(names) + bool(notes)
        limit, seconds = 2 ** (23 if bdf else 15), data.shape[1] // rate

        def fields(values, width):
            return "".join(str(value).ljust(width) for value in values[:n])

        head = "\xffBIOSEMI" if bdf else "0".ljust(8)
        head += "X X X X".ljust(80) + "Startdate X X X X".ljust(80) + "01.01.20" + start
        head += f"{256 * (n + 1):<8}{'EDF+C' if notes else '':<44}{seconds:<8}{1:<8}{n:<4}"
        head += fields([*names, "EDF Annotations"], 16) + " " * 80 * n
        head += fields([unit] * len(names) + [""], 8)
        head += (fields([-limit] * n, 8) + fields([limit - 1] * n, 8)) * 2 + " " * 80 * n
        head += fields([*[rate] * len(names), rate // every, 100][1:], 8) + " " * 32 * n
        content = head.encode("latin1")
        for second in range(seconds):
            block = data[:, second * rate :][:, :rate]
            record = np.r_[block[:-1].ravel(), block[-1:, ::every].ravel()].astype("<i4")
            content += record.view("u1").reshape(-1, 4)[:, : 3 if bdf else 2].tobytes()
            if notes:
                own = notes if second == 0 else []
                text = "".join(f"+{at}\x15{length}\x14{name}\x14\0" for at, length, name in own)
                content += f"+{second}\x14\x14\0{text}".encode(encoding).ljust(200, b"\0")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    return write
