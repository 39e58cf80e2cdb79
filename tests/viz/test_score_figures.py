import numpy as np
import pandas as pd
import pytest

from brainsnn import NeuCubeClassifier, viz
from brainsnn.datasets import simulate_eeg
from brainsnn.evaluation import early_prediction, evaluate, learning_curve, transfer_study

QUIET = {"progress": False, "n_jobs": 1}


@pytest.fixture(scope="module")
def people():
    return simulate_eeg(16, ["C3", "C4", "Oz"], n_runs=2, n_subjects=2, snr=0.8)


def test_scores_and_intervals_are_drawn_in_their_rows(people):
    evaluation = evaluate(NeuCubeClassifier(), people, controls=["no cube"], **QUIET)
    own = evaluation.scores[evaluation.scores["condition"] == "model"]
    for plot, rows, names in (
        (viz.plot_controls, evaluation.overall, ["model", "no cube"]),
        (viz.plot_people, own, ["0", "1", "mean"]),
    ):
        ax = plot(evaluation).axes[0]
        intervals, dots = ax.collections
        assert [label.get_text() for label in ax.get_yticklabels()] == names
        np.testing.assert_allclose(dots.get_offsets()[:, 0], rows["score"])
        np.testing.assert_allclose(
            np.array(intervals.get_segments())[..., 0], rows[["low", "high"]]
        )
    with pytest.raises(ValueError, match="plot_confusion"):
        viz.plot_predictions(evaluation)


def test_confusion_has_true_classes_in_rows(shown):
    names = ["_a", "$b^$"]
    figure = viz.plot_confusion(pd.DataFrame([[3, 1], [0, 0]], names, names))
    cells = {text.get_position(): text.get_text() for text in figure.axes[0].texts}
    assert cells[1, 0] == "1\n25%" and cells[0, 1] == "0\n0%"
    assert set(names) <= set(shown(figure))


def test_curves_of_labelled_trials_and_of_time(people, shown):
    curve = learning_curve(NeuCubeClassifier(), people, sizes=[0, 8], **QUIET)
    figure = viz.plot_learning_curve(curve)
    drawn = np.vstack([line.get_xydata() for line in figure.axes[0].lines[:2]])
    np.testing.assert_allclose(drawn, curve[["n_labelled", "score"]])
    assert {*curve["condition"], "chance"} <= set(shown(figure))
    curve = early_prediction(NeuCubeClassifier(), people[:16], durations=[0.5, 1], **QUIET)
    line = viz.plot_early_prediction(curve).axes[0].lines[0]
    np.testing.assert_allclose(line.get_xydata(), curve[["time", "score"]])


@pytest.mark.parametrize("across", ["task", "person"])
def test_study_figures_end_at_the_summary(people, across):
    options = {"schemes": ["Baseline", "TrSNN"], "control": False, "search": False, "repeats": 2}
    study = transfer_study(NeuCubeClassifier(), people, across=across, **options, **QUIET)
    for measure in ("accuracy", "f_score"):
        stages = viz.plot_stages(study, measure).axes[0].containers
        tasks = viz.plot_tasks(study, measure).axes[0].containers
        expected = study.summary[measure].tolist()
        assert [line[0].get_ydata()[-1] for line in stages] == pytest.approx(expected)
        assert [line[0].get_ydata().mean() for line in tasks] == pytest.approx(expected)
    with pytest.raises(ValueError, match="measure must be"):
        viz.plot_stages(study, "auc")
