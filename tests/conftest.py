import os
import shutil

import pytest
from mirror import serving
from support import PLATES, SHARED, SMALL, shared

from yeti_db import Warehouse
from yeti_db.folders import kernel_folder

# Each test has its own download cache, but all tests and their child processes share the compiled kernels.
os.environ["NUMBA_CACHE_DIR"] = str(kernel_folder())


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """No test touches the user's files or any host but its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("YETI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("YETI_GRAPH_HOME", str(tmp_path / "graph"))
    monkeypatch.setenv("YETI_MIRROR", "unset://mirror")
    for name in ("YETI_DB", "NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server(monkeypatch):
    """A web server on loopback that stands in for every public host. See `mirror.serving`."""
    with serving({}) as server:
        monkeypatch.setenv("YETI_MIRROR", server.url)
        yield server


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """The folder of a small simulated compendium."""
    return SMALL.write(tmp_path_factory.mktemp("simulated")).parent


@pytest.fixture(scope="session")
def built(simulated, tmp_path_factory):
    """Built by the method paper, with the analysis `mine` and the knockdown network `kd`. Tests only read it."""
    warehouse = Warehouse(tmp_path_factory.mktemp("built") / "built.duckdb")
    warehouse.ingest("manifest", simulated / "manifest.toml")
    warehouse.build("paper")
    warehouse.analyze(simulated / "my_dataset.tsv", "mine")
    PLATES.write(simulated / "knockdowns")
    warehouse.knockdown.infer(simulated / "knockdowns/plates.tsv", simulated / "knockdowns/wells.tsv", "kd")
    return warehouse


@pytest.fixture(scope="session")
def both(built, simulated, tmp_path_factory):
    """As `built`, and by the method plus too, with the analysis `ours`."""
    warehouse = Warehouse(shutil.copy(built.path, tmp_path_factory.mktemp("both") / "both.duckdb"))
    warehouse.build("plus")
    warehouse.analyze(simulated / "my_dataset.tsv", "ours", "plus")
    return warehouse


@pytest.fixture
def warehouse(built, tmp_path):
    """A copy of `built` to change, at the CLI's default path."""
    return Warehouse(shutil.copy(built.path, tmp_path / "yeti.duckdb"))


@pytest.fixture(scope="session")
def human(tmp_path_factory):
    """The real human compendium, built, with the analysis `flu`."""
    warehouse = Warehouse(tmp_path_factory.mktemp("human") / "human.duckdb")
    warehouse.ingest("manifest", shared("data/human.toml"))
    warehouse.build(generic=False)
    warehouse.analyze(shared("data/expression/user/flu_H3N2_symptomatic.tsv.gz"), "flu", "paper")
    yield warehouse
    warehouse.path.unlink()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail where a test would be skipped.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `--dist loadgroup`, send all tests that need a costly fixture to one worker, so that it is made once.

    One group serves both fixtures because some tests push the human warehouse to Neo4j.
    """
    for item in items:
        if {"human", "local", "real_server"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group("costly"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With `--no-skips`, only the public data as a whole may be absent, as its licences keep it out of the checkout."""
    report = yield
    excused = "public data" in str(report.longrepr) and not SHARED.exists()
    if report.skipped and item.config.getoption("--no-skips") and not excused:
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report
