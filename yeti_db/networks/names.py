"""What the name of a functional network means: an analysis, `generic`, or `source:CONTEXT`."""

from typing import Any

from yeti_db.errors import InputError
from yeti_db.genes.orthologs import use_mouse_names
from yeti_db.methods.base import Recipe
from yeti_db.methods.freshness import chosen_method, fresh_build_key, fresh_build_keys
from yeti_db.methods.registry import DEFAULT, method_named
from yeti_db.naming import suggestion
from yeti_db.networks.functional import FunctionalNetwork
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import all_contexts, column


def stored_record(con: Connection, name: str) -> dict[str, Any]:
    """Return what is recorded about the network of exactly this name, as fields of `OpenNetwork`; else nothing."""
    result = con.execute(
        "SELECT name, kind, method AS method_name, network_id, complete_from, per_gene, "
        "build_key IS NOT NULL AND NOT list_contains(?::VARCHAR[], build_key) AS stale "
        "FROM stored_network WHERE name = ?",
        [list(fresh_build_keys(con).values()), name],
    )
    fields = [described[0] for described in result.description]
    return next((dict(zip(fields, row, strict=True)) for row in result.fetchall()), {})


def _contexts_called(con: Connection, text: str) -> list[tuple[int, str]]:
    """List the ID and name of the contexts with this name or identifier, in this letter case if any has it so."""
    rows, text = con.execute("SELECT context_id, name, identifier FROM context").fetchall(), text.strip()
    exact = [(number, name) for number, name, identifier in rows if text in (name, identifier)]
    return exact or [
        (number, name) for number, name, identifier in rows if text.lower() in (name.lower(), identifier.lower())
    ]


def _built_network(con: Connection, name: str, method_name: str | None) -> FunctionalNetwork:
    """Find `generic` or `source:CONTEXT`, either of which may end in `@METHOD`."""
    stem, at, suffix = name.rpartition("@")
    if at and not _contexts_called(con, name.partition(":")[2]):  # a context's own name may hold an @
        if method_name is not None and method_named(method_name) is not method_named(suffix):
            raise InputError(f"{name} and --method {method_name} name different methods. Leave one out.")
        name, method_name = stem, suffix
    method = chosen_method(con, method_name)
    fresh_build_key(con, method)
    if name.lower() == "generic":
        name, kind, recipe = "generic", "generic", Recipe(all_contexts(con), generic=True)
    else:
        text = name.partition(":")[2].strip()
        if len(found := _contexts_called(con, text)) != 1:
            hint = suggestion(text, column(con, "SELECT name FROM context"))
            raise InputError(f'No context is called {text!r}.{hint} `yeti-db sql "FROM context"` lists them.')
        ((context_id, context),) = found
        name, kind, recipe = f"source:{context}", "source", Recipe([context_id])
    unstored = {"name": name + method.suffix, "kind": kind, "method_name": method.name}
    return FunctionalNetwork(con, **stored_record(con, name + method.suffix) or unstored, recipe=recipe)


def find_functional(con: Connection, name: str, method_name: str | None = None) -> FunctionalNetwork:
    """Find a functional network. `method_name` chooses among the builds; an analysis has its own method."""
    if name.lower().partition("@")[0] == "generic" or name.lower().startswith("source:"):
        return _built_network(con, name, method_name)
    # The catalog adds the method's suffix to a dataset's name, which the user may leave out.
    suffix = method_named(method_name or DEFAULT).suffix
    if not (record := stored_record(con, name) or stored_record(con, name + suffix)):
        hint = suggestion(name, ["generic", *column(con, "SELECT name FROM stored_network")])
        raise InputError(f"No network is called {name!r}.{hint} `yeti-db status` lists them.")
    if record["kind"] == "knockdown":
        raise InputError(f"{name} is a knockdown network, and this needs a functional one, such as generic.")
    if method_name is not None and method_named(method_name).name != record["method_name"]:
        raise InputError(
            f"{name} was made with the method {record['method_name']}, not {method_name}. Leave out --method."
        )
    use_mouse_names(con, record["network_id"])
    context_ids = column(con, "FROM selected_contexts(?) ORDER BY 1", record["network_id"])
    return FunctionalNetwork(con, **record, recipe=Recipe(context_ids, network_id=record["network_id"]))
