"""Modules of genes that vary together in a study, and the eigengene that sums each up (Langfelder and Horvath 2008).

`profiles` is genes x samples throughout, with each row centred and of length 1, so a dot product is a correlation.
"""

import numpy as np
from scipy import stats
from scipy.cluster import hierarchy

from yeti_db.arrays import Array
from yeti_db.parallel import serial_blas

FEWEST_MEMBERS, LEAST_MEMBERSHIP, MEMBER_FDR = 10, 0.3, 0.1
_SHUFFLED_GENES, _ADOPTION_QUANTILE = 40_000, 0.25


def eigengene(members: Array) -> tuple[Array, float]:
    """Return the first principal component of some profiles, and the share of their variance that it explains.

    It has length 1, and the sign that makes it rise with the genes' average.
    """
    with serial_blas():
        _, strengths, directions = np.linalg.svd(members.astype(float), full_matrices=False)
    sign = -1 if directions[0] @ members.sum(axis=0) < 0 else 1
    return sign * directions[0], float(strengths[0] ** 2 / (strengths**2).sum())


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-12))


def _count_from(values: Array, bars: Array) -> Array:
    """Count the `values` that reach each of `bars`."""
    return np.asarray(len(values) - np.searchsorted(np.sort(values), bars))


def _shuffled(profiles: Array, repeats: int) -> Array:
    """Shuffle each gene's samples, several times. A noisy sample, such as a shallow one, stays as noisy as it was."""
    noise = np.asarray(stats.median_abs_deviation(profiles, axis=0))
    noise = noise.clip(max(np.median(noise) / 10, 1e-9))
    shuffled = np.random.default_rng(0).permuted(np.tile(profiles / noise, (repeats, 1)), axis=1) * noise
    return _unit(shuffled - shuffled.mean(axis=1, keepdims=True))


def beyond_chance(profiles: Array, module: Array) -> Array:
    """Keep in each module the genes that follow its other genes better than chance allows. The rest get module -1.

    The null is the study's own genes, each with its samples shuffled, so it holds for few samples and for outliers.
    The bar for a module is the lowest correlation at which such genes are `MEMBER_FDR` of all that reach it.
    A module that is left with under `FEWEST_MEMBERS` goes altogether.
    """
    profiles, kept = profiles.astype(float), np.full(len(module), -1)
    repeats = min(20, max(1, _SHUFFLED_GENES // len(profiles)))
    shuffled = _shuffled(profiles, repeats)
    with serial_blas():
        for number in np.flatnonzero(np.bincount(module[module >= 0]) >= FEWEST_MEMBERS):
            (rows,) = np.nonzero(module == number)
            total = profiles[rows].sum(axis=0)
            real, null = profiles @ _unit(total), shuffled @ _unit(total)
            own = real[rows] = (profiles[rows] * _unit(total - profiles[rows])).sum(axis=1)
            fdr = (_count_from(null, own) + 1) / repeats / _count_from(real, own)
            bar = max(own[fdr <= MEMBER_FDR].min(initial=2), LEAST_MEMBERSHIP)
            if (own >= bar).sum() >= FEWEST_MEMBERS:
                kept[rows[own >= bar]] = number
    return kept


def _averages(profiles: Array, module: Array) -> tuple[Array, Array]:
    """Return the modules' numbers, and the unit average profile of each."""
    numbers = np.unique(module[module >= 0])
    return numbers, _unit(np.array([profiles[module == number].sum(axis=0, dtype=float) for number in numbers]))


def merged(profiles: Array, module: Array, alike: float, most_genes: int) -> Array:
    """Join the modules whose average profiles correlate by `alike` or more, by average linkage, up to a size.

    Without that limit, a study with one dominant axis would end as one module.
    """
    numbers, averages = _averages(profiles, module)
    if len(numbers) < 2:
        return module
    branches, joined = [np.flatnonzero(module == number) for number in numbers], module.copy()
    for left, right, distance, _ in hierarchy.linkage(averages, "average", "correlation"):
        branches.append(genes := np.append(branches[int(left)], branches[int(right)]))
        if distance <= 1 - alike and len(genes) <= most_genes:
            joined[genes] = joined[genes[0]]
    return joined


def with_followers(profiles: Array, module: Array) -> Array:
    """Add each gene without a module to the one that it follows best, if it outdoes a quarter of that one's genes.

    So a gene of unknown function, which has only weak edges, still finds its place.
    """
    if (module < 0).all():
        return module
    numbers, averages = _averages(profiles, module)
    with serial_blas():
        correlations = profiles @ averages.T
    bars = np.array([np.quantile(correlations[module == n, k], _ADOPTION_QUANTILE) for k, n in enumerate(numbers)])
    best = correlations.argmax(axis=1)
    return np.where((module < 0) & (correlations.max(axis=1) >= bars[best]), numbers[best], module)
