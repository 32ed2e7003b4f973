"""The command that starts the web app."""

from typing import Annotated

import typer
from typer import Option

from yeti_db import Warehouse
from yeti_db.cli.common import command
from yeti_db.progress import log

app = typer.Typer()


@command(app, "serve")
def serve(
    warehouse: Warehouse,
    port: Annotated[int | None, Option(min=0, max=65535, help="On 127.0.0.1; else 8750, or a free one.")] = None,
    browser: Annotated[bool, Option(help="Open the address in your browser.")] = True,
) -> None:
    """Upload, analyze and explore in your browser. Prints an address that only you can use."""
    from yeti_db.web.server import serve

    def announce(address: str) -> None:
        print(address, flush=True)
        log.info("Serving %s at that address. Ctrl-C stops the server.", warehouse.path)

    serve(warehouse, port, announce, browser=browser)
