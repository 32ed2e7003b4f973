"""Edges around genes. What a network does not store is computed, never cut short."""

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import symbols
from yeti_db.networks.names import Network, network_genes
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, run, visible_as_table

DEFAULT_TOP, UNLIMITED = 20, 2**31
MAX_EDGES = 50_000_000


def check_cuts(min_weight: float | None, top: int | None) -> None:
    if not (0 <= (min_weight or 0) <= 1 and (top is None or top >= 1)):
        raise InputError("The least weight must be from 0 to 1, and the number of top edges 1 or more.")


def edges_per_gene(min_weight: float | None, top: int | None) -> int:
    return min(top or (DEFAULT_TOP if min_weight is None else UNLIMITED), UNLIMITED)


def genes_of(con: Connection, network: Network) -> Array:
    """The keys of the genes that a network spans, ascending."""
    if not network.directed:
        return network_genes(con)
    ends = "SELECT DISTINCT unnest([regulator, target]) FROM regulation_edge WHERE network_id = ? ORDER BY 1"
    return arrays(con, ends, network.network_id)[0]


def covered_genes(con: Connection, keys: Array, everyone: Array) -> Array:
    """Those of `keys` that a network spans, once each. The user hears of the others."""
    keys = pd.unique(keys)
    if len(absent := keys[~np.isin(keys, everyone)]):
        message = f"No dataset covers {', '.join(symbols(con)[absent])}, so there are no edges to show."
        if len(absent) == len(keys):
            raise InputError(message)
        log.warning(message)
    return np.asarray(keys[np.isin(keys, everyone)])


def stored_edges(con: Connection, network: Network) -> str:
    """The name of a temporary table of gene_a, gene_b, weight and known; for knockdowns also direction."""
    create = "CREATE OR REPLACE TEMP TABLE stored AS"
    if network.directed:
        run(con, "regulation_edges", create, network_id=network.network_id)
    else:
        con.execute(
            f"{create} SELECT * EXCLUDE network_id FROM network_edge WHERE network_id = ?", [network.network_id]
        )
    return "stored"


def _edges(
    con: Connection, network: Network, keys: Array, partners: Array, min_weight: float, top: int
) -> pd.DataFrame:
    """The `top` edges from `min_weight` up of each of `keys`, among the ascending `partners`."""
    if network.network_id:
        stored = run(
            con, "stored_edges_of", network_id=network.network_id, genes=keys.tolist(), min_weight=min_weight, top=top
        ).df()
        stored = stored[stored.gene_b.isin(partners)]
        strong = stored[stored.weight >= (2 if network.complete_from is None else network.complete_from)]
        if network.holds(min_weight) or top <= network.per_gene or len(strong) == top * len(keys):
            network.warn_if_stale()
            return stored
    if len(keys) * min(top, len(partners)) > MAX_EDGES:
        raise InputError(f"That could be over {MAX_EDGES:,} edges. Give fewer genes or --top, or use `yeti-db export`.")
    from yeti_db.networks.scoring import edges_of

    with visible_as_table(con, "found", edges_of(con, network, keys, partners, min_weight, top)) as name:
        return run(con, "mark_known", edges=name).df()


def neighborhood(
    con: Connection, network: Network, keys: Array, min_weight: float | None, top: int | None, *, among: bool
) -> pd.DataFrame:
    """Edges between gene keys, strongest first.

    `gene_a` is the gene asked for, the earlier one if both were; in a knockdown network it is the regulator.
    """
    check_cuts(min_weight, top)
    everyone = genes_of(con, network)
    keys = covered_genes(con, keys, everyone)
    top = edges_per_gene(min_weight, top)
    if network.directed:
        table, genes = stored_edges(con, network), keys.tolist()
        return run(con, "edges_around", edges=table, genes=genes, min_weight=min_weight, top=top, among=among).df()
    edges = _edges(con, network, keys, everyone, min_weight or 0.0, top)
    edges = edges.iloc[np.argsort(pd.Index(keys).get_indexer(pd.Index(edges.gene_a)), kind="stable")]
    others = np.setdiff1d(edges.gene_b, keys)
    if among and len(others) > 1:
        least = edges.weight.min() if min_weight is None else min_weight
        between = _edges(con, network, others, others, least, UNLIMITED)
        edges = pd.concat([edges, between[between.gene_a < between.gene_b]])
    pairs = pd.DataFrame(np.sort(edges[["gene_a", "gene_b"]].to_numpy(), axis=1))
    edges = edges[~pairs.duplicated().to_numpy()]
    return edges.sort_values(["weight", "gene_a", "gene_b"], ascending=[False, True, True], ignore_index=True)


def with_symbols(con: Connection, edges: pd.DataFrame) -> pd.DataFrame:
    names = symbols(con)
    return edges.assign(gene_a=names[edges.gene_a.to_numpy(int)], gene_b=names[edges.gene_b.to_numpy(int)])
