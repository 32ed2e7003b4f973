"""Recording functional networks and their strong edges in the warehouse."""

from typing import Any

from yeti_db.arrays.sweep import Sweep
from yeti_db.errors import StaleError
from yeti_db.methods.base import Method
from yeti_db.methods.freshness import fresh_build_key
from yeti_db.networks.functional import FunctionalNetwork
from yeti_db.networks.names import find_functional
from yeti_db.networks.sweeping import EdgeLimits, sweep_network
from yeti_db.progress import log
from yeti_db.storage.database import Connection, Database
from yeti_db.storage.tables import insert_row, next_id, now, run, scalar, visible_as_table

PATIENCE = 600.0
"""The seconds that a finished computation waits for other clients to let go of the file."""
_QUICK_GENERIC = 5e12
"""The product of pairs, datasets and contexts up to which `build` stores the generic network: about a minute."""


def add_network(
    con: Connection,
    network_id: int,
    name: str,
    kind: str,
    method: Method,
    summary: dict[str, Any],
    dataset_id: int | None = None,
) -> None:
    """Record a network of the current build, as yet without edges."""
    insert_row(
        con,
        "stored_network",
        network_id=network_id,
        name=name,
        kind=kind,
        method=method.name,
        build_key=fresh_build_key(con, method),
        parameters=scalar(con, "SELECT parameters FROM build WHERE method = ?", method.name),
        summary=summary,
        per_gene=0,
        dataset_id=dataset_id,
        created_at=now(),
    )


def save_edges(con: Connection, network_id: int, edges: Sweep, limits: EdgeLimits) -> None:
    """Replace the stored edges of a recorded network."""
    con.execute("DELETE FROM network_edge WHERE network_id = ?", [network_id])
    with visible_as_table(con, "swept", edges.columns()) as name:
        run(
            con, "mark_known", f"INSERT INTO network_edge BY NAME SELECT {network_id} AS network_id, * FROM", edges=name
        )
    con.execute(
        "UPDATE stored_network SET complete_from = ?, per_gene = ?, "
        "parameters = json_merge_patch(parameters, to_json(?)), summary = json_merge_patch(summary, to_json(?)) "
        "WHERE network_id = ?",
        [edges.complete_from, limits.per_gene, vars(limits), {"edges": len(edges.a)}, network_id],
    )


def fingerprints(network: FunctionalNetwork) -> list[str]:
    """Return fingerprints of the build and of the study, which change whenever the network's weights do."""
    network.require_fresh()
    study = network.recorded("summary").get("fingerprint", network.name)
    return [fresh_build_key(network.con, network.method), study]


def store(db: Database, name: str, method: str | None, limits: EdgeLimits) -> str:
    """Sweep a network, keep its edges in place of those that it had, and return its full name."""
    with db.reading() as con:
        network = find_functional(con, name, method)
        keys, identity = network.genes(), fingerprints(network)
        scorer = network.scorer(keys)
    edges = sweep_network(scorer, keys, limits, (db.resume_folder, identity))
    with db.writing(patience=PATIENCE) as con:
        current = find_functional(con, name, network.method_name)
        if fingerprints(current) != identity:
            raise StaleError(f"{name} was made anew while this ran, so nothing was saved. Run it again.")
        network_id = current.network_id or next_id(con)
        if not current.network_id:
            add_network(con, network_id, current.name, current.kind, current.method, {})
        save_edges(con, network_id, edges, limits)
    return network.name


def store_generic(db: Database, method: Method, wanted: bool | None) -> None:
    """Sweep a method's generic network if `wanted`, or by default if that is quick."""
    with db.reading() as con:
        network = find_functional(con, "generic", method.name)
        work = scalar(con, "SELECT count(*) ^ 2 / 2 * (SELECT count(*) FROM context, dataset) FROM network_gene")
    if network.network_id or wanted is False:
        return
    if wanted or method.sums_pairs_once or work <= _QUICK_GENERIC:
        store(db, "generic", method.name, EdgeLimits())
    else:
        log.info("The generic network is computed on demand. `yeti-db store generic@%s` stores it.", method.name)
