"""Tests and intervals for single coefficients, and the test of them all."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.findings import Findings, findings_of
from regress.inference.combinations import Tests, warn_if_perfect
from regress.inference.covariance import Covariance
from regress.inference.naming import positions_of
from regress.inference.outcomes import outcome_notes
from regress.labels import index_of
from regress.linalg.arrays import Floats, quotient
from regress.numerals import format_numbers
from regress.options import one_of, probability
from regress.tails import Significance


class RatioScale(NamedTuple):
    """A coefficient b stands for the ratio exp(unit * b)."""

    unit: float
    name: str

    @property
    def plural(self) -> str:
        """The name, for several."""
        return self.name.replace("ratio", "ratios")

    def of(self, values: Floats) -> Floats:
        """Return the ratios for some coefficients."""
        with np.errstate(over="ignore"):
            return np.exp(self.unit * values)

    def of_errors(self, ratios: Floats, errors: Floats) -> Floats:
        """Return the errors of some ratios from those of their coefficients: the delta method."""
        return abs(self.unit) * ratios * errors

    def of_ends(self, ends: Floats) -> Floats:
        """Return the same for intervals, one to a row, with the lower end still first."""
        return self.of(ends if self.unit > 0 else ends[:, ::-1])


def errors_notes(covariance: Covariance) -> list[str]:
    """Name the errors, unless they are classical."""
    return [f"Standard errors: {covariance.title}."] if covariance.meat else []


def estimate_notes(covariance: Covariance) -> list[str]:
    """Say what a table of coefficients is of, where that is not the mean of a number."""
    fit = covariance.fit
    quantile = [f"The model is of the {fit.quantile:g} quantile."] if fit.quantile else []
    return [*outcome_notes(fit), *quantile, *penalty_notes(covariance)]


def penalty_notes(covariance: Covariance) -> list[str]:
    """Explain statistics that are not estimates over their errors."""
    note = "Firth's penalty: each z is the signed root of a penalized likelihood ratio."
    return [note] * (covariance.meat is None and not covariance.fit.tests_deviance)


def table_notes(covariance: Covariance) -> list[str]:
    """Return the same, and count the rows that were dropped."""
    return [*errors_notes(covariance), *covariance.fit.design.dropped_notes]


def by_coefficient(fit: Fit, values: Floats) -> pd.Series:
    """Label a value for each coefficient."""
    return pd.Series(values, index_of(fit.names), copy=False)


def coefficient_tests(covariance: Covariance, quiet: bool = False) -> Tests:
    """Return the coefficients with their errors. Unless it is `quiet`, a perfect fit warns."""
    fit = covariance.fit
    void = fit.is_perfect if quiet else warn_if_perfect(fit)
    roots = fit.ratio_roots if covariance.meat is None else None
    return Tests(fit.coefficients, covariance.errors, covariance.coefficient_df, void, roots)


def coefficient_table(covariance: Covariance) -> Findings:
    """Return R's table of the coefficients that are not aliased."""
    fit, columns = covariance.fit, coefficient_tests(covariance, quiet=True).columns
    values, names = np.array([*columns.values()]).T, fit.names
    if fit.rank < len(names):
        values, names = values[~fit.aliased], [*compress(names, ~fit.aliased)]
    return findings_of(values, names, columns, table_notes(covariance))


def interval_labels(level: float) -> list[str]:
    """Return R's headings for the ends of an interval, such as ``2.5 %``."""
    tail = 50 * (1 - level)
    return [f"{end} %" for end in format_numbers([tail, 100 - tail], 3, fixed=True)]


def intervals(
    covariance: Covariance, at: list[int] | slice, level: float, method: str | None = None
) -> Floats:
    """Return the ends of some coefficients' intervals: by profile likelihood, or else Wald's."""
    fit, level = covariance.fit, probability("level", level)
    one_of("method", method, (None, "profile", "wald"))
    if method == "profile" and covariance.meat is not None:
        raise RegressError(
            'a profile interval assumes the model\'s variance. Pass vcov="classical".'
        )
    if method == "profile" and not fit.can("likelihood"):
        raise RegressError(
            f"a model from {fit.estimator.function}() has no likelihood to profile. "
            'Pass method="wald".'
        )
    if (method or fit.usual_intervals) != "wald" and covariance.meat is None:
        columns = np.arange(len(fit.names))[at]
        unknown = fit.aliased if fit.unidentified is None else fit.aliased | fit.unidentified
        known = ~unknown[columns]
        if (found := fit.estimator.profile_intervals(fit, columns[known], level)) is not None:
            ends = np.full((len(columns), 2), np.nan)
            ends[known] = found
            return ends
    return coefficient_tests(covariance, quiet=True).ends(level).T[at]


def chosen_coefficients(fit: Fit, chosen: Any) -> tuple[list[int] | slice, Sequence[str]]:
    """Return the positions and the names of some coefficients; None chooses all."""
    if chosen is None:
        return slice(None), fit.names
    at = positions_of(fit.parameters, chosen)
    return at, [fit.names[i] for i in at]


def overall_test(covariance: Covariance) -> Significance | None:
    """Test that all coefficients but the intercept are zero; None if there are none."""
    fit = covariance.fit
    first = int(fit.layout.intercept)
    if not len(qty := fit.solution.qty[first:]):
        return None
    if covariance.meat is None and not (fit.is_perfect or covariance.has_varying_df):
        wald = quotient(float(qty @ qty), fit.dispersion)
        return Significance.of_wald(wald, len(qty), covariance.joint_df(qty))
    wald = covariance.wald(np.eye(fit.solution.rank)[:, first:], qty)
    return Significance.of_wald(wald, len(qty), covariance.joint_df(fit.solution.root[first:].T))
