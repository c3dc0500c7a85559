"""Tests and intervals for single coefficients, and the test of them all."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.errors import RegressError, listing, suggestion, warn
from regress.fit import Fit
from regress.goodness import ratio
from regress.inference.covariance import Covariance, quadratic_form
from regress.inference.tails import f_p_value, quotient, t_multiplier, t_p_value
from regress.labels import index_of, table_of
from regress.linalg.arrays import Floats
from regress.numerals import format_numbers
from regress.options import whole_number

TEST_COLUMNS = ("Estimate", "Std. Error", "t value", "Pr(>|t|)")


class FTest(NamedTuple):
    """An F statistic with its degrees of freedom."""

    statistic: float
    df: tuple[int, int]

    @property
    def p_value(self) -> float:
        """The upper tail."""
        return float(f_p_value(self.statistic, *self.df))


def estimates(fit: Fit) -> pd.Series:
    """Return the coefficients, with NaN for the aliased."""
    return pd.Series(
        fit.solution.padded(fit.solution.coefficients, np.nan),
        index_of(fit.layout.names),
        copy=False,
    )


def t_tests(values: Floats, errors: Floats, df: int) -> Floats:
    """Return a row of estimate, standard error, t and p for each value."""
    statistics = quotient(values, errors)
    return np.array([values, errors, statistics, t_p_value(statistics, df)]).T


def coefficient_table(covariance: Covariance) -> pd.DataFrame:
    """Return R's table of the coefficients that are not aliased."""
    solution, names = covariance.fit.solution, covariance.fit.layout.names
    kept = names if solution.rank == solution.width else [names[i] for i in solution.kept.tolist()]
    tests = t_tests(solution.coefficients, covariance.errors, covariance.df)
    return table_of(tests, kept, TEST_COLUMNS)


def covariance_table(covariance: Covariance) -> pd.DataFrame:
    """Return the covariance matrix, with NaN for the aliased."""
    solution, names = covariance.fit.solution, covariance.fit.layout.names
    full = solution.padded(solution.padded(covariance.matrix, np.nan).T, np.nan)
    return table_of(full, names, names)


def interval_ends(values: Floats, errors: Floats, level: float, df: int) -> Floats:
    """Return the lower and upper ends of t intervals, as two columns."""
    reach = t_multiplier(level, df) * errors
    return np.array([values - reach, values + reach]).T


def interval_labels(level: float) -> list[str]:
    """Return R's headings for the ends of an interval, such as ``2.5 %``."""
    tail = 50 * (1 - level)
    return [f"{end} %" for end in format_numbers([tail, 100 - tail], 3, fixed=True)]


def confidence_intervals(covariance: Covariance, chosen: Any, level: float) -> pd.DataFrame:
    """Return intervals for the coefficients named or numbered in `chosen`, or for all."""
    solution, names = covariance.fit.solution, covariance.fit.layout.names
    ends = interval_ends(solution.coefficients, covariance.errors, level, covariance.df)
    ends = solution.padded(ends, np.nan)
    if chosen is not None:
        wanted = chosen if pd.api.types.is_list_like(chosen) else [chosen]
        at = [coefficient_position(names, name) for name in wanted]
        ends, names = ends[at], [names[i] for i in at]
    return table_of(ends, names, interval_labels(level))


def coefficient_position(names: Sequence[str], name: object) -> int:
    """Find a coefficient by name, or by position from 0."""
    if isinstance(name, Integral):
        return whole_number("a coefficient's position", name, most=len(names) - 1)
    if not isinstance(name, str) or name not in names:
        hint = suggestion(str(name), names) or f" The model has {listing(names)}."
        raise RegressError(f"no coefficient named {name!r}.{hint}")
    if names.count(name) > 1:
        raise RegressError(f"several coefficients are named {name!r}. Rename a column or a level.")
    return names.index(name)


def overall_test(covariance: Covariance) -> FTest | None:
    """Test that all coefficients but the intercept are zero; None if there are none."""
    fit = covariance.fit
    first = int(fit.layout.intercept)
    if not len(effects := fit.solution.effects[first:]):
        return None
    if covariance.meat is None:
        statistic = ratio(float(effects @ effects), fit.variance)
    else:
        statistic = quadratic_form(effects, covariance.meat[first:, first:])
    return FTest(statistic / len(effects), (len(effects), covariance.df))


def warn_if_perfect(fit: Fit) -> None:
    """Warn when the residuals are no more than rounding error, as tests then mean nothing."""
    if fit.df_residual and fit.solution.is_perfect:
        warn("the fit is essentially perfect, so its standard errors and tests are unreliable.")
