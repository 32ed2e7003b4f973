"""Deleting a load or a network, with all that belongs to it."""

from yeti_db.storage.database import Connection
from yeti_db.storage.states import DERIVED, drop_dataset
from yeti_db.storage.tables import column, delete_owned, scalar


def mark_stale(con: Connection) -> None:
    con.execute("UPDATE build SET stale = true")
    if scalar(con, "SELECT count(*) FROM dataset WHERE dataset_id = ?", DERIVED):
        drop_dataset(con, DERIVED)
        delete_owned(con, DERIVED)


def unload(con: Connection, owner: int) -> None:
    if scalar(con, "SELECT feeds FROM input WHERE input_id = ?", owner):
        mark_stale(con)
    for analysis in column(con, "SELECT network_id FROM stored_network WHERE dataset_id = ?", owner):
        delete_owned(con, analysis)
    drop_dataset(con, owner)
    delete_owned(con, owner)
