"""The named Cypher queries, with the two phrases that several of them share written out."""

import re

from yeti_db import queries

_PHRASES = {
    # Whether the push of network {0} holds all of gene {1}'s edges from weight {2} up: either it holds every such
    # edge, or it holds each gene's best ones and this gene has fewer than that.
    "ALL_PUSHED": (
        "({1}.symbol IN coalesce({0}.around, [{1}.symbol]) AND CASE WHEN {0}.complete_from <= {2} THEN true "
        "WHEN {0}.floor <= {2} THEN {0}.per_gene > COUNT {{ ({1})-[held:FUNCTIONAL|REGULATES]-(:YetiGene) "
        "WHERE [held.network] = [{0}.name] AND held.weight >= {2} }} ELSE false END)"
    ),
    # Browser styles an edge by its type alone, so a known edge between `a` and `b` is drawn as its KNOWN twin.
    "DRAWN": "head([(a)-[twin:KNOWN]-(b) WHERE [twin.network] = [{0}.network] | twin] + {0})",
}


def named_query(name: str, *, picture: bool) -> str:
    """Return a query that is ready to run. Its last column, `picture`, is only for Browser to draw."""
    text = queries.read(f"{name}.cypher")
    if not picture:
        text = re.sub(r",\n[^\n]* AS picture\s*$", "", text)
    return re.sub(
        rf"\b({'|'.join(_PHRASES)})\(([^()]*)\)", lambda call: _PHRASES[call[1]].format(*call[2].split(", ")), text
    )
