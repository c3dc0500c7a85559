"""broom's tables of a fit: a row for each coefficient, and one for the model."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from regress.estimators.fit import Fit
from regress.findings import Findings, with_notes
from regress.inference.coefficients import (
    RatioScale,
    coefficient_tests,
    estimate_notes,
    overall_test,
    table_notes,
)
from regress.inference.covariance import Covariance
from regress.inference.endogeneity import first_stage_test
from regress.inference.outcomes import thresholds_of
from regress.labels import index_of
from regress.linalg.arrays import Floats
from regress.tails import Significance

# How to find each of the usual figures, given the fit and its overall test.
_FIGURES: Mapping[str, Callable[[Fit, Significance | None], float]] = {
    "r_squared": lambda fit, _: fit.measures.r_squared(fit.df_residual),
    "adj_r_squared": lambda fit, _: fit.measures.adj_r_squared(fit.df_residual),
    "within_r_squared": lambda fit, _: fit.measures.within_r_squared,
    "sigma": lambda fit, _: math.sqrt(fit.dispersion),
    "statistic": lambda _, test: test.statistic if test else math.nan,
    "p_value": lambda _, test: test.p_value if test else math.nan,
    "df": lambda _, test: int(np.ravel(test.df)[0]) if test else math.nan,
    "null_deviance": lambda fit, _: fit.measures.null_deviance,
    "df_null": lambda fit, _: fit.measures.df_null,
    "log_lik": lambda fit, _: fit.measures.loglik,
    "aic": lambda fit, _: fit.measures.aic,
    "bic": lambda fit, _: fit.measures.bic,
    "deviance": lambda fit, _: fit.deviance,
    "df_residual": lambda fit, _: fit.df_residual,
    "nobs": lambda fit, _: fit.nobs,
}


def tidy_table(covariance: Covariance, ends: Floats | None, scale: RatioScale | None) -> Findings:
    """Return a row for each coefficient, the aliased too, with the `ends` of any intervals.

    As in broom, a `scale` of ratios leaves the standard errors those of the coefficients.
    """
    tests, notes = coefficient_tests(covariance), table_notes(covariance)
    values = tests.values
    if scale:
        values, ends = scale.of(values), None if ends is None else scale.of_ends(ends)
        notes = [f"Estimates are {scale.plural}; errors are those of the coefficients.", *notes]
        notes += ["Thresholds become baselines, and not ratios."] * bool(
            thresholds_of(covariance.fit)
        )
    columns = {
        "term": index_of(covariance.fit.names).array,
        "estimate": values,
        "std_error": tests.errors,
        "statistic": tests.statistics,
        **tests.df_column,
        "p_value": tests.p_values,
        **({} if ends is None else {"conf_low": ends[:, 0], "conf_high": ends[:, 1]}),
    }
    table = Findings(dict(enumerate(columns.values())), copy=False)
    table.columns = index_of(columns)
    return with_notes(table, [*estimate_notes(covariance), *notes])


def estimates_table(fit: Fit, scale: RatioScale | None) -> Findings:
    """Return the same for a fit that has no errors."""
    values = scale.of(fit.coefficients) if scale else fit.coefficients
    notes = [f"Estimates are {scale.plural}."] if scale else []
    table = Findings({"term": index_of(fit.names), "estimate": values})
    return with_notes(table, [*notes, *fit.design.dropped_notes])


def fit_statistics(covariance: Covariance) -> dict[str, float]:
    """Return the figures that describe such a fit. A first stage's test is of its instruments."""
    fit, instruments = covariance.fit, first_stage_test(covariance)
    names, own = fit.figures, fit.own_figures
    test = instruments or (overall_test(covariance) if "statistic" in names else None)
    figures = {name: own[name] if name in own else _FIGURES[name](fit, test) for name in names}
    return figures | ({"first_stage_f": instruments.statistic} if instruments else {})


def glance_table(covariance: Covariance) -> Findings:
    """Return one row for the model."""
    figures = {name: np.array([value]) for name, value in fit_statistics(covariance).items()}
    return with_notes(Findings(figures), table_notes(covariance))
