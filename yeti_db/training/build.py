"""The steps of `build`, in the order of the paper's Methods. Each skips what earlier builds left valid."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from yeti_db.arrays.checkpoints import Checkpoint, Clock
from yeti_db.compendium.discretize import discretize
from yeti_db.errors import InputError
from yeti_db.networks.stored import drop_outdated
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import column, digest, insert_row, now, run, scalar
from yeti_db.training import plus
from yeti_db.training.builds import check_method, drop_build, inputs_key
from yeti_db.training.counts import count_states, measure_shared_information
from yeti_db.training.posteriors import store_source_weights
from yeti_db.training.standard import make_standard


def build_parameters(method: str, regularize: bool, sample: int | None) -> dict[str, Any]:
    check_method(method)
    if method == "paper":
        if sample is not None:
            raise InputError("The method paper always counts every pair. Leave out --sample.")
        return {"regularize": regularize}
    if not regularize:
        raise InputError("The method plus always regularizes. Leave out --no-regularize.")
    if sample and sample < 1000:
        raise InputError("Give a sample of at least 1,000 pairs, or 0 for all.")
    return {"sample": plus.PAIRS if sample is None else sample}


def fit(con: Connection, method: str, parameters: dict[str, Any]) -> None:
    """Fill `prior` and `log_ratio`: for `paper` from the counts, for `plus` from the states."""
    if method == "plus":
        plus.fit_jointly(con, parameters["sample"])
        return
    if parameters["regularize"]:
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
    if len(idle) == scalar(con, "SELECT count(DISTINCT dataset_id) FROM state_count"):
        raise InputError(
            "No dataset covers a pair of the gold standard. If they name genes differently, "
            "start a new warehouse with `yeti-db ingest genes`."
        )
    if idle:
        log.warning("These datasets cover no gold-standard pair, so they add nothing: %s.", ", ".join(idle))


def _committer(con: Connection) -> Callable[[], None]:
    """Call the result wherever the transaction holds only whole pieces of work that a rerun would reuse."""
    clock = Clock()

    def commit() -> None:
        if clock.due():
            con.commit()
            con.begin()

    return commit


def _prepare(con: Connection, method: str, lists: list[int], commit: Callable[[], None]) -> None:
    """The gold standard, its states and their counts, which no fresh build can disagree with."""
    for stale in column(con, "SELECT method FROM build WHERE stale"):
        drop_build(con, stale)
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
    if method == "plus":
        plus.add_shared_partners(con)
    for part in [0, *lists]:
        discretize(con, part, commit)
    count_states(con, commit)
    _warn_of_idle_datasets(con)


def build(con: Connection, method: str, parameters: dict[str, Any], resume_folder: Path) -> None:
    if not scalar(con, "SELECT count(*) FROM dataset"):
        raise InputError("The compendium is empty. Load datasets with `yeti-db ingest` first.")
    inputs = inputs_key(con, "standard", "evidence")
    build_key = digest([method, parameters, inputs])
    if scalar(con, "SELECT count(*) FROM build WHERE build_key = ? AND NOT stale", build_key):
        log.info("The build is up to date.")
        return
    lists, commit = column(con, "SELECT DISTINCT part FROM materialized_gene ORDER BY part"), _committer(con)
    _prepare(con, method, lists, commit)
    if parameters.get("regularize"):
        done = column(con, "SELECT DISTINCT dataset_id FROM mutual_information ORDER BY ALL")
        measure_shared_information(con, Checkpoint(resume_folder, digest([inputs, done])))
    commit()
    drop_build(con, method)
    fit(con, method, parameters)
    if method == "plus":
        plus.measure_usual(con)
    else:
        for part in [0, *lists]:
            store_source_weights(con, part)
    insert_row(con, "build", method=method, build_key=build_key, parameters=parameters, stale=False, built_at=now())
    drop_outdated(con)
