"""Profiles whose dot product is Pearson's r, and the bin edges of standardized Fisher z."""

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled, vectorized
from yeti_db.arrays.lanes import LANES, ROWS_AT_ONCE, multiply_panel
from yeti_db.cluster import distributed_map
from yeti_db.parallel import spans

Z_EDGES = np.array([-1.5, -0.5, 0.5, 1.5, 2.5, 3.5])
MAX_R = 0.9999
"""|r| is clamped here, so that identical genes have a finite Fisher z."""
_GRID, _JOBS, _BATCH = 2.0**24, 32, 32 * ROWS_AT_ONCE


def on_grid(profiles: Array) -> Array:
    """Round rows of length up to 1 to multiples of 2^-24 (float32).

    On that grid every partial sum of a dot product is exact in float64. So SQL and the kernels get
    the very same r, in any order and on any machine, wherever a bin depends on it.
    """
    return np.asarray(np.rint(profiles * _GRID) / _GRID, dtype=np.float32)


def unit_profiles(values: Array) -> Array:
    """Centre each row and scale it to length 1."""
    centred = values - values.mean(axis=1, keepdims=True)
    centred /= np.abs(centred).max(axis=1, keepdims=True)
    return on_grid(centred / np.linalg.norm(centred, axis=1, keepdims=True))


@vectorized
def dot_product(x: Array, y: Array) -> float:
    total = 0.0
    for sample in range(len(x)):
        total += np.float64(x[sample]) * np.float64(y[sample])
    return total


@vectorized
def dot_products(profiles: Array, i: Array, j: Array) -> Array:
    out = np.empty(len(i))
    for k in range(len(i)):
        out[k] = dot_product(profiles[i[k]], profiles[j[k]])
    return out


@compiled
def fill_panel(profiles: Array, rows: Array, factor: float, panel: Array) -> None:
    """Turn up to `LANES` rows of `profiles`, times `factor`, into the columns of `panel`. The row -1 gives zeros."""
    for lane in range(LANES):
        row = rows[lane] if lane < len(rows) else -1
        for sample in range(len(panel)):
            panel[sample, lane] = profiles[row, sample] * np.float32(factor) if row >= 0 else np.float32(0)


@vectorized
def _fisher_sums(r: Array) -> tuple[float, float]:
    """Return the sums of f = atanh(r) and f^2, with a series for the logarithm because libm's does not vectorize."""
    one, top = np.float32(1), np.float32(MAX_R)
    total = squares = np.float32(0)
    for k in range(r.size):
        x = min(max(r[k], -top), top)
        above, below = np.float32(one + x), np.float32(one - x).view(np.int32)
        # above / below = m 2^exponent, with m near 1
        exponent = np.int32(np.int32(above.view(np.int32) - below + 0x400000) >> 23)
        scaled = np.int32(below + (exponent << 23)).view(np.float32)
        s = (above - scaled) / (above + scaled)
        q = s * s
        series = np.float32(1 / 3) + q * (np.float32(1 / 5) + q * (np.float32(1 / 7) + q * np.float32(1 / 9)))
        f = np.float32(exponent) * np.float32(0.34657359027997264) + s + s * q * series
        total += f
        squares += f * f
    return float(total), float(squares)


@vectorized
def _strip_sums(profiles: Array, columns: Array, rows: Array) -> tuple[float, float]:
    """Return the Fisher sums of a run of `LANES` genes with all earlier genes and with each other.

    `rows` counts from 0, and is padded to a whole number of batches with any gene.
    """
    panel, r = np.empty((profiles.shape[1], LANES), np.float32), np.empty((_BATCH, LANES), np.float32)
    fill_panel(profiles, columns, 1.0, panel)
    total = squares = 0.0
    for first in range(0, columns[-1], _BATCH):
        batch = rows[first : first + _BATCH]
        for k in range(0, _BATCH, ROWS_AT_ONCE):
            multiply_panel(profiles, batch, k, panel, r)
        for k in range(max(columns[0] - first, 0), _BATCH):
            for lane in range(min(first + k - columns[0] + 1, LANES)):
                r[k, lane] = 0
        batch_total, batch_squares = _fisher_sums(r.reshape(-1))
        total += batch_total
        squares += batch_squares
    return total, squares


def standardize(total: float, squares: float, n: float) -> tuple[float, float]:
    """Return the mean and SD of n scores from their sums, with Sleipnir's SD: sqrt(squares / (n - 1) - mean^2)."""
    mean = total / n
    return mean, float(np.sqrt(max(squares / max(n - 1, 1) - mean**2, 0)))


def _strips_sums(profiles: Array, strips: list[slice]) -> Array:
    rows = np.arange(len(profiles) + _BATCH).clip(max=len(profiles) - 1)
    return np.array([_strip_sums(profiles, rows[strip], rows) for strip in strips])


def fisher_moments(profiles: Array) -> tuple[float, float]:
    """Return the mean and SD of Fisher z over all pairs of rows, strip by strip."""
    genes, profiles = len(profiles), np.ascontiguousarray(profiles, np.float32)
    strips = spans(genes, LANES)
    jobs = [strips[first::_JOBS] for first in range(min(_JOBS, len(strips)))]
    total, squares = np.concatenate(list(distributed_map(_strips_sums, profiles, jobs))).sum(axis=0)
    return standardize(float(total), float(squares), genes * (genes - 1) / 2)


def edges_in_r(mean: float, sd: float) -> Array:
    """Convert the published bin edges from z to r, so that binning needs no arctanh. ±2 is out of reach."""
    fisher = mean + sd * Z_EDGES
    return np.asarray(np.where(np.abs(fisher) > np.arctanh(MAX_R), 2 * np.sign(fisher), np.tanh(fisher)))
