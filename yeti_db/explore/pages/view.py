"""A view: the genes and edges of one picture, with a place on the page for each gene."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.explore.export import Export
from yeti_db.explore.figure import ASKED_SCALE
from yeti_db.explore.layout import MAX_GENES, nearest, place
from yeti_db.genes.index import GeneIndex, distinct_symbols
from yeti_db.networks.base import EdgeQuery, OpenNetwork
from yeti_db.progress import log

MOST_ASKED, _MOST_PARTNERS, MOST_EDGES = MAX_GENES // 2, MAX_GENES // 2, 2_500
_PARTNERS_IN_ALL, _MOST_PARTNERS_EACH, _EDGES_THAT_PLACE = 40, 20, 3
_ROOM = 1.3
"""How much larger than its label each gene's place is, so that short edges can be seen and picked."""
_ENDS = ["gene_a", "gene_b"]


class Choice(BaseModel):
    """What a view shows, as its address says it.

    `genes`, `top` and `min_weight` are those of `neighbors --among`, except that a `top` of 0 adds no partners.
    Without genes, the network's central ones are taken. The genes in `hide` are left out afterwards.
    """

    model_config = ConfigDict(extra="forbid")
    network: str
    genes: list[str] = []
    top: int | None = Field(None, ge=0)
    min_weight: float | None = None
    hide: list[str] = []


@dataclass
class View:
    """The chosen edges, between gene keys. Every edge from `complete_from` up between the view's genes is there."""

    asked: Array
    edges: pd.DataFrame
    top: int | None
    complete_from: float

    @property
    def keys(self) -> Array:
        """The keys of the view's genes, ascending."""
        return np.union1d(self.asked, self.edges[_ENDS].to_numpy(int))


def _among_the_best(edges: pd.DataFrame, count: int) -> pd.Series[bool]:
    """Mark those of the edges, which are sorted by falling weight, that are among the best `count` of a gene."""
    ends = pd.Series(edges[_ENDS].to_numpy().ravel())
    return pd.Series((ends.groupby(ends).cumcount().to_numpy() < count).reshape(-1, 2).any(axis=1), edges.index)


def choose(network: OpenNetwork, choice: Choice) -> View:
    """Find the edges of a view. Past the limits of a picture the weakest go, and the user hears of it."""
    index = GeneIndex(network.con)
    asked = pd.unique(index.require(choice.genes)) if choice.genes else network.central_genes()
    if len(asked) > MOST_ASKED:
        raise InputError(f"A picture holds up to {MOST_ASKED} given genes. For longer lists use `yeti-db modules`.")
    top = choice.top
    if top is None and choice.min_weight is None:
        top = int(np.clip(_PARTNERS_IN_ALL // len(asked), 1, _MOST_PARTNERS_EACH))
    edges = network.neighborhood(EdgeQuery(choice.min_weight, 1 if top == 0 else top, asked), among=True)
    complete_from = (edges.weight.min() if len(edges) else 1) if choice.min_weight is None else choice.min_weight
    if top == 0:
        edges = edges[edges[_ENDS].isin(asked).all(axis=1)]
    hidden = index.require(choice.hide) if choice.hide else np.empty(0, int)
    asked = asked[~np.isin(asked, hidden)]
    if not len(asked):
        raise InputError("No gene is left to show. Add one.")
    edges = edges[~np.isin(edges[_ENDS], hidden).any(axis=1)]
    if len(edges) > _MOST_PARTNERS:
        edges = nearest(edges, asked, _MOST_PARTNERS)
    if len(edges) > MOST_EDGES:
        # Each gene keeps its best edge to a given gene, so that no partner drops out of the picture.
        first = _best_to_asked(edges, asked)
        strong = edges.weight > edges.weight.iloc[MOST_EDGES - first.sum()]
        log.info("Of %s edges the picture holds the strongest.", f"{len(edges):,}")
        complete_from = edges.weight[strong].min() if strong.any() else np.nextafter(edges.weight.max(), 2)
        edges = edges[strong | first]
    return View(asked, edges.reset_index(drop=True), top, float(complete_from))


def _best_to_asked(edges: pd.DataFrame, asked: Array) -> pd.Series[bool]:
    """Mark each gene's best edge to one of the `asked` genes."""
    own = edges[np.isin(edges[_ENDS], asked).any(axis=1)]
    return _among_the_best(own, 1).reindex(edges.index, fill_value=False)


def _placing_edges(view: View) -> pd.DataFrame:
    """Keep each gene's best few edges. With all edges of a dense view, every gene would be as near as any other."""
    return view.edges[_among_the_best(view.edges, _EDGES_THAT_PLACE) | _best_to_asked(view.edges, view.asked)]


def exported(network: OpenNetwork, view: View) -> Export:
    """Return a view's genes and edges as the writers of `export` take them."""
    keys = view.keys
    genes = network.con.execute(
        "SELECT gene_id, coalesce(description, '') AS description FROM gene "
        "WHERE gene_key IN (SELECT unnest(?)) ORDER BY gene_key",
        [keys.tolist()],
    ).df()
    genes.insert(0, "name", distinct_symbols(network.con, keys))
    return Export(network, genes, view.edges.assign(**{end: np.searchsorted(keys, view.edges[end]) for end in _ENDS}))


def drawing(network: OpenNetwork, view: View) -> dict[str, Any]:
    """Return what the front end needs to draw a view. Places are in units of the font size."""
    keys, tables = view.keys, exported(network, view)
    labels, asked = tables.genes.name.to_numpy(), np.isin(keys, view.asked)
    scale = np.where(asked & (asked.mean() <= 0.5), ASKED_SCALE, 1)
    places = place(_placing_edges(view), keys, labels, scale) * _ROOM if len(keys) > 1 else np.zeros((1, 2))
    return {
        "directed": network.directed,
        "top": view.top,
        "complete_from": view.complete_from,
        "asked": labels[np.searchsorted(keys, view.asked)],
        "genes": tables.genes.assign(scale=scale, x=places[:, 0].round(2), y=places[:, 1].round(2)),
        "edges": tables.frame(),
    }


def gene_names(network: OpenNetwork, keys: Array) -> dict[str, list[str]]:
    """List every name and identifier of some genes, by symbol."""
    rows = network.con.execute(
        "SELECT list(name ORDER BY rank, name) FROM gene_name "
        "WHERE gene_key IN (SELECT unnest(?)) GROUP BY gene_key ORDER BY gene_key",
        [keys.tolist()],
    ).fetchall()
    return {symbol: names for symbol, (names,) in zip(distinct_symbols(network.con, keys), rows, strict=True)}
