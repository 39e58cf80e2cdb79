import re

import numpy as np
import pandas as pd
import pytest

from brainsnn import read_trials


def semicolons(text):
    return text.replace(",", ";").replace(".", ",")


def each_line(pattern):
    return lambda text: "".join(pattern.format(line) + "\n" for line in text.splitlines())


SAVED_AS = {
    "clean": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "semicolons and decimal commas": semicolons,
    "sep line": lambda text: "sep=;\n" + semicolons(text),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "title": lambda text: "Exported on 2 January, by the lab\n\n" + text,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,,\n", 2) + ",,,\n\n",
    "empty columns": each_line("{},,"),
}
every_way = pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
SIGNAL = np.arange(4 * 2 * 8).reshape(4, 2, 8) + 0.25


def recording(n_rows=100, times=None):
    times = np.arange(n_rows) / 50 if times is None else times
    markers = {10: 1, 11: 1, 40: 2, 70: 1}
    rows = (f"{t:.2f},{i + 0.5},{-i},{markers.get(i, 0)}\n" for i, t in enumerate(times))
    return "time,C3,C4,Marker\n" + "".join(rows)


def read_text(tmp_path, text, **options):
    (tmp_path / "a.csv").write_bytes(text.encode())
    return read_trials(tmp_path / "a.csv", tmax=0.2, **options)


def write_folder(folder, save=str, header=""):
    for number, trial in zip((1, 2, 10, 11), SIGNAL, strict=True):
        rows = "".join(f"{a},{b}\n" for a, b in trial.T)
        (folder / f"sam{number}_x.csv").write_bytes(save(header + rows).encode())
    (folder / "tar_class_labels.csv").write_bytes(save("1.5\n2.25\n3\n4.5\n").encode())
    (folder / "eeg_mapping.csv").write_bytes(save("-30,-10,50\n30,-10,50\n").encode())
    return folder


@every_way
def test_a_recording_however_it_was_saved(tmp_path, save):
    trials = read_text(tmp_path, save(recording()))
    assert (trials.sfreq, trials.ch_names, trials.y.tolist()) == (50, ["C3", "C4"], [1, 2, 1])
    assert trials.X[:, :, 0].tolist() == [[10.5, -10], [40.5, -40], [70.5, -70]]


@every_way
@pytest.mark.parametrize("header", ["", "left,right\n"])
def test_a_folder_however_it_was_saved(tmp_path, save, header):
    trials = read_trials(write_folder(tmp_path, save, header))
    np.testing.assert_array_equal(trials.X, SIGNAL)
    assert trials.y.tolist() == [1.5, 2.25, 3, 4.5]
    assert trials.positions.tolist() == [[-30, -10, 50], [30, -10, 50]]
    assert not header or trials.ch_names == ["left", "right"]


def test_the_muse_recording_equals_the_reference_epochs(data):
    trials = read_trials(data / "muse/ssvep_recording.csv", {1: 0, 2: 1}, tmax=3)
    reference = read_trials(data / "muse/ssvep.npz")[:32]
    np.testing.assert_allclose(trials.X, reference.X, atol=1e-3)
    np.testing.assert_array_equal(trials.y, reference.y)
    assert (trials.sfreq, trials.ch_names) == (256, reference.ch_names)
    assert trials.dropped["Right AUX"] == "matches no electrode"


def test_the_neucube_examples(data):
    folder = data / "neucube/wrist_movement_eeg"
    wrist = read_trials(folder, sfreq=128)
    np.testing.assert_array_equal(wrist.X[9].T, np.loadtxt(folder / "sam10_eeg.csv", delimiter=","))
    assert wrist.y.tolist() == [1] * 20 + [2] * 20 + [3] * 20
    assert (wrist.own_positions, wrist.coordinates.shape) == (True, (1485, 3))
    prices = read_trials(data / "neucube/share_price")
    assert (prices.shape, prices.positions, prices.ch_names[0]) == ((50, 6, 100), None, "AAPL")
    np.testing.assert_array_equal(prices.y[:-1], prices.X[1:, -1, -1])


def test_lost_samples_are_a_break(tmp_path):
    times = np.arange(400) / 50
    times[45:] += 3
    trials = read_text(tmp_path, recording(times=times))
    assert (trials.sfreq, trials.y.tolist()) == (50, [1, 1])
    assert trials.rejected == {"across a break in the recording": 1}


def test_times_in_another_unit_need_the_rate(tmp_path):
    text = recording(times=np.arange(100) * 20)
    with pytest.raises(ValueError, match="sfreq="):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, sfreq=50).sfreq == 50
    assert read_text(tmp_path, text.replace("time", "Time (ms)")).sfreq == 50


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("20.5", "oops", "line 22, column C3: expected a number, found 'oops'"),
        ("20.5", "", "line 22, column C3: expected a number, found nothing"),
        (",-99,0\n", "", "line 101.*cut short"),
        ("20.5", "20,5", "line 22"),
        ("Marker", "cue", "marker="),
        ("time,C3,C4,Marker\n", "", "no header"),
        ("C4", "C3", "same electrode"),
    ],
)
def test_faults_in_a_recording(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, recording().replace(old, new))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("sam2_x.csv", b"1.5,2.5\n", r"sam2_x\.csv has 1 rows"),
        ("sam2_x.csv", b"", "no row of numbers"),
        ("sam02.csv", b"1,2\n", "same number"),
        ("tar_class_labels.csv", b"1\n2\n3\n", "3 entries for 4 trials"),
        ("tar_class_labels.csv", b"1,234\n2,345\n3,456\n1,000\n", "decimals or thousands"),
        ("tar_class_labels.csv", b"PK\3\4\0\0", "not text"),
        ("tar_class_labels.csv", b"1,1\n2,1\n3,2\n4,2\n", "row number"),
        ("eeg_mapping.csv", b"10,20,30\n", "1 rows for 2 columns"),
    ],
)
def test_faults_in_a_folder(tmp_path, file, content, message):
    (write_folder(tmp_path) / file).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_trials(tmp_path)


def test_text_labels_or_none(tmp_path):
    labels = write_folder(tmp_path) / "tar_class_labels.csv"
    labels.write_text("Class\nleft hand\nrest\nrest\nNone\n")
    assert read_trials(tmp_path).y.tolist() == ["left hand", "rest", "rest", "None"]
    labels.unlink()
    assert read_trials(tmp_path).y is None


def test_npz(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, X=SIGNAL, y=[0, 1, 0, 1], ch_names=["C3", "AUX"], sfreq=8, subject="p")
    trials = read_trials(path, tmin=0.5)
    np.testing.assert_array_equal(trials.X, SIGNAL[:, :1, 4:])
    assert (trials.tmin, list(trials.dropped), trials.subjects[3]) == (0.5, ["AUX"], "p")
    np.savez(path, X=SIGNAL)
    assert read_trials(path).ch_names is None
    assert read_trials(path, ch_names=["C3", "C4"]).positions.shape == (2, 3)
    np.savez(path, X=SIGNAL, y=np.array([0, 1, 0, 1], dtype=object))
    with pytest.raises(ValueError, match="can run code"):
        read_trials(path)


def test_tables_from_pandas_and_upper_case_names(tmp_path):
    for number, trial in enumerate(SIGNAL):
        pd.DataFrame(trial.T).to_csv(tmp_path / f"SAM{number}.CSV")
    pd.Series([3, 1, 2, 1]).to_csv(tmp_path / "TAR.CSV")
    trials = read_trials(tmp_path)
    np.testing.assert_array_equal(trials.X, SIGNAL)
    assert trials.y.tolist() == [3, 1, 2, 1]


def test_a_sparse_marker_column_below_a_line_of_units(tmp_path):
    text = recording().replace(",0\n", ",\n").replace(",2\n", ",stop\n")
    trials = read_text(tmp_path, text.replace("Marker\n", "Marker\ns,uV,uV,-\n"))
    assert (trials.y.tolist(), trials.X[1, 0, 0]) == (["1", "stop", "1"], 40.5)
