"""`yeti-db evaluate ...`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from yeti_db import Warehouse
from yeti_db.cli.common import METHOD_CHOICES, command, group
from yeti_db.cli.ingest import Files, Metadata

app = group("Measure how good the networks are. With both methods built, they are compared.")

Method = Annotated[str | None, Option(help=f"{METHOD_CHOICES}; else every one that is built.")]
Seed = Annotated[int, Option(min=0, help="Of the random choices.")]
Peers = Annotated[list[str] | None, Option(help="An edge list to measure too: FILE or FILE:COLUMN. May be repeated.")]
DiseaseSets = Annotated[str | None, Option(help="A GMT or loaded sets; else those loaded as diseases.")]
Out = Annotated[Path | None, Option(help="A folder for all four tables and a figure.")]


@command(app, "evaluate genes --out quality")
def genes(
    warehouse: Warehouse,
    method: Method = None,
    peer: Peers = None,
    seed: Seed = 1,
    table: Annotated[str, Option(help="summary, contexts, calibration or curves.")] = "summary",
    out: Out = None,
) -> Any:
    """Train again without a third of the genes, and measure accuracy on their pairs."""
    return warehouse.evaluate.genes(method, peers=peer, seed=seed, table=table, out=out)


@command(app, "evaluate sets reactome.gmt wikipathways.gmt --peer string.tsv")
def sets(
    warehouse: Warehouse,
    collections: Annotated[list[str], Argument(metavar="SETS...", help="GMT files or loaded sets that never train.")],
    method: Method = None,
    peer: Peers = None,
    seed: Seed = 1,
) -> Any:
    """Measure how well the generic networks find the pairs that share a pathway or phenotype."""
    return warehouse.evaluate.sets(*collections, method=method, peers=peer, seed=seed)


@command(app, "evaluate later go-basic_new.obo goa_human_new.gaf.gz")
def later(
    warehouse: Warehouse,
    obo: Annotated[str, Argument(help="The ontology of a later release than the loaded one.")],
    annotations: Annotated[str, Argument(help="Its annotations, as GAF.")],
    method: Method = None,
    peer: Peers = None,
    seed: Seed = 1,
) -> Any:
    """Measure how well the generic networks foresee the annotations that a later release adds."""
    return warehouse.evaluate.later(obo, annotations, method=method, peers=peer, seed=seed)


@command(app, "evaluate studies data/*.tsv --metadata diseases.tsv")
def studies(
    warehouse: Warehouse,
    files: Files,
    metadata: Metadata = None,
    sets: DiseaseSets = None,
    method: Method = None,
    edges: Annotated[
        bool, Option("--edges", help="Also count unexpressed genes in each network's stored edges.")
    ] = False,
    seed: Seed = 1,
    **reading: Any,
) -> Any:
    """Measure whether tailored networks favour their own study's disease, and whether their weights hold."""
    return warehouse.evaluate.studies(
        *files, sets=sets, method=method, edges=edges, seed=seed, metadata=metadata, **reading
    )


@command(app, "evaluate diseases data/*.tsv --metadata diseases.tsv --out quality")
def diseases(
    warehouse: Warehouse,
    files: Files,
    disease: Annotated[str | None, Option(help="The name or ID of the gene set that the datasets are about.")] = None,
    metadata: Metadata = None,
    sets: DiseaseSets = None,
    method: Method = None,
    seed: Seed = 1,
    table: Annotated[str, Option(help="summary, scores, tests or trends.")] = "summary",
    out: Out = None,
    **reading: Any,
) -> Any:
    """Score tailored, generic and coexpression networks on their datasets' disease genes, with controls."""
    chosen = {"method": method, "seed": seed, "table": table, "out": out, "metadata": metadata}
    return warehouse.evaluate.diseases(*files, disease=disease, sets=sets, **chosen, **reading)  # type: ignore[arg-type]
