"""`yeti-db evaluate ...`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from yeti_db import Warehouse
from yeti_db.cli.common import METHOD_CHOICES, command, group
from yeti_db.cli.ingest import Files, Metadata

app = group("Measure how good the networks are. With both methods built, they are compared.")

Method = Annotated[str | None, Option(help=f"{METHOD_CHOICES}; else every one that is built.")]
Seed = Annotated[int, Option(min=0, help="Of the random choices.")]
Out = Annotated[Path | None, Option(help="A folder for all four tables and a figure.")]


@command(app, "evaluate genes --out quality")
def genes(
    warehouse: Warehouse,
    method: Method = None,
    seed: Seed = 1,
    table: Annotated[str, Option(help="summary, contexts, calibration or curves.")] = "summary",
    out: Out = None,
) -> Any:
    """Train again without a third of the genes, and measure accuracy on their pairs."""
    return warehouse.evaluate.genes(method, seed=seed, table=table, out=out)


@command(app, "evaluate diseases data/*.tsv --metadata diseases.tsv --out quality")
def diseases(
    warehouse: Warehouse,
    files: Files,
    disease: Annotated[str | None, Option(help="The name or ID of the gene set that the datasets are about.")] = None,
    metadata: Metadata = None,
    sets: Annotated[str | None, Option(help="A GMT or loaded sets; else those loaded as diseases.")] = None,
    method: Method = None,
    seed: Seed = 1,
    table: Annotated[str, Option(help="summary, scores, tests or trends.")] = "summary",
    out: Out = None,
    **reading: Any,
) -> Any:
    """Score tailored, generic and coexpression networks on their datasets' disease genes, with controls."""
    chosen = {"method": method, "seed": seed, "table": table, "out": out, "metadata": metadata}
    return warehouse.evaluate.diseases(*files, disease=disease, sets=sets, **chosen, **reading)  # type: ignore[arg-type]
