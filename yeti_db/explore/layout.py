"""Which genes a picture shows, and where."""

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.layout import path_lengths, push_apart, stress_layout
from yeti_db.errors import InputError
from yeti_db.progress import log

MAX_GENES, MAX_EDGES = 600, 10_000
LETTER, LINE = 0.68, 1.75
"""The width of a capital and the height of a label, in units of the font size."""


def nearest(edges: pd.DataFrame, asked: Array, most: int) -> pd.DataFrame:
    """Keep the edges among the `asked` genes and `most` neighbors, chosen in turn from edges by falling weight."""
    ends = pd.DataFrame(np.stack([edges.gene_a, edges.gene_b, edges.gene_b, edges.gene_a], axis=1).reshape(-1, 2))
    ends = ends[ends[0].isin(asked) & ~ends[1].isin(asked)]
    neighbors = pd.unique(ends[1].to_numpy()[np.argsort(ends.groupby(0).cumcount().to_numpy(), kind="stable")])
    if len(neighbors) > most:
        log.info("Of %s neighbors the picture shows the closest %d.", f"{len(neighbors):,}", most)
    kept = np.append(asked, neighbors[:most])
    return edges[edges.gene_a.isin(kept) & edges.gene_b.isin(kept)]


def place(edges: pd.DataFrame, genes: Array, labels: Array, scale: Array) -> Array:
    """Place the ascending gene keys `genes`, in units of the font size, for labels in that font times `scale`."""
    if len(genes) > MAX_GENES or len(edges) > MAX_EDGES:
        raise InputError(
            f"{len(genes):,} genes and {len(edges):,} edges are too many to draw; the limits are {MAX_GENES} and "
            f"{MAX_EDGES:,}. Raise --min-weight or give --top, or `yeti-db export` them for Cytoscape."
        )
    ends = np.searchsorted(genes, edges[["gene_a", "gene_b"]].to_numpy())
    places = stress_layout(path_lengths(ends, 1.6 - edges.weight.to_numpy(), len(genes), bridge=1.8))
    places -= places.mean(axis=0)
    if len(genes) > 2:
        places = places @ np.linalg.svd(places, full_matrices=False)[2].T  # the long way lies across
    sizes = (
        np.column_stack([[LETTER * len(label) + 1.3 for label in labels], np.full(len(genes), LINE)]) * scale[:, None]
    )
    side = np.sqrt(max(4.5 * sizes.prod(axis=1).sum(), 400))
    places *= np.array([1.25, 0.8]) * side / np.ptp(places, axis=0).clip(np.ptp(places) / 2 + 1e-9)
    return push_apart(places, sizes + 0.25)
