"""What any method's scorer can do, and whole rows of a network from that."""

from typing import Protocol, runtime_checkable

import numpy as np

from yeti_db.arrays import Array
from yeti_db.parallel import exact_map, spans

_TILE_CELLS = 512 * 256


class PairScorer(Protocol):
    """Gives the weights of one network, for genes that are numbered from 0."""

    def pairs(self, a: Array, b: Array) -> Array:
        """Return the weight of each pair (a[k], b[k])."""

    def tile(self, rows: Array, columns: slice, floors: tuple[Array, Array] | None = None) -> Array:
        """Return the weights of `rows` against `columns`. One below both its genes' `floors` may be -1."""


@runtime_checkable
class ComparingScorer(Protocol):
    """A scorer that also knows the generic network of its build."""

    def generic_pairs(self, a: Array, b: Array) -> Array | None:
        """Return each pair's weight in the generic network, if this network is a tailored one."""


def gains(weights: Array, generic_weights: Array) -> Array:
    """Return by how much tailored weights exceed generic ones, in the precision in which that is stored."""
    return np.asarray(weights - generic_weights, np.float32)


def weight_rows(scorer: PairScorer, rows: Array, genes: int, first: int = 0) -> Array:
    """Score some genes with all `genes`, giving -1 for a gene with itself and for the genes before `first`."""
    tiles = exact_map(lambda columns: scorer.tile(rows, columns), spans(genes, _TILE_CELLS // len(rows), first))
    weights = np.hstack([np.full((len(rows), first), -1.0), *tiles])
    weights[np.arange(len(rows)), rows] = -1
    return weights
