"""The summary of a model, printed as R prints it."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from regress.design.sample import ResidualSummary
from regress.inference.coefficients import (
    TEST_COLUMNS,
    FTest,
    coefficient_table,
    overall_test,
    t_tests,
)
from regress.inference.covariance import Covariance
from regress.inference.residuals import summarize_residuals
from regress.numerals import (
    format_general,
    format_number,
    format_numbers,
    format_p_values,
    zap_small,
)
from regress.options import one_of
from regress.report.describe import baselines, call_parts, dropped_rows
from regress.report.grids import statistics_grid, with_legend
from regress.report.markup import export
from regress.report.parts import Grid, Part, Vector
from regress.report.printout import Printout

_DIGITS = 4


class Summary(Printout):
    """The coefficient table and fit statistics of a model. It prints as R's ``summary`` does."""

    def __init__(self, covariance: Covariance) -> None:
        self._covariance = covariance
        self._fit = covariance.fit

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimate, standard error, t and p for each coefficient that is not aliased."""
        return coefficient_table(self._covariance)

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return math.sqrt(self._fit.variance)

    @property
    def r_squared(self) -> float:
        """The share of the variation that the model explains."""
        return self._fit.goodness.r_squared

    @property
    def adj_r_squared(self) -> float:
        """R squared, adjusted for the number of coefficients."""
        return self._fit.goodness.adj_r_squared

    @cached_property
    def f_test(self) -> FTest | None:
        """The test that all slopes are zero (`statistic`, `df`, `p_value`); None without slopes."""
        return overall_test(self._covariance)

    def to_markdown(self, *, layout: str = "R") -> str:
        """Return the coefficient table as Markdown, in R's layout or the "book"'s."""
        return export(self._grid(layout), "markdown")

    def to_html(self, *, layout: str = "R") -> str:
        """Return the coefficient table as plain HTML, in R's layout or the "book"'s."""
        return export(self._grid(layout), "html")

    def to_latex(self, *, layout: str = "R") -> str:
        """Return the coefficient table as a LaTeX ``tabular``, in R's layout or the "book"'s."""
        return export(self._grid(layout), "latex")

    @cached_property
    def _residuals(self) -> ResidualSummary:
        return summarize_residuals(self._fit)

    def _grid(self, layout: str = "R") -> Grid:
        solution, names, covariance = self._fit.solution, self._fit.layout.names, self._covariance
        tests = t_tests(solution.coefficients, covariance.errors, covariance.df)
        columns = solution.padded(tests, np.nan).T.tolist()
        if one_of("layout", layout, ("R", "book")) == "book":
            return _book_grid(names, columns)
        missing = ["NA" if aliased else "NaN" for aliased in solution.aliased.tolist()]
        return statistics_grid(names, TEST_COLUMNS, columns, _DIGITS, lambda row, _: missing[row])

    def _parts(self) -> list[Part]:
        fit = self._fit
        return [
            *call_parts(fit),
            *self._residual_parts(),
            "",
            *self._tables(),
            "",
            *self._closing(),
            "",
        ]

    def _residual_parts(self) -> list[Part]:
        names, values, weighted, approximate = self._residuals
        heading = (
            "Weighted " * weighted + "Residuals" + " (approximate quartiles)" * approximate + ":"
        )
        if not self._fit.df_residual:
            return [
                heading,
                f"ALL {self._fit.solution.rank} residuals are 0: no residual degrees of freedom!",
            ]
        return [heading, Vector(names, format_numbers(self._rounded(values), _DIGITS))]

    def _rounded(self, residuals: Sequence[float]) -> Sequence[float]:
        return zap_small(residuals, _DIGITS + 1) if self._fit.df_residual > 5 else residuals

    def _tables(self) -> list[Part]:
        solution = self._fit.solution
        if not solution.width:
            return ["No Coefficients"]
        aliased = solution.width - solution.rank
        remark = f" ({aliased} not defined because of singularities)" if aliased else ""
        heading = f"Coefficients:{remark}"
        parts = [heading, *self._tests(), *baselines(self._fit)]
        if self._covariance.meat is not None:
            parts += [
                "",
                f"Standard errors: {self._covariance.title}; tests on {self._covariance.df} DF",
            ]
        return parts

    def _tests(self) -> list[Part]:
        return with_legend(self._grid())

    def _closing(self) -> list[Part]:
        fit, dropped = self._fit, self._fit.sample.tally.dropped
        sigma = format_number(float(f"{self.sigma:.{_DIGITS}g}"), 7, "NaN")
        parts: list[Part] = [
            f"Residual standard error: {sigma} on {fit.df_residual} degrees of freedom"
        ]
        if dropped:
            parts.append(
                f"  ({dropped} observation{'s' * (dropped > 1)} deleted due to missingness)"
            )
        if test := self.f_test:
            numbers = (self.r_squared, self.adj_r_squared, test.statistic)
            r_squared, adjusted, statistic = (
                format_general(x, _DIGITS).rjust(_DIGITS + 1) for x in numbers
            )
            p_value = format_p_values([test.p_value], _DIGITS)[0]
            parts += self._fit_lines(
                r_squared,
                adjusted,
                statistic,
                f"on {test.df[0]} and {test.df[1]} DF,  p-value: {p_value}",
            )
        return [*parts, *dropped_rows(fit)]

    def _fit_lines(self, r_squared: str, adjusted: str, statistic: str, verdict: str) -> list[str]:
        return [
            f"Multiple R-squared:  {r_squared},\tAdjusted R-squared:  {adjusted} ",
            f"F-statistic: {statistic} {verdict}",
        ]


def _book_grid(names: list[str], columns: list[list[float]]) -> Grid:
    """Write the table as *An Introduction to Statistical Learning* does."""
    estimates, errors, statistics, p_values = columns
    smallest = min((abs(x) for x in estimates if abs(x) > 0), default=1)
    decimals = max(4, 1 - math.floor(math.log10(smallest)))

    def written(values: list[float], places: int) -> list[str]:
        return ["NA" if math.isnan(value) else f"{value:.{places}f}" for value in values]

    tails = [
        "< 0.0001" if p < 1e-4 else text
        for p, text in zip(p_values, written(p_values, 4), strict=True)
    ]
    cells = [written(estimates, decimals), written(errors, decimals), written(statistics, 2), tails]
    rows = ["Intercept" if name == "(Intercept)" else name for name in names]
    return Grid(rows, ["Coefficient", "Std. error", "t-statistic", "p-value"], cells)
