"""What newcomers pass by mistake gets an error that names the cause."""

import numpy as np
import pandas as pd
import pytest

import brainsnn
from brainsnn import NeuCubeClassifier, read_trials, viz
from brainsnn.cli import main
from brainsnn.datasets import simulate_eeg
from brainsnn.report import write_report

TRIALS = simulate_eeg(6, ["C3", "C4"])


@pytest.mark.parametrize(
    "name",
    [
        "controls",
        "people",
        "confusion",
        "predictions",
        "roc",
        "decisions",
        "activity_differences",
        "differences",
        "connection_differences",
        "rule",
        "memberships",
        "interactions",
        "stages",
        "tasks",
    ],
)
def test_a_figure_of_a_result_is_given_the_model(name):
    with pytest.raises(TypeError, match=r"must be .*, not NeuCubeClassifier"):
        getattr(viz, f"plot_{name}")(NeuCubeClassifier())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: brainsnn.evaluate(TRIALS, NeuCubeClassifier()), "an estimator.*not Trials"),
        (lambda: brainsnn.evaluate(NeuCubeClassifier, TRIALS), "not the class NeuCubeClassifier"),
        (lambda: brainsnn.LiveDecoder("model.brainsnn"), "brainsnn.load, not str"),
        (lambda: write_report("a.html", rules=NeuCubeClassifier().rules), "RuleSet, not method"),
        (lambda: read_trials(pd.DataFrame({"C3": [0.0]})), "not a DataFrame"),
        (lambda: read_trials(TRIALS.X), r"brainsnn.Trials\("),
        (lambda: read_trials(TRIALS, tmax="1"), "tmax must be a number"),
        (lambda: read_trials(TRIALS, notch=[50, 100]), "notch must be a positive number"),
    ],
)
def test_an_argument_of_another_kind(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_pattern_that_no_shell_expanded(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for number in (10, 2):
        np.savez(f"run{number}.npz", X=TRIALS.X * number, y=np.full(6, number), sfreq=128)
    assert read_trials("run*.npz").y.tolist() == [2] * 6 + [10] * 6
    with pytest.raises(FileNotFoundError, match=r"no file or folder day\*"):
        read_trials("day*.npz")
    assert main(["train", "run*.npz", "-o", "run2.npz", "--overwrite"]) == 1
    assert "is also an input" in capsys.readouterr().err
