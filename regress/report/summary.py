"""The pieces of a summary, as R prints them."""

import math
from collections.abc import Sequence

from regress.estimators.fit import Fit, Meat
from regress.estimators.freedom import Satterthwaite
from regress.estimators.residuals import ResidualSummary
from regress.numerals import (
    format_general,
    format_number,
    format_numbers,
    format_p_values,
    zap_small,
)
from regress.report.sections import Section, Sheet, Vector
from regress.report.sheets import statistics_sheet
from regress.tails import Significance

DIGITS = 4

_MANY_DUMMIES = 60


def residual_sections(fit: Fit, residuals: ResidualSummary, rounded: bool) -> list[Section]:
    """Return the residuals' quartiles. `rounded` takes one that is tiny as zero."""
    approximate = " (approximate quartiles)" * residuals.approximate
    heading = f"{'Weighted ' * residuals.weighted}Residuals{approximate}:"
    if not fit.df_residual:
        return [heading, f"ALL {fit.nobs} residuals are 0: no residual degrees of freedom!"]
    values = residuals.values
    values = zap_small(values, DIGITS + 1) if rounded and fit.df_residual > 5 else values
    return [heading, Vector(residuals.names, format_numbers(values, DIGITS))]


def coefficient_heading(fit: Fit) -> str:
    """Return the line above the table of coefficients."""
    aliased = len(fit.names) - fit.rank
    return "Coefficients:" + f" ({aliased} not defined because of singularities)" * bool(aliased)


def coefficient_sheet(
    fit: Fit, headings: Sequence[str], columns: list[list[float]], alike: int
) -> Sheet:
    """Write each coefficient with its error, statistic and p-value."""
    missing = ["NA" if aliased else "NaN" for aliased in fit.aliased.tolist()]
    return statistics_sheet(
        fit.names, headings, columns, DIGITS, lambda row, _: missing[row], alike
    )


def book_sheet(names: Sequence[str], letter: str, columns: list[list[float]]) -> Sheet:
    """Write the same as *An Introduction to Statistical Learning* does."""
    estimates, errors, statistics, p_values = columns
    smallest = min((abs(x) for x in estimates if 0 < abs(x) < math.inf), default=1)
    decimals = max(4, 1 - math.floor(math.log10(smallest)))
    cells = [
        [fixed(each, decimals) for each in estimates],
        [fixed(each, decimals) for each in errors],
        [fixed(each, 2) for each in statistics],
        ["< 0.0001" if each < 1e-4 else fixed(each, 4) for each in p_values],
    ]
    rows = ["Intercept" if name == "(Intercept)" else name for name in names]
    return Sheet(rows, ["Coefficient", "Std. error", f"{letter}-statistic", "p-value"], cells)


def errors_line(meat: Meat) -> str:
    """Name a covariance that is not the classical one."""
    if isinstance(meat.df, Satterthwaite) or meat.df == math.inf:
        return f"Standard errors: {meat.title}"
    return f"Standard errors: {meat.title}; tests on {format_df(meat.df)} DF"


def format_df(df: float) -> str:
    """Write degrees of freedom, which need not be whole."""
    return f"{df:.2f}".removesuffix(".00")


def dummies_hint(fit: Fit) -> list[str]:
    """Point to the bar, if a factor fills pages."""
    long = [
        term.label
        for term in fit.layout.terms
        if len(term.columns) > _MANY_DUMMIES and all(part.coding for part in term.parts)
    ]
    how = 'pass absorb="{}"' if fit.spec.request.instruments else "write it after a bar: y ~ x | {}"
    return [f"To adjust for {label} without its dummies, {how.format(label)}" for label in long[:1]]


def within_lines(fit: Fit) -> list[str]:
    """Give the share explained of what any absorbed effects leave."""
    share = format_general(fit.measures.within_r_squared, DIGITS)
    return [f"Within R-squared: {share}"] * bool(fit.absorbed and fit.rank)


def missing_lines(fit: Fit) -> list[str]:
    """Count the rows that were dropped for missing values."""
    dropped = fit.sample.tally.dropped
    line = f"  ({dropped} observation{'s' * (dropped > 1)} deleted due to missingness)"
    return [line] if dropped else []


def sigma_line(sigma: float, df: float) -> str:
    """Return the line of the residual standard error."""
    size = significant(sigma, DIGITS)
    return f"Residual standard error: {size} on {format_df(df)} degrees of freedom"


def fixed(value: float, decimals: int) -> str:
    """Write a number to some decimals, or else R's NA or Inf."""
    return f"{value:.{decimals}f}" if math.isfinite(value) else format_number(value)


def significant(value: float, digits: int, missing: str = "NaN") -> str:
    """Write a number as R's ``format(signif(value, digits))`` does."""
    return format_number(float(f"{value:.{digits}g}"), 7, missing)


def fit_lines(template: str, r_squared: float, adjusted: float, test: Significance) -> list[str]:
    """Fill in the two R squareds, and the overall test."""
    numbers = [
        format_general(x, DIGITS).rjust(DIGITS + 1) for x in (r_squared, adjusted, test.statistic)
    ]
    assert isinstance(test.df, tuple)
    p_value = format_p_values([test.p_value], DIGITS)[0]
    verdict = f"on {test.df[0]} and {format_df(test.df[1])} DF,  p-value: {p_value}"
    return template.format(*numbers, verdict).split("\n")
