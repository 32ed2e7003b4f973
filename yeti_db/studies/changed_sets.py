"""Which sets of genes change in a contrast, and in which direction."""

import numpy as np
import pandas as pd
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.set_test import competitive_tests
from yeti_db.studies.contrast import Contrast
from yeti_db.studies.findings import FDR

FEWEST_GENES = 5
"""A set is tested if it has this many tested genes, and leaves out as many."""


def tested_members(contrast: Contrast, sets: list[Array]) -> sparse.csr_array:
    """Return sets of gene keys as a sets x tested genes matrix of ones."""
    columns = pd.Index(contrast.keys).get_indexer(pd.Index(np.concatenate(sets)))
    rows = np.repeat(np.arange(len(sets)), [len(keys) for keys in sets])[columns >= 0]
    return sparse.csr_array((np.ones(len(rows)), (rows, columns[columns >= 0])), (len(sets), len(contrast.keys)))


def changed_sets(contrast: Contrast, sets: list[Array], predicted: Array | None = None) -> pd.DataFrame:
    """Test sets of gene keys, and return those that have enough tested genes, by rising P value.

    The index is a set's position in `sets`. `coefficient` is the normal score of the P value.
    `predicted` is sets x tested genes, and adds the genes that are likely to belong to a set without being listed.
    """
    members = tested_members(contrast, sets)
    sizes = members.sum(axis=1)
    (enough,) = np.nonzero(np.minimum(sizes, len(contrast.keys) - sizes) >= FEWEST_GENES)
    weights = members[enough] if predicted is None else np.maximum(members[enough].toarray(), predicted[enough])
    tests = competitive_tests(contrast.genes, weights)
    found = {
        "coefficient": tests.score,
        "direction": np.where(tests.shift > 0, "up", "down"),
        "pvalue": tests.pvalue,
        "fdr": tests.fdr,
        "tested": sizes[enough].astype(int),
    }
    return pd.DataFrame(found, enough).sort_values("pvalue", kind="stable")


def tally(tests: pd.DataFrame) -> dict[str, int]:
    """Count the sets that were tested and those that change, for the summary of an analysis."""
    return {"tested": len(tests), "changed": int((tests.fdr <= FDR).sum())}


def leading_genes(contrast: Contrast, sets: list[Array], most: int) -> list[Array]:
    """Return the keys of each set's genes with the smallest P values, down to 0.05."""
    members, pvalue = tested_members(contrast, sets), contrast.genes.pvalue
    best = (
        rows[np.argsort(pvalue[rows], kind="stable")[:most]] for rows in np.split(members.indices, members.indptr[1:-1])
    )
    return [contrast.keys[rows[pvalue[rows] <= 0.05]] for rows in best]
