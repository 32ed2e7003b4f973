"""The entry point, and the commands about the warehouse as a whole."""

import gc
import io
import sys
import threading
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from yeti_db import Warehouse
from yeti_db.cli import evaluate, explore, graph, ingest, knockdown, networks, prioritize, serve, studies
from yeti_db.cli.common import Db, Memory, Quiet, Scheduler, Style, Threads, command, group

app = group("A gene-network warehouse: functional networks tailored to your own dataset. Start with `yeti-db demo`.")
app.add_typer(ingest.app, name="ingest")
app.add_typer(serve.app)
app.add_typer(networks.app)
app.add_typer(studies.app)
app.add_typer(knockdown.top_level)
app.add_typer(explore.app)
app.add_typer(prioritize.app)
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(knockdown.app, name="knockdown")
app.add_typer(graph.app, name="graph")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"yeti-db {version('yeti-db')}")
        raise typer.Exit


@app.callback()
def _shared(
    db: Db = None,
    threads: Threads = None,
    memory: Memory = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
    style: Style = None,
    _version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Accept the shared options before a subcommand too. `command` reads them from here."""


@command(app, "demo", default_db=lambda folder, **_: folder / "demo.duckdb")
def demo(
    warehouse: Warehouse,
    folder: Annotated[Path, Option("--dir", help="Where to put the files and, without --db, the warehouse.")] = Path(
        "yeti-demo"
    ),
    seed: Annotated[int, Option(min=0, help="Of the simulation.")] = 1,
) -> Any:
    """Run the whole method on simulated data, offline, and compare what it finds with what was planted."""
    return warehouse.demo(folder, seed)


@command(app, "fetch GSE55235 gene_info enrichr:KEGG_2016")
def fetch(
    warehouse: Warehouse,
    sources: Annotated[list[str], Argument(help="URLs, accessions, public names or manifests.")],
    refresh: Annotated[bool, Option("--refresh", help="Download again what is in the cache.")] = False,
    to: Annotated[Path | None, Option(help="Also copy the files into this folder.")] = None,
) -> Any:
    """Download public data into the cache.

    GSE, GDS, GPL and SRP accessions, enrichr:LIBRARY, gene_info, go, goa, biogrid, intact, jaspar,
    hpa_tissues or hpa_cell_lines.
    """
    return warehouse.fetch(*sources, refresh=refresh, to=to)


@command(app, "sql \"FROM pair_bins('BIRC3', 'TNFAIP3')\"")
def sql(
    warehouse: Warehouse,
    query: Annotated[str, Argument(help="DuckDB SQL.")],
    write: Annotated[bool, Option("--write", help="Allow changes to the warehouse and to files.")] = False,
) -> Any:
    """Run SQL on the warehouse, read-only unless asked."""
    return warehouse.sql_batches(query, write=write)


@command(app, "status biogrid")
def status(
    warehouse: Warehouse, name: Annotated[str | None, Argument(help="A load or network to show in full.")] = None
) -> Any:
    """List the loads, builds and networks, and whether they are fresh."""
    return warehouse.status(name)


@command(app, "remove flu")
def remove(
    warehouse: Warehouse,
    name: Annotated[str, Argument(help="A network or a load.")],
    kind: Annotated[str | None, Option(help="network, expression, ..., where two things share the name.")] = None,
    rewrite: Annotated[bool, Option(help="Write the file anew, so that no byte of the data stays in it.")] = True,
) -> Any:
    """Remove a network or a load, with all rows that belong to it."""
    return warehouse.remove(name, kind, rewrite=rewrite)


@command(app, "purge")
def purge(warehouse: Warehouse) -> None:
    """Write the file anew and delete unfinished work, so that no byte of removed data stays."""
    warehouse.purge()


def _keep_only(name: str) -> None:
    """Drop the other commands if `name` is one. Typer would otherwise take a tenth of a second to prepare them all."""
    unnamed = [added.typer_instance for added in app.registered_groups if not added.name and added.typer_instance]
    commands = [known for part in (app, *unnamed) for known in part.registered_commands if known.name == name]
    groups = [added for added in app.registered_groups if added.name == name]
    if commands or groups:
        app.registered_commands, app.registered_groups = commands, groups


def main() -> None:
    """Run the command line. It writes UTF-8, also where a pipe would get the system's code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    _keep_only("".join(sys.argv[1:2]))
    # Looking for garbage among new modules, and again on the way out, is a quarter of a quick command's time.
    gc.disable()
    later = threading.Timer(2, gc.enable)
    later.daemon = True
    later.start()
    try:
        app(prog_name="yeti-db")
    finally:
        gc.freeze()
