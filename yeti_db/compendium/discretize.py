"""Binning the stored pairs of a part in the datasets that lack them."""

from collections.abc import Callable, Sequence

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.binning import Evidence
from yeti_db.arrays.numbering import renumber
from yeti_db.cluster import distributed_map
from yeti_db.compendium.datasets import load_evidence
from yeti_db.parallel import spans
from yeti_db.progress import track
from yeti_db.storage.database import Connection
from yeti_db.storage.states import refresh_view, state_tables
from yeti_db.storage.tables import ROW_GROUP, arrow, column, insert, visible_as_table

_COLUMNS = 48
_ROWS = 16 * ROW_GROUP


def _dataset_states(pairs: tuple[Array, Array], dataset: Evidence) -> Array:
    states = np.zeros(len(pairs[0]), np.uint8)
    for rows in spans(len(states), 1 << 16):
        dataset.add_pairs(pairs[0][rows], pairs[1][rows], 1, states[rows])
    return states


def pair_states(evidence: Sequence[Evidence], a: Array, b: Array) -> list[Array]:
    """Return each dataset's states of the pairs."""
    return list(distributed_map(_dataset_states, (a, b), evidence))


def unbinned_datasets(con: Connection, part: int) -> list[int]:
    """List the datasets in which the stored pairs of a part have no bins yet."""
    binned = "FROM state_column WHERE part = ?"
    return column(con, f"SELECT dataset_id FROM dataset ANTI JOIN ({binned}) USING (dataset_id) ORDER BY name", part)


def discretize(
    con: Connection, part: int, commit: Callable[[], None] = lambda: None, *, temporary: bool = False
) -> None:
    """Bin the stored pairs of a part in the datasets that lack them, calling `commit` after each whole table."""
    if not (missing := unbinned_datasets(con, part)):
        return
    pairs = arrow(con, "SELECT gene_a, gene_b, label FROM stored_pair WHERE part = ?", part)
    keys, a, b = renumber(pairs["gene_a"].to_numpy(), pairs["gene_b"].to_numpy())
    number = max((int(name.rpartition("_")[2]) for name in state_tables(con, part)), default=0)
    batches = [missing[some] for some in spans(len(missing), _COLUMNS)]
    chunks = spans(len(a), _ROWS) or [slice(0, 0)]
    jobs = [(batch, rows) for batch in batches for rows in chunks]
    for batch, rows in track(jobs, "Binning gene pairs", len(jobs)):
        if rows.start == 0:
            number += 1
            table, evidence = f"states_{part}_{number}", load_evidence(con, batch, keys)
            insert(con, "state_column", {"dataset_id": batch}, part=part, table_name=table)
        columns = {"pair": np.arange(rows.start, rows.stop, dtype=np.int32)}
        columns |= {name: pairs[name][rows] for name in pairs.column_names}
        columns |= dict(zip((f"d{d}" for d in batch), pair_states(evidence, a[rows], b[rows]), strict=True))
        with visible_as_table(con, "incoming", columns):
            start = f"INSERT INTO {table}" if rows.start else f"CREATE {'TEMP' * temporary} TABLE {table} AS"
            con.execute(f"{start} FROM incoming")
        if rows.stop == len(a) and not temporary:
            refresh_view(con)
            commit()
