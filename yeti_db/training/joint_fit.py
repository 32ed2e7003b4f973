"""Tables of log ratios that are fitted jointly, with each context shrunk toward the global table."""

import numpy as np
from scipy.special import logit

from yeti_db.arrays import Array
from yeti_db.arrays.activity import process_scores
from yeti_db.arrays.logistic import fit_tables
from yeti_db.compendium.datasets import context_members, stored_expression
from yeti_db.ingest.kinds.gene_sets import GeneSets, store_sets
from yeti_db.parallel import ordered_map
from yeti_db.progress import track
from yeti_db.storage.database import Connection
from yeti_db.storage.states import DERIVED, state_tables
from yeti_db.storage.tables import arrays, column, insert, insert_row, run, scalar, visible_as_table

_PARTNER_EDGES = [1e-9, 0.005, 0.02, 0.05, 0.15, 0.4, 1.0, 2.5]
_GLOBAL_PENALTY, _GLOBAL_ROUNDS = 30.0, 80
_CONTEXT_PENALTY, _CONTEXT_ROUNDS, _CONTEXT_SHARE = 100.0, 15, 0.01
_USUAL_FROM = 200  # datasets


def add_shared_partners(con: Connection) -> None:
    """Derive one more dataset from the interactions, if there are any."""
    if scalar(con, "SELECT count(*) FROM dataset WHERE dataset_id = ?", DERIVED):
        return
    sets, keys = (np.asarray(values) for values in run(con, "shared_partners").fetchnumpy().values())
    if len(keys):
        names = [""] * (sets[-1] + 1)
        store_sets(con, DERIVED, "evidence", GeneSets(names, names, sets, keys))
        genes = np.unique(keys)
        insert(con, "dataset_gene", {"gene_key": genes, "position": np.arange(len(genes))}, dataset_id=DERIVED)
        shape = {"genes": len(genes), "bins": len(_PARTNER_EDGES) + 1, "edges": _PARTNER_EDGES}
        insert_row(con, "dataset", dataset_id=DERIVED, name="(shared partners)", storage="sets", **shape)


def _at_most(rows: Array, most: int, seed: int) -> Array:
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False)) if 0 < most < len(rows) else rows


def _sample(con: Connection, ids: Array, most: int) -> tuple[Array, Array, Array, Array]:
    """Genes, label and pairs x datasets states of at most `most` pairs of each label."""
    tables = state_tables(con, 0, derived=True)
    pair, a, b, label = arrays(con, f"SELECT pair, gene_a, gene_b, label FROM {next(iter(tables))} ORDER BY pair")
    rows = np.sort(np.concatenate([_at_most(np.flatnonzero(label == value), most, value) for value in (0, 1)]))
    states = np.empty((len(rows), len(ids)), np.uint8)
    with visible_as_table(con, "sampled", {"pair": pair[rows]}):
        for table, datasets in track(tables.items(), "Reading training pairs", len(tables)):
            names = ", ".join(f"d{d}" for d in datasets)
            found, *values = arrays(con, f"SELECT pair, {names} FROM {table} SEMI JOIN sampled USING (pair)")
            states[:, [ids.tolist().index(d) for d in datasets]] = np.column_stack(values)[np.argsort(found)]
    return a[rows], b[rows], label[rows].astype(float), states


def fit_jointly(con: Connection, method: str, most: int) -> None:
    """Fill `prior` and `log_ratio`. Every context has the gold standard's prior odds, so that weights compare."""
    ids, bins = arrays(con, "SELECT dataset_id, bins FROM dataset ORDER BY name")
    a, b, labels, states = _sample(con, ids, most)
    prior = logit(scalar(con, "SELECT avg(label) FROM stored_pair WHERE part = 0"))
    overall, intercept = fit_tables(
        states, labels, np.zeros((len(ids), bins.max() + 1)), _GLOBAL_PENALTY, _GLOBAL_ROUNDS
    )
    fallback = overall, intercept - logit(labels.mean())
    related, genes = labels > 0, scalar(con, "SELECT count(*) FROM gene")

    def fit(members: Array) -> tuple[Array, float]:
        inside = np.zeros(genes, bool)
        inside[members] = True
        first, second = inside[a], inside[b]
        classes = np.flatnonzero(~related & (first | second)), np.flatnonzero(related & first & second)
        if not all(map(len, classes)):
            return fallback
        rows = np.concatenate([_at_most(some, int(np.ceil(most * _CONTEXT_SHARE)), 2) for some in classes])
        table, offset = fit_tables(states[rows], labels[rows], overall, _CONTEXT_PENALTY, _CONTEXT_ROUNDS)
        return table, offset - logit(labels[rows].mean())

    contexts = context_members(con)
    tables, offsets = zip(fallback, *track(ordered_map(fit, contexts), "Fitting contexts", len(contexts)), strict=True)
    dataset, state, context = np.nonzero(
        (np.arange(overall.shape[1]) <= bins[:, None])[..., None].repeat(len(tables), 2)
    )
    values = np.stack(tables)
    base = values[:, :, 0]  # moved into the prior, so that a missing pair adds nothing
    ratios = np.rint((values[context, dataset, state] - base[context, dataset]) * 2**32) / 2**32
    cells = {"dataset_id": ids[dataset], "state": state, "context_id": context, "log_ratio": ratios}
    insert(con, "log_ratio", cells, method=method)
    log_odds = prior + np.array(offsets) + base.sum(axis=1)
    insert(con, "prior", {"context_id": np.arange(len(tables)), "log_odds": log_odds}, method=method)


def measure_usual(con: Connection) -> None:
    """What genes and processes do in any dataset, and so is not particular to a user's."""
    run(con, "usual_genes", "INSERT INTO usual_gene")
    ids = column(
        con,
        "SELECT input_id FROM input WHERE kind = 'expression' ORDER BY fingerprint, name LIMIT ?",
        _USUAL_FROM,
    )
    contexts = context_members(con)
    found = ordered_map(lambda data: process_scores(data, contexts)[:, 0], (stored_expression(con, d) for d in ids))
    scores = np.array([np.zeros(len(contexts)), *track(found, "Scoring the compendium's processes", len(ids))])
    usual = np.nanmedian(scores, axis=0).clip(0)
    insert(con, "usual_process", {"context_id": np.arange(len(contexts)) + 1, "score": usual})
