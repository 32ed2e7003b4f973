"""What there is to say about one network as a whole: its study, its processes and its inputs."""

import io
from typing import Any

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.networks.base import OpenNetwork
from yeti_db.networks.gene_table import gene_table
from yeti_db.networks.sources import sources
from yeti_db.outputs import BLUE, GREY, ORANGE, drawing
from yeti_db.progress import quietly
from yeti_db.storage.tables import column, run
from yeti_db.studies.findings import FDR, gene_findings
from yeti_db.studies.study import sample_table


def _is_analysis(network: OpenNetwork) -> bool:
    try:
        network.study_id()
    except InputError:
        return False
    return True


def _members(network: OpenNetwork) -> dict[str, list[str]]:
    """List the genes of each selected process, by its identifier."""
    rows = network.con.execute(
        "SELECT context, list(symbol ORDER BY symbol) FROM "
        "(SELECT context, unnest(members) AS gene_key FROM network_source WHERE network_id = ?) "
        "JOIN gene USING (gene_key) GROUP BY context",
        [network.network_id],
    )
    return dict(rows.fetchall())


def _lasso_figure(network: OpenNetwork, processes: pd.DataFrame) -> str | None:
    """Draw the lasso's path as SVG, if the network's method has one."""
    query = "SELECT coefficients FROM lasso_step WHERE network_id = ? ORDER BY step"
    if not (steps := column(network.con, query, network.network_id)):
        return None
    path, drawn = pd.DataFrame([{}, *steps]).fillna(0), io.StringIO()
    named = dict(zip(processes.context.head(4), processes.name.head(4), strict=True))
    chosen = network.recorded("summary")["step"]
    with drawing(drawn, 9, 3.3) as figure:
        axes = figure.subplots()
        axes.plot(path.drop(columns=list(named)), color=GREY, linewidth=0.6)
        for (context, name), colour in zip(named.items(), (ORANGE, BLUE, "#3a9a5b", "#8d5bb5"), strict=False):
            axes.plot(path[context], color=colour, linewidth=1.8, label=f" {name[:60]}")
        axes.axvline(chosen, color="black", linestyle=":", linewidth=1, label=f" chosen: step {chosen}")
        axes.set(xlabel="Lasso step", ylabel="Coefficient", xlim=(0, len(steps)))
        figure.legend(loc="outside right center")
    return drawn.getvalue()


def _loads(network: OpenNetwork) -> pd.DataFrame:
    """List what became of the rows of the network's own file, and of the files that its build rests on."""
    loads = run(network.con, "report_loads", network_id=network.network_id, with_build=not network.directed).df()
    lost = [
        "; ".join(f"{loss['n']:,} {loss['outcome']}: {loss['reason']}" for loss in losses) if present else ""
        for losses, present in zip(loads.losses, loads.losses.notna(), strict=True)
    ]
    loads = loads.assign(losses=lost).sort_values("own", ascending=False, kind="stable")
    return loads.rename(columns={"n_read": "read"}).drop(columns="own")


def with_names(samples: pd.DataFrame) -> pd.DataFrame:
    """Put the samples' names in a first column, under a title that none of their labels has."""
    return samples.reset_index(names="(sample)" if "sample" in samples else "sample", allow_duplicates=True)


def genes(network: OpenNetwork) -> pd.DataFrame | None:
    """Return the statistics of all genes of an analysis, in the columns that hold any."""
    with quietly():
        return gene_table(network, 0).dropna(axis="columns", how="all") if _is_analysis(network) else None


def study(network: OpenNetwork) -> dict[str, Any]:
    """Describe a network. Only an analysis has processes and samples, and only a knockdown network an assessment."""
    found: dict[str, Any] = {
        "name": network.name,
        "kind": network.kind,
        "stale": network.stale,
        "description": network.describe(),
        "loads": _loads(network),
    }
    if network.directed:
        query = "SELECT * EXCLUDE network_id FROM assessment WHERE network_id = ?"
        found["assessment"] = network.con.execute(query, [network.network_id]).df()
    if _is_analysis(network):
        with quietly():
            processes = sources(network)
        query = "SELECT title, decisions ->> '$.notes[*]' FROM study JOIN input USING (input_id) WHERE input_id = ?"
        ((title, notes),) = network.con.execute(query, [network.study_id()]).fetchall()
        found |= {
            "title": title,
            "notes": notes,
            "summary": (summary := network.recorded("summary")),
            "findings": (findings := gene_findings(network.con, network.study_id())),
            "verdict": findings and findings.verdict(summary.get("changed", 0), summary.get("tested", 0), "processes"),
            "fdr": FDR,
            "processes": processes,
            "members": _members(network),
            "samples": with_names(sample_table(network.con, network.study_id())),
            "lasso": _lasso_figure(network, processes),
        }
    return found
