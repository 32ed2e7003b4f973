from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import SMALL, cli, contents, refused, rows, write

from yeti_db import InputError, Warehouse, schema

MEMBERS = [SMALL.symbols[members].tolist() for members in SMALL.members()]
TREE = "Neoplasms;C04\nLeukemia;C04.557.337\nLeukemia, Myeloid;C04.557.337.539\nLymphoma;C04.557.3370\nFlu;C01.925\n"


def test_compare_finds_the_largest_changes_among_all_pairs(warehouse):
    other = warehouse.analyze(SMALL.user_dataset(user=1), "other", edges=False)
    found = rows("compare", "mine", "other", "--top", 3)
    pairs = list(combinations(SMALL.symbols, 2))
    change = warehouse.score("other", pairs).weight - warehouse.score("mine", pairs).weight
    assert found.query("kind == 'edge'").change.tolist() == pytest.approx([*change.nsmallest(3), *change.nlargest(3)])
    verdict, mine = found.query("kind == 'process'").set_index("name").verdict, set(warehouse.sources("mine").name)
    assert set(verdict.index) == mine | set(other.name)
    only_mine = verdict[sorted(mine - set(other.name))]
    assert set(only_mine) <= {"only mine", "within chance"}
    assert 0 < (verdict == "only mine").sum() == (only_mine == "only mine").sum()
    assert (found.kind == "gene").sum() == 6
    assert "knockdown" in cli("compare", "mine", "kd", ok=False).stderr


def test_similar_completes_a_process_and_discounts_hubs(built):
    members = max(MEMBERS, key=len)
    ranked = built.similar("generic", members[::2])
    assert len(ranked) == 420 - len(members[::2])
    assert ranked.gene[: len(members) // 2].isin(members).mean() >= 0.5  # chance is 0.02
    pairs = [(ranked.gene[0], gene) for gene in members[::2]]
    assert ranked.mean_weight[0] == pytest.approx(built.score("generic", pairs).weight.mean())
    hubs = [stats.spearmanr(ranked[column], ranked.expected).statistic for column in ("score", "mean_weight")]
    assert hubs[0] < hubs[1]


def test_modules_of_a_list_are_its_processes(built):
    chosen = sorted(range(30), key=lambda p: -len(MEMBERS[p]))[:3]
    genes = sorted({gene for p in chosen for gene in MEMBERS[p]})
    assert set(built.modules("generic", genes).name[:3]) == {f"simulated process {p + 1}" for p in chosen}
    members, top = (built.modules("generic", genes, table=table) for table in ("genes", "enrichment"))
    assert sorted(members.gene) == genes
    annotated, first = len({gene for some in MEMBERS for gene in some}), top.iloc[0]
    in_module, in_term = set(members.gene[members.module == 1]), set(MEMBERS[int(first["name"].split()[-1]) - 1])
    expected = stats.hypergeom.sf(len(in_module & in_term) - 1, annotated, len(in_term), len(in_module))
    assert first.pvalue == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("name", ["generic", "kd"])
def test_modules_of_a_network_repeat(built, name):
    pd.testing.assert_frame_equal(built.modules(name), built.modules(name))
    assert len(built.modules(name)) > 2


@pytest.mark.parametrize("method", ["paper", "plus"])
def test_the_catalog_selects_as_analyze_does_and_only_once(warehouse, simulated, method, monkeypatch):
    monkeypatch.setattr("yeti_db.arrays.checkpoints.SECONDS", 0 if method == "plus" else 30)
    warehouse.build(method, generic=False)
    name = warehouse.catalog(method=method).network[2]
    expected = warehouse.analyze(simulated / "compendium/simulated_0003.tsv", "direct", method)
    pd.testing.assert_frame_equal(warehouse.sources(name), expected, rtol=1e-4)
    pd.testing.assert_frame_equal(*(warehouse.neighbors(network, "SIM00001") for network in (name, "direct")))
    before = contents(warehouse)
    assert "0 analyzed, 12 up to date" in cli("catalog", "--method", method).stderr
    assert contents(warehouse) == before
    assert warehouse.search(like="direct").iloc[0, :2].tolist() == ["simulated_0003", pytest.approx(1)]
    assert warehouse.search(like=name).iloc[0, :2].tolist() == ["direct", pytest.approx(1)]


def test_likeness_is_the_mean_of_two_partial_correlations(built):
    rows = built.sql(
        "SELECT name, gene_key, level::DOUBLE AS level, ln(variability) AS variability FROM input JOIN ("
        "SELECT dataset_id AS input_id, gene_key, level, variability FROM profile UNION ALL FROM analysis_gene"
        ") USING (input_id)"
    )
    measures = [
        (rows.pivot_table(column, "gene_key", "name"), flat) for column, flat in (("level", 0.5), ("variability", 0))
    ]

    def partial(table, flat, other):
        shared = table[["mine", other]].notna().all(axis=1)
        table = table.mask(table == flat)
        precision = np.linalg.inv(table.assign(usual=table.mean(axis=1))[shared][["mine", other, "usual"]].corr())
        return -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])

    found = built.search(like="mine")
    assert len(found) == SMALL.datasets
    expected = [np.mean([partial(*measure, name) for measure in measures]) for name in found.name]
    np.testing.assert_allclose(found.similarity, expected, atol=1e-5)


def test_a_catalog_of_files_names_bad_ones_and_spares_other_analyses(warehouse):
    for user, name in enumerate(["a", "b", "mine"], 1):
        SMALL.user_dataset(user=user).to_csv(f"{name}.csv")
    SMALL.user_dataset(3).to_csv("few.csv")
    assert "Another network is called mine" in cli("catalog", "a.csv", "mine.csv", ok=False).stderr
    assert "at least 4" in cli("catalog", "a.csv", "few.csv", ok=False).stderr
    assert rows("catalog", "a.csv", "b.csv").network.tolist() == ["a", "b"]


def test_search_by_words_accession_and_narrower_terms(warehouse):
    described = {"aml": ("Leukemia, Myeloid", "GSE11", "Marrow blasts"), "hl": ("Lymphoma", "GSE22", "100% nodes")}
    for user, (name, (mesh, accession, title)) in enumerate(described.items()):
        warehouse.analyze(SMALL.user_dataset(user=user), name, edges=False, mesh=mesh, accession=accession, title=title)
    assert "ingest mesh" in cli("search", "neoplasms").stderr
    warehouse.ingest("mesh", write("mtrees.bin", TREE))
    cases = {
        "NEOPLASMS": "aml hl",
        "Leukemia": "aml",
        "gse22": "hl",
        "blasts marrow": "aml",
        "%": "hl",
        "flu": "",
        "'": "",
    }
    assert {text: " ".join(warehouse.search(text).name) for text in cases} == cases
    assert "tree number" in refused(warehouse, "mesh", write("bad.txt", TREE + "Stray\n"))


def test_remove_leaves_nothing_of_a_private_dataset(warehouse):
    private = SMALL.user_dataset(user=3).add_prefix("secret ")
    warehouse.ingest("expression", private, name="secret", title="secret title")
    for method in ("paper", "plus"):
        warehouse.build(method, generic=False)
        warehouse.catalog(method=method)
    warehouse.analyze(private, "secret analysis", "plus")
    ids = "SELECT input_id, name FROM input UNION SELECT network_id, name FROM stored_network"
    owners = warehouse.sql(f"FROM ({ids}) WHERE name LIKE 'secret%'").input_id.tolist()
    assert len(owners) == 4
    cli("remove", "secret", "--no-rewrite")
    assert b"secret title" in warehouse.path.read_bytes()
    cli("remove", "secret analysis")
    assert b"secret" not in warehouse.path.read_bytes()
    for table, name in schema.tables_owned_by(*schema.ID_COLUMNS):
        assert not np.isin(warehouse.sql(f"SELECT DISTINCT {name} FROM {table}")[name].dropna(), owners).any(), table
    for table in contents(warehouse):
        assert not len(warehouse.sql(f"FROM {table} t WHERE contains(t::VARCHAR, 'secret') LIMIT 1")), table
    assert f"d{min(owners)}" not in warehouse.sql("FROM duckdb_columns()").column_name.tolist()
    with pytest.raises(InputError):
        warehouse.sources("secret@plus")


def test_a_file_written_anew_keeps_its_link_mode_comments_and_the_users_tables(warehouse):
    warehouse.sql("CREATE TABLE notes AS SELECT 42 AS answer", write=True)
    Path("link.duckdb").symlink_to(warehouse.path)
    warehouse.path.chmod(0o600)
    kept = "SELECT comment FROM duckdb_columns() UNION ALL SELECT answer::VARCHAR FROM notes UNION ALL "
    kept += "SELECT sql FROM duckdb_tables() UNION ALL SELECT comment FROM duckdb_views() ORDER BY 1"
    before, old = warehouse.sql(kept), warehouse.path.stat()
    Warehouse("link.duckdb").remove("kd")
    assert warehouse.sql(kept).equals(before)
    assert (warehouse.path.stat().st_ino == old.st_ino, warehouse.path.stat().st_mode) == (False, old.st_mode)
    assert sorted(path.name for path in Path().iterdir()) == ["link.duckdb", "yeti.duckdb"]


def test_shell_completion_offers_commands(monkeypatch):
    for name, value in {"_ROOT_COMPLETE": "complete_bash", "COMP_WORDS": "yeti-db ex", "COMP_CWORD": "1"}.items():
        monkeypatch.setenv(name, value)
    assert set(cli().stdout.split()) == {"explain", "export"}
