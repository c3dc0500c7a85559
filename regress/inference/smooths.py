"""The tables of an additive model, and the comparison of several."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from regress.estimators.additive.fit import AdditiveFit
from regress.estimators.fit import Fit
from regress.inference.anova import wald_table
from regress.inference.covariance import Covariance
from regress.inference.deviance import deviance_columns
from regress.inference.nested import numbered, refuse_unlike
from regress.labels import table_of
from regress.linalg.arrays import quotient
from regress.transforms.bindings import columns_read


def smooth_table(fit: AdditiveFit) -> pd.DataFrame:
    """Return mgcv's table. With an estimated dispersion, the statistic is over its df."""
    statistics, df, p_values = np.array(fit.smooth_tests, float).reshape(-1, 3).T
    effective = [fit.column_df[0, term.columns].sum() for term in fit.smooths]
    known = fit.df_tests == math.inf
    values = np.array([effective, df, statistics if known else quotient(statistics, df), p_values])
    headings = ["edf", "Ref.df", "Chi.sq" if known else "F", "p-value"]
    return table_of(values.T, [term.label for term in fit.smooths], headings)


def term_table(fit: AdditiveFit, kind: int) -> pd.DataFrame:
    """Return Wald's tests of the parametric terms, followed by the `smooth_table`."""
    smooths, count = smooth_table(fit), len(fit.layout.terms) - len(fit.smooths)
    if not count:
        return smooths
    others = wald_table(Covariance(fit), kind).iloc[: count + (kind == 3 and fit.layout.intercept)]
    values = np.vstack([others.to_numpy()[:, [0, 0, 1, 2]], smooths.to_numpy()])
    return table_of(values, [*others.index, *smooths.index], list(smooths.columns))


def nested_table(fits: Sequence[AdditiveFit]) -> pd.DataFrame:
    """Compare deviances, on df that allow for smoothing's bias and for the choice of smoothness.

    Negative binomials differ in theta, so theirs are minus twice the log-likelihood.
    """
    refuse_unlike(fits, _is_within)
    df = [
        fit.nobs - fit.column_df[1].sum() - fit.corrected_df + fit.column_df[0].sum()
        for fit in fits
    ]
    deviances = [
        -2 * fit.measures.loglik if fit.distribution.theta else fit.deviance for fit in fits
    ]
    columns = deviance_columns(fits[int(np.argmin(df))], np.array(df), np.array(deviances))
    values = np.array([*columns.values()]).T
    values[np.abs(columns["Df"]) < 1e-6, 4:] = np.nan  # the smooths have shrunk to the same model
    return table_of(values, numbered(len(fits)), columns)


def _is_within(first: Fit, second: Fit, _: str) -> bool:
    """Say whether the data columns of each term of one model are all in some term of the other.

    Spans cannot be compared, as bases differ in their knots. Either model may be the smaller,
    since a penalty can leave more terms with fewer df.
    """
    ours, theirs = map(_columns_by_term, (first, second))
    return any(
        all(any(term <= other for other in large) for term in small)
        for small, large in ((ours, theirs), (theirs, ours))
    )


def _columns_by_term(fit: Fit) -> list[set[str]]:
    variables, bindings = fit.spec.terms.variables, fit.spec.bindings
    return [
        set(columns_read([variables[key] for key in term.keys], bindings))
        for term in fit.layout.terms
    ]
