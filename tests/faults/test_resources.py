"""The result does not depend on threads, memory or a cluster."""

import os
import re
import shutil
import signal

import pandas as pd
from distributed import LocalCluster
from support import cli, contents
from threadpoolctl import threadpool_info

from yeti_db import Warehouse
from yeti_db.arrays import best, sweep
from yeti_db.compendium import datasets
from yeti_db.methods.learned import stored_sums

EDGES = "SELECT * EXCLUDE network FROM edge WHERE network = ? ORDER BY ALL"


def test_two_dask_workers_with_one_killed_give_the_local_network(built, both, simulated, monkeypatch):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    with LocalCluster(n_workers=2, **options) as cluster:
        remote = Warehouse(scheduler=cluster.scheduler_address)
        remote.ingest("manifest", simulated / "manifest.toml")
        remote.build("paper", generic=False)
        real, tiles = best.Best.offer, []

        def offer(*arguments):
            tiles.append(1)
            if len(tiles) == 10:
                os.kill(cluster.workers[0].pid, signal.SIGKILL)
            real(*arguments)

        monkeypatch.setattr(sweep, "_TILE", 40)
        monkeypatch.setattr(best.Best, "offer", offer)
        remote.analyze(simulated / "my_dataset.tsv", "mine")
        assert len(tiles) == 66
        assert (tasks := cluster.scheduler.n_tasks) > 66
        remote.build("plus", generic=False)
        assert cluster.scheduler.n_tasks > tasks + 14  # each dataset's bins, and the sums
        remote.analyze(simulated / "my_dataset.tsv", "ours")
    pd.testing.assert_frame_equal(remote.sql(EDGES, ["ours"]), both.sql(EDGES, ["ours"]), check_exact=True)
    pd.testing.assert_frame_equal(remote.sql(EDGES, ["mine"]), built.sql(EDGES, ["mine"]), check_exact=True)


def test_a_scheduler_that_is_gone_gets_one_line(warehouse, monkeypatch):
    monkeypatch.setattr("yeti_db.cluster._CONNECT_SECONDS", 0.5)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
    assert "No Dask scheduler answers" in cli("store", "mine", "--scheduler", address, ok=False).stderr


def test_plus_is_the_same_on_any_threads(both, warehouse, simulated):
    threaded = Warehouse(threads=3)
    threaded.build("plus", generic=False)
    threaded.analyze(simulated / "my_dataset.tsv", "ours", "plus")
    pd.testing.assert_frame_equal(threaded.sql(EDGES, ["ours"]), both.sql(EDGES, ["ours"]), check_exact=True)


def test_profiles_that_do_not_fit_in_memory_go_to_a_file(built, warehouse, monkeypatch):
    monkeypatch.setattr(datasets, "memory_share", lambda _: 0)
    warehouse.store("mine")
    pd.testing.assert_frame_equal(warehouse.sql(EDGES, ["mine"]), built.sql(EDGES, ["mine"]), check_exact=True)


def test_sums_that_do_not_fit_in_memory_go_to_a_file(both, simulated, monkeypatch):
    monkeypatch.setattr(stored_sums, "memory_share", lambda _: 0)
    warehouse = Warehouse(shutil.copy(both.path, "copy.duckdb"))
    warehouse.store("ours")
    pd.testing.assert_frame_equal(warehouse.sql(EDGES, ["ours"]), both.sql(EDGES, ["ours"]), check_exact=True)


def test_the_budget_reaches_duckdb_and_blas(warehouse):
    limited = Warehouse(threads=1, memory="1GB")
    settings = limited.sql("SELECT current_setting('threads') AS a, current_setting('memory_limit') AS b")
    assert settings.iloc[0].tolist() == [1, "300.4 MiB"]
    with limited._session.working():
        assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} == {1}


def test_a_build_that_cannot_fit_is_refused_with_an_amount_that_will_do(warehouse):
    before = contents(warehouse)
    message = cli("build", "--method", "plus", "--memory", "300MB", ok=False).stderr
    assert contents(warehouse) == before
    cli("build", "--method", "plus", "--memory", re.search(r"Give --memory (\S+GB)", message)[1])


def test_a_matrix_that_cannot_fit_is_refused(warehouse, simulated):
    message = cli("analyze", simulated / "my_dataset.tsv", "--memory", "300MB", ok=False).stderr
    assert "16,800 values, needs about 0.4 GB" in message
