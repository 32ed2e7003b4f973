"""Which builds exist, and whether they still follow from what is loaded."""

from yeti_db.errors import InputError, StaleError, YetiError
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import column, digest

METHODS = ("paper", "plus")
_OWN_TABLES = {"paper": ("redundancy", "state_likelihood", "source_weight"), "plus": ("usual_gene", "usual_process")}


def check_method(method: str) -> None:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")


def inputs_key(con: Connection, *feeds: str) -> str:
    """A fingerprint of the loads that feed the given parts of a build."""
    rows = con.execute(
        "SELECT kind, name, fingerprint FROM input WHERE feeds IN (SELECT unnest(?)) ORDER BY ALL", [feeds]
    ).fetchall()
    return digest(rows)


def fresh_build_key(con: Connection, method: str) -> str:
    check_method(method)
    rows = con.execute("SELECT build_key, stale FROM build WHERE method = ?", [method]).fetchall()
    command = "yeti-db build" + f" --method {method}" * (method != "paper")
    if not rows:
        raise YetiError(f"The source networks are not built yet. Run `{command}`.")
    if rows[0][1]:
        raise StaleError(f"The source networks are stale: inputs changed after the build. Run `{command}`.")
    return str(rows[0][0])


def drop_build(con: Connection, method: str) -> None:
    for table in ("build", "prior", "log_ratio"):
        con.execute(f"DELETE FROM {table} WHERE method = ?", [method])
    for table in _OWN_TABLES[method]:
        con.execute(f"DELETE FROM {table}")


def fresh_methods(con: Connection, wanted: str | None) -> list[str]:
    """The one `wanted`, else all that are built."""
    methods = [wanted] if wanted else column(con, "SELECT method FROM build WHERE NOT stale ORDER BY ALL") or ["paper"]
    for method in methods:
        fresh_build_key(con, method)
    return methods


def all_contexts(con: Connection) -> list[int]:
    return column(con, "SELECT context_id FROM context ORDER BY ALL")
