"""The steps of `build`, in the order of the paper's Methods. Each skips what earlier builds left valid."""

from collections.abc import Callable
from pathlib import Path

from yeti_db.arrays.checkpoints import Clock
from yeti_db.compendium.discretize import discretize, unbinned_datasets
from yeti_db.errors import InputError
from yeti_db.methods.base import Method, Parameters
from yeti_db.methods.freshness import fresh_build_keys
from yeti_db.methods.registry import METHODS
from yeti_db.parallel import require_room_for_arrays
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.ownership import delete_owned
from yeti_db.storage.states import drop_dataset
from yeti_db.storage.tables import column, digest, insert_row, now, run, scalar
from yeti_db.training.counts import count_states
from yeti_db.training.standard import inputs_key, make_standard

_BYTES_OF_A_PAIR = 25
"""What a pair of the gold standard takes while it is binned."""
_QUICK_BINS = 2e9
"""The most bins of gold-standard pairs that are stored for a method that does not read them: about a minute's work."""


def _warn_of_idle_datasets(con: Connection) -> None:
    idle = [name for (name,) in run(con, "idle_datasets").fetchall()]
    if len(idle) == scalar(con, "SELECT count(*) FROM dataset"):
        raise InputError(
            "No dataset covers a pair of the gold standard. If they name genes differently, "
            "start a new warehouse with `yeti-db ingest genes`."
        )
    if idle:
        log.warning("These datasets cover no gold-standard pair, so they add nothing: %s.", ", ".join(idle))


def _committer(con: Connection) -> Callable[[], None]:
    """Return a function that commits now and then. Call it only between pieces of work that a rerun can reuse."""
    clock = Clock()

    def commit() -> None:
        if clock.due():
            con.commit()
            con.begin()

    return commit


def _drop_build(con: Connection, name: str) -> None:
    """Delete one method's build: its rows in the shared tables, and all rows of its own."""
    for table in ("build", "prior", "log_ratio"):
        con.execute(f"DELETE FROM {table} WHERE method = ?", [name])
    for table in METHODS[name].tables if name in METHODS else ():
        con.execute(f"DELETE FROM {table}")


def _drop_outdated_networks(con: Connection) -> None:
    """Delete stale generic and source networks, whose names always mean the current build. Analyses stay."""
    stale = "FROM stored_network JOIN network n USING (name) WHERE stale"
    for network_id in column(con, f"SELECT network_id {stale} AND n.kind IN ('generic', 'source')"):
        delete_owned(con, network_id)


def _bin_standard(con: Connection, commit: Callable[[], None], *, needed: bool) -> None:
    """Store and count the bins of the gold standard's pairs, if they are `needed` or if that is quick."""
    pairs = scalar(con, "SELECT count(*) FROM stored_pair WHERE part = 0")
    if needed or pairs * len(unbinned_datasets(con, 0)) <= _QUICK_BINS:
        discretize(con, 0, commit)
    else:
        log.info(
            "This method does not need the views evidence and bin_count, which would take long to fill. "
            "`yeti-db build` without --method fills them."
        )
    count_states(con, commit)


def _prepare(
    con: Connection, method: Method, parameters: Parameters, lists: list[int], commit: Callable[[], None]
) -> None:
    """Make what all methods share: the gold standard, its pairs' bins, and their counts."""
    for stale in set(column(con, "SELECT method FROM build")) - fresh_build_keys(con).keys():
        _drop_build(con, stale)
    if scalar(con, "SELECT standard_key FROM standard_version") != (standard_key := inputs_key(con, "standard")):
        make_standard(con)
        for part in lists:
            run(con, "list_pairs", "INSERT INTO stored_pair", part=part)
        con.execute("DELETE FROM standard_version; INSERT INTO standard_version VALUES (?)", [standard_key])
    con.execute(
        "DELETE FROM network_gene; INSERT INTO network_gene SELECT gene_key FROM profile "
        "UNION SELECT gene_key FROM dataset_gene UNION SELECT gene_a FROM stored_pair WHERE part = 0 "
        "UNION SELECT gene_b FROM stored_pair WHERE part = 0 ORDER BY ALL"
    )
    pairs = scalar(con, "SELECT count(*) FROM stored_pair WHERE part = 0")
    require_room_for_arrays(max(_BYTES_OF_A_PAIR * pairs, method.bytes_to_build(con, parameters)), "This build")
    for gone in column(con, "SELECT dataset_id FROM state_column ANTI JOIN dataset USING (dataset_id)"):
        drop_dataset(con, gone)  # a migration cannot name these columns
    _bin_standard(con, commit, needed=method.fits_from_counts or bool(lists))
    for part in lists:
        discretize(con, part, commit)
    _warn_of_idle_datasets(con)


def build(con: Connection, method: Method, parameters: Parameters, resume_folder: Path) -> None:
    """Train one method's source networks, unless its build is up to date."""
    if not scalar(con, "SELECT count(*) FROM dataset"):
        raise InputError("The compendium is empty. Load datasets with `yeti-db ingest` first.")
    inputs = inputs_key(con, "standard", "evidence")
    build_key = digest([method.identity, parameters, inputs])
    if scalar(con, "SELECT count(*) FROM build WHERE build_key = ? AND NOT stale", build_key):
        log.info("The build of %s is up to date.", method.name)
        return
    lists, commit = column(con, "SELECT DISTINCT part FROM materialized_gene ORDER BY part"), _committer(con)
    _prepare(con, method, parameters, lists, commit)
    method.prepare(con, parameters, resume_folder)
    commit()
    _drop_build(con, method.name)
    method.fit(con, parameters)
    method.finish(con, resume_folder, build_key)
    for part in [0, *lists]:
        method.store_pairs(con, part)
    record = {"method": method.name, "version": method.version, "build_key": build_key, "parameters": parameters}
    insert_row(con, "build", **record, stale=False, built_at=now())
    _drop_outdated_networks(con)
