"""Groups of processes that share genes (Lee et al. 2018)."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from yeti_db.arrays import Array


def group_processes(pvalues: Array, strength: Array) -> Array:
    """Group processes, and return for each the strongest one of its group.

    `pvalues` are those of each two processes' overlap.

    Complete linkage by the nearest-neighbor chain, cut so that each two of a group overlap at P < 0.05 / pairs.
    """
    if len(strength) < 2:
        return np.arange(len(strength))
    distances = squareform(pvalues, checks=False)
    groups = hierarchy.fcluster(hierarchy.linkage(distances, "complete"), 0.05 / len(distances), "distance")
    return np.asarray(np.where(groups[:, None] == groups, np.abs(strength), -1).argmax(axis=1))
