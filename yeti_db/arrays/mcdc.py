"""Model-based clustering with data correction, reconstructed from its description in Liang et al. 2019.

The two genes of a bead colour may be swapped in a well. With T the swap and pi the chance of none,
f(y) = sum_k tau_k [pi N(y; mu_k, S_k) + (1 - pi) N(Ty; mu_k, S_k)], fitted by exact EM.
"""

from dataclasses import dataclass

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled, vectorized
from yeti_db.arrays.knockdown import wells_by

MOST_CLUSTERS, FEWEST_WELLS = 9, 8
_FLOOR = 1e-4
"""The least variance of a cluster, as a share of the data's. Wells with both genes equal lie on a line."""


@dataclass
class Mixture:
    """A fitted mixture of Gaussians with swaps.

    `clusters` has a row for each: tau, both means, both variances and the covariance.
    """

    clusters: Array
    pi: float
    loglik: float
    bic: float
    swapped: Array
    """For each well, the probability that it is swapped."""

    @property
    def estimate(self) -> Array:
        """The pair's expression: the mean of the largest cluster."""
        return np.asarray(self.clusters[self.clusters[:, 0].argmax(), 1:3])


@vectorized
def _exponentials(row: Array, top: Array, total: Array) -> None:
    """Replace a row by exp(row - top), and add it to total.

    This uses a series, because libm's exp does not vectorize.
    """
    for i in range(len(row)):
        x = max(row[i] - top[i], -200.0)
        k = np.int32(x * 1.4426950408889634 + 1023.5)
        t = x - (k - 1023) * 0.6931471805599453
        series = 1 / 720 + t * (1 / 5040 + t * (1 / 40320 + t * (1 / 362880 + t * (1 / 3628800))))
        series = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * series)))))
        row[i] = series * np.int64(np.int64(k) << 52).view(np.float64) * (x > -200)
        total[i] += row[i]


@vectorized
def _expect(y: Array, clusters: Array, pi: float, density: Array, scale: Array) -> float:
    """Run the expectation step, and return the log-likelihood.

    `density[2k + swapped] * scale` become the responsibilities.
    """
    top = np.empty(y.shape[1])
    top[:] = -1e300
    for j in range(len(density)):
        tau, mean_u, mean_v, uu, vv, uv = clusters[j // 2]
        det = uu * vv - uv * uv
        constant = np.log(max(tau * (1 - pi if j % 2 else pi), 1e-300)) - np.log(2 * np.pi) - np.log(det) / 2
        a, b, c = -vv / det / 2, uv / det, -uu / det / 2
        u, v, row = y[j % 2], y[1 - j % 2], density[j]
        for i in range(len(row)):
            du, dv = u[i] - mean_u, v[i] - mean_v
            row[i] = constant + du * (a * du + b * dv) + c * dv * dv
            top[i] = row[i] if row[i] > top[i] else top[i]
    scale[:] = 0
    for j in range(len(density)):
        _exponentials(density[j], top, scale)
    loglik = 0.0
    for start in range(0, len(top), 128):  # each total is from 1 to 18, so 128 of them multiply safely
        product = 1.0
        for total in scale[start : start + 128]:
            product *= total
        loglik += np.log(product)
    for i in range(len(top)):
        loglik += top[i]
        scale[i] = 1 / scale[i]
    return loglik


@vectorized
def _maximize(y: Array, density: Array, scale: Array, clusters: Array, floor: float) -> float:
    """Update `clusters` and return pi, or -1 if a cluster has under 3 wells."""
    swapped = 0.0  # and not its complement, so that a pi of 1 stays exactly 1
    for k in range(len(clusters)):
        n = su = sv = uu = vv = uv = 0.0
        mean_u, mean_v = clusters[k, 1], clusters[k, 2]
        for side in range(2):
            u, v, row = y[side], y[1 - side], density[2 * k + side]
            for i in range(len(row)):
                w, du, dv = row[i] * scale[i], u[i] - mean_u, v[i] - mean_v
                swapped += w * side
                n, su, sv = n + w, su + w * du, sv + w * dv
                uu, vv, uv = uu + w * du * du, vv + w * dv * dv, uv + w * du * dv
        if n < 3:
            return -1
        su, sv = su / n, sv / n
        uu, vv, uv = uu / n - su * su, vv / n - sv * sv, uv / n - su * sv
        lift = max(floor - (uu + vv) / 2 + np.sqrt((uu - vv) ** 2 / 4 + uv * uv), 0)
        for column, value in enumerate((n / y.shape[1], mean_u + su, mean_v + sv, uu + lift, vv + lift, uv)):
            clusters[k, column] = value  # to assign a whole row would take Numba two more seconds to compile
    return max(1 - swapped / y.shape[1], 0)


@compiled
def _iterate(
    y: Array, clusters: Array, pi: float, steps: int, gain: float, floor: float, density: Array, scale: Array
) -> tuple[float, float]:
    loglik = _expect(y, clusters, pi, density, scale)
    for _ in range(steps):
        pi = _maximize(y, density, scale, clusters, floor)
        if pi < 0:
            return 1, -np.inf
        earlier, loglik = loglik, _expect(y, clusters, pi, density, scale)
        if loglik - earlier <= gain:
            break
    return pi, loglik


_MIRROR = [0, 2, 1, 4, 3, 5]


def fit_from(y: Array, clusters: Array, pi: float, steps: int = 1000, gain: float = 1e-9) -> Mixture:
    """Run EM on wells x 2 values from a start, until a step gains no more than `gain`.

    Of two mirror images, pi >= 0.5.
    """
    clusters, floor = np.array(clusters, dtype=float), _FLOOR * y.var(axis=0).mean()
    density, scale = np.empty((2 * len(clusters), len(y))), np.empty(len(y))
    pi, loglik = _iterate(np.ascontiguousarray(y.T), clusters, float(pi), steps, gain, floor, density, scale)
    bic, swapped = 2 * loglik - 6 * len(clusters) * np.log(len(y)), (density[1::2] * scale).sum(axis=0)
    if pi < 0.5:
        return Mixture(clusters[:, _MIRROR], 1 - pi, loglik, bic, 1 - swapped)
    return Mixture(clusters, pi, loglik, bic, swapped)


def _nearest_centres(points: Array, count: int) -> list[Array]:
    """Return the points around each centre of a seeded k-means++ choice."""
    random = np.random.default_rng(count)
    distances = [np.square(points - np.median(points, axis=0)).sum(axis=1)]
    for _ in range(count - 1):
        far = np.min(distances, axis=0) + 1e-300
        distances.append(np.square(points - random.choice(points, p=far / far.sum())).sum(axis=1))
    return wells_by(np.argmin(distances, axis=0))


def _start(y: Array, groups: list[Array]) -> Array:
    """Start a cluster for each group of wells, mirrored to the side where most of them lie."""
    rows = []
    for wells in groups:
        part = y[wells]
        above = part[:, 0] > part[:, 1]
        part = np.where((above == (above.mean() >= 0.5))[:, None], part, part[:, ::-1])
        (u, v), ridge = (part - part.mean(axis=0)).T, 10 * _FLOOR * y.var(axis=0).mean()
        rows.append(
            [len(u) / len(y), *part.mean(axis=0), u @ u / len(u) + ridge, v @ v / len(v) + ridge, u @ v / len(u)]
        )
    return np.array(rows)


def _split_widest(clusters: Array) -> Array:
    k = np.argmax(clusters[:, 0] * (clusters[:, 3] + clusters[:, 4]))
    tau, u, v, uu, vv, uv = clusters[k]
    values, vectors = np.linalg.eigh([[uu, uv], [uv, vv]])
    du, dv = 0.8 * np.sqrt(values[1]) * vectors[:, 1]
    halves = [[tau / 2, u + s * du, v + s * dv, uu - du * du, vv - dv * dv, uv - du * dv] for s in (1, -1)]
    return np.vstack([np.delete(clusters, k, axis=0), halves])


def mcdc(y: Array) -> Mixture:
    """Fit the best of 1 to 9 clusters by BIC for the wells x 2 values of a bead pair, which must vary.

    Each count has three seeded starts: slices along the main axis, the last fit with a cluster split, and k-means++.
    """
    folded = np.sort(y, axis=1)
    order = np.argsort(folded @ np.linalg.eigh(np.cov(folded.T))[1][:, 1], kind="stable")
    gain, fits = 2e-5 * len(y), list[Mixture]()
    for count in range(1, min(MOST_CLUSTERS, len(y) // 6) + 1):
        starts = [_start(y, np.array_split(order, count))]
        if fits:
            starts += [_split_widest(fits[-1].clusters), _start(y, _nearest_centres(folded, count))]
        tried = max((fit_from(y, start, 0.9, 25, gain) for start in starts), key=lambda fit: fit.loglik)
        if tried.loglik > -np.inf:
            fits.append(fit_from(y, tried.clusters, min(tried.pi, 0.999), 200, gain))
    best = max(fits, key=lambda fit: fit.bic)
    while len(best.clusters) > 1:  # a cluster may only stand in for another's swapped wells
        fewer = (np.delete(best.clusters, k, axis=0) for k in range(len(best.clusters)))
        tried = max((fit_from(y, start, 0.9, 50, gain) for start in fewer), key=lambda fit: fit.bic)
        if tried.bic < best.bic:
            break
        best = tried
    return max(best, fit_from(y, best.clusters, best.pi, 500, gain / 1000), key=lambda fit: fit.bic)
