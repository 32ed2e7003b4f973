"""Writing a network to Neo4j, and taking it out."""

import uuid
from dataclasses import dataclass
from typing import Any

import neo4j
import numpy as np
import pandas as pd

from yeti_db import schema
from yeti_db.arrays import Array
from yeti_db.arrays.numbering import renumber
from yeti_db.errors import InputError, YetiError
from yeti_db.genes.index import distinct_symbols
from yeti_db.networks.base import EdgeQuery, OpenNetwork
from yeti_db.parallel import spans
from yeti_db.progress import track
from yeti_db.storage.tables import column, now

_BATCH, _TRANSACTION = 100_000, 100_000
_EDGES = """
UNWIND $nodes AS id MATCH (gene) WHERE elementId(gene) = id
WITH collect(gene) AS genes
UNWIND range(0, size($a) - 1) AS i
WITH i, genes[$a[i]] AS a, genes[$b[i]] AS b
"""
"""Gives the ends of each edge. It looks each gene up once, and not again for each of its edges."""
_UNKNOWN = _EDGES + "CREATE (a)-[:FUNCTIONAL {network: $network, weight: $weight[i], known: false}]->(b)"
_KNOWN = _EDGES + (
    "CREATE (a)-[:FUNCTIONAL {network: $network, weight: $weight[i], known: true, mark: '★'}]->(b), "
    "(a)-[:KNOWN {network: $network, weight: $weight[i]}]->(b)"
)
_REGULATES = _EDGES + (
    "CREATE (a)-[:REGULATES {network: $network, weight: $weight[i], known: $known[i], posterior: $weight[i], "
    "direction: $direction[i]}]->(b)"
)


@dataclass
class Shipment:
    """All that a push needs, so that the warehouse can be closed while it runs."""

    network: OpenNetwork
    properties: dict[str, Any]
    genes: pd.DataFrame
    edges: pd.DataFrame
    processes: pd.DataFrame


def _example_genes(network: OpenNetwork, query: EdgeQuery, edges: pd.DataFrame) -> Array:
    """Choose up to three pushed genes for Browser's guide: those asked for, else of the leading process."""
    if query.keys is not None:
        return query.keys[:3]
    leading = "SELECT unnest(arg_max(members, standardized)) FROM network_source WHERE network_id = ?"
    members = column(network.con, leading, network.network_id)
    inside = edges[edges.gene_a.isin(members) & edges.gene_b.isin(members)]
    strength = (inside if len(inside) else edges).groupby("gene_a").weight.sum()
    return strength.nlargest(3).index.to_numpy()


def pack(network: OpenNetwork, query: EdgeQuery) -> Shipment:
    """Gather the chosen edges of a network, with their genes and its processes."""
    con = network.con
    part, names = network.edges(query), distinct_symbols(con)
    if not len(part.rows):
        raise InputError(f"{network.name} has no such edges, so nothing was pushed. Lower --min-weight, or give --top.")
    genes = con.execute("SELECT gene_key AS rank, gene_id AS id, description FROM gene ORDER BY gene_key").df()
    genes = genes.assign(
        symbol=names, description=genes.description.astype(object).where(genes.description.notna(), None)
    )
    genes = genes.iloc[np.union1d(part.rows.gene_a, part.rows.gene_b)]
    edges = part.rows
    if not network.directed:  # one way round in every network, so that two can be compared
        turned = names[edges.gene_a.to_numpy()] > names[edges.gene_b.to_numpy()]
        edges = edges.assign(
            gene_a=edges.gene_a.mask(turned, edges.gene_b), gene_b=edges.gene_b.mask(turned, edges.gene_a)
        )
    processes = con.execute(
        'SELECT context AS id, name, coefficient, standardized, process_group AS "group", members FROM network_source '
        "WHERE network_id = ? ORDER BY context",
        [network.network_id],
    ).df()
    processes["members"] = [names[members].tolist() for members in processes.members]
    properties = {"kind": network.kind, "method": network.method_name, "genes": len(genes), "edges": len(edges)}
    properties |= {"complete_from": part.complete_from, "per_gene": part.per_gene, "floor": part.floor}
    properties["examples"] = names[_example_genes(network, query, part.rows)].tolist()
    if network.directed:  # so that a pair which the experiment did not test does not pass for a weak edge
        for title, end in (("regulators", "regulator"), ("targets", "target")):
            tested = column(con, f"SELECT DISTINCT {end} FROM regulation_edge WHERE network_id = ?", network.network_id)
            properties[title] = names[tested].tolist()
    around = None if query.keys is None else names[query.keys].tolist()
    return Shipment(
        network,
        properties | {"around": around, "stale": network.stale, "pushed_at": f"{now()} UTC"},
        genes,
        edges.sort_values(["gene_a", "gene_b"]),
        processes,
    )


class _Writer:
    """Transactions of a bounded size on one network. Its node says `complete: false` until the last one.

    Each locks that node, and stops if another push has taken the network over.
    """

    def __init__(self, session: neo4j.Session, name: str) -> None:
        self.session, self.name, self.token, self.pending = session, name, uuid.uuid4().hex, 0
        self.tx = session.begin_transaction()
        self.run("MERGE (n:YetiNetwork {name: $network}) SET n:Network, n.complete = false, n.push = $token")

    def run(self, query: str, size: int = 0, **parameters: Any) -> list[Any]:
        if self.pending >= _TRANSACTION:
            self.tx.commit()
            self.tx, self.pending = self.session.begin_transaction(), 0
            if self.run("MATCH (n:YetiNetwork {name: $network}) SET n.name = n.name RETURN n.push") != [self.token]:
                raise YetiError(f"Another command is pushing or dropping {self.name}, so this one stopped.")
        self.pending += size
        return self.tx.run(query, parameters, network=self.name, token=self.token).value()

    def clear(self) -> None:
        for kind in ("FUNCTIONAL", "KNOWN", "REGULATES", "ANNOTATED"):
            some = f"MATCH (a)-[r:{kind} {{network: $network}}]->(b) USING INDEX r:{kind}(network) "
            some += f"WHERE a:YetiGene AND b:YetiGene|YetiProcess WITH r LIMIT {_TRANSACTION} DELETE r RETURN count(*)"
            while deleted := self.run(some)[0]:
                self.pending += deleted
        self.run("MATCH (:YetiNetwork {name: $network})-[s:SELECTED]->(:YetiProcess) DELETE s")

    def finish(self, last: str, **parameters: Any) -> None:
        """Run the last query, and delete our nodes that nothing is attached to, unless another push is running."""
        self.run(last, **parameters)
        self.run(
            "MATCH (n:YetiGene|YetiProcess) WHERE NOT (n)--() "
            "AND NOT EXISTS { (:YetiNetwork {complete: false}) } DELETE n"
        )
        self.tx.commit()


def _prepare(session: neo4j.Session) -> None:
    for statement in schema.read("graph.cypher").split(";")[:-1]:
        session.run(statement).consume()
    session.run("CALL db.awaitIndexes(600)").consume()


def _create(writer: _Writer, query: str, node: Array, edges: pd.DataFrame, *columns: str) -> None:
    """Create edges between the nodes whose IDs `node` gives by gene key."""
    keys, a, b = renumber(edges.gene_a.to_numpy(), edges.gene_b.to_numpy())
    values = {name: edges[name].tolist() for name in columns}
    writer.run(query, len(edges), nodes=node[keys].tolist(), a=a.tolist(), b=b.tolist(), **values)


def push(session: neo4j.Session, shipment: Shipment) -> None:
    """Write a network to Neo4j, in place of its earlier push."""
    _prepare(session)
    writer, genes, edges = _Writer(session, shipment.network.name), shipment.genes, shipment.edges
    writer.clear()
    node = np.empty(genes["rank"].max() + 1, object)
    node[genes["rank"]] = writer.run(
        "UNWIND $rows AS row MERGE (g:YetiGene {symbol: row.symbol}) SET g:Gene, g += row, g.name = row.symbol "
        "RETURN elementId(g)",
        len(genes),
        rows=genes.to_dict("records"),
    )
    batches = spans(len(edges), _BATCH)
    for batch in track(batches, "Pushing edges", len(batches)):
        some = edges.iloc[batch]
        if shipment.network.directed:
            _create(writer, _REGULATES, node, some, "weight", "known", "direction")
        else:
            _create(writer, _UNKNOWN, node, some[~some.known], "weight")
            _create(writer, _KNOWN, node, some[some.known], "weight")
    writer.run(
        "MATCH (n:YetiNetwork {name: $network}) UNWIND $processes AS row "
        "MERGE (p:YetiProcess {id: row.id}) SET p:Process, p.name = row.name "
        "CREATE (n)-[:SELECTED {coefficient: row.coefficient, standardized: row.standardized, "
        "group: row.group, members: row.members}]->(p) "
        "WITH p, row UNWIND row.members AS symbol MATCH (g:YetiGene {symbol: symbol}) WHERE symbol IN $pushed "
        "CREATE (g)-[:ANNOTATED {network: $network}]->(p)",
        processes=shipment.processes.to_dict("records"),
        pushed=genes.symbol.tolist(),
    )
    done = "MATCH (n:YetiNetwork {name: $network}) SET n += $properties, n.complete = true REMOVE n.push"
    writer.finish(done, properties=shipment.properties)


def drop(session: neo4j.Session, name: str) -> None:
    """Take a network out of Neo4j. A node that the user has linked to other data stays, as an ordinary one."""
    writer = _Writer(session, name)
    writer.clear()
    writer.finish(
        "MATCH (n:YetiNetwork {name: $network}) SET n = {name: $network} REMOVE n:YetiNetwork:Network "
        "WITH n WHERE NOT (n)--() DELETE n"
    )
