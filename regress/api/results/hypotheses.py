"""The results of hypothesis tests."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from regress.api.results.result import Result
from regress.diagnostics.durbin_watson import bounds, durbin_watson
from regress.estimators.fit import Fit
from regress.inference.covariance import Covariance
from regress.inference.few_clusters import few_carriers
from regress.inference.hypothesis import linear_test
from regress.inference.nested import comparison_table
from regress.options import probability
from regress.report.describe import wrapped
from regress.report.hypotheses import equation_line, figures_of, htest_lines
from regress.report.sections import Section, Sheet
from regress.report.sheets import anova_sheet, with_legend
from regress.tails import Significance

_ALTERNATIVES = {"greater": "greater than 0", "two.sided": "not 0", "less": "less than 0"}


class HypothesisTest(Result):
    """The result of a test, which prints as R's do.

    Attributes
    ----------
    statistic : float
    df : int or tuple of int
        Two for an F test.
    p_value : float
    """

    def __init__(self, fit: Fit, title: str, symbol: str, test: Significance) -> None:
        super().__init__(fit.design)
        self.statistic, self.df, self.p_value = self._test = test
        self._formula, self._title, self._symbol = fit.spec.terms.typed, title, symbol

    def _figures(self) -> dict[str, str]:
        return figures_of(self._symbol, self._test)

    def _sheet(self) -> Sheet:
        figures = self._figures()
        return Sheet([self._title], list(figures), [[text] for text in figures.values()])

    def _body(self) -> Sequence[Section]:
        return [*htest_lines(self._title, self._formula, self._figures()), ""]


class DurbinWatson(HypothesisTest):
    """The Durbin-Watson test, with the classical bounds.

    Attributes
    ----------
    statistic, p_value : float
    exact : bool
        Whether the p-value is exact, or else a normal approximation.
    """

    def __init__(self, fit: Fit, alternative: str, alpha: float, exact: bool | None) -> None:
        statistic, p_value, self.exact = durbin_watson(fit, alternative, exact)
        super().__init__(
            fit, "Durbin-Watson test", "DW", Significance(statistic, fit.df_residual, p_value)
        )
        self._alternative, self._alpha = alternative, probability("alpha", alpha)
        self._shape = fit.nobs, fit.rank, fit.layout.intercept

    @cached_property
    def _bounds(self) -> tuple[float, float]:
        return bounds(
            *self._shape, self._alpha / 2 if self._alternative == "two.sided" else self._alpha
        )

    @property
    def dL(self) -> float:
        """Below this, independence is rejected whatever the predictors are."""
        return self._bounds[0]

    @property
    def dU(self) -> float:
        """Above this, independence is kept whatever the predictors are."""
        return self._bounds[1]

    @property
    def verdict(self) -> Literal["reject", "inconclusive", "keep"]:
        """What the bounds say. Against negative correlation, 4 - DW is compared."""
        d = self.statistic
        compared = {"greater": d, "less": 4 - d, "two.sided": min(d, 4 - d)}[self._alternative]
        return "reject" if compared < self.dL else "keep" if compared > self.dU else "inconclusive"

    def _figures(self) -> dict[str, str]:
        return {name: text for name, text in super()._figures().items() if name != "df"}

    def _body(self) -> Sequence[Section]:
        return [
            *htest_lines(self._title, self._formula, self._figures()),
            f"alternative hypothesis: true autocorrelation is {_ALTERNATIVES[self._alternative]}",
            f"the p-value is {'exact' if self.exact else 'a normal approximation'}",
            f"bounds at {100 * self._alpha:g}%: dL = {self.dL:.3f}, dU = {self.dU:.3f}; "
            f"verdict: {self.verdict}",
            "",
        ]


class LinearHypothesis(Result):
    """A Wald test of some equations, which prints as car's does.

    Attributes
    ----------
    statistic : float
        F, or chi-squared.
    df : int or tuple of int
        Two for an F test.
    p_value : float
    """

    def __init__(self, covariance: Covariance, hypotheses: Sequence[object], rhs: object) -> None:
        super().__init__(covariance.fit.design)
        self._covariance = covariance
        self._test = linear_test(covariance, hypotheses, rhs)
        self.statistic, self.df, self.p_value = self._test.outcome

    @property
    def table(self) -> pd.DataFrame:
        """The restricted model against the full one."""
        fit, count = self._covariance.fit, len(self._test.targets)
        df = self.df[1] if isinstance(self.df, tuple) else fit.df_residual
        rss = fit.deviance + np.array([self.statistic * count * fit.dispersion, 0])
        table = comparison_table(np.array([df + count, df]), rss, fit.dispersion, df)
        table.iloc[1, 4:] = self.statistic, self.p_value
        if self._covariance.meat is not None or not fit.can("least squares"):
            table = table.drop(columns=["RSS", "Sum of Sq"])
        chi_squared = {"F": "Chisq", "Pr(>F)": "Pr(>Chisq)"}
        return table if isinstance(self.df, tuple) else table.rename(columns=chi_squared)

    def _sheet(self) -> Sheet:
        return anova_sheet(self.table)

    def _body(self) -> Sequence[Section]:
        covariance, fit = self._covariance, self._covariance.fit
        equations = [equation_line(*each) for each in self._test.as_asked(fit.names)]
        carried = few_carriers(covariance, self._test.gradients, [*map(str.strip, equations)])
        note = [f"Note: Coefficient covariance matrix: {covariance.title}.", *carried, ""]
        return [
            *["", "Linear hypothesis test:"],
            *equations,
            *["", "Model 1: restricted model", f"Model 2: {wrapped(fit.spec.request.formula)}", ""],
            *note * (covariance.meat is not None),
            *with_legend(self._sheet()),
        ]
