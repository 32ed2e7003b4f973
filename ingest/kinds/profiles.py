"""Expression and motif datasets as unit profiles with bin edges, and the folder that lets a failed load resume."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured, measure
from yeti_db.arrays.checkpoints import Checkpoint
from yeti_db.arrays.correlation import edges_in_r, fisher_moments
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry, MotifsEntry
from yeti_db.ingest.formats.atlas import is_atlas
from yeti_db.ingest.kinds.datasets import add_profiles
from yeti_db.ingest.kinds.expression import read_expression, store_study
from yeti_db.ingest.kinds.motifs import read_motif_profiles
from yeti_db.ingest.matrix import Study
from yeti_db.ingest.report import Report
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, insert


@dataclass
class Profiles:
    data: Measured
    study: Study
    report: Report
    moments: Array
    """The mean and the SD of each gene, which its unit profile leaves out."""


def prepare(entry: ExpressionEntry | MotifsEntry, genes: GeneIndex) -> Profiles:
    data = read_expression(entry, genes) if isinstance(entry, ExpressionEntry) else read_motif_profiles(entry, genes)
    measured = measure(data.keys, data.values)
    mean, sd = fisher_moments(measured.profiles)
    if not sd > 1e-3:
        raise InputError(f"{entry.name}: all its genes are correlated alike, so it is no evidence on pairs.")
    data.report.decisions |= {"fisher_mean": mean, "fisher_sd": sd}
    return Profiles(measured, data.study, data.report, np.column_stack([data.values.mean(1), data.values.std(1)]))


def store(con: Connection, input_id: int, entry: ExpressionEntry | MotifsEntry, prepared: Profiles) -> Report:
    edges = edges_in_r(prepared.report.decisions["fisher_mean"], prepared.report.decisions["fisher_sd"])
    add_profiles(con, input_id, entry, prepared.data, edges.tolist())
    store_study(con, input_id, prepared.study)
    if isinstance(entry, ExpressionEntry) and is_atlas(str(entry.name), prepared.study.samples):
        moments = {"mean": prepared.moments[:, 0], "sd": prepared.moments[:, 1]}
        insert(con, "atlas_gene", {"gene_key": prepared.data.keys} | moments, input_id=input_id)
    return prepared.report


@dataclass
class Resume:
    """Keeps prepared datasets beside the warehouse until a load succeeds. Only their owner can read them."""

    folder: Path

    def save(self, fingerprint: str, prepared: Profiles, genes: GeneIndex) -> None:
        (ids,) = arrays(genes.con, "SELECT gene_id FROM gene ORDER BY gene_key")  # keys may differ next time
        report = prepared.report
        described = [
            ids[prepared.data.keys].tolist(),
            asdict(prepared.study),
            report.read,
            list(report.counts.items()),
            report.decisions,
        ]
        text = np.frombuffer(json.dumps(described).encode(), np.uint8)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with suppress(PermissionError):  # the folder is another user's, in which case each file is still private
            self.folder.chmod(0o700)
        checkpoint = Checkpoint(self.folder, f"load-{fingerprint}")
        checkpoint.save(**vars(prepared.data) | {"keys": text, "moments": prepared.moments})
        with suppress(FileNotFoundError):  # another command cleared the folder
            checkpoint.path.chmod(0o600)

    def find(self, fingerprint: str, genes: GeneIndex) -> Profiles | None:
        if not (saved := Checkpoint(self.folder, f"load-{fingerprint}").load()) or "moments" not in saved:
            return None
        ids, study, read, counts, decisions = json.loads(saved.pop("keys").tobytes())
        genes.admit(ids, case_matters=True)
        report = Report(read, {tuple(key): tuple(value) for key, value in counts}, decisions)
        moments = saved.pop("moments")
        return Profiles(Measured(genes.require(ids), **saved), Study(**study), report, moments)

    def clear(self) -> None:
        """Delete every dataset that any load has left here, and the folder too if that empties it."""
        for file in self.folder.glob("load-*"):
            if re.fullmatch(r"load-[0-9a-f]{16,}", file.stem):
                Checkpoint(self.folder, file.stem).clear()
