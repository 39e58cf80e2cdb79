import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from brainsnn import analysis


def graph_of(matrix, n_inputs):
    n = len(matrix)
    names = list("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN"[:n_inputs])
    return analysis.CubeGraph(sparse.csr_array(matrix), names, np.zeros((n, 3)), np.arange(n))


def from_edges(edges, n_nodes, n_inputs=2):
    matrix = np.zeros((n_nodes, n_nodes))
    for (sender, receiver), value in edges.items():
        matrix[sender, receiver] = value
    return graph_of(matrix, n_inputs)


@given(st.integers(0, 1000), st.integers(1, 40), st.floats(0.01, 0.3))
def test_clusters_equal_the_dense_formula(seed, n_inputs, density):
    rng = np.random.default_rng(seed)
    matrix = rng.random((70, 70)) * (rng.random((70, 70)) < density)
    matrix[:, :n_inputs] = 0
    both = matrix + matrix.T
    root = np.sqrt(np.where(both.any(axis=1), both.sum(axis=1), 1))
    shares = np.linalg.inv(np.eye(70) - 0.99 * both / np.outer(root, root))[:, :n_inputs]
    expected = np.where(shares.max(axis=1) > 1e-12, shares.argmax(axis=1), -1)
    assert analysis.input_clusters(graph_of(matrix, n_inputs)).tolist() == expected.tolist()


def test_nodes_with_no_path_to_an_input_stay_unassigned():
    graph = from_edges({(0, 2): 1, (1, 3): 1, (4, 5): 1}, 7)
    assert analysis.input_clusters(graph).tolist() == [0, 1, 0, 1, -1, -1, -1]


def chain(ab, bc):
    inside = {(0, 3): 100, (1, 4): 100, (2, 5): 100, (2, 6): 100}
    return from_edges(inside | {(3, 4): ab / 2, (4, 3): ab / 2, (5, 4): bc}, 7, 3)


def test_interactions_by_hand():
    total = analysis.interaction_network(chain(2, 1))
    assert list(total.index) == list(total.columns) == ["a", "b", "c"]
    np.testing.assert_allclose(total, [[0, 1, 0], [1, 0, 0.5], [0, 0.5, 0]])
    # The clusters have 2, 2 and 3 members: 2 / 4 against 1 / 6.
    average = analysis.interaction_network(chain(2, 1), average=True)
    assert average.loc["b", "c"] == pytest.approx(1 / 3)
    change = analysis.interaction_change(chain(2, 1), chain(1, 4))
    np.testing.assert_allclose(change, [[0, -0.75, 0], [-0.75, 0, 0.5], [0, 0.5, 0]])
    with pytest.raises(ValueError, match="same channels"):
        analysis.interaction_change(chain(2, 1), from_edges({}, 7))


def test_gradient_routes_drop_loops_and_dead_ends():
    reach = {(0, 2): 5, (1, 2): 3, (2, 3): 4, (1, 3): 1, (1, 4): 2}
    loop = {(5, 6): 9, (6, 5): 9, (0, 5): 1, (6, 7): 1}
    routes = analysis.gradient_routes(from_edges(reach | loop | {(8, 9): 1}, 10))
    assert routes.to_dict("index") == {
        2: {"input": "a", "sender": 0, "level": 1},
        4: {"input": "b", "sender": 1, "level": 1},
        3: {"input": "a", "sender": 2, "level": 2},
    }


def test_levels_and_amounts_by_hand():
    edges = {(0, 2): 1, (1, 2): 3, (0, 3): 2, (2, 4): 2, (3, 4): 4, (1, 4): 2, (4, 5): 1}
    graph = from_edges(edges, 6)
    routes = analysis.routes_from(graph, "a", depth=2)
    assert routes.index.tolist() == [2, 3, 4]
    assert routes["level"].tolist() == [1, 1, 2]
    assert routes["sender"].tolist() == [0, 0, 3]
    assert routes["amount"].tolist() == [1 / 4, 1, (2 / 4 + 4) / 8]
    assert analysis.routes_from(graph, 0, cutoff=0.3).index.tolist() == [3, 4, 5]
    with pytest.raises(ValueError, match=r"no channel 'z'.*a, b"):
        analysis.routes_from(graph, "z")


def test_a_silent_graph_has_no_routes_and_no_interactions():
    graph = from_edges({}, 4)
    assert analysis.gradient_routes(graph).empty
    assert analysis.routes_from(graph, "a").empty
    assert not analysis.interaction_network(graph).to_numpy().any()
