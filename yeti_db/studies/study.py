"""A study as the methods see it, and its way from a file into the warehouse and back."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured, measure
from yeti_db.arrays.expressed import expressed_genes, expressed_ranks, usually_silent
from yeti_db.compendium.datasets import stored_expression
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.kinds.expression import Expression, read_expression, store_study
from yeti_db.ingest.provenance import Provenance, provenance
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, arrow, column, insert, list_column, matrix, scalar
from yeti_db.studies.contrast import Contrast, stored_contrast
from yeti_db.studies.tissue import Tissue, stored_tissue


@dataclass
class Study:
    """One expression dataset, ready to tailor a network.

    `values` is genes x samples on a log scale. The compendium keeps only unit profiles of its own datasets, so
    for those it holds the profiles. `measured` has the genes' keys, and each gene's level and variability.
    `samples` has a row for each sample and a column of text for each label. `scale` is what the file held:
    counts, linear or log. `contrast` is the comparison of samples that the user asked for, if any.
    """

    values: Array
    measured: Measured
    samples: pd.DataFrame
    scale: str
    silent: Array = field(default_factory=lambda: np.empty(0, np.int32), kw_only=True)
    """The keys of the genes that were measured as zero in every sample, and so have no row."""
    tissue: Tissue | None = field(default=None, kw_only=True)
    """What sets the study's only sample apart, if that is a tissue of an atlas."""
    contrast: Contrast | None = field(default=None, kw_only=True)

    @property
    def keys(self) -> Array:
        """The key of the gene in each row of `values`."""
        return self.measured.keys

    def expressed(self, usual_level: Array) -> Array:
        """Call each gene expressed or off. `usual_level` has the compendium's level of every gene key, or NaN."""
        usual, controls = usual_level[self.keys], usually_silent(usual_level)[self.keys]
        if self.values is self.measured.profiles:
            return expressed_ranks(self.measured.level, usual, controls)
        return expressed_genes(self.values, self.scale, self.measured.level, usual, controls)


@dataclass
class StudyFile:
    """A study that was just read, with the record of where it came from."""

    study: Study
    source: Provenance[ExpressionEntry]
    expression: Expression

    def save(self, con: Connection, input_id: int, name: str) -> None:
        """Store the values, the samples and the record, so that the file is not needed again."""
        if self.study.contrast:
            self.study.contrast.save(con, input_id)
        if self.study.tissue:
            self.study.tissue.save(con, input_id, self.study.keys)
        self.source.record(con, input_id, "analysis", name, self.expression.report, feeds=None)
        store_study(con, input_id, self.expression.study)
        genes = {"position": np.arange(len(self.study.keys)), "gene_key": self.study.keys}
        insert(con, "study_value", genes | {"log_values": list_column(self.study.values)}, input_id=input_id)
        insert(con, "study_silent_gene", {"gene_key": self.study.silent}, input_id=input_id)


def read_study(entry: ExpressionEntry, genes: GeneIndex) -> StudyFile:
    """Read a study from a file, an address or a data frame, and tell the user what became of its rows."""
    source = provenance(entry, genes)
    data = read_expression(source.entry, genes, admit=False)
    data.report.tell(str(entry.name))
    values = np.ascontiguousarray(data.values, float)
    samples = pd.DataFrame([data.study.labels.get(name, {}) for name in data.study.samples], data.study.samples)
    study = Study(values, measure(data.keys, values), samples, data.report.decisions["scale"], silent=data.silent)
    return StudyFile(study, source, data)


def sample_table(con: Connection, input_id: int) -> pd.DataFrame:
    """Return a stored study's samples in order, with a column for each label."""
    names = column(con, "SELECT name FROM sample WHERE input_id = ? ORDER BY position", input_id)
    labels = con.execute("SELECT position, label, value FROM sample_label WHERE input_id = ?", [input_id]).df()
    table = labels.pivot(index="position", columns="label", values="value").reindex(range(len(names)))
    return table.reindex(columns=labels.label.unique()).set_axis(names).rename_axis(columns=None)


def _scale(con: Connection, input_id: int) -> str:
    return str(scalar(con, "SELECT decisions ->> 'scale' FROM input WHERE input_id = ?", input_id))


def compendium_study(con: Connection, dataset_id: int) -> Study:
    """Load an expression dataset of the compendium as a study."""
    measured = stored_expression(con, dataset_id)
    return Study(measured.profiles, measured, sample_table(con, dataset_id), _scale(con, dataset_id))


def stored_study(con: Connection, input_id: int) -> Study | None:
    """Load the study of an analysis or of a compendium dataset. Analyses of format 1 stored none."""
    if scalar(con, "SELECT kind FROM input WHERE input_id = ?", input_id) == "expression":
        return compendium_study(con, input_id)
    if not scalar(con, "SELECT count(*) FROM study_value WHERE input_id = ?", input_id):
        return None
    rows = arrow(con, "SELECT gene_key, log_values FROM study_value WHERE input_id = ? ORDER BY position", input_id)
    values = matrix(rows["log_values"])
    (silent,) = arrays(con, "SELECT gene_key FROM study_silent_gene WHERE input_id = ? ORDER BY ALL", input_id)
    measured = measure(rows["gene_key"].to_numpy(), values)
    tissue, contrast = stored_tissue(con, input_id), stored_contrast(con, input_id, measured.keys, values)
    samples, scale = sample_table(con, input_id), _scale(con, input_id)
    return Study(values, measured, samples, scale, silent=silent, tissue=tissue, contrast=contrast)
