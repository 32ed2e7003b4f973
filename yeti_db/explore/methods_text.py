"""A methods paragraph for a paper: what was done to make a network, with versions, options and citations."""

import json
import platform
from importlib.metadata import version
from typing import Any

from yeti_db.networks.base import OpenNetwork
from yeti_db.storage.tables import scalar
from yeti_db.studies.findings import gene_findings
from yeti_db.studies.study import Study

_REFERENCES = {
    "Benjamini and Bogomolov 2014": "Selective inference on multiple families of hypotheses. "
    "Journal of the Royal Statistical Society B 76:297-318.",
    "Benjamini and Hochberg 1995": "Controlling the false discovery rate: a practical and powerful approach to "
    "multiple testing. Journal of the Royal Statistical Society B 57:289-300.",
    "Langfelder and Horvath 2008": "WGCNA: an R package for weighted correlation network analysis. "
    "BMC Bioinformatics 9:559.",
    "Law et al. 2014": "voom: precision weights unlock linear model analysis tools for RNA-seq read counts. "
    "Genome Biology 15:R29.",
    "Lee et al. 2018": "Interpretation of an individual functional genomics experiment guided by massive public "
    "data. Nature Methods 15:1049-1052.",
    "Liang et al. 2019": "Integration of multiple data sources for gene network inference using genetic "
    "perturbation data. Journal of Computational Biology 26:1113.",
    "Ritchie et al. 2015": "limma powers differential expression analyses for RNA-sequencing and microarray studies. "
    "Nucleic Acids Research 43:e47.",
    "Traag et al. 2019": "From Louvain to Leiden: guaranteeing well-connected communities. Scientific Reports 9:5233.",
}
_LIBRARIES = ("duckdb", "numpy", "scipy", "numba", "pandas", "graspologic-native")


def _settings(options: dict[str, Any]) -> str:
    given = {name: value for name, value in options.items() if value not in (None, [], {}, "")}
    return "; ".join(f"{name} = {value}" for name, value in given.items()) or "defaults"


def _network_sentences(network: OpenNetwork) -> list[str]:
    made = f"The network {network.name} was made with yeti-db {version('yeti-db')}"
    if network.directed:
        return [f"{made}, which follows Liang et al. 2019.", network.describe()]
    datasets, contexts = (scalar(network.con, f"SELECT count(*) FROM {table}") for table in ("dataset", "context"))
    sentences = [f"{made}, which builds on YETI (Lee et al. 2018).", network.describe()]
    if network.stale:
        return [*sentences, "The compendium or the build has changed since, so its inputs are not listed."]
    return [*sentences, f"The compendium held {datasets:,} datasets, and {contexts:,} processes served as contexts."]


def _contrast_sentences(network: OpenNetwork) -> list[str]:
    if not (found := gene_findings(network.con, network.study_id())):
        return []
    return [
        f"The contrast was {found.summary}",
        "That test is yeti-db's implementation of limma's moderated t (Law et al. 2014; Ritchie et al. 2015).",
        *found.cautions,
    ]


def _module_sentences(study: Study | None) -> list[str]:
    if not study:
        return [
            "Modules are Leiden communities (Traag et al. 2019) of the network's edges. Their enrichment for "
            "processes was tested against the network's annotated genes by the hypergeometric test."
        ]
    return [
        "Modules are Leiden communities (Traag et al. 2019) of the expressed genes, on edges that combine the "
        "network's weight with the genes' correlation in the study. A gene was kept only if it followed its module "
        "more closely than genes with shuffled samples did.",
        "Each module's eigengene (Langfelder and Horvath 2008) was tested against each of the samples' traits, if "
        "they had any, by a linear model, taking the largest P of those with all samples and without each one. "
        "Traits other than the contrast were adjusted as families (Benjamini and Bogomolov 2014). Enrichment for "
        "processes was tested against the expressed, annotated genes by the hypergeometric test.",
    ]


def _records(network: OpenNetwork, study: Study | None) -> list[tuple[str, str]]:
    """List the options and files that the warehouse recorded. Files go by their names alone, without folders."""
    con, rows = network.con, [("Options of the network", _settings(network.recorded("parameters")))]
    files = "SELECT parse_filename(path) || ', SHA-256 ' || sha256 FROM input_file WHERE input_id = ? ORDER BY role"
    if study:
        query = "SELECT options, decisions FROM input WHERE input_id = ?"
        options, decisions = map(json.loads, con.execute(query, [network.study_id()]).fetchall()[0])
        rows += [("Options of the study", _settings(options)), ("How it was read", _settings(decisions))]
        rows += [("File of the study", file) for (file,) in con.execute(files, [network.study_id()]).fetchall()]
    if not (network.directed or network.stale):
        query = "SELECT version, parameters FROM build WHERE method = ?"
        for number, options in con.execute(query, [network.method_name]).fetchall():
            rows.append(("Build", f"{network.method_name}, version {number}; {_settings(json.loads(options))}"))
        inputs = con.execute(
            "SELECT kind, name || ', SHA-256 ' || string_agg(left(sha256, 12), ' and ' ORDER BY role) "
            "FROM input JOIN input_file USING (input_id) WHERE feeds IS NOT NULL GROUP BY kind, name ORDER BY ALL"
        ).fetchall()
        rows += [(f"Input: {kind}", about) for kind, about in inputs]
    return rows


def methods_rows(network: OpenNetwork, study: Study | None, edges: str) -> list[tuple[str, str]]:
    """Return titled pieces of text: the paragraph, the works that it cites, versions, options and inputs.

    `edges` is a sentence on which edges were exported.
    """
    sentences = [*_network_sentences(network), *(_contrast_sentences(network) if study else [])]
    sentences += [*_module_sentences(study), "False discovery rates follow Benjamini and Hochberg 1995.", edges]
    paragraph = " ".join(sentences)
    versions = [f"yeti-db {version('yeti-db')}", f"Python {platform.python_version()}"]
    return [
        ("Methods", paragraph),
        *(("Reference", f"{key}. {work}") for key, work in _REFERENCES.items() if key in paragraph),
        ("Versions", ", ".join([*versions, *(f"{name} {version(name)}" for name in _LIBRARIES)])),
        *_records(network, study),
    ]
