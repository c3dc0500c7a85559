"""The results of ``bootstrap`` and ``cross_validate``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regress.api.results.result import Result
from regress.estimators.fit import Fit
from regress.inference.coefficients import by_coefficient, interval_labels
from regress.labels import table_of
from regress.options import probability
from regress.report.sections import Section, Sheet
from regress.report.sheets import plain_sheet
from regress.selection.validation import HeldOut


class Bootstrap(Result):
    """What some resamples of the rows say of the coefficients.

    Attributes
    ----------
    replicates : DataFrame
        The coefficients of each resample, with NaN where it cannot estimate one.
    """

    def __init__(self, fit: Fit, formula: str, replicates: pd.DataFrame) -> None:
        super().__init__(fit.design)
        estimates = by_coefficient(fit, fit.coefficients)
        self._formula, self._estimates = formula, estimates
        self.replicates = replicates + np.where(estimates.isna(), np.nan, 0)

    @property
    def _finite(self) -> pd.DataFrame:
        return self.replicates.where(np.isfinite(self.replicates))

    @property
    def se(self) -> pd.Series:
        """The standard deviation of each coefficient over the resamples."""
        return self._finite.std()

    @property
    def table(self) -> pd.DataFrame:
        """Each estimate, with its bias, standard error and 95% percentile interval."""
        bias = self._finite.mean() - self._estimates
        columns = {"Estimate": self._estimates, "Bias": bias, "Std. Error": self.se}
        return pd.concat([pd.DataFrame(columns), self.confint()], axis=1)

    def vcov(self) -> pd.DataFrame:
        """Return the covariance over the resamples. In R: ``sandwich::vcovBS``.

        Returns
        -------
        DataFrame
            A matrix that any ``vcov=`` accepts.

        See Also
        --------
        se, confint
        """
        return self._finite.cov()

    def confint(self, *, level: float = 0.95) -> pd.DataFrame:
        """Return percentile intervals. In R: ``boot::boot.ci(type = "perc")``.

        Parameters
        ----------
        level
            The coverage of each interval.

        Returns
        -------
        DataFrame
            The lower and the upper end for each coefficient.

        See Also
        --------
        se, vcov
        """
        tail, huge = (1 - probability("level", level)) / 2, 1e300  # so that infinities count too
        ends = self.replicates.clip(-huge, huge).quantile([tail, 1 - tail]).T
        ends = ends.mask(ends.abs() > huge**0.9, ends * np.inf)
        return ends.set_axis(interval_labels(level), axis=1)

    def _sheet(self) -> Sheet:
        return plain_sheet(self.table, 4)

    def _body(self) -> Sequence[Section]:
        return [
            f"Case bootstrap of {self._formula}, {len(self.replicates):,} resamples",
            "",
            self._sheet(),
        ]


class CrossValidation(Result):
    """How well a model predicts rows that it has not seen. Each loss is weighted if the fit is."""

    def __init__(self, fit: Fit, held_out: HeldOut) -> None:
        super().__init__(fit.design)
        self._formula, self._held_out = fit.spec.terms.typed, held_out
        self._losses = fit.losses(held_out.observed, held_out.predicted)

    def _mean(self, loss: str) -> float:
        losses = self._losses.get(loss)
        return np.nan if losses is None else float(self._held_out.folds.mean(losses))

    @property
    def mse(self) -> float:
        """The mean squared error."""
        return self._mean("MSE")

    @property
    def deviance(self) -> float:
        """The mean deviance, which for least squares is `mse`."""
        return self._mean(next(iter(self._losses)))

    @property
    def error_rate(self) -> float:
        """The share of a binomial response that falls on the wrong side of one half; else NaN."""
        return self._mean("Error rate")

    @property
    def se(self) -> float:
        """The standard error of `deviance`, from its spread over the folds."""
        return self._held_out.folds.standard_error(next(iter(self._losses.values())))

    @property
    def table(self) -> pd.DataFrame:
        """Each mean loss, with its standard error."""
        folds = self._held_out.folds
        values = [[folds.mean(each), folds.standard_error(each)] for each in self._losses.values()]
        return table_of(values, self._losses, ["Estimate", "Std. Error"])

    @property
    def predictions(self) -> pd.Series:
        """Each row's prediction from the model fitted without its fold."""
        return self._held_out.folds.rows.labelled(self._held_out.predicted.copy(), "predictions")

    def _sheet(self) -> Sheet:
        return plain_sheet(self.table, 4)

    def _body(self) -> Sequence[Section]:
        rows, _, labels = self._held_out.folds
        kind = "Leave-one-out" if len(labels) == rows.n else f"{len(labels)}-fold"
        return [f"{kind} cross-validation of {self._formula}", "", self._sheet()]
