"""The weights of a network that rests on predicted gene function.

    score = the stored sum + coefficient x ln(sum over contexts of w[c] P[a, c] P[b, c]) + both genes' terms
            + coefficient x the genes' correlation in the study

P, w and the study's profiles lie on grids on which their products are exact in float64. So a weight does not depend
on the tile that it is in, or on the number of threads.
"""

import sys
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.calibration import Calibration
from yeti_db.arrays.compiled import vectorized
from yeti_db.arrays.stored_sums import STEPS, StoredSums
from yeti_db.parallel import exact_map, spans

_FEW_PAIRS = 5000
_WORTH_PICKING = 0.15
"""If more than this share of a tile may reach its floors, it is quicker to compute all of it."""
LEAST_MEMBERSHIP = 2.0**-9
"""This is added to every predicted membership, so that the logarithm is finite."""


@vectorized
def _weighted_products(rows: Array, weights: Array, a: Array, b: Array) -> Array:
    out = np.empty(len(a))
    for k in range(len(a)):
        one, other, total = rows[a[k]], rows[b[k]], 0.0
        for column in range(len(weights)):
            total += weights[column] * np.float64(one[column]) * np.float64(other[column])
        out[k] = total
    return out


def weighted_products(rows: Array, weights: Array, a: Array, b: Array) -> Array:
    """Return for each pair the sum over columns c of weights[c] rows[a, c] rows[b, c].

    NumPy is done with a few pairs before Numba would have loaded.
    """
    if len(a) <= _FEW_PAIRS and "numba" not in sys.modules:
        return np.asarray(np.einsum("kc,kc->k", rows[a] * weights, rows[b]))
    return _weighted_products(rows, weights, a.astype(np.int32), b.astype(np.int32))


@vectorized
def _reaching(sums: Array, shared: Array, own: Array, coefficients: Array, needed: tuple[Array, ...]) -> Array:
    """Mark the cells whose score may reach either gene's floor, in float32 with a margin for its rounding.

    A float's bits bound its logarithm from above.
    """
    (row_terms, column_terms, row_floors, column_floors), bits = needed, shared.view(np.int32)
    of_sums, of_bits, of_own, constant = coefficients[0], coefficients[1], coefficients[2], coefficients[3]
    out = np.empty(sums.shape, np.bool_)
    for i in range(sums.shape[0]):
        term, floor = row_terms[i] + constant, row_floors[i]
        for j in range(sums.shape[1]):
            score = of_sums * np.float32(sums[i, j]) + of_bits * np.float32(bits[i, j]) + of_own * own[i, j]
            out[i, j] = score + term + column_terms[j] >= min(floor, column_floors[j])
    return out


class PairSums(Protocol):
    """Gives the part of the score that no study changes."""

    def pairs(self, a: Array, b: Array) -> Array:
        """Return the sum of each pair (a[k], b[k]), in steps."""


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

    def correlations(self, a: Array, b: Array) -> Array:
        """Return the dot product of each pair's profiles."""
        return weighted_products(self.profiles, np.ones(self.profiles.shape[1]), a, b)


@dataclass
class LearnedScorer:
    """Gives the weights of one network. `generic` is the emphasis of the generic one, if this one is tailored."""

    sums: PairSums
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
        shared = weighted_products(self.membership, emphasis.context_weights, a, b)
        return self._added(emphasis, a, b, (sums, shared, emphasis.correlations(a, b)))

    def _weights(self, a: Array, b: Array, emphasis: Emphasis) -> Array:
        def some(span: slice) -> Array:
            scores = self.scores(a[span], b[span], self.sums.pairs(a[span], b[span]), emphasis)
            return emphasis.calibration.weights(scores)

        return np.concatenate([np.empty(0), *exact_map(some, spans(len(a), 1 << 16))])

    def pairs(self, a: Array, b: Array) -> Array:
        """Return the weight of each pair (a[k], b[k])."""
        return self._weights(a, b, self.emphasis)

    def generic_pairs(self, a: Array, b: Array) -> Array | None:
        """Return each pair's weight in the generic network, if this network is tailored."""
        return self._weights(a, b, self.generic) if self.generic else None

    @cached_property
    def _weighted(self) -> Array:
        return np.asarray(self.membership * self.emphasis.context_weights, np.float32)

    def _may_reach(self, rows: Array, columns: slice, sums: Array, floors: tuple[Array, Array]) -> Array:
        """Return the cells of a tile that are worth an exact weight."""
        emphasis, per_doubling = self.emphasis, self.coefficient * np.log(2)
        shared = self._weighted[rows] @ self.membership[columns].T
        own = emphasis.profiles[rows] @ emphasis.profiles[columns].T
        coefficients = [1 / STEPS, per_doubling * 2.0**-23, emphasis.coexpression, 0.005 - per_doubling * 126.913]
        needed = emphasis.gene_terms[rows], emphasis.gene_terms[columns], *map(emphasis.calibration.scores, floors)
        narrow = tuple(values.astype(np.float32) for values in needed)
        return np.flatnonzero(_reaching(sums, shared, own, np.array(coefficients, np.float32), narrow))

    def tile(self, rows: Array, columns: slice, floors: tuple[Array, Array] | None = None) -> Array:
        """Return the weights of `rows` against `columns`. One below both its genes' `floors` may be -1."""
        emphasis, others = self.emphasis, np.arange(columns.start, columns.stop)
        if not isinstance(self.sums, StoredSums):
            return self.pairs(np.repeat(rows, len(others)), np.tile(others, len(rows))).reshape(len(rows), -1)
        sums = self.sums.tile(rows, columns)
        if floors and len(cells := self._may_reach(rows, columns, sums, floors)) < _WORTH_PICKING * sums.size:
            (i, j), weights = np.divmod(cells, len(others)), np.full(sums.size, -1.0)
            weights[cells] = emphasis.calibration.weights(self.scores(rows[i], others[j], sums.take(cells), emphasis))
            return weights.reshape(sums.shape)
        shared = (self.membership[rows] * emphasis.context_weights) @ self.membership[columns].astype(float).T
        own = emphasis.profiles[rows].astype(float) @ emphasis.profiles[columns].astype(float).T
        return emphasis.calibration.weights(self._added(emphasis, rows[:, None], others, (sums, shared, own)))
