"""All that the starter manifest downloads, under the paths of the real addresses.

A file is the real one where the public data has it, and otherwise a labelled stand-in written from its tables. To add
one, add a line to `knowledge` or `GEO_TABLES`. As a script, this runs a command with `YETI_MIRROR` set to the mirror:

    python tests/starter_mirror.py yeti-db ingest manifest starter
"""

import gzip
import os
import re
import subprocess
import sys
from functools import cache

import mirror
import pandas as pd
from mirror import STAND_IN, gzipped, ok
from support import shared

GEO_TABLES = {
    "GDS2545": ("GPL8300", "compendium/GDS2545_prostate"),
    "GDS2735": ("GPL887", "compendium/GDS2735_melanoma"),
    "GSE11237": ("GPL8300", "compendium/GSE11237_colorectum"),
    "GSE12470": ("GPL887", "compendium/GSE12470_ovary"),
    "GSE14924": ("GPL570", "compendium/GSE14924_cd4_t_cells"),
    "GSE16759": ("GPL570", "compendium/GSE16759_parietal_lobe"),
    "GSE19829": ("GPL8300", "compendium/GSE19829_ovary"),
    "GSE23500": ("GPL6947", "compendium/GSE23500_breast_set"),
    "GSE24468": ("GPL570", "compendium/GSE24468_breast_set"),
    "GSE32709": ("GPL4133", "compendium/GSE32709_breast_set"),
    "GSE37317": ("GPL96", "compendium/GSE37317_bladder"),
    "GSE38666": ("GPL570", "compendium/GSE38666_ovarian_epithelium"),
    "GSE4045": ("GPL96", "compendium/GSE4045_colorectum"),
    "GSE1145": ("GPL570", "user/GSE1145_dilated_cardiomyopathy"),
    "GSE1297": ("GPL96", "user/GSE1297_alzheimer"),
    "GSE19420": ("GPL570", "user/GSE19420_type2_diabetes"),
    "GSE20164": ("GPL96", "user/GSE20164_parkinson"),
    "GSE4183": ("GPL570", "user/GSE4183_colorectal_cancer"),
    "GSE6956": ("GPL571", "user/GSE6956_prostate_cancer"),
}
"""The platform of each stand-in, and the table that it is written from."""
SECOND_PLATFORMS = {"GSE19829": "GPL570", "GSE1145": "GPL8300"}
"""These get the last samples of their series' table."""
BIOGRID = "/Download/BioGRID/Latest-Release/BIOGRID-ORGANISM-LATEST.tab3.zip"
BEHIND_A_WEB_PAGE = "GSE4045"


def real(path):
    return shared(f"data/{path}").read_bytes()


def table(path, **options):
    return pd.read_csv(shared(f"data/{path}"), sep="\t", dtype=str, keep_default_na=False, **options)


@cache
def genes():
    return table("knowledge/Homo_sapiens.gene_info.gz").drop_duplicates("Symbol").set_index("Symbol")


def biogrid():
    """Return an archive with real human pairs in the main columns of TAB3, and a member for another species."""
    pairs = table("knowledge/interactions/biogrid_human_pairs.tsv.gz").rename(columns=lambda name: name.lstrip("#"))
    pairs["Experimental System"] = STAND_IN
    pairs["Publication Source"] = [f"STAND-IN:{row}" for row in pairs.index]
    pairs["Organism ID Interactor A"] = pairs["Organism ID Interactor B"] = "9606"
    members = {
        "Arabidopsis_thaliana_Columbia": real("knowledge/interactions/samples/biogrid_mixed_species.tab3.txt"),
        "Homo_sapiens": pairs.to_csv(sep="\t", index_label="#BioGRID Interaction ID"),
    }
    return mirror.zipped({f"BIOGRID-ORGANISM-{name}-0.0.0.tab3.txt": text for name, text in members.items()})


def protein_atlas():
    """Return real levels of every fourth tissue, in the long form and the archive in which the Atlas serves them."""
    wide = table("evidence/hpa_consensus_tissue_ntpm.tsv.gz", index_col=[0, 1]).iloc[:, ::4]
    long = wide.rename_axis(index=["Gene", "Gene name"], columns="Tissue").stack().rename("nTPM")
    return mirror.zipped({"rna_tissue_consensus.tsv": long[long != ""].to_csv(sep="\t")})


def hcop():
    """Return real orthologs in the main columns of HCOP's table, which names each database that agrees."""
    pairs = table("mouse/human_mouse_orthologs.tsv.gz").rename(
        columns=lambda name: re.sub("(entrez|ensembl)$", r"\1_gene", name)
    )
    pairs["support"] = [",".join(f"STAND-IN-{i}" for i in range(int(n))) for n in pairs.pop("support_n")]
    return gzipped(pairs.replace("", "-").to_csv(sep="\t", index=False))


def knowledge():
    """Return every file that is not an expression dataset or a platform, by its path."""
    kegg = gzip.decompress(real("knowledge/genesets/enrichr.KEGG_2016.gmt.gz"))
    return {
        "/gene/DATA/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz": real("knowledge/Homo_sapiens.gene_info.gz"),
        "/obo/go/go-basic.obo": gzip.decompress(real("knowledge/go-basic.obo.gz")),
        "/annotations/gaf/HUMAN-uniprot.gaf.gz": real("knowledge/goa_human.gaf.gz"),
        "/Enrichr/geneSetLibrary?mode=text&libraryName=KEGG_2016": kegg,
        BIOGRID: biogrid(),
        "/public-download-files/hcop/human_mouse_hcop_fifteen_column.txt.gz": hcop(),
        "/download/tsv/rna_tissue_consensus.tsv.zip": protein_atlas(),
    }


@cache
def probes(platform):
    """Return a probe for each gene symbol: a real one of GPL96, and an invented one of any other platform."""
    if platform != "GPL96":
        return genes().GeneID + "_at"
    lines = gzip.decompress(real("expression/native/GPL96.soft.gz")).decode(errors="replace").split("\n")
    header, *rows = (line.split("\t") for line in lines if line[:1] not in "^!#")
    return pd.Series({row[header.index("Gene Symbol")]: row[0] for row in rows})


def relabelled(values, labels):
    """Return the rows of a table by symbol that have a label, under those labels."""
    values = values[values.index.isin(labels.dropna().index)]
    return values.set_axis(labels[values.index].to_numpy())


def geo_dataset(accession, platform, values):
    values = relabelled(values, probes(platform))
    values = values.set_axis([f"GSM{number}" for number in range(values.shape[1])], axis=1)
    values.insert(0, "IDENTIFIER", "")
    head = f"^DATASET = {accession}\n!dataset_title = {STAND_IN}\n!dataset_platform = {platform}\n"
    text = f"{head}!dataset_table_begin\n{values.to_csv(sep='\t', index_label='ID_REF')}!dataset_table_end\n"
    return {f"{mirror.geo_folder(accession)}/soft/{accession}.soft.gz": [ok(gzipped(text))]}


def geo(samples):
    """Return GEO's answers. GPL96 is served only as a family file, and GSE16759 has its array of miRNAs."""
    answers = {
        f"{mirror.geo_folder('GDS858')}/soft/GDS858.soft.gz": [ok(real("expression/native/GDS858.soft.gz"))],
        mirror.matrix_path("GSE55235"): [ok(real("expression/native/GSE55235_series_matrix.txt.gz"))],
    }
    for accession, (platform, name) in GEO_TABLES.items():
        values = table(f"expression/{name}.tsv.gz", index_col=0)
        parts = {platform: values}
        if accession in SECOND_PLATFORMS:
            parts = {platform: values.iloc[:, :-8], SECOND_PLATFORMS[accession]: values.iloc[:, -8:]}
        if accession.startswith("GDS"):
            answers |= geo_dataset(accession, platform, values.iloc[:, :samples])
            continue
        parts = {key: relabelled(part.iloc[:, :samples], probes(key)) for key, part in parts.items()}
        if accession == "GSE16759":
            mirnas = pd.DataFrame({"miRNA_ID": [f"hsa-miR-{number}" for number in range(900)], "SPOT_ID": ""})
            parts["GPL8757"] = values.head(len(mirnas)).reset_index(drop=True)
            answers[mirror.family_path("GPL8757")] = [mirror.family(mirror.platform_section("GPL8757", mirnas))]
        answers |= mirror.series(accession, parts)
    for platform in {platform for platform, _ in GEO_TABLES.values()} - {"GPL96"}:
        columns = pd.DataFrame({"Gene title": "", "Gene symbol": genes().index, "Gene ID": genes().GeneID})
        text = mirror.platform_section(
            platform, relabelled(columns[genes().type_of_gene != "unknown"], probes(platform))
        )
        answers[mirror.annotation_path(platform)] = [ok(gzipped(text))]
    section = gzip.decompress(real("expression/native/GPL96.soft.gz")).decode(errors="replace")
    return answers | {mirror.family_path("GPL96"): [mirror.family(section)]}


def recount3(samples):
    ensembl = genes().dbXrefs.str.extract(r"Ensembl:(ENSG\d+)")[0] + ".1"
    studies = {
        "SRP009615": table("expression/native/SRP009615_gene_counts.tsv.gz", index_col=0),
        "SRP012656": relabelled(table("expression/user/GSE37764_lung_adenocarcinoma.tsv.gz", index_col=0), ensembl),
    }
    answers = {}
    for study, counts in studies.items():
        rows = counts.iloc[:, :samples].to_csv(sep="\t", index_label="gene_id")
        path = f"/recount3/release/human/data_sources/sra/gene_sums/{study[-2:]}/{study}/sra.gene_sums.{study}.G026.gz"
        answers[path] = [ok(gzipped(f"##annotation=G026\n##date.generated={STAND_IN}\n{rows}"))]
    return answers


def starter_answers(samples=None):
    """Return the mirror's answers, with at most `samples` in each stand-in.

    The first request for BioGRID gets a 429, and the first for one series gets a web page.
    """
    answers = {path: [ok(body)] for path, body in knowledge().items()} | geo(samples) | recount3(samples)
    answers[BIOGRID].insert(0, mirror.BUSY)
    answers[mirror.matrix_path(BEHIND_A_WEB_PAGE)].insert(0, mirror.WEB_PAGE)
    return answers


if __name__ == "__main__":
    with mirror.serving(starter_answers()) as server:
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | {"YETI_MIRROR": server.url}, check=False).returncode)
