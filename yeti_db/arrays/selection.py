"""YETI's choice of source networks: a lasso path, the covariance test (Lockhart et al. 2014) and a rule."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from yeti_db.arrays import Array
from yeti_db.arrays.lasso import COLLINEAR, Step, follow
from yeti_db.errors import InputError
from yeti_db.parallel import ordered_map, serial_blas, spans

STEPS, ALPHA, FEWEST, FALLBACK_STEPS = 100, 0.01, 20, (20, 80)


@dataclass
class Selection:
    """The path, one entry or row per step, and the `step` (from 1) that the rule chose."""

    columns: Array
    entered: Array
    penalties: Array
    path: Array
    """Steps x columns: coefficients at the end of each step, in the units of X."""
    explained: Array
    statistics: Array
    pvalues: Array
    """NaN where a column left."""
    sigma: float
    rank: int
    scales: Array
    """Each column's SD over that of y."""
    step: int
    branch: str
    """`significant`, `fallback` or `short path`."""

    @property
    def coefficients(self) -> Array:
        return np.asarray(self.path[self.step - 1])

    @property
    def selected(self) -> Array:
        """Column numbers from 0, ascending."""
        return np.flatnonzero(self.coefficients)

    @property
    def r_squared(self) -> float:
        return float(self.explained[self.step - 1])


@np.errstate(invalid="ignore")
def _block_sums(block: tuple[Array, Array]) -> tuple[int, Array, Array]:
    x, y = block
    z, origin = np.ones((len(x), x.shape[1] + 2)), np.append(x[0], y[0]).astype(float)
    np.subtract(x, origin[:-1], out=z[:, :-2])  # so a constant column is exactly zero
    z[:, -2] = y - origin[-1]
    products = z.T @ z
    total = products[-1, :-1]
    return len(z), origin + total / len(z), products[:-1, :-1] - np.outer(total, total / len(z))


@np.errstate(invalid="ignore")
def centred_products(blocks: Iterable[tuple[Array, Array]]) -> tuple[int, Array]:
    """Return the row count and centred sums of products of [X y], from non-empty blocks of rows."""
    n, mean, products = 0, np.zeros(1), np.zeros((1, 1))
    for count, block_mean, block_products in ordered_map(_block_sums, blocks):
        shift = block_mean - mean
        products = products + block_products + np.outer(shift, shift) * (n * count / (n + count))
        n += count
        mean = mean + shift * (count / n)
    return n, products


def _covariance_statistic(gram: Array, c: Array, earlier: Step | None, step: Step) -> float:
    """Compute the covariance test's statistic: c'b at the step's end, less the same for the lasso on only the columns
    active before it.
    """
    if earlier is None or not earlier.beta.any():
        return float(c @ step.beta)
    kept = np.flatnonzero(earlier.beta)
    reduced = (earlier.beta + (step.start - step.end) * earlier.rate)[kept]
    if len(kept) != np.count_nonzero(earlier.rate) or (reduced * earlier.beta[kept] <= 0).any():  # its path bends
        last = deque(follow(gram[np.ix_(kept, kept)], c[kept], earlier.beta[kept], step.start, step.end), maxlen=1)
        reduced = last[0].beta if last else earlier.beta[kept]
    return float(c @ step.beta - c[kept] @ reduced)


def _choose(statistics: Array, pvalues: Array, sizes: Array) -> tuple[int, str]:
    significant = np.flatnonzero(pvalues < ALPHA)
    if len(significant) and sizes[significant[-1]] >= FEWEST:
        return int(significant[-1]) + 1, "significant"
    first, last = FALLBACK_STEPS
    window = statistics[first - 1 : last]
    if not np.isnan(window).all():
        return first + int(np.nanargmax(window)), "fallback"
    return int(significant[-1] if len(significant) else np.nanargmax(statistics)) + 1, "short path"


def select_from_products(n: int, products: Array) -> Selection:
    """Do what `select_sources` does, from the result of `centred_products`."""
    lengths, q = np.sqrt(np.diag(products)[:-1].clip(0)), products[-1, -1]
    used = np.flatnonzero(lengths > 0)
    if not (len(used) and q > 0):
        raise InputError("Nothing can be selected: the response, or every source network, is constant.")
    gram = products[np.ix_(used, used)] / np.outer(lengths[used], lengths[used])
    distinct = ~np.triu(np.abs(gram) > 1 - COLLINEAR / 2, 1).any(axis=0)
    used, gram = used[distinct], gram[np.ix_(distinct, distinct)]
    c = products[used, -1] / lengths[used]

    with serial_blas():
        values, vectors = np.linalg.eigh(gram)
        real = values > COLLINEAR
        rank = int(real.sum())
        if n <= rank + 1:
            raise InputError(f"{n} gene pairs are too few to choose among {len(lengths)} source networks.")
        variance = max(q - np.sum((c @ vectors[:, real]) ** 2 / values[real]), q * 1e-16) / (n - rank)
        steps = list(islice(follow(gram, c, np.zeros(len(c)), np.inf), STEPS))
        if not steps:
            raise InputError("Nothing can be selected: no source network correlates with the response.")
        betas = np.array([step.beta for step in steps])
        gains = [
            _covariance_statistic(gram, c, earlier, step) if step.entered else np.nan
            for earlier, step in zip([None, *steps], steps, strict=False)
        ]
        explained = np.sum((2 * c - betas @ gram) * betas, axis=1) / q

    statistics = np.array(gains) / variance
    pvalues = np.exp(-(n - rank) / 2 * np.log1p(2 * statistics.clip(0) / (n - rank)))  # F(2, n - rank)
    path = np.zeros((len(steps), len(lengths)))
    path[:, used] = betas / lengths[used]
    chosen, branch = _choose(statistics, pvalues, np.count_nonzero(path, axis=1))
    return Selection(
        columns=used[[step.column for step in steps]],
        entered=np.array([step.entered for step in steps]),
        penalties=np.array([step.start for step in steps]),
        path=path,
        explained=explained,
        statistics=statistics,
        pvalues=pvalues,
        sigma=float(np.sqrt(variance)),
        rank=rank,
        scales=lengths / np.sqrt(q),
        step=chosen,
        branch=branch,
    )


def select_sources(X: ArrayLike, y: ArrayLike) -> Selection:
    """Choose columns of X (pairs x source networks) that predict y, by the rule of Lee et al. 2018.

    Of 100 lasso steps take the last with P < 0.01. If it holds under 20 columns, take the most significant
    of steps 20 to 80. The paper is silent on paths that end before step 20: there the last significant
    step stands, or else the most significant one. Constant and duplicate columns are never chosen.
    """
    x, response = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    if x.ndim != 2 or response.shape != x.shape[:1] or not x.size:
        raise InputError("X must be pairs x source networks, with one value of y for each row.")
    n, products = centred_products((x[rows], response[rows]) for rows in spans(len(x), 1024))
    if not np.isfinite(products).all():
        raise InputError("X and y must be finite: clip probabilities before taking logits.")
    return select_from_products(n, products)
