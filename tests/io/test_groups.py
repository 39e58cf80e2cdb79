import json

import numpy as np
import pandas as pd
import pytest

from brainsnn import read_trials


@pytest.fixture
def study(tmp_path):
    for seed, person in enumerate(["p1", "p2", "p3"]):
        X = np.random.default_rng(seed).normal(size=(2, 2, 8))
        fields = {"y": [1, 0], "classes": ["rest", "task"], "run": [4, 7]}
        np.savez(tmp_path / person, X=X, ch_names=["C3", "C4"], sfreq=8, **fields)
    return tmp_path


def test_each_file_is_a_person_with_named_classes_and_its_own_runs(study):
    trials = read_trials(study, subjects="files")
    assert trials.subjects.tolist() == ["p1", "p1", "p2", "p2", "p3", "p3"]
    assert (trials.y.tolist(), trials.runs.tolist()) == (["task", "rest"] * 3, [4, 7] * 3)
    assert trials.event_id == {"rest": 0, "task": 1}


@pytest.mark.parametrize(("events", "skipped"), [({"task": "x"}, "rest"), ({1: "x"}, "0")])
def test_classes_are_chosen_by_name_or_code_and_the_others_counted(study, events, skipped):
    trials = read_trials(study, events)
    assert (trials.y.tolist(), trials.skipped, trials.rejected) == (["x"] * 3, {skipped: 3}, {})


def test_labels_from_a_table_of_people(study):
    (study / "participants.tsv").write_text(
        "participant_id\tage\tGroup\nsub-p1\t9.5\tADHD\nP2\t11\tcontrol\np3.npz\t8\tn/a\n"
    )
    trials = read_trials(study, labels="group")
    assert trials.y.tolist() == ["ADHD", "ADHD", "control", "control"]
    assert trials.rejected == {"of a person with no label": 2}
    assert read_trials(study, labels="age").y.tolist() == [9.5, 9.5, 11, 11, 8, 8]
    again = read_trials(study, **json.loads(json.dumps(trials.reading)), all_events=False)
    assert again.y.tolist() == [*trials.y, None, None]
    with pytest.raises(ValueError, match=r"no column 'sex'\. Choose from age"):
        read_trials(study, labels="sex")


def test_labels_from_a_frame_or_a_dict(study):
    table = pd.DataFrame({"id": ["p1", "p2", "p3"], "ill": [1, 0, 1]})
    for options in ({"participants": table}, {"labels": dict(table.to_numpy().tolist())}):
        assert read_trials(study, **options).y.tolist() == [1, 1, 0, 0, 1, 1]
    with pytest.raises(ValueError, match="No label is listed for p3"):
        read_trials(study, participants=table[:2])


def test_the_adhd_set(data):
    trials = read_trials(data / "experiments/adhd", subjects="files")
    assert (len(set(trials.subjects)), set(trials.y)) == (61, {"adhd", "control"})
