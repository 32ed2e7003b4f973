"""Keeping out other users of the machine, other web pages, and requests that are too large."""

import secrets
from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

UPLOAD_BYTES, QUESTION_BYTES = 2 * 10**9, 20 * 10**6
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# A bookmark holds the token of an earlier run. If this browser has since been given the present one, it goes there.
_LOCKED = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>yeti-db</title>
<link rel="icon" href="data:,"><p style="font: 18px system-ui; margin: 2em">
This address lacks the server's present token. Open the address that <code>yeti-db serve</code> printed.</p>
<script>const kept = localStorage.getItem("token");
if (kept && kept !== new URLSearchParams(location.search).get("token")) location.search = "token=" + kept;</script>"""


@dataclass
class Keys:
    """The secrets of one run of the server.

    Other users can read a browser's command line, so it gets the `ticket`, which leads to the `token` only once.
    """

    port: int
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    ticket: str | None = field(default_factory=lambda: secrets.token_urlsafe(24))

    @property
    def origin(self) -> str:
        """The server's address, without a secret."""
        return f"http://127.0.0.1:{self.port}"


def refusal(message: str, status: int) -> Response:
    """Return an error in the form that the front end shows."""
    return JSONResponse({"error": message}, status)


def _matches(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(), secret.encode()))


@dataclass
class Guard:
    """Middleware that answers in the app's place unless a request is the user's own. It never reads the body."""

    app: ASGIApp
    keys: Keys

    def _answer(self, request: Request) -> Response | None:
        host, is_page = request.headers.get("host", ""), request.scope["path"] == "/"
        # A tunnel may change the port. Another name would be a web page's own, pointed at this machine.
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            return refusal("This server answers only to 127.0.0.1 and localhost.", 403)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return refusal("This server answers only its own pages.", 403)
        if is_page and _matches(request.query_params.get("ticket"), self.keys.ticket):
            self.keys.ticket = None
            return RedirectResponse(f"/?token={self.keys.token}")
        if not _matches(request.headers.get("x-token") or request.query_params.get("token"), self.keys.token):
            lacking = "The token is wrong or old. Open the address that `yeti-db serve` printed."
            return HTMLResponse(_LOCKED, 403) if is_page else refusal(lacking, 403)
        if "transfer-encoding" in request.headers:
            return refusal("A request must state its length.", 411)
        limit = UPLOAD_BYTES if request.scope["path"].startswith("/jobs/") else QUESTION_BYTES
        if int(request.headers.get("content-length", 0)) > limit:
            return refusal(f"That is over the limit of {limit // 10**6:,} MB. Use the command line for it.", 413)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._answer(Request(scope)) or self.app)(scope, receive, send)
