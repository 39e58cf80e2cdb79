"""Parts from outside the package get all that ours get."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import brainsnn
from brainsnn import NeuCubeClassifier, analysis, viz
from brainsnn.datasets import simulate_eeg
from brainsnn.encoding import BandEncoder, Encoder, Inputs, Places, level_spikes

NAMES = ["F3", "F4", "C3", "Cz", "C4", "P3", "P4", "Oz"]


@pytest.fixture(scope="module")
def people():
    trials = simulate_eeg(40, NAMES, n_runs=2, n_subjects=3, snr=3)
    trials.X *= np.random.default_rng(0).lognormal(0, 1, (3, len(NAMES), 1))[trials.subjects]
    return trials


class Levels(TransformerMixin, BaseEstimator):
    """A transformer that knows nothing of brainsnn."""

    def fit(self, X, y=None):
        self.spread_ = X.std(axis=(0, 2))[:, None]
        return self

    def transform(self, X):
        return level_spikes(X / self.spread_, 0.8)


class Midpoints(Encoder):
    """Each channel, and the mean of each two neighbours: more places than channels."""

    tag = "test midpoints"

    def fit(self, X, y=None):
        own = np.eye(X.shape[1])
        self.mixing_ = np.vstack([own, (own[1:] + own[:-1]) / 2])
        self.spread_ = X.X.std(axis=(0, 2))[:, None]
        return self

    def transform(self, X):
        return level_spikes(self.mixing_ @ (X / self.spread_), 0.8)

    def inputs(self, channels, n_lines):
        places = Places([f"place {i}" for i in range(n_lines)], self.mixing_ @ channels.positions)
        return Inputs.grid(places, 1, channels, self.mixing_)


@pytest.mark.parametrize(
    "encoder",
    [Levels(), Midpoints(), make_pipeline(FunctionTransformer(np.negative), BandEncoder())],
    ids=["foreign", "subclass", "pipeline"],
)
def test_any_encoder_is_fitted_for_each_person_and_gets_rules(people, encoder):
    known, new = people[people.subjects < 2], people[people.subjects == 2]
    model = NeuCubeClassifier(encoder=encoder, random_state=0).fit(known, subjects=known.subjects)
    assert model.people_.ids == ["0", "1"]
    unaligned = model.encode(new.X)
    assert model.adapt(new.X[:20]).score(new.X[20:], new.y[20:]) >= 0.9
    assert np.mean(model.encode(new.X) != unaligned) > 0.1
    rules = model.rules(3)
    assert np.mean(rules.predict(new.X[20:]) == new.y[20:]) >= 0.85
    assert {"C3", "C4"} & set(rules[0].conditions[0].electrodes)
    assert analysis.interaction_network(analysis.weight_graph(model)).to_numpy().max() == 1
    assert viz.plot_encoding(model, new.X, ax=Figure()).axes[0].lines


def test_a_tagged_part_is_saved(people, tmp_path):
    model = NeuCubeClassifier(encoder=Midpoints(), random_state=0).fit(people)
    model.save(tmp_path / "model")
    loaded = brainsnn.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(people), model.predict_proba(people))


def test_an_encoder_that_gives_no_spikes_is_named(people):
    with pytest.raises(ValueError, match="An encoder must give spikes"):
        NeuCubeClassifier(encoder=FunctionTransformer()).fit(people)


def test_a_loaded_model_keeps_the_defaults_that_it_was_made_with(people, tmp_path, monkeypatch):
    model = NeuCubeClassifier(random_state=0).fit(people[:40])
    model.save(tmp_path / "model")
    expected = model.adapt(people[80:].X).predict_proba(people[80:].X)
    kind = type(model.part("encoder"))
    monkeypatch.setattr(NeuCubeClassifier, "_default_parts", lambda _: {"encoder": kind(level=1.5)})
    loaded = brainsnn.load(tmp_path / "model").adapt(people[80:].X)
    np.testing.assert_array_equal(loaded.predict_proba(people[80:].X), expected)
    assert loaded.part("encoder").level != 1.5
