import json

import mne
import numpy as np
import pytest

from brainsnn import read_trials
from brainsnn.space import electrode_positions
from brainsnn.space.electrodes import Derivation

CAP = ["A1", "A3", "A19", "B7", "C3", "C17", "D23"]


@pytest.fixture
def put(tmp_path, raw_of):
    """Write a text or, by default, a recording with two events of its own."""

    def put(name, text=None, notes=((2, 0, "own"), (8, 0, "own")), **options):
        (path := tmp_path / "set [1]" / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            raw_of(notes, **options).save(path, verbose="error")
        else:
            path.write_text(text)
        return tmp_path / "set [1]"

    return put


def events(*onsets):
    return "onset\tduration\ttrial_type\n" + "".join(f"{at}\t0\tgo\n" for at in onsets)


def test_we_read_what_mne_bids_writes_as_it_does(raw_of, tmp_path):
    mne_bids = pytest.importorskip("mne_bids")
    pytest.importorskip("pybv")
    raw = raw_of([(2, 0, "a"), (6, 0, "b"), (6.5, 1, "BAD_x"), (9, 0, "b")], names=[*CAP, "X"])
    raw.set_channel_types({"X": "ecg"}).set_montage("biosemi128").info["bads"] = ["B7"]
    path = mne_bids.BIDSPath("01", "day2", "go", root=tmp_path, datatype="eeg")
    with mne.use_log_level("error"):
        path = mne_bids.write_raw_bids(raw, path, format="BrainVision", allow_preload=True)
        theirs = mne.Epochs(mne_bids.read_raw_bids(path), tmin=0, tmax=0.99, baseline=None)
        expected = read_trials(theirs)
    for source in (tmp_path, path):
        trials = read_trials(source, tmax=1)
        np.testing.assert_array_equal(trials.X, expected.X)
        np.testing.assert_allclose(trials.positions, read_trials(raw, tmax=1).positions, atol=0.01)
        assert (trials.y.tolist(), trials.ch_names) == (["a", "b"], expected.ch_names)
        assert (trials.subjects[0], trials.sessions[0]) == ("sub-01", "day2")


@pytest.mark.parametrize("kind", ["eeg", "meg"])
def test_the_nearest_table_that_applies_is_inherited(put, kind):
    root = put(f"sub-01/ses-a/{kind}/sub-01_ses-a_task-x_run-1_{kind}.fif")
    put(f"sub-01/ses-a/{kind}/sub-01_ses-a_task-x_acq-b_run-1_events.tsv", events(17))
    put("task-y_events.tsv", events(18))
    put("channels.tsv", "name\ttype\tstatus\nCz\tEEG\tbad\nC4\tEOG\tgood\n")
    assert read_trials(root, tmax=1).onsets.tolist() == [2, 8]
    folders = ["", "sub-01/sub-01_", "sub-01/ses-a/sub-01_ses-a_", f"sub-01/ses-a/{kind}/sub-01_"]
    for onset, folder in enumerate(folders):
        trials = read_trials(put(f"{folder}task-x_events.tsv", events(onset)), tmax=1)
        assert (trials.onsets.tolist(), trials.ch_names) == ([onset], ["C3"])


def test_missing_values_are_counted(put):
    put("sub-1/eeg/sub-1_task-x_eeg.fif")
    table = "onset\tduration\ttrial_type\tvalue\n1\tn/a\tgo\t1\nn/a\t0\tgo\t1\n3\t0\tn/a\t2\n"
    root = put("task-x_events.tsv", table + "5\t0\tgo\t1\n5.5\t9\tn/a\tboundary\n99\t0\tgo\t1\n")
    trials = read_trials(root, tmax=1)
    assert (trials.onsets.tolist(), trials.skipped) == ([1], {"n/a": 1})
    assert list(trials.rejected.values()) == [1, 1, 1]


def test_tasks_are_pooled_only_when_listed(put):
    for session in ("01", "02"):
        for task in ("open", "shut"):
            root = put(f"sub-1/ses-{session}/eeg/sub-1_ses-{session}_task-{task}_eeg.fif", notes=())
    window = {"tmax": 10, "stride": 10}
    for source in (root, sorted(root.rglob("*.fif"))):
        with pytest.raises(ValueError, match=r"different tasks, open, shut.*task="):
            read_trials(source, **window)
    trials = read_trials(root, task="open", **window)
    assert (trials.sessions.tolist(), trials.runs.tolist()) == (
        ["01", "01", "02", "02"],
        [0, 0, 1, 1],
    )
    trials = read_trials(root, task=["open", "shut"], session=2, **window)
    assert (trials.y.tolist(), set(trials.sessions)) == (["open"] * 2 + ["shut"] * 2, {"02"})
    assert len(read_trials(root, **json.loads(json.dumps(trials.reading)))) == 8
    with pytest.raises(ValueError, match=r"No recording has task-nap\. Found: open, shut"):
        read_trials(root, task="nap", **window)


def test_resting_people_are_labelled_from_participants(put):
    for person in "ab":
        put(f"sub-{person}/eeg/sub-{person}_task-rest_eeg.fif", notes=())
    root = put("participants.tsv", "participant_id\tgroup\nsub-a\till\nsub-b\twell\n")
    trials = read_trials(root, tmax=10, stride=10, labels="group")
    assert trials.y.tolist() == ["ill", "ill", "well", "well"]


@pytest.mark.parametrize(
    ("system", "unit", "scale"),
    [("CapTrak", "m", 1), ("CapTrak", "n/a", 10), ("CTF", "mm", 1e3), ("Other", "cm", 100)],
)
def test_electrodes_in_any_frame_and_unit(put, system, unit, scale):
    raw = mne.create_info(CAP, 100, "eeg").set_montage("biosemi128")
    held = raw.get_montage().get_positions()

    def stated(point):
        x, y, z = (scale * point).tolist()
        return {"CapTrak": [x, y, z], "CTF": [y, -x, z], "Other": [z, x, y]}[system]

    rows = ["\t".join([name, *map(str, stated(held["ch_pos"][name]))]) for name in CAP]
    put("sub-1/eeg/sub-1_task-x_eeg.fif", names=[*CAP, "D1"])
    put(
        f"sub-1/eeg/sub-1_space-{system}_electrodes.tsv",
        "\n".join(["name\tx\ty\tz", *rows, "D1\tn/a\tn/a\tn/a"]),
    )
    marks = {"NAS": stated(held["nasion"]), "LPA": stated(held["lpa"]), "RPA": stated(held["rpa"])}
    described = {"EEGCoordinateSystem": system, "EEGCoordinateUnits": unit}
    described["AnatomicalLandmarkCoordinates"] = marks
    root = put(f"sub-1/eeg/sub-1_space-{system}_coordsystem.json", json.dumps(described))
    trials = read_trials(root, tmax=1)
    distances = np.linalg.norm(trials.positions - electrode_positions(CAP, "biosemi128"), axis=1)
    assert distances.max() < 1 and trials.dropped == {"D1": "matches no electrode"}


def test_the_reference_is_inherited(put):
    put("sub-1/eeg/sub-1_task-x_eeg.fif")
    put("sub-1/eeg/sub-1_task-x_eeg.json", '{"TaskName": "x"}')
    trials = read_trials(put("task-x_eeg.json", '{"EEGReference": "FCz"}'), tmax=1)
    assert (trials.reference, Derivation.of(trials).electrodes[-1]) == ("FCz", "FCz")


def test_a_bad_channel_is_found_in_any_spelling_or_refused(put):
    put("sub-1_eeg.fif")
    root = put("sub-1_channels.tsv", "Name,Status\nC3,good\nEEG CZ,Bad\n")
    assert read_trials(root, tmax=1).dropped == {"Cz": "marked bad"}
    with pytest.raises(ValueError, match="marks 'E2' as bad"):
        read_trials(put("sub-1_channels.tsv", "name\tstatus\nE2\tbad\n"), tmax=1)


def test_a_cell_that_is_no_number_is_named(put):
    put("sub-1_eeg.fif")
    root = put("participants.tsv", "participant_id\tage\nsub-1\t89+\nsub-2\t70\nsub-3\t65\n")
    with pytest.raises(ValueError, match=r"mixes numbers with text, such as '89\+'"):
        read_trials(root, tmax=1, labels="age")
    with pytest.raises(ValueError, match=r"'\(3\)' in the column x"):
        read_trials(put("sub-1_electrodes.tsv", "name\tx\ty\tz\nC3\t(3)\t1\t2\n"), tmax=1)
