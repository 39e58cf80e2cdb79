import struct
import sys

import mne
import numpy as np
import pytest
from scipy.io import savemat

from brainsnn import NeuCubeClassifier, read_trials

X = np.random.default_rng(0).normal(size=(6, 2, 50))
Y, NAMES = [1, 2, 1, 2, 2, 1], np.array(["C3", "Cz"], object)
SIGNAL = np.concatenate(X, axis=1)


def xdf(*streams):
    """Each stream is its name, type, rate, channel names, time stamps, values and clock offset."""

    def chunk(tag, content):
        return struct.pack("<BIH", 4, len(content) + 2, tag) + content

    content = b"XDF:" + chunk(1, b"<info><version>1.0</version></info>")
    for number, (name, kind, rate, labels, times, values, offset) in enumerate(streams):
        own, is_text = struct.pack("<I", number), isinstance(values[0], str)
        channels = "".join(f"<channel><label>{label}</label></channel>" for label in labels)
        header = (
            f"<info><name>{name}</name><type>{kind}</type><nominal_srate>{rate}</nominal_srate>"
            f"<channel_count>{len(labels)}</channel_count><channel_format>"
            f"{'string' if is_text else 'double64'}</channel_format>"
            f"<desc><channels>{channels}</channels></desc></info>"
        )
        samples = b"".join(
            struct.pack("<Bd", 8, time - offset)
            + (bytes([1, len(value)]) + value.encode() if is_text else value.tobytes())
            for time, value in zip(times, values, strict=True)
        )
        content += chunk(2, own + header.encode())
        content += chunk(3, own + struct.pack("<BI", 4, len(times)) + samples)
        for at in (times[0], times[-1] + 1):
            content += chunk(4, own + struct.pack("<dd", at - offset, offset))
    return content


def test_xdf_markers_meet_their_samples_across_clocks_drift_and_loss(tmp_path):
    pytest.importorskip("pyxdf")
    rows = np.delete(np.arange(3000), np.s_[1500:1600])
    jitter = np.random.default_rng(0).uniform(-0.002, 0.002, len(rows))
    eeg = ("amp", "EEG", 100, ["C3", "Cz"], 50 + rows / 100.3 + jitter, np.c_[rows, -rows] * 1.0, 0)
    marked = np.array([200, 1450, 1550, 2800])
    marks = ("cues", "Markers", 0, ["m"], 50 + marked / 100.3, [*"abab"], -700.0)
    motion = ("imu", "Accel", 10, ["x"], 50 + np.arange(9) / 10, np.ones((9, 1)), 0)
    (path := tmp_path / "a.xdf").write_bytes(xdf(motion, eeg, marks))
    trials = read_trials(path, tmax=1)
    assert (trials.X[:, 0, 0].tolist(), trials.y.tolist()) == ([200, 2800], ["a", "b"])
    assert (trials.sfreq, sum(trials.rejected.values())) == (100, 2)
    path.write_bytes(content := xdf(("other", *eeg[1:]), eeg, marks))
    with pytest.raises(ValueError, match="stream="):
        read_trials(path, tmax=1)
    assert len(read_trials(path, tmax=1, stream="amp", marker="cues")) == 2
    path.write_bytes(content[:-900])
    with pytest.raises(ValueError, match="truncated"):
        read_trials(path, tmax=1, stream="amp")


def cells(*items):
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array


def run(signal, y):
    return {"X": signal.T, "trial": 1 + 50 * np.arange(len(y)), "y": y, "fs": 50, "clab": NAMES}


MATLAB = {
    "as an .npz": {"X": X, "y": Y, "sfreq": 50, "ch_names": NAMES},
    "trials last": {"data": X.transpose(1, 2, 0), "labels": 1.0 * np.c_[Y], "Fs": 50.0},
    "in a struct": {"s": {"eeg": X.transpose(2, 1, 0), "y": Y, "channels": NAMES}, "srate": 50},
    "a marker for each sample": {"x": SIGNAL, "marker": np.kron(Y, np.eye(50)[0]), "fs": 50},
    "runs": {"data": cells(run(SIGNAL[:, :150], Y[:3]), run(SIGNAL[:, 150:], Y[3:]))},
    "FieldTrip": {
        "d": {"trial": cells(*X), "label": NAMES, "fsample": 50, "trialinfo": np.c_[Y, Y]}
    },
}


@pytest.mark.parametrize("variables", MATLAB.values(), ids=MATLAB)
def test_matlab(tmp_path, variables):
    savemat(tmp_path / "a.mat", variables)
    trials = read_trials(tmp_path / "a.mat", tmax=1)
    np.testing.assert_array_equal(trials.X, X)
    assert (trials.y.tolist(), trials.sfreq) == (Y, 50)


@pytest.mark.parametrize("layout", ["as an .npz", "trials last", "in a struct"])
def test_matlab_7_3(tmp_path, layout):
    pytest.importorskip("pymatreader")
    variables = MATLAB[layout] | ({"y": np.array(Y)} if layout == "as an .npz" else {})
    pytest.importorskip("hdf5storage").savemat(str(tmp_path / "a.mat"), variables, format="7.3")
    trials = read_trials(tmp_path / "a.mat")
    np.testing.assert_array_equal(trials.X, X)
    assert trials.y.tolist() == Y and trials.ch_names in (None, ["C3", "Cz"])


@pytest.mark.parametrize(
    ("variables", "message"),
    [({"volts": X}, "no array named X.*but volts"), ({"X": X[:, :, :2], "y": Y[:2]}, "axes")],
)
def test_matlab_files_that_do_not_tell_enough(tmp_path, variables, message):
    savemat(tmp_path / "a.mat", variables)
    with pytest.raises(ValueError, match=message):
        read_trials(tmp_path / "a.mat")


def test_egi(tmp_path):
    head = struct.pack(">i6hi5hih", 4, 2020, 1, 1, 0, 0, 0, 0, 50, 2, 1, 0, 0, 300, 2) + b"cue1cue2"
    lines = [np.kron(np.equal(Y, code), np.eye(50)[1]) for code in (1, 2)]
    (tmp_path / "a.raw").write_bytes(head + np.vstack([SIGNAL, *lines]).T.astype(">f4").tobytes())
    for events in (None, ["cue1", "cue2"]):
        trials = read_trials(tmp_path, events, tmax=0.5, positions="GSN-HydroCel-32")
        assert (trials.y.tolist(), trials.rejected) == ([f"cue{code}" for code in Y], {})
        np.testing.assert_allclose(1e6 * trials.X, X[..., 1:26], rtol=1e-6)


def test_neuroscan(tmp_path):
    head, data = bytearray(900 + 2 * 75), (100 * SIGNAL.T).astype("<i2")
    head[:11], head[225:243] = b"Version 3.0", b"01/02/20\0\00012:00:00"
    for at, form, value in [(370, "H", 2), (376, "H", 50), (864, "i", 300), (894, "i", 1)]:
        struct.pack_into(f"<{form}", head, at, value)
    struct.pack_into("<i", head, 886, len(head) + data.nbytes)
    for at, name in zip((900, 975), NAMES, strict=True):
        head[at : at + 2] = name.encode()
        struct.pack_into("<ff", head, at + 19, at - 890, at / 9)
        struct.pack_into("<f8xf", head, at + 59, 204.8, 1)
    marks = [struct.pack("<HBBi", y, 0, 0, len(head) + 200 * i + 4) for i, y in enumerate(Y)]
    table = struct.pack("<Bii", 1, 8 * len(marks), 0) + b"".join(marks)
    (tmp_path / "a.cnt").write_bytes(head + data.tobytes() + table)
    trials = read_trials(tmp_path, tmax=1)
    assert (trials.y.tolist(), trials.ch_names) == (Y, ["C3", "Cz"])
    np.testing.assert_allclose(1e6 * trials.X, np.trunc(100 * X), atol=1e-3)


@pytest.mark.parametrize("encoding", ["utf8", "latin1"])
def test_edf_annotations_in_either_encoding(write_edf, tmp_path, encoding):
    notes = [(1, 0, "Augen geöffnet"), (3, 0, "à gauche")]
    path = write_edf(tmp_path / "a.edf", NAMES, SIGNAL, 50, notes, encoding)
    assert read_trials(path, tmax=1).y.tolist() == ["Augen geöffnet", "à gauche"]


@pytest.mark.parametrize(("encoding", "sep"), [("cp1252", ";"), ("utf-16", "\t"), ("utf-8", ",")])
def test_excels_encodings(tmp_path, encoding, sep):
    rows = "".join(f"{i / 50},{i},{'Ruhe – früh' * (i == 9)}\r\n" for i in range(50))
    (tmp_path / "a.txt").write_bytes(
        f"time,C3 (µV),marker\r\n{rows}".replace(",", sep).encode(encoding)
    )
    trials = read_trials(tmp_path / "a.txt", tmax=0.5)
    assert (trials.y.tolist(), trials.ch_names) == (["Ruhe – früh"], ["C3 (µV)"])


def test_a_clinical_bipolar_montage_is_learned(write_edf, tmp_path):
    names = ["FP1-F7", "F7-T7", "-", "T8-P8", "P7-T7", "T7-P7", "T8-P8", "ECG"]
    data = np.random.default_rng(0).normal(0, 20, (len(names), 1280))
    path = write_edf(tmp_path / "a.edf", names, data, 128, [(i, 0, "ab"[i % 2]) for i in range(8)])
    trials = read_trials(path, tmax=1)
    assert trials.ch_names == ["FP1-F7", "F7-T7", "T8-P8-0", "P7-T7", "T7-P7"]
    assert trials.dropped["T8-P8-1"] == "repeats another channel"
    assert len(NeuCubeClassifier(random_state=0).fit(trials).predict(trials)) == 8


def test_a_numbered_cap_is_not_reduced_to_its_few_standard_names(raw_of):
    raw = raw_of([(1, 0, "a")], names=["Cz", *(f"E{i}" for i in range(1, 33))])
    with pytest.raises(ValueError, match=r"Most channels match no.*rename=.*positions="):
        read_trials(raw, tmax=1)
    assert read_trials(raw, tmax=1, positions="GSN-HydroCel-32").shape[1] == 33


@pytest.mark.parametrize("name", [*mne.channels.get_builtin_montages()[::6], "standard_1005"])
def test_montage_names(raw_of, name):
    assert len(read_trials(raw_of([(1, 0, "a")]), tmax=1, positions=name).positions) == 3


@pytest.mark.parametrize("name", ["a.nii.gz", "a.dat", "a.eeg", "a.npz", "a.edf", "a.fif", "a.set"])
def test_a_file_of_another_format_is_not_called_truncated(tmp_path, name):
    (tmp_path / name).write_bytes(b"Some other program wrote this. " * 50)
    with pytest.raises(ValueError) as error:
        read_trials(tmp_path / name, tmax=1)
    assert "truncated" not in str(error.value).removeprefix(str(tmp_path))


@pytest.mark.parametrize(
    ("name", "module"),
    [
        ("a.xdf", "pyxdf"),
        ("a.mat", "pymatreader"),
        ("a.set", "pymatreader"),
        ("a.cdt", "curryreader"),
    ],
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / name).write_bytes(b"MATLAB 7.3")
    with pytest.raises(ImportError, match=rf"{module}: pip install 'brainsnn\[formats\]'"):
        read_trials(tmp_path / name, tmax=1)


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["x", "y"], {"positions": {"z": (1, 2, 3)}}),
        (["C3"], {"marker": "STI 014"}),
        (["C3"], {"events": ["a", "b"]}),
        (["C3"], {"sfreq": 160, "resample": 128}),
        (["C3"], {"marker": False, "stride": 1, "events": ["a"]}),
    ],
)
def test_no_message_advises_an_option_that_was_given(raw_of, names, options):
    raw = raw_of([(1, 0, "a"), (1, 0, "b")], stim=np.zeros(500), names=names)
    with pytest.raises(ValueError) as error:
        read_trials(raw, tmax=1, **options)
    assert not any(f"with {name}=" in str(error.value) for name in options)
    assert "ive positions" not in str(error.value)
