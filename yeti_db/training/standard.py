"""The contexts and the gold standard."""

import numpy as np

from yeti_db.arrays.cooccurrence import membership
from yeti_db.arrays.standard import labelled_pairs
from yeti_db.errors import InputError
from yeti_db.storage.database import Connection
from yeti_db.storage.ownership import empty_tables
from yeti_db.storage.states import drop_parts
from yeti_db.storage.tables import arrays, column, digest, insert, run, scalar

MAX_CONTEXTS, MAX_PAIRS = 2_000, 100_000_000


def inputs_key(con: Connection, *feeds: str) -> str:
    """Return a fingerprint of the loads that feed the given parts of a build: `standard`, `evidence` or both."""
    query = "SELECT kind, name, fingerprint FROM input WHERE feeds IN (SELECT unnest(?)) ORDER BY ALL"
    return digest(con.execute(query, [feeds]).fetchall())


def _choose_contexts(con: Connection) -> None:
    run(con, "contexts", "CREATE OR REPLACE TEMP TABLE chosen_set AS")
    count = scalar(con, "SELECT count(*) FROM chosen_set")
    if not count:
        raise InputError(
            "No contexts are loaded. Run `yeti-db ingest ontology`, or `yeti-db ingest gene-sets --role context`."
        )
    if count > MAX_CONTEXTS:
        raise InputError(f"{count:,} contexts are loaded; the limit is {MAX_CONTEXTS:,}. Load a shorter list.")
    for key in ("name", "identifier"):
        if twice := column(con, f"SELECT {key} FROM chosen_set GROUP BY ALL HAVING count(*) > 1 ORDER BY ALL"):
            raise InputError(f"Two contexts are both called {twice[0]!r}. Rename one, or remove its collection.")
    con.execute(
        "INSERT INTO context_gene SELECT context_id, gene_key "
        "FROM chosen_set JOIN gene_set_member USING (input_id, set_id) ORDER BY ALL;"
        "INSERT INTO context SELECT context_id, identifier, name, count(*) "
        "FROM chosen_set JOIN context_gene USING (context_id) GROUP BY ALL ORDER BY ALL"
    )


def _derive_pairs(con: Connection) -> None:
    contexts, members = arrays(con, "SELECT context_id - 1, gene_key FROM context_gene")
    keys = np.unique(members)
    sets, related = arrays(
        con,
        "SELECT dense_rank() OVER (ORDER BY input_id, set_id) - 1, gene_key "
        "FROM gene_set JOIN gene_set_member USING (input_id, set_id) "
        "WHERE role IN ('context', 'curated', 'pathway', "
        "'negative') AND gene_key IN (SELECT gene_key FROM context_gene)",
    )
    blocks, total = [], 0
    for block in labelled_pairs(
        membership(contexts, np.searchsorted(keys, members)), membership(sets, np.searchsorted(keys, related))
    ):
        total += len(block[0])
        if total > MAX_PAIRS:
            raise InputError(f"The contexts give over {MAX_PAIRS:,} training pairs. Use contexts with fewer genes.")
        blocks.append((keys[block[0]], keys[block[1]], block[2]))
    a, b, label = (np.concatenate(part) for part in zip(*blocks, strict=True))
    order = np.argsort(label, kind="stable")  # so that a filter on the label skips whole row groups
    insert(con, "stored_pair", {"gene_a": a[order], "gene_b": b[order], "label": label[order]}, part=0)


def make_standard(con: Connection) -> None:
    """Replace the contexts and the gold standard, and drop all that was counted on them."""
    drop_parts(con, 0)
    empty_tables(con, "standard")
    _choose_contexts(con)
    if scalar(con, "SELECT count(*) FROM custom_pair"):
        con.execute("INSERT INTO stored_pair SELECT 0, gene_a, gene_b, label FROM custom_pair ORDER BY 4, 2, 3")
    else:
        _derive_pairs(con)
    if scalar(con, "SELECT count(DISTINCT label) FROM stored_pair") < 2:
        raise InputError(
            "The gold standard needs both related and unrelated pairs. "
            "Load several contexts that do not all overlap, or your own pairs with `yeti-db ingest standard`."
        )
