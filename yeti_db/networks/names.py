"""What a NETWORK name means: an analysis, `generic`, or `source:CONTEXT`."""

from dataclasses import dataclass

from yeti_db.arrays import Array
from yeti_db.errors import InputError, StaleError
from yeti_db.naming import suggestion
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, column, delete_owned, next_id, scalar
from yeti_db.training.builds import all_contexts, fresh_build_key


@dataclass(frozen=True)
class Network:
    """`network_id` is None for a generic or source network that is not stored."""

    name: str
    kind: str
    method: str
    context_ids: list[int]
    network_id: int | None = None
    complete_from: float | None = None
    per_gene: int = 0
    stale: bool = False

    @property
    def directed(self) -> bool:
        return self.kind == "knockdown"

    def holds(self, min_weight: float) -> bool:
        """Whether every edge from `min_weight` up is stored."""
        return self.complete_from is not None and min_weight >= self.complete_from

    def require_fresh(self) -> None:
        if self.stale:
            raise StaleError(
                f"{self.name} is stale: the compendium or the build changed after it was made, and only its "
                "stored edges can be read. Run `yeti-db build`, then analyze the dataset again."
            )

    def warn_if_stale(self) -> None:
        if self.stale:
            log.warning("%s is stale: this is as it stood before the compendium or the build changed.", self.name)


def network_genes(con: Connection) -> Array:
    """The keys of the genes that functional networks span, ascending."""
    return arrays(con, "SELECT gene_key FROM network_gene ORDER BY ALL")[0]


def method_suffix(method: str) -> str:
    """What ends the names of a method's built and catalogued networks."""
    return f"@{method}" * (method != "paper")


def replaced_id(con: Connection, name: str, kind: str) -> int | None:
    """The network that a new one of this name and kind would replace."""
    if scalar(con, "SELECT kind FROM stored_network WHERE name = ?", name) not in (None, kind):
        raise InputError(f"{name} is the name of another kind of network. Choose another, or remove that one.")
    found: int | None = scalar(con, "SELECT network_id FROM stored_network WHERE name = ?", name)
    return found


def claim_name(con: Connection, name: str, kind: str) -> int:
    """The ID for a new network, which takes the place of an earlier one of its name."""
    if old := replaced_id(con, name, kind):
        log.info("This replaces the earlier network called %s.", name)
        delete_owned(con, old)
    return next_id(con)


def _context(con: Connection, text: str) -> tuple[int, str]:
    rows = con.execute("SELECT context_id, name, identifier FROM context").fetchall()
    found = [r for r in rows if text in r[1:]] or [r for r in rows if text.lower() in (r[1].lower(), r[2].lower())]
    if len(found) != 1:
        hint = suggestion(text, [row[1] for row in rows])
        raise InputError(f'No context is called {text!r}.{hint} `yeti-db sql "FROM context"` lists them.')
    return found[0][0], found[0][1]


def _stored(con: Connection, name: str) -> tuple[int, float | None, int, bool, str, str] | None:
    rows = con.execute(
        "SELECT network_id, n.complete_from, n.per_gene, stale, n.kind, n.method "
        "FROM stored_network JOIN network n USING (name) WHERE name = ?",
        [name],
    ).fetchall()
    return rows[0] if rows else None


def find_network(con: Connection, name: str, method: str | None = None) -> Network:
    """`method` chooses among the builds for `generic` and `source:`; an analysis has its own."""
    if name.lower().partition("@")[0] == "generic" or name.lower().startswith("source:"):
        stem, _, suffix = name.rpartition("@")
        name, method = (stem, method or suffix) if suffix == "plus" else (name, method or "paper")
        fresh_build_key(con, method)
        if ":" in name:
            context_id, context = _context(con, name.partition(":")[2].strip())
            name, kind, context_ids = f"source:{context}", "source", [context_id]
        else:
            name, kind, context_ids = "generic", "generic", all_contexts(con)
        name += method_suffix(method)
        stored = _stored(con, name)
        return Network(name, kind, method, context_ids, *(stored[:4] if stored else ()))

    stored = _stored(con, name)
    if not stored:
        hint = suggestion(name, ["generic", *column(con, "SELECT name FROM stored_network")])
        raise InputError(f"No network is called {name!r}.{hint} `yeti-db status` lists them.")
    if method not in (None, stored[5]) and stored[4] != "knockdown":
        raise InputError(f"{name} was made with the method {stored[5]}, not {method}. Leave out --method.")
    context_ids = column(con, "FROM selected_contexts(?) ORDER BY 1", stored[0])
    return Network(name, stored[4], stored[5], context_ids, *stored[:4])
