"""`report`: one HTML file that needs no network."""

import io
import json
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
from yeti_db.networks.explain import edge_evidence
from yeti_db.networks.names import Network, network_genes
from yeti_db.networks.neighbors import neighborhood, stored_edges
from yeti_db.networks.scoring import load_scorer, weight_rows
from yeti_db.networks.sources import describe
from yeti_db.outputs import BLUE, GREY, ORANGE, drawing, replacing
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, column, run, scalar

MAX_EDGES, SHOWN_AT_FIRST = 2_500, 250
_SEED_PROCESSES, _SEEDS_EACH, _NEIGHBORS, _DATASETS_LISTED = 3, 5, 100, 8


def _central_genes(con: Connection, network: Network) -> Array:
    """The best-linked genes of the strongest groups of processes; else the best-linked genes of all."""
    leading = column(
        con,
        "SELECT members FROM network_source WHERE network_id = ? AND coefficient > 0 AND name = process_group "
        "ORDER BY standardized DESC LIMIT ?",
        network.network_id,
        _SEED_PROCESSES,
    )
    if network.directed:
        query = f"SELECT gene_a FROM {stored_edges(con, network)} GROUP BY ALL ORDER BY sum(weight) DESC, 1 LIMIT 10"
        return arrays(con, query)[0]
    if not leading:
        return np.array(_best_linked(con, network, network_genes(con), 2 * _SEEDS_EACH))
    shares = [2 * _SEEDS_EACH, *[_SEEDS_EACH // 2] * (len(leading) - 1)]
    found = [_best_linked(con, network, np.array(keys), share) for keys, share in zip(leading, shares, strict=True)]
    return pd.unique(np.concatenate(found))


def _best_linked(con: Connection, network: Network, keys: Array, count: int) -> Array:
    keys = np.intersect1d(keys, network_genes(con))
    keys = keys[:: len(keys) // 2000 + 1]
    weights = weight_rows(load_scorer(con, network, keys), np.arange(len(keys)), len(keys))
    return np.asarray(keys[np.argsort(-np.sort(weights)[:, -10:].sum(axis=1), kind="stable")[:count]])


def _view(con: Connection, network: Network, keys: Array, min_weight: float | None, top: int | None) -> pd.DataFrame:
    """Each central gene's best edges, then the strongest between their neighbors."""
    if len(keys) > MAX_GENES // 2:
        raise InputError(f"A report draws up to {MAX_GENES // 2} given genes. For longer lists use `yeti-db modules`.")
    if min_weight is None and top is None:
        top = max(1, _NEIGHBORS // len(keys))
    edges = nearest(neighborhood(con, network, keys, min_weight, top, among=True), keys, MAX_GENES // 2).copy()
    if not len(edges):
        raise InputError("There are no such edges to draw. Lower --min-weight.")
    edges["central"] = edges.gene_a.isin(keys) | edges.gene_b.isin(keys)
    if len(edges) > MAX_EDGES:
        log.info("Of %s edges the report holds the strongest %s.", f"{len(edges):,}", f"{MAX_EDGES:,}")
    return edges.sort_values("central", ascending=False, kind="stable").head(MAX_EDGES).reset_index(drop=True)


def _evidence(con: Connection, network: Network, edges: pd.DataFrame) -> list[list[tuple[str, str, float]]]:
    """For each edge: what gives it its log-odds, as name, detail and amount."""
    if network.directed:
        query = "SELECT regulator AS gene_a, target AS gene_b, * FROM regulation_edge WHERE network_id = ?"
        parts = edges.merge(con.execute(query, [network.network_id]).df(), on=["gene_a", "gene_b"])
        return [
            [("(prior)", "", round(prior, 3)), ("knockdown", f"{wells} wells, effect {effect:.2f}", round(factor, 3))]
            for prior, wells, effect, factor in zip(
                parts.prior_log_odds, parts.wells, parts.effect, parts.log_bayes_factor, strict=True
            )
        ]
    names, bins, states, shares = edge_evidence(con, network, edges.gene_a.to_numpy(), edges.gene_b.to_numpy())
    found = []
    for state, (prior, *rest) in zip(states, shares, strict=True):
        order = [d for d in np.argsort(-np.abs(rest), kind="stable") if state[d]]
        rows = [(names[d], f"bin {state[d] - 1} of 0 to {bins[d] - 1}", rest[d]) for d in order[:_DATASETS_LISTED]]
        if others := order[_DATASETS_LISTED:]:
            rows.append((f"{len(others)} other datasets", "", sum(rest[d] for d in others)))
        found.append([(name, detail, round(float(x), 3)) for name, detail, x in [("(prior)", "", prior), *rows]])
    return found


def _graph(con: Connection, network: Network, edges: pd.DataFrame, keys: Array) -> dict[str, Any]:
    genes = np.union1d(edges.gene_a, edges.gene_b)
    labels, about = (
        values[genes] for values in arrays(con, "SELECT symbol, coalesce(description, '') FROM gene ORDER BY gene_key")
    )
    central = np.isin(genes, keys)
    start = edges.weight.nlargest(SHOWN_AT_FIRST).min()
    places = place(edges[edges.central | (edges.weight >= start)], genes, labels, np.where(central, ASKED_SCALE, 1))
    ends = np.searchsorted(genes, edges[["gene_a", "gene_b"]].to_numpy())
    nodes = pd.DataFrame({"label": labels, "about": about, "central": central, "x": places[:, 0], "y": places[:, 1]})
    links = edges.assign(a=ends[:, 0], b=ends[:, 1], evidence=pd.Series(_evidence(con, network, edges)))
    links = links.drop(columns=["gene_a", "gene_b", "central"])
    return {"nodes": nodes.round(2).to_dict("records"), "edges": links.to_dict("records"), "start": start}


def _lasso_figure(con: Connection, network: Network, fit: dict[str, Any], sources: pd.DataFrame) -> str | None:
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


def write_report(
    con: Connection, network: Network, path: Path, keys: Array | None, min_weight: float | None, top: int | None
) -> dict[str, Any]:
    """Names reach the page only through Jinja's escaping, and the script only as JSON."""
    network.require_fresh()
    keys = _central_genes(con, network) if keys is None else keys
    graph = _graph(con, network, _view(con, network, keys, min_weight, top), keys)
    fit = json.loads(scalar(con, "SELECT summary FROM stored_network WHERE name = ?", network.name) or "{}")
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
        summary=describe(fit) if network.kind == "yeti" else None,
        fit=fit,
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
