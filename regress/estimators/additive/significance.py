"""Tests that a smooth is zero."""

import math
from typing import NamedTuple

import numpy as np

from regress.estimators.additive.mixtures import mixture_p_value
from regress.linalg.arrays import EPSILON, Bools, Floats, Ints, solve_triangle, triangle_of
from regress.tails import chi_squared_p_value, f_p_value

_RESOLVED = 1e-10  # a smaller eigenvalue of a correlation matrix is rounding error
_WHOLE = 1e-6  # a rank so near a whole number is that


class SmoothTest(NamedTuple):
    """A statistic on the scale of chi-squared, its reference df, and its p-value."""

    statistic: float
    df: float
    p_value: float


class Posterior(NamedTuple):
    """A penalized fit, in the columns that are not aliased."""

    coefficients: Floats  # over the root of the dispersion
    root: Floats  # of their covariance
    triangle: Floats  # the root of X'WX
    penalty: Floats
    df: float  # of the dispersion

    def of_smooth(self, at: Ints, rank: float) -> SmoothTest:
        """Wald's test of the function's values, with a covariance of fractional rank (Wood 2013b).

        Of the standardized principal components, the first k - 1 count in full. With v the rank's
        fraction, the next two count by [[1, r], [r, v]], where r² = v (1 - v) / 2. The sign of r
        is arbitrary, so both are tried.
        """
        own = triangle_of(np.asfortranarray(self.triangle[:, at]))
        axes, sizes, _ = np.linalg.svd(own @ self.root[at], full_matrices=False)
        known = int((sizes > EPSILON**0.45 * sizes[0]).sum())
        scores = ((own @ self.coefficients[at]) @ axes)[:known] / sizes[:known]
        rank = min(max(rank, 1), known)
        whole = math.floor(rank + _WHOLE)
        statistic, part = float(scores[:whole] @ scores[:whole]), rank - whole
        if part < _WHOLE:
            return SmoothTest(statistic, whole, self._tail(statistic, whole))
        statistic += part * scores[whole] ** 2
        cross = math.sqrt(2 * part * (1 - part)) * scores[whole - 1] * scores[whole]
        larger = (1 + part + math.sqrt(1 - part**2)) / 2
        weights, counts = np.array([[larger, 1 + part - larger, 1], [1, 1, whole - 1]])
        tails = [
            mixture_p_value(statistic + each, weights, counts, self.df) for each in (cross, -cross)
        ]
        return SmoothTest(statistic, rank, sum(tails) / 2)

    def of_variance(self, at: Ints, random: Bools) -> SmoothTest:
        """The likelihood ratio of a term that is wholly penalized, and so may vanish (Wood 2013a).

        It is b'V^-1 b, with V the covariance of the term's coefficients b. Without the term, they
        vary with the response and with the other `random` effects.
        """
        root = triangle_of(np.asfortranarray(self.root[at].T))
        scores = solve_triangle(root, self.coefficients[at], transposed=True)
        rows = solve_triangle(root, self.root[at] @ self.root.T, transposed=True)
        others = random.copy()
        others[at] = False
        spread = np.hstack([rows @ self.triangle.T, (rows * np.sqrt(self.penalty))[:, others]])
        products, statistic = spread @ spread.T, float(scores @ scores)
        sizes = np.sqrt(np.maximum(products.diagonal(), 1e-300))
        rank = int((np.linalg.eigvalsh(products / sizes / sizes[:, None]) > _RESOLVED).sum())
        weights = np.asarray(np.linalg.eigvalsh(products), float)[::-1][:rank]
        if not len(weights := weights[weights > 0]):
            return SmoothTest(math.nan, 0, math.nan)
        p_value = mixture_p_value(statistic, weights, np.ones(len(weights)), self.df)
        return SmoothTest(statistic, rank, p_value)

    def _tail(self, statistic: float, df: int) -> float:
        if self.df == math.inf:
            return float(chi_squared_p_value(statistic, df))
        return float(f_p_value(statistic / df, df, self.df))
