"""The tables of the discretized compendium: a row for each stored pair, a column for each dataset.

New datasets get a new table and a removed one loses its column, so neither rewrites the others.
"""

from yeti_db.storage.database import Connection, literal
from yeti_db.storage.tables import column


def state_tables(con: Connection, part: int) -> dict[str, list[int]]:
    """Return the datasets in each table of a part."""
    rows = con.execute(
        "SELECT table_name, list(dataset_id ORDER BY dataset_id) FROM state_column "
        "WHERE part = ? AND dataset_id IN (SELECT dataset_id FROM dataset) GROUP BY ALL ORDER BY ALL",
        [part],
    ).fetchall()
    return dict(rows)


def refresh_view(con: Connection) -> None:
    """Point `stored_state` at today's columns. A branch per column lets a filter on the dataset skip the rest."""
    columns = con.execute(
        "SELECT name, dataset_id, table_name, part FROM state_column JOIN dataset USING (dataset_id) ORDER BY ALL"
    ).fetchall()
    branches = [
        "SELECT NULL::VARCHAR AS dataset, 0 AS gene_a, 0 AS gene_b, 0::UTINYINT AS state WHERE false",
        *(
            # The negatives of a materialized list are in part 0 too.
            f"SELECT {literal(name)}, gene_a, gene_b, d{dataset_id} FROM {table}" + " WHERE label IS NULL" * bool(part)
            for name, dataset_id, table, part in columns
        ),
    ]
    while len(branches) > 32:  # one long chain of unions is deeper than DuckDB allows
        branches = [f"({' UNION ALL '.join(branches[i : i + 32])})" for i in range(0, len(branches), 32)]
    con.execute("CREATE OR REPLACE VIEW stored_state AS " + " UNION ALL ".join(branches))


def drop_dataset(con: Connection, dataset_id: int) -> None:
    tables = column(con, "DELETE FROM state_column WHERE dataset_id = ? RETURNING table_name", dataset_id)
    in_use = column(con, "SELECT DISTINCT table_name FROM state_column")
    for table in tables:
        con.execute(f"ALTER TABLE {table} DROP COLUMN d{dataset_id}" if table in in_use else f"DROP TABLE {table}")
    if tables:
        refresh_view(con)


def drop_parts(con: Connection, first: int) -> None:
    """Drop the pairs, states and source weights of every part from `first` on."""
    for table in set(column(con, "DELETE FROM state_column WHERE part >= ? RETURNING table_name", first)):
        con.execute(f"DROP TABLE {table}")
    for table in ("stored_pair", "source_weight", "source_sum"):
        con.execute(f"DELETE FROM {table} WHERE part >= ?", [first])
    refresh_view(con)
