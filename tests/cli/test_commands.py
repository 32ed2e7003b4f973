import csv
import io
import os
import re
import subprocess
import sys

import duckdb
import pytest
import typer
from support import ROOT, SMALL, cli, contents, rows

from yeti_db.cli.main import app


def commands(group=None, prefix=""):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        yield from commands(command, f"{prefix}{name} ") if hasattr(command, "commands") else [(prefix + name, command)]


@pytest.mark.parametrize(
    ("name", "command"), list(commands()), ids=lambda value: value if isinstance(value, str) else ""
)
def test_every_command_has_an_example_and_is_documented(name, command):
    assert f"yeti-db {name}" in command.epilog
    assert "Example" in cli(*name.split(), "--help").stdout
    assert f"`{name}" in (ROOT / "docs" / "commands.md").read_text()


def test_demo_recovers_what_was_planted_and_its_hints_run(monkeypatch):
    result = cli("demo", "--format", "csv")
    found = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [row["recovered"] for row in found] == ["True"] * 4
    assert "imulated" in result.stderr
    monkeypatch.setenv("YETI_DB", re.search(r"YETI_DB=(\S+)", result.stderr)[1])
    hints = re.findall(r"^  yeti-db (.*)", result.stderr, re.MULTILINE)
    assert len(hints) >= 4
    for hint in hints:
        assert cli(*next(csv.reader([hint], delimiter=" "))).stdout.count("\n") > 2


def test_demo_leaves_other_files_and_warehouses_alone(tmp_path):
    (tmp_path / "pairs.tsv").write_text("A\tB\n")
    assert "other files" in cli("demo", "--dir", tmp_path, ok=False).stderr
    cli("ingest", "interactions", "pairs.tsv")
    assert "your own data" in cli("demo", "--db", "yeti.duckdb", ok=False).stderr


def test_the_warehouse_is_the_option_then_the_variable_then_the_default(built, monkeypatch, tmp_path):
    assert "no warehouse at yeti.duckdb" in cli("status", ok=False).stderr
    assert not list(tmp_path.iterdir())
    assert cli("--db", built.path, "status").stdout == cli("status", "--db", built.path).stdout
    monkeypatch.setenv("YETI_DB", str(built.path))
    assert "mine" in cli("status").stdout
    assert "other.duckdb" in cli("status", "--db", "other.duckdb", ok=False).stderr


def test_formats_keep_values_whole_and_text_as_text(warehouse):
    query = "SELECT '=1+1' AS a, -0.1234567890123::DOUBLE AS b, NULL::INTEGER AS c, [1, 2] AS d, 'x,\"y' AS e"
    assert rows("sql", query).iloc[0].tolist() == ["=1+1", -0.1234567890123, None, [1, 2], 'x,"y']
    for style, delimiter in (("csv", ","), ("tsv", "\t")):
        printed = list(csv.reader(io.StringIO(cli("sql", query, "--format", style).stdout), delimiter=delimiter))
        assert printed == [list("abcde"), ["'=1+1", "-0.1234567890123", "", "[1, 2]", 'x,"y']]
    assert "\x1b" not in cli("sql", "SELECT chr(27) || '[2J'").stdout


@pytest.mark.parametrize("statement", ["DELETE FROM gene", "SELECT 1; DROP TABLE gene", "COPY gene TO 'out.csv'"])
def test_sql_is_read_only_unless_asked(warehouse, tmp_path, statement):
    before = contents(warehouse)
    assert "--write" in cli("sql", statement, ok=False).stderr
    assert contents(warehouse) == before
    assert not (tmp_path / "out.csv").exists()


def test_sql_that_writes_is_one_transaction(warehouse):
    cli("sql", "CREATE TABLE mine AS SELECT 1 AS x; SELECT nonsense", "--write", ok=False)
    cli("sql", "CREATE TABLE mine AS SELECT 2 AS x", "--write")
    assert rows("sql", "FROM mine").x.tolist() == [2]


def test_status_shows_where_an_input_came_from(warehouse, simulated):
    shown = cli("status", "simulated_0001").stdout
    assert str(simulated / "compendium" / "simulated_0001.tsv") in shown
    assert re.search(r"SHA-256 [0-9a-f]{64}", shown)
    assert re.search(r"scale +log", shown)
    assert re.search(r"regularize +true", cli("status", "mine").stdout)


def test_views_have_the_published_columns_each_with_a_comment(built):
    expected = {
        "standard": "gene_a gene_b label",
        "evidence": "dataset gene_a gene_b bin",
        "bin_count": "context dataset label bin n",
        "likelihood": "context dataset label bin probability",
        "source_edge": "context gene_a gene_b weight",
        "regulation": "network regulator target posterior",
        "edge": "network gene_a gene_b weight",
    }
    for view, names in expected.items():
        columns = built.sql("FROM duckdb_columns() WHERE table_name = ? ORDER BY column_index", [view])
        assert columns.column_name.tolist() == names.split()
        assert columns.comment.notna().all()


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_plain_duckdb_1_4_client_reads_views_and_macros(warehouse, rewritten):
    if rewritten:
        warehouse.remove("kd")
    folder = os.environ.get("YETI_TEST_DUCKDB_1_4")
    if not folder:
        pytest.skip("set YETI_TEST_DUCKDB_1_4 to a folder with `pip install --target FOLDER duckdb==1.4.2`")
    views = warehouse.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal").view_name
    query = "SELECT yeti_weight('mine', 'SIM00001', 'SIM00002'), generic_weight('SIM00001', 'SIM00002'), "
    warehouse.build("plus", generic=False)
    warehouse.analyze(SMALL.user_dataset(), "ours", edges=False)
    query += "yeti_weight('ours', 'SIM00001', 'SIM00002'), "
    query += "generic_weight('SIM00001', 'SIM00002', of_method := 'plus'), "
    query += ", ".join(f"(SELECT count(*) FROM {view})" for view in views)
    script = "import duckdb, sys; c = duckdb.connect(sys.argv[1], True); "
    script += "print(duckdb.__version__, *c.sql(sys.argv[2]).fetchone())"
    printed = subprocess.check_output(
        [sys.executable, "-c", script, warehouse.path, query], env={"PYTHONPATH": folder}, text=True
    )
    version, *values = printed.split()
    assert version.startswith("1.4")
    assert list(map(float, values)) == pytest.approx(warehouse.sql(query).iloc[0].tolist())


def test_files_that_are_not_our_warehouse_are_refused_untouched(warehouse, simulated, tmp_path):
    (tmp_path / "notes.duckdb").write_text("my notes")
    duckdb.connect(tmp_path / "theirs.duckdb").execute("CREATE TABLE t (x INTEGER)").close()
    warehouse.sql("INSERT INTO format_version VALUES (999)", write=True)
    for name, cause in (("notes", "Cannot open"), ("theirs", "not a yeti-db warehouse"), ("yeti", "newer yeti-db")):
        before = (tmp_path / f"{name}.duckdb").read_bytes()
        for arguments in (["status"], ["ingest", "genes", simulated / "gene_info.tsv"]):
            assert cause in cli(*arguments, "--db", f"{name}.duckdb", ok=False).stderr
        assert (tmp_path / f"{name}.duckdb").read_bytes() == before
