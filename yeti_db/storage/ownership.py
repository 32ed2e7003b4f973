"""Deleting rows by their owner, which each table declares in the schema."""

from yeti_db import schema
from yeti_db.storage.database import Connection
from yeti_db.storage.states import drop_dataset
from yeti_db.storage.tables import column, scalar


def delete_owned(con: Connection, owner: int, columns: tuple[str, ...] = schema.ID_COLUMNS) -> None:
    """Delete from every table the rows that belong to a load or network through one of `columns`."""
    for table, name in schema.tables_owned_by(*columns):
        con.execute(f"DELETE FROM {table} WHERE {name} = ?", [owner])


def owned_rows(con: Connection, owner: int) -> dict[str, int]:
    """Count the rows that belong to a load or network, in each table that has some."""
    counts: dict[str, int] = {}
    for table, names in schema.table_owners().items():
        if owned := " OR ".join(f"{name} = $1" for name in names if name in schema.ID_COLUMNS):
            counts[table] = scalar(con, f"SELECT count(*) FROM {table} WHERE {owned}", owner)
    return {table: count for table, count in counts.items() if count}


def empty_tables(con: Connection, owner: str) -> None:
    """Delete all rows of the tables that `standard` or `build` owns."""
    for table, _ in schema.tables_owned_by(owner):
        con.execute(f"DELETE FROM {table}")


def mark_stale(con: Connection) -> None:
    """Record that the inputs of the builds have changed."""
    con.execute("UPDATE build SET stale = true")


def unload(con: Connection, owner: int) -> None:
    """Delete a load or network, with the catalog's analyses of it."""
    if scalar(con, "SELECT feeds FROM input WHERE input_id = ?", owner):
        mark_stale(con)
    for analysis in column(con, "SELECT network_id FROM stored_network WHERE dataset_id = ?", owner):
        delete_owned(con, analysis)
    drop_dataset(con, owner)
    delete_owned(con, owner)
