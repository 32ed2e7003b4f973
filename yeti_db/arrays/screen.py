"""How far each knockdown moved each gene, as a z-score that is standard normal where nothing happened.

There is one function for each source of knowledge about the noise. All take `values` as wells x genes with NaN for
gaps, and `groups`, which numbers the knockdowns from 0 and holds -1 for a control. All return knockdowns x genes.
"""

import numpy as np
from scipy import special

from yeti_db.arrays import Array
from yeti_db.arrays.response import visible_responses
from yeti_db.arrays.summaries import means_by, median, robust_sd, sums_by

MANY_KNOCKDOWNS = 20
"""From this many, most knockdowns can be trusted to leave any one gene alone."""
_SHARED_BY_CONTRASTS = 0.5
"""The correlation of the noise in two contrasts against the same controls."""
_MOST_DF = 20
"""Real noise has heavier tails than the normal, however many knockdowns show its size."""
_LOG_RATIO_DF = 5
_GENES_FOR_A_TREND, _GENES_FOR_A_DEPTH = 200, 50


def _t_as_z(t: Array, df: Array | int) -> Array:
    """Return the normal score with nearly the same tail as Student's t (Wallace 1959), which cannot underflow."""
    return np.asarray(np.sign(t) * (8 * df + 1) / (8 * df + 3) * np.sqrt(df * np.log1p(t**2 / df)))


def _moderated(squares: Array, df: Array, level: Array | None = None) -> tuple[Array, Array]:
    """Shrink each gene's variance toward that of genes at its `level` (Smyth 2004), and return it with its df."""
    usable = (df > 0) & (squares > 0)
    if not usable.any():
        return np.full(len(df), np.inf), df + 1
    half = df[usable] / 2
    variance = squares[usable] / df[usable]
    logs = np.log(np.maximum(variance, 1e-5 * np.median(variance))) - special.digamma(half) + np.log(half)
    trend = np.full(len(df), logs.mean())
    if level is not None and len(logs) >= _GENES_FOR_A_TREND:
        bins = np.array_split(np.argsort(level[usable], kind="stable"), min(20, len(logs) // 100))
        trend = np.interp(level, [level[usable][b].mean() for b in bins], [logs[b].mean() for b in bins])
    beyond_sampling = np.mean((logs - trend[usable]) ** 2 - special.polygamma(1, half))
    choices = np.geomspace(0.2, min(50, max(len(logs) / 2, 1)), 200)
    lent = choices[np.argmin(abs(special.polygamma(1, choices / 2) - beyond_sampling))]
    typical = np.exp(trend + special.digamma(lent / 2) - np.log(lent / 2))
    return (lent * typical + squares) / (lent + df), lent + df


def against_controls(values: Array, groups: Array, plates: Array, least_variance: Array | float = 0.0) -> Array:
    """Test each knockdown against the controls of its plates, with the noise that all replicates show.

    This is a moderated t-test. `least_variance` is a floor for each gene, such as the noise of counting.
    """
    count, plate_count = groups.max() + 1, plates.max() + 1
    baseline, controls = means_by(np.where(groups < 0, plates, -1), values, plate_count)
    kinds, kind = np.unique((groups + 1) * plate_count + plates, return_inverse=True)
    means, n = means_by(kind, values, len(kinds))
    group, plate = kinds // plate_count - 1, kinds % plate_count
    weight = n * controls[plate] / np.maximum(n + controls[plate], 1)
    differences = means - baseline[plate]
    precision = sums_by(group, weight, count)
    effect = sums_by(group, weight * differences, count) / np.maximum(precision, 1e-9)
    squares, df = np.nansum((values - means[kind]) ** 2, axis=0), np.maximum(n - 1, 0).sum(axis=0)
    df_across = np.maximum(sums_by(group, weight > 0, count) - 1, 0).sum(axis=0)
    if np.median(df) < np.median(df_across):
        # The replicates lie on different plates, so they show the noise by how much their differences vary.
        squares += sums_by(group, weight * (differences - effect[group]) ** 2, count).sum(axis=0)
        df += df_across
    variance, df = _moderated(squares, df, median(values, axis=0))
    z = _t_as_z(effect * np.sqrt(precision / np.maximum(variance, least_variance)), df)
    return np.where(precision > 0, z, np.nan)


def _shared_variance(values: Array, units: Array, means: Array, n: Array, spread: Array) -> float:
    """Estimate the variance that the wells of one knockdown have in common, as a multiple of one well's own."""
    within, df = np.nansum((values - means[units]) ** 2, axis=0), np.maximum(n - 1, 0).sum(axis=0)
    if not (within > 0).any():
        return 0.0
    ratio = np.median((spread**2 * df)[within > 0] / within[within > 0])
    return max(float(ratio - np.median(1 / n[n > 0])), 0)


def against_other_knockdowns(
    values: Array, groups: Array, own: Array, level: Array | None = None, least_variance: Array | float = 0.0
) -> Array:
    """Test each knockdown against the spread of the controls and of the knockdowns to which the gene did not respond.

    `values` are centred by plate, and `level` is each gene's typical value before that. `own` is the column of each
    knocked-down gene, or -1.
    """
    count = len(own)
    units = np.where(groups < 0, count + np.cumsum(groups < 0) - 1, groups)
    means, n = means_by(units, values, max(units.max() + 1, count))
    usable = n > 0
    usable[np.flatnonzero(own >= 0), own[own >= 0]] = False
    others = np.where(usable, means, np.nan)
    centre = median(others, axis=0)
    spread = robust_sd(others[:count] - centre, axis=0)
    precision = 1 / (_shared_variance(values, units, means, n, spread) + 1 / np.maximum(n, 1))
    quiet = usable * ((means - centre) ** 2 * precision <= 9 * spread**2 * np.median(precision[:count], axis=0)) * 1.0
    for _ in range(5):
        weight = quiet * precision
        total = np.maximum(weight.sum(axis=0), 1e-9)
        centre = (weight * means).sum(axis=0) / total
        error = np.maximum(1 / precision + (1 - 2 * quiet) / total, 0.2 / precision)  # with the centre's own error
        squares = (weight * (means - centre) ** 2).sum(axis=0)
        variance, df = _moderated(squares, np.maximum(quiet.sum(axis=0) - 1, 0), level)
        t = (means - centre) / np.sqrt(np.maximum(variance * error, least_variance / np.maximum(n, 1)))
        z = np.where(n > 0, _t_as_z(t, np.minimum(df, _MOST_DF)), np.nan)
        quiet = usable * 1.0
        quiet[:count] *= 1 - np.nan_to_num(visible_responses(z[:count])[0])
    return np.asarray(z[:count])


def _contrast_means(values: Array, groups: Array) -> Array:
    """Average each knockdown's contrasts, and scale the mean so that it is as noisy as one contrast."""
    means, n = means_by(groups, values, groups.max() + 1)
    variance = _SHARED_BY_CONTRASTS + (1 - _SHARED_BY_CONTRASTS) / np.maximum(n, 1)
    return np.where(n > 0, means / np.sqrt(variance), np.nan)


def of_z_scores(values: Array, groups: Array) -> Array:
    """Combine ready-made z-scores. They are shrunk if even the quieter of many knockdowns spread too widely."""
    z = _contrast_means(values, groups)
    quieter = np.quantile(robust_sd(z, axis=1), 0.25) if len(z) >= MANY_KNOCKDOWNS else 1
    return np.asarray(z / max(quieter, 1))


def of_log_ratios(values: Array, groups: Array) -> Array:
    """Scale ready-made log ratios by their spread over the genes, and allow for heavy tails.

    Among many knockdowns, a gene that varies more than the typical one is scaled down first. A knockdown's own
    spread is partly response, so it is then averaged with that of the typical knockdown.
    """
    ratios = _contrast_means(values, groups)
    changed = np.where(ratios == 0, np.nan, ratios)  # some tables write 0 for whatever was not significant
    if many := len(ratios) >= MANY_KNOCKDOWNS:
        of_genes = robust_sd(changed, axis=0)
        of_genes = np.maximum(of_genes, median(of_genes[of_genes > 0]))
        ratios, changed = ratios / of_genes, changed / of_genes
    spread = robust_sd(changed, axis=1)
    if many:
        spread = np.sqrt(np.maximum(spread, median(spread)) * median(spread))
    return _t_as_z(ratios / np.where(spread > 0, spread, np.inf)[:, None], _LOG_RATIO_DF)


def logged_counts(counts: Array, totals: Array) -> tuple[Array, Array]:
    """Return log2(count + 1) at a common depth, and the variance that counting alone gives each gene's value.

    A well's depth is its median ratio to the typical well (Anders and Huber 2010), or with few genes its total.
    """
    logs = np.log(counts[:, (counts > 0).all(axis=0)])
    depth = np.exp(np.median(logs - logs.mean(axis=0), axis=1)) if logs.shape[1] >= _GENES_FOR_A_DEPTH else totals
    scaled = counts * (np.median(depth) / np.where(depth > 0, depth, np.nan))[:, None]
    mean = np.nanmean(scaled, axis=0)
    return np.log2(scaled + 1), mean / (mean + 1) ** 2 / np.log(2) ** 2
