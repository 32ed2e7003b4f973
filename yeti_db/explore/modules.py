"""`modules`: Leiden communities of a network or a gene list, with the processes that they are rich in."""

import numpy as np
import pandas as pd
from scipy import stats

from yeti_db.arrays import Array
from yeti_db.arrays.communities import adjacency, communities
from yeti_db.errors import InputError
from yeti_db.genes.index import symbols
from yeti_db.networks.base import OpenNetwork
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import run, visible_as_table

TABLES = ("modules", "genes", "enrichment")
FDR = 0.05


def _enrichment(con: Connection, members: pd.DataFrame, universe: Array) -> pd.DataFrame:
    """One-sided hypergeometric tests. Benjamini-Hochberg counts every module with every term, overlapping or not."""
    with (
        visible_as_table(con, "member", {"module": members.module, "gene_key": members.gene_key}),
        visible_as_table(con, "universe", {"gene_key": universe}),
    ):
        found = run(con, "module_overlaps", members="member", universe="universe").df()
    found["pvalue"] = stats.hypergeom.sf(found.overlap - 1, found.annotated, found.term_genes, found.module_genes)
    tests = members.module.nunique() * found.terms.max()
    found["fdr"] = np.minimum(stats.false_discovery_control(found.pvalue) * tests / len(found), 1) if len(found) else 1
    found = found[found.fdr < FDR].sort_values(["module", "pvalue", "term"], ignore_index=True)
    return found[["module", "term", "name", "overlap", "term_genes", "pvalue", "fdr"]]


def find_modules(
    network: OpenNetwork, keys: Array | None, top: int | None, resolution: float | None
) -> dict[str, pd.DataFrame]:
    """On each gene's `top` edges. Modules are numbered from the largest; their genes are listed best linked first."""
    if not ((top is None or top >= 1) and (resolution is None or 0 < resolution <= 1000)):
        raise InputError("Give a --top of 1 or more, and a resolution above 0 and up to 1,000.")
    con, edges = network.con, network.module_edges(keys, top)
    if not len(edges):
        raise InputError("No edges join these genes, so they have no modules. Give more genes.")
    genes = np.union1d(edges.gene_a, edges.gene_b)
    if keys is not None and len(alone := np.setdiff1d(keys, genes)):
        log.info("%d genes have no edge to the others, and are in no module.", len(alone))
    ends = np.searchsorted(genes, edges[["gene_a", "gene_b"]].to_numpy())
    graph = adjacency(ends, edges.weight.to_numpy(), len(genes))
    module = communities(graph, resolution or max(1, len(genes) ** 0.5 / 15)) + 1
    members = pd.DataFrame({"module": module, "gene": symbols(con)[genes], "strength": graph.sum(axis=1)})
    members = members.assign(gene_key=genes).sort_values(["module", "strength"], ascending=[True, False])
    enrichment = _enrichment(con, members, network.genes())
    modules = members.groupby("module").gene.agg(genes="size", best_linked=lambda some: ", ".join(some[:6]))
    best = enrichment.drop_duplicates("module")[["module", "term", "name", "overlap", "fdr"]]
    return {
        "modules": modules.reset_index().merge(
            best.astype({"module": int, "overlap": "Int64", "fdr": float}), how="left"
        ),
        "genes": members.drop(columns="gene_key").reset_index(drop=True),
        "enrichment": enrichment,
    }
