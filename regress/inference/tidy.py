"""broom's tables of a fit: a row for each coefficient, and one for the model."""

import math
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from regress.estimators.fit import Fit
from regress.inference.coefficients import coefficient_tests, overall_test
from regress.inference.covariance import Covariance
from regress.inference.endogeneity import first_stage_test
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


def tidy_table(covariance: Covariance, ends: Floats | None, exponentiate: bool) -> pd.DataFrame:
    """Return a row for each coefficient, the aliased too, with the `ends` of any intervals.

    As in broom, `exponentiate` leaves the standard errors on the scale of the coefficients.
    """
    tests = coefficient_tests(covariance)
    ratios = {"estimate": tests.values}
    ratios |= {} if ends is None else {"conf_low": ends[:, 0], "conf_high": ends[:, 1]}
    if exponentiate:
        with np.errstate(over="ignore"):
            ratios = {name: np.exp(each) for name, each in ratios.items()}
    columns = {
        "term": index_of(covariance.fit.names).array,
        "estimate": ratios.pop("estimate"),
        "std_error": tests.errors,
        "statistic": tests.statistics,
        **tests.df_column,
        "p_value": tests.p_values,
        **ratios,
    }
    table = pd.DataFrame(dict(enumerate(columns.values())), copy=False)
    table.columns = index_of(columns)
    return table


def fit_statistics(covariance: Covariance) -> dict[str, float]:
    """Return the figures that describe such a fit. A first stage's test is of its instruments."""
    fit, instruments = covariance.fit, first_stage_test(covariance)
    names, own = fit.figures, fit.own_figures
    test = instruments or (overall_test(covariance) if "statistic" in names else None)
    figures = {name: own[name] if name in own else _FIGURES[name](fit, test) for name in names}
    return figures | ({"first_stage_f": instruments.statistic} if instruments else {})


def glance_table(covariance: Covariance) -> pd.DataFrame:
    """Return one row for the model."""
    return pd.DataFrame(
        {name: np.array([value]) for name, value in fit_statistics(covariance).items()}
    )
