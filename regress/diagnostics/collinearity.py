"""Variance inflation, by whole terms (Fox and Monette's generalized VIF)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regress.errors import warn
from regress.estimators.fit import Fit
from regress.labels import table_of
from regress.linalg.arrays import Floats, Ints, column_norms, triangle_of
from regress.linalg.solution import Solution


def vif_table(fit: Fit) -> pd.DataFrame:
    """Return each term's VIF, its number of columns, and its effect on a standard error."""
    fit.need("errors", "vif()")
    if not fit.has_constant:
        warn("without an intercept, variance inflation is measured about zero, and may mislead.")
    terms = fit.layout.terms
    logs = log_inflation(fit.solution, [term.columns for term in terms])
    logs[[np.isinf(fit.coefficients[term.columns]).any() for term in terms]] = np.nan
    df = np.array([term.stop - term.start for term in terms])
    with np.errstate(over="ignore"):
        values = np.array([np.exp(logs), df, np.exp(logs / (2 * df))]).T
    return table_of(values, [term.label for term in terms], ("VIF", "Df", "GVIF^(1/(2*Df))"))


def log_inflation(solution: Solution, groups: Sequence[Ints]) -> Floats:
    """Return the log VIF of groups of columns: infinite for those in an exact dependence.

    It is log det(the group's centred cross-products) + log det(its unscaled covariance).
    """
    centred = solution.triangle[solution.intercept :]
    inverse = solution.padded(solution.inverse)
    dependent = solution.padded(solution.shares.any(axis=1), 1) > 0
    single = 2 * np.log(
        np.where(dependent, np.inf, np.maximum(column_norms(centred) * column_norms(inverse.T), 1))
    )
    return np.array(
        [
            single[at].max() if len(at) == 1 or dependent[at].any()
            else _log_volume(centred[:, at]) + _log_volume(inverse[at].T)
            for at in groups
        ]
    )  # fmt: skip


def _log_volume(columns: Floats) -> float:
    return 2 * float(np.log(np.abs(triangle_of(columns).diagonal())).sum())
