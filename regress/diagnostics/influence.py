"""How much each row matters, in closed form from its residual and its leverage."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from regress.errors import DataError
from regress.fit import Equation, Fit
from regress.inference.tails import quotient, t_p_value
from regress.labels import index_of
from regress.linalg.arrays import Floats, Ints

_MOST_OUTLIERS = 10


class Influence:
    """Leave-one-out measures for the rows of a fit. A row of leverage one has none."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        self.rows = fit.sample.rows("an influence measure")
        self.leverage = fit.by_row(Equation.leverage)
        self.residuals = fit.by_row(Equation.weighted_residuals)

    def labelled(self, values: Floats, names: Any) -> Any:
        """Put a measure on the data's index, without the rows of weight zero, as R does."""
        return self.rows.labelled(values.copy(), names, weighted_only=True)

    @cached_property
    def slack(self) -> Floats:
        """One less the leverage, or NaN where that is zero."""
        return np.where(self.leverage < 1, 1 - self.leverage, np.nan)

    @cached_property
    def standardized(self) -> Floats:
        """Residuals over their standard errors."""
        return quotient(self.residuals, np.sqrt(self.fit.variance * self.slack))

    @cached_property
    def variance_ratio(self) -> Floats:
        """The error variance estimated without each row, over that estimated with it."""
        df = self.fit.df_residual
        return np.maximum(df - self.standardized**2, 0) / (df - 1 or math.nan)

    @cached_property
    def studentized(self) -> Floats:
        """Residuals over standard errors that are estimated without the row."""
        return quotient(self.standardized, np.sqrt(self.variance_ratio))

    @property
    def cooks_distance(self) -> Floats:
        """The scaled change in all fitted values when a row is left out."""
        return quotient(self.standardized**2 * self.leverage, self.slack * self.fit.solution.rank)

    @property
    def dffits(self) -> Floats:
        """The scaled change in a row's own fitted value when it is left out."""
        return self.studentized * np.sqrt(self.leverage / self.slack)

    @property
    def covratio(self) -> Floats:
        """The determinant of the covariance without a row, over that with it."""
        return self.variance_ratio**self.fit.solution.rank / self.slack

    def dfbetas(self) -> pd.DataFrame:
        """Return the scaled change in each coefficient when a row is left out."""
        solution, basis = self.fit.solution, self.fit.equation.basis
        directions = solution.root.T / solution.unscaled_errors
        sizes = np.where(self.leverage < 1, self.studentized / np.sqrt(self.slack), 0)
        changes = np.empty((solution.rank, self.rows.n))
        for at, block in basis._replace(matrix=basis.matrix @ directions).blocks(self.rows):
            np.multiply(block, sizes[at], out=changes[:, at])
        names = [self.fit.layout.names[i] for i in solution.kept]
        return self.rows.labelled(changes.T, names, weighted_only=True)

    def outliers(self, alpha: float) -> pd.DataFrame:
        """Return car's Bonferroni test: the rows significant at `alpha`, or else the worst."""
        sizes = np.abs(self.studentized)
        tested = int(np.count_nonzero(sizes >= 0)) - (self.rows.n - self.fit.nobs)
        if tested < 1:
            raise DataError("studentized residuals need at least two residual degrees of freedom.")
        at = largest(sizes, _MOST_OUTLIERS)
        p_values = t_p_value(sizes[at], self.fit.df_residual - 1)
        values = np.array([self.studentized[at], p_values, np.minimum(tested * p_values, 1)]).T
        shown = max(1, np.count_nonzero(values[:, 2] < alpha))
        columns = index_of(["rstudent", "unadjusted p-value", "Bonferroni p"])
        return pd.DataFrame(values[:shown], self.rows.labels_at(at[:shown]), columns)


def largest(values: Floats, count: int) -> Ints:
    """Return the positions of the greatest values, greatest first, passing over NaN."""
    at = np.argpartition(-values, min(count, len(values)) - 1)[:count]
    at = at[np.lexsort((at, -values[at]))]
    return at[~np.isnan(values[at])]
