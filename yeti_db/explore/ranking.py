"""Ranking the genome from labelled genes, by a network together with the knowledge that the warehouse holds.

The strengths here were chosen on the tuning part of the sets and traits in benchmarks/prioritize.py.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.gene_ranking import Labels, Ranker, Traits, damped, standardized
from yeti_db.arrays.ranking_accuracy import Accuracy, judge_list, judge_scores
from yeti_db.networks.functional import FunctionalNetwork, network_genes
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, run

_SET_KINDS = {"term": (0.35, 0.022, 0.002), "evidence": (0.25, 0.032, 0.003), "pathway": (0.25, 0.01, 0.001)}
"""For each kind of gene set: how much its large sets are damped, and its strengths for a list and for scores."""
_LINK_KINDS = {"physical": (0.025, 0.001), "scored": (0.005, 0.001), "mixed": (0.04, 0.001), "text": (0.09, 0.002)}
_CONFIDENCE_OF_BIN = np.array([0, 0.28, 0.55, 0.8, 0.95], np.float32)
_CONNECTEDNESS, _RELEVANCE, _HEAD_START = 1e-4, 1e-3, 0.15
_PEAK, _PEAK_FROM = 15, 0.01


def _knowledge(con: Connection, keys: Array) -> Iterator[tuple[Traits, Array]]:
    """Yield each kind of knowledge of the genes with the ascending `keys` as traits, and how much each gene has."""
    count = len(keys)
    number = np.full(len(arrays(con, "SELECT gene_key FROM gene")[0]), count, np.int32)
    number[keys] = np.arange(count)
    for kind, (power, for_list, for_scores) in _SET_KINDS.items():
        members, items = run(con, "sets_of_kind", kind=kind).fetchnumpy().values()
        if len(items):
            cells = np.ones(len(items), np.float32), (number[members], items)
            sets = sparse.csr_array(cells, shape=(count + 1, np.max(items) + 1))[:count]
            yield Traits(damped(sets, power), for_list, for_scores), np.diff(sets.indptr)
    for kind, (for_list, for_scores) in _LINK_KINDS.items():
        a, b, bins = run(con, "links_of_kind", kind=kind).fetchnumpy().values()
        if len(a):
            values, itself = (np.asarray(bins, np.float32), 3) if kind == "physical" else (_CONFIDENCE_OF_BIN[bins], 2)
            upper = sparse.csr_array((values, (number[a], number[b])), shape=(count, count))
            links = upper + upper.T
            degree = np.diff(links.indptr)
            links = sparse.csr_array(links + sparse.diags_array(itself * (degree > 0), dtype=np.float32))
            yield Traits(damped(links, 0.45 if kind == "physical" else 0.3), for_list, for_scores), degree


class Genome:
    """All genes of a functional network, numbered as in the ascending `keys`, with their traits. It needs no file."""

    def __init__(self, network: FunctionalNetwork) -> None:
        network.require_fresh()
        self.keys = network_genes(network.con)
        self.network = network.method.gene_traits(network.con, network.recipe, self.keys)
        known = list(_knowledge(network.con, self.keys))
        self.connectedness = np.column_stack([self.network.connectedness, *(np.log1p(n) for _, n in known)])
        self.traits = [*self.network.blocks, *(block for block, _ in known)]
        self.traits.append(Traits(standardized(self.connectedness), _CONNECTEDNESS, _CONNECTEDNESS, shared=False))
        self.relevance = np.zeros((len(self.keys), 1), np.float32)
        if self.network.relevance is not None:
            self.relevance = self.network.relevance.clip(-4, 4).astype(np.float32)[:, None]
            self.traits.append(Traits(self.relevance, _RELEVANCE, _RELEVANCE, shared=False))

    def spread(self, labels: Array, *, for_list: bool) -> Array:
        """Score all genes by each column of the genes x columns `labels`.

        A list is too short to teach much about the tissue, so the genes that a study favours get a head start.
        """
        found = Ranker(self.traits, for_list=for_list).spread(labels)
        share = labels.mean(axis=0)
        return np.asarray((found + share) * np.exp(_HEAD_START * self.relevance) - share) if for_list else found

    def predict_scores(self, labels: Labels) -> Array:
        """Predict each gene's score without its fold: by the trend over all genes, and by likeness to the best ones.

        The trend alone would put hubs first, and the likeness alone says little of the other 90% of the genes.
        """
        trend, peak = (
            part.held_out(self.spread(part.by_fold(len(self.keys)), for_list=for_list))
            for part, for_list in ((labels.trend(), False), (labels.peak(), True))
        )
        return np.asarray(trend + _PEAK * (peak - _PEAK_FROM).clip(0))

    def rank(self, labels: Labels) -> tuple[Array, Accuracy]:
        """Score every gene without the labels of its own fold, and say how well that finds them."""
        if not labels.is_list:
            scores = self.predict_scores(labels)
            return scores, judge_scores(labels, scores, self.connectedness)
        spread = self.spread(labels.by_fold(len(self.keys)), for_list=True)
        return labels.held_out(spread), judge_list(labels, spread, self.connectedness)
