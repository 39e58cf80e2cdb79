"""A cube that learns from the readout's errors."""

import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

from brainsnn import NeuCubeClassifier, Simulator, load, viz
from brainsnn.cube import Plasticity
from brainsnn.datasets import simulate_eeg
from brainsnn.encoding import split_signs

NAMES = ["F3", "F4", "C3", "Cz", "C4", "P3", "Pz", "P4"]


def new(**params):
    return NeuCubeClassifier(random_state=0).set_params(**params)


def coupled(n_trials, pairs):
    """Each pair of far electrodes swings together in one class, and oppositely in the others."""
    trials = simulate_eeg(n_trials, NAMES, sources={label: [] for label in range(len(pairs))})
    rng = np.random.default_rng(0)
    for label, (a, b) in enumerate(pairs):
        phase = rng.uniform(0, 7, (n_trials, 1)) + (10 + 8 * label) * np.arange(128) * np.pi / 64
        trials.X[:, a] += 1e-5 * np.sin(phase)
        trials.X[:, b] += 1e-5 * np.sin(phase + np.pi * (trials.y != label)[:, None])
    return trials


@pytest.fixture(scope="module")
def trials():
    return coupled(210, [(0, 7), (1, 5), (2, 4)])


@pytest.fixture(scope="module")
def model(trials):
    return new().fit(trials[:90])


def test_learning_finds_coupling_between_distant_places(model, trials):
    assert model.score(trials[90:]) >= 0.95
    assert new(cube__plasticity=None).fit(trials[:90]).score(trials[90:]) < 0.9
    assert max(model.cube_.held_out_) > model.cube_.held_out_[0] + 0.1 and model.cube_.compiled


def test_rules_say_which_places_are_in_step(model, trials):
    rules = model.rules(4)
    lead = next(condition for condition in rules[0].conditions if "F3" in condition.electrodes)
    assert {"F3", "P4"} <= set(lead.electrodes) and " are in step at " in lead.statement
    low, high = map(float, lead.kind.partition(" ")[0].split("–"))
    assert low - 1 <= 10 <= high + 1
    assert np.mean(rules.predict(trials[90:]) == trials.y[90:]) > 0.9


def test_class_by_class_loses_nothing_although_the_cube_changes(model, trials):
    train, staged, weights = trials[:90], new(), []
    for label in range(3):
        weights.append(staged.partial_fit(train[train.y == label]).cube_.learner_weights())
    assert np.abs(np.diff(weights, axis=0)).max(axis=(1, 2, 3)).min() > 0.3
    assert staged.score(trials[90:]) >= model.score(trials[90:]) - 0.02
    assert len(pickle.dumps(staged)) < 1.05 * len(pickle.dumps(model))


def test_a_cube_that_has_seen_the_labels_does_not_make_noise_look_sure():
    sure = []
    for seed in range(4):
        noise = simulate_eeg(100, NAMES, sources={0: [], 1: []}, random_state=seed)
        sure.append(new().fit(noise[:60]).predict_proba(noise[60:]).max(axis=1).mean())
    assert np.mean(sure) < 0.6


def test_the_rule_gives_the_same_weights_in_plain_brian2(model, trials):
    lines, learned = split_signs(model.encode(trials[:2])), []
    errors = np.random.default_rng(0).normal(size=(2, model.cube_.n_neurons))
    for compiled in (True, False):
        cube = model.to_brian2(learning=True)
        before, carry = np.array(cube.input_synapses.w), [(cube.input_synapses, "w")]
        simulator = Simulator(cube.network, cube.source, cube.neurons, carry, compile=compiled)
        simulator.run(lines, parameters={(cube.neurons, "error"): errors}, progress=False)
        assert simulator.compiled == compiled
        learned.append(cube.input_synapses.w[:] - before)
    assert np.abs(learned[0]).max() > 1e-6
    np.testing.assert_allclose(*learned, atol=1e-12)


def test_a_users_own_rule_takes_the_error(trials):
    rule = Plasticity(
        "drecent/dt = -recent / (2 * time_step) : 1 (event-driven)",
        on_pre="recent += 1",
        on_post="w += 1e-6 * error_post * recent",
        neuron="error : 1",
        acts_on=["inputs"],
    )
    assert new(cube__plasticity=rule).fit(trials[:90]).score(trials[90:]) > 0.9


def test_a_history_follows_learning_and_changes_nothing(model, trials, tmp_path):
    watched = new(cube__history=True).fit(trials[:90])
    assert np.array_equal(watched.predict_proba(trials[90:99]), model.predict_proba(trials[90:99]))
    watched.save(tmp_path / "model.brainsnn")
    history, blueprint = load(tmp_path / "model.brainsnn").cube_.history_, model.cube_.blueprint_
    assert model.cube_.history_ is None and len(history.n_trials) < 40
    assert np.array_equal(
        history.values["v_threshold"][-1], blueprint.per_neuron["v_threshold"][history.neurons]
    )
    table = history.to_frame()
    last = table[(table.quantity == "inputs") & (table.entry == table.entry.max())]
    weights = model.cube_.weights("inputs").toarray()
    assert np.array_equal(last.value, weights[last.sender.to_list(), last.neuron.to_list()])
    assert np.ptp(history.values["inputs"], axis=0).max() > 0.1
    scores = model.cube_.held_out_
    assert table.value[table.quantity == "held out"].tolist() == [*scores, max(scores)]
    assert len(viz.plot_history(watched, Figure()).axes) == 5


def test_the_history_of_the_published_cube_has_its_rates(trials):
    cube = NeuCubeClassifier.classic(random_state=0).fit(trials[:6]).cube_
    spikes, chosen = np.ones((3, 8, 40), np.int8), cube.layout_.n_relays + np.arange(0, 1400, 7)
    cube.set_params(history=chosen).build(cube.inputs_, 128)
    counts = cube.learn(spikes).counts()[:, chosen]
    assert counts.any() and np.allclose(cube.history_.values["rate"][1:], counts * 128 / 40)
    with pytest.raises(ValueError, match="history must be True, False or up to 1,000 numbers"):
        cube.set_params(history=[0]).build(cube.inputs_, 128)


def test_only_a_long_fit_shows_progress(trials, capsys, monkeypatch):
    for patience, shown in ((1e9, False), (0, True)):
        monkeypatch.setattr("brainsnn.progress.PATIENCE", patience)
        new().fit(trials[:24])
        assert ("Learning from errors" in capsys.readouterr().err) == shown
