import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import resample

import brainsnn
from brainsnn import NeuCubeClassifier, Trials
from brainsnn.cli import main
from brainsnn.datasets import simulate_eeg
from brainsnn.evaluation import evaluate
from brainsnn.evaluation.inputs import gather
from brainsnn.io import read_for, reader
from brainsnn.io.caps import by_cap
from brainsnn.io.pooling import pool

FULL = ["Fp1", "F3", "F4", "C3", "Cz", "C4", "P3", "P4"]
CAPS = [(FULL, 128), (["C4", "C3", "Cz", "Pz"], 200), (["CP3", "CP4", "FC3", "FC4"], 128)]


@pytest.fixture(scope="module")
def people():
    parts = []
    for person, (names, rate) in enumerate(CAPS):
        eeg = simulate_eeg(30, [*FULL, "Pz", *CAPS[2][0]], snr=4, random_state=person)
        X = resample(eeg.X[:, [eeg.ch_names.index(name) for name in names]], rate, axis=2)
        ids = np.full(30, f"p{person}")
        parts.append(
            Trials(X * 1000**person, eeg.y, names, sfreq=rate, runs=eeg.runs, subjects=ids)
        )
    return parts


def test_each_cap_comes_back_out_of_the_pool(people):
    pooled = pool(people)
    assert (pooled.shape, len(set(pooled.runs))) == ((90, 13, 128), 9)
    for given, back in zip(people, by_cap(pooled), strict=True):
        order = [back.ch_names.index(name) for name in given.ch_names]
        assert len(order) == back.shape[1]
        expected = resample(given.X, 128, axis=2)
        assert np.corrcoef(back.X[:, order].ravel(), expected.ravel())[0, 1] > 0.99
    with pytest.raises(ValueError, match="Cut them all alike"):
        pool([people[0], replace(people[1], tmin=0.5)])


def test_people_with_different_caps_are_evaluated_together(people):
    options = {"controls": ["slow waves"], "progress": False}
    result = evaluate(NeuCubeClassifier(), people, **options)
    assert (result.scores["score"] > 0.75).all()
    assert (result.plan.design.n_copies, result.n_channels) == (0, (0, 13))
    assert result.skipped == {"slow waves": "the caps share no channel"}
    result = evaluate(NeuCubeClassifier(), people[:2], **options)
    assert result.results["slow waves"].score > 0.75
    assert "3 of 9 channels are in all" in " ".join(result.sentences())


def test_a_copy_with_fewer_channels_is_a_copy(people):
    copy = replace(people[0], X=people[0].X[:, 3:], ch_names=FULL[3:], subjects=["q"] * 30)
    assert gather(NeuCubeClassifier(), [people[0], copy])[2].n_copies == 30


@pytest.mark.parametrize("names", [["C3", "C4", "Pz"], ["C3-Cz", "C4-Cz", "Pz-Cz"]])
def test_evaluate_fits_the_model_that_fit_does(people, names):
    trials = replace(people[0], X=people[0].X[:, 3:6], ch_names=names, reference="Oz")
    model, gathered, _ = gather(NeuCubeClassifier(random_state=0), trials)
    expected = NeuCubeClassifier(random_state=0).fit(trials).predict_proba(trials)
    np.testing.assert_allclose(model.fit(gathered).predict_proba(gathered), expected)


def test_commands_take_any_cap_and_rate(people, tmp_path, monkeypatch, capsys):
    def run(*words):
        assert main([*words, "--json", "--jobs", "1"]) == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    files = [f"sub-{n}.npz" for n in range(3)]
    for name, own in zip(files, people, strict=True):
        np.savez(name, X=own.X, y=own.y, ch_names=own.ch_names, sfreq=own.sfreq, runs=own.runs)
    assert run("evaluate", *files[:2], "--no-controls")["score"] > 0.75
    run("train", *files[:2], "--no-eyes")
    model = brainsnn.load("model.brainsnn")
    assert (model.people_.ids, model.eyes) == (["sub-0", "sub-1"], False)
    result = run("predict", "model.brainsnn", *files)
    assert result["score"]["n_trials"] == 30
    found = [row["p(left)"] for row in result["predictions"][60:]]
    assert found == pytest.approx(model.predict_proba(people[2])[:, 0])
    assert "This cap lacks 8 of the model's 8 channels" in " ".join(result["notes"])
    with pytest.raises(ValueError, match="no event 'up'"):
        brainsnn.read_trials(files, events=["left", "up"], pool=True)


def test_each_file_is_read_once_for_a_model_and_keeps_its_channels(people, tmp_path, monkeypatch):
    two = brainsnn.read_trials(people[1], ch_names=["C3", "C4"])
    model = NeuCubeClassifier(random_state=0).fit(two)
    opened, open_source = [], reader.open_source
    monkeypatch.setattr(reader, "open_source", lambda *a: opened.append(a) or open_source(*a))
    same, other = (read_for(model, part) for part in (people[0], people[2]))
    assert (same.ch_names, other.ch_names, len(opened)) == (["C3", "C4"], CAPS[2][0], 2)
    assert same.shape[2] == other.shape[2] == 200 and other.positions is not None

    # A table that states no rate has the model's, unless its time stamps show another.
    table = pd.DataFrame(np.hstack(people[1].X[:5, :2]).T, columns=["C4", "C3"]).assign(marker=0)
    table.loc[[0, 300, 600], "marker"] = 1
    for name, times in (("bare", {}), ("stamped", {"time": np.arange(1000) / 250})):
        table.assign(**times).to_csv(tmp_path / f"{name}.csv", index=False)
    assert read_for(model, tmp_path / "bare.csv").onsets.tolist() == [0, 1.5, 3]
    assert read_for(model, tmp_path / "stamped.csv").onsets.tolist() == [0, 1.2, 2.4]
