import os
import shutil
import subprocess

import pytest
import yaml
from support import ROOT

from yeti_db import Warehouse
from yeti_db.folders import cache_folder


@pytest.fixture(scope="package")
def local(tmp_path_factory):
    """The environment of a server that `graph up` started. Its jars stay in the user's cache."""
    if not (shutil.which("java") and shutil.which("mvn")):
        pytest.skip("a local Neo4j needs Java and Maven")
    environment = {"YETI_GRAPH_HOME": str(tmp_path_factory.mktemp("neo4j")), "YETI_CACHE": str(cache_folder())}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        try:
            Warehouse().graph.up(0, 0)
            yield environment
        finally:
            os.environ.update(environment)
            Warehouse().graph.down()


@pytest.fixture(scope="package")
def compose_service():
    """The Neo4j service of the Compose file."""
    return yaml.safe_load((ROOT / "docker/compose.yaml").read_text(encoding="utf-8"))["services"]["neo4j"]


@pytest.fixture(scope="package")
def real_server(request):
    """The environment of a real Neo4j: the official image where a Docker engine answers, else the local one."""
    if not shutil.which("docker") or subprocess.run(["docker", "info"], capture_output=True, check=False).returncode:
        yield request.getfixturevalue("local")
        return
    from testcontainers.community.neo4j import Neo4jContainer

    service = request.getfixturevalue("compose_service")
    container = Neo4jContainer(service["image"], password=os.urandom(12).hex())
    for name, value in service["environment"].items():
        if value == "false":
            container.with_env(name, value)
    with container.with_bind_ports(7687, ("127.0.0.1", None)):
        yield {"NEO4J_URI": container.get_connection_url(), "NEO4J_PASSWORD": container.password}


@pytest.fixture
def graph(real_server, warehouse, monkeypatch):
    """Empty, and beside `warehouse`."""
    for name, value in real_server.items():
        monkeypatch.setenv(name, value)
    yield warehouse.graph
    for name, value in real_server.items():
        monkeypatch.setenv(name, value)
    warehouse.graph.cypher("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 500 ROWS", write=True)
