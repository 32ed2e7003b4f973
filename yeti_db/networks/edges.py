"""The part of a network that leaves the warehouse, for Neo4j, files and reports."""

from dataclasses import dataclass

import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.networks.names import Network
from yeti_db.networks.neighbors import UNLIMITED, check_cuts, edges_per_gene, genes_of, neighborhood, stored_edges
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import run, visible_as_table

MAX_EDGES = 20_000_000


@dataclass
class Part:
    """Edges between gene keys: all from `complete_from` up, and the best `per_gene` of each gene from `floor` up."""

    edges: pd.DataFrame
    complete_from: float | None
    per_gene: int
    floor: float


def _swept(con: Connection, network: Network, min_weight: float | None, top: int | None) -> tuple[str, float, int]:
    from yeti_db.networks.scoring import load_scorer
    from yeti_db.networks.stored import EdgeLimits, sweep_network

    keys = genes_of(con, network)
    keep = (
        EdgeLimits(1, top, 1) if top else EdgeLimits() if min_weight is None else EdgeLimits(min_weight, 1, MAX_EDGES)
    )
    found = sweep_network(load_scorer(con, network, keys), keys, keep)
    if not top and min_weight is not None and found.complete_from > min_weight:
        raise InputError(f"That is over {MAX_EDGES:,} edges. Give a least weight of {found.complete_from + 5e-4:.3f}.")
    with visible_as_table(con, "swept", {"gene_a": found.a, "gene_b": found.b, "weight": found.weight}) as name:
        run(con, "mark_known", "CREATE OR REPLACE TEMP TABLE stored AS", edges=name)
    return "stored", found.complete_from, keep.per_gene


def select_edges(
    con: Connection, network: Network, min_weight: float | None, top: int | None, keys: Array | None = None
) -> Part:
    """Edges from `min_weight` up, at most `top` for each gene, and if `keys` are given only around those.

    With no bound: what is stored, or for a knockdown network the edges from 0.5 up.
    """
    check_cuts(min_weight, top)
    if network.directed and min_weight is None and top is None:
        min_weight = 0.5
    floor = min_weight or 0.0
    if keys is not None:
        edges = neighborhood(con, network, keys, min_weight, top, among=True)
        return Part(edges, None if top else min_weight, edges_per_gene(min_weight, top), floor)
    whole = min_weight is None and top is None
    held = network.holds(1 if whole else floor) or (top or UNLIMITED) <= network.per_gene
    if held:
        network.warn_if_stale()
        table, complete_from, per_gene = stored_edges(con, network), network.complete_from, network.per_gene
    else:
        table, complete_from, per_gene = _swept(con, network, min_weight, top)
    if top:
        edges = run(con, "edges_around", edges=table, genes=None, min_weight=min_weight, top=top, among=False).df()
        return Part(edges, None, top, floor)
    edges = con.execute(f"FROM {table} WHERE weight >= ? ORDER BY weight DESC, gene_a, gene_b", [floor]).df()
    return Part(edges, complete_from, per_gene, 0) if whole else Part(edges, floor, UNLIMITED, floor)
