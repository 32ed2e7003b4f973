"""Each gene's k best partners, gathered from tiles in any order."""

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled


@compiled
def _offer(scores: Array, partners: Array, genes: Array, offered: Array, values: Array) -> None:
    last = scores.shape[1] - 1
    for k, gene in enumerate(genes):
        new, at = (values[k], -offered[k]), last
        if not new > (scores[gene, last], -partners[gene, last]):
            continue
        while 2 * at > last:
            below = 2 * at - last - 1
            worse = scores[gene, below], -partners[gene, below]
            if below and (scores[gene, below - 1], -partners[gene, below - 1]) < worse:
                below -= 1
            if not new > (scores[gene, below], -partners[gene, below]):
                break
            scores[gene, at], partners[gene, at] = scores[gene, below], partners[gene, below]
            at = below
        scores[gene, at], partners[gene, at] = values[k], offered[k]


class Best:
    """Each gene's k best partners so far.

    It holds `partners` (-1 where unfilled) and `scores`, genes x k. Each row is a heap with its worst at the end.
    The lower number wins a tie.
    """

    def __init__(self, genes: int, k: int) -> None:
        self.scores = np.full((genes, k), -np.inf)
        self.partners = np.full((genes, k), -1, np.int16 if genes < 2**15 else np.int32)

    def ranked(self, genes: slice) -> Array:
        """Return the partners of some genes, best first."""
        partners = self.partners[genes]
        return np.take_along_axis(partners, np.lexsort((partners, -self.scores[genes])), axis=1)

    def pairs(self, genes: slice) -> tuple[Array, Array, Array]:
        """Return a < b and the score of some genes' pairs. A pair that both genes chose counts only for the lower."""
        gene, rank = np.nonzero(self.partners[genes] >= 0)
        gene = (gene + genes.start).astype(np.int32)
        partner, score = self.partners[gene, rank], self.scores[gene, rank]
        floor, last = self.scores[:, -1].copy()[partner], self.partners[:, -1].copy()[partner]
        own = (gene < partner) | (score < floor) | ((score == floor) & (gene > last))
        return np.minimum(gene, partner)[own], np.maximum(gene, partner)[own], score[own]

    def floors(self, genes: slice) -> Array:
        """Return the score that a new partner of each gene must reach."""
        return self.scores[genes, -1].copy()

    def offer(self, a: Array, b: Array, scores: Array) -> None:
        """Consider each pair for both of its genes."""
        _offer(self.scores, self.partners, a, b, scores)
        _offer(self.scores, self.partners, b, a, scores)


def reaching(tile: Array, rows: slice, columns: slice, floors: tuple[Array, Array]) -> tuple[Array, Array, Array]:
    """Return the genes a < b and the score of each cell of `tile` that reaches the floor of either gene."""
    i, j = np.divmod(np.flatnonzero((tile >= floors[0][:, None]) | (tile >= floors[1])), tile.shape[1])
    upper = i + rows.start < j + columns.start
    i, j = i[upper], j[upper]
    return i + rows.start, j + columns.start, tile[i, j]


def upper_tiles(blocks: list[slice], row_blocks: int | None = None) -> list[tuple[slice, slice]]:
    """Return the tiles on and above the diagonal, nearest to it first, so that every gene soon has a floor."""
    rows = blocks[:row_blocks]
    return [tile for gap in range(len(blocks)) for tile in zip(rows, blocks[gap:], strict=False)]
