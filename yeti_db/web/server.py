"""The HTTP server: one page, its questions, and its jobs."""

import errno
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from pydantic import TypeAdapter
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from yeti_db import Warehouse
from yeti_db.errors import InputError
from yeti_db.explore.pages.document import as_json, document
from yeti_db.web.guard import HEADERS, Guard, Keys, refusal
from yeti_db.web.notes import EXPECTED, Note, message, noting
from yeti_db.web.questions import QUESTIONS
from yeti_db.web.site import Site

USUAL_PORT = 8750
_ARGUMENTS = TypeAdapter(dict[str, Any])


def _respond(site: Site, work: Callable[[], Any]) -> Response:
    """Do some work, and send its answer with its notes, or else its error."""
    notes: list[Note] = []
    try:
        with noting(notes.append):
            answer = work()
    except EXPECTED as error:
        return refusal(site.without_paths(message(error)), 400)
    if isinstance(answer, bytes):
        return Response(answer, media_type="application/octet-stream")
    notes = [note | {"text": site.without_paths(str(note["text"]))} for note in notes]
    return Response(as_json({"answer": answer, "notes": notes}), media_type="application/json")


def application(site: Site) -> Starlette:
    """Make the app. Work runs on other threads, so that a slow question holds up no other."""
    page = document()

    async def ask(request: Request) -> Response:
        if not (question := QUESTIONS.get(request.path_params["question"])):
            return refusal("There is no such question.", 404)
        body = await request.body()
        return await run_in_threadpool(_respond, site, lambda: question(site, **_ARGUMENTS.validate_json(body or "{}")))

    async def start(request: Request) -> Response:
        async with request.form() as form:
            return await run_in_threadpool(_respond, site, lambda: site.start(request.path_params["kind"], form))

    return Starlette(
        routes=[
            Route("/", lambda _: HTMLResponse(page)),
            Route("/ask/{question}", ask, methods=["POST"]),
            Route("/jobs/{kind}", start, methods=["POST"]),
        ],
        exception_handlers={ClientDisconnect: lambda *_: refusal("The upload was cut short.", 400)},
    )


def _listen(port: int | None) -> socket.socket:
    """Listen on loopback: at `port`, else at the usual one, so that bookmarks last, else at any free one."""
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not allowed"
        raise InputError(f"Port {port} {cause}. Give another with --port, or leave that out.") from None


def serve(warehouse: Warehouse, port: int | None, announce: Callable[[str], None], *, browser: bool) -> None:
    """Serve a warehouse, which need not exist yet, until Ctrl-C.

    Args:
        warehouse: The warehouse to show.
        port: The port on 127.0.0.1; 0 for any free one.
        announce: Called with the address to open, once the server listens.
        browser: Whether to open that address in the user's browser.
    """
    if warehouse.path.exists():
        warehouse.status()  # a file that is no warehouse is refused at once
    with _listen(port) as listener, (site := Site(warehouse)).running(), suppress(KeyboardInterrupt):
        keys = Keys(listener.getsockname()[1])
        config = uvicorn.Config(
            Guard(application(site), keys),
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            headers=list(HEADERS.items()),
            timeout_graceful_shutdown=2,
        )
        announce(f"{keys.origin}/?token={keys.token}")
        if browser:
            threading.Thread(target=webbrowser.open, args=[f"{keys.origin}/?ticket={keys.ticket}"], daemon=True).start()
        uvicorn.Server(config).run([listener])
