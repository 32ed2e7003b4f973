"""The addresses of public data, by accession or by name."""

import os
import re
from pathlib import Path

_HOSTS = {
    "ncbi": "https://ftp.ncbi.nlm.nih.gov",
    "obo": "https://purl.obolibrary.org",
    "go": "https://current.geneontology.org",
    "biogrid": "https://downloads.thebiogrid.org",
    "ebi": "https://ftp.ebi.ac.uk",
    "hgnc": "https://storage.googleapis.com",
    "jaspar": "https://jaspar.elixir.no",
    "enrichr": "https://maayanlab.cloud",
    "proteinatlas": "https://www.proteinatlas.org",
    "recount3": "https://recount-opendata.s3.amazonaws.com",
}
NAMED = {
    "gene_info": ("ncbi", "gene/DATA/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz"),
    "go": ("obo", "obo/go/go-basic.obo"),
    "goa": ("go", "annotations/gaf/HUMAN-uniprot.gaf.gz"),
    "biogrid": ("biogrid", "Download/BioGRID/Latest-Release/BIOGRID-ORGANISM-LATEST.tab3.zip"),
    "intact": ("ebi", "pub/databases/intact/current/psimitab/species/human.zip"),
    "hpa_tissues": ("proteinatlas", "download/tsv/rna_tissue_consensus.tsv.zip"),
    "hpa_cell_lines": ("proteinatlas", "download/tsv/rna_celline.tsv.zip"),
    "hcop": ("hgnc", "public-download-files/hcop/human_mouse_hcop_fifteen_column.txt.gz"),
    "jaspar": ("jaspar", "download/data/2026/CORE/JASPAR2026_CORE_vertebrates_non-redundant_pfms_jaspar.txt"),
}
_ACCESSION = re.compile(r"GSE\d+(-GPL\d+)?|GDS\d+|GPL\d+|[SED]RP\d+|enrichr:[\w.()+-]+", re.IGNORECASE)


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def is_remote(location: str) -> bool:
    """Tell whether this is a URL, or an accession or public name that is not also a local file."""
    public = location.lower() in NAMED or bool(_ACCESSION.fullmatch(location))
    return is_url(location) or (public and not Path(location).is_file())


def is_series(location: str) -> bool:
    """Tell whether this is the accession of a whole GEO series, which may have several platforms."""
    return is_remote(location) and bool(re.fullmatch(r"GSE\d+", location, re.IGNORECASE))


def _address(host: str, path: str) -> str:
    """Join a host and a path. `$YETI_MIRROR` stands in for every host, for sites that keep their own copies."""
    return f"{os.environ.get('YETI_MIRROR', _HOSTS[host]).rstrip('/')}/{path}"


def _geo(folder: str, accession: str) -> str:
    return _address("ncbi", f"geo/{folder}/{re.sub(r'[0-9]{1,3}$', 'nnn', accession)}/{accession}")


def series_folder(accession: str) -> str:
    return f"{_geo('series', accession.upper().partition('-')[0])}/matrix/"


def addresses(location: str) -> list[str]:
    """Return the addresses of `location`, to be tried in order."""
    key = location.upper()
    if is_url(location):
        return [location]
    if location.lower() in NAMED:
        return [_address(*NAMED[location.lower()])]
    if key.startswith("ENRICHR:"):
        return [_address("enrichr", f"Enrichr/geneSetLibrary?mode=text&libraryName={location[8:]}")]
    if key.startswith("GSE"):
        return [f"{series_folder(key)}{key}_series_matrix.txt.gz"]
    if key.startswith("GDS"):
        return [f"{_geo('datasets', key)}/soft/{key}.soft.gz"]
    if key.startswith("GPL"):  # not every platform has a curated annotation
        folder = _geo("platforms", key)
        return [f"{folder}/annot/{key}.annot.gz", f"{folder}/soft/{key}_family.soft.gz"]
    study = f"{key[-2:]}/{key}/sra.gene_sums.{key}.G026.gz"
    return [_address("recount3", f"recount3/release/human/data_sources/sra/gene_sums/{study}")]
