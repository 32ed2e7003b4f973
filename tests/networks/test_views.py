from itertools import combinations, permutations

import pytest
from support import SMALL


@pytest.mark.parametrize("name", ["mine", "ours", "kd"])
@pytest.mark.parametrize(("least", "top"), [(None, 2), (0.01, 3)])
def test_a_view_holds_every_edge_from_its_cut_up_between_its_genes(both, name, least, top):
    network = both.network(name)
    genes = SMALL.symbols[:6].tolist() if network.directed else SMALL.symbols[SMALL.members()[1][:5]].tolist()
    best, view = (network.edges(genes, least, top, among=among) for among in (False, True))
    shown = sorted({*genes, *best.gene_a, *best.gene_b})
    exact = network.weights(list((permutations if network.directed else combinations)(shown, 2)))
    expected = exact[exact.weight >= (least or best.weight.min()) - 1e-7]
    assert len(view) == len(expected) >= len(best) + (least == 0.01)
    assert {frozenset(pair) for pair in view.to_numpy()[:, :2]} == {
        frozenset(pair) for pair in expected.to_numpy()[:, :2]
    }
