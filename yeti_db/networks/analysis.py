"""`analyze`: from one study to its own network."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured
from yeti_db.arrays.cooccurrence import membership
from yeti_db.arrays.grouping import group_processes
from yeti_db.arrays.standard import overlap_pvalues
from yeti_db.arrays.sweep import Sweep
from yeti_db.compendium.datasets import context_members
from yeti_db.errors import StaleError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.methods.base import Method, Recipe, Tailoring
from yeti_db.methods.freshness import chosen_method, fresh_build_key
from yeti_db.networks.claims import claim_name, replaced_id
from yeti_db.networks.functional import network_genes
from yeti_db.networks.stored import PATIENCE, add_network, save_edges
from yeti_db.networks.sweeping import EdgeLimits, sweep_network
from yeti_db.storage.database import Connection, Database
from yeti_db.storage.tables import arrays, insert
from yeti_db.studies.asking import ask
from yeti_db.studies.changed_sets import changed_sets, tally
from yeti_db.studies.question import Question
from yeti_db.studies.study import Study, StudyFile, read_study


def _groups(members: list[Array], chosen: Array, strengths: Array) -> Array:
    """Group the chosen contexts by their shared genes, and return the position of each one's group leader."""
    contexts = np.repeat(np.arange(len(members)), [len(keys) for keys in members])
    overlaps = overlap_pvalues(membership(contexts, np.unique(np.concatenate(members), return_inverse=True)[1])[chosen])
    pvalues = np.ones((len(chosen), len(chosen)))
    pvalues[overlaps.row, overlaps.col] = overlaps.data
    return group_processes(pvalues, strengths)


@dataclass
class Analysis:
    """A study's tailoring by one build, computed and not yet saved."""

    name: str
    method: Method
    build_key: str
    tailoring: Tailoring
    summary: dict[str, Any]
    measured: Measured
    edges: tuple[Sweep, EdgeLimits] | None = None

    def prepare_sweep(self, con: Connection, limits: EdgeLimits | None, resume_folder: Path) -> Callable[[], None]:
        """Load all that scoring every pair needs, and return a function that does it with the warehouse closed."""
        if limits is None:
            return lambda: None
        keys = np.setdiff1d(network_genes(con), np.array(self.tailoring.off_genes, int))
        scorer = self.method.scorer(con, Recipe(self.tailoring.context_ids, tailoring=self.tailoring), keys)
        resume = resume_folder, [self.build_key, self.summary["fingerprint"]]

        def sweep() -> None:
            self.edges = sweep_network(scorer, keys, limits, resume), limits

        return sweep

    def save(self, con: Connection, network_id: int, dataset_id: int | None = None) -> None:
        """Store the network under `network_id`. `dataset_id` is given if the study is a dataset of the compendium."""
        if fresh_build_key(con, self.method) != self.build_key:
            raise StaleError("The warehouse was rebuilt while this ran, so nothing was saved. Run it again.")
        add_network(con, network_id, self.name, "yeti", self.method, self.summary, dataset_id)
        if len(chosen := self.tailoring.selected):
            identifiers, names, genes = arrays(con, "SELECT identifier, name, genes FROM context ORDER BY context_id")
            members, sources = context_members(con), self.tailoring.sources
            described = {"context": identifiers[chosen], "name": names[chosen], "genes": genes[chosen]}
            described["process_group"] = names[chosen][_groups(members, chosen, sources["standardized"])]
            listed = {"members": [members[j] for j in chosen]}
            insert(con, "network_source", described | sources | listed, network_id=network_id)
        if dataset_id is None:  # the compendium's datasets have these beside their profiles
            levels = {"level": self.measured.level, "variability": self.measured.variability}
            insert(con, "analysis_gene", {"gene_key": self.measured.keys} | levels, network_id=network_id)
        self.tailoring.save(con, network_id)
        if self.edges:
            save_edges(con, network_id, *self.edges)


class Analyst:
    """Analyzes studies by one method's current build. With `many`, it keeps in memory what they all need."""

    def __init__(self, con: Connection, method: Method, *, many: bool = False) -> None:
        self.method, self.build_key = method, fresh_build_key(con, method)
        self.tailor = method.tailor(con, many=many)
        self.contexts = context_members(con)

    def analyze(self, name: str, study: Study, fingerprint: str) -> Analysis:
        """Tailor the build to a study. `fingerprint` stands for the study's data and options."""
        tailoring = self.tailor(study)
        if study.contrast and not self.method.uses_contrast:
            tests = changed_sets(study.contrast, self.contexts)
            selected = tests.reindex(tailoring.selected)
            tailoring.sources |= {
                name: selected[name].reset_index(drop=True) for name in ("direction", "pvalue", "fdr")
            }
            tailoring.summary |= tally(tests)
        sizes = {"genes": len(study.keys), "samples": len(study.samples), "sources": len(tailoring.selected)}
        summary = tailoring.summary | sizes | {"fingerprint": fingerprint}
        return Analysis(name, self.method, self.build_key, tailoring, summary, study.measured)


def analyze(
    db: Database,
    entry: ExpressionEntry,
    method: str | None,
    limits: EdgeLimits | None,
    question: Question,
    *,
    replace: bool,
) -> None:
    """Read a study from its file, answer the user's question about it, and analyze it."""
    analyze_study(
        db, entry, lambda con: ask(read_study(entry, GeneIndex(con)), question), method, limits, replace=replace
    )


def analyze_study(
    db: Database,
    entry: ExpressionEntry,
    read: Callable[[Connection], StudyFile],
    method: str | None,
    limits: EdgeLimits | None,
    *,
    replace: bool,
) -> None:
    """Tailor a network to the study that `read` gives and store both, with the edges within `limits` if given.

    The warehouse is closed while all pairs are scored, and is then written in one short transaction.
    """
    name = str(entry.name)
    with db.reading() as con:
        chosen = chosen_method(con, method)
        fresh_build_key(con, chosen)
        replaced_id(con, name, "yeti", entry.path, replace=replace)
        file = read(con)
        analysis = Analyst(con, chosen).analyze(name, file.study, file.source.fingerprint)
        sweep = analysis.prepare_sweep(con, limits, db.resume_folder)
    sweep()
    with db.writing(patience=PATIENCE) as con:
        network_id = claim_name(con, name, "yeti", entry.path, replace=replace)
        file.save(con, network_id, name)
        analysis.save(con, network_id)
