"""`yeti-db ingest ...`"""

from typing import Annotated, Any

from typer import Argument, Option

from yeti_db import Warehouse
from yeti_db.cli.common import command, group

app = group("Load files, URLs or accessions. A load changes the warehouse wholly or not at all.")

Files = Annotated[list[str], Argument(metavar="FILE...", help="Paths, patterns, URLs or accessions.")]
Name = Annotated[str | None, Option(help="Else the file's name.")]
Replace = Annotated[bool, Option("--replace", help="Take the place of another file that has this name.")]
Metadata = Annotated[str | None, Option(help="A table of name, title, summary, accession, disease, ...")]


@command(app, "ingest manifest compendium.toml")
def manifest(
    warehouse: Warehouse,
    file: Annotated[str, Argument(help="A TOML file, or starter for a first human one.")],
    replace: Replace = False,
) -> Any:
    """Load all that a manifest lists, skipping what is loaded and unchanged."""
    return warehouse.ingest("manifest", file, replace=replace)


@command(app, "ingest genes Homo_sapiens.gene_info.gz uniprot2entrez.tsv")
def genes(
    warehouse: Warehouse,
    files: Files,
    taxon: Annotated[int | None, Option(help="NCBI taxon; else the file's own.")] = None,
    types: Annotated[list[str] | None, Option("--type", help="Gene type to keep, or all; else protein-coding.")] = None,
) -> Any:
    """Load NCBI's gene_info, with any two-column maps of other identifiers to GeneIDs. Do this first."""
    return warehouse.ingest("genes", *files, taxon=taxon, types=types)


@command(app, "ingest orthologs HOM_MouseHumanSequence.rpt")
def orthologs(
    warehouse: Warehouse,
    file: Annotated[str, Argument(help="HCOP's table, MGI's report, two columns of genes, or hcop to download it.")],
) -> Any:
    """Load mouse and human orthologs, so that studies of mice can use this human warehouse."""
    return warehouse.ingest("orthologs", file)


@command(app, "ingest ontology go-basic.obo goa_human.gaf.gz --contexts terms.txt")
def ontology(
    warehouse: Warehouse,
    files: Files,
    contexts: Annotated[str | None, Option(help="A term list or a GMT; else a few hundred specific terms.")] = None,
    negative_terms: Annotated[str | None, Option(help="Broad terms whose pairs are not used as negatives.")] = None,
    evidence_code: Annotated[
        list[str] | None, Option(help="A code to keep, or all; else the experimental six.")
    ] = None,
    min_genes: Annotated[int | None, Option(help="The fewest genes of a context; else 10.")] = None,
) -> Any:
    """Load the Gene Ontology (OBO) together with its annotations (GAF)."""
    return warehouse.ingest(
        "ontology",
        *files,
        contexts=contexts,
        negative_terms=negative_terms,
        evidence_codes=evidence_code,
        min_genes=min_genes,
    )


@command(app, "ingest expression GSE55235_series_matrix.txt.gz --platform GPL96.soft.gz")
def expression(
    warehouse: Warehouse,
    files: Files,
    name: Name = None,
    metadata: Metadata = None,
    samples: Annotated[str | None, Option(help="A table of sample labels, with a column called sample.")] = None,
    replace: Replace = False,
    **reading: Any,
) -> Any:
    """Add expression datasets to the compendium, one for each file."""
    return warehouse.ingest(
        "expression", *files, name=name, metadata=metadata, samples=samples, replace=replace, **reading
    )


@command(app, "ingest interactions BIOGRID-ORGANISM-LATEST.tab3.zip --name biogrid")
def interactions(
    warehouse: Warehouse,
    files: Files,
    name: Name = None,
    bins: Annotated[str | None, Option(help="support (0 to 4 or more experiments) or presence.")] = None,
    columns: Annotated[tuple[str, str] | None, Option(help="The two gene columns of a pair list.")] = None,
    support_column: Annotated[str | None, Option(help="A column that counts each row's experiments.")] = None,
    member: Annotated[str | None, Option(help="A pattern for the file to read in a zip archive.")] = None,
    quant: Annotated[str | None, Option(help="Bin edges of a DAT or DAB; else the .quant beside it.")] = None,
    default_bin: Annotated[int | None, Option(help="The bin of pairs without a value in a DAT or DAB.")] = None,
    channel: Annotated[
        list[str] | None, Option(help="A channel of STRING, or data for all but text mining; or any column of scores.")
    ] = None,
    proteins: Annotated[str | None, Option(help="STRING's protein.info; else the one beside its links.")] = None,
    replace: Replace = False,
) -> Any:
    """Add pair lists, SIF, BioGRID, PSI-MITAB, CORUM, STRING, or Sleipnir's DAT, DAB and QDAB to the compendium."""
    return warehouse.ingest(
        "interactions",
        *files,
        name=name,
        bins=bins,
        columns=columns,
        support_column=support_column,
        member=member,
        quant=quant,
        default_bin=default_bin,
        channel=channel,
        proteins=proteins,
        replace=replace,
    )


@command(app, "ingest gene-sets kegg.gmt --role pathway")
def gene_sets(
    warehouse: Warehouse,
    files: Files,
    role: Annotated[str, Option(help="evidence, pathway, context, disease or other.")] = "evidence",
    name: Name = None,
    replace: Replace = False,
) -> Any:
    """Load GMT files as co-occurrence evidence, or in another role."""
    return warehouse.ingest("gene_sets", *files, role=role, name=name, replace=replace)


@command(app, "ingest motifs JASPAR_CORE.jaspar --promoters upstream1000.fa.gz")
def motifs(
    warehouse: Warehouse,
    files: Files,
    promoters: Annotated[str | None, Option(help="FASTA of 1 kb upstream of each gene or transcript.")] = None,
    pvalue: Annotated[float | None, Option(help="The largest P of a site; else 0.001.")] = None,
    name: Name = None,
    replace: Replace = False,
) -> Any:
    """Add transcription-factor evidence: JASPAR or MEME motifs with promoters, or FIMO's output."""
    return warehouse.ingest("motifs", *files, promoters=promoters, pvalue=pvalue, name=name, replace=replace)


@command(app, "ingest standard pairs.tsv --contexts sets.gmt")
def standard(
    warehouse: Warehouse,
    pairs: Annotated[str, Argument(help="Gene, gene, and 1 or 0.")],
    contexts: Annotated[str | None, Option(help="A GMT, or a folder of gene lists; else the loaded contexts.")] = None,
) -> Any:
    """Load your own gold standard, which takes the place of the one derived from the contexts."""
    return warehouse.ingest("standard", pairs, contexts=contexts)


@command(app, "ingest mesh mtrees2026.bin")
def mesh(warehouse: Warehouse, file: Annotated[str, Argument(help="NLM's mtrees file, or a table.")]) -> Any:
    """Load the MeSH tree, so that a search for a term finds its narrower terms too."""
    return warehouse.ingest("mesh", file)
