"""Each released format has a warehouse here, made from simulated data. Every later version must open it whole.

To add one for a new format, run this file as a script. Never change an existing one.
"""

import json
import lzma
import tempfile
from pathlib import Path

import duckdb
import pytest

from yeti_db import Warehouse, schema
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


def answers(warehouse):
    found = {view: [len(warehouse.sql(f"FROM {view}"))] for view in VIEWS}
    for name in ("mine", "ours", "generic", "generic@plus", "kd"):
        found[f"neighbors {name}"] = warehouse.neighbors(name, "SIM00001", top=3).weight.tolist()
        found[f"score {name}"] = warehouse.score(name, PAIRS).weight.tolist()
    return found | {f"sources {name}": warehouse.sources(name).coefficient.tolist() for name in ("mine", "ours")}


@pytest.mark.parametrize("version", range(1, len(schema.migrations()) + 1))
def test_a_warehouse_of_each_format_opens_whole(version):
    Path("yeti.duckdb").write_bytes(lzma.decompress((HERE / f"{version}.duckdb.xz").read_bytes()))
    found = answers(Warehouse())
    for question, expected in json.loads((HERE / f"{version}.json").read_text()).items():
        assert found[question] == pytest.approx(expected, abs=1e-6), question
    assert set(Warehouse().status().state) == {"loaded", "fresh"}


def test_todays_code_writes_on_the_oldest_format_with_todays_tables(built):
    Path("yeti.duckdb").write_bytes(lzma.decompress((HERE / "1.duckdb.xz").read_bytes()))
    Warehouse().remove("simulated_0001")
    Warehouse().build()
    assert len(Warehouse().catalog()) == 2
    shape = "SELECT table_name, column_name, data_type FROM duckdb_columns() "
    shape += "WHERE table_name NOT LIKE 'states%' ORDER BY ALL"
    macros = "SELECT function_name, macro_definition FROM duckdb_functions() WHERE NOT internal ORDER BY ALL"
    for query in (shape, macros):
        assert Warehouse().sql(query).equals(built.sql(query)), "the schema changed: add a migration"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder, version = Path(name), len(schema.migrations())
        made = Warehouse(folder / "made.duckdb")
        made.ingest("manifest", Simulation(120, 8, (8, 12), datasets=3, samples=(6, 8), planted=1).write(folder))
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
