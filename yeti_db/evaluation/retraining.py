"""Training on other pairs or datasets without changing the warehouse.

A temporary table hides the stored one of its name, so `build`'s own steps run on it, over a read-only connection.
"""

import json

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured
from yeti_db.arrays.binning import Evidence
from yeti_db.arrays.correlation import edges_in_r, fisher_moments
from yeti_db.compendium.datasets import load_evidence
from yeti_db.compendium.discretize import discretize
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.kinds.datasets import add_profiles
from yeti_db.networks.scoring import load_tables
from yeti_db.storage.database import Connection
from yeti_db.storage.states import state_tables
from yeti_db.storage.tables import column, next_id, scalar, visible_as_table
from yeti_db.training.build import fit
from yeti_db.training.builds import all_contexts
from yeti_db.training.counts import count_states, measure_shared_information

Tables = tuple[list[int], list[Array], Array]
"""As `load_tables` gives them."""


def _hide(con: Connection, *tables: str, keeping: str = "false") -> None:
    for table in tables:
        con.execute(f"CREATE OR REPLACE TEMP TABLE {table} AS FROM {table} WHERE {keeping}")


def _refit(con: Connection, method: str) -> Tables:
    _hide(con, "redundancy", "state_likelihood", "prior", "log_ratio")
    fit(con, method, json.loads(scalar(con, "SELECT parameters FROM build WHERE method = ?", method)))
    return load_tables(con, method, all_contexts(con))


def train_without(con: Connection, genes: Array, methods: list[str]) -> dict[str, Tables]:
    """Each method's tables from the pairs that touch none of `genes`. The connection is of no use afterwards."""
    untouched = "gene_a NOT IN (FROM held) AND gene_b NOT IN (FROM held)"
    with visible_as_table(con, "held", {"gene_key": genes}):
        _hide(con, "stored_pair", keeping=f"part = 0 AND {untouched}")
        for table in state_tables(con, 0, derived=True):
            con.execute(
                f"CREATE TEMP TABLE {table} AS SELECT * REPLACE (row_number() OVER (ORDER BY pair) - 1 AS pair) "
                f"FROM {table} WHERE {untouched} ORDER BY pair"
            )
    if "paper" in methods:
        _hide(con, "state_count", "mutual_information")
        count_states(con)
        measure_shared_information(con)
    return {method: _refit(con, method) for method in methods}


class Compendia:
    """The paper's generic network with datasets added or left out. The connection is of no other use afterwards."""

    def __init__(self, con: Connection, added: list[tuple[ExpressionEntry, Measured]]) -> None:
        self.con, self.stored = con, column(con, "SELECT dataset_id FROM dataset WHERE dataset_id > 0")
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

    def evidence(self, keys: Array) -> list[Evidence]:
        """Of the added datasets."""
        return load_evidence(self.con, self.added, keys)

    def tables(self, dataset_ids: list[int]) -> Tables:
        chosen = "IN (SELECT unnest($1))"
        for create in (
            f"state_count AS FROM every_count WHERE dataset_id {chosen}",
            f"mutual_information AS FROM every_bit WHERE dataset_id {chosen} AND other_dataset_id {chosen}",
        ):
            self.con.execute(f"CREATE OR REPLACE TEMP TABLE {create}", [dataset_ids])
        return _refit(self.con, "paper")
