"""What a warehouse holds."""

import json
from typing import Any

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.methods.freshness import fresh_build_keys
from yeti_db.naming import suggestion
from yeti_db.networks.names import stored_record
from yeti_db.storage.database import Connection
from yeti_db.storage.ownership import owned_rows
from yeti_db.storage.tables import column, run


def overview(con: Connection) -> pd.DataFrame:
    """List every load, build and network, and whether it is fresh."""
    return run(con, "status", fresh=list(fresh_build_keys(con).values())).df()


def _flattened(section: str, stored: str | None) -> list[tuple[str, str, Any]]:
    values = json.loads(stored or "{}")
    return [(section, key, value if isinstance(value, str) else json.dumps(value)) for key, value in values.items()]


def details(con: Connection, name: str) -> pd.DataFrame:
    """List everything that is recorded about the load or network `name`."""
    rows: list[tuple[str, str, Any]] = []
    owners: set[int] = set()
    for network_id, parameters, summary in con.execute(
        "SELECT network_id, parameters, summary FROM stored_network WHERE name = ?", [name]
    ).fetchall():
        owners.add(network_id)
        stale = stored_record(con, name)["stale"]
        rows += [
            ("network", "stale", str(stale).lower()),
            *_flattened("result", summary),
            *_flattened("parameter", parameters),
        ]
    loads = con.execute(
        "SELECT input_id, kind, loaded_at, options, decisions FROM input WHERE name = ?", [name]
    ).fetchall()
    for input_id, kind, loaded_at, options, decisions in loads:
        owners.add(input_id)
        rows.append(("load", kind, f"{loaded_at} UTC"))
        files = con.execute("SELECT role, path, sha256 FROM input_file WHERE input_id = ?", [input_id]).fetchall()
        rows += [("file", role, f"{path} (SHA-256 {sha256})") for role, path, sha256 in files]
        rows += [row for row in _flattened("option", options) if row[1] != "labels"] + _flattened("decision", decisions)
        counts = con.execute(
            "SELECT outcome, reason, n, examples FROM input_count WHERE input_id = ?", [input_id]
        ).fetchall()
        rows += [
            (outcome, reason, f"{n}" + f": {', '.join(examples)}" * bool(examples))
            for outcome, reason, n, examples in counts
        ]
    for owner in sorted(owners):
        rows += [("rows", table, str(count)) for table, count in owned_rows(con, owner).items()]
    if not rows:
        known = column(con, "SELECT name FROM input UNION SELECT name FROM network")
        raise InputError(f"No load or network is called {name!r}.{suggestion(name, known)}")
    return pd.DataFrame(rows, columns=["section", "item", "value"])
