"""Tables and equations for reports."""

from typing import Literal

import pandas as pd

from regress.api.arguments import Names, NewData
from regress.diagnostics.augment import augmented_table
from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.inference import tidy
from regress.inference.accuracy import unseen_option
from regress.inference.coefficients import intervals
from regress.inference.covariance import Covariance, CovarianceKind, covariance_of
from regress.inference.statistics import cluster_counts
from regress.margins.ratios import ratio_scale
from regress.options import flag, one_of, probability
from regress.report.describe import response_name
from regress.report.equation import equation

_MAKETABLES_COLUMNS = {
    "estimate": "b", "std_error": "se", "statistic": "t", "p_value": "p",
    "conf_low": "ci95l", "conf_high": "ci95u",
}  # fmt: skip
_MAKETABLES_STATISTICS = {
    "N": "nobs", "r2": "r_squared", "adj_r2": "adj_r_squared", "rmse": "sigma", "ll": "log_lik",
    "fvalue": "statistic", "f_pvalue": "p_value", "df_model": "df", "df_resid": "df_residual",
    "r2_within": "within_r_squared", "pseudo_r2": "pseudo_r_squared", "fstat_1st": "first_stage_f",
}  # fmt: skip


class Reporting:
    """broom's three tables, the fitted equation, and what maketables asks of a model."""

    _fit: Fit

    def tidy(
        self,
        *,
        conf_int: bool = False,
        level: float = 0.95,
        method: Literal["profile", "wald"] | None = None,
        exponentiate: bool = False,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Return a row for each coefficient. In R: ``broom::tidy``.

        Parameters
        ----------
        conf_int
            Whether to add the intervals of `confint`, as ``conf_low`` and ``conf_high``.
        level, method
            As in `confint`.
        exponentiate
            Whether to give ratios, for a model on a log scale. As in broom, the errors stay those
            of the coefficients.
        vcov
            The covariance to use: see `vcov`.

        Returns
        -------
        DataFrame
            ``term``, ``estimate``, ``std_error``, ``statistic`` and ``p_value``. A model with no
            standard errors, such as a lasso, has only the first two.

        See Also
        --------
        glance, augment, regress.compare

        Examples
        --------
        >>> rg.lm("mpg ~ horsepower", rg.datasets.load("Auto")).tidy().round(3)
                  term  estimate  std_error  statistic  p_value
        0  (Intercept)    39.936      0.717     55.660      0.0
        1   horsepower    -0.158      0.006    -24.489      0.0
        """
        fit, level, conf_int = self._fit, probability("level", level), flag("conf_int", conf_int)
        one_of("method", method, (None, "profile", "wald"))
        scale = ratio_scale(fit) if flag("exponentiate", exponentiate) else None
        if not (fit.can("errors") or conf_int or vcov is not None):
            return tidy.estimates_table(fit, scale)
        covariance = covariance_of(fit, vcov)
        ends = intervals(covariance, slice(None), level, method) if conf_int else None
        return tidy.tidy_table(covariance, ends, scale)

    def glance(self, *, vcov: CovarianceKind = None) -> Findings:
        """Return the statistics of the fit. In R: ``broom::glance``.

        Parameters
        ----------
        vcov
            The covariance for the overall test: see `vcov`.

        Returns
        -------
        DataFrame
            One row, under broom's names in snake case.

        See Also
        --------
        tidy, augment
        """
        fit = self._fit
        plain = vcov is None and not fit.can("errors")
        return tidy.glance_table(Covariance(fit) if plain else covariance_of(fit, vcov))

    def augment(
        self,
        newdata: NewData | None = None,
        *,
        unseen: Literal["error", "nan", "population"] = "error",
    ) -> pd.DataFrame:
        """Return the data with the model's results for each row. In R: ``broom::augment``.

        Parameters
        ----------
        newdata
            Rows to predict. By default, those of the fit.
        unseen
            What to do with a new level, as in `predict`.

        Returns
        -------
        DataFrame
            All the data's columns, then ``fitted``, ``resid``, ``hat``, ``sigma``, ``cooksd`` and
            ``std_resid``. New data get ``fitted``, and ``resid`` if they have the response. A
            name that the data already use gets an underscore.

        See Also
        --------
        predict, tidy, glance
        """
        return augmented_table(self._fit, newdata, unseen_option(self._fit, unseen))

    def equation(self, *, by: Names | None = None, latex: bool = False, digits: int = 4) -> str:
        """Write the fitted equation. In R: ``equatiomatic::extract_eq(fit, use_coefs = TRUE)``.

        Parameters
        ----------
        by
            A factor, or several, for one line to each group.
        latex
            Whether to write LaTeX for math mode, which a notebook typesets.
        digits
            The number of significant digits.

        Returns
        -------
        str
            The equation, which shows without quotes.

        See Also
        --------
        slopes : Each group's slope, with its error.

        Examples
        --------
        >>> rg.lm("balance ~ income * student", rg.datasets.load("Credit")).equation(by="student")
        student = No: balance = 200.6 + 6.218 * income
        student = Yes: balance = 677.3 + 4.219 * income
        """
        return equation(self._fit, by, flag("latex", latex), digits)

    @property
    def __maketables_coef_table__(self) -> pd.DataFrame:
        covariance = covariance_of(self._fit)
        table = tidy.tidy_table(covariance, intervals(covariance, slice(None), 0.95, "wald"), None)
        table = table[~self._fit.aliased].set_index("term").rename(columns=_MAKETABLES_COLUMNS)
        return table.rename(index={"(Intercept)": "Intercept"}).rename_axis("Coefficient")

    def __maketables_stat__(self, key: str) -> float | str | None:
        covariance = covariance_of(self._fit)
        if key == "se_type":
            return covariance.short_title if covariance.meat else "iid"
        if key == "n_clusters":
            return ", ".join(map(str, cluster_counts(covariance))) or None
        return tidy.fit_statistics(covariance).get(_MAKETABLES_STATISTICS.get(key, key))

    @property
    def __maketables_default_stat_keys__(self) -> list[str]:
        if "r_squared" not in self._fit.figures:
            return ["N", *["deviance"] * ("deviance" in self._fit.figures)]
        return ["N", "r2", *["r2_within"] * ("within_r_squared" in self._fit.figures)]

    @property
    def __maketables_fixef_string__(self) -> str | None:
        # maketables splits at each "+", and finds a name only if no space is beside that.
        labels = [each.replace("+", "＋") for each in self._fit.spec.absorbed_labels]
        return "+".join(labels) or None

    @property
    def __maketables_depvar__(self) -> str:
        return response_name(self._fit)

    @property
    def __maketables_vcov_info__(self) -> dict[str, object]:
        clusters = "+".join(self._fit.spec.request.kept_columns) or None
        return {"vcov_type": self.__maketables_stat__("se_type"), "clustervar": clusters}
