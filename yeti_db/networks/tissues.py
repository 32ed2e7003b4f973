"""`analyze --tissue`: a network for one tissue or cell line of a loaded atlas."""

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.activity import measure
from yeti_db.compendium.atlases import find_tissue
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.kinds.expression import Expression, read_expression
from yeti_db.ingest.matrix import Study as Description
from yeti_db.ingest.provenance import Provenance
from yeti_db.ingest.report import Report
from yeti_db.methods.freshness import chosen_method
from yeti_db.networks.analysis import analyze_study
from yeti_db.networks.sweeping import EdgeLimits
from yeti_db.storage.database import Connection, Database
from yeti_db.storage.tables import arrow, digest, matrix, scalar
from yeti_db.studies.recorded import recorded_entry
from yeti_db.studies.study import Study, StudyFile
from yeti_db.studies.tissue import Tissue


def _atlas_values(con: Connection, dataset: str, dataset_id: int) -> tuple[Array, Array]:
    """Return a dataset's gene keys and log values. Its file is read again if it was not loaded as an atlas."""
    rows = arrow(
        con,
        "SELECT gene_key, mean, sd, profile FROM profile p JOIN atlas_gene USING (gene_key) "
        "WHERE input_id = $1 AND dataset_id = $1 ORDER BY gene_key",
        dataset_id,
    )
    if len(rows):
        profiles, mean, sd = matrix(rows["profile"]), rows["mean"].to_numpy(), rows["sd"].to_numpy()
        return rows["gene_key"].to_numpy(), mean[:, None] + sd[:, None] * np.sqrt(profiles.shape[1]) * profiles
    try:
        data = read_expression(recorded_entry(con, dataset_id), GeneIndex(con), admit=False)
    except InputError:
        raise InputError(
            f"The levels of {dataset} were not kept, and its file is gone or has changed. "
            "Remove it, and load it again with a name that holds the word tissues."
        ) from None
    return data.keys, data.values


def _tissue_study(con: Connection, typed: str, name: str | None) -> StudyFile:
    """Make a study of one sample from a column of an atlas."""
    tissue, dataset, dataset_id, position = find_tissue(con, typed)
    keys, values = _atlas_values(con, dataset, dataset_id)
    scale = scalar(con, "SELECT decisions ->> 'scale' FROM input WHERE input_id = ?", dataset_id)
    levels = values[:, [position]].astype(float)
    study = Study(levels, measure(keys, levels), pd.DataFrame(index=[tissue]), scale)
    study.tissue = Tissue.of_atlas(values, position, scale)
    fingerprint = digest([scalar(con, "SELECT fingerprint FROM input WHERE input_id = ?", dataset_id), tissue])
    entry = ExpressionEntry(path=f"atlas://{dataset}/{tissue}", name=name or tissue)
    source = Provenance(entry, [("path", str(entry.path), fingerprint)], {"tissue": tissue}, fingerprint)
    report = Report(len(keys), decisions={"scale": scale, "samples": 1})
    return StudyFile(study, source, Expression(keys, levels, Description(tissue, samples=[tissue]), report))


def analyze_tissue(
    db: Database, tissue: str, name: str | None, method: str | None, limits: EdgeLimits | None, *, replace: bool
) -> str:
    """Tailor a network to a tissue, store it as any analysis, and return its name."""
    with db.reading() as con:
        file = _tissue_study(con, tissue, name)
        if not (chosen := chosen_method(con, method)).tailors_to_tissues:
            raise InputError(f"The method {chosen.name} needs a study's samples, so it cannot tailor to a tissue.")
    analyze_study(db, file.source.entry, lambda _: file, method, limits, replace=replace)
    return str(file.source.entry.name)
