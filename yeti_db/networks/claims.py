"""When a new network or prior may take the place of an earlier one of its name."""

from pathlib import Path

from yeti_db.errors import InputError
from yeti_db.ingest.text.table import Source
from yeti_db.naming import check_name
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.ownership import delete_owned
from yeti_db.storage.tables import next_id, scalar

_FRAME = "(data frame)"


def _resolved(location: str) -> Path | str:
    return location if location == _FRAME or "://" in location else Path(location).resolve()


def _check_origin(con: Connection, name: str, input_id: int, source: Source) -> None:
    """Refuse if the load `input_id` came from another place than `source`. All data frames count as one place."""
    earlier = scalar(con, "SELECT path FROM input_file WHERE input_id = ? AND role = 'path'", input_id)
    if _resolved(earlier or "") != _resolved(str(source) if isinstance(source, str | Path) else _FRAME):
        raise InputError(
            f"The name {name!r} is taken by what was made from {earlier}. Give another with --name, or --replace."
        )


def replaced_id(con: Connection, name: str, kind: str, source: Source, *, replace: bool) -> int | None:
    """Return the ID of the network or prior that a new one, made from `source`, would replace; or refuse."""
    check_name(name)
    query = "SELECT network_id, kind, coalesce(dataset_id, network_id) FROM stored_network WHERE name = ?"
    if kind == "prior":
        query = "SELECT input_id, kind, input_id FROM input WHERE kind = 'prior' AND name = ?"
    for earlier, its_kind, input_id in con.execute(query, [name]).fetchall():
        if its_kind != kind:
            raise InputError(f"{name} is the name of another kind of network. Choose another, or remove that one.")
        if not replace:
            _check_origin(con, name, input_id, source)
        return int(earlier)
    return None


def claim_name(con: Connection, name: str, kind: str, source: Source, *, replace: bool) -> int:
    """Return the ID for a new network or prior, after deleting the earlier one of its name where that is allowed."""
    if earlier := replaced_id(con, name, kind, source, replace=replace):
        log.info("This replaces the earlier %s called %s.", "prior" if kind == "prior" else "network", name)
        delete_owned(con, earlier)
    return next_id(con)
