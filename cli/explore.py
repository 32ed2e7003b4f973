"""The commands that show and use networks."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from yeti_db import Warehouse
from yeti_db.cli.common import AnalysisMethod, NetworkName, QueryMethod, command
from yeti_db.cli.ingest import Metadata, Replace
from yeti_db.cli.networks import Around, GeneFile, GeneNames, MinWeight, Top, chosen_genes

app = typer.Typer()


@command(app, "report flu BIRC2 BIRC3 XIAP RIPK1 RIPK3 --out flu.html")
def report(
    warehouse: Warehouse,
    network: NetworkName,
    out: Annotated[Path, Option(help="The HTML file to write.")],
    genes: Around = None,
    gene_file: GeneFile = None,
    min_weight: MinWeight = None,
    top: Top = None,
    method: QueryMethod = None,
) -> Any:
    """Write one offline page: the network with each edge's evidence, the selected processes, and what was loaded."""
    return warehouse.report(network, out, chosen_genes(genes, gene_file) or None, min_weight, top, method=method)


@command(app, "compare symptomatic asymptomatic")
def compare(
    warehouse: Warehouse,
    first: Annotated[str, Argument(help="A network.")],
    second: Annotated[str, Argument(help="Another.")],
    top: Annotated[int, Option(help="Edges and genes to list on each side.")] = 15,
) -> Any:
    """Print the processes, edges and genes in which two networks differ most, and mark those beyond chance."""
    return warehouse.compare(first, second, top)


@command(app, "similar flu IFIT1 MX1 OAS1 ISG15")
def similar(
    warehouse: Warehouse,
    network: NetworkName,
    genes: GeneNames = None,
    gene_file: GeneFile = None,
    method: QueryMethod = None,
) -> Any:
    """More genes like these: rank the genome by connection to a gene list, corrected for hubs."""
    ranked = warehouse.similar(network, chosen_genes(genes, gene_file), method=method)
    ranked.attrs["preview"] = 25
    return ranked


@command(app, "modules flu --table traits --plot traits.pdf")
def modules(
    warehouse: Warehouse,
    network: NetworkName,
    genes: Annotated[list[str] | None, Argument(metavar="[GENE]...", help="Only among these genes.")] = None,
    gene_file: GeneFile = None,
    top: Annotated[int | None, Option(help="Edges of each gene to use; else 25 for a whole analysis, or 10.")] = None,
    resolution: Annotated[
        float | None, Option(help="Higher gives smaller modules, none merged; else 1, and more for many genes.")
    ] = None,
    table: Annotated[str, Option(help="modules, genes, enrichment, eigengenes or traits.")] = "modules",
    plot: Annotated[Path | None, Option(help="Draw the heat map of modules by traits, as SVG, PDF or PNG.")] = None,
    method: QueryMethod = None,
) -> Any:
    """Find the modules of a network or a gene list, with their hubs, their processes and the traits they go with."""
    chosen = chosen_genes(genes, gene_file) or None
    return warehouse.modules(network, chosen, top=top, resolution=resolution, table=table, method=method, plot=plot)


@command(app, "catalog studies/*.tsv --metadata studies.tsv")
def catalog(
    warehouse: Warehouse,
    files: Annotated[list[str] | None, Argument(metavar="[FILE]...", help="Else the compendium's datasets.")] = None,
    method: AnalysisMethod = None,
    metadata: Metadata = None,
    replace: Replace = False,
    **reading: Any,
) -> Any:
    """Select the processes of many datasets. Each becomes a network whose edges are computed on demand."""
    return warehouse.catalog(*files or [], method=method, metadata=metadata, replace=replace, **reading)


@command(app, 'search "Virus Diseases"')
def search(
    warehouse: Warehouse,
    text: Annotated[list[str] | None, Argument(help="Words, an accession or a MeSH term; else everything.")] = None,
    like: Annotated[str | None, Option(help="Rank datasets and analyses by likeness to this analysis.")] = None,
) -> Any:
    """Find datasets and analyses by their description, or those most like yours."""
    return warehouse.search(" ".join(text or []), like=like)


@command(app, "export flu BIRC2 BIRC3 XIAP --min-weight 0.3 --out flu.cx2")
def export(
    warehouse: Warehouse,
    network: NetworkName,
    out: Annotated[Path, Option(help="Ending in .xlsx, .tsv, .csv, .parquet, .graphml, .cx2, .dat or .dab.")],
    genes: Around = None,
    gene_file: GeneFile = None,
    min_weight: MinWeight = None,
    top: Top = None,
    ids: Annotated[bool, Option("--ids", help="Name genes by ID, not by symbol.")] = False,
    method: QueryMethod = None,
) -> Any:
    """Write an Excel workbook of the results, or a network's edges for Cytoscape, NDEx, Sleipnir or your scripts."""
    return warehouse.export(
        network, out, chosen_genes(genes, gene_file) or None, min_weight, top, ids=ids, method=method
    )
