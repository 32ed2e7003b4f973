"""The commands that make and ask functional networks."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from yeti_db import Warehouse
from yeti_db.cli.common import AnalysisMethod, NetworkName, QueryMethod, command
from yeti_db.cli.ingest import Replace
from yeti_db.cli.studies import Contrast, Covariates, Formula, Samples
from yeti_db.gene_lists import gene_names
from yeti_db.methods.registry import METHODS

app = typer.Typer()

GeneNames = Annotated[list[str] | None, Argument(metavar="GENE...", help="By any known identifier.")]
Around = Annotated[list[str] | None, Argument(metavar="[GENE]...", help="Only around these genes.")]
GeneFile = Annotated[Path | None, Option("--genes", help="A file that lists genes, or genes with commas between.")]
MinWeight = Annotated[float | None, Option(help="Every edge of at least this weight.")]
Top = Annotated[int | None, Option(help="At most this many edges for each gene.")]
Among = Annotated[bool, Option("--among", help="Add the edges between the neighbors.")]
StoredWeight = Annotated[float, Option(help="Store edges from this weight up. Weaker ones are computed on demand.")]


def chosen_genes(names: list[str] | None, file: Path | None) -> list[str]:
    """Return the genes that were typed, with or without commas, and those of the file."""
    if file and not os.path.lexists(file) and re.fullmatch(r"[\w-]+|[^/\\]*,[^/\\]*", str(file)):
        names, file = [*(names or []), str(file)], None
    typed = [gene.strip() for name in names or [] for gene in name.split(",") if gene.strip()]
    return typed + (gene_names(file) if file else [])


@command(app, "build")
def build(
    warehouse: Warehouse,
    method: Annotated[str | None, Option(help=f"Build only one of {', '.join(METHODS)}; else all.")] = None,
    regularize: Annotated[
        bool | None, Option(help="Weaken datasets that repeat others' information; else yes.")
    ] = None,
    sample: Annotated[
        int | None,
        Option(help="For a method that samples: the most training pairs of each label, or 0 for all; else 500,000."),
    ] = None,
    generic: Annotated[
        bool | None, Option(help="Store the generic network's strong edges; else if that is quick.")
    ] = None,
) -> Any:
    """Train a source network for each context on the compendium."""
    return warehouse.build(method, regularize=regularize, sample=sample, generic=generic)


@command(app, "analyze my_counts.csv --name flu")
def analyze(
    warehouse: Warehouse,
    file: Annotated[str | None, Argument(help="An expression file, URL or accession.")] = None,
    tissue: Annotated[
        str | None, Option(help="In place of a file: a tissue or cell line of `yeti-db tissues`.")
    ] = None,
    name: Annotated[str | None, Option(help="The network's name; else the file's.")] = None,
    method: AnalysisMethod = None,
    samples: Samples = None,
    contrast: Contrast = None,
    covariates: Covariates = None,
    formula: Formula = None,
    edges: Annotated[bool, Option(help="Score all gene pairs now; else only select the processes.")] = True,
    min_weight: Annotated[float | None, Option(help="Store edges from this weight up; else 0.1.")] = None,
    replace: Replace = False,
    **reading: Any,
) -> Any:
    """Tailor a genome-wide network to your dataset, and print the selected processes."""
    reading |= {"tissue": tissue}
    reading |= {"samples": samples, "contrast": contrast, "covariates": covariates, "formula": formula}
    return warehouse.analyze(file, name, method, edges=edges, min_weight=min_weight, replace=replace, **reading)


@command(app, "refresh flu")
def refresh(
    warehouse: Warehouse,
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Analyses; else all of them.")] = None,
) -> Any:
    """Redo stale analyses from the values that the warehouse holds, with the options that they had."""
    return warehouse.refresh(*names or [])


@command(app, "sources flu")
def sources(
    warehouse: Warehouse,
    name: Annotated[str, Argument(help="An analysis.")],
    sets: Annotated[str | None, Option(help="Test these gene sets in its contrast: a GMT file or a load.")] = None,
) -> Any:
    """Print the processes selected for an analysis, and with a contrast their direction and FDR."""
    return warehouse.sources(name, sets)


@command(app, "neighbors flu BIRC2 BIRC3 XIAP RIPK1 RIPK3 --min-weight 0.3")
def neighbors(
    warehouse: Warehouse,
    network: NetworkName,
    genes: GeneNames = None,
    gene_file: GeneFile = None,
    min_weight: MinWeight = None,
    top: Top = None,
    among: Among = False,
    plot: Annotated[Path | None, Option(help="Also draw them, as SVG, PDF or PNG.")] = None,
    method: QueryMethod = None,
) -> Any:
    """Print the edges at some genes, strongest first; 20 for each gene if no bound is given."""
    return warehouse.neighbors(
        network, chosen_genes(genes, gene_file), min_weight, top, among=among, method=method, plot=plot
    )


@command(app, "score flu --pairs pairs.tsv --format tsv")
def score(
    warehouse: Warehouse,
    network: NetworkName,
    pairs: Annotated[Path, Option(help="A file with two genes on each line.")],
    method: QueryMethod = None,
    lenient: Annotated[bool, Option("--lenient", help="Leave the weight empty where a gene is unknown.")] = False,
) -> Any:
    """Print the exact weight of each pair in a file, in order."""
    return warehouse.score(network, pairs, method, lenient=lenient)


@command(app, "explain flu BIRC3 TNFAIP3")
def explain(warehouse: Warehouse, network: NetworkName, gene_a: str, gene_b: str, method: QueryMethod = None) -> Any:
    """Say why two genes are linked, then print the shares of their log-odds. The last row's weight is the edge's."""
    return warehouse.explain(network, gene_a, gene_b, method)


@command(app, 'store "source:response to virus" --min-weight 0.2')
def store(
    warehouse: Warehouse,
    network: NetworkName,
    min_weight: StoredWeight = 0.1,
    per_gene: Annotated[int, Option(help="Also store this many best edges of each gene.")] = 25,
    max_edges: Annotated[int, Option(help="Raise the least weight so as to store no more than this.")] = 2_000_000,
    method: QueryMethod = None,
) -> Any:
    """Score all pairs of a network, and keep its strong edges for the edge view and quick queries."""
    return warehouse.store(network, method=method, min_weight=min_weight, per_gene=per_gene, max_edges=max_edges)


@command(app, "materialize --genes my_genes.txt")
def materialize(
    warehouse: Warehouse,
    genes: GeneFile = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only state the disk that it needs.")] = False,
    clear: Annotated[bool, Option("--clear", help="Drop the lists materialized so far.")] = False,
) -> Any:
    """Store the bins and all source weights of every pair of a gene list, for use in SQL."""
    return warehouse.materialize(genes and chosen_genes(None, genes), dry_run=dry_run, clear=clear)
