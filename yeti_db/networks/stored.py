"""Sweeping a network and keeping its strong edges."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yeti_db.arrays import Array
from yeti_db.arrays.checkpoints import Checkpoint
from yeti_db.arrays.kernel import Scorer
from yeti_db.arrays.sweep import Sweep, sweep
from yeti_db.errors import InputError
from yeti_db.networks.names import Network
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import column, delete_owned, digest, insert_row, next_id, now, run, scalar, visible_as_table
from yeti_db.training.builds import fresh_build_key


@dataclass(frozen=True)
class EdgeLimits:
    """Edges from `min_weight` up, unless that is over `max_edges`, and the best `per_gene` of each gene."""

    min_weight: float = 0.1
    per_gene: int = 25
    max_edges: int = 2_000_000

    def __post_init__(self) -> None:
        if not (0 <= self.min_weight <= 1 and 1 <= self.per_gene <= 1000 and 1 <= self.max_edges <= 50_000_000):
            raise InputError("Give a weight from 0 to 1, 1 to 1,000 edges per gene, and 1 to 50,000,000 edges.")


def sweep_network(scorer: Scorer, keys: Array, keep: EdgeLimits, resume: tuple[Path, list[str]] | None = None) -> Sweep:
    """The kept edges, between gene keys. `resume` is a folder for checkpoints, and what identifies the network."""
    checkpoint = Checkpoint(resume[0], digest([resume[1], vars(keep), digest(keys.tolist())])) if resume else None
    found = sweep(scorer, len(keys), keep.min_weight, keep.per_gene, keep.max_edges, checkpoint)
    return Sweep(keys[found.a], keys[found.b], found.weight, found.complete_from)


def add_network(
    con: Connection, network: Network, network_id: int, summary: dict[str, Any], dataset_id: int | None = None
) -> None:
    """Record a network, as yet without edges."""
    insert_row(
        con,
        "stored_network",
        network_id=network_id,
        name=network.name,
        kind=network.kind,
        method=network.method,
        build_key=fresh_build_key(con, network.method),
        parameters=scalar(con, "SELECT parameters FROM build WHERE method = ?", network.method),
        summary=summary,
        per_gene=0,
        dataset_id=dataset_id,
        created_at=now(),
    )


def save_edges(con: Connection, network: Network, edges: Sweep, keep: EdgeLimits) -> None:
    """Replace the edges of a network; a generic or source network is recorded if it was not."""
    network_id = network.network_id or next_id(con)
    if not network.network_id:
        add_network(con, network, network_id, {})
    con.execute("DELETE FROM network_edge WHERE network_id = ?", [network_id])
    with visible_as_table(con, "swept", {"gene_a": edges.a, "gene_b": edges.b, "weight": edges.weight}) as name:
        run(con, "mark_known", f"INSERT INTO network_edge SELECT {network_id}, * FROM", edges=name)
    con.execute(
        "UPDATE stored_network SET complete_from = ?, per_gene = ?, parameters = json_merge_patch(parameters, "
        "to_json(?)), "
        "summary = json_merge_patch(summary, to_json(?)) WHERE network_id = ?",
        [edges.complete_from, keep.per_gene, vars(keep), {"edges": len(edges.a)}, network_id],
    )


def drop_outdated(con: Connection) -> None:
    """Generic and source networks always mean the current build. Analyses stay, marked stale."""
    stale = "FROM stored_network JOIN network n USING (name) WHERE stale"
    for network_id in column(con, f"SELECT network_id {stale} AND n.kind IN ('generic', 'source')"):
        delete_owned(con, network_id)
    if names := column(con, f"SELECT name {stale} ORDER BY name"):
        log.warning("Made from an earlier build, so stale until analyzed again: %s.", ", ".join(names))
