"""Tests that a smooth is zero."""

import math
from typing import NamedTuple

import numpy as np

from regress.estimators.additive.mixtures import mixture_p_value
from regress.estimators.additive.ridge import penalized_factor
from regress.linalg.arrays import EPSILON, Bools, Floats, Ints, triangle_of
from regress.tails import chi_squared_p_value, f_p_value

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
        """Wald's test of the function's values, with a covariance of fractional rank (Wood 2013a).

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
        mixture = np.array([[larger, 1 + part - larger, 1], [1, 1, whole - 1]])
        tails = [mixture_p_value(statistic + each, *mixture, self.df) for each in (cross, -cross)]
        return SmoothTest(statistic, rank, sum(tails) / 2)

    def of_variance(self, at: Ints, random: Bools) -> SmoothTest:
        """The likelihood ratio of a term that is wholly penalized, and so may vanish (Wood 2013b).

        It is |R b|², with R the term's factor once the other terms are projected out. Without the
        term, b varies with the response and with the other `random` effects.
        """
        others = np.delete(np.arange(len(self.penalty)), at)
        factor = triangle_of(np.asfortranarray(self.triangle[:, np.append(others, at)]))
        penalty = np.append(self.penalty[others], np.zeros(len(at)))
        own = penalized_factor(factor, penalty)[len(others) :, len(others) :]
        statistic = float(np.sum((own @ self.coefficients[at]) ** 2))
        rows, random = (
            own @ self.root[at] @ self.root.T,
            random & np.isin(np.arange(len(random)), others),
        )
        spread = np.hstack([rows @ self.triangle.T, (rows * np.sqrt(self.penalty))[:, random]])
        weights = np.linalg.eigvalsh(spread @ spread.T)
        if not len(weights := weights[weights > EPSILON**0.8 * weights[-1]]):
            return SmoothTest(math.nan, 0, math.nan)
        p_value = mixture_p_value(statistic, weights, np.ones(len(weights)), self.df)
        return SmoothTest(statistic, len(weights), p_value)

    def _tail(self, statistic: float, df: int) -> float:
        if self.df == math.inf:
            return float(chi_squared_p_value(statistic, df))
        return float(f_p_value(statistic / df, df, self.df))
