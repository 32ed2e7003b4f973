"""Removing a load or a network."""

from yeti_db.errors import InputError, YetiError
from yeti_db.naming import suggestion
from yeti_db.progress import log
from yeti_db.storage.compact import compact
from yeti_db.storage.database import Connection, Database
from yeti_db.storage.ownership import unload
from yeti_db.storage.tables import column, delete_owned, scalar


def _delete(con: Connection, name: str, kind: str | None) -> tuple[str, bool]:
    """The kind of what was deleted, and whether it came from a file."""
    found = con.execute(
        "SELECT network_id, 'network', dataset_id FROM stored_network WHERE name = $1 UNION ALL "
        "SELECT input_id, kind, NULL FROM input WHERE name = $1 "
        "AND input_id NOT IN (SELECT network_id FROM stored_network)",
        [name],
    ).fetchall()
    found = [row for row in found if kind is None or row[1] == kind.replace("-", "_")]
    found = [row for row in found if row[2] not in [other[0] for other in found]]  # it goes with its dataset
    if not found:
        known = column(con, "SELECT name FROM input UNION SELECT name FROM stored_network")
        raise InputError(f"No {kind or 'load or network'} is called {name!r}.{suggestion(name, known)}")
    if len(found) > 1:
        raise InputError(f"Two things are called {name!r}. Add --kind {found[0][1]} or --kind {found[1][1]}.")
    owner, kind, _ = found[0]
    if kind == "genes":
        raise InputError("Everything else rests on the gene table. Load a newer one over it, or start a new warehouse.")
    if scalar(con, "SELECT feeds FROM input WHERE input_id = ?", owner) and scalar(con, "SELECT count(*) FROM build"):
        # These are sums over all datasets, this one included.
        con.execute("DELETE FROM source_weight; DELETE FROM usual_gene; DELETE FROM usual_process")
        for built in column(con, "SELECT network_id FROM stored_network WHERE kind IN ('generic', 'source')"):
            delete_owned(con, built)
        log.warning("The build and the networks made from it are now stale. Run `yeti-db build`.")
    loaded = scalar(con, "SELECT count(*) FROM input WHERE input_id = ?", owner)
    unload(con, owner)
    return str(kind), bool(loaded)


def remove(db: Database, name: str, kind: str | None, *, rewrite: bool) -> str:
    """Return the kind of what was removed. A network and a load may share a name; `kind` then chooses."""
    with db.writing() as con:
        kind, loaded = _delete(con, name, kind)
    if loaded and rewrite:
        log.info("%s is deleted. Writing %s anew, so that no trace of it stays.", name, db.path)
        try:
            compact(db)
        except (YetiError, OSError) as error:
            log.warning("%s is in no table, but its bytes stay in the file until the next `remove`. %s", name, error)
    return kind
