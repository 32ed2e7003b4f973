"""The quality of `plus` on real human data, on genes, sets and studies that chose no constant. Intervals are 95%.

To measure an earlier release's `plus` beside it, set YETI_BEFORE to the path of that release's `yeti-db`.
"""

import gzip
import io
import os
import subprocess
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Scales, header, row
from yeti_db import Warehouse
from yeti_db.arrays import Array, measures
from yeti_db.arrays.accuracy import matching_weights
from yeti_db.evaluation.genes import _study_strata, held_out
from yeti_db.evaluation.retraining import train_without
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.loading.load import expression_entries
from yeti_db.methods.base import Recipe
from yeti_db.methods.registry import METHODS
from yeti_db.storage.database import Database
from yeti_db.storage.tables import all_contexts, arrays
from yeti_db.studies.study import Study, read_study

PLUS, SHUFFLES = METHODS["plus"], 3
TRUTHS = {
    "WikiPathways": "knowledge/genesets/c2.cp.wikipathways.v2023.1.Hs.symbols.gmt.gz",
    "Reactome": "knowledge/genesets/c2.cp.reactome.v2023.1.Hs.symbols.gmt.gz",
    "Mouse phenotypes": "evidence/mouse_phenotype_human_genes.entrez.gmt.gz",
}
TUNING_STUDIES = pd.read_csv(Path(__file__).with_name("diseases.tsv"), sep="\t").query("group == 'tuning'").name
FLU, ARTHRITIS = "flu_H3N2_symptomatic", "GSE55235_rheumatoid_arthritis"
SWEPT = [FLU, ARTHRITIS, "Verma2018_tuberculosis"]


def shown(draws: Array) -> str:
    return "{:.3f} [{:.3f}, {:.3f}]".format(*measures.interval(draws))


@dataclass
class Release:
    """An earlier release's command, with a warehouse of its own."""

    command: str
    path: Path

    def __call__(self, *arguments: object) -> pd.DataFrame:
        line = [self.command, *map(str, arguments), "--db", str(self.path), "--format", "tsv", "--quiet"]
        return pd.read_csv(io.StringIO(subprocess.check_output(line, text=True)), sep="\t")

    def score(self, network: str, pairs: pd.DataFrame) -> pd.DataFrame:
        pairs.to_csv(listed := self.path.with_suffix(".pairs"), sep="\t", index=False)
        return self("score", network, "--pairs", listed)


class Bench:
    """The warehouse of human_rich.toml, with every case-control study that is not in its compendium."""

    def __init__(self, work: Path, data: Path) -> None:
        self.work, self.data, self.warehouse = work, data, built(work / "rich.duckdb", data / "human_rich.toml")
        self.genes = self.warehouse.sql("FROM gene JOIN network_gene USING (gene_key) ORDER BY gene_key")
        self.number = {name: k for names in (self.genes.symbol, self.genes.gene_id) for k, name in enumerate(names)}
        index = pd.read_csv(data / "expression/groups/index.tsv", sep="\t", index_col="name")
        self.studies = index[index.in_compendium == "no"]
        self.before = None
        if command := os.environ.get("YETI_BEFORE"):
            self.before = Release(command, work / "before.duckdb")
            self.before("ingest", "manifest", data / "human_rich.toml")
            self.before("build", "--method", "plus")
        for name in set(SWEPT) - set(self.warehouse.sql("FROM network WHERE NOT stale").name):
            self.warehouse.analyze(self.file(name), name)
        for name in set(SWEPT) - set(self.before("sql", "FROM network").name) if self.before else ():
            self.before("analyze", self.file(name), "--name", name, "--method", "plus")

    def file(self, study: str) -> Path:
        return self.data / "expression" / self.studies.matrix[study]

    def read(self, names: pd.Index) -> dict[str, Study]:
        with Database(self.warehouse.path).reading() as con:
            genes = GeneIndex(con)
            return {name: read_study(expression_entries((self.file(name),), {})[0], genes).study for name in names}

    def numbered(self, names: list[str]) -> Array:
        return np.unique([self.number[name] for name in names if name in self.number]).astype(int)

    def sets(self, file: str) -> list[tuple[str, str, Array]]:
        with gzip.open(self.data / file, "rt") as lines:
            return [(c[0], c[1], self.numbered(c[2:])) for c in (line.rstrip("\n").split("\t") for line in lines)]

    def named(self, a: Array, b: Array) -> pd.DataFrame:
        return pd.DataFrame({"gene_a": self.genes.gene_id.to_numpy()[a], "gene_b": self.genes.gene_id.to_numpy()[b]})


def built(path: Path, manifest: Path) -> Warehouse:
    warehouse = Warehouse(path)
    warehouse.ingest("manifest", manifest)
    warehouse.build("plus")
    return warehouse


def _later_pairs(bench: Bench) -> measures.LabelledPairs:
    """Annotations of the 2023-11 release, of the genes with an odd ID."""
    later, data = Warehouse(bench.work / "later.duckdb"), bench.data
    if not later.path.exists():
        later.ingest("genes", data / "knowledge/gene_info.tsv.gz", id_maps=[f"{data}/knowledge/uniprot2entrez.tsv.gz"])
        annotations = [f"{data}/evidence/goa_human_2023-11.gaf.gz"]
        later.ingest("ontology", data / "evidence/go-basic_2023-11.obo.gz", *annotations)
    query = "SELECT term, list(gene_id) AS genes FROM term_gene JOIN gene USING (gene_key) GROUP BY term"
    old, new = (warehouse.sql(query).set_index("term").genes for warehouse in (bench.warehouse, later))
    terms = bench.warehouse.sql("FROM context ORDER BY context_id").identifier
    pairs = measures.later_pairs(*([bench.numbered(release.get(t, [])) for t in terms] for release in (old, new)))
    odd = bench.genes.gene_id.astype(int).to_numpy()[pairs.a] % 2 == 1
    return measures.LabelledPairs(pairs.a[odd], pairs.b[odd], pairs.labels[odd])


def other_truths(bench: Bench) -> None:
    """Sets whose name has an odd CRC-32 are for reporting; the others chose the constants."""
    truths = {
        title: measures.set_pairs([genes for name, _, genes in bench.sets(file) if zlib.crc32(name.encode()) % 2])
        for title, file in TRUTHS.items()
    }
    header("AUPRC above chance", "plus", "Before", "Ratio")
    for title, pairs in (truths | {"Later GO annotations": _later_pairs(bench)}).items():
        listed = bench.named(pairs.a, pairs.b)
        weights = [
            one.score("generic@plus", listed).weight.to_numpy() for one in (bench.warehouse, bench.before) if one
        ]
        draws = [measures.accuracy_draws(pairs, one)["auprc_above_chance"] for one in weights]
        row(title, *map(shown, [*draws, draws[0] / draws[-1]] if bench.before else draws))


def specificity(bench: Bench) -> None:
    sets = {name: genes for *names, genes in bench.sets("knowledge/diseases/mesh_gs2d.entrez.gmt.gz") for name in names}
    studies = bench.studies[bench.studies.disease.isin(sets)]
    disease, titles = pd.factorize(studies.disease)
    a, b, group = measures.disease_pairs([sets[title] for title in titles])
    read, random = bench.read(studies.index), np.random.default_rng(0)
    with Database(bench.warehouse.path).reading() as con:
        tailor, weigh = PLUS.tailor(con), PLUS.pair_weigher(con, bench.genes.gene_key.to_numpy(), a, b)
        tailored, processes = (
            list(map(tailor, read.values())),
            arrays(con, "SELECT name FROM context ORDER BY context_id")[0],
        )
        weights = [weigh(Recipe([], tailoring=found)) for found in tailored]
        shuffled = [
            [weigh(Recipe([], tailoring=found.with_random_contexts(0, random))) for _ in range(SHUFFLES)]
            for found in tailored
        ]
    header("Study", "Leading processes")
    for name, found in zip(read, tailored, strict=True):
        row(name, "; ".join(processes[found.selected[np.argsort(-found.sources["coefficient"])[:3]]]) or "none")
    gains = {"plus": measures.specificity_gains(np.array(weights), group, disease)}
    gains["Shuffled contexts"] = np.mean(
        [measures.specificity_gains(found, group, disease) for found in np.swapaxes(shuffled, 0, 1)], axis=0
    )
    header("Specificity gain", *gains, "Shuffled / plus")
    for title, used in (("Reporting", ~studies.index.isin(TUNING_STUDIES)), ("All", disease >= 0)):
        draws = {name: measures.disease_draws(values[used], disease[used]) for name, values in gains.items()}
        cells = map(shown, [*draws.values(), draws["Shuffled contexts"] / draws["plus"]])
        row(f"{title}: {used.sum()} studies of {len(set(disease[used]))} diseases", *cells)


def held_out_genes(warehouse: Warehouse, studies: dict[str, Study]) -> None:
    """A third of the genes lose their labels. The constants were chosen on another third."""
    with Database(warehouse.path).reading() as con:
        held = held_out(con, 0)
        among = "part = 0 AND gene_a IN (SELECT unnest($1)) AND gene_b IN (SELECT unnest($1))"
        a, b, labels = arrays(con, f"SELECT gene_a, gene_b, label FROM stored_pair WHERE {among}", held.tolist())
        pairs = measures.LabelledPairs(np.searchsorted(held, a), np.searchsorted(held, b), labels.astype(float))
        strata = np.sort(_study_strata(con, held)[np.array([pairs.a, pairs.b])], axis=0)
        train_without(con, held, [PLUS])
        tailor, weigh = PLUS.tailor(con), PLUS.pair_weigher(con, held, pairs.a, pairs.b)
        generic = weigh(Recipe(all_contexts(con), generic=True))
        tailored = [weigh(Recipe([], tailoring=tailor(study))) for study in studies.values()]
    header(f"Held-out genes, {warehouse.path.stem}", "Recall at 50% precision", "AUPRC above chance")
    matched = matching_weights(strata[0] * (strata.max() + 1) + strata[1], pairs.labels)
    for title, importance in (("All pairs", None), ("Degree-matched", matched)):
        draws = measures.accuracy_draws(pairs, generic, importance=importance)
        row(title, shown(draws["recall_at_50"]), shown(draws["auprc_above_chance"]))
    header("Network", "AUPRC above chance", "Pairs from 0.5 up", "Their mean weight", "Share related")
    found = []
    for title, weights in zip(["generic", *studies], [generic, *tailored], strict=True):
        found.append(measures.calibration_draws(pairs, weights, 0.5))
        accuracy = measures.Ranking(weights, pairs.labels).measures(np.ones(len(weights)))[2]
        row(title, accuracy, (weights >= 0.5).sum(), *map(shown, found[-1]))
    if studies:
        row("Mean of the studies", "", "", *map(shown, np.mean(found[1:], axis=0)))


def unexpressed_ends(bench: Bench) -> None:
    """By a rule that the method does not use: under 1 count per million on average, or an array's lowest quarter."""
    header("Ends of stored edges that are not expressed", "plus", "Before")
    for name in SWEPT:
        frame = pd.read_csv(bench.file(name), sep="\t", index_col=0)
        if bench.studies.scale[name] == "counts":
            off = (frame / frame.sum() * 1e6).mean(axis=1) < 1
        else:
            off = frame.mean(axis=1) <= frame.mean(axis=1).quantile(0.25)
        symbols = bench.genes.symbol[bench.numbered(frame.index[off].astype(str).tolist())]
        listed = f"SELECT unnest([gene_a, gene_b]) AS gene FROM edge WHERE network = '{name}'"
        query = f"SELECT gene, count(*) AS n FROM ({listed}) GROUP BY gene"
        ends = [bench.warehouse.sql(query), *([bench.before("sql", query)] if bench.before else [])]
        row(name, *(f"{found.n[found.gene.isin(symbols)].sum() / found.n.sum():.2%}" for found in ends))


def answers(bench: Bench) -> None:
    warehouse = bench.warehouse
    header("Network", "Gene", "Its 15 best neighbors")
    for network in ("generic", FLU, ARTHRITIS):
        for gene in ("RIPK3", "BIRC2"):
            row(network, gene, " ".join(warehouse.neighbors(network, gene, top=15).gene_b))
    strongest = "SELECT gene_a, gene_b FROM edge WHERE network = ? ORDER BY weight DESC LIMIT 100000"
    common = warehouse.sql(strongest, [FLU]).merge(warehouse.sql(strongest, [ARTHRITIS]))
    print(f"\nInfluenza and arthritis share {len(common) / 1000:.0f}% of their 100,000 strongest edges.")
    header("Study", "Leading processes", "After shuffling samples", "After shuffling names", "Noise")
    random = np.random.default_rng(1)
    for name in SWEPT:
        frame = pd.read_csv(bench.file(name), sep="\t", index_col=0)
        nulls = [
            pd.DataFrame(random.permuted(frame.to_numpy(), axis=1), frame.index, frame.columns),
            frame.set_axis(random.permutation(frame.index)),
            pd.DataFrame(random.normal(8, 1, frame.shape), frame.index, frame.columns),
        ]
        counts = [len(warehouse.analyze(null, "trial", edges=False, replace=True)) for null in nulls]
        row(name, "; ".join(warehouse.sources(name).name[:3]) or "none", *counts)


def run(work: Path, _scales: Scales, data: Path) -> None:
    start, bench = time.process_time(), Bench(work, data)
    other_truths(bench)
    specificity(bench)
    held_out_genes(bench.warehouse, bench.read(bench.studies.index.difference(TUNING_STUDIES)))
    held_out_genes(built(work / "human.duckdb", data / "human.toml"), {})
    unexpressed_ends(bench)
    answers(bench)
    print(f"\nAll this took {time.process_time() - start:.0f} s of CPU.")
