"""Exact weights on demand: a network's tables and evidence, loaded into the compiled kernel."""

import numpy as np

from yeti_db.compendium.datasets import load_evidence, renumber
from yeti_db.methods.arrays import Array
from yeti_db.methods.kernel import Scorer
from yeti_db.networks.names import Network
from yeti_db.parallel import ordered_map, spans
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays

_TILE = 512


def network_genes(con: Connection) -> Array:
    """The keys of the genes that networks span, ascending."""
    return arrays(con, "SELECT gene_key FROM network_gene ORDER BY ALL")[0]


def load_scorer(con: Connection, network: Network, keys: Array) -> Scorer:
    """For the genes with the ascending `keys`, which it numbers from 0. It needs no connection afterwards."""
    network.require_fresh()
    ids, bins = arrays(con, "SELECT dataset_id, bins FROM dataset ORDER BY name")
    chosen = "method = ? AND context_id IN (SELECT unnest(?))"
    (values,) = arrays(
        con,
        f"SELECT log_ratio FROM log_ratio JOIN dataset USING (dataset_id) WHERE {chosen} ORDER BY name, state, "
        "context_id",
        network.method,
        network.context_ids,
    )
    (prior,) = arrays(
        con, f"SELECT log_odds FROM prior WHERE {chosen} ORDER BY context_id", network.method, network.context_ids
    )
    tables = np.split(values.reshape(-1, len(prior)), np.cumsum(bins + 1)[:-1])
    return Scorer(load_evidence(con, ids.tolist(), keys), tables, prior, mean=network.kind == "generic")


def pair_weights(con: Connection, network: Network, a: Array, b: Array) -> Array:
    """The weight of each pair of gene keys."""
    keys, i, j = renumber(a, b)
    order = np.argsort(i, kind="stable")  # the kernels reuse what they loaded for the first gene
    weights = np.empty(len(a))
    weights[order] = load_scorer(con, network, keys).pairs(i[order], j[order])
    return weights


def weight_rows(scorer: Scorer, rows: Array, genes: int) -> Array:
    """The weights of some genes with all `genes`, with -1 for a gene with itself."""
    weights = np.hstack(list(ordered_map(lambda c: scorer.tile(rows, c), spans(genes, _TILE * 256 // len(rows)))))
    weights[np.arange(len(rows)), rows] = -1
    return weights


def edges_of(
    con: Connection, network: Network, keys: Array, partners: Array, min_weight: float, top: int
) -> dict[str, Array]:
    """For each of `keys`, its `top` edges from `min_weight` up to the ascending `partners`, which include it."""
    scorer = load_scorer(con, network, partners)
    found = []
    for some in spans(len(keys), 256):
        weights = weight_rows(scorer, np.searchsorted(partners, keys[some]), len(partners))
        for key, row in zip(keys[some], weights, strict=True):
            (best,) = np.nonzero(row >= min_weight)
            best = best[np.argsort(-row[best], kind="stable")[:top]]
            found.append((np.full(len(best), key), partners[best], row[best]))
    return dict(zip(("gene_a", "gene_b", "weight"), map(np.concatenate, zip(*found, strict=True)), strict=True))
