"""KNN imputation as R's `impute.knn` does it, without its clustering of large matrices."""

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.best import Best, reaching, upper_tiles
from yeti_db.parallel import ordered_map, spans
from yeti_db.progress import track

_TILE = 1024


def _nearest(values: Array, gapped: int, k: int) -> Array:
    """Return the k nearest rows of each of the first `gapped`, by mean squared difference over shared samples."""
    seen = ~np.isnan(values)
    x = np.where(seen, values, 0)
    best = Best(len(x), k)
    best.scores[gapped:] = np.inf  # complete rows need no neighbors

    def work(job: tuple[slice, slice, tuple[Array, Array]]) -> tuple[Array, Array, Array]:
        rows, columns, floors = job
        xi, xj, mi, mj = x[rows], x[columns], seen[rows], seen[columns]
        closeness = np.hstack([2 * xi, -(xi**2), -1.0 * mi]) @ np.hstack([xj, mj, xj**2]).T
        shared = mi.astype(np.float32) @ mj.astype(np.float32).T
        with np.errstate(divide="ignore", invalid="ignore"):
            closeness /= shared  # NaN with no shared sample, which reaches no floor
        return reaching(closeness, rows, columns, floors)

    blocks = spans(gapped, _TILE)
    tiles = upper_tiles(blocks + spans(len(x), _TILE, gapped), len(blocks))
    jobs = ((rows, columns, (best.floors(rows), best.floors(columns))) for rows, columns in tiles)
    for found in track(ordered_map(work, jobs), "Imputing gaps", len(tiles)):
        best.offer(*found)
    return best.ranked(slice(gapped))


def impute_knn(values: Array, k: int = 10) -> Array:
    """Fill the NaN of a genes x samples matrix with the mean of the gene's k nearest genes.

    Neighbors are chosen once per gene, and imputed values are never reused. A gap that all neighbors
    share gets the sample's mean; so do the gaps of a gene that is over half missing, which is no neighbor.
    """
    result = np.array(values, dtype=float)
    gaps = np.isnan(result).sum(axis=1)
    usable = gaps <= result.shape[1] / 2
    if not usable.all():
        result[~usable] = np.where(np.isnan(result[~usable]), np.nanmean(result[usable], axis=0), result[~usable])
    gapped = np.flatnonzero(usable & (gaps > 0))
    if len(gapped):
        observed = result[np.append(gapped, np.flatnonzero(gaps == 0))]
        neighbors = _nearest(observed, len(gapped), k)
        gene, sample = np.nonzero(np.isnan(observed))
        total, count = np.zeros(len(gene)), np.zeros(len(gene))
        for neighbor in neighbors.T:
            donor = observed[neighbor[gene], sample]
            known = (neighbor[gene] >= 0) & ~np.isnan(donor)
            total += np.where(known, donor, 0)
            count += known
        means = np.nanmean(observed, axis=0)[sample]
        result[gapped[gene], sample] = np.divide(total, count, out=means, where=count > 0)
    return result
