"""Which builds a warehouse has, and whether they still follow from its inputs and from today's methods."""

from yeti_db.errors import StaleError, YetiError
from yeti_db.methods.base import Method
from yeti_db.methods.registry import DEFAULT, METHODS, method_named
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import scalar


def fresh_build_keys(con: Connection) -> dict[str, str]:
    """Map each method that has a fresh build to that build's fingerprint, in the registry's order."""
    rows = con.execute("SELECT method, version, build_key FROM build WHERE NOT stale").fetchall()
    keys = {(name, version): key for name, version, key in rows}
    return {name: keys[name, method.version] for name, method in METHODS.items() if (name, method.version) in keys}


def fresh_build_key(con: Connection, method: Method) -> str:
    """Return the fingerprint of a method's build, or say which command makes a fresh one."""
    if key := fresh_build_keys(con).get(method.name):
        return key
    if not (versions := con.execute("SELECT version FROM build WHERE method = ?", [method.name]).fetchall()):
        raise YetiError("The source networks are not built yet. Run `yeti-db build`.")
    changed = "inputs" if versions[0][0] == method.version else f"the method {method.name}"
    raise StaleError(
        f"The source networks are stale: {changed} changed after the build. Run "
        "`yeti-db build`, then `yeti-db refresh`."
    )


def chosen_method(con: Connection, name: str | None) -> Method:
    """Return the method that the user named, else the default; or, if only another one has a fresh build, that."""
    fresh = fresh_build_keys(con)
    if name is None and fresh and DEFAULT not in fresh:
        name = next(iter(fresh))
        log.info("Using the method %s, as %s has no fresh build.", name, DEFAULT)
    elif name is None and not fresh:  # so that the user hears that it is stale, and not that nothing was built
        name = scalar(con, "SELECT method FROM build WHERE method IN ? ORDER BY method != ?", list(METHODS), DEFAULT)
    return method_named(DEFAULT if name is None else name)


def fresh_methods(con: Connection, name: str | None) -> list[Method]:
    """Return the method that the user named, else all that have a fresh build. There is at least one."""
    methods = [method_named(one) for one in (list(fresh_build_keys(con)) or [DEFAULT] if name is None else [name])]
    for method in methods:
        fresh_build_key(con, method)
    return methods
