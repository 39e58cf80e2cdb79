"""The readout's Kronecker algebra and running sums, against dense textbook forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from brainsnn.readout import Domain, FoldPlanner, Shrinkage, SpikeCountLDA
from brainsnn.readout.blocks import POWER_IN_TIME
from brainsnn.readout.kronecker import Scatter
from brainsnn.readout.stacking import Stacking

SITES, BINS = 5, 4


def tables(rng, n):
    """Noise that is correlated over sites and over columns."""
    left, right = rng.normal(size=(SITES, SITES)), rng.normal(size=(BINS, BINS))
    return left @ rng.normal(size=(n, SITES, BINS)) @ right


def dense_factors(residuals, shrinkage, trials_per_person):
    sites, columns = sum(r @ r.T for r in residuals), sum(r.T @ r for r in residuals)
    site_ridge = shrinkage.min_ridge + shrinkage.site_ridge * SITES / trials_per_person
    return (
        SITES * sites / sites.trace() + site_ridge * np.eye(SITES),
        BINS * columns / columns.trace() + shrinkage.column_ridge * BINS * np.eye(BINS),
    )


def learned(features, y, domains, **params):
    readout = SpikeCountLDA(**params).start((SITES, 40), 0.01)
    flat = np.hstack([features.reshape(len(y), -1), features.mean(axis=2)]).astype(np.float32)
    return readout.update(flat, y, domains, FoldPlanner().deal(y, domains)[1]), flat


@given(st.integers(0, 1000))
def test_without_focus_it_is_fishers_discriminant(seed):
    rng, y = np.random.default_rng(seed), np.arange(40) % 2
    X = tables(rng, 40) + y[:, None, None] * rng.normal(size=(SITES, BINS))
    shrinkage = Shrinkage(0.5, 0.05, focus=0)
    readout, _ = learned(X, y, np.zeros(40, int), power=shrinkage)

    means = np.array([X[y == label].mean(axis=0) for label in (0, 1)])
    covariance = np.kron(*dense_factors(X - means[y], shrinkage, 40))
    expected = np.linalg.solve(covariance, (means[1] - means[0]).ravel())
    weights = readout.weights_[:, readout.plan_[POWER_IN_TIME].span]
    np.testing.assert_allclose(weights[1] - weights[0], expected, atol=1e-4 * abs(expected).max())


@pytest.mark.parametrize("focus", [1, 2])
def test_focus_raises_the_singular_values_and_keeps_the_length(focus):
    rng, shrinkage = np.random.default_rng(focus), Shrinkage(0.5, 0.05, focus)
    residuals, difference = tables(rng, 30), rng.normal(size=(SITES, BINS))
    roots = []
    for factor in dense_factors(residuals, shrinkage, 30):
        values, vectors = np.linalg.eigh(factor)
        roots.append(vectors / np.sqrt(values) @ vectors.T)
    u, s, vt = np.linalg.svd(roots[0] @ difference @ roots[1], full_matrices=False)
    raised = s ** (1 + 2 * focus)
    expected = roots[0] @ (u * raised * np.linalg.norm(s) / np.linalg.norm(raised)) @ vt @ roots[1]
    discriminant = Scatter.zero((SITES, BINS)).add(residuals).discriminant(shrinkage, 30)
    np.testing.assert_allclose(discriminant.weights(difference[None])[0], expected, atol=1e-4)


def test_with_many_trials_its_probabilities_are_those_of_plain_lda():
    rng, y = np.random.default_rng(0), np.arange(4000) % 2
    X = tables(rng, 4000) + 0.15 * y[:, None, None] * rng.normal(size=(SITES, BINS))
    readout, flat = learned(X, y, np.zeros(4000, int), power=Shrinkage(0, 1e-6, 0, min_ridge=1e-6))
    plain = LinearDiscriminantAnalysis().fit(X.reshape(4000, -1), y)
    expected = plain.predict_proba(X.reshape(4000, -1))
    assert 0.55 < expected.max(axis=1).mean() < 0.95
    assert np.abs(readout.predict_features(flat, Domain(0, (0,))) - expected).mean() < 0.05


def test_baselines_and_effects_are_the_least_squares_fit():
    rng = np.random.default_rng(0)
    people, y = rng.integers(0, 3, 90), rng.integers(0, 4, 90)
    y[people == 0] //= 2  # someone who lacks two classes
    readout, flat = learned(tables(rng, 90), y, people, baseline_prior=1e-6)
    design = np.hstack([np.eye(3)[people], np.eye(4)[y]])
    fitted = design @ np.linalg.lstsq(design, flat)[0]
    np.testing.assert_allclose(readout.baselines_[people] + readout.effects_[y], fitted, atol=1e-3)


def test_a_person_with_labels_leans_towards_their_own_effect():
    people, y = np.repeat([0, 1, 2], 40), np.arange(120) % 2
    X = np.zeros((120, SITES, BINS))
    X[:, 0] = (np.where(people == 0, -1, 1) * (2 * y - 1))[:, None]  # one person is the reverse
    readout, _ = learned(X, y, people, others_weight=20)
    share = 20 / (20 + 20 * 60 / (20 + 60))
    assert readout.effects_[1, 0] == pytest.approx(1 / 3)
    assert readout.effects(Domain(0, (0,)))[1, 0] == pytest.approx(1 / 3 - share * 4 / 3, abs=1e-5)


def test_pairwise_coupling_of_consistent_odds_is_the_softmax():
    scores = np.random.default_rng(0).normal(size=(6, 3, 1))
    expected = np.exp(scores[..., 0]) / np.exp(scores[..., 0]).sum(axis=1, keepdims=True)
    coupled = Stacking(np.ones((3, 3, 1)), np.zeros((3, 3, 1)), None, None).probabilities(scores)
    np.testing.assert_allclose(coupled, expected)
