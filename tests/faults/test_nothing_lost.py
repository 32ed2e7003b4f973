"""No command deletes, replaces or keeps what the user did not ask it to, and none ignores an option."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import psutil
import pytest
from support import SMALL, cli, contents, rows, write

from yeti_db import Warehouse
from yeti_db.ingest.checksums import checksum
from yeti_db.storage import database


@pytest.mark.parametrize("name", ["counts.tsv", "counts.csv", "counts.json", "counts.txt", "counts.parquet"])
def test_a_data_file_given_as_the_warehouse_is_left_alone(warehouse, simulated, name):
    frame = SMALL.user_dataset()
    {"json": frame.to_json, "parquet": frame.to_parquet}.get(name.split(".")[1], frame.to_csv)(name)
    before = Path(name).read_bytes()
    for source in ("yeti.duckdb", simulated / "my_dataset.tsv"):
        assert "as a warehouse" in cli("ingest", "expression", source, "--db", name, ok=False).stderr
    assert Path(name).read_bytes() == before


def test_a_failed_first_load_deletes_only_a_file_that_it_made():
    duckdb.connect("empty.duckdb").close()
    write("bad.tsv", "nothing\n")
    for name in ("empty.duckdb", "new.duckdb"):
        cli("ingest", "expression", "bad.tsv", "--db", name, ok=False)
    assert sorted(path.name for path in Path().iterdir()) == ["bad.tsv", "empty.duckdb"]


@pytest.mark.parametrize("command", ["analyze", "catalog", "infer", "prior"])
def test_what_was_made_from_another_path_is_replaced_only_if_asked(warehouse, simulated, command):
    plates = simulated / "knockdowns"
    words, file, options = {
        "analyze": (["analyze"], simulated / "my_dataset.tsv", ["--no-edges"]),
        "catalog": (["catalog"], simulated / "my_dataset.tsv", []),
        "infer": (["knockdown", "infer"], plates / "plates.tsv", ["--wells", plates / "wells.tsv"]),
        "prior": (["knockdown", "prior"], plates / "known.tsv", ["--name", "p", "--panel", plates / "panel.tsv"]),
    }[command]
    options += ["--rounds", 0] if command == "prior" else []
    for padding, folder in enumerate("ab"):
        Path(folder).mkdir()
        write(f"{folder}/counts.tsv", file.read_text() + "\n" * padding)
    Path("link").symlink_to("a")
    cli(*words, "a/counts.tsv", *options)
    before = contents(warehouse)
    assert "--replace" in cli(*words, "b/counts.tsv", *options, ok=False).stderr
    assert contents(warehouse) == before
    write("a/counts.tsv", file.read_text() + "\n\n")
    cli(*words, "link/../link/counts.tsv", *options)
    cli(*words, "b/counts.tsv", *options, "--replace")
    assert warehouse.sql("FROM input_file WHERE path LIKE '%/counts.tsv'").path.item().endswith("b/counts.tsv")


def test_a_manifest_replaces_what_came_from_other_files_only_if_asked(warehouse, simulated):
    write("other.tsv", (simulated / "interactions.tsv").read_text() + "\n")
    write("other.gaf", (simulated / "annotations.gaf").read_text())
    write("other.obo", (simulated / "processes.obo").read_text() + "\n")
    entries = '[[interactions]]\nname = "interactions"\npath = "other.tsv"\n'
    write("other.toml", entries + '[ontology]\nobo = "other.obo"\nannotations = "other.gaf"\n')
    assert cli("ingest", "manifest", "other.toml", ok=False).stderr.count("--replace") == 2
    assert rows("ingest", "manifest", "other.toml", "--replace").status.tolist() == ["replaced"] * 2


def test_a_change_in_a_subfolder_changes_the_checksum():
    Path("quants/one").mkdir(parents=True)
    checksums = {checksum(Path(write("quants/one/quant.sf", text)).parents[1]) for text in "ab"}
    assert len(checksums) == 2


def test_no_output_overwrites_an_input(warehouse, simulated):
    for name in ("study.tsv", "genes_summary.tsv"):
        warehouse.analyze(shutil.copy(simulated / "my_dataset.tsv", name), edges=False)
    Path("link.html").symlink_to("study.tsv")
    os.link("study.tsv", "twin.svg")
    for arguments in (
        ["export", "mine", "--out", "./study.tsv"],
        ["report", "mine", "--out", "link.html"],
        ["neighbors", "mine", "SIM00001", "--plot", "twin.svg"],
        ["evaluate", "genes", "--out", "."],
    ):
        assert "is an input of" in cli(*arguments, ok=False).stderr
    assert Path("study.tsv").read_bytes() == (simulated / "my_dataset.tsv").read_bytes()


def test_the_guide_keeps_a_query_that_the_user_edited():
    for _ in range(2):
        cli("graph", "guide", "--out", "guide")
    write("guide/path.cypher", "mine")
    assert "--replace" in cli("graph", "guide", "--out", "guide", ok=False).stderr
    assert Path("guide/path.cypher").read_text() == "mine"
    cli("graph", "guide", "--out", "guide", "--replace")
    assert "MATCH" in Path("guide/path.cypher").read_text()


def test_the_demo_leaves_a_gene_table_alone(simulated):
    write("genes.tsv", (simulated / "gene_info.tsv").read_text().replace("simulated gene", "kinase"))
    cli("ingest", "genes", "genes.tsv")
    before = contents(Warehouse())
    assert "your own data" in cli("demo", "--db", "yeti.duckdb", ok=False).stderr
    assert contents(Warehouse()) == before


def test_files_keep_their_mode_owner_and_links(warehouse):
    owner = (12345, 54321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    for path in (Path(write("private.tsv", "old")), warehouse.path):
        path.chmod(0o600)
        os.chown(path, *owner)
    Path("link.tsv").symlink_to("private.tsv")
    cli("export", "mine", "--out", "link.tsv")
    cli("remove", "mine")
    assert Path("link.tsv").is_symlink()
    assert Path("private.tsv").read_text().startswith("gene_a")
    for found in (Path("private.tsv").stat(), warehouse.path.stat()):
        assert (found.st_mode & 0o777, found.st_uid, found.st_gid) == (0o600, *owner)


def traces(text):
    return [path.name for path in Path().rglob("yeti.duckdb*/*") if text in path.read_bytes()] + ["warehouse"] * (
        text in Path("yeti.duckdb").read_bytes()
    )


@pytest.mark.parametrize("cleaning", [["purge"], ["remove", "kd"]])
def test_no_trace_of_a_failed_load_or_a_removed_study_stays(warehouse, cleaning):
    frame = SMALL.user_dataset().rename(
        columns=lambda name: name if name != SMALL.user_dataset().columns[0] else "Jx7QzW"
    )
    frame.to_csv("patients.csv")
    write("bad.csv", "nothing\n")
    warehouse.analyze("patients.csv", "study", edges=False)
    assert "yeti-db purge" in cli("remove", "study", "--no-rewrite").stderr
    cli("ingest", "expression", "patients.csv", "bad.csv", ok=False)
    assert len(traces(b"Jx7QzW")) == 2
    write("yeti.duckdb.resume/notes.txt", "mine")
    cli(*cleaning)
    assert traces(b"Jx7QzW") == []
    assert Path("yeti.duckdb.resume/notes.txt").exists()


@pytest.mark.parametrize(
    "statement",
    [
        "EXPLAIN ANALYZE COPY (SELECT 1) TO 'out.csv'",
        "/* é */ explain (analyze, format json) COPY (SELECT 1) TO 'out.csv'",
        "EXPLAIN ANALYZE (WITH c AS (COPY (SELECT 1) TO 'out.csv') SELECT 1)",
        "PREPARE p AS COPY (SELECT 1) TO 'out.csv'; EXECUTE p",
        "WITH c AS (COPY (SELECT 1) TO 'out.csv') SELECT 1",
        "COPY (PIVOT context ON genes USING count(*)) TO 'out.csv'",
        "WITH c AS (COPY (SELECT 1) TO 'out.csv') PIVOT context ON genes USING count(*)",
        "SET profiling_output = 'out.json'; PRAGMA enable_profiling = 'json'; SELECT 1",
        "FROM enable_logging(storage = 'file', storage_path = 'out'); SELECT 1",
        "ATTACH 'out.duckdb' (READ_WRITE)",
    ],
)
def test_read_only_sql_writes_no_file(built, statement):
    assert "--write" in cli("sql", statement, "--db", built.path, ok=False).stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM 'mine.csv' JOIN gene USING (symbol)",
        "-- é\nEXPLAIN ANALYZE SELECT count(*) FROM gene",
        "EXPLAIN (FORMAT json) (SELECT 1) UNION (SELECT 2)",
        "EXPLAIN (SELECT 1)",
        "DESCRIBE edge",
        "SHOW TABLES",
        "SUMMARIZE context",
        "PIVOT context ON genes USING count(*)",
        "WITH RECURSIVE n(k) AS (SELECT 1 UNION SELECT k + 1 FROM n WHERE k < 3) FROM n",
        "SELECT 1; SELECT 'copy' AS checkpoint",
    ],
)
def test_read_only_sql_runs_every_kind_of_query(built, query):
    write("mine.csv", "symbol,score\nSIM00001,2\n")
    assert len(built.sql(query))


def test_a_methods_name_may_have_any_case(both):
    assert both.neighbors("Generic@Plus", "SIM00001").equals(both.neighbors("generic", "SIM00001", method="plus"))
    assert not both.neighbors("generic@plus", "SIM00001").equals(both.neighbors("generic@paper", "SIM00001"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("neighbors generic@pls SIM00001", "no method 'pls'"),
        ("neighbors source:SIM:0000002@pls SIM00001", "no method 'pls'"),
        ("neighbors generic@plus SIM00001 --method paper", "different methods"),
        ("neighbors kd SIM00001 --method nonsense", "no effect"),
        ("neighbors mine SIM00001 --method nonsense", "no method"),
        ("knockdown infer {plates}/plates.tsv --beads {plates}/beads.tsv", "--mcdc"),
        ("knockdown infer {plates}/plates.tsv --scale log --standardized", "--scale conflicts"),
        ("analyze {plates}/panel.tsv --no-edges --min-weight 0.3", "no effect"),
        ("materialize --clear --dry-run", "no effect"),
        ("modules kd --top 3", "no effect"),
        ("remove mine --kind nonsense", "No nonsense is called"),
    ],
)
def test_an_option_that_conflicts_or_has_no_effect_is_an_error(both, simulated, arguments, cause):
    words = arguments.format(plates=simulated / "knockdowns").split()
    assert cause in cli(*words, "--db", shutil.copy(both.path, "copy.duckdb"), ok=False).stderr


def test_a_held_warehouse_is_recognized_in_the_words_of_windows(warehouse, monkeypatch):
    def held(*_, **__):
        raise duckdb.IOException(
            'IO Error: Cannot open file "C:\\yeti.duckdb": Der Prozess kann nicht auf die Datei zugreifen.\n\n'
            "File is already open in \nC:\\duckdb.exe (PID 7)"
        )

    monkeypatch.setattr(duckdb, "connect", held)
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0.0)
    assert "in use by another" in cli("status", ok=False).stderr


def test_on_windows_no_open_file_is_replaced_or_deleted(warehouse, monkeypatch):
    touched = []

    def closed_only(real):
        def act(*paths, **options):
            opened = {file.path for file in psutil.Process().open_files()}
            assert not opened & {str(Path(path).resolve()) for path in paths}
            touched.append(Path(paths[-1]).name)
            return real(*paths, **options)

        return act

    monkeypatch.setattr(database, "OPEN_FILES_CAN_GO", False)
    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, closed_only(getattr(Path, name)))
    cli("export", "mine", "--out", "edges.tsv")
    cli("remove", "mine")
    cli("ingest", "expression", write("bad.tsv", "nothing\n"), "--db", "new.duckdb", ok=False)
    assert touched == ["edges.tsv", "yeti.duckdb", "new.duckdb"]
    assert "mine" not in rows("status").name.tolist()


def test_pipes_get_utf_8_whatever_the_code_page(built):
    command = [sys.executable, "-c", "from yeti_db.cli.main import main; main()", "sql", "SELECT 'β' AS x"]
    printed = subprocess.check_output(
        [*command, "--format", "csv", "--db", built.path], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert printed == "x\nβ\n".encode()


@pytest.mark.parametrize("command", [[], ["graph"], ["neighbors"], ["build"]])
def test_help_shows_no_value_for_a_flag(command):
    assert "bool" not in cli(*command, "--help").stdout
