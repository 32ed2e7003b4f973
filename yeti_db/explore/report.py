"""`report`: the pages of one network in one HTML file, which holds the answers that a server would give."""

from pathlib import Path
from typing import Any

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.explore.pages.document import document
from yeti_db.explore.pages.study import genes, study
from yeti_db.explore.pages.view import Choice, choose, drawing, gene_names
from yeti_db.networks.base import OpenNetwork
from yeti_db.outputs import replacing

_PARTS_LISTED = 8


def _evidence(network: OpenNetwork, edges: pd.DataFrame) -> list[list[tuple[str, str, float]]]:
    """List for each edge the prior and the largest parts of its log-odds: name, detail and amount."""
    found = []
    for prior, *parts in network.shares(edges.gene_a.to_numpy(), edges.gene_b.to_numpy()):
        parts.sort(key=lambda part: -abs(part[2]))
        rows = [prior, *parts[:_PARTS_LISTED]]
        if others := parts[_PARTS_LISTED:]:
            rows.append((f"{len(others)} others", "", sum(amount for *_, amount in others)))
        found.append([(name, detail, round(float(amount), 3)) for name, detail, amount in rows])
    return found


def write_report(network: OpenNetwork, path: Path, choice: Choice) -> dict[str, Any]:
    """Write the page, and return the numbers of genes and edges in its picture."""
    network.require_fresh()
    view = choose(network, choice)
    if not len(view.edges):
        raise InputError("There are no such edges to draw. Lower --min-weight.")
    answers = {
        "study": study(network),
        "genes": genes(network),
        "view": drawing(network, view),
        "names": gene_names(network, view.keys),
        "evidence": _evidence(network, view.edges),
    }
    with replacing(path) as target:
        target.write_text(document(answers), encoding="utf-8")
    return {"genes": len(view.keys), "edges": len(view.edges)}
