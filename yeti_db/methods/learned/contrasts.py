"""What a contrast gives to the tailoring: the processes that change, and a score for each gene."""

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.learned import LEAST_MEMBERSHIP
from yeti_db.arrays.numbering import places
from yeti_db.arrays.relevance import context_activity, normal_scores
from yeti_db.studies.changed_sets import changed_sets
from yeti_db.studies.contrast import Contrast
from yeti_db.studies.findings import FDR

_LEAD_FDR = 0.25
"""Processes are listed as leads up to this FDR."""
_PROMINENCE = 0.5
"""What a gene's prominence counts beside its |z|. It orders the genes that do not change."""
_CLEAR_CHANGE = 1.0


def changed_processes(contrast: Contrast, contexts: list[Array], keys: Array, membership: Array) -> pd.DataFrame:
    """Test each context on its annotated genes, and on the others as far as the model predicts that they belong.

    `membership` has a row for each of the ascending `keys`.
    """
    rows = places(keys, contrast.keys)
    predicted = np.where(rows[:, None] >= 0, membership[rows] - LEAST_MEMBERSHIP, 0)
    return changed_sets(contrast, contexts, predicted.T)


def activity(contrast: Contrast, keys: Array, membership: Array) -> Array:
    """Give each context a z-score for how far its predicted genes move: up together, down together, or either way."""
    rows = places(keys, contrast.keys)
    modelled, z = membership[rows[rows >= 0]], contrast.genes.z[rows >= 0]
    return np.maximum(np.abs(context_activity(modelled, z)), context_activity(modelled, np.abs(z)))


def listed(tests: pd.DataFrame, activities: Array, most: int) -> pd.DataFrame:
    """Choose the most active of the processes that change, and then of the leads, in the order of the contexts."""
    tests = tests.assign(coefficient=activities[tests.index], lead=tests.fdr > FDR)[tests.fdr <= _LEAD_FDR]
    best = tests.sort_values(["lead", "coefficient"], ascending=[True, False]).head(most).sort_index()
    return best[["coefficient", "direction", "pvalue", "fdr"]].assign(standardized=best.coefficient)


def gene_scores(contrast: Contrast, keys: Array, prominence: Array, expressed: Array) -> tuple[Array, Array]:
    """Return the relevance of a study's genes, and whether each is expressed.

    A gene that clearly changes is expressed, even if only in a small group.
    """
    rows, genes = places(keys, contrast.keys), contrast.genes
    change, expressed = np.zeros(len(keys)), expressed.copy()
    change[rows] = np.abs(genes.z)
    expressed[rows] |= (genes.fdr <= FDR) & (np.abs(genes.log_fold_change) >= _CLEAR_CHANGE)
    return normal_scores(change + _PROMINENCE * prominence), expressed
