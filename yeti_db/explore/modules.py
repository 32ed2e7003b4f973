"""`modules`: groups of linked genes, with their hubs, their processes, and the traits that they go with.

The modules of an analysis must also vary together in its study. Those of a gene list, or of a network without a
study, rest on the edges alone.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import pandas as pd
from scipy import sparse, stats

from yeti_db.arrays import Array
from yeti_db.arrays.communities import adjacency, communities, numbered_by_size
from yeti_db.arrays.correlation import dot_products
from yeti_db.arrays.eigengenes import beyond_chance, eigengene, merged, with_followers
from yeti_db.errors import InputError
from yeti_db.explore.studied import expressed_keys, holds_cells, study_behind
from yeti_db.explore.traits import CONTRAST, trait_table
from yeti_db.genes.index import symbols
from yeti_db.networks.base import OpenNetwork
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import run, visible_as_table
from yeti_db.studies.findings import FDR
from yeti_db.studies.study import Study

TABLES = ("modules", "genes", "enrichment", "eigengenes", "traits")
type Tables = dict[str, pd.DataFrame]

_STUDY_EDGES, _CORRELATION_POWER, _ALIKE, _MOST_MERGED = 25, 4, 0.9, 1000
_HUBS = 6
_FEWEST_TO_NAME, _LEAST_FOLD_TO_NAME, _LEAST_SHARE_TO_NAME, _FDR_TO_NAME = 3, 3, 0.05, 0.01
"""Among thousands of genes even a slight excess passes the test, and says little about the module."""


class NoEdgesError(InputError):
    """There is nothing to divide into modules."""


def _edges(network: OpenNetwork, keys: Array | None, top: int | None) -> tuple[Array, Array]:
    """Return the two gene keys of each edge, and the weights."""
    if not len(edges := network.module_edges(keys, top)):
        raise NoEdgesError("No edges join these genes, so they have no modules. Give more genes.")
    return edges[["gene_a", "gene_b"]].to_numpy(), edges.weight.to_numpy()


def _members(genes: Array, module: Array, graph: sparse.csr_array) -> pd.DataFrame:
    """List the genes that have a module, best linked first. `strength` adds up a gene's edges within its module."""
    edges = graph.tocoo()
    strength = np.bincount(edges.row, edges.data * (module[edges.row] == module[edges.col]), len(genes))
    kept = module >= 0
    members = pd.DataFrame(
        {"module": numbered_by_size(module[kept]) + 1, "gene_key": genes[kept], "strength": strength[kept]}
    )
    members = members.sort_values(["module", "strength"], ascending=[True, False], ignore_index=True)
    return members.assign(hub=members.groupby("module").cumcount() < _HUBS)


def _linked_genes(ends: Array, weights: Array, keys: Array | None, resolution: float | None) -> pd.DataFrame:
    """Divide genes by their edges alone."""
    genes = np.unique(ends)
    if keys is not None and len(alone := np.setdiff1d(keys, genes)):
        log.info("%d genes have no edge to the others, and are in no module.", len(alone))
    graph = adjacency(np.searchsorted(genes, ends), weights, len(genes))
    return _members(genes, communities(graph, resolution or max(1, len(genes) ** 0.5 / 15)), graph)


def _usual_resolution(graph: sparse.csr_array) -> float:
    """Let the resolution grow with the number of genes that carry the weight, so that a lone module stays whole."""
    strength = graph.sum(axis=1)
    return float(strength.sum() / max(np.sqrt((strength**2).sum()), 1e-30) / 12)


def _coexpressed_genes(
    name: str, study: Study, genes: Array, ends: Array, weights: Array, resolution: float | None
) -> pd.DataFrame:
    """Divide the expressed `genes` by edges that count as far as their genes correlate, and keep what beats chance."""
    if not (inside := np.isin(ends, genes).all(axis=1)).any():
        raise NoEdgesError(f"No edges join the genes that {name} expresses, so they have no modules.")
    ends, profiles = np.searchsorted(genes, ends[inside]), study.measured.profiles[study.measured.rows(genes)]
    correlations = dot_products(profiles, *np.ascontiguousarray(ends.T)).clip(0)
    graph = adjacency(ends, weights[inside] * correlations**_CORRELATION_POWER, len(genes))
    module = beyond_chance(profiles, communities(graph, resolution or _usual_resolution(graph)))
    module = with_followers(profiles, module if resolution else merged(profiles, module, _ALIKE, _MOST_MERGED))
    if (module >= 0).any():
        log.info("%s of %s expressed genes are in a module.", f"{(module >= 0).sum():,}", f"{len(genes):,}")
    else:
        log.warning("%s has no modules: no group of linked genes varies together beyond chance.", name)
    return _members(genes, module, graph)


def _overlaps(con: Connection, members: pd.DataFrame, universe: Array) -> pd.DataFrame:
    with (
        visible_as_table(con, "member", {"module": members.module, "gene_key": members.gene_key}),
        visible_as_table(con, "universe", {"gene_key": universe}),
    ):
        return run(con, "module_overlaps", members="member", universe="universe").df()


def _enrichment(found: pd.DataFrame, modules: int) -> pd.DataFrame:
    """Test each module's overlap with each process, one-sided. The FDR counts all such pairs, overlapping or not."""
    found["pvalue"] = stats.hypergeom.sf(found.overlap - 1, found.annotated, found.term_genes, found.module_genes)
    tests = modules * found.terms.max()
    found["fdr"] = np.minimum(stats.false_discovery_control(found.pvalue) * tests / len(found), 1) if len(found) else 1
    found = found[found.fdr < FDR].sort_values(["module", "pvalue", "term"], ignore_index=True)
    found["share"] = found.overlap / found.module_genes
    found["fold"] = found.share * found.annotated / found.term_genes
    return found[["module", "term", "name", "overlap", "term_genes", "share", "fold", "pvalue", "fdr"]]


def _naming_processes(enrichment: pd.DataFrame) -> pd.DataFrame:
    """Choose for each module the most significant process that is strong enough in it to name it, if there is one."""
    strong = enrichment[
        (enrichment.overlap >= _FEWEST_TO_NAME)
        & (enrichment.fold >= _LEAST_FOLD_TO_NAME)
        & (enrichment.share >= _LEAST_SHARE_TO_NAME)
        & (enrichment.fdr <= _FDR_TO_NAME)
    ]
    best = strong.drop_duplicates("module")[["module", "term", "name", "overlap", "fdr"]]
    return best.astype({"module": int, "overlap": "Int64", "fdr": float})


def _with_samples(tables: Tables, study: Study, keys: Array, *, pooled: bool) -> Tables:
    """Add the eigengenes, each gene's correlation with its own, and the traits. `keys` follow the table of genes."""
    modules, rows, profiles = tables["modules"], study.measured.rows(keys), study.measured.profiles
    samples, membership = len(study.samples), np.full(len(rows), np.nan)
    eigengenes, explained = np.full((samples, len(modules)), np.nan), np.full(len(modules), np.nan)
    for k, number in enumerate(modules.module):
        if (measured := (tables["genes"].module == number).to_numpy() & (rows >= 0)).any():
            eigengenes[:, k], explained[k] = eigengene(profiles[rows[measured]])
            membership[measured] = (profiles[rows[measured]] * eigengenes[:, k]).sum(axis=1)
    by_sample = pd.DataFrame(eigengenes * np.sqrt(samples - 1), columns=[f"module_{n}" for n in modules.module])
    by_sample.insert(0, "sample", study.samples.index)
    tables = tables | {"modules": modules.assign(variance_explained=explained), "eigengenes": by_sample}
    tables["genes"] = tables["genes"].assign(membership=membership)
    design = study.contrast.design if study.contrast else None
    if (traits := trait_table(study.samples, design, eigengenes)) is None:
        return tables
    if pooled:
        log.warning("Pools of cells are not independent, so traits get no P. To test them, analyze with --pseudobulk.")
        traits = traits.assign(pvalue=np.nan, fdr=np.nan)
    found = traits[traits.fdr <= FDR].sort_values("pvalue", kind="stable")
    found = pd.concat([found[found.trait == CONTRAST], found]).drop_duplicates("module")
    if not pooled and len(modules) and not len(found):
        log.info("No module goes with any trait of the samples, at an FDR of %g.", FDR)
    found = found[["module", "trait", "correlation", "fdr"]].rename(columns={"fdr": "trait_fdr"})
    return tables | {"modules": tables["modules"].merge(found, on="module", how="left"), "traits": traits}


def find_modules_in_steps(
    opened: Callable[[], AbstractContextManager[OpenNetwork]],
    keys: Array | None,
    top: int | None,
    resolution: float | None,
) -> Tables:
    """Do the work of `find_modules`, but hold the network open only to read, and not while the genes are divided."""
    if not ((top is None or top >= 1) and (resolution is None or 0 < resolution <= 1000)):
        raise InputError("Give a --top of 1 or more, and a resolution above 0 and up to 1,000.")
    with opened() as network:
        if isinstance(study := study_behind(network), str):
            log.info("These modules rest on edges alone, and are not tested against samples or traits: %s.", study)
            universe, pooled, whole_study = network.genes(), False, None
        else:
            universe, pooled = expressed_keys(network, study), holds_cells(network)
            whole_study = study if keys is None else None
        edges = _edges(network, keys, (top or _STUDY_EDGES) if whole_study else top)
    if whole_study:
        members = _coexpressed_genes(network.name, whole_study, universe, *edges, resolution)
    else:
        members = _linked_genes(*edges, keys, resolution)
    with opened() as network:
        overlaps, symbol = _overlaps(network.con, members, universe), symbols(network.con)
    enrichment = _enrichment(overlaps, members.module.nunique())
    genes = members.assign(gene=symbol[members.gene_key])[["module", "gene", "strength", "hub"]]
    sizes = genes.groupby("module").gene.agg(genes="size", best_linked=lambda some: ", ".join(some[:_HUBS]))
    modules = sizes.reset_index().merge(_naming_processes(enrichment), how="left")
    tables = {"modules": modules, "genes": genes, "enrichment": enrichment}
    if isinstance(study, str):
        return tables
    return _with_samples(tables, study, members.gene_key.to_numpy(), pooled=pooled)


def find_modules(network: OpenNetwork, keys: Array | None, top: int | None, resolution: float | None) -> Tables:
    """Find the modules of a network, or among `keys`, and return those of `TABLES` that the network can give.

    Modules are numbered from the largest, and use each gene's `top` edges.
    """
    return find_modules_in_steps(lambda: nullcontext(network), keys, top, resolution)


def require_table(network: OpenNetwork, tables: Tables, name: str) -> pd.DataFrame:
    """Return one of the tables of `find_modules`, or say why the network cannot give it."""
    if name in tables:
        return tables[name]
    if isinstance(study := study_behind(network), str):
        raise InputError(f"There are no {name}: {study}.")
    raise InputError(
        f"The samples of {network.name} have no traits to test. Analyze the study with --samples SHEET, with a column "
        "of numbers, or of groups that have two samples or more."
    )
