"""`report`: one HTML file that needs no network."""

import io
from importlib.metadata import distribution, version
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.explore.figure import ASKED_SCALE
from yeti_db.explore.layout import MAX_GENES, nearest, place
from yeti_db.networks.base import EdgeQuery, OpenNetwork
from yeti_db.outputs import BLUE, GREY, ORANGE, drawing, replacing
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, column, run

MAX_EDGES, SHOWN_AT_FIRST = 2_500, 250
_NEIGHBORS, _DATASETS_LISTED = 100, 8


def _view(network: OpenNetwork, query: EdgeQuery, keys: Array) -> pd.DataFrame:
    """Choose each central gene's best edges, then the strongest between their neighbors."""
    if len(keys) > MAX_GENES // 2:
        raise InputError(f"A report draws up to {MAX_GENES // 2} given genes. For longer lists use `yeti-db modules`.")
    query = EdgeQuery(query.min_weight, max(1, _NEIGHBORS // len(keys)) if query.unbounded else query.top, keys)
    edges = nearest(network.neighborhood(query, among=True), keys, MAX_GENES // 2).copy()
    if not len(edges):
        raise InputError("There are no such edges to draw. Lower --min-weight.")
    edges["central"] = edges.gene_a.isin(keys) | edges.gene_b.isin(keys)
    if len(edges) > MAX_EDGES:
        log.info("Of %s edges the report holds the strongest %s.", f"{len(edges):,}", f"{MAX_EDGES:,}")
    return edges.sort_values("central", ascending=False, kind="stable").head(MAX_EDGES).reset_index(drop=True)


def _evidence(network: OpenNetwork, edges: pd.DataFrame) -> list[list[tuple[str, str, float]]]:
    """List for each edge the prior and the largest parts of its log-odds: name, detail and amount."""
    found = []
    for prior, *parts in network.shares(edges.gene_a.to_numpy(), edges.gene_b.to_numpy()):
        parts.sort(key=lambda part: -abs(part[2]))
        rows = [prior, *parts[:_DATASETS_LISTED]]
        if others := parts[_DATASETS_LISTED:]:
            rows.append((f"{len(others)} other datasets", "", sum(amount for *_, amount in others)))
        found.append([(name, detail, round(float(amount), 3)) for name, detail, amount in rows])
    return found


def _graph(con: Connection, network: OpenNetwork, edges: pd.DataFrame, keys: Array) -> dict[str, Any]:
    genes = np.union1d(edges.gene_a, edges.gene_b)
    labels, about = (
        values[genes] for values in arrays(con, "SELECT symbol, coalesce(description, '') FROM gene ORDER BY gene_key")
    )
    central = np.isin(genes, keys)
    start = edges.weight.nlargest(SHOWN_AT_FIRST).min()
    places = place(edges[edges.central | (edges.weight >= start)], genes, labels, np.where(central, ASKED_SCALE, 1))
    ends = np.searchsorted(genes, edges[["gene_a", "gene_b"]].to_numpy())
    nodes = pd.DataFrame({"label": labels, "about": about, "central": central, "x": places[:, 0], "y": places[:, 1]})
    links = edges.assign(a=ends[:, 0], b=ends[:, 1], evidence=pd.Series(_evidence(network, edges)))
    links = links.drop(columns=["gene_a", "gene_b", "central"])
    return {"nodes": nodes.round(2).to_dict("records"), "edges": links.to_dict("records"), "start": start}


def _lasso_figure(con: Connection, network: OpenNetwork, fit: dict[str, Any], sources: pd.DataFrame) -> str | None:
    steps = column(con, "SELECT coefficients FROM lasso_step WHERE network_id = ? ORDER BY step", network.network_id)
    if not steps:
        return None
    path, drawn = pd.DataFrame([{}, *steps]).fillna(0), io.StringIO()
    named = dict(zip(sources.context.head(4), sources.name.head(4), strict=True))
    with drawing(drawn, 9, 3.3) as figure:
        axes = figure.subplots()
        axes.plot(path.drop(columns=list(named)), color=GREY, linewidth=0.6)
        for (context, name), colour in zip(named.items(), (ORANGE, BLUE, "#3a9a5b", "#8d5bb5"), strict=False):
            axes.plot(path[context], color=colour, linewidth=1.8, label=f" {name[:60]}")
        axes.axvline(fit["step"], color="black", linestyle=":", linewidth=1, label=f" chosen: step {fit['step']}")
        axes.set(xlabel="Lasso step", ylabel="Coefficient", xlim=(0, len(steps)))
        figure.legend(loc="outside right center")
    return "<svg" + drawn.getvalue().partition("<svg")[2]


def _records(result: Connection) -> list[dict[str, Any]]:
    names = [about[0] for about in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def write_report(network: OpenNetwork, path: Path, query: EdgeQuery) -> dict[str, Any]:
    """Write the page. Names reach it only through Jinja's escaping, and its script only as JSON."""
    network.require_fresh()
    con, keys = network.con, network.central_genes() if query.keys is None else query.keys
    graph, fit = _graph(con, network, _view(network, query, keys), keys), network.recorded("summary")
    sources = con.execute(
        "FROM network_source WHERE network_id = ? "
        "ORDER BY max(standardized) OVER (PARTITION BY process_group) DESC, process_group, standardized DESC",
        [network.network_id],
    ).df()
    own = files(__package__)
    template = Environment(autoescape=True, trim_blocks=True).from_string(
        own.joinpath("report.html").read_text("utf-8")
    )
    library = distribution("pyvis").locate_file("pyvis/templates/lib/vis-9.1.2/vis-network.min.js")
    page = template.render(
        network=network,
        version=version("yeti-db"),
        graph=graph,
        groups=[(name, rows.to_dict("records")) for name, rows in sources.groupby("process_group", sort=False)],
        strongest=sources.standardized.abs().max(),
        lasso=_lasso_figure(con, network, fit, sources.sort_values("coefficient", ascending=False)),
        assessments=_records(con.execute("FROM assessment WHERE network_id = ?", [network.network_id])),
        loads=_records(run(con, "report_loads", network_id=network.network_id, with_build=not network.directed)),
        library=Path(str(library)).read_text("utf-8").rpartition("//# sourceMappingURL")[0],
        script=own.joinpath("report.js").read_text("utf-8"),
        style=own.joinpath("report.css").read_text("utf-8"),
    )
    with replacing(path) as target:
        target.write_text(page, encoding="utf-8")
    return {"genes": len(graph["nodes"]), "edges": len(graph["edges"])}
