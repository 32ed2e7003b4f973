"""`yeti-db graph ...`"""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from yeti_db import InputError, Warehouse
from yeti_db.cli.common import NetworkName, QueryMethod, command, group
from yeti_db.cli.networks import Among, Around, GeneFile, GeneNames, MinWeight, Top, chosen_genes

app = group("Networks in Neo4j: the server of `graph up`, or the one in NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD.")

Least = Annotated[float | None, Option(help="Use edges from this weight up; by default no lower than all were pushed.")]
Rows = Annotated[int, Option(help="How many to print.")]
Port = Annotated[int | None, Option(min=0, max=65535, help="Else Neo4j's usual one, or any if that is taken.")]


@command(app, "graph up")
def up(warehouse: Warehouse, bolt_port: Port = None, http_port: Port = None) -> Any:
    """Start a local Neo4j on loopback, and print its Browser address. Needs Java, and the first time Maven."""
    return warehouse.graph.up(bolt_port, http_port)


@command(app, "graph down")
def down(warehouse: Warehouse) -> None:
    """Stop the local Neo4j. Its data stays."""
    warehouse.graph.down()


@command(app, "graph push flu --min-weight 0.2")
def push(
    warehouse: Warehouse,
    network: NetworkName,
    genes: Around = None,
    gene_file: GeneFile = None,
    min_weight: MinWeight = None,
    top: Top = None,
    method: QueryMethod = None,
) -> Any:
    """Put a network in Neo4j, in place of its earlier push. With no bound: its stored edges, or posteriors from 0.5."""
    return warehouse.graph.push(network, min_weight, top, chosen_genes(genes, gene_file) or None, method=method)


@command(app, "graph list", name="list")
def list_networks(warehouse: Warehouse) -> Any:
    """List the networks in Neo4j."""
    return warehouse.graph.list()


@command(app, "graph drop flu")
def drop(warehouse: Warehouse, network: NetworkName) -> None:
    """Take a network out of Neo4j."""
    warehouse.graph.drop(network)


@command(app, "graph neighbors flu BIRC2 BIRC3 XIAP RIPK1 RIPK3 --min-weight 0.3")
def neighbors(
    warehouse: Warehouse,
    network: NetworkName,
    genes: GeneNames = None,
    gene_file: GeneFile = None,
    min_weight: MinWeight = None,
    top: Top = None,
    among: Among = False,
) -> Any:
    """Print the edges at some genes, as `neighbors` does, but through Cypher."""
    return warehouse.graph.neighbors(network, chosen_genes(genes, gene_file), min_weight, top, among=among)


@command(app, "graph path flu BIRC3 IFIT1")
def path(warehouse: Warehouse, network: NetworkName, source: str, target: str, min_weight: Least = None) -> Any:
    """Print the path of up to four edges with the highest product of weights, else the shortest."""
    return warehouse.graph.path(network, source, target, min_weight)


@command(app, "graph changes seasonal pandemic --min-weight 0.3")
def changes(
    warehouse: Warehouse,
    network: NetworkName,
    other: Annotated[str, Argument(help="The network that gained and lost.")],
    min_weight: Least = None,
    top: Annotated[int | None, Option(help="Only this many of the largest changes.")] = None,
) -> Any:
    """Print the edges gained and lost between two networks."""
    edges = warehouse.graph.changes(network, other, min_weight, top)
    edges.attrs["preview"] = top or 50
    return edges


@command(app, "graph hubs flu --min-weight 0.3")
def hubs(warehouse: Warehouse, network: NetworkName, min_weight: Least = None, top: Rows = 20) -> Any:
    """Print the genes with the most weight on their edges."""
    return warehouse.graph.hubs(network, min_weight, top)


@command(app, "graph regulators flu BIRC3 RIPK1 --knockdowns a549")
def regulators(
    warehouse: Warehouse,
    network: NetworkName,
    knockdowns: Annotated[str, Option(help="A pushed knockdown network.")],
    genes: GeneNames = None,
    gene_file: GeneFile = None,
    min_weight: Least = None,
    min_posterior: Least = None,
    top: Rows = 20,
) -> Any:
    """Print who regulates some genes and their neighbors."""
    return warehouse.graph.regulators(
        network, chosen_genes(genes, gene_file), knockdowns, min_weight, min_posterior, top
    )


@command(app, "graph processes flu BIRC3 RIPK1")
def processes(warehouse: Warehouse, network: NetworkName, genes: GeneNames = None, gene_file: GeneFile = None) -> Any:
    """Print a network's selected processes, and which of some genes each holds."""
    return warehouse.graph.processes(network, chosen_genes(genes, gene_file) or None)


@command(app, "graph cypher 'MATCH (g:Gene {symbol: $s}) RETURN g.description' --param s=BIRC3")
def cypher(
    warehouse: Warehouse,
    query: Annotated[str, Argument(help="Cypher.")],
    param: Annotated[list[str] | None, Option(help="NAME=VALUE, as JSON or else as text. May be repeated.")] = None,
    write: Annotated[bool, Option("--write", help="Allow changes.")] = False,
) -> Any:
    """Run Cypher, read-only unless asked."""
    parameters = {}
    for name, equals, value in (given.partition("=") for given in param or []):
        if not equals:
            raise InputError(f"Write --param {name}=VALUE.")
        try:
            parameters[name] = json.loads(value)
        except ValueError:
            parameters[name] = value
    return warehouse.graph.cypher(query, parameters, write=write)


@command(app, "graph guide --out browser")
def guide(
    warehouse: Warehouse,
    out: Annotated[Path, Option(help="A folder.")],
    replace: Annotated[bool, Option("--replace", help="Overwrite files there that differ.")] = False,
) -> None:
    """Write the Browser guide, style sheet and queries, for a server that `graph up` did not start."""
    warehouse.graph.guide(out, replace=replace)
