"""The commands of `Warehouse.graph`, which put networks in Neo4j and query them there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yeti_db.errors import InputError, YetiError
from yeti_db.gene_lists import gene_names
from yeti_db.outputs import replacing
from yeti_db.progress import log
from yeti_db.session import Session, edge_query

if TYPE_CHECKING:
    import neo4j
    import pandas as pd

    from yeti_db.gene_lists import Genes


@contextmanager
def _server(*, write: bool = False) -> Iterator[neo4j.Session]:
    from yeti_db.graph.connection import connected
    from yeti_db.graph.login import find_login

    with connected(find_login(), write=write) as session:
        yield session


@dataclass(frozen=True)
class Graph:
    """Networks in the Neo4j server of `NEO4J_URI`, else in that of `up`. Queries work without the warehouse file."""

    _session: Session

    def up(self, bolt_port: int | None = None, http_port: int | None = None) -> pd.DataFrame:
        """Start the local server, and return where it is."""
        import pandas as pd

        from yeti_db.graph import server

        with self._session.working():
            found = server.start(bolt_port, http_port)
        where = {"browser": found.browser, "uri": found.uri, "user": server.USER}
        return pd.DataFrame([where | {"password_file": str(server.password_file())}])

    def down(self) -> None:
        """Stop the local server. Its data stays."""
        from yeti_db.graph import server

        log.info("Neo4j is stopped." if server.stop() else "No local Neo4j was running.")

    def push(
        self,
        network: str,
        min_weight: float | None = None,
        top: int | None = None,
        genes: Genes | None = None,
        *,
        method: str | None = None,
    ) -> pd.DataFrame:
        """Put a network in Neo4j in place of its earlier push: what is stored, unless bounds or `genes` are given."""
        from yeti_db.graph import ask, push

        with _server(write=True) as session:
            ask.networks(session)  # a server that is down shows before any long work
            with self._session.network(network, method) as found:
                shipment = push.pack(found, edge_query(found, genes, min_weight, top))
            push.push(session, shipment)
            listed = ask.networks(session)
        return listed[listed.name == shipment.network.name].reset_index(drop=True)

    def drop(self, network: str) -> None:
        """Take a network out of Neo4j."""
        from yeti_db.graph import push

        with _server(write=True) as session:
            push.drop(session, self._network(session, network, whole=False)["name"])
        log.info("%s is no longer in Neo4j.", network)

    def _network(self, session: neo4j.Session, network: str, *, whole: bool = True) -> dict[str, Any]:
        """Return a network's properties in Neo4j. The warehouse knows other spellings, such as a context's ID."""
        from yeti_db.naming import suggestion

        known = {node["name"]: dict(node) for node in session.run("MATCH (n:YetiNetwork) RETURN n").value()}
        if network not in known or network.startswith(("generic", "source:")):  # these mean the default method's
            with suppress(YetiError), self._session.network(network) as found:
                network = found.name if found.name in known else network
        if network not in known:
            hint = suggestion(network, list(known)) or " Run `yeti-db graph push`."
            raise InputError(f"Neo4j has no network called {network!r}.{hint}")
        if whole and not known[network]["complete"]:
            raise YetiError(f"{network} is incomplete in Neo4j: a push is running or was cut off. Push it again.")
        return known[network]

    def _symbols(self, session: neo4j.Session, network: str, genes: Genes) -> list[str]:
        """Return the genes' symbols in Neo4j. Other names are looked up in the warehouse, else as IDs."""
        names = list(dict.fromkeys(gene_names(genes)))
        found = {s: s for s in session.run("MATCH (g:YetiGene) WHERE g.symbol IN $n RETURN g.symbol", n=names).value()}
        others = [name for name in names if name not in found]
        if others and self._session.path.exists():
            from yeti_db.genes.index import GeneIndex, distinct_symbols
            from yeti_db.genes.orthologs import use_mouse_names
            from yeti_db.networks.names import stored_record

            with self._session.reading() as con:
                if record := stored_record(con, network):
                    use_mouse_names(con, record["network_id"])
                found |= dict(zip(others, distinct_symbols(con, GeneIndex(con).require(others)), strict=True))
        for name in (name for name in others if name not in found):
            query = "MATCH (g:YetiGene) WHERE toUpper($name) IN [toUpper(g.symbol), g.id] RETURN g.symbol"
            if len(matches := session.run(query, name=name).value()) != 1:
                raise InputError(f"No one gene in Neo4j is called {name!r}. Give --db to use other identifiers.")
            found[name] = matches[0]
        return list(dict.fromkeys(found[name] for name in names))

    def _ask(self, session: neo4j.Session, query: str, **parameters: Any) -> pd.DataFrame:
        from yeti_db.graph import ask
        from yeti_db.networks.base import EdgeQuery

        EdgeQuery(parameters.get("min_weight"), parameters.get("top"))  # which checks them
        EdgeQuery(parameters.get("min_posterior"), None)
        return ask.named(session, query, **parameters)

    def neighbors(
        self,
        network: str,
        genes: Genes,
        min_weight: float | None = None,
        top: int | None = None,
        *,
        among: bool = False,
    ) -> pd.DataFrame:
        """Return the edges at some genes as `Warehouse.neighbors` does, as far as the pushed edges decide them."""
        from yeti_db.graph import ask
        from yeti_db.networks.base import EdgeQuery

        top = EdgeQuery(min_weight, top).per_gene
        with _server() as session:
            found, names = self._network(session, network), self._symbols(session, network, genes)
            edges = self._ask(
                session, "neighbors", network=found["name"], genes=names, min_weight=min_weight, top=top, among=among
            )
            unsure = set(ask.incomplete_genes(session, found, names, min_weight or 0, top))
            if among and len(edges):
                least = edges.weight.min() if min_weight is None else min_weight
                # An edge between two genes is there if either of them has all its edges.
                lacking = ask.incomplete_genes(session, found, sorted({*edges.gene_a, *edges.gene_b}), float(least))
                unsure |= set(lacking if len(lacking) > 1 else [])
        if unsure:
            ask.warn_of_partial_push(found, f"edges of {len(unsure):,} genes may be missing")
        return edges if found["kind"] == "knockdown" else edges.drop(columns="direction")

    def path(self, network: str, source: str, target: str, min_weight: float | None = None) -> pd.DataFrame:
        """Return the path of up to four edges with the highest product of weights, else the shortest.

        Args:
            network: A pushed network.
            source: The gene at which the path starts.
            target: The gene at which it ends.
            min_weight: Use the edges from this weight up; else from where the push holds them all.
        """
        from yeti_db.graph import ask

        with _server() as session:
            found, ends = self._network(session, network), self._symbols(session, network, [source, target])
            if len(ends) < 2:
                raise InputError("Give two different genes.")
            least = ask.least_weight(min_weight, 0, found)
            steps = self._ask(session, "path", network=found["name"], source=ends[0], target=ends[1], min_weight=least)
        if not len(steps) and ask.holds_all(found, least):
            log.warning("No path of edges from %.4g up leads from %s to %s.", least, *ends)
        elif not len(steps):
            ask.warn_of_partial_push(found, "this 1 path cannot be decided")
        return steps

    def changes(
        self, network: str, other: str, min_weight: float | None = None, top: int | None = None
    ) -> pd.DataFrame:
        """Return the edges that were gained and lost between two pushed networks, the largest changes first.

        Args:
            network: The network before.
            other: The network after.
            min_weight: The weight that an edge must reach; else 0.3, or from where both pushes hold every edge.
            top: Only this many changes.
        """
        from yeti_db.graph import ask
        from yeti_db.networks.base import UNLIMITED

        with _server() as session:
            both = before, after = self._network(session, network), self._network(session, other)
            if before == after or (before["kind"] == "knockdown") != (after["kind"] == "knockdown"):
                raise InputError("Give two different networks, both functional or both from knockdowns.")
            least = ask.least_weight(min_weight, 0.3, *both)
            choice = {"network": before["name"], "other": after["name"], "min_weight": least}
            edges = self._ask(session, "changes", **choice, top=UNLIMITED if top is None else top, undecided=False)
            partial = [found for found in both if not ask.holds_all(found, least)]
            if (partial or "regulators" in before) and (
                undecided := len(self._ask(session, "changes", **choice, top=UNLIMITED, undecided=True))
            ):
                log.warning("%s edges are left out, as Neo4j lacks their weight in one network.", f"{undecided:,}")
        for found in partial:
            ask.warn_of_partial_push(found, "changes may be missing")
        return edges

    def hubs(self, network: str, min_weight: float | None = None, top: int = 20) -> pd.DataFrame:
        """Return the genes with the most weight on their edges.

        Args:
            network: A pushed network.
            min_weight: Count the edges from this weight up; else from where the push holds them all.
            top: How many genes to return.
        """
        from yeti_db.graph import ask

        with _server() as session:
            found = self._network(session, network)
            least = ask.least_weight(min_weight, 0, found)
            if not ask.holds_all(found, least):
                ask.warn_of_partial_push(found, f"the order of its {found['genes']:,} genes cannot be decided")
            return self._ask(session, "hubs", network=found["name"], min_weight=least, top=top)

    def regulators(
        self,
        network: str,
        genes: Genes,
        knockdowns: str,
        min_weight: float | None = None,
        min_posterior: float | None = None,
        top: int = 20,
    ) -> pd.DataFrame:
        """Return the genes that regulate `genes` and their neighbors.

        Args:
            network: The pushed functional network in which to find the neighbors.
            genes: The genes to start from.
            knockdowns: A pushed knockdown network.
            min_weight: The least weight of a neighbor; else 0.3, or from where the push holds every edge.
            min_posterior: The least posterior of a regulation; else 0.5, or likewise.
            top: How many regulators to return.
        """
        from yeti_db.graph import ask
        from yeti_db.networks.base import UNLIMITED

        with _server() as session:
            found, directed = self._network(session, network), self._network(session, knockdowns)
            if directed["kind"] != "knockdown":
                raise InputError(f"{knockdowns} is not a knockdown network.")
            names = self._symbols(session, network, genes)
            least, posterior = ask.least_weight(min_weight, 0.3, found), ask.least_weight(min_posterior, 0.5, directed)
            choice = {"network": found["name"], "genes": names, "min_weight": least}
            rows = self._ask(
                session, "regulators", **choice, knockdowns=directed["name"], min_posterior=posterior, top=top
            )
            near = self._ask(session, "neighbors", **choice, top=UNLIMITED, among=False).gene_b
            for pushed, needed, cut in ((found, names, least), (directed, sorted({*names, *near}), posterior)):
                if unsure := ask.incomplete_genes(session, pushed, needed, cut):
                    ask.warn_of_partial_push(
                        pushed, f"edges of {len(unsure):,} genes may be missing, and the regulators cannot be decided"
                    )
                    rows = rows.head(0)
        return rows

    def processes(self, network: str, genes: Genes | None = None) -> pd.DataFrame:
        """Return the selected processes, and which of `genes` each holds."""
        with _server() as session:
            names = [] if genes is None else self._symbols(session, network, genes)
            return self._ask(session, "processes", network=self._network(session, network)["name"], genes=names)

    def cypher(self, query: str, parameters: dict[str, Any] | None = None, *, write: bool = False) -> pd.DataFrame:
        """Run Cypher, read-only unless `write`."""
        from yeti_db.graph import ask

        if not query.strip():
            raise InputError("The query is empty.")
        with _server(write=write) as session:
            return ask.cypher(session, query, parameters or {})

    def guide(self, out: str | Path, *, replace: bool = False) -> None:
        """Write the Browser guide, the style sheet and the queries into a folder.

        Args:
            out: The folder.
            replace: Overwrite files of the same names that differ, such as a query that you edited.
        """
        from yeti_db.graph.guide import guide_files

        for name, text in guide_files().items():
            if not replace and (old := Path(out, name)).exists() and old.read_bytes() != text.encode():
                raise InputError(f"{out} holds a different {name} already. Choose another folder, or give --replace.")
        Path(out).mkdir(parents=True, exist_ok=True)
        for name, text in guide_files().items():
            with replacing(Path(out, name)) as target:
                target.write_bytes(text.encode())
        log.info("Drag yeti.grass and the .cypher files of %s into Neo4j Browser.", out)

    def list(self) -> pd.DataFrame:
        """List the networks in Neo4j."""
        from yeti_db.graph import ask

        with _server() as session:
            return ask.networks(session)
