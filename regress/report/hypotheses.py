"""The results of hypothesis tests, printed as R, lmtest and car print them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from regress.diagnostics.auxiliary import Test
from regress.diagnostics.durbin_watson import bounds, durbin_watson
from regress.fit import Fit
from regress.inference.covariance import Covariance
from regress.inference.hypothesis import linear_test
from regress.inference.nested import comparison_table
from regress.numerals import format_number, format_p_values
from regress.options import probability
from regress.report.describe import wrapped
from regress.report.grids import anova_grid, with_legend
from regress.report.parts import Grid, Part
from regress.report.printout import Tabular

_ALTERNATIVES = {"greater": "greater than 0", "two.sided": "not 0", "less": "less than 0"}


class HypothesisTest(Tabular):
    """The result of a test: its `statistic`, `df` (two for an F test) and `p_value`."""

    def __init__(self, fit: Fit, title: str, symbol: str, test: Test) -> None:
        self.statistic, self.df, self.p_value = test
        self._fit, self._title, self._symbol = fit, title, symbol

    def _figures(self) -> dict[str, str]:
        df = {"df": self.df} if isinstance(self.df, int) else {"df1": self.df[0], "df2": self.df[1]}
        return {
            self._symbol: format_number(self.statistic, 5, "NaN"),
            **{name: str(value) for name, value in df.items()},
            "p-value": format_p_values([self.p_value], 4)[0],
        }

    def _grid(self) -> Grid:
        figures = self._figures()
        return Grid([self._title], list(figures), [[text] for text in figures.values()])

    def _parts(self) -> Sequence[Part]:
        figures = [
            f"{name} {'= ' * (text[0] != '<')}{text}" for name, text in self._figures().items()
        ]
        return [
            "",
            f"\t{self._title}",
            "",
            f"data:  {self._fit.spec.terms.typed}",
            ", ".join(figures),
            "",
        ]


class DurbinWatson(HypothesisTest):
    """The Durbin-Watson test. Besides `statistic` and `p_value`, it has the classical bounds."""

    def __init__(self, fit: Fit, alternative: str, alpha: float, exact: bool | None) -> None:
        statistic, p_value, self.exact = durbin_watson(fit, alternative, exact)
        super().__init__(fit, "Durbin-Watson test", "DW", Test(statistic, fit.df_residual, p_value))
        self._alternative, self._alpha = alternative, probability("alpha", alpha)

    @cached_property
    def _bounds(self) -> tuple[float, float]:
        tail = self._alpha / 2 if self._alternative == "two.sided" else self._alpha
        return bounds(self._fit.nobs, self._fit.solution.rank, self._fit.layout.intercept, tail)

    @property
    def dL(self) -> float:
        """Below this, independence is rejected whatever the predictors are."""
        return self._bounds[0]

    @property
    def dU(self) -> float:
        """Above this, independence is kept whatever the predictors are."""
        return self._bounds[1]

    @property
    def verdict(self) -> str:
        """ "reject", "inconclusive" or "keep". Against negative correlation, 4 - DW is compared."""
        d = self.statistic
        compared = {"greater": d, "less": 4 - d, "two.sided": min(d, 4 - d)}[self._alternative]
        return "reject" if compared < self.dL else "keep" if compared > self.dU else "inconclusive"

    def _figures(self) -> dict[str, str]:
        return {name: text for name, text in super()._figures().items() if name != "df"}

    def _parts(self) -> Sequence[Part]:
        return [
            *super()._parts()[:-1],
            f"alternative hypothesis: true autocorrelation is {_ALTERNATIVES[self._alternative]}",
            f"the p-value is {'exact' if self.exact else 'a normal approximation'}",
            f"bounds at {100 * self._alpha:g}%: dL = {self.dL:.3f}, dU = {self.dU:.3f}; "
            f"verdict: {self.verdict}",
            "",
        ]


class LinearHypothesis(Tabular):
    """An F test of equations: its `statistic`, `df` and `p_value`, and car's `table`."""

    def __init__(self, covariance: Covariance, equations: Sequence[str]) -> None:
        self._covariance = covariance
        self._weights, self._targets, test = linear_test(covariance, equations)
        self.statistic, self.df, self.p_value = test.statistic, test.df, test.p_value

    @property
    def table(self) -> pd.DataFrame:
        """The restricted model against the full one."""
        fit, (count, df) = self._covariance.fit, self.df
        rss = np.array([fit.rss + self.statistic * count * fit.variance, fit.rss])
        table = comparison_table(np.array([df + count, df]), rss, fit.variance, df)
        table.iloc[1, 4:] = self.statistic, self.p_value
        is_wald = self._covariance.meat is not None or fit.spec.request.instruments
        return table.drop(columns=["RSS", "Sum of Sq"]) if is_wald else table

    def _grid(self) -> Grid:
        return anova_grid(self.table)

    def _parts(self) -> Sequence[Part]:
        covariance, fit = self._covariance, self._covariance.fit
        parts: list[Part] = ["", "Linear hypothesis test:"]
        for row, target in zip(self._weights.tolist(), self._targets, strict=True):
            parts.append(_equation(row, target, fit.layout.names))
        parts += [
            "",
            "Model 1: restricted model",
            f"Model 2: {wrapped(fit.spec.request.formula)}",
            "",
        ]
        if covariance.meat is not None:
            parts += [f"Note: Coefficient covariance matrix: {covariance.title}.", ""]
        return [*parts, *with_legend(self._grid())]


def _equation(weights: list[float], target: float, names: Sequence[str]) -> str:
    """Write an equation with car's spacing."""
    pieces = []
    for weight, name in zip(weights, names, strict=True):
        if weight:
            size = "" if abs(weight) == 1 else f"{format_number(abs(weight))} "
            pieces.append(f"{'-' if weight < 0 else ' +'} {size}{name}")
    sign = "- " if target < 0 else ""
    return f"{' '.join(pieces).removeprefix(' + ')} = {sign}{format_number(abs(target))}"
