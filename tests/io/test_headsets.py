"""Simulated exports, laid out as each headset's program writes them."""

import json

import numpy as np
import pandas as pd
import pytest

from brainsnn import read_trials
from brainsnn.cli import main
from brainsnn.space import electrode_positions

UNICORN = ["Fz", "C3", "Cz", "C4", "Pz", "PO7", "Oz", "PO8"]
MUSE = ["TP9", "AF7", "AF8", "TP10"]
EXG = [f"EXG Channel {i}" for i in range(16)]
N = np.arange(7000)
EEG = np.random.default_rng(0).normal(800, 9, (16, len(N))).round(2)
MARKS = (N % 300 == 100) * (1 + N // 300 % 2)
STARTS = np.flatnonzero(MARKS)[:-1]
MARKS[STARTS[-1] + 1 :] = 0


def arrivals(sfreq, burst):
    """Unix times at which bursts of samples come in, each a little late."""
    late = np.random.default_rng(1).uniform(0, 0.03, len(N))[N // burst]
    return 1.6e9 + (N // burst + 1) * burst / sfreq + late + 2e-6 * (N % burst)


def dates(times):
    return pd.to_datetime(times, unit="s").strftime("%Y-%m-%d %H:%M:%S.%f").str[:-3]


def text(columns, header=None, sep=","):
    rows = zip(*(np.broadcast_to(column, N.shape).tolist() for column in columns), strict=True)
    lines = [header] * bool(header) + [map(str, row) for row in rows]
    return "".join(sep.join(line) + "\n" for line in lines)


def openbci(marker="Marker Channel"):
    times = arrivals(250, 120)
    header = ["Sample Index", *EXG[:8], "Accel Channel 0", "Other", "Other", "Analog Channel 0"]
    header += ["Timestamp", marker, "Timestamp (Formatted)"]
    above = "%OpenBCI Raw EXG Data\n%Number of channels = 8\n%Sample Rate = 250 Hz\n%Board = x\n"
    columns = [N % 256, *EEG[:8], 0.1, 192, 0, 0, times, MARKS, dates(times)]
    return above + text(columns, header, ", ")


def brainflow(width, n_channels, sfreq, burst, counter=N % 256):
    others = [0.0] * (width - n_channels - 3)
    return text([counter, *EEG[:n_channels], *others, arrivals(sfreq, burst), MARKS], sep="\t")


def mind_monitor(sfreq=256):
    header = ["TimeStamp", "Alpha_TP9", *(f"RAW_{name}" for name in MUSE), "AUX_RIGHT"]
    header += ["Gyro_X", "HeadBandOn", "HSI_TP9", "Battery", "Elements"]
    stamps = dates(arrivals(sfreq, 12 if sfreq > 1 else 1))
    lines = text([stamps, 0.5, *EEG[:5], 0.1, 1, 1.0, 90], header).splitlines()
    elements = {0: "/muse/event/connected MuseS-84AC", 200: "/muse/elements/blink"}
    elements |= {row: f"/Marker/{MARKS[row]}" for row in STARTS}
    for row in sorted(elements, reverse=True):
        lines.insert(row + 1, stamps[row] + "," * 11 + elements[row])
    return "\n".join(lines)


def emotiv_pro():
    above = "title:a, start timestamp:1600000000.0, headset type:INSIGHT, channels:12, "
    above += "sampling rate:eeg_128;mot_64;pm_0.1;pow_8, samples:7000, version:2.1\n"
    header = "Timestamp,OriginalTimestamp,EEG.Counter,EEG.Interpolated,EEG.AF3,EEG.T7,EEG.RawCq,"
    header += (
        "EEG.Battery,MarkerIndex,MarkerType,MarkerValueInt,EEG.MarkerHardware,CQ.AF3,POW.T7.Theta"
    )
    marks = [np.where(MARKS > 0, own, "") for own in ("3", "1", MARKS.astype(str))]
    times = 1.6e9 + N / 128
    columns = [
        times,
        times,
        N % 128,
        0,
        *EEG[:2],
        500,
        4,
        *marks,
        0,
        4,
        np.where(N % 16, "", "1.5"),
    ]
    return above + text(columns, header.split(","))


def emotiv_testbench():
    above = "title:a, recorded:21.11.17 16.17.43, sampling:128, subject:, labels:COUNTER "
    above += (
        "INTERPOLATED AF3 T7 RAW_CQ GYROX MARKER SYNC TIME_STAMP_s TIME_STAMP_ms CQ_AF3, chan:11\n"
    )
    return above + text([N % 129, 0, *EEG[:2], 0, 9, MARKS, 0, N // 128, N % 128 * 7, 4], sep=", ")


def unicorn(header=True, valid=1, counter=N + 1):
    names = [f"EEG {i}" for i in range(1, 9)]
    names += [f"{sensor} {axis}" for sensor in ("Accelerometer", "Gyroscope") for axis in "XYZ"]
    names += ["Battery Level", "Counter", "Validation Indicator", "Trigger"]
    return text([*EEG[:8], *[0.1] * 6, 66.7, counter, valid, MARKS], names if header else None)


EXPORTS = {
    "OpenBCI 6": (openbci, 250, EXG[:8]),
    "OpenBCI 5": (lambda: openbci("Other"), 250, EXG[:8]),
    "BrainFlow Cyton": (lambda: brainflow(24, 8, 250, 120), 250, EXG[:8]),
    "BrainFlow Daisy": (lambda: brainflow(32, 16, 125, 4, 2 * N % 256), 125, EXG),
    "BrainFlow Ganglion": (lambda: brainflow(15, 4, 200, 2, N // 2 % 100), 200, EXG[:4]),
    "BrainFlow Muse": (lambda: brainflow(8, 4, 256, 12, N // 12), 256, MUSE),
    "BrainFlow Unicorn": (
        lambda: text([*EEG[:8], *[0.1] * 7, N, 1, arrivals(250, 8), MARKS], sep="\t"),
        250,
        UNICORN,
    ),
    "Mind Monitor": (mind_monitor, 256, [f"RAW_{name}" for name in MUSE]),
    "EmotivPRO": (emotiv_pro, 128, ["EEG.AF3", "EEG.T7"]),
    "Emotiv TestBench": (emotiv_testbench, 128, ["AF3", "T7"]),
    "Unicorn": (unicorn, 250, UNICORN),
    "Unicorn with no header": (lambda: unicorn(header=False), 250, UNICORN),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "a.csv").write_text(content)
        return read_trials(tmp_path / "a.csv", **{"tmax": 1} | options)

    return read


@pytest.mark.parametrize(("make", "sfreq", "names"), EXPORTS.values(), ids=EXPORTS)
def test_an_export_needs_no_option_but_the_window(read, make, sfreq, names):
    trials = read(content := make())
    assert (trials.sfreq, trials.ch_names, trials.rejected) == (sfreq, names, {})
    assert [int(str(label)[-1]) for label in trials.y] == MARKS[STARTS].tolist()
    np.testing.assert_array_equal(trials.X[:, :, 0], EEG[: len(names), STARTS].T)
    assert (trials.positions is None) == (names[0] == EXG[0])
    assert set(read(content, positions=False).ch_names) <= {*names, "AUX_RIGHT"}


@pytest.mark.parametrize(
    ("make", "flags"),
    [(openbci, []), (openbci, ["--rename", "EXG Channel 0=C3", "EXG Channel 1=C4"]), (unicorn, [])],
)
def test_an_export_goes_to_a_model_in_one_command(tmp_path, capsys, make, flags):
    (file := tmp_path / "a.txt").write_text(make())
    model = str(tmp_path / "model.brainsnn")
    assert main(["train", str(file), "--tmax", "1", "-o", model, "--jobs", "1", *flags]) == 0
    capsys.readouterr()
    assert main(["predict", model, str(file), "--json"]) == 0
    assert json.dumps(json.loads(capsys.readouterr().out)).count('"predicted"') == len(STARTS)


def test_old_openbci_files_have_no_header_and_no_markers(read):
    above = "%OpenBCI Raw EEG Data\n%\n%Sample Rate = 250.0 Hz\n%First Column = SampleIndex\n"
    clock = dates(arrivals(250, 120)).str[11:]
    trials = read(above + text([N % 256, *EEG[:8], 0, 0, 0, clock], sep=", "), stride=1)
    assert (trials.shape, trials.sfreq) == ((28, 8, 250), 250)


def test_the_users_names_overrule_a_fixed_layout(read):
    trials = read(unicorn(), ch_names={"EEG 2": "O1", "EEG 1": "O2"})
    np.testing.assert_array_equal(trials.positions, electrode_positions(["O1", "O2"]))
    np.testing.assert_array_equal(trials.X[0, :, 0], EEG[[1, 0], STARTS[0]])
    assert read(unicorn(), positions={"EEG 3": "Oz"}).ch_names == ["EEG 3"]
    with pytest.raises(ValueError, match="no channel EEG 9 to rename"):
        read(unicorn(), rename={"EEG 9": "T7"})


def test_lost_and_invalid_samples(read):
    trials = read(unicorn(valid=1 * (N != 450), counter=N + 3 * (N > 800)))
    assert trials.rejected == {"marked bad": 1, "across a break in the recording": 1}


@pytest.mark.parametrize("burst", [1, 12, 120])
def test_late_stamps_are_no_break_unless_they_stay_late(read, burst):
    def rejected(times):
        return read(text([times, EEG[0], MARKS], ["timestamp", "C3", "marker"])).rejected

    times = arrivals(250, burst) if burst > 1 else 1.6e9 + N / 250
    assert rejected(np.where(N >= 2400, np.maximum(times, times[2400] + 1), times)) == {}
    assert rejected(times + 2.0 * (N >= 2400)) == {"across a break in the recording": 1}


def test_a_stated_rate_stands_against_a_slow_clock(read):
    content = text([arrivals(243, 12), EEG[0], MARKS], ["timestamp", "C3", "marker"])
    assert read(content, sfreq=250).sfreq == read("# Sample rate: 250\n" + content).sfreq == 250
    with pytest.raises(ValueError, match="contradicts the 500 Hz that it states"):
        read("# Sample rate: 500\n" + content)
    with pytest.raises(ValueError, match="contradicts sfreq=500"):
        read(content, sfreq=500)


@pytest.mark.parametrize("options", [{}, {"sfreq": 256}])
def test_mind_monitor_saved_once_a_second(read, options):
    with pytest.raises(ValueError, match="1 rows a second, which contradicts") as error:
        read(mind_monitor(sfreq=1), **options)
    assert "Give the sampling rate" not in str(error.value)


def test_mind_monitors_own_events_are_no_classes_unless_asked_for(read):
    assert read(mind_monitor()).skipped["/muse/elements/blink"] == 1
    assert read(mind_monitor(), events=["/muse/elements/blink"]).onsets.tolist() == [200 / 256]


def test_a_session_folder_of_openbci_is_read_once(tmp_path):
    (tmp_path / "OpenBCI-RAW-2020.txt").write_text(openbci())
    (tmp_path / "BrainFlow-RAW_2020_0.csv").write_text(brainflow(24, 8, 250, 120))
    assert len(read_trials(tmp_path, tmax=1)) == len(STARTS)


@pytest.mark.parametrize("make", [openbci, mind_monitor, emotiv_pro, unicorn])
def test_names_in_another_case(read, make):
    content = make()
    header = next(
        line for line in content.splitlines() if "EEG" in line or "_TP9" in line or "Index" in line
    )
    np.testing.assert_array_equal(read(content.replace(header, header.upper())).X, read(content).X)


def test_rows_of_nan_are_lost_samples(read):
    signal = np.where(N // 12 == 38, np.nan, EEG[:2])
    trials = read(text([*signal, MARKS], ["C3", "C4", "marker"]), sfreq=250)
    assert trials.rejected == {"across a break in the recording": 1}
    np.testing.assert_array_equal(trials.X[:, 0, 0], EEG[0, np.delete(STARTS, 1)])


def test_stamps_on_another_devices_rate_are_not_overruled(read):
    content = text([arrivals(256, 12), EEG[0], MARKS], ["timestamp", "C3", "marker"])
    with pytest.raises(ValueError, match=r"contradicts sfreq=250.*resample=250"):
        read(content, sfreq=250)
    assert read(content, sfreq=250, resample=250).onsets[0] == STARTS[0] / 256
