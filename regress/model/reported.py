"""The reporting methods of any model, and ``compare``."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from regress.errors import RegressError
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.model.base import Model
from regress.options import flag, instance, probability
from regress.report import tidy
from regress.report.comparison import Comparison
from regress.report.describe import response_name
from regress.report.equation import equation

_MAKETABLES_COLUMNS = {
    "estimate": "b", "std_error": "se", "statistic": "t", "p_value": "p",
    "conf_low": "ci95l", "conf_high": "ci95u",
}  # fmt: skip
_MAKETABLES_STATISTICS = {
    "N": "nobs", "r2": "r_squared", "adj_r2": "adj_r_squared", "rmse": "sigma", "ll": "log_lik",
    "fvalue": "statistic", "f_pvalue": "p_value", "df_model": "df", "df_resid": "df_residual",
}  # fmt: skip


class ReportedModel(Model):
    """Tables and equations for reports."""

    def tidy(
        self, *, conf_int: bool = False, level: float = 0.95, vcov: CovarianceKind = None
    ) -> pd.DataFrame:
        """Return a row for each coefficient. `conf_int` adds ``conf_low`` and ``conf_high``.

        Examples
        --------
        >>> rg.lm("mpg ~ horsepower", rg.datasets.load("Auto")).tidy().round(3)
                  term  estimate  std_error  statistic  p_value
        0  (Intercept)    39.936      0.717     55.660      0.0
        1   horsepower    -0.158      0.006    -24.489      0.0
        """
        level = probability("level", level)
        return tidy.tidy_table(
            covariance_of(self._fit, vcov), level if flag("conf_int", conf_int) else None
        )

    def glance(self, *, vcov: CovarianceKind = None) -> pd.DataFrame:
        """Return one row of fit statistics, under broom's names in snake case."""
        return tidy.glance_table(covariance_of(self._fit, vcov))

    def augment(self, newdata: Any = None) -> pd.DataFrame:
        """Return the columns that the model reads, with its results for each row.

        Those are ``fitted``, ``resid``, ``hat``, ``sigma``, ``cooksd`` and ``std_resid``; for
        `newdata`, only ``fitted``. A name that the data already use gets an underscore.
        """
        return tidy.augmented_table(covariance_of(self._fit, None), newdata)

    def equation(
        self, *, by: str | Sequence[str] | None = None, latex: bool = False, digits: int = 4
    ) -> str:
        """Return the fitted equation.

        Parameters
        ----------
        by
            A factor, or several, for one line to each group.
        latex
            Whether to write LaTeX for math mode, which a notebook typesets.
        digits
            The number of significant digits.

        Examples
        --------
        >>> rg.lm("balance ~ income * student", rg.datasets.load("Credit")).equation(by="student")
        student = No: balance = 200.6 + 6.218 * income
        student = Yes: balance = 677.3 + 4.219 * income
        """
        return equation(self._fit, by, flag("latex", latex), digits)

    @property
    def __maketables_coef_table__(self) -> pd.DataFrame:
        table = self.tidy(conf_int=True).set_index("term").rename(columns=_MAKETABLES_COLUMNS)
        return table.rename(index={"(Intercept)": "Intercept"}).rename_axis("Coefficient")

    def __maketables_stat__(self, key: str) -> Any:
        statistics = tidy.fit_statistics(covariance_of(self._fit, None)) | {"se_type": "iid"}
        return statistics.get(_MAKETABLES_STATISTICS.get(key, key))

    @property
    def __maketables_depvar__(self) -> str:
        return response_name(self._fit)

    @property
    def __maketables_vcov_info__(self) -> dict[str, str | None]:
        return {"vcov_type": "iid", "clustervar": None}


def compare(
    *fits: Model, names: Sequence[str] | None = None, vcov: CovarianceKind = None, digits: int = 4
) -> Comparison:
    """Put models side by side, with standard errors and fit statistics.

    Parameters
    ----------
    names
        A heading for each model. By default, their numbers.
    vcov
        The covariance to use for every model.
    digits
        The number of significant digits.

    Examples
    --------
    >>> line = rg.lm("mpg ~ weight", rg.datasets.load("Auto"))
    >>> rg.compare(line, line.update(". ~ . + year")).table.loc[["year", "R-squared"]]
                  (1)        (2)
    year               0.7573***
    R-squared  0.6926     0.8082
    """
    if not fits:
        raise RegressError("compare() needs at least one model.")
    records = [
        instance("each model", fit, Model, "a result of lm() or ivreg()")._fit for fit in fits
    ]
    return Comparison([covariance_of(record, vcov) for record in records], names, digits)
