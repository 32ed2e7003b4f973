"""`prioritize` on real gene sets and real GWAS, beside a random walk and a linear classifier (real data).

It builds human_rich.toml twice, without and with STRING, unless `--work` holds rich.duckdb and string.duckdb.
Sets and traits are those of the reporting part: the strengths of the traits were chosen on the others.
"""

import gzip
import hashlib
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.measure import Scales, command, header, row
from yeti_db import Warehouse
from yeti_db.arrays import Array
from yeti_db.arrays.gene_ranking import Labels, Ranker, Traits
from yeti_db.arrays.measures import interval, list_recovery, mean_draws, score_recovery
from yeti_db.arrays.ranking_accuracy import judge_list
from yeti_db.explore.ranking import Genome
from yeti_db.networks.base import EdgeQuery
from yeti_db.networks.functional import FunctionalNetwork
from yeti_db.storage.tables import arrays

STRING = "knowledge/networks/string_400_channels.tsv.gz"
COLLECTIONS = {
    "GS2D": "knowledge/diseases/mesh_gs2d",
    "Menche": "knowledge/diseases/mesh_menche2015",
    "DisGeNET": "knowledge/diseases/disgenet3_curated",
    "Mouse phenotypes": "evidence/mouse_phenotype_human_genes",
}
REPORTED_TRAITS = {
    "schizophrenia_pardinas2018": "cerebral cortex",
    "parkinson_nalls2019": "midbrain",
    "bmi_yengo2018": "hypothalamus",
    "atrial_fibrillation_ukb2017": "heart muscle",
}
TUNING_TRAITS = ["alzheimer_jansen2019", "alzheimer_wightman2021", "coronary_artery_disease_nelson2017"]
ORGAN_WORDS = {
    "heart muscle": "heart|cardi[ao]m|cardiac",
    "cerebral cortex": "brain|epilep|seizure|synap|autis",
    "liver": "liver|hepat",
}
SETS, NULL_LISTS = 50, 100
type Spread = Callable[[Array], Array]
"""From a genes x columns matrix of labels to one of scores."""


def shown(draws: Array, digits: int = 3) -> str:
    """Format a value with its 95% limits."""
    return "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(*interval(draws), d=digits)


def load_genome(path: Path, network: str = "generic") -> Genome:
    """Load the traits of all genes once, for any number of lists."""
    with Warehouse(path)._session.network(network) as found:
        assert isinstance(found, FunctionalNetwork)
        return Genome(found)


def ours(genome: Genome, keys: Array | None = None) -> Spread:
    """Return what scores genes as `prioritize` does, for many lists at once. `keys` are their rows, else all."""
    rows = np.searchsorted(genome.keys, genome.keys if keys is None else keys)

    def spread(labels: Array) -> Array:
        complete = np.zeros((len(genome.keys), labels.shape[1]), np.float32)
        complete[rows] = labels
        return np.asarray(genome.spread(complete, for_list=True)[rows])

    return spread


def random_walk(links: sparse.csr_array, labels: Array, *, symmetric: bool = False) -> Array:
    """Walk from the labelled genes, with a restart at every second step."""
    degree, visits = links.sum(axis=1).clip(1e-9)[:, None], labels
    left, right = (degree**-0.5, degree**-0.5) if symmetric else (1, 1 / degree)
    for _ in range(10):
        visits = (labels + left * (links @ (right * visits).astype(np.float32))) / 2
    return np.asarray(visits)


def classifier(links: sparse.csr_array, labels: Array, penalty: float) -> Array:
    """Fit a linear classifier with an L2 penalty to the network's rows, by least squares."""
    rows = sparse.csr_array(links + sparse.eye_array(links.shape[0]), dtype=np.float32)
    return Ranker([Traits(rows, 1 / penalty, 0)], for_list=True).spread(labels, 15)


def neighbors(links: sparse.csr_array, labels: Array) -> Array:
    """Give each gene the weighted mean of its neighbors' labels."""
    return np.asarray(links @ labels / links.sum(axis=1).clip(1e-9)[:, None])


@dataclass
class Bench:
    """The genes of the warehouse without STRING, numbered by Entrez ID, with what the peers need."""

    data: Path
    number: dict[str, int]
    papers: Array
    links: dict[str, sparse.csr_array]

    @property
    def less_studied(self) -> Array:
        """Mark the genes with no more papers than the median gene."""
        return np.asarray(self.papers <= np.median(self.papers))

    def gene_sets(self, path: str, words: str = "") -> tuple[list[Array], Array]:
        """Return a sample of a collection's reporting part, which a hash of the name decides, and all its genes."""
        with gzip.open(self.data / f"{path}.entrez.gmt.gz", "rt") as file:
            lines = [line.rstrip("\n").split("\t") for line in file]
        hashed = [
            (hashlib.sha256(cells[0].lower().encode()).digest(), cells[2:])
            for cells in lines
            if re.search(words, cells[0].lower())
        ]
        sets = [(key, np.unique([self.number[g] for g in ids if g in self.number])) for key, ids in sorted(hashed)]
        chosen = [genes for key, genes in sets if key[0] % 2 and 20 <= len(genes) <= 300]
        return chosen[:SETS], np.unique(np.concatenate([[], *(genes for _, genes in sets)])).astype(int)

    def gwas(self, trait: str) -> Labels:
        """Return a trait's Z scores as labels, with a fold for each chromosome."""
        table = pd.read_csv(self.data / f"scores/{trait}.genes.out.gz", sep=r"\s+", dtype={"GENE": str, "CHR": str})
        table = table.assign(number=table.GENE.map(self.number)).dropna().drop_duplicates("number")
        return Labels.of_scores(table.number.to_numpy(int), table.ZSTAT.to_numpy(), table.CHR.to_numpy())


def prepare(path: Path, data: Path, keys: Array) -> Bench:
    """Load the papers of each gene, STRING, and our generic network's stored edges."""
    with Warehouse(path)._session.network("generic") as network:
        ids = arrays(network.con, "SELECT gene_id FROM gene ORDER BY gene_key")[0][keys]
        edges = network.edges(EdgeQuery()).rows
    number = {gene: i for i, gene in enumerate(ids)}

    def symmetric(a: Array, b: Array, weights: Array) -> sparse.csr_array:
        upper = sparse.csr_array((weights.astype(np.float32), (a, b)), shape=(len(keys), len(keys)))
        return sparse.csr_array(upper + upper.T)

    string = pd.read_csv(data / STRING, sep="\t", dtype={"entrez_a": str, "entrez_b": str})
    string = string.assign(a=string.entrez_a.map(number), b=string.entrez_b.map(number)).dropna(subset=["a", "b"])
    channels = string.filter(like="_score").drop(columns=["textmining_score", "combined_score"]).to_numpy() / 1000
    ends = string.a.to_numpy(int), string.b.to_numpy(int)
    own = np.searchsorted(keys, edges.gene_a), np.searchsorted(keys, edges.gene_b)
    links = {
        "STRING's data": symmetric(*ends, 1 - (1 - channels).prod(axis=1)),
        "all of STRING": symmetric(*ends, string.combined_score.to_numpy() / 1000),
        "text mining alone": symmetric(*ends, string.textmining_score.to_numpy() / 1000),
        "our network": symmetric(*own, edges.weight.to_numpy()),
    }
    papers = pd.read_csv(data / "evidence/papers_per_gene.tsv.gz", sep="\t", dtype={"entrez": str}, index_col=0).papers
    return Bench(data, number, papers.reindex(ids).fillna(0).to_numpy(), links)


def _recoveries(bench: Bench, spread: Spread, sets: list[Array], pools: dict[str, Array]) -> dict[str, Array]:
    """Measure list recovery among each pool of candidates, for the sets that have a hidden gene in it."""
    halves = [np.array_split(np.random.default_rng(0).permutation(genes), 2) for genes in sets]
    labels = np.zeros((len(bench.papers), len(sets)), np.float32)
    for column, (given, _) in enumerate(halves):
        labels[given, column] = 1
    scores = list(spread(labels).T)
    return {
        title: mean_draws(
            np.array([
                list_recovery(partial(lambda found, _: found, scores[k]), genes, pool)
                for k, genes in enumerate(sets)
                if np.isin(halves[k][1], pool).any()
            ])
        )
        for title, pool in pools.items()
    }  # fmt: skip


def lists(bench: Bench, plain: Genome, with_string: Genome) -> None:
    """Print the mean average precision of hidden halves, and our ratio to the best peer on STRING."""
    rankers: dict[str, Spread] = {
        "prioritize": ours(plain),
        "prioritize with STRING": ours(with_string, plain.keys),
        "papers alone": lambda labels: bench.papers[:, None] + 0 * labels,
    }
    for name, links in bench.links.items():
        rankers[f"walk on {name}"] = partial(random_walk, links)
        rankers[f"symmetric walk on {name}"] = partial(random_walk, links, symmetric=True)
        rankers[f"classifier on {name}"] = partial(classifier, links, penalty=500 if name == "our network" else 50)
    everyone = np.arange(len(bench.papers))
    for collection, path in COLLECTIONS.items():
        sets, members = bench.gene_sets(path)
        pools = {"all genes": everyone, "its genes": members, "less-studied half": everyone[bench.less_studied]}
        header(f"{collection}, {len(sets)} sets, among", *pools)
        found = {name: _recoveries(bench, spread, sets, pools) for name, spread in rankers.items()}
        for name, draws in found.items():
            row(name, *map(shown, draws.values()))
        for name, source in (("prioritize", "STRING's data"), ("prioritize with STRING", "all of STRING")):
            peers = [draws for peer, draws in found.items() if peer.endswith(source)]
            ratios = [found[name][p] / peers[int(np.argmax([peer[p][0] for peer in peers]))][p] for p in pools]
            row(f"**{name} / best on {source}**", *(shown(ratio, 2) for ratio in ratios))


def _correlations(bench: Bench, predict: Callable[[Labels], Array], labels: Labels) -> Array:
    """Return the score recovery on each hidden chromosome, of all genes and of the less-studied half."""
    predicted, found = predict(labels)[labels.genes], []
    for kept in (np.ones(len(predicted), bool), bench.less_studied[labels.genes]):
        folds = [kept & (labels.folds == fold) for fold in np.argsort(-np.bincount(labels.folds))[:22]]
        each = [score_recovery(partial(lambda p, _: p, predicted[f]), labels.values[f], labels.folds[f]) for f in folds]
        sizes = np.array([fold.sum() for fold in folds])
        found.append(mean_draws(np.array(each) * sizes) / mean_draws(sizes))
    return np.array(found)


def scores(bench: Bench, plain: Genome) -> None:
    """Print the rank correlation on hidden chromosomes. The intervals resample the chromosomes."""
    rankers: dict[str, Spread] = {}
    for name in ("all of STRING", "our network"):
        rankers[f"neighbors in {name}"] = partial(neighbors, bench.links[name])
        rankers[f"walk on {name}"] = partial(random_walk, bench.links[name], symmetric=True)
        rankers[f"classifier on {name}"] = partial(
            classifier, bench.links[name], penalty=500 if "STRING" in name else 5000
        )
    traits = {trait: bench.gwas(trait) for trait in [*REPORTED_TRAITS, *TUNING_TRAITS]}
    header("GWAS", "reporting traits", "their less-studied half", "all seven", *traits)
    found = {}

    def held_out(spread: Spread) -> Callable[[Labels], Array]:
        return lambda labels: labels.held_out(spread(labels.by_fold(len(bench.papers))))

    for name, predict in ({"prioritize": plain.predict_scores} | {n: held_out(r) for n, r in rankers.items()}).items():
        each = np.array([_correlations(bench, predict, labels) for labels in traits.values()])
        found[name] = [*each[: len(REPORTED_TRAITS)].mean(axis=0), each[:, 0].mean(axis=0)]
        row(name, *map(shown, found[name]), *each[:, 0, 0])
    for peer in ("neighbors in all of STRING", "classifier on all of STRING"):
        row(
            f"**prioritize / {peer}**",
            *(shown(a / b, 2) for a, b in zip(found["prioritize"], found[peer], strict=True)),
        )


def random_lists(bench: Bench, genome: Genome) -> None:
    """Count the lists that are called informative: real sets, and random genes that match them in some respect."""
    random, count = np.random.default_rng(1), len(bench.papers)
    sets = [genes for path in list(COLLECTIONS.values())[:2] for genes in bench.gene_sets(path)[0]][:NULL_LISTS]

    def matched(values: Array) -> list[Array]:
        order = np.lexsort((random.random(count), values))
        place = np.argsort(order)
        moved = (place[genes] // 200 * 200 + random.integers(200, size=len(genes)) for genes in sets)
        return [np.unique(order[places.clip(0, count - 1)]) for places in moved]

    kinds = {
        "disease sets": sets,
        "random": [random.choice(count, len(genes), replace=False) for genes in sets],
        "random, from the less-studied half": [
            random.choice(np.flatnonzero(bench.less_studied), len(genes), replace=False) for genes in sets
        ],
        "matched for degree in our network": matched(bench.links["our network"].sum(axis=1)),
        "matched for interactions": matched(genome.connectedness[:, -1]),
        "matched for papers": matched(bench.papers),
    }
    header("Lists", "called informative", "of")
    for kind, some in kinds.items():
        labels = [Labels.of_list(genes) for genes in some]
        spread = genome.spread(np.hstack([one.by_fold(count) for one in labels]), for_list=True)
        parts = zip(labels, np.hsplit(spread, len(labels)), strict=True)
        row(kind, sum(judge_list(*part, genome.connectedness).informative for part in parts), len(some))


def tissues(bench: Bench, path: Path, plain: Genome) -> None:
    """Print each trait's gain in its own tissue's network, over the generic one and over a wrong tissue's."""
    warehouse, genomes = Warehouse(path), {}
    for tissue in [*REPORTED_TRAITS.values(), "liver"]:
        warehouse.analyze(tissue=tissue, edges=False)
        genomes[tissue] = load_genome(path, tissue)
    header("Trait", "tissue", "correlation", "gain over generic", "gain over liver", "the same, less-studied half")
    for trait, tissue in REPORTED_TRAITS.items():
        right, generic, wrong = (
            _correlations(bench, genome.predict_scores, bench.gwas(trait))
            for genome in (genomes[tissue], plain, genomes["liver"])
        )
        row(trait, tissue, shown(right[0]), shown((right - generic)[0]), *map(shown, right - wrong))


def tissue_lists(bench: Bench, path: Path, plain: Genome) -> None:
    """Print list recovery of the sets whose names speak of an organ, in its network and in another organ's."""
    genomes = [load_genome(path, tissue) for tissue in ORGAN_WORDS]
    everyone = np.arange(len(bench.papers))
    pools = {"all genes": everyone, "less-studied half": everyone[bench.less_studied]}
    header("Tissue", "sets", "among", "average precision", "times generic", "times the next tissue")
    for at, (tissue, words) in enumerate(ORGAN_WORDS.items()):
        sets = [genes for file in COLLECTIONS.values() for genes in bench.gene_sets(file, words)[0]]
        right, generic, wrong = (
            _recoveries(bench, ours(genome), sets, pools)
            for genome in (genomes[at], plain, genomes[(at + 1) % len(genomes)])
        )
        for pool, found in right.items():
            row(tissue, len(sets), pool, shown(found), shown(found / generic[pool], 2), shown(found / wrong[pool], 2))


def times(bench: Bench, path: Path) -> None:
    """Print the time of whole commands."""
    ids = list(bench.number)
    hits = path.with_name("hits.txt")
    hits.write_text("\n".join(ids[gene] for gene in bench.gene_sets(COLLECTIONS["GS2D"])[0][0]))
    header("Command", "seconds", "GB")
    for title, file in {"a list": hits, "a GWAS": bench.data / "scores/bmi_yengo2018.genes.out.gz"}.items():
        row(title, *min(command("prioritize", "generic", "--genes", file, db=path) for _ in range(3)))


def run(work: Path, _: Scales, data: Path) -> None:
    """Print all tables."""
    rich, string = work / "rich.duckdb", work / "string.duckdb"
    if not rich.exists():
        Warehouse(rich).ingest("manifest", data / "human_rich.toml")
        Warehouse(rich).build("plus")
    if not string.exists():
        Warehouse(shutil.copy(rich, string)).ingest("interactions", data / STRING, name="string")
        Warehouse(string).build("plus", generic=False)
    plain, with_string = load_genome(rich), load_genome(string)
    bench = prepare(rich, data, plain.keys)
    lists(bench, plain, with_string)
    scores(bench, plain)
    random_lists(bench, plain)
    tissues(bench, rich, plain)
    tissue_lists(bench, rich, plain)
    times(bench, rich)
