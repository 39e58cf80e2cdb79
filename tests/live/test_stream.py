import json
import threading
from contextlib import contextmanager

import numpy as np
import pytest

import brainsnn
from brainsnn.cli import main
from brainsnn.io.stream import SampleClock


def test_clock_counts_lost_samples_and_finds_markers():
    clock, stamps = SampleClock(100), 50 + np.arange(30) / 100
    assert clock.add(stamps[:10]) == [(0, slice(0, 10))]
    assert clock.add(np.r_[stamps[11:15], stamps[20:]]) == [(1, slice(0, 4)), (5, slice(4, 14))]
    assert [clock.sample_at(t) for t in (49.9, 50.034, 50.17, 50.286)] == [-10, 3, 17, 29]


def test_clock_tells_jitter_from_loss():
    clock, rng = SampleClock(256), np.random.default_rng(0)
    packets = np.arange(12_000).reshape(-1, 12) / 256 + rng.uniform(0, 0.01, (1000, 1))
    lost = [clock.add(packet)[0][0] for packet in np.delete(packets, 900, axis=0)]
    assert np.flatnonzero(lost[20:]).tolist() == [880]
    assert lost[900] == pytest.approx(12, abs=3)


@pytest.fixture
def lsl(loopback_only):
    return pytest.importorskip("mne_lsl.lsl")


@pytest.fixture
def replay(lsl, raw, loopback_only):
    """Send the recording as fast as it goes, in microvolts, once someone listens."""

    @contextmanager
    def send(keep=slice(None), codes=None):
        signal, names = 1e6 * raw.get_data(), raw.ch_names
        if codes is not None:
            signal, names = np.vstack([signal, codes]), [*names, "STI"]
        info = lsl.StreamInfo("cap", "EEG", len(names), 160, "float64", "cap")
        info.set_channel_names(names)
        outlet = lsl.StreamOutlet(info)
        assert outlet.get_sinfo().session_id == loopback_only
        cues = lsl.StreamOutlet(lsl.StreamInfo("cues", "Markers", 1, 0, "string", "cues"))

        def push():
            outlet.wait_for_consumers(60)
            start = lsl.local_clock()
            threading.Event().wait(0.5)  # liblsl loses what is sent as an inlet opens
            for note in raw.annotations:
                cues.push_sample([note["description"]], start + note["onset"])
            outlet.push_chunk(np.ascontiguousarray(signal.T[keep]), start + raw.times[keep])

        sender = threading.Thread(target=push, daemon=True)
        sender.start()
        yield
        sender.join()
        outlet._del()
        cues._del()

    return send


@pytest.fixture
def stream(model, tmp_path, capsys):
    def run(*flags):
        model.save(tmp_path / "model.brainsnn")
        code = main(["stream", str(tmp_path / "model.brainsnn"), "--json", *map(str, flags)])
        out, err = capsys.readouterr()
        return code, [json.loads(line) for line in out.splitlines()], err

    return run


def test_a_replayed_file_equals_offline_and_losses_are_reported(replay, stream, model, offline):
    with replay(keep=np.delete(np.arange(5281), [2100, 2101])):
        code, lines, err = stream("--timeout", 2)
    expected = offline[[0, 2, 3]]
    assert len(lines) == 3, err
    assert [line["time"] for line in lines] == pytest.approx(expected.onsets)
    assert [line["event"] for line in lines] == expected.y.tolist()
    found = [list(line["probabilities"].values()) for line in lines]
    np.testing.assert_allclose(found, model.predict_proba(expected), atol=1e-3)
    assert "Samples were lost at 13.125 s: 2" in err
    assert "12.500 s has lost samples" in err
    assert err.count("'T0' is not among the events") == 1
    assert code == 1
    assert "'cap' stopped after 33.0 s" in err


def test_a_marker_channel_teaches_the_model(replay, stream, model, offline, tmp_path):
    codes, output = np.zeros(5281), tmp_path / "new.brainsnn"
    codes[672:700], codes[2000:2010] = 2, 1
    with replay(codes=codes):
        code, lines, _ = stream(
            *("--markers", "STI", "--events", "1=left", "2=right"),
            *("--duration", 20, "--learn", "-o", output),
        )
    assert code == 0
    assert [(line["sample"], line["event"]) for line in lines] == [(672, "right"), (2000, "left")]
    assert brainsnn.load(output).seen_.contains(offline.X).tolist() == [True, True, False, False]


def test_the_player_of_mne_lsl_with_its_annotations(lsl, raw, stream):
    from mne_lsl.player import PlayerLSL

    looped = raw.copy().crop(4, 5, include_tmax=False)
    # If a chunk ends exactly with the file, the player sends the whole file once more.
    with PlayerLSL(looped, chunk_size=9, name="player"):
        code, lines, err = stream("--name", "player", "--duration", 4)
    assert code == 0
    assert {line["event"] for line in lines} == {"right"}, err


def test_a_sliding_window_needs_no_markers(replay, stream):
    with replay():
        code, lines, _ = stream("--step", 2, "--duration", 7)
    assert (code, [line["time"] for line in lines]) == (0, [0.25, 2.25, 4.25])


def test_no_stream_is_an_error(lsl, stream):
    code, lines, err = stream("--name", "absent", "--timeout", 0.1)
    assert (code, lines) == (1, [])
    assert "no signal named 'absent'" in err
    assert "--name" in err


def test_learning_needs_somewhere_to_save(stream):
    code, _, err = stream("--learn")
    assert code == 1
    assert "-o" in err
