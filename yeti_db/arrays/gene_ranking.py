"""Ranking all genes from a label for each, by ridge regression on blocks of gene traits.

With Z the centred traits, each block scaled by the root of its strength, and K = Z Z', the labels y give the scores
K (K + I)^-1 y. That is linear in y. So the genes are dealt into folds, each fold's labels are spread on their own,
and a gene's score is the sum of what the *other* folds give it. One solution thus serves every cross-validation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from yeti_db.arrays import Array
from yeti_db.parallel import ordered_map, serial_blas

FOLDS = 10
_STEPS = 8
"""Of conjugate gradients. More do not change the accuracy."""


@dataclass
class Traits:
    """A block of genes x traits, and how much it counts for a list of genes and for a score of every gene."""

    values: Array | sparse.csr_array
    for_list: float
    for_scores: float
    shared: bool = True
    """Whether two genes that are alike in these traits support each other. That is not so for their connectedness."""


def standardized(values: Array) -> Array:
    """Give each column the mean 0 and the SD 1, as float32. A constant column becomes 0."""
    return np.asarray((values - values.mean(axis=0)) / values.std(axis=0).clip(1e-6), np.float32)


def damped(matrix: sparse.csr_array, power: float) -> sparse.csr_array:
    """Let hubs and large sets say less: divide columns by a `power` of their totals, and shorten the long rows.

    Rows that are not empty get a mean squared length of 1.
    """
    found: sparse.csr_array = matrix.astype(np.float32)
    found.data *= found.sum(axis=0).clip(1)[found.indices] ** -np.float32(power)
    counts = np.diff(found.indptr)
    squares = np.bincount(np.repeat(np.arange(len(counts)), counts), found.data**2, len(counts))
    if found.nnz:
        scale = (squares + np.median(squares[counts > 0])) ** -0.25
        found.data *= np.repeat(scale / np.sqrt((squares * scale**2)[counts > 0].mean()), counts)
    return found


def normal_ranks(values: Array) -> Array:
    """Replace values by the normal quantiles of their ranks. Equal values share theirs."""
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") + 1
    return np.asarray(ndtri(ranks / (2 * len(values) + 2)))


@dataclass
class Labels:
    """The genes numbered `genes`, each with its value and its fold, which count from 0.

    For a list, the values are positive and all other genes count as no hits. Otherwise they are normal scores.
    """

    genes: Array
    values: Array
    folds: Array
    is_list: bool

    @classmethod
    def of_list(cls, genes: Array, weights: Array | None = None) -> Labels:
        """Label a list of distinct genes. Their order does not matter."""
        order = np.argsort(genes)
        folds = np.random.default_rng(0).permutation(len(genes)) % FOLDS
        return cls(genes[order], np.ones(len(genes)) if weights is None else weights[order], folds, is_list=True)

    @classmethod
    def of_scores(cls, genes: Array, scores: Array, groups: Array | None = None) -> Labels:
        """Label distinct genes by their scores, of which higher is better. The folds are `groups`, or random.

        Scores are ranked within their fold, so that not even a gene's rank reaches the other folds.
        """
        order = np.argsort(genes)
        folds = cls.of_list(genes).folds if groups is None else np.unique(groups[order], return_inverse=True)[1]
        values = np.empty(len(genes))
        for fold in range(folds.max() + 1):
            values[folds == fold] = normal_ranks(scores[order][folds == fold])
        return cls(genes[order], values, folds, is_list=False)

    def centred(self, values: Array) -> Labels:
        """Return the same genes with other `values`, less the mean of each fold."""
        means = np.bincount(self.folds, values) / np.bincount(self.folds)
        return replace(self, values=values - means[self.folds])

    def trend(self) -> Labels:
        """Return normal scores with the differences among the best ones stretched, as most of the rest are noise."""
        return self.centred(self.values + 3 * (self.values - 1.5).clip(0))

    def peak(self) -> Labels:
        """Return only how far normal scores pass 2, which the best 2% do."""
        return self.centred((self.values - 2).clip(0))

    def by_fold(self, count: int) -> Array:
        """Return a matrix of `count` genes x folds, with each label in the column of its fold."""
        columns = np.zeros((count, self.folds.max() + 1), np.float32)
        columns[self.genes, self.folds] = self.values
        return columns

    def held_out(self, spread: Array) -> Array:
        """Sum each gene's row of the genes x folds `spread` without its own fold, scaled up for what that lacks."""
        found, sizes = spread.sum(axis=1, dtype=float), np.bincount(self.folds)
        others = found[self.genes] - spread[self.genes, self.folds]
        found[self.genes] = others * len(self.genes) / (len(self.genes) - sizes[self.folds]).clip(1)
        return np.asarray(found)


class Ranker:
    """Spreads labels over all genes, with the strengths for a list or else with those for scores."""

    def __init__(self, traits: Sequence[Traits], *, for_list: bool) -> None:
        self._blocks = [(block, np.float32(block.for_list if for_list else block.for_scores)) for block in traits]
        self._blocks = [(block, strength) for block, strength in self._blocks if strength and block.values.shape[1]]

    def _times_kernel(self, columns: Array) -> Array:
        def part(job: tuple[Traits, np.float32]) -> Array:
            values = job[0].values
            return np.asarray(values @ (job[1] * (values.T @ columns)))

        total = sum(ordered_map(part, self._blocks), np.zeros_like(columns))
        return np.asarray(total - total.mean(axis=0, dtype=float), np.float32)

    def spread(self, labels: Array, steps: int = _STEPS) -> Array:
        """Return K (K + I)^-1 y for each centred column y of the genes x columns `labels`, apart from the others."""
        centred = np.asarray(labels - labels.mean(axis=0, dtype=float), np.float32)
        solution, residual, direction = np.zeros_like(centred), centred.copy(), centred
        left = np.einsum("gc,gc->c", residual, residual)
        with serial_blas():
            for _ in range(steps):
                image = self._times_kernel(direction) + direction
                length = left / np.einsum("gc,gc->c", direction, image).clip(1e-30)
                solution += length * direction
                residual -= length * image
                before, left = left, np.einsum("gc,gc->c", residual, residual)
                direction = residual + left / before.clip(1e-30) * direction
        return np.asarray(centred - solution)

    def likeness(self, genes: Array, others: Array) -> Array:
        """Return how alike the ascending `genes` are to `others` in the shared traits, beyond the average gene."""

        def part(job: tuple[Traits, np.float32]) -> Array:
            values, theirs = job[0].values, job[0].values[others]
            mean = np.asarray(values.sum(axis=0) / values.shape[0], np.float32)
            own = values if len(genes) == values.shape[0] else values[genes]
            products = own @ theirs.T
            products = products.toarray() if isinstance(products, sparse.csr_array) else products
            return np.asarray(job[1] * (products - (own @ mean)[:, None] - theirs @ mean + mean @ mean))

        with serial_blas():
            shared = [job for job in self._blocks if job[0].shared]
            return np.asarray(sum(ordered_map(part, shared), np.zeros((len(genes), len(others)), np.float32)))


@dataclass
class NetworkTraits:
    """What one network says of each of some genes.

    `connectedness` has columns that say how well linked a gene is in general. `relevance` is how much a tailored
    network favours each gene, as a normal score. `membership` is each gene's predicted share in each context.
    """

    blocks: list[Traits]
    connectedness: Array
    relevance: Array | None = None
    membership: Array | None = None


def reference_genes(count: int) -> Array:
    """Choose up to 512 of `count` genes, always the same ones, that stand for the whole genome."""
    return np.sort(np.random.default_rng(0).permutation(count)[:512])


def traits_from_weights(weights: Array) -> NetworkTraits:
    """Describe genes by the reference genes x genes `weights` of any network, in which -1 is a gene with itself."""
    logs = np.log(np.where(weights < 0, weights.max(axis=1, keepdims=True), weights).T.clip(1e-9))
    degree = logs.mean(axis=1, keepdims=True)
    rows = standardized(logs - degree)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6)
    return NetworkTraits([Traits(rows, 0.02, 0.005)], np.hstack([degree, np.log(np.exp(logs).mean(axis=1))[:, None]]))
