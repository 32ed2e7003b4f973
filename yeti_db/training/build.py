"""The steps of `build`, in the order of the paper's Methods. Each skips what earlier builds left valid."""

from yeti_db.compendium.discretize import discretize
from yeti_db.errors import InputError
from yeti_db.networks.stored import drop_outdated, store_generic
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import column, digest, insert_row, now, run, scalar
from yeti_db.training.builds import check_method, inputs_key
from yeti_db.training.counts import count_states, measure_shared_information
from yeti_db.training.posteriors import store_source_weights
from yeti_db.training.standard import make_standard


def _naive_bayes(con: Connection, regularize: bool) -> None:
    con.execute("DELETE FROM redundancy; DELETE FROM state_likelihood")
    if regularize:
        measure_shared_information(con)
        run(con, "redundancy", "INSERT INTO redundancy")
    run(con, "likelihoods", "INSERT INTO state_likelihood")
    run(con, "priors", "INSERT INTO prior")
    run(con, "log_ratios", "INSERT INTO log_ratio")


def _warn_of_idle_datasets(con: Connection) -> None:
    idle = column(
        con,
        "SELECT name FROM dataset JOIN state_count USING (dataset_id) WHERE context_id = 0 AND state > 0 "
        "GROUP BY name HAVING sum(n) = 0 ORDER BY name",
    )
    if len(idle) == scalar(con, "SELECT count(*) FROM dataset"):
        raise InputError(
            "No dataset covers a pair of the gold standard. If they name genes differently, "
            "start a new warehouse with `yeti-db ingest genes`."
        )
    if idle:
        log.warning("These datasets cover no gold-standard pair, so they add nothing: %s.", ", ".join(idle))


def build(con: Connection, method: str, regularize: bool, generic: bool | None) -> None:
    check_method(method)
    if not scalar(con, "SELECT count(*) FROM dataset"):
        raise InputError("The compendium is empty. Load datasets with `yeti-db ingest` first.")
    parameters = {"regularize": regularize}
    standard_key = inputs_key(con, "standard")
    build_key = digest([method, parameters, inputs_key(con, "standard", "evidence")])
    if scalar(con, "SELECT count(*) FROM build WHERE build_key = ? AND NOT stale", build_key):
        log.info("The build is up to date.")
    else:
        lists = column(con, "SELECT DISTINCT part FROM materialized_gene ORDER BY part")
        if not scalar(con, "SELECT count(*) FROM build WHERE standard_key = ?", standard_key):
            make_standard(con)
            for part in lists:
                run(con, "list_pairs", "INSERT INTO stored_pair", part=part)
        for table in ("build", "prior", "log_ratio", "source_weight"):
            con.execute(
                f"DELETE FROM {table} WHERE method = ? OR method NOT IN (SELECT method FROM build WHERE NOT stale)",
                [method],
            )
        con.execute(
            "DELETE FROM network_gene; INSERT INTO network_gene SELECT gene_key FROM profile "
            "UNION SELECT gene_key FROM dataset_gene UNION SELECT gene_a FROM stored_pair WHERE part = 0 "
            "UNION SELECT gene_b FROM stored_pair WHERE part = 0 ORDER BY ALL"
        )
        for part in [0, *lists]:
            discretize(con, part)
        count_states(con)
        _warn_of_idle_datasets(con)
        _naive_bayes(con, regularize)
        for part in [0, *lists]:
            store_source_weights(con, method, part)
        insert_row(
            con,
            "build",
            method=method,
            build_key=build_key,
            standard_key=standard_key,
            parameters=parameters,
            stale=False,
            built_at=now(),
        )
        drop_outdated(con)
    store_generic(con, method, generic)
