"""broom's tables of a fit: a row for each coefficient, and one for the model."""

import math

import numpy as np
import pandas as pd

from regress.inference.coefficients import coefficient_tests, overall_test
from regress.inference.covariance import Covariance
from regress.inference.endogeneity import first_stage_test
from regress.labels import index_of
from regress.linalg.arrays import Floats

_TIDY = ("term", "estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")


def tidy_table(covariance: Covariance, ends: Floats | None, exponentiate: bool) -> pd.DataFrame:
    """Return a row for each coefficient, the aliased too, with the `ends` of any intervals.

    As in broom, `exponentiate` leaves the standard errors on the scale of the coefficients.
    """
    numbers = [*coefficient_tests(covariance).T, *(() if ends is None else ends.T)]
    if exponentiate:
        with np.errstate(over="ignore"):
            numbers = [np.exp(each) if i in (0, 4, 5) else each for i, each in enumerate(numbers)]
    columns = [index_of(covariance.fit.layout.names).array, *numbers]
    table = pd.DataFrame(dict(enumerate(columns)), copy=False)
    table.columns = index_of(_TIDY[: len(columns)])
    return table


def fit_statistics(covariance: Covariance) -> dict[str, float]:
    """Return the figures that describe such a fit. A first stage's test is of its instruments."""
    fit, measures = covariance.fit, covariance.fit.measures
    instruments = first_stage_test(covariance)
    test = instruments or (overall_test(covariance) if "statistic" in fit.figures else None)
    figures = {
        "r_squared": measures.r_squared(fit.df_residual),
        "adj_r_squared": measures.adj_r_squared(fit.df_residual),
        "sigma": math.sqrt(fit.dispersion),
        "statistic": test.statistic if test else math.nan,
        "p_value": test.p_value if test else math.nan,
        "df": np.ravel(test.df)[0] if test else math.nan,
        "null_deviance": measures.null_deviance,
        "df_null": measures.df_null,
        "log_lik": measures.loglik,
        "aic": measures.aic,
        "bic": measures.bic,
        "deviance": fit.deviance,
        "df_residual": fit.df_residual,
        "nobs": fit.nobs,
    }
    within = {"within_r_squared": measures.within_r_squared}
    own = {name: figures[name] for name in fit.figures}
    own |= {"first_stage_f": instruments.statistic} if instruments else {}
    return own | within if fit.absorbed and "r_squared" in own else own


def glance_table(covariance: Covariance) -> pd.DataFrame:
    """Return one row for the model."""
    return pd.DataFrame(
        {name: np.array([value]) for name, value in fit_statistics(covariance).items()}
    )
