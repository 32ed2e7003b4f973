"""The commands `yeti-db knockdown ...` and `yeti-db regulators`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from yeti_db import Warehouse
from yeti_db.cli.common import command, group
from yeti_db.cli.ingest import Replace

app = group("Directed regulatory networks from knockdown experiments.")
top_level = Typer()


@command(
    app, "knockdown infer level3.gctx --wells inst_info.txt --gene-info gene_info.txt --cell-line A375 --name a375"
)
def infer(
    warehouse: Warehouse,
    expression: Annotated[str, Argument(help="Genes by wells, as GCTX, GCT or any matrix; or single cells.")],
    wells: Annotated[
        str | None, Option(help="inst_info, or a sheet of samples and targets; else the file's own labels.")
    ] = None,
    name: Annotated[str | None, Option(help="The network's name; else the file's.")] = None,
    targets: Annotated[str | None, Option(help="The column of knocked-down genes; else by its title.")] = None,
    guides: Annotated[str | None, Option(help="The column of guides or hairpins; else by its title.")] = None,
    batch: Annotated[str | None, Option(help="The column of plates or batches, or none; else by its title.")] = None,
    gene_info: Annotated[str | None, Option(help="L1000's gene table, to read only the landmark genes.")] = None,
    cell_line: Annotated[str | None, Option(help="Needed if the wells are of several.")] = None,
    time: Annotated[str | None, Option(help="Hours after the knockdown; else all.")] = None,
    controls: Annotated[
        str | None, Option(help="Their labels, such as NT,siCtrl; for L1000 untreated, vector, vehicle or all.")
    ] = None,
    form: Annotated[
        str | None, Option(help="screen, which is the default, or the paper's regression or two-class.")
    ] = None,
    prior: Annotated[str, Option(help="A probability, or the name of a trained prior.")] = "0.0005",
    g: Annotated[str, Option("--g", help="Of the g-prior: sqrt (of the wells), em or a number.")] = "sqrt",
    mcdc: Annotated[bool, Option("--mcdc", help="Undo swaps of bead pairs in the control wells.")] = False,
    beads: Annotated[str | None, Option(help="For MCDC: a table of genes and analytes; else the GCT's.")] = None,
    standardized: Annotated[bool, Option("--standardized", help="The values are z-scores or log ratios.")] = False,
    replace: Replace = False,
    **reading: Any,
) -> Any:
    """Store the posterior that each gene responds to each knockdown, check the knockdowns, and print the edges."""
    choice = {"gene_info": gene_info, "cell_line": cell_line, "time": time, "controls": controls}
    choice |= {"targets": targets, "guides": guides, "batch": batch}
    model = {"form": form, "prior": prior, "g": g, "mcdc": mcdc, "beads": beads, "standardized": standardized}
    edges = warehouse.knockdown.infer(expression, wells, name, replace=replace, **choice, **model, **reading)
    edges.attrs["preview"] = 20
    return edges


@command(app, "knockdown checks a375")
def checks(warehouse: Warehouse, network: Annotated[str, Argument(help="A knockdown network.")]) -> Any:
    """Show whether each knockdown lowered its own gene, whether its guides agree, and how many targets it has."""
    return warehouse.knockdown.checks(network)


@command(app, "knockdown prior trrust.tsv --name learned --panel ccle.gct --binding encode.gmt --pathways kegg.gmt")
def prior(
    warehouse: Warehouse,
    known: Annotated[str, Argument(help="Known pairs: regulator and target, or a GMT named by regulator.")],
    name: Annotated[str, Option(help="For `infer --prior`.")],
    panel: Annotated[list[str] | None, Option(help="Expression over cell lines. May be repeated.")] = None,
    binding: Annotated[list[str] | None, Option(help="ChIP targets: a GMT or loaded sets. May be repeated.")] = None,
    pathways: Annotated[list[str] | None, Option(help="A GMT or loaded sets. May be repeated.")] = None,
    network: Annotated[str | None, Option(help="A functional network as one more feature, such as generic.")] = None,
    genes: Annotated[str | None, Option(help="Train only among the genes of this list.")] = None,
    rounds: Annotated[int, Option(help="Of 10-fold cross-validation; 0 skips it.")] = 10,
    seed: Annotated[int, Option(help="Of the random pairs and the folds.")] = 1,
    genome_size: Annotated[int, Option(help="Genes of the organism, for the sampling offset.")] = 20_000,
    regulators_per_gene: Annotated[float, Option(help="Expected, for the sampling offset.")] = 2.76,
    replace: Replace = False,
) -> Any:
    """Learn edge priors from known pairs and outside data, and compare five learners."""
    sources = {"panels": panel, "network": network, "genes": genes}
    settings = {"rounds": rounds, "seed": seed, "genome_size": genome_size, "regulators_per_gene": regulators_per_gene}
    return warehouse.knockdown.prior(
        known, name, binding=binding, pathways=pathways, replace=replace, **sources, **settings
    )


@command(app, "knockdown assess a375 --reference TRANSFAC_and_JASPAR_PWMs.gmt --out assessment")
def assess(
    warehouse: Warehouse,
    network: Annotated[str, Argument(help="A knockdown network.")],
    reference: Annotated[str, Option(help="Regulator-target pairs, a GMT named by regulator, or loaded sets.")],
    table: Annotated[str, Option(help="contingency, ranks, curves or regulators.")] = "contingency",
    out: Annotated[Path | None, Option(help="A folder for all four tables and a figure.")] = None,
) -> Any:
    """Compare a network with a reference, with and without its prior and MCDC, and beside plain |z|."""
    return warehouse.knockdown.assess(network, reference, table=table, out=out)


@command(top_level, "regulators flu --reference collectri.tsv")
def regulators(
    warehouse: Warehouse,
    name: Annotated[str, Argument(help="An analysis with a contrast.")],
    knockdowns: Annotated[str | None, Option(help="A knockdown network that gives the targets.")] = None,
    reference: Annotated[str | None, Option(help="Or signed pairs, a GMT named by regulator, or loaded sets.")] = None,
    top: Annotated[int, Option(help="This many regulators, or 0 for all.")] = 0,
) -> Any:
    """Rank the regulators whose signed targets explain a study's contrast, with an FDR."""
    ranked = warehouse.regulators(name, knockdowns=knockdowns, reference=reference, top=top)
    if not top:
        ranked.attrs["preview"] = 20
    return ranked
