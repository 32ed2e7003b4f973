"""`similar`: the genome ranked by its connection to a gene list."""

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.networks.base import EdgeQuery, OpenNetwork
from yeti_db.parallel import spans
from yeti_db.progress import track
from yeti_db.storage.tables import arrays

_REFERENCE_GENES = 512


def similar_genes(network: OpenNetwork, query: EdgeQuery) -> pd.DataFrame:
    """Rank all other genes by their mean weight to the query's genes, beyond what is expected.

    `expected` is a gene's mean weight to random genes, times how well linked the list is in general.
    So a hub, which is close to everything, must be closer still to the list.
    """
    con, everyone = network.con, network.genes()
    weigh, count = network.weights_with_all(everyone, _REFERENCE_GENES), len(everyone)
    listed = np.searchsorted(everyone, network.covered(np.asarray(query.keys), everyone))

    def link(rows: Array) -> tuple[Array, Array]:
        """Each gene's mean weight to `rows`, and the one that it is closest to."""
        total, best, closest = np.zeros(count), np.zeros(count), np.zeros(count, int)
        for some in track(blocks := spans(len(rows), 256), "Scoring the genome", len(blocks)):
            weights = weigh(rows[some]).clip(0)
            total += weights.sum(axis=0)
            closest = np.where(weights.max(axis=0) > best, rows[some][weights.argmax(axis=0)], closest)
            best = np.maximum(best, weights.max(axis=0))
        return total / (len(rows) - np.isin(np.arange(count), rows)).clip(1), closest

    mean, closest = link(listed)
    usual, _ = link(np.random.default_rng(0).permutation(count)[:_REFERENCE_GENES])
    expected = usual * mean.mean() / usual.mean()
    symbol, about = (
        v[everyone] for v in arrays(con, "SELECT symbol, coalesce(description, '') FROM gene ORDER BY gene_key")
    )
    found = {"gene": symbol, "score": (mean - expected) / np.sqrt(expected), "mean_weight": mean, "expected": expected}
    ranked = pd.DataFrame(found | {"closest": symbol[closest], "description": about}).drop(index=listed.tolist())
    return ranked.sort_values("score", ascending=False, kind="stable", ignore_index=True)
