"""`analyze`: from one expression dataset to its own network."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from yeti_db.errors import InputError, StaleError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.expression import read_expression, store_study
from yeti_db.ingest.provenance import provenance
from yeti_db.methods.cooccurrence import membership
from yeti_db.methods.grouping import group_processes
from yeti_db.methods.selection import Selection
from yeti_db.methods.standard import overlap_pvalues
from yeti_db.networks.names import Network, check_name, claim_name, find_network, replaced_id
from yeti_db.networks.scoring import load_scorer, network_genes
from yeti_db.networks.selection import select
from yeti_db.networks.stored import Keep, add_network, save_edges, sweep_network
from yeti_db.storage.database import Connection, Database
from yeti_db.storage.tables import arrays, insert
from yeti_db.training.builds import fresh_build_key

PATIENCE = 600.0
"""Seconds that a finished computation waits for other clients to let go of the file."""


def _save_selection(con: Connection, network_id: int, selection: Selection) -> None:
    identifiers, names, genes = arrays(con, "SELECT identifier, name, genes FROM context ORDER BY context_id")
    chosen = selection.selected
    contexts, members = arrays(con, "SELECT context_id - 1, gene_key FROM context_gene ORDER BY ALL")
    sets = membership(contexts, np.unique(members, return_inverse=True)[1])[chosen]
    overlaps, pvalues = overlap_pvalues(sets), np.ones((len(chosen), len(chosen)))
    pvalues[overlaps.row, overlaps.col] = overlaps.data
    sources = {
        "process_group": names[chosen][group_processes(pvalues, (selection.coefficients * selection.scales)[chosen])],
        "members": [members[contexts == j] for j in chosen],
        "context": identifiers[chosen],
        "name": names[chosen],
        "genes": genes[chosen],
        "coefficient": selection.coefficients[chosen],
        "standardized": (selection.coefficients * selection.scales)[chosen],
        "entered_at": [np.flatnonzero(selection.columns[: selection.step] == j)[-1] + 1 for j in chosen],
    }
    insert(con, "network_source", sources, network_id=network_id)
    path = [[(identifiers[j], row[j]) for j in np.flatnonzero(row)] for row in selection.path]
    steps = {
        "step": np.arange(1, len(path) + 1),
        "context": identifiers[selection.columns],
        "entered": selection.entered,
        "penalty": selection.penalties,
        "statistic": pa.array(selection.statistics, from_pandas=True),
        "pvalue": pa.array(selection.pvalues, from_pandas=True),
        "r_squared": selection.explained,
        "coefficients": pa.array(path, pa.map_(pa.string(), pa.float64())),
    }
    insert(con, "lasso_step", steps, network_id=network_id)


def _same_build(con: Connection, method: str, build_key: str) -> None:
    if fresh_build_key(con, method) != build_key:
        raise StaleError("The warehouse was rebuilt while this ran, so nothing was saved. Run it again.")


def analyze(db: Database, entry: ExpressionEntry, name: str, method: str, keep: Keep | None) -> None:
    """The file is closed during the sweep, and written in one short transaction. No `keep` stores no edges."""
    check_name(name)
    with db.reading() as con:
        build_key = fresh_build_key(con, method)
        replaced_id(con, name, "yeti")
        genes = GeneIndex(con)
        source = provenance(entry, genes)
        data = read_expression(source.entry, genes, admit=False)
        data.report.tell(name)
        selection, pairs = select(con, data.keys, data.values)
        network = Network(name, "yeti", method, (selection.selected + 1).tolist())
        keys = network_genes(con)
        scorer = load_scorer(con, network, keys) if keep else None
    summary = {
        "genes": len(data.keys),
        "samples": data.values.shape[1],
        "known_pairs": pairs,
        "sources": len(selection.selected),
        "negative": int((selection.coefficients < 0).sum()),
        "r_squared": selection.r_squared,
        "branch": selection.branch,
        "step": selection.step,
        "rank": selection.rank,
    }
    edges = sweep_network(scorer, keys, keep) if scorer and keep else None
    with db.writing(patience=PATIENCE) as con:
        _same_build(con, method, build_key)
        network_id = claim_name(con, name, "yeti")
        source.record(con, network_id, "analysis", name, data.report, feeds=None)
        store_study(con, network_id, data.study)
        add_network(con, network, network_id, summary)
        _save_selection(con, network_id, selection)
        if edges and keep:
            save_edges(con, replace(network, network_id=network_id), edges, keep)


def store(db: Database, name: str, method: str | None, keep: Keep) -> str:
    """Sweep a network that exists by name, and keep its edges in place of those that it had."""
    with db.reading() as con:
        network, keys = find_network(con, name, method), network_genes(con)
        if network.directed:
            raise InputError(f"{name} is a knockdown network; all its edges are stored already.")
        scorer = load_scorer(con, network, keys)
        build_key = fresh_build_key(con, network.method)
    edges = sweep_network(scorer, keys, keep)
    with db.writing(patience=PATIENCE) as con:
        _same_build(con, network.method, build_key)
        if (current := find_network(con, name, method)).context_ids != network.context_ids:
            raise StaleError(f"{name} was analyzed again while this ran, so nothing was saved.")
        save_edges(con, current, edges, keep)
    return network.name
