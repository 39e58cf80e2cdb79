import numpy as np
import pytest
from scipy.stats import ttest_1samp
from sklearn.metrics import roc_auc_score

from brainsnn.statistics import (
    association_p,
    least_p,
    mean_interval,
    roc_area,
    roc_interval,
    share_interval,
)


def permutation_p(truth, said, strata, crossed=False):
    labels = np.unique(truth)
    rows = (1.0 * (np.array(values)[:, None] == labels) for values in (truth, said))
    return association_p(*rows, strata, 1 + crossed)


def test_wilson_interval_by_hand():
    assert share_interval(0.8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_interval_of_a_mean_is_students_over_the_units():
    values = np.random.default_rng(0).normal(size=(6, 4))
    interval = mean_interval(values.ravel(), np.ones(24), np.repeat(range(6), 4))
    assert interval == pytest.approx(tuple(ttest_1samp(values.mean(1), 0).confidence_interval()))
    assert np.isnan(mean_interval([1, 2], [1, 1], [0, 0])).all()


def test_permutation_p_by_hand():
    labels = ["a", "a", "b", "b"]
    assert permutation_p(labels, labels, [0] * 4) == pytest.approx(1 / 6, abs=0.02)
    assert permutation_p(labels, labels, [0, 0, 1, 1]) == 1
    assert permutation_p(labels, ["a"] * 4, [0] * 4, crossed=True) == 1


def test_folds_that_trained_on_each_other_give_no_more_false_alarms_than_promised():
    rng, runs = np.random.default_rng(0), np.repeat(range(5), 12)
    y, alarms = np.tile([-1, 1], 30), []
    for _ in range(300):
        X = rng.normal(size=(60, 50))
        said = np.concatenate([X[runs == r] @ (y @ (X * (runs != r)[:, None])) for r in range(5)])
        alarms.append([permutation_p(y, np.sign(said), runs, c) < 0.05 for c in (False, True)])
    plain, widened = np.mean(alarms, axis=0)
    assert widened <= 0.05 < plain


def test_the_least_p_counts_arrangements():
    assert least_p([0, 0, 0, 1, 1, 1], [0] * 6) == 1 / 20
    assert least_p([0, 1] * 3, [0, 0, 1, 1, 2, 2]) == 1 / 8


def test_the_roc_area_and_the_coverage_of_its_interval():
    rng, positive, covered = np.random.default_rng(0), np.arange(30) < 12, []
    tied = rng.integers(4, size=30)
    assert roc_area(positive, tied) == pytest.approx(roc_auc_score(positive, tied))
    for _ in range(500):  # a shift of 1.19 gives an area of 0.8
        low, high = roc_interval(roc_area(positive, rng.normal(1.19 * positive)), 12, 18)
        covered.append(low < 0.8 < high)
    assert 0.93 < np.mean(covered) < 0.99
    assert 0.8 < roc_interval(1, 12, 18)[0] < 0.95
