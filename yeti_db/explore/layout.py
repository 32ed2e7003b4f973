"""Where to draw genes, and the igraph graphs behind that and the modules."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import igraph
import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.progress import log

MAX_GENES, MAX_EDGES = 600, 10_000
LETTER, LINE = 0.68, 1.75
"""The width of a capital and the height of a label, in units of the font size."""


@contextmanager
def seeded_graph(edges: pd.DataFrame, genes: Array, seed: int = 1) -> Iterator[igraph.Graph]:
    """The graph on the ascending gene keys `genes`. igraph's random choices repeat while it is in use."""
    igraph.set_random_number_generator(random.Random(seed))
    try:
        ends = np.searchsorted(genes, edges[["gene_a", "gene_b"]].to_numpy())
        yield igraph.Graph(len(genes), ends.tolist(), edge_attrs={"weight": edges.weight.tolist()})
    finally:
        igraph.set_random_number_generator(random)


def nearest(edges: pd.DataFrame, asked: Array, most: int) -> pd.DataFrame:
    """Of edges by falling weight, those between the `asked` genes and `most` neighbors, which they choose in turn."""
    ends = pd.DataFrame(np.stack([edges.gene_a, edges.gene_b, edges.gene_b, edges.gene_a], axis=1).reshape(-1, 2))
    ends = ends[ends[0].isin(asked) & ~ends[1].isin(asked)]
    neighbors = pd.unique(ends[1].to_numpy()[np.argsort(ends.groupby(0).cumcount().to_numpy(), kind="stable")])
    if len(neighbors) > most:
        log.info("Of %s neighbors the picture shows the closest %d.", f"{len(neighbors):,}", most)
    kept = np.append(asked, neighbors[:most])
    return edges[edges.gene_a.isin(kept) & edges.gene_b.isin(kept)]


def _push_apart(places: Array, sizes: Array) -> Array:
    """Until no two boxes overlap. Each pair gives way in the direction that needs less."""
    needed = (sizes[:, None] + sizes) / 2
    for _ in range(400):
        gaps = places[:, None] - places
        overlap = needed - np.abs(gaps)
        i, j = np.nonzero(np.triu((overlap > 0).all(axis=2), 1))
        if not len(i):
            break
        axis = overlap[i, j].argmin(axis=1)
        step = np.where(gaps[i, j, axis] < 0, -1, 1) * (overlap[i, j, axis] / 2 + 0.05)
        np.add.at(places, (i, axis), step)
        np.add.at(places, (j, axis), -step)
        places *= 1.001
    return places


def place(edges: pd.DataFrame, genes: Array, labels: Array, scale: Array) -> Array:
    """Genes x 2, in units of the font size, for labels in that font times `scale`."""
    if len(genes) > MAX_GENES or len(edges) > MAX_EDGES:
        raise InputError(
            f"{len(genes):,} genes and {len(edges):,} edges are too many to draw; the limits are {MAX_GENES} and "
            f"{MAX_EDGES:,}. Raise --min-weight or give --top, or `yeti-db export` them for Cytoscape."
        )
    with seeded_graph(edges, genes) as graph:
        joined = graph.copy()  # parts that no edge joins would drift apart without bound
        hubs = [max(part, key=graph.degree) for part in graph.connected_components()]
        joined.add_edges([(hubs[0], hub) for hub in hubs[1:]])
        lengths = np.append(1.6 - edges.weight.to_numpy(), np.full(len(hubs) - 1, 1.8))
        places = np.array(joined.layout_kamada_kawai(weights=lengths.tolist()).coords)
    places -= places.mean(axis=0)
    if len(genes) > 2:
        places = places @ np.linalg.svd(places, full_matrices=False)[2].T  # the long way lies across
    sizes = (
        np.column_stack([[LETTER * len(label) + 1.3 for label in labels], np.full(len(genes), LINE)]) * scale[:, None]
    )
    side = np.sqrt(max(4.5 * sizes.prod(axis=1).sum(), 400))
    places *= np.array([1.25, 0.8]) * side / np.ptp(places, axis=0).clip(np.ptp(places) / 2 + 1e-9)
    return _push_apart(places, sizes + 0.25)
