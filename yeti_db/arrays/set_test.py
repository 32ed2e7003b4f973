"""Whether a set's genes change more than the other genes do, allowing for the correlation between genes.

Two statistics are compared with those of all genes: the set's mean z, which finds a shift in one direction, and its
mean |z|, which also finds a set that goes both ways. Each has two sources of chance, whose variances add:

- The choice of samples. Correlated genes move together, and the residuals show by how much. This is the idea of
  camera (Wu and Smyth 2012). It is never taken for less than that of independent genes. Sets borrow some strength
  from each other, as genes do in a moderated t, which gives small studies their power.
- The choice of genes. Where many genes truly differ, any set holds some of them.

Only the first is estimated from few samples, so the degrees of freedom are Satterthwaite's.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special, stats

from yeti_db.arrays import Array
from yeti_db.arrays.moderated import GeneTests, variance_prior
from yeti_db.parallel import serial_blas

_DIRECTIONS = 400
_ABSOLUTE_VARIANCE = 1 - 2 / np.pi
"""The variance of |z| for a standard normal z."""
_MOST_PRIOR_DF, _FEWEST_TO_BORROW = 4, 20
"""The most degrees of freedom that a set borrows from the others, and how many sets that takes."""


@dataclass
class SetTests:
    """Each set's P value and FDR. `shift` is the t of its mean z, which is positive if the set is up."""

    shift: Array
    pvalue: Array
    fdr: Array

    @property
    def score(self) -> Array:
        """The positive normal scores that have these two-sided P values."""
        return np.asarray(np.abs(special.ndtri(self.pvalue.clip(1e-300) / 2)))


def _null_scores(profiles: Array, df: int) -> Array:
    """Draw genes x directions z-scores without any true effect, by projecting the unit residuals at random."""
    basis = np.linalg.eigh(profiles.T @ profiles)[1][:, -df:]
    # Drawing among the samples first keeps the result from depending on the signs of the basis.
    directions = basis @ (basis.T @ np.random.default_rng(0).normal(size=(len(basis), _DIRECTIONS)))
    return np.asarray(profiles @ (directions * (np.sqrt(df) / np.linalg.norm(directions, axis=0))))


def _moderated(inflation: Array, df: float, independent: Array) -> tuple[Array, float]:
    """Shrink each set's variance inflation towards that of sets of its size, and return its degrees of freedom too."""
    inflation = inflation.clip(1)
    if len(inflation) < _FEWEST_TO_BORROW:
        return inflation, df
    prior, prior_df = variance_prior(inflation, df, np.log(independent))
    prior_df = min(prior_df, _MOST_PRIOR_DF)
    return (df * inflation + prior_df * prior) / (df + prior_df), df + prior_df


def _without_skew(standardized: Array, skewness: Array) -> Array:
    """Make a skewed statistic about symmetric, by the cube root of Wilson and Hilferty."""
    skewness = skewness.clip(1e-3)
    return np.asarray(6 / skewness * (np.cbrt(1 + skewness * standardized / 2) - 1) + skewness / 6)


def competitive_tests(genes: GeneTests, members: Array | sparse.csr_array) -> SetTests:
    """Test sets, given as sets x genes weights of membership. No set may be empty, or hold all genes."""
    shares = members / members.sum(axis=1)[:, None]
    z = genes.z
    independent = ((shares**2).sum(axis=1) - 1 / len(z)).clip(1e-12)

    def excess(values: Array) -> Array:
        return np.asarray(shares @ values - values.mean(axis=0))

    def chance(values: Array, between_samples: Array, null_variance: float) -> tuple[Array, Array]:
        inflation, df = _moderated(between_samples / (null_variance * independent), genes.residual_df, independent)
        between_samples = inflation * null_variance * independent
        variance = between_samples + max(values.var() - null_variance, 0) * independent
        return np.sqrt(variance), df * (variance / between_samples) ** 2

    with serial_blas():
        profiles = genes.residuals / np.linalg.norm(genes.residuals, axis=1, keepdims=True).clip(1e-9)
        sd, shift_df = chance(z, (excess(profiles) ** 2).sum(axis=1), 1)
        shift = excess(z) / sd
        size, drawn = np.abs(z), excess(np.abs(_null_scores(profiles, genes.residual_df)))
        drawn -= drawn.mean(axis=1, keepdims=True)
        sd, size_df = chance(size, drawn.var(axis=1), _ABSOLUTE_VARIANCE)
        # Either source of chance gives the mean |z| a long upper tail.
        third_moment = (drawn**3).mean(axis=1).clip(0) + ((size - size.mean()) ** 3).mean() * (shares**3).sum(axis=1)
        larger = _without_skew(excess(size) / sd, third_moment / sd**3)
    smaller = np.minimum(2 * special.stdtr(shift_df, -np.abs(shift)), special.stdtr(size_df, -larger))
    pvalue = smaller * (2 - smaller)  # the chance that the better of two tests is this good
    return SetTests(shift, pvalue, stats.false_discovery_control(pvalue))
