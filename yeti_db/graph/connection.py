"""Connecting to a server, and turning its failures into one line each."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import neo4j
from neo4j import exceptions

from yeti_db.errors import InputError, YetiError

logging.getLogger("neo4j").addHandler(logging.NullHandler())  # its failures reach users as our errors


@dataclass
class Login:
    uri: str
    user: str
    password: str = field(repr=False)


class DownError(YetiError):
    """No server answers."""


@contextmanager
def connected(login: Login, *, write: bool = False) -> Iterator[neo4j.Session]:
    """Open a session. Without `write`, the server itself refuses any change."""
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
