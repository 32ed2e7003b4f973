"""Which of a study's genes are expressed, and which are off."""

import numpy as np
from scipy import ndimage

from yeti_db.arrays import Array

LEAST_AGREEMENT = 0.4
"""Levels say what is expressed only if their ranks correlate this well with the usual ones. Log ratios do not."""
_CONTROLS, _FEWEST_CONTROLS, _BACKGROUND, _MOST_OFF = 0.15, 20, 0.9, 0.45


def agreement(level: Array, usual: Array) -> float:
    """Correlate a study's ranks of level with the usual ones, which are NaN for genes that have none."""
    level, usual = level[~np.isnan(usual)], usual[~np.isnan(usual)]
    return float(np.corrcoef(level, usual)[0, 1]) if len(level) > 2 and np.ptp(level) and np.ptp(usual) else 0.0


def usually_silent(usual_level: Array) -> Array:
    """Mark the genes with the lowest usual levels in the compendium, which serve as negative controls."""
    known = usual_level[~np.isnan(usual_level)]
    return np.asarray(usual_level <= (np.quantile(known, _CONTROLS) if len(known) else -np.inf))


def expressed_counts(values: Array) -> Array:
    """Call the genes of log2(counts per million + 1), genes x samples.

    A gene is expressed if it has 1 count per million on average or in a quarter of the samples, and is seen in two.
    The average keeps a gene that few samples or cells express strongly.
    """
    often = (values >= 1).mean(axis=1) >= 0.25
    return np.asarray((often | (np.exp2(values).mean(axis=1) >= 2)) & ((values > 0).sum(axis=1) >= 2))


def _gap(levels: Array) -> float:
    """Find the level that parts a distinct lower group of genes from the rest; minus infinity if there is none."""
    counts, edges = np.histogram(levels, 40)
    density = ndimage.gaussian_filter1d(counts.astype(float), 1)
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    below = np.cumsum(counts) / len(levels)
    (valleys,) = np.nonzero((density < peaks / 4) & (peaks >= 10) & (below > 0.05) & (below < 0.7))
    return float(edges[valleys[density[valleys].argmin()] + 1]) if len(valleys) else -np.inf


def expressed_levels(levels: Array, controls: Array, agrees: bool | None) -> Array:
    """Call genes by their `levels` on any log scale, such as the upper quartile of an array's samples.

    If the levels follow the usual ones, a gene is off unless it passes nine in ten of the negative `controls`. So
    a table that was filtered already loses few more genes. If they do not, only a distinct lower group is off.
    If `agrees` is None there are no usual levels, and the lowest quarter is off unless there is such a group.
    """
    if agrees and controls.sum() >= _FEWEST_CONTROLS:
        most = min(_MOST_OFF, 3.5 * controls.mean())
        background = min(np.quantile(levels[controls], _BACKGROUND), np.quantile(levels, most))
    elif (background := _gap(levels)) == -np.inf and agrees is None:
        background = np.quantile(levels, 0.25)
    return np.asarray(levels > background)


def expressed_genes(values: Array, scale: str, level: Array, usual: Array, controls: Array) -> Array:
    """Call a study's genes from its genes x samples log `values`, which the file held on the given `scale`.

    `level` ranks the genes' means, and `usual` and `controls` are the compendium's for the same genes. Log ratios
    and centred values do not show what is off, so all their genes count as expressed.
    """
    if scale == "counts":
        return expressed_counts(values)
    agrees = agreement(level, usual) >= LEAST_AGREEMENT if np.isfinite(usual).any() else None
    means = values.mean(axis=1)
    if not np.ptp(level) or (not agrees and (means < 0).mean() > 0.2 and abs(np.median(means)) < 1):
        return np.ones(len(values), bool)
    return expressed_levels(np.quantile(values, 0.75, axis=1), controls, agrees)


def expressed_ranks(level: Array, usual: Array, controls: Array) -> Array:
    """Call the genes of a dataset of which only the ranks of level are kept, as for those of the compendium."""
    if agreement(level, usual) < LEAST_AGREEMENT:
        return np.ones(len(level), bool)
    return expressed_levels(level, controls, agrees=True)
