"""`similar`: the genome ranked by its connection to a gene list."""

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.gene_ranking import reference_genes
from yeti_db.explore.ranking import Genome
from yeti_db.networks.base import EdgeQuery, OpenNetwork
from yeti_db.networks.functional import FunctionalNetwork
from yeti_db.parallel import spans
from yeti_db.progress import track
from yeti_db.storage.tables import arrays


def similar_genes(network: OpenNetwork, query: EdgeQuery) -> pd.DataFrame:
    """Rank all other genes as `prioritize` would, and give each one's mean weight to the query's genes.

    `expected` is a gene's mean weight to random genes, times how well linked the list is in general. A knockdown
    network has only its weights, so there the score is how far the mean weight passes the expected one.
    """
    con, everyone = network.con, network.genes()
    reference = reference_genes(count := len(everyone))
    weigh = network.weights_with_all(everyone, len(reference))
    listed = np.searchsorted(everyone, network.covered(np.asarray(query.keys), everyone))

    def link(rows: Array) -> tuple[Array, Array]:
        """Return each gene's mean weight to `rows`, and the one that it is closest to."""
        total, best, closest = np.zeros(count), np.zeros(count), np.zeros(count, int)
        for some in track(blocks := spans(len(rows), 256), "Scoring the genome", len(blocks)):
            weights = weigh(rows[some]).clip(0)
            total += weights.sum(axis=0)
            closest = np.where(weights.max(axis=0) > best, rows[some][weights.argmax(axis=0)], closest)
            best = np.maximum(best, weights.max(axis=0))
        return total / (len(rows) - np.isin(np.arange(count), rows)).clip(1), closest

    mean, closest = link(listed)
    usual, _ = link(reference)
    expected = usual * mean.mean() / usual.mean()
    if isinstance(network, FunctionalNetwork):
        genome = Genome(network)
        labels = np.isin(genome.keys, everyone[listed])[:, None].astype(np.float32)
        score = genome.spread(labels, for_list=True)[np.searchsorted(genome.keys, everyone), 0].astype(float)
        score /= max(np.delete(score, listed).std() if len(listed) < count else 0, 1e-12)
    else:
        score = (mean - expected) / np.sqrt(expected)
    symbol, about = (
        v[everyone] for v in arrays(con, "SELECT symbol, coalesce(description, '') FROM gene ORDER BY gene_key")
    )
    found = {"gene": symbol, "score": score, "mean_weight": mean, "expected": expected}
    ranked = pd.DataFrame(found | {"closest": symbol[closest], "description": about}).drop(index=listed.tolist())
    return ranked.sort_values("score", ascending=False, kind="stable", ignore_index=True)
