"""Finding the server that the `graph` commands should use."""

import os
from urllib.parse import urlsplit

from yeti_db.errors import InputError
from yeti_db.graph import server
from yeti_db.graph.connection import DownError, Login


def find_login() -> Login:
    """Take the login from `NEO4J_*`, else from the server of `graph up`, whose password goes to no other address."""
    local, uri, password = server.running(), os.environ.get("NEO4J_URI"), os.environ.get("NEO4J_PASSWORD")
    if not uri and not local:
        raise DownError("No Neo4j server is running. Run `yeti-db graph up`, or set NEO4J_URI and NEO4J_PASSWORD.")
    if local and (not uri or urlsplit(uri).netloc in (f"{server.HOST}:{local.bolt}", f"localhost:{local.bolt}")):
        uri, password = uri or local.uri, password or server.saved_password()
    if not password:
        raise InputError("NEO4J_URI is set but NEO4J_PASSWORD is not. Set it to that server's password.")
    return Login(str(uri), os.environ.get("NEO4J_USERNAME") or server.USER, password)
