"""Finding the server, and turning its failures into one line each."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions

from yeti_db.errors import InputError, YetiError
from yeti_db.graph import server

logging.getLogger("neo4j").addHandler(logging.NullHandler())  # its failures reach users as our errors


@dataclass
class Login:
    uri: str
    user: str
    password: str = field(repr=False)


class DownError(YetiError):
    """No server answers."""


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


@contextmanager
def connected(login: Login | None = None, *, write: bool = False) -> Iterator[neo4j.Session]:
    """Open a session. Without `write`, the server itself refuses any change."""
    login = login or find_login()
    where = login.uri.rpartition("@")[2]
    try:
        driver = neo4j.GraphDatabase.driver(
            login.uri,
            auth=(login.user, login.password),
            connection_timeout=10,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
    except ValueError, exceptions.ConfigurationError:
        raise InputError(f"NEO4J_URI should look like bolt://127.0.0.1:7687, not {where}.") from None
    try:
        with driver, driver.session(default_access_mode="WRITE" if write else "READ", fetch_size=20_000) as session:
            yield session
    except exceptions.Neo4jError as error:
        code, said = error.code or "", str(error.message).partition("\n")[0]
        if "AccessMode" in code:
            raise InputError("This query writes, and `graph cypher` is read-only unless you add --write.") from None
        if "Unauthorized" in code or "AuthenticationRateLimit" in code:
            raise YetiError(
                f"Neo4j at {where} refused the password. Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        raise (DownError if "DatabaseUnavailable" in code else YetiError)(f"Neo4j: {said}") from None
    except exceptions.DriverError:
        raise DownError(f"Neo4j does not answer at {where}. Run `yeti-db graph up`, or check NEO4J_URI.") from None


def answers(login: Login) -> bool:
    try:
        with connected(login) as session:
            return session.run("RETURN 1").value() == [1]
    except DownError:
        return False
