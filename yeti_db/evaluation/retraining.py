"""Training on other pairs or datasets without changing the warehouse.

A temporary table hides the stored one of its name, so `build`'s own steps run on it, over a read-only connection.
"""

import json

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured
from yeti_db.arrays.correlation import edges_in_r, fisher_moments
from yeti_db.compendium.discretize import discretize
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.kinds.datasets import add_profiles
from yeti_db.methods.base import Method, Parameters
from yeti_db.storage.database import Connection
from yeti_db.storage.states import state_tables
from yeti_db.storage.tables import column, next_id, scalar, visible_as_table
from yeti_db.training.counts import count_states, measure_shared_information


def _hide(con: Connection, *tables: str, keeping: str = "false") -> None:
    for table in tables:
        con.execute(f"CREATE OR REPLACE TEMP TABLE {table} AS FROM {table} WHERE {keeping}")


def _parameters(con: Connection, method: Method) -> Parameters:
    return dict(json.loads(scalar(con, "SELECT parameters FROM build WHERE method = ?", method.name)))


def _refit(con: Connection, methods: list[Method]) -> None:
    _hide(con, "prior", "log_ratio", *(table for method in methods for table in method.tables))
    for method in methods:
        method.fit(con, _parameters(con, method))


def train_without(con: Connection, genes: Array, methods: list[Method]) -> None:
    """Make this connection see builds that were trained on no label of `genes`. Do not use it for anything else."""
    counting = any(method.fits_from_counts for method in methods)
    untouched = "gene_a NOT IN (FROM held) AND gene_b NOT IN (FROM held)"
    with visible_as_table(con, "held", {"gene_key": genes}):
        _hide(con, "stored_pair", keeping=f"part = 0 AND {untouched}")
        _hide(con, "context_gene", "term_gene", keeping="gene_key NOT IN (FROM held)")
        for table in state_tables(con, 0) if counting else ():
            con.execute(
                f"CREATE TEMP TABLE {table} AS SELECT * REPLACE (row_number() OVER (ORDER BY pair) - 1 AS pair) "
                f"FROM {table} WHERE {untouched} ORDER BY pair"
            )
    _hide(con, "state_count", "mutual_information")
    if counting:
        count_states(con)
    for method in methods:
        method.prepare(con, _parameters(con, method), None)
    _refit(con, methods)


class Compendia:
    """Builds with datasets added or left out, by a method that fits from counts. They take over the connection."""

    def __init__(self, con: Connection, added: list[tuple[ExpressionEntry, Measured]]) -> None:
        self.con, self.stored = con, column(con, "SELECT dataset_id FROM dataset")
        self.added = list(range(first := next_id(con), first + len(added)))
        _hide(con, "dataset", "state_column", "state_count", "mutual_information", keeping="true")
        _hide(con, "profile")
        for dataset_id, (entry, data) in zip(self.added, added, strict=True):
            add_profiles(con, dataset_id, entry, data, edges_in_r(*fisher_moments(data.profiles)).tolist())
        discretize(con, 0, temporary=True)
        count_states(con)
        measure_shared_information(con)
        con.execute(
            "CREATE TEMP TABLE every_count AS FROM state_count; CREATE TEMP TABLE every_bit AS FROM mutual_information"
        )

    def train(self, method: Method, dataset_ids: list[int]) -> None:
        """Make the connection see a build on just these datasets."""
        chosen = "IN (SELECT unnest($1))"
        for create in (
            f"state_count AS FROM every_count WHERE dataset_id {chosen}",
            f"mutual_information AS FROM every_bit WHERE dataset_id {chosen} AND other_dataset_id {chosen}",
        ):
            self.con.execute(f"CREATE OR REPLACE TEMP TABLE {create}", [dataset_ids])
        _refit(self.con, [method])
