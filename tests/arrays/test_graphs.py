"""Communities and layouts, against NetworkX and against graphs whose answers are known."""

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

from yeti_db.arrays.communities import adjacency, communities
from yeti_db.arrays.layout import path_lengths, push_apart, stress_layout


def groups(community):
    return [set(np.flatnonzero(community == number)) for number in range(community.max() + 1)]


def test_planted_communities_are_found_and_numbered_from_the_largest():
    sizes = [20, 40, 30]
    ends = np.array(nx.random_partition_graph(sizes, 0.5, 0.02, seed=1).edges)
    found = communities(adjacency(ends, np.ones(len(ends)), 90), 1)
    assert found.tolist() == np.repeat([2, 0, 1], sizes).tolist()


@pytest.mark.parametrize("resolution", [0.5, 1, 4])
def test_communities_repeat_are_connected_and_are_as_good_as_louvain(resolution):
    ends = np.array(nx.powerlaw_cluster_graph(400, 3, 0.4, seed=2).edges)
    graph = adjacency(ends, np.random.default_rng(2).random(len(ends)), 400)
    found, peer = communities(graph, resolution), nx.from_scipy_sparse_array(graph)
    assert found.tolist() == communities(graph, resolution).tolist()
    assert all(nx.is_connected(peer.subgraph(group)) for group in groups(found))
    louvain = nx.community.louvain_communities(peer, resolution=resolution, seed=1)
    ours, theirs = (nx.community.modularity(peer, parts, resolution=resolution) for parts in (groups(found), louvain))
    assert ours > theirs - 0.005


def test_both_directions_add_up_and_loops_and_weightless_edges_join_nothing():
    ends = np.array([[0, 1], [1, 0], [2, 2], [2, 3]])
    graph = adjacency(ends, np.array([0.5, 0.25, 1, 0]), 4)
    assert dict(graph.todok()) == {(0, 1): 0.75, (1, 0): 0.75}
    assert sorted(map(sorted, groups(communities(graph, 1)))) == [[0, 1], [2], [3]]
    assert communities(adjacency(ends, np.zeros(4), 4), 1).tolist() == [0, 1, 2, 3]


def test_paths_take_the_shorter_of_two_edges_and_bridge_the_hubs_of_parts():
    ends = np.array([[0, 1], [1, 2], [1, 2], [3, 4], [4, 5]])
    found = path_lengths(ends, np.array([1, 2, 3, 1, 1.0]), 7, bridge=10)
    assert found[0].tolist() == [0, 1, 3, 12, 11, 12, 11]


@pytest.mark.parametrize("nodes", [1, 2, 3, 30])
def test_distances_that_fit_a_page_are_drawn_as_they_are(nodes):
    points = np.random.default_rng(nodes).random((nodes, 2)) * 10
    np.testing.assert_allclose(pdist(stress_layout(cdist(points, points))), pdist(points), rtol=0.01)


@pytest.mark.parametrize("graph", [nx.star_graph(20), nx.complete_graph(9), nx.karate_club_graph()])
def test_a_layout_repeats_and_has_no_more_stress_than_kamada_kawai(graph):
    wanted = path_lengths(np.array(graph.edges), np.ones(len(graph.edges)), len(graph), bridge=1)

    def stress(places):
        ratio = pdist(places) / squareform(wanted)
        return np.mean((ratio * ratio.sum() / np.sum(ratio**2) - 1) ** 2)

    places = stress_layout(wanted)
    np.testing.assert_array_equal(places, stress_layout(wanted))
    assert stress(places) < 1.05 * stress(list(nx.kamada_kawai_layout(graph, weight=None).values()))


def test_boxes_on_one_spot_are_parted():
    places = push_apart(np.zeros((12, 2)), np.tile([5.0, 2.0], (12, 1)))
    assert (np.abs(places[:, None] - places) < [5, 2]).all(axis=2).sum() == 12
