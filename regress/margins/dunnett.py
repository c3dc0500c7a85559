"""The largest of some correlated t statistics, in size: Dunnett's (1955) test for any covariance.

Take normal Z with correlations R. Given that Z_i = z > 0, each other is Z_j = W_j + R_ij z, where W
does not depend on z. So Z_i is the largest in size once z passes

    b_i = max over j of max(W_j / (1 - R_ij), -W_j / (1 + R_ij)),

and P(max |Z| > c) = 2 sum over i of E Phi(-max(c, b_i)). One fixed set of quasi-random points gives
the b, and serves every c. Only the ratio to the tail of a single Z is taken from them. That lies
between 1 and the number of tests, so a small p-value is as accurate as a large one.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from regress.linalg.arrays import Floats
from regress.margins.tukey import scale_nodes
from regress.tails import find_root, t_multiplier, t_p_value

_POINTS = 2**14
_STEP = 0.01
_SIZES = np.arange(0, 12, _STEP)
_TAILS = special.ndtr(-_SIZES)


class LargestT(NamedTuple):
    """The distribution of the largest size of some t statistics that share their denominator."""

    ratios: Floats  # of the largest normal's tail to that of one, at each of the sizes

    @classmethod
    def of(cls, correlations: Floats) -> "LargestT":
        """Return the distribution for any correlations, which may be singular."""
        repeated = np.triu(np.abs(correlations) > 1 - 1e-9, 1).any(axis=0)
        masses = _thresholds(correlations[np.ix_(~repeated, ~repeated)])
        beyond = np.append(np.cumsum((masses * _TAILS)[:0:-1])[::-1], 0)
        ratios = np.cumsum(masses) + beyond / _TAILS
        # The whole chance is known to be one, which corrects the large p-values.
        return cls(ratios / (1 + (1 - 1 / ratios[0]) * 2 * _TAILS * ratios))

    def p_values(self, statistics: Floats, df: float) -> Floats:
        """Return the chance that the largest exceeds each statistic in size."""
        scales, chances = scale_nodes(df)
        sizes = np.minimum(np.abs(statistics), 1e100)[:, None] * scales
        logs = special.log_ndtr(-sizes)
        shares = chances * np.exp(logs - logs.max(axis=1, keepdims=True))
        ratios = (shares * np.interp(sizes, _SIZES, self.ratios)).sum(axis=1) / shares.sum(axis=1)
        return np.minimum(np.maximum(ratios, 1) * t_p_value(statistics, df), 1)

    def quantile(self, level: float, df: float) -> float:
        """Return the size that the largest exceeds with chance 1 - `level`."""
        # One test alone gives a lower bound, and Bonferroni's rule an upper one.
        low, high = (t_multiplier(1 - (1 - level) / n, df) for n in (1, self.ratios.max()))

        def excess(size: float) -> float:
            return math.log(self.p_values(np.array([size]), df)[0] / (1 - level))

        return find_root(excess, 0.99 * low, 1.01 * high, 1e-9)


def _thresholds(correlations: Floats) -> Floats:
    """Return the distributions of the b_i, added up, as a mass at each of the sizes."""
    count, masses = len(correlations), np.zeros(len(_SIZES))
    for i in range(count):
        others = np.arange(count) != i
        own = correlations[others, i, None]
        values, vectors = np.linalg.eigh(correlations[np.ix_(others, others)] - own * own.T)
        # The symmetric root does not depend on the choice of vectors where eigenvalues are equal.
        moves = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T @ _normal_points(count - 1)
        bounds = np.maximum(moves / (1 - own), moves / (-1 - own)).max(axis=0, initial=0)
        places = np.minimum(bounds / _STEP, len(_SIZES) - 1.001)
        below = places.astype(np.intp)
        above = np.bincount(below, places - below, len(_SIZES))  # each is shared by two sizes
        masses += np.bincount(below, minlength=len(_SIZES)) - above + np.roll(above, 1)
    return masses / _POINTS


@lru_cache(maxsize=4)
def _normal_points(dimensions: int) -> Floats:
    """Return Richtmyer's points, the multiples of the roots of primes, folded and made normal."""
    primes = [n for n in range(2, 8 * dimensions + 2) if all(n % d for d in range(2, n))]
    steps = np.append(1 / (2 * _POINTS), np.sqrt(primes))[:dimensions]
    return special.ndtri(np.abs(2 * (np.outer(steps, np.arange(_POINTS) + 0.5) % 1) - 1))
