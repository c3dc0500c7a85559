"""The results of ``bootstrap`` and ``cross_validate``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regress.api.results.result import Result
from regress.errors import counted
from regress.estimators.fit import Fit
from regress.findings import Findings, with_notes
from regress.inference.coefficients import interval_labels
from regress.labels import table_of
from regress.linalg.arrays import Bools
from regress.options import probability
from regress.report.sections import Section, Sheet
from regress.report.sheets import plain_sheet
from regress.selection.validation import HeldOut, predictable


class Bootstrap(Result):
    """What some resamples of the rows say of the coefficients, or of a statistic.

    Attributes
    ----------
    replicates : DataFrame
        The values in each resample: NaN where it cannot estimate one, and infinite where it is
        separated.
    """

    def __init__(
        self, fit: Fit, formula: str, estimates: pd.Series, replicates: pd.DataFrame
    ) -> None:
        super().__init__(fit.design)
        self._formula, self._estimates = formula, estimates
        self.replicates = replicates

    @property
    def _bounded(self) -> pd.DataFrame:
        """The replicates, with NaN throughout any column that has an infinity."""
        return self.replicates + np.where(self._unbounded, np.nan, 0)

    @property
    def _unbounded(self) -> Bools:
        return np.isinf(self.replicates.to_numpy()).any(axis=0)

    @property
    def se(self) -> pd.Series:
        """The standard deviation over the resamples, which is infinite if any value is."""
        return self._bounded.std().mask(self._unbounded, np.inf)

    @property
    def table(self) -> pd.DataFrame:
        """Each estimate, with its bias, standard error and 95% percentile interval."""
        with np.errstate(invalid="ignore"):
            bias = self.replicates.mean() - self._estimates
        columns = {"Estimate": self._estimates, "Bias": bias, "Std. Error": self.se}
        return pd.concat([pd.DataFrame(columns), self.confint()], axis=1)

    def vcov(self) -> pd.DataFrame:
        """Return the covariance over the resamples. In R: ``sandwich::vcovBS``.

        Returns
        -------
        DataFrame
            A matrix that any ``vcov=`` accepts. It is NaN for a value that is ever infinite.

        See Also
        --------
        se, confint
        """
        return self._bounded.cov()

    def confint(self, *, level: float = 0.95) -> Findings:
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
        return with_notes(ends.set_axis(interval_labels(level), axis=1), self._dropped)

    def _sheet(self) -> Sheet:
        return plain_sheet(self.table, 4)

    def _body(self) -> Sequence[Section]:
        return [
            f"Case bootstrap of {self._formula}, {len(self.replicates):,} resamples",
            "",
            self._sheet(),
        ]


class CrossValidation(Result):
    """How well a model predicts rows that it has not seen. Each loss is weighted if the fit is.

    Attributes
    ----------
    left_out : int
        The rows that the other folds cannot predict, which count in no loss.
    """

    def __init__(self, fit: Fit, held_out: HeldOut) -> None:
        super().__init__(fit.design)
        folds, observed, predicted = self._held_out = held_out
        known, self.left_out = predictable(fit.spec, folds.rows, predicted)
        self._formula, self._classes = fit.spec.terms.typed, fit.link.classes
        if len(known) < len(observed):
            folds, observed, predicted = folds.take(known), observed[known], predicted[known]
        self._scored = folds
        with np.errstate(over="ignore"):
            losses = fit.losses(observed, predicted)
        # A mean that overflows, or that the family cannot have, makes the response impossible.
        self._losses = {name: np.where(np.isnan(x), np.inf, x) for name, x in losses.items()}

    def _mean(self, loss: str) -> float:
        losses = self._losses.get(loss)
        return np.nan if losses is None else float(self._scored.mean(losses))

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
        """The share of responses that are not in their likeliest class; NaN for a number."""
        return self._mean("Error rate")

    @property
    def se(self) -> float:
        """The standard error of `deviance`, from its spread over the folds."""
        return self._scored.standard_error(next(iter(self._losses.values())))

    @property
    def table(self) -> pd.DataFrame:
        """Each mean loss, with its standard error."""
        folds = self._scored
        values = [[folds.mean(each), folds.standard_error(each)] for each in self._losses.values()]
        return table_of(values, self._losses, ["Estimate", "Std. Error"])

    @property
    def predictions(self) -> pd.Series:
        """Each row's prediction from the model fitted without its fold; NaN if it has none."""
        folds, _, predicted = self._held_out
        return folds.rows.labelled(predicted.copy(), self._classes or "predictions")

    def _sheet(self) -> Sheet:
        return plain_sheet(self.table, 4)

    def _body(self) -> Sequence[Section]:
        rows, _, labels = self._held_out.folds
        kind = "Leave-one-out" if len(labels) == rows.n else f"{len(labels)}-fold"
        return [f"{kind} cross-validation of {self._formula}", "", self._sheet()]

    @property
    def _dropped(self) -> list[str]:
        lost = f"Left out: {counted(self.left_out, 'row')} that the other folds cannot predict."
        return [*self._dropped_notes, *[lost] * bool(self.left_out)]
