"""A view holds every edge from its stated weight up, whatever was left out to fit a picture."""

from itertools import combinations

import pytest
from support import SMALL, by_pair

from yeti_db.explore.pages import view
from yeti_db.explore.pages.view import Choice, choose, drawing


@pytest.mark.parametrize("most_edges", [2500, 40])
@pytest.mark.parametrize(
    "choice", [{}, {"top": 0, "min_weight": 0}, {"top": 3}, {"top": 6, "hide": ["SIM00003"]}, {"min_weight": 0.3}]
)
def test_a_view_is_complete_from_its_stated_weight(both, monkeypatch, choice, most_edges):
    monkeypatch.setattr(view, "MOST_EDGES", most_edges)
    with both._session.network("ours") as network:
        genes = [gene for gene in SMALL.symbols[:5] if gene in both.network("ours").genes]
        drawn = drawing(network, choose(network, Choice(network="ours", genes=genes, **choice)))
    shown, names = by_pair(drawn["edges"]), list(drawn["genes"].name)
    exact = by_pair(both.score("ours", list(combinations(names, 2))))
    assert shown == pytest.approx({pair: exact[pair] for pair in shown})
    assert {pair for pair, weight in exact.items() if weight > drawn["complete_from"] + 1e-9} <= set(shown)
    assert set(genes) - set(choice.get("hide", [])) == set(drawn["asked"]) <= set(names)
    assert not set(choice.get("hide", [])) & set(names)
    assert choice.get("top") != 0 or set(names) == set(genes)
