"""Named and ad hoc Cypher, as frames."""

import re
from collections.abc import Sequence
from typing import Any

import neo4j
import pandas as pd
from neo4j import graph

from yeti_db import queries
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
    """Nodes and relationships come as their properties."""
    result = session.run(query, parameters)
    frame = pd.DataFrame(list(map(tuple, result)), columns=list(result.keys()))
    for name in frame.columns[frame.dtypes == "object"]:
        frame[name] = frame[name].map(_plain)
    return frame


def named(session: neo4j.Session, name: str, **parameters: Any) -> pd.DataFrame:
    """Without the last column, `picture`, which is there for Browser to draw."""
    return cypher(session, re.sub(r",\n[^\n]* AS picture\s*$", "", queries.read(f"{name}.cypher")), parameters)


def networks(session: neo4j.Session) -> pd.DataFrame:
    return cypher(
        session, f"MATCH (n:YetiNetwork) RETURN {', '.join(f'n.{c} AS {c}' for c in _LISTED)} ORDER BY name", {}
    )


def warn_if_cut(network: dict[str, Any], min_weight: float, top: int | None = None, genes: Sequence[str] = ()) -> None:
    """Say so if the answer may lack edges that the warehouse has."""
    around, complete_from = network.get("around"), network.get("complete_from")
    enough_best = top is not None and top <= network["per_gene"] and min_weight >= network["floor"]
    if around and not (genes and set(genes) <= set(around)):
        log.warning("Neo4j holds only the edges of %s around %s.", network["name"], ", ".join(around[:8]))
    elif not enough_best and (complete_from is None or min_weight < complete_from):
        held = (
            "the best edges of each gene" if complete_from is None else f"every edge only from {complete_from:.4g} up"
        )
        log.warning("Of %s, Neo4j holds %s, so some may be missing. Push it with wider bounds.", network["name"], held)
