"""What the evidence alone says of each gene: its features, and how it usually behaves in expression data."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured, process_scores
from yeti_db.arrays.features import describe_genes
from yeti_db.arrays.likeness import GeneFeatures
from yeti_db.arrays.numbering import places
from yeti_db.compendium.datasets import context_members, stored_expression
from yeti_db.methods.learned.rows import gene_rows, network_keys
from yeti_db.parallel import ordered_map
from yeti_db.progress import track
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, arrow, column, insert, list_column, matrix, run, scalar
from yeti_db.training.standard import inputs_key

_USUAL_FROM = 100
"""The most datasets in which the usual scores of processes are measured."""


def _profiled_datasets(con: Connection, keys: Array) -> Iterator[Measured]:
    ids = column(con, "SELECT dataset_id FROM dataset WHERE storage = 'profiles' ORDER BY name")
    for dataset_id in track(ids, "Describing genes", len(ids)):
        rows = arrow(
            con,
            "SELECT gene_key, coalesce(level, 0.5) AS level, coalesce(variability, 1) AS variability, profile "
            "FROM profile WHERE dataset_id = ? ORDER BY gene_key",
            dataset_id,
        )
        own, level, variability = (rows[name].to_numpy() for name in rows.column_names[:3])
        yield Measured(np.searchsorted(keys, own), matrix(rows["profile"]), level, variability)


def _interactions(con: Connection, keys: Array) -> sparse.csr_array:
    a, b, support = (np.asarray(values) for values in run(con, "interaction_support").fetchnumpy().values())
    upper = sparse.csr_array((support, (places(keys, a), places(keys, b))), shape=(len(keys), len(keys)))
    return sparse.csr_array(upper + upper.T)


def _collections(con: Connection, keys: Array) -> Iterator[sparse.csr_array]:
    for dataset_id in column(con, "SELECT dataset_id FROM dataset WHERE storage = 'sets' ORDER BY name"):
        sets, members = arrays(con, "SELECT set_id, gene_key FROM gene_set_member WHERE input_id = ?", dataset_id)
        cells = np.ones(len(sets), np.float32), (places(keys, members), sets)
        yield sparse.csr_array(cells, shape=(len(keys), sets.max() + 1))


def _store_usual_scores(con: Connection) -> None:
    """Record what genes and processes do in any dataset, and so is not particular to a user's."""
    run(con, "usual_genes", "INSERT INTO usual_gene")
    query = "SELECT input_id FROM input WHERE kind = 'expression' ORDER BY fingerprint, name LIMIT ?"
    ids, contexts = column(con, query, _USUAL_FROM), context_members(con)
    found = ordered_map(lambda data: process_scores(data, contexts)[:, 0], (stored_expression(con, d) for d in ids))
    scores = np.array([np.zeros(len(contexts)), *track(found, "Scoring the compendium's processes", len(ids))])
    usual = np.nanmedian(scores, axis=0).clip(0)
    insert(con, "usual_process", {"context_id": np.arange(len(contexts)) + 1, "score": usual})


def store_descriptions(con: Connection, identity: str, tables: tuple[str, ...]) -> None:
    """Fill `tables` anew, unless this version of the method has done so for the same inputs."""
    key = f"{identity} {inputs_key(con, 'standard', 'evidence')}"
    if scalar(con, "SELECT inputs_key FROM description_version") == key:
        return
    for table in tables:
        con.execute(f"DELETE FROM {table}")
    keys = network_keys(con)
    features = describe_genes(_profiled_datasets(con, keys), _interactions(con, keys), list(_collections(con, keys)))
    insert(con, "gene_description", {"gene_key": keys, "overall": list_column(features.overall)})
    for kind, cells in (("partners", features.partners.tocoo()), ("sets", features.sets.tocoo())):
        items = keys[cells.col] if kind == "partners" else cells.col
        insert(con, "gene_neighborhood", {"gene_key": keys[cells.row], "item": items, "value": cells.data}, kind=kind)
    _store_usual_scores(con)
    con.execute("INSERT INTO description_version VALUES (?)", [key])


def load_neighborhoods(con: Connection, kind: str, keys: Array) -> sparse.csr_array:
    """Load the `partners` or the `sets` of the genes with the ascending `keys`, as rows of length 1 or 0."""
    own, items, values = arrays(
        con,
        "SELECT gene_key, item, value FROM gene_neighborhood WHERE kind = ? AND gene_key IN (SELECT unnest(?))",
        kind,
        keys.tolist(),
    )
    return sparse.csr_array((values, (places(keys, own), items)), shape=(len(keys), items.max(initial=0) + 1))


def load_features(con: Connection, keys: Array) -> GeneFeatures:
    """Load the features of the genes with the ascending `keys`, as `arrays.ridge.KernelRidge` takes them."""
    neighborhoods = (load_neighborhoods(con, kind, keys) for kind in ("partners", "sets"))
    return GeneFeatures(gene_rows(con, "SELECT gene_key, overall FROM gene_description", keys), *neighborhoods)
