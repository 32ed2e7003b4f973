"""A study's contrast: each gene's statistics, and their way into the warehouse and back."""

from dataclasses import dataclass

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.moderated import GeneTests, fit_genes, moderated_tests
from yeti_db.errors import InputError
from yeti_db.parallel import serial_blas
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrow, insert, insert_row, list_column, matrix
from yeti_db.studies.design import Design
from yeti_db.studies.findings import GENE_COLUMNS

_FEWEST_GENES = 10


@dataclass
class Contrast:
    """The answer to a question about a study.

    `keys` are the genes that were tested, and `genes` has their statistics in that order. For a study of counts,
    `counts` has those genes' counts in the samples of the design.
    """

    design: Design
    keys: Array
    genes: GeneTests
    counts: Array | None

    def save(self, con: Connection, input_id: int) -> None:
        """Store the statistics, and all that is needed to compute them again."""
        design = self.design
        described = {"description": design.description, "cautions": design.cautions}
        insert_row(
            con, "contrast", input_id=input_id, test="limma-trend" if self.counts is None else "voom", **described
        )
        rows = {"position": design.positions, "design": list_column(np.ascontiguousarray(design.matrix))}
        insert(con, "contrast_sample", rows, input_id=input_id)
        genes = {"position": np.arange(len(self.keys)), "gene_key": self.keys}
        genes |= {name: getattr(self.genes, name) for name in GENE_COLUMNS}
        counts = {} if self.counts is None else {"counts": list_column(self.counts)}
        insert(con, "contrast_gene", genes | counts, input_id=input_id)


def _of_counts(design: Design, keys: Array, counts: Array) -> Contrast:
    from yeti_db.arrays.voom import voom_tests

    with serial_blas():
        return Contrast(design, keys, voom_tests(counts, design.matrix), counts)


def compute_contrast(design: Design, keys: Array, values: Array, counts: Array | None = None) -> Contrast:
    """Test each gene: by voom if there are `counts`, and else by limma's trend model on the logged `values`."""
    used = np.ascontiguousarray((values if counts is None else counts)[:, design.positions], float)
    tested = np.ptp(used, axis=1) > 0
    if counts is not None:
        from yeti_db.arrays.voom import worth_testing

        tested &= worth_testing(used, design.matrix)
    if tested.sum() < _FEWEST_GENES:
        raise InputError(
            f"Only {tested.sum()} genes {'vary' if counts is None else 'have enough counts'} in the samples that are "
            f"compared, and a contrast needs {_FEWEST_GENES}. Give the whole expression matrix."
        )
    used = used[tested]
    if counts is not None:
        if not used.any(axis=0).all():
            raise InputError("A sample has no counts for any expressed gene. Leave it out of the sample sheet.")
        return _of_counts(design, keys[tested], used)
    with serial_blas():
        return Contrast(design, keys[tested], moderated_tests(fit_genes(used, design.matrix), used.mean(axis=1)), None)


def stored_contrast(con: Connection, input_id: int, keys: Array, values: Array) -> Contrast | None:
    """Compute a study's contrast again, from its stored design and its stored counts or logged `values`."""
    found = con.execute("SELECT test, description, cautions FROM contrast WHERE input_id = ?", [input_id]).fetchall()
    if not found:
        return None
    test, *described = found[0]
    samples = arrow(con, "SELECT position, design FROM contrast_sample WHERE input_id = ? ORDER BY position", input_id)
    design = Design(samples["position"].to_numpy(), matrix(samples["design"]), *described)
    if test != "voom":
        return compute_contrast(design, keys, values)
    genes = arrow(con, "SELECT gene_key, counts FROM contrast_gene WHERE input_id = ? ORDER BY position", input_id)
    return _of_counts(design, genes["gene_key"].to_numpy(), matrix(genes["counts"]))
