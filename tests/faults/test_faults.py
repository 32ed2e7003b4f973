"""Whatever stops a command, earlier results stay whole and a rerun gives the undisturbed answer."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import PLATES, cli, contents, started, stopped_at_random

from yeti_db import Warehouse
from yeti_db.arrays import checkpoints, sweep
from yeti_db.simulation.compendium import Simulation
from yeti_db.training import counts

TINY = Simulation(genes=200, processes=12, process_sizes=(8, 14), datasets=3, active=0.3, planted=2, seed=2)
_DATED = ("input", "build", "stored_network")
_WRITING = ["ingest", "build", "contrast", "knockdown", "refresh"]


def results(warehouse):
    found = contents(warehouse)
    return {table: checksum for table, checksum in found.items() if table not in _DATED}, warehouse.status().to_dict()


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """For each command: its arguments, the warehouse before it, and the results after it."""
    folder = tmp_path_factory.mktemp("stages")
    manifest, path = TINY.write(folder), folder / "now.duckdb"
    cli("ingest", "manifest", manifest, "--db", path)
    cli("build", "--db", path)
    cli("analyze", folder / "my_dataset.tsv", "--name", "earlier", "--db", path)
    more = Simulation(**vars(TINY) | {"seed": 3}).write(folder / "more").parent
    samples = pd.read_csv(folder / "my_dataset.tsv", sep="\t", index_col=0).columns
    pd.DataFrame({"sample": samples, "group": ["case", "control"] * 20}).to_csv(
        sheet := folder / "sheet.csv", index=False
    )
    contrast = ["--samples", sheet, "--contrast", "group:case,control", "--name", "compared"]
    PLATES.write(plates := folder / "plates")
    commands = {
        "contrast": ["analyze", more / "my_dataset.tsv", *contrast],
        "knockdown": ["knockdown", "infer", plates / "plates.tsv", "--wells", plates / "wells.tsv", "--name", "kd"],
        "analyze": ["analyze", more / "my_dataset.tsv"],
        "ingest": ["ingest", "expression", more / "compendium/*.tsv", "--name", "more"],
        "build": ["build"],
        "refresh": ["refresh", "compared"],
        "remove": ["remove", "my_dataset"],
    }
    found = {}
    for name, arguments in commands.items():
        before = shutil.copy(path, folder / f"{name}.duckdb")
        cli(*arguments, "--db", path)
        found[name] = arguments, before, results(Warehouse(path))
    return found


def reset(before):
    shutil.rmtree("yeti.duckdb.resume", ignore_errors=True)
    Path("yeti.duckdb.wal").unlink(missing_ok=True)
    shutil.copy(before, "yeti.duckdb")


def recovers(arguments, before, after):
    earlier = "FROM edge WHERE network = 'earlier' ORDER BY ALL"
    pd.testing.assert_frame_equal(Warehouse().sql(earlier), Warehouse(before).sql(earlier))
    if Warehouse().status().to_dict() != after[1]:
        cli(*arguments)
    tables, status = results(Warehouse())
    assert (status, [table for table in tables | after[0] if tables.get(table) != after[0].get(table)]) == (
        after[1],
        [],
    )


@pytest.mark.parametrize("name", [*_WRITING, "remove"])
def test_sigkill(stages, name):
    arguments, before, after = stages[name]
    for _ in stopped_at_random(arguments, lambda: reset(before), times=10 if name == "build" else 6):
        recovers(arguments, before, after)


@pytest.mark.parametrize("name", _WRITING)
def test_ctrl_c(stages, name):
    arguments, before, after = stages[name]
    for _ in stopped_at_random(arguments, lambda: reset(before), signal.SIGINT, 4):
        assert "Traceback" not in Path("notes.txt").read_text()
        recovers(arguments, before, after)


@pytest.mark.parametrize("name", _WRITING)
@pytest.mark.parametrize("room", [4_000, 60_000])
def test_a_full_disk(stages, name, room):
    """No file may grow past `room` bytes."""
    arguments, before, after = stages[name]
    reset(before)
    (process := started(*arguments, file_limit=room)).join()
    notes = Path("notes.txt").read_text()
    assert "Traceback" not in notes
    assert process.exitcode == ("Error:" in notes)
    assert process.exitcode or room > 4_000
    recovers(arguments, before, after)


def test_remove_without_room_for_a_copy_deletes_the_rows_and_says_what_stays(warehouse, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(shutil, "copystat", full)
    assert "its bytes stay" in cli("remove", "mine").stderr
    assert "mine" not in cli("status").stdout
    assert [path.name for path in Path().iterdir()] == ["yeti.duckdb"]


def test_two_commands_at_once(stages):
    (_, file), before, _ = stages["analyze"]
    reset(before)
    processes = {name: started("analyze", file, "--name", name, notes=name) for name in ("one", "two")}
    for name, process in processes.items():
        process.join()
        assert process.exitcode == 0, Path(name).read_text()
    one, two = (Warehouse().neighbors(name, "SIM00001") for name in processes)
    pd.testing.assert_frame_equal(one, two)


def test_a_file_that_another_client_holds(warehouse):
    hold = "import duckdb, sys; c = duckdb.connect('yeti.duckdb'); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        assert cli("status", ok=False).stderr.count("\n") == 1
        assert "in use by another" in cli("remove", "mine", ok=False).stderr
    assert "mine" in cli("status").stdout


def test_a_command_outwaits_an_answer_of_the_web_app(warehouse):
    hold = "import duckdb, time; c = duckdb.connect('yeti.duckdb', read_only=True); print(flush=True); time.sleep(4)"
    with subprocess.Popen([sys.executable, "-c", hold, "yeti-db", "serve"], stdout=subprocess.PIPE) as app:
        app.stdout.readline()
        assert "Waiting for another" in cli("remove", "mine").stderr


def test_the_file_is_free_during_a_sweep(warehouse, simulated, monkeypatch):
    real, write = sweep._tile_edges, "import duckdb; duckdb.connect('yeti.duckdb').close()"
    codes = []

    def tile(*job):
        codes.append(subprocess.call([sys.executable, "-c", write]) if not codes else 0)
        return real(*job)

    monkeypatch.setattr(sweep, "_tile_edges", tile)
    Warehouse(threads=1).analyze(simulated / "my_dataset.tsv", "again")
    assert set(codes) == {0}


def calls_of(monkeypatch, module, name, fail_at):
    real, calls = getattr(module, name), []

    def counted(*arguments):
        calls.append(1)
        if len(calls) == fail_at:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(checkpoints, "SECONDS", 0)
    monkeypatch.setattr(module, name, counted)
    return calls


def test_a_sweep_carries_on_where_it_stopped(warehouse, monkeypatch):
    before, calls = results(warehouse), calls_of(monkeypatch, sweep, "_tile_edges", 20)
    monkeypatch.setattr(sweep, "_TILE", 60)  # 28 tiles
    with pytest.raises(KeyboardInterrupt):
        Warehouse(threads=1).store("mine")
    monkeypatch.setattr(sweep, "_TILE", 100)  # as after an upgrade
    warehouse.store("mine")
    assert (len(calls), results(warehouse)) == (29, before)
    assert not Path("yeti.duckdb.resume").exists()


def test_a_build_carries_on_where_it_stopped(built, simulated, monkeypatch):
    Warehouse().ingest("manifest", simulated / "manifest.toml")
    calls = calls_of(monkeypatch, counts, "add_joint_counts", 3)
    monkeypatch.setattr(counts, "ROW_GROUP", 500)
    with pytest.raises(KeyboardInterrupt):
        Warehouse().build("paper")
    assert "not built" in cli("neighbors", "generic", "SIM00001", ok=False).stderr
    assert len(Warehouse().sql("FROM bin_count"))
    Warehouse().build("paper")
    negatives = len(built.sql("FROM standard WHERE label = 0"))
    assert len(calls) == -(-negatives // 4000) + 1
    for view in ("likelihood", "edge WHERE network = 'generic'"):
        pd.testing.assert_frame_equal(*(w.sql(f"FROM {view} ORDER BY ALL") for w in (Warehouse(), built)))
