"""How much each row matters, in closed form from its residual and its leverage."""

import math
from functools import cached_property

import numpy as np
import pandas as pd

from regress.diagnostics.auxiliary import need_projection
from regress.errors import DataError
from regress.estimators.fit import Fit
from regress.labels import index_of
from regress.linalg.arrays import Floats, Ints, quotient
from regress.tails import is_infinite, t_p_value

_MOST_OUTLIERS = 10


class Influence:
    """Leave-one-out measures for the rows of a fit. A row of leverage one has none."""

    def __init__(self, fit: Fit) -> None:
        fit.need("influence", "an influence measure")
        self.fit = fit
        self.rows = fit.sample.rows("an influence measure")
        self.leverage = fit.by_row("leverage")
        self.residuals = fit.by_row("deviance_residuals")
        self.pearson = fit.by_row("pearson_residuals")  # by least squares, the same

    def series(self, measure: str, name: str) -> pd.Series:
        """Put a measure on the data's index, without the rows of weight zero, as R does."""
        return self.rows.labelled(getattr(self, measure).copy(), name, weighted_only=True)

    @cached_property
    def slack(self) -> Floats:
        """One less the leverage, or NaN where that is zero."""
        return np.where(self.leverage < 1, 1 - self.leverage, np.nan)

    @cached_property
    def standardized(self) -> Floats:
        """Residuals over their standard errors."""
        return quotient(self.residuals, np.sqrt(self.fit.dispersion * self.slack))

    @cached_property
    def standardized_pearson(self) -> Floats:
        """Pearson residuals over their standard errors."""
        if self.pearson is self.residuals:
            return self.standardized
        return quotient(self.pearson, np.sqrt(self.fit.dispersion * self.slack))

    @cached_property
    def sigma(self) -> Floats:
        """The root of the mean deviance that is left without each row."""
        left = self.fit.deviance - self.residuals**2 / self.slack
        return np.sqrt(np.maximum(left, 0) / (self.fit.df_residual - 1 or math.nan))

    @cached_property
    def deleted(self) -> Floats:
        """Residuals over standard errors that are estimated without the row."""
        return quotient(self.residuals, self.sigma * np.sqrt(self.slack))

    @cached_property
    def studentized(self) -> Floats:
        """The signed root of the deviance that each row adds, in units of the dispersion."""
        if self.pearson is self.residuals:
            return self.deleted
        added = np.sqrt(self.residuals**2 + self.pearson**2 * self.leverage / self.slack)
        known = self.fit.has_known_scale
        return quotient(np.copysign(added, self.residuals), 1.0 if known else self.sigma)

    @property
    def cooks_distance(self) -> Floats:
        """The scaled change in all fitted values when a row is left out."""
        used = self.fit.nobs - self.fit.df_residual  # the total rank, or less under a penalty
        return quotient(self.standardized_pearson**2 * self.leverage, self.slack * used)

    @property
    def dffits(self) -> Floats:
        """The scaled change in a row's own fitted value when it is left out."""
        return self.deleted * np.sqrt(self.leverage / self.slack)

    @property
    def covratio(self) -> Floats:
        """The determinant of the covariance without a row, over that with it."""
        need_projection(self.fit, "covratio()")
        ratio = quotient(self.sigma**2 * self.fit.df_residual, self.fit.deviance)
        return ratio**self.fit.total_rank / self.slack

    def dfbetas(self) -> pd.DataFrame:
        """Return the scaled change in each coefficient when a row is left out."""
        need_projection(self.fit, "dfbetas()")
        solution, basis = self.fit.solution, self.fit.predictor.basis
        directions = solution.root.T / solution.unscaled_errors
        sizes = np.where(self.leverage < 1, self.deleted / np.sqrt(self.slack), 0)
        rows = self.fit.working.rows("an influence measure")
        changes = np.empty((solution.rank, self.rows.n))
        for at, block in basis._replace(matrix=basis.matrix @ directions).blocks(rows):
            np.multiply(block, sizes[at], out=changes[:, at])
        if self.fit.unidentified is not None:
            changes[self.fit.unidentified[solution.kept]] = np.nan
        names = [self.fit.layout.names[i] for i in solution.kept]
        return self.rows.labelled(changes.T, names, weighted_only=True)

    def outliers(self, alpha: float) -> pd.DataFrame:
        """Return car's Bonferroni test: the rows significant at `alpha`, or else the worst."""
        sizes = np.abs(self.studentized)
        tested = int(np.count_nonzero(sizes >= 0)) - (self.rows.n - self.fit.nobs)
        if tested < 1:
            raise DataError("studentized residuals need at least two residual degrees of freedom.")
        at = largest(sizes, _MOST_OUTLIERS)
        p_values = t_p_value(
            sizes[at], math.inf if is_infinite(self.fit.df_tests) else self.fit.df_residual - 1
        )
        values = np.array([self.studentized[at], p_values, np.minimum(tested * p_values, 1)]).T
        shown = max(1, np.count_nonzero(values[:, 2] < alpha))
        columns = index_of(["rstudent", "unadjusted p-value", "Bonferroni p"])
        return pd.DataFrame(values[:shown], self.rows.labels_at(at[:shown]), columns)


def largest(values: Floats, count: int) -> Ints:
    """Return the positions of the greatest values, greatest first, passing over NaN."""
    at = np.argpartition(-values, min(count, len(values)) - 1)[:count]
    at = at[np.lexsort((at, -values[at]))]
    return at[~np.isnan(values[at])]
