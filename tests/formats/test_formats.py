"""Each released format has a warehouse here, made from simulated data. Every later version must open it whole.

To add one for a new format, run this file as a script. Never change an existing one.
"""

import json
import lzma
import tempfile
from pathlib import Path

import duckdb
import pytest
from support import cli, contents, stopped_at_random

from yeti_db import Warehouse, schema
from yeti_db.methods.registry import METHODS
from yeti_db.simulation.compendium import Simulation
from yeti_db.simulation.knockdowns import Plates

HERE = Path(__file__).parent
VIEWS = (
    "standard",
    "evidence",
    "bin_count",
    "likelihood",
    "source_edge",
    "edge",
    "regulation",
    "zscore",
    "load_report",
)
PAIRS = [("SIM00001", "SIM00002"), ("SIM00003", "SIM00040")]
SIMULATION = Simulation(120, 8, (8, 12), datasets=3, samples=(6, 8), planted=1)


def unpack(version):
    Path("yeti.duckdb").write_bytes(lzma.decompress((HERE / f"{version}.duckdb.xz").read_bytes()))


def answers(warehouse):
    """Of a stale network, only what is stored can be asked for."""
    found = {view: [len(warehouse.sql(f"FROM {view}"))] for view in VIEWS}
    built = warehouse.sql("SELECT method FROM build WHERE NOT stale").method.tolist()
    for name in ("mine", "generic", "kd", *["ours", "generic@plus"] * ("plus" in built)):
        asked = name.replace("generic", "generic@paper") if "@" not in name else name
        found[f"neighbors {name}"] = warehouse.neighbors(asked, "SIM00001", top=3).weight.tolist()
        found[f"score {name}"] = warehouse.score(asked, PAIRS).weight.tolist()
    found["neighbors ours"] = warehouse.neighbors("ours", "SIM00001", top=3).weight.tolist()
    return found | {f"sources {name}": warehouse.sources(name).coefficient.tolist() for name in ("mine", "ours")}


@pytest.mark.parametrize("version", range(1, schema.FORMAT + 1))
def test_a_warehouse_of_each_format_opens_whole(version):
    unpack(version)
    found, expected = answers(Warehouse()), json.loads((HERE / f"{version}.json").read_text())
    outdated = {"score ours", "neighbors generic@plus", "score generic@plus"} if version == 1 else set()
    assert expected.keys() - found.keys() == outdated
    for question, answer in found.items():
        assert answer == pytest.approx(expected[question], abs=1e-6), question
    assert set(Warehouse().status().query("state == 'stale'").name) == ({"plus", "ours"} if outdated else set())


def test_networks_by_the_first_plus_name_the_upgrade_and_then_work(tmp_path):
    unpack(1)
    assert "`yeti-db build`, then `yeti-db refresh`" in cli("explain", "ours", *PAIRS[0], ok=False).stderr
    assert "`yeti-db build`, then `yeti-db refresh`" in cli("neighbors", "generic@plus", "SIM00001", ok=False).stderr
    before = Warehouse().sql("SELECT yeti_weight('mine', $1, $2), generic_weight($1, $2)", PAIRS[0])
    SIMULATION.write(tmp_path)
    assert "paper is up to date" in cli("build").stderr
    assert Warehouse().refresh().set_index("network").status.to_dict() == {"mine": "up to date", "ours": "refreshed"}
    assert Warehouse().sql("SELECT yeti_weight('mine', $1, $2), generic_weight($1, $2)", PAIRS[0]).equals(before)
    weight = Warehouse().sql("SELECT yeti_weight('ours', ?, ?)", PAIRS[0]).iloc[0, 0]
    assert Warehouse().score("ours", PAIRS).weight[0] == pytest.approx(weight)
    assert not len(Warehouse().sql("FROM duckdb_columns() WHERE column_name = 'd0'"))


def test_todays_code_writes_on_the_oldest_format_with_todays_tables(built):
    unpack(1)
    Warehouse().remove("simulated_0001")
    Warehouse().build()
    assert len(Warehouse().catalog()) == 2
    shape = "SELECT table_name, column_name, data_type FROM duckdb_columns() "
    shape += "WHERE table_name NOT LIKE 'states%' ORDER BY ALL"
    macros = "SELECT function_name, macro_definition FROM duckdb_functions() WHERE NOT internal ORDER BY ALL"
    for query in (shape, macros):
        assert Warehouse().sql(query).equals(built.sql(query)), "the schema changed: add a migration"


def test_a_kill_during_the_migration_loses_nothing():
    def reset():
        Path("yeti.duckdb.wal").unlink(missing_ok=True)
        unpack(1)

    reset()
    expected = contents(Warehouse())
    for _ in stopped_at_random(["status"], reset, times=8):
        assert contents(Warehouse()) == expected


def test_an_analysis_of_format_1_is_refreshed_from_its_file_if_that_is_unchanged(tmp_path):
    unpack(1)
    warehouse = Warehouse()
    warehouse.remove("simulated_0001")
    warehouse.build("paper", generic=False)
    assert "my_dataset.tsv (SHA-256 " in cli("refresh", "mine", ok=False).stderr
    SIMULATION.write(tmp_path)  # the fixture records the file's name without a folder
    whole = Path("my_dataset.tsv").read_bytes()
    Path("my_dataset.tsv").write_bytes(whole + b"\n")
    assert "--name mine --replace" in cli("refresh", "mine", ok=False).stderr
    Path("my_dataset.tsv").write_bytes(whole)
    assert warehouse.refresh("mine").status.tolist() == ["refreshed"]
    warehouse.analyze("my_dataset.tsv", "anew", "paper")
    assert warehouse.score("mine", PAIRS).equals(warehouse.score("anew", PAIRS))
    assert len(warehouse.sql("FROM study_expression WHERE study = 'mine'"))


def test_every_table_declares_its_owner(both):
    tables = both.sql("SELECT table_name FROM duckdb_tables() WHERE table_name NOT LIKE 'states\\_%' ESCAPE '\\'")
    assert set(tables.table_name) == set(schema.table_owners())
    columns = both.sql(
        "SELECT table_name, column_name FROM duckdb_columns() WHERE column_name IN ?", [schema.ID_COLUMNS]
    )
    for table, column in columns[columns.table_name.isin(tables.table_name)].to_numpy():
        assert {column, "build"} & set(schema.table_owners()[table]), f"`remove` would leave rows in {table}"
    of_methods = [table for method in METHODS.values() for table in method.tables + method.prepared_tables]
    assert sorted([*of_methods, "prior", "log_ratio"]) == sorted(table for table, _ in schema.tables_owned_by("build"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder, version = Path(name), schema.FORMAT
        made = Warehouse(folder / "made.duckdb")
        made.ingest("manifest", SIMULATION.write(folder))
        for method, analysis in (("paper", "mine"), ("plus", "ours")):
            made.build(method, generic=False)
            made.analyze(folder / "my_dataset.tsv", analysis, method, min_weight=0.5)
        Plates(genes=40, regulators=3, plates=2).write(folder)
        made.knockdown.infer(folder / "plates.tsv", folder / "wells.tsv", "kd")
        # A fresh copy, so that no trace of this machine's folders stays in the file.
        made.sql("UPDATE input_file SET path = parse_filename(path)", write=True)
        with duckdb.connect() as con:
            con.execute(f"ATTACH '{made.path}' AS made; ATTACH '{folder}/copy.duckdb' AS c (STORAGE_VERSION 'v1.4.0')")
            con.execute("COPY FROM DATABASE made TO c")
        (HERE / f"{version}.duckdb.xz").write_bytes(lzma.compress((folder / "copy.duckdb").read_bytes()))
        (HERE / f"{version}.json").write_text(json.dumps(answers(made), indent=1) + "\n")
