"""A third method in one file. Every command must accept it with no other change."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import SMALL, cli, contents, rows, write

from yeti_db.methods.base import Method, Tailoring
from yeti_db.methods.registry import METHODS
from yeti_db.storage.tables import arrays, scalar

PRIOR = -3.0


@dataclass
class SumOfTerms:
    terms: np.ndarray

    def pairs(self, a, b):
        return expit(PRIOR + (self.terms[a] + self.terms[b]))

    def tile(self, rows, columns, floors=None):
        return expit(PRIOR + np.add.outer(self.terms[rows], self.terms[columns]))


class Toy(Method):
    """A gene's term grows with its known partners, and doubles in the contexts that a study expresses most."""

    name, about, tables = "toy", "for tests", ("toy_gene",)

    def prepare(self, con, parameters, resume_folder):
        if resume_folder:  # a real method's tables come from a migration
            con.execute("CREATE TABLE IF NOT EXISTS toy_gene (gene_key INTEGER, term DOUBLE)")

    def fit(self, con, parameters):
        con.execute(
            "INSERT INTO toy_gene SELECT gene_key, ln(count(*)) / 4 "
            "FROM (SELECT unnest([gene_a, gene_b]) AS gene_key FROM stored_pair WHERE label = 1) GROUP BY ALL"
        )

    def tailor(self, con, *, many=False):
        contexts, keys = arrays(con, "SELECT context_id - 1, gene_key FROM context_gene")

        def tailor(study):
            level = np.bincount(contexts, study.measured.level[study.measured.rows(keys)]) / np.bincount(contexts)
            best = np.sort(np.argsort(-level)[:2])
            return Tailoring(best, {"coefficient": level[best], "standardized": level[best]}, {})

        return tailor

    def describe(self, summary):
        return f"The {summary['sources']} most expressed processes."

    def scorer(self, con, recipe, keys):
        terms = np.zeros(scalar(con, "SELECT count(*) FROM gene"))
        known, learned = arrays(con, "FROM toy_gene")
        terms[known] = learned
        if not recipe.generic:
            inside = "SELECT DISTINCT gene_key FROM context_gene WHERE context_id IN (SELECT unnest(?))"
            terms[arrays(con, inside, recipe.context_ids)[0]] *= 2
        return SumOfTerms(terms[keys])

    def shares(self, con, recipe, a, b):
        first, second = (self.scorer(con, recipe, keys).terms for keys in (a, b))
        return [[("(prior)", "", PRIOR), ("both genes", "", x + y)] for x, y in zip(first, second, strict=True)]


@pytest.fixture
def toy(warehouse, simulated, monkeypatch):
    monkeypatch.setitem(METHODS, "toy", Toy())
    cli("build", "--method", "toy")
    cli("analyze", simulated / "my_dataset.tsv", "--name", "mine2", "--method", "toy")
    return warehouse


def test_every_command_takes_a_new_method(toy, simulated):
    process = toy.sources("mine2").context[0]
    gene = toy.sql(
        "SELECT min(symbol) FROM context JOIN context_gene USING (context_id) JOIN gene USING (gene_key) "
        "WHERE identifier = ?",
        [process],
    ).iloc[0, 0]
    best = rows("neighbors", "mine2", gene, "--top", 3).iloc[0]
    assert rows("explain", "mine2", gene, best.gene_b).weight.iloc[-1] == pytest.approx(best.weight)
    degree = toy.sql("SELECT unnest([gene_a, gene_b]) AS gene FROM standard WHERE label = 1").gene.value_counts()
    generic = toy.score("generic@toy", [(gene, best.gene_b)]).weight.item()
    assert generic == pytest.approx(expit(PRIOR + np.log(degree[gene] * degree[best.gene_b]) / 4))
    assert best.weight > generic
    cli("export", "mine2", "--out", "edges.tsv")
    assert pd.read_csv("edges.tsv", sep="\t").weight.max() >= best.weight
    cli("report", "mine2", "--out", "report.html")
    assert "The 2 most expressed processes." in Path("report.html").read_text()

    before = contents(toy)
    summary = rows("evaluate", "genes", "--method", "toy").set_index(["pairs", "measure"])
    assert summary.value["all", "auroc"] == 0.5  # held-out genes have no known partners, so all their pairs tie
    members = [SMALL.symbols[some] for some in SMALL.members()]
    write("d.gmt", "".join("\t".join([f"disease {k}", "-", *genes]) + "\n" for k, genes in enumerate(members)))
    options = ["--sets", "d.gmt", "--disease", "disease 1", "--method", "toy"]
    assert "toy" in rows("evaluate", "diseases", simulated / "my_dataset.tsv", *options).method.tolist()
    assert contents(toy) == before


def test_a_new_version_reuses_no_build_and_no_catalog_entry(toy, monkeypatch):
    assert "0 up to date" in cli("catalog", "--method", "toy").stderr
    assert "0 analyzed" in cli("catalog", "--method", "toy").stderr
    monkeypatch.setattr(Toy, "version", 2)
    states = toy.status().set_index("name").state
    assert states[["toy", "mine2", "paper", "mine"]].tolist() == ["stale", "stale", "fresh", "fresh"]
    assert "the method toy changed" in cli("neighbors", "generic@toy", "SIM00001", ok=False).stderr
    assert "up to date" not in cli("build", "--method", "toy").stderr
    assert "0 up to date" in cli("catalog", "--method", "toy").stderr
    assert toy.refresh("mine2").status.item() == "refreshed"
