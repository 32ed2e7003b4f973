"""Named and ad hoc Cypher, as frames."""

from collections.abc import Sequence
from typing import Any

import neo4j
import pandas as pd
from neo4j import graph

from yeti_db.graph.cypher import named_query
from yeti_db.networks.base import UNLIMITED
from yeti_db.progress import log

_LISTED = ("name", "kind", "method", "complete", "genes", "edges", "complete_from", "around", "pushed_at")


def _plain(value: Any) -> Any:
    if isinstance(value, graph.Path):
        return [*map(_plain, value.relationships)]
    if isinstance(value, graph.Relationship):
        return {"type": value.type} | dict(value)
    if isinstance(value, graph.Node | dict):
        return {key: _plain(item) for key, item in value.items()}
    return [*map(_plain, value)] if isinstance(value, list) else value


def cypher(session: neo4j.Session, query: str, parameters: dict[str, Any]) -> pd.DataFrame:
    """Run a query and return its rows. Nodes and relationships come as their properties."""
    result = session.run(query, parameters)
    frame = pd.DataFrame(list(map(tuple, result)), columns=list(result.keys()))
    for name in frame.columns[frame.dtypes == "object"]:
        frame[name] = frame[name].map(_plain)
    return frame


def named(session: neo4j.Session, name: str, **parameters: Any) -> pd.DataFrame:
    """Run one of the named queries."""
    return cypher(session, named_query(name, picture=False), parameters)


def networks(session: neo4j.Session) -> pd.DataFrame:
    """List the pushed networks."""
    return cypher(
        session, f"MATCH (n:YetiNetwork) RETURN {', '.join(f'n.{c} AS {c}' for c in _LISTED)} ORDER BY name", {}
    )


def holds_all(network: dict[str, Any], min_weight: float) -> bool:
    """Tell whether a pushed network has every one of its edges from `min_weight` up."""
    return not network.get("around") and network.get("complete_from", 2) <= min_weight


def least_weight(given: float | None, usual: float, *networks: dict[str, Any]) -> float:
    """Return the weight that the user gave, else `usual`, raised to where these pushes hold every edge."""
    if given is not None:
        return given
    least = float(max(usual, *(network.get("complete_from", 0) for network in networks)))
    if least > usual:
        log.info("Using the edges from %.4g up, as weaker ones were not all pushed.", least)
    return least


def incomplete_genes(
    session: neo4j.Session, network: dict[str, Any], genes: Sequence[str], min_weight: float, top: int = UNLIMITED
) -> list[str]:
    """List the genes whose `top` edges from `min_weight` up may not all have been pushed."""
    if holds_all(network, min_weight):
        return []
    choice = {"network": network["name"], "genes": list(genes), "min_weight": min_weight, "top": top}
    return named(session, "incomplete", **choice).symbol.tolist()


def warn_of_partial_push(network: dict[str, Any], consequence: str) -> None:
    """Say what was pushed of a network, and what therefore could not be decided."""
    if around := network.get("around"):
        held = f"the edges around {', '.join(around[:8])}"
    elif "complete_from" in network:
        held = f"every edge from {network['complete_from']:.4g} up"
    else:
        held = f"each gene's best {network['per_gene']} edges"
    log.warning(
        "Of %s, Neo4j holds only %s, so %s. Push it with a lower --min-weight, and without --top or genes.",
        *(network["name"], held, consequence),
    )
