"""`knockdown prior`: learn the chance of an edge from known pairs and outside data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from yeti_db.arrays import Array
from yeti_db.arrays.correlation import unit_profiles
from yeti_db.arrays.knockdown import sampling_offset
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry, PriorEntry
from yeti_db.ingest.kinds.expression import read_expression
from yeti_db.ingest.kinds.gene_sets import GeneSets, loaded_sets, read_gene_sets
from yeti_db.ingest.kinds.regulators import pairs_of_sets, read_regulations
from yeti_db.ingest.names.mapping import map_names
from yeti_db.ingest.provenance import provenance
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.files import stem
from yeti_db.ingest.text.lists import read_names
from yeti_db.knockdown.learners import FOLDS, compare, logistic
from yeti_db.networks.claims import claim_name
from yeti_db.networks.priors import features, network_version
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, digest, insert, insert_row, list_column

LARGEST_TERM = 100


class _Sources:
    """A writer of what each feature is computed from."""

    def __init__(self, con: Connection, input_id: int, genes: GeneIndex) -> None:
        self.con, self.input_id, self.genes = con, input_id, genes
        self.names: list[str] = []

    def add(self, name: str, kind: str, table: str = "", **columns: Array) -> None:
        if name in self.names:
            raise InputError(f"Two features would both be called {name!r}. Rename one of the files.")
        self.names.append(name)
        insert_row(self.con, "prior_feature", input_id=self.input_id, feature=name, kind=kind)
        if table:
            insert(self.con, table, columns, input_id=self.input_id, feature=name)

    def add_sets(self, name: str, sets: GeneSets, report: Report, *, binding: bool) -> None:
        if binding:
            bound = pairs_of_sets(name, sets, self.genes, report)
            members = {"set_id": bound.regulator.to_numpy(), "gene_key": bound.target.to_numpy()}
            self.add(f"binding {name}", "binding", "prior_member", **members)
        else:
            self.add(f"pathway {name}", "shared", "prior_member", set_id=sets.sets, gene_key=sets.keys)

    def add_all(self, entry: PriorEntry) -> None:
        for path in entry.panels:
            panel = read_expression(ExpressionEntry(path=path), self.genes)
            panel.report.tell(stem(path))
            profiles = list_column(unit_profiles(panel.values))
            self.add(f"correlation {stem(path)}", "correlation", "prior_profile", gene_key=panel.keys, profile=profiles)
        for binding, paths, names in (
            (True, entry.binding, entry.loaded_binding),
            (False, entry.pathways, entry.loaded_pathways),
        ):
            for path in paths:
                report = Report()
                self.add_sets(stem(path), read_gene_sets(path, self.genes, report), report, binding=binding)
                report.tell(stem(path))
            for name in names:
                self.add_sets(name, loaded_sets(self.con, name), Report(), binding=binding)
        terms, keys = arrays(
            self.con,
            "SELECT dense_rank() OVER (ORDER BY term), gene_key FROM term_gene "
            "WHERE term IN (SELECT term FROM term_gene GROUP BY ALL HAVING count(*) BETWEEN 2 AND ?)",
            LARGEST_TERM,
        )
        if len(terms):
            self.add("shared GO term", "shared", "prior_member", set_id=terms, gene_key=keys)
        else:
            log.info("No ontology is loaded, so shared GO terms are no feature.")
        if entry.network:
            self.add(f"network {entry.network}", "network")
        if not self.names:
            raise InputError("A prior needs features. Give --panel, --binding, --pathways or --network.")


def _training_pairs(entry: PriorEntry, genes: GeneIndex, report: Report) -> pd.DataFrame:
    """Return the known pairs, and as many seeded others of a known regulator and a gene that they could have had."""
    known = read_regulations(entry.path, genes, report, admit=True).query("label == 1")
    targets = np.unique(known.target)
    if entry.genes:
        names, listed = read_names(Path(entry.genes)), Report()
        listed.read = len(names)
        targets = np.setdiff1d(map_names(entry.genes, names, genes, listed), [-1])
        listed.tell(stem(entry.genes))
        inside = known.regulator.isin(targets) & known.target.isin(targets)
        report.drop("a gene is not in the list", [], int((~inside).sum()))
        known = known[inside]
    regulators = np.unique(known.regulator)
    cells = len(regulators) * len(targets)
    drawn = np.random.default_rng(entry.seed).choice(cells, min(cells, 2 * len(known) + len(regulators)), replace=False)
    others = pd.DataFrame({"regulator": regulators[drawn // len(targets)], "target": targets[drawn % len(targets)]})
    pairs = pd.concat([known, others.query("regulator != target").assign(label=0)], ignore_index=True)
    pairs = pairs.drop_duplicates(["regulator", "target"], ignore_index=True).head(2 * len(known))
    if min(len(known), len(pairs) - len(known)) < FOLDS:
        raise InputError(f"A prior needs {FOLDS} known pairs and as many others; there are {len(known)} known ones.")
    return pairs


def train_prior(con: Connection, entry: PriorEntry, name: str, *, replace: bool) -> pd.DataFrame:
    """Return the learners' cross-validated AUROC. The prior is logistic regression on all pairs."""
    genes, report, input_id = GeneIndex(con), Report(), claim_name(con, name, "prior", entry.path, replace=replace)
    source = provenance(entry, genes)
    version = network_version(con, entry.network) if entry.network else None
    pairs = _training_pairs(source.entry, genes, report)
    _Sources(con, input_id, genes).add_all(source.entry)
    a, b, labels = (pairs[title].to_numpy() for title in ("regulator", "target", "label"))
    x = features(con, input_id, a, b)
    model = logistic().fit(x.to_numpy(), labels)
    fitted = dict(zip(x.columns, model.coef_[0].tolist(), strict=True))
    for feature, coefficient in fitted.items():
        con.execute(
            "UPDATE prior_feature SET coefficient = ? WHERE input_id = ? AND feature = ?",
            [coefficient, input_id, feature],
        )
    values = pa.array([list(row.items()) for row in x.to_dict("records")], pa.map_(pa.string(), pa.float64()))
    insert(con, "prior_pair", {"regulator": a, "target": b, "label": labels, "features": values}, input_id=input_id)
    positives, negatives = int(labels.sum()), int((labels == 0).sum())
    offset = sampling_offset(positives, negatives, entry.genome_size, entry.regulators_per_gene)
    report.decisions |= {"positives": positives, "negatives": negatives, "coefficients": fitted}
    report.decisions |= {"intercept": float(model.intercept_[0]), "offset": offset}
    report.decisions |= {"network": entry.network, "network_version": version}
    source.fingerprint = digest([source.fingerprint, report.decisions])
    source.record(con, input_id, "prior", name, report, feeds=None)
    report.tell(name)
    log.info("%d known and %d random pairs; the offset for that sampling is -%.3f.", positives, negatives, offset)
    scores = compare(x, labels, a, entry.rounds, entry.seed)
    if len(scores):
        insert(con, "prior_score", {str(title): pa.array(cells) for title, cells in scores.items()}, input_id=input_id)
    return scores
