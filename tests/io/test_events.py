import struct

import mne
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from brainsnn import Trials, read_trials

NOISE = np.random.default_rng(0).integers(-50, 50, (2, 39000))
STAGES = [(0, 120, "W"), (120, 180, "N2"), (300, 90, "R")]


def held(*stretches):
    """A trigger channel from pairs of value and number of samples."""
    return np.repeat(stretches[::2], stretches[1::2])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6))
def test_our_trials_are_mnes(seed, tmp_path_factory):
    rng = np.random.default_rng(seed)
    sfreq = float(rng.choice([100, 128, 250, 512]))
    n_times, n_events = int(20 * sfreq), rng.integers(4, 12)
    samples = np.sort(rng.choice(np.arange(1, n_times // 20 - 1), n_events, replace=False)) * 20
    codes, stim = rng.integers(1, 8, n_events), np.zeros(n_times)
    for sample, code in zip(samples, codes, strict=True):
        stim[sample : sample + 8] = code
        stim[sample + 8] = code & rng.integers(8)  # some lines fall a sample late
    info = mne.create_info(["C3", "Cz", "C4", "Pz", "STI 014"], sfreq, ["eeg"] * 4 + ["stim"])
    X = np.vstack([1e-5 * rng.normal(size=(4, n_times)), stim])
    with mne.use_log_level("error"):
        raw = mne.io.RawArray(X, info, first_samp=int(rng.integers(500)))
        raw.info["bads"] = ["Pz"][: rng.integers(2)]
        spans = rng.uniform(0, 19, 2), rng.uniform(0, 0.5, 2)
        raw.set_annotations(mne.Annotations(*spans, rng.choice(["BAD_eye", "badblink", "Bad"], 2)))
        if rng.integers(2):
            raw.set_eeg_reference(projection=True)
        source = raw
        if rng.integers(2):
            raw.save(source := tmp_path_factory.mktemp("fif") / "a_raw.fif", fmt="double")
            raw = mne.io.read_raw(source, preload=True)
        offset, length = rng.integers(-50, 50), rng.integers(10, 100)
        band = {"l_freq": 2, "h_freq": 30} if rng.integers(2) else {}
        trials = read_trials(source, tmin=offset / sfreq, tmax=(offset + length) / sfreq, **band)
        events = mne.find_events(raw, shortest_event=1)
        raw = raw.filter(**band) if band else raw
        window = {"tmin": offset / sfreq, "tmax": (offset + length - 1) / sfreq, "baseline": None}
        epochs = mne.Epochs(raw, events, preload=True, **window)
    np.testing.assert_allclose(trials.X, epochs.get_data("eeg", exclude="bads"), atol=1e-12)
    assert trials.y.tolist() == epochs.events[:, 2].tolist()
    assert len(trials) + sum(trials.rejected.values()) == n_events


@pytest.mark.parametrize(
    ("stim", "events", "expected"),
    [
        (held(0, 50, 1, 1, 3, 1, 7, 9, 6, 1, 0, 99), None, {52: 7}),
        (held(0, 50, 1, 1, 2, 1, 4, 9, 3, 1, 0, 99), None, {52: 4}),
        (held(0, 50, 5, 1, 0, 1, 2, 1, 0, 99), None, {50: 5, 52: 2}),
        (held(0, 50, 2, 30, 1, 30, 0, 99), None, {50: 2, 80: 1}),
        (held(0, 50, 1, 20, 129, 9, 1, 20, 0, 99), [1], {50: 1}),
        (held(0, 50, 1, 20, 129, 9, 1, 20, 0, 99), [128], {70: 128}),
        (held(0, 50, 128, 20, 130, 9, 2, 20, 0, 99), [2], {70: 2}),
        (held(0, 50, 1, 20, 3, 9, 0, 20, 2, 9, 0, 99), [2], {99: 2}),
        (held(1, 50, 2, 50, 3, 50, 1, 50), None, {0: 1, 50: 2, 100: 3, 150: 1}),
        (held(1, 50, 129, 9, 1, 41, 2, 50), [1, 2], {0: 1, 100: 2}),
        (held(4, 5, 0, 45, 2, 5, 0, 99), None, {0: 4, 50: 2}),
        (held(255, 50, 3, 5, 255, 45, 7, 5, 255, 99), None, {50: 3, 100: 7}),
        (held(0, 9, 255, 41, 254, 5, 255, 45, 253, 5, 255, 99), [1, 2], {50: 1, 100: 2}),
        (held(65280, 50, 65281, 150, 65280, 50, 65282, 150), None, {50: 65281, 250: 65282}),
        (held(0, 100, 1, 100, 0, 100), [0, 1], {0: 0, 100: 1, 200: 0}),
    ],
)
def test_triggers(raw_of, stim, events, expected):
    trials = read_trials(raw_of(stim=stim), events, tmax=0.1)
    assert dict(zip(np.rint(trials.onsets * 100), trials.y, strict=True)) == expected
    assert not trials.rejected


def test_a_step_down_is_counted_and_no_trial(raw_of):
    trials = read_trials(raw_of(stim=held(0, 50, 3, 30, 1, 30, 0, 50, 1, 9, 0, 50)), tmax=0.1)
    assert (trials.y.tolist(), trials.rejected) == ([3, 1], {"where a trigger only steps down": 1})


@pytest.mark.parametrize(("unit", "marker"), [("uV", "DC1"), ("mV", "DC1"), ("uV", None)])
def test_a_trigger_that_is_stored_as_a_voltage(write_edf, tmp_path, unit, marker):
    data = np.vstack([NOISE[:, :400], held(0, 100, 8, 2, 0, 98, 1000, 2, 0, 198)])
    path = write_edf(tmp_path / "a.edf", ["C3", "C4", marker or "MARKER"], data, 100, unit=unit)
    trials = read_trials(path, tmax=0.5, marker=marker, positions=False)
    assert (trials.y.tolist(), trials.ch_names) == ([8, 1000], ["C3", "C4"])
    with pytest.raises(ValueError, match="holds a signal"):
        read_trials(path, tmax=0.5, marker="C3")


@pytest.mark.parametrize(("name", "marker"), [("DC1", "dc1"), ("Marker", None), ("TRIGGER", None)])
@pytest.mark.parametrize("every", [1, 10])
def test_a_trigger_at_any_rate(write_edf, tmp_path, name, marker, every):
    data = np.vstack([NOISE[:, :400], held(0, 100, 8, 10, 0, 90, 100, 10, 0, 190)])
    path = write_edf(tmp_path / "a.edf", ["C3", "C4", name], data, 100, every=every)
    trials = read_trials(path, tmax=0.5, marker=marker)
    assert (trials.y.tolist(), trials.onsets.tolist()) == ([8, 100], [1, 2])


def test_biosemis_status_bits(write_edf, tmp_path):
    status = held(0, 200, 1, 8, 0, 392, 2, 8, 0, 392, 1, 8, 0, 392) + 0xFF00
    status[:100] |= 1 << 16
    status[700:800] |= 1 << 16  # recording goes on after a pause
    status[250:] |= 1 << 20  # CMS is in range
    data = np.vstack([NOISE[:, :1400], status])
    path = write_edf(tmp_path / "a.bdf", ["C3", "C4", "Status"], data, 100)
    trials = read_trials(path, [1, 2], tmax=2)
    assert trials.onsets.tolist() == [2, 10]
    assert trials.rejected == {"across a break in the recording": 1}


@pytest.mark.parametrize("duration", [400, 1])
def test_gdfs_rejected_trials_and_breaks(tmp_path, duration):
    head = b"GDF 1.25" + b"X X".ljust(160) + b"2020010112000000" + struct.pack("<q", 768)
    head += bytes(44) + struct.pack("<qIII", 20, 1, 1, 2) + b"C3".ljust(16) + b"C4".ljust(176)
    head += b"uV".ljust(8) * 2 + struct.pack("<4d4q", -9, -9, 9, 9, -99, -99, 99, 99)
    head += b" " * 160 + struct.pack("<4i", 100, 100, 3, 3) + bytes(64)
    cues = [(200, 769, 9), (600, 770, 9), (1000, 769, 9), (1400, 770, 9)]
    others = [(500, 768, 1), (500, 1023, duration), (900, 768, 1), (1100, 32766, 1)]
    at, code, length = np.array(sorted(cues + others)).T
    table = b"\x03d\0\0" + struct.pack("<9I8H8H8I", 8, *(at + 1), *code, *0 * code, *length)
    (tmp_path / "a.gdf").write_bytes(head + NOISE[0, :4000].astype("<i2").tobytes() + table)
    trials = read_trials(tmp_path / "a.gdf", [769, 770], tmax=2)
    assert trials.onsets.tolist() == [2, 14]
    assert trials.rejected == {"marked bad": 1, "across a break in the recording": 1}


def write_set(path, data, /, events, xmin=0.0, **fields):
    names = np.rec.fromarrays([["C3", "C4"]], names="labels")
    shape = dict(zip(("nbchan", "pnts", "trials"), (*data.shape, 1), strict=False))
    times = {"srate": 100.0, "xmin": xmin, "xmax": xmin + (data.shape[1] - 1) / 100}
    events = np.array(events, [("type", object), ("latency", float)])
    content = {"data": data * 1.0, "chanlocs": names, "event": events} | shape | times | fields
    savemat(path, {"EEG": content}, appendmat=False)
    return path


@pytest.mark.parametrize("boundary", ["boundary", -99, -99.0])
def test_eeglabs_boundaries_lie_between_two_samples(tmp_path, boundary):
    events = [(1, 2), (boundary, 101.5), (2, 102), (3, 190), (boundary, 202.5), (4, 203)]
    trials = read_trials(write_set(tmp_path / "a.set", NOISE[:, :400], events), tmax=1)
    assert trials.y.tolist() == [1, 2, 4]


def test_eeglabs_data_file_cut_short(tmp_path):
    path = write_set(tmp_path / "a.set", NOISE[:, :400], [(1, 2), (2, 9)], data="a.fdt")
    NOISE[:, :300].T.astype("<f4").tofile(tmp_path / "a.fdt")
    with pytest.raises(ValueError, match=r"truncated.*400 samples, a\.fdt holds 300"):
        read_trials(path, tmax=1)


def test_eeglabs_epochs_are_labelled_by_their_locking_event(tmp_path):
    tags = [{0: "face", 50: "rt"}, {-10: "face", 0: "house"}, {0: "face"}, {0: "house", 9: "face"}]
    events = [(name, 100 * k + 21 + at) for k, own in enumerate(tags) for at, name in own.items()]
    epochs = np.empty(4, [("eventtype", object)])
    for k, own in enumerate(tags):
        epochs[k] = (np.array(list(own.values()), object),)
    data = NOISE[:, :400].reshape(2, 100, 4)
    path = write_set(tmp_path / "a.set", data, events, -0.2, epoch=epochs)
    assert read_trials(path).y.tolist() == ["face", "house", "face", "house"]
    assert read_trials(path, ["face"]).skipped == {"house": 2}
    opened = mne.read_epochs_eeglab(path, verbose="error")[1:].crop(0.1)
    assert read_trials(opened).y.tolist() == ["house", "face", "house"]


def test_tags_select_events_unless_that_gives_two_labels(raw_of):
    raw = raw_of([(1, 0, "sound/left"), (3, 0, "light/left"), (5, 0, "B1,2(S 7)")])
    assert read_trials(raw, ["sound", "light", "B2"], tmax=1).y.tolist() == ["sound", "light", "B2"]
    assert read_trials(raw, {"left/light": 1, "left": 0, 7: 7}, tmax=1).y.tolist() == [0, 1, 7]
    with pytest.raises(ValueError, match="both 'sound' and 'left'"):
        read_trials(raw, ["sound", "left"], tmax=1)


def test_bad_is_a_class_when_it_is_asked_for(raw_of):
    raw = raw_of([(1, 0, "good"), (3, 0.5, "bad"), (5, 0, "good"), (5.2, 0.1, "badblink")])
    trials = read_trials(raw, ["good", "bad"], tmax=1)
    assert (trials.y.tolist(), trials.rejected) == (["good", "bad"], {"marked bad": 1})


def test_every_event_is_a_trial_or_counted(write_edf, tmp_path):
    notes = [(1, 0, "a"), (1, 0, "a"), (2, 0, "x"), (3.5, 0, "a"), (50, 0, "a")]
    path = write_edf(tmp_path / "a.edf", ["C3", "C4"], NOISE[:, :400], 100, notes)
    trials = read_trials(path, ["a"], tmax=1)
    assert (len(trials), list(trials.rejected.values()), trials.skipped) == (1, [1] * 3, {"x": 1})


def test_class_zero_of_a_label_column(tmp_path):
    table = pd.DataFrame({"C3": NOISE[0, :1200], "label": np.repeat(np.arange(6) % 3, 200)})
    table.to_csv(path := tmp_path / "a.csv", index=False)
    assert read_trials(path, [0, 1, 2], 0, 1, 100).y.tolist() == [0, 1, 2] * 2
    assert read_trials(path, None, 0, 1, 100).skipped == {"0": 2}
    assert read_trials(path, [0], 0, 1, 100, stride=1).onsets.tolist() == [0, 1, 6, 7]


def test_a_long_annotation_is_cut_into_windows_or_remarked(raw_of):
    raw = raw_of([*STAGES, (130, 1, "bad"), (385, 3, "arousal")], seconds=390)
    trials = read_trials(raw, tmax=30, stride=30)
    assert trials.onsets.tolist() == [at for at in range(0, 390, 30) if at != 120]
    assert trials.y.tolist() == ["W"] * 4 + ["N2"] * 5 + ["R"] * 3
    assert trials.rejected == {"shorter than the window": 1, "marked bad": 1}
    np.testing.assert_array_equal(trials.X[1], raw.get_data(start=3000, stop=6000))
    with pytest.warns(UserWarning, match="180 s.*stride=30"):
        read_trials(raw, ["W", "N2"], tmax=30)


def test_windows_between_markers_and_without_any(raw_of):
    raw = raw_of([(2, 0, "open"), (6, 0, "stop"), (15, 0, "shut")])
    trials = read_trials(raw, ["open", "shut"], tmax=2, stride=2)
    assert trials.onsets.tolist() == [2, 4, 15, 17]
    for source, marker in ((raw, False), (raw_of(), None)):
        trials = read_trials(source, tmax=4, stride=2, marker=marker)
        assert (trials.y, trials.onsets.tolist()) == (None, list(range(0, 17, 2)))
    with pytest.raises(ValueError, match=r"no events.*marker=.*event_file=.*stride="):
        read_trials(raw_of(), tmax=4)


def test_trials_are_cut_into_shorter_windows():
    whole = Trials(np.arange(16.0).reshape(2, 1, 8), y=[5, 6], sfreq=2, onsets=[0, 10])
    trials = read_trials(whole, tmax=2, stride=2)
    assert (trials.X[:, 0, 0].tolist(), trials.y.tolist()) == ([0, 4, 8, 12], [5, 5, 6, 6])
    assert trials.onsets.tolist() == [0, 2, 10, 12]


def test_a_hypnogram_beside_its_recording(write_edf, tmp_path):
    def night(name, stages, start="22.00.00"):
        write_edf(
            tmp_path / f"{name}0-PSG.edf", ["EEG Fpz-Cz", "EEG Pz-Oz"], NOISE, 100, start=start
        )
        return write_edf(
            tmp_path / f"{name}C-Hypnogram.edf", [], NOISE[:0, :1], 1, stages, start=start
        )

    first, second = night("SC1E", STAGES), night("SC12E", [(0, 60, "N3")])
    trials = read_trials(tmp_path, tmax=30, stride=30)
    assert (trials.shape, trials.y[trials.runs == 1].tolist()) == ((15, 2, 3000), ["N3"] * 2)
    with pytest.raises(ValueError, match=r"only annotations.*event_file="):
        read_trials(first, tmax=30)
    second.unlink()
    with pytest.raises(ValueError, match=r"SC12E0-PSG\.edf: It has no events"):
        read_trials(tmp_path, tmax=30, stride=30, events=["W"])
    later = write_edf(tmp_path / "x.edf", [], NOISE[:0, :1], 1, [(0, 30, "W")], start="22.01.00")
    assert read_trials(tmp_path / "SC12E0-PSG.edf", tmax=30, event_file=later).onsets == [60]


@pytest.mark.parametrize(
    "text",
    [
        "onset\tduration\ttrial_type\n2\t0\ta\n6.5\tn/a\tb\n",
        "Session 1\n\nOnset (s);Label\n2;a\n6,5;b\n",
        "sample,event\n200,a\n650,b\n",
    ],
)
def test_events_from_a_table(raw_of, tmp_path, text):
    (tmp_path / "e.csv").write_text(text)
    raw = raw_of([(1, 0, "own"), (10, 1, "bad")])
    trials = read_trials(raw, tmax=1, event_file=tmp_path / "e.csv")
    assert (trials.onsets.tolist(), trials.y.tolist()) == ([2, 6.5], ["a", "b"])


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a-annot.fif", "a-eve.fif", None])
@pytest.mark.parametrize("date", [None, 1.6e9 + 0.5])
def test_events_as_mne_saves_them(raw_of, tmp_path, name, date):
    raw = raw_of([(2, 0, "1"), (6.5, 0, "2")]).set_meas_date(date)
    raw = raw.crop(1) if date else raw
    expected, source = read_trials(raw, tmax=1), tmp_path / name if name else raw.annotations
    if name == "a-eve.fif":
        mne.write_events(source, mne.events_from_annotations(raw, verbose="error")[0])
    elif name:
        raw.annotations.save(source)
    trials = read_trials(raw.copy().set_annotations(None), tmax=1, event_file=source)
    np.testing.assert_array_equal(trials.X, expected.X)
    assert trials.y.tolist() == [1, 2]


def test_a_list_of_stages(raw_of, tmp_path):
    (tmp_path / "h.txt").write_text("Stage\nW\nN1\nW\n")
    trials = read_trials(raw_of(seconds=95), tmax=30, event_file=tmp_path / "h.txt")
    assert (trials.onsets.tolist(), trials.y.tolist()) == ([0, 30, 60], ["W", "N1", "W"])
    with pytest.raises(ValueError, match="no column of onsets"):
        read_trials(raw_of(seconds=400), tmax=30, event_file=tmp_path / "h.txt")


@pytest.mark.parametrize("name", ["boundary", "BAD_ACQ_SKIP", "New Segment/"])
@pytest.mark.parametrize(
    "options", [{"resample": 128}, {"resample": 700}, {"l_freq": 1}, {"h_freq": 30, "notch": 50}]
)
def test_nothing_is_filtered_or_resampled_across_a_break(raw_of, name, options):
    notes = [(8.9, 0, "a"), (9.906, 0.1, name), (10.006, 0, "a")]
    quiet = raw_of(notes if "SKIP" in name else [notes[0], (10.006, 0, name), notes[2]], sfreq=500)
    stepped = quiet.copy().apply_function(lambda x: x + (np.arange(len(x)) >= 5003))
    before, after = (
        read_trials(stepped, tmax=1, **options).X - read_trials(quiet, tmax=1, **options).X
    )
    assert np.abs(before).max() == 0 and np.ptp(after) < 1e-6


def test_resampling_keeps_time_after_a_break(raw_of):
    raw = raw_of([(3.002, 0, "boundary"), (6, 0, "a")], sfreq=500)
    raw.apply_function(lambda x: np.sin(20 * np.pi * raw.times))
    X = read_trials(raw, tmax=1, resample=128).X
    assert np.abs(X - np.sin(20 * np.pi * np.arange(128) / 128)).max() < 0.005


def test_a_break_between_an_event_and_its_window(raw_of):
    raw = raw_of([(2, 0, "a"), (2.2, 0, "boundary"), (6, 0, "a")])
    assert read_trials(raw, tmin=0.5, tmax=1).onsets.tolist() == [6]


def test_a_projector_sees_all_channels_whichever_are_taken(raw_of):
    raw = raw_of([(2, 0, "a")]).set_eeg_reference(projection=True, verbose="error")
    whole, part = read_trials(raw, tmax=1), read_trials(raw, tmax=1, ch_names=["C4", "C3"])
    np.testing.assert_allclose(whole.X.sum(axis=1), 0, atol=1e-18)
    np.testing.assert_array_equal(part.X, whole.X[:, [2, 0]])
    assert (whole.reference, raw.proj) == ("average", False)


def test_many_close_windows_of_a_file_are_those_of_its_signal(raw_of, tmp_path):
    raw = raw_of().crop(0.37)
    raw.save(tmp_path / "a_raw.fif", fmt="double", verbose="error")
    trials = read_trials(tmp_path / "a_raw.fif", tmax=1, stride=0.3, ch_names=["C4", "C3"])
    windows = np.lib.stride_tricks.sliding_window_view(raw.get_data([2, 0]), 100, axis=1)
    np.testing.assert_array_equal(trials.X, windows[:, ::30].swapaxes(0, 1))


def test_a_port_that_was_exported_as_a_column(tmp_path):
    marker = held(0, 49, 1, 1, 3, 1, 7, 9, 2, 1, 0, 39, 1, 1, 2, 1, 0, 99)
    pd.DataFrame({"C3": NOISE[0, :201], "Trigger": marker}).to_csv(tmp_path / "a.csv")
    trials = read_trials(tmp_path / "a.csv", tmax=0.5, sfreq=100)
    assert (trials.y.tolist(), trials.onsets.tolist()) == ([7, 1, 2], [0.51, 1, 1.01])
