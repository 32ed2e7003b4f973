"""The weights of a network that rests on predicted gene function.

    score = the stored sum + coefficient x ln(sum over contexts of w[c] P[a, c] P[b, c]) + both genes' terms
            + coefficient x the genes' correlation in the study

P, w and the study's profiles lie on grids on which their products are exact in float64. So a weight does not depend
on the tile that it is in, or on the number of threads.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from yeti_db.arrays import Array
from yeti_db.arrays.calibration import Calibration
from yeti_db.arrays.compiled import compiled, vectorized
from yeti_db.arrays.correlation import dot_products
from yeti_db.arrays.likeness import rounded
from yeti_db.arrays.pair_sums import STEPS, PairEvidence, StoredSums
from yeti_db.parallel import ordered_map, spans

LEAST_MEMBERSHIP = 2.0**-9
"""This is added to every predicted membership, so that the logarithm is finite."""


def as_membership(predicted: Array) -> Array:
    """Turn predictions of membership into P: cut to the range 0 to 1, raised a little, and on the grid."""
    return rounded(predicted.clip(0, 1) + LEAST_MEMBERSHIP)


@vectorized
def shared_membership(membership: Array, weights: Array, a: Array, b: Array) -> Array:
    """Return for each pair the sum over contexts of w[c] P[a, c] P[b, c]."""
    out = np.empty(len(a))
    for k in range(len(a)):
        one, other, total = membership[a[k]], membership[b[k]], 0.0
        for context in range(len(weights)):
            total += weights[context] * np.float64(one[context]) * np.float64(other[context])
        out[k] = total
    return out


@compiled
def _reaching(
    sums: Array, shared: Array, own: Array, coefficients: tuple[float, float], needed: tuple[Array, ...]
) -> Array:
    """Mark the cells whose score may reach either gene's floor. A float's bits bound its logarithm from above."""
    (row_terms, column_terms, row_floors, column_floors), bits = needed, shared.view(np.int64)
    out = np.empty(sums.shape, np.bool_)
    for i in range(sums.shape[0]):
        for j in range(sums.shape[1]):
            most = (np.float64(bits[i, j]) * 2.0**-52 - 1022.9) * np.log(2)
            score = sums[i, j] / STEPS + coefficients[0] * most + coefficients[1] * own[i, j]
            out[i, j] = score + row_terms[i] + column_terms[j] >= min(row_floors[i], column_floors[j])
    return out


@dataclass
class Emphasis:
    """What sets one network apart from the others of a build, for genes that are numbered from 0.

    `context_weights` is w. `profiles` has the study's unit profile of each gene, or zeros, and `coexpression` is
    the coefficient of their dot product.
    """

    context_weights: Array
    gene_terms: Array
    profiles: Array
    coexpression: float
    calibration: Calibration = field(default_factory=lambda: Calibration(0, 1, np.empty(0), np.empty(0)))

    @classmethod
    def plain(cls, context_weights: Array, genes: int, calibration: Calibration) -> Emphasis:
        """Make the emphasis of a network that has no study."""
        return cls(context_weights, np.zeros(genes), np.zeros((genes, 1), np.float32), 0.0, calibration)


@dataclass
class LearnedScorer:
    """Gives the weights of one network. `generic` is the emphasis of the generic one, if this one is tailored."""

    sums: StoredSums | PairEvidence
    membership: Array
    coefficient: float
    emphasis: Emphasis
    generic: Emphasis | None = None

    def _added(self, emphasis: Emphasis, a: Array, b: Array, parts: tuple[Array, Array, Array]) -> Array:
        sums, shared, own = parts
        both = emphasis.gene_terms[a] + emphasis.gene_terms[b]
        return np.asarray(sums / STEPS + self.coefficient * np.log(shared) + emphasis.coexpression * own + both)

    def scores(self, a: Array, b: Array, sums: Array, emphasis: Emphasis) -> Array:
        """Return the scores, before calibration, of pairs whose stored sums are known."""
        shared = shared_membership(self.membership, emphasis.context_weights, a, b)
        return self._added(emphasis, a, b, (sums, shared, dot_products(emphasis.profiles, a, b)))

    def _weights(self, a: Array, b: Array, emphasis: Emphasis) -> Array:
        def some(span: slice) -> Array:
            scores = self.scores(a[span], b[span], self.sums.pairs(a[span], b[span]), emphasis)
            return np.asarray(expit(emphasis.calibration.log_odds(scores)))

        return np.concatenate([np.empty(0), *ordered_map(some, spans(len(a), 1 << 16))])

    def pairs(self, a: Array, b: Array) -> Array:
        """Return the weight of each pair (a[k], b[k])."""
        return self._weights(a, b, self.emphasis)

    def generic_pairs(self, a: Array, b: Array) -> Array | None:
        """Return each pair's weight in the generic network, if this network is tailored."""
        return self._weights(a, b, self.generic) if self.generic else None

    def tile(self, rows: Array, columns: slice, floors: tuple[Array, Array] | None = None) -> Array:
        """Return the weights of `rows` against `columns`. One below both its genes' `floors` may be -1."""
        emphasis, others = self.emphasis, np.arange(columns.start, columns.stop)
        if isinstance(self.sums, PairEvidence):
            return self.pairs(np.repeat(rows, len(others)), np.tile(others, len(rows))).reshape(len(rows), -1)
        sums = self.sums.tile(rows, columns)
        shared = (self.membership[rows] * emphasis.context_weights) @ self.membership[columns].astype(float).T
        own = emphasis.profiles[rows].astype(float) @ emphasis.profiles[columns].astype(float).T
        least = [
            emphasis.calibration.scores(logit(np.clip(floor, 0, 1 - 1e-9)) - 1e-6)
            for floor in floors or (np.zeros(len(rows)), np.zeros(len(others)))
        ]
        needed = emphasis.gene_terms[rows], emphasis.gene_terms[others], *least
        cells = np.flatnonzero(_reaching(sums, shared, own, (self.coefficient, emphasis.coexpression), needed))
        i, j = np.divmod(cells, len(others))
        scores = self._added(emphasis, rows[i], others[j], (sums.take(cells), shared.take(cells), own.take(cells)))
        weights = np.full(sums.size, -1.0)
        weights[cells] = expit(emphasis.calibration.log_odds(scores))
        return weights.reshape(sums.shape)
