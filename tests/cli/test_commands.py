import json
import os
import signal
import subprocess
import sys
from argparse import Namespace

import nibabel
import numpy as np
import pandas as pd
import pytest

import brainsnn
from brainsnn.cli import main
from brainsnn.cli.console import Console
from brainsnn.datasets import Source, simulate_eeg

CUES = ["--events", "T1=left", "T2=right", "--tmin", "0", "--tmax", "3"]
COMMAND = [sys.executable, "-m", "brainsnn"]


@pytest.fixture(scope="module")
def runs(data):
    return [str(path) for path in sorted((data / "eegmmidb").rglob("S001R*.edf"))]


@pytest.fixture(scope="module")
def model(runs, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("cli") / "model.brainsnn")
    assert main(["train", *runs[:2], *CUES, "-o", path]) == 0
    return path


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder. It must end with ``code``."""
    monkeypatch.chdir(tmp_path)

    def command(*words, code=0):
        capsys.readouterr()
        found = main([str(word) for word in words])
        out, err = capsys.readouterr()
        assert found == code, err
        return err if code else json.loads(out) if "--json" in words else out

    return command


@pytest.fixture
def simulated(run):
    """Write a small simulated recording, and return its name."""

    def write(name, seed=0, **changes):
        eeg = simulate_eeg(24, ["C3", "Cz", "C4", "Pz"], snr=4, random_state=seed)
        arrays = {"X": eeg.X, "y": eeg.y, "ch_names": eeg.ch_names, "sfreq": 128, "runs": eeg.runs}
        np.savez(name, **{k: v for k, v in (arrays | changes).items() if v is not None})
        return name

    return write


def column(result, name):
    return [row[name] for row in result["predictions"]]


def test_predictions_are_those_of_the_python_calls(run, model, runs):
    events = {"T1": "left", "T2": "right"}
    learned, new = (brainsnn.read_trials(paths, events, 0, 3) for paths in (runs[:2], runs[2]))
    clf = brainsnn.NeuCubeClassifier(random_state=0).fit(learned, subjects=learned.subjects)
    result = run("predict", model, runs[2], "--json", "-o", "out.csv")
    assert column(result, "p(left)") == pytest.approx(clf.predict_proba(new, "S001")[:, 0])
    assert result["score"]["accuracy"] == clf.score(new, subjects="S001")
    assert result["notes"] == ["15 events were skipped: T0 (15). --events chooses them."]
    assert pd.read_csv("out.csv")["predicted"].tolist() == column(result, "predicted")


def test_training_trials_are_never_scored(run, model, runs):
    assert "no test score" in run("predict", model, runs[0])
    assert run("predict", model, runs[0], "--json")["score"] is None
    assert run("predict", model, *runs, "--json")["score"]["n_trials"] == 15


def test_filters_and_rate_are_applied_again(run, runs):
    options = ["--l-freq", 8, "--h-freq", 30, "--resample", 128, "--channels", "C3", "Cz", "C4"]
    run("train", runs[0], *CUES, *options)
    assert all(column(run("predict", "model.brainsnn", runs[0], "--json"), "trained on"))
    assert "--l-freq 1" in run("predict", "model.brainsnn", runs[0], "--l-freq", 1, code=1)


def test_a_new_person_is_noted_and_adapted_to(run, model, data):
    other = [data / "eegmmidb/epochs/S002.npz", "--events", "0=left", "1=right", "--json"]
    plain, adapted = (
        run("predict", model, *other),
        run("predict", model, *other, "--adapt", other[0]),
    )
    assert "does not know the person S002" in " ".join(plain["notes"])
    assert "does not know" not in " ".join(adapted["notes"])
    assert column(plain, "p(left)") != column(adapted, "p(left)")
    assert adapted["score"]["n_trials"] == 90


def test_labels_of_no_class_are_predicted_but_not_scored(run, model, runs):
    result = run("predict", model, runs[2], "--events", "T0", "--json")
    assert (len(result["predictions"]), result["score"]) == (15, None)


def test_continuing_with_events_that_now_mean_something_else(run, model, runs):
    assert "already learned" in run("train", runs[0], "--continue", model, code=1)
    result = run("train", runs[2], "--continue", model, "--events", "T1=a", "T2=b", "--json")
    assert result["classes"] == ["a", "b", "left", "right"]
    assert set(column(run("predict", "model.brainsnn", runs[0], "--json"), "label")) == {"?"}
    change = run("rules", "model.brainsnn", "--before", model, "--json")
    assert [rule["outcome"] for rule in change["rules"]] == ["kept", "new", "faded"]


def test_classic_takes_a_folders_own_cube(run, data):
    folder = data / "neucube/wrist_movement_eeg"
    assert "--sfreq" in run("train", folder, "--classic", code=1)
    flags = ["--classic", "--scheme", "TrSNN-CP", "--set", "cube__weight=0.2", "--seed", 3]
    run("train", folder, "--sfreq", 128, *flags)
    clf = brainsnn.load("model.brainsnn")
    assert (len(clf.cube.space), clf.cube.weight, clf.random_state) == (1471, 0.2, 3)
    assert clf.cube.prune > 0


def test_regression_without_positions(run, data):
    folder = data / "neucube/share_price"
    run("train", folder, "--sfreq", 1, "--regression")
    assert run("predict", "model.brainsnn", folder, "--json")["score"] is None
    assert "regressor" in run("rules", "model.brainsnn", code=1)


def test_regression_is_scored_on_new_trials(run, simulated):
    y = np.arange(24) % 2 + 0.5
    run("train", simulated("a.npz", y=y), "--regression")
    result = run("predict", "model.brainsnn", simulated("b.npz", 1, y=y), "--json")
    error = np.mean((y - column(result, "predicted")) ** 2)
    assert result["score"]["r2"] == pytest.approx(1 - error / 0.25)


def test_channels_and_trials_left_out_are_listed(run, data):
    result = run("train", data / "muse/ssvep_recording.csv", "--tmax", 8, "--json")
    notes = " ".join(result["notes"])
    assert "Right AUX" in notes
    assert "Trials left out, reaching past an end" in notes


def test_a_model_from_python_on_trials_without_labels(run, simulated):
    clf = brainsnn.NeuCubeClassifier().fit(brainsnn.read_trials(simulated("a.npz")))
    clf.save("m.brainsnn")
    result = run("predict", "m.brainsnn", simulated("b.npz", 1, y=None), "--json")
    assert column(result, "predicted") == clf.predict(brainsnn.read_trials("b.npz")).tolist()
    assert "no labels" in run("train", "b.npz", code=1)


def test_rules_with_evidence_and_exports(run, model, runs):
    flags = ["--max-conditions", 2, "--explain", 1, "-o", "rules.csv", "--json"]
    result = run("rules", model, runs[2], *flags)
    assert [len(rule["conditions"]) for rule in result["rules"]] == [2, 2]
    assert result["evidence"]["n_trials"] == 15
    assert len(result["explanation"]) == len(pd.read_csv("rules.csv")) == 4
    assert "within" in run("rules", model, "--level", "gyrus", "--crisp")
    assert "cluster at" in run("rules", model, "--form", "clusters")
    assert "does not apply" in run("rules", model, "--form", "short", "--crisp", code=1)


def test_maps_as_a_table_and_as_an_image(run, model, runs):
    clf = brainsnn.load(model)
    expected = clf.maps(brainsnn.io.read_for(clf, runs[2]), n_bins=2)
    words = ["maps", model, runs[2], "--n-bins", 2, "-o"]
    assert "not tested" in run(*words, "peaks.csv")
    assert pd.read_csv("peaks.csv")["area"].tolist() == expected.to_frame()["area"].tolist()
    run(*words, "map.nii.gz", "--label", "right", "--band", 8, 30)
    image = expected.to_nifti("right", band=(8, 30))
    np.testing.assert_array_equal(nibabel.load("map.nii.gz").get_fdata(), image.get_fdata())
    assert "choose an image" in run("maps", model, runs[2], "--band", 8, 30, code=1)


def test_demo_writes_nothing(run, tmp_path):
    result = run("demo", "--json")
    assert result["score"]["accuracy"] > 0.8
    assert result["evidence"]["supported"]
    assert not list(tmp_path.iterdir())


def test_evaluate_and_transfer(run, simulated):
    files = [simulated("sub-01.npz"), simulated("sub-02.npz", 1), "--jobs", 1, "--json"]
    result = run("evaluate", *files, "--controls", "no-cube", "-o", "scores.csv")
    assert result["split"] == "person"
    assert set(pd.read_csv("scores.csv")["condition"]) == {"model", "no cube"}
    flags = ["--across", "person", "--schemes", "ImSNN", "--repeats", 1, "--no-search"]
    assert run("transfer", *files, *flags, "--order", "sub-02", "sub-01")["tasks"][0] == "sub-02"


def test_a_group_study_from_files_to_a_report_and_to_new_people(run, tmp_path):
    (tmp_path / "study").mkdir()
    groups = {f"p{n}": "patient" if n % 2 else "control" for n in range(12)}
    for seed, (person, group) in enumerate(groups.items()):
        rhythm = [Source("Pz", 0.5, 1, frequency=20)] * (group == "patient")
        eeg = simulate_eeg(8, ["C3", "C4", "Pz"], sources={0: rhythm}, snr=4, random_state=seed)
        for folder, part in (("study", eeg.X[:4]), (".", eeg.X[4:])):
            np.savez(tmp_path / folder / person, X=part, ch_names=eeg.ch_names, sfreq=128)
    people = pd.DataFrame({"participant_id": list(groups), "group": list(groups.values())})
    people.to_csv(tmp_path / "participants.tsv", sep="\t", index=False)
    labels = ["--subjects", "files", "--labels", "group", "--participants", "participants.tsv"]
    flags = ["--n-folds", 2, "--no-controls", "--jobs", 1, "--report", "study.html", "--json"]
    result = run("evaluate", "study", *labels, *flags)
    assert (result["decisions"]["positive"], len(result["decisions"]["people"])) == ("patient", 12)
    assert result["comparison"]["n_people"] == {"control": 6, "patient": 6}
    assert "ROC curve over held-out people" in (tmp_path / "study.html").read_text("utf-8")

    run("train", *(f"study/p{n}.npz" for n in range(8)), *labels)
    later = run("predict", "model.brainsnn", *(f"p{n}.npz" for n in range(12)), *labels, "--json")
    assert (later["score"]["n_trials"], later["score"]["unit"]) == (16, "people")
    assert "32 trials are not scored" in " ".join(later["notes"])


def test_a_dead_trial_is_marked(run, simulated):
    run("train", simulated("a.npz"))
    X = brainsnn.read_trials(simulated("b.npz", 1)).X
    X[3] = 0
    result = run("predict", "model.brainsnn", simulated("b.npz", 1, X=X), "--json")
    assert np.flatnonzero(column(result, "novel")).tolist() == [3]
    assert "1 of 24 trials are flat" in " ".join(result["notes"])
    result = run("evaluate", "b.npz", "--no-controls", "--jobs", 1, "--json")
    assert [row["trial"] for row in result["predictions"] if row["novel"]] == [3]


def test_unequal_classes_are_scored_by_name_and_copies_once(run, simulated):
    run("train", simulated("a.npz"))
    eeg = brainsnn.read_trials(simulated("b.npz", 1))
    rare = eeg[(eeg.y == "left") | (np.cumsum(eeg.y == "right") <= 3)]
    for name in ("c.npz", "copy.npz"):
        simulated(name, X=rare.X, y=rare.y, runs=rare.runs)
    text = " ".join(run("predict", "model.brainsnn", "c.npz", "copy.npz").split())
    assert "Held-out balanced accuracy is 1.00" in text
    assert "on 15 trials that the model did not learn; chance is 0.50" in text


@pytest.mark.parametrize("command", ["demo", "evaluate", "transfer", "rules"])
def test_reports(run, simulated, tmp_path, command):
    words = {
        "demo": [],
        "evaluate": [simulated("a.npz"), "--no-controls"],
        "transfer": ["a.npz", "--schemes", "TrSNN", "--repeats", 1, "--no-search"],
        "rules": ["model.brainsnn", simulated("b.npz", 1), "--max-conditions", 2],
    }
    run("train", "a.npz")
    run(command, *words[command], "--jobs", 1, "--report", "page.html")
    assert "</html>" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_outputs_are_checked_first_and_kept(run, simulated, tmp_path):
    (tmp_path / "model.brainsnn").write_text("mine")
    assert "--overwrite" in run("train", "missing.edf", code=1)
    assert "no folder" in run("train", "missing.edf", "-o", "nowhere/m.brainsnn", code=1)
    assert ".csv or .json" in run("predict", "m", "missing.edf", "-o", "out.xlsx", code=1)
    assert "also an input" in run("train", simulated("a.npz"), "-o", "a.npz", "--overwrite", code=1)
    assert (tmp_path / "model.brainsnn").read_text() == "mine"
    run("train", "a.npz", "--overwrite")
    assert brainsnn.load("model.brainsnn").classes_.tolist() == ["left", "right"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Give --tmax"),
        (["--tmax", 3, "--events", "T9"], "Found: 'T0'"),
        (["--tmax", 3, "--events", "T1=a", "T1=b"], "once"),
        (["--tmax", 3, "--sfreq", 128], "--resample 128."),
        (["--set", "cube__wieght=1"], "Did you mean cube__weight?"),
        (["--set", "cube__weight=heavy"], "takes a value like"),
        (["--set", "encoder=Nothing"], "BSA"),
        (["--scheme", "best"], "TrSNN"),
    ],
)
def test_mistakes_name_flags_and_show_no_traceback(run, runs, flags, message):
    err = run("train", runs[0], *flags, code=1)
    assert message in err
    assert "Traceback" not in err


@pytest.mark.parametrize("slot", ["encoder", "cube", "readout"])
def test_every_part_that_set_offers_can_be_trained(run, simulated, slot):
    offered = run("train", simulated("a.npz"), "--set", f"{slot}=?", code=1)
    names = offered.partition("one of ")[2].partition(", not")[0].split(", ")
    assert len(names) > 1
    for name in names:
        run("train", "a.npz", "--set", f"{slot}={name}", "duration=0.5", "--overwrite")


def test_json_is_strict(capsys):
    Console(Namespace(json=True)).result([], {"a": np.array([1, np.nan])})
    assert json.loads(capsys.readouterr().out) == {"a": [1, None], "notes": []}


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    assert "examples:" in done.stdout
    assert "numpy" not in done.stderr


def test_wrong_usage_is_exit_code_2():
    with pytest.raises(SystemExit, match="2"):
        main(["train", "file", "--jobs", "0"])


def test_without_a_compiler_it_says_so(simulated, tmp_path):
    simulated("a.npz")
    bare = os.environ | {"PATH": "", "CXX": "none", "BRAINSNN_CACHE_DIR": str(tmp_path / "cache")}
    words = ["train", "a.npz", "--set", "duration=0.25", "--json"]
    done = subprocess.run([*COMMAND, *words], capture_output=True, text=True, env=bare)
    assert json.loads(done.stdout)["compiled"] is False
    assert "compiled path was not used" in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and pipes")
def test_a_closed_pipe_and_ctrl_c_end_quietly(model, runs):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "rules", model], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)
    with subprocess.Popen([*COMMAND, "transfer", *runs, *CUES, "--jobs", "1"], **pipes) as process:
        assert "events were skipped" in process.stderr.readline()
        assert process.stderr.readline().startswith("Read")
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("Interrupted.\n", 130)
