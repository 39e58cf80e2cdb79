import shutil

import mne
import numpy as np
import pytest
from scipy.io import savemat

from brainsnn import read_trials
from brainsnn.io import limits, read_physionet
from brainsnn.space import electrode_positions

FISTS = {"T1": "left", "T2": "right"}
EDF = "eegmmidb/MNE-eegbci-data/files/eegmmidb/1.0.0/S001/S001R04.edf"


def make_raw(names=("C3", "Cz", "C4"), sfreq=100, events="abab", signal=None):
    """20 s with events at 2, 6, 10 and 14 s. A sample is its time + 100 × its channel."""
    times = np.arange(20 * sfreq) / sfreq
    X = (
        times + 100 * np.arange(len(names))[:, None]
        if signal is None
        else [signal(times)] * len(names)
    )
    info = mne.create_info(list(names), sfreq, "eeg")
    raw = mne.io.RawArray(X, info, first_samp=123, verbose="error")
    return raw.set_annotations(mne.Annotations([2, 6, 10, 14], 0, list(events)))


def test_physionet_equals_the_reference_epochs(data):
    trials = read_physionet(1, path=data / "eegmmidb")
    reference = read_trials(data / "eegmmidb/epochs/S001.npz", events={0: "left", 1: "right"})
    for run in (4, 8, 12):
        ours, theirs = trials[trials.runs == run], reference[reference.runs == run]
        np.testing.assert_allclose(ours.X * 1e6, theirs.X, atol=1e-3)
        np.testing.assert_array_equal(ours.y, theirs.y)
    np.testing.assert_array_equal(trials.positions, electrode_positions(reference.ch_names))


def test_a_folder_of_recordings(data):
    trials = read_trials(data / "eegmmidb/MNE-eegbci-data", FISTS, tmin=0, tmax=3)
    assert trials.shape == (45, 64, 480)
    assert (set(trials.runs), set(trials.subjects)) == ({0, 1, 2}, {"S001"})


@pytest.mark.parametrize(
    ("file", "options", "shape"),
    [
        ("bdf/test.bdf", {}, (1, 66, 410)),
        ("bdf/test_bdf_stim_channel.bdf", {"events": [1, 2]}, (8, 3, 100)),
        ("brainvision/test.vhdr", {"events": [253, "S255"]}, (7, 26, 200)),
        ("brainvision/test.eeg", {"events": "Stimulus/S255"}, (5, 26, 200)),
        ("brainvision/testv2.vhdr", {"events": [255]}, (5, 28, 200)),
        ("edf/test.edf", {"events": ["type A"], "positions": False}, (3, 138, 102)),
        ("edf/test.edf", {"events": [4100], "positions": "biosemi128"}, (6, 64, 102)),
        ("fif/test_bin_raw.fif", {"events": [253], "positions": False}, (2, 32, 200)),
    ],
)
def test_formats(data, file, options, shape):
    assert read_trials(data / "formats" / file, tmax=0.2, **options).shape == shape


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("edf/test.edf", "positions=False"),  # its C3 is the third of row C, not the standard C3
        ("edf/test_uneven_samp.edf", "positions=False"),
        ("fif/test_bin_raw.fif", "positions=False"),
        ("edf/test_edf_stim_channel.edf", "no events"),
        ("brainvision/test_old_layout_latin1_software_filter.vhdr", "no events"),
    ],
)
def test_formats_that_lack_something(data, file, message):
    with pytest.raises(ValueError, match=message):
        read_trials(data / "formats" / file, tmax=0.2)


def test_eeglab(tmp_path):
    X = np.arange(400.0).reshape(2, 200)
    fields = {
        "data": X,
        "nbchan": 2,
        "pnts": 200,
        "trials": 1,
        "srate": 100.0,
        "xmin": 0.0,
        "chanlocs": np.rec.fromarrays([["C3", "C4"]], names="labels"),
        "event": np.rec.fromarrays([["go", "stop"], [51.0, 101.0]], names="type,latency"),
    }
    savemat(tmp_path / "a.set", {"EEG": fields}, appendmat=False)
    trials = read_trials(tmp_path / "a.set", tmax=0.5)
    assert trials.y.tolist() == ["go", "stop"]
    np.testing.assert_allclose(trials.X[:, 0, 0], [50e-6, 100e-6], rtol=1e-6)
    fields["event"] = np.rec.fromarrays(
        [["go", "stop"], [1.0, 101.0], [1, 2]], names="type,latency,epoch"
    )
    fields["epoch"] = np.rec.fromarrays([[1, 2], ["go", "stop"]], names="event,eventtype")
    fields.update(data=X.reshape(2, 2, 100).transpose(0, 2, 1), pnts=100, trials=2, xmax=0.99)
    savemat(tmp_path / "b.set", {"EEG": fields}, appendmat=False)
    epoched = read_trials(tmp_path / "b.set")
    assert (epoched.shape, epoched.y.tolist()) == ((2, 2, 100), ["go", "stop"])


def test_windows_start_at_their_events_and_leave_out_their_end():
    trials = read_trials(make_raw(), {"b": 1}, tmin=-0.5, tmax=1)
    np.testing.assert_allclose(trials.X[:, 0, [0, -1]], [[5.5, 6.99], [13.5, 14.99]])
    assert (trials.tmin, trials.y.tolist()) == (-0.5, [1, 1])
    np.testing.assert_allclose(trials.onsets, [6, 14])


def test_epochs_as_an_object_and_as_a_file(tmp_path):
    epochs = mne.Epochs(make_raw(), tmin=-1, tmax=2, baseline=None, verbose="error")
    epochs.save(tmp_path / "a-epo.fif", fmt="double", verbose="error")
    expected = read_trials(make_raw(), ["a"], tmin=0, tmax=1)
    for source in (epochs, tmp_path / "a-epo.fif"):
        np.testing.assert_allclose(read_trials(source, ["a"], tmin=0, tmax=1).X, expected.X)
    with pytest.raises(ValueError, match="does not cover"):
        read_trials(epochs, tmax=3)


def test_trials_left_out_are_counted():
    raw = make_raw()
    raw.annotations.append(
        raw.first_time + np.array([5.5, 10.5, 15]), [1, 0, 1], ["BAD_blink", "boundary", "bad"]
    )
    trials = read_trials(raw, tmin=-3, tmax=1)
    np.testing.assert_allclose(trials.onsets, [14])
    assert sorted(trials.rejected.values()) == [1, 1, 1]
    spiky = make_raw(signal=lambda t: 1.0 * (t == 6.5))
    assert read_trials(spiky, tmax=1, reject=0.5).rejected == {"above reject": 1}


def test_channels_are_matched_across_runs_and_people():
    first, second = make_raw(["C3", "Cz", "C4", "EOG1", "x"]), make_raw(["c4.", "EEG C3-REF", "CZ"])
    second.info["bads"] = ["CZ"]
    trials = read_trials([first, second], tmax=1, subjects=["p", "q"])
    assert trials.ch_names == ["C3", "C4"]
    np.testing.assert_allclose(trials.X[[0, 4], :, 0], [[2, 202], [102, 2]])
    assert trials.dropped == {
        "EOG1": "not EEG (eog)",
        "x": "matches no electrode",
        "CZ": "marked bad",
    }
    assert (trials.runs.tolist(), trials.subjects.tolist()) == ([0] * 4 + [1] * 4, [*"ppppqqqq"])
    picked = read_trials(second, tmax=1, ch_names=["C3", "C4"])
    np.testing.assert_array_equal(picked.X, trials.X[4:])
    with pytest.raises(ValueError, match="CZ are needed, but marked bad"):
        read_trials(second, tmax=1, ch_names=["Cz"])


def test_positions_from_a_table(tmp_path):
    (tmp_path / "cap.csv").write_text("name;x;y;z\nown;-30,5;10;50\n")
    trials = read_trials(make_raw(["Cz", "OWN"]), tmax=1, positions=tmp_path / "cap.csv")
    assert trials.own_positions
    assert trials.positions[1].tolist() == [-30.5, 10, 50]


@pytest.mark.parametrize(
    ("others", "options", "message"),
    [
        ([{"sfreq": 200}], {}, r"200\.0 Hz.*resample="),
        ([], {"sfreq": 160}, "100 Hz, but 160 Hz is expected"),
        ([{"names": ["C3", "Cz"]}], {}, "missing the channels C4"),
        ([{"names": ["C3", "Cz", "C4", "Pz"]}], {}, "missing the channels Pz"),
        ([{"signal": lambda t: 1e6 * t}], {}, "units differ"),
        ([], {"events": ["a", "c"]}, r"no event 'c'\. Found: 'a' \(2×\), 'b'"),
        ([], {"tmax": None}, "Give tmax"),
        ([], {"tmax": 500}, "in seconds"),
        ([], {"tmin": 2}, "two samples"),
        ([], {"h_freq": 60}, "rate above 120"),
        ([], {"l_freq": 30, "h_freq": 8}, "must be below"),
        ([], {"reject": 1e-4}, "leaves no trial"),
        ([], {"subjects": [1, 2]}, "2 subjects for 1"),
    ],
)
def test_errors_say_what_was_found(others, options, message):
    with pytest.raises(ValueError, match=message):
        read_trials([make_raw(), *(make_raw(**o) for o in others)], **{"tmax": 1, **options})


def test_a_run_may_lack_a_class():
    runs = [make_raw(events="aaaa"), make_raw(events="bbbb")]
    assert len(read_trials(runs, ["a", "b"], tmax=1)) == 8
    assert len(read_trials(runs[0], ["a", "b"], tmax=1, all_events=False)) == 4


def test_a_file_given_twice(data):
    with pytest.raises(ValueError, match="twice"):
        read_trials([data / EDF, (data / EDF).parent], tmax=1)


def test_the_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 5000)
    with pytest.raises(ValueError, match="6,000 numbers, above the limit"):
        read_trials(make_raw(), tmax=1, l_freq=1)


@pytest.mark.parametrize(
    "file",
    [
        EDF,
        "formats/bdf/test_bdf_stim_channel.bdf",
        "formats/fif/test_bin_raw.fif",
        "formats/brainvision/test.eeg",
        "muse/n170.npz",
    ],
)
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9])
def test_truncated_files(data, tmp_path, file, share):
    source = data / file
    for part in source.parent.glob(f"{source.stem}.*"):
        shutil.copyfile(part, tmp_path / part.name)
    content = source.read_bytes()
    (tmp_path / source.name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(ValueError, match="truncated"):
        read_trials(tmp_path / source.name, tmax=0.2, positions=False)


def test_an_edf_file_with_gaps(data, tmp_path):
    content = (data / EDF).read_bytes().replace(b"EDF+C", b"EDF+D", 1)
    (tmp_path / "a.edf").write_bytes(content)
    assert len(read_trials(tmp_path / "a.edf", FISTS, tmax=1)) == 15
    (tmp_path / "a.edf").write_bytes(content.replace(b"+124\x14\x14", b"+154\x14\x14"))
    with pytest.raises(ValueError, match="30 s of gaps"):
        read_trials(tmp_path / "a.edf", FISTS, tmax=1)


def test_bids_tables(data, tmp_path):
    folder = tmp_path / "sub-07/eeg"
    folder.mkdir(parents=True)
    shutil.copyfile(data / EDF, folder / "sub-07_task-x_eeg.edf")
    (folder / "sub-07_task-x_events.tsv").write_text(
        "onset\tduration\ttrial_type\tvalue\n9.5\tn/a\tNone\t2\n1\t1\tgo\t1\n5\t1\tn/a\t3\n",
        "utf-8-sig",
    )
    (folder / "sub-07_task-x_channels.tsv").write_text("name\ttype\tstatus\nCz..\tEEG\tbad\n")
    trials = read_trials(tmp_path, tmax=1)
    assert (trials.y.tolist(), trials.onsets.tolist()) == (["go", "None"], [1, 9.5])
    assert (trials.dropped, trials.subjects[0]) == ({"Cz..": "marked bad"}, "sub-07")
    assert read_trials(tmp_path, tmax=1, marker="value").y.tolist() == [1, 3, 2]


def test_filtering_is_mnes_and_leaves_the_raw_alone():
    raw = make_raw(signal=lambda t: np.random.default_rng(0).normal(size=len(t)))
    before = raw.get_data().copy()
    trials = read_trials(raw, tmax=1, l_freq=2, h_freq=30, notch=20)
    np.testing.assert_array_equal(raw.get_data(), before)
    expected = raw.filter(2, 30, verbose="error").notch_filter(20, verbose="error").get_data()
    np.testing.assert_allclose(trials.X[1], expected[:, 600:700])


@pytest.mark.parametrize(("sfreq", "rate"), [(160, 256), (500, 128), (250, 100)])
def test_resampling_keeps_time(sfreq, rate):
    raw = make_raw(sfreq=sfreq, signal=lambda t: np.sin(20 * np.pi * t)).crop(0, 19.013)
    trials = read_trials(raw, tmax=1, resample=rate)
    assert np.abs(trials.X - np.sin(20 * np.pi * np.arange(rate) / rate)).max() < 0.005


def test_the_papers_preprocessing():
    raw = make_raw(sfreq=512, signal=lambda t: np.sin(20 * np.pi * t) + np.sin(100 * np.pi * t))
    trials = read_trials(raw, preprocessing="papers")
    assert (trials.shape, trials.sfreq, trials.tmin) == ((4, 3, 512), 256, 0.5)
    amplitudes = np.abs(np.fft.rfft(trials.X[1, 0])) / 256
    assert amplitudes[[20, 100]] == pytest.approx([1, 0], abs=0.01)
