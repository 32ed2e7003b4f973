"""What the pages can ask. Each question is a function of the site and of checked arguments."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, validate_call

from yeti_db.explore.export import WRITERS
from yeti_db.explore.pages import study as study_page
from yeti_db.explore.pages.view import Choice, choose, drawing, exported, gene_names
from yeti_db.explore.report import write_report
from yeti_db.genes.index import GeneIndex
from yeti_db.networks.lookup import find_network
from yeti_db.storage.tables import scalar
from yeti_db.web.guard import UPLOAD_BYTES
from yeti_db.web.site import Site

MOST_CANDIDATES, _COMPARED = 1_000, 15
QUESTIONS: dict[str, Callable[..., Any]] = {}
"""A question that returns bytes is a file to download. Any other answer goes out as JSON."""


def question[F: Callable[..., Any]](function: F) -> F:
    """Let the pages call a function by its name, with arguments of the annotated types only."""
    QUESTIONS[function.__name__] = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
    return function


@question
def home(site: Site) -> dict[str, Any]:
    """Say which warehouse this is, and what it holds."""
    warehouse = site.warehouse
    exists = warehouse.path.exists()
    return {
        "file": warehouse.path.name,
        "demo": warehouse is not site.own,
        "status": warehouse.status() if exists else None,
        "changed": warehouse.path.stat().st_mtime if exists else None,
        "upload_bytes": UPLOAD_BYTES,
    }


@question
def leave_demo(site: Site) -> None:
    """Go back from the demo to the user's own warehouse."""
    site.warehouse = site.own


@question
def job(site: Site) -> dict[str, Any] | None:
    """Report on the latest job."""
    return site.job.status() if site.job else None


@question
def cancel(site: Site) -> None:
    """End the running job."""
    site.cancel()


@question
def study(site: Site, network: str) -> dict[str, Any]:
    """Describe a network, with its processes and inputs."""
    with site.warehouse._session.network(network) as found:
        return study_page.study(found)


@question
def genes(site: Site, network: str) -> Any:
    """List the statistics of an analysis's genes. Other networks have none."""
    with site.warehouse._session.network(network) as found:
        return study_page.genes(found)


@question
def modules(site: Site, network: str) -> dict[str, Any]:
    """Find a network's modules, with all tables about them."""
    from yeti_db.explore.modules import find_modules_in_steps

    session = site.warehouse._session
    with session.working():
        return find_modules_in_steps(partial(session.network, network), None, None, None)


@question
def view(site: Site, choice: Choice) -> dict[str, Any]:
    """Choose and place the genes and edges of a picture."""
    with site.warehouse._session.network(choice.network) as found:
        return drawing(found, choose(found, choice))


@question
def names(site: Site, network: str, gene: str) -> dict[str, list[str]]:
    """List all names of one gene."""
    with site.warehouse._session.network(network) as found:
        return gene_names(found, GeneIndex(found.con).require([gene]))


@question
def suggest(site: Site, text: str) -> Any:
    """List the genes with a name that starts with `text`, exact matches and official symbols first."""
    return site.warehouse.sql(
        "SELECT symbol AS gene, arg_min(name, (lookup <> $1, rank)) AS name, description "
        "FROM gene_name JOIN gene USING (gene_key) WHERE starts_with(lookup, $1) AND in_scope "
        "GROUP BY symbol, description ORDER BY min((lookup <> $1, rank, length(lookup))), symbol LIMIT 8",
        [text.strip().upper()],
    )


@question
def explain(site: Site, network: str, gene_a: str, gene_b: str) -> dict[str, Any]:
    """Give the reasons for an edge, in words and as shares of its log-odds."""
    with site.warehouse._session.network(network) as found:
        pair = GeneIndex(found.con).require([gene_a, gene_b]).tolist()
        parts = found.explain(*pair)
        query = "SELECT max(direct) FROM regulation_edge WHERE network_id = ? AND regulator = ? AND target = ?"
        direct = scalar(found.con, query, found.network_id, *pair) if found.directed else None
    return {"parts": parts, "sentences": parts.attrs.get("summary", []), "direct": direct}


@question
def compare(site: Site, first: str, second: str) -> dict[str, Any]:
    """Compare two networks, and give the conclusion in words if there was a test."""
    from yeti_db.explore.compare import read_comparison

    with site.warehouse._session.network(first) as one:
        finish = read_comparison(one, find_network(one.con, second), _COMPARED)
    with site.warehouse._session.working():
        rows = finish()
    return {"differences": rows, "conclusion": rows.attrs.get("after")}


@question
def prioritize(site: Site, network: str, text: str, score: str | None = None) -> Any:
    """Rank the genome from a pasted list or table, which is read as a file of it would be."""
    with tempfile.TemporaryDirectory(dir=site.scratch) as folder:
        (path := Path(folder, "your list")).write_text(text, "utf-8")
        return site.warehouse.prioritize(network, path, score, MOST_CANDIDATES)


@question
def tissues(site: Site) -> Any:
    """List the tissues for which there can be a network."""
    return site.warehouse.tissues()


@question
def search(site: Site, text: str = "", like: str | None = None) -> Any:
    """Search the catalog of datasets."""
    return site.warehouse.search(text, like=like)


def _written(site: Site, suffix: str, write: Callable[[Path], object]) -> bytes:
    with tempfile.TemporaryDirectory(dir=site.scratch) as folder:
        write(path := Path(folder, f"download.{suffix}"))
        return path.read_bytes()


@question
def view_file(site: Site, choice: Choice, cut: float, suffix: Literal["cx2", "graphml"]) -> bytes:
    """Write the edges of a picture, from the weight `cut` up, for Cytoscape."""
    with site.warehouse._session.network(choice.network) as found:
        chosen = choose(found, choice)
        chosen.edges = chosen.edges[chosen.edges.weight >= cut]
        return _written(site, suffix, lambda path: WRITERS[path.suffix](exported(found, chosen), path))


@question
def heat_map(site: Site, network: str, suffix: Literal["svg", "png"]) -> bytes:
    """Draw an analysis's modules against its samples' traits."""
    from yeti_db.explore.heat_map import draw_heat_map
    from yeti_db.explore.modules import require_table

    tables = modules(site, network)
    with site.warehouse._session.network(network) as found:
        traits = require_table(found, tables, "traits")
    return _written(site, suffix, lambda path: draw_heat_map(path, network, tables["modules"], traits))


@question
def workbook(site: Site, network: str) -> bytes:
    """Write an analysis's genes, processes, modules and best edges for Excel."""
    return _written(site, "xlsx", lambda path: site.warehouse.export(network, path))


@question
def report(site: Site, choice: Choice) -> bytes:
    """Write the offline report of a picture."""
    with site.warehouse._session.network(choice.network) as found:
        return _written(site, "html", lambda path: write_report(found, path, choice))
