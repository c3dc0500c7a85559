"""broom's three tables: a row for each coefficient, for the model, and for each observation."""

import math

import numpy as np
import pandas as pd

from regress.design.memory import columns_read
from regress.diagnostics.influence import Influence
from regress.fit import Equation, Fit
from regress.inference.coefficients import interval_ends, overall_test, t_tests
from regress.inference.covariance import Covariance
from regress.inference.prediction import predict_rows, sample_for
from regress.instruments import InstrumentedFit
from regress.labels import index_of
from regress.linalg.arrays import Floats

_TIDY = ("term", "estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")


def tidy_table(covariance: Covariance, level: float | None) -> pd.DataFrame:
    """Return a row for each coefficient, the aliased too, with any interval at `level`."""
    solution, errors = covariance.fit.solution, covariance.errors
    values = t_tests(solution.coefficients, errors, covariance.df)
    if level is not None:
        values = np.hstack(
            [values, interval_ends(solution.coefficients, errors, level, covariance.df)]
        )
    columns = [
        index_of(covariance.fit.layout.names).array,
        *solution.padded(values, np.nan).T,
    ]
    table = pd.DataFrame(dict(enumerate(columns)), copy=False)
    table.columns = index_of(_TIDY[: len(columns)])
    return table


def fit_statistics(covariance: Covariance) -> dict[str, float]:
    """Return the figures of ``glance``."""
    fit, goodness, test = covariance.fit, covariance.fit.goodness, overall_test(covariance)
    likelihood = {
        "log_lik": goodness.loglik,
        "aic": goodness.information(2),
        "bic": goodness.information(math.log(fit.nobs)),
    }
    return {
        "r_squared": goodness.r_squared,
        "adj_r_squared": goodness.adj_r_squared,
        "sigma": math.sqrt(fit.variance),
        "statistic": test.statistic if test else math.nan,
        "p_value": test.p_value if test else math.nan,
        "df": test.df[0] if test else math.nan,
        **({} if isinstance(fit, InstrumentedFit) else likelihood),
        "deviance": fit.rss,
        "df_residual": fit.df_residual,
        "nobs": fit.nobs,
    }


def glance_table(covariance: Covariance) -> pd.DataFrame:
    """Return one row for the model."""
    return pd.DataFrame(
        {name: np.array([value]) for name, value in fit_statistics(covariance).items()}
    )


def augmented_table(covariance: Covariance, newdata: object) -> pd.DataFrame:
    """Return the columns that the model reads, followed by its results for each row."""
    fit = covariance.fit
    rows, request = sample_for(fit, newdata).rows("augment()"), fit.spec.request
    results = _own_results(fit) if newdata is None else {"fitted": predict_rows(covariance, rows)}
    nodes = [fit.response, *request.variables.values(), *request.terms.offsets, request.weights]
    read = columns_read(nodes, fit.spec.memory)
    table, at = rows.frame.table, rows.frame.selected if rows.padded else rows.frame.kept
    columns = {name: table.original(name, at) for name in read if name in table.known}
    added = rows.labelled(np.transpose([*results.values()]), list(results))
    for name, values in zip(results, added.to_numpy().T, strict=True):
        own = name
        while own in columns:  # never overwrite the user's column
            own += "_"
        columns[own] = values.copy()
    return pd.DataFrame(columns, added.index, copy=False)


def _own_results(fit: Fit) -> dict[str, Floats]:
    results = {"fitted": fit.by_row(Equation.fitted), "resid": fit.by_row(Equation.residuals)}
    if isinstance(fit, InstrumentedFit):
        return results
    influence = Influence(fit)
    return results | {
        "hat": influence.leverage,
        "sigma": np.sqrt(fit.variance * influence.variance_ratio),
        "cooksd": influence.cooks_distance,
        "std_resid": influence.standardized,
    }
