"""Exact weights on demand: a network's tables and evidence, loaded into the compiled kernel."""

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.binning import Evidence
from yeti_db.arrays.kernel import Scorer, listed_weights
from yeti_db.arrays.own import OwnEvidence
from yeti_db.compendium.datasets import DATASETS_AT_ONCE, load_evidence, renumber
from yeti_db.compendium.discretize import pair_states
from yeti_db.networks.names import Network
from yeti_db.parallel import ordered_map, spans
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, arrow, matrix

_TILE, _FEW_GENES = 512, 10


def load_tables(con: Connection, method: str, context_ids: list[int]) -> tuple[list[int], list[Array], Array]:
    """The datasets that a method uses, a states x contexts table for each, and the contexts' prior log-odds."""
    chosen = "method = ? AND context_id IN (SELECT unnest(?))"
    ids, values = arrays(
        con,
        f"SELECT dataset_id, log_ratio FROM log_ratio JOIN dataset USING (dataset_id) WHERE {chosen} "
        "ORDER BY name, dataset_id, state, context_id",
        method,
        context_ids,
    )
    (prior,) = arrays(con, f"SELECT log_odds FROM prior WHERE {chosen} ORDER BY context_id", method, context_ids)
    starts = np.flatnonzero(np.diff(ids, prepend=-1))
    return ids[starts].tolist(), np.split(values.reshape(-1, len(prior)), starts[1:] // len(prior)), prior


def _stored_own(con: Connection, network_id: int | None) -> list[OwnEvidence]:
    found = []
    for name, edges, log_ratios in con.execute(
        "SELECT name, edges, log_ratios FROM own_evidence WHERE network_id = ?", [network_id]
    ).fetchall():
        rows = arrow(
            con, "SELECT gene_key, profile FROM own_profile WHERE network_id = ? AND name = ?", network_id, name
        )
        keys, profiles = rows["gene_key"].to_numpy(), matrix(rows["profile"])
        found.append(OwnEvidence(name, keys, profiles, np.array(edges), np.array(log_ratios)))
    return found


def own_tables(own: list[OwnEvidence], contexts: int) -> list[Array]:
    return [np.tile(one.log_ratios[:, None], contexts) for one in own]


def _parts(
    con: Connection, network: Network, own: list[OwnEvidence] | None = None
) -> tuple[list[int], list[OwnEvidence], list[Array], Array]:
    """The compendium's datasets, the network's own, a table for each of both, and the priors."""
    network.require_fresh()
    ids, tables, prior = load_tables(con, network.method, network.context_ids)
    own = sorted(_stored_own(con, network.network_id) if own is None else own, key=lambda one: one.name)
    return ids, own, tables + own_tables(own, len(prior)), prior


def load_model(
    con: Connection, network: Network, keys: Array, own: list[OwnEvidence] | None = None
) -> tuple[list[str], list[Evidence], list[Array], Array]:
    """Each dataset's name, evidence and table, and the priors. The ascending `keys` are numbered from 0."""
    ids, own, tables, prior = _parts(con, network, own)
    named = dict(con.execute("SELECT dataset_id, name FROM dataset").fetchall())
    names = [named[d] for d in ids] + [one.name for one in own]
    return names, [*load_evidence(con, ids, keys), *(one.binned(keys) for one in own)], tables, prior


def load_scorer(con: Connection, network: Network, keys: Array, own: list[OwnEvidence] | None = None) -> Scorer:
    """It needs no connection afterwards."""
    return Scorer(*load_model(con, network, keys, own)[1:], mean=network.kind == "generic")


def pair_weights(con: Connection, network: Network, a: Array, b: Array) -> Array:
    """The weight of each pair of gene keys."""
    keys, i, j = renumber(a, b)
    order = np.argsort(i, kind="stable")  # the kernels reuse what they loaded for the first gene
    weights = np.empty(len(a))
    weights[order] = load_scorer(con, network, keys).pairs(i[order], j[order])
    return weights


def weight_rows(scorer: Scorer, rows: Array, genes: int, first: int = 0) -> Array:
    """The weights of some genes with all `genes`, with -1 for a gene with itself and for genes before `first`."""
    tiles = ordered_map(lambda columns: scorer.tile(rows, columns), spans(genes, _TILE * 256 // len(rows), first))
    weights = np.hstack([np.full((len(rows), first), -1.0), *tiles])
    weights[np.arange(len(rows)), rows] = -1
    return weights


def _few_rows(con: Connection, network: Network, rows: Array, keys: Array) -> Array:
    """As `weight_rows`, a few datasets at a time, so that the compendium is never in memory as a whole."""
    ids, own, tables, prior = _parts(con, network)
    a, b = np.repeat(rows, len(keys)), np.tile(np.arange(len(keys)), len(rows))
    states: dict[int, Array] = {}
    for some in (sorted(ids)[span] for span in spans(len(ids), DATASETS_AT_ONCE)):
        states |= zip(some, pair_states(load_evidence(con, some, keys), a, b), strict=True)
    found = [states[d] for d in ids] + pair_states([one.binned(keys) for one in own], a, b)
    weights = listed_weights(found, tables, prior, mean=network.kind == "generic")
    return np.where(a == b, -1, weights).reshape(len(rows), -1)


def edges_of(
    con: Connection, network: Network, keys: Array, partners: Array, min_weight: float, top: int
) -> dict[str, Array]:
    """For each of `keys`, its `top` edges from `min_weight` up to the ascending `partners`, which include it."""
    scorer = load_scorer(con, network, partners) if len(keys) > _FEW_GENES else None
    found = []
    for some in spans(len(keys), 256):
        rows = np.searchsorted(partners, keys[some])
        weights = weight_rows(scorer, rows, len(partners)) if scorer else _few_rows(con, network, rows, partners)
        for key, row in zip(keys[some], weights, strict=True):
            (best,) = np.nonzero(row >= min_weight)
            best = best[np.argsort(-row[best], kind="stable")[:top]]
            found.append((np.full(len(best), key), partners[best], row[best]))
    return dict(zip(("gene_a", "gene_b", "weight"), map(np.concatenate, zip(*found, strict=True)), strict=True))
