import joblib
import pandas as pd
import pytest

from brainsnn import NeuCubeClassifier
from brainsnn.datasets import simulate_eeg
from brainsnn.evaluation import evaluate, transfer_study


def studies(**options):
    trials = simulate_eeg(24, ["F7", "C3", "C4", "Pz"], duration=0.5)
    model, options = NeuCubeClassifier(), {"progress": False} | options
    folds = evaluate(model, trials, controls=["no cube"], **options)
    study = transfer_study(model, trials, schemes=["TrSNN-OP"], repeats=2, **options)
    return folds.predictions, folds.scores, study.scores, study.parameters


@pytest.fixture(scope="module")
def serial():
    return studies()


def assert_equal(found, wanted):
    for one, other in zip(found, wanted, strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_processes_give_the_serial_results_and_show_progress(serial, capsys):
    assert_equal(studies(n_jobs=2, progress=True), serial)
    assert "Folds" in capsys.readouterr().err


def test_a_dask_cluster_gives_the_serial_results(serial):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert not any(client.run(lambda: "brian2" in __import__("sys").modules).values())
        with joblib.parallel_config(backend="dask"):
            assert_equal(studies(), serial)
        assert all(client.run(lambda: "brian2" in __import__("sys").modules).values())
