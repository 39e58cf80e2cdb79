from copy import deepcopy

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from brainsnn import NeuCubeClassifier, analysis
from brainsnn.cube import NoCube
from brainsnn.datasets import simulate_eeg
from brainsnn.io import to_nifti

NAMES = ["C3", "C4", "Fz", "Oz"]


@pytest.fixture(scope="module")
def trials():
    return simulate_eeg(20, NAMES)


@pytest.fixture(scope="module", params=[NeuCubeClassifier, NeuCubeClassifier.classic])
def model(request, trials):
    return request.param(random_state=0).fit(trials)


def is_classic(model):
    return model.cube_.layout_.n_relays > 0


def test_weight_graph_holds_every_synapse_but_those_of_twins(model):
    graph, cube = analysis.weight_graph(model), model.cube_
    inputs = abs(cube.weights("inputs")).sum(axis=1)
    by_channel = inputs[:4] if is_classic(model) else np.bincount(cube.input_channels, inputs)
    np.testing.assert_allclose(graph.matrix[:4].sum(axis=1), by_channel)
    assert graph.matrix[4:].sum() == pytest.approx(abs(cube.weights()).sum())
    assert graph.matrix[:, :4].nnz == 0
    np.testing.assert_array_equal(graph.positions[graph.node_of_site], cube.layout_.sites.positions)


def test_traffic_counts_each_spike_once_for_each_synapse(model, trials):
    graph, cube = analysis.traffic_graph(model, trials), model.cube_
    sent = model.simulate(trials).counts().sum(axis=0)[-len(cube.neurons_) :]
    assert graph.matrix[4:].sum() == sent[cube.blueprint_.recurrent.pre].sum() > 0
    rises = (model.encode(trials) == 1).sum(axis=(0, 2))
    falls = (model.encode(trials) == -1).sum(axis=(0, 2)) * (not is_classic(model))
    assert graph.matrix[:4].sum() == np.r_[rises, falls][cube.blueprint_.inputs.pre].sum()


def test_a_cube_alone_and_a_record_give_the_same(model, trials):
    expected, record = analysis.traffic_graph(model, trials).matrix, model.simulate(trials)
    alone = analysis.traffic_graph(model.cube_, model.encode(trials))
    assert (alone.matrix != expected).nnz == 0
    if is_classic(model):
        assert (analysis.traffic_graph(model, record).matrix != expected).nnz == 0
    else:
        with pytest.raises(ValueError, match="Pass the trials"):
            analysis.traffic_graph(model, record)


def test_neurons_beside_an_input_join_its_cluster(model):
    graph = analysis.weight_graph(model)
    distances = np.linalg.norm(graph.positions[4:, None] - graph.positions[:4], axis=2)
    assert analysis.input_clusters(graph)[4 + distances.argmin(axis=0)].tolist() == [0, 1, 2, 3]


def test_activation_is_in_hertz_and_adds_up_over_areas(model, trials):
    record = model.simulate(trials)
    rates = analysis.activation(model, trials)
    np.testing.assert_allclose(rates, record.counts().mean(axis=0))  # trials last 1 s
    areas = analysis.activation_by_area(model, record)
    assert areas["neurons"].sum() == record.n_neurons
    assert areas["neurons"] @ areas["rate"] == pytest.approx(rates.sum())
    assert areas["neurons"] @ areas["active"] == pytest.approx(np.count_nonzero(rates))


def test_each_person_is_encoded_with_their_own_alignment():
    trials = simulate_eeg(10, NAMES, n_subjects=2)
    model = NeuCubeClassifier(random_state=0).fit(trials, subjects=trials.subjects)
    rates = analysis.activation(model, trials, trials.subjects)
    np.testing.assert_allclose(rates, model.simulate(trials, trials.subjects).counts().mean(axis=0))


def test_a_map_of_neurons_lands_on_its_side_of_an_image(model):
    layout = model.cube_.layout_
    x = layout.sites.positions[layout.site_of_neuron, 0]
    space, values = analysis.by_place(model, x)
    assert len(np.unique(space.positions, axis=0)) == len(space)
    np.testing.assert_allclose(values, space.positions[:, 0])
    image = to_nifti(space, values)
    voxel = np.linalg.solve(image.affine, [*space.positions[0], 1])[:3].round().astype(int)
    assert image.get_fdata()[tuple(voxel)] == space.positions[0, 0] < 0
    with pytest.raises(ValueError, match="a row for each"):
        analysis.by_place(model, x[:3])


def test_strongest_synapses_and_their_change(model, trials):
    weights = model.cube_.weights().toarray()
    top = analysis.strongest_synapses(model, 5)
    np.testing.assert_array_equal(top["weight"], weights[top["pre"], top["post"]])
    np.testing.assert_array_equal(top["weight"].abs(), -np.sort(-np.abs(weights), axis=None)[:5])
    later = deepcopy(model).partial_fit(simulate_eeg(20, NAMES, random_state=1))
    change = analysis.strongest_synapses(later, 1, since=model)["change"].item()
    assert abs(change) == np.abs(later.cube_.weights().toarray() - weights).max() > 0
    assert analysis.strongest_synapses(model, since=model).empty
    other = deepcopy(model).set_params(random_state=1).fit(trials)
    with pytest.raises(ValueError, match="wired differently"):
        analysis.strongest_synapses(model, since=other)


@pytest.mark.parametrize("amplitude", [1e-5, 0])
def test_a_planted_coupling_of_distant_places_is_the_strongest_interaction(amplitude):
    names = ["F3", "F4", "C3", "Cz", "C4", "P3", "Pz", "P4"]
    eeg, rng = simulate_eeg(80, names, sources={0: [], 1: []}), np.random.default_rng(0)
    phase = rng.uniform(0, 6.3, (80, 1)) + 2 * np.pi * 10 * np.arange(128) / 128
    eeg.X[:, 0] += amplitude * np.sin(phase)
    eeg.X[:, 7] += amplitude * np.sin(phase + np.pi * eeg.y[:, None])
    fitted = NeuCubeClassifier(random_state=0).fit(eeg)
    edge = analysis.interaction_network(analysis.weight_graph(fitted)).loc["F3", "P4"]
    if amplitude:
        assert edge == 1
        top = analysis.learned_connections(fitted, 1).iloc[0]
        assert (top["place"], top["other"]) == ("F3", "P4")
    else:
        assert edge < 0.3


def test_what_is_no_fitted_cube_is_refused(trials):
    with pytest.raises(ValueError, match="no cube"):
        analysis.weight_graph(NeuCubeClassifier(cube=NoCube()).fit(trials))
    with pytest.raises(NotFittedError):
        analysis.weight_graph(NeuCubeClassifier())
    with pytest.raises(TypeError, match="fitted NeuCube model or a cube"):
        analysis.weight_graph(trials)
